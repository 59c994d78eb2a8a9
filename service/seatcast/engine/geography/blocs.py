"""How the names that an opinion model speaks of divide among the names on the ballot.

A polled party is a bloc by itself, a group is a bloc of its members, and everyone else shares the remainder.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np

from seatcast.engine.errors import listed
from seatcast.engine.pytrees import pytree, static

if TYPE_CHECKING:
    from jaxtyping import Array, Float

    from seatcast.engine.election import Election
    from seatcast.engine.geography.baseline import Baseline

# A name is regional if the districts that it contests hold less of the vote than this.
REGIONAL_COVERAGE = 0.5
# However small the remainder, nationwide names keep this much of their proportional part of it.
LEAST_ABSORBED = 0.25


@dataclass(frozen=True, eq=False)
class Blocs:
    source: np.ndarray
    """By name in the baseline: the row in `Opinion.names` whose share it takes a part of."""
    held: np.ndarray
    """By candidacy: whether it is unpolled and keeps its previous support, as far as the remainder allows."""
    warnings: tuple[str, ...]


def find_blocs(election: Election, baseline: Baseline, polled: tuple[str, ...]) -> Blocs:
    """`polled` is `Opinion.names`."""
    remainder = len(polled) - 1
    rows = {member: row for row, name in enumerate(polled) for member in election.groups.get(name, ())}
    rows |= {name: row for row, name in enumerate(polled)}
    source = np.array([rows.get(name, remainder) for name in baseline.names])
    unpolled = (source == remainder) & np.array([election.can_win(name) for name in baseline.names])
    regional = baseline.totals(baseline.weight) < REGIONAL_COVERAGE * baseline.size.sum()
    by_size = np.argsort(-baseline.national, kind="stable")

    def named(which: np.ndarray) -> str:
        return listed(baseline.names[row] for row in by_size if which[row])

    warnings = []
    if (unpolled & regional).any():
        warnings.append(
            f"No poll asks about {named(unpolled & regional)}. "
            "They are taken to hold their previous support where they stand."
        )
    if (unpolled & ~regional).any():
        warnings.append(
            f"No poll asks about {named(unpolled & ~regional)}. "
            "They share what the polled parties leave, in proportion to their previous support."
        )
    held = unpolled[baseline.party] & (regional[baseline.party] | baseline.personal)
    return Blocs(source, held, tuple(warnings))


def most_held(held: np.ndarray, absorbing: np.ndarray) -> np.ndarray:
    """The largest part of the remainder that those who hold their support may take, from previous votes."""
    return 1 - LEAST_ABSORBED * absorbing / np.maximum(held + absorbing, 1e-30)


@pytree
class Split:
    """Turns one area's shares by opinion name into shares by ballot name, with no noise."""

    source: np.ndarray
    """By name: the row of the opinion's shares."""
    part: np.ndarray
    """By name: its part of that row, once those who hold their support are served."""
    held_part: np.ndarray
    """By name: its part of what those who hold their support get."""
    held: np.ndarray
    """Their previous share, together."""
    most_held: np.ndarray
    holds: bool = static()
    plain: bool = static()
    """Whether the two lists of names are the same."""

    def apply(self, shares: Float[Array, "name draw"]) -> Float[Array, "party draw"]:
        if self.plain:
            return shares
        if not self.holds:
            return shares[self.source] * self.part[:, None]
        held = jnp.minimum(self.held, self.most_held * shares[-1])
        return shares.at[-1].add(-held)[self.source] * self.part[:, None] + held * self.held_part[:, None]


def split_nation(baseline: Baseline, blocs: Blocs, polled: tuple[str, ...], names: tuple[str, ...]) -> Split:
    """The split by previous votes in all districts, from `Opinion.names` to `Ballot.names`."""
    rows = {name: row for row, name in enumerate(names)}
    row = np.array([rows.get(name, len(names) - 1) for name in baseline.names])
    source = np.full(len(names), len(polled) - 1, np.int32)
    source[row] = blocs.source
    votes = baseline.share * baseline.weight / baseline.size.sum()
    held, free = (
        np.bincount(row[baseline.party], votes * who, len(names)) for who in (blocs.held, ~blocs.held)
    )
    pools = np.bincount(source, free, len(polled))
    return Split(
        source=source,
        part=(free / np.maximum(pools[source], 1e-30)).astype(np.float32),
        held_part=(held / max(held.sum(), 1e-30)).astype(np.float32),
        held=np.asarray(held.sum(), np.float32),
        most_held=np.asarray(most_held(held.sum(), pools[-1]), np.float32),
        holds=bool(held.any()),
        plain=names == polled,
    )
