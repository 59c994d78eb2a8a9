"""Writes the fixtures of a stored format, with the code of its release.

PYTHONPATH=RELEASE/service python -m tests.released.record tests/released/format-N
"""

import hashlib
import json
import lzma
import sqlite3
import sys
import tempfile
from pathlib import Path

from tests import made_up, made_up_survey, small
from tests.running import Service, seatcast, until

DRAWS = {"draws": 64}
CHARTS = ("seats", "hemicycle", "trend", "coalitions", "districts", "history")
MIXED = {
    "rules": {"preset": "scotland", "threshold_percent": 1},
    "parties": ["A", "B"],
    "districts": [
        {
            "id": "D",
            "seats": 7,
            "votes": {"A": 22000, "B": 18000},
            "constituencies": [{"id": f"C{a}", "votes": {"A": a, "B": 100 - a}} for a in (20, 55, 80)],
        }
    ],
}


def fill(api):
    """Every model and geography, a night, and forecasts in each state. Gives what is worth reading back."""
    api.expect(201, api.put("/v1/elections/lists", json=made_up.ELECTION))
    embargoed = made_up.POLLS[0] | {"pollster": "Hush", "published": "2999-01-01"}
    api.expect(201, api.post("/v1/elections/lists/polls", json=[*made_up.POLLS, embargoed]))
    made = [api.forecast("lists", as_of=day, **DRAWS) for day in ("2026-09-10", "2026-09-20")]
    made.append(api.forecast("lists", model="dirichlet", publish=False, **DRAWS))
    made.append(api.forecast("lists", as_of="2999-01-01", **DRAWS))
    made.append(api.forecast(MIXED, model={"type": "fixed", "percent": {"A": 55, "B": 45}}, **DRAWS))
    api.expect(200, api.put("/v1/elections/lists/publishing", json={"public": True}))

    cells = made_up_survey.population()
    api.expect(201, api.put("/v1/elections/survey", json=made_up_survey.election(cells)))
    for name, table in made_up_survey.tables(cells, survey=made_up_survey.interview(cells, 400)).items():
        api.expect(200, api.put(f"/v1/elections/survey/{name}", content=table.to_csv(index=False)))
    made += [api.forecast("survey", model=model, **DRAWS) for model in ("multilevel", "forest")]
    fit = api.run("/v1/elections/survey/fits", {"geography": "polarization", "simulations": 256})
    even = {"type": "fixed", "percent": {"Left": 52, "Right": 48}}
    for geography in ({"type": "polarization", "fit": fit["id"]}, "community", "concentration"):
        made.append(api.forecast("survey", model=even, geography=geography, **DRAWS))

    wards = made_up.SINGLE_SEATS | {"districts": made_up.SINGLE_SEATS["districts"][::5]}
    api.expect(201, api.put("/v1/elections/night", json=wards))
    api.expect(201, api.post("/v1/elections/night/polls", json=made_up.POLLS))
    made.append(api.forecast("night", as_of="2026-09-26", **DRAWS))
    refresh = {"public": True, "refresh": DRAWS | {"quiet_seconds": 0}}
    api.expect(200, api.put("/v1/elections/night/publishing", json=refresh))
    for count, ward in enumerate(("Ward 0", "Ward 20"), 1):
        table = f"district,Red,Blue,Green,Gold,reported_at\n{ward},4100,3900,1200,500,2026-09-27 23:0{count}"
        api.expect(200, api.patch("/v1/elections/night/results", content=table))
        made.append(_awaited(api, count))

    lists = [
        f"/v1/elections/{id}{part}" for id in ("lists", "night") for part in ("", "/polls", "/forecasts")
    ]
    return made, [
        *lists,
        "/v1/elections/night/results",
        "/v1/elections/survey/frame",
        f"/v1/fits/{fit['id']}",
    ]


def _awaited(api, declared):
    def latest():
        forecast = api.get("/v1/elections/night/forecasts/latest").json()
        return forecast.get("count", {}).get("declared") == declared and forecast

    return until(latest)


def read_back(api, forecast):
    """What a reader gets of one forecast, by path. Downloads stand for their bytes by a digest."""
    base, party = f"/v1/forecasts/{forecast['id']}", forecast["parties"][0]["id"]
    paths = ["", "/draws?winners=true", "/changes", *(f"/charts/{name}.json" for name in CHARTS)]
    answers = {path: api.get(base + path) for path in paths}
    answers["/queries"] = api.post(f"{base}/queries", json={"ask": [{"parties": [party], "largest": True}]})
    found = {path: answer.json() for path, answer in answers.items() if answer.status_code == 200}
    for path in ("/draws.csv?winners=true", "/tables/parties.csv", "/tables/districts.csv"):
        found[path] = hashlib.sha256(api.get(base + path).raise_for_status().content).hexdigest()
    return found


def main(folder):
    with tempfile.TemporaryDirectory() as data:
        with Service(data, "--no-worker") as waiting, Service(data) as service:
            made, paths = fill(api := service.api)
            answers = {
                "forecasts": {forecast["id"]: read_back(api, forecast) for forecast in made},
                "others": {path: api.expect(200, api.get(path)) for path in paths},
            }
            service.stop()
            answers["queued"] = waiting.api.post("/v1/forecasts", json=small.REQUEST).json()["id"]
        answers["key"] = seatcast("keys", "create", "desk", "--scope", "admin", data_dir=data).stdout.strip()
        seatcast("backup", Path(data, "backup"), data_dir=data).check_returncode()
        sqlite3.connect(Path(data, "seatcast.sqlite")).execute("VACUUM INTO ?", [f"{data}/database"])
        Path(data, "answers.json").write_text(json.dumps(answers))
        for name in ("database", "backup", "answers.json"):
            (folder / f"{name}.xz").write_bytes(lzma.compress(Path(data, name).read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
