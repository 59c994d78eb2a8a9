"""The swing's settings from past district results: sizes as measured, and the form by its Brier score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.swing.volatility import Change, error_scales, measure_change
from seatcast.engine.resolved.baseline import read_baseline
from seatcast.engine.resolved.history import START_ELECTIONS, PastElection, Refit
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Geography, Opinion

# Powers for gains and losses: proportional, halfway, additive, and additive gains with gentler losses.
FORMS = ((0.1, 0.1), (0.5, 0.5), (1, 1), (1, 0.1), (1, 0.5))
LOGIT_SCALE = 0.8
SIZE_RANGE = (0.002, 0.5)


def refit_swing(
    history: Sequence[tuple[PastElection, Opinion]],
    start: SwingSettings,
    swing: Callable[[SwingSettings], Geography],
    general: bool,
    progress: Progress,
) -> Refit | None:
    measured = []
    for done, (past, true_vote) in enumerate(history, 1):
        if (change := _measure(past)) and change.district_readings:
            sized = replace(start, district=float(np.clip(change.district, *SIZE_RANGE)))
            forms = [swing(replace(sized, gain_power=gain, loss_power=loss)) for gain, loss in FORMS]
            best = np.argmin([_brier(past, true_vote, form, sized.district) for form in forms])
            measured.append((past.fold, change, FORMS[best]))
        progress(done / len(history))
    return partial(_fit, measured, start, 0 if general else START_ELECTIONS) if measured else None


def _fit(
    measured: list[Any], start: SwingSettings, start_elections: int, without: int | None
) -> tuple[SwingSettings, list]:
    if not (kept := [row for row in measured if row[0] != without]):
        return start, []
    folds, changes, forms = zip(*kept, strict=True)
    column = {name: np.array([vars(change)[name] for change in changes]) for name in vars(changes[0])}
    # The forms score so alike that the single best is a matter of chance, so each election's best is averaged.
    gain, loss = np.average(forms, 0, 1 / np.bincount(folds)[list(folds)])
    fitted: dict[str, Any] = {"gain_power": gain, "loss_power": loss}
    for name in ("district", "region"):
        if (readings := column[f"{name}_readings"]).any():
            fitted[name] = np.exp(np.average(np.log(column[name].clip(*SIZE_RANGE)), weights=readings))
    # One election gives only a few readings of these, which are often near zero, so their squares are averaged.
    for name in ("tilt", "holder"):
        fitted[name] = (
            np.average(column[name].clip(*SIZE_RANGE) ** 2, weights=column["district_readings"]) ** 0.5
        )
    trust = len(kept) / (len(kept) + start_elections)
    for name, value in fitted.items():
        fitted[name] = round(float(trust * value + (1 - trust) * getattr(start, name)), 3)
    return replace(start, **fitted), []


def _measure(past: PastElection) -> Change | None:
    """The election is set up as if for the next one, with its previous votes under today's names."""
    pairs = zip(past.election.districts, resolve(past.election).past.votes, strict=True)
    districts = tuple(replace(one, votes=past.votes.get(one.id, {}), earlier_votes=old) for one, old in pairs)
    parties = tuple(replace(party, previous_parties=()) for party in past.election.parties)
    baseline = read_baseline(after := replace(past.election, districts=districts, parties=parties))
    return measure_change(after, baseline, error_scales(after, baseline))


def _brier(past: PastElection, true_vote: Opinion, swing: Geography, error: float) -> float:
    """Up to a constant. Logit odds from the expected shares spare compiling a simulation for each form."""
    ballot = swing.fit(past.inputs(0), true_vote).ballot
    table, results = ballot.districts, (past.votes.get(district.id) for district in past.election.districts)
    winners = np.array([max(votes, key=votes.__getitem__) if votes else "" for votes in results])
    winner = winners[table.contest]
    roots = np.sqrt(table.votes / np.bincount(table.contest, table.votes)[table.contest])
    odds = np.exp(roots / (LOGIT_SCALE * error)) * ballot.can_win[table.party]
    odds /= np.bincount(table.contest, odds)[table.contest]
    return float((odds**2 - 2 * odds * (np.array(ballot.names)[table.party] == winner)) @ (winner != ""))
