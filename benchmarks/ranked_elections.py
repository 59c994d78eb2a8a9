"""Australia, Ireland and France as a desk would have had them: the election before, and this one's polls."""

import datetime
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll, in_terms_of
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.shared_data import DATA

FOLDER = DATA / "further" / "ranked"
SERIES = {
    "australia": (2010, 2013, 2016, 2019, 2022),
    "ireland": (2007, 2011, 2016, 2020),
    "france": (2012, 2017, 2022),
}
COALITION = ["LP", "LNP", "NP", "CLP"]
BRANCHES = {"CLR": "ALP", "LNQ": "LNP"}
# Model-labelled: who took over whose votes, or stood where another had its support.
SUCCESSORS = {
    "ireland-2016": {"SD": {"like": "Lab"}, "Renua": {"like": "FG"}},
    "france-2017": {
        "REM": {"like": "SOC"},
        "MDM": {"like": "SOC"},
        "LR": {"previous_parties": ["UMP"]},
        "UDI": {"previous_parties": ["NCE", "PRV", "ALLI"]},
        "FI": {"previous_parties": ["FG"]},
        "COM": {"like": "FG"},
        "ECO": {"previous_parties": ["VEC"]},
    },
    "france-2022": {
        "ENS": {"previous_parties": ["REM", "MDM"]},
        "NUP": {"previous_parties": ["FI", "COM", "SOC"]},
        "RN": {"previous_parties": ["FN"]},
        "REC": {"like": "FN"},
        "DSV": {"previous_parties": ["DLF"]},
        "DXG": {"previous_parties": ["EXG"]},
    },
}
LEAST_DECLARED_PERCENT = 1


def read(name, table):
    path = FOLDER / name / f"{table}.csv"
    return pd.read_csv(path, keep_default_na=False, na_values=[""]) if path.exists() else None


def surname(candidate):
    """With the first initial, as given names are written at more or less length."""
    return f"{candidate[0]} {candidate.split()[-1]}".casefold()


def named(votes, country):
    """Each row's name on the ballot, as the readers give it."""
    votes = votes.assign(party=votes["party"].fillna("IND").replace(BRANCHES))
    first = votes[votes["round"] == 1] if "round" in votes else votes
    alone = first["party"] == "IND"
    if country != "ireland":
        alone |= (
            first.sort_values("votes", ascending=False).duplicated(["district", "party"]).reindex(first.index)
        )
    names = first.assign(name=first["party"].mask(alone, first["candidate"] + " (" + first["party"] + ")"))
    keys = ["district", "party", "candidate"]
    return votes.merge(names[[*keys, "name"]].drop_duplicates(keys), on=keys)


