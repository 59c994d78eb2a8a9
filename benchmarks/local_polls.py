"""Shares in polled areas: US states and districts, and Canada's regions. `--fit` prints the areas' settings.

    python -m benchmarks.local_polls [--fit]

The cycles in `SET_ASIDE` shaped no choice and no setting.
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.stats import multivariate_t

from benchmarks.past_seats import DATA, read_rows
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.engine.opinion.trend.projection import project
from seatcast.engine.opinion.trend.record import read_record
from seatcast.engine.opinion.trend.settings import TrendSettings, to_angle
from seatcast.engine.resolved.history import PastElection
from seatcast.platform.validation import validate

HORIZONS = (1, 30, 90)
TAILS = 10
SET_ASIDE = ("2012", "2022", "canada-2021")
FITTED = (
    "area_swing",
    "area_daily_move",
    "area_poll_error",
    "area_error",
    "area_likeness",
    "level_error",
    "sponsor_lean",
)
US_ATTRIBUTES = (
    "white",
    "black",
    "hispanic",
    "college",
    "white_no_college",
    "white_evangelical",
    "urbanicity",
)
CANADA_ATTRIBUTES = ("degree", "age_65_plus", "minority")
CANADA_REGIONS = {
    "Atlantic": ["Newfoundland and Labrador", "Prince Edward Island", "Nova Scotia", "New Brunswick"],
    "Prairies": ["Manitoba", "Saskatchewan"],
}


def votes_by_district(path, parties):
    votes = defaultdict(lambda: defaultdict(float))
    for row in read_rows(path):
        votes[row["district"]][row["party"] if row["party"] in parties else "others"] += float(row["votes"])
    return dict(votes)


def as_polls(rows, parties):
    fields = ("pollster", "start_date", "end_date", "sample_size", "area", "population", "partisan")
    polls = [
        {field: row.get(field) or None for field in fields}
        | {"percent": {name: float(row[name]) for name in (*parties, "others") if row.get(name)}}
        for row in rows
    ]
    return validate(tuple[Poll, ...], [poll for poll in polls if 50 < sum(poll["percent"].values()) <= 103])


def united_states(folder):
    parties, dates = ["DEM", "REP"], json.loads((folder / "election.json").read_text())
    previous, result = (votes_by_district(folder / name, parties) for name in ("previous.csv", "result.csv"))
    districts = []
    for row in read_rows(folder / "districts.csv"):
        before, lean = previous.get(row["district"], {}), row.get("president_dem")
        usable = row.get("redrawn") != "True" and all(before.get(party, 0) > 1 for party in parties)
        if not row.get("part_of") and "False" not in (row.get("dem_stands"), row.get("rep_stands")):
            district = {
                "id": row["district"],
                "seats": 1,
                "region": row["region"],
                "votes": before if usable else {},
            }
            district["attributes"] = {name: row[name] for name in US_ATTRIBUTES if row.get(name)}
            districts.append(
                district | {"lean": {"DEM": float(lean), "REP": 100 - float(lean)} if lean else {}}
            )
    election = validate(
        Election, {"date": dates["date"], "rules": "plurality", "parties": parties, "districts": districts}
    )
    rows = [
        row for row in read_rows(folder / "polls.csv") if not row["area"] or row["area"] in election.areas
    ]
    return PastElection(
        id=folder.name, election=election, polls=as_polls(rows, parties), percent={}, votes=result
    )


def canada(year, before):
    name, seats = f"canada-{year}", DATA / "constituencies"
    parties = [row["party"] for row in read_rows(DATA / "polls" / name / "result.csv")]
    previous, result = (
        votes_by_district(seats / f"canada-{at}" / "votes.csv", parties) for at in (before, year)
    )
    census = {row["district"]: row for row in read_rows(seats / name / "attributes.csv")}
    districts = [
        {"id": (id := row["district"]), "seats": 1, "region": row["region"], "votes": previous[id]}
        | {"attributes": {label: census[id][label] for label in CANADA_ATTRIBUTES if census[id][label]}}
        for row in read_rows(seats / name / "districts.csv")
    ]
    stated = json.loads((DATA / "polls" / name / "election.json").read_text())
    stated |= {"rules": "plurality", "parties": parties, "districts": districts, "regions": CANADA_REGIONS}
    election, rows = validate(Election, stated), read_rows(DATA / "polls" / name / "polls.csv")
    for row in read_rows(seats / name / "regional_polls.csv"):
        # A region is taken to have its part of the national sample.
        size = (
            float(row["national_sample"] or 1000) * len(election.districts_in(row["region"])) / len(districts)
        )
        rows.append(
            row | {"end_date": row["date"], "area": row["region"], "sample_size": max(round(size), 1)}
        )
    return PastElection(id=name, election=election, polls=as_polls(rows, parties), percent={}, votes=result)


def result_of(past, names, areas):
    rows = []
    for area in areas:
        tables = [past.votes[past.election.districts[at].id] for at in past.election.districts_in(area)]
        total = sum(sum(table.values()) for table in tables)
        rows.append([sum(table.get(name, 0) for table in tables) / total for name in names])
    return np.array(rows)


def fit_settings(history):
    """By the joint likelihood of each party's results, with each election counting as the root of its areas."""
    cases = []
    for past in history:
        for inputs in map(past.inputs, filter(past.polled_by, HORIZONS)):
            polling = read_polling(inputs, {})
            result = result_of(past, polling.names[:-1], polling.areas.ids[1:])
            cases.append((inputs, polling, read_record(inputs, polling.names), result))

    def settings(logs):
        return replace(
            TrendSettings(),
            **{name: round(float(np.exp(log)), 4) for name, log in zip(FITTED, logs, strict=True)},
        )

    def loss(logs):
        total = 0
        for inputs, polling, record, result in cases:
            belief = project(inputs, polling, record, settings(logs), False).belief
            miss, rows = to_angle(result) - to_angle(belief.shares[1:, :-1]), polling.areas.cells.row[1:]
            for name, stands in enumerate(result.T > 0.02):
                loading, own = belief.loading[name, rows[stands]], belief.own[name, rows[stands]]
                shape = (loading @ loading.T + np.diag(own + 1e-8)) * (1 - 2 / TAILS)
                score = (
                    multivariate_t.logpdf(miss[stands, name], shape=shape, df=TAILS) if stands.any() else 0
                )
                total -= score / result.shape[1] / np.sqrt(len(result))
        return total

    first = np.log([getattr(TrendSettings(), name) for name in FITTED])
    bounds = [(np.log(0.05), np.log(0.9 if name == "area_likeness" else 10)) for name in FITTED]
    return settings(minimize(loss, first, bounds=bounds, options={"eps": 0.02, "maxfun": 100}).x)


