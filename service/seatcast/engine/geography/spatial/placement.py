"""Which parties a spatial model places and where they may go, and so from drawn shares to votes by candidacy.

For each draw, with π the shares of a zone and n_s the size of district s:

1. Names that the model does not place (unpolled, local or tiny ones, and the others) keep their previous map, scaled
   to their share in π. That takes u_s votes of district s.
2. The placed parties' totals v_k in each stratum are their previous votes, scaled to two margins: π in each zone, and
   Σ (n_s − u_s) in each stratum.
3. The urns fill a table V of whole votes, with Σ_k V_sk = n_s − u_s and Σ_s V_sk = v_k.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.codes import distinct_rows, example_rows, sum_by
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree, static
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.categories import REGIONAL_COVERAGE, Categories, area_districts, most_held
from seatcast.engine.geography.spatial.process import BLOCK, SpatialType, UrnProcess, prepare_process
from seatcast.engine.geography.spatial.urn import TINY, round_to_total
from seatcast.engine.geography.support import prepare
from seatcast.engine.geography.zones import ZoneShares, cut_zones
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.places import LARGEST_SHARES, USUAL_TURNOUT
from seatcast.engine.resolved.race import Race, resolve
from seatcast.engine.resolved.stages import Opinion, Spread, Votes

RAKING_ROUNDS = 100
# The share of a party in a district of its own regions where it had no votes, when votes must be divided.
ENTRANT_SHARE = 1e-3
# Nominations divide a stratum if each part has so many districts, and the party leaves out this share of them.
LEAST_STRATUM, MOST_GAPS = 10, 0.25
COST = 40
"""Of a candidacy's draw, against one under swing."""
MOST_ELECTORS = 2 * 10**9
MOST_PLACED = 16
"""Parties that a model places. Its cost grows with their number."""
# A party with less than this share of the nation, and of an average district, wins nowhere however it is packed.
LEAST_NATIONAL, LEAST_OF_DISTRICT = 0.005, 0.2
# A lone district holds all the votes, whatever its size.
LONE_DISTRICT_SIZE = 10**6
_NO_PARTY = re.compile(
    r"(ind|indep|independent|independente|independiente)\.?( ?\d+)?|nota|none of the above"
)


@pytree
class Unplaced:
    """The candidacies that keep their previous map. Values are zero for all the rest."""

    source: Int[np.ndarray, "candidacy"]
    """The row of its share in the table of zones by names, flattened."""
    free: Float[np.ndarray, "candidacy"]
    """Its votes for each unit of that share, once those who hold their support are served."""
    holding: Float[np.ndarray, "candidacy"]
    """Its votes for each unit of the share that goes to those who hold their support."""
    zone: Int[np.ndarray, "candidacy"]
    held: Float[np.ndarray, "zone"]
    """Their previous share, together."""
    most_held: Float[np.ndarray, "zone"]
    """The largest part of the remainder that they may take."""

    def votes(self, shares: Float[Array, "zone name draw"]) -> Float[Array, "candidacy draw"]:
        held = jnp.minimum(self.held[:, None], self.most_held[:, None] * shares[:, -1])
        free = jnp.concatenate([shares[:, :-1], (shares[:, -1] - held)[:, None]], axis=1).reshape(
            -1, shares.shape[-1]
        )
        return free[self.source] * self.free[:, None] + held[self.zone] * self.holding[:, None]


