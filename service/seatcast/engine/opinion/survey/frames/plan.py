"""Checking and coding the inputs of a frame build, before any slow work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.notices import Notice
from seatcast.engine.opinion.survey.areas import code_predictors
from seatcast.engine.opinion.survey.frames import previous_result
from seatcast.engine.opinion.survey.frames.features import AREA, list_features
from seatcast.engine.opinion.survey.frames.imputation import THRESHOLDS
from seatcast.engine.opinion.survey.frames.margins import Targets
from seatcast.engine.opinion.survey.frames.options import FrameBuild
from seatcast.engine.opinion.survey.frames.sources import MAX_ROWS, Layout, People, choose_sources
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.trees.features import Feature

USUAL_FRACTION = 0.005
USUAL_ROWS = 4_000_000
LEAST_ROWS_AN_AREA = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """A build whose inputs have passed every check that needs no fitting."""

    options: FrameBuild
    layout: Layout
    samples: dict[str, People]
    targets: dict[str, Targets]
    census: Targets
    census_rows: np.ndarray
    """By row of the census: how many people are drawn from it."""
    features: list[Feature]
    warnings: tuple[Notice, ...]


def plan_build(options: FrameBuild, election: Election, tables: Mapping[str, pd.DataFrame]) -> Plan:
    """`tables` holds `samples/NAME` and `margins/NAME`, and may hold `areas`."""
    warnings: list[Notice] = []
    sources = choose_sources(options, tables)
    layout, margins = sources.layout, dict(sources.margins)
    if options.previous_result:
        if previous_result.NAME in margins:
            raise InvalidInput("previous_result", f"A margin is named {previous_result.NAME!r} already.")
        margins[previous_result.NAME] = previous_result.tabulate_previous_result(
            options.previous_result, election, layout
        )
    samples = {name: layout.people(name, table, warnings) for name, table in sources.samples.items()}
    targets = {name: layout.targets(name, table, warnings) for name, table in margins.items()}
    for name, against in options.correct.items():
        _check_correction(name, against, layout, samples, targets)

    census = targets[sources.census]
    drawn = _count_census_rows(census, options.census_fraction)
    if (rows := drawn.sum() + sum(len(people.codes) for people in samples.values())) > MAX_ROWS:
        raise InvalidInput("census_fraction", f"It makes {rows:,} rows. The limit is {MAX_ROWS:,}: lower it.")
    if unseen := _unobserved(layout, census.codes[drawn > 0], *(people.codes for people in samples.values())):
        raise InvalidInput(
            "traits", f"Neither a sample nor the census has {listed(unseen)}. Name the traits without them."
        )
    predictors = code_predictors(tables.get("areas"), layout.areas, warnings)
    sizes = {name: len(levels) for name, levels in layout.traits.items()}
    features = list_features(len(layout.areas), sizes, predictors, THRESHOLDS)
    return Plan(options, layout, samples, targets, census, drawn, features, tuple(warnings))


def _count_census_rows(census: Targets, fraction: float | None) -> np.ndarray:
    """Rounding up rather than drawing keeps every cell of the census in the frame."""
    area = census.codes[:, AREA]
    totals = np.bincount(area, census.counts)
    if fraction is None:
        rows = np.maximum(USUAL_FRACTION * totals, LEAST_ROWS_AN_AREA)
        wanted = census.counts * (rows * min(USUAL_ROWS / rows.sum(), 1) / totals)[area]
    else:
        wanted = fraction * census.counts
    return np.maximum(np.rint(wanted), census.counts > 0).astype(np.int64)


def _check_correction(
    name: str,
    against: Sequence[str],
    layout: Layout,
    samples: Mapping[str, People],
    targets: Mapping[str, Targets],
) -> None:
    if name not in samples:
        raise unknown("correct", "sample", name, samples)
    unasked = _unobserved(layout, samples[name].codes)
    for margin in against:
        if margin not in targets:
            raise unknown(f"correct.{name}", "margin", margin, targets)
        if lacking := [trait for c in targets[margin].columns if (trait := [*layout.columns][c]) in unasked]:
            raise InvalidInput(
                f"correct.{name}", f"The sample lacks {listed(lacking)}, so it cannot be raked to {margin!r}."
            )


def _unobserved(layout: Layout, *tables: np.ndarray) -> list[str]:
    seen = np.any([(codes != MISSING).any(axis=0) for codes in tables], axis=0)
    return [name for name, observed in zip(layout.columns, seen, strict=True) if not observed]
