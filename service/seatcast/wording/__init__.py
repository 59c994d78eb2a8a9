"""Words for what the engine gives as data. Each area of notices has a file, with a `Wording` for each code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from seatcast.engine.notices import Notice
from seatcast.wording import (
    counting,
    estimates,
    evidence,
    frames,
    geography,
    polls,
    races,
    research,
    spatial,
    survey,
    transfers,
)
from seatcast.wording.templates import fill

AREAS = (counting, estimates, evidence, frames, geography, polls, races, research, spatial, survey, transfers)
CATALOGUE = {code: wording for area in AREAS for code, wording in area.WORDINGS.items()}


@dataclass(frozen=True)
class CodedWarning:
    code: str
    audience: Literal["operator", "readers"]
    """Pages show only those for readers."""
    values: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Warned:
    warnings: tuple[str, ...]
    notices: tuple[CodedWarning, ...] = ()
    """The same warnings, in the same order, for programs. Absent from what earlier versions stored."""


def for_operator(notices: Iterable[Notice]) -> list[str]:
    return [fill(CATALOGUE[notice.code].operator, notice.values) for notice in notices]


def warned(notices: Iterable[Notice]) -> dict[str, Any]:
    """The fields of `Warned`."""
    notices = list(notices)
    return {
        "warnings": for_operator(notices),
        "notices": [
            CodedWarning(one.code, "readers" if CATALOGUE[one.code].readers else "operator", one.values)
            for one in notices
        ],
    }


def worded(report: Any) -> dict[str, Any]:
    """One of the engine's reports, as it is published."""
    return vars(report) | warned(report.warnings)
