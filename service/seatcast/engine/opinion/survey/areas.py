"""What is known of the frame's areas: their predictors, and the districts that lie in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import require_columns
from seatcast.engine.opinion.survey.labels import (
    MISSING,
    Coded,
    encode,
    match,
    numbers,
    quotable,
    with_row_counts,
)
from seatcast.engine.opinion.survey.matching import label_key

MAX_PREDICTORS = 500


@dataclass(frozen=True, eq=False)
class Predictors:
    """Columns by the frame's areas."""

    numbers: dict[str, np.ndarray]
    """NaN where blank."""
    groupings: dict[str, Coded]
    """Zones and the like. Text that tells every area apart, or none, is left out."""

    @property
    def zone(self) -> Coded | None:
        """The grouping whose areas share an error: the first."""
        return next(iter(self.groupings.values()), None)


@dataclass(frozen=True, eq=False)
class Placement:
    names: tuple[str | None, ...]
    """By the frame's area: the election's region or district of that name, if it has one."""
    area_of_district: np.ndarray

    @property
    def voting(self) -> np.ndarray:
        """By area: whether it takes part in the election."""
        return np.array([name is not None for name in self.names])


def code_predictors(table: pd.DataFrame | None, areas: tuple[str, ...], warnings: list[Notice]) -> Predictors:
    if table is None:
        return Predictors({}, {})
    require_columns("areas", table, "area")
    if table.shape[1] - 1 > MAX_PREDICTORS:
        raise InvalidInput(
            "areas", f"It has {table.shape[1] - 1:,} predictors. The limit is {MAX_PREDICTORS}."
        )
    given = encode(table["area"])
    if repeated := {area: rows for area, rows in given.rows_by_level().items() if rows > 1}:
        raise InvalidInput("areas.area", f"Give each area once, not {with_row_counts(repeated)}.")
    codes, unmatched = match(given, areas)
    if unmatched:
        warnings.append(notice("predictor_rows_unmatched", labels=quotable(unmatched)))
    if absent := np.setdiff1d(np.arange(len(areas)), codes).tolist():
        warnings.append(notice("predictor_rows_missing", areas=[areas[area] for area in absent]))
    aligned = table.drop(columns="area").set_axis(codes)[codes != MISSING].reindex(range(len(areas)))

    predictors = Predictors({}, {})
    for name in aligned.columns:
        if (values := numbers(aligned[name])) is None:
            if 1 < len((grouping := encode(aligned[name])).levels) < len(areas):
                predictors.groupings[name] = grouping
        elif np.isfinite(values).any():
            predictors.numbers[name] = np.where(np.isfinite(values), values, np.nan)
    return predictors


def place_districts(election: Election, areas: tuple[str, ...], warnings: list[Notice]) -> Placement:
    """Find the one area that holds each district: its region, a union of regions, or the district itself."""
    by_key = {label_key(d.name): d.id for d in election.districts if d.name}
    by_key |= {label_key(name): name for name in election.areas}
    names = tuple(area if area in election.areas else by_key.get(label_key(area)) for area in areas)
    area_of = np.full(len(election.districts), MISSING)
    for area, name in enumerate(names):
        for district in election.areas[name] if name else ():
            if area_of[district] != MISSING:
                raise InvalidInput(
                    "frame.area",
                    f"District {election.districts[district].id!r} lies in both "
                    f"{areas[area_of[district]]!r} and {areas[area]!r}. Give areas that do not overlap.",
                )
            area_of[district] = area
    if outside := [d.id for d, area in zip(election.districts, area_of, strict=True) if area == MISSING]:
        raise InvalidInput(
            "districts",
            f"These districts lie in none of the frame's areas: {listed(outside)}. Give each a `region` that "
            f"the frame has ({listed(areas)}), or add them to the frame.",
        )
    if idle := [area for area, name in zip(areas, names, strict=True) if name is None]:
        warnings.append(notice("areas_without_districts", areas=idle))
    return Placement(names, area_of)


def find_contested(election: Election, placement: Placement, choices: tuple[str, ...]) -> np.ndarray:
    """By area and choice. An area where nothing that the survey measures would stand is left open."""
    stands_in = {party.id: party.stands_in for party in election.parties}
    contested = np.ones((len(placement.names), len(choices)), bool)
    for column, choice in enumerate(choices):
        limits = [stands_in.get(member) for member in election.groups.get(choice, (choice,))]
        if None not in limits:
            districts = [
                d for places in limits for place in places or () for d in election.districts_in(place)
            ]
            contested[:, column] = np.isin(np.arange(len(contested)), placement.area_of_district[districts])
    return contested | ~contested.any(axis=1, keepdims=True)
