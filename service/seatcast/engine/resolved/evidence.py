"""Which polls a forecast may use."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.polls import Poll, identity
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.undecided import with_undecided

Embargoable = Poll | OutsideEstimate


@dataclass(frozen=True)
class Screened:
    polls: tuple[Poll, ...]
    """Their `published` is a local day."""
    warnings: tuple[Notice, ...]
    released: datetime.datetime | None
    """When the last of them was published."""


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def polling_day(election: Election, round: int) -> datetime.date | None:
    """Under two rounds the second has a day of its own, which may be unknown."""
    method = election.rule.method
    return election.second_date if round > 1 and method and method.type == "two-round" else election.date


def embargo_ends(election: Election, polls: Iterable[Embargoable]) -> list[datetime.datetime]:
    """Those still ahead, the soonest first."""
    moment = now()
    return sorted(
        end for poll in polls if poll.published and (end := election.instant(poll.published)) > moment
    )


def screen_polls(election: Election, polls: Sequence[Poll], as_of: datetime.date) -> Screened:
    """The polls known by `as_of`, each once, in an order that does not depend on how they arrived."""
    kept: dict[str, Poll] = {}
    day = election.day(as_of)
    after_election, ended_later, published_later, repeated = [], [], [], []
    embargoed = False
    for poll in polls:
        ended = poll.end_date or poll.start_date or datetime.date.min
        unpublished = poll.published and election.instant(poll.published) > end_of(election, as_of)
        last_day = polling_day(election, poll.round)
        if not unpublished and ended <= min(day, last_day or day):
            if kept.setdefault(poll.sort_key, poll) is not poll:
                repeated.append(poll.label)
        elif embargo_ends(election, [poll]):
            # Warnings can become public, and a poll under embargo must not, even by name or date.
            embargoed = True
        elif ended > (last_day or ended):
            after_election.append(poll.label)
        elif ended > day:
            ended_later.append(poll.label)
        else:
            published_later.append(poll.label)
    corrected = [kept.pop(key).label for key in superseded(kept)]
    given = [by_the_day(election, kept[key]) for key in sorted(kept)]
    settled = iter(with_undecided(election, [poll for poll in given if poll.round == 1]))
    used = [next(settled) if poll.round == 1 else poll for poll in given]
    short = [poll.label for poll, before in zip(used, given, strict=True) if poll is not before]
    notices = (
        notice("polls_after_election", day=election.date, polls=after_election),
        notice("polls_ended_later", day=day, polls=ended_later),
        notice("polls_published_later", day=day, polls=published_later),
        notice("polls_repeated", polls=repeated),
        notice("polls_corrected", polls=corrected),
        notice("polls_with_undecided", polls=short),
    )
    warnings = [one for one in notices if one.values["polls"]] + [notice("polls_under_embargo")] * embargoed
    return Screened(
        polls=tuple(used),
        warnings=tuple(warnings),
        released=max(
            (election.instant(one.published) for one in kept.values() if one.published), default=None
        ),
    )


def superseded(polls: dict[str, Poll]) -> list[str]:
    """The polls that the next of the same survey repeats in at least half of their figures."""
    latest: dict[tuple[object, ...], str] = {}
    corrected, same_day = [], Counter((poll.end_date, poll.sample_size) for poll in polls.values())
    for key, poll in polls.items():
        if same_day[poll.end_date, poll.sample_size] == 1 or (survey := _survey(poll)) is None:
            continue
        if earlier := latest.get(survey):
            same = Counter(poll.figures.values()) & Counter(polls[earlier].figures.values())
            corrected += [earlier] * (2 * same.total() >= len(poll.figures))
        latest[survey] = key
    return sorted(corrected)


def _survey(poll: Poll) -> tuple[object, ...] | None:
    """What a poll shares with its correction: the same people, asked about the same parties."""
    if not (poll.pollster and poll.end_date and poll.sample_size):
        return None
    even = dict.fromkeys(poll.figures, 100 / len(poll.figures))
    return identity(replace(poll, percent=even, counts=None, blank=0, undecided=0))


def end_of(election: Election, as_of: datetime.date) -> datetime.datetime:
    if not isinstance(as_of, datetime.datetime):
        as_of = datetime.datetime.combine(as_of, datetime.time.max)
    return election.instant(as_of)


def by_the_day(election: Election, poll: Poll) -> Poll:
    if not isinstance(poll.published, datetime.datetime):
        return poll
    return replace(poll, published=max(election.day(poll.published), poll.end_date or datetime.date.min))
