"""A build's samples and margins, checked and coded alike before any slow work; and the gaps that weights leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.scaling import TINY, Margin
from seatcast.engine.arrays.shapes import Float, Int, Num
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import without_effect
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import (
    MAX_AREAS,
    MAX_TRAITS,
    code_predictors,
    refuse_over,
    require_columns,
)
from seatcast.engine.opinion.survey.frames.imputation import AREA_COLUMN, THRESHOLDS, list_features
from seatcast.engine.opinion.survey.frames.options import (
    MARGINS,
    SAMPLES,
    FrameBuild,
    LevelGap,
    MarginReport,
    PreviousResult,
)
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    PartyNames,
    encode,
    label_key,
    match,
    numbers,
    quotable,
)
from seatcast.engine.opinion.survey.previous import Placement, place_districts
from seatcast.engine.opinion.survey.samples import read_weights
from seatcast.engine.opinion.survey.trees.growth import Feature

MAX_PATTERNS = 16
MOST_LISTED = 50
NOTABLE_PERCENT = 1
MAX_LEVELS = 100
MAX_ROWS = 10_000_000
_NOT_TRAITS = frozenset({"area", "count", "weight"})
PREVIOUS_RESULT = "previous-result"
USUAL_FRACTION = 0.005
USUAL_ROWS = 4_000_000
LEAST_ROWS_AN_AREA = 2000

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Targets:
    name: str
    codes: Int[np.ndarray, "row column"]
    """`MISSING` stands for any level."""
    counts: Float[np.ndarray, "row"]

    @classmethod
    def merged(
        cls, name: str, codes: Int[np.ndarray, "row column"], counts: Float[np.ndarray, "row"]
    ) -> "Targets":
        """Rows that differ only in columns that the frame does not keep are added up."""
        cell = distinct_rows(codes.T)
        return cls(name, codes[example_rows(cell)], np.bincount(cell, counts))

    @property
    def columns(self) -> Int[np.ndarray, "stated"]:
        return np.flatnonzero((self.codes != MISSING).any(axis=0))

    def margin(self, people: Int[np.ndarray, "person column"], areas: int) -> Margin:
        """The people of an area without targets get a level of their own, on which raking has no effect."""
        level = self._locate(people)
        if AREA_COLUMN not in self.columns:
            return Margin(level, self.counts)
        bare = self._bare_areas(areas)
        spare = np.full(areas, MISSING)
        spare[bare] = len(self.counts) + np.arange(len(bare))
        return Margin(
            np.maximum(level, spare[people[:, AREA_COLUMN]]),
            np.append(self.counts, np.ones(len(bare))),
            np.append(self.codes[:, AREA_COLUMN], bare),
        )

    def report(
        self,
        margin: Margin,
        weights: Float[np.ndarray, "cell"],
        rows: Num[np.ndarray, "cell"],
        labels: Mapping[str, Sequence[str]],
    ) -> MarginReport:
        """`rows` is how many stacked rows each entry of `weights` stands for."""
        found = margin.count(weights)
        size = len(self.counts)
        wanted, reached = 100 * margin.shares(margin.target)[:size], 100 * margin.shares(found)[:size]
        # A sample that is being corrected may have nobody in an area, which is no gap.
        people = np.bincount(margin.scope, found)[margin.scope][:size]
        gaps = np.abs(reached - wanted) * (people > 0)
        empty = np.flatnonzero((found[:size] == 0) & (wanted > 0) & (people > 0))

        def describe(level: int) -> LevelGap:
            coded = zip(labels.items(), self.codes[level], strict=True)
            named = {name: levels[code] for (name, levels), code in coded if code != MISSING}
            return LevelGap(named, float(wanted[level]), float(reached[level]))

        areas = labels["area"]
        return MarginReport(
            name=self.name,
            largest_gap=float(gaps.max()),
            mean_gap=float(gaps.sum() / max((people > 0).sum(), 1)),
            misplaced_percent=float(gaps @ people / 2 / max(weights.sum(), TINY)),
            worst=describe(int(gaps.argmax())),
            dropped_rows=int(rows[~margin.has_target()].sum()),
            empty_levels=len(empty),
            largest_empty_levels=[
                describe(level) for level in empty[np.argsort(-wanted[empty])[:MOST_LISTED]]
            ],
            areas_without_targets=[] if margin.area is None else [areas[a] for a in margin.area[size:]],
        )

    def _bare_areas(self, areas: int) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.codes[:, AREA_COLUMN], self.counts, areas) == 0)

    def _locate(self, people: np.ndarray) -> np.ndarray:
        patterns, pattern = np.unique(self.codes != MISSING, axis=0, return_inverse=True)
        field = f"margins/{self.name}"
        refuse_over(field, "Its patterns of blanks", len(patterns), MAX_PATTERNS)
        level = np.full(len(people), MISSING)
        for index, stated in enumerate(patterns):
            rows = np.flatnonzero(pattern == index)
            both = np.concatenate([self.codes[rows], people])
            key = distinct_rows([np.zeros(len(both), int), *both[:, stated].T])
            row_of_key = np.full(key.max() + 1, MISSING)
            row_of_key[key[: len(rows)]] = rows
            found = row_of_key[key[len(rows) :]]
            if ((found != MISSING) & (level != MISSING)).any():
                raise InvalidInput(
                    field,
                    "A blank stands for any level, and some people fit two of its rows. Remove the totals, "
                    "or upload each breakdown as a margin of its own.",
                )
            level = np.maximum(level, found)
        return level


def warn_of_gaps(reports: Sequence[MarginReport], rows: int) -> list[Notice]:
    missed = [
        notice("margin_missed", margin=report.name, points=report.largest_gap, level=report.worst.level)
        for report in reports
        if report.largest_gap > NOTABLE_PERCENT
    ]
    return missed + [
        notice("margin_drops_rows", margin=report.name, percent=100 * report.dropped_rows / rows)
        for report in reports
        if 100 * report.dropped_rows > NOTABLE_PERCENT * rows
    ]


@dataclass(frozen=True, eq=False, repr=False)
class People:
    codes: Int[np.ndarray, "row column"]
    """The area, then the traits."""
    weights: Float[np.ndarray, "row"]


@dataclass(frozen=True, eq=False)
class Codebook:
    areas: tuple[str, ...]
    traits: dict[str, tuple[str, ...]]

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {"area": self.areas, **self.traits}

    def stated(self, codes: Int[np.ndarray, "row column"]) -> list[str]:
        """The columns that any row gives."""
        return list(compress(self.columns, (codes != MISSING).any(axis=0)))

    def code(
        self, name: str, table: pd.DataFrame, warnings: list[Notice]
    ) -> tuple[Int[np.ndarray, "row"], Int[np.ndarray, "row column"]]:
        """The rows that lie in the census's areas (all, for a table without areas), and their codes."""
        given = {label_key(column): column for column in table.columns}
        codes = np.full((len(table), len(self.columns)), MISSING, np.int16)
        for position, (column, levels) in enumerate(self.columns.items()):
            if label_key(column) in given:
                codes[:, position], unmatched = match(encode(table[given[label_key(column)]]), levels)
                if unmatched:
                    warnings.append(notice("census_lacks_areas", table=name, labels=quotable(unmatched)))
        if "area" not in table:
            return np.arange(len(table)), codes
        if blank := int((encode(table["area"]).codes == MISSING).sum()):
            warnings.append(notice("source_area_blank", rows=blank, table=name))
        kept = np.flatnonzero(codes[:, AREA_COLUMN] != MISSING)
        if not len(kept):
            raise InvalidInput(f"{name}.area", f"No row lies in an area of the census: {listed(self.areas)}.")
        return kept, codes[kept]

    def people(self, name: str, table: pd.DataFrame, warnings: list[Notice]) -> People:
        kept, codes = self.code(SAMPLES + name, table, warnings)
        weights = read_weights(SAMPLES + name, table)[kept]
        if not weights.any():
            raise InvalidInput(f"{SAMPLES}{name}.weight", "Give at least one person a weight above zero.")
        return People(codes[weights > 0], weights[weights > 0] / weights[weights > 0].mean())

    def targets(self, name: str, table: pd.DataFrame, warnings: list[Notice]) -> Targets:
        kept, codes = self.code(MARGINS + name, table, warnings)
        return Targets.merged(name, codes, read_counts(name, table)[kept])


