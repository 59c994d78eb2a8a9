import pytest

from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.margins.model import Margins
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.run.forecast import forecast
from seatcast.features.allocations.explain import allocate
from tests.made_up_states import election, inputs, polls

SENATE = election(
    "senate",
    {"WY": {"standing": ["Kay"], "votes": {"Kay": 10}}, "CA": {"standing": ["DEM", "Bo (DEM)"]}},
    parties=["DEM", "REP", {"id": "Kay", "sits_with": "DEM"}],
    holdover_seats={"DEM": 8, "REP": 11, "Kay": 1},
    tie_goes_to="REP",
    coalitions={"Right": ["REP"]},
)


def test_holdovers_guests_and_the_casting_vote_count_in_every_majority():
    result = forecast(inputs(SENATE), Fixed(percent={"DEM": 50, "REP": 50}), Margins(), 2000)

    (dem, rep, kay, second), seats = result.odds.parties, result.stored.seats
    assert (seats[0] + seats[1] == 30).all()
    assert (seats[0].min() >= 10, kay.seats.mean, result.odds.districts[-1].parties[0].id) == (True, 0, "Kay")
    assert (second.seats.mean, result.odds.districts[-2].parties[1].p_win > 0.4) == (0, True)
    assert dem.p_half > 0.1
    assert (dem.p_majority, rep.p_majority) == pytest.approx(
        [(seats[0] > 15).mean(), (seats[1] >= 15).mean()]
    )
    assert result.odds.coalitions[0].p_majority == rep.p_majority == result.stored.has_majority([1]).mean()
    assert {one.parties: one.p_minimal for one in result.odds.majorities} == {
        ("DEM",): dem.p_majority,
        ("REP",): rep.p_majority,
    }
    assert result.odds.house.p_hung == 0


def test_an_exact_count_includes_them():
    counted = allocate(SENATE)

    assert (counted.house, counted.seats["Kay"], counted.seats["DEM"] + counted.seats["REP"]) == (30, 0, 30)


def test_under_swing_the_districts_that_are_up_move_as_the_nation_does():
    parties = [{"id": "DEM", "previous_percent": 44}, {"id": "REP", "previous_percent": 56}]
    upper = inputs(
        election("senate", rules="plurality", parties=parties), polls(None, 0, percent={"DEM": 47, "REP": 53})
    )
    opinion = Dirichlet().fit(upper)

    assert set_apart(upper.election, opinion).mean[0, 0] == pytest.approx(0.4965 + 0.03, abs=0.003)
