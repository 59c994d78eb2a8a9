"""Reads the `results` table: what each district and constituency has reported so far."""

from __future__ import annotations

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.engine.resolved.counties import Cell, Place, county_and_mode, lay_cells, reports_by_county
from seatcast.engine.resolved.race import resolve

if TYPE_CHECKING:
    import pandas as pd

    from seatcast.engine.declared.election import District, Election

BLANK = "blank"
UNDATED = datetime.datetime.min


Person = tuple[str, str]
"""A name as in `Report.votes`, and its candidate, who may be unnamed."""


@dataclass(frozen=True)
class Round:
    votes: dict[Person, float]
    counted: float


@dataclass(frozen=True)
class Rounds:
    counts: dict[int, Round]
    """By number, in order: those that have votes."""
    withdrawn: tuple[Person, ...]
    called: tuple[Person, ...]

    @property
    def latest(self) -> int:
        return max(self.counts, default=1)

    def decide(self, election: Election, district: District) -> bool:
        """Whether a complete count has filled the district's seats."""
        method, reached = election.rule.method, set[Person]()
        assert method is not None
        for number, count in self.counts.items():
            if count.counted < 1:
                continue
            votes, rule = count.votes, method.runoff
            if method.type == "two-round":
                least = (district.electors or 0) * rule.outright_electors_percent / 100
                lead = max(votes.values())
                if number > 1 or (100 * lead > rule.outright_percent * sum(votes.values()) and lead >= least):
                    return True
                continue
            valid = sum((votes if district.seats == 1 else self.counts.get(1, count).votes).values())
            reached |= {person for person in votes if votes[person] > valid / (district.seats + 1)}
            named = district.seats == 1 or all(
                person or not election.declares(name) for name, person in votes
            )
            if named and (len(reached) >= district.seats or len(reached | votes.keys()) <= district.seats):
                return True
        return district.seats > 1 and len(self.called) == district.seats


@dataclass
class Report:
    votes: dict[str, float] = field(default_factory=dict)
    counted: float = 0
    """The share of the votes that has been counted; 1 if the result is declared."""
    blank: float | None = None
    called: str | None = None
    rounds: Rounds | None = None
    """Under a rule that transfers votes. `votes` are then the first round's, and settle nothing."""
    cells: tuple[Cell, ...] = ()
    """Where the votes came by county or mode: each of those, the ones still out included."""

    @property
    def total(self) -> float:
        return sum(self.votes.values())

    @property
    def call_stands(self) -> bool:
        """Until the count is complete, and after that in a tie, where it says how the lot fell."""
        if self.rounds:
            return False
        level = [name for name, votes in self.votes.items() if votes == max(self.votes.values())]
        return self.counted < 1 or (len(level) > 1 and self.called in level)

    @property
    def unopposed(self) -> bool:
        """Such a result says nothing of opinion, nor of who stands elsewhere."""
        return self.counted == 1 and len(self.votes.keys() - {OTHERS}) == 1


@dataclass(frozen=True)
class Results:
    districts: dict[int, Report]
    """By position in the election."""
    constituencies: dict[tuple[int, str], Report]

    def __bool__(self) -> bool:
        return bool(self.districts or self.constituencies)


class _Row(NamedTuple):
    time: datetime.datetime
    name: str
    votes: float
    counted_percent: float
    called: bool
    round: int = 1
    candidate: str = ""
    withdrawn: bool = False


