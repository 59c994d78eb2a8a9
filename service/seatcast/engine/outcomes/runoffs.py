"""Under rules that transfer votes: who reaches each single seat's last round, against whom, and who then wins."""

from dataclasses import replace

import numpy as np

from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.arrays.shapes import Bool
from seatcast.engine.counting.transfers.layout import MOST_RUNNERS
from seatcast.engine.declared.election import Election
from seatcast.engine.outcomes.districts import DistrictOdds, Pairing, RunoffOdds, Shares
from seatcast.engine.outcomes.tally import Events
from seatcast.engine.resolved.ballot import Ballot

MOST_PAIRINGS, LEAST_DRAWS = 12, 30
# The finalists' marks add up to a number for each pairing.
MARKS = np.random.default_rng(0).integers(1, 2**48, MOST_RUNNERS)


def with_runoffs(
    election: Election,
    ballot: Ballot,
    districts: list[DistrictOdds],
    chances: Events,
    deciding: Shares,
    finalists: Bool[np.ndarray, "candidacy kept_draw"],
) -> list[DistrictOdds]:
    assert chances.finalists is not None
    assert chances.won_runoff is not None
    table, two_rounds = ballot.districts, election.rule.method and election.rule.method.type == "two-round"
    reaches, outright = (
        chances.finalists.tolist(),
        (chances.first_places - chances.won_runoff).clip(0).tolist(),
    )
    held = np.bincount(table.contest, chances.won_runoff).round(12).tolist()
    order = np.lexsort((np.arange(len(table.party)), table.contest))
    own = np.split(order, np.cumsum(np.bincount(table.contest))[:-1])
    ever, found = finalists.any(1), []
    for at, district in enumerate(districts):
        if district.seats != 1:
            found.append(district)
            continue
        parties = [
            replace(party, p_runoff=reaches[row], p_outright=outright[row] if two_rounds else None)
            for party in district.parties
            for row in [ballot.candidacies[at, party.id]]
        ]
        rows = own[at][np.take(ever, own[at])]
        names = [ballot.names[party] for party in table.party[rows]]
        pairings = _pairings(names, deciding[rows], finalists[rows], held[at])
        found.append(replace(district, parties=parties, runoff=RunoffOdds(held[at], pairings)))
    return found


def _pairings(names: list[str], shares: np.ndarray, finalists: np.ndarray, held: float) -> list[Pairing]:
    """From the kept draws that have a runoff, scaled to its chance in all of them."""
    codes = MARKS[: len(names)] @ finalists
    kinds, examples, counts = np.unique(codes, return_index=True, return_counts=True)
    chances, pairings = held * counts * (kinds > 0) / max(np.count_nonzero(codes), 1), []
    # The odds within a pairing are worth nothing from a handful of draws.
    chances[counts < min(LEAST_DRAWS, counts[kinds > 0].max(initial=0))] = 0
    for kind in np.argsort(-chances, kind="stable")[: min(MOST_PAIRINGS, np.count_nonzero(chances))]:
        members = np.flatnonzero(finalists[:, examples[kind]])
        percent = 100 * shares[members].compress(codes == kinds[kind], axis=1)
        wins = np.bincount(percent.argmax(0), minlength=len(members)) / counts[kind]
        order = np.lexsort((-percent.mean(1), -wins))
        pairings.append(
            Pairing(
                parties=tuple(names[member] for member in members[order]),
                probability=float(chances[kind]),
                p_win=tuple(wins[order].tolist()),
                percent=tuple(estimate_rows(percent[order])),
            )
        )
    return pairings
