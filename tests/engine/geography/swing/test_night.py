from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import fit, forecast
from seatcast.platform.validation import validate
from tests.engine.geography.swing.drawing import TODAY, country, draw, election, opinion
from tests.official import official
from tests.shared_data import needs_data

DISTRICTS = country(60)
COUNTRY = election("ABCSN", DISTRICTS)
AS_BEFORE = {"A": 34.3, "B": 35.1, "C": 10.4, "S": 20.2, "N": 0}
UNSURE = opinion(AS_BEFORE, sd=0.03)


def rows(district, votes, **columns):
    return [
        {"district": district, "party": party, "votes": count, **columns} for party, count in votes.items()
    ]


def swung(districts, change):
    """Results in which `change(votes)` votes have gone from B to A."""
    table = []
    for district in districts:
        votes = district["votes"]
        table += rows(
            district["id"], votes | {"A": votes["A"] + change(votes), "B": votes["B"] - change(votes)}
        )
    return table


def night(table, **options):
    return draw(COUNTRY, UNSURE, tables={"results": pd.DataFrame(table)}, **options)


def swing_to_a(drawn, positions):
    before = [100 * DISTRICTS[d]["votes"]["A"] / sum(DISTRICTS[d]["votes"].values()) for d in positions]
    return np.mean([drawn.percent("A", f"d{d}") for d in positions], axis=0) - np.mean(before)


def test_the_night_ends_at_the_exact_count():
    table = swung(DISTRICTS[1:], lambda votes: 700) + rows("d0", {"A": 10, "Newcomer": 9001, "N": 9000})
    drawn = night(table)
    for row in table:
        assert (drawn.votes(row["party"], row["district"]) == row["votes"]).all()
    assert drawn.votes() == pytest.approx(sum(row["votes"] for row in table))
    assert drawn.national("A") == pytest.approx(drawn.percent("A"))
    assert drawn.spread.report["count"].declared == 60


def test_declared_districts_teach_the_national_swing():
    drawn = night(swung(DISTRICTS[21::2], lambda votes: 700))
    rest = swing_to_a(drawn, range(20, 60, 2))
    assert rest.mean() == pytest.approx(7.6, abs=1)
    assert 0.7 < rest.std() < 2.5


def test_a_regions_results_teach_most_about_that_region():
    drawn = night(swung(DISTRICTS[20:35], lambda votes: 700) + swung(DISTRICTS[40:55], lambda votes: -700))
    assert swing_to_a(drawn, range(35, 40)).mean() > 5
    assert swing_to_a(drawn, range(55, 60)).mean() < -5


def test_one_region_leaves_the_others_in_doubt():
    drawn = night(swung(DISTRICTS[20:38], lambda votes: 300))
    assert swing_to_a(drawn, range(40, 60)).std() > 2


def test_swing_that_varies_with_previous_shares_is_learned():
    drawn = night(swung(DISTRICTS[20:50], lambda votes: 0.35 * (votes["A"] - 4000)))
    by_strength = sorted(range(50, 60), key=lambda d: DISTRICTS[d]["votes"]["A"])
    assert swing_to_a(drawn, by_strength[:3]).mean() < -2
    assert swing_to_a(drawn, by_strength[-3:]).mean() > 2


def test_a_partial_count_is_a_floor_and_firms_up_as_it_grows():
    spreads = []
    for percent in (5, 50, 95):
        votes = {"A": 55 * percent, "B": 25 * percent, "C": 12 * percent}
        drawn = night(rows("d26", votes, counted_percent=percent))
        assert (drawn.votes("B", "d26") >= votes["B"]).all()
        spreads.append(drawn.percent("A", "d26").std())
    assert spreads[0] > 1.5 * spreads[1] > 6 * spreads[2] > 0
    assert drawn.percent("A", "d26").mean() == pytest.approx(59.8, abs=0.5)


def test_a_few_early_boxes_do_not_overturn_the_forecast():
    drawn = night(rows("d26", {"A": 40, "B": 5, "C": 5}, counted_percent=0.5))
    assert drawn.percent("A", "d26").mean() < 55


