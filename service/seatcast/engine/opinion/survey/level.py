"""Polls set the level, and the survey the pattern.

The survey's estimate joins the polls as one more of them, and `trend` weighs them all by date, size and house. Each
draw of the survey's areas is then swung until it adds up to a draw of that trend, first for the whole and then in each
polled area. The error that all pollsters share is thus counted once, and so is each respondent.
"""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import jax
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.crew import no_progress
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import Poll
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.copies import Copies
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import sample_overlap, with_errors
from seatcast.engine.opinion.survey.frame import Predictors
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.model import Level, SurveyReading
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.trend.model import STALE_DAYS, Trend
from seatcast.engine.resolved.apart import find_apart
from seatcast.engine.resolved.stages import Inputs, ShareSampler

FEWEST_RESPONDENTS = 10


@dataclass(frozen=True, eq=False)
class Levelled:
    """The areas of `placement.whole`, under names as fine as the survey's and the polls' together."""

    names: tuple[str, ...]
    choice: Int[np.ndarray, "name"]
    """The survey's name that it is, or is a part of."""
    areas: GroupVotes
    report: Level
    warnings: tuple[Notice, ...]
    inner: dict[str, Float[np.ndarray, "name draw"]]
    """Polled places that lie within one area."""
    blank_ratio: float = 0

    @property
    def by_choice(self) -> GroupVotes:
        votes = sum_by(self.areas.votes.swapaxes(0, 1), (self.choice, self.choice.max() + 1))
        return GroupVotes(self.areas.adults, votes.swapaxes(0, 1).astype(np.float32))


def sort_polls(inputs: Inputs, data: SurveyData, trend: Trend) -> tuple[list[Poll], list[Poll], list[Poll]]:
    """Those that can add to the survey, those that are the survey, and those that `trend` could not use."""
    excluded = {fold(name) for name, weight in trend.pollsters.items() if not weight}
    since, copies = inputs.election.previous_date or datetime.date.min, Copies(data) if inputs.polls else ()
    usable, same, unusable = [], [], []
    for poll in inputs.polls:
        end = poll.end_date or (
            poll.kind == "exit" and _today(inputs) == inputs.election.date and _today(inputs)
        )
        if poll in copies:
            same.append(poll)
        elif end and end > since and fold(poll.pollster or "") not in excluded:
            usable.append(poll)
        else:
            unusable.append(poll)
    return usable, same, unusable


def set_level(
    rng: np.random.Generator,
    inputs: Inputs,
    trend: Trend,
    data: SurveyData,
    names: tuple[str, ...],
    areas: GroupVotes,
) -> Levelled:
    """`areas` are those of `placement.whole`, and `names` end with the others."""
    (polls, same, unusable), whole = sort_polls(inputs, data, trend), data.placement.whole
    alone = 100 * areas.total(whole.voting).shares[0].mean(axis=-1, dtype=float)
    report = Level(0, [poll.label for poll in same], [], dict(zip(names, alone.tolist(), strict=True)), None)
    warnings = [notice("polls_are_the_survey", polls=report.copies)] if same else []
    if unusable:
        warnings.append(notice("polls_unusable_with_survey", polls=[poll.label for poll in unusable]))
    if not polls:
        return Levelled(names, np.arange(len(names)), areas, report, tuple(warnings), {})

    covered, inner = _polled_areas(data, polls)
    readings = tuple(_readings(inputs, data, names, areas, covered, polls))
    opinion = trend.fit(
        replace(inputs, polls=(*polls, *(one.as_poll() for one in readings)), progress=no_progress)
    )
    key, draws = sampling.seeded(rng.integers(2**31)), areas.votes.shape[-1]
    drawn = np.asarray(_draw(opinion.sampler, key, draws))
    election = inputs.election
    row = {election.districts_in(area): at for at, area in enumerate(opinion.areas)}

    fine, choice, polled_as = _common_names(data, names, opinion.names)
    areas = _split(rng, data, areas, fine, choice, opinion.mean[0, polled_as])
    alike = polled_as[:, None] == polled_as

    def target(area: str | None, shares: np.ndarray) -> np.ndarray:
        """What polls give together is divided as the survey divides it."""
        level = drawn[row[election.districts_in(area or election.poll_area)]]
        return level[polled_as] * (shares + TINY) / (alike @ (shares + TINY))

    for area, inside in covered.items():
        if election.districts_in(area or election.poll_area) in row:
            rows = inside if area else np.ones_like(inside)
            part = GroupVotes(areas.adults[rows], areas.votes[rows])
            areas.votes[rows] = part.with_total(
                inside[rows], target(area, areas.total(inside).shares[0])
            ).votes
    shares = areas.shares
    places = {
        area: target(area, shares[at]) for area, at in inner.items() if election.districts_in(area) in row
    }
    worth, polled = sum(sum(one.counts.values()) for one in readings), [*filter(None, covered), *places]
    report = replace(report, polls=len(polls), areas=polled, survey_worth=worth, readings=readings)
    warnings = [notice("level_from_polls", polls=len(polls)), *warnings, *opinion.warnings]
    return Levelled(fine, choice, areas, report, tuple(warnings), places, opinion.blank_ratio)


