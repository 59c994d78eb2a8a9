"""Adding up a model's cells, weighted by population and turnout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.labels import MISSING, Coded

BLOCK_VALUES = 2**21
TINY = 1e-12
SWING_ROUNDS = 12

Predict = Callable[[slice], tuple[Float[np.ndarray, "cell #draw"], Float[np.ndarray, "cell choice draw"]]]
"""For a run of the frame's cells: turnout and shares."""


@dataclass(frozen=True, eq=False)
class GroupVotes:
    """The vote in some groups of people."""

    adults: Float[np.ndarray, "group"]
    votes: Float[np.ndarray, "group choice draw"]

    @property
    def voters(self) -> Float[np.ndarray, "group draw"]:
        return self.votes.sum(axis=1)

    @property
    def turnout(self) -> Float[np.ndarray, "group draw"]:
        return self.voters / np.maximum(self.adults, TINY)[:, None]

    @property
    def shares(self) -> Float[np.ndarray, "group choice draw"]:
        return self.votes / np.maximum(self.votes.sum(axis=1, keepdims=True), TINY)

    def with_rates(
        self, turnout: Float[np.ndarray, "group #draw"], shares: Float[np.ndarray, "group choice #draw"]
    ) -> "GroupVotes":
        voters = self.adults[:, None] * turnout
        return GroupVotes(self.adults, (voters[:, None] * shares).astype(np.float32))

    def grouped(self, grouping: Coded) -> "GroupVotes":
        """Groups of these groups, such as zones of areas."""
        member = _membership([grouping], np.ones(len(self.adults)))
        votes = member @ self.votes.reshape(len(self.adults), -1)
        return GroupVotes(member @ self.adults, votes.reshape(-1, *self.votes.shape[1:]))

    def total(self, counted: Bool[np.ndarray, "group"]) -> "GroupVotes":
        """One group, of those that `counted` marks."""
        return self.grouped(Coded(("all",), np.where(counted, 0, MISSING)))

    def with_total(
        self, counted: Bool[np.ndarray, "group"], shares: Float[np.ndarray, "choice draw"]
    ) -> "GroupVotes":
        """Every group swung alike, until in each draw those that are `counted` have these shares."""
        weights = self.voters * counted[:, None]
        total = partial(np.einsum, "gd,gcd->cd", weights / weights.sum(axis=0))
        return self.with_rates(self.turnout, scale_shares(self.shares, shares, total, SWING_ROUNDS))


Poststratified = dict[str, GroupVotes]
"""By variable of the frame. A trait's levels are over the areas that take part in the election."""


def poststratify(
    frame: Frame,
    voting: Bool[np.ndarray, "area"],
    predict: Predict,
    choices: int,
    draws: int,
    progress: Progress = no_progress,
) -> Poststratified:
    """Add up every area and every level of every trait. Memory follows the block, not the frame."""
    counted = voting[frame.area.codes]
    groupings = [frame.area]
    groupings += [Coded(t.levels, np.where(counted, t.codes, MISSING)) for t in frame.traits.values()]
    sizes = [len(grouping.levels) for grouping in groupings]
    adults, votes = np.zeros(sum(sizes)), np.zeros((sum(sizes), choices * draws))
    step = max(BLOCK_VALUES // (choices * draws), 1)
    for start in range(0, len(frame.count), step):
        cells = slice(start, start + step)
        turnout, shares = predict(cells)
        member = _membership([grouping.take(cells) for grouping in groupings], frame.count[cells])
        present = np.flatnonzero(np.diff(member.indptr))
        votes[present] += member[present] @ (turnout[:, None] * shares).reshape(len(shares), -1)
        adults += member.sum(axis=1, dtype=float)
        progress(min((start + step) / len(frame.count), 1))

    ends = np.cumsum(sizes)[:-1]
    parts = np.split(votes.astype(np.float32).reshape(-1, choices, draws), ends)
    return dict(zip(frame.variables, map(GroupVotes, np.split(adults, ends), parts), strict=True))


def shift_shares(
    shares: Float[np.ndarray, "group choice draw"], mean: Float[np.ndarray, "group choice"], rounds: int = 8
) -> Float[np.ndarray, "group choice draw"]:
    """The draws, moved on the log scale until they have this mean."""
    return scale_shares(shares, mean[..., None], lambda drawn: drawn.mean(axis=-1, keepdims=True), rounds)


def shift_turnout(
    turnout: Float[np.ndarray, "group draw"], mean: Float[np.ndarray, "group"]
) -> Float[np.ndarray, "group draw"]:
    """The draws, moved on the logit scale until they have this mean."""
    return shift_shares(np.stack([turnout, 1 - turnout], axis=1), np.stack([mean, 1 - mean], axis=1))[:, 0]


def _membership(groupings: list[Coded], weight: np.ndarray) -> sparse.csr_array:
    """A row for each level of each grouping, which holds the weights of its members."""
    starts = np.cumsum([0, *(len(grouping.levels) for grouping in groupings)])
    codes = np.stack([grouping.codes for grouping in groupings])
    which, member = np.nonzero(codes != MISSING)
    entries = (weight[member].astype(np.float32), (starts[which] + codes[which, member], member))
    return sparse.csr_array(entries, shape=(starts[-1], len(weight)))
