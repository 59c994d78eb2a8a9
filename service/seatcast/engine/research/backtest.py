"""Replay a history with a model and a geography.

Each election is forecast from what was known some days before it, under settings that were fitted without it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from itertools import chain
from typing import Annotated, Any, Generic, Literal, TypeVar

import jax
import numpy as np
from scipy.special import betainc, betaincinv

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.options import Limits, Options, Percent, Seed
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.outcomes.area_scores import Agreement, agreement
from seatcast.engine.outcomes.districts import DistrictOdds
from seatcast.engine.outcomes.scores import (
    Actual,
    Miss,
    Scores,
    WinnerScores,
    miss,
    miss_of_draws,
    score,
    score_contests,
)
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, OpinionModel
from seatcast.engine.run.forecast import forecast
from seatcast.engine.run.simulate import STORED_DRAWS

BASELINE_WINDOWS_DAYS = (14, 30)
Score = TypeVar("Score")
Horizon = Annotated[int, Limits(ge=0, le=1500)]
MOST_FOLDS = 20
# About three seconds of work. A whole forecast counts as this many of shares alone.
LEAST_CASES_TO_SHARD, SEATS_COST = 200, 100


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
    record: bool = True
    """Whether a forecast learns from its country's earlier elections in the history."""
    min_percent: Percent = 2
    """Only shares above this are scored."""
    draws: Annotated[int, Limits(ge=100, le=STORED_DRAWS)] = 10_000
    seed: Seed = 0

    @property
    def days(self) -> list[int]:
        return [0] if self.true_vote else sorted(set(self.horizons))


@dataclass(frozen=True, kw_only=True)
class Replay(PastElection):
    actual: Actual | None = None
    """The parts of the result that take a whole forecast to score."""
    tables: dict[str, Any] = field(default_factory=dict)

    def inputs(self, horizon: int) -> Inputs:
        inputs, tables = super().inputs(horizon), dict(self.tables)
        for name in tables.keys() & {"survey", "turnout-survey"}:
            # An undated response may be of the eve. A turnout survey is usually of an earlier election.
            days = self._days_before(tables[name], 1 if name == "survey" else np.inf)
            tables[name] = tables[name][days >= horizon]
        return replace(inputs, tables=tables, reporting=self.actual is not None)

    def horizons(self, options: BacktestOptions) -> list[int]:
        """Those at which the model has something to go on."""
        if options.model.uses_polls and "survey" not in options.model.tables and not options.true_vote:
            return list(filter(self.polled_by, options.days))
        return [days for days in options.days if len(self.inputs(days).tables.get("survey", [None]))]

    def true_vote(self) -> Opinion:
        return replace(Fixed(percent=self.percent).fit(self.inputs(0)), areas=(self.election.poll_area,))

    def _days_before(self, survey: Any, otherwise: float) -> Float[np.ndarray, "response"]:
        import pandas as pd

        times = survey.reindex(columns=["date", "weeks_left"]).astype(object)
        dates = pd.to_datetime(times["date"], format="ISO8601", errors="coerce", utc=True).dt.normalize()
        days = (pd.Timestamp(str(self.election.date), tz="UTC") - dates).dt.days
        weeks = pd.to_numeric(times["weeks_left"], errors="coerce")
        return days.fillna((7 * weeks).replace(0, 1)).fillna(otherwise).to_numpy(float)


@dataclass
class Beside(Generic[Score]):
    model: Score | None
    baseline: Score | None
    """Null unless every forecast had polls to average."""
    trend: Score | None = field(init=False)
    """The same as `model`."""

    def __post_init__(self) -> None:
        self.trend = self.model


@dataclass
class Scored(Beside[Miss]):
    """One party in one election at one horizon, in percent."""

    election: str
    country: str | None
    horizon: int


@dataclass(frozen=True, kw_only=True)
class ForecastScores(Scores):
    election: str
    country: str | None
    horizon: int
    districts: Agreement | None
    """Of the shares in the districts."""
    constituencies: WinnerScores | None = None


@dataclass(frozen=True)
class Replayed:
    scored: list[Scored]
    forecasts: list[ForecastScores]
    settings: Any
    """The model's, fitted to the whole history if a refit was asked for."""
    geography_settings: Any
    held_out: Literal["country", "election"] | None
    """What each score's settings were fitted without."""
    fitted_without: dict[str, Any]
    """Those settings, by the country or election that they scored."""
    geography_fitted_without: dict[str, Any]
    ways: list[Any]
    """The ways of modelling that a general refit compared, best first."""
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class _Fitted(OpinionModel):
    opinion: Opinion

    def fit(self, inputs: Inputs) -> Opinion:
        return self.opinion


def replay(past: Replay, horizon: int, options: BacktestOptions) -> Iterator[Scored | ForecastScores]:
    inputs = replace(past.inputs(horizon), seed=options.seed)
    opinion = past.true_vote() if options.true_vote else options.model.fit(inputs)
    if not options.true_vote:
        latest = _latest_polls(inputs)
        for name, drawn in zip(opinion.names[:-1], _draw_whole(opinion, inputs, options.draws), strict=False):
            polled = [
                (past.figure(poll.shares, name), poll.valid_respondents or USUAL_SAMPLE) for poll in latest
            ]
            polled = [(share, size) for share, size in polled if share >= 0]
            actual = round(past.figure(past.percent, name), 9)
            if actual > options.min_percent and (polled or not latest):
                baseline = _miss_of_average(name, polled, actual) if polled else None
                yield Scored(
                    miss_of_draws(name, 100 * drawn, actual), baseline, past.id, past.country, horizon
                )
    if past.actual:
        result = forecast(inputs, _Fitted(opinion=opinion), options.geography, options.draws)
        document = (plain := asdict(result))["odds"] | plain["report"]
        scores = score(past.election, document, lambda: result.stored, past.actual)
        districts = _score_districts(past, result.odds.districts, options.min_percent)
        yield ForecastScores(
            election=past.id,
            country=past.country,
            horizon=horizon,
            districts=districts,
            constituencies=_score_constituencies(past, result.odds.districts),
            **vars(scores),
        )


