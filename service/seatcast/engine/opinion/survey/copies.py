"""Finding the stored polls that are the survey itself, or a wave or source of it."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from seatcast.engine.arrays.shapes import Bool
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.labels import MISSING

# Two sets of figures are the same if they differ by no more than rounding, and alike if weighting could explain it.
ROUNDING, WEIGHTING = 0.0075, 0.05
SIZE_TOLERANCE = 0.01
Rows = Bool[np.ndarray, "respondent"]


class Copies:
    """A copy is of the survey's days, and has its source's name, or else its size and figures."""

    def __init__(self, data: SurveyData) -> None:
        self._data, self._survey = data, data.survey
        self._sources = {fold(name): code for code, name in enumerate(data.survey.source.levels)}
        days = data.survey.day[~np.isnan(data.survey.day)]
        self._span = (days.min(), days.max()) if len(days) else None
        self._sizes_in = cache(self._sizes_of_parts)

    def __contains__(self, poll: Poll) -> bool:
        survey, source = self._survey, self._sources.get(fold(poll.pollster or ""))
        first, last = (day.toordinal() if day else 0 for day in (poll.start_date, poll.end_date))
        dated = bool(self._span and last)
        if self._span and last and not (self._span[0] <= last and (first or last - 6) <= self._span[1]):
            return False
        size = poll.sample_size or (poll.counts and sum(poll.counts.values()) + poll.blank + poll.undecided)
        # Most polls end here, without a pass over the respondents.
        if source is None and not dated and not (size and _near(size, self._sizes_in(poll.area))):
            return False
        rows = self._in_area(poll.area) & (source is None or survey.source.codes == source)
        during = rows & (survey.day >= (first or last - 6)) & (survey.day <= last)
        if source is not None and dated:
            return bool(during.any())
        for part in (*self._parts(rows), *[during] * dated):
            sizes = self._sizes(part)
            if size and _near(size, sizes):
                # A rival may well have interviewed 1,000 people too, but hardly just 1,013.
                telling = source is not None or (size in sizes and size % 50 > 0)
                if self._distance(poll, part) <= (WEIGHTING if telling else ROUNDING):
                    return True
            elif (source is not None or not size) and self._distance(poll, part) <= ROUNDING:
                same_days = dated and (survey.day[part].min(), survey.day[part].max()) == (first, last)
                if source is not None or same_days:
                    return True
        return False

    def _sizes(self, rows: Rows) -> np.ndarray:
        """With and without those who name no party."""
        return np.array([rows.sum(), (rows & (self._survey.vote != MISSING)).sum()])

    def _sizes_of_parts(self, area: str | None) -> np.ndarray:
        return np.concatenate([self._sizes(part) for part in self._parts(self._in_area(area))])

    def _in_area(self, area: str | None) -> Rows:
        placement = self._data.placement
        if area is None:
            return np.ones(len(self._survey.area), bool)
        return np.isin(
            self._survey.area, placement.area_of_district[list(placement.race.election.districts_in(area))]
        )

    def _parts(self, rows: Rows) -> Iterator[Rows]:
        """What may have been published as one poll. Weeks are cut by the model, so they are not."""
        yield rows
        for coded in (self._survey.source, *[self._survey.period] * (self._span is None)):
            if len(coded.levels) > 1:
                yield from (rows & (coded.codes == level) for level in range(len(coded.levels)))

    def _distance(self, poll: Poll, rows: Rows) -> float:
        """The largest gap in a share, from the raw, weighted or likely voters' figures, whichever are nearest."""
        survey, roster = self._survey, self._data.placement.race.roster
        rows, columns = rows & (survey.vote != MISSING), roster.columns(survey.choices)
        named = {name: share for name, share in poll.shares.items() if name in columns and name != OTHERS}
        polled = np.bincount([columns[name] for name in named], list(named.values()), len(survey.choices))
        if not rows.any() or not polled.any():
            return np.inf
        weight, gaps = survey.weight[rows], []
        for weights in (np.ones(len(weight)), weight, weight * np.nan_to_num(survey.turnout[rows], nan=1)):
            votes = np.bincount(survey.vote[rows], weights, len(polled))[polled > 0] + 1e-9
            # Among the parties that both name, since a poll may count the undecided in its total.
            gaps.append(np.abs(votes / votes.sum() - polled[polled > 0] / polled.sum()).max())
        return float(min(gaps))


def _near(size: float, sizes: np.ndarray) -> bool:
    return bool((np.abs(sizes - size) <= SIZE_TOLERANCE * size).any())
