"""A backtest's scores, summed up by horizon and by country."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seatcast.engine.outcomes.scores import Accuracy, Miss, accuracy
from seatcast.engine.research.backtest import Beside, ForecastScores, Replayed, Scored

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass
class Comparison(Beside[Accuracy]):
    parties: int
    """How many forecasts of a party's share were scored."""
    seats: Accuracy | None
    """Of the parties that won a seat, or had one in their interval."""
    seat_error: float | None
    """This and the rest are means over the forecasts."""
    brier: float | None
    constituency_brier: float | None
    district_mae: float | None
    district_coverage: float | None


@dataclass
class Calibration(Beside[float]):
    level: float
    """The probability that a central interval claimed."""


@dataclass
class HorizonScores(Comparison):
    horizon: int
    elections: int
    calibration: list[Calibration]


@dataclass
class CountryScores(Comparison):
    country: str | None


@dataclass(frozen=True)
class Backtest(Replayed):
    horizons: list[HorizonScores]
    countries: list[CountryScores]
    crps_gain: float | None
    """The part by which CRPS, averaged over the horizons, is below the baseline's."""
    mae_gain: float | None


def sum_up(replayed: Replayed) -> Backtest:
    rows: list[Any] = [*replayed.scored, *replayed.forecasts]
    horizons = []
    for horizon in sorted({row.horizon for row in rows}):
        here = [row for row in rows if row.horizon == horizon]
        model, baseline = (_held(misses) for misses in _misses(here))
        calibration = list(map(Calibration, model, baseline, LEVELS))
        elections = len({row.election for row in here})
        horizons.append(
            HorizonScores(**_compare(here), horizon=horizon, elections=elections, calibration=calibration)
        )
    countries = [
        CountryScores(**_compare([row for row in rows if row.country == country]), country=country)
        for country in dict.fromkeys(row.country for row in rows)
    ]
    pairs = [(row.model, row.baseline) for row in horizons if row.model and row.baseline]
    sums = np.sum([[(one.crps, one.mae) for one in pair] for pair in pairs], axis=0)
    crps_gain, mae_gain = (1 - sums[0] / sums[1]).tolist() if pairs else (None, None)
    return Backtest(
        **vars(replayed), horizons=horizons, countries=countries, crps_gain=crps_gain, mae_gain=mae_gain
    )


def _only(kind: type, rows: Sequence[Any]) -> list[Any]:
    return [row for row in rows if isinstance(row, kind)]


def _misses(rows: Sequence[Any]) -> list[list[Miss]]:
    """The model's and the baseline's."""
    sides = [[getattr(row, side) for row in _only(Scored, rows)] for side in ("model", "baseline")]
    return [side if all(side) else [] for side in sides]


def _held(misses: list[Miss]) -> list[float | None]:
    return [_mean([abs(2 * miss.quantile - 1) <= level for miss in misses]) for level in LEVELS]


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _compare(rows: Sequence[Any]) -> dict[str, Any]:
    forecasts, (model, baseline) = _only(ForecastScores, rows), _misses(rows)
    seats = [row.seats for row in forecasts if row.seats]
    districts = [row.districts for row in forecasts if row.districts]
    contenders = [miss for row in seats for miss in row.parties if miss.actual or miss.high]
    return {
        "model": accuracy(model) if model else None,
        "baseline": accuracy(baseline) if baseline else None,
        "parties": len(model),
        "seats": accuracy(contenders) if contenders else None,
        "seat_error": _mean([row.total_error for row in seats]),
        "brier": _mean([row.brier for row in forecasts if row.winners]),
        "constituency_brier": _mean([row.constituencies.brier for row in forecasts if row.constituencies]),
        "district_mae": _mean([row.mae for row in districts]),
        "district_coverage": _mean([row.coverage for row in districts]),
    }
