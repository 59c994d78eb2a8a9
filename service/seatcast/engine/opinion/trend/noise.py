"""How far one poll, and one pollster, is from the consensus of the polls. Variances are of angles."""

import numpy as np

from seatcast.engine.declared.polls import USUAL_SAMPLE
from seatcast.engine.opinion.trend.readings import Readings
from seatcast.engine.opinion.trend.scale import angle_variance
from seatcast.engine.opinion.trend.settings import Settings

CROWDING_DAYS = 7
# Pollsters with larger samples lean less, up to this ratio of variances either way.
MOST_SIZE_CREDIT = 2.5


def poll_variances(readings: Readings, settings: Settings) -> np.ndarray:
    """By poll and name."""
    # Tracking polls whose fieldwork overlaps share their respondents.
    sampling = _polls_within(readings, (readings.days - 1) // 2) / (4 * readings.respondents)
    # One pollster's polls of the same days err together, so that polling daily gains it little.
    method = _polls_within(readings, CROWDING_DAYS) * angle_variance(settings.poll_noise)
    spread = np.maximum(np.nan_to_num(readings.shares * (1 - readings.shares)), 0.005)
    return (sampling + method)[:, None] + readings.rounding[:, None] ** 2 / (48 * spread)


def lean_variances(readings: Readings, settings: Settings) -> np.ndarray:
    """By pollster."""
    size = np.clip(readings.respondents / USUAL_SAMPLE, 1 / MOST_SIZE_CREDIT, MOST_SIZE_CREDIT)
    polls = np.bincount(readings.pollster)
    usual = np.where(polls > 0, np.bincount(readings.pollster, size) / np.maximum(polls, 1), 1)
    return angle_variance(settings.house_effect) / usual


def _polls_within(readings: Readings, days: np.ndarray | int) -> np.ndarray:
    """By poll: how many of its pollster's polls of its area, itself included, are that near in time."""
    series = readings.pollster * (readings.area.max(initial=0) + 1) + readings.area
    # No date's ordinal reaches 2**22, so each series has a stretch of the line to itself.
    place = (series.astype(np.int64) << 23) + readings.day
    ordered = np.sort(place)
    return np.searchsorted(ordered, place + days, "right") - np.searchsorted(ordered, place - days, "left")
