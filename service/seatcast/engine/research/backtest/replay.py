"""One past election, forecast from what was known some days before it, and scored."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal

import jax
import numpy as np
from scipy.special import betainc, betaincinv

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.options import Limits, Options, Percent, Seed
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.survey.scores import Agreement, agreement
from seatcast.engine.outcomes.districts import DistrictOdds
from seatcast.engine.outcomes.scores import Actual, score
from seatcast.engine.outcomes.scoring_rules import Miss, miss, miss_of_draws
from seatcast.engine.research.backtest.results import ForecastScores, Scored
from seatcast.engine.resolved.history import PastElection
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, OpinionModel
from seatcast.engine.run.forecast import forecast
from seatcast.engine.run.simulate import STORED_DRAWS

BASELINE_WINDOWS_DAYS = (14, 30)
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
        if options.model.uses_polls and not options.true_vote:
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
            election=past.id, country=past.country, horizon=horizon, districts=districts, **vars(scores)
        )


def _draw_whole(opinion: Opinion, inputs: Inputs, draws: int) -> np.ndarray:
    if in_numpy := getattr(opinion.sampler, "draw_whole", None):
        return in_numpy(np.random.default_rng([inputs.seed, inputs.as_of.toordinal()]), draws)
    draw = jax.jit(lambda sampler, key: sampler.draw(key, draws)[0])
    return np.asarray(draw(opinion.sampler, jax.random.key(inputs.seed)))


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
