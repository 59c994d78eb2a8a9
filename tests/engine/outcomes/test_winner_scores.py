import pytest

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.errors import InvalidInput
from seatcast.engine.outcomes.scores import Names, score_winners

NAMES = {"N1": "Newport", "N2": "Newport", "Dale": "Upper Dale", "D2": "Dale"}
ELECTION = Election(
    rules="plurality",
    parties=(Party(id="A"),),
    districts=tuple(District(id=id, name=name, seats=1) for id, name in NAMES.items()),
)
ODDS = [{"id": id, "parties": [{"id": "A", "p_win": 1}]} for id in NAMES]


def scored(*labels):
    scores = score_winners(ELECTION, ODDS, Names(ELECTION, ()), dict.fromkeys(labels, "A"))
    return [district.id for district in scores.districts]


def test_a_district_is_found_by_its_id_before_anothers_name():
    assert scored("Dale", "n2") == ["Dale", "N2"]
    assert scored("upper  dale") == ["Dale"]


def test_a_name_that_two_districts_share_is_refused_with_their_ids():
    with pytest.raises(InvalidInput, match="Give an id: N1, N2"):
        scored("Newport")
