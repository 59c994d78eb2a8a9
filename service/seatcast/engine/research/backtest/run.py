"""Replay past elections with the `trend` model, beside a plain average of the polls."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Annotated, Literal

import numpy as np

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.options import Limits, Options, Percent, Seed
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.fitting import conclude, pool
from seatcast.engine.opinion.trend.sampler import centred_on
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.outcomes.scoring_rules import miss_of_draws
from seatcast.engine.research.backtest import training
from seatcast.engine.research.backtest.baseline import baseline_draws
from seatcast.engine.research.backtest.history import (
    Case,
    PastElection,
    by_country,
    fold_labels,
    folds,
    replay,
)
from seatcast.engine.research.backtest.results import Backtest, Scored, sum_up

DRAWS = 10_000
MOST_ELECTIONS = 300
MOST_POLLS = 100_000
LEAST_GENERAL_FOLDS = 3
# About three seconds of work.
LEAST_CASES_TO_SHARD = 200
Trainer = training.OwnHistory | training.General
Horizon = Annotated[int, Limits(ge=0, le=1500)]


@dataclass(frozen=True, kw_only=True)
class BacktestOptions(Options):
    horizons: Annotated[tuple[Horizon, ...], Limits(min_length=1, max_length=20)] = (1, 30, 90)
    """Days before the election."""
    settings: Settings = field(default_factory=Settings)
    """The settings to score, or to start a refit from."""
    refit: bool | Literal["general"] = False
    """True moves the settings towards this history, for the country's next election. `general` chooses a way
    of modelling and fits it from nothing, for any country. Either way each election is scored by settings
    fitted without it, and without its country if there are several."""
    min_percent: Percent = 2
    """Only parties that won more than this are scored."""
    seed: Seed = 0

    def check(self, history: Sequence[PastElection]) -> None:
        polls = sum(len(past.polls) for past in history)
        if len(history) > MOST_ELECTIONS or polls > MOST_POLLS:
            raise InvalidInput(
                "elections",
                f"There are {len(history)} elections and {polls:,} polls. A backtest takes at most "
                f"{MOST_ELECTIONS} and {MOST_POLLS:,}: leave some out.",
            )
        if not any(past.polled_by(min(self.horizons)) for past in history):
            raise InvalidInput(
                "horizons", "No poll is that early. Use shorter horizons, or check the polls' dates."
            )
        if self.refit == "general" and len(set(folds(history))) < LEAST_GENERAL_FOLDS:
            raise InvalidInput(
                "refit",
                f"A general refit needs {LEAST_GENERAL_FOLDS} countries, or as many elections of one. "
                "Add some, or refit to your own history with `true`.",
            )


def backtest(
    history: Sequence[PastElection],
    options: BacktestOptions,
    progress: Progress = no_progress,
    crew: Crew = ALONE,
) -> Backtest:
    options.check(history)
    with one_blas_thread():
        cases = replay(history, sorted({*options.horizons, *(training.HORIZONS if options.refit else ())}))
        tests = [case for case in cases if case.horizon in options.horizons]
        trainer = _trainer(cases, options, part_of(progress, 0.05, 0.4))
        tested = sorted({case.fold for case in tests})
        shards = min(crew.size, len(tested)) if len(cases) >= LEAST_CASES_TO_SHARD else 1
        # A subclass may hold the whole history, which a shard need not be sent.
        plain = BacktestOptions(settings=options.settings, min_percent=options.min_percent, seed=options.seed)
        parts = [
            partial(score_folds, [case for case in tests if case.fold in tested[at::shards]], trainer, plain)
            for at in range(shards)
        ]
        by_fold = dict(sorted(chain(*crew.run(parts, part_of(progress, 0.4, 0.95))), key=itemgetter(0)))
        used = {fold: settings for fold, (settings, _) in by_fold.items()}
        scored = [row for _, rows in by_fold.values() for row in rows]
        if not scored:
            raise InvalidInput(
                "horizons",
                "No party above `min_percent` was polled that long before its election. "
                "Use shorter horizons, or check the polls' dates.",
            )
        return sum_up(
            scored,
            wanted=[(past.id, horizon) for past in history for horizon in sorted(set(options.horizons))],
            settings=trainer.settings() if trainer else options.settings,
            held_out=("country" if by_country(history) else "election") if trainer else None,
            fitted_without={
                label: used[fold]
                for label, fold in zip(fold_labels(history), folds(history), strict=True)
                if trainer and fold in used
            },
            ways=trainer.ways() if isinstance(trainer, training.General) else [],
        )


def score_folds(
    cases: Sequence[Case], trainer: Trainer | None, options: BacktestOptions, progress: Progress
) -> list[tuple[int, tuple[Settings, list[Scored]]]]:
    """For each fold among the cases, the settings fitted without it and its scores under them."""
    tested, found = sorted({case.fold for case in cases}), []
    with one_blas_thread():
        for fold in tested:
            settings = trainer.settings(without=fold) if trainer else options.settings
            rows = [row for case in cases if case.fold == fold for row in _score(case, settings, options)]
            found.append((fold, (settings, rows)))
            progress(len(found) / len(tested))
    return found


def _trainer(cases: Sequence[Case], options: BacktestOptions, progress: Progress) -> Trainer | None:
    usable = [case for case in cases if case.horizon in training.HORIZONS and (case.result[:-1] >= 0).any()]
    if not options.refit:
        return None
    if len({case.fold for case in usable}) < (LEAST_GENERAL_FOLDS if options.refit == "general" else 1):
        raise InvalidInput("refit", "Too few elections have a result and a poll before their day. Add some.")
    kind = training.General if options.refit == "general" else training.OwnHistory
    return kind(usable, options.settings, progress)


def _score(case: Case, settings: Settings, options: BacktestOptions) -> list[Scored]:
    random = np.random.default_rng([options.seed, case.inputs.as_of.toordinal()])
    sampler = centred_on(conclude(pool(case.inputs, case.evidence, settings), settings)[0]).of_whole()
    draws = 100 * sampler.shares(random.standard_normal((*sampler.noise_shape, DRAWS), np.float32))[0]
    baseline = baseline_draws(case, random, DRAWS)
    return [
        Scored(
            election=case.past.id,
            country=case.past.country,
            horizon=case.horizon,
            trend=miss_of_draws(name, drawn, actual),
            baseline=miss_of_draws(name, baseline[name], actual),
        )
        for name, drawn, actual in zip(
            case.evidence.names, draws, (100 * case.result).round(9).tolist(), strict=True
        )
        if name in baseline and actual > options.min_percent
    ]
