"""From the forests' predictions by cell to draws of the vote by area, group and period."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.devices import cores
from seatcast.engine.arrays.threads import map_in_threads
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.beta import draw_rates, draw_shares
from seatcast.engine.opinion.survey.forest.groups import draw_groups
from seatcast.engine.opinion.survey.forest.prediction import Prediction, Predictor
from seatcast.engine.opinion.survey.poststratify import Predict, Tallies, Tally, poststratify
from seatcast.engine.opinion.survey.shared_error import shift_shares

CENTRING_ROUNDS = 50
OCCASIONS_AT_ONCE = 4
KEPT_DRAWS = 50_000_000


@dataclass(frozen=True, eq=False)
class Tallied:
    latest: Tallies
    """Draws for the last period, centred on the forests' predictions."""
    nation: np.ndarray
    """Shares by period, choice and draw; one draw unless cells are drawn."""


def tally_votes(
    rng: np.random.Generator,
    data: SurveyData,
    turnout: Prediction,
    forests: Sequence[Predictor],
    cells: np.ndarray,
    cell_draws: int,
    progress: Progress,
) -> Tallied:
    """Each cell is predicted once for each source, and each copy holds an equal part of its people."""
    sources, periods = len(data.survey.source.levels), len(data.survey.periods.labels)
    voting, choices = data.placement.voting, len(forests)
    whole = replace(data.frame, count=data.frame.count / sources)
    rates = _turnout_draws(int(rng.integers(2**32)), turnout, cell_draws)

    def tally(task: tuple[int, Prediction, np.random.Generator]) -> tuple[int, list[Tallies]]:
        period, vote, stream = task
        frame = whole if period == periods - 1 else replace(whole, traits={})
        tallies = [poststratify(frame, voting, _mean_and_error(turnout, vote), choices, 2)]
        if cell_draws:
            drawn = _cell_draws(stream, rates, vote, cell_draws)
            tallies.append(poststratify(frame, voting, drawn, choices, cell_draws))
        return period, tallies

    occasions = (
        (period, vote, rng.spawn(1)[0]) for period, vote in _predict(forests, cells, sources, periods)
    )
    votes, done = np.zeros((periods, choices, 2 + cell_draws)), 0
    latest: list[Tallies] = []
    while tasks := list(islice(occasions, min(cores(), OCCASIONS_AT_ONCE))):
        for period, tallies in map_in_threads(tally, tasks):
            votes[period] += np.concatenate([part.areas.total(voting).votes[0] for part in tallies], axis=1)
            if period == periods - 1:
                latest = (
                    [_combine(_add, *pair) for pair in zip(latest, tallies, strict=True)]
                    if latest
                    else tallies
                )
        progress((done := done + len(tasks)) / (sources * periods))

    nation = votes / votes.sum(axis=1, keepdims=True)
    if not cell_draws:
        return Tallied(draw_groups(rng, data, latest[0], turnout), nation[..., :1])
    return Tallied(_combine(_centre, *latest), shift_shares(nation[..., 2:], nation[..., 0], CENTRING_ROUNDS))


def _predict(
    forests: Sequence[Predictor], cells: np.ndarray, sources: int, periods: int
) -> Iterator[tuple[int, Prediction]]:
    """For each source and period: a prediction by cell and choice, before the choices are scaled to add up."""
    for source in range(sources):
        cells[:, -2] = source
        steps = [forest.predict_through(cells, cells.shape[1] - 1, periods) for forest in forests]
        for period, by_choice in enumerate(zip(*steps, strict=True)):
            yield period, Prediction(*(np.stack(part, axis=1) for part in zip(*by_choice, strict=True)))


def _mean_and_error(turnout: Prediction, vote: Prediction) -> Predict:
    """Tallies the shares as a first "draw" and their prediction errors as a second."""

    def predict(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        mean = vote.mean[cells] + np.float32(1e-9)
        shares = mean / mean.sum(axis=1, keepdims=True)
        return turnout.mean[cells, None], np.stack([shares, vote.error[cells]], axis=-1)

    return predict


def _turnout_draws(seed: int, turnout: Prediction, draws: int) -> Callable[[int, int], np.ndarray]:
    """For a run of cells: the same draws in every period. They are kept if they fit, and else drawn again."""

    def draw(first: int, end: int) -> np.ndarray:
        some = Prediction(turnout.mean[first:end], turnout.error[first:end])
        # If nobody in a small area votes in a draw, it still needs shares.
        return np.maximum(draw_rates(np.random.default_rng([seed, first]), some, draws), 1e-6)

    return cache(draw) if len(turnout.mean) * draws <= KEPT_DRAWS else draw


def _cell_draws(
    rng: np.random.Generator, rates: Callable[[int, int], np.ndarray], vote: Prediction, draws: int
) -> Predict:
    def predict(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        some = Prediction(vote.mean[cells], vote.error[cells])
        return rates(cells.start, cells.stop), draw_shares(rng, some, draws)

    return predict


def _centre(point: Tally, drawn: Tally) -> Tally:
    """Scaling Betas that sit near 0 and 1 to add up moves their mean, so the forests' own is restored."""
    shares = shift_shares(drawn.shares, point.shares[..., 0], CENTRING_ROUNDS)
    return drawn.with_rates(drawn.turnout.clip(max=1), shares)


def _add(one: Tally, other: Tally) -> Tally:
    return Tally(one.adults + other.adults, one.votes + other.votes)


def _combine(operation: Callable[[Tally, Tally], Tally], one: Tallies, other: Tallies) -> Tallies:
    traits = {name: operation(tally, other.traits[name]) for name, tally in one.traits.items()}
    return Tallies(operation(one.areas, other.areas), traits)