def score(past, horizon, model):
    """For each share above 2% in a polled area: its miss, whether it was covered, and the miss of its polls' mean."""
    opinion = model.fit(inputs := past.inputs(horizon))
    noise = np.random.default_rng(0).standard_normal(opinion.sampler.noise_shape(2000), np.float32)
    low, high = np.quantile(opinion.sampler.shares(noise), [0.05, 0.95], axis=2)[:, 1:, :-1]
    names, areas, polls = opinion.names[:-1], opinion.areas[1:], defaultdict(list)
    for poll in inputs.polls:
        polls[poll.area].append(poll)
    recent = [
        [one for one in polls[area] if (polls[area][-1].end_date - one.end_date).days < 21] for area in areas
    ]
    plain = np.array(
        [[np.mean([one.shares.get(name, 0) for one in some]) for name in names] for some in recent]
    )
    result = result_of(past, names, areas)
    table = [
        100 * np.abs(opinion.mean[1:, :-1] - result),
        (low <= result) & (result <= high),
        100 * np.abs(plain - result),
    ]
    return np.stack(table, 2)[result > 0.02]


def read_history():
    states = [united_states(folder) for folder in sorted((DATA / "us").iterdir()) if folder.is_dir()]
    return [*states, canada(2019, 2015), canada(2021, 2019)]


def report(history, model):
    print(
        "| Election | " + " | ".join(f"{days} days: MAE (polls' mean), coverage" for days in HORIZONS) + " |"
    )
    scores = {
        past.id: [score(past, days, model) if past.polled_by(days) else np.zeros((0, 3)) for days in HORIZONS]
        for past in history
    }
    for label, row in [*scores.items(), ("All", map(np.concatenate, zip(*scores.values(), strict=True)))]:
        cells = ["{0:.2f} ({2:.2f}), {1:.0%}".format(*one.mean(0)) if len(one) else "" for one in row]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main():
    history, settings = read_history(), TrendSettings()
    studied = [past for past in history if not past.id.endswith(SET_ASIDE)]
    if "--fit" in sys.argv:
        settings = fit_settings(studied)
        print({name: round(getattr(settings, name), 2) for name in FITTED})
    report(studied, Trend(settings=settings))
    report([past for past in history if past not in studied], Trend(settings=settings))


if __name__ == "__main__":
    with one_blas_thread():
        main()
