"""Notices about the models of polls."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "no_election_date": Wording(
        "The election has no `date`, so this is a forecast of one held on {day}.",
        readers=N_("No date is set for the election, so this is a forecast of one held on {day}."),
    ),
    "polls_before_previous_election": Wording(
        "Polls left out: {polls:bracketed}. It ended by the previous election, {day}."
    ),
    "polls_too_old": Wording(
        "Polls left out: {polls:bracketed}. It ended over {days} days before the newest poll."
    ),
    "polls_undated": Wording("Polls left out: {polls:bracketed}. They have no `end_date`."),
    "exit_polls_undated": Wording(
        "Polls left out: {polls:bracketed}. An exit poll with no date counts from election day."
    ),
    "polls_of_no_whole_party": Wording(
        "Polls left out: {polls:bracketed}. It gives no whole party or group."
    ),
    "polls_excluded": Wording("Polls left out: {polls:bracketed}. Their pollster has a weight of 0."),
    "polls_of_wider_population": Wording(
        "Polls left out: {polls:bracketed}. The same poll is given for likelier voters."
    ),
    "pollsters_unknown": Wording("No poll is by {pollsters}, whom `pollsters` weights. Check the spelling."),
    "prior_unpolled": Wording(
        "The `prior` of {parties} is not used, as no poll gives a figure under that name."
    ),
    "polls_unsized": Wording(
        "Polls with no sample size count as {respondents} respondents: {polls:bracketed}."
    ),
    "polls_outlying": Wording(
        "Polls far from the rest count for less; check their figures: {polls:bracketed}.",
        readers=N_("Polls that are far from the rest count for less."),
    ),
    "only_local_polls": Wording(
        "No poll covers the whole area, so its shares rest on local polls and any previous result.",
        readers=N_(
            "No poll covers the whole area, so the overall vote rests on local polls and any previous result."
        ),
    ),
    "polls_stale": Wording(
        "The newest poll is {days} days old.", readers=N_("The newest poll is {days} days old.")
    ),
}
