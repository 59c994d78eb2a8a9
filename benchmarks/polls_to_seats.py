"""From polls alone to seats, on the eve of six elections, with settings fitted without each one's country.

python -m benchmarks.polls_to_seats
"""

import datetime
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.past_seats import CASES, DATA, read_rows, seat_error
from benchmarks.swing_accuracy import fit_settings
from seatcast.features.backtests.folders import read_history
from seatcast.features.backtests.request import BacktestRequest, take_snapshot
from tests.official import official
from tests.running import Service

DRAWS = 4000
# Each party's name in the previous result, where the polls use another.
FORMER_NAMES = {
    "denmark-2019": {
        "A": "S",
        "B": "RV",
        "C": "K",
        "F": "SF",
        "I": "LA",
        "K": "KD",
        "O": "DF",
        "Å": "ALT",
        "Ø": "EL",
    },
    "new-zealand-2011": {
        "National": "National Party",
        "Labour": "Labour Party",
        "Green": "Green Party",
        "NZ First": "New Zealand First Party",
        "Maori": "Māori Party",
        "ACT": "ACT New Zealand",
    },
}
PREVIOUS = {"denmark-2019": "denmark-2015", "new-zealand-2011": "new-zealand-2008"}
ELECTIONS = ("uk-2010", "uk-2015", "uk-2017", "canada-2019", *PREVIOUS)


def read_polls(folder: Path | str) -> list[dict]:
    """A bare name is a folder of `polls`."""
    polls = []
    for row in read_rows(DATA / "polls" / folder / "polls.csv"):
        fields = {key: row.pop(key) or None for key in ("pollster", "start_date", "end_date", "sample_size")}
        polls.append(fields | {"percent": {party: float(figure) for party, figure in row.items() if figure}})
    return polls


def polled_election(name: str) -> tuple[dict, dict[str, int]]:
    """The election as it could be set up before the vote, and the seats that were won."""
    results = read_rows(DATA / "polls" / name / "result.csv")
    polled = [row["party"] for row in results]
    dates = json.loads((DATA / "polls" / name / "election.json").read_text())
    if name not in PREVIOUS:
        election = CASES[name].election(polled) | dates
        if name.startswith("uk"):
            britain = {district["region"] for district in election["districts"]} - {"Northern Ireland"}
            election |= {"regions": {"GB": sorted(britain)}, "poll_area": "GB"}
        return election, CASES[name].result.seats
    election, now = (
        official(PREVIOUS[name]).request | dates,
        {old: new for new, old in FORMER_NAMES[name].items()},
    )
    for district in election["districts"]:
        # New Zealand's electorates are taken to stay with their holders.
        for field in ("votes", "constituency_seats"):
            district[field] = {
                now.get(party, party): count for party, count in district.get(field, {}).items()
            }
    return election | {"parties": polled}, {row["party"]: int(row["seats"]) for row in results}


def held_out_trends(names: tuple[str, ...]) -> dict[str, dict]:
    request = BacktestRequest(elections=read_history(DATA / "polls"), refit="general", horizons=(1,))
    without = take_snapshot(request, None).run().fitted_without
    return {name: {"type": "trend", "settings": asdict(without[name.rpartition("-")[0]])} for name in names}


def held_out_swing(name: str) -> dict:
    country = CASES[name].country if name in CASES else None
    return {"type": "swing", "settings": asdict(fit_settings(country))}


def main() -> None:
    trends, covered, polled_covered = held_out_trends(ELECTIONS), [], []
    print(
        "| Election | Seat error | Inside the 90% interval | Outside: seats won (interval) |\n|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for name in ELECTIONS:
            election, won = polled_election(name)
            eve = datetime.date.fromisoformat(election["date"]) - datetime.timedelta(days=1)
            options = {"model": trends[name], "geography": held_out_swing(name), "as_of": str(eve), "seed": 1}
            document = service.api.forecast(election, polls=read_polls(name), draws=DRAWS, **options)
            seats = {party["id"]: party["seats"] for party in document["parties"]}
            polled = [row["party"] for row in read_rows(DATA / "polls" / name / "result.csv")]
            none = {"low": 0, "high": 0}
            spans = {party: seats.get(party, none) for party in (*polled, *(p for p in won if won[p]))}
            inside = {
                party: span["low"] <= won.get(party, 0) <= span["high"] for party, span in spans.items()
            }
            covered += inside.values()
            polled_covered += [inside[party] for party in polled]
            missed = [
                f"{p} {won.get(p, 0)} ({s['low']} to {s['high']})" for p, s in spans.items() if not inside[p]
            ]
            error = seat_error({party: estimate["mean"] for party, estimate in seats.items()}, won)
            print(
                f"| {name} | {error:.0f} | {sum(inside.values())} of {len(inside)} | {', '.join(missed)} |",
                flush=True,
            )
            if name == "uk-2017":
                snp = seats["SNP"]
    print(f"The SNP in 2017, which no poll asks about: {snp['low']} to {snp['high']} seats")
    for label, hits in (
        ("Polled parties and all that won a seat", covered),
        ("Polled parties", polled_covered),
    ):
        print(f"{label}: {sum(hits)} of {len(hits)} inside, {sum(hits) / len(hits):.0%}")


if __name__ == "__main__":
    main()
