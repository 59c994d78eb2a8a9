"""Cerina and Duch's steps for India in plain scikit-learn and NumPy, on all cores: the peer of `forest_speed`.

It has Seatcast's shortcut for the Lu-Hardin error, and fills the turnout study's gaps at random, without forests.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

CHOICES = ["nda", "upa", "other"]
TRAITS = ["area", "gender", "age", "education", "religion", "caste", "income", "vote_2014"]
PREVIOUS = np.array([0.395, 0.275, 0.329])
BLOCK = 2048


def in_threads(function, tasks):
    return Parallel(n_jobs=-1, prefer="threads")(delayed(function)(task) for task in tasks)


class Forest:
    """`RandomForestRegressor` cannot draw its bags without replacement, so the trees are bagged here."""

    def __init__(self, rng, features, outcome, weights, trees, node_size):
        def grow(stream):
            order = np.argpartition(stream.exponential(size=len(outcome)) / weights, len(outcome) // 3)
            bag, out = np.split(order, [len(outcome) // 3])
            tree = DecisionTreeRegressor(
                min_samples_split=int(node_size) + 1, random_state=stream.integers(2**31)
            )
            tree = tree.fit(features[bag], outcome[bag, None], check_input=False).tree_
            return tree, out, tree.apply(features)[out]

        grown = in_threads(grow, rng.spawn(trees))
        totals, votes = np.zeros((2, len(outcome)))
        for tree, out, leaves in grown:
            totals[out] += tree.value[leaves, 0, 0]
            votes[out] += 1
        squares = (outcome - totals / votes.clip(1)) ** 2
        self.trees = []
        for tree, out, leaves in grown:
            sums = [np.bincount(leaves, part, tree.node_count) for part in (None, squares[out], 0 * out)]
            self.trees.append((tree, np.column_stack([tree.value[:, 0, 0], *sums]).astype(np.float32)))

    def predict(self, features):
        def predict_block(block):
            totals = np.zeros((len(block), 4), np.float32)
            for tree, figures in self.trees:
                totals += figures.take(tree.apply(block), axis=0)
            return totals

        totals = np.concatenate(in_threads(predict_block, np.array_split(features, 4)))
        return totals[:, 0] / len(self.trees), totals[:, 2] / totals[:, 1].clip(1)


def beta(rng, mean, error, draws):
    mean = mean.astype(float).clip(1e-5, 1 - 1e-5)[..., None]
    k = mean * (1 - mean) / error[..., None].clip(1e-9, 0.999 * mean * (1 - mean)) - 1
    return rng.beta(mean * k, (1 - mean) * k, (*error.shape, draws)) + 1e-300


def rake(study, frame, cap=10):
    columns = [*TRAITS, "turnout_2014"]
    coded = [pd.factorize(study[column]) for column in columns]
    targets = [
        frame.groupby(levels_of)["count"].sum()[levels].to_numpy()
        for levels_of, (_, levels) in zip(columns, coded, strict=True)
    ]
    weights = np.ones(len(study))
    for _ in range(10_000):
        before = weights
        for (codes, _), target in zip(coded, targets, strict=True):
            weights = weights * (target / np.bincount(codes, weights))[codes]
        weights = np.minimum(weights / weights.mean(), cap)
        weights /= weights.mean()
        if np.abs(weights - before).max() < 1e-6:
            break
    return weights


def forecast(folder, trees, draws):
    """The national turnout and shares in the last week, and the mean seats."""
    rng = np.random.default_rng(0)
    names = ("frame", "survey_completed", "turnout_survey", "areas", "seats_2014")
    frame, survey, study, areas, seats = (pd.read_csv(folder / f"{name}.csv") for name in names)
    study = study.dropna(subset="turnout_2014")
    for trait in TRAITS:
        study.loc[study[trait].isna(), trait] = rng.choice(study[trait].dropna(), study[trait].isna().sum())

    def encode(*tables):
        stacked = pd.concat([table[TRAITS] for table in tables]).merge(areas, how="left")
        features = np.ascontiguousarray(pd.get_dummies(stacked).to_numpy(np.float32))
        return np.split(features, np.cumsum([len(table) for table in tables[:-1]]))

    studied, asked, cells = encode(study, survey, frame)
    turnout = Forest(rng, studied, study["turnout_2014"].to_numpy(float), rake(study, frame), trees, 30)
    votes_by_cell = turnout.predict(cells)
    weights = turnout.predict(asked)[0]

    asked, cells = encode(
        *(t.assign(vote_2014=t["vote_2014"].where(t["turnout_2014"] == 1, "home")) for t in (survey, frame))
    )
    asked = np.column_stack([asked, survey["source"] == "mturk", survey["weeks_left"]]).astype(np.float32)
    cells = np.pad(cells, ((0, 0), (0, 2)))
    forests = [
        Forest(rng, asked, (survey["vote"] == choice).to_numpy(float), weights, trees, 0.1 * len(survey))
        for choice in CHOICES
    ]

    people = sparse.csc_array((frame["count"] / 2, (pd.factorize(frame["area"])[0], frame.index)))
    voters = beta(rng, *votes_by_cell, draws)
    weeks = sorted(survey["weeks_left"].unique())
    by_week = np.zeros((len(weeks), len(areas), len(CHOICES), draws))
    for (position, week), source in ((week, source) for week in enumerate(weeks) for source in (0, 1)):
        cells[:, -2:] = source, week
        mean, error = np.stack([forest.predict(cells) for forest in forests], axis=-1)

        def tally(task, mean=mean, error=error):
            block, stream = slice(task[0], task[0] + BLOCK), task[1]
            shares = beta(stream, mean[block], error[block], draws)
            shares *= (voters[block] / shares.sum(axis=1))[:, None]
            return people[:, block] @ shares.reshape(len(shares), -1)

        starts = range(0, len(frame), BLOCK)
        by_week[position] += sum(in_threads(tally, zip(starts, rng.spawn(len(starts)), strict=True))).reshape(
            by_week.shape[1:]
        )

    votes = by_week[0].sum(axis=0)
    shares = votes / votes.sum(axis=0)
    winners = (seats[CHOICES].to_numpy()[..., None] + shares - PREVIOUS[:, None]).argmax(axis=1)
    return (
        votes.sum(axis=0).mean() / frame["count"].sum(),
        shares.mean(axis=1),
        np.bincount(winners.ravel()) / draws,
    )
