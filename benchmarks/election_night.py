"""Election nights through HTTP: replays of four counts, and the time from a posted result to its forecast.

python -m benchmarks.election_night [replay | attributes | speed | storage]
"""

import datetime
import itertools
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict

import numpy as np

from benchmarks.past_seats import CASES, Case, read_result, seat_error
from benchmarks.polls_to_seats import held_out_swing, held_out_trends, polled_election, read_polls
from benchmarks.swing_accuracy import odds
from tests.running import Service, until

POLLED = ("uk-2015", "uk-2017", "canada-2019")
STAGES = (0.1, 0.25, 0.5, 0.75)
ORDERS = 4
REPLAY_DRAWS, TIMED_DRAWS = 1000, 10_000
# Coverage is scored for the parties that won this many seats. Smaller ones are nearly always covered.
LEAST_SEATS = 10
DECLARED_PERCENT = 0.3
STORED_FORECASTS = 65


def stored_election(api, name: str) -> str:
    if name in POLLED:
        return api.put_election(polled_election(name)[0], read_polls(name))
    # There are no Indian polls on file, so all that is known is one that repeats the previous result.
    previous = read_result(CASES[name].previous).percent
    parties = [party for party, percent in previous.items() if percent >= DECLARED_PERCENT]
    day = datetime.date(2019, 5, 23)
    poll = {
        "end_date": str(day - datetime.timedelta(365)),
        "percent": {p: previous[p] for p in ("BJP", "INC")},
    }
    return api.put_election(CASES[name].election(parties) | {"date": str(day)}, [poll])


def result_rows(case: Case, districts: list[str]) -> list[dict]:
    return [
        {"district": district, "party": party, "votes": votes}
        for district in districts
        for party, votes in case.result.votes[district].items()
    ]


def put_results(api, stored: str, rows: list[dict]) -> None:
    """Takes the proposed answer to any question, as about a party that stands in for its ally."""
    answer = api.put(f"/v1/elections/{stored}/results?hold=false", json=rows)
    api.expect(200, api.put(retry, json=rows) if (retry := answer.json().get("retry")) else answer)


def declaration_order(case: Case, kind: str, seed: int) -> list[str]:
    random, regions = np.random.default_rng(seed), case.result.regions
    order = random.permutation(list(regions)).tolist()
    turns = random.permutation(sorted(set(regions.values()))).tolist()
    return order if kind == "random" else sorted(order, key=lambda district: turns.index(regions[district]))


def error_in(case: Case, document: dict, districts: set[str]) -> float:
    seats: dict[str, float] = defaultdict(float)
    for district in document["districts"]:
        for party in district["parties"] if district["id"] in districts else ():
            seats[party["id"]] += party["seats"]["mean"]
    return seat_error(seats, Counter(case.result.winners[district] for district in districts))


def replay(api) -> None:
    trends, scores = held_out_trends(POLLED), defaultdict(list)
    for name in (*POLLED, "india-2019"):
        case, stored = CASES[name], stored_election(api, name)
        options = {
            "model": trends.get(name, "trend"),
            "geography": held_out_swing(name),
            "draws": REPLAY_DRAWS,
        }
        before = api.forecast(stored, seed=0, **options)
        large = [party for party, seats in case.result.seats.items() if seats >= LEAST_SEATS]
        for kind, seed, stage in itertools.product(("random", "by region"), range(ORDERS), STAGES):
            order = declaration_order(case, kind, seed)
            declared, rest = np.split(order, [round(stage * len(order))])
            put_results(api, stored, result_rows(case, declared.tolist()))
            after = api.forecast(stored, seed=seed, **options)
            seats = {party["id"]: party["seats"] for party in after["parties"]}
            inside = sum(
                p in seats and seats[p]["low"] <= case.result.seats[p] <= seats[p]["high"] for p in large
            )
            score = (
                *(error_in(case, document, set(rest)) for document in (before, after)),
                inside,
                len(large),
            )
            for key in ((kind, f"{stage:.0%}"), (kind, name), (kind, "All")):
                scores[key].append(score)
    print(
        "| Order | Declared, or election | Seat error in the rest: before | After | 90% coverage |\n"
        + "|---" * 5
        + "|"
    )
    for (kind, label), rows in sorted(scores.items()):
        before, after, inside, scored = np.sum(rows, axis=0)
        # Errors are summed over the elections, and averaged over the orders and stages.
        runs = ORDERS * (1 if label.endswith("%") else len(STAGES))
        print(f"| {kind} | {label} | {before / runs:.0f} | {after / runs:.0f} | {inside / scored:.0%} |")


def attributes(api) -> None:
    """What 50 results teach about the rest."""
    print("| Election | Brier of the rest: without attributes | With |\n|---|---|---|")
    for name in POLLED:
        case, (plain, _), scores = CASES[name], polled_election(name), []
        known = {one["id"]: one["attributes"] for one in case.election([], informed=True)["districts"]}
        alike = plain | {"districts": [one | {"attributes": known[one["id"]]} for one in plain["districts"]]}
        for stored in (api.put_election(election, read_polls(name)) for election in (plain, alike)):
            for seed in range(ORDERS):
                rows = result_rows(case, declaration_order(case, "random", seed)[:50])
                put_results(api, stored, rows)
                districts = odds(
                    case, api.forecast(stored, geography=held_out_swing(name), draws=REPLAY_DRAWS)
                )
                scores.append(
                    sum((p - won) ** 2 for one in districts for p, won in one) / (len(districts) - 50)
                )
        print("| {} | {:.3f} | {:.3f} |".format(name, *np.reshape(scores, (2, ORDERS)).mean(axis=1)))


def speed(api) -> None:
    case, stored, seconds = CASES["uk-2017"], stored_election(api, "uk-2017"), []
    order, path = declaration_order(case, "random", 0), f"/v1/elections/{stored}/results"
    api.expect(200, api.put(path, json=result_rows(case, order[:300])))
    api.forecast(stored, draws=TIMED_DRAWS)
    for district in order[300:309]:
        start = time.perf_counter()
        api.expect(200, api.patch(path, json=result_rows(case, [district])))
        api.forecast(stored, draws=TIMED_DRAWS)
        seconds.append(time.perf_counter() - start)
    print(f"From a result to the UK forecast of {TIMED_DRAWS:,} draws:", end=" ")
    print(f"median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def storage(api, folder: str) -> None:
    """What a self-refreshing night adds to the database, once the replaced forecasts are pruned."""

    def megabytes() -> float:
        database = sqlite3.connect(f"{folder}/seatcast.sqlite")
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size / 1e6

    case, path = CASES["uk-2017"], f"/v1/elections/{stored_election(api, 'uk-2017')}"
    api.put(f"{path}/publishing", json={"refresh": {"draws": 20_000, "quiet_seconds": 0}})
    batches, before = np.array_split(declaration_order(case, "random", 0), STORED_FORECASTS), megabytes()
    for batch, declared in zip(batches, np.cumsum([len(batch) for batch in batches]), strict=True):
        api.expect(200, api.patch(f"{path}/results", json=result_rows(case, batch.tolist())))
        until(
            lambda n=declared: (
                api.get(f"{path}/forecasts/latest").json().get("count", {}).get("declared") == n
            )
        )
    time.sleep(40)
    print(
        f"{STORED_FORECASTS} forecasts of 20,000 draws: {(megabytes() - before) / STORED_FORECASTS:.3f} MB each"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for part in sys.argv[1:] or ("speed", "replay"):
            parts = {"speed": speed, "replay": replay, "attributes": attributes}
            parts.get(part, lambda api: storage(api, folder))(service.api)
