"""A tied Senate goes to the party that wins the presidency in the same world."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seatcast.engine.declared.names import fold
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.majorities import likeliest_majorities
from seatcast.engine.outcomes.summary import Odds


def with_casting_vote(odds: Odds, draws: Draws, president: Draws) -> tuple[Odds, Draws]:
    """The chance of a tie is that of all draws, and how ties fall is as in the stored ones."""
    folded, casting = {fold(party): row for row, party in enumerate(draws.parties)}, np.full(len(draws), -1)
    for row, party in enumerate(president.parties):
        casting[president.has_majority([row])] = folded.get(fold(party), -1)
    decided, sitting = replace(draws, tie_goes_to=casting), draws.taken_by(range(len(draws.parties)))

    def gained(members: Sequence[str], p_half: float) -> float:
        rows = [draws.parties.index(name) for name in members]
        tied = 2 * draws.taken_by(rows) == sitting
        return p_half * float(decided.has_majority(rows)[tied].mean()) if tied.any() else 0

    gains = [gained([party.id], party.p_half) for party in odds.parties]
    return replace(
        odds,
        parties=[
            replace(one, p_majority=one.p_majority + gain)
            for one, gain in zip(odds.parties, gains, strict=True)
        ],
        coalitions=[
            replace(one, p_majority=one.p_majority + gained(one.parties, one.p_half))
            for one in odds.coalitions
        ],
        house=replace(odds.house, p_hung=max(odds.house.p_hung - sum(gains), 0)),
        majorities=likeliest_majorities(decided),
    ), decided
