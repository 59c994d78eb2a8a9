"""How many slips the desk catches, and how much true evidence it holds back.

python -m benchmarks.doubts [nights | movers | polls | speed] [--tuning]

The constants were chosen on the elections that `--tuning` shows. The rest were set aside beforehand.
"""

import datetime
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd

from benchmarks.past_seats import DATA, read_rows
from benchmarks.polls_to_seats import read_polls
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.results import Report
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from seatcast.features.doubts.outlying_polls import doubt_polls
from seatcast.features.doubts.outlying_results import doubt_results, expect
from seatcast.platform.validation import validate
from tests.running import Service

TUNING = (
    "uk-1974-02 uk-1974-10 uk-1979, uk-1983 uk-1987, uk-2005-notional uk-2010, canada-1980 canada-1984, "
    "canada-1988 canada-1993, canada-2004 canada-2006, india-2009 india-2014, delhi-2008 delhi-2013, "
    "jharkhand-2005 jharkhand-2009, germany-2005-notional germany-2009, new-zealand-2002 new-zealand-2005, "
    "spain-2008 spain-2011 spain-2015, norway-2009 norway-2013"
)
SET_ASIDE = (
    "uk-1997 uk-2001, uk-2010 uk-2015 uk-2017 uk-2019, canada-2008 canada-2011, "
    "canada-2011-notional canada-2015 canada-2019 canada-2021, india-2014 india-2019, "
    "delhi-2013 delhi-2015 delhi-2020, tamil-nadu-2011 tamil-nadu-2016, germany-2017-notional germany-2021, "
    "new-zealand-2014 new-zealand-2017, spain-2016 spain-2019-04 spain-2019-11, norway-2017 norway-2021, "
    "portugal-2015 portugal-2019"
)
PREVIOUS = {
    name: previous
    for series in f"{TUNING}, {SET_ASIDE}".split(", ")
    for previous, name in pairwise(series.split())
}
POLLED = {True: ("uk-2010", "uk-2015", "uk-2017", "canada-2019"), False: ("uk-2019", "canada-2021")}
LAST_TUNING_YEAR = 2014
SLIPS, LEADING, MOVE = 0.02, 4, 5
TRIALS, SLIPS_IN_TRIAL, DRAWS = 30, 4, 500


@cache
def read_votes(name: str) -> tuple[dict[str, dict[str, int]], dict[str, str]]:
    folder = next(
        path for part in ("constituencies", "further/districts") if (path := DATA / part / name).exists()
    )
    votes: dict[str, Counter] = defaultdict(Counter)
    for row in read_rows(folder / "votes.csv"):
        votes[row["district"]][row.get("family") or row["party"]] += round(float(row["votes"] or 0))
    regions = {row["district"]: row.get("region") or "All" for row in read_rows(folder / "districts.csv")}
    return {district: dict(+table) for district, table in votes.items() if +table}, regions


