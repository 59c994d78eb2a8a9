"""The `trend` model: many polls to an election-day forecast that knows its own error.

For each party, on the angular scale arcsin √share:

    poll = level[day] + house and other effects + noise         pooling.py, outliers.py
    level[day] = level[day - 1] + step                          smoother.py
    area = level + previous offset + shared and own swing       areas.py, joint.py
    result = level[last] + pulls + shared poll error + drift    outlook.py, record.py
    prior, exit poll = result + their errors                    fundamentals.py, projection.py
    parties' errors are tied by blocs, and have heavy tails     sampler.py
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.options import Limits, Name, without_effect
from seatcast.engine.declared.polls import USUAL_SAMPLE, PastPolls
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import N_, Notice, notice
from seatcast.engine.opinion.trend import report
from seatcast.engine.opinion.trend.fundamentals import Fundamentals
from seatcast.engine.opinion.trend.polls import (
    BEFORE_PREVIOUS,
    EARLY_EXIT_POLL,
    EXCLUDED,
    LIKELIER_VOTERS,
    NO_WHOLE_PARTY,
    TOO_OLD,
    UNDATED,
    WINDOW_DAYS,
    Polling,
    check_polls,
    read_polling,
)
from seatcast.engine.opinion.trend.projection import add_exit_polls, add_prior, project
from seatcast.engine.opinion.trend.record import read_record, review
from seatcast.engine.opinion.trend.refit import refit_trend
from seatcast.engine.opinion.trend.sampler import centred_on, mix_errors
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.engine.resolved.history import PastElection, Refit
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel

STALE_DAYS = 60
AREA_SETTINGS = (
    "area_swing",
    "area_daily_move",
    "area_poll_error",
    "area_error",
    "area_likeness",
    "level_error",
)


@dataclass(frozen=True, kw_only=True)
class Trend(OpinionModel):
    """Pools polls over time, less house effects, and adds the errors that no number of polls removes."""

    explanation = N_(
        "Polls are pooled over time, allowing for each pollster's lean. The forecast adds the error that "
        "all polls can share, and the change that can come before election day."
    )
    reports: ClassVar = {
        "trend": report.DailyTrend,
        "house_effects": list[report.HouseEffect],
        "poll_weights": list[report.PollWeight],
        "track_record": report.TrackRecord,
        "prior": list[report.Prior],
    }
    uses_polls = True

    type: Literal["trend"] = "trend"
    election_today: bool = False
    """Forecast an election held on `as_of`, with no campaign still to come."""
    pollsters: Annotated[dict[Name, Annotated[float, Limits(ge=0, le=10)]], Limits(max_length=1000)] = field(
        default_factory=dict
    )
    """Weights, where 1 is the usual one and 0 leaves the pollster out."""
    prior: Annotated[dict[Name, Fundamentals], Limits(max_length=50)] = field(default_factory=dict)
    """By party or group: what the fundamentals say of its share of the whole."""
    settings: TrendSettings = field(default_factory=TrendSettings)
    """The sizes of errors and pulls. A backtest with `refit` gives those of your own history."""

    def check(self, inputs: Inputs) -> None:
        check_polls(inputs, self.pollsters)
        self._prior(inputs)

    def fit(self, inputs: Inputs, until: int = 0) -> Opinion:
        """As if polls had shown no change from the last one `until` that day."""
        polling, settings = read_polling(inputs, self.pollsters), self.settings
        names, exits, record = (
            polling.names,
            polling.table[polling.table.exit],
            read_record(inputs, polling.names),
        )
        projection = project(inputs, polling, record, settings, self.election_today, until)
        belief, pooled, prior = projection.belief, projection.pooled, self._prior(inputs)
        influence = report.weigh_polls(len(inputs.polls), polling.campaign, projection)
        if len(exits):
            belief, in_whole, in_area = add_exit_polls(
                belief, exits, polling.borrowed, settings, projection.day
            )
            influence.add_exit_polls(polling.campaign, exits, in_whole, in_area)
        blocs = [inputs.election.roster.bloc(name) for name in names]
        moving, narrowing = projection.outlook.moving(settings), None
        mix = mix_errors(belief, pooled.shares, record.misses, blocs, moving, settings)
        if polled := {names.index(name): expected for name, expected in prior.items() if name in names}:
            belief, narrowing = add_prior(belief, mix, polled)
        opinion = Opinion(
            names=names,
            areas=polling.areas.ids,
            sampler=centred_on(belief, mix, narrowing, projection.outlook.tails, settings),
            mean=belief.shares,
            adds_up=polling.areas.cells.nested,
            moves=projection.moves,
            blank_ratio=float(influence.weight @ [poll.blank and poll.blank_ratio for poll in inputs.polls]),
        )
        if not inputs.reporting:
            return opinion
        shown = {
            "trend": report.daily_trend(
                polling, projection, settings, min(inputs.as_of.toordinal(), projection.day)
            ),
            "house_effects": report.house_effects(polling, pooled),
            "poll_weights": report.poll_weights(inputs.polls, polling, influence),
            "track_record": report.TrackRecord(record.elections, float(projection.outlook.scale[0] ** 0.5)),
            "prior": [report.Prior(name, *prior[name]) for name in prior if name in names],
        }
        warnings = (*_warnings(inputs, polling, influence), *self._unused(inputs, prior.keys() - set(names)))
        idle = _idle_settings(settings, polling, any(blocs))
        return replace(opinion, warnings=(*warnings, *idle), report=shown)

    def refit(self, history: Sequence[PastElection], general: bool, progress: Progress) -> Refit | None:
        return refit_trend(history, self.settings, self.pollsters, self.election_today, general, progress)

    def review(self, past: PastElection) -> PastPolls | None:
        return review(past)

    def _prior(self, inputs: Inputs) -> dict[str, tuple[float, float]]:
        roster = inputs.election.roster
        prior = {
            roster.require(name, f"model.prior.{name}"): one.expected for name, one in self.prior.items()
        }
        if (total := sum(one.percent or 0 for one in self.prior.values())) > 101:
            raise InvalidInput("model.prior", f"The percents add up to {total:g}. Give shares of one total.")
        return prior

    def _unused(self, inputs: Inputs, unpolled: Collection[str]) -> Iterator[Notice]:
        polling = {fold(poll.pollster or "") for poll in inputs.polls} if self.pollsters else set()
        if unknown := [name for name in self.pollsters if fold(name) not in polling]:
            yield notice("pollsters_unknown", pollsters=unknown)
        if unpolled:
            yield notice("prior_unpolled", parties=sorted(unpolled))


def _idle_settings(settings: TrendSettings, polling: Polling, blocs: bool) -> Iterator[Notice]:
    table = polling.table
    for present, needs, names in (
        (table.exit.any(), "an exit poll", ("exit_error",)),
        (table.area.any(), "polls of areas", AREA_SETTINGS),
        (table.sponsor.any(), "a poll with a `partisan`", ("sponsor_lean",)),
        (table.population.any(), "a poll of registered voters or adults", ("population_effect",)),
        (blocs, "parties with a `bloc`", ("bloc_trade",)),
    ):
        if not present:
            yield from without_effect(settings, needs, *names)


def _warnings(inputs: Inputs, polling: Polling, influence: report.Influence) -> Iterator[Notice]:
    def labels(positions: list[int] | np.ndarray) -> list[str]:
        return [inputs.polls[position].label for position in positions]

    def left_out(reason: str) -> list[str]:
        return labels([position for position, why in polling.left_out.items() if why.startswith(reason)])

    table = polling.table
    if inputs.election.date is None:
        yield notice("no_election_date", day=inputs.as_of)
    if polls := left_out(BEFORE_PREVIOUS):
        yield notice("polls_before_previous_election", polls=polls, day=inputs.election.previous_date)
    if polls := left_out(TOO_OLD):
        yield notice("polls_too_old", polls=polls, days=WINDOW_DAYS)
    if polls := left_out(EARLY_EXIT_POLL):
        yield notice("exit_polls_undated", polls=polls)
    if polls := left_out(UNDATED):
        yield notice("polls_undated", polls=polls)
    if polls := left_out(NO_WHOLE_PARTY):
        yield notice("polls_of_no_whole_party", polls=polls)
    if polls := left_out(EXCLUDED):
        yield notice("polls_excluded", polls=polls)
    if polls := left_out(LIKELIER_VOTERS):
        yield notice("polls_of_wider_population", polls=polls)
    if unsized := [row for row in table.position if inputs.polls[row].valid_respondents is None]:
        yield notice("polls_unsized", respondents=USUAL_SAMPLE, polls=labels(unsized))
    if influence.outlier.any():
        outliers = labels(np.flatnonzero(influence.outlier)[::-1])
        yield notice("polls_outlying", polls=outliers)
    if table.area.all():
        yield notice("only_local_polls")
    age = min(inputs.as_of, inputs.election.date or inputs.as_of).toordinal() - table.day.max()
    if age > STALE_DAYS:
        yield notice("polls_stale", days=age)
