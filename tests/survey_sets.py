"""The published survey sets, as the election and tables that a user would send."""

import csv
import datetime
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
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
}
# Mean absolute errors by area, in points: the best of the baselines that come with the set, and their forest.
BASELINES = {
    "india_2019": (13.1, 13.1),
    "us_1988": (3.1, 3.8),
    "georgia_2016": (3.3, 5.3),
    "us_2016_small": (4.8, 7.9),
}
# The column of `areas` with the Republicans' earlier share, their candidate and the rival.
TWO_PARTY = {
    "us_1988": ("rep_1976_1984", "bush", "dukakis"),
    "georgia_2016": ("romney_2012", "trump", "clinton"),
    "us_2016_small": ("romney_2012", "trump", "clinton"),
}
# The election before, the parties asked about and the number of respondents.
SIMULATED = {
    "uk-2015": ("uk-2010", ["Con", "Lab", "LD", "UKIP", "SNP"], 10_000),
    "india-2014": ("india-2009", ["BJP", "INC", "BSP"], 10_000),
    "delhi-2015": ("delhi-2013", ["AAAP", "BJP", "INC"], 3000),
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


def simulated_set(name):
    """A random sample of an election's real constituency votes, with the election before as the previous."""
    earlier, parties, respondents = SIMULATED[name]
    (before, _), (votes, regions) = (_votes_by_district(election, parties) for election in (earlier, name))
    cast = votes.stack()
    picks = np.random.default_rng(0).multinomial(respondents, (cast / cast.sum()).to_numpy())
    tables = {
        "survey": cast.index.repeat(picks).to_frame(index=False, name=["area", "vote"]),
        "frame": votes.sum(axis=1).rename_axis("area").reset_index(name="count"),
        "areas": regions.rename_axis("area").reset_index(),
    }
    districts = [{"id": id, "seats": 1, "votes": row[row > 0].to_dict()} for id, row in before.iterrows()]
    election = {"rules": "plurality", "parties": parties, "districts": districts}
    return SurveySet(name, election, tables, votes.div(votes.sum(axis=1), axis=0))


def _votes_by_district(name, parties):
    rows = pd.read_csv(DATA / "constituencies" / name / "votes.csv")
    party = rows["party"].where(rows["party"].isin(parties), "other")
    votes = rows.pivot_table("votes", "district", party, aggfunc="sum", fill_value=0)
    return votes, rows.groupby("district")["region"].first()
