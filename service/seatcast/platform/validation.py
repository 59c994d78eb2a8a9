"""From JSON text to checked values, with errors that name the field and the fix."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from seatcast.engine.errors import InvalidInput

MAX_NESTING = 32
MAX_KEYS = 10_000
MOST_ERRORS = 20

_FIXES = {
    "missing": "This field is required. Add it.",
    "extra_forbidden": "Unknown field. Remove it, or correct its spelling.",
    "unexpected_keyword_argument": "Unknown field. Remove it, or correct its spelling.",
    "dataclass_type": "Give a JSON object.",
    "model_attributes_type": "Give a JSON object.",
    "model_type": "Give a JSON object.",
    "tuple_type": "Give a JSON list.",
    "union_tag_not_found": "Give a name, or an object with a `type`.",
}


def parse_json(text: bytes) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except InvalidInput:
        raise
    except RecursionError:
        raise _too_deep() from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput("body", f"This is not valid JSON: {error.msg}, at {place}.") from None
    except ValueError:
        raise InvalidInput(
            "body", "This is not readable JSON. Send UTF-8, with numbers of usual size."
        ) from None
    level = [value]
    for _ in range(MAX_NESTING + 1):
        holders = [
            item.values() if type(item) is dict else item for item in level if type(item) in (dict, list)
        ]
        if not holders:
            return value
        level = [inner for holder in holders for inner in holder]
    raise _too_deep()


def validate(kind: Any, value: Any) -> Any:
    """`value` as a `kind`, or the first fault in it."""
    try:
        return adapter(kind).validate_python(value)
    except ValidationError as error:
        raise faults(error.errors(include_url=False, include_input=False), value)[0] from None


def dump(value: Any, kind: Any = None, **options: Any) -> Any:
    """What JSON can hold, and `validate` reads back."""
    return adapter(kind or value.__class__).dump_python(value, mode="json", by_alias=True, **options)


def to_json(value: Any) -> bytes:
    """For documents made of dataclasses, dicts and NumPy values."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def faults(errors: Sequence[Mapping[str, Any]], document: Any) -> list[InvalidInput]:
    """pydantic's errors in the caller's terms. They quote no input, which may be private or not JSON."""
    found: list[InvalidInput] = []
    for error in errors[:MOST_ERRORS]:
        # A list whose only item failed is also reported as too short.
        if found and error["type"] == "too_short" and error["ctx"]["actual_length"] == 0:
            continue
        path = _path(error["loc"], document, ends_outside=error["type"] == "missing")
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, InvalidInput):
            found.append(cause.inside(path))
        else:
            found.append(InvalidInput(path or "body", _message(error)))
    return found


def _message(error: Mapping[str, Any]) -> str:
    if error["type"] == "union_tag_invalid":
        return f"Unknown type {error['ctx']['tag'][:100]!r}. Use one of: {error['ctx']['expected_tags']}."
    if error["type"].startswith("date_"):
        return "Give a date as year-month-day, such as 2027-09-26."
    if error["type"] == "string_pattern_mismatch" and "x1f" in error["msg"]:
        return "Remove the line break or other control character from this name."
    text = (
        error["msg"].removeprefix("Value error, ").replace("Tuple ", "List ").replace(" after validation", "")
    )
    return _FIXES.get(error["type"]) or text.rstrip(".") + "."


def _path(location: Sequence[str | int], document: Any, ends_outside: bool) -> str:
    """The steps of `location` that are in the document; the rest are pydantic's names for union branches."""
    path = ""
    for position, step in enumerate(location, 1):
        if isinstance(document, list) and isinstance(step, int) and step < len(document):
            path, document = f"{path}[{step}]", document[step]
        elif isinstance(document, Mapping) and step in document:
            path, document = f"{path}.{str(step)[:100]}", document[step]
        elif ends_outside and position == len(location):
            path += f".{step}"
    return path.removeprefix(".")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_KEYS:
        raise InvalidInput("body", f"An object has {len(pairs):,} keys, and the most is {MAX_KEYS:,}.")
    if len(found := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInput(name[:100], "This key appears twice in one object. Give it once.")
    return found


def _too_deep() -> InvalidInput:
    return InvalidInput("body", f"The JSON is nested more than {MAX_NESTING} deep. No request needs that.")
