"""The races' leads on election day, as sums of named factors, before any poll.

    lead[race] = mood + level + offset[race] + shared + state + incumbents' year + turnout + own[race]

A district that its parts make up, as Maine's two make up Maine, is their mean.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.notices import Notice, notice
from seatcast.engine.races.belief import Belief
from seatcast.engine.races.field import Field
from seatcast.engine.races.likeness import (
    Columns,
    neighbour_columns,
    shared_columns,
    state_columns,
    turnout_column,
)
from seatcast.engine.races.prior import UNKNOWN_ERROR, Prior, expect
from seatcast.engine.races.settings import ChamberSettings, RaceSettings
from seatcast.engine.resolved.race import resolve

MOOD = "mood"
PRIVATE = "private"
"""Begins the name of a factor that no other election shares."""
INCUMBENTS_ERROR = 1.5
# Of the variance of a presidential race's own error, this much is its state's, and reaches other offices there.
STATE_PART = 0.6
MOST_PARTS = 100
PART_ERROR = 10
# Safer races than this are polled for other reasons.
SAFE = 20


@dataclass(frozen=True, eq=False)
class Leads:
    field: Field
    prior: Prior
    mood: float
    mood_sd: float
    mean: Float[np.ndarray, "district"]
    factors: Columns
    """The first is the mood."""
    own: Float[np.ndarray, "district"]
    shared: Columns
    """The patterns in which near and like races err, each of size 1."""
    states: Columns

    def belief(self) -> Belief:
        loadings = np.column_stack(list(self.factors.values()))
        return Belief(self.mean, loadings, self.own, shareable(self.field, self.factors))

    def warnings(self) -> tuple[Notice, ...]:
        field, ids = self.field, np.array([district.id for district in self.field.election.districts])
        unknown = field.partisan & (self.prior.extra >= UNKNOWN_ERROR)
        wants_lean = field.election.rule.office in ("senate", "house")
        lacking = (
            field.partisan & ~unknown & [wants_lean and not one.lean for one in field.election.districts]
        )
        notices = (
            notice("races_unknown", districts=ids[unknown]),
            notice("races_without_lean", districts=ids[lacking]),
        )
        return tuple(one for one in notices if one.values["districts"])


@dataclass(frozen=True, eq=False)
class RaceOpinion:
    """What the `races` model hands to the `margins` geography."""

    field: Field
    belief: Belief
    warnings: tuple[Notice, ...]


def shareable(field: Field, causes: Columns) -> Columns:
    """Elections of different days, or of different parties, share nothing."""
    key = f"{field.election.date} {field.sides}".casefold()
    return {f"{key} {name}": column for name, column in causes.items() if not name.startswith(PRIVATE)}


def lay_leads(field: Field, settings: RaceSettings, mood: tuple[float, float] | None = None) -> Leads:
    """`mood` is the national lead and its SD, where these are not to come from the previous result."""
    office, election, moves = settings.of(field.election), field.election, field.partisan.astype(float)
    prior = expect(field, office)
    centre, sd = mood or (prior.mood, office.mood)
    shared = {name: moves * column for name, column in shared_columns(election, prior.lean).items()}
    states = {name: moves * column for name, column in state_columns(election).items()}
    if isinstance(office, ChamberSettings):
        state, own = office.state, office.own
    else:
        state, own = office.own * STATE_PART**0.5, office.own * (1 - STATE_PART) ** 0.5
    factors = {
        MOOD: sd * moves,
        f"{PRIVATE} level": prior.level * moves,
        f"{PRIVATE} incumbents": INCUMBENTS_ERROR * prior.sitting,
        **{name: office.shared * column for name, column in shared.items()},
        **{name: state * moves * column for name, column in neighbour_columns(election).items()},
    }
    stateless = 1 - sum(states.values(), np.zeros(len(moves)))
    mean, own_sd = centre * moves + prior.offset, np.sqrt(own**2 + prior.extra**2 + state**2 * stateless)
    if isinstance(office, ChamberSettings):
        mean -= office.contested * field.polled * (field.polled_mood * moves + prior.offset).clip(-SAFE, SAFE)
        factors[f"{PRIVATE} turnout"] = office.turnout * moves * turnout_column(field)
    _join_parts(field, prior, mean, factors, own_sd)
    return Leads(field, prior, centre, sd, mean, factors, own_sd, shared, states)


def parts_of(field: Field) -> dict[int, list[int]]:
    """By the position of each district that its parts make up: theirs."""
    districts, places = field.election.districts, resolve(field.election).places
    position, parts = {district.id: at for at, district in enumerate(districts)}, defaultdict(list)
    for at, district in enumerate(districts):
        if district.part_of is not None:
            parts[position[district.part_of]].append(at)

    def make_up(whole: int, inside: list[int]) -> bool:
        counted = places.counted[[whole, *inside]].all()
        filled = not counted or abs(field.size[inside].sum() / field.size[whole] - 1) < 0.1
        return (
            filled
            and len(inside) > 1
            and all(field.races[at].pair == field.races[whole].pair for at in inside)
        )

    return {whole: inside for whole, inside in parts.items() if make_up(whole, inside)}


def _join_parts(field: Field, prior: Prior, mean: np.ndarray, factors: Columns, own: np.ndarray) -> None:
    """Their own errors become factors, in which the parts' differences from the whole cancel."""
    parts = parts_of(field)
    if sum(map(len, parts.values())) > MOST_PARTS:
        return
    for whole, inside in parts.items():
        weight, unknown = field.size[inside] / field.size[inside].sum(), prior.extra[inside] >= UNKNOWN_ERROR
        if prior.extra[whole] >= UNKNOWN_ERROR and not unknown.any():
            mean[whole], own[whole] = weight @ mean[inside], own[inside].min()
        mean[inside] = np.where(unknown, mean[whole], mean[inside])
        mean[inside] += mean[whole] - weight @ mean[inside]
        for column in factors.values():
            column[inside] += column[whole] - weight @ column[inside]
        factors[f"{PRIVATE} whole {whole}"] = own[whole] * np.isin(np.arange(len(own)), [whole, *inside])
        for part, share, sd in zip(
            inside, weight, np.where(unknown, PART_ERROR, 1.5 * own[inside]), strict=True
        ):
            factors[f"{PRIVATE} part {part}"] = column = np.zeros(len(own))
            column[inside] = sd * (np.equal(inside, part) - share)
        own[[whole, *inside]] = 0
