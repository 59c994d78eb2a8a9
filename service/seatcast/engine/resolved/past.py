"""The previous results under today's names, and who stands where now."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import compress

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.resolved.places import Places, are_shares
from seatcast.engine.resolved.territories import find_territories

Table = dict[str, float]
# When a party stands down, this much of its vote follows it to an ally. The rest divides as the district does.
FOLLOWS_TO_ALLY = 0.85


class Past:
    """Tables are by district and hold shares of the valid vote, whatever unit they were given in.

    Where a method takes `names`, they are parties and groups. `OTHERS` among them takes everyone else.
    """

    def __init__(self, election: Election, places: Places) -> None:
        self._election, self._roster, self._places = election, election.roster, places

    @cached_property
    def given(self) -> list[Mapping[str, float]]:
        """As declared: a district's own votes or, failing those, the sum of its constituencies' previous ones.

        First votes stand in only where they cover the district, and `previous_percent` does not speak of it alone.
        """
        districts, parties = self._election.districts, self._election.parties
        stated = len(districts) == 1 and any(party.previous_percent is not None for party in parties)
        summed = [
            not (stated or any(district.votes.values())) and covered == 1
            for district, covered in zip(districts, self._places.in_constituencies, strict=True)
        ]
        # Where a party fields few candidates, they tell neither where its list stands nor how it does.
        sparse = _sparse_names(list(compress(districts, summed)))
        left_out = {name for name in sparse if self._roster.find(name)}
        return [
            _summed(d, left_out) if first else d.votes for d, first in zip(districts, summed, strict=True)
        ]

    @cached_property
    def votes(self) -> list[Table]:
        """`given`, under today's names and in its own unit."""
        return self.inherit(self.given)

    @cached_property
    def has_votes(self) -> Bool[np.ndarray, "district"]:
        return np.array([any(table.values()) for table in self.votes])

    @cached_property
    def by_name(self) -> dict[str, dict[int, float]]:
        """Each name's shares, by the position of the districts that list it."""
        by_name: dict[str, dict[int, float]] = defaultdict(dict)
        for at, (district, table) in enumerate(zip(self._election.districts, self.votes, strict=True)):
            # Constituencies' local candidates have no list.
            has_lists = self.given[at] is district.votes
            for name, share in _as_shares(table).items():
                shares = by_name[name if has_lists or name in self._roster.parties else OTHERS]
                shares[at] = shares.get(at, 0) + share
        return dict(by_name)

    @cached_property
    def territory(self) -> Int[np.ndarray, "district"]:
        """The regions or, if none is given, where regional parties stood. They say who may stand where."""
        if any(district.region for district in self._election.districts):
            return self._places.region
        names = sorted(name for name, shares in self.by_name.items() if len(shares) > 1 and name != OTHERS)
        return find_territories(map(self.share, names), len(self._places.size))

    @cached_property
    def earlier(self) -> list[Table]:
        """The election before the previous one."""
        return list(map(_as_shares, self.inherit([d.earlier_votes for d in self._election.districts])))

    @cached_property
    def lean(self) -> list[Table]:
        return list(map(_as_shares, self.inherit([d.lean for d in self._election.districts])))

    @cached_property
    def personal(self) -> list[Table]:
        """What each name's present candidates had last time. Empty where their votes are on another scale."""
        tables: list[Table] = []
        for district, before in zip(self._election.districts, self.votes, strict=True):
            own: Table = defaultdict(float)
            for candidate in district.candidates if (valid := sum(before.values())) else ():
                own[candidate.party] += candidate.votes / valid
            tables.append(dict(own) if 0.1 < sum(own.values()) < 2 else {})
        return tables

    @cached_property
    def vacated(self) -> Float[np.ndarray, "district"]:
        """The share of the previous vote that went to those who are known not to stand now, and have no heir."""
        nominees = [district.standing for district in self._election.districts]
        kept = [
            sum(votes for name, votes in table.items() if names is None or name in (*names, OTHERS))
            for table, names in zip(self.votes, nominees, strict=True)
        ]
        given = np.array([sum(table.values()) for table in self.given], float)
        return np.divide(given - kept, given, out=np.zeros(len(given)), where=given > 0).clip(0)

    @cached_property
    def first_votes(self) -> list[list[Table]]:
        """By district and constituency, in the unit given."""
        inside = [district.constituencies for district in self._election.districts]
        tables = [each.previous for constituencies in inside for each in constituencies]
        inherited = iter(self.inherit(tables, [at for at, each in enumerate(inside) for _ in each]))
        return [[next(inherited) for _ in each] for each in inside]

    @cached_property
    def turnout(self) -> Float[np.ndarray, "district"]:
        """Ballots for each elector, blank ones included. NaN unless both are given and agree."""
        places = self._places
        cast = places.size + [district.blank for district in self._election.districts]
        known = places.counted & (cast <= places.electors)
        return np.divide(cast, places.electors, out=np.full(len(cast), np.nan), where=known)

    @cached_property
    def holder(self) -> list[str | None]:
        """By district: who came first, or the party that has taken its place. None if unknown or tied."""
        return self.heirs_of(list(map(self._leader, self.given)))

    def heirs_of(self, leaders: Sequence[str | None]) -> list[str | None]:
        """By district: the name itself, or the party that has taken its place."""
        heirs = self.inherit([{} if leader is None else {leader: 1} for leader in leaders])
        return [
            leader if leader in claims or not claims else max(sorted(claims), key=claims.__getitem__)
            for leader, claims in zip(leaders, heirs, strict=True)
        ]

    def share(self, name: str) -> Float[np.ndarray, "district"]:
        shares, found = np.zeros(len(self._places.size)), self.by_name.get(name, {})
        shares[list(found)] = list(found.values())
        return shares

    def shares(self, names: Sequence[str]) -> Float[np.ndarray, "district name"]:
        """A district without votes has a row of zeros."""
        return self.tabulate(self.votes, names)

    def earlier_shares(self, names: Sequence[str]) -> Float[np.ndarray, "district name"]:
        return self.tabulate(self.earlier, names)

    def area_shares(self, names: Sequence[str], area: str | None = None) -> Float[np.ndarray, "name"]:
        """Of an area's districts that give votes, by their size. Zero if none does."""
        inside = list(self._election.districts_in(area))
        weight = (self._places.size * self.has_votes)[inside]
        return weight @ self.tabulate([self.votes[at] for at in inside], names) / (weight.sum() or 1)

    def stated(self, names: Sequence[str]) -> Float[np.ndarray, "name"]:
        """`previous_percent`, as a share. NaN unless all of a name's parties give it."""
        percent = {party.id: party.previous_percent for party in self._election.parties}
        parts = ([percent.get(party) for party in self._roster.members(name)] for name in names)
        return np.array([np.array(part, float).sum() / 100 for part in parts], float)

    def inherit(
        self, tables: Sequence[Mapping[str, float]], districts: Sequence[int] | None = None
    ) -> list[Table]:
        """Votes under today's names, split among the heirs that may stand there, or else among their allies.

        The tables are by district, unless `districts` gives each one's position.
        """
        roster, allowed, allies_of = self._roster, self._may_stand, cache(self._roster.allies)
        heirs = {name: roster.heirs(name) for name in {name for table in tables for name in table}}
        simple = {name: OTHERS if roster.is_sum(name) else name for name in heirs if not heirs[name]}
        simple |= {
            name: found[0] for name, found in heirs.items() if len(found) == 1 and found[0] not in allowed
        }
        inherited = []
        for at, table in zip(districts or range(len(tables)), tables, strict=True):
            renamed: Table = defaultdict(float)
            for name, votes in table.items():
                if name in simple:
                    renamed[simple[name]] += votes
                    continue
                here = [heir for heir in heirs[name] if heir not in allowed or allowed[heir][at]]
                if not here:
                    allies = dict.fromkeys(ally for heir in heirs[name] for ally in allies_of(heir))
                    here = [a for a in allies if (allowed[a][at] if self.settled(a)[at] else table.get(a))]
                    votes *= FOLLOWS_TO_ALLY
                for heir, part in roster.split(here).items():
                    renamed[heir] += votes * part
            inherited.append(dict(renamed))
        return inherited

    def pattern(self, party: str) -> Float[np.ndarray, "district"]:
        """A party's shares or, if it is new, those of the party that it is `like`, and so on. Else zeros."""
        shares, name = self.share(party), party
        for _ in self._roster.parties:
            if (
                shares.any()
                or name not in self._roster.parties
                or not (like := self._roster.parties[name].like)
            ):
                break
            shares, name = np.sum([self.share(member) for member in self._roster.members(like)], 0), like
        return shares

    def stands_in(self, name: str) -> Bool[np.ndarray, "district"] | None:
        """Where a party says that it stands, if it says. A group says so if all its parties do."""
        members = self._roster.members(name)
        if all(party in self._roster.parties and self.settled(party).all() for party in members):
            return np.any([self._may_stand[party] for party in members], 0)
        return None

    @cached_property
    def nominated(self) -> Bool[np.ndarray, "district"]:
        """Whether its nominations are given."""
        return np.array([district.standing is not None for district in self._election.districts])

    @cached_property
    def nominees(self) -> dict[str, list[int]]:
        """The positions of the districts in which each name is nominated."""
        nominees = defaultdict(list)
        for at, district in enumerate(self._election.districts):
            for name in district.standing or ():
                nominees[OTHERS if self._roster.is_sum(name) else name].append(at)
        return dict(nominees)

    @cached_property
    def sitting(self) -> list[str | None]:
        """By district: the `incumbent`, if that is a name that may stand there."""

        def stands(at: int, name: str) -> bool:
            if name in self._roster.parties:
                return name not in self._may_stand or self._may_stand[name][at]
            district = self._election.districts[at]
            return name in (district.standing or district.votes) and self._roster.can_win(name)

        names = (district.incumbent for district in self._election.districts)
        return [name if name and stands(at, name) else None for at, name in enumerate(names)]

    def settled(self, name: str) -> Bool[np.ndarray, "district"]:
        """Where it is known whether the name stands."""
        party = self._roster.parties.get(name)
        return self.nominated | (party is not None and party.stands_in is not None)

    def stands(self, names: Sequence[str]) -> Bool[np.ndarray, "district name"]:
        """As is settled, or else where the `pattern` has votes, or else everywhere, as `OTHERS` does."""
        stands = np.zeros((len(self._places.size), len(names)), bool)
        for column, name in enumerate(names):
            for party in self._roster.members(name):
                stands[:, column] |= self.party_stands(party) if party in self._roster.parties else True
        return stands

    def party_stands(self, party: str) -> Bool[np.ndarray, "district"]:
        stands = np.where(self.settled(party), self._may_stand.get(party, True), self._stood(party))
        if self._election.rule.transfers_votes:
            stands |= [party in district.lengths for district in self._election.districts]
        return stands

    def _stood(self, party: str) -> Bool[np.ndarray, "district"]:
        if (stood := self.pattern(party) > 0).any():
            return np.where(self.has_votes, stood, self._places.average(1.0 * stood, self.has_votes) >= 0.5)
        # A table that lists a new party with no votes, in some districts only, says where it stands.
        named = np.isin(np.arange(len(stood)), list(self.by_name.get(party, ())))
        return named | ~self.has_votes if named.any() else ~named

    @cached_property
    def _may_stand(self) -> dict[str, Bool[np.ndarray, "district"]]:
        """For the parties of which anything is settled. A district's nominations overrule `stands_in`."""
        election, allowed = self._election, {}
        for party in election.parties:
            if self.settled(party.id).any():
                allowed[party.id] = here = np.full(len(self.nominated), party.stands_in is None)
                here[[at for area in party.stands_in or () for at in election.districts_in(area)]] = True
                here[self.nominated] = False
                here[self.nominees.get(party.id, [])] = True
        return allowed

    def tabulate(self, tables: Sequence[Table], names: Sequence[str]) -> Float[np.ndarray, "table name"]:
        column = self._roster.columns(names)
        votes, rest = np.zeros((len(tables), len(names) + 1)), column.get(OTHERS, -1)
        for row, table in zip(votes, tables, strict=True):
            for name, count in table.items():
                row[column.get(name, rest)] += count
        totals = votes.sum(1, keepdims=True)
        return votes[:, :-1] / np.where(totals > 0, totals, 1)

    def _leader(self, votes: Mapping[str, float]) -> str | None:
        leader = None
        for name in sorted(votes, key=votes.__getitem__, reverse=True):
            if votes[name] == 0 or (leader is not None and votes[name] < votes[leader]):
                break
            if self._roster.can_win(name):
                if leader is not None:
                    return None
                leader = name
        return leader


def _as_shares(table: Mapping[str, float]) -> Table:
    valid = sum(table.values()) or 1
    return {name: votes / valid for name, votes in table.items()}


def _sparse_names(districts: Sequence[District]) -> set[str]:
    """Those that stood in under half of the constituencies, in the districts where they stood at all."""
    stood, possible = Counter[str](), Counter[str]()
    for district in districts:
        here = Counter(
            name for seat in district.constituencies for name, votes in seat.previous.items() if votes
        )
        stood.update(here)
        possible.update(dict.fromkeys(here, len(district.constituencies)))
    return {name for name in stood if 2 * stood[name] < possible[name]}


def _summed(district: District, left_out: set[str]) -> Table:
    tables = [constituency.previous for constituency in district.constituencies]
    if are_shares(np.array([sum(table.values()) for table in tables], float)).any():
        tables = list(map(_as_shares, tables))
    summed: Table = defaultdict(float)
    for table in tables:
        for name, votes in table.items():
            summed[OTHERS if name in left_out else name] += votes
    return summed
