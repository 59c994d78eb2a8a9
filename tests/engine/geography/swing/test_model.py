import numpy as np
import pytest

from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.geography.swing.settings import NightSettings, SwingSettings
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.stages import Inputs
from seatcast.wording import for_operator
from tests.engine.geography.swing.drawing import TODAY, country, draw, election, nominated, opinion

PARTIES = ["A", "B", "C", "S"]
POLL = {"A": 38, "B": 30, "C": 8, "S": 22}


def test_district_votes_add_up_to_the_drawn_totals_and_not_the_expected_ones():
    shares, same_turnout = [[0.3, 0.36, 0.12, 0.19, 0.03]], SwingSettings(turnout=0)
    drawn = draw(election(PARTIES, nominated(country())), opinion(POLL), shares=shares, settings=same_turnout)
    for name, percent in {"A": 30, "B": 36, "C": 12, "S": 19}.items():
        assert drawn.percent(name) == pytest.approx(percent, abs=1e-3)
    # Turnout takes up what is left.
    north = drawn.votes(area="North") / drawn.votes()
    assert np.quantile(north, [0.01, 0.99]) == pytest.approx(16.2 / 34.6, rel=0.03)


def test_a_regional_partys_national_share_leaves_its_share_at_home_as_unsure_as_the_turnout():
    drawn = draw(election(PARTIES, country()), opinion(POLL))
    north, at_home = drawn.votes(area="North") / drawn.votes(), drawn.percent("S", "North")
    assert drawn.percent("S") == pytest.approx(22, abs=1e-3)
    assert north.mean() == pytest.approx(16.2 / 34.6, rel=0.01)
    assert 0.03 < north.std() / north.mean() < 0.08
    assert 1.5 < at_home.std() < 4


def test_the_reported_shares_are_the_very_ones_given_while_districts_vary():
    drawn = draw(election(PARTIES, country()), opinion(POLL))
    assert (drawn.reported[:4] == np.float32([[0.38], [0.3], [0.08], [0.22]])).all()
    assert 3 < drawn.percent("A", "d12").std() < 11


def test_a_regional_party_gains_only_where_it_stands():
    drawn = draw(election(PARTIES, country()), opinion({"A": 32, "B": 30, "C": 8, "S": 28}))
    assert not drawn.votes("S", "South").any()
    assert drawn.percent("S", "North").mean() == pytest.approx(28 / (16.2 / 34.6), abs=0.5)


def test_a_collapse_leaves_every_share_above_zero():
    drawn = draw(election(PARTIES, nominated(country())), opinion({"A": 2, "B": 60, "C": 15, "S": 22}))
    assert all((drawn.votes("A", f"d{d}") > 0).all() for d in range(24))


def test_districts_of_one_region_err_together():
    drawn = draw(election(PARTIES, country()), opinion(POLL))
    shares = np.corrcoef([drawn.percent("C", f"d{d}") for d in range(8, 24)])
    assert shares[:8, :8][np.triu_indices(8, 1)].mean() > shares[:8, 8:].mean() + 0.1


def test_one_district_takes_the_shares_as_they_are():
    one = election("ABC", [{"id": "All", "seats": 24}], rules="dhondt")
    drawn = draw(one, opinion({"A": 50, "B": 30, "C": 12}))
    assert (drawn.lists == np.float32([[0.5], [0.3], [0.12], [0.08]])).all()


def test_in_one_district_the_unpolled_share_the_remainder_by_their_previous_percent():
    parties = [{"id": "A", "previous_percent": 60}, {"id": "B", "previous_percent": 30}]
    one = election(
        [*parties, {"id": "C", "previous_percent": 6}], [{"id": "All", "seats": 9}], rules="dhondt"
    )
    drawn = draw(one, opinion({"B": 35, "A": 45}))
    assert [drawn.percent(name)[0] for name in ("A", "B", "C", "others")] == pytest.approx([45, 35, 12, 8])
    assert "No poll asks about C" in drawn.warnings


def test_plain_uniform_swing_adds_the_same_points_everywhere():
    districts = [
        {"id": "x", "seats": 1, "votes": {"A": 6000, "B": 3000, "C": 1000}},
        {"id": "y", "seats": 1, "votes": {"A": 2000, "B": 6000, "C": 2000}},
    ]
    drawn = draw(
        election("ABCN", districts),
        opinion({"A": 40, "B": 40, "C": 15, "N": 5}),
        shares=[[0.47, 0.38, 0.1, 0.05, 0]],
        form="uniform",
        noise=0,
    )
    assert (
        pytest.approx(np.tile([67, 23, 5, 5], (400, 1)))
        == np.array([drawn.percent(name, "x") for name in "ABCN"]).T
    )
    assert [drawn.percent(name, "y")[0] for name in "ABCN"] == pytest.approx([27, 53, 15, 5])


