"""A small made-up election, under plain names and under names that try to be markup or formulas."""

import json

ELECTION = {
    "name": "Example 2026",
    "date": "2026-09-27",
    "rules": {"preset": "dhondt", "threshold_percent": 5},
    "parties": [
        {"id": "Red", "color": "#c0392b"},
        {"id": "Blue", "color": "#2471a3"},
        {"id": "Green", "color": "#239b56"},
        "Gold",
    ],
    "districts": [
        {"id": "North", "seats": 7, "votes": {"Red": 51000, "Blue": 43000, "Green": 16000, "Gold": 6000}},
        {"id": "South", "seats": 10, "votes": {"Red": 60000, "Blue": 79000, "Green": 21000, "Gold": 12000}},
        {"id": "East", "seats": 13, "votes": {"Red": 88000, "Blue": 80000, "Green": 39000, "Gold": 11000}},
    ],
    "coalitions": {"Left": ["Red", "Green"], "Right": ["Blue", "Gold"]},
}
SINGLE_SEATS = ELECTION | {
    "rules": "plurality",
    "districts": [
        {
            "id": f"Ward {n}",
            "seats": 1,
            "votes": {"Red": 2000 + 97 * n, "Blue": 6000 - 97 * n, "Green": 1200, "Gold": 600},
        }
        for n in range(41)
    ],
}
POLLS = [
    {
        "pollster": pollster,
        "end_date": f"2026-09-{day:02}",
        "sample_size": 1000,
        "percent": dict(zip(("Red", "Blue", "Green", "Gold"), percent, strict=True)),
    }
    for pollster, day, percent in [
        ("Ask", 1, (37, 42, 13, 6)),
        ("Tell", 8, (38, 43, 11, 5)),
        ("Ask", 15, (39, 41, 12, 6)),
    ]
]
AWKWARD = {
    "Example 2026": "</title><b id=injected>Vote</b> & {{ 7*7 }}",
    "Red": "<img id=injected src=x onerror=alert(1)>",
    "Blue": "=1+1",
    "Green": 'O\'Neil "quoted", ]]> &amp;',
    "North": "</script><script id=injected>alert(1)</script>",
    "South": "@SUM(A1);=2+2",
    "Left": '" onmouseover="alert(1)',
    "Ask": "<i id=injected>Ask</i>",
}


def awkward(value):
    """The same election or polls under the awkward names."""
    text = json.dumps(value)
    for plain, name in AWKWARD.items():
        text = text.replace(json.dumps(plain), json.dumps(name))
    return json.loads(text)
