"""Notices about forecasts under rules that transfer votes."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

_GIVE = "Give past counts or rates as `transfers`, or head-to-head polls with `round` 2."
WORDINGS = {
    "transfers_from_blocs": Wording(
        f"Transfers are guessed from the parties' blocs, with a wide error. {_GIVE}",
        readers=N_("Where votes go next is guessed from the parties' families, so the ranges are wide."),
    ),
    "transfers_unknown": Wording(
        f"Nothing says where votes go next, so no party is favoured, with a wide error. {_GIVE} A `bloc` for each "
        "party helps too.",
        readers=N_("Nothing is known of where votes go next, so the ranges are wide."),
    ),
    "transfers_from_head_to_heads": Wording(
        "Head-to-head polls set the transfers in all, but each party's are guessed. Give past counts or rates as "
        "`transfers`.",
        readers=N_("Polls show where votes go next in all, but how each party's voters divide is guessed."),
    ),
    "transfers_old": Wording(
        "The second round rests on old rates, which foretell little, so its error stays wide. Give transfer polls "
        "with their `end_date`, or head-to-head polls with `round` 2.",
        readers=N_("The second round rests on how voters moved in the past, so the ranges are wide."),
    ),
    "transfers_of_new_parties": Wording(
        "The `transfers` do not name these, so theirs are guessed: {parties}. Say which party each is `like`."
    ),
    "transfers_of_strangers": Wording(
        "The `transfers` name these, which are not in the election and count among the others: {names}."
    ),
    "runoff_polls_of_areas": Wording("Head-to-head polls of part of the country are not used: {polls}."),
    "runoff_polls_unused": Wording("The rule has one round, so polls with `round` 2 are not used."),
    "later_rounds_unmatched": Wording(
        "Later rounds and calls are not used in {districts}, as they do not follow from the first round. Send all of "
        "that, with the same names.",
        readers=N_("The latest counts could not be used in: {districts}."),
    ),
    "pacts_lapsed": Wording(
        "The results' `withdrawn` are taken to be all who stood down, so `pacts` remove nobody else."
    ),
    "slates_guessed": Wording(
        "How many candidates each party runs is guessed from its votes in: {districts}. Give the nominations.",
        readers=N_("The candidates are not all known, so how many each party runs is estimated."),
    ),
}