@pytree
class Strata:
    """Turns the shares of the placed parties in each zone into whole votes for each stratum."""

    source: Int[np.ndarray, "party"]
    """Each placed party's row in the opinion."""
    of_district: Int[np.ndarray, "district"]
    zone: Int[np.ndarray, "stratum"]
    previous: Float[np.ndarray, "stratum party"]
    """Previous votes, which divide a party among the strata of one zone. Zero where it does not stand."""
    raked: bool = static()
    """Whether any zone has several strata."""

    @property
    def contested(self) -> Bool[Array, "district"]:
        """Whether any placed party stands there."""
        return jnp.asarray(self.previous).any(1)[self.of_district]

    def set_aside(
        self, wanted: Float[Array, "district"], size: Int[Array, "district"], offset: Float[Array, ""]
    ) -> Int[Array, "district"]:
        """Whole votes for the names that are not placed. What a district cannot hold moves within its zone."""
        zone, most = jnp.asarray(self.zone)[self.of_district], size * self.contested

        def in_zone(values: Array) -> Array:
            return total_by(values, zone, len(size) + 1)[zone]

        fitting = jnp.minimum(wanted, most)
        excess = in_zone(wanted - fitting - (size - most))
        slack = jnp.where(excess > 0, most - fitting, fitting)
        taken = fitting + slack * jnp.clip(excess / jnp.maximum(in_zone(slack), TINY), -1, 1)
        total = jnp.minimum(jnp.round(taken.sum()).astype(np.int32), most.sum())
        return round_to_total(offset, taken, total, most) + size - most

    def totals(
        self, shares: Float[Array, "zone name"], room: Int[Array, "district"], offset: Float[Array, ""]
    ) -> Int[Array, "stratum party"]:
        sizes = total_by(room, self.of_district, len(self.zone))[:, None]
        target, stands = shares[:, self.source][self.zone], self.previous > 0

        def in_zone(split: Array) -> Array:
            return total_by(split * sizes, self.zone, len(shares))[self.zone]

        # A stratum where no party stands has no room either, so any split will do there.
        split = jnp.where(
            stands.any(1, keepdims=True), self.previous if self.raked else (target + 1e-20) * stands, 1
        )
        split /= split.sum(1, keepdims=True)
        if self.raked:
            split = jax.lax.fori_loop(
                0, RAKING_ROUNDS, lambda _, now: scale_shares(now, target, in_zone, 1), split
            )
        return jax.vmap(round_to_total, (None, 0, 0, 0))(offset, split * sizes, sizes[:, 0], sizes * stands)


@pytree
class SpatialSampler:
    zones: ZoneShares
    outside: Float[np.ndarray, "name"]
    """The shares in districts that the opinion does not cover."""
    unplaced: Unplaced
    strata: Strata
    process: UrnProcess
    parameters: Float[np.ndarray, "set parameter"]
    """Each draw takes one row, at random."""
    size: Int[np.ndarray, "district"]
    districts: Contests
    column: Int[np.ndarray, "candidacy"]
    """The placed party or group whose votes it shares."""
    part: Float[np.ndarray, "candidacy"]
    """Its part of those, or zero if it is not placed."""
    weight: Float[np.ndarray, "candidacy"]
    """How much a vote counts in the national share."""
    polled: Int[np.ndarray, "party"]
    """The row of the opinion that is its very share, or -1."""

    def draw(self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]) -> Votes:
        tables, unplaced = jax.lax.optimization_barrier(self.tables(key, shares))
        lists = unplaced + self.part[:, None] * tables[:, self.districts.contest, self.column].T
        totals = total_by(lists * self.weight[:, None], self.districts.party, len(self.polled))
        national = jnp.where(self.polled[:, None] < 0, totals / totals.sum(0), shares[0][self.polled])
        return Votes(national, lists)

    def tables(
        self, key: PRNGKeyArray, shares: Float[Array, "area name draw"]
    ) -> tuple[Int[Array, "draw district party"], Float[Array, "candidacy draw"]]:
        """The placed parties' votes, and everyone else's."""
        chance_key, process_key = jax.random.split(key)
        draws = shares.shape[-1]
        which, district_offset, party_offset = sampling.uniform(chance_key, (3, draws))
        outside = jnp.broadcast_to(self.outside[:, None], shares.shape[1:])
        shares = jnp.concatenate([self.zones.draw(shares), outside[None]])

        unplaced = self.unplaced.votes(shares)
        wanted = total_by(unplaced, self.districts.contest, len(self.size))
        taken = jax.vmap(self.strata.set_aside, (1, None, 0), 1)(
            wanted, jnp.asarray(self.size), district_offset
        )
        # Where no party is placed, those who stand fill the district. Elsewhere a surplus goes to the others.
        scale = taken / jnp.maximum(wanted, 1e-20)
        scale = jnp.where(self.strata.contested[:, None], jnp.minimum(scale, 1), scale)
        is_others = self.districts.real & (self.districts.party == len(self.polled) - 1)
        surplus = jnp.maximum(taken - scale * wanted, 0)
        unplaced = (
            unplaced * scale[self.districts.contest] + is_others[:, None] * surplus[self.districts.contest]
        )

        room = self.size - taken.T
        totals = jax.vmap(self.strata.totals, (2, 0, 0))(shares, room, party_offset)
        parameters = jnp.asarray(self.parameters)[(which * len(self.parameters)).astype(np.int32)]
        return self.process.draw(process_key, parameters, room, totals), unplaced


