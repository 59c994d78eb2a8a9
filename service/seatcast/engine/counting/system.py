"""The electoral system: an election's rule and ballot as the arrays that the count needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.arithmetic import Arithmetic, Values
from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.groups import Groups, group_by, groups_of
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.shapes import Bool, Float, Int, Num, Shaped
from seatcast.engine.counting.apportionment import NO_CAP
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.rule import Rule, Scope
from seatcast.engine.declared.rule_checks import districts_contested, individuals
from seatcast.engine.declared.sizes import area_numbers
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve

UNRANKED = 10**6


@pytree
class Pools:
    """Lists that are added up, such as a party's within a region, and the areas in which they compete."""

    lists: Groups | None
    """The candidacies of each pool; None where each is a pool by itself."""
    areas: Groups
    """The pools of each area."""
    party: Int[np.ndarray, "pool"]
    seats: Int[np.ndarray, "area 1"]
    """The seats that a quota of its votes refers to."""
    electors: Float[np.ndarray, "area 1"] | None = None
    """On the scale of the votes, for a threshold that refers to them."""

    def total(self, arith: Arithmetic, values: Values) -> Values:
        return values if self.lists is None else self.lists.total(arith, values)

    def spread(self, values: Values) -> Values:
        return values if self.lists is None else values[self.lists.group]


@pytree
class FirstVotes:
    constituencies: Groups
    party: Int[np.ndarray, "first_vote_candidacy"]
    can_win: Bool[np.ndarray, "first_vote_candidacy 1"]
    candidacy: Int[np.ndarray, "first_vote_candidacy"]
    """That of the same name in the district."""
    allies: Groups | None
    """The candidacies that pool their votes in a constituency."""
    lists: Groups | None
    """The first-vote candidacies of each list, where votes are carried to it."""
    part: Float[np.ndarray, "first_vote_candidacy 1"] | None
    """Its constituency's votes as a part of the district's list votes. None where first votes come as numbers."""


@pytree
class Coalitions:
    """National alliances of the parties' pools. A lone party is an alliance of one."""

    members: Groups
    first: Int[np.ndarray, "alliance"]
    rivals: Groups
    """One group: every pool, and then every alliance."""


@pytree
class OpenLists:
    candidacy: Int[np.ndarray, "candidate"]
    rank: Int[np.ndarray, "candidate 1"]
    known: Bool[np.ndarray, "candidacy 1"]
    """Whether its candidates are given."""
    rivals: Groups
    """The candidates who compete for the same seats."""
    rivalry: Int[np.ndarray, "candidacy"]
    """Its group in `rivals`, or the last, empty one."""
    districts: Groups | None
    """The candidates of each district, for a rule that falls back on the top candidates."""


@pytree
class Regions:
    parties: Pools
    """Each party's pools of the region scope, in the place of its lists."""
    seats: Int[np.ndarray, "region 1"]
    """Levelling seats."""


@pytree
class SecondVotes:
    """By entry of the districts' `second_votes_of`."""

    lists: Groups
    """The entries of each candidacy."""
    independent: Int[np.ndarray, "entry"]
    """The candidacy whose win sets the votes aside."""
    votes: Num[np.ndarray, "entry 1"]
    of_list: Num[np.ndarray, "entry 1"]


