"""Nominations and results under the spatial models."""

import jax
import numpy as np
import pandas as pd
import pytest

from seatcast.engine.geography.spatial.models import Community, Polarization
from seatcast.engine.geography.spatial.placement import stratify
from seatcast.engine.research.fits.observed import observe
from seatcast.engine.resolved.race import resolve
from seatcast.engine.run.forecast import forecast
from tests.engine.geography.spatial.elections import as_election, inputs
from tests.engine.geography.swing.drawing import opinion

SEATS = 24
POLLS = opinion({"A": 45, "B": 35, "C": 20}, sd=0.03)


def election(standing=lambda at: None, seats=SEATS):
    districts = [
        {"id": f"d{at}", "seats": 1, "electors": 10_000, "standing": standing(at)} for at in range(seats)
    ]
    return {"rules": "plurality", "parties": list("ABC"), "districts": districts}


def without_a_in_the_first_three(at):
    return ["B", "C"] if at < 3 else list("ABC")


class Known:
    def fit(self, inputs):
        return POLLS

    slow = False


def tonight(*reports):
    """Each report is a district's number, its votes for A, B and C, and any further columns."""
    rows = [
        {"district": f"d{at}", "party": party, "votes": count, "counted_percent": 100, "called": False}
        | more.get(party, {})
        | more.get("all", {})
        for at, votes, more in ((*report, {})[:3] for report in reports)
        for party, count in zip("ABC", votes, strict=True)
        if count is not None
    ]
    given = inputs(election(without_a_in_the_first_three), tables={"results": pd.DataFrame(rows)})
    return forecast(given, Known(), Community(), 640)


def odds(result, at):
    return {party.id: party for party in result.odds.districts[at].parties}


def test_a_party_has_votes_only_where_it_is_nominated_and_still_has_them_all():
    sampler = Polarization(gamma=0.9).fit(inputs(election(without_a_in_the_first_three)), POLLS).sampler
    shares = np.float32(POLLS.mean)[..., None].repeat(64, -1)
    tables = np.asarray(jax.jit(type(sampler).tables)(sampler, jax.random.key(0), shares)[0])
    assert not tables[:, :3, 0].any()
    assert (tables.sum(2) == 10_000).all()
    assert tables.sum(1) / tables.sum((1, 2))[:, None] == pytest.approx(
        np.tile([0.45, 0.35, 0.2], (64, 1)), abs=1e-3
    )
    # The three are too few for a stratum, in which their votes could only move among themselves.
    assert tables[:, :3, 1].sum(1).std() > 1000


def test_only_a_large_pact_divides_the_country():
    def strata(gaps):
        race = resolve(inputs(election(lambda at: ["B"] if at < gaps else ["A", "B"], 40)).election)
        return np.bincount(stratify(race, np.zeros(40, int), race.past.stands(["A", "B"]))).tolist()

    assert (strata(4), strata(15)) == ([40], [15, 25])


def test_a_fit_leaves_out_those_who_did_not_stand():
    votes = np.full((12, 3), 4000)
    votes[:2, 0] = 0
    given = as_election(votes)
    assert observe(inputs(given).election).stands.all()
    for district in given["districts"]:
        district["standing"] = list("ABC")
    assert (observe(inputs(given).election).stands == (votes > 0)).all()


@pytest.mark.slow
def test_declared_seats_and_calls_are_fixed_and_partial_counts_are_floors():
    result = tonight(
        (3, (1000, 2000, 7000)),
        (4, (None, None, 0), {"C": {"called": True}}),
        (5, (500, 8000, 500), {"all": {"counted_percent": 90}}),
    )
    assert (odds(result, 3)["C"].p_win, odds(result, 4)["C"].p_win, odds(result, 5)["B"].p_win) == (1, 1, 1)
    assert (odds(result, 3)["C"].percent.low, odds(result, 3)["C"].percent.high) == pytest.approx((70, 70))
    assert odds(result, 5)["B"].percent.low > 78
    assert "A" not in odds(result, 0)
    assert result.report["count"].declared == 1


def test_the_rest_learn_the_swing_and_the_spread():
    def rest(spread):
        gaps = [spread * (-1) ** at for at in range(12)]
        return odds(tonight(*((12 + at, (3500 + gap, 4700 - gap, 1800)) for at, gap in enumerate(gaps))), 8)[
            "B"
        ]

    alike, unlike = rest(100), rest(2000)
    assert alike.percent.mean == pytest.approx(47, abs=3)
    assert alike.p_win > 0.9 > unlike.p_win
    assert unlike.percent.high - unlike.percent.low > 3 * (alike.percent.high - alike.percent.low)


def test_the_night_ends_at_the_exact_count():
    result = tonight(*((at, (None if at < 3 else 5000, 4999 + 2 * (at % 2), 100)) for at in range(SEATS)))
    seats = {party.id: (party.seats.low, party.seats.high) for party in result.odds.parties}
    assert seats == {"A": (10, 10), "B": (14, 14), "C": (0, 0)}
    assert result.report["statistics"].seats == {"A": 10, "B": 14, "C": 0}
