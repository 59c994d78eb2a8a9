"""Replay a history with a model and a geography, each election under settings that were fitted without it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Annotated, Any, Literal

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.options import Limits, Options, Percent, Seed
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import notice
from seatcast.engine.research.backtest.replay import Replay, score_seats, score_shares
from seatcast.engine.research.backtest.results import Backtest, sum_up
from seatcast.engine.resolved.history import Refit
from seatcast.engine.resolved.stages import Geography, OpinionModel
from seatcast.engine.run.simulate import STORED_DRAWS

MOST_FOLDS = 20
# About three seconds of work. A whole forecast counts as this many of shares alone.
LEAST_CASES_TO_SHARD, SEATS_COST = 200, 100
Horizon = Annotated[int, Limits(ge=0, le=1500)]


@dataclass(frozen=True, kw_only=True)
class BacktestOptions(Options):
    model: OpinionModel
    geography: Geography
    true_vote: bool = False
    """Score the geography alone: each election's true `percent` takes the model's place, at a horizon of 0."""
    horizons: Annotated[tuple[Horizon, ...], Limits(min_length=1, max_length=20)] = (1, 30, 90)
    """Days before the election."""
    refit: bool | Literal["general"] = False
    """True moves the settings towards this history, for the country's next election. `general` fits them from
    nothing, for any country. Each election is scored by settings fitted without it or its country."""
    min_percent: Percent = 2
    """Only shares above this are scored."""
    draws: Annotated[int, Limits(ge=100, le=STORED_DRAWS)] = 10_000
    seed: Seed = 0

    @property
    def days(self) -> list[int]:
        return [0] if self.true_vote else sorted(set(self.horizons))

    def days_for(self, past: Replay) -> list[int]:
        return [days for days in self.days if self.true_vote or past.can_forecast(self.model, days)]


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
    folds, work = sorted(set(fold_of.values())), sum(SEATS_COST if past.actual else 1 for past in history)
    # A shard cannot be sent tables.
    alone = work * (len(options.days) + 7 * bool(refits)) < LEAST_CASES_TO_SHARD or any(
        past.tables for past in history
    )
    shards = 1 if alone else min(crew.size, len(folds))
    parts = [
        partial(score_folds, [past for past in history if past.fold in folds[at::shards]], refits, options)
        for at in range(shards)
    ]
    by_fold = sorted(chain(*crew.run(parts, part_of(progress, 0.4 * bool(refits), 0.99))), key=itemgetter(0))
    if not (rows := [row for _, _, found in by_fold for row in found]):
        raise InvalidInput(
            "horizons",
            "No party above `min_percent` was polled that long before its election. "
            "Use shorter horizons, or check the polls' dates.",
        )
    done = {(row.election, row.horizon) for row in rows}
    settings, without = {}, {}
    for stage in ("model", "geography"):
        settings[stage] = (
            final[stage][0] if stage in final else getattr(getattr(options, stage), "settings", None)
        )
        without[stage] = {label: by_fold[fold][1][stage] for label, fold in fold_of.items() if stage in final}
    return sum_up(
        rows,
        settings=None if options.true_vote else settings["model"],
        geography_settings=settings["geography"],
        held_out=("country" if len({past.country for past in history}) > 1 else "election")
        if refits
        else None,
        fitted_without=without["model"],
        geography_fitted_without=without["geography"],
        ways=[way for _, ways in final.values() for way in ways],
        warnings=[
            notice("horizon_not_scored", election=past.id, days=days)
            for past in history
            for days in options.days
            if (past.id, days) not in done
        ],
    )


def _refits(history: Sequence[Replay], options: BacktestOptions, progress: Progress) -> dict[str, Refit]:
    general, counted = (
        options.refit == "general",
        [(past, past.true_vote()) for past in history if past.votes],
    )
    refits = {
        "model": None
        if options.true_vote
        else options.model.refit(history, general, part_of(progress, 0, 0.5)),
        "geography": options.geography.refit(counted, general, part_of(progress, 0.5, 1)),
    }
    if not any(refits.values()):
        raise InvalidInput(
            "refit",
            "There is nothing to refit. `trend` needs polls and `percent`, and `swing` the `votes` of several "
            "districts that have previous ones. Add them, or leave `refit` out.",
        )
    return {stage: refit for stage, refit in refits.items() if refit}


def score_folds(
    history: Sequence[Replay], refits: dict[str, Refit], options: BacktestOptions, progress: Progress
) -> list[tuple[int, dict[str, Any], list[Any]]]:
    """Each fold, the settings fitted without it, and its scores under them."""
    found: dict[int, tuple[int, dict[str, Any], list[Any]]] = {}
    with one_blas_thread():
        for done, past in enumerate(history):
            if past.fold not in found:
                found[past.fold] = (
                    past.fold,
                    {stage: refit(past.fold)[0] for stage, refit in refits.items()},
                    [],
                )
            _, settings, rows = found[past.fold]
            held_out = replace(
                options,
                **{stage: replace(getattr(options, stage), settings=one) for stage, one in settings.items()},
            )
            for horizon in options.days_for(past):
                progress(done / len(history))
                inputs = replace(past.inputs(horizon), seed=options.seed)
                opinion = past.true_vote() if options.true_vote else held_out.model.fit(inputs)
                if not options.true_vote:
                    rows += score_shares(past, horizon, inputs, opinion, options.draws, options.min_percent)
                if past.actual:
                    rows.append(
                        score_seats(
                            past,
                            horizon,
                            inputs,
                            opinion,
                            held_out.geography,
                            options.draws,
                            options.min_percent,
                        )
                    )
    return list(found.values())
