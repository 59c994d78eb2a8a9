"""Which columns name the district and the party, and which holds the votes, whatever their headers say."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.reading.blocks import stack_blocks, stack_districts
from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, count_alike, first_alike
from seatcast.reading.headers import (
    Fields,
    assign,
    headers_seen,
    ignores_the_rest,
    leave_out,
    reassign,
    require,
    spelling,
    without_footnotes,
)
from seatcast.reading.labels import finder, read_labels, state_of
from seatcast.reading.numbers import is_numeric
from seatcast.reading.parties import Identify, has_party_columns, likely_parties, party_column_by_cells
from seatcast.reading.repeats import ask_about_contests
from seatcast.reading.sheet_as_csv import ALL_SHEETS
from seatcast.reading.table import Table
from seatcast.reading.tally import UNDECLARED
from seatcast.reading.vocabulary import (
    CANDIDATE_WORDS,
    CONTEST,
    DISTRICT,
    PARTY_WORDS,
    REGION,
    mentions,
)

MOST_SEARCHED = 40


def district_finder(election: Election) -> Callable[[str], str | None]:
    @cache
    def by_name() -> tuple[Callable[[str], str | None], dict[str, str | None]]:
        ids: dict[str, str | None] = {}
        for district in election.districts:
            for name in filter(None, {district.name, *district.aliases}):
                ids[name] = None if name in ids else district.id
        # A state's only district is numbered 0 or 1, or is at large.
        states = {one.id: state for one in election.districts if (state := state_of(one.id)) != one.id}
        sizes = Counter(states.values())
        for id, state in states.items():
            if sizes[state] == 1 and re.search(r"\D0*[01]$|AL$", id):
                ids = {f"{state}-{number}": id for number in ("0", "1", "AL", "at large")} | ids
        return finder(ids), ids

    def find(text: str) -> str | None:
        if id := by_id(text):
            return id
        named, ids = by_name()
        return ids.get(named(text) or "")

    by_id = finder(district.id for district in election.districts)
    return find


def find_roles(
    table: Table, fields: Fields, election: Election, identify: Identify, *, new_districts: bool
) -> dict[str, Column]:
    """As `assign`, but cells that name the election's own districts and parties count for more than a header."""
    _ask_for_all_sheets(table, election)
    stack_blocks(table, identify, "votes")
    stack_districts(table, identify, district_finder(election))
    found = assign(table, fields, identify)
    wide = has_party_columns(table, identify)
    chosen = _district_by_cells(table, found, election, identify, new_districts)
    district = chosen[0] if chosen else found.get("district")
    repeats = district is None or count_alike(district.codes, *(one.codes for one in chosen)) < len(table)
    party = party_column_by_cells(table, found, identify) if repeats and not wide else None
    shown = dict.fromkeys(chosen, "district") | ({party: "party"} if party else {})
    found = reassign(table, found, shown, fields, identify)
    if wide and "party" in found and not found["party"].mapped_to:
        leave_out(found, "party", "Each party has a column of its own.")
    if not wide and repeats and ("party" not in found or _names_people(found["party"], identify)):
        _ask_for_party(table, election, found.get("party"))
    if new_districts and not chosen:
        _ask_for_finer_district(table, found, election)
    if "district" not in found and not _is_of_one_district(found, election, wide, new_districts):
        _ask_for_district(table, found, identify)
    table.settle()
    return found


def _ask_for_all_sheets(table: Table, election: Election) -> None:
    """A workbook may have a sheet for each district or region."""
    if others := table.source.other_sheets:
        known, own = district_finder(election), table.source.sheet
        texts = [
            set(one.texts[:5000].to_pylist()) for one in table.columns[:MOST_SEARCHED] if not is_numeric(one)
        ]
        places = {known(name) or election.area_id(name) for name in others} - {None}
        if {own} in texts or places - {
            known(text) or election.area_id(text) for some in texts for text in some
        }:
            raise table.unclear(
                "sheet", "The sheets are named after places. Are all to be read?", sheet=ALL_SHEETS
            )