def district_sizes(
    race: Race, wanted: Bool[np.ndarray, "district"] | bool = True
) -> Int[np.ndarray, "district"]:
    """The urns hold whole voters, and the fewer they are, the more is left to chance. Zero where not `wanted`."""
    places = race.places
    if len(places.size) == 1 and places.size[0] <= LARGEST_SHARES:
        sizes = np.array([LONE_DISTRICT_SIZE])
    elif places.in_voters:
        # With no turnout to go by, the paper's electors all vote.
        sizes = places.size / (1 if places.counted.any() else USUAL_TURNOUT)
    else:
        sizes = np.array([sum(table.values()) for table in race.past.given])
    sizes = np.rint(sizes) * wanted
    if (unknown := (sizes < 2) & wanted).any():
        at = unknown.argmax()
        raise InvalidInput(
            f"districts[{at}].electors",
            f"A spatial model needs the size of {race.election.districts[at].id}. Give its `votes` as counts, or "
            "its `electors`.",
        )
    if sizes.sum() > MOST_ELECTORS:
        raise InvalidInput(
            "districts",
            f"The districts hold {sizes.sum():,.0f} votes. A spatial model takes at most {MOST_ELECTORS:,}.",
        )
    return sizes.astype(np.int32)


def warn_of_shares(size: float) -> tuple[Notice, ...]:
    return (notice("districts_of_100_voters"),) if abs(size - 100) <= 2 else ()


def choose_placed(
    election: Election, names: Sequence[str], shares: Float[np.ndarray, "name"]
) -> Int[np.ndarray, "placed"]:
    """The positions of the parties and groups that the model places, in the order given.

    Labels for independents and for none of the above are left out: placed, they would become a movement.
    """
    able = np.array(
        [election.roster.can_win(name) and not _NO_PARTY.fullmatch(fold(name)) for name in names], bool
    )
    least = min(LEAST_NATIONAL, LEAST_OF_DISTRICT / len(election.districts))
    eligible = np.flatnonzero(able & (shares >= least))
    return np.sort(eligible[np.argsort(-shares[eligible], kind="stable")[:MOST_PLACED]])


def contestable(
    race: Race, party: str, present: Bool[np.ndarray, "district"]
) -> Bool[np.ndarray, "district"]:
    """Where a party is placed: as nominations and `stands_in` say, or else in the regions where it is `present`."""
    region = race.places.region
    # Where no regions are named, a party that contested few districts has only those to call its own.
    if region.any() or present.mean() >= REGIONAL_COVERAGE:
        present = np.isin(region, region[present])
    return np.where(race.past.settled(party), race.past.party_stands(party), present)


