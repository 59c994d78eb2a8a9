"""Staying home as one of the past votes."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.opinion.survey.data import SurveyData


@dataclass(frozen=True)
class PastVote:
    """The party that a non-voter would have chosen is a guess, and often an imputed one."""

    turnout: int
    vote: int
    """Positions among a table's columns."""
    stayed_home: int
    """The level that is added to the vote's own."""

    def merge(self, codes: np.ndarray) -> np.ndarray:
        merged = codes.copy()
        merged[codes[..., self.turnout] == 0, self.vote] = self.stayed_home
        return merged


def find_past_vote(data: SurveyData, columns: tuple[str, ...]) -> PastVote | None:
    """Only where the columns hold both a past turnout and a past vote."""
    turnout, vote = data.past_traits.turnout, data.past_traits.vote
    if turnout is None or vote is None or not {turnout, vote} <= set(columns):
        return None
    return PastVote(columns.index(turnout), columns.index(vote), len(data.frame.traits[vote].levels))
