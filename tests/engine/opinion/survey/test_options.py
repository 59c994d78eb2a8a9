from dataclasses import fields, replace
from functools import cache

import numpy as np
import pytest

from seatcast.engine.opinion.survey.forest.model import Forest, ForestSettings
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from tests.made_up_survey import AREAS, election, inputs, interview, population

CELLS = population()
SURVEY = interview(CELLS, 300, graduates=0.95)


@pytest.mark.parametrize(
    ("model", "idle"),
    [
        (Multilevel(), []),
        (Multilevel(chains=3, samples=50), ["chains", "samples"]),
        (Multilevel(false_recall=0.1, turnout_column="voted"), ["false_recall", "turnout_column"]),
        (Forest(trees=10), []),
        (Forest(trees=10, periods_ahead=3, turnout_node_size=9), ["periods_ahead", "turnout_node_size"]),
        (Forest(trees=10, imputations=2), ["imputations"]),
        (
            Forest(trees=10, anchor=False, shared_error=False, settings=ForestSettings(zone_part=1)),
            ["settings"],
        ),
    ],
)
def test_an_option_that_has_no_effect_is_named(model, idle):
    warnings = model.fit(inputs(CELLS, survey=SURVEY.drop(columns="turnout"))).warnings
    said = [each.values["options"] for each in warnings if each.code == "options_without_effect"]
    assert sorted(name for names in said for name in names) == idle


@cache
def cases():
    """Between them: a previous result or none, a new party, one that nobody names, others, predictors, sources,
    a past vote, a campaign to come and a place outside the frame."""
    survey = SURVEY.assign(period=np.arange(len(SURVEY)) % 3, source=np.arange(len(SURVEY)) % 2)
    declared = election(CELLS, parties=["Left", "Right", "New"], date="2027-11-01")
    declared["districts"].append(declared["districts"][0] | {"id": "Overseas"})
    for district in declared["districts"]:
        district["votes"]["Local"] = 1000
    varied = survey.assign(
        vote=survey["vote"].mask(survey.index < 60, "New").mask(survey.index < 30, "other")
    )
    areas = inputs().tables["areas"].assign(urban=np.arange(len(AREAS)) % 5)
    frame = inputs().tables["frame"].assign(count=CELLS["count"] * (1 + CELLS.index // 6))
    recalled = {
        name: table.rename(columns={"age": "past_vote"})
        for name, table in {"survey": interview(CELLS, 300), "frame": inputs().tables["frame"]}.items()
    }
    return [
        inputs(CELLS, declared, survey=varied, areas=areas, frame=frame),
        inputs(CELLS, election(CELLS, False, parties=declared["parties"]), **recalled),
    ]


@cache
def outcome(model, case):
    opinion = model.fit(cases()[case])
    return opinion.report["areas"], opinion.sampler.shares.tobytes()


@pytest.mark.parametrize("model", [Multilevel(), Forest(trees=10, settings=ForestSettings())])
@pytest.mark.slow
def test_every_setting_moves_some_forecast(model, monkeypatch):
    monkeypatch.setattr("seatcast.engine.opinion.survey.error.BANK", 100)
    monkeypatch.setattr("seatcast.engine.opinion.survey.multilevel.estimate.DRAWS", (100, 100))
    for setting in fields(model.settings):
        value = getattr(model.settings, setting.name)
        other = tuple(part / 3 for part in value) if isinstance(value, tuple) else value / 3
        other = {"least_change": 0.5, "outside_error": (0.5, 0.5)}.get(setting.name, other)
        changed = replace(model, settings=replace(model.settings, **{setting.name: other}))
        assert any(outcome(changed, case) != outcome(model, case) for case in range(2)), setting.name
