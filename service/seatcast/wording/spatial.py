"""Notices about the spatial geographies."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "parties_not_placed": Wording(
        "The model does not place {parties}: it takes the {most} largest parties that could win a "
        "district, and no independents. They keep their previous map, or are spread evenly if they have "
        "none.",
        readers=N_(
            "The model does not map the support of {parties}. It is taken to lie where it did before, or "
            "else evenly."
        ),
    ),
    "unpolled_areas_keep_shares": Wording(
        "No poll covers {areas}. Each party keeps its previous share there.",
        readers=N_("No poll covers {areas}. Each party is taken to keep its previous share there."),
    ),
    "districts_alone": Wording(
        "{districts} districts have shares or a set of parties all their own, so the model has no votes "
        "to move in or out of them."
    ),
    "parameters_unknown": Wording(
        "Nothing is known of {parameters}, so each draw takes values from the prior and the seats are "
        "vague. Give the parameters, or a `fit`.",
        readers=N_("Little is known of how each party's voters cluster, so the ranges of seats are wide."),
    ),
    "parameters_not_read": Wording(
        "No party that the model places takes {parameters}, so the value given changes nothing."
    ),
    "fit_not_read": Wording("The request gives every parameter, so none comes from the `fit`."),
    "fit_of_another_size": Wording(
        "The fit was made on districts of about {fitted:,.0f} votes, and these have {now:,.0f}. The same "
        "parameters give another spread at another size: fit an election more like this one."
    ),
    "districts_of_100_voters": Wording(
        "Each district is taken to have 100 voters, which makes for much chance. If its `votes` are "
        "percentages, give its `electors` too."
    ),
}
