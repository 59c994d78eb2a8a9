"""From the forests' predictions by cell to draws of the vote by area, group and period, and their projection."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.devices import cores, map_in_threads
from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.arrays.shapes import Float, Int
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.forest.model import Hyperparameters, PeriodShares, ProjectedShares
from seatcast.engine.opinion.survey.forest.prediction import (
    OutOfBagForest,
    Prediction,
    draw_rates,
    draw_shares,
)
from seatcast.engine.opinion.survey.forest.training import TrainingSet
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.model import ChoiceShare
from seatcast.engine.opinion.survey.poststratify import (
    TINY,
    GroupVotes,
    Poststratified,
    poststratify,
    shift_shares,
    shift_turnout,
)
from seatcast.engine.opinion.survey.samples import Respondents, Survey

CENTRING_ROUNDS = 50
OCCASIONS_AT_ONCE = 4
KEPT_DRAWS = 50_000_000
GROUP_DRAWS = 500
GROUP_VALUES = 2**23
MOST_STEPS = 520
# The raw shares of fewer people would give their votes away.
FEWEST_SHOWN = 5


def tally_votes(
    rng: np.random.Generator,
    data: SurveyData,
    turnout: Prediction,
    forests: Sequence[OutOfBagForest],
    training: TrainingSet,
    options: Hyperparameters,
    progress: Progress,
) -> tuple[Poststratified, Float[np.ndarray, "period choice draw"]]:
    """The last period's draws, centred on the predictions, and the nation's shares: one draw unless cells are drawn.

    Each cell is predicted once for each source, and each copy holds an equal part of its people.
    """
    sources, periods = len(data.survey.source.levels), len(data.survey.period.levels)
    voting, choices, cell_draws = data.placement.voting, len(forests), options.cell_draws
    whole = replace(data.frame, count=data.frame.count / sources)
    rates = _turnout_draws(int(rng.integers(2**32)), turnout, cell_draws)

    def tally(task: tuple[int, Prediction, np.random.Generator]) -> tuple[int, list[Poststratified]]:
        period, vote, stream = task

        def predicted(cells: slice) -> tuple[np.ndarray, np.ndarray]:
            """The shares are added up as a first "draw", and their prediction errors as a second."""
            mean = vote.mean[cells] + np.float32(1e-9)
            shares = mean / mean.sum(axis=1, keepdims=True)
            return turnout.mean[cells, None], np.stack([shares, vote.error[cells]], axis=-1)

        def drawn(cells: slice) -> tuple[np.ndarray, np.ndarray]:
            some = Prediction(vote.mean[cells], vote.error[cells])
            return rates(cells.start, cells.stop), draw_shares(stream, some, cell_draws)

        frame = whole if period == periods - 1 else replace(whole, traits={})
        tallies = [poststratify(frame, voting, predicted, choices, 2)]
        if cell_draws:
            tallies.append(poststratify(frame, voting, drawn, choices, cell_draws))
        return period, tallies

    predictions = _predict(forests, training.cells(data), sources, periods)
    occasions = ((period, vote, rng.spawn(1)[0]) for period, vote in predictions)
    votes, done = np.zeros((periods, choices, 2 + cell_draws)), 0
    latest: list[Poststratified] = []
    while tasks := list(islice(occasions, min(cores(), OCCASIONS_AT_ONCE))):
        for period, tallies in map_in_threads(tally, tasks):
            votes[period] += np.concatenate([part["area"].total(voting).votes[0] for part in tallies], axis=1)
            if period == periods - 1:
                latest = list(map(_add, latest, tallies)) or tallies
        progress((done := done + len(tasks)) / (sources * periods))

    nation = votes / votes.sum(axis=1, keepdims=True)
    if not cell_draws:
        borrowed = options.settings.borrowed_respondents
        return _draw_groups(rng, data, latest[0], turnout, borrowed), nation[..., :1]
    centred = {name: _centre(point, latest[1][name]) for name, point in latest[0].items()}
    return centred, shift_shares(nation[..., 2:], nation[..., 0], CENTRING_ROUNDS)


def _predict(
    forests: Sequence[OutOfBagForest], cells: np.ndarray, sources: int, periods: int
) -> Iterator[tuple[int, Prediction]]:
    """For each source and period: a prediction by cell and choice, before the choices are scaled to add up."""
    for source in range(sources):
        cells[:, -2] = source
        steps = [forest.predict_through(cells, cells.shape[1] - 1, periods) for forest in forests]
        for period, by_choice in enumerate(zip(*steps, strict=True)):
            yield period, Prediction(*(np.stack(part, axis=1) for part in zip(*by_choice, strict=True)))


def _turnout_draws(seed: int, turnout: Prediction, draws: int) -> Callable[[int, int], np.ndarray]:
    """For a run of cells: the same draws in every period. They are kept if they fit, and else drawn again."""

    def draw(first: int, end: int) -> np.ndarray:
        some = Prediction(turnout.mean[first:end], turnout.error[first:end])
        # If nobody in a small area votes in a draw, it still needs shares.
        return np.maximum(draw_rates(np.random.default_rng([seed, first]), some, draws), 1e-6)

    return cache(draw) if len(turnout.mean) * draws <= KEPT_DRAWS else draw


def _centre(point: GroupVotes, drawn: GroupVotes) -> GroupVotes:
    """Scaling Betas that sit near 0 and 1 to add up moves their mean, so the forests' own is restored."""
    shares = shift_shares(drawn.shares, point.shares[..., 0], CENTRING_ROUNDS)
    return drawn.with_rates(drawn.turnout.clip(max=1), shares)


