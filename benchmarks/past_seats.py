"""Past first-past-the-post elections as requests that know the earlier results only."""

import csv
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
# Delhi is in India, so the two are left out of a fit together.
SERIES = {
    "UK": (("uk-2005-notional", "uk-2010", "uk-2015", "uk-2017"),),
    "Canada": (("canada-2015", "canada-2019"),),
    "India": (("india-2009", "india-2014", "india-2019"), ("delhi-2008", "delhi-2013", "delhi-2015")),
}
# Labels with less of the national vote than this are left as local names.
DECLARED_PERCENT = 0.05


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
    for row in read_rows(DATA / "constituencies" / name / "votes.csv"):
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

    @property
    def result(self) -> Result:
        return read_result(self.name)

    def true_percent(self, least: float = DECLARED_PERCENT) -> dict[str, float]:
        return {party: p for party, p in self.result.percent.items() if p >= least and party != "Other"}

    def for_backtest(self) -> dict:
        """Its date is nominal, as no poll is read."""
        percent = self.true_percent()
        election = self.election(list(percent)) | {"name": self.name, "date": f"{self.name[-4:]}-06-01"}
        return {"election": election, "percent": percent, "votes": self.result.votes, "country": self.country}

    def election(self, parties: list[str], earlier: bool = True) -> dict:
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
                }
                for district, votes in previous.votes.items()
            ],
        }


CASES = {
    names[step]: Case(country, names[step], names[step - 1], names[step - 2] if step > 1 else None)
    for country, series in SERIES.items()
    for names in series
    for step in range(1, len(names))
}


def seat_error(forecast: dict[str, float], true: dict[str, int]) -> float:
    return sum(abs(forecast.get(party, 0) - true.get(party, 0)) for party in {*forecast, *true})
