"""Room in the swing's arrays for further candidates, whose arrival then compiles nothing. It changes no draw."""

from dataclasses import replace

from seatcast.engine.arrays.size_classes import padded, rounded_up, step_within
from seatcast.engine.geography.swing.matched import Matched

# A spare cell costs about as much as a candidacy.
CANDIDACIES_PER_SPARE_CELL = 16


def with_room(swing: Matched) -> Matched:
    step, names = step_within(len(swing.root) // CANDIDACIES_PER_SPARE_CELL), len(swing.totals.source)
    families = tuple(
        replace(
            one,
            factor=padded(one.factor, step),
            sd=padded(one.sd, step),
            count=names if one.count <= names else rounded_up(one.count, step),
        )
        for one in swing.errors.families
    )
    entries = swing.entries and replace(
        swing.entries,
        together=padded(swing.entries.together, step, 1),
        party=padded(swing.entries.party, step),
        confined=padded(swing.entries.confined, step),
        home=padded(swing.entries.home, step),
    )
    turnout = swing.turnout
    return replace(
        swing,
        errors=replace(swing.errors, families=families),
        entries=entries,
        turnout=replace(turnout, area=padded(turnout.area, step), pull=padded(turnout.pull, step)),
        cell_party=padded(swing.cell_party, step),
        cell_category=padded(swing.cell_category, step),
        cell_part=padded(swing.cell_part, step),
    )
