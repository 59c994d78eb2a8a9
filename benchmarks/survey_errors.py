"""The sizes of a survey's national error, measured on published polls, with each country left out in turn.

python -m benchmarks.survey_errors
"""

import json

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from seatcast.engine.opinion.survey.error import DRIFT_WEEKS
from tests.shared_data import DATA

# The survey sets, and the first samples drawn from results, are of these. No poll here is Indian or American.
SCORED = ("canada", "uk")
REST = "(rest)"


def misses(folder):
    """By poll and party, on the scale of a size, with the variance that sampling explains."""
    polls, result = pd.read_csv(folder / "polls.csv"), pd.read_csv(folder / "result.csv", index_col="party")
    day = pd.Timestamp(json.loads((folder / "election.json").read_text())["date"])
    polled, true = polls[polls.columns.intersection(result.index)] / 100, result["share"] / 100
    true = pd.concat([true[polled.columns], pd.Series({REST: 1 - true[polled.columns].sum()})])
    polled[REST] = 1 - polled.sum(axis=1, skipna=False)
    middle = (polled.where(polled > 0) + true.where(true > 0)) / 2
    table = ((polled - true) / np.sqrt(middle * (1 - middle))).assign(
        election=folder.name,
        pollster=polls["pollster"],
        days=(day - pd.to_datetime(polls["end_date"])).dt.days,
        sampling=1 / polls["sample_size"].fillna(1000),
    )
    return table.melt(
        ["election", "pollster", "days", "sampling"], var_name="party", value_name="miss"
    ).dropna()


def sizes(table):
    def variance(rows):
        return (rows["miss"] ** 2 - rows["sampling"]).groupby([rows["election"], rows["party"]]).mean().mean()

    parties, last_week = table[table["party"] != REST], table["days"] <= 7
    final = (
        parties[parties["days"] <= 7].sort_values("days").drop_duplicates(["election", "pollster", "party"])
    )
    by_party = final.groupby(["election", "party"])
    house = (by_party["miss"].var() - by_party["sampling"].mean()).mean()
    # The last week's error holds a few days of drift, which is why the line is fitted through all weeks.
    by_weeks = parties.groupby(pd.cut(parties["days"], [-1, 7, 14, 28, 56, 112, 224]), observed=True)
    weeks, seen = np.array([(rows["days"].mean() / 7, variance(rows)) for _, rows in by_weeks]).T
    (total, drift), _ = curve_fit(
        lambda w, a, b: a**2 + b**2 * w / (1 + w / DRIFT_WEEKS), weeks, seen, (0.04, 0.03)
    )
    return {
        "national_error": (total**2 - house) ** 0.5,
        "house_effect": house**0.5,
        "remainder_error": (variance(table[last_week & (table["party"] == REST)]) / variance(final)) ** 0.5,
        "campaign_drift": drift,
    }


def minor_shares(folder):
    """Each pollster's last poll of an American race, if it names third candidates, beside the result."""
    polls = pd.read_csv(folder / "polls.csv").sort_values("end_date")
    day = pd.Timestamp(json.loads((folder / "election.json").read_text())["date"])
    polls = polls[((day - pd.to_datetime(polls["end_date"])).dt.days <= 21) & (polls["others"] > 0)]
    polls = polls.drop_duplicates(["area", "pollster"], keep="last")
    votes = pd.read_csv(folder / "result.csv").pivot_table("votes", "district", "party", "sum")
    votes = votes[(votes["DEM"] > 1) & (votes["REP"] > 1)]
    return pd.DataFrame(
        {
            "race": folder.name + polls["area"],
            "polled": polls["others"] / polls[["DEM", "REP", "others"]].sum(axis=1),
            "won": polls["area"].map(votes["others"] / votes.sum(axis=1)),
        }
    ).dropna()


def show_squeeze():
    # Three of the survey sets are of 2016.
    folders = [path for path in sorted((DATA / "us").glob("*-*")) if "2016" not in path.name]
    table = pd.concat(map(minor_shares, folders), ignore_index=True).astype({"polled": float, "won": float})
    weight = 1 / table["polled"] / table.groupby("race")["won"].transform("size")
    print(f"{len(table)} polls of {table['race'].nunique()} races")
    for minor_share in (0, 0.01, 0.02, 0.03):
        rise, lost = (table["polled"] - minor_share).clip(0), table["polled"] - table["won"]
        squeeze = weight @ (rise * lost) / (weight @ rise**2)
        error = np.average((lost - squeeze * rise) ** 2, weights=weight) ** 0.5
        print(f"minor_share {minor_share}: squeeze {squeeze:.2f}, error {error:.4f}")


def main():
    show_squeeze()
    folders = [path for path in sorted((DATA / "polls").iterdir()) if path.is_dir()]
    table = pd.concat(
        [misses(path) for path in folders if not path.name.startswith(SCORED)], ignore_index=True
    )
    country = table["election"].str.replace(r"-\d.*", "", regex=True)
    without = pd.DataFrame({name: sizes(table[country != name]) for name in country.unique()})
    print(f"{table['election'].nunique()} elections in {country.nunique()} countries")
    print(
        pd.DataFrame({"all": sizes(table), "least": without.min(axis=1), "most": without.max(axis=1)}).round(
            3
        )
    )


if __name__ == "__main__":
    main()
