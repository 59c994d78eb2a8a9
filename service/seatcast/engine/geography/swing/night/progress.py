"""How far the count has come, for the forecast document."""

from dataclasses import dataclass

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.swing.night.count import Count
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.results import Report, Results


@dataclass(frozen=True)
class Reported:
    district: str
    constituency: str | None
    counted_percent: float
    """100 means declared."""
    called: str | None
    """The party that an editor has called the seat for, until it is declared."""


@dataclass(frozen=True)
class CountSoFar:
    districts: int
    declared: int
    """How many of the districts are."""
    counted_percent: float
    """Of the valid votes expected in all districts."""
    reported: list[Reported]


def _places(election: Election, results: Results) -> list[tuple[str, str | None, Report]]:
    ids = [district.id for district in election.districts]
    return [
        *((ids[district], None, report) for district, report in sorted(results.districts.items())),
        *(
            (ids[district], seat, report)
            for (district, seat), report in sorted(results.constituencies.items())
        ),
    ]


def count_so_far(election: Election, results: Results, count: Count) -> CountSoFar:
    return CountSoFar(
        districts=len(election.districts),
        declared=int((count.counted == 1).sum()),
        counted_percent=float(100 * count.votes.sum() / (count.votes.sum() + count.remaining.sum())),
        reported=[
            Reported(district, seat, 100 * report.counted, report.called if report.counted < 1 else None)
            for district, seat, report in _places(election, results)
        ],
    )


def overturned_calls(election: Election, results: Results) -> tuple[Notice, ...]:
    return tuple(
        notice("call_overturned", place=seat or district, party=report.called)
        for district, seat, report in _places(election, results)
        if report.called and report.counted == 1
        if any(
            election.can_win(name) and votes > report.votes.get(report.called, 0)
            for name, votes in report.votes.items()
        )
    )
