"""The report of a frame build, and that of a survey held against a frame."""

from dataclasses import dataclass
from typing import Literal

from seatcast.engine.declared.options import Options
from seatcast.engine.notices import Notice


@dataclass(frozen=True)
class LevelGap(Options):
    level: dict[str, str]
    """The area and traits of one row of the margin."""
    target_percent: float
    percent: float
    """Of the area's people, or of all for a margin without areas."""


@dataclass(frozen=True)
class MarginReport(Options):
    name: str
    largest_gap: float
    """In percentage points, at `worst`."""
    mean_gap: float
    """In percentage points, over the margin's rows."""
    misplaced_percent: float
    """The share of the people who would have to change level for the margin to be met."""
    worst: LevelGap
    dropped_rows: int
    """Rows whose level has no target."""
    empty_levels: int
    """Targets that no row could carry; the other levels make up for them."""
    largest_empty_levels: list[LevelGap]
    areas_without_targets: list[str]
    """The margin is not applied there."""


@dataclass(frozen=True)
class StackedSource(Options):
    name: str
    kind: Literal["sample", "census"]
    rows: int
    corrected_to: list[MarginReport]
    """The gaps left by the raking that came before the sample's bootstrap."""


@dataclass(frozen=True)
class Gaps(Options):
    trait: str
    rows: int
    out_of_bag_error: float
    """The share of the observed values that the trait's forest gets wrong without having seen them."""


@dataclass(frozen=True, kw_only=True)
class BuildReport(Options):
    rows: int
    """Stacked, before equal ones are added up into cells."""
    cells: int
    areas: int
    population: float
    traits: dict[str, list[str]]
    sources: list[StackedSource]
    imputation_rounds: int
    imputed: list[Gaps]
    raking_passes: int
    """In the area that took most."""
    raking_settled: bool
    margins: list[MarginReport]
    warnings: list[Notice]


@dataclass(frozen=True)
class LevelShare(Options):
    trait: str
    level: str
    sample_percent: float
    """Of the respondents who gave the trait, unweighted."""
    frame_percent: float
    difference: float
    """The sample less the frame, in percentage points."""
    flagged: bool
    """Whether the difference is over twice the standard deviation of the source's differences."""


@dataclass(frozen=True)
class SampleComparison(Options):
    table: str
    source: str | None
    """None for the whole table."""
    respondents: int
    correlation: float | None
    """Of the sample's and the frame's shares, over all levels. None if either does not vary."""
    mean_absolute_difference: float
    levels: list[LevelShare]


@dataclass(frozen=True)
class Representativeness(Options):
    samples: list[SampleComparison]
    warnings: list[Notice]
