"""The notional result: what an old election would have given on new boundaries.

An old district's votes are divided among its pieces by their size, and the pieces are added up by new district.
In between, each of these steps mends something that this plain method gets wrong:

| Step              | Because                                                                             |
|-------------------|-------------------------------------------------------------------------------------|
| `_lean_outwards`  | a piece is a little like the neighbours that it joins                               |
| `_follow_persons` | an independent or a Speaker stands in one seat, and two independents are not one    |
| `_fill_gaps`      | a party that did not stand in a piece had support there all the same                |
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.declared.names import OTHERS

Table = dict[str, float]
# A piece goes this far towards its new district. Chosen on six of Britain's regions.
PULL, RAKING_ROUNDS = 0.1, 20
# A party that stood in under half of a district, and so has less than this of it, is taken not to have stood.
SLIVER = 0.03


class Pieces(NamedTuple):
    """Where an old and a new district overlap."""

    old: Int[np.ndarray, "piece"]
    new: Int[np.ndarray, "piece"]
    part: Float[np.ndarray, "piece"]
    """Of the old district."""


def notional_shares(
    pieces: Pieces,
    tables: Sequence[Mapping[str, float]],
    size: Float[np.ndarray, "old"],
    is_person: Callable[[int, str], bool] | None,
) -> dict[int, Table]:
    """By new district, where any piece has votes. Without `is_person`, by the plain method."""
    voted = np.array([any(table.values()) for table in tables])
    if not voted[pieces.old].any():
        return {}
    pieces = Pieces(*(column[voted[pieces.old]] for column in pieces))
    weight = pieces.part * size[pieces.old]
    whole = [_normalised(table) for table in tables]
    shares = [whole[old] for old in pieces.old]
    members: dict[int, list[int]] = defaultdict(list)
    for piece, new in enumerate(pieces.new.tolist()):
        members[new].append(piece)
    if is_person is None:
        return {new: _added(shares, weight, own) for new, own in members.items()}
    shares = _lean_outwards(pieces, shares, weight)
    shares, persons, departed = _follow_persons(pieces, shares, weight, is_person)
    return {new: _fill_gaps(shares, weight, own, persons[new], departed) for new, own in members.items()}


def _lean_outwards(pieces: Pieces, shares: list[Table], weight: np.ndarray) -> list[Table]:
    """Every old district's result stays what it was."""
    piece = np.repeat(np.arange(len(shares)), list(map(len, shares)))
    name = np.unique([name for table in shares for name in table], return_inverse=True)[1]
    votes = weight[piece] * [share for table in shares for share in table.values()]
    in_old, in_new = (distinct_rows([district[piece], name]) for district in (pieces.old, pieces.new))
    around = (np.bincount(in_new, votes) / np.bincount(in_new, weight[piece]))[in_new]
    moved = (1 - PULL) * votes + PULL * around * weight[piece]
    for _ in range(RAKING_ROUNDS):
        moved *= (weight / np.bincount(piece, moved))[piece]
        moved *= (np.bincount(in_old, votes) / np.bincount(in_old, moved))[in_old]
    values = iter((moved / weight[piece]).tolist())
    return [{name: next(values) for name in table} for table in shares]


def _follow_persons(
    pieces: Pieces, shares: list[Table], weight: np.ndarray, is_person: Callable[[int, str], bool]
) -> tuple[list[Table], dict[int, set[str]], np.ndarray]:
    """A person goes with the largest piece, and elsewhere joins the others.

    Also gives the persons of each new district, and the share of each piece that was a departed person's.
    """
    followed, departed = [dict(table) for table in shares], np.zeros(len(shares))
    persons: dict[int, set[str]] = defaultdict(set)
    placed = set()
    for piece in np.argsort(-weight, kind="stable").tolist():
        old, here = int(pieces.old[piece]), persons[int(pieces.new[piece])]
        own = {name: followed[piece].pop(name) for name in shares[piece] if is_person(old, name)}
        for name, share in own.items():
            if old in placed:
                followed[piece][OTHERS] = followed[piece].get(OTHERS, 0) + share
                departed[piece] += share
            else:
                forms = (name, *(f"{name[:290]} ({turn})" for turn in range(2, len(here) + 2)))
                here.add(free := next(form for form in forms if form not in here))
                followed[piece][free] = share
        placed.add(old)
    return followed, persons, departed


def _fill_gaps(
    shares: list[Table], weight: np.ndarray, own: list[int], persons: set[str], departed: np.ndarray
) -> Table:
    """A party that stood in most of a new district has, in the rest, the share that it had there."""
    # A seat that was left to a person says little of where the parties stand.
    evidence = {piece: weight[piece] * (1 - departed[piece]) for piece in own}
    stood: Counter[str] = Counter()
    area: Counter[str] = Counter()
    for piece in own:
        stood.update(dict.fromkeys(shares[piece], evidence[piece]))
        area.update(dict.fromkeys(shares[piece], weight[piece]))
    plain, size = _added(shares, weight, own), weight[own].sum()
    parties = [name for name in plain if name not in persons and name != OTHERS]
    most = sum(evidence.values()) / 2
    usual = {name: plain[name] * size / area[name] for name in parties if stood[name] > most * (1 + 1e-9)}
    filled = {}
    for piece in own:
        table = shares[piece]
        left_to_person = max(table, key=table.__getitem__) in persons
        missing = {name: share for name, share in usual.items() if name not in table and not left_to_person}
        room = max(1 - sum(missing.values()), 0)
        filled[piece] = _normalised({name: room * share for name, share in table.items()} | missing)
    result = _added(filled, weight, own)
    for name in parties:
        if name not in usual and result.get(name, 1) < SLIVER:
            result[OTHERS] = result.get(OTHERS, 0) + result.pop(name)
    return result


def _added(shares: Sequence[Table] | Mapping[int, Table], weight: np.ndarray, own: list[int]) -> Table:
    votes: Counter[str] = Counter()
    for piece in own:
        votes.update({name: share * weight[piece] for name, share in shares[piece].items()})
    return _normalised(dict(votes.most_common()))


def _normalised(table: Mapping[str, float]) -> Table:
    total = sum(table.values())
    return {name: float(votes / total) for name, votes in table.items() if votes > 0}
