from tests.small import by_id

ELECTION = {
    "rules": "two-round",
    "date": "2022-10-02",
    "second_date": "2022-10-30",
    "parties": ["A", "B", "C", "D"],
    "districts": [{"id": "Nation", "seats": 1}],
}
FIRST_ROUND = {"end_date": "2022-09-30", "sample_size": 4000, "percent": {"A": 40, "B": 33, "C": 20, "D": 7}}
DUEL = {"end_date": "2022-10-28", "sample_size": 4000, "round": 2, "percent": {"A": 41, "B": 52}}


def test_a_runoff_from_the_first_polls_to_its_result(sqlite_api):
    api = sqlite_api
    election = api.put_election(ELECTION, [FIRST_ROUND, DUEL])

    def send(table, text):
        answer = api.put(f"/v1/elections/{election}/{table}", content=text)
        assert answer.is_success, answer.text

    def nation(**options):
        forecast = api.forecast(election, draws=2000, **options)
        return forecast, by_id(forecast["districts"][0]["parties"])

    send("transfers", "from,to,percent\nC,A,80\nC,B,10\n")
    eve, parties = nation(as_of="2022-10-01")
    assert (eve["polls_used"], parties["A"]["p_win"] > 0.9, parties["B"]["p_runoff"] > 0.8) == (1, True, True)
    assert "transfers_old" in {notice["code"] for notice in eve["notices"]}

    first = "district,party,votes,round\nNation,A,4000,1\nNation,B,3400,1\nNation,C,1900,1\nNation,D,700,1\n"
    send("results", first)
    between, parties = nation()
    assert (between["as_of"], parties["B"]["p_runoff"], parties["B"]["p_win"] > 0.9) == (
        "2022-10-30",
        1,
        True,
    )

    assert (between["count"]["declared"], between["count"]["reported"][0]["transfers_to_come"]) == (0, True)

    send("results", first + "Nation,A,4501,2\nNation,B,4499,2\n")
    assert nation(as_of="2022-10-29")[1]["B"]["p_win"] > 0.9
    final, parties = nation()
    assert (parties["A"]["p_win"], round(parties["A"]["margin"]["mean"], 3)) == (1, 0.022)
    assert (final["count"]["declared"], final["count"]["round"]) == (1, 2)
    question = {"ask": [{"district": "Nation", "winner": "A"}]}
    assert api.post(f"/v1/forecasts/{final['id']}/queries", json=question).json()["probability"] == 1