@dataclass
class Night:
    """An election as it stood on its eve. Unless `polled`, it has only its previous votes to go by."""

    name: str
    polled: bool = False

    def __post_init__(self) -> None:
        (previous, regions), votes = read_votes(PREVIOUS[self.name]), read_votes(self.name)[0]
        self.votes = {district: votes[district] for district in previous if district in votes}
        districts = [
            {"id": id, "seats": 1, "region": regions[id], "votes": previous[id]} for id in self.votes
        ]
        request, self.polls, percent = (
            {"rules": "plurality", "parties": ["none"], "districts": districts},
            (),
            {},
        )
        if self.polled:
            request["parties"] = [
                row["party"] for row in read_rows(DATA / "polls" / self.name / "result.csv")
            ]
            request |= json.loads((DATA / "polls" / self.name / "election.json").read_text())
            if self.name.startswith("uk"):
                britain = sorted(set(regions.values()) - {"Northern Ireland"})
                request |= {"regions": {"GB": britain}, "poll_area": "GB"}
            self.polls = validate(tuple[Poll, ...], read_polls(DATA / "polls" / self.name)[-60:])
        self.election = validate(Election, request)
        if self.polls:
            # Results do not enter the trend's fit, so it is made once.
            opinion = Trend().fit(self.inputs({}))
            self.model = SimpleNamespace(slow=False, fit=lambda inputs: opinion)
            districts = self.forecast({}).districts
            percent = {one.id: {party.id: party.percent.mean for party in one.parties} for one in districts}
        self.expected = expect(self.election, percent)

    def inputs(self, reports: dict[str, dict[str, int]]) -> Inputs:
        rows = [(district, *cell) for district, votes in reports.items() for cell in votes.items()]
        tables = {"results": pd.DataFrame(rows, columns=["district", "party", "votes"])} if rows else {}
        return Inputs(election=self.election, as_of=self.election.date, polls=self.polls, tables=tables)

    def forecast(self, reports: dict[str, dict[str, int]]):
        return forecast(self.inputs(reports), self.model, Swing(), DRAWS).odds

    def seats(self, reports: dict[str, dict[str, int]]) -> Counter:
        return Counter({party.id: party.seats.mean for party in self.forecast(reports).parties})

    def reports(self, seed: int) -> list[tuple[str, dict[str, int], bool]]:
        """In a random order or, for odd seeds, region by region. The last entry says whether it has a slip."""
        random, regions = (
            np.random.default_rng([seed, *self.name.encode()]),
            read_votes(PREVIOUS[self.name])[1],
        )
        order, turns = (
            random.permutation(sorted(names)).tolist() for names in (self.votes, set(regions.values()))
        )
        order.sort(key=lambda district: seed % 2 and turns.index(regions[district]))
        sent = [
            slipped(self.votes[id], random) if random.random() < SLIPS else self.votes[id] for id in order
        ]
        return [(id, votes, votes != self.votes[id]) for id, votes in zip(order, sent, strict=True)]


def slipped(figures: dict, random: np.random.Generator) -> dict:
    """With a digit dropped, or two swapped, among the leading parties."""
    leading = sorted(figures, key=figures.get)[-LEADING:]
    first, second = (leading[at] for at in np.resize(random.permutation(len(leading)), 2))
    if random.random() < 0.5:
        return figures | {first: figures[second], second: figures[first]}
    digits = str(round(figures[first]))
    at = random.integers(len(digits))
    return figures | {first: int(digits[:at] + digits[at + 1 :] or 0)}


@dataclass
class Desk:
    """The service's course with no editor, no corrections and no clock."""

    night: Night
    reports: dict = field(default_factory=dict)
    held: dict = field(default_factory=dict)

    def take(self, district: str, votes: dict[str, int]) -> bool:
        self.reports[district] = Report({name: count for name, count in votes.items() if count}, 1)
        self.held = doubt_results(self.night.expected, self.reports, {*self.held, district}, {})
        return district in self.held


def nights(tuning: bool) -> None:
    print(
        "| Election | True reports | Doubted | Cleared by others | Median wait, in reports | Slips | Doubted |"
    )
    print("|---" * 7 + "|")
    names = [name for series in (TUNING if tuning else SET_ASIDE).split(", ") for name in series.split()[1:]]
    totals, all_waits = Counter(), []

    def line(name: str, n: Counter, waits: list[int]) -> None:
        wait = f"{np.median(waits):.0f}" if waits else ""
        true = f"{n['true']:,} | {n['alarms']} ({n['alarms'] / n['true']:.2%}) | {len(waits)} | {wait}"
        print(f"| {name} | {true} | {n['slips']} | {n['caught']} |", flush=True)

    for night in map(Night, names):
        counts, waits = Counter(), []
        for seed in range(2):
            desk, since = Desk(night), {}
            for turn, (district, votes, slip) in enumerate(night.reports(seed)):
                doubted = desk.take(district, votes)
                counts.update({"slips": 1, "caught": doubted} if slip else {"true": 1, "alarms": doubted})
                since |= {district: turn} if doubted and not slip else {}
                waits += [turn - since.pop(place) for place in since.keys() - desk.held.keys()]
                # Someone corrects a slip within twenty reports or so.
                if turn % 40 == 39:
                    for place in desk.held.keys() - since.keys():
                        desk.take(place, night.votes[place])
        line(night.name, counts, waits)
        totals.update(counts)
        all_waits += waits
    line("All", totals, all_waits)