def test_a_called_seat_is_won_in_every_draw():
    drawn = night(rows("d26", {"C": 0}, counted_percent=0, called=True))
    assert (drawn.votes("C", "d26") > np.maximum(drawn.votes("A", "d26"), drawn.votes("B", "d26"))).all()
    assert drawn.spread.report["count"].reported[0].called == "C"


def test_a_declaration_overturns_a_call():
    drawn = night(rows("d26", {"A": 5000}, called=False) + rows("d26", {"C": 4000}, called=True))
    assert (drawn.votes("C", "d26") == 4000).all()
    assert "d26 was called for C, but is declared otherwise" in drawn.warnings


def test_a_pact_seen_in_a_region_is_expected_in_the_rest_of_it_but_a_person_is_not():
    table = [row for d in range(20, 32) for row in rows(f"d{d}", {"A": 4000, "Heir": 4100, "C": 1200})]
    drawn = night(table + rows("d32", {"A": 3000, "Heir": 2000, "Jo Bloggs": 4000}))
    assert (drawn.votes("Heir", "d35") > 0).mean() > 0.8
    assert (drawn.votes("B", "d35") > 0).mean() < 0.25
    assert not drawn.votes("Heir", "South").any()
    assert not drawn.votes("Jo Bloggs", "d35").any()


def test_further_results_and_new_candidates_keep_the_kernels_shape():
    def shape(table):
        inputs = Inputs(election=COUNTRY, as_of=TODAY, tables={"results": pd.DataFrame(table)})
        return jax.tree.flatten(
            jax.eval_shape(lambda p: p, fit(inputs, Fixed(percent=AS_BEFORE), Swing()).pipeline)
        )

    first = swung(DISTRICTS[:1], lambda votes: 0)
    crowd = rows("d30", {"A": 900, **{f"New {number}": 800 + number for number in range(12)}})
    call = rows("d31", {"Unheard of": 0}, counted_percent=0, called=True)
    assert shape(first) == shape(swung(DISTRICTS[:30], lambda votes: 500) + crowd + call)


def test_one_national_district_moves_from_the_polls_to_the_count():
    nation = election("AB", [{"id": "All", "seats": 100}], rules="dhondt")

    def percent(counted):
        table = pd.DataFrame(rows("All", {"A": 6000 * counted, "B": 4000 * counted}, counted_percent=counted))
        return draw(nation, opinion({"A": 50, "B": 50}, sd=0.02), tables={"results": table}).percent("A")

    assert 50 < percent(2).mean() < 53 < percent(60).mean() < 60
    assert percent(100) == pytest.approx(60)


def test_constituency_results_are_fixed_and_teach_the_list_vote():
    seats = [{"id": f"c{number}", "votes": {"A": 5000, "B": 5000}} for number in range(6)]
    regions = [
        {"id": name, "seats": 0, "votes": {"A": 30000, "B": 30000}, "constituencies": seats} for name in "xy"
    ]
    table = [
        row for number in range(5) for row in rows("x", {"A": 6500, "B": 3500}, constituency=f"c{number}")
    ]
    mixed = election("AB", regions, rules="scotland")
    drawn = draw(mixed, opinion({"A": 50, "B": 50}, sd=0.05), tables={"results": pd.DataFrame(table)})
    assert 56 < drawn.percent("A", "x").mean() < 65
    assert drawn.percent("A", "y").mean() > 54
    assert [seat.counted_percent for _, seat in drawn.spread.ballot.constituency_labels[4:6]] == [100, 0]


def test_noisy_results_do_not_drain_the_parties_into_the_others():
    random = np.random.default_rng(0)
    table = [
        row
        for district in DISTRICTS[:-6]
        for row in rows(
            district["id"], {k: v * random.lognormal(0, 0.4) for k, v in district["votes"].items()}
        )
    ]
    unsure = opinion({"A": 33, "B": 34, "C": 10, "S": 20, "N": 0}, sd=0.03)
    assert (
        draw(COUNTRY, unsure, tables={"results": pd.DataFrame(table)}).percent("others", "d57").mean() < 1.5
    )