def read_results(election: Election, table: pd.DataFrame | None) -> Results:
    """Each place's latest figures."""
    results = Results({}, {})
    if table is None:
        return results
    places: dict[tuple[int, str | None], list[_Row]] = defaultdict(list)
    for place, row in _rows(election, table):
        places[place].append(row)
    counties: dict[int, dict[Place, Report]] = defaultdict(dict)
    for (position, constituency), rows in places.items():
        if constituency is not None and reports_by_county(election):
            report = _latest(election, election.districts[position], constituency, rows)
            counties[position][county_and_mode(constituency)] = report
            continue
        read = _in_rounds if election.rule.transfers_votes else _latest
        report = read(election, election.districts[position], constituency, rows)
        if not (report.counted or report.called or (report.rounds and report.rounds.counts)):
            continue
        if constituency is None:
            results.districts[position] = report
        else:
            results.constituencies[position, constituency] = report
    for position, reports in counties.items():
        whole = _with_counties(election, position, results.districts.get(position, Report()), reports)
        if whole.counted or whole.called:
            results.districts[position] = whole
    return results


def _with_counties(election: Election, position: int, whole: Report, reports: dict[Place, Report]) -> Report:
    """The district's own report stands if it is declared, or further on than its counties'."""
    places = resolve(election).places
    cells = lay_cells(election.districts[position], reports, places.size[position] * places.counted[position])
    votes = sum((cell.votes for cell in cells), Counter[str]())
    calls = (report.called for report in (whole, *reports.values()))
    whole = replace(whole, called=next(filter(None, calls), None))
    if whole.counted == 1 or not votes:
        return whole
    if whole.total > votes.total():
        return replace(whole, cells=tuple(cells))
    counted = votes.total() / (votes.total() + sum(cell.remaining for cell in cells))
    return Report(dict(votes), counted, called=whole.called, cells=tuple(cells))


def _rows(election: Election, table: pd.DataFrame) -> Iterator[tuple[tuple[int, str | None], _Row]]:
    def column(name: str, default: object) -> list:
        if name not in table:
            return [default] * len(table)
        values = table[name]
        return [default if gap else value for value, gap in zip(values.tolist(), values.isna(), strict=True)]

    positions = {district.id: position for position, district in enumerate(election.districts)}
    meant = {name: election.roster.spell(name) for name in set(table["party"].tolist())}
    for district, constituency, party, votes, percent, called, time, number, candidate, withdrawn in zip(
        table["district"].tolist(),
        column("constituency", None),
        table["party"].tolist(),
        column("votes", 0),
        column("counted_percent", 100),
        column("called", False),
        column("reported_at", UNDATED),
        column("round", 1),
        # In a single seat each candidate has a name of their own already.
        column("candidate", "") if election.rule.has_slates else [""] * len(table),
        column("withdrawn", False),
        strict=True,
    ):
        if district not in positions:
            raise unknown("results.district", "district", district, positions)
        time = time.replace(tzinfo=None)
        row = _Row(time, meant[party], votes, percent, called, int(number), candidate, withdrawn)
        yield (positions[district], constituency or None), row


def _in_rounds(election: Election, district: District, constituency: str | None, rows: list[_Row]) -> Report:
    """Each person's last figure in each round. The report itself is the first round's, by party."""
    latest: dict[int, dict[Person, _Row]] = defaultdict(dict)
    calls: dict[Person, bool] = {}
    for _, sent in groupby(sorted(rows, key=attrgetter("time")), attrgetter("time")):
        seen: set[tuple[int, Person]] = set()
        said: dict[Person, bool] = {}
        for row in sent:
            if (row.round, person := (row.name, row.candidate)) in seen:
                raise InvalidInput(
                    "results.party",
                    f"{row.candidate or row.name!r} appears twice in round {row.round} of {district.id}. "
                    "Give each candidate one row, and a name under `candidate`.",
                )
            seen.add((row.round, person))
            said[person] = said.get(person, False) or row.called
            if row.votes or (row.counted_percent and not row.called):
                latest[row.round][person] = row
        calls = {} if district.seats == 1 and any(said.values()) else calls
        calls |= said
    called = sorted(person for person, stands in calls.items() if stands)
    if len(called) > district.seats or not all(election.can_win(name) for name, _ in called):
        names = listed(candidate or name for name, candidate in called)
        raise InvalidInput(
            "results.called", f"{district.id} is called for {names}, who cannot all win. Remove a call."
        )
    counts, report = {}, Report()
    for number, people in sorted(latest.items()):
        by_name: dict[str, float] = defaultdict(float)
        for row in people.values():
            by_name[row.name] += row.votes
        percent = max(people.values(), key=attrgetter("time", "votes")).counted_percent
        summed = [_Row(UNDATED, name, votes, percent, False) for name, votes in by_name.items()]
        read = _latest(election, district, constituency, summed)
        report = read if number == 1 else report
        if read.votes:
            votes = {
                (name if name in read.votes else OTHERS, person if name in read.votes else name): row.votes
                for (name, person), row in sorted(people.items())
                if row.votes and (name in read.votes or fold(name) != BLANK)
            }
            counts[number] = Round(votes, read.counted)
    withdrawn = sorted(person for person, row in latest[1].items() if row.withdrawn)
    report.rounds = Rounds(counts, tuple(withdrawn), tuple(called))
    report.called = called[0][0] if called else None
    return report


