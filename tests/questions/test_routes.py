import numpy as np
import pytest

from tests import made_up


@pytest.fixture(scope="module")
def forecast(sqlite_api):
    return sqlite_api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=4000)


def ask(api, forecast, status=200, **question):
    return api.expect(status, api.post(f"/v1/forecasts/{forecast['id']}/queries", json=question))


def test_an_answer_is_the_share_of_the_downloaded_draws(api):
    forecast = api.forecast(made_up.ELECTION, polls=made_up.POLLS, draws=4000)
    draws = api.get(f"/v1/forecasts/{forecast['id']}/draws?winners=true").json()
    seats, percent, winners = (np.array(draws[name]) for name in ("seats", "percent", "winners"))
    given = (winners[:, 0] == 0) & (percent[:, 3] <= 6)
    expected = np.mean(seats[given][:, [0, 2]].sum(axis=1) >= 17)

    answer = ask(
        api,
        forecast,
        ask=[{"parties": ["Red", "Green"], "seats": {"min": 17}}],
        given=[{"district": "North", "winner": "Red"}, {"parties": ["Gold"], "percent": {"max": 6}}],
    )

    assert 0.05 < expected < 0.95
    assert (answer["probability"], answer["draws"]) == (expected, given.sum())
    assert answer["standard_error"] == pytest.approx((expected * (1 - expected) / given.sum()) ** 0.5)
    assert [party["seats"]["mean"] for party in answer["parties"]] == pytest.approx(seats[given].mean(axis=0))


def test_questions_agree_with_the_headline_figures(sqlite_api, forecast):
    def odds(**condition):
        return ask(sqlite_api, forecast, ask=[condition])

    red, left = forecast["parties"][0], forecast["coalitions"][0]
    single = [{"parties": [party["id"]], "majority": True} for party in forecast["parties"]]

    assert odds(parties=["Red"], largest=True)["probability"] == red["p_largest"]
    assert odds(parties=["Left"], majority=True)["probability"] == left["p_majority"]
    assert odds(none_of=single)["probability"] == forecast["house"]["p_hung"]
    for party, headline in zip(odds(any_of=single)["parties"], forecast["parties"], strict=True):
        assert party.items() <= headline.items()


def test_a_condition_that_no_draw_meets_is_an_error_that_says_so(sqlite_api, forecast):
    never = [{"parties": ["Gold"], "seats": {"min": 25}}]

    problem = ask(sqlite_api, forecast, 422, ask=[{"parties": ["Red"], "largest": True}], given=never)

    assert "given: Too few draws match: none of the 4,000" in problem["detail"]


@pytest.mark.parametrize(
    ("condition", "told"),
    [
        (
            {"parties": ["Redd"], "largest": True},
            "ask[0].parties: Unknown party or coalition 'Redd'. Did you",
        ),
        ({"district": "Nord", "winner": "Red"}, "ask[0].district: Unknown district"),
        ({"district": "North"}, "`district` and `winner` together"),
        ({"parties": ["Red"]}, "exactly one of"),
        ({"parties": ["Red"], "largest": True, "majority": True}, "exactly one of"),
        ({"parties": ["Red"], "seats": {}}, "ask[0].seats: Give `min`"),
        ({"parties": ["Red"], "seats": {"min": 5, "max": 4}}, "ask[0].seats.min"),
        ({"parties": ["Left"], "more_than": ["Red"]}, "on both sides"),
        ({"parties": ["Red"], "any_of": [{"parties": ["Red"], "largest": True}]}, "of its own"),
        ({"any_of": [{"parties": ["Red"] * 2000, "majority": True}] * 3}, "at most 10,000"),
        ({}, "ask[0].parties"),
    ],
)
def test_a_faulty_condition_is_named(sqlite_api, forecast, condition, told):
    assert told in ask(sqlite_api, forecast, 422, ask=[condition])["detail"]


def test_a_fixed_share_meets_its_own_figure(sqlite_api):
    model = {"type": "fixed", "percent": {"Red": 40.1, "Blue": 39.7, "Green": 15.3, "Gold": 4.9}}
    forecast = sqlite_api.forecast(made_up.ELECTION, model=model, draws=1000)
    exactly = [{"parties": [party], "percent": {"min": p, "max": p}} for party, p in model["percent"].items()]

    assert ask(sqlite_api, forecast, ask=exactly)["probability"] == 1
