"""What a backtest reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.trend.settings import Settings
from seatcast.engine.outcomes.scoring_rules import Accuracy, Miss, accuracy
from seatcast.engine.research.backtest.training import Way

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Scored:
    """One party in one election at one horizon, in percent."""

    election: str
    country: str | None
    horizon: int
    trend: Miss
    baseline: Miss


@dataclass(frozen=True)
class Comparison:
    parties: int
    """How many forecasts of a party's share were scored."""
    trend: Accuracy
    baseline: Accuracy


@dataclass(frozen=True)
class Coverage:
    level: float
    """The probability that a central interval claimed."""
    trend: float
    baseline: float


@dataclass(frozen=True)
class HorizonScores(Comparison):
    horizon: int
    elections: int
    calibration: list[Coverage]


@dataclass(frozen=True)
class CountryScores(Comparison):
    country: str | None


@dataclass(frozen=True)
class Backtest:
    horizons: list[HorizonScores]
    crps_gain: float
    """The part by which CRPS, averaged over the horizons, is below the baseline's."""
    mae_gain: float
    countries: list[CountryScores]
    settings: Settings
    """Fitted to the whole history if a refit was asked for. Pass them to the `trend` model."""
    held_out: Literal["country", "election"] | None
    """What each score's settings were fitted without."""
    fitted_without: dict[str, Settings]
    """Those settings, by the country or election that they scored."""
    ways: list[Way]
    """The ways of modelling that a general refit compared, best first."""
    scored: list[Scored]
    warnings: list[Notice]


def sum_up(
    scored: list[Scored],
    wanted: Sequence[tuple[str, int]],
    settings: Settings,
    held_out: Literal["country", "election"] | None,
    fitted_without: dict[str, Settings],
    ways: list[Way],
) -> Backtest:
    horizons = [
        _horizon_scores(horizon, [row for row in scored if row.horizon == horizon])
        for horizon in sorted({row.horizon for row in scored})
    ]
    trend = np.sum([(row.trend.crps, row.trend.mae) for row in horizons], axis=0)
    baseline = np.sum([(row.baseline.crps, row.baseline.mae) for row in horizons], axis=0)
    crps_gain, mae_gain = (1 - trend / baseline).tolist()
    done = {(row.election, row.horizon) for row in scored}
    return Backtest(
        horizons=horizons,
        crps_gain=crps_gain,
        mae_gain=mae_gain,
        countries=[
            CountryScores(*_compare([row for row in scored if row.country == country]), country)
            for country in dict.fromkeys(row.country for row in scored)
        ],
        settings=settings,
        held_out=held_out,
        fitted_without=fitted_without,
        ways=ways,
        scored=scored,
        warnings=[
            notice("horizon_not_scored", election=election, days=horizon)
            for election, horizon in wanted
            if (election, horizon) not in done
        ],
    )


def _compare(rows: list[Scored]) -> tuple[int, Accuracy, Accuracy]:
    return len(rows), accuracy([row.trend for row in rows]), accuracy([row.baseline for row in rows])


def _horizon_scores(horizon: int, rows: list[Scored]) -> HorizonScores:
    needed = np.abs(2 * np.array([(row.trend.quantile, row.baseline.quantile) for row in rows]) - 1)
    calibration = [Coverage(level, *(needed <= level).mean(0).tolist()) for level in LEVELS]
    return HorizonScores(*_compare(rows), horizon, len({row.election for row in rows}), calibration)
