import datetime

import numpy as np
import pytest

from seatcast.engine.geography.margins.model import Margins
from seatcast.engine.geography.margins.night import Night, heed_results
from seatcast.engine.opinion.races.model import Races
from seatcast.engine.races.belief import Belief, Readings, together
from seatcast.engine.resolved.results import read_results
from tests.made_up_states import EVE, LEANS, election, inputs, polls, votes

NATIONAL = polls(None, 0)


def believed(*members):
    """The mean and SD of each lead in the last election, given the results of all."""
    races = [Races().fit(one).races for one in members]
    nights = [
        Night(each.field, read_results(one.election, one.tables.get("results")).districts)
        for one, each in zip(members, races, strict=True)
    ]
    belief, ids = (
        heed_results(together([each.belief for each in races]), nights),
        [one.id for one in members[-1].election.districts],
    )
    return (dict(zip(ids, figures[-len(ids) :], strict=True)) for figures in (belief.mean, belief.sd))


def leads(*arguments, **options):
    return next(believed(inputs(*arguments, **options)))


def covariance(belief):
    return belief.loadings @ belief.loadings.T + np.diag(belief.own**2)


@pytest.fixture
def belief():
    random = np.random.default_rng(1)
    return Belief(random.normal(size=6), random.normal(size=(6, 3)), random.uniform(0.5, 2, 6))


def test_readings_give_the_conditional_gaussian(belief):
    at, own, shared = np.array([1, 4]), np.array([0.5, 1.5]), np.array([[1.0], [2.0]])
    value, before = belief.mean[at] + [1, -2], covariance(belief)
    gain = before[:, at] @ np.linalg.inv(before[np.ix_(at, at)] + np.diag(own**2) + shared @ shared.T)

    after = belief.given(Readings(at, value, own, shared)).compact()

    assert after.mean == pytest.approx(belief.mean + gain @ [1, -2])
    assert covariance(after) == pytest.approx(before - gain @ before[at])


def test_a_call_leaves_the_moments_of_the_draws_that_agree_with_it(belief):
    draws = np.random.default_rng(2).multivariate_normal(belief.mean, covariance(belief), 200_000)
    agreeing = draws[draws[:, 2] < 0]

    after = belief.given_winners(np.array([2]), np.array([-1.0]))

    assert after.mean == pytest.approx(agreeing.mean(axis=0), abs=0.04)
    assert covariance(after) == pytest.approx(np.cov(agreeing.T), abs=0.15)


@pytest.mark.parametrize("office", ["president", "senate"])
def test_moving_three_states_polls_moves_their_neighbour_the_same_way_and_more_than_a_far_state(office):
    before, after = (
        leads(
            election(office),
            NATIONAL + [one for id in ("PA", "MI", "WI") for one in polls(id, LEANS[id] + move)],
        )
        for move in (0, 6)
    )

    assert after["OH"] - before["OH"] > after["AZ"] - before["AZ"] > 0


def test_national_polls_are_the_mood_and_not_the_total_of_the_races_entered():
    usual, unopposed = (
        leads(election("senate", change), NATIONAL) for change in ({}, {"CA": {"standing": ["DEM"]}})
    )

    assert abs(usual["PA"]) < 1
    assert unopposed["NY"] == pytest.approx(usual["NY"], abs=0.3)


def test_a_race_starts_from_its_lean_its_member_and_what_the_member_won():
    changes = {"WI": {"incumbent": "DEM"}, "GA": {"incumbent": "DEM", "votes": votes(20)}}
    changes["AZ"] = {"incumbent": "DEM", "votes": votes(20), "lean": votes(0, 100), "redrawn": True}

    lead = leads(election("senate", changes), NATIONAL)

    assert lead["GA"] - 2 > lead["AZ"] > lead["PA"] + 2
    assert lead["AZ"] == pytest.approx(lead["WI"], abs=1)


def test_a_party_that_skipped_a_seat_last_time_gets_its_lean_and_without_a_lean_is_less_sure():
    skipped = {"votes": {"REP": 1}, "incumbent": "REP"}
    (lead, sd), (guess, guess_sd) = (
        believed(inputs(election("senate", {"PA": skipped | more}), NATIONAL)) for more in ({}, {"lean": {}})
    )

    assert -10 < lead["PA"] < 0
    assert guess["PA"] < lead["PA"]
    assert guess_sd["PA"] > 1.5 * sd["PA"]


def test_a_member_who_took_the_seat_last_time_has_a_members_edge_still_to_gain():
    changes = {
        id: {"incumbent": "DEM", "votes": votes(6), "earlier_votes": votes(earlier)}
        for id, earlier in (("PA", -6), ("WI", 6))
    }

    lead = leads(election("house", changes), NATIONAL)

    assert lead["PA"] > lead["WI"] + 1


def test_a_senators_own_vote_counts_however_far_others_ran_from_their_lean():
    member = {"PA": {"incumbent": "DEM", "votes": votes(30)}}
    wild = {"NY": {"votes": votes(70)}, "WY": {"votes": votes(-80)}}

    usual, among_wild = (leads(election("senate", member | more), NATIONAL)["PA"] for more in ({}, wild))

    assert among_wild == pytest.approx(usual, abs=0.5)


