"""A small made-up election. Tests that share its shape share its compiled kernel."""

ELECTION = {"rules": "dhondt", "parties": ["A", "B", "C"], "districts": [{"id": "All", "seats": 10}]}
POLL = {
    "pollster": "P",
    "end_date": "2020-03-04",
    "sample_size": 1000,
    "percent": {"A": 45, "B": 35, "C": 15},
}
OPTIONS = {"model": "dirichlet", "draws": 2000}
REQUEST = {"election": ELECTION, "polls": [POLL], **OPTIONS}
# Minutes of work, for tests that stop it.
ENDLESS = REQUEST | {"draws": 10**9}


def by_id(items):
    return {item["id"]: item for item in items}