@dataclass(frozen=True)
class Held:
    country: str
    year: int

    @property
    def name(self):
        return f"{self.country}-{self.year}"

    @property
    def before(self):
        years = SERIES[self.country]
        return Held(self.country, years[years.index(self.year) - 1])

    @cached_property
    def votes(self):
        votes = named(read(self.name, "votes"), self.country)
        return votes if "round" in votes else votes.assign(round=1)

    @cached_property
    def first(self):
        return self.votes[self.votes["round"] == 1]

    @cached_property
    def facts(self):
        return json.loads((FOLDER / self.name / "election.json").read_text())

    @cached_property
    def groups(self):
        columns = read(self.name, "polls").columns[4:]
        return {
            c: COALITION if c == "Coalition" else c.split("+")
            for c in columns
            if c == "Coalition" or "+" in c
        }

    @cached_property
    def percent(self):
        totals = self.first.groupby("party")["votes"].sum()
        return 100 * totals / totals.sum()

    @cached_property
    def parties(self):
        polled = [one for c in read(self.name, "polls").columns[4:] for one in self.groups.get(c, [c])]
        large = [party for party, share in self.percent.items() if share >= LEAST_DECLARED_PERCENT]
        blocs = read(self.name, "parties")
        blocs = {} if blocs is None else dict(zip(blocs["party"], blocs["bloc"], strict=True))
        return [
            {"id": party, **SUCCESSORS.get(self.name, {}).get(party, {})}
            | ({"bloc": blocs[party]} if blocs.get(party, "Other") != "Other" else {})
            for party in dict.fromkeys([*polled, *large, *blocs])
            if party != "IND"
        ]

    def previous_votes(self, district):
        """On new lines: the districts whose names share a word or, failing that, the region."""
        old = self.before.first
        rows = old[old["district"] == district.get("previous_district", district["district"])]
        if self.country == "ireland":
            # Candidates who stand again show which old districts the new one is made of.
            now = self.first[self.first["district"] == district["district"]]
            again = old[old["candidate"].isin(now["candidate"]) & (old["region"] == district["region"])]
            weights = again.groupby("district")["votes"].sum()
            rows = old[old["district"].isin(weights.index[weights > weights.max() / 4])]
        if rows.empty:
            rows = old[(old["region"] == district["region"]) & (old["name"] == old["party"])]
        votes = rows.groupby("name")["votes"].sum()
        return (
            (votes * old.groupby("district")["votes"].sum().mean() / votes.sum()).round().to_dict()
            if rows["district"].nunique() > 1
            else votes.to_dict()
        )

    def district(self, row, nominations):
        district = {"id": row["district"], "region": row["region"], "seats": row["seats"]}
        district["votes"] = self.previous_votes(row)
        if self.country == "france":
            district["electors"] = row["electors"]
        if nominations:
            now = self.first[self.first["district"] == row["district"]]
            district["standing"] = list(dict.fromkeys(now["name"]))
            if self.country != "ireland":
                members = self.before.elected.query("region == @row['region']")
                pairs = now.merge(
                    members, left_on=now["candidate"].map(surname), right_on=members["candidate"].map(surname)
                )
                # Namesakes are many, so one who has changed party must have kept the district.
                same = (pairs["party_x"] == pairs["party_y"]) | (
                    pairs["district_y"] == row.get("previous_district", row["district"])
                )
                sitting = pairs["name_x"][same]
                district["incumbent"] = sitting.iloc[0] if len(sitting) else "none"
            if self.country == "ireland":
                last = self.before.first.groupby("candidate")["votes"].max()
                district["candidates"] = [
                    {"id": person, "party": name, "votes": int(last.get(person, 0))}
                    for person, name in zip(now["candidate"], now["name"], strict=True)
                ]
        return district

    def request(self, nominations=True):
        rows = read(self.name, "districts").to_dict("records")
        dates = {
            key: self.facts[key] for key in ("date", "second_date", "previous_date") if key in self.facts
        }
        districts = [self.district(row, nominations) for row in rows]
        voted = {name for district in districts for name in district["votes"]}
        parties = [
            party
            | {"previous_parties": [name for name in party.get("previous_parties", ()) if name in voted]}
            for party in self.parties
        ]
        return {
            "rules": self.country,
            "parties": parties,
            "groups": self.groups,
            "districts": districts,
            **dates,
        }

    @cached_property
    def polls(self):
        polls = []
        for row in read(self.name, "polls").to_dict("records"):
            said = {key: value for key, value in row.items() if pd.notna(value)}
            details = {
                key: said.pop(key)
                for key in ("pollster", "start_date", "end_date", "sample_size")
                if key in said
            }
            polls.append(details | {"percent": said})
        return polls + runoff_polls(self.name)

    @cached_property
    def transfers(self):
        """The published counts of the election before, by party."""
        counts = read(self.before.name, "transfers")
        if counts is None:
            return None
        party = self.before.votes.set_index(["district", "number"])["party"].to_dict()

        def label(district, numbers):
            return "+".join(sorted({party[district, int(float(one))] for one in str(numbers).split("+")}))

        sides = {
            side: [
                label(*pair) if pd.notna(pair[1]) else None
                for pair in zip(counts["district"], counts[side], strict=True)
            ]
            for side in ("from", "to")
        }
        return counts[["district", "count", "votes"]].assign(**sides)

    @cached_property
    def results(self):
        """The first round, with who stood down."""
        rows = self.first[["district", "name", "votes", "candidate"]].rename(columns={"name": "party"})
        if self.country == "france":
            second = self.votes[self.votes["round"] == 2]
            electors = self.first["district"].map(
                read(self.name, "districts").set_index("district")["electors"]
            )
            place = self.first.groupby("district")["votes"].rank(ascending=False)
            went_on = (self.first["district"] + self.first["name"]).isin(second["district"] + second["name"])
            qualified = self.first["district"].isin(second["district"]) & (
                (place <= 2) | (8 * rows["votes"] >= electors)
            )
            rows = rows.assign(withdrawn=qualified & ~went_on)
        return rows if self.country == "ireland" else rows.drop(columns="candidate")

    def inputs(self, counted=False, nominations=True, transfers=True, runoffs=True):
        election = validate(Election, self.request(nominations))
        polls = [poll for poll in self.polls if runoffs or "round" not in poll]
        tables = {
            "transfers": self.transfers if transfers else None,
            "results": self.results if counted else None,
        }
        return inputs_of(
            election, polls, election.date, {k: table for k, table in tables.items() if table is not None}
        )

    @cached_property
    def elected(self):
        return self.votes[self.votes["elected"] == 1]

    @cached_property
    def side(self):
        """By name on the ballot: the party or group under which its seats are scored."""
        grouped = {member: group for group, members in self.groups.items() for member in members}
        return {party["id"]: grouped.get(party["id"], party["id"]) for party in self.parties}

    @cached_property
    def seats(self):
        return Counter(self.side.get(name, "others") for name in self.elected["name"])


def runoff_polls(name):
    table = read(name, "runoff_polls")
    return [
        {key: row[key] for key in ("pollster", "end_date", "sample_size") if pd.notna(row[key])}
        | {"round": 2, "percent": {row["a"]: row["a_percent"], row["b"]: row["b_percent"]}}
        for row in ([] if table is None else table.to_dict("records"))
    ]


def inputs_of(election, polls, as_of: datetime.date, tables):
    known = [in_terms_of(election.canonical, poll) for poll in validate(list[Poll], polls)]
    screened = screen_polls(election, known, as_of).polls
    return Inputs(election=election, as_of=as_of, polls=screened, tables=tables)
