"""Exact counts in rounds, on made-up papers."""

import random
from fractions import Fraction

import pytest

from tests.engine.counting.counting import NAMES, count, refusal


def ward(seats=1, field=None, **papers):
    """`AB=3` is three papers that rank A and then B."""
    return {
        "id": "X",
        "seats": seats,
        "candidates": [{"id": name} for name in field or sorted(set("".join(papers)))],
        "ballots": [{"ranking": list(ranking), "papers": n} for ranking, n in papers.items()],
    }


def counted(rules, district, **more):
    return count(rules, district, **more).districts[0]


def with_ranking(preset, **options):
    return {"preset": preset, "method": {"ranking": options}}


def moved(result):
    return ["".join(each.moved_from) for each in result.rounds[1:]]


def test_instant_runoff_needs_a_majority_of_the_papers_that_are_left():
    result = counted("instant-runoff", ward(A=40, B=35, CB=10, D=9, E=4))
    assert (result.elected, moved(result), result.quota) == (["B"], ["E", "D", "C"], None)
    last = result.rounds[-1]
    assert (last.votes["B"], last.transfers, last.exhausted) == (45, {"A": 0, "B": 10}, 13)
    assert "C is excluded" in last.explanation
    assert "B is elected, with a majority" in last.explanation


def test_australia_counts_to_the_last_two_and_leaves_out_papers_that_are_not_full():
    district = ward(ABCD=60, BAC=20, CBAD=15, DCBA=5, DC=90, DCCA=90)
    district["ballots"] += [{"ranking": ["D", None, "A", "B"]}, {"ranking": ["D", "A", ["B", "C"]]}]
    answer = count("australia", district)
    [result] = answer.districts
    assert (result.valid, result.invalid, result.elected) == (100, 182, ["A"])
    assert result.rounds[-1].votes == {"A": 60, "B": 40, "C": 0, "D": 0}
    assert [warning.code for warning in answer.warnings] == ["papers_not_fully_ranked"]
    assert "`instant-runoff` takes any" in refusal("australia", ward(A=3, B=2, C=1))


@pytest.mark.parametrize(
    ("options", "ranking", "ends_with"),
    [
        ({}, ["D", ["A", "C"], "B"], None),
        ({"shared_rank": "skipped"}, ["D", ["A", "C"], "B"], "B"),
        ({"shared_rank": "while-both-continue"}, ["D", ["A", "C"], "B"], None),
        ({"shared_rank": "while-both-continue"}, ["C", ["A", "D"], "B"], "A"),
        ({}, ["D", None, "D", "B"], "B"),
        ({"empty_rank": "ends-paper"}, ["D", None, "B"], None),
    ],
)
def test_shared_empty_and_repeated_ranks(options, ranking, ends_with):
    district = ward(A=20, B=18, C=9, D=5)
    district["ballots"].append({"ranking": ranking})
    votes = counted(with_ranking("instant-runoff", **options), district).rounds[-1].votes
    assert (votes["A"], votes["B"]) == (20 + (ends_with == "A"), 18 + (ends_with == "B"))


def test_papers_pass_over_one_who_withdrew():
    answer = count("instant-runoff", ward(A=4, B=3, CB=2, C=7) | {"withdrawn": ["c"]})
    [result], [warning] = answer.districts, answer.warnings
    assert warning.code == "papers_without_first_preference"
    assert (result.elected, result.invalid, result.rounds[0].withdrawn) == (["B"], 7, ["C"])


@pytest.mark.parametrize(("look_back", "excluded"), [("latest", "B"), ("earliest", "C")])
def test_a_tie_looks_back(look_back, excluded):
    # B and C have 12 and 11, then 12 and 14, then 16 each.
    answer = count(
        with_ranking("instant-runoff", look_back=look_back), ward(A=30, B=12, C=11, DC=3, EB=4, EC=2)
    )
    assert moved(answer.districts[0])[:3] == ["D", "E", excluded]
    [tie] = answer.ties
    assert (tie.step, tie.between, tie.broken_by) == ("exclusion", ["B", "C"], "earlier-round")
    assert excluded not in tie.winners


def test_a_tie_in_every_round_goes_to_the_lot():
    answers = [count("stv", ward(A=5, B=5), seed=seed) for seed in range(12)]
    assert {answer.districts[0].elected[0] for answer in answers} == {"A", "B"}
    assert all(a.ties[0].winners == a.districts[0].elected and a.ties[0].broken_by == "lot" for a in answers)


