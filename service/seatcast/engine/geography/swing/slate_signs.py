"""Under STV, what a party's slate says of its vote in the district. The weights are fitted to Ireland 2011 and 2016."""

from collections import defaultdict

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
    quotas, personal, past = [], [], resolve(election).past
    for district, before in zip(election.districts, past.votes, strict=True):
        lengths = district.lengths if district.seats > 1 else {}
        quotas.append({name: length / (district.seats + 1) for name, length in lengths.items()})
        personal.append(own := defaultdict[str, float](float))
        for candidate in district.candidates if any(before.values()) else ():
            own[candidate.party] += candidate.votes / sum(before.values())
    slate, brought = baseline.lookup(quotas), baseline.lookup(personal)
    known = slate > 0
    # Polled shares, or votes on another scale, are no part of the previous result.
    on_scale = (np.bincount(baseline.district, brought) < 2) & (np.bincount(baseline.district, brought) > 0.1)
    signs = LENGTH * (np.sqrt(slate) - np.sqrt(expected))
    kept, weight = np.sqrt(brought) - np.sqrt(baseline.previous), known * on_scale[baseline.district]
    signs += PERSONAL * weight * (kept - group_means(kept, baseline.party, weight))
    return known * (signs - group_means(signs, baseline.party, known))
