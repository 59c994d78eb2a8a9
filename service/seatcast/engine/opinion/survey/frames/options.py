"""What a caller can set in a frame build, and its report."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Literal

from seatcast.engine.declared.options import Limits, Name, Options, Seed
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.notices import Notice

SAMPLES, MARGINS = "samples/", "margins/"
"""What the names of the uploaded tables start with."""
MAX_TABLES = 20
Names = Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MAX_TABLES)]
Fraction = Annotated[float, Limits(gt=0, le=1)]
Cap = Annotated[float, Limits(ge=1, le=1e9)]


@dataclass(frozen=True, kw_only=True)
class Imputation(Options):
    """How gaps are filled by chained forests."""

    trees: Annotated[int, Limits(ge=4, le=1000)] = 24
    sample_fraction: Fraction = 0.5
    """The share of the training rows that each tree gets. 1 is a full bootstrap, with replacement."""
    node_size: Annotated[int, Limits(ge=1, le=100_000)] = 30
    """A node of this many rows, or fewer, is not split."""
    rounds: Annotated[int, Limits(ge=1, le=30)] = 4
    """At most. The chain stops when the out-of-bag error stops falling."""
    rows_per_gap: Annotated[int, Limits(ge=1, le=10**6)] | None = 10
    """A forest learns from this many rows for each gap that it fills: at least 5,000, at most 200,000."""
    donors: Annotated[int, Limits(ge=1, le=100)] | None = None
    """Match predictive means among this many rows. By default a value is drawn from the forest's leaves."""


PAPER_IMPUTATION = Imputation(
    trees=1000, sample_fraction=1, node_size=1, rounds=30, rows_per_gap=None, donors=30
)


def spell_out(imputation: Imputation | Literal["paper"]) -> Imputation:
    return imputation if isinstance(imputation, Imputation) else PAPER_IMPUTATION


@dataclass(frozen=True, kw_only=True)
class PreviousResult(Options):
    """Makes the margin `previous-result` from the districts' `votes` and `electors`."""

    vote: Name
    """The trait that holds the party voted for last time."""
    turnout: Name | None = None
    """A trait that is 1 for those who voted last time and 0 for the rest."""
    stayed_home: Name | None = None
    """Instead of `turnout`: the level of `vote` that non-voters have."""

    def __post_init__(self) -> None:
        if self.turnout and self.stayed_home:
            raise InvalidInput("stayed_home", "Give either `turnout` or `stayed_home`.")


@dataclass(frozen=True, kw_only=True)
class FrameBuild(Options):
    samples: Names | None = None
    """The uploaded samples to stack; by default all."""
    margins: Names | None = None
    """The uploaded margins to rake to; by default all."""
    census: Name | None = None
    """The margin that gives the areas, their totals and the drawn rows; by default the one with most traits."""
    census_fraction: Fraction | None = None
    """The share of the census that is drawn. By default 0.5%, with 2,000 rows an area and 4 million at most."""
    previous_result: PreviousResult | None = None
    correct: dict[Name, Names] = field(default_factory=dict)
    """Samples to rake to these margins and bootstrap before stacking, such as a study that overstates turnout."""
    traits: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=30)] | None = None
    """The frame's traits; by default every column of the samples and margins."""
    correction_cap: Cap = 10
    cap: Cap = 1000
    """The most that raking may multiply a row's weight by, relative to the mean in its area."""
    imputation: Imputation | Literal["paper"] = field(default_factory=Imputation)
    seed: Seed = 0

    def choose_tables(self, uploaded: Collection[str]) -> list[str]:
        return [*_choose(SAMPLES, self.samples, uploaded), *_choose(MARGINS, self.margins, uploaded)]


def _choose(prefix: str, names: tuple[str, ...] | None, uploaded: Collection[str]) -> list[str]:
    kind = prefix.rstrip("/")
    known = sorted(name.removeprefix(prefix) for name in uploaded if name.startswith(prefix))
    if not known:
        raise InvalidInput(kind, f"There are none. Upload one with PUT /v1/elections/{{id}}/{kind}/{{name}}.")
    if names is None and len(known) > MAX_TABLES:
        raise InvalidInput(kind, f"There are {len(known)}. Name at most {MAX_TABLES} of them.")
    for name in names or ():
        if name not in known:
            raise unknown(kind, kind.removesuffix("s"), name, known)
    return [prefix + name for name in names or known]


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
