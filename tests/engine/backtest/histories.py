"""Made-up past elections whose polls all miss by a known amount."""

import datetime

import numpy as np

SHARES = np.array([38, 27, 16, 9, 6])


def past_election(number, error=1.5, country=None):
    """As a backtest request has it. `error` is the SD of the shared miss, in points at a 50% share."""
    random, date = np.random.default_rng(number), datetime.date(1950 + 2 * number, 6, 1)

    def percent(sd):
        roots = np.sqrt(np.append(SHARES, 4) / 100) + random.normal(0, sd / 100, 6)
        return dict(zip("ABCDE", (100 * roots**2 / (roots**2).sum()).round(1).tolist(), strict=False))

    polls = [
        {
            "pollster": "PQR"[days % 3],
            "end_date": str(date - datetime.timedelta(days)),
            "percent": percent(1.6),
        }
        for days in range(1, 100, 4)
    ]
    districts = [{"id": "All", "seats": 100}]
    election = {"date": str(date), "rules": "dhondt", "parties": [*"ABCDE"], "districts": districts}
    return {"election": election, "polls": polls, "percent": percent(error), "country": country}
