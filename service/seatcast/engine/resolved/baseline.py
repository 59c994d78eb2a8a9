"""Who stands where, and with what share of the previous vote: the start of every geography."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.shapes import Bool, Float, Int, Shaped
from seatcast.engine.declared.election import Election, Party
from seatcast.engine.declared.names import OTHERS, UNLISTED, fold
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
# The votes of those who left multiply the others' at most so much, where someone new stands.
MOST_MULTIPLIED = 2
# How much of them goes with a sitting member to a new label.
FOLLOWING = 0.8
# A candidate with this share, and this many times the name's usual one, has a following of their own.
STRONGHOLD_SHARE = 0.15
STRONGHOLD_RATIO = 5
# Transfers can elect one with this part of the leader's vote. A member whose name had less has changed party.
LEAST_TO_OVERTAKE = 0.5

# A party's coverage of the country says as much of a region as this many of the region's own districts.
PRIOR_DISTRICTS = 2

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
    """The previous share of the district, above zero. Weighted by `chance`, each district's add up to 1."""
    chance: Float[np.ndarray, "candidacy"]
    """That it stands."""
    known: Bool[np.ndarray, "candidacy"]
    """Whether `share` comes from votes, and is no guess."""
    contested: Bool[np.ndarray, "candidacy"]
    """Whether the name had votes here under its own or an inherited name."""
    sitting: Bool[np.ndarray, "candidacy"]
    """Whether it is known to be a sitting member's."""
    can_win: Bool[np.ndarray, "candidacy"]
    size: Float[np.ndarray, "district"]
    """As `Places.size`, unless a survey's frame knows better."""
    region: Int[np.ndarray, "district"]
    """As `Past.territory`."""
    has_votes: Bool[np.ndarray, "district"]
    transfers_votes: bool = False
    warnings: tuple[Notice, ...] = ()

    @cached_property
    def weight(self) -> Float[np.ndarray, "candidacy"]:
        """What makes a share expected votes."""
        return self.size[self.district] * self.chance

    @cached_property
    def place(self) -> Int[np.ndarray, "candidacy"]:
        """Its name and region, as one number."""
        return distinct_rows([self.party, self.region[self.district]])

    @cached_property
    def coverage(self) -> Float[np.ndarray, "candidacy"]:
        """The part of the region's districts that its name contested."""
        voted = np.bincount(self.region, self.has_votes)[self.region[self.district]]
        country = self.totals(self.contested)[self.party] / max(self.has_votes.sum(), 1)
        stood = np.bincount(self.place, self.contested)[self.place]
        return (stood + PRIOR_DISTRICTS * country) / (voted + PRIOR_DISTRICTS)

    @cached_property
    def previous(self) -> Float[np.ndarray, "candidacy"]:
        """`share` among those who stood, and zero for an entrant."""
        previous = self.share * (self.contested | ~self.has_votes[self.district])
        return previous / np.bincount(self.district, previous).clip(1e-30)[self.district]

    @cached_property
    def national(self) -> Float[np.ndarray, "name"]:
        """The previous share of all votes."""
        return self.totals(self.share * self.weight) / self.size.sum()

    @cached_property
    def personal(self) -> Bool[np.ndarray, "candidacy"]:
        """Whether its votes are its own, and say nothing of its name's elsewhere."""
        usual = self.totals(self.share * self.chance) / self.totals(self.chance).clip(1)
        stronghold = self.share > np.maximum(STRONGHOLD_SHARE, STRONGHOLD_RATIO * usual[self.party])
        return stronghold | (self.party == len(self.names) - 1)

    @cached_property
    def first(self) -> Bool[np.ndarray, "candidacy"]:
        """Whether it came first last time, of those who can win. Transfers may have put a sitting member there."""
        votes = self.previous * self.contested * self.can_win
        return self.leads(votes / np.where(self.sitting & self.transfers_votes, LEAST_TO_OVERTAKE, 1))

    @cached_property
    def second(self) -> Bool[np.ndarray, "candidacy"]:
        return self.leads(self.previous * self.contested * self.can_win * ~self.first)

    def totals(self, values: Shaped[np.ndarray, "candidacy"]) -> Float[np.ndarray, "name"]:
        return np.bincount(self.party, values, len(self.names))

    def lookup(self, tables: Sequence[Mapping[str, float]]) -> Float[np.ndarray, "candidacy"]:
        """Its figure in its district's table, or zero."""
        if not any(tables):
            return np.zeros(len(self.party))
        places = zip(self.party.tolist(), self.district.tolist(), strict=True)
        return np.array([tables[district].get(self.names[party], 0) for party, district in places], float)

    def leads(self, values: Float[np.ndarray, "candidacy"]) -> Bool[np.ndarray, "candidacy"]:
        """Whether it has the largest of its district's values."""
        largest = np.zeros(len(self.size))
        np.maximum.at(largest, self.district, values)
        return (values == largest[self.district]) & (values > 0)

    def of_districts(self, shares: Float[np.ndarray, "candidacy"]) -> Float[np.ndarray, "candidacy"]:
        """For each candidacy, what its district's shares are expected to add up to."""
        return np.bincount(self.district, shares * self.chance)[self.district]

    def with_chances(self, chance: Float[np.ndarray, "candidacy"]) -> "Baseline":
        """Those with none are left out."""
        kept = chance > 0
        rows = {
            name: getattr(self, name)[kept]
            for name in ("party", "district", "share", "known", "contested", "sitting", "can_win")
        }
        table = replace(self, **rows, chance=chance[kept])
        return replace(table, share=table.share / table.of_districts(table.share))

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
    """`entries` names further districts in which a party, or someone `UNLISTED`, may stand."""
    race = resolve(election)
    past, parties = race.past, race.election.parties
    voted = {name for name, shares in past.by_name.items() if any(shares.values())}
    entries = entries or {}
    local = sorted({*voted, *past.nominees, *entries} - {*race.roster.parties, OTHERS})
    newcomers = sum(party.previous_percent is None and party.id not in voted for party in parties)
    newcomer_share = min(NEWCOMER_SHARE, NEWCOMERS_SHARE / max(newcomers, 1))
    columns, count = [], 0
    for party in parties:
        columns.append(_party_column(race, party, entries.get(party.id, ()), newcomer_share))
        _check_size(count := count + len(columns[-1][0]))
    others, inherited = _others_column(race)
    columns += [*(_local_column(race, name, entries.get(name, ()), inherited) for name in local), others]
    district, share, known, contested = (np.concatenate(part) for part in zip(*columns, strict=True))
    _check_size(len(district))
    share = np.maximum(share, LEAST_SHARE * ~contested)
    names, counts = (*election.party_ids, *local, OTHERS), [len(column[0]) for column in columns]
    if election.rule.transfers_votes:
        # One who now stands under a name that is new to the district brings their own vote.
        places = zip(np.repeat(names, counts).tolist(), district.tolist(), strict=True)
        brought = np.array([past.personal[at].get(name, 0) for name, at in places]) * ~contested
        share, known = np.maximum(share, brought), known | (brought > 0)
        for members in election.groups.values():
            # One who enters beside a sister party splits the group's vote, and adds nothing to it.
            own = np.repeat(np.isin(names, members), counts)
            had, claimed = (np.bincount(district, share * rows)[district] for rows in (own & contested, own))
            splits = own & (had > claimed / 2)
            share, contested = np.where(splits, share * had / claimed.clip(1e-30), share), contested | splits
    position = {name: row for row, name in enumerate(names)}
    baseline = Baseline(
        names=names,
        party=(rows := np.repeat(np.arange(len(columns)), counts)),
        sitting=rows == np.array([position.get(name or "", -1) for name in past.sitting])[district],
        can_win=np.repeat([*map(election.can_win, names[:-1]), False], counts),
        district=district,
        share=share / np.bincount(district, share)[district],
        chance=np.ones(len(share)),
        known=known,
        contested=contested,
        size=race.places.size,
        region=past.territory,
        has_votes=past.has_votes,
        transfers_votes=election.rule.transfers_votes,
        warnings=tuple(_lost_inheritances(race)),
    )
    return _with_vacated(baseline, past.vacated) if past.vacated.any() else baseline


