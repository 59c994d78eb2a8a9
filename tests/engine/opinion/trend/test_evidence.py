"""How the evidence sizes the error, and ties the parties together."""

import datetime

import numpy as np
import pytest

from seatcast.engine.declared.polls import PastPolls
from tests.engine.opinion.trend.campaigns import DAY, draws, fit, mean, poll, steady

SHARES = {"A": 40, "B": 35, "C": 20}
FOUR = {"A": 28, "B": 20, "C": 27, "D": 22}


def spread(polls, days=0, name="A", **election):
    return draws(fit(polls, days, **election))[name].std()


def past(years, **result):
    day = DAY - datetime.timedelta(365 * years)
    return PastPolls(date=day, percent=SHARES | result, polled={1: SHARES, 30: SHARES})


def test_few_pollsters_are_less_sure_than_many():
    assert spread(steady(range(40), "P", **SHARES)) > 1.2 * spread(steady(range(40), "PQRSTUVW", **SHARES))


def test_pollsters_who_disagree_are_less_sure():
    apart = [
        poll(day, "PQRS"[day % 4], A=36 + 8 * (day % 2), B=39 - 8 * (day % 2), C=20) for day in range(40)
    ]
    assert spread(apart) > 1.2 * spread(steady(range(40), "PQRS", **SHARES))


def test_a_volatile_campaign_drifts_further():
    swings = {day: round(6 * np.sin(day / 25)) for day in range(60, 300)}
    volatile = [poll(day, "PQR"[day % 3], A=40 + by, B=35 - by, C=20) for day, by in swings.items()]
    assert spread(volatile, 60) > 1.2 * spread(steady(swings, **SHARES), 60)


def test_a_new_party_is_harder_to_call():
    polls, old = (
        steady(range(60, 90), A=50, B=40, C=6),
        [{"id": "A", "previous_percent": 50}, {"id": "B", "previous_percent": 40}],
    )
    new, known = (
        spread(polls, 60, "C", parties=[*old, party]) for party in ("C", {"id": "C", "previous_percent": 6})
    )
    assert new > 1.1 * known


def test_the_record_sizes_the_error_and_corrects_a_lasting_miss():
    polls = steady(range(30), **SHARES)
    wild = [past(4, A=46, B=31, C=16), past(8, A=33, B=40, C=23), past(12, A=46, B=29)]
    assert (
        spread(polls, record=[past(4), past(8), past(12)])
        < 0.9 * spread(polls)
        < 0.75 * spread(polls, record=wild)
    )
    flattered = fit(polls, record=[past(years, A=42, C=18) for years in (4, 8, 12)])
    assert 0.3 < mean(fit(polls))["C"] - mean(flattered)["C"] < 2
    assert flattered.report["track_record"].elections == 3


def test_a_record_from_after_as_of_is_hidden():
    polls = steady(range(500, 530), **SHARES)
    assert np.array_equal(fit(polls, 500, record=[past(1, A=50, B=25)]).mean, fit(polls, 500).mean)


def test_allies_trade_with_each_other_and_keep_their_own_error_and_mean():
    polls = steady(range(30, 60), **FOUR)
    allied = [
        {"id": id, "bloc": bloc} for id, bloc in zip(FOUR, ("Left", "left ", "Right", "Right"), strict=True)
    ]
    opinion = fit(polls, 30, parties=allied)
    apart, tied = draws(fit(polls, 30, parties=[*FOUR])), draws(opinion)
    assert (tied["A"] + tied["B"]).std() < 0.88 * (apart["A"] + apart["B"]).std()
    assert tied["B"].std() == pytest.approx(apart["B"].std(), rel=0.04)
    assert {name: drawn.mean() for name, drawn in tied.items()} == pytest.approx(mean(opinion), abs=0.1)


def test_parties_whose_polls_mirror_each_other_are_taken_to_trade():
    swings = {day: round(4 * np.sin(day / 25)) for day in range(30, 300)}
    polls = [poll(day, "PQR"[day % 3], A=24 + by, B=24 - by, C=24, D=24) for day, by in swings.items()]
    ties = np.corrcoef([*draws(fit(polls, 30, parties=[*FOUR])).values()])
    assert ties[0, 1] < ties[0, 2] - 0.1


@pytest.mark.parametrize(("previous", "others"), [((51, 47), 2), ((45, 43), 14)])
def test_the_previous_result_tells_the_undecided_from_others(previous, others):
    parties = [{"id": id, "previous_percent": percent} for id, percent in zip("AB", previous, strict=True)]
    assert fit(steady(range(9), A=45, B=41), parties=parties).report["trend"].parties[2].mean[
        -1
    ] == pytest.approx(others, abs=0.1)


def test_a_new_party_that_is_not_asked_about_may_be_all_the_rest():
    parties = [{"id": "A", "previous_percent": 51}, {"id": "B", "previous_percent": 47}, "New"]
    assert mean(fit(steady(range(9), A=45, B=41), parties=parties))["others"] > 12


def test_what_is_left_beside_a_figure_for_others_is_undecided():
    polls = [*steady(range(9), A=45, B=40, others=5), poll(3, "Silent", A=45, B=40)]
    shown = [row.percent["A"] for row in fit(polls, parties=["A", "B"]).report["poll_weights"]]
    assert shown == pytest.approx([50] * 10, abs=0.01)


def test_blocs_trade_most_where_all_parties_have_one_and_the_vote_is_far_off():
    def narrowed(days, blocs):
        polls = steady(range(days, days + 30), "PQRST", **FOUR)
        parties = [{"id": id, "bloc": bloc} for id, bloc in zip(FOUR, blocs, strict=True)]
        tied, apart = (draws(fit(polls, days, parties=given)) for given in (parties, [*FOUR]))
        return (tied["A"] + tied["B"]).std() / (apart["A"] + apart["B"]).std()

    firm = narrowed(90, "LLRR")
    assert firm + 0.1 < narrowed(0, "LLRR") < 1
    assert firm + 0.1 < narrowed(90, ("L", "L", None, None)) < 0.97
