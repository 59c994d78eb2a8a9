"""Columns that are not understood and that sort polls into kinds: subgroups, scenarios, questions or places."""

from collections import defaultdict

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.groups import constant_within, count_alike, first_alike, numbered
from seatcast.reading.headers import IGNORE, unknown_columns, words_of
from seatcast.reading.numbers import is_numeric
from seatcast.reading.parties import Figures
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import NATIONWIDE, NOT_A_PARTY, PROVENANCE, mentions

FAR_APART = 0.1
"""In one party's share, between polls that can hardly be of the same people and question."""
MOST_DAYS_APART = 45
MOST_KINDS, MOST_SEARCHED = 30, 60
_UNCLEAR = (
    "It may tell subgroups, scenarios, other questions or places from the headline polls. Choose rows with "
    "`where` or `skip`, or say what it is: `area` or `ignore`."
)


def ask_about_kinds(
    table: Table,
    found: dict[str, Column],
    details: dict[str, np.ndarray],
    figures: Figures,
    first: np.ndarray,
) -> None:
    """A kind is proposed to be left out if it shares its fieldwork with a likelier one, or its figures are far off."""
    polls = np.flatnonzero((first == np.arange(len(table))) & ~table.aside & ~table.bad)
    columns = unknown_columns(table)[:MOST_SEARCHED]
    columns = [column for column in columns if _may_sort(column, polls) and constant_within(first, column)]
    if not columns:
        return
    keys = [
        details[field] for field in ("pollster", "start_date", "end_date", "area", "kind") if field in details
    ]
    ids = [found["poll_id"].codes] if "poll_id" in found else []
    dated = "pollster" in details and "end_date" in details
    survey = first_alike(*keys, *ids)[polls] if dated else polls
    none = np.full(len(table), None)
    sizes = np.array([size or 0 for size in details.get("sample_size", none)[polls]])
    days = np.array([day.toordinal() if day else 0 for day in details.get("end_date", none)[polls]])
    # Polls of different areas are never next to each other in time.
    days += 10**7 * numbered(details.get("area", none)[polls])[1]
    shares = _shares(figures, first, polls)
    firms = numbered(details.get("pollster", none)[polls])[1]
    for column in columns:
        codes = column.codes[polls]
        ranked = _ranked(column, polls, sizes)
        odd = _outranked(codes, survey, ranked) | _far_off(codes, ranked, shares, days)
        of_the_firm = count_alike(firms, codes) == count_alike(firms) <= len(polls) / 2
        if odd:
            left_out, kept = (
                [column.texts[code].as_py() for code in ranked if (code in odd) == side]
                for side in (True, False)
            )
            # In a long table `skip` takes all the rows of that pollster and day.
            option, texts = (
                ("where", kept) if "party" in found or len(kept) <= len(left_out) else ("skip", left_out)
            )
            raise table.unclear(column, _UNCLEAR, **{option: [table.entry(column, text) for text in texts]})
        glosses = mentions(column.header, ("note", "notes")) or any(
            words_of(column.header).startswith(f"{words_of(one.header)} ") for one in found.values()
        )
        if len(ranked) <= MOST_KINDS and not (of_the_firm or glosses):
            table.ask(column, _UNCLEAR, column=[table.entry(column, IGNORE)])
    table.settle()


def _may_sort(column: Column, polls: np.ndarray) -> bool:
    return not (
        len(np.unique(np.where(column.has_value(), column.codes, -1)[polls])) < 2
        or is_numeric(column)
        or mentions(column.header, PROVENANCE)
        or NOT_A_PARTY.search(words_of(column.header))
        or (column.matching(r"^(http|\d+[-/.]\d+[-/.]\d)") | ~column.has_value()).all()
    )


def _shares(figures: Figures, first: np.ndarray, polls: np.ndarray) -> np.ndarray:
    """By poll, of the parties that are largest over all; NaN where one has no figure."""
    _, names = numbered(figures.names)
    largest = np.argsort(-np.bincount(names, figures.values))[:4]
    totals = np.bincount(first[figures.rows], figures.values, len(first))[polls].clip(1e-9)
    shares = np.array(
        [
            np.bincount(first[figures.rows], figures.values * (names == name), len(first))[polls]
            for name in largest
        ]
    ).reshape(len(largest), len(polls))
    return np.where(shares > 0, shares / totals, np.nan).T


def _ranked(column: Column, polls: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The headline comes first: national, most frequent, of the largest sample, and in the fewest words."""
    codes, texts = column.codes[polls], column.texts.to_pylist()
    times, respondents = np.bincount(codes), np.bincount(codes, sizes)
    national = set(column.codes[column.matching(NATIONWIDE)].tolist())
    return sorted(
        np.unique(codes).tolist(),
        key=lambda code: (
            code not in national,
            -times[code],
            -respondents[code],
            len(texts[code].split()),
            len(texts[code]),
        ),
    )


def _outranked(codes: np.ndarray, survey: np.ndarray, ranked: list[int]) -> set[int]:
    """The kinds that only ever come beside a likelier one of the same survey."""
    rank, by_survey = {code: place for place, code in enumerate(ranked)}, defaultdict(list)
    for code, own in zip(codes.tolist(), survey.tolist(), strict=True):
        by_survey[own].append(code)
    return set(ranked) - {min(own, key=rank.__getitem__) for own in by_survey.values()}


def _far_off(codes: np.ndarray, ranked: list[int], shares: np.ndarray, days: np.ndarray) -> set[int]:
    """The kinds whose polls are mostly far from the headline poll that is next to them in time."""
    if len(ranked) > MOST_KINDS:
        return set()
    headline = np.flatnonzero(codes == ranked[0])
    headline = headline[np.argsort(days[headline])]
    beside = headline[np.searchsorted(days[headline], days).clip(max=len(headline) - 1)]
    gaps = np.nan_to_num(abs(shares - shares[beside])).max(1, initial=0)
    far = (gaps > FAR_APART) & (abs(days - days[beside]) <= MOST_DAYS_APART)
    return {code for code in ranked if far[codes == code].mean() > 0.5}
