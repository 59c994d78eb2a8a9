"""In a duel for first place, minor choices win less than surveys give them.

    result = secure + kept × (surveyed − secure)        kept ~ Beta, shared by all areas

What is secure is a choice's previous share, or a usual one if that is less or unknown. The two leaders gain the rest.
"""

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes

# The two leaders' share, from where a race starts to be a duel to where it is one.
DUEL = (0.75, 0.85)
# The same for one party's share, from minor to a force of its own. The races measured had hardly any such.
THIRD_FORCE = (0.06, 0.12)
# Single races have kept anything from none of such a rise to all of it.
CONCENTRATION = 2


def squeeze_minor_choices(rng: np.random.Generator, data: SurveyData, areas: GroupVotes) -> GroupVotes:
    """A choice that comes first or second in an area is not minor there."""
    shares, settings = areas.shares, data.settings
    mean = shares.mean(axis=-1)
    minor = mean < np.sort(mean)[:, -2:][:, :1]
    rise = minor * (mean - np.fmax(data.previous.shares, settings.minor_share)).clip(0)
    rise *= np.where(data.is_sum, 1, np.interp(mean, THIRD_FORCE, (1, 0)))
    at_risk = rise / (mean + TINY) * _duel(data, areas.total(data.placement.voting).shares[0].mean(axis=-1))
    if not at_risk.any() or not settings.squeeze:
        return areas
    lost = rng.beta(
        CONCENTRATION * settings.squeeze, CONCENTRATION * (1 - settings.squeeze), shares.shape[-1]
    )
    leaving, leading = shares * at_risk[..., None] * lost, shares * ~minor[..., None]
    gained = leading * (leaving.sum(axis=1) / (leading.sum(axis=1) + TINY))[:, None]
    return areas.with_rates(areas.turnout, shares - leaving + gained)


def _duel(data: SurveyData, nation: Float[np.ndarray, "choice"]) -> float:
    """From 0 to 1. Where votes for others are not wasted, surveys do not overstate them."""
    rule = data.placement.race.election.rule
    if rule.method is None or rule.method.is_proportional or rule.transfers_votes or rule.compensation:
        return 0
    return float(np.interp(np.sort(nation[~data.is_sum])[-2:].sum(), DUEL, (0, 1)))