def test_uniform_swing_can_have_noise():
    drawn = draw(election(PARTIES, country()), opinion(POLL), form="uniform")
    assert 3 < drawn.percent("A", "d12").std() < 11


def test_unpolled_regional_parties_hold_and_nationwide_ones_absorb():
    drawn = draw(election(PARTIES, country()), opinion({"A": 40, "B": 34}))
    before = 100 * 7 / 16.2
    assert drawn.percent("S", "North").mean() == pytest.approx(before, abs=2)
    assert drawn.percent("S", "North").std() > 4
    assert sum(map(drawn.national, ("C", "S", "others", UNLISTED))) == pytest.approx(26, abs=1e-3)
    assert "about S. They are taken to hold" in drawn.warnings
    assert "about C. They share" in drawn.warnings


def test_polls_that_add_up_to_100_without_a_regional_party_have_left_it_out():
    drawn = draw(election(PARTIES, country()), opinion({"A": 45, "B": 45, "C": 10}), draws=8000, drawing=True)
    assert drawn.percent("S", "North").mean() == pytest.approx(100 * 7 / 16.2, abs=4)
    assert drawn.percent("A") == pytest.approx(4.5 * drawn.percent("C"), rel=1e-3)


def test_a_what_if_with_no_remainder_leaves_nothing_to_the_unpolled():
    drawn = draw(election(PARTIES, country()), opinion({"A": 50, "B": 50}, certain=True))
    assert not drawn.votes("S").any()
    assert drawn.percent("A") == pytest.approx(50, abs=1e-3)


def test_a_group_is_split_by_its_members_previous_votes():
    grouped = election(PARTIES, country(), groups={"Left": ["C", "S"]})
    drawn = draw(grouped, opinion({"A": 35, "B": 35, "Left": 28}))
    assert drawn.national("C") + drawn.national("S") == pytest.approx(28, abs=1e-3)
    assert drawn.national("S").mean() == pytest.approx(28 * 56 / (56 + 28.8), abs=0.4)
    assert not drawn.votes("S", "South").any()


def test_polled_regions_get_their_shares_and_the_rest_makes_up_the_nation():
    areas = {"North": {"A": 20, "B": 20, "C": 5, "S": 53}, "d0": {"A": 45, "B": 10, "C": 5, "S": 38}}
    drawn = draw(election(PARTIES, country()), opinion({"A": 35, "B": 30, "C": 8, "S": 24.8}, areas))
    assert drawn.percent("A", "d0") == pytest.approx(45, abs=0.1)
    assert drawn.percent("A", "North") == pytest.approx(20, abs=0.1)
    assert drawn.percent("A") == pytest.approx(35, abs=0.05)
    assert drawn.national("A") == pytest.approx(drawn.percent("A"), abs=1e-3)


def test_districts_beyond_the_polls_keep_their_own_parties():
    covered = election(PARTIES, nominated(country()), regions={"Main": ["Middle", "South"]}, poll_area="Main")
    drawn = draw(covered, opinion({"A": 55, "B": 30, "C": 13}, whole="Main"), draws=2000)
    assert drawn.percent("A", "Main") == pytest.approx(55, abs=1e-3)
    assert drawn.percent("S", "North").mean() == pytest.approx(100 * 7 / 16.2, abs=2)
    assert drawn.percent("A", "North").mean() > drawn.percent("B", "North").mean() + 5
    assert "No poll covers North" in drawn.warnings


def test_a_frames_areas_prevail_and_are_sized_by_it_and_may_have_no_district():
    states = [{"id": name, "seats": 3} for name in ("East", "West")]
    areas = {"East": {"A": 70, "B": 30}, "West": {"A": 30, "B": 70}, "Abroad": {"A": 0, "B": 100}}
    frame = opinion({"A": 48, "B": 52}, areas, weights=np.array([50, 30, 10, 10]))
    drawn = draw(election("AB", states, rules="winner-takes-all"), frame)
    assert drawn.percent("A", "East") == pytest.approx(70, abs=1e-3)
    assert drawn.national("A") == pytest.approx(60, abs=1e-3)
    assert not drawn.warnings


def test_a_party_that_outgrows_its_districts_fills_its_region_first():
    districts = country()
    for district in districts[:2]:
        district["votes"]["R"] = 4000
    drawn = draw(election([*PARTIES, "R"], districts), opinion({"A": 30, "B": 30, "C": 8, "S": 15, "R": 15}))
    in_region, beyond = ((drawn.votes("R", district) > 0).mean() for district in ("d5", "d20"))
    assert in_region > max(0.8, beyond)
    assert "The support for R has outgrown" in drawn.warnings


