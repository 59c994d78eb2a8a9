"""Laying new results over the stored ones. A feed's votes and an editor's calls do not undo each other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seatcast.engine.errors import listed

if TYPE_CHECKING:
    import pandas as pd

PLACE = ["district", "constituency"]


def patch_results(stored: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    return laid_over(stored, new), _dropped_candidates(stored, new)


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


def _among(table: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    def places(rows: pd.DataFrame) -> pd.Series:
        return rows["district"] + "\n" + rows["constituency"].fillna("")

    return places(table).isin(places(others))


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
