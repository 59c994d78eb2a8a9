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
    "casting_vote_follows_presidency": Wording(
        "With no `tie_goes_to`, a tied Senate is taken to go to the party that wins the presidency.",
        readers=N_(
            "A tied Senate goes to the party that wins the presidency, whose vice president breaks ties."
        ),
    ),
    "races_without_lean": Wording(
        "No `lean` is given for {districts}, so these rest on their past results, and are guesses where those were "
        "uncontested. Give the last presidential vote."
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