def _is_of_one_district(
    found: dict[str, Column], election: Election, wide: bool, new_districts: bool
) -> bool:
    if len(election.districts) > 1:
        return False
    if "party" not in found:
        return wide and (not new_districts or (election.districts[0].seats > 1 and "seats" not in found))
    once_each = len(found["party"].texts) == len(found["party"].codes)
    return once_each or not new_districts or election.districts[0].seats > 1


def _district_by_cells(
    table: Table, found: dict[str, Column], election: Election, identify: Identify, new_districts: bool
) -> list[Column]:
    """The column, or the two, that name the election's districts, if the one that the header suggests does not."""
    known, current = cache(district_finder(election)), found.get("district")

    def named(texts: list[str]) -> float:
        ids = set(map(known, texts)) - {None}
        # Rows' numbers hold every district's too, and many more.
        score = len(ids) - (len(texts) > 2 * len(ids)) / 2
        return score if 2 * len(ids) > min(len(texts), len(election.districts)) else 0

    def by_cells(*columns: Column) -> float:
        rows = np.unique(first_alike(*(column.codes for column in columns)))[:5000].tolist()
        return named(["-".join(column.text(row) for column in columns) for row in rows])

    if current and (current.mapped_to or any(map(known, current.texts[:5000].to_pylist()))):
        return []
    free = [
        column
        for column in table.columns
        if not (column.mapped_to or column.note or identify(column.name))
        and column.read_as in (None, "district", "name", "region")
    ][: 0 if ignores_the_rest(table) or election.party_ids == UNDECLARED else MOST_SEARCHED]
    states = {spelling(state_of(one.id)) for one in election.districts if state_of(one.id) != one.id}
    of_states = [one for one in free if states & set(map(spelling, one.texts[:200].to_pylist()))][:3]
    ways: list[tuple[Column, ...]] = [
        (one, other)
        for one in free
        for other in free
        if one is not other and len(one.texts) <= 200 and (other is current or one in of_states)
    ]
    if not (current and new_districts and fold(current.header) in ("district", "id")):
        ways += [(column,) for column in free]
    scores = [(by_cells(*way), not is_numeric(way[0]), -len(way)) for way in ways]
    if not scores or not max(scores)[0]:
        return []
    best = list(ways[scores.index(max(scores))])
    if not max(scores)[1] or (len(best) > 1 and best[1] is not current):
        message = "Its cells fit the election's districts. Is it the district, or a part of its id?"
        raise table.unclear(best[0], message, column=[table.entry(one, "district") for one in best])
    return best


def _ask_for_finer_district(table: Table, found: dict[str, Column], election: Election) -> None:
    """A province is the district only where nothing smaller is."""
    current = found.get("district")
    if not current or current.mapped_to or not mentions(current.header, REGION):
        return
    for column in table.unread if not current.each(district_finder(election), bool).any() else ():
        finer = len(column.texts) > len(current.texts) and not column.mapped_to
        if finer and mentions(column.header, ("district", "constituency", "riding", "division")):
            message = f"It divides {current.label}. Is it the district?"
            raise table.unclear(column, message, column=[table.entry(column, "district")])


def _names_people(column: Column, identify: Identify) -> bool:
    """A `candidate` column stands in for the parties only where no other holds them."""
    return mentions(column.name, CANDIDATE_WORDS) and not any(map(identify, column.texts[:2000].to_pylist()))


def _ask_for_party(table: Table, election: Election, people: Column | None) -> None:
    """In a long table the same few names come again and again, once in each run of a district's rows."""
    texts = [one for one in table.columns[:MOST_SEARCHED] if not is_numeric(one) or one.read_as == "district"]
    runs = [np.cumsum(np.diff(one.codes, prepend=-1) != 0) for one in texts]
    figures = [one.header for one in table.unread if is_numeric(one)]
    declared = election.party_ids != UNDECLARED
    no_wide_reading = len(figures) < 2 or (declared and len(likely_parties(election, figures, set())) < 2)

    def merit(column: Column) -> tuple[object, ...]:
        hinted = mentions(column.header, PARTY_WORDS)
        pairs = [(count_alike(run, column.codes), run[-1]) for run in runs if 2 * run[-1] <= len(run)]
        cycles = any(
            (count > 0.45 * len(table) or (hinted and people)) and count >= 2 * places
            for count, places in pairs
        )
        changes = np.count_nonzero(np.diff(column.codes)) > (0.2 if hinted else 0.8) * (len(table) - 1)
        alike = (
            len(likely_parties(election, column.texts[:50].to_pylist(), set())) if cycles and changes else 0
        )
        recurs = 2 * len(column.texts) <= len(table)
        fits = recurs and no_wide_reading
        if people:
            fits = recurs and constant_within(people.codes, column) and (alike > 1 or not declared)
        return cycles and changes and (hinted or fits), alike * recurs, hinted

    best = max((one for one in table.unread if one in texts and not one.mapped_to), key=merit, default=None)
    if best and merit(best)[0]:
        message = "No header or cell names a declared party. Does this column hold the parties?"
        raise table.unclear(best, message, column=[table.entry(best, "party")])


