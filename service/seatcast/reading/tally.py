"""Votes by place and name, as a table gives them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve
from seatcast.reading.columns import Column
from seatcast.reading.groups import first_alike
from seatcast.reading.labels import fault_unknown
from seatcast.reading.numbers import peek
from seatcast.reading.table import Table

BLANK_BALLOTS = "blank"
PART = "part"
"""The meaning of a column, such as `precinct`, whose rows are added up."""
RUNNING_TOTAL = "running_total"
"""That of a column, such as `round`, of whose rows the one with most votes holds all the others."""
PROGRESS = {"counted_percent", "units_counted", "finished", "outstanding"}
"""The meanings of which any one says how far a count has come."""
UNDECLARED = ("\u2063",)
"""The party ids of an election that is to take its parties from the table. No cell holds this mark."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Every array is by row."""

    table: Table
    found: dict[str, Column]
    election: Election
    ids: np.ndarray
    constituencies: np.ndarray
    times: np.ndarray | None
    """None unless these are this election's results."""
    rounds: np.ndarray | None = None

    @property
    def is_results(self) -> bool:
        return self.times is not None

    @property
    def spare_columns(self) -> list[Column]:
        """Those that may yet turn out to tell rows apart."""
        return [*self.table.unread, *filter(None, map(self.found.get, ("region", "name")))]

    @cached_property
    def known(self) -> np.ndarray:
        """Whether the election has the district."""
        ids = {district.id for district in self.election.districts}
        return np.array([id in ids for id in self.ids], bool)

    def fault_unknown_districts(self) -> None:
        if column := self.found.get("district"):
            ids = [district.id for district in self.election.districts]
            fault_unknown(self.table, ~self.known, column, "district", ids)

    @cached_property
    def place(self) -> np.ndarray:
        """The first row of the district or constituency."""
        return first_alike(self.ids, self.constituencies)

    @cached_property
    def report(self) -> np.ndarray:
        """The first row of that place at that time, and in that round."""
        apart = [key for key in (self.times, self.rounds) if key is not None]
        return first_alike(self.place, *apart) if apart else self.place

    @cached_property
    def part_columns(self) -> list[Column]:
        return [column for column in self.table.columns if column.mapped_to in (PART, RUNNING_TOTAL)]

    @cached_property
    def part(self) -> np.ndarray:
        """The first row of the precinct, where a report is added up from such."""
        return first_alike(self.report, *(column.codes for column in self.part_columns))

    @cached_property
    def single_seats(self) -> bool:
        method = self.election.rule.method
        return "constituency" in self.found or not (
            method is None or method.is_proportional or self.election.rule.has_slates
        )

    @cached_property
    def seats(self) -> np.ndarray:
        """About how many seats the place's votes share out."""
        if self.single_seats:
            return np.ones(len(self.ids), int)
        sizes = {district.id: district.seats for district in self.election.districts}
        seats = np.array([sizes.get(id, 0) for id in self.ids])
        if column := self.found.get("seats") or self.found.get("seats_won"):
            given = np.nan_to_num(peek(column)).clip(0, 5000)
            same = np.bincount(self.place, given != given[self.place])[self.place] == 0
            seats = np.maximum(seats, np.where(same, given, np.bincount(self.place, given)[self.place]))
        return seats.clip(1, 5000).astype(int)

    @cached_property
    def expected(self) -> np.ndarray:
        """The votes of a full count, by what the election says of the place; NaN if it says nothing."""
        votes: dict[tuple[str, str | None], float] = {}
        if self.is_results:
            places, districts = resolve(self.election).places, self.election.districts
            known = np.where(places.counted | (places.electors > 0), places.size, np.nan)
            votes |= zip(((district.id, None) for district in districts), known.tolist(), strict=True)
            seats = {
                (d.id, seat.id): sum(seat.previous.values()) for d in districts for seat in d.constituencies
            }
            shares = are_shares(np.array(list(seats.values()), float))
            votes |= {
                seat: n for (seat, n), skip in zip(seats.items(), shares, strict=True) if n and not skip
            }
        return np.array(
            [votes.get(place, np.nan) for place in zip(self.ids, self.constituencies, strict=True)]
        )

    @cached_property
    def expected_so_far(self) -> np.ndarray:
        """As `expected`, of the part that is counted."""
        if column := self.found.get("counted_percent"):
            percent = np.nan_to_num(peek(column), nan=100)
            # The first percentages are rough.
            return self.expected * np.clip(percent / (1 if percent.max() <= 1 else 100), 0.05, 1)
        if {"units_counted", "units_total"} <= self.found.keys():
            share = peek(self.found["units_counted"]) / peek(self.found["units_total"]).clip(1)
            return self.expected * share.clip(0.05, 1)
        unknown = {*self.found, *self.table.labels.values()} & PROGRESS
        return self.expected * (np.nan if unknown else 1)
