"""The `races` model: each race starts from its lean, its incumbent and its history, and then meets its polls.

    who the two contenders are                      races/field.py
    lead = mood + offset + shared and own errors    races/prior.py, leads.py, likeness.py
    poll = lead + drift + biases + noise            pooling.py

National polls read the mood, and are never a total that the races must add up to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.options import Limits, Name
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import N_, Notice, notice
from seatcast.engine.opinion.races import report
from seatcast.engine.opinion.races.polls import NATION, NO_PAIR, read_polls
from seatcast.engine.opinion.races.pooling import Pool
from seatcast.engine.opinion.trend.fundamentals import Fundamentals
from seatcast.engine.opinion.trend.model import STALE_DAYS
from seatcast.engine.opinion.trend.report import DailyTrend, HouseEffect, PollWeight
from seatcast.engine.races.field import Field, check_races, lay_field
from seatcast.engine.races.leads import RaceOpinion, lay_leads
from seatcast.engine.races.prior import to_angle, to_margin
from seatcast.engine.races.settings import ChamberSettings, RaceSettings
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel


@pytree
class Mood:
    """The national shares, for a geography that takes no more from the model."""

    lead: Float[np.ndarray, ""]
    sd: Float[np.ndarray, ""]
    minor: Float[np.ndarray, ""]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        margin = jnp.sin((self.lead + self.sd * sampling.normal(key, (draws,))) / 100)
        half = (1 - self.minor) / 2
        return jnp.stack([half * (1 + margin), half * (1 - margin), jnp.full_like(margin, self.minor)])[None]


@dataclass(frozen=True, kw_only=True)
class Races(OpinionModel):
    """For two main parties: pools the polls of the nation and of each race with what else is known of the race."""

    explanation = N_(
        "Each race starts from how its district leans, its sitting member and its past results, and from the "
        "national mood. Its own polls then move it, allowing for each pollster's lean and for who paid. Races that "
        "are near or alike move together, and all polls can be wrong the same way."
    )
    reports: ClassVar = {
        "trend": DailyTrend,
        "district_trends": report.RaceTrends,
        "house_effects": list[HouseEffect],
        "poll_weights": list[PollWeight],
    }
    uses_polls = True
    expects_undecided = True

    type: Literal["races"] = "races"
    election_today: bool = False
    """Forecast an election held on `as_of`, with no campaign still to come."""
    pollsters: Annotated[dict[Name, Annotated[float, Limits(ge=0, le=10)]], Limits(max_length=1000)] = field(
        default_factory=dict
    )
    """Weights, where 1 is the usual one and 0 leaves the pollster out."""
    prior: Annotated[dict[Name, Fundamentals], Limits(max_length=1)] = field(default_factory=dict)
    """For one of the two main parties: what the fundamentals say of its share of their national vote."""
    settings: RaceSettings = field(default_factory=RaceSettings)

    def check(self, inputs: Inputs) -> None:
        check_races(inputs.election, "model")
        if self.prior:
            self._mood(lay_field(inputs.election, inputs.polls))

    def fit(self, inputs: Inputs) -> Opinion:
        election = inputs.election
        day = (inputs.as_of if self.election_today else election.date or inputs.as_of).toordinal()
        today = max(day - inputs.as_of.toordinal(), 0)
        heeded = [poll for poll in inputs.polls if self._heeds(poll.pollster)]
        races = lay_field(election, heeded)
        leads = lay_leads(races, self.settings, self._mood(races))
        polls = read_polls(inputs, races, day, self.pollsters)
        own_candidates = isinstance(self.settings.of(election), ChamberSettings)
        pool = Pool(leads, polls, self.settings.polls, own_candidates, today)
        lead, sd = pool.path(NATION, np.zeros(1))
        margin, half = float(to_margin(lead)[0]), (1 - races.minor) / 2
        opinion = Opinion(
            names=(*races.sides, OTHERS),
            areas=(None,),
            sampler=Mood(*(np.array(one, np.float32) for one in (lead[0], sd[0], races.minor))),
            mean=np.array([[half * (1 + margin), half * (1 - margin), races.minor]]),
            races=RaceOpinion(races, pool.belief(), leads.warnings()),
        )
        if not inputs.reporting:
            return opinion
        shown = {
            "trend": report.mood_trend(pool, day, today),
            "district_trends": report.race_trends(pool, day, today),
            "house_effects": report.house_effects(pool),
            "poll_weights": report.poll_weights(pool, inputs.polls),
        }
        return replace(opinion, report=shown, warnings=tuple(self._warnings(inputs, pool, today)))

    def _heeds(self, pollster: str | None) -> bool:
        return all(weight or fold(name) != fold(pollster or "") for name, weight in self.pollsters.items())

    def _mood(self, races: Field) -> tuple[float, float] | None:
        for name, fundamentals in self.prior.items():
            party = races.election.roster.require(name, path := f"model.prior.{name}")
            if party not in races.sides:
                raise InvalidInput(path, f"Give it for one of the main parties, {' or '.join(races.sides)}.")
            percent, sd = fundamentals.expected
            return float(to_angle(percent / 50 - 1)) * (1 if party == races.sides[0] else -1), 2 * sd
        return None

    def _warnings(self, inputs: Inputs, pool: Pool, today: int) -> Iterator[Notice]:
        polls = pool.polls
        if inputs.election.date is None:
            yield notice("no_election_date", day=inputs.as_of)
        if lacking := [inputs.polls[at].label for at, why in polls.left_out.items() if why == NO_PAIR]:
            yield notice("polls_without_contenders", polls=lacking)
        if pool.outliers.any():
            yield notice(
                "polls_outlying", polls=[inputs.polls[at].label for at in polls.position[pool.outliers][::-1]]
            )
        polling = {fold(poll.pollster or "") for poll in inputs.polls}
        if unknown := [name for name in self.pollsters if fold(name) not in polling]:
            yield notice("pollsters_unknown", pollsters=unknown)
        if not len(polls.age):
            yield notice("races_unpolled")
        elif (age := int(polls.age.min()) - today) > STALE_DAYS:
            yield notice("polls_stale", days=age)
