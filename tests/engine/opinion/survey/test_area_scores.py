import pytest

from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.area_scores import AreaResult, score_areas
from tests.made_up_survey import election, inputs, population

CELLS = population()
DECLARED = election(CELLS, parties=["Left", "Right", "Greens", "Tiny"], groups={"Bloc": ["Left", "Greens"]})
ELECTION = inputs(CELLS, DECLARED).election


def place(id, bloc, zone=None):
    def estimate(mean):
        return {"mean": mean, "low": mean - 3, "high": mean + 3}

    parties = [{"id": "Bloc", "percent": estimate(bloc)}, {"id": "others", "percent": estimate(100 - bloc)}]
    return {
        "id": id,
        "population": 10,
        "turnout": estimate(60),
        "parties": parties,
        "groupings": {"zone": zone},
    }


FORECAST = {
    "areas": [
        place("A", 40, "North"),
        place("B", 50, "North"),
        place("C", 60, "South"),
        place("D", 5, "South"),
    ],
    "breakdowns": {"zone": [place("North", 45), place("South", 30)]},
}
RESULTS = [
    AreaResult(id="a", percent={"Left": 30, "Greens": 12, "Right": 50, "Tiny": 8}, turnout=50, votes=300),
    AreaResult(id="B", percent={"bloc": 54, "other": 46}, turnout=75, votes=100),
    AreaResult(id="C", percent={"Bloc": 66, "Right": 34}, votes=100),
]


def test_areas_get_errors_correlations_and_coverage():
    areas, _ = score_areas(ELECTION, FORECAST, RESULTS)
    assert (areas.mae, areas.coverage) == pytest.approx((4, 1 / 3))
    bloc = areas.parties[0]
    assert (bloc.id, bloc.bias, bloc.correlation) == ("Bloc", -4, pytest.approx(1))
    assert (areas.turnout.mae, areas.turnout.correlation) == (12.5, None)
    assert vars(areas.errors[0]) == {"id": "A", "percent": {"Bloc": -2, "others": 2}, "turnout": 10}


def test_a_zone_pools_its_areas_by_their_votes_once_all_are_in():
    [north] = score_areas(ELECTION, FORECAST, RESULTS)[1]["zone"].errors
    assert north.percent["Bloc"] == pytest.approx(45 - (3 * 42 + 54) / 4)
    assert north.turnout == pytest.approx(60 - 100 * 400 / (300 / 0.5 + 100 / 0.75))


@pytest.mark.parametrize(
    ("forecast", "results", "words"),
    [
        ({}, RESULTS, "Only forecasts of"),
        (FORECAST, [AreaResult(id="Z", turnout=50)], "Unknown area"),
        (FORECAST, RESULTS[:1] * 2, "second time"),
        (FORECAST, [AreaResult(id="A", percent={"Blok": 50})], "Did you mean 'Bloc'"),
    ],
)
def test_faults_are_named(forecast, results, words):
    with pytest.raises(InvalidInput, match=words):
        score_areas(ELECTION, forecast, results)


@pytest.mark.parametrize("figures", [{"percent": {"Left": 0.4, "Right": 0.6}}, {"turnout": 0.6}])
def test_fractions_are_refused(figures):
    with pytest.raises(InvalidInput, match="fraction"):
        AreaResult(id="A", **figures)


def test_votes_for_others_are_a_miss_where_the_forecast_gave_them_none():
    area = place("A", 100)
    forecast = {"areas": [area | {"parties": area["parties"][:1], "groupings": {}}]}
    areas, _ = score_areas(ELECTION, forecast, [AreaResult(id="A", percent={"Bloc": 82, "other": 18})])
    assert areas.errors[0].percent == {"Bloc": 18, "others": -18}
