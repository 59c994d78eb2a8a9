"""What makes races err alike: lying near each other, in one region or state, and being alike in lean and attributes.

Each factor has a name that means the same in any election, so that elections which are forecast together share it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.declared.united_states import STATES, state_of
from seatcast.engine.races.field import Field
from seatcast.engine.resolved.likeness import attribute_scores, normal_scores

Columns = dict[str, Float[np.ndarray, "district"]]
# Each kind's part of the shared variance. The kinds that an election has make up for those that it lacks.
PARTS = {"near": 0.3, "region": 0.1, "attribute": 0.4, "tilt": 0.2}
NEAR_KILOMETRES, NEAR_FACTORS = 700, 16
NEIGHBOUR_KILOMETRES = 600
MOST_REGIONS, MOST_ATTRIBUTES = 60, 16
EARTH_KILOMETRES = 6371
USUAL_LEAN = 25


def states_of(election: Election) -> list[str | None]:
    """Outside the United States, only a district and its parts are known to lie together."""
    wholes = {district.part_of for district in election.districts}
    return [
        (state_of(district) if election.rule.office else None)
        or district.part_of
        or (district.id if district.id in wholes else None)
        for district in election.districts
    ]


def state_columns(election: Election) -> Columns:
    return _indicators("state", states_of(election))


def neighbour_columns(election: Election) -> Columns:
    """As `state_columns`, with a correlation between states that falls quickly with their distance."""
    states = states_of(election)
    elsewhere = _indicators("state", [None if state in STATES else state for state in states])
    return _of_states(states, "around", _neighbour_roots()) | elsewhere


def shared_columns(election: Election, lean: Float[np.ndarray, "district"]) -> Columns:
    """Their squares add up to about 1 in each district."""
    regions = [district.region and fold(district.region) for district in election.districts]
    common = {region for region, count in Counter(regions).most_common(MOST_REGIONS)}
    scores = dict(list(attribute_scores(election).items())[:MOST_ATTRIBUTES])
    kinds = {
        "near": _of_states(states_of(election), "near", _nearness_roots()),
        "region": _indicators("region", [region if region in common else None for region in regions]),
        "attribute": {
            f"attribute {name}": np.nan_to_num(one) / len(scores) ** 0.5 for name, one in scores.items()
        },
        "tilt": {"tilt": (lean / USUAL_LEAN).clip(-2, 2)},
    }
    present = sum(PARTS[kind] for kind in kinds if kinds[kind])
    return {
        name: column * (PARTS[kind] / present) ** 0.5
        for kind, columns in kinds.items()
        for name, column in columns.items()
    }


def turnout_column(field: Field) -> Float[np.ndarray, "district"]:
    """Districts of equal population differ in their votes by turnout. Votes on other lines say nothing."""
    column, known = np.zeros(len(field.size)), [not one.redrawn for one in field.election.districts]
    column[known] = normal_scores(field.size[known])
    return column


def _indicators(kind: str, labels: Sequence[str | None]) -> Columns:
    table = np.array(labels, object)
    return {f"{kind} {label}": (table == label).astype(float) for label in sorted(set(filter(None, labels)))}


def _of_states(states: Sequence[str | None], kind: str, roots: Float[np.ndarray, "state factor"]) -> Columns:
    if not STATES.keys() & set(states):
        return {}
    row = {code: number for number, code in enumerate(STATES)}
    table = np.pad(roots, ((0, 1), (0, 0)))[[row.get(state or "", -1) for state in states]]
    return {f"{kind} {number}": column for number, column in enumerate(table.T)}


@cache
def _nearness_roots() -> Float[np.ndarray, "state factor"]:
    """The leading roots of a correlation that falls smoothly with the distance between states."""
    values, vectors = np.linalg.eigh(np.exp(-((_distances() / NEAR_KILOMETRES) ** 2) / 2))
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :NEAR_FACTORS]


@cache
def _neighbour_roots() -> Float[np.ndarray, "state factor"]:
    return np.linalg.cholesky(np.exp(-_distances() / NEIGHBOUR_KILOMETRES))


def _distances() -> Float[np.ndarray, "state state"]:
    latitude, longitude = np.radians([state[1:] for state in STATES.values()]).T
    points = EARTH_KILOMETRES * np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    return np.linalg.norm(points[:, None] - points, axis=-1)
