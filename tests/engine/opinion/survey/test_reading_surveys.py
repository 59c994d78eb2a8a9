import datetime

import numpy as np
import pandas as pd
import pytest

from seatcast.engine.arrays.codes import distinct_rows
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.labels import MISSING, encode
from seatcast.features.frames.representativeness import compare_with_frame
from seatcast.wording import for_operator
from tests.made_up_survey import AREAS, election, inputs, interview, population, read_surveys

CELLS = population()
SURVEY = interview(CELLS, 300)
FRAME = CELLS[["area", "education", "age", "count"]]


def read(declared=None, **replaced):
    return read_surveys(inputs(CELLS, declared, **{"survey": SURVEY} | replaced))


def edited(table, column, *values):
    table = table.astype({column: object})
    table.loc[: len(values) - 1, column] = list(values)
    return table


def warned(data, *words):
    return any(all(word in warning for word in words) for warning in for_operator(data.warnings))


def test_labels_match_across_case_spacing_and_a_spreadsheets_decimal_point():
    coded = encode(pd.Series(["10 - 14", "5-9", "10-14", " ", None, "1.0", "1", "Tamil Nadu", "TAMILNADU"]))
    assert coded.levels == ("1.0", "5-9", "10 - 14", "Tamil Nadu")
    assert coded.codes.tolist() == [2, 1, 2, MISSING, MISSING, 0, 0, 3, 3]


def test_a_survey_spelled_differently_from_the_frame_gets_the_same_codes():
    shouted = SURVEY.assign(
        area=SURVEY["area"].str.upper(),
        age=SURVEY["age"].str.replace("-", " - "),
        vote=SURVEY["vote"].str.lower(),
    ).rename(columns={"education": "Education "})
    plain, other = read().survey, read(survey=shouted).survey
    assert (plain.area == other.area).all()
    assert (plain.vote == other.vote).all()
    assert all((plain.traits[name] == other.traits[name]).all() for name in ("age", "education"))


def test_traits_are_the_shared_columns_and_other_cells_are_merged():
    data = read(survey=SURVEY.drop(columns="age").assign(postcode="X1"))
    assert list(data.frame.traits) == ["education"]
    assert len(data.frame.count) == 2 * len(AREAS)
    assert data.frame.count.sum() == FRAME["count"].sum()
    assert warned(data, "not used: postcode")


def test_a_level_that_the_frame_lacks_is_named_with_its_rows_and_counts_as_blank():
    data = read(survey=edited(SURVEY, "education", "PhD", "phd", "PhD"))
    assert warned(data, "`education`", "'PhD' (3 rows)")
    assert (data.survey.traits["education"] == MISSING).sum() == 3


def test_an_area_that_the_frame_lacks_is_named_and_left_out_but_a_blank_one_stays():
    data = read(survey=edited(SURVEY, "area", "Atlantis", "Atlantis", None))
    assert warned(data, "'Atlantis' (2 rows)", "left out")
    assert len(data.survey.area) == len(SURVEY) - 2
    assert data.survey.area[0] == MISSING


def test_an_area_without_respondents_is_named():
    assert warned(read(survey=SURVEY[SURVEY["area"] != "Area 3"]), "nobody in Area 3.")


def test_votes_are_matched_to_aliases_groups_and_the_others():
    parties = [{"id": "Left", "aliases": ["Reds"]}, "Right", "Farmers", "Unasked"]
    declared = election(CELLS, parties=parties, groups={"Bloc": ["Right", "Farmers"]})
    data = read(declared, survey=edited(SURVEY, "vote", "reds", "bloc", "Farmers", "Other", "Don't know"))
    assert data.choices == ("Bloc", "Left", "others")
    assert data.survey.vote[:5].tolist() == [1, 0, 0, 2, MISSING]
    assert warned(data, "names no party", "(1 row)")


def test_a_vote_for_a_party_where_it_does_not_stand_counts_as_blank():
    declared = election(CELLS, parties=["Left", "Right", {"id": "Isles", "stands_in": ["Area 1"]}])
    survey = edited(edited(SURVEY, "vote", "Isles", "Isles"), "area", "Area 1", "Area 2")
    data = read(declared, survey=survey)
    assert data.survey.vote[:2].tolist() == [2, MISSING]
    assert data.contested[:, 2].tolist() == [True] + [False] * 11


def test_responses_after_as_of_are_hidden_and_the_rest_fall_into_weeks():
    dates = np.resize(["2027-09-01", "2027-09-12", "2027-09-18", "2027-09-21", None], len(SURVEY))
    data = read(election(CELLS, date="2027-10-02"), survey=SURVEY.assign(date=dates))
    assert len(data.survey.area) == 240
    assert data.survey.period.levels == ("2027-09-04", "2027-09-18")
    assert data.survey.period.codes[:4].tolist() == [0, 1, 1, MISSING]
    assert data.survey.period.ahead == 2
    with pytest.raises(InvalidInput, match="as_of"):
        read(survey=SURVEY.assign(date="2027-09-01"), as_of=datetime.date(2027, 8, 1))


