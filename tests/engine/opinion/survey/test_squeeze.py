import numpy as np
import pytest

from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.opinion.survey.multilevel import estimate
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from tests.made_up_survey import election, inputs, interview, population

CELLS = population()
SURVEY = interview(CELLS)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(estimate, "DRAWS", (100, 200))


def others(surveyed, previous=0, model=None, **fields):
    """Draws of their national percent."""
    survey = SURVEY.assign(vote=SURVEY["vote"].where(SURVEY.index % 100 >= surveyed, "other"))
    declared = election(CELLS, **fields)
    for votes in (district["votes"] for district in declared["districts"] if previous):
        votes["Others"] = sum(votes.values()) * previous / (100 - previous)
    return 100 * (model or Multilevel()).fit(inputs(CELLS, declared, survey=survey)).sampler.shares[:, 0, -1]


@pytest.mark.parametrize(("previous", "model"), [(0, None), (1.5, None), (0, Forest(trees=20))])
def test_in_a_duel_others_may_win_far_less_than_the_survey_gives_them_or_all_of_it(previous, model):
    low, middle, high = np.quantile(others(9, previous, model), [0.05, 0.5, 0.95])
    assert low < 3.5 < middle < 7 < 9 < high


@pytest.mark.parametrize(
    ("surveyed", "fields"),
    [(9, {"previous": 9}), (9, {"rules": "dhondt"}), (27, {})],
    ids=["as before", "no wasted votes", "no duel"],
)
def test_otherwise_they_keep_their_share(surveyed, fields):
    assert others(surveyed, **fields).mean() == pytest.approx(surveyed, abs=1.2)
