"""Laying new results over the stored ones. A feed's votes and an editor's calls do not undo each other."""

from __future__ import annotations

import datetime
from typing import TYPE_CHECKING

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.evidence import now
from seatcast.engine.resolved.results import read_results
from seatcast.features.doubts import places
from seatcast.features.doubts.results import Review, review
from seatcast.features.elections import store as elections
from seatcast.features.forecasts.timing import is_before_results, with_current_ids
from seatcast.features.uploads.rounds import laid_over_by_round
from seatcast.platform import parquet

if TYPE_CHECKING:
    import pandas as pd
    from sqlalchemy.orm import Session

    from seatcast.features.elections.rows import ElectionRow
    from seatcast.features.tables.rows import TableRow

PLACE = ["district", "constituency"]
# A report from the future would stand against every true one. Until the election names its zone, a local time
# that is read as UTC may be 14 hours ahead.
MOST_HOURS_AHEAD, WIDEST_ZONE_HOURS = 1, 14
REHEARSE = "To rehearse, use PUT /v1/elections/{id}/rehearsal."


def check_results(election: Election, table: pd.DataFrame) -> None:
    read_results(election, table)


def receive_results(
    db: Session, row: ElectionRow, stored: TableRow | None, table: pd.DataFrame, *, patch: bool, hold: bool
) -> tuple[pd.DataFrame, Review]:
    """The whole table as it is to be stored, with what is in doubt. The election must be locked."""
    election, before = elections.definition(row), {}
    table, notes = admit_results(row, election, table)
    sent = _places(table).str.removesuffix("\n").unique().tolist()
    if election.rule.transfers_votes and not (stored and patch):
        table = laid_over_by_round(election, None, table)[0]
    if stored:
        before = places.split(election, old := parquet.decode(stored.parquet))
        if not row.rehearsal_of:
            # A time that was stored before such times were refused must not stand against every true one.
            old = old.assign(reported_at=old["reported_at"].mask(old["reported_at"] > _latest_time(election)))
        if patch:
            table, more = patch_results(election, old, stored.created_at, table)
            notes += more
        elif hold and row.holds_doubts and not row.rehearsal_of and table["reported_at"].notna().any():
            table, more = put_results(election, old, table)
            notes += more
    judged = review(db, row, before, places.split(election, table), sent, patch=patch, hold=hold)
    return table, Review(judged.doubts, notes + judged.notes)


