"""Notices about how the vote is spread over the districts."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "support_outgrew_districts": Wording(
        "The support for {parties} has outgrown the districts contested before, so more are taken to be "
        "contested. Give `stands_in` to say which.",
        readers=N_(
            "Support has grown so much for {parties} that more candidates are assumed than last time."
        ),
    ),
    "incumbent_not_standing": Wording(
        "The `incumbent` is no name that stands, so the seat is taken to be open: {names}. Name a party, or add "
        "the name to the district's `standing`."
    ),
    "no_previous_votes": Wording(
        "No previous votes are given for {districts}. They are taken to be average for their area.",
        readers=N_(
            "No previous result is known for {districts}, so voters there are taken to be typical of "
            "their area."
        ),
    ),
    "unpolled_hold_support": Wording(
        "No poll asks about {parties}. They are taken to hold their previous support where they stand.",
        readers=N_(
            "No poll asks about {parties}. They are taken to hold their previous support where they stand."
        ),
    ),
    "unpolled_squeezed": Wording(
        "No poll asks about {parties}. The polled parties leave them room for only {kept:.0%} of their "
        "previous support. If polls count some of them with a larger party, say so in `groups`.",
        readers=N_(
            "No poll asks about {parties}. They are taken to lose support, since the polled parties have grown."
        ),
    ),
    "unpolled_share_remainder": Wording(
        "No poll asks about {parties}. They share what the polled parties leave, in proportion to their "
        "previous support.",
        readers=N_(
            "No poll asks about {parties}. They share what the polled parties leave, in proportion to "
            "their previous support."
        ),
    ),
    "group_split_guessed": Wording(
        "Nothing says how strong {parties} may be within {group}, so its split is a guess. Give them "
        "`previous_percent`, `stands_in` or previous `votes`.",
        readers=N_(
            "Nothing says how strong {parties} may be within {group}, so how its vote divides is a guess."
        ),
    ),
    "unpolled_areas_follow": Wording(
        "No poll covers {areas}. Polled parties are taken to move there as they do elsewhere, and the "
        "rest to hold their support.",
        readers=N_(
            "No poll covers {areas}. The polled parties are taken to move there as they do elsewhere, and "
            "the rest to hold their support."
        ),
    ),
    "call_overturned": Wording(
        "{place} was called for {party}, but is declared otherwise. The count stands.",
        readers=N_(
            "{place} was called for {party}, but the declared result differs. The declared result is used."
        ),
    ),
}