def stratify(
    race: Race, zone: Int[np.ndarray, "district"], stands: Bool[np.ndarray, "district party"]
) -> Int[np.ndarray, "district"]:
    """A number that each district shares with those of the same zone where the same parties stand.

    Nominations differ from seat to seat, and a district alone would leave nothing to chance. So they divide a
    region only into large parts, and are otherwise gaps in a stratum.
    """
    region, nominated = distinct_rows([zone, race.places.region]), race.past.nominated[:, None]
    in_region = sum_by(1.0 * stands, (region, region.max() + 1))[region] > 0
    stratum = distinct_rows(
        [zone, np.sign(stands.sum(1)), *np.where(nominated, in_region, stands).T.astype(int)]
    )
    for column in stands.T:
        districts, present = np.bincount(stratum), np.bincount(stratum, column)
        divided = (present >= LEAST_STRATUM) & (
            districts - present >= np.maximum(LEAST_STRATUM, MOST_GAPS * districts)
        )
        stratum = distinct_rows([stratum, column * divided[stratum]])
    return stratum


def placed_rows(election: Election, opinion: Opinion) -> Int[np.ndarray, "placed"]:
    """The rows of the opinion whose votes the model places."""
    rows = choose_placed(election, opinion.names[:-1], opinion.mean[0, :-1])
    if not len(rows):
        raise InvalidInput("geography", "No party that can win has enough support to be placed. Use `swing`.")
    return rows


def place_parties(
    election: Election,
    opinion: Opinion,
    kind: SpatialType,
    batch: int,
    parameters: Float[np.ndarray, "set parameter"],
) -> Spread:
    size, rows = district_sizes(resolve(election)), placed_rows(election, opinion)
    as_polled, categories = prepare(election, opinion)
    baseline = replace(as_polled, size=size.astype(float))
    zones = cut_zones(election, opinion, baseline, categories)

    is_placed = np.isin(categories.source, rows)
    members = np.flatnonzero(is_placed).tolist()
    columns = np.searchsorted(rows, categories.source[members])
    maps = {baseline.names[row]: _placed_map(election, baseline, row) for row in members}
    together = sum_by(np.array(list(maps.values())), (columns, len(rows))).T
    strata = _strata(resolve(election), rows, zones.of_district, together * size[:, None])

    is_unplaced = ~is_placed[baseline.party]
    tables = baseline.tables(baseline.share, is_unplaced)
    growth = opinion.mean[0, rows] / np.average(together, 0, size).clip(TINY)
    for (name, shares), own in zip(maps.items(), columns, strict=True):
        for district in np.flatnonzero(shares):
            tables[district][name] = shares[district] * growth[own] * size[district]
    ballot = lay_out(election, tables, opinion.blank_ratio)
    column, part = _divide_columns(ballot, maps, columns, together)

    zone = zones.of_district[baseline.district]
    previous = np.zeros((len(zones.size) + 1, len(opinion.names)))
    np.add.at(previous, (zone, categories.source[baseline.party]), baseline.share * baseline.weight)
    # A survey frame sizes its areas itself, and the national shares stay the model's own.
    weight = np.ones(len(size)) if opinion.weights is None else as_polled.size / size
    process = prepare_process(kind, size, strata.of_district, batch, together > 0)
    exact = zones.national and not strata.raked and process.stands is None
    as_drawn = {opinion.names[row]: row for row in rows if exact}
    sampler = SpatialSampler(
        zones=zones.sampler,
        outside=(previous[-1] / max(previous[-1].sum(), TINY)).astype(np.float32),
        unplaced=_unplaced(ballot, baseline, categories, zone, previous, is_unplaced),
        strata=strata,
        process=process,
        parameters=parameters.astype(np.float32),
        size=size,
        districts=ballot.districts,
        column=column,
        part=part,
        weight=weight[ballot.districts.contest].astype(np.float32),
        polled=np.array([as_drawn.get(name, -1) for name in ballot.names], np.int32),
    )
    warnings = (
        categories.warnings + warn_of_shares(size.mean()) + _warn(election, opinion, rows, strata.of_district)
    )
    return Spread(ballot=ballot, sampler=sampler, block=BLOCK, cost=COST, warnings=warnings)


