"""A small United States, with made-up votes."""

import datetime

import pandas as pd

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.resolved.evidence import screen_polls
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate

DAY, EVE = datetime.date(2024, 11, 5), datetime.date(2024, 11, 4)
LEANS = {"PA": 0, "OH": -6, "MI": 2, "WI": 0, "NY": 20, "TX": -8, "AZ": -1, "GA": 0, "CA": 26, "WY": -40}


def votes(lead, total=1_000_000):
    return {"DEM": total * (100 + lead) / 200, "REP": total * (100 - lead) / 200}


def declared(office, changes=None, **fields):
    """`changes` are by district, and may add one."""
    districts = {
        state: {"seats": 10 if office == "president" else 1, "votes": votes(lead)}
        | ({} if office == "president" else {"lean": votes(lead, 100), "incumbent": "none"})
        for state, lead in LEANS.items()
    }
    for id, change in (changes or {}).items():
        districts[id] = districts.get(id, {"seats": 1}) | change
    held = {"holdover_seats": {"DEM": 10, "REP": 10}} if office == "senate" else {}
    table = [{"id": id, **district} for id, district in districts.items()]
    return {
        "rules": f"us-{office}",
        "date": str(DAY),
        "parties": ["DEM", "REP"],
        "districts": table,
        **held,
        **fields,
    }


def election(office, changes=None, **fields):
    return validate(Election, declared(office, changes, **fields))


def polls(area, lead, count=6, **fields):
    figures = fields.pop("percent", {"DEM": 46 + lead / 2, "REP": 46 - lead / 2})
    return [
        Poll(
            **{"pollster": f"P{n}", "sample_size": 900} | fields,
            end_date=EVE - datetime.timedelta(n),
            area=area,
            percent=figures,
        )
        for n in range(count)
    ]


def inputs(election, polls=(), results=None, as_of=EVE):
    """`results` are (district, place, counted percent, votes, called)."""
    rows = [
        (district, place, party, count, percent, party == called)
        for district, place, percent, table, called in results or ()
        for party, count in table.items()
    ]
    columns = ["district", "constituency", "party", "votes", "counted_percent", "called"]
    tables = {"results": pd.DataFrame(rows, columns=columns)} if rows else {}
    return Inputs(
        election=election, as_of=as_of, polls=screen_polls(election, polls, as_of).polls, tables=tables
    )
