"""What decides a single seat, beyond the swing.

A party that is gaining gains most where it can win, and one that is losing loses most where it is challenged. Where
pacts come and go, a party's growth is also a sign that it has found allies. A small party's members hold on.
"""

import numpy as np

from seatcast.engine.arrays.codes import group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.geography.standing import SLIGHT
from seatcast.engine.geography.swing.errors import closeness
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.resolved.baseline import Baseline


def edges(
    baseline: Baseline,
    share: Float[np.ndarray, "candidacy"],
    holder: Bool[np.ndarray, "candidacy"],
    fluidity: Float[np.ndarray, "district"],
    settings: SwingSettings,
) -> Float[np.ndarray, "candidacy"]:
    """What to add to the roots of the shares that an even swing gives."""
    district, fluid, likely = baseline.district, fluidity[baseline.district], baseline.chance > 0.5
    root = np.sqrt(share) * baseline.can_win
    favourite = baseline.leads(root * likely)
    challenger = baseline.leads(root * likely * ~favourite)

    def over_rival(values: np.ndarray) -> np.ndarray:
        of_favourite, of_challenger = (
            group_means(values, district, 1.0 * which) for which in (favourite, challenger)
        )
        return values - np.where(favourite, of_challenger, of_favourite)

    now, before = (
        baseline.totals(votes)[baseline.party] / baseline.size.sum()
        for votes in (share * baseline.weight, baseline.previous * baseline.size[district])
    )
    growth = np.log((now + SLIGHT) / (before + SLIGHT)).clip(-1, 1)
    momentum = settings.wave * (np.sqrt(now) - np.sqrt(before)) + settings.fluid_wave * fluid * growth

    regional, strongest = group_means(share, baseline.place, baseline.weight), np.zeros(len(baseline.size))
    np.maximum.at(strongest, district, regional * likely * ~baseline.personal)
    outpost = holder * (1 - fluid) * (1 - regional / strongest[district].clip(1e-9)).clip(0)
    return closeness(over_rival(root)) * (over_rival(momentum) / 2 + settings.outpost * outpost)
