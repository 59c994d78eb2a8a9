"""The United States' past elections, as a user would enter them, and the forecasts that were published."""

import datetime
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.past_seats import DATA, read_rows
from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.history import PastElection

FOLDER = DATA / "us"
ATTRIBUTES = (
    "white",
    "black",
    "hispanic",
    "asian",
    "college",
    "density",
    "white_no_college",
    "white_evangelical",
    "urbanicity",
)
NAMES = (
    *(f"president-{year}" for year in range(2004, 2021, 4)),
    *(f"{office}-{year}" for office in ("senate", "house") for year in (2018, 2020, 2022)),
)


@dataclass(frozen=True, eq=False)
class Cycle:
    name: str
    past: PastElection
    scored: np.ndarray
    """By district: False for Maine's and Nebraska's parts."""
    won: np.ndarray
    """By the Democrat."""
    margin: np.ndarray
    """The Democrat's two-party margin in points; NaN unless both parties stood."""

    @property
    def year(self):
        return int(self.name[-4:])

    @property
    def office(self):
        return self.name[:-5]

    @cache  # noqa: B019
    def inputs(self, horizon):
        return self.past.inputs(horizon)

    def peers(self, horizon):
        """By forecaster and district."""
        found = defaultdict(dict)
        for row in read_rows(FOLDER / self.name / "peers.csv"):
            if int(row["days_before"]) == (0 if horizon == 1 else horizon):
                found[row["forecaster"]][row["district"]] = row
        return found


def read_votes(path):
    votes = defaultdict(dict)
    for row in read_rows(path):
        votes[row["district"]][row["party"]] = float(row["votes"])
    return votes


@cache
def read_cycle(name):
    folder, day = FOLDER / name, datetime.date.fromisoformat
    facts = json.loads((folder / "election.json").read_text())
    previous, earlier, result = (
        read_votes(folder / f"{kind}.csv") for kind in ("previous", "earlier", "result")
    )
    states = {row["district"]: row for row in read_rows(FOLDER / "states.csv")}

    def district(row):
        id, lean = row["district"], row.get("president_dem")
        stands = tuple(party for party in ("DEM", "REP") if row.get(f"{party.lower()}_stands") == "True")
        census = states[row.get("state", id)]
        return District(
            id=id,
            name=row.get("name"),
            seats=int(row["seats"]),
            region=row["region"],
            part_of=row.get("part_of") or None,
            votes=previous.get(id, {}),
            earlier_votes=earlier.get(id, {}),
            lean={"DEM": float(lean), "REP": 100 - float(lean)} if lean else {},
            standing=stands or None,
            incumbent=(row["incumbent"] or "none") if "incumbent" in row else None,
            redrawn=row.get("redrawn") == "True",
            attributes={key: float(census[key]) for key in ATTRIBUTES if census[key]},
        )

    def poll(row):
        return Poll(
            **{key: row[key] or None for key in ("pollster", "area", "population", "partisan")},
            start_date=day(row["start_date"]) if row["start_date"] else None,
            end_date=day(row["end_date"]),
            sample_size=int(float(row["sample_size"])) if row["sample_size"] else None,
            percent={party: float(row[party]) for party in ("DEM", "REP", "others") if row[party]},
        )

    election = Election(
        name=name,
        rules=f"us-{name[:-5]}",
        date=day(facts["date"]),
        previous_date=day(facts["previous_date"]),
        parties=(Party(id="DEM"), Party(id="REP")),
        districts=tuple(map(district, read_rows(folder / "districts.csv"))),
        holdover_seats=facts.get("holdover_seats", {}),
        tie_goes_to=facts["tie_goes_to"] if facts.get("tie_goes_to") in ("DEM", "REP") else None,
    )
    polls = []
    for row in read_rows(folder / "polls.csv"):
        # As `skip_bad_rows` does: a few add up to over 103.
        with suppress(InvalidInput):
            polls.append(poll(row))
    dem, rep = np.array(
        [[result[one.id].get(party, 0) for party in ("DEM", "REP")] for one in election.districts]
    ).T
    return Cycle(
        name,
        PastElection(id=name, election=election, polls=tuple(polls), percent={}, votes=result),
        scored=np.array([one.part_of is None for one in election.districts]),
        won=dem > rep,
        margin=np.where(dem * rep > 0, 100 * (dem - rep) / (dem + rep), np.nan),
    )
