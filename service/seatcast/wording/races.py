"""Notices about two-sided races."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "polls_without_contenders": Wording(
        "Polls left out: {polls:bracketed}. They do not give both of their race's contenders. If someone else is "
        "one, declare them as a party and give the nominations."
    ),
    "office_size_unusual": Wording(
        "The districts and `holdover_seats` add up to {seats}, not {usual}, and majorities are of those. Give the "
        "seats that are not up for election as `holdover_seats`.",
        readers=N_("This forecast covers {seats} of {usual} in all, and a majority is of those."),
    ),
    "races_unpolled": Wording(
        "No poll is used, so the national mood is only how the president's party usually fares, and very uncertain.",
        readers=N_(
            "No poll is used, so the national mood is only how the president's party usually fares, and very uncertain."
        ),
    ),
    "races_unknown": Wording(
        "Neither a `lean` nor a previous result is given for {districts}. Until polled, they are taken to be typical "
        "and very uncertain.",
        readers=N_(
            "Little is known of {districts}. Until polled, they are taken to be typical and very uncertain."
        ),
    ),
    "areas_unused_by_races": Wording(
        "The geography `margins` takes only the national shares from this model. Use the model `races` for the polls "
        "of each race."
    ),
}
