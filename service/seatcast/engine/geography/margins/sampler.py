"""From the belief about the leads to each candidate's votes.

    lead  = mean + size · (loadings · z + own · e)          z normal, e Laplace, size log-normal
    votes ∝ (1 ± sin lead) / 2 for the contenders, and (root + sd · e)² for each minor candidate

Elections that are forecast together take z and the size from the same key, in blocks of the same length.
"""

from collections.abc import Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.races.belief import Belief
from seatcast.engine.races.field import Field, Runners
from seatcast.engine.races.prior import to_margin
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.results import Report
from seatcast.engine.resolved.stages import Votes

BLOCK = 128
# The SD of the log of the errors' size. Some years are simply harder to foretell.
SIZE_SD = 0.2
# The SD of the root of a minor candidate's odds against the contenders, for each unit of its own root.
MINOR_ERROR = 0.1
# A count of this part of the votes says as much of a minor candidate as was known before.
MINOR_COUNT = 0.05
NOTABLE_SHARE = 0.1
# Room for the names that results bring, so that they leave the shape of the compiled kernel as it is.
SPARE_SLOTS, SPARE_NAMES = 1, 32
LEAST_CALLED_LEAD = 0.01


@pytree
class Counted:
    votes: Float[np.ndarray, "candidacy 1"]
    declared: Bool[np.ndarray, "candidacy 1"]
    called: Bool[np.ndarray, "candidacy"]
    called_side: Float[np.ndarray, "district 1"]
    """1 or -1 where a contender is called, and else 0."""


@pytree
class RaceSampler:
    districts: Contests
    mean: Float[np.ndarray, "district 1"]
    loadings: Float[np.ndarray, "district factor"]
    own: Float[np.ndarray, "district 1"]
    side: Float[np.ndarray, "candidacy 1"]
    """1 and -1 for the contenders, and 0 for the rest."""
    root: Float[np.ndarray, "candidacy 1"]
    root_sd: Float[np.ndarray, "candidacy 1"]
    size: Float[np.ndarray, "candidacy 1"]
    counts_nationally: Bool[np.ndarray, "candidacy 1"]
    member: Int[np.ndarray, ""]
    """The election's place in a joint forecast, which keeps its own errors apart from the others'."""
    counted: Counted | None
    names: int = static()

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        draws, districts, counted = shares.shape[-1], self.districts, self.counted
        size_key, shared_key, key = jax.random.split(key, 3)
        own_key, minor_key = jax.random.split(jax.random.fold_in(key, self.member))
        size = jnp.exp(SIZE_SD * sampling.normal(size_key, (1, draws)) - SIZE_SD**2)
        size, factors = lax.optimization_barrier(
            (size, sampling.normal(shared_key, (self.loadings.shape[1], draws)))
        )
        own = self.own * sampling.laplace(own_key, (len(self.own), draws))
        lead = self.mean + size * (jnp.matmul(self.loadings, factors, precision="highest") + own)
        if counted:
            agreeing = counted.called_side * (jnp.abs(lead) + LEAST_CALLED_LEAD)
            lead = jnp.where(counted.called_side == 0, lead, agreeing)
        margin = lax.optimization_barrier(_sine(jnp.clip(lead / 100, -np.pi / 2, np.pi / 2)))
        minor = jnp.square(self.root + self.root_sd * sampling.normal(minor_key, (len(self.root), draws)))
        odds = lax.optimization_barrier(
            jnp.where(self.side == 0, minor, (1 + self.side * margin[districts.contest]) / 2)
        )
        votes = self.size * odds / districts.totals(odds)
        if counted:
            votes = jnp.where(counted.declared, counted.votes, jnp.maximum(votes, counted.votes))
            votes = districts.put_ahead(votes, counted.called)
        votes = lax.optimization_barrier(votes)
        national = total_by(votes * self.counts_nationally, districts.party, self.names)
        return Votes(national / national.sum(axis=0), votes)


def _sine(angle: Array) -> Array:
    """Within a quarter turn. XLA's own sine does not vectorise on a CPU."""
    series = np.array([1, -1 / 6, 1 / 120, -1 / 5040, 1 / 362880], np.float32)
    return jnp.clip(angle * sampling.evaluate(list(series), angle * angle), -1, 1)