@pytree
class System:
    """A last axis of one broadcasts over draws. What would change nothing is None, and is not compiled."""

    rule: Rule = static()
    whole_votes: bool = static()
    districts: Groups
    seats: Int[np.ndarray, "district 1"]
    """Those shared by the rule's `method`."""
    house: Int[np.ndarray, "compensation_area 1"]
    party: Int[np.ndarray, "candidacy"]
    lone_list: Int[np.ndarray, "party"] | None
    """Where there is one district: the party's candidacy, or -1."""
    can_win: Bool[np.ndarray, "candidacy 1"]
    blank: Shaped[np.ndarray, "candidacy 1"]
    """Its district's blank ballots for each valid vote."""
    rank: Int[np.ndarray, "party 1"]
    list_rank: Int[np.ndarray, "candidacy 1"]
    own_percent: Float[np.ndarray, "party 1"] | None
    """Its own threshold, or -1."""
    scopes: Mapping[Scope, Pools]
    alliances: Pools | None
    coalitions: Coalitions | None
    nation: Groups | None
    """The districts as one group, where they share the house by their votes."""
    quota_regions: Pools | None
    """Where districts share their region's quota."""
    given_seats: Int[np.ndarray, "candidacy 1"] | None
    """Constituencies taken as won."""
    lengths: Int[np.ndarray, "candidacy 1"] | None
    """The seats that the list can fill."""
    individual: Bool[np.ndarray, "candidacy 1"] | None
    everywhere: Bool[np.ndarray, "candidacy 1"] | None
    """Whether its party stands in every district."""
    levelled: Bool[np.ndarray, "candidacy 1"] | None
    """Whether its district is inside the compensation."""
    apart: Bool[np.ndarray, "candidacy 1"] | None
    """Whether it keeps its seats, and takes no part in the compensation."""
    regions: Regions | None
    second_votes: SecondVotes | None
    first_votes: FirstVotes | None
    open_lists: OpenLists | None
    cells: Int[np.ndarray, "party district"] | None
    """The candidacy or -1, for a biproportional rule."""

    def by_party(self, arith: Arithmetic, counts: Values) -> Values:
        if self.lone_list is None:
            return arith.add_up(counts, self.party, len(self.rank))
        return counts[self.lone_list] * (self.lone_list >= 0)[:, None]


def prepare_system(election: Election, ballot: Ballot) -> System:
    rule, table, plan = election.rule, ballot.districts, election.seat_plan
    seats = np.array(plan.districts, np.int32)[:, None]
    own = [-1 if party.threshold_percent is None else party.threshold_percent for party in election.parties]
    ranks = [UNRANKED if party.tie_order is None else party.tie_order for party in election.parties]
    alliances = _alliances(election, ballot, seats)
    cells = None
    if rule.biproportional or len(seats) == 1:
        cells = np.full((len(ballot.names), len(seats)), -1, np.int32)
        cells[table.party[table.real], table.contest[table.real]] = np.flatnonzero(table.real)
    rank = _by_party(ballot, ranks, UNRANKED).astype(np.int32)
    scopes = {scope: _pools(election, ballot, scope) for scope in sorted(set(_scopes_of(rule)))}
    levelled = np.array([district.levelled for district in election.districts])[table.contest, None]
    individual = np.isin(ballot.names, [*individuals(election, ballot.names)])[table.party, None]
    apart = ~levelled | (individual & (rule.compensation is not None and not rule.compensation.individuals))
    lengths = _by_candidacy(ballot, [district.lengths for district in election.districts], NO_CAP)
    if individual.any():
        lengths = np.minimum(
            NO_CAP if lengths is None else lengths, np.where(individual, 1, np.int32(NO_CAP))
        )
    return System(
        rule=rule,
        whole_votes=ballot.counted,
        districts=groups_of(table),
        seats=seats,
        house=np.array(plan.areas, np.int32)[:, None],
        party=table.party,
        lone_list=cells[:, 0] if cells is not None and len(seats) == 1 else None,
        can_win=(ballot.can_win[table.party] & table.real)[:, None],
        blank=ballot.blank[table.contest, None],
        rank=rank,
        list_rank=_list_ranks(election, ballot, rank[table.party]),
        own_percent=_by_party(ballot, own, -1) if max(own, default=-1) >= 0 else None,
        scopes=scopes,
        alliances=alliances,
        coalitions=_coalitions(election, ballot, scopes),
        nation=_as_one(len(seats)) if rule.seats_by_votes else None,
        quota_regions=_quota_regions(election, ballot),
        given_seats=_by_candidacy(
            ballot, [d.constituency_seats for d in election.districts if rule.constituencies], 0
        ),
        lengths=lengths,
        individual=individual if individual.any() else None,
        everywhere=_everywhere(election, ballot, levelled),
        levelled=None if levelled.all() else levelled,
        apart=apart if apart.any() else None,
        regions=_regions(election, scopes),
        second_votes=_second_votes(election, ballot),
        first_votes=_first_votes(election, ballot),
        open_lists=_open_lists(rule, ballot, alliances),
        cells=cells if rule.biproportional else None,
    )


def _by_party(ballot: Ballot, declared: Sequence[float], rest: float) -> np.ndarray:
    return np.array([*declared, *[rest] * (len(ballot.names) - len(declared))], float)[:, None]


