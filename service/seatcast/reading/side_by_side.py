"""A party's several figures: votes and shares, this election and the last, each way of voting and their total."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import permutations

import numpy as np

from seatcast.reading.columns import Column
from seatcast.reading.headers import IGNORE, headers_seen, spelling
from seatcast.reading.layout import LEVEL, YEAR
from seatcast.reading.numbers import is_numeric, peek
from seatcast.reading.parties import Identify
from seatcast.reading.sums import are_parts, find_totals
from seatcast.reading.table import Table
from seatcast.reading.tally import Tally
from seatcast.reading.vocabulary import PREVIOUS, VOTE_WORDS, mentions

Kinds = dict[str, dict[Column, str]]
"""By what follows the party in the header, the columns and whose they are."""
LEAST_MATCHING = 0.8
"""Of a column's figures, for them to be the stored votes. Recounts change a few."""
MOST_SEARCHED = 40
ANOTHER_IS_READ = "Another column of this party is read instead."
_LAST_WORD = re.compile(r"(.*[^\s_(])[ _(]+([^\s_()]+)\)?")


def _likeliest(
    tally: Tally, rows: np.ndarray, names: list[str], figures: np.ndarray, stored: Collection[str] = ()
) -> list[int]:
    """Which of the `figures` (kind, cell) are the votes: one kind, or several to add up. A cell is in `rows`."""
    report = tally.report[rows]
    latest = max((year for name in names for year in YEAR.findall(name)), default="")
    totals = [total.name for total in find_totals(np.zeros(min(len(rows), 500)), figures[:, :500].T)]
    sums = np.array([np.bincount(report, values) for values in figures])
    shares = figures / sums[:, report].clip(1e-9)
    earlier = [
        mentions(name, (*PREVIOUS, "id")) or max(YEAR.findall(name), default=latest) < latest
        for name in names
    ]
    earlier = earlier if any(earlier) else [name in stored for name in names]
    small = np.array(list(map(_are_no_votes, figures)))

    def merit(kind: int) -> tuple[object, ...]:
        name, values = names[kind], figures[kind]
        whole = bool((values == values.round()).all() and values.any() and not small[kind])
        # Votes are often given a second time, as shares.
        echoed = whole and (np.median(abs(shares[small] - shares[kind])[:, values > 0], axis=1) < 0.001).any()
        # A precinct's total is the same on each party's row.
        steps = (np.diff(values) != 0)[(np.diff(report) == 0) & (values[1:] > 0)]
        varies = (steps.any(), 2 * steps.sum() > len(steps)) if len(steps) else (True, True)
        named = spelling(name) in map(spelling, VOTE_WORDS), mentions(name, VOTE_WORDS)
        return varies, not earlier[kind], whole, not small[kind], kind in totals, named, bool(echoed)

    merits = list(map(merit, range(len(names))))
    best = [kind for kind, own in enumerate(merits) if own == max(merits)]
    # A name that another extends, as `E-votes` does `Votes`, is the whole.
    nested = any(spelling(names[one]) in spelling(names[other]) for one, other in permutations(best, 2))
    if not nested and are_parts(sums[best][:, np.unique(report)], tally.expected_so_far[np.unique(report)]):
        return best
    # A part of the votes is much smaller, and the last election's come later.
    return [kind for kind in best if 2 * sums[kind].sum() >= sums[best].sum(axis=1).max()][:1]


def _are_no_votes(figures: np.ndarray) -> bool:
    """They look like shares, seats or changes. Votes may be all 0 so far."""
    return bool(figures.min() < 0 or 0 < figures.max() <= 100)


def ask_for_votes(tally: Tally) -> None:
    """For a long table in which no header says `votes`, or the column that does is empty."""
    table, given = tally.table, tally.found.get("votes")
    if given and (given.mapped_to or np.nansum(peek(given))):
        return
    columns = [
        one for one in table.unexplained[:MOST_SEARCHED] if is_numeric(one) and not (peek(one) < 0).any()
    ]
    rows = np.argsort(tally.report, kind="stable")
    before = _stored_votes(tally, rows, tally.found["party"].each(tally.election.identify)[rows])
    figures = {one: np.nan_to_num(peek(one))[rows] for one in (*filter(None, [given]), *columns)}
    stored = [one for one, values in figures.items() if _hold(values, before)]
    if given:
        columns = [one for one in columns if mentions(one.header, VOTE_WORDS) and not YEAR.search(one.header)]
        columns = [given, *(one for one in columns if one not in stored)]
    # Of columns that are otherwise alike, the first is taken.
    columns.sort(key=stored.__contains__)
    names, cells = [one.header for one in columns], np.array([figures[one] for one in columns])
    best = [columns[kind] for kind in _likeliest(tally, rows, names, cells)] if columns else []
    if given not in best:
        raise table.unclear(
            "votes",
            "The table has a row for each party, but no `votes`. Say which columns hold them with "
            "`column=HEADER:votes`; for constituencies won, give `column=HEADER:constituency_seats`."
            + headers_seen(table),
            **({"column": [table.entry(column, "votes") for column in best]} if best else {}),
        )


