import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.forest.model import Forest
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import dump, validate

LEFT = {"Coast": 0.5, "Hills": 0.3, "Plain": 0.4, "Marsh": 0.3}
CELLS = pd.DataFrame(
    [
        {"area": area, "age": age, "degree": degree, "count": count, "left": share + by_age + by_degree}
        for area, share in LEFT.items()
        for age, by_age in (("young", 0.15), ("old", -0.15))
        for degree, count, by_degree in (("no", 3000, -0.07), ("yes", 1000, 0.21))
    ]
)


def forecast(asked, frame=CELLS, swing=0):
    """Left's percent in the nation and by area. Each cell's answers are in their true proportions."""
    answers = asked.loc[asked.index.repeat(asked["count"] // 10)]
    place = answers.groupby(level=0).cumcount() / (answers["count"] // 10)
    survey = answers[["area", "age", "degree"]].assign(
        vote=np.where(place < answers["left"], "Left", "Right")
    )
    districts = [
        {"id": area, "seats": 1, "votes": {"Left": 100 * (share - swing), "Right": 100 * (1 - share + swing)}}
        for area, share in LEFT.items()
    ]
    election = validate(
        Election, {"rules": "plurality", "parties": ["Left", "Right"], "districts": districts}
    )
    tables = {"frame": frame.drop(columns="left"), "survey": survey.reset_index(drop=True)}
    inputs = Inputs(election=election, as_of=datetime.date(2027, 1, 1), seed=0, tables=tables)
    report = dump(Forest(trees=40).fit(inputs).report, dict)
    areas = {area["id"]: area["parties"][0]["percent"]["mean"] for area in report["areas"]}
    return report["periods"][-1]["parties"][0]["percent"], areas


@pytest.mark.parametrize(("column", "level", "said"), [("degree", "yes", 58.5), ("area", "Coast", 50)])
def test_a_sample_without_most_of_the_nation_gives_a_wider_interval_nearer_the_previous_result(
    column, level, said
):
    whole, _ = forecast(CELLS)
    part, _ = forecast(CELLS[CELLS[column] == level])
    assert part["high"] - part["low"] > 2 * (whole["high"] - whole["low"])
    assert part["low"] < 37.5 < part["mean"] < (37.5 + said) / 2


def test_a_sound_sample_keeps_its_landslide():
    assert forecast(CELLS, swing=0.2)[0]["mean"] == pytest.approx(37.5, abs=1)


def test_equal_quotas_do_not_hide_what_sets_a_large_area_apart():
    frame = CELLS.assign(count=CELLS["count"] * np.where(CELLS["area"] == "Coast", 17, 1))
    nation, areas = forecast(CELLS.assign(count=2000), frame)
    assert nation["mean"] == pytest.approx(47.5, abs=1.5)
    assert areas["Coast"] == pytest.approx(50, abs=2.5)
