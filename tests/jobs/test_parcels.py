import os
import pickle
from functools import partial

import numpy as np
import pytest

from seatcast.engine.gamma import prepare_gamma
from seatcast.jobs.parcels import unwrap, wrap


def test_engine_work_survives_the_trip():
    work = partial(prepare_gamma, np.array([2.0, 0.5]))
    np.testing.assert_array_equal(unwrap(wrap(unwrap(wrap(work))())).coefficients, work().coefficients)


def test_other_code_is_refused():
    with pytest.raises(pickle.UnpicklingError):
        unwrap(wrap(partial(os.getcwd)))
