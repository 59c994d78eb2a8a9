"""The odds of one thing given another, answered from the stored joint draws."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from seatcast.engine.arrays.estimates import Estimate, SeatEstimate, estimate_rows, estimate_seats
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Options
from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.conditions import MOST_CONDITIONS, Condition, Sieve
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.wording import as_percent, in_words

FEWEST_DRAWS = 30


@dataclass(frozen=True, kw_only=True)
class Question(Options):
    ask: Annotated[tuple[Condition, ...], Limits(min_length=1, max_length=MOST_CONDITIONS)]
    """All of these must hold."""
    given: Annotated[tuple[Condition, ...], Limits(max_length=MOST_CONDITIONS)] = ()
    """Only the draws in which all of these hold are counted."""


@dataclass(frozen=True)
class PartyGiven:
    id: str
    percent: Estimate
    seats: SeatEstimate
    p_any_seat: float
    p_largest: float
    p_majority: float


@dataclass(frozen=True)
class Answer:
    probability: float
    standard_error: float
    """The Monte Carlo error. It is above zero even where every draw agrees."""
    words: str
    """The probability as it may be printed."""
    draws: int
    """How many stored draws meet `given`."""
    p_given: float
    parties: list[PartyGiven]
    """The forecast within those draws."""


def answer(question: Question, election: Election, draws: Draws, bank_variance: float = 0) -> Answer:
    """`bank_variance` is one over the size of the bank that the model resampled, if it did."""
    sieve = Sieve(election, draws)
    asked, given = sieve.meeting(question.ask, "ask"), sieve.meeting(question.given, "given")
    count = int(np.count_nonzero(given))
    if count < min(FEWEST_DRAWS, len(draws)):
        raise InvalidInput(
            "given",
            f"Too few draws match: {count or 'none'} of the {len(draws):,} stored draws meet the condition, "
            f"and an answer needs {FEWEST_DRAWS}. Loosen the condition.",
        )
    probability, p_given = int(np.count_nonzero(asked & given)) / count, count / len(draws)
    # Where all draws agree, the error is that of one draw's disagreeing.
    spread = max(probability * (1 - probability), (count + 1) / (count + 2) ** 2)
    return Answer(
        probability=probability,
        standard_error=min((spread * (1 / count + bank_variance / p_given)) ** 0.5, 0.5),
        words=_words(probability, count),
        draws=count,
        p_given=p_given,
        parties=_parties(draws.where(given) if question.given else draws),
    )


def _words(probability: float, count: int) -> str:
    figure = as_percent(probability) if count >= 300 else f"{round(probability * count)} of {count} draws"
    return f"{in_words(probability, count)} ({figure})"


def _parties(draws: Draws) -> list[PartyGiven]:
    seats, count = draws.seats, len(draws)
    leads = (seats == seats.max(axis=0)) & (seats > 0)
    largest = np.count_nonzero(leads & (leads.sum(axis=0, dtype=np.int16) == 1), axis=1)
    majority = np.count_nonzero(seats >= draws.majority_line(), axis=1) * draws.takes_seats
    house = int(seats.sum(axis=0, dtype=np.int16).max())
    return [
        PartyGiven(
            id=party,
            percent=percent,
            seats=estimate_seats(np.bincount(seats[row], minlength=house + 1)),
            p_any_seat=int(np.count_nonzero(seats[row])) / count,
            p_largest=int(largest[row]) / count,
            p_majority=int(majority[row]) / count,
        )
        for row, (party, percent) in enumerate(zip(draws.parties, estimate_rows(draws.percent), strict=True))
    ]
