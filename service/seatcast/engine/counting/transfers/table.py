"""The table of transfers, and how unsure it is.

    log table[i, j] = usual[i, j] + appeal[j] + blocs[bloc i, bloc j] + parties[i, j]

Each part has a normal prior. Published counts and rates update it as a multinomial logit, by Laplace's method, and
the drift since then is added. A draw takes the directions of that error which move most votes.
"""

from collections.abc import Sequence
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import lax
from scipy import linalg, sparse

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.shapes import Array, Float
from seatcast.engine.counting.transfers.habits import POLLED_DRIFT, Habits, Sizes
from seatcast.engine.counting.transfers.kernel import NOWHERE, OWN, Table
from seatcast.engine.counting.transfers.kinds import INDEPENDENTS, Kinds
from seatcast.engine.counting.transfers.published import (
    Choice,
    Transfer,
    choices_of_counts,
    choices_of_rates,
    is_polled,
    own_turnout,
)
from seatcast.engine.declared.names import OTHERS

DIRECTIONS = 48
NEWTON_STEPS, LONGEST_STEP = 40, 1.5
NEVER = -30.0
USUAL_OWN_TURNOUT = 0.95


@pytree
class Transfers:
    mean: Float[np.ndarray, "kind column"]
    root: Float[np.ndarray, "kind column direction"]

    def table(self, errors: Float[Array, "direction draw"]) -> Table:
        shift = jnp.matmul(self.root.reshape(-1, DIRECTIONS), errors, precision="highest")
        return lax.optimization_barrier(jnp.exp(self.mean[..., None] + shift.reshape(*self.mean.shape, -1)))

    def moved(
        self, by: Float[np.ndarray, "direction"], root: Float[np.ndarray, "direction direction"]
    ) -> "Transfers":
        mean, root = self.mean + self.root @ by, self.root @ root
        return replace(self, mean=mean.astype(np.float32), root=root.astype(np.float32))


def fit_transfers(
    kinds: Kinds,
    habits: Habits,
    rows: Sequence[Transfer],
    usual: Float[np.ndarray, "kind"],
    votes: Float[np.ndarray, "kind"],
) -> Transfers:
    """`usual` is the size of a kind's candidates in quotas, and `votes` its share of all votes."""
    method, shape = kinds.election.rule.method, (len(kinds), len(kinds) + 2)
    assert method is not None
    choices = [*choices_of_counts(kinds, rows, usual), *choices_of_rates(kinds, rows, usual, votes)]
    sources = {kind for choice in choices for kind in choice.source}
    models = _models(kinds, sources | {kind for one in choices for to in one.options for kind in to.kinds})
    blocs = _blocs(kinds, models)
    mean, covariance = _usual_table(kinds, habits, blocs), _covariance(habits.unknown, models, blocs)
    if choices:
        fitted, covariance = _update(mean.ravel(), covariance, choices, shape, habits.power)
        mean = fitted.reshape(shape)
        polled = {
            kind for row in rows if is_polled(kinds.election, row) for kind in kinds.of_label(row.source)
        }
        # What was never seen has all of its doubt already.
        left = [POLLED_DRIFT if kind in polled else float(kind in sources) for kind in models]
        by_cell = np.repeat(left, shape[1])
        covariance += np.outer(by_cell, by_cell) * _covariance(habits.drift, np.arange(len(kinds)), blocs)
    own = np.arange(mean.size).reshape(shape)[:, OWN]
    covariance[np.ix_(own, own)] = habits.own_turnout**2 * (np.eye(len(own)) + (blocs[:, None] == blocs)) / 2
    for kind, share in own_turnout(kinds, rows).items():
        mean[kind, OWN] = np.log(share)
    if method.ranking.full:
        mean[:, NOWHERE] = NEVER
    # A finalist's own voters outnumber any that it receives, and all of them are at stake.
    moved = np.outer(votes, [*votes, 0.3 * (not method.ranking.full), 3]).ravel() + 1e-6
    # All of them, as the routine that finds only the largest can fail where many are equal.
    sizes, directions = np.linalg.eigh(covariance * np.sqrt(np.outer(moved, moved)))
    sizes, directions = sizes[-DIRECTIONS:], directions[:, -DIRECTIONS:]
    root = np.zeros((mean.size, DIRECTIONS))
    root[:, : len(sizes)] = directions * np.sqrt(sizes.clip(0)) / np.sqrt(moved)[:, None]
    return Transfers(mean.astype(np.float32), root.reshape(*shape, -1).astype(np.float32))