def _with_vacated(baseline: Baseline, vacated: Float[np.ndarray, "district"]) -> Baseline:
    """Those who stay take the votes of those who left, but a 1% party does not take a seat for want of rivals."""
    district = baseline.district
    named = np.array(baseline.names)[baseline.party] != UNLISTED
    new = ~baseline.contested & baseline.can_win & baseline.has_votes[district] & named
    # A sitting member who is new on the ballot has changed labels, as a Speaker does.
    relabelled = np.bincount(district, new & baseline.sitting) > 0
    claim = np.where(relabelled[district], baseline.sitting, baseline.share) * new
    claims = np.bincount(district, claim)
    unclaimed = np.maximum(1 - MOST_MULTIPLIED * (1 - vacated), FOLLOWING * vacated * relabelled) * (
        claims > 0
    )
    taken = claim * (unclaimed / claims.clip(1e-30))[district]
    return replace(baseline, share=baseline.share * (1 - unclaimed[district]) + taken)


def _party_column(race: Race, party: Party, entries: Sequence[int], newcomer_share: float) -> _Column:
    """Where it has no votes of its own, its share is guessed from those of its region."""
    past, size = race.past, race.places.size
    own, pattern, stands = past.share(party.id), past.pattern(party.id), past.party_stands(party.id).copy()
    stands[list(entries)] = True
    if pattern.any():
        guess = replace(race.places, region=past.territory).average(pattern, pattern > 0)
        guess *= np.where(past.has_votes, ENTRANT_RATIO, 1)
        share = np.where(pattern > 0, pattern, guess) * stands
    else:
        share = stands.astype(float)
    if stands.any() and not own.any():
        if party.previous_percent is None:
            share *= newcomer_share / np.average(share, weights=size * stands)
        else:
            share *= party.previous_percent / 100 / np.average(share, weights=size)
    return np.flatnonzero(stands), share[stands], pattern[stands] > 0, own[stands] > 0


