"""Made-up elections and polls for the trend model."""

import datetime

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate

DAY = datetime.date(2026, 9, 27)
PLAIN = {"date": DAY, "rules": "dhondt", "parties": ["A", "B", "C"], "districts": [{"id": "All", "seats": 9}]}


def before(days):
    return DAY - datetime.timedelta(int(days))


def poll(days, pollster="P", area=None, kind="poll", size=1000, **percent):
    return Poll(
        pollster=pollster, end_date=before(days), sample_size=size, area=area, kind=kind, percent=percent
    )


def steady(days, pollsters="PQR", **percent):
    return [poll(day, pollsters[day % len(pollsters)], **percent) for day in days]


def fit(polls, days=0, model=None, record=(), **election):
    election = validate(Election, PLAIN | election)
    known = screen_polls(election, polls, before(days)).polls
    return (model or Trend()).fit(Inputs(election=election, as_of=before(days), polls=known, record=record))


def mean(opinion, area=None):
    row = opinion.areas.index(area) if area else 0
    return dict(zip(opinion.names, 100 * opinion.mean[row], strict=True))


def draws(opinion, area=None, count=40_000):
    noise = np.random.default_rng(0).standard_normal(opinion.sampler.noise_shape(count))
    row = opinion.areas.index(area) if area else 0
    return dict(zip(opinion.names, 100 * opinion.sampler.shares(noise)[row], strict=True))


def weights(opinion):
    """By pollster."""
    found = {}
    for row in opinion.report["poll_weights"]:
        found[row.pollster] = found.get(row.pollster, 0) + row.weight
    return found
