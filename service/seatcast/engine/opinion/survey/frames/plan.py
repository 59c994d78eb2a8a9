"""Checking the samples and margins of a frame build, and coding them alike, before any slow work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from seatcast.engine.arrays.scaling import TINY
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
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
from seatcast.engine.opinion.survey.frames.margins import Targets
from seatcast.engine.opinion.survey.frames.options import MARGINS, SAMPLES, FrameBuild, PreviousResult
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    PartyNames,
    encode,
    label_key,
    match,
    numbers,
    quotable,
)
from seatcast.engine.opinion.survey.model import without_effect
from seatcast.engine.opinion.survey.previous import Placement, place_districts
from seatcast.engine.opinion.survey.samples import read_weights
from seatcast.engine.opinion.survey.trees.growth import Feature

MAX_LEVELS = 100
MAX_ROWS = 10_000_000
_NOT_TRAITS = frozenset({"area", "count", "weight"})
PREVIOUS_RESULT = "previous-result"
USUAL_FRACTION = 0.005
USUAL_ROWS = 4_000_000
LEAST_ROWS_AN_AREA = 2000

Tables = Mapping[str, pd.DataFrame]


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
