"""Results by county and mode of voting, set beside the previous ones, and how many votes each still has to count."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from seatcast.engine.declared.names import fold
from seatcast.engine.errors import unknown

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District, Election
    from seatcast.engine.resolved.results import Report

Place = tuple[str | None, str | None]
"""A county and a mode. Either may be missing."""
MODE_MARK = " | "
# Where it is not known what else is to report, at least this part of the votes is taken to be out.
LEAST_OUT = 0.04
# However many voted by the other modes, one that has not reported keeps this part of its votes.
LEAST_OF_MODE = 0.25
MOST_TURNOUT_CHANGE, MOST_MODE_CHANGE = 2.0, 20.0


@dataclass
class Cell:
    county: str | None
    mode: str | None
    previous: Counter[str] = field(default_factory=Counter)
    votes: Counter[str] = field(default_factory=Counter)
    remaining: float = 0
    """The votes expected still to come."""

    @property
    def total(self) -> float:
        return self.votes.total()


def reports_by_county(election: Election) -> bool:
    """Whether a place within a district is a county or a mode. In a mixed system it is a constituency."""
    rule = election.rule
    if rule.constituencies or rule.transfers_votes:
        return False
    return rule.office is not None or election.has_counties


def place_label(county: str | None, mode: str | None) -> str | None:
    """As the table of results names a place within a district."""
    return f"{county or ''}{MODE_MARK}{mode}".strip() if mode else county


def county_and_mode(label: str) -> Place:
    county, _, mode = label.partition(MODE_MARK.strip())
    return county.strip() or None, mode.strip() or None


@lru_cache(maxsize=2**14)
def place_key(label: str) -> str:
    """`St. Mary's County` is `stmarys`, and `Doña Ana` is `donaana`."""
    letters = re.sub(r"[.'’\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(label)))
    plain = " ".join(re.sub(r"[-_/]", " ", letters).split())
    return re.sub(r"^saint ", "st ", re.sub(r" (county|parish|borough)$", "", plain)).replace(" ", "")


def lay_cells(district: District, reports: Mapping[Place, Report], size: float) -> list[Cell]:
    """As finely as the results and the previous ones both go. `size` is the district's previous valid vote."""
    reports = {place: report for place, report in reports.items() if report.total}
    known = {place_key(county.id): county.id for county in district.counties}
    for county, _ in reports:
        if county and known and place_key(county) not in known:
            raise unknown("results.county", f"county of {district.id}:", county, known.values())
    modes = {county.mode and place_key(county.mode) for county in district.counties}
    by_county = bool(known) and all(county for county, _ in reports)
    by_mode = (
        bool(modes) and None not in modes and all(mode and place_key(mode) in modes for _, mode in reports)
    )
    cells: dict[Place, Cell] = {}

    def cell_of(county: str | None, mode: str | None) -> Cell:
        key = (
            place_key(county) if county and by_county else None,
            place_key(mode) if mode and by_mode else None,
        )
        return cells.get(key) or cells.setdefault(key, Cell(*key))

    for one in district.counties if by_county or by_mode else ():
        cell_of(one.id, one.mode).previous.update(one.votes)
    in_part = set()
    for (county, mode), report in reports.items():
        cell = cell_of(county, mode)
        cell.votes.update(report.votes)
        cell.remaining += report.total * (1 / report.counted - 1)
        if (county and not by_county) or (mode and not by_mode):
            in_part.add((cell.county, cell.mode))
    whole = [cell for place, cell in cells.items() if cell.total and place not in in_part]
    if by_mode:
        whole = [
            cell
            for inside in _by_county(cells.values())
            if all(one.total for one in inside)
            for cell in inside
        ]
    # Previous votes that lack a main party's say nothing of the change in turnout.
    before: Counter[str] = Counter()
    for cell in cells.values():
        before.update(cell.previous)
    main = [name for name, votes in before.most_common(2) if votes]
    change = _turnout_change(cell for cell in whole if all(cell.previous[name] for name in main))
    for place, cell in cells.items():
        usual = change * (cell.previous.total() or size * (len(cells) == 1))
        if place in in_part:
            cell.remaining = max(cell.remaining, usual - cell.total, LEAST_OUT * cell.total)
        elif not cell.total:
            cell.remaining = usual
    if by_mode:
        _share_out_modes(list(cells.values()), change)
    return list(cells.values())


def _by_county(cells: Iterable[Cell]) -> list[list[Cell]]:
    counties = defaultdict(list)
    for cell in cells:
        counties[cell.county].append(cell)
    return list(counties.values())


def _turnout_change(cells: Iterable[Cell], most: float = MOST_TURNOUT_CHANGE) -> float:
    pairs = [(cell.total + cell.remaining, cell.previous.total()) for cell in cells if cell.previous.total()]
    if not pairs:
        return 1
    now, before = map(sum, zip(*pairs, strict=True))
    return min(max(1 + (now / before - 1) * len(pairs) / (len(pairs) + 0.1), 1 / most), most)


def _share_out_modes(cells: list[Cell], change: float) -> None:
    """A mode grows as it has where it has reported, and at the cost of the others, sooner than by more voters."""
    reported = defaultdict(list)
    for cell in (cell for cell in cells if cell.total):
        reported[cell.mode].append(cell)
    growth = {mode: _turnout_change(inside, MOST_MODE_CHANGE) for mode, inside in reported.items()}
    for county in _by_county(cells):
        for cell in county:
            if not cell.total and cell.mode in growth:
                cell.remaining = growth[cell.mode] * cell.previous.total()
        unseen = [cell for cell in county if cell.mode not in growth]
        if usual := sum(cell.remaining for cell in unseen):
            left = usual + sum(
                change * cell.previous.total() - cell.total - cell.remaining for cell in county
            )
            for cell in unseen:
                cell.remaining *= max(left / usual, LEAST_OF_MODE)
