"""The published survey sets, as the election and tables that a user would send."""

import csv
import datetime
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd
from pydantic import TypeAdapter

from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.stages import Inputs
from tests.shared_data import DATA

DATES = {
    "india_2019": "2019-05-19",
    "us_1988": "1988-11-08",
    "georgia_2016": "2016-11-08",
    "us_2016_small": "2016-11-08",
    "canada_2019": "2019-10-21",
    "new_york_2016": "2016-11-08",
}
# Mean absolute errors by area, in points: the best of the baselines that come with the set, and their forest.
BASELINES = {
    "india_2019": (13.1, 13.1),
    "us_1988": (3.1, 3.8),
    "georgia_2016": (3.3, 5.3),
    "us_2016_small": (4.8, 7.9),
}
# The same for each area's raw sample and for the previous result, as published with the sets.
PLAIN_ERRORS = {
    "india_2019": (15.9, 14.2),
    "us_1988": (5.5, 4.4),
    "georgia_2016": (5.5, 3.3),
    "us_2016_small": (12.8, 4.8),
    "canada_2019": (1.9, 4.9),
    "new_york_2016": (5.7, 4.0),
}
# The column of `areas` with the Republicans' earlier share, their candidate and the rival.
TWO_PARTY = {
    "us_1988": ("rep_1976_1984", "bush", "dukakis"),
    "georgia_2016": ("romney_2012", "trump", "clinton"),
    "us_2016_small": ("romney_2012", "trump", "clinton"),
    "new_york_2016": ("romney_2012", "trump", "clinton"),
}
INDIAN_AREAS = {
    "Andaman & Nicobar Islands": "Andaman & Nicobar",
    "NCT OF Delhi": "Delhi",
    "Odisha": "Orissa",
    "Puducherry": "Pondicherry",
    "Telangana": "Andhra Pradesh",
}


@dataclass
class SurveySet:
    name: str
    election: dict
    tables: dict[str, pd.DataFrame]
    truth: pd.DataFrame
    """By area: `turnout` where known and a column for each choice, from 0 to 1."""

    @property
    def results(self):
        """The true result, as the `areas` of a request for scores."""
        choices = [name for name in self.truth if name not in ("electors", "votes", "turnout")]
        return [
            {"id": area, "percent": {choice: 100 * row[choice] for choice in choices}}
            | ({"turnout": 100 * row["turnout"], "votes": row["votes"]} if "turnout" in row else {})
            for area, row in self.truth.iterrows()
        ]

    def inputs(self, seed=0):
        election = TypeAdapter(Election).validate_python(self.election)
        as_of = election.date or datetime.date.today()
        return Inputs(election=election, as_of=as_of, seed=seed, tables=self.tables)

    def upload(self, client):
        """Store the set through an HTTP client, as the election `name`."""
        client.put(f"/v1/elections/{self.name}", json=self.election).raise_for_status()
        for path, table in self.tables.items():
            body = table.to_csv(index=False)
            client.put(f"/v1/elections/{self.name}/{path}", content=body).raise_for_status()


def survey_set(name, *, votes=True, survey="survey.csv"):
    """With `votes`, the districts carry the previous result; without, only the columns of `areas` do."""
    folder = DATA / "surveys" / name
    files = {"frame": "frame.csv", "survey": survey, "areas": "areas.csv"}
    tables = {table: pd.read_csv(folder / file) for table, file in files.items()}
    tables["survey"] = tables["survey"].rename(columns={"poll": "period"})
    if name == "india_2019":
        study = pd.read_csv(folder / "turnout_survey.csv")
        tables["turnout-survey"] = study.rename(columns={"turnout_2014": "turnout"})
        election = _india()
    elif name == "canada_2019":
        # These come from an interview after the election.
        tables["survey"] = tables["survey"].drop(columns=["turnout", "vote_after"])
        election = _canada(tables["areas"])
    else:
        election = _two_party(tables["areas"], *TWO_PARTY[name])
    if not votes:
        election.pop("coalitions", None)
        election["districts"] = [
            {key: value for key, value in district.items() if key not in ("votes", "electors")}
            for district in election["districts"]
        ]
    election |= {"date": DATES[name], "rules": "plurality"}
    return SurveySet(name, election, tables, pd.read_csv(folder / "truth.csv", index_col="area"))


def _two_party(areas, column, party, rival):
    districts = [
        {"id": area, "seats": 1, "votes": {party: 100 * share, rival: 100 - 100 * share}}
        for area, share in zip(areas["area"], areas[column], strict=True)
    ]
    return {"parties": [party, rival], "districts": districts}


def _canada(areas):
    parties = ["BQ", "CPC", "GPC", "LPC", "NDP", "other"]
    districts = [
        {"id": row["area"], "seats": 1, "votes": {p: 100 * row[f"{p.lower()}_2015"] for p in parties}}
        for row in areas.to_dict("records")
    ]
    return {"parties": [*parties[:-1], "PPC"], "districts": districts}


def _india():
    """The seats of 2014, with the alliances of 2019 as groups."""

    def rows(year, file):
        with (DATA / "constituencies" / f"india-{year}" / file).open(encoding="utf-8") as lines:
            return list(csv.DictReader(lines))

    votes, groups = defaultdict(dict), defaultdict(list)
    for row in rows(2014, "votes.csv"):
        votes[row["district"]][row["party"]] = int(row["votes"])
    stood = {party for district in votes.values() for party in district}
    for row in rows(2019, "alliances.csv"):
        if row["party"] in stood:
            groups[row["alliance"].lower()].append(row["party"])
    districts = [
        {
            "id": row["district"],
            "seats": 1,
            "region": INDIAN_AREAS.get(row["region"], row["region"]),
            "electors": int(row["electors"]),
            "votes": votes[row["district"]],
        }
        for row in rows(2014, "districts.csv")
    ]
    parties = [*groups["nda"], *groups["upa"], {"id": "NOTA", "can_win": False}]
    return {"parties": parties, "groups": dict(groups), "coalitions": dict(groups), "districts": districts}