def _ask_for_district(table: Table, found: dict[str, Column], identify: Identify) -> None:
    party = [found["party"].codes] if "party" in found else []

    def merit(column: Column) -> tuple[object, ...]:
        text, distinct = not is_numeric(column), count_alike(column.codes, *party) / len(table)
        return text, round(distinct, 1) * text, mentions(column.header, DISTRICT)

    # In a long table a district has several rows.
    free = [one for one in table.unread[:MOST_SEARCHED] if not (one.mapped_to or identify(one.name))]
    free = [one for one in free if not party or 2 * len(one.texts) <= len(table)]
    if not free:
        require(table, found, "district")
    best = max(free, key=merit)
    message = f"The table has no `district` column, and no column names the election's.{headers_seen(table)}"
    table.ask("district", message, column=[table.entry(best, "district")])


def read_district_ids(
    table: Table, found: dict[str, Column], election: Election, *, new_districts: bool = True
) -> np.ndarray:
    """Each row's district, as the election spells it if it has it."""
    if "district" not in found:
        table.notes.append(f"With no `district` column, every row is of {election.districts[0].id!r}.")
        return np.full(len(table), election.districts[0].id, object)
    column, known = found["district"], district_finder(election)
    written = column.codes[column.filled()]
    if "party" in found and column.text(0) and len(set(written)) == len(written) <= len(table) / 2:
        column.carry_down()
        column.note = "Text. An empty cell is of the district above it."
    # Beside those of the districts, a day's results hold contests that have none.
    if not column.filled().all():
        ask_about_contests(table, election, CONTEST, column.each(lambda text: known(text) or text))
    if not new_districts:
        _ask_for_level(table, column.each(known).astype(bool))
    read_labels(table, column, required=True)
    if region := found.get("region"):
        _qualify(table, column, region, column.each(known).astype(bool))
    spellings: dict[str, str] = {}
    return column.each(
        lambda text: known(text) or spellings.setdefault(fold(bare := without_footnotes(text)), bare)
    )


def _ask_for_level(table: Table, known: np.ndarray) -> None:
    """Beside the election's districts there may be larger and smaller areas, which a column tells apart."""
    for column in table.unread[:MOST_SEARCHED] if known.any() and (~known).mean() > 0.25 else ():
        own = np.unique(column.codes[known])
        if (
            len(own) == 1
            and len(column.texts) <= 100
            and own[0] not in column.codes[~known]
            and not column.mapped_to
        ):
            message = "Only the rows with one of its values are of the election's districts. Are they to be read alone?"
            raise table.unclear(
                column, message, where=[table.entry(column, column.text(int(known.argmax())))]
            )


def _qualify(table: Table, district: Column, region: Column, known: np.ndarray) -> None:
    """Numbers start again in each state, and two states may each have a district of one name."""
    rows = np.flatnonzero(region.filled() & ~known)
    labels = district.codes[rows]
    repeated = np.isin(district.codes, labels[(own := region.each(fold)[rows]) != own[first_alike(labels)]])
    if repeated.any():
        plain, states = district.each(str), region.each(lambda text: text and f"{text}-")
        district.replace(np.where(repeated | (is_numeric(district)), states + plain, plain).tolist())
        district.note = f"Text. Some repeat, so {region.label} is put before them."
