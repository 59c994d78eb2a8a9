"""Rows among polls that are none: averages, events, elections' results, and further questions of one poll."""

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import listed
from seatcast.reading.columns import Column
from seatcast.reading.groups import best_alike, first_alike, numbered
from seatcast.reading.headers import IGNORE, without_footnotes
from seatcast.reading.numbers import peek
from seatcast.reading.parties import Figures
from seatcast.reading.table import Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import AVERAGE, ELECTION_RESULT, ELECTION_WORD, POPULATIONS, population_of

LEAST_VOTERS = 1_000_000


def skip_what_is_no_poll(table: Table, found: dict[str, Column], columns: list[Column]) -> None:
    if pollster := found.get("pollster"):
        pollster.replace(pollster.each(without_footnotes).tolist())
        skip_totals(table, pollster)
        table.skip(pollster.matching(AVERAGE), "It is an average of other polls.")
        dated = pollster.matching(r"\b(19|20)\d\d\b") & pollster.each(
            lambda text: bool(ELECTION_WORD.search(text)), bool
        )
        result = (dated | pollster.matching(ELECTION_RESULT)) & ~_sampled(table, found)
        told = table.told(pollster) != ""
        table.skip(
            result & ~told & ~pollster.matching("poll|study|survey"),
            "It is an election's result, not a poll.",
        )
    if "party" not in found:
        table.skip(~np.any([column.has_value() for column in columns], axis=0), "It has no party's figure.")
    if len(columns) > 2:
        texts = [column.each(str) for column in columns[:3]]
        event = (
            (texts[0] == texts[1])
            & (texts[1] == texts[2])
            & columns[0].matching(r"\pL+ \pL+")
            & np.isnan(peek(columns[0]))
        )
        table.skip(event & columns[0].has_value(), "It is a remark across the parties' columns.")
    table.require_rows()


def _sampled(table: Table, found: dict[str, Column]) -> np.ndarray:
    """In place of a sample, an election has its voters."""
    column = found.get("sample_size")
    return column.has_value() & ~(peek(column) >= LEAST_VOTERS) if column else np.zeros(len(table), bool)


def ask_about_results(
    table: Table,
    found: dict[str, Column],
    election: Election,
    details: dict[str, np.ndarray],
    figures: Figures,
    first: np.ndarray,
) -> None:
    """An election's result has no sample, and a name of its own; and its day, figures or words give it away."""
    if (column := found.get("pollster")) is None:
        return
    polls, sampled = first == np.arange(len(table)), _sampled(table, found)
    once = np.bincount(column.codes[polls], minlength=len(column.texts))[column.codes] == 1
    days = details.get("end_date", np.full(len(table), None))
    previous = {party.id: party.previous_percent for party in election.parties}
    same = np.array(
        [previous.get(name) == value for name, value in zip(figures.names, figures.values, strict=True)], bool
    )
    telling = (
        np.array([day is not None and day in (election.date, election.previous_date) for day in days])
        & sampled.any()
        | (np.bincount(first[figures.rows], same, len(table)) > 2)
        | column.each(lambda text: bool(ELECTION_WORD.search(text)), bool) & sampled.any()
        | column.matching(r"\b(19|20)\d\d\b")
        | _is_average(figures, first)
        | (found["sample_size"].has_value() if "sample_size" in found else False)
    )
    exit = (details.get("kind", np.full(len(table), None)) == "exit") | column.matching("exit")
    told = table.told(column) != ""
    if (
        rows := polls & once & ~sampled & telling & ~exit & ~told & column.filled() & (polls.sum() > 1)
    ).any():
        names = [column.text(row) for row in np.flatnonzero(rows)[:100].tolist()]
        table.ask(
            table.place(int(rows.argmax()), column),
            f"{listed((repr(name[:60]) for name in names), 4)} may be an election's result, or an average. "
            "If it is a poll, give its sample size, or `label=TEXT:poll`.",
            skip=[table.entry(column, name) for name in names],
        )


def _is_average(figures: Figures, first: np.ndarray) -> np.ndarray:
    """By row: whether each of its poll's figures is the mean of the other polls', as far as rounding shows."""
    name, poll = numbered(figures.names)[1], first[figures.rows]
    values = np.nan_to_num(figures.values)
    means = (np.bincount(name, values)[name] - values) / (np.bincount(name)[name] - 1).clip(1)
    rounding = 0.051 if values.max(initial=0) > 1 else 0.00051
    differs = np.bincount(poll, abs(values - means) > rounding, len(first)) > 0
    return ~differs & (differs.sum() > 2)


def keep_one_question(
    table: Table,
    found: dict[str, Column],
    details: dict[str, np.ndarray],
    figures: Figures,
    first: np.ndarray,
) -> None:
    """Respondents count once: in the question that names the most parties, and is of the likeliest voters."""
    ranks = [
        column.each(lambda text: [*POPULATIONS, None].index(population_of(text)), int)
        for column in table.columns[:200]
        if column.mapped_to != IGNORE and len(column.texts) <= 8
    ]
    rank = next(
        (rank for rank in ranks if (rank < len(POPULATIONS)).mean() > 0.5 and len(set(rank.tolist())) > 1),
        None,
    )
    same = [
        details[field]
        for field in ("pollster", "start_date", "end_date", "area", "kind", "round")
        if field in details
    ]
    if column := found.get("poll_id"):
        same.append(np.where(column.filled(), column.codes, -1 - first))
    elif rank is None or not {"pollster", "end_date"} <= details.keys():
        return
    survey, rank = first_alike(*same), np.zeros(len(table), int) if rank is None else rank
    parties = np.bincount(first[figures.rows], figures.names != OTHERS, len(table)) * ~np.isin(
        first, first[table.bad]
    )
    order = np.lexsort((first, rank, -parties[first]))
    best = best_alike(survey, order)
    further = first != first[best] if column else rank != rank[best]
    table.set_aside(further, "It is a further question of a poll whose respondents count once.")
