"""A synthetic frame build of the size of Cerina and Duch's, and its imputation beside full chained forests.

python -m benchmarks.frame_build [size | error [TREES]]
"""

import itertools
import resource
import sys
import time

import numpy as np
import pandas as pd
from scipy.special import softmax

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.frame import Predictors
from seatcast.engine.opinion.survey.frames.build import build_frame
from seatcast.engine.opinion.survey.frames.imputation import THRESHOLDS, impute, list_features
from seatcast.engine.opinion.survey.frames.options import FrameBuild, Imputation
from seatcast.engine.opinion.survey.frames.plan import plan_build
from seatcast.platform.validation import validate

AREAS, PREDICTORS, ADULTS = 35, 175, 760_000_000
TRAITS = {"gender": 2, "age": 6, "education": 5, "religion": 7, "caste": 6, "income": 6, "past": 4}
COLUMNS = ["area", *TRAITS]
CENSUS_COLUMNS = COLUMNS[:4]
# Each source's rows, and how many of the columns it has.
SOURCES = {"household": (135_984, 7), "study": (22_295, 8)}
BLANK = 0.03
SUBSAMPLE = {"household": 3000, "study": 1500, "census": 1500}
DONORS, MOST_ROUNDS = 30, 30


class Country:
    """Each trait depends on the area and on every trait before it. The predictors hint at the areas' effects."""

    def __init__(self, rng):
        self.rng, self.size = rng, rng.dirichlet(np.full(AREAS, 2))
        character = rng.normal(size=(AREAS, 6))
        self.predictors = character @ rng.normal(size=(6, PREDICTORS)) + rng.normal(size=(AREAS, PREDICTORS))
        sizes = list(TRAITS.values())
        self.effects = [
            [
                character @ rng.normal(0, 0.35, (6, size)),
                *(rng.normal(0, 0.7, (n, size)) for n in sizes[:place]),
            ]
            for place, size in enumerate(sizes)
        ]

    def people(self, rows):
        codes = [self.rng.choice(AREAS, rows, p=self.size)]
        for effects in self.effects:
            chances = softmax(
                sum(effect[known] for effect, known in zip(effects, codes, strict=True)), axis=1
            )
            codes.append((chances.cumsum(axis=1)[:, :-1] < self.rng.random((rows, 1))).sum(axis=1))
        return np.column_stack(codes).astype(np.int16)

    def observe(self, truth, columns, blank=BLANK):
        hidden = (self.rng.random(truth.shape) < blank) | (np.arange(truth.shape[1]) >= columns)
        hidden[:, 0] = False
        return np.where(hidden, -1, truth)


def build_at_full_size():
    country = Country(np.random.default_rng(0))
    population = pd.DataFrame(country.people(2_000_000), columns=COLUMNS)
    tables = {"areas": pd.DataFrame(country.predictors).add_prefix("x").rename_axis("area").reset_index()}
    for name, (rows, columns) in SOURCES.items():
        sample = pd.DataFrame(country.observe(country.people(rows), columns), columns=COLUMNS).iloc[
            :, :columns
        ]
        tables[f"samples/{name}"] = sample.mask(sample < 0)
    for name, columns in (("census", CENSUS_COLUMNS), ("result", ["area", "past"])):
        tables[f"margins/{name}"] = (ADULTS * population.value_counts(columns, normalize=True)).reset_index(
            name="count"
        )
    election = validate(
        Election, {"rules": "plurality", "parties": ["A"], "districts": [{"id": "0", "seats": 1}]}
    )

    start, cpu = time.perf_counter(), time.process_time()
    frame, report = build_frame(plan_build(FrameBuild(correct={"study": ("result",)}), election, tables))
    print(f"{report.rows:,} rows, {PREDICTORS} area predictors, {report.cells:,} cells")
    print(f"{time.perf_counter() - start:.0f} s ({time.process_time() - cpu:.0f} CPU seconds)")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")
    for margin in report.margins:
        print(f"Largest gap on the {margin.name}: {margin.largest_gap:.2g} points")
    frame[COLUMNS] = frame[COLUMNS].astype(int)
    misplaced = [
        (frame.groupby(pair)["count"].sum() / ADULTS).sub(
            population.value_counts(pair, normalize=True), fill_value=0
        )
        for pair in map(list, itertools.combinations(COLUMNS, 2))
    ]
    print(
        f"People misplaced in a two-way table: {np.mean([50 * gaps.abs().sum() for gaps in misplaced]):.1f}%"
    )


def full_chained_forests(rng, codes, predictors, trees):
    """missForest in scikit-learn: full bootstraps, no depth limit, and predictive mean matching."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neighbors import NearestNeighbors

    gaps, filled, sizes = codes < 0, codes.copy(), [AREAS, *TRAITS.values()]
    order = [column for column in gaps.sum(axis=0).argsort() if gaps[:, column].any()]
    for column in order:
        filled[gaps[:, column], column] = rng.choice(codes[~gaps[:, column], column], gaps[:, column].sum())
    last = np.inf
    for _ in range(MOST_ROUNDS):
        before, errors = filled.copy(), []
        for column in order:
            others = [np.eye(size)[filled[:, other]] for other, size in enumerate(sizes) if other != column]
            features, lacking = np.hstack([*others, predictors[filled[:, 0]]]), gaps[:, column]
            seen = codes[~lacking, column]
            forest = RandomForestClassifier(
                trees, oob_score=True, n_jobs=-1, random_state=rng.integers(2**31)
            )
            forest.fit(features[~lacking], seen)
            donors = NearestNeighbors(n_neighbors=DONORS).fit(forest.oob_decision_function_)
            nearest = donors.kneighbors(forest.predict_proba(features[lacking]), return_distance=False)
            filled[lacking, column] = seen[rng.permuted(nearest, axis=1)[:, 0]]
            errors.append(1 - forest.oob_score_)
        if np.mean(errors) >= last:
            return before
        last = np.mean(errors)
    return filled


def compare_imputation(trees=1000):
    rng = np.random.default_rng(0)
    country = Country(rng)
    truth = [country.people(rows) for rows in SUBSAMPLE.values()]
    observed = [
        country.observe(people, SOURCES[name][1]) for name, people in zip(SOURCES, truth, strict=False)
    ]
    codes = np.concatenate([*observed, country.observe(truth[-1], len(CENSUS_COLUMNS), blank=0)])
    predictors = Predictors({f"x{number}": values for number, values in enumerate(country.predictors.T)}, {})
    methods = {
        "Seatcast": lambda: (
            impute(rng, codes, list_features(AREAS, TRAITS, predictors, THRESHOLDS), Imputation()).codes
        ),
        f"Full chained forests, {trees} trees": lambda: full_chained_forests(
            rng, codes, country.predictors, int(trees)
        ),
    }
    errors = []
    for name, method in methods.items():
        start = time.process_time()
        errors.append((method() != np.concatenate(truth))[codes < 0].mean())
        seconds = time.process_time() - start
        print(f"{name}: {errors[-1]:.1%} of {(codes < 0).sum():,} values wrong, {seconds:.1f} CPU seconds")
    print(f"Ratio of the errors: {errors[0] / errors[1]:.3f}")


if __name__ == "__main__":
    parts = {"size": build_at_full_size, "error": compare_imputation}
    for part in sys.argv[1:2] or parts:
        parts[part](*sys.argv[2:])
