import datetime
import gc
import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

from seatcast.engine.arrays.devices import Hardware, find_hardware
from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import conclude, fit
from seatcast.engine.run.simulate import STORED_DRAWS, _compile, _Run, merge, simulate

ELECTION = Election(
    rules="dhondt",
    parties=tuple(Party(id=id) for id in "ABC"),
    districts=(
        District(id="North", seats=7, votes={"A": 12_000, "B": 9_800, "C": 4_100}),
        District(id="South", seats=10, votes={"A": 13_100, "B": 18_700, "C": 5_200}),
    ),
    coalitions={"AC": ("A", "C")},
)
POLL = Poll(sample_size=300, percent={"A": 41, "B": 39, "C": 15})
INPUTS = Inputs(election=ELECTION, as_of=datetime.date(2020, 1, 1), polls=(POLL,), seed=3)
DRAWS = 70_001
DEVICE = jax.devices()[0]


@pytest.fixture(scope="module")
def fitted():
    return fit(INPUTS, Dirichlet(), Swing(), DRAWS)


def run(fitted, **options):
    return simulate(fitted.pipeline, fitted.seed, fitted.draws, **options)


def assert_same(first, second):
    jax.tree.map(np.testing.assert_array_equal, (first.tally, first.kept), (second.tally, second.kept))


@pytest.mark.parametrize("threads", [1, 5])
def test_the_draws_do_not_depend_on_the_number_of_threads(fitted, threads):
    assert_same(run(fitted, hardware=Hardware((DEVICE,) * threads)), run(fitted))


def test_the_draws_do_not_depend_on_how_blocks_are_sharded(fitted):
    blocks = -(-DRAWS // fitted.pipeline.block)
    shards = [run(fitted, blocks=part) for part in (range(7), range(7, 60), range(60, blocks))]
    assert_same(merge(shards), run(fitted))


def test_blocks_run_side_by_side_as_on_a_gpu_give_the_same_odds(fitted):
    lanes = Hardware((DEVICE,), values_at_once=8 * fitted.pipeline.block * fitted.pipeline.candidacies)
    side_by_side, one_by_one = run(fitted, hardware=lanes), run(fitted)
    np.testing.assert_allclose(side_by_side.kept.shares, one_by_one.kept.shares, rtol=1e-4)
    assert (side_by_side.tally.histogram.sum(axis=1) == DRAWS).all()
    # The keys are the same, so only a last bit that tips a seat can differ.
    assert np.abs(side_by_side.tally.histogram - one_by_one.tally.histogram).max() <= 2


def test_every_draw_is_counted_once_and_the_first_are_stored(fitted):
    result = conclude(fitted, run(fitted))
    assert len(result.stored) == STORED_DRAWS
    assert (result.stored.seats.sum(axis=0) == 17).all()
    assert sum(party.seats.mean for party in result.odds.parties) == pytest.approx(17)
    for district in result.odds.districts:
        assert sum(party.p_win for party in district.parties) == pytest.approx(1)


def test_stored_draws_give_back_the_published_odds(fitted):
    result = conclude(few := replace(fitted, draws=1000), run(few))
    a, b, c = result.stored.seats
    [first, *_], [coalition] = result.odds.parties, result.odds.coalitions
    assert first.seats.distribution == (np.bincount(a, minlength=18) / 1000).tolist()
    assert (first.p_largest, first.p_majority) == ((a > np.maximum(b, c)).mean(), (a >= 9).mean())
    assert coalition.p_majority == (a + c >= 9).mean()


def test_a_further_poll_compiles_nothing(fitted):
    run(fitted)
    before = _compile.cache_info().misses
    polls = (POLL, Poll(sample_size=900, percent={"A": 30, "B": 50, "C": 11}))
    run(fit(replace(INPUTS, polls=polls, seed=4), Dirichlet(), Swing(), 123))
    assert _compile.cache_info().misses == before


@pytest.mark.skipif(DEVICE.platform != "cpu" or sys.platform != "linux", reason="counts Linux's memory maps")
@pytest.mark.slow
def test_a_kernel_that_is_dropped_gives_back_its_memory_maps(fitted):
    def maps():
        gc.collect()
        return Path("/proc/self/maps").read_text().count("r-xp 00000000 00:00")

    signature = _Run(fitted.pipeline, 0, 1, range(1), 1).signature
    before = maps()
    kernel = _compile.__wrapped__(signature, DEVICE, 3)
    taken = maps() - before
    del kernel

    assert maps() - before < taken / 2


def test_progress_can_stop_the_work(fitted):
    def stop(done):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        run(replace(fitted, draws=10**9), progress=stop)


def devices_used():
    return len(set(find_hardware().streams))


def digest_of_draws():
    result = run(fit(INPUTS, Dirichlet(), Swing(), DRAWS))
    return hashlib.sha256(
        b"".join(map(np.ndarray.tobytes, jax.tree.leaves((result.tally, result.kept))))
    ).hexdigest()


@pytest.mark.skipif(DEVICE.platform != "cpu" or not shutil.which("taskset"), reason="needs a CPU and taskset")
@pytest.mark.slow
def test_three_devices_on_one_core_give_the_draws_of_one_device_on_all_cores():
    code = "from tests.engine.test_simulate import *; print(devices_used(), digest_of_draws())"
    settings = {"JAX_NUM_CPU_DEVICES": "3", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), sys.executable, "-c", code]
    printed = subprocess.check_output(command, env=os.environ | settings, text=True)
    assert printed.split() == ["3", digest_of_draws()]
