"""An editor's shifts. For a name p that shift k names, in each of its districts d:

    x′[p, d] = x[p, d] + Σ_k  points[k, p] · (1 + z_k · sd_k / max |points[k]|)        z_k is standard normal

The other names make room in proportion. A shift errs in all of its districts together.
"""

from collections.abc import Sequence
from dataclasses import replace

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Bool, Float, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.factors.model import Factors, family
from seatcast.engine.outside.revising import TINY, with_lists
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.stages import Votes

USUAL_DOUBT = 0.5
"""A shift's SD, as a part of its size."""
LEAST_SHARE = 1e-6
# A count learns the error of so many shifts, the widest, as a factor. That of the rest counts as each district's own.
MOST_LEARNED = 4


@pytree
class Shifts:
    districts: Contests
    mean: Float[np.ndarray, "candidacy"]
    loading: Float[np.ndarray, "candidacy shift"]
    named: Bool[np.ndarray, "candidacy"]
    shifted: Bool[np.ndarray, "candidacy"]
    """Whether anyone in its district is named."""

    def apply(self, key: PRNGKeyArray, votes: Votes) -> Votes:
        totals = self.districts.totals
        doubts = sampling.normal(key, (self.loading.shape[1], votes.lists.shape[-1]))
        size = totals(votes.lists)
        share = votes.lists / (size + TINY)
        # Nobody is made to stand by a shift.
        named = self.named[:, None] & (share > 0)
        moved = share + self.mean[:, None] + jnp.matmul(self.loading, doubts, precision="highest")
        moved, rest = named * jnp.clip(moved, LEAST_SHARE, 1), ~named * share
        moved += rest * jnp.maximum(1 - totals(moved), LEAST_SHARE) / (totals(rest) + TINY)
        lists = jnp.where(self.shifted[:, None], moved * size / (totals(moved) + TINY), votes.lists)
        return with_lists(self.districts, votes, lists)

    def moved(
        self, share: Float[np.ndarray, "candidacy"], by: Float[np.ndarray, "candidacy"]
    ) -> Float[np.ndarray, "candidacy"]:
        """As `apply` moves a draw."""
        contest, named = self.districts.contest, self.named & (share > 0)
        moved, rest = named * (share + by).clip(LEAST_SHARE, 1), ~named * share
        room = np.bincount(contest, share) - np.bincount(contest, moved)
        return moved + rest * (room.clip(LEAST_SHARE) / (np.bincount(contest, rest) + TINY))[contest]

    def among(
        self, factors: Factors, share: Float[np.ndarray, "candidacy"]
    ) -> tuple[Float[np.ndarray, "candidacy"], dict[str, Float[np.ndarray, "candidacy"]], Factors]:
        """For a count to learn from: the expected roots, the further covariates, and the errors with the shifts'."""
        root = np.sqrt(self.moved(share, self.mean))
        ends = (
            [np.sqrt(self.moved(share, self.mean + way * one)) for way in (1, -1)] for one in self.loading.T
        )
        loadings = [(high - low) / 2 for high, low in ends]
        learned = {f"shift {number}": loading for number, loading in enumerate(loadings[:MOST_LEARNED])}
        cells = np.zeros(len(factors.families[0].factor), int)
        return (
            root,
            learned,
            replace(
                factors,
                covariates=factors.covariates | learned,
                families=(*factors.families, *(family(name, cells, 1, covariate=name) for name in learned)),
                own=np.sqrt(factors.own**2 + sum(loading**2 for loading in loadings[MOST_LEARNED:])),
            ),
        )

    def less_the_learned(self) -> "Shifts":
        """The first draw of a night, whose update draws the errors that `among` made factors."""
        return replace(self, loading=self.loading * (np.arange(self.loading.shape[1]) >= MOST_LEARNED))

    def only_in(self, districts: Bool[np.ndarray, "district"]) -> "Shifts":
        inside = districts[self.districts.contest]
        return replace(self, named=self.named & inside, shifted=self.shifted & inside)


def lay_shifts(election: Election, ballot: Ballot, estimates: Sequence[OutsideEstimate]) -> Shifts | None:
    if not (shifts := [one for one in estimates if one.points]):
        return None
    table, row = ballot.districts, {name: at for at, name in enumerate(ballot.names)}
    # There is room for a few more, so that a further shift seldom changes the shape of the compiled kernel.
    loading = np.zeros((len(table.party), max(MOST_LEARNED, 2 ** (len(shifts) - 1).bit_length())), np.float32)
    mean, named = np.zeros(len(table.party), np.float32), np.zeros(len(table.party), bool)
    for column, shift in enumerate(sorted(shifts, key=lambda one: -len(one.districts(election)))):
        assert shift.points
        inside = table.real & np.isin(table.contest, shift.districts(election))
        largest = max(map(abs, shift.points.values()))
        sd = shift.sd if isinstance(shift.sd, int | float) else USUAL_DOUBT * largest
        for place, (name, points) in enumerate(shift.points.items()):
            own = inside & (table.party == row.get(name, -1))
            mean[own] += points / 100
            # With no points, it only adds doubt about the first name.
            loading[own, column], named[own] = sd / 100 * (points / largest if largest else place == 0), True
    return Shifts(table, mean, loading, named, np.bincount(table.contest, named)[table.contest] > 0)
