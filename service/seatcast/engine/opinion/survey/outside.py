"""The places that a frame leaves out. On the scale of the root of a share:

    place = its previous result + the frame's swing + an error that all such places share + its own

Both errors are sized by how far the frame's own areas swing apart.
"""

from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import BANK_VALUES, swing_spread, with_errors
from seatcast.engine.opinion.survey.frame import Predictors
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, shift_shares

FEWEST_DRAWS = 200


def with_places_outside(
    rng: np.random.Generator, data: SurveyData, names: tuple[str, ...], areas: GroupVotes
) -> GroupVotes:
    """The frame's areas, and then the further ones of `placement.whole`. `names` end with the others."""
    whole, inside = data.placement.whole, len(areas.adults)
    if len(whole.names) == inside:
        return areas
    draws = max(BANK_VALUES // (len(whole.names) * len(names)), FEWEST_DRAWS)
    areas, previous = GroupVotes(areas.adults, areas.votes[..., :draws]), whole.previous(names).shares
    known, measured = ~np.isnan(previous).all(axis=1), areas.votes.any(axis=(0, 2))
    new, previous = np.isnan(previous).all(axis=0) & measured, np.nan_to_num(previous)
    now, voters = areas.total(np.ones(inside, bool)).shares, areas.voters.mean(axis=-1)
    shares = np.repeat(now, len(whole.names) - inside, axis=0)
    size = np.full(len(shares), max(_spread(areas.shares, now), data.settings.outside_error[1]))

    if (anchors := known[:inside]).any() and (anchored := known[inside:]).any():
        before = previous[:inside][anchors] * measured
        before = (before + TINY) / (before + TINY).sum(axis=1, keepdims=True)
        total = voters[anchors] @ before / voters[anchors].sum()
        swing = np.sqrt(areas.total(anchors).shares) - np.sqrt(total)[:, None]
        shares[anchored] = _swung(previous[inside:][anchored], swing, new)
        seen = _spread(areas.shares[anchors], _swung(before, swing, new))
        size[anchored] = max(seen, data.settings.outside_error[0])

    shares *= whole.contested(names)[inside:, :, None]
    shares = (shares + TINY) / (shares + TINY).sum(axis=1, keepdims=True)
    mean, weight = shares.mean(axis=-1), whole.total(whole.race.places.size)
    # The frame is one zone and the rest another, and a frame of few areas has their own swings in its total.
    apart = size.mean() * (2 * data.settings.zone_part + np.square(voters / voters.sum()).sum()) ** 0.5
    national, local = apart * swing_spread(mean.mean(axis=0)), size[:, None] * swing_spread(mean)
    moved = with_errors(rng, replace(data, predictors=Predictors({}, {})), shares, national, local)
    part = weight[inside:] / weight[:inside].sum()
    votes = part[:, None, None] * areas.voters.sum(axis=0) * shift_shares(moved, mean)
    return GroupVotes(
        np.append(areas.adults, part * areas.adults.sum()),
        np.concatenate([areas.votes, votes], dtype=np.float32),
    )


def _swung(
    previous: Float[np.ndarray, "area name"],
    swing: Float[np.ndarray, "1 name draw"],
    new: Bool[np.ndarray, "name"],
) -> Float[np.ndarray, "area name draw"]:
    """A party stays out of the places where it had no votes, unless it is new everywhere."""
    roots = np.sqrt(previous)[..., None]
    shares = np.maximum(roots + swing, roots / 4) ** 2 * ((previous > 1e-9) | new)[..., None] + TINY
    return shares / shares.sum(axis=1, keepdims=True)


def _spread(shares: np.ndarray, expected: np.ndarray) -> float:
    """The size of the areas' departures from what is expected of them."""
    squares = np.square(2 * (np.sqrt(shares) - np.sqrt(expected))).sum(axis=1).mean()
    return float(squares / max((shares.mean(axis=(0, 2)) > 0.01).sum() - 1, 1)) ** 0.5
