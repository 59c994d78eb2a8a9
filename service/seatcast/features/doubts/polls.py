"""Judging polls as they are added, corrected and deleted."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy.orm import Session

from seatcast.engine.declared.polls import Poll
from seatcast.engine.resolved.evidence import embargo_ends, superseded
from seatcast.features.doubts import store
from seatcast.features.doubts.outlying_polls import NEAREST, doubt_polls
from seatcast.features.doubts.rows import DoubtRow
from seatcast.features.doubts.slips import Doubt
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.log import store as log
from seatcast.features.polls import store as polls
from seatcast.platform.validation import validate

_SAID = {"add": "Added", "correct": "Corrected", "delete": "Deleted"}


def review(
    db: Session,
    election: ElectionRow,
    action: str,
    before: log.States,
    sent: Collection[str] = (),
    hold: bool = True,
) -> list[DoubtRow]:
    """Judge and log a change that has been made. Gives the doubts on the polls that were `sent`.

    `before` has the polls that it touched, with None for a new one.
    """
    doubts, stored = store.of(db, election, "poll"), polls.stored_states(db, election)
    was, hold = store.states(doubts), hold and election.holds_doubts
    # A change of embargo alone leaves a poll the same poll.
    altered = {
        id for id, old in before.items() if (old or {}).get("identity") != stored.get(id, {}).get("identity")
    }
    for id in doubts.keys() & (altered if hold else {*altered, *sent}):
        db.delete(doubts.pop(id))
    held = {id for id, row in doubts.items() if row.status == "held"}
    if judged := held | (altered & stored.keys() if hold else set()):
        bodies = {id: state["body"] for id, state in stored.items() if id in held or id not in doubts}
        embargoes = polls.under_embargo(db, election)
        # Whether a released poll is used shows in public, so none under embargo has a say in it.
        released = {id: body for id, body in bodies.items() if id not in embargoes}
        found = _doubt(released, judged) | _doubt(bodies, judged & embargoes.keys())
        ends = embargo_ends(elections.definition(election), embargoes.values())
        for id in held - found.keys():
            db.delete(doubts.pop(id))
        for id, (poll, doubt) in found.items():
            doubts[id] = doubts.get(id) or store.hold(db, election, "poll", id, doubt, label=poll.label)
            doubts[id].due_at = min(ends, default=None)
        sound = {id: body for id, body in released.items() if id not in found}
        for id in _corrected({id: bodies[id] for id in found}, sound, list(bodies)):
            doubts[id].status, doubts[id].due_at = "rejected", None
    if pieces := log.compare("poll", {**stored, **before}, stored, was, store.states(doubts)):
        edited, summary = [stored.get(one.id) or one.before for one in pieces if one.edited], ""
        if edited:
            labels = [validate(Poll, state["body"]).label for state in edited[:3]] + ["…"] * (len(edited) > 3)
            summary = f"{_SAID[action]} {len(edited):,} poll{'s' * (len(edited) > 1)}: {'; '.join(labels)}."
        log.record(db, election.id, f"polls.{action}", store.with_verdicts(summary, was, doubts), pieces)
        elections.note_change(election)
    return [doubts[id] for id in sent if id in doubts]


def _doubt(bodies: Mapping[str, Any], judged: Collection[str]) -> dict[str, tuple[Poll, Doubt]]:
    """Of many thousands, only the neighbours of those that are judged are read."""
    order = sorted(bodies, key=lambda id: (bodies[id].get("area", ""), bodies[id].get("end_date", "")))
    near = (order[max(at - NEAREST, 0) : at + NEAREST + 1] for at, id in enumerate(order) if id in judged)
    ids = list(dict.fromkeys(id for window in near for id in window))
    given = validate(list[Poll], [bodies[id] for id in ids])
    found = doubt_polls(given, {at for at, id in enumerate(ids) if id in judged})
    return {ids[at]: (given[at], doubt) for at, doubt in found.items()}


def _corrected(doubted: Mapping[str, Any], sound: Mapping[str, Any], arrivals: Sequence[str]) -> set[str]:
    """The doubted polls that were sent again with a figure put right."""
    days, bodies = {body.get("end_date") for body in doubted.values()}, {**doubted, **sound}
    ids = [id for id in arrivals if id in bodies and bodies[id].get("end_date") in days]
    return doubted.keys() & superseded({id: validate(Poll, bodies[id]) for id in ids})
