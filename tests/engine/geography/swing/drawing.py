"""Small elections, and draws of their district votes."""

import datetime
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
from pydantic import TypeAdapter

from seatcast.engine.arrays.devices import compiler_options
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.resolved.stages import Inputs, Opinion, Spread
from seatcast.wording import for_operator

TODAY = datetime.date(2027, 5, 6)


def election(parties, districts, **fields):
    return TypeAdapter(Election).validate_python(
        {"rules": "plurality", "parties": list(parties), "districts": districts, **fields}
    )


def country(count=24, **extra_votes):
    """A and B slope against each other; S stands in the North, which is the first third."""
    return [
        {
            "id": f"d{d}",
            "seats": 1,
            "region": ("North", "Middle", "South")[3 * d // count],
            "votes": {
                "A": 2500 + 3000 * (7 * d % count) // count,
                "B": 5500 - 3000 * (7 * d % count) // count,
            }
            | {"C": 1200}
            | ({"S": 7000} if d < count // 3 else {})
            | extra_votes,
        }
        for d in range(count)
    ]


def nominated(districts):
    """Those who stood last time are known to stand again, and nobody else."""
    return [district | {"standing": list(district["votes"])} for district in districts]


@pytree
class RoughShares:
    mean: np.ndarray
    sd: np.ndarray

    def draw(self, key, draws):
        mean = self.mean[..., None]
        shares = (mean**0.5 + self.sd * (mean > 0) * jax.random.normal(key, (*self.mean.shape, draws))) ** 2
        return shares / shares.sum(axis=1, keepdims=True)


def opinion(percent, areas=None, whole=None, sd=0, **fields):
    """`percent` for the whole area, and for any `areas` inside it. `sd` is of the roots of the shares."""
    tables = {whole: percent} | (areas or {})
    mean = np.array([[table.get(name, 0) / 100 for name in percent] for table in tables.values()])
    mean = np.column_stack([mean, (1 - mean.sum(axis=1)).round(9)])
    sampler = RoughShares(np.float32(mean), np.float32(sd))
    return Opinion(names=(*percent, OTHERS), areas=tuple(tables), sampler=sampler, mean=mean, **fields)


@dataclass
class Drawn:
    election: Election
    spread: Spread
    reported: np.ndarray
    lists: np.ndarray

    def votes(self, name=None, area=None):
        """By draw."""
        ballot = self.spread.ballot
        rows = np.isin(ballot.districts.contest, self.election.districts_in(area))
        if name is not None:
            rows &= np.array(ballot.names)[ballot.districts.party] == name
        return self.lists[rows].sum(axis=0, dtype=float)

    def percent(self, name, area=None):
        return 100 * self.votes(name, area) / self.votes(None, area)

    def wins(self, name, district):
        """By draw."""
        table, names = self.spread.ballot.districts, np.array(self.spread.ballot.names)
        rows = (table.contest == self.election.districts_in(district)[0]) & self.spread.ballot.can_win[
            table.party
        ]
        return names[table.party[rows]][self.lists[rows].argmax(axis=0)] == name

    def national(self, name):
        return 100 * self.reported[self.spread.ballot.names.index(name)]

    @property
    def warnings(self):
        return " ".join(for_operator(self.spread.warnings))


@partial(jax.jit, compiler_options=compiler_options(jax.devices()[0]))
def _draw(sampler, shares):
    return sampler.draw(jax.random.key(0), shares)


def draw(election, opinion, shares=None, draws=400, tables=None, as_of=TODAY, drawing=False, **options):
    """`shares`, by area and name, are drawn in place of the opinion's."""
    opinion = set_apart(election, opinion)
    spread = Swing(**options).fit(Inputs(election=election, as_of=as_of, tables=tables or {}), opinion)
    shares = np.repeat(np.float32(opinion.mean if shares is None else shares)[..., None], draws, axis=-1)
    # Results move each draw by what it got wrong, so on the night the draws must be the opinion's own.
    shares = opinion.sampler.draw(jax.random.key(1), draws) if tables or drawing else shares
    votes = _draw(spread.sampler, shares)
    return Drawn(election, spread, np.asarray(votes.shares), np.asarray(votes.lists))
