"""When a forecast stands, and which results and outside estimates it may use by then."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import TYPE_CHECKING

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate, in_terms_of
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.evidence import Embargoable, embargo_ends, end_of, now, polling_day

if TYPE_CHECKING:
    import pandas as pd

LONGEST_BETWEEN_ROUNDS = datetime.timedelta(days=60)
SECOND = datetime.timedelta(seconds=1)


def default_as_of(
    election: Election,
    polls: Sequence[Poll],
    results: pd.DataFrame | None = None,
    rehearsal: bool = False,
    estimates: Sequence[OutsideEstimate] = (),
) -> datetime.date:
    """Today or, once the last polling day is past, the first day that shows all results and exit polls."""
    day = today = election.day(now())
    # A campaign that lies wholly ahead is made up, and stands on the day of its last poll.
    if polls and all((poll.end_date or today) > today for poll in polls):
        day = max(election.day(poll.published or poll.end_date or today) for poll in polls)
    if day < (election.date or day) and not rehearsal:
        return day
    published = [poll.published for poll in polls if poll.kind == "exit"] + [
        one.published for one in estimates
    ]
    # The campaign goes on between two rounds.
    if (last_day := polling_day(election, 2)) != election.date:
        published += [poll.published or poll.end_date for poll in polls if poll.round == 2]
        published.append(min(last_day or (election.date or today) + LONGEST_BETWEEN_ROUNDS, today))
    exits = map(election.day, filter(None, published))
    times = () if results is None else results["reported_at"].dropna().nlargest(1)
    return max(
        election.date or day,
        *(one for one in exits if one <= today),
        *map(election.day, times),
        datetime.date.min,
    )


def short_of_embargoes(
    election: Election, polls: Sequence[Embargoable], as_of: datetime.date
) -> datetime.date:
    """Today stands for the day so far: it ends before an embargo that is yet to end in it."""
    ends = embargo_ends(election, polls)
    if ends and as_of == election.day(now()) == election.day(ends[0]):
        return (ends[0] - SECOND).astimezone(election.zone)
    return as_of


def screen_estimates(
    election: Election, estimates: Sequence[OutsideEstimate], as_of: datetime.date
) -> tuple[tuple[OutsideEstimate, ...], tuple[Notice, ...]]:
    """Those known by `as_of` that still fit the election, in its terms, and warnings about the rest."""
    used, warnings = [], []
    for estimate in estimates:
        if not estimate.published or election.instant(estimate.published) <= end_of(election, as_of):
            try:
                used.append(in_terms_of(election, estimate))
            except InvalidInput as error:
                warnings.append(notice("estimate_no_longer_fits", source=estimate.source, field=error.field))
        elif not embargo_ends(election, [estimate]):
            warnings.append(notice("estimate_published_later", source=estimate.source))
        # Warnings can become public, and an estimate under embargo must not, even by name.
        elif (held := notice("estimates_under_embargo")) not in warnings:
            warnings.append(held)
    return tuple(used), tuple(warnings)


def screen_results(
    election: Election, results: pd.DataFrame, as_of: datetime.date, rehearsal: bool
) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows known by `as_of`, under today's district ids, and warnings about the rest."""
    results, day = with_current_ids(election, results), election.day(as_of)
    times = results["reported_at"]
    strange = ~results["district"].isin([district.id for district in election.districts])
    early = times.isin([time for time in times.dropna().unique() if is_before_results(election, time)])
    early &= not rehearsal
    # Results with no time are of election day.
    late = (times > end_of(election, as_of)) | (times.isna() & (day < (election.date or day)))
    if "round" in results:
        late |= times.isna() & (results["round"].fillna(1) > 1) & (day < (polling_day(election, 2) or day))
    left_out = [
        (strange, notice("results_of_unknown_districts", districts=results["district"][strange].unique())),
        (early, notice("results_too_early", rows=early.sum())),
        (late, notice("results_known_later", rows=late.sum(), day=day)),
    ]
    return results[~(strange | early | late)], tuple(warning for rows, warning in left_out if rows.any())


def is_before_results(election: Election, when: datetime.date) -> bool:
    """Whether a result of that day or time can only be made up."""
    first = election.results_from or election.date
    return first is not None and election.day(when) < first


def with_current_ids(election: Election, results: pd.DataFrame) -> pd.DataFrame:
    ids = {name: election.district_id(name) or name for name in results["district"].unique()}
    return results.assign(district=results["district"].map(ids).astype("str"))