def _choose_sources(build: FrameBuild, tables: Tables) -> tuple[Tables, Tables, str]:
    """The samples, the margins, and which of those is the census."""
    chosen = build.choose_tables(tables)
    samples, margins = (
        {name.removeprefix(kind): tables[name] for name in chosen if name.startswith(kind)}
        for kind in (SAMPLES, MARGINS)
    )
    for name, table in samples.items():
        require_columns(SAMPLES + name, table, "area")
    for name, table in margins.items():
        read_counts(name, table)
    refuse_over("samples", "Their rows", sum(map(len, samples.values())), MAX_ROWS, "Leave some out.")

    by_area = [name for name, table in margins.items() if "area" in table]
    if not by_area:
        raise InvalidInput("margins", "None has a column `area`. Upload one that counts each area's people.")
    census = build.census or max(by_area, key=lambda name: (margins[name].shape[1], len(margins[name])))
    if census not in by_area:
        raise unknown("census", "margin by area", census, by_area)
    return samples, margins, census


def read_counts(name: str, table: pd.DataFrame) -> Float[np.ndarray, "row"]:
    require_columns(MARGINS + name, table, "count")
    counts = numbers(table["count"])
    if counts is None or not ((counts >= 0) & (counts <= 1e12)).all() or not counts.any():
        raise InvalidInput(f"{MARGINS}{name}.count", "Give every row a number from 0 to 1e12, not all zero.")
    return counts


