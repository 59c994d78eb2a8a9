"""The report of a survey held against a frame."""

from dataclasses import dataclass

from seatcast.engine.declared.options import Options
from seatcast.engine.notices import Notice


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
