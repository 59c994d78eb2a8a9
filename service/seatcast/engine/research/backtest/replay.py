"""One past election, forecast from what was known some days before it, and scored."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import jax
import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.survey.scores import agreement
from seatcast.engine.outcomes.scores import Actual, score
from seatcast.engine.outcomes.scoring_rules import miss_of_draws
from seatcast.engine.research.backtest.results import ForecastScores, Scored
from seatcast.engine.resolved.history import PastElection
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, OpinionModel
from seatcast.engine.run.forecast import forecast

BASELINE_WINDOWS_DAYS = (14, 30)


@dataclass(frozen=True, kw_only=True)
class Replay(PastElection):
    actual: Actual | None = None
    """The parts of the result that take a whole forecast to score."""
    tables: dict[str, Any] = field(default_factory=dict)

    def inputs(self, horizon: int) -> Inputs:
        inputs, tables = super().inputs(horizon), dict(self.tables)
        for name in tables.keys() & {"survey", "turnout-survey"}:
            # An undated response may be of the eve. A turnout survey is usually of an earlier election.
            tables[name] = tables[name][
                self._days_before(tables[name], 1 if name == "survey" else np.inf) >= horizon
            ]
        return replace(inputs, tables=tables, reporting=self.actual is not None)

    def can_forecast(self, model: OpinionModel, horizon: int) -> bool:
        if model.uses_polls:
            return self.polled_by(horizon)
        return "survey" not in self.tables or len(self.inputs(horizon).tables["survey"]) > 0

    def true_vote(self) -> Opinion:
        return replace(
            Fixed(percent=self.percent).fit(Inputs(election=self.election, as_of=self.as_of(0))),
            areas=(self.election.poll_area,),
        )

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


def score_shares(
    past: Replay, horizon: int, inputs: Inputs, opinion: Opinion, draws: int, min_percent: float
) -> Iterator[Scored]:
    random = np.random.default_rng([inputs.seed, inputs.as_of.toordinal()])
    if in_numpy := getattr(opinion.sampler, "draw_whole", None):
        shares = in_numpy(random, draws)
    else:
        shares = np.asarray(
            jax.jit(lambda sampler, key: sampler.draw(key, draws)[0])(
                opinion.sampler, jax.random.key(inputs.seed)
            )
        )
    latest = [(poll.shares, poll.valid_respondents) for poll in _latest(inputs)]
    for name, drawn in zip(opinion.names[:-1], 100 * shares, strict=False):
        actual, baseline = round(past.figure(past.percent, name), 9), None
        polled = np.array([(past.figure(poll, name), size or USUAL_SAMPLE) for poll, size in latest]).reshape(
            -1, 2
        )
        # The baseline is a plain average of the latest polls, with sampling error as its only uncertainty.
        if len(polled := polled[polled[:, 0] >= 0]):
            share, size = polled[:, 0].mean(), polled[:, 1].sum()
            baseline = 100 * random.beta(1 + share * size, 1 + (1 - share) * size, draws)
        if actual > min_percent and (baseline is not None or not latest):
            beside = None if baseline is None else miss_of_draws(name, baseline, actual)
            yield Scored(miss_of_draws(name, drawn, actual), beside, past.id, past.country, horizon)


def _latest(inputs: Inputs) -> list[Poll]:
    """Each pollster's last, within the first window that has any. The polls come oldest first."""
    polls = [poll for poll in inputs.polls if poll.area in (None, inputs.election.poll_area)]
    ages = [(inputs.as_of - (poll.end_date or inputs.as_of)).days for poll in polls]
    least = min(ages, default=0)
    window = next((days for days in BASELINE_WINDOWS_DAYS if least < days), least + 1)
    return [
        *{
            fold(poll.pollster or ""): poll for poll, age in zip(polls, ages, strict=True) if age < window
        }.values()
    ]


def score_seats(
    past: Replay,
    horizon: int,
    inputs: Inputs,
    opinion: Opinion,
    geography: Geography,
    draws: int,
    min_percent: float,
) -> ForecastScores:
    assert past.actual is not None
    result = forecast(inputs, _Fitted(opinion=opinion), geography, draws)
    plain = asdict(result)
    document = plain["odds"] | plain["report"]
    rows: list[Any] = []
    for district in document["districts"]:
        votes, listed = (
            past.votes.get(district["id"], {}),
            {one["id"]: one["percent"] for one in district["parties"]},
        )
        for name, count in votes.items():
            if name != OTHERS and (percent := 100 * count / sum(votes.values())) > min_percent:
                rows.append((percent, *(listed.get(name, {}).get(key, 0) for key in ("mean", "low", "high"))))
    scores = score(past.election, document, lambda: result.stored, past.actual)
    return ForecastScores(
        **vars(scores),
        election=past.id,
        country=past.country,
        horizon=horizon,
        districts=agreement(rows) if rows else None,
    )