def _by_candidacy(ballot: Ballot, tables: Sequence[Mapping[str, int]], rest: int) -> np.ndarray | None:
    if not any(tables):
        return None
    values = np.full((len(ballot.districts.party), 1), rest, np.int32)
    for district, table in enumerate(tables):
        for name, value in table.items():
            if (slot := ballot.candidacies.get((district, name))) is not None:
                values[slot] = value
    return values


def _list_ranks(election: Election, ballot: Ballot, ranks: np.ndarray) -> np.ndarray:
    tables = [district.precincts_led for district in election.districts]
    if (led := _by_candidacy(ballot, tables, 0)) is None:
        return ranks
    return np.where(np.array(list(map(bool, tables)))[ballot.districts.contest, None], UNRANKED - led, ranks)


def _everywhere(election: Election, ballot: Ballot, levelled: np.ndarray) -> np.ndarray | None:
    """Neither a draw with no vote somewhere nor a report that leaves a party out may disqualify it."""
    if not any(threshold.in_every_district for threshold in election.rule.thresholds):
        return None
    table = ballot.districts
    stands = (table.votes > 0) & levelled[:, 0]
    on_ballot = np.bincount(table.party, stands, len(ballot.names)) == len(set(table.contest[stands]))
    stood, districts = districts_contested(election)
    stated = {party.id for party in election.parties if party.stands_in is not None}
    in_tables = [0 < stood[name] == districts and name not in stated for name in ballot.names]
    return (on_ballot | in_tables)[table.party, None] | ~levelled


def _regions(election: Election, scopes: Mapping[Scope, Pools]) -> Regions | None:
    if not (seats := election.seat_plan.regions) or (nation := scopes["nation"]).lists is None:
        return None
    lists = group_by(np.searchsorted(nation.party, scopes["region"].party), len(nation.party))
    return Regions(replace(nation, lists=lists), np.array(seats, np.int32)[:, None])


def _second_votes(election: Election, ballot: Ballot) -> SecondVotes | None:
    rule, find = election.rule.compensation, ballot.candidacies.get
    entries = [
        (*slots, votes, district.votes[name])
        for at, district in enumerate(election.districts)
        for independent, table in district.second_votes_of.items()
        for name, votes in table.items()
        if None not in (slots := (find((at, name)), find((at, independent))))
    ]
    if not (entries and rule and rule.sets_aside_second_votes):
        return None
    lists, winners, given, of_list = map(np.array, zip(*entries, strict=True))
    return SecondVotes(
        group_by(lists, len(ballot.districts.party)), winners, given[:, None], of_list[:, None]
    )


def _scopes_of(rule: Rule) -> Iterator[Scope]:
    for threshold in rule.thresholds:
        yield from (hurdle.scope for hurdle in threshold.hurdles)
    if rule.remainders:
        yield "nation"
    if rule.compensation:
        yield rule.compensation.scope
        if rule.compensation.placing == "by-region":
            yield "region"


def _pools(election: Election, ballot: Ballot, scope: Scope) -> Pools:
    table = ballot.districts
    area = np.array(area_numbers(election.districts, scope))
    seats = np.bincount(area, election.seat_plan.weights).astype(np.int32)[:, None]
    hurdles = (hurdle for threshold in election.rule.thresholds for hurdle in threshold.hurdles)
    electors = None
    if any(hurdle.of_electors for hurdle in hurdles):
        electors = np.bincount(area, _electors(election, ballot))[:, None]
    if len(seats) == len(area):
        return Pools(None, groups_of(table), table.party, seats, electors)
    pool = distinct_rows((area[table.contest], table.party))
    example = example_rows(pool)
    areas = group_by(area[table.contest[example]], len(seats))
    return Pools(group_by(pool, len(example)), areas, table.party[example], seats, electors)


def _electors(election: Election, ballot: Ballot) -> np.ndarray:
    if election.turnout_percent:
        return np.bincount(ballot.districts.contest, ballot.districts.votes) * 100 / election.turnout_percent
    if lacking := [at for at, district in enumerate(election.districts) if not district.electors]:
        raise InvalidInput(
            f"districts[{lacking[0]}].electors", "The threshold is a share of them. Give their number."
        )
    return np.array([district.electors for district in election.districts], float)


def _as_one(items: int) -> Groups:
    return group_by(np.zeros(items, int), 1)


