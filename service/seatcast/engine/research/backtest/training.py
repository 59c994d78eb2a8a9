"""Settings learnt from some folds of the history, so that the others can score them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.opinion.trend.fitting import pool
from seatcast.engine.opinion.trend.outlook import PULLS
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.research.backtest.history import Case
from seatcast.engine.research.backtest.refit import Sample, blend, fit_errors, fit_pulls, stack

HORIZONS = (1, 7, 14, 30, 60, 90, 180)
# The starting settings count for as much as this many of the user's own elections.
START_ELECTIONS = 4
# A general refit starts from round numbers, as the defaults already hold what some elections taught.
NEUTRAL = Settings(
    daily_move=0.25,
    campaign_speed=4,
    house_effect=1,
    poll_noise=0.7,
    poll_error=2,
    drift=2,
    middle_drift=2,
    mover_drift=1,
    new_party_drift=2,
    others_error=2,
    previous_pull=0,
    leader_pull=0,
    small_party_pull=0,
    duel_pull=0,
    momentum_pull=0,
)
POOLINGS = {
    "steady": replace(NEUTRAL, campaign_speed=1),
    "faster in the campaign": NEUTRAL,
    "always fast": replace(NEUTRAL, daily_move=0.6, campaign_speed=1),
    "no house effects": replace(NEUTRAL, house_effect=0.05),
}


@dataclass(frozen=True)
class Way:
    """One way of modelling, and how it did."""

    pooling: str
    pulls: tuple[str, ...]
    mae: float
    """In points, over all parties and training horizons, with each fold's pulls fitted without it."""


class OwnHistory:
    """Moves given settings towards a history, the further the more elections it has."""

    def __init__(self, cases: Sequence[Case], start: Settings, progress: Progress) -> None:
        self._cases, self._start = cases, start
        self._sample = _sample(cases, start)
        progress(1)

    def settings(self, without: int | None = None) -> Settings:
        sample = self._sample[self._sample.fold != without]
        elections = len({case.past.id for case in self._cases if case.fold != without})
        fitted = fit_errors(sample, fit_pulls(sample, self._start))
        return blend(self._start, fitted, elections / (elections + START_ELECTIONS))


class General:
    """Chooses the way of modelling by cross-validation among the folds that it may see, then fits it."""

    def __init__(self, cases: Sequence[Case], start: Settings, progress: Progress) -> None:
        self._start = start
        self._samples = {}
        for done, (name, pooling) in enumerate(POOLINGS.items(), 1):
            self._samples[name] = _sample(cases, pooling)
            progress(done / len(POOLINGS))
        self._fitted: dict[tuple[str, tuple[str, ...], frozenset[int | None]], Settings] = {}

    def ways(self, without: int | None = None) -> list[Way]:
        """Best first."""
        found = []
        for pooling, sample in self._samples.items():
            folds = [fold for fold in np.unique(sample.fold).tolist() if fold != without]
            tests = [sample[sample.party & (sample.fold == fold)] for fold in folds]
            for pulls in (PULLS[:count] for count in range(len(PULLS) + 1)):
                misses = [
                    test.result - test.expected(self._pulls(pooling, pulls, {without, fold}))
                    for fold, test in zip(folds, tests, strict=True)
                ]
                found.append(Way(pooling, pulls, 100 * float(np.abs(np.concatenate(misses)).mean())))
        return sorted(found, key=lambda way: way.mae)

    def settings(self, without: int | None = None) -> Settings:
        best = self.ways(without)[0]
        sample = self._samples[best.pooling]
        fitted = fit_errors(sample[sample.fold != without], self._pulls(best.pooling, best.pulls, {without}))
        return replace(fitted, caution=self._start.caution, exit_error=self._start.exit_error)

    def _pulls(self, pooling: str, pulls: tuple[str, ...], without: set[int | None]) -> Settings:
        key = (pooling, pulls, frozenset(without - {None}))
        if key not in self._fitted:
            sample = self._samples[pooling]
            self._fitted[key] = fit_pulls(
                sample[~np.isin(sample.fold, np.array([*key[2]]))], POOLINGS[pooling], pulls
            )
        return self._fitted[key]


def _sample(cases: Sequence[Case], settings: Settings) -> Sample:
    return stack(cases, [pool(case.inputs, case.evidence, settings).outlook for case in cases])
