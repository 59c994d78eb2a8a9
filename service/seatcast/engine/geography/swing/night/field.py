"""Who stands where, now that results show who did: with new candidates, and without those who withdrew."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, UNLISTED
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.geography.swing.layout import Candidacies
from seatcast.engine.resolved.needs import Needs, needs_of
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Report, Results

# Room for new candidates in each district, so that they leave the shape of the compiled kernel as it is.
SPARE_SLOTS = 3
SPARE_LIST_SLOTS = 8
# A new name with less of a single seat's count than this is not followed.
NOTABLE_SHARE = 0.05
# A name that a partial count leaves out has withdrawn, if it should have had this many votes by now.
TELLING_VOTES = 10
# Parties withdraw from strong and weak districts for different reasons.
STRONG_SHARE = 0.25
LEAST_CHANCE, LIKELY = 0.1, 0.7


@dataclass
class Runner:
    """One candidacy on the night."""

    name: str
    district: int
    entry: int
    """Its position among the swing's candidacies, or -1 if it is new."""
    share: float
    """Expected, against expected shares of the district that add up to 1."""
    votes: float = 0
    chance: float = 1
    """That it stands."""


@dataclass(frozen=True, eq=False)
class Field:
    runners: list[Runner]
    widths: list[int]
    """By district: the slots that it takes on the ballot."""
    pooled: dict[str, float]
    """The votes of names that found no slot, and lie among the others."""