def _add(one: Poststratified, other: Poststratified) -> Poststratified:
    return {
        name: GroupVotes(a.adults + other[name].adults, a.votes + other[name].votes)
        for name, a in one.items()
    }


def _draw_groups(
    rng: np.random.Generator, data: SurveyData, point: Poststratified, turnout: Prediction, borrowed: float
) -> Poststratified:
    """The error of a group's share is that of one member, divided among its respondents.

    Drawing each cell with the error of one person makes an interval depend on how finely the frame is cut:
    40 cells in an area give it about ±15 points, whatever the survey's size.
    """

    def turnout_error(cells: slice) -> tuple[np.ndarray, np.ndarray]:
        return turnout.error[cells, None], np.ones((len(turnout.error[cells]), 1, 1), np.float32)

    survey, choices = data.survey, len(data.choices)
    errors = poststratify(data.frame, data.placement.voting, turnout_error, 1, 1)
    draws = int(np.clip(GROUP_VALUES // (len(data.frame.areas) * choices), 40, GROUP_DRAWS))

    def respondents(sample: Respondents, name: str, answered: np.ndarray) -> np.ndarray:
        codes = np.where(answered, sample.variables.get(name, MISSING), MISSING)
        return borrowed + effective_size(codes + 1, sample.weight, len(point[name].adults) + 1)[1:]

    drawn, sample = {}, data.turnout_sample or survey
    for name, groups in point.items():
        error = groups.votes[..., 1] / np.maximum(groups.voters[:, :1], TINY)
        vote = Prediction(
            groups.shares[..., 0], error / respondents(survey, name, survey.vote != MISSING)[:, None]
        )
        error = errors[name].turnout[:, 0] / respondents(sample, name, ~np.isnan(sample.turnout))
        rate = Prediction(groups.turnout[:, 0], error)
        rates = shift_turnout(draw_rates(rng, rate, draws).clip(max=1), rate.mean.clip(max=1))
        drawn[name] = groups.with_rates(rates, shift_shares(draw_shares(rng, vote, draws), vote.mean))
    return drawn


def effective_size(
    group: Int[np.ndarray, "row"], weights: Float[np.ndarray, "row"], groups: int
) -> Float[np.ndarray, "group"]:
    """Kish's effective number of respondents."""
    total, squares = (np.bincount(group, weights**power, groups) for power in (1, 2))
    return total**2 / np.maximum(squares, TINY)


def count_steps(survey: Survey, asked: int | None) -> int:
    """The projection ends in the last week before the election."""
    return min(max(math.ceil(survey.period.ahead or 0) - 1, 0), MOST_STEPS) if asked is None else asked


def follow(
    by_period: Float[np.ndarray, "period choice _"], final: Float[np.ndarray, "choice draw"]
) -> Float[np.ndarray, "period choice draw"]:
    """The last period's final draws, moved back along the forests' trend."""
    mean = by_period.mean(axis=-1, keepdims=True) + TINY
    moved = final * (mean / mean[-1])
    return moved / moved.sum(axis=1, keepdims=True)


def describe_periods(survey: Survey, shares: Float[np.ndarray, "period choice draw"]) -> list[PeriodShares]:
    intent = np.nan_to_num(survey.turnout, nan=1)
    answered = (survey.period.codes != MISSING) & (survey.vote != MISSING) & (intent > 0)
    period, vote = survey.period.codes[answered], survey.vote[answered]
    raw = sum_by(intent[answered], (period, len(shares)), (vote, len(survey.choices)))
    raw = 100 * raw / np.maximum(raw.sum(axis=1, keepdims=True), TINY)
    shown = np.bincount(period, minlength=len(shares)) >= FEWEST_SHOWN
    respondents = survey.period.rows_by_level().items()
    percents = [dict(zip(survey.choices, said, strict=True)) for said in raw.tolist()]
    return [
        PeriodShares(label, count, _parties(survey, shares[at]), percents[at] if shown[at] else None)
        for at, (label, count) in enumerate(respondents)
    ]


def step_size(shares: Float[np.ndarray, "period *rest"]) -> Float[np.ndarray, "*rest"]:
    """The standard deviation over the periods, which are the first axis."""
    return shares.std(axis=0, ddof=min(len(shares) - 1, 1))


def project(
    rng: np.random.Generator, survey: Survey, shares: Float[np.ndarray, "period choice draw"], steps: int
) -> list[ProjectedShares]:
    """A random walk from the last period. One period alone says nothing of its steps, and has no projection."""
    size, walk, projection = step_size(shares), shares[-1], []
    for step in range(1, steps + 1 if len(shares) > 1 else 0):
        walk = walk + size * rng.standard_normal(size.shape)
        clipped = np.maximum(walk, TINY)
        projection.append(ProjectedShares(step, _parties(survey, clipped / clipped.sum(axis=0))))
    return projection


def _parties(survey: Survey, shares: np.ndarray) -> list[ChoiceShare]:
    return list(map(ChoiceShare, survey.choices, estimate_rows(100 * shares)))
