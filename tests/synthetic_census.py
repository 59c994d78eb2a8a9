"""A made-up country, with the samples and margins from which its frame can be built."""

import numpy as np
import pandas as pd

AREAS = {"North": 60_000, "South": 30_000, "Isles": 10_000}
ELECTION = {
    "rules": "plurality",
    "parties": ["Left", "Right"],
    "districts": [
        {"id": "North", "seats": 1, "electors": 60_000, "votes": {"Left": 24_000, "Right": 12_000}},
        {"id": "South", "seats": 1, "electors": 30_000, "votes": {"Left": 6000, "Right": 15_000}},
        {"id": "Isles", "seats": 1, "electors": 10_000, "votes": {"Left": 2500, "Right": 2500}},
    ],
}


def people(rows, seed):
    """Seven in ten of the old own their home, and two in ten of the young. Owners lean right."""
    rng = np.random.default_rng(seed)
    old = rng.random(rows) < 0.5
    owns = rng.random(rows) < np.where(old, 0.7, 0.2)
    voted = rng.random(rows) < 0.85
    right = rng.random(rows) < np.where(owns, 0.7, 0.3)
    return pd.DataFrame(
        {
            "area": rng.choice(["North", "South"], rows),
            "age": np.where(old, "old", "young"),
            "tenure": np.where(owns, "owner", "renter"),
            "voted": voted.astype(int),
            "last": np.where(voted, np.where(right, "Right", "Left"), None),
        }
    )


def tables():
    """Nobody was interviewed in the Isles."""
    census = [
        {"area": area, "age": age, "count": size * share}
        for area, size in AREAS.items()
        for age, share in (("old", 0.4), ("young", 0.6))
    ]
    return {
        "samples/household": people(4000, 1)[["area", "age", "tenure"]],
        "samples/study": people(2000, 2),
        "margins/census": pd.DataFrame(census),
    }