def trials(night: Night):
    """Slips at a moment of a night: its turn, the reports until then, the place, its votes, and the seats moved.

    Early slips move most, so the turn is drawn evenly in its logarithm.
    """
    for seed in range(TRIALS):
        random, reports = np.random.default_rng(seed), night.reports(seed)
        turn = int(len(reports) ** random.random())
        sent, district = {id: votes for id, votes, _ in reports[: turn - 1]}, reports[turn - 1][0]
        truth = {id: night.votes[id] for id in (*sent, district)}
        true = night.seats(truth)
        for _ in range(SLIPS_IN_TRIAL):
            wrong = night.seats(truth | {district: (votes := slipped(night.votes[district], random))})
            yield turn, sent, district, votes, max(abs(true[party] - wrong[party]) for party in true | wrong)


def movers(tuning: bool) -> None:
    """The last column weighs each slip by its turn, as if slips fell evenly over the night."""
    print("| Election | Slips | Move five seats | Doubted | Weighted |\n" + "|---" * 5 + "|")
    found = defaultdict(list)
    for night in (Night(name, polled=True) for name in POLLED[tuning]):
        for turn, sent, district, votes, move in trials(night):
            desk = Desk(night, {id: Report(one, 1) for id, one in sent.items()})
            for name in (night.name, "All"):
                found[name].append((turn, move >= MOVE, move >= MOVE and desk.take(district, votes)))
    for name in (*POLLED[tuning], "All"):
        turn, moves, doubted = np.array(found[name]).T
        weighted = f"{turn @ doubted / (turn @ moves):.0%}" if moves.any() else ""
        print(f"| {name} | {len(turn)} | {moves.sum()} | {doubted.sum()} | {weighted} |")


def polls(tuning: bool) -> None:
    """Each campaign is sent at once, and poll by poll. Every tenth poll is also tried with a slip."""
    counts, random = Counter(), np.random.default_rng(0)
    for folder in sorted(path.parent for path in DATA.glob("polls/*/polls.csv")):
        day = datetime.date.fromisoformat(json.loads((folder / "election.json").read_text())["date"])
        if (day.year <= LAST_TUNING_YEAR) != tuning:
            continue
        campaign = sorted(validate(list[Poll], read_polls(folder)), key=lambda poll: poll.end_date)
        at_once = doubt_polls(campaign, range(len(campaign)))
        counts.update({"campaigns": 1, "polls": len(campaign), "doubted when sent at once": len(at_once)})
        for at, poll in enumerate(campaign):
            before = campaign[max(at - 20, 0) : at]
            counts["doubted on arrival"] += bool(doubt_polls([*before, poll], {len(before)}))
            wrong = slipped(poll.figures, random)
            if at % 10 == 9 and max(abs(wrong[party] - poll.figures[party]) for party in wrong) >= 8:
                caught = doubt_polls([*before, replace(poll, percent=wrong)], {len(before)})
                counts.update({"slips of 8 points or more": 1, "of which doubted": len(caught)})
    print(dict(counts))


def speed(_: bool) -> None:
    """A PATCH of one UK seat, with most of the others stored."""
    votes, previous = read_votes("uk-2015")[0], read_votes("uk-2010")[0]
    ids = [id for id in votes if id in previous]
    districts = [{"id": id, "seats": 1, "votes": previous[id]} for id in ids]
    rows = [[{"district": id, "party": party, "votes": n} for party, n in votes[id].items()] for id in ids]
    with tempfile.TemporaryDirectory() as folder, Service(folder, writes_per_second=5000) as service:
        api, seconds = service.api, []
        id = api.put_election({"rules": "plurality", "parties": ["Con", "Lab"], "districts": districts})
        for sent in ([row for seat in rows[30:] for row in seat], *rows[:30]):
            start = time.perf_counter()
            api.expect(200, api.patch(f"/v1/elections/{id}/results", json=sent))
            seconds.append(time.perf_counter() - start)
    print(f"A PATCH: median {1000 * np.median(seconds):.0f} ms, least {1000 * min(seconds):.0f} ms")


if __name__ == "__main__":
    parts = {"nights": nights, "movers": movers, "polls": polls, "speed": speed}
    for part in [name for name in sys.argv[1:] if name != "--tuning"] or parts:
        parts[part]("--tuning" in sys.argv)
