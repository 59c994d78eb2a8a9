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
    winners: dict[str, str]

    @property
    def seats(self) -> Counter:
        return Counter(self.winners.values())

    @property
    def percent(self) -> dict[str, float]:
        totals: Counter = Counter()
        for table in self.votes.values():
            totals.update(table)
        return {party: 100 * votes / totals.total() for party, votes in totals.most_common()}


@cache
def read_result(name: str) -> Result:
    result = Result({}, {}, {})
    for row in read_rows(folder_of(name) / "votes.csv"):
        result.votes.setdefault(row["district"], {})[row["party"]] = int(row["votes"])
        result.regions[row["district"]] = row["region"]
        if row["seats"] == "1":
            result.winners[row["district"]] = row["party"]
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
        return Result(*({d: part[d] for d in part if d in before} for part in vars(whole).values()))

    def true_percent(self, least: float = DECLARED_PERCENT) -> dict[str, float]:
        return {party: p for party, p in self.result.percent.items() if p >= least and party != "Other"}

    def for_backtest(self) -> dict:
        """Its date is nominal, as no poll is read."""
        percent = self.true_percent()
        election = self.election(list(percent)) | {
            "name": self.name,
            "date": f"{re.search(r'[0-9]{4}', self.name)[0]}-06-01",
        }
        return {"election": election, "percent": percent, "votes": self.result.votes, "country": self.country}

    def election(self, parties: list[str], earlier: bool = True, informed: bool = False) -> dict:
        """An `informed` desk also has the nominations, and such incumbents and attributes as are on file."""
        known = self._local_knowledge() if informed else {}
        previous = read_result(self.previous)
        older = read_result(self.earlier).votes if self.earlier and earlier else {}
        return {
            "rules": "plurality",
            "parties": [{"id": party, "can_win": party != "NOTA"} for party in parties],
            "districts": [
                {
                    "id": district,
                    "seats": 1,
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
        # Sorted, and with numbered namesakes as they are labelled. See the benchmark's notes.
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
    for country, series in SERIES.items()
    for names in map(str.split, series)
    for step in range(1, len(names))
}


def seat_error(forecast: dict[str, float], true: dict[str, int]) -> float:
    return sum(abs(forecast.get(party, 0) - true.get(party, 0)) for party in {*forecast, *true})