def test_a_small_party_that_beats_a_tiny_forecast_does_not_explode_where_it_was_strong():
    districts = country(60, G=20)
    districts[59]["votes"]["G"] = 600
    table = [
        row for district in districts[20:58] for row in rows(district["id"], district["votes"] | {"G": 200})
    ]
    squeezed = opinion({"A": 34.2, "B": 35, "C": 10.4, "S": 20.2, "G": 0.1}, sd=0.02)
    drawn = draw(election("ABCSG", districts), squeezed, tables={"results": pd.DataFrame(table)})
    assert drawn.percent("G", "d58").mean() == pytest.approx(2.1, abs=0.7)
    assert drawn.percent("G", "d59").mean() < 13


def test_a_local_names_national_share_counts_the_districts_where_it_is_pooled():
    table = (
        swung(DISTRICTS[1:], lambda votes: 0) + rows("d0", {"A": 10, "Jo": 9000}) + rows("d1", {"Jo": 100})
    )
    assert night(table).national("Jo") == pytest.approx(100 * 9100 / sum(row["votes"] for row in table))


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["spain-2019", "sweden-2018", "netherlands-2023", "new-zealand-2008", "uk-2017"]
)
def test_a_night_with_nothing_known_before_ends_at_the_official_seats(name):
    case = official(name)
    table = [row for district in case.request["districts"] for row in rows(district["id"], district["votes"])]
    bare = [
        {key: value for key, value in d.items() if key not in ("votes", "blank")}
        for d in case.request["districts"]
    ]
    declared = validate(Election, case.request | {"districts": bare})
    inputs = Inputs(election=declared, as_of=TODAY, tables={"results": pd.DataFrame(table)})
    odds = forecast(inputs, Fixed(percent=dict.fromkeys(list(case.seats)[:3], 25)), Swing(), 100).odds
    assert {party.id: party.seats.mean for party in odds.parties if party.seats.mean} == case.seats


def widths(drawn, positions=range(20, 60, 2)):
    return np.mean([drawn.percent("A", f"d{d}").std() for d in positions])


def test_calling_a_certain_seat_changes_nothing_else():
    inputs = Inputs(election=election("ABCS", country(60)), as_of=TODAY)
    call = pd.DataFrame(rows("d0", {"S": 0}, counted_percent=0, called=True))
    model, geography = Fixed(percent={"A": 34, "B": 35, "C": 10, "S": 20}), Swing(noise=0.3)
    before, after = (
        forecast(replace(inputs, tables=tables), model, geography, 2000).odds
        for tables in ({}, {"results": call})
    )
    for was, now in zip(before.parties, after.parties, strict=True):
        assert (now.seats.low, now.seats.high) == (was.seats.low, was.seats.high)
        assert now.seats.mean == pytest.approx(was.seats.mean, abs=0.05)
        assert now.percent.mean == pytest.approx(was.percent.mean, abs=0.02)


def test_intervals_narrow_from_the_first_result_on():
    def results(count):
        random = np.random.default_rng(0)
        return swung((DISTRICTS[21::2] + DISTRICTS[:20])[:count], lambda votes: random.normal(200, 300))

    nothing = rows("d0", {"S": 0}, counted_percent=0, called=True)
    spreads = [widths(night(table, draws=2000)) for table in (nothing, *map(results, (1, 8, 40)))]
    assert spreads == sorted(spreads, reverse=True)


def test_an_unopposed_seat_teaches_nothing_about_the_others():
    nothing = rows("d0", {"S": 0}, counted_percent=0, called=True)
    before, after = night(nothing), night(rows("d26", {"A": 9000}))
    for party in "ABC":
        assert after.percent(party, "d28").mean() == pytest.approx(
            before.percent(party, "d28").mean(), abs=0.05
        )


@pytest.mark.parametrize("declared", [0, 20])
def test_the_spread_over_seeds_matches_the_standard_error(declared):
    table = swung(DISTRICTS[21::2][:declared], lambda votes: 0)
    inputs = Inputs(election=COUNTRY, as_of=TODAY, tables={"results": pd.DataFrame(table)} if table else {})
    runs = [
        forecast(replace(inputs, seed=seed), Fixed(percent=AS_BEFORE), Swing(), 4000).odds
        for seed in range(24)
    ]
    chances = [odds.parties[0].p_largest for odds in runs]
    assert 0.1 < np.mean(chances) < 0.9
    assert 0.6 < np.std(chances, ddof=1) / np.sqrt(np.mean(chances) * (1 - np.mean(chances)) / 4000) < 1.4
