"""A made-up election, for the examples in the API's description."""

ELECTION = {
    "name": "Example",
    "rules": "dhondt",
    "parties": [{"id": "A", "color": "#c0392b"}, {"id": "B", "color": "#2471a3"}, "C"],
    "districts": [
        {"id": "North", "seats": 7, "votes": {"A": 120400, "B": 98100, "C": 41000}},
        {"id": "South", "seats": 10, "votes": {"A": 131000, "B": 187500, "C": 52300}},
    ],
    "coalitions": {"Government": ["A", "C"]},
}
POLL = {
    "pollster": "P",
    "end_date": "2026-09-03",
    "sample_size": 1004,
    "percent": {"A": 41, "B": 39.5, "C": 15},
}
FORECAST = {"election": ELECTION, "polls": [POLL], "draws": 100_000}
