import numpy as np
import pytest

from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from tests.engine.geography.swing.drawing import TODAY, country, draw, election, nominated, opinion

POLL = {"A": 35, "B": 34, "C": 10, "S": 19}


def seats(count, votes, region="Main", start=0):
    return [
        {"id": f"d{at}", "seats": 1, "region": region, "votes": votes(at)}
        for at in range(start, start + count)
    ]


def two_parties(at):
    return {"A": 22_000 + 300 * (at % 20), "B": 22_000 - 300 * (at % 20)}


def stands(drawn, name, district):
    return (drawn.votes(name, district) > 0).mean()


def test_a_party_that_has_grown_probably_stands_where_it_did_not():
    districts = seats(40, lambda at: two_parties(at) | ({} if at % 2 else {"C": 1800}))
    drawn = draw(election("ABC", districts), opinion({"A": 44, "B": 39, "C": 17}))
    assert 0.8 < stands(drawn, "C", "d1") < 1
    assert 7 < drawn.percent("C", "d1").mean() < 20


def test_a_party_that_skipped_a_seat_probably_stands_in_it_unless_nominations_say_otherwise():
    districts = seats(20, lambda at: two_parties(at) if at else {"B": 30_000})
    assert stands(draw(election("AB", districts), opinion({"A": 50, "B": 50})), "A", "d0") > 0.6
    assert not stands(draw(election("AB", nominated(districts)), opinion({"A": 50, "B": 50})), "A", "d0")


def test_nominations_are_exactly_who_stands_whatever_their_spelling():
    districts = country()
    districts[20]["standing"] = ["a", "S", "Jo Reed"]
    drawn = draw(election("ABCS", districts), opinion(POLL))
    assert [stands(drawn, name, "d20") for name in ("A", "S", "Jo Reed", "B", "C", UNLISTED)] == [
        1,
        1,
        1,
        0,
        0,
        0,
    ]


def test_after_nominations_last_times_others_are_this_times_minor_candidates():
    districts = country(Others=900)
    for district in districts:
        district["standing"] = [name for name in district["votes"] if name != "Others"] + ["Tiny"]
    districts[20]["standing"] = ["A", "B", "C"]
    drawn = draw(election("ABCS", districts), opinion({"A": 33, "B": 32, "C": 10, "S": 18}))
    assert sum(drawn.percent(name, "d20").mean() for name in "ABC") > 99.5
    assert 5 < drawn.percent("Tiny", "d21").mean() < 11


def test_more_support_than_a_partys_nominations_can_hold_is_refused():
    districts = [d | {"standing": ["A", "B", *["S"] * (d["id"] == "d0")]} for d in country()]
    with pytest.raises(InvalidInput, match="Widen `standing`"):
        draw(election("ABS", districts), opinion({"A": 40, "B": 40, "S": 20}))


@pytest.mark.parametrize("tie", [{"groups": {"Left": ["B", "C"]}}, {"bloc": "left"}])
def test_a_party_that_stands_down_passes_its_vote_to_its_ally(tie):
    districts = nominated(seats(20, lambda at: {"A": 20_000, "B": 18_000, "C": 6500}))
    districts[0]["standing"] = ["A", "C"]
    parties = ["A", *({"id": name, "bloc": tie.get("bloc")} for name in "BC")]
    poll = opinion({"A": 45, "B": 38.5, "C": 16.5})
    allied = draw(election(parties, districts, groups=tie.get("groups", {})), poll).percent("C", "d0").mean()
    assert allied == pytest.approx(50, abs=4)
    assert draw(election("ABC", districts), poll, draws=8000).percent("C", "d0").mean() < 30


@pytest.mark.parametrize(
    ("poll", "sd"), [({"A": 47, "B": 43, "C": 9.5}, 0), ({"A": 44, "B": 40, "C": 9}, 0.04)]
)
def test_a_region_with_its_own_parties_keeps_them_whether_or_not_the_polls_leave_room(poll, sd):
    districts = seats(30, lambda at: two_parties(at) | {"C": 2000})
    districts += seats(2, lambda at: {"Unity": 21_900, "Home": 20_000, "C": 500}, "Isle", 30)
    polled = opinion(poll, sd=sd)
    drawn = draw(election("ABCN", districts), polled, drawing=True)
    assert drawn.percent("C", "Isle").mean() < 8
    assert drawn.wins("C", "d31").mean() < 0.03
    assert not drawn.votes("A", "Isle").any()
    assert drawn.percent("A", "Main").mean() == pytest.approx(47, abs=1)


def unlisted_chances(districts):
    inputs = Inputs(election=election("ABCS", districts), as_of=TODAY)
    odds = forecast(inputs, Fixed(percent={"A": 33, "B": 32, "C": 9, "S": 18}), Swing(), 4000).odds
    assert sum(party.seats.mean for party in odds.parties) == pytest.approx(len(districts))
    for district in odds.districts:
        assert district.p_unlisted + sum(party.p_win for party in district.parties) == pytest.approx(1)
        assert UNLISTED not in [party.id for party in district.parties]
    return np.mean([district.p_unlisted for district in odds.districts])


def test_someone_unlisted_wins_more_often_where_local_candidates_do_and_never_after_nominations():
    local = country()
    for at in (9, 15, 21):
        local[at]["votes"][f"Local {at}"] = 7000
    assert 0 < 3 * unlisted_chances(country()) < unlisted_chances(local) < 0.1
    assert unlisted_chances(nominated(local)) == 0


def test_a_new_party_may_be_of_one_region():
    districts = [d | {"region": f"r{at // 6}"} for at, d in enumerate(seats(60, two_parties))]
    drawn = draw(election("ABN", districts), opinion({"A": 49, "B": 45, "N": 5}), draws=2000)
    swept = np.sum([drawn.wins("N", f"d{at}") for at in range(60)], axis=0)
    assert np.median(swept) == 0
    assert 0.003 < (swept >= 3).mean() < 0.05
