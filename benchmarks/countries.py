"""Whole countries with district noise, through HTTP, beside a Numba loop of the same model.

python -m benchmarks.countries [COUNTRY ...]
"""

import datetime
import sys
import tempfile
import time
from collections import Counter

from benchmarks import numba_countries as peer
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform.validation import validate
from tests.official import official, rows
from tests.running import Service

# The previous result, the peer's rule, and the draws.
COUNTRIES = {
    "uk": ("uk-2017", peer.PLURALITY, 200_000),
    "india": ("india-2019", peer.PLURALITY, 200_000),
    "spain": ("spain-2019", peer.SPAIN, 500_000),
    "sweden": ("sweden-2018", peer.SWEDEN, 500_000),
    "germany": ("germany-2025", peer.GERMANY, 200_000),
}
RESPONDENTS = 2000
POLLED_PERCENT = 1.5
REPEATS = 3


def with_constituencies(name: str, election: dict) -> dict:
    """Only each leader's first votes are on file, so the rest follow the state's list votes."""
    states = {district["id"]: district for district in election["districts"]}
    for row in rows(name, "constituencies"):
        state = states[row["district"]]
        state.pop("constituency_seats", None)
        rivals = dict(Counter(state["votes"]).most_common(8))
        del rivals[row["party"]]
        scale = (int(row["valid_votes"]) - int(row["votes"])) / sum(rivals.values())
        votes = {party: round(count * scale) for party, count in rivals.items()} | {
            row["party"]: int(row["votes"])
        }
        state.setdefault("constituencies", []).append({"id": row["constituency"], "votes": votes})
    return election


def request(name: str) -> dict:
    """One poll that repeats the previous result."""
    election = with_constituencies(name, official(name).request)
    totals = sum((Counter(district["votes"]) for district in election["districts"]), Counter())
    shares = {party["id"]: 100 * totals[party["id"]] / totals.total() for party in election["parties"]}
    poll = {"sample_size": RESPONDENTS, "percent": {k: v for k, v in shares.items() if v >= POLLED_PERCENT}}
    return {"election": election, "polls": [poll], "model": "dirichlet"}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compare(api, country: str) -> str:
    name, rule, draws = COUNTRIES[country]
    body = request(name)
    election = validate(Election, body["election"])
    inputs = Inputs(election=election, as_of=datetime.date.max, polls=(validate(Poll, body["polls"][0]),))
    opinion = Dirichlet().fit(inputs)
    spread = Swing().fit(inputs, opinion)
    model = peer.unpack(election, opinion, spread, RESPONDENTS)
    stored = api.put_election(body["election"], body["polls"])
    peer.mean_seats(model, rule, 100)
    api.forecast(stored, model="dirichlet", draws=100)
    ours, theirs = [], []
    for seed in range(REPEATS):
        ours.append(timed(lambda seed=seed: api.forecast(stored, model="dirichlet", draws=draws, seed=seed)))
        theirs.append(timed(lambda: peer.mean_seats(model, rule, draws)))
    (seconds, document), (peer_seconds, means) = (
        min(runs, key=lambda run: run[0]) for runs in (ours, theirs)
    )
    gap = max(
        abs(party["seats"]["mean"] - means[spread.ballot.names.index(party["id"])])
        for party in document["parties"]
    )
    return f"| {name} | {draws:,} | {seconds:.2f} | {peer_seconds:.2f} | {peer_seconds / seconds:.1f} | {gap:.2f} |"


def main() -> None:
    print(
        "| Country | Draws | Seatcast, s | Numba, s | Ratio | Largest gap in mean seats |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for country in sys.argv[1:] or COUNTRIES:
            print(compare(service.api, country), flush=True)


if __name__ == "__main__":
    main()
