"""Which sections a page has."""

from collections.abc import Collection
from typing import Literal, get_args

from seatcast.pages import gallery, night
from seatcast.pages.subject import Subject

Section = Literal[
    "headline", "race", "hemicycle", "bar", "tally", "needle", "declarations", "swing", "runoff", "rounds", "preferred",
    "districts", "map", "seats",
    "parties", "coalitions", "builder", "trend", "history", "contests", "survey", "method",
]  # fmt: skip
SECTIONS: tuple[Section, ...] = get_args(Section)
# With this chance of a majority by itself, a party needs no partners.
SURE = 0.95


def sections_of(subject: Subject, only: Collection[str]) -> set[str]:
    """An embed has those that it names, if there is anything to show in them. A page has those that say something."""
    document, has_draws = subject.document, subject.kept_draws is not None
    possible = {
        "hemicycle": has_draws,
        "bar": has_draws,
        "builder": has_draws,
        "history": len(subject.history) > 1,
        "declarations": bool(night.latest_declarations(subject, 1)),
        "swing": bool(night.swings(subject)[0]),
        "survey": bool(document.areas),
        "contests": bool(subject.constituencies or subject.candidates),
        "needle": not subject.final,
        "tally": not subject.one_seat,
        "runoff": subject.runoff is not None,
        "rounds": len(subject.districts) == 1 and len(document.districts[0].rounds) > 1,
        "preferred": bool(document.two_party_preferred),
    }
    lead, house, several = gallery.lead_chart(subject), not subject.one_seat, len(subject.places) > 1
    bargaining = house and subject.office is None
    telling = {
        **{name: name == lead for name in ("race", "hemicycle", "bar", "tally")},
        "needle": subject.live,
        "declarations": several and subject.counting,
        "districts": len(subject.districts) > 1,
        "map": several,
        "seats": house and not subject.final,
        "coalitions": bargaining and subject.sides[0].p_majority < SURE,
        "builder": bargaining,
        "trend": document.count is None,
        "history": house,
        "preferred": house,
    }
    named = {gallery.house_chart(subject) if name == "hemicycle" else name for name in only}
    return {
        name for name in named or SECTIONS if possible.get(name, True) and (only or telling.get(name, True))
    }