@partial(jax.jit, static_argnames="draws")
def _draw(sampler: ShareSampler, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
    return sampler.draw(key, draws)


def _today(inputs: Inputs) -> datetime.date:
    return min(inputs.as_of, inputs.election.date or inputs.as_of)


def _polled_areas(
    data: SurveyData, polls: Sequence[Poll]
) -> tuple[dict[str | None, Bool[np.ndarray, "area"]], dict[str, int]]:
    """The survey's areas in each polled one, the widest first, and the area that holds each smaller place.

    A polled area that cuts across the survey's moves only the whole.
    """
    whole = data.placement.whole
    election, size = whole.race.election, whole.race.places.size

    def part_in(area: str | None) -> np.ndarray:
        inside = np.isin(np.arange(len(size)), election.districts_in(area))
        return whole.total(size * inside) / np.maximum(whole.total(size), TINY)

    nation, covered, inner = part_in(election.poll_area), {}, {}
    for area in dict.fromkeys(poll.area for poll in polls if poll.area):
        touched = (part := part_in(area)) > 0
        if np.allclose(part, nation):
            continue
        if np.allclose(part[touched], 1):
            covered[area] = touched
        elif touched.sum() == 1:
            inner[area] = int(touched.argmax())
            covered.setdefault(whole.names[inner[area]] or area, touched)
    nation = nation - _part_apart(data, polls)
    widest = sorted(covered, key=lambda area: -covered[area].sum())
    return {None: nation >= min(nation.max(), 0.5)} | {area: covered[area] for area in widest}, inner


def _part_apart(data: SurveyData, polls: Sequence[Poll]) -> Float[np.ndarray, "area"] | float:
    """How much of each area the newest poll of the whole leaves out, as British polls do Northern Ireland."""
    whole, race = data.placement.whole, data.placement.race
    area = race.election.poll_area
    if not (wide := [poll for poll in polls if poll.area in (None, area)]):
        return 0
    shares = max(wide, key=lambda poll: poll.sort_key).shares
    apart = find_apart(race, race.election.districts_in(area), list(shares), np.array([*shares.values()]))
    if apart is None or apart.counted:
        return 0
    return whole.total(race.places.size * apart.districts) / np.maximum(whole.total(race.places.size), TINY)


def _readings(
    inputs: Inputs,
    data: SurveyData,
    names: tuple[str, ...],
    areas: GroupVotes,
    covered: dict[str | None, Bool[np.ndarray, "area"]],
    polls: Sequence[Poll],
) -> Iterator[SurveyReading]:
    """The survey as polls. A respondent counts in the smallest polled area that holds them."""
    survey, today = data.survey, _today(inputs)
    if np.isnan(survey.day).all():
        # For all that is known it is no fresher than the polls, unless those are stale.
        newest = max(poll.end_date or today for poll in polls)
        day = max(newest, today - datetime.timedelta(STALE_DAYS))
    else:
        day = min(datetime.date.fromordinal(int(np.nanmax(survey.day))), today)
    weight, overlap = survey.weight * (survey.vote != MISSING), sample_overlap(data.frame, survey)
    framed, voters = np.arange(len(areas.adults)) < len(data.frame.areas), areas.voters.mean(axis=-1)
    for area, inside in reversed(covered.items()):
        own = weight * np.append(inside, area is None)[survey.area]
        weight = weight - own
        respondents = overlap**2 * own.sum() ** 2 / max(own @ own, TINY)
        if respondents < FEWEST_RESPONDENTS:
            continue
        guessed = voters[inside & ~framed].sum() / voters[inside].sum()
        worth = 1 / (1 / respondents + (guessed * data.settings.outside_error[0]) ** 2)
        counts = dict(
            zip(names, worth * areas.total(inside).shares[0].mean(axis=-1, dtype=float), strict=True)
        )
        counts[OTHERS] += sum(counts.pop(party) for party in data.unnamed)
        yield SurveyReading(area, day, {name: float(n) for name, n in counts.items()})


def _common_names(
    data: SurveyData, surveyed: tuple[str, ...], polled: tuple[str, ...]
) -> tuple[tuple[str, ...], Int[np.ndarray, "name"], Int[np.ndarray, "name"]]:
    """The coarsest names of which both kinds are sums, and each one's position among either."""
    roster = data.placement.race.roster
    in_survey, in_polls, rest = (
        roster.columns(surveyed),
        roster.columns(polled),
        (len(surveyed) - 1, len(polled) - 1),
    )
    pairs: dict[tuple[int, int], list[str]] = {}
    for party in roster.parties:
        pairs.setdefault((in_survey.get(party, rest[0]), in_polls.get(party, rest[1])), []).append(party)
    pairs.pop(rest, None)
    names: dict[str, tuple[int, int]] = {}
    for pair, parties in pairs.items():
        groups = [
            name for name in (surveyed[pair[0]], polled[pair[1]]) if {*roster.members(name)} == {*parties}
        ]
        names |= dict.fromkeys(groups[:1] or parties, pair)
    choice, polled_as = np.array([*names.values(), rest]).T
    return (*names, OTHERS), choice, polled_as


def _split(
    rng: np.random.Generator,
    data: SurveyData,
    areas: GroupVotes,
    names: tuple[str, ...],
    choice: Int[np.ndarray, "name"],
    polled: Float[np.ndarray, "name"],
) -> GroupVotes:
    """What the survey measured together, or not at all, follows the previous result, or else lies evenly."""
    whole, together = data.placement.whole, choice[:, None] == choice
    shares, unmeasured = (
        areas.shares[:, choice],
        areas.votes[: len(data.frame.areas), choice].sum(axis=(0, 2)) == 0,
    )
    if (together.sum(axis=1) > 1).any() or unmeasured.any():
        previous = whole.previous(names).shares
        pattern = np.where(np.isnan(previous), polled, previous + 1e-3 * polled) * whole.contested(names)
        sizes = np.full(pattern.shape, data.settings.unnamed_error[1])
        parts = np.broadcast_to(pattern.astype(np.float32)[..., None], shares.shape)
        parts = with_errors(rng, replace(data, predictors=Predictors({}, {})), parts, 0 * polled, sizes)
        shares = np.where(unmeasured[:, None], parts, shares * parts / (together @ parts))
    return areas.with_rates(areas.turnout, shares / shares.sum(axis=1, keepdims=True))
