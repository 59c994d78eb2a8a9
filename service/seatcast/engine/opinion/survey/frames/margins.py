"""A table of targets: which of its rows each person counts towards, and how far the weights fall short."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows
from seatcast.engine.arrays.scaling import TINY, Margin
from seatcast.engine.arrays.shapes import Float, Int, Num
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import refuse_over
from seatcast.engine.opinion.survey.frames.imputation import AREA_COLUMN
from seatcast.engine.opinion.survey.frames.options import LevelGap, MarginReport
from seatcast.engine.opinion.survey.labels import MISSING

MAX_PATTERNS = 16
MOST_LISTED = 50
NOTABLE_PERCENT = 1


@dataclass(frozen=True, eq=False)
class Targets:
    name: str
    codes: Int[np.ndarray, "row column"]
    """`MISSING` stands for any level."""
    counts: Float[np.ndarray, "row"]

    @classmethod
    def merged(
        cls, name: str, codes: Int[np.ndarray, "row column"], counts: Float[np.ndarray, "row"]
    ) -> "Targets":
        """Rows that differ only in columns that the frame does not keep are added up."""
        cell = distinct_rows(codes.T)
        return cls(name, codes[example_rows(cell)], np.bincount(cell, counts))

    @property
    def columns(self) -> Int[np.ndarray, "stated"]:
        return np.flatnonzero((self.codes != MISSING).any(axis=0))

    def margin(self, people: Int[np.ndarray, "person column"], areas: int) -> Margin:
        """The people of an area without targets get a level of their own, on which raking has no effect."""
        level = self._locate(people)
        if AREA_COLUMN not in self.columns:
            return Margin(level, self.counts)
        bare = self._bare_areas(areas)
        spare = np.full(areas, MISSING)
        spare[bare] = len(self.counts) + np.arange(len(bare))
        return Margin(
            np.maximum(level, spare[people[:, AREA_COLUMN]]),
            np.append(self.counts, np.ones(len(bare))),
            np.append(self.codes[:, AREA_COLUMN], bare),
        )

    def report(
        self,
        margin: Margin,
        weights: Float[np.ndarray, "cell"],
        rows: Num[np.ndarray, "cell"],
        labels: Mapping[str, Sequence[str]],
    ) -> MarginReport:
        """`rows` is how many stacked rows each entry of `weights` stands for."""
        found = margin.count(weights)
        size = len(self.counts)
        wanted, reached = 100 * margin.shares(margin.target)[:size], 100 * margin.shares(found)[:size]
        # A sample that is being corrected may have nobody in an area, which is no gap.
        people = np.bincount(margin.scope, found)[margin.scope][:size]
        gaps = np.abs(reached - wanted) * (people > 0)
        empty = np.flatnonzero((found[:size] == 0) & (wanted > 0) & (people > 0))

        def describe(level: int) -> LevelGap:
            coded = zip(labels.items(), self.codes[level], strict=True)
            named = {name: levels[code] for (name, levels), code in coded if code != MISSING}
            return LevelGap(named, float(wanted[level]), float(reached[level]))

        areas = labels["area"]
        return MarginReport(
            name=self.name,
            largest_gap=float(gaps.max()),
            mean_gap=float(gaps.sum() / max((people > 0).sum(), 1)),
            misplaced_percent=float(gaps @ people / 2 / max(weights.sum(), TINY)),
            worst=describe(int(gaps.argmax())),
            dropped_rows=int(rows[~margin.has_target()].sum()),
            empty_levels=len(empty),
            largest_empty_levels=[
                describe(level) for level in empty[np.argsort(-wanted[empty])[:MOST_LISTED]]
            ],
            areas_without_targets=[] if margin.area is None else [areas[a] for a in margin.area[size:]],
        )

    def _bare_areas(self, areas: int) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.codes[:, AREA_COLUMN], self.counts, areas) == 0)

    def _locate(self, people: np.ndarray) -> np.ndarray:
        patterns, pattern = np.unique(self.codes != MISSING, axis=0, return_inverse=True)
        field = f"margins/{self.name}"
        refuse_over(field, "Its patterns of blanks", len(patterns), MAX_PATTERNS)
        level = np.full(len(people), MISSING)
        for index, stated in enumerate(patterns):
            rows = np.flatnonzero(pattern == index)
            both = np.concatenate([self.codes[rows], people])
            key = distinct_rows([np.zeros(len(both), int), *both[:, stated].T])
            row_of_key = np.full(key.max() + 1, MISSING)
            row_of_key[key[: len(rows)]] = rows
            found = row_of_key[key[len(rows) :]]
            if ((found != MISSING) & (level != MISSING)).any():
                raise InvalidInput(
                    field,
                    "A blank stands for any level, and some people fit two of its rows. Remove the totals, "
                    "or upload each breakdown as a margin of its own.",
                )
            level = np.maximum(level, found)
        return level


def warn_of_gaps(reports: Sequence[MarginReport], rows: int) -> list[Notice]:
    missed = [
        notice("margin_missed", margin=report.name, points=report.largest_gap, level=report.worst.level)
        for report in reports
        if report.largest_gap > NOTABLE_PERCENT
    ]
    return missed + [
        notice("margin_drops_rows", margin=report.name, percent=100 * report.dropped_rows / rows)
        for report in reports
        if 100 * report.dropped_rows > NOTABLE_PERCENT * rows
    ]
