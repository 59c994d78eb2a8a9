import datetime
import json

import numpy as np

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.platform.validation import to_json, validate
from seatcast.wording import Warned, readers, warned

BARE = notice("no_previous_votes", districts=np.array([f"d{n}" for n in range(14)]))


def for_readers(document):
    return readers.for_readers(validate(Warned, document))


def stored(*notices):
    return json.loads(to_json(warned(notices)))


def test_a_list_is_whole_in_the_values_and_cut_short_in_the_text():
    document = stored(BARE)
    assert len(document["notices"][0]["values"]["districts"]) == 14
    assert "d10, d11 and 2 more." in document["warnings"][0]


def test_readers_get_their_own_words_and_none_of_the_operators():
    [shown] = for_readers(stored(notice("constituency_seats_unused"), BARE))
    assert shown.startswith("No previous result is known for d0, ")


def test_warnings_that_other_versions_stored_still_show():
    old = [
        "Nothing is known of eta.Left. Give it.",
        "Left out as after `as_of`.",
        "No poll covers Wales. Give `votes`.",
    ]
    assert for_readers({"warnings": old}) == ["No poll covers Wales."]
    for change in ({"code": "retired"}, {"values": {}}):
        document = stored(BARE)
        document["notices"][0] |= change
        assert for_readers(document) == document["warnings"]


def test_a_name_is_never_read_as_a_template():
    assert "{0.__class__}" in stored(notice("no_previous_votes", districts=["{0.__class__}"]))["warnings"][0]


def test_polls_under_embargo_leave_no_name_date_or_number():
    election = Election(rules="dhondt", parties=(Party(id="A"),), districts=(District(id="All", seats=3),))
    today = datetime.date.today()
    later = today + datetime.timedelta(30)
    polls = [
        Poll(pollster="Secret", percent={"A": 40}, end_date=end, published=later) for end in (today, later)
    ]
    assert screen_polls(election, polls, today).warnings == (Notice("polls_under_embargo", {}),)
