"""What an MRP and an exit poll do to British forecasts, before the night and during it. It needs ../shared/data."""

import json

import numpy as np
import pandas as pd

from seatcast.engine.arrays.crew import no_progress
from seatcast.features.forecasts.compute import make_forecast
from seatcast.features.forecasts.request import ForecastRequest, take_snapshot
from seatcast.platform.validation import to_json, validate
from tests.shared_data import DATA

SEATS = DATA / "constituencies"
PARTIES = ["Con", "Lab", "LD", "SNP", "Green", "UKIP", "RUK", "PC", "DUP", "SF", "SDLP", "UUP", "APNI"]
BEFORE = {2015: 2010, 2017: 2015, 2019: 2017}
# By Ipsos MORI for the BBC, ITV News and Sky News.
EXIT_POLLS = {
    2015: {"Con": 316, "Lab": 239, "SNP": 58, "LD": 10},
    2017: {"Con": 314, "Lab": 266, "SNP": 34, "LD": 14},
    2019: {"Con": 368, "Lab": 191, "SNP": 55, "LD": 13},
}


def votes_of(year):
    return pd.read_csv(SEATS / f"uk-{year}/votes.csv", keep_default_na=False)


def request_for(year):
    before, now, folder = votes_of(BEFORE[year]), votes_of(year), DATA / "polls" / f"uk-{year}"
    standing, polls = now.groupby("district")["party"].agg(list), pd.read_csv(folder / "polls.csv").tail(100)
    districts = [
        {
            "id": id,
            "seats": 1,
            "region": rows["region"].iloc[0],
            "votes": dict(zip(rows["party"], rows["votes"], strict=True)),
            "standing": standing[id],
        }
        for id, rows in before.groupby("district")
    ]
    parties = [party for party in PARTIES if party in set(now["party"])]
    election = {"rules": "plurality", "parties": parties, "districts": districts}
    return {
        "election": election | json.loads((folder / "election.json").read_text()),
        "polls": [
            row[["pollster", "end_date"]].to_dict()
            | {"percent": row[row.index.isin(parties)].dropna().to_dict()}
            for _, row in polls.iterrows()
        ],
        "draws": 5000,
    }


def score(label, year, estimates, declared=0):
    now = votes_of(year).query("region != 'Northern Ireland'")
    known = np.random.default_rng(0).permutation(now["district"].unique())[:declared]
    request = validate(ForecastRequest, request_for(year) | {"estimates": estimates})
    results = now[now["district"].isin(known)].assign(
        reported_at=pd.Timestamp(request.election.date, tz="UTC")
    )
    tables = {"results": results[["district", "party", "votes", "reported_at"]]} if declared else {}
    snapshot = take_snapshot(request, request.election, request.polls, tables)
    document = json.loads(to_json(make_forecast(snapshot, tables, no_progress, "local")[0]))
    rest = now[~now["district"].isin(known)].set_index(["district", "party"])
    rest["percent"] = 100 * rest["votes"] / rest.groupby("district")["votes"].transform("sum")
    odds = pd.DataFrame(
        {"district": one["id"], "party": own["id"], "p": own["p_win"], **own["percent"]}
        for one in document["districts"]
        for own in one["parties"]
    )
    both = rest.join(odds.set_index(["district", "party"]))
    brier = ((both["p"].fillna(0) - both["seats"]) ** 2).sum() / both["seats"].sum()
    main = both.query("party in ('Con', 'Lab', 'LD')")
    error, inside = main["mean"] - main["percent"], main["percent"].between(main["low"], main["high"]).mean()
    local = error - error.groupby("party").transform("mean")
    won = now.groupby("party")["seats"].sum()
    totals = [
        f"{one['id']} {one['seats']['mean']:.0f} ({one['seats']['low']}-{one['seats']['high']}; {won[one['id']]})"
        for one in document["parties"][:4]
    ]
    print(
        f"{year} {label:10} {declared:3} declared: Brier {brier:.3f}, local error {np.sqrt((local**2).mean()):.2f}, "
        f"shares inside {inside:.0%}; {', '.join(totals)}",
        flush=True,
    )


def main():
    shares = pd.read_csv(SEATS / "uk-2019/yougov/shares.csv", index_col="district").drop(columns="forecaster")
    mrp = {"source": "YouGov", "percent": shares.to_dict("index")}
    for year, seats in reversed(EXIT_POLLS.items()):
        for declared in (0, 50):
            score("polls", year, [], declared)
            score("exit poll", year, [{"source": "Exit poll", "seats": seats, "sd": 10}], declared)
            if year == 2019:
                score("MRP", year, [mrp], declared)


if __name__ == "__main__":
    main()