def test_without_a_lean_a_renumbered_seat_goes_by_its_member():
    moved = {"lean": {}, "votes": votes(50), "incumbent": "REP", "redrawn": True}

    assert leads(election("house", {"PA": moved}), NATIONAL)["PA"] < -10


def test_house_districts_of_like_turnout_err_alike_unless_they_were_redrawn():
    def alike(**fields):
        sizes = {1: 100_000, 2: 110_000, 3: 3_000_000}
        seats = {
            f"PA-{n}": {"votes": votes(0, size), "lean": votes(0, 100), **fields} for n, size in sizes.items()
        }
        _, also_low, high = covariance(Races().fit(inputs(election("house", seats))).races.belief)[-3, -3:]
        return also_low - high

    assert alike() > 1
    assert alike(redrawn=True) == pytest.approx(0, abs=0.01)


def test_a_partys_own_poll_counts_as_less_in_its_favour():
    plain, paid = (
        leads(election("house"), NATIONAL + polls("PA", 8, 2, **by))["PA"] for by in ({}, {"partisan": "DEM"})
    )

    assert paid < plain - 1


def test_a_firm_that_polls_only_states_has_a_house_effect():
    fair = [one for id in LEANS for one in polls(id, LEANS[id], 3)]
    leaning = [one for id in LEANS for one in polls(id, LEANS[id] + 8, 2, pollster="Blue")]

    effects = Races().fit(inputs(election("president"), fair + leaning)).report["house_effects"]

    assert {one.pollster: one.points["DEM"] for one in effects}["Blue"] > 2


def test_a_mistyped_poll_moves_little():
    sound = NATIONAL + polls("NY", 20)
    swapped = polls("NY", -20, 1, pollster="Slip")

    assert leads(election("president"), sound + swapped)["NY"] == pytest.approx(
        leads(election("president"), sound)["NY"], abs=0.5
    )


def test_the_undecided_are_not_third_parties():
    field = (
        Races()
        .fit(inputs(election("president"), polls(None, 0, percent={"DEM": 42, "REP": 40, "others": 5})))
        .races.field
    )

    assert 0.02 < field.races[0].minor["others"] < 0.05


def test_an_independent_who_outpolls_a_party_is_the_contender():
    parties = ["DEM", "REP", {"id": "Kay", "sits_with": "DEM"}]
    given = inputs(
        election("senate", parties=parties),
        NATIONAL + polls("WY", 0, percent={"Kay": 50, "REP": 36, "DEM": 7}),
    )

    races = Races().fit(given).races

    assert [race.pair for race in races.field.races[-2:]] == [("DEM", "REP"), ("Kay", "REP")]
    assert "Kay" not in races.field.races[0].minor
    # Ahead, in a state that leans 40 points the other way, but by less than the polls say.
    assert 0 < races.belief.mean[-1] < 14


def test_a_state_is_the_mean_of_its_parts_and_their_votes_count_once():
    parts = {f"OH-{n}": {"part_of": "OH", "votes": votes(lead, 500_000)} for n, lead in ((1, 14), (2, -26))}
    given = inputs(election("president", parts), NATIONAL + polls("OH", 4))

    races = Races().fit(given).races

    assert races.belief.mean[1] == pytest.approx(races.belief.mean[-2:].mean(), abs=0.01)
    assert covariance(races.belief)[1] == pytest.approx(covariance(races.belief)[-2:].mean(axis=0), abs=0.01)
    assert races.field.weight[1] == pytest.approx(0.1)


def test_intervals_narrow_towards_the_day_and_each_state_has_a_trend():
    early = [
        type(one)(**vars(one) | {"end_date": one.end_date - datetime.timedelta(90)})
        for one in polls("PA", -6)
    ]
    _, then = believed(inputs(election("president"), early, as_of=EVE - datetime.timedelta(90)))
    given = inputs(election("president"), early + polls("PA", 6))

    trends = Races().fit(given).report["district_trends"]

    assert then["PA"] > list(believed(given))[1]["PA"] + 1
    assert (trends.dates[-1], [one.id for one in trends.districts]) == (EVE, list(LEANS))
    assert trends.districts[0].mean[-1] > trends.districts[0].mean[0] + 5


def test_a_midterm_starts_against_the_presidents_party():
    assert (
        leads(election("senate", date="2026-11-03"))["PA"]
        > 2
        > -2
        > leads(election("senate", date="2022-11-08"))["PA"]
    )


def test_together_each_election_keeps_its_own_forecast_until_a_result_in_the_other_moves_it():
    senate = inputs(election("senate"), NATIONAL + polls("PA", 0) + polls("AZ", 0))
    red = [("PA", None, 100, votes(-9), None)]
    (alone, alone_sd), (before, before_sd), (after, after_sd) = (
        believed(
            *[inputs(election("president"), NATIONAL + polls("PA", 0), results) for results in others], senate
        )
        for others in ([], [None], [red])
    )

    assert (before, before_sd) == (pytest.approx(alone), pytest.approx(alone_sd))
    assert after["PA"] - before["PA"] < after["AZ"] - before["AZ"] < -1
    assert after_sd["PA"] < before_sd["PA"]


