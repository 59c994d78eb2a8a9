"""Whether the figures in a table of polls are percent, fractions or numbers of respondents."""

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.reading.columns import Column
from seatcast.reading.options import Unit
from seatcast.reading.parties import Figures
from seatcast.reading.table import Table

MOST_PERCENT = 110
"""What rounded percentages could add up to, at the very most."""
NEARLY = 0.05
_NOTES = {
    "percent": "Percent.",
    "fraction": "Fractions of 1, made percent.",
    "counts": "Numbers of respondents.",
}


def settle_unit(
    table: Table,
    election: Election,
    columns: list[Column],
    figures: Figures,
    first: np.ndarray,
    sample_sizes: np.ndarray | None,
    counted: bool,
) -> Unit:
    signed = any(column.matching("%").any() for column in columns)
    # A sheet stores 0.41 and shows 41%.
    told = None if signed and table.options.unit == "fraction" else table.options.unit
    unit = told or ("counts" if counted else "percent" if signed else None)
    unit = unit or _unit_shown(table, election, columns, figures, first, sample_sizes)
    for column in columns:
        column.note = _NOTES[unit]
    if unit != "counts":
        over = figures.values > (100 if unit == "percent" else 1)
        for name in set(figures.names[over].tolist()):
            column = next((column for column in columns if column.read_as == name), columns[0])
            rows = figures.rows[over & (figures.names == name)]
            table.fault(
                rows, column, f"This is over 100 percent, as the figures are read ({unit}). Correct it."
            )
    return unit


def _unit_shown(
    table: Table,
    election: Election,
    columns: list[Column],
    figures: Figures,
    first: np.ndarray,
    sample_sizes: np.ndarray | None,
) -> Unit:
    sound = ~np.isin(first, first[table.bad])[figures.rows]
    figures = Figures(*(array[sound] for array in figures))
    polls, owners = np.unique(first[figures.rows], return_inverse=True)
    if not len(polls):
        return "percent"
    totals = np.bincount(owners, figures.values)
    if np.median(totals) <= 1.05 and len(figures.values) > len(polls) and np.median(totals) > 0:
        return "fraction"
    if (figures.values != figures.values.round()).any():
        return "percent"
    sizes = np.full(len(polls), np.nan) if sample_sizes is None else sample_sizes[polls].astype(float)
    if (totals == sizes).all() and (totals != 100).any():
        return "counts"
    if (totals > MOST_PERCENT).mean() <= 0.5:
        return "percent"
    total, house = float(np.median(totals)), election.seat_plan.house
    fills_house = abs(total - house) <= NEARLY * house
    if not fills_house and ((totals >= 0.6 * sizes) & (totals > 1.5 * MOST_PERCENT)).mean() > 0.5:
        return "counts"
    row = int(polls[(totals > MOST_PERCENT).argmax()])
    apart = [column for column in table.columns if column.read_as in ("undecided", "blank")]
    parties = np.isin(figures.names, [column.read_as or "" for column in columns])
    if apart and abs(figures.values[parties & (figures.rows == row)].sum() - 100) <= 3:
        raise table.unclear(
            table.place(row, apart[0]),
            "The parties add up to 100 without this column, so they are shares of those who chose one.",
            column=[table.entry(apart[0], "ignore")],
        )
    over = figures.names[(figures.rows == row) & (figures.values > 100)].tolist()
    place = table.place(row, next((column for column in columns if column.read_as in over), None))
    raise seat_projection(place, total, election)


def seat_projection(place: str, total: float, election: Election) -> InvalidInput:
    house = election.seat_plan.house
    fills_house = abs(total - house) <= NEARLY * house
    seats = f"They look like seats, of which the house has {house}" if fills_house else "They may be seats"
    return InvalidInput(
        place,
        f"The figures add up to about {total:.0f}, so they are not percent. {seats}: a seat projection cannot "
        "be used, so send the poll's vote shares. If they are numbers of respondents, give `unit=counts`.",
    )
