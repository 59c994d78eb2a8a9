"""An election on new boundaries: its districts, and whatever names them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seatcast.engine.declared.election import District, Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve
from seatcast.features.boundaries.notional import Pieces, Table, notional_shares
from seatcast.reading.limits import check_size
from seatcast.reading.overlaps import Overlap
from seatcast.reading.vocabulary import INDEPENDENT

VOTE_FIELDS = ("votes", "earlier_votes", "lean")
MAX_MOVED_FIGURES = 1_000_000
_OF_THE_OLD_CONTEST = ("standing", "incumbent", "candidates", "list_lengths", "alliances")


def redraw(election: Election, overlaps: Sequence[Overlap], plain: bool) -> tuple[Election, list[str]]:
    """With notes on what was done. A district that no overlap starts from keeps all its voters."""
    election, named = election.canonical, {one.old for one in overlaps}
    old = election.districts
    overlaps = [*overlaps, *(Overlap(one.id, one.id, 1) for one in old if one.id not in named)]
    position = {district.id: at for at, district in enumerate(old)}
    number = {id: at for at, id in enumerate(dict.fromkeys(one.new for one in overlaps))}
    rows = ((position[one.old], number[one.new], one.part) for one in overlaps)
    pieces = Pieces(*map(np.array, zip(*rows, strict=True)))
    figures = (len(getattr(old[at], field)) for at in pieces.old for field in (*VOTE_FIELDS, "attributes"))
    check_size(sum(figures), MAX_MOVED_FIGURES, "figures to move")
    weight = pieces.part * resolve(election).places.size[pieces.old]
    parts: dict[str, list[tuple[District, Overlap, float]]] = defaultdict(list)
    for piece in np.argsort(-weight, kind="stable").tolist():
        parts[overlaps[piece].new].append((old[pieces.old[piece]], overlaps[piece], weight[piece]))
    moved = {field: _moved(election, field, pieces, plain) for field in VOTE_FIELDS}
    kept = {id for id, own in parts.items() if len(own) == 1 and own[0][1].part == 1}
    districts = []
    for id, at in number.items():
        votes: dict[str, Any] = {field: tables.get(at, {}) for field, tables in moved.items()}
        district = _renamed(parts[id][0][0], id) if id in kept else replace(_merged(id, parts[id]), **votes)
        given = {
            field: getattr(one, field)
            for _, one, _ in parts[id]
            for field in ("seats", "region")
            if getattr(one, field)
        }
        districts.append(replace(district, **given))
    changed = {one.id: one for id, own in parts.items() if id not in kept for one, *_ in own}.values()
    notes = [f"{len(number) - len(kept):,} of {len(number):,} districts have new boundaries."]
    if lost := [f"`{field}`" for field in _OF_THE_OLD_CONTEST if any(getattr(one, field) for one in changed)]:
        notes.append(f"They are new contests, so they have no {listed(lost)}. Send these again.")
    successors: dict[str, list[str]] = {district.id: [] for district in old}
    for id, own in parts.items():
        successors[own[0][0].id].append(id)
    return _with_districts(election, tuple(districts), successors), notes


def _moved(election: Election, field: str, pieces: Pieces, plain: bool) -> dict[int, Table]:
    """Counts stay counts, and shares become percent."""
    tables = [getattr(district, field) for district in election.districts]
    places, totals = resolve(election).places, np.array([sum(table.values()) for table in tables], float)
    counted = (totals > 0) & ~are_shares(totals, places.electors)
    size = np.where(counted, totals, places.size)
    shares = notional_shares(pieces, tables, size, None if plain else _person_test(election, field))
    total = np.bincount(pieces.new, pieces.part * size[pieces.old])
    in_counts = np.bincount(pieces.new, counted[pieces.old]) > 0
    whole, digits = np.where(in_counts, total, 100).tolist(), np.where(in_counts, 0, 2).tolist()
    return {
        new: {name: round(share * whole[new], digits[new]) for name, share in table.items()}
        for new, table in shares.items()
    }


def _person_test(election: Election, field: str) -> Callable[[int, str], bool]:
    stood = Counter(
        name for one in election.districts for name, votes in getattr(one, field).items() if votes
    )
    individuals = {party.id for party in election.parties if party.individual}
    local = {name for name in stood if election.can_win(name) and not election.roster.heirs(name)}
    persons = individuals | {
        name for name in local if INDEPENDENT.search(name.split(" (")[0].rstrip(" 0123456789"))
    }
    return lambda at, name: (
        name in persons or (name in local and stood[name] == 1 and election.districts[at].seats == 1)
    )


def _renamed(district: District, id: str) -> District:
    return district if id == district.id else replace(district, id=id, name=None)


def _merged(id: str, parts: list[tuple[District, Overlap, float]]) -> District:
    """All but its votes, from its pieces, the largest first."""
    main = parts[0][0]
    if mixed := next((one.id for one, *_ in parts if one.constituency_count), None):
        raise InvalidInput(
            "old_district", f"{mixed} has constituencies, which cannot be divided. Leave it out."
        )
    if any(one.seats != 1 for one, *_ in parts) and not any(overlap.seats for _, overlap, _ in parts):
        raise InvalidInput("seats", f"How many seats has {id}? Add a `seats` column, for the new districts.")
    sums: Counter[str] = Counter()
    known: Counter[str] = Counter()
    for one, _, weight in parts:
        sums.update({name: value * weight for name, value in one.attributes.items()})
        known.update(dict.fromkeys(one.attributes, weight))
    electors = sum(overlap.part * (one.electors or np.nan) for one, overlap, _ in parts)
    same = next((one for one, *_ in parts if one.id == id), None)
    return District(
        id=id,
        seats=1,
        name=same.name if same else None,
        aliases=same.aliases if same else (),
        region=main.region,
        levelled=main.levelled,
        electors=None if np.isnan(electors) else round(electors),
        blank=round(sum(overlap.part * one.blank for one, overlap, _ in parts), 2),
        attributes={name: float(f"{sums[name] / known[name]:.6g}") for name in sums},
    )


def _with_districts(
    election: Election, districts: tuple[District, ...], successors: dict[str, list[str]]
) -> Election:
    """In lists of areas, an old district gives way to those that are mostly made of it."""
    regions = {*election.regions, *election.region_spellings.values()}

    def areas(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(new for name in names for new in ([name] if name in regions else successors[name]))

    return replace(
        election,
        districts=districts,
        parties=tuple(
            replace(one, stands_in=one.stands_in and areas(one.stands_in)) for one in election.parties
        ),
        regions={name: areas(members) for name, members in election.regions.items()},
    )
