"""Head-to-head polls and declared second rounds, as readings of the table of transfers.

A reading is the log of one finalist's votes over another's. The count itself gives what a table would make it, and
its slopes in the table's directions of error. Gauss-Newton steps then move the table, and narrow its error.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.counting.transfers.counter import TransferCounter
from seatcast.engine.counting.transfers.habits import Habits
from seatcast.engine.counting.transfers.layout import Lineup
from seatcast.engine.counting.transfers.table import DIRECTIONS
from seatcast.engine.counting.transfers.trials import BLOCK, Trial, between, head_to_head
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.polls import USUAL_SAMPLE, Poll
from seatcast.engine.resolved.evidence import polling_day
from seatcast.engine.resolved.stages import Inputs

MOST_PAIRINGS = 12
STEPS, NUDGE = 3, 0.1
# In shares: a pollster's own error, and what the average of any number of them keeps.
HOUSE_SD, AVERAGE_SD = 0.015, 0.007
USUAL_DAYS_BETWEEN_ROUNDS = 14
# A share near a half moves a quarter as far as its log odds.
LOG_ODDS = 4
# Districts of one kind err alike in ways that the table has no cell for, so many say no more than this number.
MOST_DISTRICTS = 40


@dataclass(frozen=True, eq=False)
class Readings:
    trial: Trial
    lists: Float[np.ndarray, "candidacy"]
    """The first preferences that go with them."""
    over: Int[np.ndarray, "reading part"]
    """The slots whose votes are added up, as are those `under`."""
    under: Int[np.ndarray, "reading part"]
    value: Float[np.ndarray, "reading"]
    scatter: Float[np.ndarray, "reading"]
    """The error by which they are weighed against the table."""
    error: Float[np.ndarray, "reading"]
    """The whole of it, with what all polls may get wrong together."""

    def expected(self, errors: Float[np.ndarray, "direction draw"]) -> Float[np.ndarray, "reading draw"]:
        votes = self.trial.run(self.lists[:, None], errors)[0].astype(float) + 1e-30
        return np.log(votes[self.over].sum(1) / votes[self.under].sum(1))


def heed(counter: TransferCounter, readings: Sequence[Readings]) -> TransferCounter:
    if not readings:
        return counter
    value, scatter, error = (
        np.concatenate([getattr(one, name) for one in readings]) for name in ("value", "scatter", "error")
    )
    at, unit = np.zeros(DIRECTIONS), np.eye(DIRECTIONS)
    for _ in range(STEPS):
        tried = np.column_stack([at, at[:, None] + NUDGE * unit])
        expected = np.concatenate([one.expected(tried) for one in readings])
        slopes = (expected[:, 1:] - expected[:, :1]) / NUDGE
        gain = np.linalg.solve(unit + slopes.T / scatter**2 @ slopes, slopes.T / scatter**2)
        at = gain @ (value - expected[:, 0] + slopes @ at)
    left = unit - gain @ slopes
    root = np.linalg.cholesky(left @ left.T + gain * error**2 @ gain.T + 1e-9 * unit)
    # Rates are bounded, so errors that the readings leave open still draw the mean towards an even split.
    errors = root @ np.random.default_rng(0).standard_normal((DIRECTIONS, BLOCK - 1))
    tried = at[:, None] + np.column_stack([0 * at, errors, -errors])
    expected = np.concatenate([one.expected(tried) for one in readings])
    at -= gain @ (expected[:, 1:].mean(1) - expected[:, 0])
    return replace(counter, transfers=counter.transfers.moved(at, root))


def read_polls(
    inputs: Inputs, lineup: Lineup, counter: TransferCounter, habits: Habits
) -> Iterator[tuple[Readings, list[Poll]]]:
    """One average for each pairing, with the polls in it. The likeliest pairings come first."""
    election, table, pairings = inputs.election, lineup.ballot.districts, defaultdict(list)
    for poll in inputs.runoff_polls:
        if poll.area in (None, election.poll_area):
            pairings[
                tuple(name for name, figure in poll.figures.items() if figure and name != OTHERS)
            ].append(poll)
    votes = dict(
        zip(lineup.ballot.names, np.bincount(table.party, table.votes, len(lineup.ballot.names)), strict=True)
    )

    def weakest(names: Sequence[str]) -> float:
        return min((sum(votes[one] for one in election.roster.members(name)) for name in names), default=0)

    for names in sorted(pairings, key=weakest, reverse=True)[:MOST_PAIRINGS]:
        finalists = head_to_head(lineup, [election.roster.members(name) for name in names])
        finalists = {at: finalists[at] for at in election.districts_in(election.poll_area) if at in finalists}
        if len(names) < 2 or not finalists:
            continue
        polls, first_day = pairings[names], election.date or datetime.date.max
        # The first round changes the question, so polls from before it give way to any after it.
        since = [poll for poll in polls if _day(inputs, poll) > first_day]
        polls = since or polls
        last = max(_day(inputs, poll) for poll in polls)
        ahead = max((_deciding_day(inputs) - last).days, 0)
        weights, noise = _weigh(inputs, polls, last, ahead)
        shares = np.array([[poll.figures[name] for name in names] for poll in polls], float)
        shares = weights @ (shares / shares.sum(1, keepdims=True))
        sampling = weights**2 @ noise
        error = np.sqrt(sampling + habits.poll_error**2 + habits.poll_drift**2 * ahead)
        slots, others = np.array([lineup.slots[at][own] for at, own in finalists.items()]).T, len(names) - 1
        readings = Readings(
            trial=between(lineup, counter, finalists),
            lists=table.votes if since and lineup.results else _as_polled(inputs, lineup, last, ahead),
            over=slots[1:],
            under=slots[[0] * others],
            value=np.log(shares[1:] / shares[0]),
            scatter=np.full(others, LOG_ODDS * np.sqrt(sampling + AVERAGE_SD**2) / habits.poll_trust),
            error=np.full(others, LOG_ODDS * error),
        )
        yield readings, polls


def read_second_rounds(lineup: Lineup, counter: TransferCounter, habits: Habits) -> Iterator[Readings]:
    """Of the districts in which both rounds are declared, while others are not."""
    declared = {
        at: one.finalists
        for at, one in enumerate(lineup.settled)
        if one.counted == 1 and len(one.finalists) > 1 and lineup.results.districts[at].counted == 1
    }
    if not 0 < len(declared) < len(lineup.settled):
        return
    pairs = [(at, one, first) for at, shares in declared.items() for first, *rest in [shares] for one in rest]
    # A pull sways only the votes that move, which are about a third.
    local = habits.local * np.sqrt(2) / (1 if counter.method.type == "two-round" else 3)
    error = np.full(len(pairs), local * np.sqrt(1 + len(pairs) / MOST_DISTRICTS))
    yield Readings(
        trial=between(lineup, counter, {at: list(shares) for at, shares in declared.items()}),
        lists=lineup.ballot.districts.votes,
        over=np.array([[lineup.slots[at][one]] for at, one, _ in pairs]),
        under=np.array([[lineup.slots[at][first]] for at, _, first in pairs]),
        value=np.log([declared[at][one] / declared[at][first] for at, one, first in pairs]),
        scatter=error,
        error=error,
    )


def _day(inputs: Inputs, poll: Poll) -> datetime.date:
    """An undated poll is of the campaign's last day so far."""
    return poll.end_date or poll.known_on or min(inputs.as_of, inputs.election.date or inputs.as_of)


