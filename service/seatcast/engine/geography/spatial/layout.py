"""Lays an election out for a spatial model, on the host."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.blocs import Blocs, most_held
from seatcast.engine.geography.spatial import country
from seatcast.engine.geography.spatial.process import Kind, lay_process
from seatcast.engine.geography.spatial.sampler import Kept, Pools, SpatialSampler
from seatcast.engine.geography.spatial.urn import TINY
from seatcast.engine.geography.support import area_districts, prepare
from seatcast.engine.geography.tiers import lay_tiers
from seatcast.engine.geography.zones import cut_zones
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.ballot import Ballot, lay_out
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.stages import Opinion

# The share of a party in a district of its own regions where it had no votes, when votes must be divided.
ENTRANT_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Layout:
    ballot: Ballot
    sampler: SpatialSampler
    warnings: tuple[Notice, ...]


def placed_rows(election: Election, opinion: Opinion) -> np.ndarray:
    """The rows of the opinion whose votes the model places."""
    rows = country.choose_placed(election, opinion.names[:-1], opinion.mean[0, :-1])
    if not len(rows):
        raise InvalidInput("geography", "No party that can win has enough support to be placed. Use `swing`.")
    return rows


def lay_country(
    election: Election, opinion: Opinion, kind: Kind, batch: int, parameters: np.ndarray
) -> Layout:
    size, rows = country.district_sizes(election), placed_rows(election, opinion)
    as_polled, blocs = prepare(election, opinion)
    baseline = replace(as_polled, size=size.astype(float))
    zones = cut_zones(election, opinion, baseline, blocs)

    is_placed = np.isin(blocs.source, rows)
    members = np.flatnonzero(is_placed).tolist()
    columns = np.searchsorted(rows, blocs.source[members])
    maps = {baseline.names[row]: _placed_map(election, baseline, row) for row in members}
    together = country.sum_by(columns, np.array(list(maps.values()))).T
    pools = _lay_pools(rows, zones.of_district, together * size[:, None])

    is_kept = ~is_placed[baseline.party]
    tables = baseline.tables(baseline.share, is_kept)
    for name, shares in maps.items():
        for district in np.flatnonzero(shares):
            tables[district][name] = shares[district] * size[district]
    ballot = lay_out(election, tables, opinion.blank_ratio)
    column, part = _divide_columns(ballot, maps, columns, together)

    zone = zones.of_district[baseline.district]
    previous = np.zeros((len(zones.size) + 1, len(opinion.names)))
    np.add.at(previous, (zone, blocs.source[baseline.party]), baseline.share * baseline.weight)
    # A survey frame sizes its areas itself, and the national shares stay the model's own.
    weight = np.ones(len(size)) if opinion.weights is None else as_polled.size / size
    as_drawn = {opinion.names[row]: row for row in rows if zones.national and not pools.raked}
    sampler = SpatialSampler(
        zones=zones.sampler,
        outside=(previous[-1] / max(previous[-1].sum(), TINY)).astype(np.float32),
        kept=_keep(ballot, baseline, blocs, zone, previous, is_kept),
        pools=pools,
        process=lay_process(kind, size, pools.cell_of, batch),
        parameters=parameters.astype(np.float32),
        size=size,
        districts=ballot.districts,
        column=column,
        part=part,
        weight=weight[ballot.districts.contest].astype(np.float32),
        polled=np.array([as_drawn.get(name, -1) for name in ballot.names], np.int32),
        tiers=lay_tiers(election, ballot),
    )
    warnings = blocs.warnings + country.warn_of_shares(size) + _warn(election, opinion, rows, pools.cell_of)
    return Layout(ballot, sampler, warnings)


def _lay_pools(rows: np.ndarray, zone: np.ndarray, previous: np.ndarray) -> Pools:
    """`zone` is by district, and `previous` holds votes by district and placed party."""
    cell_of = country.cut_cells(zone, previous > 0)
    zone_of = zone[np.unique(cell_of, return_index=True)[1]]
    return Pools(
        source=rows.astype(np.int32),
        cell_of=cell_of.astype(np.int32),
        zone_of=zone_of.astype(np.int32),
        start=country.sum_by(cell_of, previous).astype(np.float32),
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
    return np.maximum(shares, ENTRANT_SHARE) * country.reach(election, row, shares > 0)


def _keep(
    ballot: Ballot,
    baseline: Baseline,
    blocs: Blocs,
    zone: np.ndarray,
    previous: np.ndarray,
    is_kept: np.ndarray,
) -> Kept:
    """`zone` and `is_kept` are by the baseline's candidacy, and `previous` holds votes by zone and name."""
    votes, source, size = baseline.share * baseline.weight, blocs.source[baseline.party], previous.sum(1)
    held = np.bincount(zone, votes * blocs.held, len(previous))
    free = previous.copy()
    free[:, -1] -= held
    places = zip(baseline.district[is_kept].tolist(), baseline.party[is_kept].tolist(), strict=True)
    slots = [ballot.candidacies[district, baseline.names[row]] for district, row in places]

    def by_slot(values: np.ndarray, dtype: type) -> np.ndarray:
        spread: np.ndarray = np.zeros(len(ballot.districts.party), dtype)
        spread[slots] = values[is_kept]
        return spread

    return Kept(
        source=by_slot(zone * previous.shape[1] + source, np.int32),
        free=by_slot(~blocs.held * votes * size[zone] / free[zone, source].clip(TINY), np.float32),
        holding=by_slot(blocs.held * votes * size[zone] / held[zone].clip(TINY), np.float32),
        zone=by_slot(zone, np.int32),
        held=(held / size.clip(TINY)).astype(np.float32),
        most_held=most_held(held, free[:, -1]).astype(np.float32),
    )


def _warn(election: Election, opinion: Opinion, rows: np.ndarray, cell_of: np.ndarray) -> tuple[Notice, ...]:
    warnings = []
    names, shares = opinion.names[:-1], opinion.mean[0]
    left_out = [
        row for row, name in enumerate(names) if row not in rows and shares[row] and election.can_win(name)
    ]
    if left_out:
        warnings.append(
            notice("parties_not_placed", parties=[names[row] for row in left_out], most=country.MOST_PLACED)
        )
    covered = set().union(*area_districts(election, opinion))
    if outside := [d.region or d.id for at, d in enumerate(election.districts) if at not in covered]:
        warnings.append(notice("unpolled_areas_keep_shares", areas=list(dict.fromkeys(outside))))
    alone = np.bincount(cell_of)[cell_of] == 1
    if len(alone) > 1 and alone.mean() > 0.5:
        warnings.append(notice("districts_alone", districts=alone.sum()))
    return tuple(warnings)
