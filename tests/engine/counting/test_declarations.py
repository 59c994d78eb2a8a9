import pytest

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.presets import PRESETS
from seatcast.platform.validation import dump, validate
from seatcast.wording import for_operator
from tests.engine.counting.counting import count, district, people, refusal, request, seats

VOTES = district([60, 40], 5)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_spelled_out_is_the_same_rule(name):
    assert request(dump(PRESETS[name]), district([1], 1)).rule == PRESETS[name]


@pytest.mark.parametrize(
    "rules",
    [
        "spain",
        {"preset": "dhondt", "threshold_percent": 5},
        {"preset": "netherlands", "threshold": {"percent": 2}, "bonus": None},
        {"preset": "brazil", "method": "hare"},
        {"preset": "norway", "method": {"first_divisor": 1}},
        {"preset": "sweden", "compensation": {"method": {"type": "droop"}}},
    ],
)
def test_a_stored_election_reads_back_the_same(rules):
    election = validate(Election, {"rules": rules, "parties": ["A"], "districts": [VOTES]})
    assert validate(Election, dump(election)) == election
    assert validate(Election, dump(election, exclude_defaults=True)) == election


def test_a_change_leaves_the_rest_of_the_preset():
    rule = request({"preset": "sweden", "method": {"first_divisor": 1.4}, "threshold_percent": 5}, VOTES).rule
    assert (rule.method.type, rule.method.first_divisor) == ("sainte-lague", 1.4)
    assert [threshold.percent for threshold in rule.thresholds] == [5, 5]
    assert rule.threshold.any_of == PRESETS["sweden"].threshold.any_of


def test_threshold_percent_changes_only_the_tier_that_has_one():
    rule = request({"preset": "norway", "threshold_percent": 3}, VOTES).rule
    assert (rule.threshold, rule.compensation.threshold.percent) == (None, 3)


def test_a_bare_number_is_a_thresholds_percent():
    assert seats({"method": "dhondt", "threshold": 45}, VOTES) == [5, 0]


@pytest.mark.parametrize(
    ("rules", "table", "words"),
    [
        ("dhont", VOTES, "rules: Unknown preset 'dhont'. Did you mean 'dhondt'?"),
        (5, VOTES, "rules: Give a preset's name"),
        ({}, VOTES, "rules.method: Give a `method`"),
        ({"preset": "spain", "treshold": 1}, VOTES, "rules.treshold: Unknown field"),
        ({"method": {"type": []}}, VOTES, "rules.method.type"),
        ({"preset": "dhondt", "threshold_percent": 101}, VOTES, "rules.threshold_percent"),
        ({"method": {"type": "dhondt", "first_divisor": 2}}, VOTES, "below the second divisor"),
        ({"method": "hare", "threshold": {"percent": 1, "seats": 1}}, VOTES, "exactly one"),
        ({"method": "hare", "biproportional": {}}, VOTES, "needs `dhondt` or `sainte-lague`"),
        ({"method": "hare", "compensation": {"method": "hare"}}, VOTES, "`levelling_seats` or `house_seats`"),
        ({"preset": "denmark", "compensation": {"house_seats": 4}}, VOTES, "at least the districts' own 5"),
        ("plurality", VOTES, "districts[0].seats: `plurality` fills one seat"),
        ("dhondt", district([1], 0), "No seat is to be filled"),
        ("sweden", district([1], 4999) | {"seats": 5001}, "districts[0].seats"),
        (
            "dhondt",
            VOTES | {"constituencies": [{"id": "c", "votes": {"A": 1}}]},
            "This rule has no constituencies",
        ),
        ("new-zealand", district([1], 0, constituency_seats={"A": 121}), "do not fit in 120 seats"),
        ("scotland", VOTES | {"candidates": people(A=[1])}, "elects nobody by personal votes"),
        ("dhondt", VOTES | {"candidates": people(Z=[1])}, "districts[0].candidates: Unknown party 'Z'"),
        ("dhondt", VOTES | {"alliances": [["A", "Z"]]}, "districts[0].alliances: Unknown party 'Z'"),
        ("zug", VOTES | {"alliances": [["A", "B"]]}, "This rule pools no votes"),
        ("dhondt", district({"Others": 5}, 1), "No list that can win has a vote"),
    ],
)
def test_an_impossible_rule_or_table_is_refused_with_the_reason(rules, table, words):
    assert words in refusal(rules, table)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"alliances": [["A", "B"], ["B", "A"]]}, "appears 2 times"),
        ({"alliances": [["A"]]}, "alliances[0]"),
        ({"parties": [{"id": "A", "stands_in": ["Nowhere"]}]}, "parties[0].stands_in: Unknown region"),
        ({"parties": [{"id": "N", "like": "Z"}]}, "parties[0].like: Unknown party 'Z'"),
        ({"parties": ["A", {"id": "B", "aliases": ["a"]}]}, "'a' already means 'A'"),
        ({"regions": {"R": ["Y"]}}, "regions.R"),
    ],
)
def test_a_name_that_refers_to_nothing_is_refused(more, words):
    assert words in refusal("dhondt", VOTES, **more)


def test_sizes_have_limits():
    wide = {f"L{number}": 1 for number in range(600)}
    assert "The most is 5,000" in refusal("dhondt", district([1], 3000, "N"), district([1], 3000, "S"))
    assert "an exact count takes" in refusal("dhondt", *(district(wide, 1, f"d{n}") for n in range(100)))
    assert "biproportional table takes" in refusal("zug", *(district(wide, 1, f"d{n}") for n in range(10)))


@pytest.mark.parametrize(("rules", "size"), [("spain", 5), ("plurality", 1), ("norway", 5)])
def test_constituency_seats_under_a_rule_without_them_are_not_used_and_the_answer_says_so(rules, size):
    allocation = count(rules, district([60, 40], size, constituency_seats={"B": 9, "Z": 1}))
    assert allocation.seats == count(rules, district([60, 40], size)).seats
    assert "The rule has no constituencies, so `constituency_seats` are not used." in for_operator(
        allocation.warnings
    )


def test_a_declared_party_without_votes_is_pointed_out_with_the_nearest_name():
    parties = [{"id": "SWW", "threshold_percent": 0}, "Unseen"]
    warnings = for_operator(count("dhondt", district({"CDU": 900, "SSW": 9}, 5), parties=parties).warnings)
    assert warnings == [
        "'SWW' has no votes, and 'SSW' is not declared. If they are one, spell them alike.",
        "Declared, but in no district's votes: SWW, Unseen.",
    ]
