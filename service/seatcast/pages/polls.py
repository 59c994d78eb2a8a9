"""The polls that a page lists, with the figures that their pollsters published."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.report import PollWeight
from seatcast.pages.subject import Subject

MOST_LISTED, MOST_COLUMNS = 100, 3


@dataclass(frozen=True)
class ListedPoll:
    poll: Poll
    percent: dict[str, float]
    """Not the model's, which leave out the undecided."""
    use: PollWeight | None
    """None where the forecast does not say, or has several polls of the same fieldwork."""


def latest_polls(subject: Subject) -> list[ListedPoll]:
    """Only from a model that publishes its polls."""
    weights = subject.document.poll_weights
    if not weights:
        return []
    times = Counter(map(_fieldwork, weights))
    uses = {_fieldwork(one): one for one in weights if times[_fieldwork(one)] == 1}
    # Once the first round is counted, its polls are no longer news.
    current = (poll for poll in subject.polls() if poll.round == 2 or not subject.between_rounds)
    newest = sorted(current, key=lambda poll: poll.end_date or datetime.date.min, reverse=True)
    return [
        ListedPoll(poll, _percent(poll), uses.get(_fieldwork(poll)) if poll.round == 1 else None)
        for poll in newest[:MOST_LISTED]
    ]


def columns(subject: Subject) -> Sequence[str]:
    """The parties whose figures are listed."""
    if subject.between_rounds and subject.runoff:
        return subject.runoff.pairings[0].parties
    return subject.polled[:MOST_COLUMNS]


def _fieldwork(poll: Poll | PollWeight) -> tuple[object, ...]:
    return poll.pollster, poll.start_date, poll.end_date, poll.sample_size, poll.area


def _percent(poll: Poll) -> dict[str, float]:
    asked = poll.sample_size or sum(poll.figures.values()) + poll.blank + poll.undecided
    return poll.percent or {id: 100 * count / asked for id, count in poll.figures.items()}