def _local_column(
    race: Race, name: str, entries: Sequence[int], inherited: Float[np.ndarray, "district"]
) -> _Column:
    past = race.past
    before = past.by_name.get(name, {})
    stands = {at for at, share in before.items() if share and not past.nominated[at]}
    districts = np.array(sorted(stands.union(past.nominees.get(name, ()), entries)), int)
    own = np.array([before.get(at, 0) for at in districts.tolist()], float)
    guess = np.maximum(NEWCOMER_SHARE, inherited[districts]) * (name != UNLISTED)
    return districts, np.where(own > 0, own, guess), own > 0, own > 0


def _others_column(race: Race) -> tuple[_Column, Float[np.ndarray, "district"]]:
    """And what each new local name takes over from them, where nominations name all who stand."""
    own, has_votes = race.past.share(OTHERS), race.past.has_votes
    if has_votes.any():
        guess = race.places.average(own, has_votes)
    elif all(percent := [party.previous_percent for party in race.election.parties]):
        guess = np.full(len(own), 1 - sum(filter(None, percent)) / 100)
    else:
        guess = np.full(len(own), UNKNOWN_OTHERS_SHARE)
    share, heirs = np.where(has_votes, own, guess), np.zeros(len(own))
    for name in race.past.nominees.keys() - {*race.roster.parties, OTHERS}:
        heirs[[at for at in race.past.nominees[name] if not race.past.votes[at].get(name)]] += 1
    stay = ~race.past.nominated | np.isin(np.arange(len(own)), race.past.nominees.get(OTHERS, ()))
    column = np.arange(len(own)), share * stay, has_votes, (own > 0) & stay
    return column, share * ~stay / heirs.clip(1)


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
