from seatcast.engine.declared.election import Election
from seatcast.features.elections.renaming import with_former_ids
from seatcast.platform.validation import validate


def declared(party="Harbour", district="Cedar", votes=4400):
    districts = [
        {"id": district, "seats": 1, "votes": {party: votes, "Summit": 3900}},
        {"id": "Alder", "seats": 1, "votes": {party: 2100, "Summit": 5200}},
    ]
    return validate(Election, {"rules": "plurality", "parties": [party, "Summit"], "districts": districts})


def test_a_renamed_party_keeps_its_former_id_through_later_changes():
    renamed = with_former_ids(declared("Harbor"), declared())
    assert renamed.identify("Harbour") == "Harbor"
    assert with_former_ids(declared("Harbor", votes=4401), renamed).identify("Harbour") == "Harbor"


def test_a_district_is_followed_when_a_vote_is_corrected_as_it_is_renamed():
    assert with_former_ids(declared(district="Vale", votes=4401), declared()).district_id("Cedar") == "Vale"


def test_a_party_that_replaces_another_with_other_votes_is_no_renaming():
    assert with_former_ids(declared("Meadow", votes=300), declared()).identify("Harbour") is None
