"""How far each source of a survey is from the population, level by level."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import Frame, code_frame, require_columns
from seatcast.engine.opinion.survey.labels import SEVERAL_ROWS, Coded, is_personal
from seatcast.engine.opinion.survey.samples import Respondents, code_sample, code_sources
from seatcast.features.frames.comparison import LevelShare, Representativeness, SampleComparison

FLAGGED_DEVIATIONS = 2


def compare_with_frame(frame_table: pd.DataFrame, surveys: Mapping[str, pd.DataFrame]) -> Representativeness:
    """Each survey as a whole and, if it has several sources, each of them."""
    frame = code_frame(frame_table, [column for table in surveys.values() for column in table.columns])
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
        comparisons += [_compare(name, source, frame, sample, rows) for source, rows in parts.items()]
    return Representativeness(comparisons, warnings)


def _compare(
    table: str, source: str | None, frame: Frame, sample: Respondents, rows: np.ndarray
) -> SampleComparison:
    pairs = []
    for name, codes in sample.variables.items():
        counts = Coded(frame.variables[name].levels, codes[rows]).rows_by_level()
        if total := sum(counts.values()):
            shares = zip(counts.items(), frame.shares_of(name).tolist(), strict=True)
            pairs += [(name, level, 100 * count / total, 100 * share) for (level, count), share in shares]
    if not pairs:
        return SampleComparison(table, source, int(rows.sum()), None, 0, [])
    sampled, people = np.array([pair[2:] for pair in pairs]).T
    differences = sampled - people
    # The floor keeps rounding errors from being flagged in a sample that matches the frame.
    bound = max(FLAGGED_DEVIATIONS * differences.std(ddof=min(len(pairs) - 1, 1)), 1e-9)
    varies = min(sampled.std(), people.std()) > 1e-9
    return SampleComparison(
        table=table,
        source=source,
        respondents=int(rows.sum()),
        correlation=float(np.corrcoef(sampled, people)[0, 1]) if varies else None,
        mean_absolute_difference=float(np.abs(differences).mean()),
        levels=[
            LevelShare(*pair, difference, bool(abs(difference) > bound))
            for pair, difference in zip(pairs, differences.tolist(), strict=True)
        ],
    )
