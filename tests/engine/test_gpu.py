"""What would go wrong on a GPU, as far as the compiler can tell without one."""

import datetime
import re
from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.arrays.devices import ACCELERATOR_VALUES, Hardware
from seatcast.engine.arrays.reductions import total_by, total_in_order
from seatcast.engine.declared.election import Candidate, Constituency, District, Election, Party
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.polls import Poll
from seatcast.engine.declared.presets import PRESETS
from seatcast.engine.geography.spatial.models import Community
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.catalog import usual_stages
from seatcast.engine.run.forecast import fit
from seatcast.engine.run.simulate import Pipeline, _compile, _Run, largest_array

TODAY = datetime.date(2027, 5, 6)
GPU = Hardware((jax.devices()[0],), ACCELERATOR_VALUES)
MOST_BYTES = 2 * 2**30
PERCENT = {"A": 38, "B": 34, "C": 14, "D": 9}
RESULTS = {"results": pd.DataFrame({"district": "d0", "party": list("AB"), "votes": [21_000, 18_000]})}


def country(preset):
    rule, parties = PRESETS[preset], tuple(Party(id=id) for id in PERCENT)
    single = preset == "plurality" or rule.office or (rule.method and rule.method.fills_one_seat)

    def district(at):
        votes = {name: 1000 * percent + 300 * at * (name == "B") for name, percent in PERCENT.items()}
        inside = tuple(Constituency(id=f"c{at}{k}", votes=votes) for k in range(3) if rule.constituencies)
        seats = 1 if single else 0 if not rule.method else 5
        return District(
            id=f"d{at}",
            seats=seats,
            region=f"r{at % 2}",
            electors=150_000,
            votes=votes,
            constituencies=inside,
        )

    return Election(rules=preset, date=TODAY, parties=parties, districts=tuple(map(district, range(6))))


def sao_paulo():
    names = [f"P{number}" for number in range(24)]
    people = tuple(
        Candidate(id=f"{name}-{k}", party=name, votes=10**5 // k) for name in names for k in range(1, 64)
    )
    state = District(id="SP", seats=70, votes=dict.fromkeys(names, 10**6), candidates=people)
    return Election(rules="brazil", parties=tuple(Party(id=id) for id in names), districts=(state,))


def pipeline(election, geography=None, areas=(None,), **inputs):
    percent = {id: PERCENT.get(id, 4) for id in election.party_ids}
    polls = tuple(Poll(end_date=TODAY, sample_size=1000, percent=percent, area=area) for area in areas)
    given = Inputs(election=election, as_of=TODAY, polls=polls, **inputs)
    return fit(given, *usual_stages(election, None, geography)).pipeline


def scattered_floats(function, *arguments):
    program = jax.jit(function).trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()
    return re.findall(r'"stablehlo\.scatter".*\n\s*\^bb0\(%\w+: tensor<f\d+>', program)


def planned_bytes(pipeline):
    lanes = GPU.lanes(partial(largest_array, pipeline), 10**9)
    plan = _compile(_Run(pipeline, 0, 1, range(1), lanes).signature, GPU.streams[0], lanes)[
        0
    ].memory_analysis()
    return plan.temp_size_in_bytes + plan.argument_size_in_bytes


def slow_but(quick, cases):
    return [case if case in quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]


def test_sums_without_a_scatter_are_the_sums():
    random = np.random.default_rng(0)
    values, group = np.float32(random.random((37, 2, 3))), random.choice([1, 2, 5, 6, 7], 37)
    expected = [values[group == each].sum(0) for each in range(7)]
    np.testing.assert_allclose(jax.jit(total_in_order, static_argnums=2)(values, group, 7), expected, 1e-6)
    assert scattered_floats(partial(jax.ops.segment_sum, num_segments=7), values, group)
    assert not scattered_floats(partial(total_by, groups=7), values, group)


@pytest.mark.parametrize("preset", slow_but({"us-senate"}, PRESETS))
def test_no_preset_scatters_floats(preset):
    assert not scattered_floats(Pipeline.elect, pipeline(country(preset)), jax.random.key(0))


@pytest.mark.parametrize("geography", slow_but({Swing()}, [Swing(), Swing(form="uniform"), Community()]))
def test_nor_do_local_polls_an_estimate_and_a_count(geography):
    shift = OutsideEstimate(source="tip", points={"A": 3}, areas=("d3",))
    night = pipeline(country("plurality"), geography, (None, "r0"), tables=RESULTS, estimates=(shift,))
    assert not scattered_floats(Pipeline.elect, night, jax.random.key(0))


def test_lanes_are_no_more_than_the_draws_need_or_the_candidates_leave_room_for():
    state = pipeline(sao_paulo())
    values = partial(largest_array, state)
    assert values() >= 24 * 63 * state.block
    assert GPU.lanes(values, 10**9) * values() <= ACCELERATOR_VALUES
    assert [GPU.lanes(lambda: 1, blocks) for blocks in (1, 100, 128)] == [1, 128, 128]


@pytest.mark.slow
@pytest.mark.parametrize("preset", [None, *PRESETS])
def test_the_planned_memory_fits_a_small_gpu(preset):
    assert planned_bytes(pipeline(country(preset) if preset else sao_paulo())) < MOST_BYTES
