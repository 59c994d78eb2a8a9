"""Real papers and two-round results beside the checkout, as requests to the exact count."""

import csv
from collections import defaultdict

from tests.shared_data import DATA


def by_district(name, file):
    found = defaultdict(list)
    with (DATA / "further" / name / f"{file}.csv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines):
            found[row.get("district")].append(row)
    return found


def papers(name):
    people, ballots = (by_district(f"ranked/ballots-{name}", file) for file in ("votes", "ballots"))
    return [
        {
            "id": id,
            "seats": int(row["seats"]),
            "candidates": [{"id": each["number"], "party": each["party"]} for each in people[id]],
            "ballots": [
                {"ranking": each["ranking"].split(), "papers": int(each["papers"])} for each in ballots[id]
            ],
        }
        for id, [row] in by_district(f"ranked/ballots-{name}", "districts").items()
    ]


def published_rounds(name):
    found = {}
    for id, rows in by_district(f"ranked/ballots-{name}", "counts").items():
        rounds = defaultdict(dict)
        for row in rows:
            rounds[int(row["count"])][row["number"]] = float(row["votes"])
        found[id] = [rounds[number] for number in sorted(rounds)]
    return found


def winners(name, column="number"):
    rows = by_district(f"ranked/{name}", "votes")
    return {id: {row[column] for row in rows[id] if row["elected"] == "1"} for id in rows}


def french_rounds(name):
    votes = by_district(f"ranked/{name}", "votes")
    return [
        {
            "id": id,
            "seats": 1,
            "electors": int(row["electors"]),
            "candidates": [
                {"id": each["candidate"], "party": each["party"], "votes": int(each["votes"])}
                for each in votes[id]
                if each["round"] == "1"
            ],
            "runoff_votes": {
                each["candidate"]: int(each["votes"]) for each in votes[id] if each["round"] == "2"
            },
        }
        for id, [row] in by_district(f"ranked/{name}", "districts").items()
    ]


def irish_decisions(year):
    """Before each published count: the continuing candidates' votes, the surpluses, and what then moved."""
    people, moves = (by_district(f"ranked/ireland-{year}", file) for file in ("votes", "transfers"))
    for id, [row] in by_district(f"ranked/ireland-{year}", "districts").items():
        votes = {each["number"]: int(each["votes"]) for each in people[id]}
        quota, elected, counts = int(row["quota"]), set(), defaultdict(list)
        for move in moves[id]:
            counts[int(move["count"])].append(move)
        for number in sorted(counts):
            elected |= {who for who in votes if votes[who] >= quota}
            sources, kind = counts[number][0]["from"].split("+"), counts[number][0]["kind"]
            continuing = sorted(n for who, n in votes.items() if who not in elected)
            surpluses = {who: votes[who] - quota for who in elected}
            yield continuing, int(row["seats"]) - len(elected), quota, surpluses, kind, sources
            for move in counts[number]:
                if move["to"] in votes:
                    votes[move["to"]] += int(move["votes"])
            for who in sources:
                if kind == "surplus":
                    votes[who] = quota
                else:
                    del votes[who]