@pytest.mark.parametrize(
    ("column", "values", "labels"),
    [
        ("period", ["wave 10", "wave 9"], ("wave 9", "wave 10")),
        ("period", ["-1", "-2"], ("-2", "-1")),
        ("weeks_left", [6, 13], ("13", "6")),
    ],
)
def test_periods_run_from_the_earliest(column, values, labels):
    survey = SURVEY.assign(**{column: np.resize(values, len(SURVEY))})
    assert read(survey=survey).survey.period.levels == labels


def test_the_turnout_surveys_outcome_is_no_predictor():
    frame = pd.concat([FRAME.assign(voted_2023=flag) for flag in "01"])
    study = SURVEY.drop(columns="vote").rename(columns={"turnout": "voted_2023"})
    given = inputs(CELLS, frame=frame, survey=SURVEY.assign(voted_2023="1"), turnout_survey=study)
    sample = read_surveys(given, turnout_column="voted_2023").turnout_sample
    assert set(sample.traits) == {"education", "age"}
    assert (sample.turnout == study["voted_2023"]).all()
    with pytest.raises(InvalidInput, match="turnout_column"):
        read_surveys(given)


def test_districts_lie_in_the_area_that_is_their_region():
    districts = [{"id": f"Seat {n}", "seats": 1, "region": f"area {n // 2 + 1}"} for n in range(4)]
    data = read(election(CELLS, districts=districts))
    assert data.placement.area_of_district.tolist() == [0, 0, 1, 1]
    assert warned(data, "No district lies in Area 3")


NESTED = [{"id": "Area 1", "seats": 1, "region": "Area 2"}]


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"frame": None}, "model", "needs a frame"),
        ({"frame": FRAME.drop(columns="count")}, "frame", "no column `count`"),
        ({"frame": FRAME.assign(count=-1.0)}, "frame.count", "zero or more"),
        ({"frame": FRAME.assign(count=FRAME["area"] != "Area 2")}, "frame.count", "Nobody lives in Area 2"),
        ({"frame": edited(FRAME, "area", None)}, "frame.area", "blank in 1 row"),
        ({"frame": FRAME.replace("Area 5", "Five")}, "districts", "none of the frame's areas: Area 5"),
        ({"declared": election(CELLS, districts=NESTED)}, "frame.area", "lies in both"),
        ({"survey": SURVEY[:0]}, "survey", "0 rows"),
        ({"survey": edited(SURVEY, "vote", "Lfet", "Lfet")}, "survey.vote", "'Lfet' (2 rows)"),
        ({"survey": SURVEY.assign(vote="Left")}, "survey.vote", "name 1 of the parties"),
        ({"survey": SURVEY.assign(age="young")}, "survey.age", "'young' (300 rows)"),
        ({"survey": SURVEY.assign(turnout=7.0)}, "survey.turnout", "1 for a voter"),
        ({"survey": SURVEY.assign(weight=0.0)}, "survey.weight", "above zero"),
        ({"survey": SURVEY.assign(date="soon")}, "survey.date", "2027-09-01"),
        ({"areas": pd.DataFrame({"area": ["Area 1", "area 1"]})}, "areas.area", "once"),
    ],
)
def test_faults_are_named_with_their_fix(changes, field, words):
    with pytest.raises(InvalidInput) as refusal:
        read(**changes)
    assert refusal.value.field == field
    assert words in refusal.value.message


def test_the_coded_respondents_print_as_nothing():
    data = read()
    assert "array" not in f"{data!r} {data.survey!r}"


def test_distinct_rows_survive_more_combinations_than_fit_in_an_integer():
    codes = np.random.default_rng(0).integers(-1, 1000, (12, 50))[:, np.arange(100) % 50]
    ranks = distinct_rows(codes)
    assert (ranks == np.unique(codes.T, axis=0, return_inverse=True)[1]).all()


def test_a_level_without_respondents_is_named_with_its_share_of_the_frame():
    assert warned(read(survey=SURVEY[SURVEY["education"] == "degree"]), "'school' (70% of the frame)")


def test_a_tiny_sample_and_blank_areas_are_pointed_out():
    data = read(survey=edited(SURVEY[:20], "area", None, None))
    assert warned(data, "Only 20 respondents")
    assert warned(data, "`area` is blank in 2 rows")


@pytest.mark.parametrize("cell", ["jane@x.org", "Jane 555-0101", "Jane said she would never tell"])
def test_a_cell_that_may_be_personal_is_counted_but_never_quoted(cell):
    data = read(survey=edited(edited(SURVEY, "age", cell, "teen"), "area", "Area 1", "Area 1", cell))
    with pytest.raises(InvalidInput) as refusal:
        read(survey=edited(SURVEY, "vote", cell))
    report = compare_with_frame(FRAME, {"survey": edited(SURVEY.assign(source="web"), "source", cell)})
    assert warned(data, "'teen' (1 row)", "may be personal (1 row)")
    assert "may be personal (1 row)" in refusal.value.message
    assert "jane" not in f"{for_operator(data.warnings)} {refusal.value} {report}".lower()