def _latest(election: Election, district: District, constituency: str | None, rows: list[_Row]) -> Report:
    """Each name's last figure, and the last call that stands."""
    label = district.id if constituency is None else f"{constituency} ({district.id})"
    known = [seat.id for seat in district.constituencies]
    if constituency is not None and constituency not in known and not reports_by_county(election):
        raise unknown("results.constituency", f"constituency of {district.id}:", constituency, known)
    reports: dict[datetime.datetime, list[_Row]] = defaultdict(list)
    for row in rows:
        reports[row.time].append(row)
    votes, report, method = {}, Report(), election.rule.method
    takes_all = method is not None and method.type == "winner-takes-all"
    one_winner = takes_all or district.seats == 1 or constituency is not None
    for time in sorted(reports):
        _check_report(election, label, one_winner, reports[time])
        for row in reports[time]:
            if row.called or row.name == report.called:
                report.called = row.name if row.called else None
            if row.votes or (row.counted_percent and not row.called):
                votes[row.name], report.counted = row.votes, row.counted_percent / 100
    for name, count in votes.items():
        if name not in election.party_ids and fold(name) == BLANK:
            report.blank = count
        elif count:
            name = OTHERS if name not in election.party_ids and is_remainder(name) else name
            report.votes[name] = report.votes.get(name, 0) + count
    by_county = constituency is not None and constituency not in known
    if report.counted == 1 and not by_county and not any(map(election.can_win, report.votes)):
        raise InvalidInput(
            "results.votes",
            f"{label} is declared, but no candidate has a vote. Give its votes, or a `counted_percent` of 0.",
        )
    if not report.votes:
        report.counted = 0
    return report


def _check_report(election: Election, label: str, one_winner: bool, rows: list[_Row]) -> None:
    names = [row.name for row in rows]
    if len(set(names)) < len(names):
        twice = next(name for position, name in enumerate(names) if name in names[:position])
        raise InvalidInput(
            "results.party", f"{twice!r} appears twice in {label}. Give each candidate one row and own name."
        )
    percents = {row.counted_percent for row in rows if row.votes}
    if len(percents) > 1 or 0 in percents:
        raise InvalidInput(
            "results.counted_percent",
            f"{label} has votes with {', '.join(f'{p:g}' for p in sorted(percents))} percent counted. "
            "Give one figure above 0 for all its rows.",
        )
    calls = [row.name for row in rows if row.called]
    if len(calls) > 1:
        raise InvalidInput("results.called", f"{label} is called for {calls[0]} and {calls[1]}. Keep one.")
    if calls and not (one_winner and election.can_win(calls[0])):
        fault = (
            f"{calls[0]} cannot win"
            if one_winner
            else "only a single seat, or a race whose winner takes all, can be called"
        )
        raise InvalidInput(
            "results.called", f"{label} is called for {calls[0]}, but {fault}. Remove the call."
        )