def test_a_scottish_surplus_moves_on_all_papers_cut_to_five_decimals():
    result = counted("scotland-stv", ward(2, AB=40, AC=20, A=10, B=11, C=19))
    second = result.rounds[1]
    assert (result.quota, result.elected) == (34, ["A", "B"])
    # Each paper is worth 36 / 70, or 0.51428.
    assert (second.transfers, second.exhausted, second.lost) == ({"B": 20.5712, "C": 10.2856}, 5.1428, 0.0004)


def test_an_irish_surplus_comes_from_the_last_parcel_alone():
    result = counted("ireland", ward(2, AB=30, DAC=9, DAB=3, DA=2, B=27, C=29))
    assert (result.quota, moved(result)[:2]) == (34, ["D", "A"])
    # 10 votes over 12 papers are 2.5 and 7.5, and the larger parcel takes the odd one.
    assert result.rounds[2].transfers == {"B": 2, "C": 8}
    few = counted("ireland", ward(2, AB=30, DAC=6, DA=8, B=27, C=29)).rounds[2]
    assert (few.transfers, few.exhausted) == ({"B": 0, "C": 6}, 4)


def test_in_ireland_a_small_surplus_waits_and_the_hopeless_go_together():
    result = counted("ireland", ward(3, AB=255, B=230, C=220, D=200, E=50, F=30, G=14))
    assert (result.quota, moved(result)[0]) == (250, "GF")
    assert "A surplus of 5 waits" in result.rounds[1].explanation
    # E has no more than a quarter of the quota, and might have passed it.
    careless = with_ranking("ireland", expenses_percent=0)
    assert moved(counted(careless, ward(3, AB=255, B=230, C=220, D=200, E=50, F=30, G=14)))[0] == "GFE"


def test_ireland_stops_when_the_last_seats_are_certain():
    district = ward(2, A=30, B=29, C=20, D=19, E=2)
    assert moved(counted("ireland", district)) == ["E", "D"]
    assert moved(counted("stv", district)) == ["E", "D", "C"]


def test_a_chair_who_is_returned_unopposed_is_a_holdover():
    answer = count("ireland", ward(2, A=5, B=4, C=1), parties=["C"], holdover_seats={"C": 1})
    assert (answer.seats, answer.house, answer.vacant) == ({"A": 1, "B": 1, "C": 1}, 3, 0)


def test_too_few_candidates_are_all_elected():
    answer = count("stv", ward(3, "AB"))
    assert (sorted(answer.districts[0].elected), answer.vacant) == (["A", "B"], 1)


def random_ward(draw, papers=60):
    field = NAMES[: draw.randint(3, 8)]
    weights = [draw.random() ** 2 + 0.05 for _ in field]
    rankings = (
        "".join(dict.fromkeys(draw.choices(field, weights, k=draw.randint(1, 9)))) for _ in range(papers)
    )
    return ward(draw.randint(1, len(field) - 1), field, **{each: draw.randint(1, 999) for each in rankings})