COUNTIES = {"City": 50, "Suburb": 0, **{f"Farm {n}": -25 for n in range(2)}}


def test_an_early_count_is_compared_with_the_same_counties_last_time():
    counties = [{"id": id, "votes": votes(lead, 250_000)} for id, lead in COUNTIES.items()]
    state = election("president", {"PA": {"counties": counties}})
    farms = [("PA", f"Farm {n} County", 100, votes(-15, 250_000), None) for n in range(2)]

    assert leads(state, NATIONAL, farms)["PA"] > leads(state, NATIONAL)["PA"] + 3
    assert (
        leads(state, NATIONAL, [("PA", None, 50, votes(-15, 500_000), None)])["PA"]
        < leads(state, NATIONAL)["PA"]
    )


def test_a_county_whose_previous_votes_lack_a_side_shows_no_swing():
    counties = [{"id": id, "votes": votes(lead, 250_000)} for id, lead in COUNTIES.items()]
    del counties[-1]["votes"]["DEM"]
    state = election("president", {"PA": {"counties": counties}})
    as_before = [("PA", f"Farm {n}", 100, votes(-25, 250_000), None) for n in range(2)]

    assert abs(leads(state, NATIONAL, as_before)["PA"]) < 1


def test_mail_votes_are_compared_with_mail_votes_and_the_last_of_them_declares_the_state():
    cells = [
        (id, mode, votes(lead + by, 125_000))
        for id, lead in COUNTIES.items()
        for mode, by in (("mail", 30), ("day", -30))
    ]
    state = election(
        "president",
        {"PA": {"counties": [{"id": id, "mode": mode, "votes": table} for id, mode, table in cells]}},
    )
    rows = [("PA", f"{id} | {mode}", 100, table, None) for id, mode, table in cells]

    half, whole = (
        read_results(state, inputs(state, results=part).tables["results"]).districts[0]
        for part in (rows[::2], rows)
    )

    assert (half.counted, whole.counted) == (0.5, 1)
    assert abs(leads(state, NATIONAL, rows[::2])["PA"]) < 2


def test_a_shift_towards_mail_is_learnt_from_the_counties_that_are_in():
    def by_mode(dem, rep):
        """From the part of each party's 100,000 votes that came by mail."""
        return {
            "mail": {"DEM": 1e5 * dem, "REP": 1e5 * rep},
            "day": {"DEM": 1e5 * (1 - dem), "REP": 1e5 * (1 - rep)},
        }

    counties = [
        {"id": f"C{n}", "mode": mode, "votes": table}
        for n in range(12)
        for mode, table in by_mode(0.25, 0.15).items()
    ]
    rows = [
        ("PA", f"C{n} | {mode}", 100, table, None)
        for n in range(6)
        for mode, table in by_mode(0.7, 0.4).items()
    ]

    assert abs(leads(election("president", {"PA": {"counties": counties}}), NATIONAL, rows)["PA"]) < 0.7


@pytest.mark.parametrize("table", [{"REP": 12}, {"DEM": 40, "REP": 1900}])
def test_the_first_precinct_moves_little(table):
    before, after = (
        leads(election("president"), NATIONAL + polls("CA", 26), results)["CA"]
        for results in (None, [("CA", None, 0.1, table, None)])
    )

    assert abs(after - before) < 1.5


@pytest.mark.parametrize("figures", [{"DEM": 31, "REP": 62}, {"DEM": 5, "REP": 31}])
def test_a_races_only_poll_is_doubted_if_it_is_far_from_the_prior(figures):
    given = inputs(
        election("president"), polls(None, 4, 1) + polls("CA", 0, 1, percent=figures, pollster="Slip")
    )

    (after, _), before = believed(given), leads(election("president"), polls(None, 4, 1))

    assert (after["CA"], after["PA"]) == pytest.approx((before["CA"], before["PA"]), abs=1.5)
    assert [one.values["polls"] for one in Races().fit(given).warnings] == [[f"Slip, CA, {EVE}"]]


def test_a_lone_poll_three_sds_out_is_named_and_leaves_other_races_be():
    national = polls(None, 4, 1)
    given = inputs(election("president"), national + polls("CA", -6, 1, pollster="Slip"))

    after, _ = believed(given)

    assert after["PA"] == pytest.approx(leads(election("president"), national)["PA"], abs=1.5)
    assert [one.code for one in Races().fit(given).warnings] == ["polls_outlying"]


def test_a_state_is_declared_with_the_last_of_its_parts():
    parts = {f"OH-{n}": {"part_of": "OH", "votes": votes(-6, 500_000)} for n in (1, 2)}
    rows = [(id, None, 100, votes(4, 500_000), None) for id in parts]
    counts = [
        Margins().fit(given, Races().fit(given)).report["count"]
        for given in (inputs(election("president", parts), NATIONAL, part) for part in (rows[:1], rows))
    ]

    assert [(one.declared, round(one.counted_percent)) for one in counts] == [(1, 5), (3, 10)]
