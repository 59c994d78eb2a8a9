"""A small country whose true vote is known, with a survey that has too many graduates."""

import datetime

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit, logit

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey import data
from seatcast.engine.opinion.survey.multilevel.model import Multilevel
from seatcast.engine.resolved.stages import Inputs

AREAS = [f"Area {number}" for number in range(1, 13)]
TODAY = datetime.date(2027, 9, 20)
PREVIOUS_TURNOUT = 0.6


def population(swing=0.2):
    """Cells with `left`, the chance of voting Left now, and `left_before`. Graduates lean left and vote more."""
    cells = pd.MultiIndex.from_product(
        [AREAS, ["school", "degree"], ["18-39", "40-64", "65+"]], names=["area", "education", "age"]
    ).to_frame(index=False)
    number, graduate = cells["area"].map(AREAS.index), cells["education"] == "degree"
    before = expit(np.linspace(-1, 0.6, len(AREAS))[number] + 1.0 * graduate)
    return cells.assign(
        count=np.where(graduate, 3000.0, 7000.0),
        votes=np.where(graduate, 0.74, 0.54),
        left_before=before,
        left=expit(logit(before) + swing),
    )


def shares(cells, column="left", by="area"):
    """Left's percent of the votes in each group."""
    voters = cells["count"] * cells["votes"]
    return 100 * (voters * cells[column]).groupby(cells[by]).sum() / voters.groupby(cells[by]).sum()


def interview(cells, size=3000, graduates=0.45, seed=0):
    """Respondents claim to vote more than they do."""
    rng = np.random.default_rng(seed)
    chance = np.where(cells["education"] == "degree", graduates, 1 - graduates)
    people = cells.iloc[rng.choice(len(cells), size, p=chance / chance.sum())].reset_index(drop=True)
    return people[["area", "education", "age"]].assign(
        vote=np.where(rng.random(size) < people["left"], "Left", "Right"),
        turnout=(rng.random(size) < expit(logit(people["votes"]) + 1.3)).astype(float),
    )


def election(cells, previous=True, **fields):
    districts = [{"id": area, "seats": 1} for area in AREAS]
    for district, share in zip(districts, shares(cells, "left_before")[AREAS] / 100, strict=True):
        if previous:
            cast = 30_000 * PREVIOUS_TURNOUT
            district |= {"electors": 30_000, "votes": {"Left": cast * share, "Right": cast * (1 - share)}}
    return {"rules": "plurality", "parties": ["Left", "Right"], "districts": districts} | fields


def tables(cells, **replaced):
    zones = pd.DataFrame({"area": AREAS, "zone": ["North", "South"] * 6})
    usual = {
        "frame": cells[["area", "education", "age", "count"]],
        "survey": interview(cells),
        "areas": zones,
    }
    given = usual | {name.replace("_", "-"): table for name, table in replaced.items()}
    return {name: table for name, table in given.items() if table is not None}


def read_surveys(given, **options):
    model = Multilevel(**options)
    return data.read_surveys(given, model, model.settings)


def inputs(cells=None, declared=None, as_of=TODAY, seed=0, **replaced):
    cells = population() if cells is None else cells
    parsed = TypeAdapter(Election).validate_python(declared or election(cells))
    return Inputs(election=parsed, as_of=as_of, seed=seed, tables=tables(cells, **replaced))
