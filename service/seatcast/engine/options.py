"""What lets pydantic validate the engine's own dataclasses, so that each is defined once.

The engine must run where pydantic is not installed, so these markers edit its schemas as plain dicts.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar


class Options:
    """Base of every frozen dataclass that a caller can spell out in JSON."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "use_attribute_docstrings": True,
    }

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        _stop_at_first_fault(schema := handler(source))
        return schema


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


def before(function: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """A schema that passes its input through `function` first."""
    return {
        "type": "function-before",
        "function": {"type": "no-info", "function": function},
        "schema": schema,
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


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number, not true or false.")
    return value


Name = Annotated[str, Limits(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")]
Percent = Annotated[float, Limits(ge=0, le=100)]
Proportion = Annotated[float, Limits(ge=0, le=1)]
VoteCount = Annotated[float, Limits(ge=0, le=1e12)]
SeatCount = Annotated[int, Limits(ge=0, le=5000)]
Seed = Annotated[int, Limits(ge=0, lt=2**32)]
