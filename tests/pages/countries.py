"""Real elections from the data beside the checkout, as a newsroom would set them up. Each gives its id."""

import json

import pandas as pd

from benchmarks.ranked_elections import Held, runoff_polls
from benchmarks.us_cycles import read_cycle
from seatcast.platform.validation import dump
from tests.official import official
from tests.shared_data import DATA

DRAWS = 10_000
BRITISH = {
    "Lab": ("Labour", "#e4003b"),
    "SNP": ("Scottish National Party", "#e6c700"),
    "PC": ("Plaid Cymru", "#005b54"),
    "Green": ("Green Party", "#02a95b"),
    "LD": ("Liberal Democrats", "#faa61a"),
    "Con": ("Conservatives", "#0087dc"),
    "RUK": ("Brexit Party", "#12b6cf"),
}
GERMAN = {
    "Die Linke": "#be3075",
    "BSW": "#7d254f",
    "SPD": "#e3000f",
    "GRÜNE": "#409a3c",
    "FDP": "#ffed00",
    "CDU": "#000000",
    "CSU": "#0080c8",
    "AfD": "#00b0e8",
}
SPANISH = {
    "PODEMOS-IU": ("Unidas Podemos", "#6b2e68", ["UP"]),
    "ERC-SOBIRANISTES": ("Esquerra Republicana de Catalunya", "#ffb232", ["ERC"]),
    "PSOE": ("Partido Socialista Obrero Español", "#ef1c27", []),
    "Cs": ("Ciudadanos", "#eb6109", []),
    "PP": ("Partido Popular", "#1d84ce", []),
    "VOX": ("Vox", "#63be21", []),
}


def send(api, method, id, part, content, **options):
    answer = api.request(method, f"/v1/elections/{id}/{part}", content=content, params=options)
    assert answer.is_success, answer.text[:2000]
    return answer.json()


def read(path):
    return (DATA / path).read_bytes()


def uk(api, id="uk"):
    parties = [f"{party}:{colour}" for party, (_, colour) in BRITISH.items()]
    options = {"rules": "plurality", "date": "2019-12-12", "name": "General election 2019", "party": parties}
    send(api, "PUT", id, "districts", read("constituencies/uk-2017/votes.csv"), **options)
    named = [{"id": party, "name": name} for party, (name, _) in BRITISH.items()]
    api.expect(200, api.patch(f"/v1/elections/{id}", json={"parties": named, "timezone": "Europe/London"}))
    send(api, "PUT", id, "nominations", _british_result()[["district", "party"]].to_csv(index=False))
    send(api, "POST", id, "polls", read("polls/uk-2019/polls.csv"))
    send(api, "PUT", id, "map", read("maps/uk-2010.hexjson"))
    api.forecast(id, as_of="2019-12-01", draws=DRAWS)
    api.forecast(id)
    return id


