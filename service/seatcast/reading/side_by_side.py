"""Columns of a wide table that belong with a party's own: its votes last time, and its candidate's other lines."""

import re
from collections import Counter, defaultdict

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.headers import IGNORE, spelling
from seatcast.reading.layout import LEVEL, YEAR
from seatcast.reading.numbers import peek
from seatcast.reading.parties import Identify
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import PREVIOUS, VOTE_WORDS, mentions

LEAST_MATCHING = 0.8
"""Of a column's figures, for them to be the stored votes. Recounts change a few."""
_LAST_WORD = re.compile(r"(.*[^\s_(])[ _(]+([^\s_()]+)\)?")


def ask_about_earlier_votes(tally: Tally, identify: Identify) -> None:
    """Where each party has several columns, those of an earlier election are proposed to be left out."""
    table, kinds = tally.table, _kinds(tally, identify)
    earlier = _earlier_by_name(list(kinds)) or _earlier_by_votes(tally, identify, kinds)
    current = [kind for kind in kinds if kind not in earlier]
    # Under a header of several rows, the votes' own name settles it.
    named = [kind for kind in kinds if spelling(kind) in map(spelling, VOTE_WORDS)]
    if not (earlier and current) or (len(named) == 1 and named[0] in current and not _lacks_level(kinds)):
        return
    old = [column for kind in kinds if kind in earlier for column in kinds[kind]]
    entries = [table.entry(column, IGNORE) for column in old]
    if len(current) == 1:
        own = kinds[current[0]].items()
        entries += [table.entry(one, party) for one, party in own if party and not identify(one.header)]
    raise table.unclear(
        old[0], "Each party has several columns. Are these of an earlier election?", column=entries
    )


def _lacks_level(kinds: dict[str, dict[Column, str | None]]) -> bool:
    return any(LEVEL not in column.header for columns in kinds.values() for column in columns)


def _kinds(tally: Tally, identify: Identify) -> dict[str, dict[Column, str | None]]:
    """By what follows the party in the header, the columns and their parties."""
    kinds: dict[str, dict[Column, str | None]] = defaultdict(dict)
    turns: Counter[str] = Counter()
    for column in (one for one in tally.table.unread if not one.mapped_to):
        name, _, kind = column.header.partition(LEVEL)
        if not kind and (party := identify(name)):
            turns[party] += 1
            kind = f"#{turns[party]}"
        elif not kind and (words := _LAST_WORD.fullmatch(name[:300])):
            name, kind = words.groups()
        if kind:
            kinds[kind][column] = identify(name)
    return {kind: columns for kind, columns in kinds.items() if len(set(columns.values()) - {None}) > 1}


def _earlier_by_name(kinds: list[str]) -> set[str]:
    years = {kind: max(found) for kind in kinds if (found := YEAR.findall(kind))}
    return {kind for kind in kinds if mentions(kind, PREVIOUS)} | {
        kind for kind, year in years.items() if year < max(years.values())
    }


def _earlier_by_votes(
    tally: Tally, identify: Identify, kinds: dict[str, dict[Column, str | None]]
) -> set[str]:
    """Those that hold the stored votes, if another holds votes too, or nothing yet."""
    chosen = any(one.mapped_to == IGNORE and identify(one.header) for one in tally.table.columns)
    if chosen or not tally.is_results or len(kinds) < 2:
        return set()
    stored = {district.id: district.votes for district in tally.election.districts}
    earlier, rivals = set(), False
    for kind, columns in kinds.items():
        parties = {column: party for column, party in columns.items() if party}
        figures = np.nan_to_num([peek(column) for column in parties])
        before = np.array(
            [[stored.get(id, {}).get(party, 0) for id in tally.ids] for party in parties.values()]
        )
        if before.any() and (figures == before)[before > 0].mean() >= LEAST_MATCHING:
            earlier.add(kind)
        else:
            rivals |= figures.max() > 100 or not figures.any()
    return earlier if rivals else set()


def ask_about_lines(tally: Tally, identify: Identify, parties: list[Column], strangers: list[Column]) -> None:
    """A name that heads one declared party's column and some unknown ones is a candidate on several lines."""

    def people(column: Column) -> set[str]:
        names = column.levels if len(column.levels) > 1 else re.findall(r"^(.+?) ?\(", column.header[:300])
        return {name for name in names if not identify(name)}

    declared = [column for column in parties if tally.election.declares(column.read_as or "")]
    stands_for = defaultdict(set)
    for column in declared if tally.single_seats and len(declared) > 1 else ():
        for person in people(column):
            stands_for[person].add(column.read_as or "")
    for column in strangers:
        for person in sorted(people(column)):
            if len(stands_for[person]) == 1:
                [party] = stands_for[person]
                message = f"{person[:60]!r} heads it, and {party}'s column too. Is it another line of that candidate?"
                tally.table.ask(column, message, column=[tally.table.entry(column, party)])
                break
    tally.table.settle()
