"""Under STV, what a party's slate says of its vote in the district. The weights are fitted to Ireland 2011 and 2016."""

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.race import resolve

# A party runs more candidates where it knows that it is strong: the weight of a quota for each.
LENGTH = 0.23
# Part of its vote was its candidates' own: the weight of what those who now stand had.
PERSONAL = 0.11


def slate_signs(
    election: Election, baseline: Baseline, expected: Float[np.ndarray, "candidacy"]
) -> Float[np.ndarray, "candidacy"]:
    """In roots of shares, against the party's slates elsewhere."""
    quotas = [
        {
            name: length / (district.seats + 1)
            for name, length in district.lengths.items()
            if district.seats > 1
        }
        for district in election.districts
    ]
    slate, brought = baseline.lookup(quotas), baseline.lookup(resolve(election).past.personal)
    known, on_scale = slate > 0, np.bincount(baseline.district, brought) > 0
    signs = LENGTH * (np.sqrt(slate) - np.sqrt(expected))
    kept, weight = (
        np.sqrt(brought) - np.sqrt(baseline.previous),
        known * baseline.contested * on_scale[baseline.district],
    )
    signs += PERSONAL * weight * (kept - group_means(kept, baseline.party, weight))
    return known * (signs - group_means(signs, baseline.party, known))
