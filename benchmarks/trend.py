"""A year of polls fitted and 100,000 elections drawn, through HTTP, against NUTS fitting the same model.

    python -m benchmarks.trend

NUTS is timed warm, with a chain on each core, and only fits: it draws no seats.
"""

import datetime
import os
import tempfile
import time

import jax
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS

from benchmarks.harness import best_seconds, report
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend import pooling
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.engine.opinion.trend.settings import TrendSettings, to_angle, to_share
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.running import Service

DAY, AS_OF = datetime.date(2026, 9, 27), datetime.date(2026, 9, 20)
SHARES = {"A": 28, "B": 23, "C": 15, "D": 11, "E": 8, "F": 6, "G": 4, "H": 2}
ELECTION = {
    "date": str(DAY),
    "rules": "dhondt",
    "parties": [*SHARES],
    "districts": [{"id": "All", "seats": 150}],
}
POLLS, POLLSTERS, DRAWS = 1000, 12, 100_000
WARMUP = SAMPLES = 500
CHAINS = len(os.sched_getaffinity(0))


def made_up_polls(count):
    random = np.random.default_rng(0)
    start = np.sqrt(np.array([*SHARES.values(), 3]) / 100)
    path = start + random.normal(0, 0.001, (365, len(start))).cumsum(0)
    leans = random.normal(0, 0.008, (POLLSTERS, len(start)))
    polls = []
    for day, house in zip(
        random.integers(365, size=count), random.integers(POLLSTERS, size=count), strict=True
    ):
        shares, size = (path[day] + leans[house]) ** 2, int(random.integers(800, 2500))
        percent = (100 * random.multinomial(size, shares / shares.sum()) / size).round(1).tolist()
        polls.append(
            {
                "pollster": f"P{house}",
                "end_date": str(AS_OF - datetime.timedelta(int(day))),
                "sample_size": size,
                "percent": dict(zip(SHARES, percent, strict=False)),
            }
        )
    return polls


def as_inputs(polls):
    return Inputs(election=validate(Election, ELECTION), as_of=AS_OF, polls=validate(tuple[Poll, ...], polls))


def time_service(polls):
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        id = service.api.put_election(ELECTION, polls)
        answers = []

        def forecast():
            answers.append(service.api.forecast(id, as_of=str(AS_OF), draws=DRAWS, seed=len(answers)))

        seconds = best_seconds(forecast)
    return seconds, np.array([party["mean"][-1] for party in answers[-1]["trend"]["parties"]])


def walk_with_house_effects(angles, knot, house, noise_sd, step_sd, lean_sd):
    """Centred, as suits a walk that is polled on most days."""
    names = angles.shape[1]
    flat = distributions.ImproperUniform(distributions.constraints.real, (), (len(step_sd) + 1, names))
    level = numpyro.sample("level", flat)
    numpyro.factor("walk", -0.5 * (((level[1:] - level[:-1]) / step_sd[:, None]) ** 2).sum())
    lean = numpyro.sample("lean", distributions.Normal(0, lean_sd[:, None]).expand([len(lean_sd), names]))
    numpyro.factor("polls", -0.5 * (((angles - level[knot] - lean[house]) / noise_sd) ** 2).sum())


def time_nuts(polls):
    readings, settings = read_polling(as_inputs(polls), {}).table, TrendSettings()
    days = np.arange(readings.day.min(), readings.day.max() + 1)
    angles = to_angle(readings.shares)
    variances = (
        pooling.poll_variances(readings, settings),
        pooling.daily_steps(days, settings, DAY.toordinal()),
        pooling.house_variances(readings, settings),
    )
    data = (angles, readings.day - days[0], readings.pollster, *map(np.sqrt, variances))
    start = {"level": np.tile(angles.mean(0), (len(days), 1)), "lean": np.zeros((POLLSTERS, angles.shape[1]))}
    kernel = NUTS(walk_with_house_effects, init_strategy=numpyro.infer.init_to_value(values=start))
    chains = MCMC(kernel, num_warmup=WARMUP, num_samples=SAMPLES, num_chains=CHAINS, progress_bar=False)
    compiling = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds) if "/compile/" in event else None
    )
    began = time.perf_counter()
    chains.run(jax.random.key(0), *data)
    last = np.asarray(chains.get_samples(group_by_chain=True)["level"])[:, :, -1]
    seconds = time.perf_counter() - began - sum(compiling)
    shares = to_share(last.mean((0, 1)))
    return seconds, 100 * shares / shares.sum(), effective_sample_size(last).min()


def time_fit(count):
    inputs = as_inputs(made_up_polls(count))
    with one_blas_thread():
        return best_seconds(lambda: Trend().fit(inputs))


def main():
    numpyro.set_host_device_count(CHAINS)
    polls = made_up_polls(POLLS)
    ours, shares = time_service(polls)
    theirs, sampled, effective = time_nuts(polls)
    report(f"{POLLS:,} polls fitted and {DRAWS:,} elections drawn, through HTTP", ours, "NUTS", theirs)
    apart = np.abs(shares - sampled).max()
    print(f"NUTS has {effective:.0f} effective draws; its last day's shares are within {apart:.2f} points")
    for count in (100, 1000, 10_000):
        report(f"Fitting {count:,} polls", time_fit(count))


if __name__ == "__main__":
    main()