def uk_night(api, id="uk-night"):
    """150 seats are declared, 5 called and 20 half counted."""
    uk(api, id)
    result = _british_result()
    seats = result["district"].drop_duplicates().sample(frac=1, random_state=1).tolist()
    times = {seat: pd.Timestamp("2019-12-12 23:30") + pd.Timedelta(minutes=n) for n, seat in enumerate(seats)}
    result = result.assign(reported_at=result["district"].map(times), counted_percent=100, called=False)
    declared, called, counting = (
        result[result["district"].isin(some)] for some in (seats[:150], seats[150:155], seats[155:175])
    )
    rows = pd.concat(
        [
            declared,
            called[called["seats"] == 1].assign(votes=0, counted_percent=0, called=True),
            counting.assign(votes=counting["votes"] // 2, counted_percent=50),
        ]
    )
    send(api, "PUT", id, "results", rows.drop(columns=["region", "seats"]).to_csv(index=False), hold=False)
    api.forecast(id, draws=DRAWS)
    return id


def uk_result(api, id="uk-result"):
    uk(api, id)
    send(
        api,
        "PUT",
        id,
        "results",
        _british_result().drop(columns=["region", "seats"]).to_csv(index=False),
        hold=False,
    )
    api.forecast(id, draws=DRAWS)
    return id


def germany(api, id="germany"):
    """The polls are made up, and put the FDP on the threshold."""
    request = official("germany-2025").request
    others = [party for party in request["parties"] if party["id"] not in GERMAN]
    election = request | {
        "name": "Bundestagswahl",
        "date": "2026-09-27",
        "parties": [*({"id": party, "color": colour} for party, colour in GERMAN.items()), *others],
        "groups": {"CDU/CSU": ["CDU", "CSU"]},
        "coalitions": {"Schwarz-Rot": ["CDU/CSU", "SPD"], "Schwarz-Grün": ["CDU/CSU", "GRÜNE"]},
    }
    api.expect(201, api.put(f"/v1/elections/{id}", json=election))
    polls = "pollster,end_date,sample_size,CDU/CSU,AfD,SPD,GRÜNE,Die Linke,FDP,BSW\n" + "".join(
        f"Institut {n % 3},2026-09-{2 * n + 1:02},1500,{27 + n % 3},{24 - n % 2},16,11,{8 + n % 2},4.8,2.5\n"
        for n in range(12)
    )
    send(api, "POST", id, "polls", polls)
    api.forecast(id, draws=DRAWS)
    return id


def spain(api, id="spain"):
    request = official("spain-2019").request
    named = [
        {"id": party, "name": name, "color": colour, "aliases": aliases}
        for party, (name, colour, aliases) in SPANISH.items()
    ]
    others = [party for party in request["parties"] if party["id"] not in SPANISH]
    election = request | {"name": "Elecciones generales", "date": "2019-11-10", "parties": named + others}
    api.expect(201, api.put(f"/v1/elections/{id}", json=election))
    send(api, "POST", id, "polls", read("polls/spain-2019-11/polls.csv"), hold=False)
    api.forecast(id, draws=DRAWS)
    return id


def president(api, id="president", cycle="president-2020"):
    past = read_cycle(cycle).past
    parties = [
        {"id": "DEM", "name": "Democrats", "color": "#1a6aff"},
        {"id": "REP", "name": "Republicans", "color": "#e8332a"},
    ]
    election = dump(past.election, exclude_defaults=True) | {
        "name": cycle.replace("-", " ").title(),
        "parties": parties,
        "timezone": "America/New_York",
    }
    api.expect(201, api.put(f"/v1/elections/{id}", json=election))
    polls = [
        dump(poll, exclude_defaults=True)
        for poll in sorted(past.polls, key=lambda poll: poll.end_date)[-900:]
    ]
    send(api, "POST", id, "polls", json.dumps(polls), hold=False)
    send(api, "PUT", id, "map", read("maps/us-states.hexjson"))
    api.forecast(id, draws=DRAWS)
    return id


def senate(api, id="senate"):
    return president(api, id, "senate-2018")


def senate_night(api, id="senate-night"):
    """Twelve races are called, and eight more are being counted."""
    senate(api, id)
    votes = list(read_cycle("senate-2018").past.votes.items())
    rows = [
        {
            "district": race,
            "party": party,
            "votes": count // 2,
            "counted_percent": 50,
            "called": at < 12 and count == max(table.values()),
        }
        for at, (race, table) in enumerate(votes[:20])
        for party, count in table.items()
    ]
    send(api, "PUT", id, "results", json.dumps(rows), hold=False)
    api.forecast(id, draws=DRAWS)
    return id


def runoff(api, id="runoff"):
    folder = "further/ranked/france-president-2022"
    candidates = pd.read_csv(DATA / folder / "result.csv")["party"].tolist()
    election = {
        "name": "Présidentielle 2022",
        "rules": "two-round",
        "date": "2022-04-10",
        "second_date": "2022-04-24",
    }
    api.expect(
        201,
        api.put(
            f"/v1/elections/{id}",
            json=election | {"parties": candidates, "districts": [{"id": "France", "seats": 1}]},
        ),
    )
    send(api, "POST", id, "polls", read(f"{folder}/polls.csv"), hold=False)
    polls = [
        poll for poll in runoff_polls("france-president-2022") if poll["percent"].keys() <= {*candidates}
    ]
    send(api, "POST", id, "polls", json.dumps(polls), hold=False)
    api.forecast(id, draws=DRAWS, as_of="2022-03-20")
    return id


def australia(api, id="australia"):
    held = Held("australia", 2022)
    api.expect(201, api.put(f"/v1/elections/{id}", json=held.request()))
    send(api, "POST", id, "polls", json.dumps(held.polls), hold=False)
    api.forecast(id, draws=2000)
    return id


def _british_result():
    return pd.read_csv(DATA / "constituencies/uk-2019/votes.csv", keep_default_na=False)