def _models(kinds: Kinds, seen: set[int]) -> np.ndarray:
    """By kind: itself or, for a party that the table does not name, the one that it is `like`."""
    models = np.arange(len(kinds))
    for kind, name in enumerate(kinds.names):
        if kind not in seen and (party := kinds.election.roster.parties.get(name)) and party.like:
            models[kind] = kinds.of_label(party.like)[0]
    return models


def _blocs(kinds: Kinds, models: np.ndarray) -> np.ndarray:
    """By kind: a number for its group, or else its bloc, or else itself."""
    election = kinds.election
    grouped = {party: group for group, members in election.groups.items() for party in members}

    def side(kind: int) -> str:
        name, model = kinds.names[kind], kinds.names[models[kind]]
        blocs = (election.roster.bloc(one) or grouped.get(one) for one in (name, model))
        return next((f"bloc {bloc}" for bloc in blocs if bloc), str(models[kind]))

    return np.unique([side(kind) for kind in range(len(kinds))], return_inverse=True)[1]


def _usual_table(kinds: Kinds, habits: Habits, blocs: np.ndarray) -> np.ndarray:
    table = np.zeros((len(kinds), len(kinds) + 2))
    table[:, :NOWHERE] = habits.same_bloc * (blocs[:, None] == blocs)
    loose = np.isin(kinds.names, [INDEPENDENTS, OTHERS])
    np.fill_diagonal(table, np.where(loose, habits.same_bloc / 2, habits.running_mate))
    table[:, NOWHERE], table[:, OWN] = habits.nowhere, np.log(USUAL_OWN_TURNOUT)
    opposed = np.zeros(table.shape, bool)
    for pact in kinds.election.pacts:
        ours, theirs = (
            np.flatnonzero(
                np.isin(kinds.names, [one for name in side for one in kinds.election.members_of(name)])
            )
            for side in (pact.parties, pact.against)
        )
        opposed[np.ix_(ours, theirs)] = True
    return table + habits.against_pact * opposed


def _covariance(sizes: Sizes, models: np.ndarray, blocs: np.ndarray) -> np.ndarray:
    """Of the cells, row after row. Those of a party's own turnout are left at zero."""

    def alike(keys: np.ndarray) -> np.ndarray:
        return 1.0 * (keys[:, None] == keys)

    def columns(same: np.ndarray, nowhere: float) -> np.ndarray:
        return linalg.block_diag(same, nowhere, 0)

    everyone, party, bloc = np.ones((len(models),) * 2), alike(models), alike(blocs)
    return (
        np.kron(everyone, columns(sizes.appeal**2 * (party + bloc) / 2, sizes.nowhere**2))
        + sizes.blocs**2 * np.kron(bloc, columns(bloc, 0.5))
        + sizes.parties**2 * np.kron(party, columns(party, 0.5))
    )


def _update(
    usual: np.ndarray, prior: np.ndarray, choices: Sequence[Choice], shape: tuple[int, int], power: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's mode and covariance. An option that stands for several cells is their mean."""
    options = [(at, one.source, option) for at, one in enumerate(choices) for option in one.options]
    entries = [
        (row, source * shape[1] + to, 1 / (len(sources) * (len(option.kinds) or 1)))
        for row, (_, sources, option) in enumerate(options)
        for source in sources
        for to in option.kinds or (shape[1] + NOWHERE,)
    ]
    rows, cells, parts = zip(*entries, strict=True)
    design = sparse.csr_array((parts, (rows, cells)), (len(options), len(usual)))
    choice = np.array([at for at, *_ in options])
    members = sparse.csr_array((np.ones(len(choice)), (choice, np.arange(len(choice)))))
    offset = power * np.log([option.quotas for *_, option in options])
    voters = np.array([option.voters for *_, option in options], float)
    of_choice, mean = (members @ voters)[choice], usual
    for _ in range(NEWTON_STEPS):
        weights = np.exp(design @ mean + offset)
        expected = of_choice * weights / (members @ weights)[choice]
        pooled = members @ (design * (expected / np.sqrt(of_choice + 1e-12))[:, None])
        information = (design.T @ (design * expected[:, None]) - pooled.T @ pooled).toarray()
        # The prior is singular where one party is `like` another, so it is never inverted.
        solve = linalg.lu_factor(np.eye(len(usual)) + prior @ information)
        step = linalg.lu_solve(solve, prior @ (design.T @ (voters - expected)) + usual - mean)
        mean = mean + step / max(abs(step).max() / LONGEST_STEP, 1)
        if abs(step).max() < 1e-3:
            break
    covariance = linalg.lu_solve(solve, prior)
    return mean, (covariance + covariance.T) / 2