def scottish_reference(district):
    """Paper by paper, as the Order reads."""
    papers = [
        [each["ranking"], each["papers"], Fraction(1), each["ranking"][0]] for each in district["ballots"]
    ]
    continuing, elected, spent = {each["id"] for each in district["candidates"]}, [], set()
    quota = sum(paper[1] for paper in papers) // (district["seats"] + 1) + 1

    def votes(who):
        return sum(n * value for _, n, value, holder in papers if holder == who)

    while True:
        yield {who: float(votes(who)) for who in continuing}
        elected += [who for who in continuing if votes(who) >= quota]
        continuing -= set(elected)
        if district["seats"] in (len(elected), len(elected) + len(continuing)):
            return
        over = [who for who in elected if who not in spent and votes(who) > quota]
        who = max(over, key=votes) if over else min(continuing, key=votes)
        part = (votes(who) - quota) / votes(who) if over else 1
        spent.add(who)
        continuing.discard(who)
        for paper in (paper for paper in papers if paper[3] == who):
            paper[2] = Fraction(paper[2] * part * 10**5 // 1, 10**5)
            paper[3] = next((name for name in paper[0] if name in continuing), None)


def test_random_scottish_wards_agree_with_a_count_paper_by_paper():
    draw, compared = random.Random(0), 0
    for district in (random_ward(draw) for _ in range(30)):
        if not (answer := count("scotland-stv", district)).ties:
            compared += 1
            for ours, plain in zip(answer.districts[0].rounds, scottish_reference(district), strict=True):
                assert plain.items() <= ours.votes.items()
    assert compared > 20


@pytest.mark.parametrize("preset", ["ireland", "stv"])
def test_no_vote_is_lost_and_neither_order_nor_grouping_sways_a_count(preset):
    draw = random.Random(1)
    for district in (random_ward(draw) for _ in range(25)):
        result = counted(preset, district)
        assert len(result.elected) == district["seats"]
        for each in result.rounds:
            assert sum(each.votes.values()) + each.exhausted + each.lost == pytest.approx(result.valid)
            assert 0 <= each.lost <= (result.valid * each.number / 1e5 if preset == "stv" else 0)
        split = [each | {"papers": n} for each in district["ballots"] for n in (1, each["papers"] - 1)]
        draw.shuffle(split)
        assert (
            counted(preset, district | {"ballots": split, "candidates": district["candidates"][::-1]})
            == result
        )


def first_round(electors=1000, **votes):
    return {"id": "X", "seats": 1, "electors": electors, "votes": votes}


@pytest.mark.parametrize(
    ("rules", "votes", "elected", "qualified"),
    [
        ("france", {"A": 250, "B": 249}, ["A"], ""),
        ("france", {"A": 249, "B": 30, "C": 20}, [], "AB"),
        ("france", {"A": 300, "B": 175, "C": 125}, [], "ABC"),
        ("france", {"A": 300, "B": 176, "C": 124}, [], "AB"),
        ("two-round", {"A": 249, "B": 30, "C": 20}, ["A"], ""),
        ("two-round", {"A": 300, "B": 100, "C": 50, "Others": 200}, [], "AB"),
    ],
)
def test_who_wins_or_qualifies_in_a_first_round(rules, votes, elected, qualified):
    answer = count(rules, first_round(**votes))
    [result] = answer.districts
    assert (result.elected, result.rounds[0].qualified) == (elected, list(qualified))
    assert (answer.house, answer.undecided, answer.vacant) == (len(elected), 1 - len(elected), 0)


def test_the_older_candidate_takes_a_tied_second_round():
    people = [("A", 300, 1980), ("B", 200, 1950), ("C", 150, 1940)]
    district = first_round() | {
        "candidates": [
            {"id": id, "party": f"{id}P", "votes": n, "tie_order": born} for id, n, born in people
        ],
        "runoff_votes": {"A": 310, "BP": 310},
    }
    answer = count("france", district)
    assert (answer.seats, answer.ties[0].broken_by) == ({"AP": 0, "BP": 1, "CP": 0}, "given-order")
    assert answer.districts[0].rounds[0].withdrawn == ["C"]


def test_the_next_steps_in_for_a_president_but_not_in_a_french_constituency():
    district = first_round(A=200, B=150, C=100) | {"withdrawn": ["B"], "runoff_votes": {"A": 200, "C": 210}}
    assert counted("two-round", district).elected == ["C"]
    assert "'C' did not qualify" in refusal("france", district)


def test_a_real_second_round_shows_how_a_tie_for_it_was_settled():
    district = first_round(A=200, B=110, C=110) | {"runoff_votes": {"A": 200, "C": 210}}
    assert all(counted("france", district, seed=seed).elected == ["C"] for seed in range(6))


@pytest.mark.parametrize(
    ("rules", "district", "words"),
    [
        ("stv", ward(1, "AB", AZ=1), "ballots[0].ranking: Unknown candidate 'Z'"),
        ("stv", first_round(A=5, B=3) | {"seats": 2}, "Give the ranked papers"),
        ("stv", ward(1, "AB"), "Give the ranked papers"),
        ("stv", ward(A=1) | {"candidates": []}, "Give those who stand"),
        ("stv", ward(A=6 * 10**8, B=6 * 10**8), "the most is 999,999,999"),
        ("stv", ward(1, [str(n) for n in range(501)]), "the most is 500"),
        ("instant-runoff", ward(2, A=1), "Use `stv`"),
        ("dhondt", ward(A=1), "counts no ranked papers"),
        (
            "dhondt",
            first_round(A=1) | {"candidates": [{"id": "a", "party": "A"}]},
            "votes: This field is required",
        ),
        ("plurality", first_round(A=1) | {"runoff_votes": {"A": 1}}, "no second round"),
        ({"preset": "stv", "threshold_percent": 5}, ward(A=1), "elects candidates in rounds"),
        ("france", first_round(None, A=5, B=3), "shares of the register"),
        ("france", first_round(80_000, A=55, B=45), "look like shares"),
        ("france", first_round(A=900, B=300), "fewer than the 1,200 votes"),
        ("france", first_round(A=500, B=300) | {"runoff_votes": {"B": 1}}, "won in the first round"),
    ],
)
def test_refusals(rules, district, words):
    assert words in refusal(rules, district)
