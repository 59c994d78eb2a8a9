"""Who stands where, now that results show who did: with new candidates, and without those who withdrew."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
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
LEAST_CHANCE = 0.1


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
    names = candidacies.ballot.names
    expected: list[dict[str, Runner]] = [{} for _ in election.districts]
    columns = (candidacies.party.tolist(), candidacies.district.tolist(), candidacies.share.tolist())
    for entry, (party, district, share) in enumerate(zip(*columns, strict=True)):
        if share:
            expected[district][names[party]] = Runner(names[party], district, entry, share)
    spare = [SPARE_SLOTS if district.seats == 1 else SPARE_LIST_SLOTS for district in election.districts]
    widths = [len(runners) + slots for runners, slots in zip(expected, spare, strict=True)]

    reports = {d: _in_parties(election, report, expected[d]) for d, report in results.districts.items()}
    counted = {district: report for district, report in reports.items() if report.counted}
    needs = needs_of(election)
    followed, pooled = _followed(needs, counted), defaultdict[str, float](float)
    field = [dict(runners) for runners in expected]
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
        name: runner
        for name, runner in expected.items()
        if name in report.votes
        or name == OTHERS
        or (report.counted < 1 and runner.share * total < TELLING_VOTES)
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


def _foresee(
    election: Election,
    expected: list[dict[str, Runner]],
    field: list[dict[str, Runner]],
    counted: dict[int, Report],
    widths: list[int],
) -> None:
    """Pacts change who stands in whole regions, so districts still to report follow those that have."""
    region = resolve(election).places.region.tolist()
    settled = {party.id for party in election.parties if party.stands_in is not None} | {OTHERS}
    seen, gone, reported = Counter[tuple](), Counter[tuple](), Counter[int]()
    entered: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for district, report in counted.items():
        if report.unopposed:
            continue
        place = region[district]
        reported[place] += 1
        for name, runner in expected[district].items():
            kind = (name, runner.share > STRONG_SHARE)
            for key in ((name,), kind, (*kind, place), (name, place, "any")):
                seen[key] += 1
                gone[key] += name not in field[district] and name not in report.votes
        for name, runner in field[district].items():
            if runner.entry < 0 and name not in settled and runner.share >= NOTABLE_SHARE:
                entered[place][name].append(runner.share)

    for district in sorted(set(range(len(field))) - counted.keys()):
        place, runners = region[district], field[district]
        for name in runners.keys() - settled:
            kind = (name, runners[name].share > STRONG_SHARE)
            # One absence is a mishap, and only more are a pact.
            pattern = 1 - 1 / max(gone[name,], 1) ** 2
            anywhere = gone[kind] / (seen[kind] + 2)
            runners[name].chance = 1 - pattern * (gone[*kind, place] + anywhere) / (seen[*kind, place] + 1)
        entrants = [
            Runner(name, district, -1, float(np.mean(shares)), chance=chance)
            for name, shares in entered[place].items()
            # One sighting of an undeclared name is a person, who stands nowhere else.
            if name not in runners and (len(shares) > 1 or name in election.party_ids)
            if (chance := len(shares) / (reported[place] - seen[name, place, "any"] + 1)) >= LEAST_CHANCE
        ]
        entrants.sort(key=lambda runner: -runner.chance * runner.share)
        runners |= {runner.name: runner for runner in entrants[: widths[district] - 1 - len(runners)]}
        if eligible := [runner for name, runner in runners.items() if election.can_win(name)]:
            max(eligible, key=lambda runner: runner.chance * runner.share).chance = 1
