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


def past_by_district(number, stray=0.05, country=None):
    """Forty single seats whose votes stray from the previous ones by this SD of the root of a share."""
    random, past = np.random.default_rng([number, 1]), past_election(number, country=country)
    before = np.sqrt([0.4, 0.35, 0.25]) + random.normal(0, 0.1, (40, 3))
    old, new = (
        [dict(zip("ABC", (10_000 * row**2).round().tolist(), strict=True)) for row in roots]
        for roots in (before, before + random.normal(0, stray, before.shape))
    )
    districts = [{"id": f"D{at}", "seats": 1, "votes": votes} for at, votes in enumerate(old)]
    election = past["election"] | {"rules": "plurality", "parties": [*"ABC"], "districts": districts}
    polls = [poll | {"percent": {"A": 40, "B": 35, "C": 25}} for poll in past["polls"]]
    votes = {f"D{at}": table for at, table in enumerate(new)}
    return {"election": election, "polls": polls, "votes": votes, "country": country}
