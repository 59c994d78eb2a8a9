import numpy as np
import pandas as pd
import pytest

from seatcast.wording import for_operator
from tests.made_up_survey import AREAS, election, inputs, interview, population, read_surveys, shares

CELLS = population()
LEFT = shares(CELLS, "left_before")[AREAS].to_numpy() / 100
NOISE = np.random.default_rng(1).permutation(LEFT)


def from_columns(**columns):
    areas = pd.DataFrame({"area": AREAS, **columns})
    return read_surveys(inputs(CELLS, election(CELLS, False, date="2027-10-01"), areas=areas))


def test_districts_are_added_up_by_area_with_heirs_and_blank_ballots():
    districts = [
        {"id": "a", "seats": 1, "region": "Area 1", "electors": 1000, "votes": {"Old": 300, "Right": 100}},
        {"id": "b", "seats": 1, "region": "Area 1", "electors": 1000, "votes": {"Right": 600}, "blank": 200},
    ]
    parties = [{"id": "Left", "previous_parties": ["Old"]}, "Right"]
    previous = read_surveys(inputs(CELLS, election(CELLS, districts=districts, parties=parties))).previous
    assert previous.shares[0] == pytest.approx([0.3, 0.7])
    assert previous.turnout[0] == pytest.approx(0.6)
    assert np.isnan(previous.shares[1:]).all()


def test_votes_given_as_percent_are_weighed_by_electors_and_give_no_turnout():
    districts = [
        {"id": "a", "seats": 1, "region": "Area 1", "electors": 90_000, "votes": {"Left": 100}},
        {"id": "b", "seats": 1, "region": "Area 1", "electors": 10_000, "votes": {"Right": 100}},
    ]
    previous = read_surveys(inputs(CELLS, election(CELLS, districts=districts))).previous
    assert previous.shares[0] == pytest.approx([0.9, 0.1])
    assert np.isnan(previous.turnout).all()


@pytest.mark.parametrize(
    "columns",
    [
        {"left_2023": LEFT, "right_2023": 1 - LEFT, "left_2019": NOISE},
        {"Right percent 2023": 100 - 100 * LEFT},
        {"left_votes_2023": 5000 * LEFT, "right_votes_2023": 5000 - 5000 * LEFT},
        {"previous_left": LEFT, "left_2031": NOISE},
        {"smith_2023": 1 - LEFT, "urban_2025": NOISE},
        {"smith_2023": 100 * LEFT},
    ],
)
def test_the_previous_result_is_found_among_the_columns_of_areas(columns):
    data = from_columns(**columns)
    assert data.previous.shares[:, 0] == pytest.approx(LEFT)
    assert any(next(iter(columns)) in warning for warning in for_operator(data.warnings))


def test_columns_that_are_undated_or_unrelated_are_no_result():
    assert np.isnan(from_columns(left=LEFT, urban_2023=NOISE).previous.shares).all()


@pytest.mark.parametrize("rate", [0.55, 55.0])
def test_the_latest_turnout_column_is_the_previous_turnout(rate):
    assert from_columns(turnout_2019=0.8, turnout_2023_rate=rate).previous.turnout == pytest.approx(0.55)


def test_districts_whose_votes_name_none_of_the_parties_give_no_result():
    districts = [{"id": area, "seats": 1, "votes": {"Whigs": 60, "Tories": 40}} for area in AREAS]
    survey = interview(CELLS)
    survey.loc[0, "vote"] = "other"
    data = read_surveys(inputs(CELLS, election(CELLS, districts=districts), survey=survey))
    assert np.isnan(data.previous.shares).all()


def test_the_districts_come_before_the_columns():
    data = read_surveys(inputs(CELLS, areas=pd.DataFrame({"area": AREAS, "left_2023": NOISE})))
    assert data.previous.shares[:, 0] == pytest.approx(LEFT)
    assert not data.warnings


def test_a_frames_past_turnout_serves_where_nothing_else_does():
    cells = CELLS[["area", "education", "count"]]
    frame = pd.concat([cells.assign(voted_2023="no"), *[cells.assign(voted_2023="yes")] * 3])
    survey = interview(CELLS).assign(voted_2023="yes")
    data = read_surveys(inputs(CELLS, election(CELLS, False), frame=frame, survey=survey))
    assert data.previous.turnout == pytest.approx(0.75)


def one_area(tables, parties=("Left", "Right"), survey=None):
    districts = [
        {"id": f"d{at}", "seats": 1, "region": "Area 1", "votes": votes} for at, votes in enumerate(tables)
    ]
    declared = election(CELLS, districts=districts, parties=list(parties))
    return read_surveys(inputs(CELLS, declared, **({} if survey is None else {"survey": survey}))).previous


def test_percent_that_does_not_add_up_to_100_equals_counts():
    counts = one_area([{"Left": 6000, "Right": 4000}, {"Left": 2000, "Right": 8000}])
    percent = one_area([{"Left": 60, "Right": 40}, {"Left": 0.2 * 97, "Right": 0.8 * 97}])
    assert percent.shares[0] == pytest.approx(counts.shares[0])


def test_an_alias_or_another_case_equals_the_id():
    parties = [{"id": "Left", "aliases": ["Labour Party"]}, "Right"]
    survey = interview(CELLS).replace({"vote": {"Left": "labourparty", "Right": "RIGHT"}})
    previous = one_area([{"labour party": 3000, "right": 7000}], parties, survey)
    assert previous.shares[0] == pytest.approx([0.3, 0.7])


HEIRS = [
    {"id": "Left", "previous_parties": ["Old"], "previous_percent": 30},
    {"id": "Green", "previous_parties": ["Old"], "previous_percent": 10, "stands_in": ["Area 1"]},
    "Right",
]


@pytest.mark.parametrize("source", ["districts", "columns"])
def test_a_split_partys_past_is_divided_among_the_heirs_that_stand(source):
    survey = interview(CELLS)
    survey.loc[survey["area"].eq("Area 1").idxmax(), "vote"] = "Green"
    votes = {"votes": {"Old": 4000, "Right": 6000}} if source == "districts" else {}
    declared = election(CELLS, parties=HEIRS, districts=[{"id": area, "seats": 1, **votes} for area in AREAS])
    areas = pd.DataFrame({"area": AREAS, "old_2023": 0.4, "right_2023": 0.6}) if source == "columns" else None
    previous = read_surveys(inputs(CELLS, declared, survey=survey, areas=areas)).previous
    assert previous.shares[:2] == pytest.approx(np.array([[0.3, 0.1, 0.6], [0.4, 0, 0.6]]), abs=1e-6)


def test_a_declared_party_called_andre_is_not_the_others():
    survey = interview(CELLS).replace({"vote": {"Right": "Andre"}})
    previous = one_area([{"Left": 3000, "Andre": 3000, "Local": 4000}], ["Left", "Andre"], survey)
    assert previous.shares[0] == pytest.approx([0.5, 0.5])