def _quota_regions(election: Election, ballot: Ballot) -> Pools | None:
    """A district that names no region is its own."""
    method, table = election.rule.method, ballot.districts
    if method is None or not method.quota.by_region:
        return None
    labels = [district.region or f"\x1f{district.id}" for district in election.districts]
    region = np.unique(labels, return_inverse=True)[1]
    seats = np.bincount(region, election.seat_plan.districts).astype(np.int32)[:, None]
    return Pools(None, group_by(region[table.contest], len(seats)), table.party, seats)


def _sides(election: Election, ballot: Ballot) -> np.ndarray:
    """By party: the first of its national alliance, or itself."""
    side, row = np.arange(len(ballot.names)), {name: at for at, name in enumerate(ballot.names)}
    for alliance in (*election.alliances, *election.districts[0].alliances):
        members = [row[name] for name in alliance if name in row]
        side[members] = min(members, default=0)
    return side


def _coalitions(election: Election, ballot: Ballot, scopes: Mapping[Scope, Pools]) -> Coalitions | None:
    if (rule := election.rule.parallel) is None or rule.alliance_percent is None:
        return None
    party = scopes["nation"].party
    _, first, alliance = np.unique(_sides(election, ballot)[party], return_index=True, return_inverse=True)
    return Coalitions(group_by(alliance, len(first)), first, _as_one(len(party) + len(first)))


def _alliances(election: Election, ballot: Ballot, seats: np.ndarray) -> Pools | None:
    if election.rule.method is None:
        return None
    table = ballot.districts
    leader = np.arange(len(table.party))
    for position, district in enumerate(election.districts):
        for alliance in (*election.alliances, *district.alliances):
            members = [
                ballot.candidacies[position, n] for n in alliance if (position, n) in ballot.candidacies
            ]
            leader[members] = min(members, default=0)
    example, pool = np.unique(leader, return_inverse=True)
    if len(example) == len(leader):
        return None
    areas = group_by(table.contest[example], len(seats))
    return Pools(group_by(pool, len(example)), areas, table.party[example], seats)


def _first_votes(election: Election, ballot: Ballot) -> FirstVotes | None:
    table, rule = ballot.constituencies, election.rule.parallel
    if table is None:
        return None
    can_win, candidacy = ballot.can_win[table.party] & table.real, ballot.first_vote_lists.clip(0)
    allies = lists = part = None
    if rule and rule.joint_candidates and (election.alliances or election.districts[0].alliances):
        side = distinct_rows((table.contest, _sides(election, ballot)[table.party]))
        allies = group_by(side, side.max() + 1)
    if rule and rule.carried_votes != "none":
        lists = group_by(candidacy, len(ballot.districts.party))
        part = _constituency_parts(election, ballot)[table.contest, None]
    return FirstVotes(groups_of(table), table.party, can_win[:, None], candidacy, allies, lists, part)


def _constituency_parts(election: Election, ballot: Ballot) -> np.ndarray:
    """As last time where both were counted, or else equal parts of what the constituencies cover."""
    places = resolve(election).places
    district = np.array([at for at, _ in ballot.constituency_labels])
    votes = np.array([sum(seat.previous.values()) for _, seat in ballot.constituency_labels], float)
    known = np.bincount(district, are_shares(votes) | (votes == 0))[district] == 0
    even = places.in_constituencies[district] / np.bincount(district)[district]
    return np.where(known & places.counted[district], votes / places.size[district], even)


def _open_lists(rule: Rule, ballot: Ballot, alliances: Pools | None) -> OpenLists | None:
    if not ballot.candidates:
        return None
    table = ballot.districts
    candidacy = ballot.candidate_lists
    known = np.bincount(candidacy, minlength=len(table.party)) > 0
    label = np.arange(len(known))
    if alliances and alliances.lists and rule.alliance_split == "candidates":
        pool = alliances.lists.group
        complete = np.bincount(pool, ~known) == 0
        label = np.where(complete[pool], len(known) + pool, label)
    labels, rivalry = np.unique(label[candidacy], return_inverse=True)
    falls_back = rule.method is not None and rule.method.quota.if_none_reach == "top-candidates"
    ranks = [UNRANKED if person.tie_order is None else person.tie_order for _, person in ballot.candidates]
    return OpenLists(
        candidacy=candidacy,
        rank=np.array(ranks, np.int32)[:, None],
        known=known[:, None],
        rivals=group_by(rivalry, len(labels) + 1),
        rivalry=np.where(known, np.searchsorted(labels, label), len(labels)).astype(np.int32),
        districts=group_by(table.contest[candidacy], len(table.order)) if falls_back else None,
    )
