"""Words that may say how far a count has come: in a column that is not understood, a title or a note."""

import re
from typing import Any

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.headers import IGNORE, without_footnotes
from seatcast.reading.numbers import is_numeric
from seatcast.reading.progress import (
    ALL_UNITS,
    COUNTED,
    FAR_SHORT,
    MOST_UNFINISHED,
    OUTSTANDING,
    STATUS,
    UNITS,
)
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import FINISHED, OFFICE, PROVENANCE, mentions, speaks_of_progress

SHORT, NEARLY_ALL = 0.75, 0.92
"""With less than the first share of its expected votes, a count may well be unfinished; with the second, hardly."""
LEAST_GAP = 0.1
"""Between the shares of their expected votes that finished and unfinished counts have."""
MOST_STATUSES, FEW_REPORTS = 4, 12
_SHARE = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d+)?) ?%|(?<![\d/])(\d+)(?:/| [^\W\d]{2,3} )(\d+)(?![\d/])")


def ask(tally: Tally, about: Column | str, meanings: dict[Column | str, str], **proposal: Any) -> None:
    """`meanings` are proposed for columns, and for the labels of rows."""
    for subject, meaning in meanings.items():
        if isinstance(subject, str):
            proposal.setdefault("label", []).append(f"{subject}:{meaning}")
        else:
            proposal.setdefault("column", []).append(tally.table.entry(subject, meaning))
    tally.table.ask(
        about,
        "This may say how far the count has come, and without that every row passes for declared. Say what it "
        f"is: `{COUNTED}`, `{UNITS}` beside `{ALL_UNITS}`, `{OUTSTANDING}`, `{STATUS}` or `{IGNORE}`. "
        "If it tells contests apart, choose one with `where`.",
        **proposal,
    )


def ask_about_statuses(tally: Tally, columns: list[Column], rows: np.ndarray, seen: np.ndarray) -> None:
    """Any text that a report has may be its status. `seen` is the share of the expected votes in each of `rows`."""
    unclear = [one for one in columns if not _is_harmless(tally, one, rows)]
    if status := next((one for one in unclear if _is_telling(tally, one, rows, seen)), None):
        propose_status(tally, status, rows, seen)
    for column in () if status else unclear:
        if mentions(column.header, OFFICE):
            message = f"It names the contest {column.text(rows[0])[:60]!r}. Are these rows of this election?"
            tally.table.ask(column, message, column=[tally.table.entry(column, IGNORE)])
        else:
            ask(tally, column, {column: IGNORE})


def propose_status(tally: Tally, column: Column, rows: np.ndarray, seen: np.ndarray) -> None:
    """A text is proposed as final only if its counts are full, and clearly fuller than another's."""
    groups = _by_text(tally, column, rows, seen) if not is_numeric(column) else {}
    least = max(NEARLY_ALL, min(map(np.median, groups.values()), default=0) + LEAST_GAP)
    full = [text for text, own in groups.items() if np.median(own) >= least and own.min() >= SHORT]
    final = [text for text in full if text and not re.match(FINISHED, text, re.I)]
    unknown = len(full) < MOST_STATUSES and not column.matching(FINISHED).any()
    ask(
        tally,
        column,
        {column: OUTSTANDING if full == [""] else STATUS, **dict.fromkeys(final * unknown, STATUS)},
    )


def says_finished(tally: Tally, column: Column, rows: np.ndarray) -> bool:
    finished = column.matching(FINISHED)
    denied = column.filled() & ~finished & np.isin(tally.part, rows)
    return bool(np.isin(rows, tally.part[finished]).all() and not denied.any())


def _by_text(tally: Tally, column: Column, rows: np.ndarray, seen: np.ndarray) -> dict[str, np.ndarray]:
    texts, filled = np.full(len(tally.table), "", object), column.filled()
    texts[tally.part[filled]] = column.each(str)[filled]
    groups: dict[str, list[float]] = {}
    for text, share in zip(texts[rows], seen.tolist(), strict=True):
        if not np.isnan(share):
            groups.setdefault(text, []).append(share)
    return {text: np.array(shares) for text, shares in groups.items()}


def _is_harmless(tally: Tally, column: Column, rows: np.ndarray) -> bool:
    """Whether it holds names of parties or places, times, links, or a name for each of many reports."""
    election, texts = tally.election, [text for text in column.texts[:200].to_pylist() if text]
    return (
        mentions(column.header, PROVENANCE)
        or says_finished(tally, column, rows)
        or len(column.texts) >= max(0.9 * len(rows), 2 * MOST_STATUSES)
        or bool((column.matching(r"^(http|\d+[-/.:]\d)") | ~column.has_value()).all())
        or all(election.identify(text) or election.area_id(text) for text in texts)
    )


def _is_telling(tally: Tally, column: Column, rows: np.ndarray, seen: np.ndarray) -> bool:
    """Whether some of its texts say final, or go with a shortfall. Among many reports, a kind of place has none."""
    if (column.matching(FINISHED) & column.matching(r"\pL{5}")).any():
        return True
    if mentions(column.header, OFFICE):
        return False
    shares = [np.median(own) for own in _by_text(tally, column, rows, seen).values()]
    if not shares or len(shares) > MOST_STATUSES:
        return bool((seen < SHORT).mean() > 0.25)
    parted = len(shares) == 1 or len(rows) < FEW_REPORTS or np.ptp(shares) > LEAST_GAP
    return bool(min(shares) < NEARLY_ALL and parted)


def ask_about_remarks(tally: Tally, rows: np.ndarray, seen: np.ndarray) -> None:
    """A title or a note is asked about if it gives a share of the count, or the votes fall short."""
    table, known = tally.table, ~np.isnan(seen)
    usual = float(np.median(seen[known])) if known.any() else np.nan
    district = tally.found.get("district")
    marked = district.each(lambda text: text != without_footnotes(text), bool)[rows] if district else False
    shares = {
        remark: share
        for remark in table.remarks
        if (share := _share_in(remark)) and not mentions(remark, ("turnout",))
        if speaks_of_progress(remark) or abs(np.log(usual / share)) < abs(np.log(usual)) - LEAST_GAP
    }
    if shares:
        remark = min(shares, key=shares.__getitem__)
        share = shares[remark]
    elif table.remarks and (usual < FAR_SHORT or (marked & (seen < SHORT)).any()):
        remark, share = table.remarks[-1], min(usual, MOST_UNFINISHED)
    else:
        return
    if share < 1:
        table.ask(
            COUNTED,
            f"{remark[:100]!r} may say that the count is unfinished, and no column says how far it has come. "
            f"Give `{COUNTED}` for all the rows; 100 if they are declared.",
            counted_percent=max(int(1000 * share + 1e-6) / 10, 0.1),
        )


def _share_in(text: str) -> float | None:
    """Of `30%`, `12/40` or `12 of 40`."""
    for percent, done, of in _SHARE.findall(text):
        share = float(percent.replace(",", ".")) / 100 if percent else int(done) / max(int(of), 1)
        # A day and its year, or two years, are no share.
        if 0 < share <= 1 and not re.fullmatch(r"20\d\d", of):
            return share
    return None