def _list_areas(name: str, census: pd.DataFrame) -> tuple[str, ...]:
    area = encode(census["area"])
    totals = np.bincount(area.codes + 1, read_counts(name, census), len(area.levels) + 1)[1:]
    areas = tuple(label for label, total in zip(area.levels, totals, strict=True) if total > 0)
    if not 0 < len(areas) <= MAX_AREAS:
        raise InvalidInput(f"{MARGINS}{name}.area", f"It has {len(areas):,} areas. Give 1 to {MAX_AREAS:,}.")
    return areas


def _list_traits(wanted: Sequence[str] | None, tables: list[pd.DataFrame]) -> dict[str, tuple[str, ...]]:
    """Each trait's levels in all the tables together, spelled as the first to have them does."""
    columns: dict[str, list[pd.Series]] = {}
    for table in tables:
        for name in table.columns:
            if label_key(name) not in _NOT_TRAITS:
                columns.setdefault(label_key(name), []).append(table[name])
    for name in wanted or ():
        if label_key(name) not in columns:
            raise unknown("traits", "column", name, (str(found[0].name) for found in columns.values()))
    chosen = [columns[key] for key in dict.fromkeys(map(label_key, wanted or columns))]
    if not 0 < len(chosen) <= MAX_TRAITS:
        raise InvalidInput("traits", f"The tables have {len(chosen)}. Name 1 to {MAX_TRAITS} of them.")

    traits = {}
    for found in chosen:
        name = str(found[0].name)
        labels = [label for column in found for label in column.dropna().unique()]
        traits[name] = encode(pd.Series(labels, dtype=object)).levels
        if not 0 < len(traits[name]) <= MAX_LEVELS:
            raise InvalidInput(
                "traits",
                f"`{name}` has {len(traits[name]):,} levels. Give it 1 to {MAX_LEVELS}, or name the traits without it.",
            )
    return traits


@dataclass(frozen=True, eq=False, repr=False)
class BuildPlan:
    """A build whose inputs have passed every check that needs no fitting."""

    options: FrameBuild
    codebook: Codebook
    samples: dict[str, People]
    targets: dict[str, Targets]
    census: Targets
    census_rows: Int[np.ndarray, "row"]
    """How many people are drawn from it."""
    features: list[Feature]
    warnings: tuple[Notice, ...]


def plan_build(options: FrameBuild, election: Election, tables: Tables) -> BuildPlan:
    """`tables` holds `samples/NAME` and `margins/NAME`, and may hold `areas`."""
    warnings = [] if options.correct else without_effect(options, "`correct`", "correction_cap")
    given, margins, census_name = _choose_sources(options, tables)
    traits = _list_traits(options.traits, [margins[census_name], *given.values(), *margins.values()])
    codebook = Codebook(_list_areas(census_name, margins[census_name]), traits)
    if options.previous_result:
        if PREVIOUS_RESULT in margins:
            raise InvalidInput("previous_result", f"A margin is named {PREVIOUS_RESULT!r} already.")
        margins = {
            **margins,
            PREVIOUS_RESULT: _tabulate_previous(options.previous_result, election, codebook),
        }
    samples = {name: codebook.people(name, table, warnings) for name, table in given.items()}
    targets = {name: codebook.targets(name, table, warnings) for name, table in margins.items()}
    for name, against in options.correct.items():
        if name not in samples:
            raise unknown("correct", "sample", name, samples)
        asked = codebook.stated(samples[name].codes)
        for margin in against:
            if margin not in targets:
                raise unknown(f"correct.{name}", "margin", margin, targets)
            if lacking := [trait for trait in codebook.stated(targets[margin].codes) if trait not in asked]:
                fault = f"The sample lacks {listed(lacking)}, so it cannot be raked to {margin!r}."
                raise InvalidInput(f"correct.{name}", fault)

    census = targets[census_name]
    drawn = _count_census_rows(census, options.census_fraction)
    rows = drawn.sum() + sum(len(people.codes) for people in samples.values())
    refuse_over("census_fraction", "The stacked rows", rows, MAX_ROWS, "Lower it.")
    seen = set(codebook.stated(census.codes[drawn > 0])).union(
        *(codebook.stated(p.codes) for p in samples.values())
    )
    if unseen := [name for name in codebook.columns if name not in seen]:
        raise InvalidInput(
            "traits", f"Neither a sample nor the census has {listed(unseen)}. Name the traits without them."
        )
    predictors = code_predictors(tables.get("areas"), codebook.areas, warnings)
    sizes = {name: len(levels) for name, levels in codebook.traits.items()}
    features = list_features(len(codebook.areas), sizes, predictors, THRESHOLDS)
    return BuildPlan(options, codebook, samples, targets, census, drawn, features, tuple(warnings))


