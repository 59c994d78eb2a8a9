"""A made-up country of forty seats in two regions, and its true result."""

import numpy as np

_random = np.random.default_rng(0)
PREVIOUS = {
    f"S{n}": {"A": 20500 - 200 * n, "B": 11000 + 200 * n, "C": 7000 + 300 * (n % 5), "D": 2000}
    for n in range(40)
}
ELECTION = {
    "date": "2020-05-07",
    "rules": "plurality",
    "parties": ["A", "B", "C", "D"],
    "districts": [
        {"id": id, "seats": 1, "region": "South" if n % 4 else "North", "votes": votes, "electors": 62000}
        for n, (id, votes) in enumerate(PREVIOUS.items())
    ],
}
TRUE = {
    id: {party: round(count * _random.lognormal(0, 0.07)) for party, count in votes.items()}
    for id, votes in PREVIOUS.items()
}
TRUE["S8"]["A"] = 18837
DROPPED = TRUE["S8"] | {"A": 1883}
FIRST = {id: TRUE[id] for id in ("S1", "S13", "S22", "S30", "S36", "S39")}
POLLS = [
    {
        "pollster": f"Firm {n % 3}",
        "end_date": f"2020-04-{10 + 2 * n}",
        "sample_size": 1500,
        "percent": {"A": 43 + n % 2, "B": 33 - n % 3, "C": 18, "D": 5},
    }
    for n in range(8)
]
SWAPPED_POLL = POLLS[0] | {"end_date": "2020-04-28", "percent": {"A": 32, "B": 44, "C": 18, "D": 5}}


def swapped(votes, first="A", second="C"):
    return votes | {first: votes[second], second: votes[first]}


def part(votes, fraction):
    return {party: round(count * fraction) for party, count in votes.items()}


class Desk:
    """A stored election, and the calls that a desk makes."""

    def __init__(self, api, election=ELECTION, polls=POLLS):
        self.api, self.id = api, api.put_election(election, polls)
        self.path = f"/v1/elections/{self.id}"

    def send(self, results, method="PATCH", query="", **columns):
        rows = [{"district": id, **votes, **columns} for id, votes in results.items()]
        return self.api.expect(200, self.api.request(method, f"{self.path}/results{query}", json=rows))

    def items(self, what):
        return self.api.expect(200, self.api.get(f"{self.path}/{what}"))["items"]

    def held(self):
        return [doubt["label"] for doubt in self.items("doubts")]

    def forecast(self):
        return self.api.forecast(self.id, draws=500)

    def undo(self, entry=None):
        return self.api.post(f"{self.path}/log/{(entry or self.items('log')[0])['id']}/undo")
