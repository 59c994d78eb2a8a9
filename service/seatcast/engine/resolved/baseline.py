"""Who stands where, and with what share of the previous vote: the start of every geography."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.declared.election import District, Election
from seatcast.engine.declared.names import OTHERS, is_remainder
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.maps import Maps

MAX_CANDIDACIES = 200_000
LEAST_SHARE = 1e-4
USUAL_TURNOUT = 0.7
# A candidate with this share, and this many times the name's usual one, has a following of their own.
STRONGHOLD_SHARE = 0.15
STRONGHOLD_RATIO = 5


@dataclass(frozen=True, eq=False)
class Baseline:
    """A flat table of candidacies, sorted by party, then by district. `OTHERS` stands everywhere."""

    names: tuple[str, ...]
    """As `Ballot.names`: the declared parties, then local names, and last `OTHERS`."""
    party: np.ndarray
    """By candidacy: the row in `names`."""
    district: np.ndarray
    share: np.ndarray
    """By candidacy: the previous share of the district, above zero. Each district's add up to 1."""
    known: np.ndarray
    """By candidacy: whether `share` comes from votes, and is no guess."""
    contested: np.ndarray
    """By candidacy: whether the name had votes here under its own or an inherited name."""
    size: np.ndarray
    """By district: valid votes. They add up to 1 where the election gives neither votes nor electors."""
    has_votes: np.ndarray
    """By district."""
    warnings: tuple[Notice, ...] = ()

    @cached_property
    def weight(self) -> np.ndarray:
        """By candidacy: the size of its district."""
        return self.size[self.district]

    @cached_property
    def national(self) -> np.ndarray:
        """By name: the previous share of all votes."""
        return self.totals(self.share * self.weight) / self.size.sum()

    @cached_property
    def personal(self) -> np.ndarray:
        """By candidacy: whether its votes are its own, and say nothing of its name's elsewhere."""
        usual = self.totals(self.share) / self.totals(np.ones(len(self.share))).clip(1)
        stronghold = self.share > np.maximum(STRONGHOLD_SHARE, STRONGHOLD_RATIO * usual[self.party])
        return stronghold | (self.party == len(self.names) - 1)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Values by candidacy, added up by name."""
        return np.bincount(self.party, values, len(self.names))

    def tables(self, shares: np.ndarray, kept: np.ndarray | slice = slice(None)) -> list[dict[str, float]]:
        """Shares by candidacy as the votes of each district, for `lay_out`."""
        tables: list[dict[str, float]] = [{} for _ in self.size]
        columns = (column[kept].tolist() for column in (self.party, self.district, shares * self.weight))
        for party, district, votes in zip(*columns, strict=True):
            tables[district][self.names[party]] = votes
        return tables


def read_baseline(election: Election, entries: Mapping[str, Sequence[int]] | None = None) -> Baseline:
    """`entries` names further districts that a party must stand in, to have room for its support."""
    previous = [previous_votes(district) for district in election.districts]
    size = _district_sizes(election, previous)
    tables = inherit(election, previous)
    has_votes = np.array([any(table.values()) for table in tables])
    by_name: dict[str, dict[int, float]] = defaultdict(dict)
    for position, table in enumerate(tables):
        valid = sum(table.values()) or 1
        # Constituencies' local candidates have no list.
        only = None if previous[position] is election.districts[position].votes else election.party_ids
        for name, votes in table.items():
            shares = by_name[name if only is None or name in only else OTHERS]
            shares[position] = shares.get(position, 0) + votes / valid

    maps = Maps(election, size, has_votes, region_numbers(election), by_name)
    local = sorted(
        name for name in by_name.keys() - {*election.party_ids, OTHERS} if any(by_name[name].values())
    )
    columns, count = [], 0
    for row, party in enumerate(election.party_ids):
        columns.append(maps.of_party(row, standing_districts(election, row), (entries or {}).get(party, ())))
        _check_size(count := count + len(columns[-1][0]))
    columns += [maps.of_local(name) for name in local] + [maps.of_others()]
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
        size=size,
        has_votes=has_votes,
        warnings=_warn(election, previous, has_votes),
    )


def previous_votes(district: District) -> Mapping[str, float]:
    """A district's own votes or, failing those, the sum of its constituencies' previous ones."""
    if any(district.votes.values()) or not district.constituencies:
        return district.votes
    summed: dict[str, float] = defaultdict(float)
    for constituency in district.constituencies:
        for name, votes in constituency.previous.items():
            summed[name] += votes
    return summed


def inherit(election: Election, tables: Sequence[Mapping[str, float]]) -> list[dict[str, float]]:
    """Each district's votes under today's names. Those of a party that no longer stands there drop out."""
    allowed = [standing_districts(election, row) for row in range(len(election.parties))]
    rows = {party: row for row, party in enumerate(election.party_ids)}
    successors = defaultdict(list)
    for party in election.parties:
        for name in party.previous_parties:
            successors[election.identify(name) or name].append(party.id)
    heirs, simple = {}, {}
    for name in {name for table in tables for name in table}:
        meant = election.identify(name) or name
        own = election.groups.get(meant, (meant,) if meant in rows else ())
        heirs[name] = [rows[heir] for heir in dict.fromkeys((*own, *successors.get(meant, ())))]
        if not heirs[name]:
            simple[name] = OTHERS if is_remainder(name) else name
        elif len(heirs[name]) == 1 and allowed[heirs[name][0]] is None:
            simple[name] = election.party_ids[heirs[name][0]]

    inherited = []
    for position, table in enumerate(tables):
        renamed: dict[str, float] = defaultdict(float)
        for name, votes in table.items():
            if name in simple:
                renamed[simple[name]] += votes
                continue
            here = [row for row in heirs[name] if (only := allowed[row]) is None or position in only]
            claims = [election.parties[row].previous_percent or 0 for row in here]
            claims = claims if all(claims) else [1] * len(here)
            for row, claim in zip(here, claims, strict=True):
                renamed[election.party_ids[row]] += votes * claim / sum(claims)
        inherited.append(dict(renamed))
    return inherited


def standing_districts(election: Election, row: int) -> frozenset[int] | None:
    """The districts that a party says it contests, if it says."""
    areas = election.parties[row].stands_in
    if areas is None:
        return None
    return frozenset().union(*(election.districts_in(area, f"parties[{row}].stands_in") for area in areas))


def region_numbers(election: Election) -> np.ndarray:
    """By district. Districts that name no region share one."""
    return np.unique([district.region or "" for district in election.districts], return_inverse=True)[1]


def _district_sizes(election: Election, previous: Sequence[Mapping[str, float]]) -> np.ndarray:
    """Previous valid votes; failing those, in proportion to electors; failing those, to seats."""
    size = np.array([sum(table.values()) for table in previous], float)
    electors = np.array([district.electors or 0 for district in election.districts], float)
    seats = np.array([max(d.seats, len(d.constituencies), 1) for d in election.districts], float)
    given = size[size > 0]
    are_shares = np.allclose(given, 100, atol=2) or np.allclose(given, 1, atol=0.02)
    if are_shares:
        size[:] = 0
    for guide, usual in ((electors, USUAL_TURNOUT), (seats, 1 / seats.sum())):
        both = (size > 0) & (guide > 0)
        ratio = size[both].sum() / guide[both].sum() if both.any() else usual
        size = np.where(size > 0, size, guide * ratio)
    return size


def _check_size(candidacies: int) -> None:
    if candidacies > MAX_CANDIDACIES:
        raise InvalidInput(
            "parties",
            f"Parties stand in districts over {MAX_CANDIDACIES:,} times in all. A party with no previous "
            "votes stands everywhere: give such parties `stands_in`, or leave the smallest out.",
        )


def _warn(
    election: Election, previous: Sequence[Mapping[str, float]], has_votes: np.ndarray
) -> tuple[Notice, ...]:
    warnings = []
    present = {election.identify(name) or name for name in {name for table in previous for name in table}}
    for party in election.parties:
        lost = [name for name in party.previous_parties if (election.identify(name) or name) not in present]
        if lost and has_votes.any():
            warnings.append(notice("inherits_nothing", party=party.id, names=lost))
    return tuple(warnings)