def _strata(
    race: Race,
    rows: Int[np.ndarray, "party"],
    zone: Int[np.ndarray, "district"],
    previous: Float[np.ndarray, "district party"],
) -> Strata:
    stratum = stratify(race, zone, previous > 0)
    zone_of = zone[example_rows(stratum)]
    return Strata(
        source=rows.astype(np.int32),
        of_district=stratum.astype(np.int32),
        zone=zone_of.astype(np.int32),
        previous=sum_by(previous, (stratum, len(zone_of))).astype(np.float32),
        raked=len(set(zone_of)) < len(zone_of),
    )


def _divide_columns(
    ballot: Ballot, maps: dict[str, np.ndarray], columns: np.ndarray, together: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By candidacy: its column of the model's table, and its part of it. Only a group's members share one."""
    candidacies = len(ballot.districts.party)
    column, part = np.zeros(candidacies, np.int32), np.zeros(candidacies, np.float32)
    for (name, shares), own in zip(maps.items(), columns, strict=True):
        districts = np.flatnonzero(shares)
        slots = [ballot.candidacies[district, name] for district in districts.tolist()]
        column[slots], part[slots] = own, shares[districts] / together[districts, own]
    return column, part


def _placed_map(election: Election, baseline: Baseline, row: int) -> np.ndarray:
    """By district: a party's previous share, above zero wherever it may be placed."""
    shares = np.zeros(len(baseline.size))
    shares[baseline.district[baseline.party == row]] = baseline.share[baseline.party == row]
    return np.maximum(shares, ENTRANT_SHARE) * contestable(resolve(election), baseline.names[row], shares > 0)


def _unplaced(
    ballot: Ballot,
    baseline: Baseline,
    categories: Categories,
    zone: np.ndarray,
    previous: np.ndarray,
    is_unplaced: np.ndarray,
) -> Unplaced:
    """`zone` and `is_unplaced` are by the baseline's candidacy, and `previous` holds votes by zone and name."""
    votes, source, size = baseline.share * baseline.weight, categories.source[baseline.party], previous.sum(1)
    held = np.bincount(zone, votes * categories.held, len(previous))
    free = previous.copy()
    free[:, -1] -= held
    places = zip(baseline.district[is_unplaced].tolist(), baseline.party[is_unplaced].tolist(), strict=True)
    slots = [ballot.candidacies[district, baseline.names[row]] for district, row in places]

    def by_slot(values: np.ndarray, dtype: type) -> np.ndarray:
        spread: np.ndarray = np.zeros(len(ballot.districts.party), dtype)
        spread[slots] = values[is_unplaced]
        return spread

    return Unplaced(
        source=by_slot(zone * previous.shape[1] + source, np.int32),
        free=by_slot(~categories.held * votes * size[zone] / free[zone, source].clip(TINY), np.float32),
        holding=by_slot(categories.held * votes * size[zone] / held[zone].clip(TINY), np.float32),
        zone=by_slot(zone, np.int32),
        held=(held / size.clip(TINY)).astype(np.float32),
        most_held=most_held(held, free[:, -1]).astype(np.float32),
    )


def _warn(election: Election, opinion: Opinion, rows: np.ndarray, stratum: np.ndarray) -> tuple[Notice, ...]:
    warnings = []
    names, shares = opinion.names[:-1], opinion.mean[0]
    left_out = [
        row
        for row, name in enumerate(names)
        if row not in rows and shares[row] and election.roster.can_win(name)
    ]
    if left_out:
        warnings.append(
            notice("parties_not_placed", parties=[names[row] for row in left_out], most=MOST_PLACED)
        )
    covered = set().union(*area_districts(election, opinion))
    if outside := [d.region or d.id for at, d in enumerate(election.districts) if at not in covered]:
        warnings.append(notice("unpolled_areas_keep_shares", areas=list(dict.fromkeys(outside))))
    alone = np.bincount(stratum)[stratum] == 1
    if len(alone) > 1 and alone.mean() > 0.5:
        warnings.append(notice("districts_alone", districts=alone.sum()))
    return tuple(warnings)
