"""What lets pydantic validate the engine's own dataclasses, so that each is defined once.

The engine must run where pydantic is not installed, so these markers edit its schemas as plain dicts.
"""

import ast
import datetime
import inspect
import textwrap
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, ClassVar

from seatcast.engine.notices import Notice, notice


class Options:
    """Base of every frozen dataclass that a caller can spell out in JSON."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
    }

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        _stop_at_first_fault(schema := handler(source))
        return schema

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        # pydantic can read the fields' docstrings itself, but does so at every start, which takes a second.
        described = handler(schema)
        properties = handler.resolve_ref_schema(described).get("properties", {})
        for option in fields(cls):  # type: ignore[arg-type]
            texts = (
                _field_docstrings(owner).get(option.name) for owner in cls.__mro__ if is_dataclass(owner)
            )
            if text := next(filter(None, texts), None):
                properties[option.metadata.get("alias", option.name)]["description"] = text
        return described


class Limits:
    """Bounds on a number (`ge`, `gt`, `le`, `lt`), or on a text or collection (`min_length`, ...)."""

    def __init__(self, **bounds: float | str) -> None:
        self.bounds = bounds

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> dict[str, Any]:
        schema = {**handler(source), **self.bounds}
        # Left to itself, pydantic reads `true` as the number 1.
        return before(_refuse_boolean, schema) if schema["type"] in ("int", "float") else schema


@dataclass(frozen=True)
class Shorthand:
    """Accept a bare string for an object that needs only the field `key`."""

    key: str

    def expand(self, value: Any) -> Any:
        return {self.key: value} if isinstance(value, str) else value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> dict[str, Any]:
        return before(self.expand, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        spelled_out = handler(schema)
        return {"anyOf": [{"type": "string"}, spelled_out]} if handler.mode == "validation" else spelled_out


class DayOrInstant:
    """Left to itself, pydantic reads a time at midnight as a date, and drops its zone."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> dict[str, Any]:
        return before(_day_or_instant, handler(source))


def without_effect(options: Any, needs: str, *names: str) -> list[Notice]:
    """Stored requests spell out every option, so only those that differ from their default are meant."""
    usual = {
        f.name: f.default_factory() if callable(f.default_factory) else f.default for f in fields(options)
    }
    given = [name for name in names if getattr(options, name) != usual[name]]
    return [notice("options_without_effect", options=given, needs=needs)] if given else []


def before(function: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """A schema that passes its input through `function` first."""
    return {
        "type": "function-before",
        "function": {"type": "no-info", "function": function},
        "schema": schema,
    }


@cache
def _field_docstrings(cls: type) -> dict[str, str]:
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    return {
        ast.unparse(field.target): inspect.cleandoc(str(text.value.value))
        for field, text in pairwise(getattr(definition, "body", ()))
        if isinstance(field, ast.AnnAssign)
        and isinstance(text, ast.Expr)
        and isinstance(text.value, ast.Constant)
    }


def _stop_at_first_fault(schema: Any) -> None:
    """A million faulty items must not become a million errors."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        schema = [part for key, part in schema.items() if key not in ("default", "metadata")]
    if isinstance(schema, list | tuple):
        for part in schema:
            _stop_at_first_fault(part)


def _day_or_instant(value: Any) -> datetime.date:
    try:
        if not isinstance(value, datetime.date):
            kind = datetime.datetime if ":" in value else datetime.date
            value = kind.fromisoformat(value.upper())
        # A day is left to spare, as a change of zone must not pass the calendar's end.
        return value + datetime.timedelta(2) - datetime.timedelta(2)
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise ValueError(
            "Give a date, such as 2027-09-26, or a time, such as 2027-09-26T18:00+02:00."
        ) from None


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number, not true or false.")
    return value


Name = Annotated[str, Limits(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")]
Percent = Annotated[float, Limits(ge=0, le=100)]
Proportion = Annotated[float, Limits(ge=0, le=1)]
VoteCount = Annotated[float, Limits(ge=0, le=1e12)]
SeatCount = Annotated[int, Limits(ge=0, le=5000)]
When = Annotated[datetime.date | datetime.datetime, DayOrInstant()]
"""A day or an instant. Without a zone, it is in the election's."""
Seed = Annotated[int, Limits(ge=0, lt=2**32)]
