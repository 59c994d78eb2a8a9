"""Tables that can be read, but only by taking them to mean something unlikely."""

import re
from collections import defaultdict
from difflib import get_close_matches

import numpy as np

from seatcast.engine.election import Election
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.columns import Column
from seatcast.reading.headers import IGNORE, ignores_the_rest, words_of
from seatcast.reading.parties import Figures, Identify
from seatcast.reading.table import Table

_PROGRESS = re.compile(
    r"\b(reporting|counted|precincts?|polls|boxes|status|declared|final|completed?|progress)\b"
)
_FINISHED = r"^(y|yes|true|1|final|declared|complete|completed|official|certified|100(\.0+)? ?%?)$"
# `electors` may be years old, so only a wide excess is impossible.
MOST_VOTES_AN_ELECTOR = 2
# Short names, such as CPI and CPIM, are alike without being misspelt.
SHORTEST_MISSPELLING = 6


def refuse_unread_embargo(table: Table) -> None:
    for column in table.unread:
        if "embargo" in column.header.casefold() and column.filled().any():
            raise InvalidInput(
                table.label(column),
                f"An embargo is the poll's `published` date. Give `column={column.letter}:published`, "
                f"or `column={column.letter}:{IGNORE}` if it has ended.",
            )


def set_progress_aside(table: Table, identify: Identify) -> list[Column]:
    """The columns, such as `Status`, that seem to say how far the count has come. A party may be `Progress`."""
    columns = [
        column
        for column in ([] if ignores_the_rest(table) else table.unread)
        if _PROGRESS.search(words_of(column.header)) and not (column.mapped_to or identify(column.name))
    ]
    for column in columns:
        column.note = "Not used: it marks no count as unfinished."
    return columns


def refuse_unfinished(table: Table, progress: list[Column], first: np.ndarray, voted: np.ndarray) -> None:
    """With no `counted_percent` every report with votes is declared, which these columns may contradict."""
    for column in progress:
        finished = column.matching(_FINISHED)
        unmarked = finished.any() and (voted & ~np.isin(first, first[finished])).any()
        if unmarked or (column.filled() & ~finished).any():
            raise InvalidInput(
                table.label(column),
                "This seems to say how far the count has come, and without that every row passes for declared. Add "
                f"`counted_percent`, from 0 to 100, or give `column={column.letter}:{IGNORE}`.",
            )


def fault_unlikely_results(
    table: Table,
    election: Election,
    ids: np.ndarray,
    first: np.ndarray,
    figures: Figures,
    counted: np.ndarray,
) -> None:
    """`ids`, `first` and `counted` are by row: its district, its report's first row, and the percent counted."""
    reports: dict[int, dict[str, float]] = defaultdict(dict)
    for row, name, count in figures.entries(~table.bad):
        reports[first[row]][name] = count if count > 0 else 0
    districts = {district.id: district for district in election.districts}
    known = {*election.party_ids, *election.voted_names}
    thin = []
    for row, votes in reports.items():
        if (district := districts.get(ids[row])) is None or not (total := sum(votes.values())):
            continue
        previous, leader = sum(district.votes.values()), max(votes, key=votes.__getitem__)
        each = district.seats if election.rule.biproportional else 1
        if district.electors and total > MOST_VOTES_AN_ELECTOR * each * district.electors:
            fault = (
                f"{district.id} has {total:,.0f} votes, but {district.electors:,.0f} `electors`. Correct one."
            )
        elif counted.max() <= 1 and counted[row] and not table.options.unit and total > previous / 5 > 200:
            fault = f"{total:,.0f} votes are many for {counted[row]:g}% counted. Give `unit=fraction` or `percent`."
        elif leader not in known and (meant := _misspelling_of(leader, election, votes)):
            fault = f"{leader!r} leads, and is much like {meant!r}. Correct it, or declare it as an alias or a party."
        else:
            if counted[row] == 100 and total < previous / 10 and not district.constituencies:
                thin.append(district.id)
            continue
        table.fault(np.array([row]), None, fault)
    if thin:
        table.notes.append(
            f"These are declared with under a tenth of their previous votes: {listed(thin)}. "
            "If they are partly counted, give `counted_percent`; if these are shares, give votes."
        )


def _misspelling_of(name: str, election: Election, standing: dict[str, float]) -> str | None:
    absent = [label for p in election.parties if p.id not in standing for label in (p.id, p.name) if label]
    close = get_close_matches(name, absent, 1, 0.85) if len(name) >= SHORTEST_MISSPELLING else None
    return close[0] if close else None
