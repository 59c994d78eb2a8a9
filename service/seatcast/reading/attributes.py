"""A table with a row for each district: its incumbent, and any numbers that describe it."""

import re
from functools import cache

import numpy as np

from seatcast.engine.declared.election import MAX_ATTRIBUTES, Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.race import resolve
from seatcast.reading.by_district import ByDistrict, open_by_district, sound_districts
from seatcast.reading.candidates import LIST
from seatcast.reading.columns import NO_VALUE, Column
from seatcast.reading.groups import fault_repeats
from seatcast.reading.headers import IGNORE, ignores_the_rest, refuse_twins, refuse_unused_mappings, require
from seatcast.reading.labels import read_labels, without_footnotes
from seatcast.reading.limits import check_size
from seatcast.reading.nominations import resembles
from seatcast.reading.numbers import ANY_NUMBER, is_numeric, peek, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier
from seatcast.reading.source import Source
from seatcast.reading.survey_tables import trait_name
from seatcast.reading.table import Report, Table
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import INDEPENDENT, mentions

OPEN_SEAT = "none"
INCUMBENT = ("incumbent party", "sitting party", "sitting member party")
_OPEN = re.compile(r"(|-+|–|—|none|no|open( seat)?|vacant)", re.I)
_IDENTIFIER = ("code", "id", "number", "no", "nr", "fips", "geoid", "index")


def read_attributes(source: Source, options: ReadOptions, election: Election) -> tuple[ByDistrict, Report]:
    """Without an `incumbent` column, the table says nothing of incumbents."""
    tally = _one_row_each(source, options, election, {"incumbent": INCUMBENT})
    table = tally.table
    incumbents = _incumbents(tally) if "incumbent" in tally.found else None
    columns = _numeric_columns(table)
    if not columns and incumbents is None:
        raise InvalidInput("body", "The table has no column of numbers, and no `incumbent`. Add one.")
    check_size(len(columns), MAX_ATTRIBUTES, "attributes")
    values = {name: read_numbers(table, column, ANY_NUMBER).tolist() for name, column in columns.items()}
    given: ByDistrict = {}
    for row in np.flatnonzero(sound_districts(tally)).tolist():
        known = {name: numbers[row] for name, numbers in values.items() if not np.isnan(numbers[row])}
        fields = given[tally.ids[row]] = {"attributes": known} if columns else {}
        if incumbents is not None:
            fields["incumbent"] = incumbents[row]
    return given, table.report()


def read_incumbents(source: Source, options: ReadOptions, election: Election) -> tuple[ByDistrict, Report]:
    tally = _one_row_each(source, options, election, {"incumbent": (*INCUMBENT, "party")})
    require(tally.table, tally.found, "incumbent")
    refuse_unused_mappings(tally.table, ("district", "incumbent"))
    incumbents, rows = _incumbents(tally), np.flatnonzero(sound_districts(tally))
    return {tally.ids[row]: {"incumbent": incumbents[row]} for row in rows}, tally.table.report()


def _one_row_each(
    source: Source, options: ReadOptions, election: Election, fields: dict[str, tuple[str, ...]]
) -> Tally:
    tally = open_by_district(source, options, election, fields)
    if column := tally.found.get("district"):
        fault_repeats(tally.table, tally.place, column, "Give each district one row.")
    return tally


def _numeric_columns(table: Table) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for column in table.unread:
        name = trait_name(column.name)[:300]
        if ignores_the_rest(table) and not column.mapped_to:
            column.note = "Ignored, as asked."
        elif not column.mapped_to and not is_numeric(column):
            column.note = "It holds no numbers, so it is no attribute."
        elif not column.mapped_to and _is_identifier(column):
            column.note = f"It holds codes. To use it, give `column={table.entry(column, name)}`."
        else:
            refuse_twins(table, [*filter(None, [columns.get(name)]), column], name)
            columns[name], column.read_as = column, name
    return dict(sorted(columns.items()))


def _is_identifier(column: Column) -> bool:
    values = peek(column)[column.has_value()]
    words = trait_name(column.header).split("_")
    coded = (values % 1 == 0).all() and mentions(words[-1], _IDENTIFIER)
    return bool(coded or column.matching(r"^0\d+$").any())


def _incumbents(tally: Tally) -> list[str | None]:
    """By row. Of two sitting members, the one who defends the seat counts."""
    table, election, column = tally.table, tally.election, tally.found["incumbent"]
    identify, spell = header_identifier(election), cache(election.roster.spell)
    named = {*election.voted_names, *(name for one in election.districts for name in one.standing or ())}
    known, strangers = {fold(name) for name in named}, set()

    def meant(text: str) -> str:
        told = table.labels.get(fold(text))
        if told not in (None, LIST):
            return spell(told or "")
        if election.declares(party := identify(text) or ""):
            return party
        if not (told or fold(text) in known or INDEPENDENT.search(text) or party):
            strangers.add(text)
        return spell(without_footnotes(text))

    @cache
    def members(text: str) -> list[str]:
        if election.identify(text) or fold(text) in known or fold(text) in table.labels:
            return [name for name in [meant(text)] if name != IGNORE]
        if _OPEN.fullmatch(text):
            return [OPEN_SEAT]
        return (
            []
            if re.match(NO_VALUE, text, re.I)
            else [meant(one.strip()) for one in text.split("+") if one.strip()]
        )

    sitting = [members(text or "") for text in read_labels(table, column)]
    _ask_about_strangers(tally, strangers, sitting)
    holders = dict(zip((one.id for one in election.districts), resolve(election).past.holder, strict=True))
    if shared := [id for id, names in zip(tally.ids, sitting, strict=True) if len(set(names)) > 1]:
        table.notes.append(
            f"Two sitting members stand in {listed(shared)}. The holder's counts, or else the first."
        )
    return [
        holder if (holder := holders.get(id)) in names else next(iter(names), None)
        for id, names in zip(tally.ids, sitting, strict=True)
    ]


def _ask_about_strangers(tally: Tally, strangers: set[str], sitting: list[list[str]]) -> None:
    """A member may have left for a party that never stood, but most cannot have."""
    table, column = tally.table, tally.found["incumbent"]
    filled = [names for names in sitting if names not in ([], [OPEN_SEAT])]
    if 2 * sum(names[0] in strangers for names in filled) > len(filled) > 2:
        message = (
            f"Most of its cells name no party: {listed(sorted(strangers), 3)}. Give the members' parties."
        )
        raise table.unclear(column, message, column=[table.entry(column, IGNORE)])
    for text in sorted(strangers)[:100]:
        if party := next((one.id for one in tally.election.parties if resembles(text, one)), None):
            message = f"{text[:100]!r} is much like {party!r}. Say what it is: a party or `list`."
            table.ask(column, message, label=[f"{text}:{party}"])
    local = f" These are not declared parties: {listed(sorted(strangers))}." * bool(strangers)
    column.note = f"Parties. A blank is an open seat.{local}"