def lay_sampler(
    field: Field,
    belief: Belief,
    reports: Mapping[int, Report],
    sizes: Float[np.ndarray, "district"],
    member: int,
) -> tuple[Ballot, RaceSampler]:
    election, margins = field.election, to_margin(belief.mean).tolist()
    cast = [_votes_cast(field, race, reports.get(at)) for at, race in enumerate(field.races)]
    minors = [
        _minor_shares(race, votes, reports.get(at))
        for at, (race, votes) in enumerate(zip(field.races, cast, strict=True))
    ]
    tables = [
        {name: size * share for name, share in (_pair_shares(race.pair, margin, minor) | minor).items()}
        for race, margin, minor, size in zip(field.races, margins, minors, sizes.tolist(), strict=True)
    ]
    if reports:
        known = len({name for table in tables for name in table} | {*election.party_ids})
        widths = [max(len(race.minor), 1) + 2 + SPARE_SLOTS for race in field.races]
        ballot = lay_out(
            election, tables, widths=widths, least_names=SPARE_NAMES * (known // SPARE_NAMES + 1)
        )
    else:
        ballot = lay_out(election, tables)
    table = ballot.districts
    side, root, sd, votes, called = np.zeros((5, len(table.party)))
    counted, called_side = np.zeros((2, len(tables)))
    for (at, name), slot in ballot.candidacies.items():
        pair, report = field.races[at].pair, reports.get(at, Report())
        counted[at], votes[slot] = report.counted, cast[at].get(name, 0)
        called[slot] = report.call_stands and name == report.called
        if name not in pair:
            root[slot] = (minors[at][name] / (1 - sum(minors[at].values()))) ** 0.5
            sd[slot] = MINOR_ERROR * root[slot] ** 0.5 * (1 - report.counted) * min(root[slot] / 0.15, 1)
        elif len(pair) == 2:
            side[slot] = 1 if name == pair[0] else -1
            called_side[at] += side[slot] * called[slot]
        else:
            root[slot] = 1
    whole = np.array([district.part_of is None for district in election.districts])
    so_far = Counted(_column(votes), (counted == 1)[table.contest, None], called > 0, _column(called_side))
    return ballot, RaceSampler(
        districts=table,
        mean=_column(belief.mean),
        loadings=belief.loadings.astype(np.float32),
        own=_column(belief.own),
        side=_column(side),
        root=_column(root),
        root_sd=_column(sd),
        size=_column(sizes[table.contest]),
        counts_nationally=whole[table.contest, None],
        member=np.array(member, np.int32),
        counted=so_far if reports else None,
        names=len(ballot.names),
    )


def _votes_cast(field: Field, race: Runners, report: Report | None) -> dict[str, float]:
    """Under the names that get a line: those who were expected, and any others who matter."""
    if report is None:
        return {}
    election, votes = field.election, {report.called: 0.0} if report.called else {}
    first = max(filter(election.can_win, report.votes), key=report.votes.__getitem__, default=None)
    for name, count in report.votes.items():
        matters = (
            name in (first, report.called) or count > NOTABLE_SHARE * report.total or election.declares(name)
        )
        name = (
            name
            if name in race.pair or name in race.minor or (matters and election.can_win(name))
            else OTHERS
        )
        votes[name] = votes.get(name, 0) + count
    return votes


def _minor_shares(race: Runners, cast: Mapping[str, float], report: Report | None) -> dict[str, float]:
    if report is None:
        return race.minor
    seen = report.counted * (1 + MINOR_COUNT) / (report.counted + MINOR_COUNT)
    shares = {
        name: (1 - seen) * race.minor.get(name, cast.get(name, 0) / (report.total or 1))
        + seen * cast.get(name, 0) / (report.total or 1)
        for name in (*race.minor, *cast)
        if name not in race.pair
    }
    return {name: share * (1 - 1e-6) for name, share in shares.items()}


def _pair_shares(pair: Sequence[str], margin: float, minor: Mapping[str, float]) -> dict[str, float]:
    parts = ((1 + margin) / 2, (1 - margin) / 2) if len(pair) == 2 else (1,)
    return {name: part * (1 - sum(minor.values())) for name, part in zip(pair, parts, strict=True)}


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]
