"""How far each source of a survey is from the population, level by level."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import Frame, code_frame, require_columns
from seatcast.engine.opinion.survey.frames.report import LevelShare, Representativeness, SampleComparison
from seatcast.engine.opinion.survey.labels import MISSING, SEVERAL_ROWS, is_personal
from seatcast.engine.opinion.survey.samples import Respondents, code_sample, code_sources

FLAGGED_DEVIATIONS = 2


def compare_with_frame(frame_table: pd.DataFrame, surveys: Mapping[str, pd.DataFrame]) -> Representativeness:
    """Each survey as a whole and, if it has several sources, each of them."""
    frame = code_frame(frame_table, [column for table in surveys.values() for column in table.columns])
    population = {
        name: _percent(trait.codes, len(trait.levels), frame.count)
        for name, trait in {"area": frame.area, **frame.traits}.items()
    }
    warnings: list[Notice] = []
    comparisons = []
    for name, table in surveys.items():
        require_columns(name, table, "area")
        kept, sample = code_sample(name, table, frame, "turnout", warnings)
        sources = code_sources(kept)
        parts: dict[str | None, np.ndarray] = {None: np.ones(len(kept), bool)}
        if len(sources.levels) > 1:
            # The shares of a handful of people would give their rows away.
            sizes = sources.rows_by_level()
            shown = [s for s, rows in sizes.items() if rows >= SEVERAL_ROWS and not is_personal(s, rows)]
            parts |= {source: sources.codes == sources.levels.index(source) for source in shown}
            if hidden := len(sizes) - len(shown):
                warnings.append(notice("sources_withheld", sources=hidden, table=name))
        comparisons += [
            _summarise(name, source, int(rows.sum()), _pair_shares(frame, population, sample, rows))
            for source, rows in parts.items()
        ]
    return Representativeness(comparisons, warnings)


def _pair_shares(
    frame: Frame, population: Mapping[str, np.ndarray], sample: Respondents, rows: np.ndarray
) -> list[tuple[str, str, float, float]]:
    pairs = []
    for name, codes in {"area": sample.area, **sample.traits}.items():
        levels = frame.traits.get(name, frame.area).levels
        if len(given := codes[rows & (codes != MISSING)]):
            shares = zip(
                levels, _percent(given, len(levels)).tolist(), population[name].tolist(), strict=True
            )
            pairs += [(name, *level) for level in shares]
    return pairs


def _summarise(
    table: str, source: str | None, respondents: int, pairs: list[tuple[str, str, float, float]]
) -> SampleComparison:
    if not pairs:
        return SampleComparison(table, source, respondents, None, 0, [])
    sample, frame = np.array([pair[2:] for pair in pairs]).T
    differences = sample - frame
    # The floor keeps rounding errors from being flagged in a sample that matches the frame.
    bound = max(FLAGGED_DEVIATIONS * differences.std(ddof=min(len(pairs) - 1, 1)), 1e-9)
    varies = min(sample.std(), frame.std()) > 1e-9
    return SampleComparison(
        table=table,
        source=source,
        respondents=respondents,
        correlation=float(np.corrcoef(sample, frame)[0, 1]) if varies else None,
        mean_absolute_difference=float(np.abs(differences).mean()),
        levels=[
            LevelShare(*pair, difference, bool(abs(difference) > bound))
            for pair, difference in zip(pairs, differences.tolist(), strict=True)
        ],
    )


def _percent(codes: np.ndarray, levels: int, weights: np.ndarray | None = None) -> np.ndarray:
    counts = np.bincount(codes, weights, levels)
    return 100 * counts / counts.sum()
