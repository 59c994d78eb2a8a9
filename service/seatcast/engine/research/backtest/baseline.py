"""The forecast to beat: a plain average of the latest polls, with sampling error as its only uncertainty."""

import numpy as np

from seatcast.engine.research.backtest.history import Case

WINDOWS_DAYS = (14, 30)


def baseline_draws(case: Case, random: np.random.Generator, draws: int) -> dict[str, np.ndarray]:
    """Percent by name, for those that the latest polls ask about."""
    readings = case.evidence.readings[case.evidence.readings.area == 0]
    age = np.array(
        [
            (case.inputs.as_of - (case.inputs.polls[row].end_date or case.inputs.as_of)).days
            for row in readings.position
        ]
    )
    if not len(age):
        return {}
    window = next((days for days in WINDOWS_DAYS if age.min() < days), age.min() + 1)
    oldest_first = [row for row in np.argsort(-age, kind="stable") if age[row] < window]
    latest = readings[np.array(list({readings.pollster[row]: row for row in oldest_first}.values()))]
    found = {}
    for name, shares in zip(case.evidence.names[:-1], latest.shares.T, strict=False):
        asked = ~np.isnan(shares)
        if asked.any():
            share, size = shares[asked].mean(), latest.respondents[asked].sum()
            found[name] = 100 * random.beta(1 + share * size, 1 + (1 - share) * size, draws)
    return found
