"""What polls of a country leave out: places that vote for parties of their own, and lesser regional parties."""

from __future__ import annotations

from dataclasses import replace

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.categories import area_districts, find_categories, most_held
from seatcast.engine.resolved.apart import find_apart
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion, ShareSampler

# Whatever is taken from a name's share, this much of it stays.
LEAST_LEFT = 0.1


# A remainder with less than this part of the unpolled regional parties' votes shows that they were left out.
LEFT_OUT = 0.25
# A remainder is what several rounded figures leave. If it is this much too small for them, it is no sign of their fall.
ROUNDING = 0.01


@pytree
class Corrected:
    """An opinion's shares, less some votes, and scaled to 1 again."""

    polled: ShareSampler
    less: Float[np.ndarray, "area name 1"]
    least: Float[np.ndarray, "area name 1"]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        shares = self.polled.draw(key, draws)
        shares = jnp.maximum(shares - self.less, jnp.maximum(LEAST_LEFT * shares, self.least))
        return shares / shares.sum(1, keepdims=True)


def set_apart(election: Election, opinion: Opinion) -> Opinion:
    """Votes that were squeezed into too small a remainder would go to whichever polled party stood there."""
    if opinion.weights is not None or opinion.races or len(election.districts) == 1:
        return opinion
    opinion = _of_the_districts_up(election, opinion)
    return _with_room_for_the_unpolled(election, _without_places_apart(election, opinion))


def _of_the_districts_up(election: Election, opinion: Opinion) -> Opinion:
    """Where a house is elected in parts, the districts that vote change as the nation does from its last result."""
    past = resolve(election).past
    nation = past.stated(opinion.names[:-1])
    if (
        not election.holdover_seats
        or election.poll_area
        or election.rule.office
        or opinion.certain
        or np.isnan(nation).all()
        or not past.has_votes.any()
    ):
        return opinion
    apart = np.nan_to_num(nation - past.area_shares(opinion.names)[:-1])
    return _less(opinion, np.append(apart, -apart.sum()))


def _without_places_apart(election: Election, opinion: Opinion) -> Opinion:
    apart = find_apart(
        resolve(election), area_districts(election, opinion)[0], opinion.names, opinion.mean[0]
    )
    if apart is None:
        return opinion
    rest = replace(opinion, uncovered=tuple(np.flatnonzero(apart.districts).tolist()))
    if not apart.counted:
        return rest
    # The remainder has room for those places, so the shares are of the whole.
    return opinion if opinion.certain else _less(rest, apart.taken)


def _with_room_for_the_unpolled(election: Election, opinion: Opinion) -> Opinion:
    size, remainder = _covered(election, opinion), opinion.mean[0, -1]
    if opinion.certain or not size.any():
        return opinion
    baseline = read_baseline(election)
    categories = find_categories(election, baseline, opinion)
    votes = baseline.previous * size[baseline.district] / size.sum()
    needed, none = votes @ categories.held, np.zeros(len(opinion.names))
    if not 0 < needed <= 0.5:
        return opinion
    if remainder < LEFT_OUT * needed:
        return _less(opinion, -needed / (1 - needed) * np.eye(len(opinion.names))[-1], needed)
    absorbing = votes @ (~categories.held & (categories.source[baseline.party] == len(opinion.names) - 1))
    return _less(opinion, none, min(needed / float(most_held(needed, absorbing)), remainder + ROUNDING))


def _covered(election: Election, opinion: Opinion) -> Float[np.ndarray, "district"]:
    """The sizes of the whole area's districts that have previous votes."""
    race = resolve(election)
    return (
        race.places.size
        * race.past.has_votes
        * np.isin(np.arange(len(election.districts)), area_districts(election, opinion)[0])
    )


def _less(opinion: Opinion, votes: Float[np.ndarray, "name"], least_remainder: float = 0) -> Opinion:
    less, least = np.zeros((2, *opinion.mean.shape, 1), np.float32)
    less[0, :, 0], least[0, -1] = votes, least_remainder
    mean = np.maximum(opinion.mean - less[..., 0], np.maximum(LEAST_LEFT * opinion.mean, least[..., 0]))
    sampler = Corrected(opinion.sampler, less, least)
    return replace(opinion, sampler=sampler, mean=mean / mean.sum(1, keepdims=True))
