"""Building a frame: correct, stack, impute, rake each area, aggregate (Cerina and Duch, 2021)."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.crew import Progress, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.arrays.scaling import Raked, rake
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.opinion.survey.frame import MAX_CELLS, refuse_over
from seatcast.engine.opinion.survey.frames.imputation import AREA_COLUMN, impute
from seatcast.engine.opinion.survey.frames.options import (
    BuildReport,
    Gaps,
    MarginReport,
    StackedSource,
    spell_out,
)
from seatcast.engine.opinion.survey.frames.plan import BuildPlan, People, warn_of_gaps
from seatcast.engine.opinion.survey.labels import MISSING


def build_frame(plan: BuildPlan, progress: Progress = no_progress) -> tuple[pd.DataFrame, BuildReport]:
    options, codebook, rng = plan.options, plan.codebook, np.random.default_rng(plan.options.seed)
    with one_blas_thread():
        stacked, sources = _stack(rng, plan, part_of(progress, 0, 0.1))
        imputation, filling = spell_out(options.imputation), part_of(progress, 0.1, 0.9)
        imputed = impute(rng, stacked.codes, plan.features, imputation, stacked.weights, filling)

    # Equal rows get equal multipliers, so adding them up before raking gives the same frame.
    cell = distinct_rows(imputed.codes.T)
    rows = np.bincount(cell)
    cells = np.empty((len(rows), len(codebook.columns)), np.int16)
    cells[cell] = imputed.codes
    mass, area = np.bincount(cell, stacked.weights), cells[:, AREA_COLUMN]
    totals = np.bincount(plan.census.codes[:, AREA_COLUMN], plan.census.counts)
    people = People(cells, mass * (totals / np.bincount(area, mass))[area])
    raked, margins = _rake(plan, people, rows, plan.targets, options.cap, part_of(progress, 0.9, 1))
    if len(lost := np.flatnonzero(np.bincount(area, raked.weights) == 0)):
        raise InvalidInput(
            "margins",
            f"No row in {listed(codebook.areas[a] for a in lost)} fits every margin. Check the labels of "
            f"{listed(margin.name for margin in margins if margin.dropped_rows)} against the samples'.",
        )

    kept = raked.weights > 0
    refuse_over("traits", "Their cells", kept.sum(), MAX_CELLS, "Name fewer.")
    columns = enumerate(codebook.columns.items())
    frame = pd.DataFrame(
        {name: pd.Categorical.from_codes(cells[kept, c], pd.Index(levels)) for c, (name, levels) in columns}
    )
    blanks = (stacked.codes == MISSING).sum(axis=0)
    return frame.assign(count=raked.weights[kept]), BuildReport(
        rows=len(cell),
        cells=len(frame),
        areas=len(codebook.areas),
        population=float(raked.weights.sum()),
        traits={name: list(levels) for name, levels in codebook.traits.items()},
        sources=sources,
        imputation_rounds=imputed.rounds,
        imputed=[Gaps([*codebook.columns][c], int(blanks[c]), error) for c, error in imputed.errors.items()],
        raking_passes=raked.passes,
        raking_settled=raked.settled,
        margins=margins,
        warnings=[*plan.warnings, *warn_of_gaps(margins, len(cell))],
    )


def _stack(
    rng: np.random.Generator, plan: BuildPlan, progress: Progress
) -> tuple[People, list[StackedSource]]:
    parts, sources = [], []
    for name, people in plan.samples.items():
        corrected_to: list[MarginReport] = []
        if name in plan.options.correct:
            people, corrected_to = _correct(rng, plan, name, progress)
        parts.append(people)
        sources.append(StackedSource(name, "sample", len(people.codes), corrected_to))
    drawn = plan.census.codes.repeat(plan.census_rows, axis=0)
    parts.append(People(drawn, np.ones(len(drawn))))
    sources.append(StackedSource(plan.census.name, "census", len(drawn), []))
    codes, weights = np.concatenate([p.codes for p in parts]), np.concatenate([p.weights for p in parts])
    return People(codes, weights), sources


def _correct(
    rng: np.random.Generator, plan: BuildPlan, name: str, progress: Progress
) -> tuple[People, list[MarginReport]]:
    """A bootstrap of the sample's own rows, gaps and all, with its raking weights as the chances."""
    people, options = plan.samples[name], plan.options
    asked = (people.codes != MISSING).any(axis=0)
    features = [feature for feature in plan.features if asked[feature.column]]
    codes = np.where(asked, people.codes, 0)
    filled = impute(rng, codes, features, spell_out(options.imputation), people.weights, progress).codes
    rows, completed = np.ones(len(filled)), People(filled, people.weights)
    raked, reports = _rake(plan, completed, rows, options.correct[name], options.correction_cap, no_progress)
    if not raked.weights.any():
        raise InvalidInput(f"correct.{name}", "No row of the sample fits these margins. Check their labels.")
    picks = rng.choice(len(filled), len(filled), p=raked.weights / raked.weights.sum())
    return People(people.codes[picks], rows), reports


def _rake(
    plan: BuildPlan, people: People, rows: np.ndarray, names: Collection[str], cap: float, progress: Progress
) -> tuple[Raked, list[MarginReport]]:
    tables = [plan.targets[name] for name in names]
    margins = {table: table.margin(people.codes, len(plan.codebook.areas)) for table in tables}
    raked = rake([*margins.values()], cap, people.weights, people.codes[:, AREA_COLUMN], progress)
    return raked, [
        table.report(m, raked.weights, rows, plan.codebook.columns) for table, m in margins.items()
    ]
