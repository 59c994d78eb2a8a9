import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.frames.build import build_frame
from seatcast.engine.opinion.survey.frames.options import FrameBuild
from seatcast.engine.opinion.survey.frames.plan import plan_build
from seatcast.platform.validation import validate
from seatcast.wording import for_operator
from tests.synthetic_census import AREAS, ELECTION, tables

PREVIOUS = {"vote": "last", "turnout": "voted"}


def build(extra=None, **options):
    given = tables() | (extra or {})
    return build_frame(plan_build(validate(FrameBuild, options), validate(Election, ELECTION), given))


def counts(frame, *columns):
    return frame.groupby(list(columns), observed=True)["count"].sum()


def test_the_frame_meets_the_census_and_the_previous_result_in_every_area():
    frame, report = build(previous_result=PREVIOUS)
    by_age = counts(frame, "area", "age")
    for area, size in AREAS.items():
        assert by_age[area].tolist() == pytest.approx([0.4 * size, 0.6 * size], rel=1e-5)
    votes = counts(frame[frame["voted"] == "1"], "area", "last")
    for district in ELECTION["districts"]:
        assert votes[district["id"]].to_dict() == pytest.approx(district["votes"], rel=1e-5)
    assert [margin.name for margin in report.margins] == ["census", "previous-result"]
    assert max(margin.largest_gap for margin in report.margins) < 1e-3
    assert not frame.duplicated(["area", *report.traits]).any()
    assert (report.cells, report.population, for_operator(report.warnings)) == (
        len(frame),
        pytest.approx(100_000),
        [],
    )


def test_an_area_without_respondents_gets_the_traits_that_go_with_its_census():
    isles = counts(build()[0], "area", "age", "tenure")["Isles"]
    assert isles["old", "owner"] / 4000 == pytest.approx(0.7, abs=0.06)
    assert isles["young", "owner"] / 6000 == pytest.approx(0.2, abs=0.06)


def test_correcting_a_study_takes_out_its_overstated_turnout_before_stacking():
    options = {"previous_result": PREVIOUS, "cap": 1}
    turnout = {}
    for correct in ({}, {"study": ["previous-result"]}):
        frame, report = build(correct=correct, **options)
        turnout[bool(correct)] = counts(frame, "area", "voted")["North", "1"] / 60_000
    assert turnout == pytest.approx({False: 0.85, True: 0.6}, abs=0.04)
    study = report.sources[1]
    assert (study.name, study.rows) == ("study", 2000)
    assert study.corrected_to[0].largest_gap < 1e-3


def test_a_cap_that_leaves_a_gap_is_reported_with_its_place_and_size():
    owners = pd.DataFrame({"area": "North", "tenure": ["owner", "renter"], "count": [95, 5]})
    frame, report = build({"margins/tenure": owners}, cap=1.5)
    reached = 100 * counts(frame, "area", "tenure")["North", "owner"] / 60_000
    tenure = report.margins[1]
    assert tenure.largest_gap == pytest.approx(95 - reached)
    assert tenure.misplaced_percent == pytest.approx(0.6 * (95 - reached))
    assert tenure.worst.level["area"] == "North"
    assert tenure.areas_without_targets == ["Isles", "South"]
    assert any("'tenure' is missed by up to" in warning for warning in for_operator(report.warnings))


def test_levels_without_rows_and_rows_without_targets_are_reported():
    national = pd.DataFrame({"Tenure": [" OWNER", "lodger"], "count": [90, 10]})
    frame, report = build({"margins/tenure": national})
    tenure = report.margins[1]
    assert set(frame["tenure"]) == {"owner"}
    assert tenure.dropped_rows == pytest.approx(0.57 * report.rows, rel=0.05)
    assert [(gap.level, gap.target_percent) for gap in tenure.largest_empty_levels] == [
        ({"tenure": "lodger"}, 10)
    ]
    assert any("leaves out" in warning for warning in for_operator(report.warnings))


def test_rows_outside_the_census_are_named_and_left_out():
    study = tables()["samples/study"]
    study.loc[:2, "area"] = "Atlantis"
    report = build({"samples/study": study})[1]
    assert report.sources[1].rows == 1997
    assert "'Atlantis' (3 rows)" in for_operator(report.warnings)[0]


def test_a_seed_gives_one_frame():
    pd.testing.assert_frame_equal(build(seed=1)[0], build(seed=1)[0])
    assert not build(seed=1)[0].equals(build(seed=2)[0])


def test_a_column_of_names_is_refused_without_quoting_any():
    study = tables()["samples/study"].assign(name=[f"Person {row}" for row in range(2000)])
    with pytest.raises(InvalidInput, match="`name` has 2,000 levels") as refusal:
        build({"samples/study": study})
    assert "Person" not in str(refusal.value)
    assert list(build({"samples/study": study}, traits=["Tenure"])[0]) == ["area", "tenure", "count"]


@pytest.mark.parametrize(
    ("margin", "options", "message"),
    [
        (None, {"samples": ["houshold"]}, "Did you mean 'household'"),
        (
            None,
            {"correct": {"household": ["previous-result"]}, "previous_result": PREVIOUS},
            "lacks voted, last",
        ),
        (None, {"previous_result": {"vote": "tenure"}}, "must name a party"),
        (None, {"previous_result": {"vote": "last", "turnout": "age"}}, "levels 1 .voted. and 0"),
        ({"faith": ["a"], "count": [1]}, {}, "Neither a sample nor the census has faith"),
        ({"age": ["old"], "count": [-1]}, {}, "Give every row a number"),
        ({"age": ["old"], "count": [1]}, {"census": "extra"}, "Unknown margin by area"),
        ({"age": ["old", None], "count": [1, 2]}, {}, "fit two of its rows"),
        ({"area": "Isles", "tenure": ["lodger"], "count": [1]}, {}, "No row in Isles fits every margin"),
        (
            {"area": ["North"], "count": [1e12]},
            {"census": "extra", "census_fraction": 1},
            "The limit is 10,000,000",
        ),
    ],
)
def test_a_faulty_build_is_refused_with_the_fix(margin, options, message):
    with pytest.raises(InvalidInput, match=message):
        build(margin and {"margins/extra": pd.DataFrame(margin)}, **options)


def test_staying_home_can_be_a_level_of_the_past_vote():
    study = tables()["samples/study"].drop(columns="voted").fillna({"last": "Stayed home"})
    frame, _ = build({"samples/study": study}, previous_result={"vote": "last", "stayed_home": "stayed home"})
    np.testing.assert_allclose(counts(frame, "area", "last")["South"], [6000, 15_000, 9000], rtol=1e-5)
