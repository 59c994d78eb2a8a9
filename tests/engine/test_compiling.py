"""A kernel takes seconds to compile, so the changes that a desk makes must leave its shapes as they are."""

import datetime
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.arrays.devices import compiled
from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.swing import prior
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run import night_ahead
from seatcast.engine.run.forecast import fit
from seatcast.engine.run.simulate import _Run

POLL = Poll(sample_size=1000, percent={"A": 40, "B": 35, "C": 20})


def district(at):
    votes = {"A": 9000 + 37 * at, "B": 14_000 - 11 * at, "C": 3000 + at % 7 * 900}
    local = dict.fromkeys("DEFG", 9000) if at % 8 == 7 else {}
    return District(id=f"d{at}", seats=1, region=f"r{at % 4}", votes=votes | local)


ELECTION = Election(
    rules="plurality", parties=tuple(Party(id=id) for id in "ABC"), districts=tuple(map(district, range(300)))
)


def inputs(election=ELECTION, **tables):
    return Inputs(election=election, as_of=datetime.date(2020, 1, 1), polls=(POLL,), tables=tables)


def pipeline(election=ELECTION, **tables):
    return fit(inputs(election, **tables), Dirichlet(), Swing()).pipeline


def shapes(pipeline):
    return _Run(pipeline, 0, 1, range(1), 1).signature


def test_a_coalition_changes_no_shape():
    assert shapes(pipeline(replace(ELECTION, coalitions={"AC": ("A", "C")}))) == shapes(pipeline())


@pytest.mark.parametrize("at", [0, 7, 150])
def test_nor_does_a_candidate_who_may_win(at):
    districts = list(ELECTION.districts)
    districts[at] = replace(districts[at], votes=districts[at].votes | {"Newcomer": 12_000})
    more = fit(inputs(replace(ELECTION, districts=tuple(districts))), Dirichlet(), Swing())
    assert "Newcomer" in more.ballot.names
    assert shapes(more.pipeline) == shapes(pipeline())


def test_the_kernel_that_is_compiled_ahead_is_the_first_results(monkeypatch):
    ahead = []
    monkeypatch.setattr(night_ahead, "simulate", lambda pipeline, *_, **__: ahead.append(shapes(pipeline)))
    night_ahead.compile_for_the_night(inputs(), Dirichlet(), Swing(), None)
    results = pd.DataFrame({"district": "d99", "party": ["A", "B", "Stranger"], "votes": [900, 800, 700]})
    assert ahead == [shapes(pipeline(results=results))]


def draw(pipeline):
    key = jax.random.key(0)
    return pipeline.geography.draw(key, pipeline.opinion.draw(key, 8)).lists


@pytest.mark.slow
def test_room_changes_no_draw(monkeypatch):
    roomy = pipeline()
    monkeypatch.setattr(prior, "with_room", lambda swing: swing)
    tight = pipeline()
    assert shapes(tight) != shapes(roomy)
    np.testing.assert_allclose(compiled(draw)(roomy), compiled(draw)(tight), rtol=1e-4)
