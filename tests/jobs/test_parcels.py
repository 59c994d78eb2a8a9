import os
import pickle
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest

from seatcast.engine.arrays.sampling import prepare_gamma
from seatcast.engine.run.forecast import fit
from seatcast.features import examples
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from seatcast.features.forecasts.request import ForecastRequest
from seatcast.features.forecasts.request import take_snapshot as snapshot_of
from seatcast.platform.jobs.parcels import unwrap, wrap
from seatcast.platform.validation import validate
from tests.engine.backtest.histories import past_election


def test_engine_work_survives_the_trip():
    work = partial(prepare_gamma, np.array([2.0, 0.5]))
    np.testing.assert_array_equal(unwrap(wrap(unwrap(wrap(work))())).coefficients, work().coefficients)


def test_other_code_is_refused():
    with pytest.raises(pickle.UnpicklingError):
        unwrap(wrap(partial(os.getcwd)))


class ThroughParcels:
    size = 3

    def run(self, parts, progress):
        self.parts = len(parts)
        return [unwrap(wrap(unwrap(wrap(part))(progress=progress))) for part in parts]


def test_a_backtest_in_parcels_is_the_backtest_in_one_piece(monkeypatch):
    monkeypatch.setattr("seatcast.engine.research.backtest.LEAST_CASES_TO_SHARD", 1)
    request = {"elections": [past_election(number) for number in range(4)], "refit": True, "horizons": [1]}
    snapshot, crew = take_snapshot(validate(BacktestRequest, request), None), ThroughParcels()
    assert snapshot.run(crew=crew) == snapshot.run()
    assert crew.parts == 3


@pytest.mark.parametrize("geography", ["swing", {"type": "polarization", "gamma": 0.9}])
@pytest.mark.parametrize("rules", ["brazil", "norway", "zug"])
def test_fitted_stages_survive_the_trip(rules, geography):
    request = validate(ForecastRequest, examples.FORECAST | {"geography": geography})
    snapshot = snapshot_of(request, replace(request.election, rules=rules), request.polls, {})
    pipeline = fit(snapshot.inputs({})[0], snapshot.model, snapshot.geography).pipeline
    jax.tree.map(np.testing.assert_array_equal, unwrap(wrap(pipeline)), pipeline)