def _count_census_rows(census: Targets, fraction: float | None) -> np.ndarray:
    """Rounding up rather than drawing keeps every cell of the census in the frame."""
    area = census.codes[:, AREA_COLUMN]
    totals = np.bincount(area, census.counts)
    if fraction is None:
        rows = np.maximum(USUAL_FRACTION * totals, LEAST_ROWS_AN_AREA)
        wanted = census.counts * (rows * min(USUAL_ROWS / rows.sum(), 1) / totals)[area]
    else:
        wanted = fraction * census.counts
    return np.maximum(np.rint(wanted), census.counts > 0).astype(np.int64)


def _tabulate_previous(options: PreviousResult, election: Election, codebook: Codebook) -> pd.DataFrame:
    """The districts' previous result as a margin: each choice, and those who stayed home."""
    vote = _find("vote", "trait", options.vote, tuple(codebook.traits))
    voted, stayed_home = {}, {}
    if options.turnout:
        trait = _find("turnout", "trait", options.turnout, tuple(codebook.traits))
        if sorted(map(label_key, codebook.traits[trait])) != ["0", "1"]:
            raise InvalidInput("previous_result.turnout", f"Give `{trait}` the levels 1 (voted) and 0.")
        voted, stayed_home = {trait: "1"}, {trait: "0"}
    elif options.stayed_home:
        stayed_home = {vote: _find("stayed_home", "level", options.stayed_home, codebook.traits[vote])}

    levels = [level for level in codebook.traits[vote] if level != stayed_home.get(vote)]
    placement = place_districts(election, codebook.areas, [])
    shares = _previous_shares(placement, vote, levels)
    turnout = placement.previous([OTHERS]).turnout if stayed_home else np.ones(len(codebook.areas))
    known = np.flatnonzero(shares.any(axis=1) & ~np.isnan(turnout))
    if not len(known):
        needed = "`votes` (as ballots) and `electors`" if stayed_home else "`votes`"
        raise InvalidInput("previous_result", f"Give the districts their previous {needed}.")
    rows = [
        {"area": codebook.areas[area], vote: level, **voted, "count": turnout[area] * share}
        for area in known
        for level, share in zip(levels, shares[area], strict=True)
    ]
    if stayed_home:
        rows += [{"area": codebook.areas[area], **stayed_home, "count": 1 - turnout[area]} for area in known]
    return pd.DataFrame(rows)


def _find(field: str, kind: str, name: str, known: tuple[str, ...]) -> str:
    for candidate in known:
        if label_key(candidate) == label_key(name):
            return candidate
    raise unknown(f"previous_result.{field}", kind, name, known)


def _previous_shares(placement: Placement, trait: str, levels: list[str]) -> np.ndarray:
    """By area and level. People recall the parties as they then were, so no split divides these votes."""
    race = placement.race
    meant = [name or "" for name in map(PartyNames(race.election).identify, levels)]
    if faulty := [
        level for level, name in zip(levels, meant, strict=True) if not name or meant.count(name) > 1
    ]:
        raise InvalidInput(
            "previous_result.vote",
            f"Each level of `{trait}` must name a party or group of its own, and these do not: {listed(faulty)}. "
            "Add `aliases`, give `stayed_home`, or upload the result as a margin.",
        )
    names = PartyNames(race.election, meant)
    column = {name: names.choice(name) for name in {name for table in race.past.given for name in table}}
    votes = np.zeros((len(race.places.size), len(levels)))
    for row, size, table in zip(votes, race.places.size, race.past.given, strict=True):
        scale = size / (sum(table.values()) or 1)
        for name, count in table.items():
            if (at := names.rest if column[name] is None else column[name]) is not None:
                row[at] += scale * count
    votes = placement.total(votes) * (not set(column.values()) <= {None, names.rest})
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), TINY)
