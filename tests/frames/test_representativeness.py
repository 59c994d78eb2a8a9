import numpy as np
import pandas as pd
import pytest

from seatcast.features.frames.representativeness import compare_with_frame
from tests.shared_data import DATA, needs_data

FRAME = pd.DataFrame({"area": ["N", "N", "S", "S"], "age": ["old", "young"] * 2, "count": [30, 30, 10, 30]})


def shares(comparison):
    return {level.level: (level.sample_percent, level.frame_percent) for level in comparison.levels}


def test_each_source_is_compared_among_those_who_answered():
    survey = pd.DataFrame(
        {
            "area": ["N", "n", "N", "S", "S"],
            "Age": ["old", "OLD ", None, "young", "old"],
            "source": [*"aaabb"],
        }
    )
    whole, first, _ = compare_with_frame(FRAME, {"survey": pd.concat([survey] * 3)}).samples
    assert shares(whole) == {"N": (60, 60), "S": (40, 40), "old": (75, 40), "young": (25, 60)}
    assert whole.mean_absolute_difference == 17.5
    assert whole.correlation == pytest.approx(np.corrcoef([60, 40, 75, 25], [60, 40, 40, 60])[0, 1])
    assert (first.source, first.respondents, shares(first)["old"]) == ("a", 9, (100, 40))


def test_a_sample_that_matches_an_even_frame_has_no_flag_and_no_correlation():
    frame = FRAME.assign(count=1)
    (whole,) = compare_with_frame(frame, {"survey": frame.drop(columns="count")}).samples
    assert whole.correlation is None
    assert not any(level.flagged for level in whole.levels)


@needs_data
def test_india_is_as_skewed_as_cerina_and_duch_report():
    frame, survey = (pd.read_csv(DATA / "surveys/india_2019" / f"{name}.csv") for name in ("frame", "survey"))
    _, facebook, turk = compare_with_frame(frame, {"survey": survey}).samples
    levels = {(level.trait, level.level): level for level in turk.levels}
    graduates = levels["education", "graduate"]
    assert (graduates.sample_percent, graduates.frame_percent) == pytest.approx((92, 8.9), abs=0.6)
    assert shares(facebook)["graduate"][0] == pytest.approx(95, abs=1)
    south = [levels["area", state] for state in ("Tamil Nadu", "Kerala")]
    assert sum(level.frame_percent for level in south) == pytest.approx(9.9, abs=0.05)
    assert levels["turnout_2014", "1"].frame_percent == pytest.approx(66.8, abs=0.05)
    assert graduates.flagged
    assert south[0].flagged
    assert not levels["gender", "male"].flagged
