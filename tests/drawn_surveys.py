"""Random samples of real results, with the election before as the previous one. They have no skew."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.shared_data import DATA
from tests.survey_sets import SurveySet

LEAST_ASKED = 0.04


class Draw(NamedTuple):
    election: str
    earlier: str
    respondents: int
    area: str = "district"


DRAWN = {
    "germany-2013": Draw("germany-2013", "germany-2009-notional", 6000),
    "germany-2017": Draw("germany-2017", "germany-2013-notional", 6000),
    "germany-2009-states": Draw("germany-2009", "germany-2005-notional", 2000, "region"),
    "germany-2021-states": Draw("germany-2021", "germany-2017-notional", 4000, "region"),
    "new-zealand-2005": Draw("new-zealand-2005", "new-zealand-2002", 3000),
    "new-zealand-2011": Draw("new-zealand-2011", "new-zealand-2008", 1500),
    "new-zealand-2017": Draw("new-zealand-2017", "new-zealand-2014", 5000),
    "norway-2013": Draw("norway-2013", "norway-2009", 2000),
    "norway-2021": Draw("norway-2021", "norway-2017", 5000),
    "portugal-2019": Draw("portugal-2019", "portugal-2015", 3000),
    "spain-2008": Draw("spain-2008", "spain-2004", 3000),
    "spain-2015": Draw("spain-2015", "spain-2011", 10_000),
    "spain-2019": Draw("spain-2019-04", "spain-2016", 5000),
    "uk-2015": Draw("uk-2015", "uk-2010", 10_000),
    "india-2014": Draw("india-2014", "india-2009", 10_000),
    "delhi-2015": Draw("delhi-2015", "delhi-2013", 3000),
    "jharkhand-2014": Draw("jharkhand-2014", "jharkhand-2009", 4000),
}
# No choice of the models' form or sizes was made with these in view.
UNSEEN = {
    "canada-1993-provinces": Draw("canada-1993", "canada-1988", 3000, "region"),
    "canada-2011-provinces": Draw("canada-2011", "canada-2008", 4000, "region"),
    "canada-2008": Draw("canada-2008", "canada-2006", 6000),
    "canada-2021": Draw("canada-2021", "canada-2019", 10_000),
    "uk-1987": Draw("uk-1987", "uk-1983", 5000),
    "uk-2017": Draw("uk-2017", "uk-2015", 10_000),
    "uk-2019": Draw("uk-2019", "uk-2017", 20_000),
    "india-2019": Draw("india-2019", "india-2014", 10_000),
    "delhi-2020": Draw("delhi-2020", "delhi-2015", 3000),
    "tamil-nadu-2016": Draw("tamil-nadu-2016", "tamil-nadu-2011", 5000),
}
ASKED = {"uk-2015": ["Con", "Lab", "LD", "UKIP", "SNP"], "india-2014": ["BJP", "INC", "BSP"]}


def drawn_set(name):
    draw = (DRAWN | UNSEEN)[name]
    now, earlier = _read_votes(draw.election), _read_votes(draw.earlier)
    national = now.groupby("party")["votes"].sum().drop(["Other", "IND"], errors="ignore")
    parties = ASKED.get(name) or list(national.index[national > LEAST_ASKED * now["votes"].sum()])
    votes, before = (_by_area(rows, draw.area, parties) for rows in (now, earlier))
    votes, before = votes.align(before, join="inner", axis=0)
    cast = votes.stack()
    picks = np.random.default_rng(0).multinomial(draw.respondents, (cast / cast.sum()).to_numpy())
    tables = {
        "survey": cast.index.repeat(picks).to_frame(index=False, name=["area", "vote"]),
        "frame": votes.sum(axis=1).rename_axis("area").reset_index(name="count"),
    }
    if "region" in now and draw.area == "district":
        regions = now.groupby("district")["region"].first()[votes.index]
        tables["areas"] = regions.rename_axis("area").reset_index()
    districts = [{"id": id, "seats": 1, "votes": row[row > 0].to_dict()} for id, row in before.iterrows()]
    election = {"rules": "plurality", "parties": parties, "districts": districts}
    return SurveySet(name, election, tables, votes.div(votes.sum(axis=1), axis=0))


def plain_errors(data):
    """The mean absolute errors of each area's raw sample (the nation's, if it has none) and previous result."""
    survey, truth = data.tables["survey"], data.truth
    raw = pd.crosstab(survey["area"], survey["vote"], normalize="index").reindex_like(truth)
    raw = raw.fillna(survey["vote"].value_counts(normalize=True))
    before = pd.DataFrame([district["votes"] for district in data.election["districts"]], truth.index)
    before = before.div(before.sum(axis=1), axis=0).reindex_like(truth).fillna(0)
    return tuple(100 * (guess - truth).abs().mean(axis=None) for guess in (raw, before))


def _read_votes(name):
    folders = (DATA / "constituencies" / name, DATA / "further" / "districts" / name)
    rows = pd.read_csv(
        next(filter(lambda folder: folder.exists(), folders)) / "votes.csv", dtype={"district": str}
    )
    return rows.assign(party=rows.get("family", rows["party"]))


def _by_area(rows, area, parties):
    party = rows["party"].where(rows["party"].isin(parties), "other")
    return rows.pivot_table("votes", area, party, aggfunc="sum", fill_value=0)
