"""Refusals, as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from http import HTTPStatus
from typing import Any

from seatcast.engine.errors import InvalidInput


class Refusal(Exception):
    """A request that is refused for another reason than the form of its input, which is `InvalidInput`."""

    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, detail)
        self.status, self.detail, self.headers = status, detail, headers


def not_found(kind: str, id: str, fix: str = "Check the id.") -> Refusal:
    return Refusal(404, f"There is no {kind} {id[:100]!r}. {fix}")


@dataclass(frozen=True)
class Fault:
    field: str
    message: str


@dataclass(frozen=True)
class Problem:
    type: str
    title: str
    status: int
    detail: str
    """Names the field, or the row and column, and the fix."""
    errors: list[Fault] = field(default_factory=list)


def problem(status: int, detail: str, errors: Sequence[InvalidInput] = ()) -> dict[str, Any]:
    faults = [Fault(error.field, error.message) for error in errors]
    return asdict(Problem("about:blank", HTTPStatus(status).phrase, status, detail, faults))


def invalid(*errors: InvalidInput) -> dict[str, Any]:
    return problem(422, " ".join(dict.fromkeys(map(str, errors[:5]))), errors)
