"""Which polls a forecast may use, and on what date it stands."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seatcast.engine.election import Election
from seatcast.engine.polls import Poll, identity

MOST_NAMED = 10


@dataclass(frozen=True)
class Screened:
    polls: tuple[Poll, ...]
    warnings: tuple[str, ...]


def today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


def default_as_of(election: Election, polls: Sequence[Poll], results: Any = None) -> datetime.date:
    """Today, or election day once that is past; with a table of results, a day that shows them all."""
    day = today()
    # Where all fieldwork lies ahead this is a rehearsal, which stands on the day of its last poll.
    if polls and all((poll.end_date or day) > day for poll in polls):
        day = max(poll.known_on or day for poll in polls)
    if results is None or results.empty:
        return min(day, election.date or day)
    reported = results["reported_at"].dropna()
    return max(election.date or day, reported.max().date() if len(reported) else datetime.date.min)


def screen_polls(election: Election, polls: Sequence[Poll], as_of: datetime.date) -> Screened:
    """The polls known on `as_of`, each once, in an order that does not depend on how they arrived."""
    kept: dict[str, Poll] = {}
    left_out: dict[str, list[str]] = {}
    for poll in polls:
        if reason := _reason_to_hide(election, poll, as_of):
            # Warnings can become public, and a poll under embargo must not, even by name.
            embargoed = poll.published is not None and poll.published > today()
            left_out.setdefault(reason, []).append("one under embargo" if embargoed else poll.label)
        elif kept.setdefault(f"{poll.end_date} {identity(poll)}", poll) is not poll:
            left_out.setdefault("given more than once", []).append(poll.label)
    return Screened(
        polls=tuple(kept[key] for key in sorted(kept)),
        warnings=tuple(_warning(reason, labels) for reason, labels in left_out.items()),
    )


def _reason_to_hide(election: Election, poll: Poll, as_of: datetime.date) -> str | None:
    ended = poll.end_date or poll.start_date
    if ended and election.date and ended > election.date:
        return f"ended after the election, {election.date}"
    if ended and ended > as_of:
        return f"ended after `as_of`, {as_of}"
    if poll.published and poll.published > as_of:
        return f"published after `as_of`, {as_of}"
    return None


def _warning(reason: str, labels: list[str]) -> str:
    rest = f"; and {len(labels) - MOST_NAMED} more" if len(labels) > MOST_NAMED else ""
    return f"Polls left out as {reason}: {'; '.join(labels[:MOST_NAMED])}{rest}."
