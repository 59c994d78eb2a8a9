"""Who stands where, and with what share of the previous vote: the start of every geography."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int, Shaped
from seatcast.engine.declared.election import Election, Party
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.race import Race, resolve

MAX_CANDIDACIES = 200_000
LEAST_SHARE = 1e-4
# Stand-ins for a previous share that nobody gave. Polls override them; they only weigh the unpolled.
NEWCOMER_SHARE = 0.005
NEWCOMERS_SHARE = 0.02
UNKNOWN_OTHERS_SHARE = 0.02
# A party that enters a district does about half as well there as where it already stood.
ENTRANT_RATIO = 0.5
# A candidate with this share, and this many times the name's usual one, has a following of their own.
STRONGHOLD_SHARE = 0.15
STRONGHOLD_RATIO = 5

_Column = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""One name's districts, and its `share`, `known` and `contested` in each."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """A flat table of candidacies, sorted by party, then by district. `OTHERS` stands everywhere."""

    names: tuple[str, ...]
    """As `Ballot.names`: the declared parties, then local names, and last `OTHERS`."""
    party: Int[np.ndarray, "candidacy"]
    """The row in `names`."""
    district: Int[np.ndarray, "candidacy"]
    share: Float[np.ndarray, "candidacy"]
    """The previous share of the district, above zero. Each district's add up to 1."""
    known: Bool[np.ndarray, "candidacy"]
    """Whether `share` comes from votes, and is no guess."""
    contested: Bool[np.ndarray, "candidacy"]
    """Whether the name had votes here under its own or an inherited name."""
    size: Float[np.ndarray, "district"]
    """As `Places.size`, unless a survey's frame knows better."""
    has_votes: Bool[np.ndarray, "district"]
    warnings: tuple[Notice, ...] = ()

    @cached_property
    def weight(self) -> Float[np.ndarray, "candidacy"]:
        """The size of its district."""
        return self.size[self.district]

    @cached_property
    def national(self) -> Float[np.ndarray, "name"]:
        """The previous share of all votes."""
        return self.totals(self.share * self.weight) / self.size.sum()

    @cached_property
    def personal(self) -> Bool[np.ndarray, "candidacy"]:
        """Whether its votes are its own, and say nothing of its name's elsewhere."""
        usual = self.totals(self.share) / self.totals(np.ones(len(self.share))).clip(1)
        stronghold = self.share > np.maximum(STRONGHOLD_SHARE, STRONGHOLD_RATIO * usual[self.party])
        return stronghold | (self.party == len(self.names) - 1)

    def totals(self, values: Shaped[np.ndarray, "candidacy"]) -> Float[np.ndarray, "name"]:
        return np.bincount(self.party, values, len(self.names))

    def tables(
        self,
        shares: Float[np.ndarray, "candidacy"],
        kept: Bool[np.ndarray, "candidacy"] | slice = slice(None),
    ) -> list[dict[str, float]]:
        """Shares by candidacy as the votes of each district, for `lay_out`."""
        tables: list[dict[str, float]] = [{} for _ in self.size]
        columns = (column[kept].tolist() for column in (self.party, self.district, shares * self.weight))
        for party, district, votes in zip(*columns, strict=True):
            tables[district][self.names[party]] = votes
        return tables


def read_baseline(election: Election, entries: Mapping[str, Sequence[int]] | None = None) -> Baseline:
    """`entries` names further districts that a party must stand in, to have room for its support."""
    race = resolve(election)
    past, parties = race.past, race.election.parties
    voted = {name for name, shares in past.by_name.items() if any(shares.values())}
    local = sorted(voted - {*race.roster.parties, OTHERS})
    newcomers = sum(party.previous_percent is None and party.id not in voted for party in parties)
    newcomer_share = min(NEWCOMER_SHARE, NEWCOMERS_SHARE / max(newcomers, 1))
    columns, count = [], 0
    for party in parties:
        columns.append(_party_column(race, party, (entries or {}).get(party.id, ()), newcomer_share))
        _check_size(count := count + len(columns[-1][0]))
    columns += [*(_local_column(past.by_name[name]) for name in local), _others_column(race)]
    district, share, known, contested = (np.concatenate(part) for part in zip(*columns, strict=True))
    _check_size(len(district))
    share = np.maximum(share, LEAST_SHARE * ~contested)
    return Baseline(
        names=(*election.party_ids, *local, OTHERS),
        party=np.repeat(np.arange(len(columns)), [len(column[0]) for column in columns]),
        district=district,
        share=share / np.bincount(district, share)[district],
        known=known,
        contested=contested,
        size=race.places.size,
        has_votes=past.has_votes,
        warnings=tuple(_lost_inheritances(race)),
    )


def _party_column(race: Race, party: Party, entries: Sequence[int], newcomer_share: float) -> _Column:
    """Where it has no votes of its own, its share is guessed from those of its region."""
    past, size = race.past, race.places.size
    own, pattern, stands = past.share(party.id), past.pattern(party.id), past.party_stands(party.id).copy()
    stands[list(entries)] = True
    if pattern.any():
        guess = race.places.average(pattern, pattern > 0) * np.where(past.has_votes, ENTRANT_RATIO, 1)
        share = np.where(pattern > 0, pattern, guess) * stands
    else:
        share = stands.astype(float)
    if stands.any() and not own.any():
        if party.previous_percent is None:
            share *= newcomer_share / np.average(share, weights=size * stands)
        else:
            share *= party.previous_percent / 100 / np.average(share, weights=size)
    return np.flatnonzero(stands), share[stands], pattern[stands] > 0, own[stands] > 0


def _local_column(shares: Mapping[int, float]) -> _Column:
    voted = {district: share for district, share in shares.items() if share}
    known = np.ones(len(voted), bool)
    return np.array(list(voted)), np.array(list(voted.values())), known, known


def _others_column(race: Race) -> _Column:
    own, has_votes = race.past.share(OTHERS), race.past.has_votes
    if has_votes.any():
        guess = race.places.average(own, has_votes)
    elif all(percent := [party.previous_percent for party in race.election.parties]):
        guess = np.full(len(own), 1 - sum(filter(None, percent)) / 100)
    else:
        guess = np.full(len(own), UNKNOWN_OTHERS_SHARE)
    return np.arange(len(own)), np.where(has_votes, own, guess), has_votes, own > 0


def _check_size(candidacies: int) -> None:
    if candidacies > MAX_CANDIDACIES:
        raise InvalidInput(
            "parties",
            f"Parties stand in districts over {MAX_CANDIDACIES:,} times in all. A party with no previous "
            "votes stands everywhere: give such parties `stands_in`, or leave the smallest out.",
        )


def _lost_inheritances(race: Race) -> Iterator[Notice]:
    heirs = [party for party in race.election.parties if party.previous_parties]
    if heirs and race.past.has_votes.any():
        present = set(map(fold, {name for table in race.past.given for name in table}))
        for party in heirs:
            if lost := [name for name in party.previous_parties if fold(name) not in present]:
                yield notice("inherits_nothing", party=party.id, names=lost)