def read_field(election: Election, candidacies: Candidacies, results: Results) -> Field:
    names, chances = candidacies.ballot.names, candidacies.chance.tolist()
    expected: list[dict[str, Runner]] = [{} for _ in election.districts]
    columns = (candidacies.party.tolist(), candidacies.district.tolist(), candidacies.share.tolist())
    for entry, (party, district, share) in enumerate(zip(*columns, strict=True)):
        if share:
            expected[district][names[party]] = Runner(
                names[party], district, entry, share, chance=chances[entry]
            )
    spare = [SPARE_SLOTS if district.seats == 1 else SPARE_LIST_SLOTS for district in election.districts]
    widths = [len(runners) + slots for runners, slots in zip(expected, spare, strict=True)]

    reports = {d: _in_parties(election, report, expected[d]) for d, report in results.districts.items()}
    counted = {district: report for district, report in reports.items() if report.counted}
    needs = needs_of(election)
    followed, pooled = _followed(needs, counted), defaultdict[str, float](float)
    field = [{name: replace(runner) for name, runner in runners.items()} for runners in expected]
    for district, report in counted.items():
        field[district] = runners = _enter_votes(
            election, district, expected[district], report, followed, pooled
        )
        if election.districts[district].seats == 1 and needs.allies.isdisjoint(runners):
            _make_room(runners, widths[district] - 1, pooled)
        widths[district] += spare[district] * max(-(-(len(runners) - widths[district]) // spare[district]), 0)
    _foresee(election, expected, field, counted, widths)
    for district, report in reports.items():
        if report.called and report.counted < 1:
            called = field[district].setdefault(report.called, Runner(report.called, district, -1, 0))
            called.chance = 1
    return Field([runner for runners in field for runner in runners.values()], widths, pooled)


def _in_parties(election: Election, report: Report, expected: dict[str, Runner]) -> Report:
    """Results may name a group, where only one of its members stands."""

    def member(name: str) -> str:
        if name not in election.groups or name in election.party_ids:
            return name
        standing = [party for party in election.groups[name] if party in expected]
        if len(standing) != 1:
            raise InvalidInput(
                "results.party",
                f"{name!r} is a group. Give the votes of {listed(election.groups[name])} apart.",
            )
        return standing[0]

    votes = defaultdict[str, float](float)
    for name, count in report.votes.items():
        votes[member(name)] += count
    return Report(dict(votes), report.counted, report.blank, report.called and member(report.called))


def _followed(needs: Needs, counted: dict[int, Report]) -> set[str]:
    """The names that keep their own line in any district, however few their votes there."""
    totals: dict[str, float] = defaultdict(float)
    for report in counted.values():
        for name, votes in report.votes.items():
            totals[name] += votes
    least = needs.least_national_share * sum(totals.values())
    large = (name for name, votes in totals.items() if votes >= least)
    return {*needs.names, *large}


def _enter_votes(
    election: Election,
    district: int,
    expected: dict[str, Runner],
    report: Report,
    followed: set[str],
    pooled: dict[str, float],
) -> dict[str, Runner]:
    total, seats = report.total, election.districts[district].seats
    runners = {
        name: replace(runner, chance=1)
        for name, runner in expected.items()
        if name in report.votes
        or name == OTHERS
        or (
            report.counted < 1
            and runner.share * total < TELLING_VOTES
            and runner.chance > 0.5
            and name != UNLISTED
        )
    }
    stayed = sum(report.votes.get(name, 0) for name in runners)
    # New names are measured against those who stayed, unless they have left those too little to go by.
    scale = sum(runner.share for runner in runners.values()) / max(stayed, 0.3 * total) or 1 / total
    leader = max(filter(election.can_win, report.votes), key=report.votes.__getitem__, default=None)
    for name, votes in report.votes.items():
        if name in runners:
            runners[name].votes += votes
        elif (
            name in followed
            or name in (leader, report.called)
            or votes >= NOTABLE_SHARE * total / max(seats, 1)
        ):
            runners[name] = Runner(name, district, -1, votes * scale, votes)
        else:
            runners[OTHERS].votes += votes
            pooled[name] += votes
    return runners


def _make_room(runners: dict[str, Runner], slots: int, pooled: dict[str, float]) -> None:
    """Pool a single seat's smallest candidates, until the rest fit."""
    smallest = sorted(runners.keys() - {OTHERS}, key=lambda name: (runners[name].votes, name))
    for name in smallest[: max(len(runners) - slots, 0)]:
        votes = runners.pop(name).votes
        runners[OTHERS].votes += votes
        pooled[name] += votes


@dataclass
class _Record:
    """Of like candidacies in the districts that have reported."""

    count: int = 0
    expected: float = 0
    stood: int = 0

    def add(self, chance: float, stood: bool) -> None:
        self.count, self.expected, self.stood = self.count + 1, self.expected + chance, self.stood + stood

    def update(self, chance: float, weight: float) -> float:
        """The chance of another, if it counts as `weight` districts."""
        return (self.stood + weight * chance) / (self.count + weight)


def _kind(runner: Runner) -> tuple[str, bool, bool]:
    return runner.name, runner.share > STRONG_SHARE, runner.chance > LIKELY


def _foresee(
    election: Election,
    expected: list[dict[str, Runner]],
    field: list[dict[str, Runner]],
    counted: dict[int, Report],
    widths: list[int],
) -> None:
    """Pacts change who stands in whole regions, so districts still to report follow those that have."""
    region, nominated = resolve(election).places.region.tolist(), resolve(election).past.nominated
    settled = {party.id for party in election.parties if party.stands_in is not None} | {OTHERS, UNLISTED}
    records: dict[tuple, _Record] = defaultdict(_Record)
    reported, expected_in = Counter[int](), Counter[tuple]()
    entered: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for district, report in counted.items():
        if report.unopposed or nominated[district]:
            continue
        reported[place := region[district]] += 1
        for name, runner in expected[district].items():
            expected_in[name, place] += 1
            for key in (_kind(runner), (*_kind(runner), place)):
                records[key].add(runner.chance, name in field[district] or name in report.votes)
        for name, runner in field[district].items():
            if runner.entry < 0 and name not in settled and runner.share >= NOTABLE_SHARE:
                entered[place][name].append(runner.share)

    for district in sorted(set(np.flatnonzero(~nominated).tolist()) - counted.keys()):
        place, runners = region[district], field[district]
        for runner in (runners[name] for name in runners.keys() - settled):
            everywhere, here = records[_kind(runner)], records[*_kind(runner), place]
            # One surprise is a mishap, and only more are a pact.
            pattern = (
                1
                - 1
                / max(abs(everywhere.stood - everywhere.expected), abs(here.stood - here.expected), 1) ** 2
            )
            runner.chance += pattern * (here.update(everywhere.update(runner.chance, 2), 1) - runner.chance)
        entrants = [
            Runner(name, district, -1, float(np.mean(shares)), chance=chance)
            for name, shares in entered[place].items()
            # One sighting of an undeclared name is a person, who stands nowhere else.
            if name not in runners and (len(shares) > 1 or name in election.party_ids)
            if (chance := len(shares) / (reported[place] - expected_in[name, place] + 1)) >= LEAST_CHANCE
        ]
        entrants.sort(key=lambda runner: -runner.chance * runner.share)
        runners |= {runner.name: runner for runner in entrants[: widths[district] - 1 - len(runners)]}
        eligible = [runner for name, runner in runners.items() if election.can_win(name)]
        if eligible and any(
            runner.chance < expected[district].get(runner.name, runner).chance for runner in eligible
        ):
            max(eligible, key=lambda runner: runner.chance * runner.share).chance = 1