def choose_votes(tally: Tally, identify: Identify) -> None:
    """For a wide table in which each party has several columns."""
    table, kinds = tally.table, _kinds(tally.table, identify)
    if len(kinds) < 2:
        return
    owners = list(dict.fromkeys(owner for columns in kinds.values() for owner in columns.values()))
    owners = [owner for owner in owners if tally.election.declares(owner)] or owners
    rows = np.argsort(tally.report, kind="stable")[: 100_000 // len(owners)]
    grids = {kind: np.zeros((len(rows), len(owners))) for kind in list(kinds)[:MOST_SEARCHED]}
    for kind, grid in grids.items():
        for column, owner in kinds[kind].items():
            if owner in owners:
                grid[:, owners.index(owner)] = np.nan_to_num(peek(column))[rows]
    names = list(grids)
    if not tally.single_seats and all(LEVEL in name for name in names):
        # Of two votes, the lists' is the second.
        votes = [name.partition(LEVEL)[0] for name in names]
        names.sort(key=lambda name: -votes.index(name.partition(LEVEL)[0]))
    figures = np.array([grids[name].ravel() for name in names])
    before = _stored_votes(tally, rows.repeat(len(owners)), np.tile(np.array(owners, object), len(rows)))
    like_votes = [name for name in names if not _are_no_votes(grids[name])]
    stored = [name for name in like_votes if len(like_votes) > 1 and _hold(grids[name].ravel(), before)]
    best = [names[kind] for kind in _likeliest(tally, rows.repeat(len(owners)), names, figures, stored)]
    _keep(table, identify, kinds, best, best in (like_votes, _named(kinds, VOTE_WORDS)))


def choose_shares(table: Table, identify: Identify) -> None:
    """The same for polls, whose header of several rows may give each party its seats too."""
    kinds, wanted = _kinds(table, identify), ("%", "share")
    kinds = {kind: columns for kind, columns in kinds.items() if any(LEVEL in one.header for one in columns)}

    def merit(kind: str) -> tuple[object, ...]:
        return mentions(kind, wanted), np.count_nonzero(np.nan_to_num([peek(one) for one in kinds[kind]]))

    if len(kinds) > 1:
        named = _named(kinds, wanted)
        _keep(table, identify, kinds, [max(named or kinds, key=merit)], len(named) == 1)


def _named(kinds: Kinds, wanted: tuple[str, ...]) -> list[str]:
    return [kind for kind in kinds if spelling(kind) in map(spelling, wanted)]


def _kinds(table: Table, identify: Identify) -> Kinds:
    """A column with only the party's name is of the kind `#1`, and a second such of `#2`. These come first."""
    bare: Kinds = defaultdict(dict)
    worded: Kinds = defaultdict(dict)
    turns, headers = Counter[str](), Counter(column.header for column in table.columns)
    for column in table.unexplained:
        if LEVEL not in column.header and column.has_value().any() and not is_numeric(column):
            continue
        name, _, kind = column.header.partition(LEVEL)
        if kind:
            worded[kind][column] = identify(name) or name
        elif identify(name) or headers[name] > 1:
            turns[owner := identify(name) or name] += 1
            bare[f"#{turns[owner]}"][column] = owner
        elif words := _LAST_WORD.fullmatch(name[:300]):
            worded[words[2]][column] = identify(words[1]) or words[1]
    kinds = {
        kind: columns
        for kind, columns in (bare | worded).items()
        for parties in [set(map(identify, columns.values())) - {None}]
        if len(parties) > 1 or (all(LEVEL in one.header for one in columns) and (parties or len(columns) > 1))
    }
    times = Counter(owner for columns in kinds.values() for owner in set(columns.values()))
    return {
        kind: columns for kind, columns in kinds.items() if any(times[one] > 1 for one in columns.values())
    }


def _stored_votes(tally: Tally, rows: np.ndarray, parties: np.ndarray) -> np.ndarray:
    """By cell of a table of results, the last election's."""
    votes = {district.id: district.votes for district in tally.election.districts if tally.is_results}
    return np.array(
        [votes.get(id, {}).get(party, 0) for id, party in zip(tally.ids[rows], parties, strict=True)]
    )


def _hold(figures: np.ndarray, before: np.ndarray) -> bool:
    return bool(before.any() and (figures == before)[before > 0].mean() >= LEAST_MATCHING)


def _keep(table: Table, identify: Identify, kinds: Kinds, best: list[str], sure: bool) -> None:
    kept = {column: owner for kind in best for column, owner in kinds[kind].items()}
    rest = [column for columns in kinds.values() for column in columns if column not in kept]
    unnamed = [one for one, owner in kept.items() if len(best) > 1 or identify(one.header) != identify(owner)]
    if unnamed or not sure:
        entries = [table.entry(column, IGNORE) for column in rest]
        entries += [table.entry(column, kept[column]) for column in unnamed]
        message = (
            "Each party has several columns. Which are its figures? Those mapped to one party are added up."
        )
        raise table.unclear(next(iter(kept)), message, column=entries)
    for column in rest:
        column.note = ANOTHER_IS_READ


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