def test_more_support_than_a_party_says_it_can_reach_is_refused():
    narrow = election(["A", "B", "C", {"id": "S", "stands_in": ["d0"]}], country())
    with pytest.raises(InvalidInput, match=r"parties\[3\].stands_in"):
        draw(narrow, opinion(POLL))


def test_only_hopeless_local_names_are_pooled():
    districts = country()
    districts[20]["votes"] |= {"Strong": 2000, "Weak": 20}
    drawn = draw(election(PARTIES, districts), opinion(POLL))
    strong = drawn.percent("Strong", "d20")
    assert "Weak" not in drawn.spread.ballot.names
    assert strong[strong > 0].mean() == pytest.approx(100 * 2 / 11.2, abs=2.5)


def test_districts_with_no_previous_votes_differ_more():
    districts = nominated(country())
    del districts[12]["votes"]
    drawn = draw(election(PARTIES, districts), opinion(POLL))
    assert drawn.percent("A", "d12").std() > 1.4 * drawn.percent("A", "d13").std()
    assert not drawn.votes("S", "d12").any()
    assert "No previous votes are given for d12" in drawn.warnings


def test_uniform_swing_is_measured_from_a_stated_national_result():
    parties = [{"id": "A", "previous_percent": 45}, {"id": "B", "previous_percent": 55}]
    districts = [
        {"id": name, "seats": 1, "votes": {"A": a, "B": 9000 - a}} for name, a in (("x", 6300), ("y", 2700))
    ]
    drawn = draw(election(parties, districts), opinion({"A": 47, "B": 53}), form="uniform", noise=0)
    assert drawn.percent("A", "x") == pytest.approx(72)


def test_a_squeeze_on_the_unpolled_is_named_as_one():
    drawn = draw(election(PARTIES, country()), opinion({"A": 45, "B": 44}))
    assert "about S. The polled parties leave them room for only 54%" in drawn.warnings


def test_a_group_with_nothing_to_split_it_by_gets_a_warning_unless_its_members_stand_apart():
    def union(parties):
        districts = [{"id": name, "seats": seats} for name, seats in (("x", 80), ("y", 20))]
        grouped = election([*parties, "C"], districts, rules="dhondt", groups={"Union": ["A", "B"]})
        return draw(grouped, opinion({"Union": 50, "C": 50}))

    assert "Nothing says how strong A, B may be within Union" in union("AB").warnings
    apart = union([{"id": "A", "stands_in": ["x"]}, {"id": "B", "stands_in": ["y"]}])
    assert "Nothing says" not in apart.warnings
    assert apart.national("B").mean() == pytest.approx(10, abs=0.5)


def test_a_poll_of_one_area_leaves_an_unpolled_party_its_support_in_another():
    votes = {"N": {"A": 5000, "B": 3000, "R": 2000}, "S": {"A": 4000, "B": 6000}}
    two = election(
        "ABR", [{"id": name, "seats": 10, "votes": table} for name, table in votes.items()], rules="dhondt"
    )
    poll = Poll(area="S", end_date=TODAY, percent={"A": 40, "B": 60})
    drawn = draw(two, Trend().fit(Inputs(election=two, as_of=TODAY, polls=(poll,))))
    assert drawn.percent("R", "N").mean() == pytest.approx(20, abs=2)


def test_a_local_name_keeps_its_national_share_where_it_is_pooled():
    districts = country(Local=30)
    districts[20]["votes"]["Local"] = 3000
    drawn = draw(election(PARTIES, districts), opinion({"A": 34, "B": 34, "C": 10.7, "S": 20}))
    assert not drawn.votes("Local", "d3").any()
    assert drawn.national("Local").mean() == pytest.approx(1.3, abs=0.1)


def test_the_rest_share_the_votes_of_a_polled_party_that_stands_nowhere():
    one = election(["A", "B", {"id": "C", "stands_in": []}], [{"id": "All", "seats": 9}], rules="dhondt")
    assert draw(one, opinion({"A": 48, "B": 32, "C": 20})).national("A") == pytest.approx(60)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"noise": 0, "settings": SwingSettings(district=0.2)}, "district"),
        ({"form": "uniform", "settings": SwingSettings(gain_power=0.1)}, "gain_power"),
        ({"settings": SwingSettings(night=NightSettings(late=0.2))}, "night"),
    ],
)
def test_a_setting_with_nothing_to_act_on_is_named(options, named):
    spread = Swing(**options).fit(Inputs(election=election(PARTIES, country()), as_of=TODAY), opinion(POLL))
    assert [named in text for text in for_operator(spread.warnings)] == [True]


def test_districts_may_have_no_error_of_their_own():
    drawn = draw(election(PARTIES, country()), opinion(POLL), settings=SwingSettings(district=0))
    assert drawn.percent("A") == pytest.approx(38, abs=1e-3)
