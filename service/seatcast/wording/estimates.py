"""Notices about an editor's shifts and outside estimates."""

from seatcast.engine.notices import N_
from seatcast.wording.templates import Wording

WORDINGS = {
    "shifted": Wording(
        "{source} shifts the vote in {areas}, in points: {points:signed}.",
        readers=N_("The editors have shifted the vote in {areas}, in points: {points:signed} ({source})."),
    ),
    "district_estimate_used": Wording(
        "{source} is weighed in, as an estimate for {count} of the districts.",
        readers=N_("An outside estimate for {count} of the districts is weighed in ({source})."),
    ),
    "seat_estimate_used": Wording(
        "{source} is weighed in, as an estimate of the seats: {seats:figures}.",
        readers=N_("An outside estimate of the seats is weighed in: {seats:figures} ({source})."),
    ),
    "estimate_of_absentees": Wording(
        "{source} speaks of {names}, but the forecast has no such candidate. If there is one, give `nominations`."
    ),
    "estimate_no_longer_fits": Wording(
        "{source} is left out, as its `{field}` no longer fits the election. Send it again to see why."
    ),
    "estimate_published_later": Wording("{source} is left out, as it was published or stored after `as_of`."),
    "estimates_under_embargo": Wording("Estimates left out: at least one under embargo."),
}
