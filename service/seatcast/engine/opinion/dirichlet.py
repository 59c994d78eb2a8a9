"""The `dirichlet` model of Brunello and Nakano (2015): sampling error, and nothing else.

    shares[area] ~ Dirichlet(prior + Σ_polls respondents × the poll's shares)

It is drawn as independent gammas, divided by their sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total
from seatcast.engine.arrays.sampling import Gamma, prepare_gamma
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import Limits, Name
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll, by_party
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import N_, notice
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Inputs, Opinion, OpinionModel

PriorCount = Annotated[float, Limits(ge=0.001, le=1e9)]


@pytree
class DirichletShares:
    gamma: Gamma
    weights: Float[np.ndarray, "area"] | None = None
    """Where no poll covers the whole, it is put together from the areas with these weights."""

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        if self.gamma.boost is None:
            values = lax.optimization_barrier(self.gamma.draw(key, draws))
            shares = values * lax.optimization_barrier(1 / total(values.swapaxes(0, 1)))[:, None]
        else:
            shares = jax.nn.softmax(lax.optimization_barrier(self.gamma.draw_log(key, draws)), axis=1)
        if self.weights is None:
            return shares
        return jnp.concatenate([(shares * self.weights[:, None, None]).sum(axis=0, keepdims=True), shares])


class Pooled(NamedTuple):
    shares: Float[np.ndarray, "name"]
    respondents: float
    asked: Float[np.ndarray, "name"]
    """How many respondents were asked about each name."""


@dataclass(frozen=True, kw_only=True)
class Dirichlet(OpinionModel):
    """Pools the polls as one random sample. Real polls err more, so its intervals are too narrow to print."""

    explanation = N_(
        "Polls are treated as random samples of voters. The ranges allow for sampling error alone, so real "
        "results fall outside them more often than they suggest."
    )
    uses_polls = True

    type: Literal["dirichlet"] = "dirichlet"
    prior: PriorCount | dict[Name, PriorCount] = 1
    """Respondents imagined for each party before any poll: one number, or by party (1 if not named)."""

    def check(self, inputs: Inputs) -> None:
        self.fit(inputs)

    def fit(self, inputs: Inputs) -> Opinion:
        election, polls = inputs.election, inputs.polls
        if not polls:
            raise InvalidInput(
                "polls", f"No poll is known on {inputs.as_of}. Add one, or use a later `as_of`."
            )
        names = _polled_names(election, polls)
        by_area = _polls_by_area(election, polls)
        pooled: list[Pooled] = []
        for area, found in by_area.items():
            elsewhere = pooled[0].shares if pooled and election.poll_area in by_area else np.zeros(len(names))
            previous = resolve(election).past.area_shares(names, area)
            pooled.append(_pool(election, found, names, previous if previous.any() else elsewhere))
        shares, respondents, asked = (np.array(column) for column in zip(*pooled, strict=True))

        given = by_party(election, self.prior, "model.prior") if isinstance(self.prior, dict) else None
        prior = self.prior if given is None else np.nan_to_num(_row(election, given, names), nan=1)
        present = (shares > 0) | (asked > 0)
        shape = prior + shares * asked
        expected = (prior + shares * respondents[:, None]) * present
        # A party that only some polls ask about keeps its mean, and is as uncertain as those polls leave it.
        gamma = prepare_gamma(shape, expected / shape)
        mean = expected / expected.sum(axis=1, keepdims=True)
        areas, weights = tuple(by_area), _area_weights(election, tuple(by_area))
        if weights is not None:
            areas, mean = (election.poll_area, *areas), np.vstack([np.average(mean, 0, weights), mean])
        warnings = []
        if unsized := [poll.label for poll in polls if poll.valid_respondents is None]:
            warnings.append(notice("polls_unsized", respondents=USUAL_SAMPLE, polls=unsized))
        if idle := [f"prior.{name}" for name in given or () if name not in election.roster.columns(names)]:
            warnings.append(notice("options_without_effect", options=idle, needs="a poll of the party"))
        return Opinion(
            names=names,
            areas=areas,
            sampler=DirichletShares(gamma, weights),
            mean=mean,
            blank_ratio=float(np.average([poll.blank_ratio for poll in polls], weights=_sizes(polls))),
            warnings=tuple(warnings),
        )


def _polled_names(election: Election, polls: Sequence[Poll]) -> tuple[str, ...]:
    """A group stands for its members as soon as one poll reports it."""
    asked = {name for poll in polls for name in poll.figures}
    groups = [group for group in election.groups if group in asked]
    asked -= {member for group in groups for member in election.groups[group]} - set(groups)
    return (*dict.fromkeys(name for name in (*election.party_ids, *groups) if name in asked), OTHERS)


def _polls_by_area(election: Election, polls: Sequence[Poll]) -> dict[str | None, list[Poll]]:
    """The whole area comes first, if it is polled."""
    whole = election.districts_in(election.poll_area)
    by_area: dict[str | None, list[Poll]] = {election.poll_area: []}
    for poll in sorted(polls, key=lambda poll: poll.area or ""):
        is_whole = poll.area is None or election.districts_in(poll.area) == whole
        by_area.setdefault(election.poll_area if is_whole else poll.area, []).append(poll)
    return {area: found for area, found in by_area.items() if found}


def _row(election: Election, figures: dict[str, float], names: tuple[str, ...]) -> np.ndarray:
    """Figures in the order of `names`, with NaN for those not given; a group is the sum of its members."""
    parts = [{name, *election.groups.get(name, ())} & figures.keys() for name in names]
    return np.array([sum(figures[part] for part in sorted(found)) if found else np.nan for found in parts])


def _sizes(polls: Sequence[Poll]) -> np.ndarray:
    return np.array([poll.valid_respondents or USUAL_SAMPLE for poll in polls], float)


def _pool(election: Election, polls: Sequence[Poll], names: tuple[str, ...], unpolled: np.ndarray) -> Pooled:
    """Add up the polls. A party that a poll left out takes its share elsewhere from that poll's others."""
    sizes = _sizes(polls)
    shares = np.array([_row(election, poll.shares, names[:-1]) for poll in polls])
    given = ~np.isnan(shares)
    shares = np.nan_to_num(shares)
    asked = np.einsum("p,pn->n", sizes, given)
    usual = np.where(asked > 0, np.einsum("p,pn->n", sizes, shares) / np.maximum(asked, 1e-9), unpolled[:-1])
    completed = np.where(given, shares, usual)
    completed /= np.maximum(completed.sum(axis=1, keepdims=True), 1)
    pooled = np.average(completed, axis=0, weights=sizes)
    rest = 1 - pooled.sum()
    # Polls that leave nothing to others have no such category, and so no prior for it.
    others, others_asked = (rest, asked[asked > 0].min()) if rest > 1e-9 else (0, 0)
    return Pooled(np.append(pooled, others), sizes.sum(), np.append(asked, others_asked))


def _area_weights(election: Election, areas: tuple[str | None, ...]) -> np.ndarray | None:
    if election.poll_area in areas or len(areas) == 1:
        return None
    members = [election.districts_in(area) for area in areas]
    if sorted(sum(members, ())) != list(election.districts_in(election.poll_area)):
        raise InvalidInput(
            "polls",
            f"The polls of {listed(areas)} do not cover each district once, and none is national. "
            "Add a national poll, or use the `trend` model.",
        )
    sizes = resolve(election).places.size
    return np.array(
        [sizes[list(area)].sum() / sizes[list(sum(members, ()))].sum() for area in members], "float32"
    )
