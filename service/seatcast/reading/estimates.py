"""Somebody else's estimate: percent by district and party, or a row of seats for each party."""

from typing import Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import MOST_PERCENT, NOTABLE_PERCENT, local_names
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.errors import listed
from seatcast.reading.by_district import SHARES, open_by_district, read_figures
from seatcast.reading.columns import Column
from seatcast.reading.districts import MAX_DISTRICT_ROWS, PREVIOUS_VOTES
from seatcast.reading.groups import fault_repeats, first_alike
from seatcast.reading.headers import IGNORE, apply_skips, assign, refuse_unused_mappings
from seatcast.reading.labels import fault_unknown, read_labels
from seatcast.reading.numbers import Number, read_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import CANDIDATE, DISTRICT, PARTY, VOTES

TOTAL_FIELDS = {
    "party": PARTY,
    "seats": ("seat estimate", "projected seats", "median", "mean"),
    "sd": ("standard deviation", "se", "standard error"),
    "low": ("lower", "min", "from"),
    "high": ("upper", "max", "to"),
}
SEATS = Number(high=10_000, three_digits="decimals", remarks=True)
SDS_IN_A_RANGE = 2 * 1.645


def read_estimate(source: Source, options: ReadOptions, election: Election) -> tuple[dict[str, Any], Report]:
    """Fields of an `OutsideEstimate`."""
    fields = {"district": DISTRICT, **TOTAL_FIELDS}
    table = read_table(
        source, options, fields, is_party=header_identifier(election), max_rows=MAX_DISTRICT_ROWS
    )
    found = assign(table, fields)
    if "district" not in found and {"party", "seats"} <= found.keys():
        return _seat_totals(table, found, election), table.report()
    tally = open_by_district(
        source, options, election, {"party": PARTY, "candidate": CANDIDATE, "votes": (*SHARES, *VOTES)}
    )
    figures = read_figures(tally, PREVIOUS_VOTES)
    return {"percent": _in_percent(tally.table, figures, election)}, tally.table.report()


def _seat_totals(table: Table, found: dict[str, Column], election: Election) -> dict[str, Any]:
    apply_skips(table)
    refuse_unused_mappings(table, TOTAL_FIELDS)
    skip_totals(table, column := found["party"])
    table.skip(
        column.each(lambda text: table.labels.get(fold(text)) == IGNORE, bool), "It is ignored, as asked."
    )
    read_labels(table, column, required=True)
    identify = header_identifier(election)
    known = local_names(election, range(len(election.districts))) | {
        fold(name): name for name in election.coalitions
    }

    def meant(text: str) -> str | None:
        text = table.labels.get(fold(text), text)
        return identify(text) or known.get(fold(text))

    names = column.each(meant)
    fault_unknown(
        table, ~names.astype(bool), column, "party", election.party_ids, "Or give `label=NAME:others`."
    )
    fault_repeats(table, first_alike(names), column, "Give each party one row.", allowed=names == OTHERS)
    numbers = {
        field: read_numbers(table, one, SEATS, required=True)
        for field, one in found.items()
        if field != "party"
    }
    if {"low", "high"} <= numbers.keys() and "sd" not in numbers:
        outside = (numbers["seats"] < numbers["low"]) | (numbers["seats"] > numbers["high"])
        table.fault_cells(outside, found["seats"], "is not between its `low` and `high`. Correct one.")
        numbers["sd"] = np.round((numbers["high"] - numbers["low"]) / SDS_IN_A_RANGE, 2)
        table.notes.append("`low` to `high` is taken for a 90% range.")
    rows = np.flatnonzero(table.sound_rows() & (names != OTHERS)).tolist()
    return {
        field: {names[row]: numbers[field][row] for row in rows}
        for field in ("seats", "sd")
        if field in numbers
    }


def _in_percent(
    table: Table, figures: dict[str, dict[str, float]], election: Election
) -> dict[str, dict[str, float]]:
    """Small names that the election does not know join the others."""
    totals = [sum(row.values()) for row in figures.values()]
    typical = np.median(totals)
    unit = table.options.unit or (
        "fraction" if max(totals) <= MOST_PERCENT / 100 else "counts" if typical > 1000 else None
    )
    known, strangers = local_names(election, range(len(election.districts))), set()
    percent: dict[str, dict[str, float]] = {}
    for (district, row), total in zip(figures.items(), totals, strict=True):
        own = percent[district] = {}
        for name, figure in row.items():
            figure *= 100 / total if unit == "counts" else 100 if unit == "fraction" else 1
            if not (
                election.identify(name) or fold(name) in known or name == OTHERS or figure >= NOTABLE_PERCENT
            ):
                strangers.add(name)
                name = OTHERS
            own[name] = round(own.get(name, 0) + figure, 4)
    if strangers:
        table.notes.append(
            f"The election does not know these, so they count as others: {listed(sorted(strangers))}."
        )
    return percent