def _score_constituencies(past: Replay, odds: list[DistrictOdds]) -> WinnerScores | None:
    contests = [
        (
            seat.id,
            {one.id: one.p_win for one in seat.parties},
            max(votes, key=lambda n: votes[n] * past.election.can_win(n)),
        )
        for district in odds
        for seat in district.constituencies
        if (votes := past.first_votes.get(district.id, {}).get(seat.id))
    ]
    return score_contests(past.election, contests) if contests else None


def _draw_whole(opinion: Opinion, inputs: Inputs, draws: int) -> np.ndarray:
    if in_numpy := getattr(opinion.sampler, "draw_whole", None):
        return in_numpy(np.random.default_rng([inputs.seed, inputs.as_of.toordinal()]), draws)
    draw = jax.jit(lambda sampler, key: sampler.draw(key, draws)[0])
    return np.asarray(draw(opinion.sampler, sampling.seeded(inputs.seed)))


def _latest_polls(inputs: Inputs) -> list[Poll]:
    """Each pollster's last, within the first window that has any. The polls come oldest first."""
    polls = [poll for poll in inputs.polls if poll.area in (None, inputs.election.poll_area)]
    ages = [(inputs.as_of - (poll.end_date or inputs.as_of)).days for poll in polls]
    least = min(ages, default=0)
    window = next((days for days in BASELINE_WINDOWS_DAYS if least < days), least + 1)
    recent = (poll for poll, age in zip(polls, ages, strict=True) if age < window)
    return [*{fold(poll.pollster or ""): poll for poll in recent}.values()]


def _miss_of_average(name: str, polled: list[tuple[float, float]], actual: float) -> Miss:
    """The baseline: a plain average of shares, with the beta distribution of their pooled sample, on a grid."""
    share, size = np.sum(polled, 0) / [len(polled), 1]
    a, b = 1 + share * size, 1 + (1 - share) * size
    first, low, high, last = 100 * betaincinv(a, b, [1e-6, 0.05, 0.95, 1 - 1e-6])
    edges = np.linspace(first, last, 301)
    return miss(name, (edges[1:] + edges[:-1]) / 2, np.diff(betainc(a, b, edges / 100)), (low, high), actual)


def _score_districts(past: Replay, odds: list[DistrictOdds], min_percent: float) -> Agreement | None:
    rows = []
    for district in odds:
        votes = past.votes.get(district.id, {})
        listed = {one.id: (one.percent.mean, one.percent.low, one.percent.high) for one in district.parties}
        for name, count in votes.items():
            if name != OTHERS and (percent := 100 * count / sum(votes.values())) > min_percent:
                rows.append((percent, *listed.get(name, (0, 0, 0))))
    return agreement(rows) if rows else None


def fold_labels(history: Sequence[Replay]) -> list[str]:
    """Those of one country are held out together, if there are several countries."""
    several = len({past.country for past in history}) > 1
    return [(past.country if several else None) or past.id for past in history]


def backtest(
    history: Sequence[Replay], options: BacktestOptions, progress: Progress = no_progress, crew: Crew = ALONE
) -> Replayed:
    labels = fold_labels(history)
    fold_of = {label: position % MOST_FOLDS for position, label in enumerate(dict.fromkeys(labels))}
    history = [replace(past, fold=fold_of[label]) for past, label in zip(history, labels, strict=True)]
    # A subclass may hold the whole history, which a shard need not be sent.
    options = BacktestOptions(**{one.name: getattr(options, one.name) for one in fields(BacktestOptions)})
    with one_blas_thread():
        history = (
            with_records(history, options.model) if options.record and not options.true_vote else history
        )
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
    warnings = [
        notice("horizon_not_scored", election=past.id, days=days)
        for past in history
        for days in options.days
        if (past.id, days) not in done
    ]
    fitted = _under(options, {stage: settings for stage, (settings, _) in final.items()})
    without = {stage: {label: by_fold[fold][0][stage] for label, fold in fold_of.items()} for stage in refits}
    several = len({past.country for past in history}) > 1
    return Replayed(
        scored=[row for row in rows if isinstance(row, Scored)],
        forecasts=[row for row in rows if isinstance(row, ForecastScores)],
        settings=None if options.true_vote else getattr(fitted.model, "settings", None),
        geography_settings=getattr(fitted.geography, "settings", None),
        held_out=("country" if several else "election") if refits else None,
        fitted_without=without.get("model", {}),
        geography_fitted_without=without.get("geography", {}),
        ways=[way for _, ways in final.values() for way in ways],
        warnings=warnings,
    )


def with_records(history: Sequence[Replay], model: OpinionModel) -> list[Replay]:
    """Each election knows how the polls did in its country's earlier ones, as it would had they been stored."""
    last = {past.country: past for past in sorted(history, key=lambda past: past.as_of(0))}
    reviews = [(past.country, model.review(past)) for past in history if past is not last[past.country]]
    return [
        replace(
            past,
            record=tuple(
                one for at, one in reviews if one and at == past.country and one.date < past.as_of(0)
            ),
        )
        for past in history
    ]


def _refits(history: Sequence[Replay], options: BacktestOptions, progress: Progress) -> dict[str, Refit]:
    general, first = options.refit == "general", part_of(progress, 0, 0.5)
    counted = [(past, past.true_vote()) for past in history if past.votes or past.first_votes]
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
