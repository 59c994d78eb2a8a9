"""The votes below the lists: first votes in constituencies, and candidates' personal votes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seatcast.engine.ballot import Ballot
from seatcast.engine.election import Election
from seatcast.engine.pytrees import pytree
from seatcast.engine.stages import Votes

if TYPE_CHECKING:
    from jaxtyping import Array, Float, PRNGKeyArray


@pytree
class Tiers:
    def draw(
        self, key: PRNGKeyArray, shares: Float[Array, "party draw"], lists: Float[Array, "candidacy draw"]
    ) -> Votes:
        return Votes(shares, lists)


def lay_tiers(election: Election, ballot: Ballot) -> Tiers:
    return Tiers()