def _deciding_day(inputs: Inputs) -> datetime.date:
    election = inputs.election
    if election.date is None:
        return datetime.date.min
    return polling_day(election, 2) or election.date + datetime.timedelta(USUAL_DAYS_BETWEEN_ROUNDS)


def _weigh(
    inputs: Inputs, polls: Sequence[Poll], day: datetime.date, ahead: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights that add up to 1, and each poll's variance. Near the vote opinion moves faster, so polls age faster."""
    noise = np.array([0.25 / (poll.valid_respondents or USUAL_SAMPLE) + HOUSE_SD**2 for poll in polls])
    age = np.array([abs((day - _day(inputs, poll)).days) for poll in polls])
    weights = np.exp((age.min() - age) / (4 + 0.15 * ahead)) / noise
    return weights / weights.sum(), noise


def _as_polled(inputs: Inputs, lineup: Lineup, day: datetime.date, ahead: int) -> np.ndarray:
    """The expected votes, moved to where the first-round polls stood on that day.

    What those polls get wrong, a head-to-head of the same days gets wrong too, and it is no error of the transfers.
    """
    election, table = inputs.election, lineup.ballot.districts
    polls = [poll for poll in inputs.polls if poll.area in (None, election.poll_area)]
    if not polls:
        return table.votes
    weights, _ = _weigh(inputs, polls, day, ahead)
    names = sorted({name for poll in polls for name in poll.figures} - {OTHERS})
    shares = np.array([[poll.shares.get(name, np.nan) for name in names] for poll in polls])
    asked = weights @ np.isfinite(shares)
    names, polled = (
        [n for n, part in zip(names, asked, strict=True) if part > 0.3],
        weights @ np.nan_to_num(shares),
    )
    polled = polled[asked > 0.3] / asked[asked > 0.3]
    columns = election.roster.columns(names)
    column = np.array([columns.get(name, len(names)) for name in lineup.ballot.names])[table.party]
    inside = np.isin(table.contest, election.districts_in(election.poll_area))
    expected = np.bincount(column, table.votes * inside, len(names) + 1) / (table.votes @ inside)
    wanted = np.append(polled, max(1 - polled.sum(), 0))
    return table.votes * (wanted / expected.clip(1e-9))[column]
