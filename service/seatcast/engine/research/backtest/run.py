"""Replay a history with a model and a geography, each election under settings that were fitted without it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import chain
from typing import Any

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import notice
from seatcast.engine.research.backtest.replay import BacktestOptions, Replay, replay
from seatcast.engine.research.backtest.results import Backtest, sum_up
from seatcast.engine.resolved.history import Refit

MOST_FOLDS = 20
# About three seconds of work. A whole forecast counts as this many of shares alone.
LEAST_CASES_TO_SHARD, SEATS_COST = 200, 100


def fold_labels(history: Sequence[Replay]) -> list[str]:
    """Those of one country are held out together, if there are several countries."""
    several = len({past.country for past in history}) > 1
    return [(past.country if several else None) or past.id for past in history]


def backtest(
    history: Sequence[Replay], options: BacktestOptions, progress: Progress = no_progress, crew: Crew = ALONE
) -> Backtest:
    labels = fold_labels(history)
    fold_of = {label: position % MOST_FOLDS for position, label in enumerate(dict.fromkeys(labels))}
    history = [replace(past, fold=fold_of[label]) for past, label in zip(history, labels, strict=True)]
    # A subclass may hold the whole history, which a shard need not be sent.
    options = BacktestOptions(**{one.name: getattr(options, one.name) for one in fields(BacktestOptions)})
    with one_blas_thread():
        refits = _refits(history, options, part_of(progress, 0, 0.4)) if options.refit else {}
        final = {stage: refit(None) for stage, refit in refits.items()}
    folds = sorted(set(fold_of.values()))
    work = (len(options.days) + len(refits)) * sum(SEATS_COST if past.actual else 1 for past in history)
    # A shard cannot be sent tables.
    shared = work >= LEAST_CASES_TO_SHARD and not any(past.tables for past in history)
    shards = min(crew.size, len(folds)) if shared else 1
    parts = [
        partial(score_folds, [past for past in history if past.fold in folds[at::shards]], refits, options)
        for at in range(shards)
    ]
    by_fold = dict(chain(*crew.run(parts, part_of(progress, 0.4 * bool(refits), 0.99))))
    if not (rows := [row for fold in folds for row in by_fold[fold][1]]):
        raise InvalidInput(
            "horizons",
            "No party above `min_percent` was polled that long before its election. "
            "Use shorter horizons, or check the polls' dates.",
        )
    done = {(row.election, row.horizon) for row in rows}
    fitted = _under(options, {stage: settings for stage, (settings, _) in final.items()})
    without = {stage: {label: by_fold[fold][0][stage] for label, fold in fold_of.items()} for stage in refits}
    unit = "country" if len({past.country for past in history}) > 1 else "election"
    return sum_up(
        rows,
        settings=None if options.true_vote else getattr(fitted.model, "settings", None),
        geography_settings=getattr(fitted.geography, "settings", None),
        held_out=unit if refits else None,
        fitted_without=without.get("model", {}),
        geography_fitted_without=without.get("geography", {}),
        ways=[way for _, ways in final.values() for way in ways],
        warnings=[
            notice("horizon_not_scored", election=past.id, days=days)
            for past in history
            for days in options.days
            if (past.id, days) not in done
        ],
    )


def _refits(history: Sequence[Replay], options: BacktestOptions, progress: Progress) -> dict[str, Refit]:
    general, first = options.refit == "general", part_of(progress, 0, 0.5)
    counted = [(past, past.true_vote()) for past in history if past.votes]
    refits = {
        "model": None if options.true_vote else options.model.refit(history, general, first),
        "geography": options.geography.refit(counted, general, part_of(progress, 0.5, 1)),
    }
    if not any(refits.values()):
        raise InvalidInput(
            "refit",
            "There is nothing to refit. `trend` needs polls and `percent`, and `swing` the `votes` of several "
            "districts that have previous ones. Add them, or leave `refit` out.",
        )
    return {stage: refit for stage, refit in refits.items() if refit}


def _under(options: BacktestOptions, settings: dict[str, Any]) -> BacktestOptions:
    return replace(options, **{at: replace(getattr(options, at), settings=settings[at]) for at in settings})


def score_folds(
    history: Sequence[Replay], refits: dict[str, Refit], options: BacktestOptions, progress: Progress
) -> list[tuple[int, tuple[dict[str, Any], list[Any]]]]:
    """By fold: each stage's settings as fitted without it, and its scores under them."""
    found: dict[int, tuple[dict[str, Any], list[Any]]] = {}
    with one_blas_thread():
        for done, past in enumerate(history):
            if past.fold not in found:
                found[past.fold] = {stage: refit(past.fold)[0] for stage, refit in refits.items()}, []
            settings, rows = found[past.fold]
            for horizon in past.horizons(options):
                progress(done / len(history))
                rows += replay(past, horizon, _under(options, settings))
    return list(found.items())
