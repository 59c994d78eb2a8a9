"""Notices about the polls, results and previous votes that are left out."""

from seatcast.wording.templates import Wording

WORDINGS = {
    "options_without_effect": Wording("These options have no effect without {needs}: {options}."),
    "rehearsal": Wording(
        "This is a rehearsal. Its results are taken to be made up, and readers with no key never see it."
    ),
    "polls_after_election": Wording("Polls left out as ended after the election, {day}: {polls:polls}."),
    "polls_ended_later": Wording("Polls left out as ended after `as_of`, {day}: {polls:polls}."),
    "polls_published_later": Wording("Polls left out as published after `as_of`, {day}: {polls:polls}."),
    "polls_repeated": Wording("Polls left out as given more than once: {polls:polls}."),
    "polls_corrected": Wording("Polls left out as corrected by a later copy: {polls:polls}."),
    "polls_with_undecided": Wording(
        "These polls leave more than other parties can have, and the excess is taken as undecided: {polls:polls}."
    ),
    "polls_under_embargo": Wording("Polls left out: at least one under embargo."),
    "polls_in_doubt": Wording("Polls left out: at least one that waits for an editor. See `doubts`."),
    "results_in_doubt": Wording("Results left out: at least one that waits for an editor. See `doubts`."),
    "results_of_unknown_districts": Wording(
        "The election no longer has {districts}, so their results are left out. If one was renamed, list "
        "its former id in its `aliases`."
    ),
    "results_too_early": Wording(
        "{rows} rows of results are dated before election day, and are left out as a rehearsal's."
    ),
    "results_known_later": Wording("{rows} rows of results were not known on {day}, and are left out."),
    "inherits_nothing": Wording("{party} inherits nothing from {names}: no district has such votes."),
}
