"""Past first-past-the-post elections as requests that know the earlier results only."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
# Elections on one map. India's states are left out of a fit with it.
SERIES = {
    "UK": (
        "uk-1974-02 uk-1974-10 uk-1979",
        "uk-1983 uk-1987 uk-1992",
        "uk-1992-matched uk-1997-matched",
        "uk-1997 uk-2001 uk-2005",
        "uk-2005-notional uk-2010 uk-2015 uk-2017 uk-2019",
    ),
    "Canada": (
        "canada-1979 canada-1980 canada-1984",
        "canada-1988 canada-1993",
        "canada-1997 canada-2000",
        "canada-2004 canada-2006 canada-2008 canada-2011",
        "canada-2011-notional canada-2015 canada-2019 canada-2021",
    ),
    "Germany": tuple(f"germany-{year}-notional germany-{year + 4}" for year in range(2005, 2021, 4)),
    "New Zealand": tuple(f"new-zealand-{year} new-zealand-{year + 3}" for year in (2002, 2008, 2014)),
    "India": (
        "india-2009 india-2014 india-2019",
        "delhi-2008 delhi-2013 delhi-2015 delhi-2020",
        "tamil-nadu-2011 tamil-nadu-2016",
        "jharkhand-2005 jharkhand-2009 jharkhand-2014",
    ),
}
# With the rule, and the districts' column of seats.
PROPORTIONAL = {
    "Spain": (
        "spain",
        "seats",
        "spain-2004 spain-2008 spain-2011 spain-2015 spain-2016 spain-2019-04 spain-2019-11",
    ),
    "Portugal": ("portugal", "seats", "portugal-2015 portugal-2019"),
    "Norway": ("norway", "fixed_seats", "norway-2009 norway-2013 norway-2017 norway-2021"),
}
COUNTRIES = [*SERIES, *PROPORTIONAL]
# Labels with less of the national vote than this are left as local names.
DECLARED_PERCENT = 0.3
NO_ATTRIBUTES = {"district", "name", "code", "incumbent_party", "hex_q", "hex_r"}


def folder_of(name: str) -> Path:
    first = DATA / "constituencies" / name
    return first if first.exists() else DATA / "further" / "districts" / name


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@dataclass(frozen=True, eq=False)
class Result:
    votes: dict[str, dict[str, int]]
    regions: dict[str, str]
    won: dict[str, Counter]

    @cached_property
    def winners(self) -> dict[str, str]:
        return {district: max(seats, key=seats.__getitem__) for district, seats in self.won.items()}

    @property
    def seats(self) -> Counter:
        return sum(self.won.values(), Counter())

    @property
    def percent(self) -> dict[str, float]:
        totals: Counter = Counter()
        for table in self.votes.values():
            totals.update(table)
        return {party: 100 * votes / totals.total() for party, votes in totals.most_common()}


@cache
def read_result(name: str) -> Result:
    result = Result({}, {}, {})
    regions = {row["district"]: row.get("region") for row in read_rows(folder_of(name) / "districts.csv")}
    for row in read_rows(folder_of(name) / "votes.csv"):
        district, party = row["district"], row.get("family") or row["party"]
        votes = result.votes.setdefault(district, {})
        votes[party] = votes.get(party, 0) + int(row["votes"])
        result.regions[district] = row.get("region") or regions[district]
        result.won.setdefault(district, Counter())[party] += int(row["seats"])
    return result


@dataclass(frozen=True)
class Case:
    country: str
    name: str
    previous: str
    earlier: str | None

    @cached_property
    def result(self) -> Result:
        """In the districts that both elections have."""
        whole, before = read_result(self.name), read_result(self.previous).votes
        return Result(
            *({d: part[d] for d in part if d in before} for part in (whole.votes, whole.regions, whole.won))
        )

    def true_percent(self, least: float = DECLARED_PERCENT) -> dict[str, float]:
        return {party: p for party, p in self.result.percent.items() if p >= least and party != "Other"}

    def for_backtest(self) -> dict:
        """Its date is nominal, as no poll is read."""
        percent = self.true_percent()
        election = self.election(list(percent), informed=True, lean=True) | {
            "name": self.name,
            "date": f"{re.search(r'[0-9]{4}', self.name)[0]}-06-01",
        }
        return {"election": election, "percent": percent, "votes": self.result.votes, "country": self.country}

    def election(
        self, parties: list[str], earlier: bool = True, informed: bool = False, lean: bool = False
    ) -> dict:
        """An `informed` desk also has the nominations, and such incumbents and attributes as are on file.

        The `lean` of a mixed system's constituency is its previous list vote.
        """
        known = self._local_knowledge() if informed else {district: {} for district in self.result.votes}
        path = folder_of(self.previous) / "list_votes.csv"
        for row in read_rows(path) if lean and path.exists() else ():
            known.get(row["district"], {}).setdefault("lean", {})[row["party"]] = float(row["votes"])
        rules, column, _ = PROPORTIONAL.get(self.country, ("plurality", "seats", ""))
        seats = {
            row["district"]: int(row[column]) for row in read_rows(folder_of(self.name) / "districts.csv")
        }
        previous = read_result(self.previous)
        older = read_result(self.earlier).votes if self.earlier and earlier else {}
        return {
            "rules": rules,
            "parties": [{"id": party, "can_win": party != "NOTA"} for party in parties],
            "districts": [
                {
                    "id": district,
                    "seats": seats[district],
                    "region": previous.regions[district],
                    "votes": votes,
                    "earlier_votes": older.get(district, {}),
                    **known.get(district, {}),
                }
                for district, votes in previous.votes.items()
                if district in self.result.votes
            ],
        }

    def _local_knowledge(self) -> dict[str, dict]:
        known = {district: {"standing": sorted(votes)} for district, votes in self.result.votes.items()}
        path = folder_of(self.name) / "attributes.csv"
        for row in read_rows(path) if path.exists() else ():
            known.get(row["district"], {}).update(
                incumbent=row["incumbent_party"].split("+")[0] or "none",
                attributes={k: float(v) for k, v in row.items() if v and k not in NO_ATTRIBUTES},
            )
        return known


CASES = {
    names[step]: Case(country, names[step], names[step - 1], names[step - 2] if step > 1 else None)
    for country, series in (SERIES | {country: each[-1:] for country, each in PROPORTIONAL.items()}).items()
    for names in map(str.split, series)
    for step in range(1, len(names))
}


def seat_error(forecast: dict[str, float], true: dict[str, int]) -> float:
    return sum(abs(forecast.get(party, 0) - true.get(party, 0)) for party in {*forecast, *true})