def admit_results(
    row: ElectionRow, election: Election, table: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The table as it is to be stored, and notes for the report."""
    if row.rehearsal_of:
        return table, []
    if (ahead := table[table["reported_at"] > _latest_time(election)]).size:
        raise InvalidInput(
            "results.reported_at",
            f"{ahead['district'].iloc[0]} is reported at {ahead['reported_at'].iloc[0]:%Y-%m-%d %H:%M} UTC, which "
            f"is in the future. Check the date, and the election's `timezone`. {REHEARSE}",
        )
    table = _dated(election, table, now())
    early = any(is_before_results(election, time) for time in table["reported_at"].dropna().nsmallest(1))
    note = f"Results dated before election day are never published, unless `results_from` allows. {REHEARSE}"
    return table, [note] * early


def _latest_time(election: Election) -> datetime.datetime:
    return now() + datetime.timedelta(
        hours=MOST_HOURS_AHEAD + (0 if election.timezone else WIDEST_ZONE_HOURS)
    )


def patch_results(
    election: Election, stored: pd.DataFrame, stored_at: datetime.datetime, new: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    stored = _dated(election, with_current_ids(election, stored), stored_at)
    named = stored["district"].isin(new["district"])
    others, stored = stored[~named], stored[named]
    if not is_before_results(election, now()):
        # A rehearsal's leftovers must not lend a real report their time or their call.
        times = stored["reported_at"]
        early = times.isin([time for time in times.dropna().unique() if is_before_results(election, time)])
        stored = stored[~(early & _among(stored, new))]
    if election.rule.transfers_votes:
        stored, notes = laid_over_by_round(election, stored, new)
        return _joined(others, stored), notes
    parts, late = _without_late_reports(stored, new)
    notes = [f"A newer report stands for {listed(late)}, so this one is left out."] * bool(late)
    for part in parts:
        notes += _dropped_candidates(stored, part)
        stored = laid_over(stored, part)
    return _joined(others, stored), notes


def put_results(
    election: Election, stored: pd.DataFrame, new: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """A table that arrives late leaves the newer reports standing, also of places that it does not have yet."""
    stored = with_current_ids(election, stored)
    stored = stored[stored["district"].isin([district.id for district in election.districts])]
    counted = _newest(stored[stored["counted_percent"] > 0], stored)
    sent = _newest(new[new["counted_percent"] > 0], stored)
    if not (sent < counted).any():
        return new, []
    lacking = ~_among(stored, new[new["counted_percent"] > 0])
    newer = stored[(sent < counted) | (lacking & (counted > new["reported_at"].max()))]
    note = f"A newer report stands for {listed(newer['district'].unique())}. To go back, give `hold=false`."
    return _joined(new[~_among(new, newer)], newer), [note]


def _joined(*parts: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    table = pd.concat(parts, ignore_index=True)
    return table.assign(called=table["called"].eq(True)) if "called" in table else table


def _newest(rows: pd.DataFrame, of: pd.DataFrame) -> pd.Series:
    """For each row of `of`, the last time of its place among `rows`."""
    times = rows["reported_at"].groupby(_places(rows)).max()
    return times.reindex(_places(of)).set_axis(of.index)


def _dated(election: Election, table: pd.DataFrame, arrived: datetime.datetime) -> pd.DataFrame:
    """Results with no time are of election day, unless they arrived before it."""
    if election.date is None or election.day(arrived) >= election.date:
        return table
    return table.assign(reported_at=table["reported_at"].fillna(arrived))


def _without_late_reports(stored: pd.DataFrame, new: pd.DataFrame) -> tuple[list[pd.DataFrame], list[str]]:
    """The parts of `new` that are news, and the districts with a newer report. Votes and calls age apart."""
    counted, sent = _newest(stored[stored["counted_percent"] > 0], new), _newest(new, new)
    late_votes = sent < counted
    # A correction with no time takes that of the report that it corrects, and so stands against older ones.
    new = new.assign(reported_at=new["reported_at"].fillna(counted))
    if "called" not in new:
        parts, late = [new[~late_votes]], late_votes
    else:
        settled = stored.get("called", False) | (stored["counted_percent"] == 100)
        late_call, counting = (
            sent < _newest(stored[settled], new),
            _among(new, new[new["counted_percent"] > 0]),
        )
        calls = new[late_votes & ~late_call].assign(votes=0.0, counted_percent=0.0)
        votes = new[late_call & ~late_votes & counting].drop(columns="called")
        parts, late = (
            [new[~late_votes & ~late_call], calls, votes],
            (late_votes & counting) | (late_call & ~counting),
        )
    return [part for part in parts if len(part)], new["district"][late].unique().tolist()


def laid_over(stored: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Each district or constituency that `new` names gets its votes, its calls or both replaced."""
    import pandas as pd

    speaks_of_calls = "called" in new
    stored, new = (table if "called" in table else table.assign(called=False) for table in (stored, new))
    named, counting = _among(stored, new), new[new["counted_percent"] > 0]
    if speaks_of_calls:
        kept_votes = stored[named & ~_among(stored, counting) & (stored["counted_percent"] > 0)]
        calls = new[new["called"] & ~_among(new, counting)]
        votes = pd.concat([kept_votes.assign(called=False), new[_among(new, counting)]])
    else:
        declared = _among(stored, new[new["counted_percent"] == 100])
        calls, votes = stored[named & stored["called"] & ~declared], new
    return pd.concat([stored[~named], _with_calls(votes, calls)], ignore_index=True)


def _dropped_candidates(stored: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """A note on those who lose their votes, in case a correction of one row was meant."""
    replaced = stored[_among(stored, new[new["counted_percent"] > 0]) & (stored["votes"] > 0)]
    before, after = (set(zip(rows["district"], rows["party"], strict=True)) for rows in (replaced, new))
    gone = [f"{party} in {district}" for district, party in sorted(before - after)]
    note = f"A district's rows are replaced together, so these now have no votes: {listed(gone)}."
    return [note] if gone else []


def _places(rows: pd.DataFrame) -> pd.Series:
    return rows["district"] + "\n" + rows["constituency"].fillna("")


def _among(table: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    return _places(table).isin(_places(others))


def _with_calls(votes: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    if calls.empty:
        return votes
    calls = calls.sort_values("reported_at", na_position="first").drop_duplicates(PLACE, keep="last")
    rows = pd.concat([votes, calls.assign(votes=0.0, counted_percent=0.0)], ignore_index=True)
    # A call joins the place's newest report, as a newer one without it would withdraw it.
    newest = rows.groupby(PLACE, dropna=False)["reported_at"].transform("max")
    rows["reported_at"] = rows["reported_at"].where(rows.index < len(votes), newest)
    merged = rows.groupby([*PLACE, "party", "reported_at"], sort=False, dropna=False, as_index=False).max()
    return merged[rows.columns]
