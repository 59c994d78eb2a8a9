"""The rule names each district's winner, and the geography keeps the votes that decide it."""

import datetime

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from seatcast.platform.validation import validate
from tests.engine.counting.counting import district

DAY = datetime.date(2026, 5, 7)
FIRST = {"Harbour": 48_500, "Summit": 49_500, "Local": 2000}


def allied(**tables):
    districts = [district(FIRST, 1, "First", alliances=[["Harbour", "Local"]])]
    districts += [district({"Harbour": 49_000, "Summit": 51_000}, 1, f"Seat {n}") for n in range(9)]
    election = validate(
        Election, {"date": DAY, "rules": "dhondt", "parties": ["Harbour", "Summit"], "districts": districts}
    )
    model = Fixed(percent={"Harbour": 48.95, "Summit": 50.85})
    return forecast(Inputs(election=election, as_of=DAY, tables=tables), model, Swing(noise=0), 200)


def test_a_small_ally_in_one_district_wins_its_partner_the_seat():
    result = allied()
    assert [party.seats.mean for party in result.odds.parties] == [1, 9]
