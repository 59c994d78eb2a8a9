"""Reads the `transfers` table as choices: each published count, or each source's rates, is one multinomial."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.counting.transfers.kinds import Kinds
from seatcast.engine.declared.election import Election
from seatcast.engine.resolved.race import resolve

if TYPE_CHECKING:
    import pandas as pd

# Districts differ so much that a count of any size says no more of the nation than this many voters would.
COUNT_VOTERS = 25
# Rates are meant as they are written, and overrule counts.
RATE_VOTERS = 20_000
POLL_FADING_DAYS = 5
ROUNDING = 0.02


class Transfer(NamedTuple):
    source: str
    to: str | None
    percent: float | None
    district: str | None
    number: int | None
    """Of the count."""
    votes: float | None
    pollster: str | None
    day: datetime.date | None


class Option(NamedTuple):
    kinds: tuple[int, ...]
    """Several for a group, and none for going nowhere."""
    quotas: float
    """The recipient's first preferences."""
    voters: float


class Choice(NamedTuple):
    source: tuple[int, ...]
    options: list[Option]


def read_transfers(table: pd.DataFrame | None, as_of: datetime.date) -> list[Transfer]:
    """The rows that are known by `as_of`."""
    if table is None:
        return []
    names = ["from", "to", "percent", "district", "count", "votes", "pollster", "end_date"]
    cells = table.reindex(columns=names).astype(object)
    rows: Any = cells.where(cells.notna(), None).itertuples(index=False)
    read = (Transfer(*row)._replace(day=row[-1] and _day(row[-1])) for row in rows)
    return [row for row in read if (row.day or as_of) <= as_of]


def is_polled(election: Election, row: Transfer) -> bool:
    """Whether it is a poll of this campaign, and no rate of an earlier election."""
    if row.day is None:
        return row.pollster is not None
    return election.date is None or (election.date - row.day).days < 365


def own_turnout(kinds: Kinds, rows: Sequence[Transfer]) -> dict[int, float]:
    """Two rounds: the share of a finalist's voters who come back, where rates give it."""
    found = defaultdict(list)
    for row, weight in zip(rates := _rates(kinds.election, rows), _weights(rates), strict=True):
        source = kinds.of_label(row.source)
        if (
            row.percent
            and row.to
            and kinds.of_label(row.to) == source
            and kinds.election.declares(kinds.election.identify(row.to) or "")
        ):
            found[source[0]].append((row.percent / 100, weight))
    columns = {kind: np.transpose(pairs) for kind, pairs in found.items()}
    return {kind: float(shares @ weights / weights.sum()) for kind, (shares, weights) in columns.items()}


def choices_of_rates(
    kinds: Kinds,
    rows: Sequence[Transfer],
    usual: Float[np.ndarray, "kind"],
    votes: Float[np.ndarray, "kind"],
) -> Iterator[Choice]:
    """`usual` is the size of a kind's candidates in quotas, and `votes` its size in all."""
    method, sent = kinds.election.rule.method, defaultdict(list)
    assert method is not None
    for row, weight in zip(rates := _rates(kinds.election, rows), _weights(rates), strict=True):
        sent[row.pollster, row.day, kinds.of_label(row.source), row.source, weight].append(row)
    for (*_, source, _, weight), rates in sent.items():
        parts: dict[tuple[int, ...], float] = defaultdict(float)
        for row in rates:
            parts[kinds.of_label(row.to) if row.to else ()] += (row.percent or 0) / 100
        if method.type == "two-round" and len(source) == 1 and source in parts:
            continue
        rest = 1 - sum(parts.values())
        if not method.ranking.full and () not in parts:
            parts[()], rest = max(rest, 0), 0
        named = {kind for to in parts for kind in to}
        # Rates are of a contest, so one recipient has a rival. It also takes what cannot go nowhere.
        if rest > ROUNDING or sum(map(bool, parts)) == 1:
            rivals = (kind for kind in np.argsort(-votes[:-1]).tolist() if kind not in {*named, *source})
            if (rival := next(rivals, None)) is not None:
                parts[rival,] = max(rest, 0)
        if method.ranking.full:
            parts.pop((), None)
        options = [
            Option(to, np.exp(np.log(usual[list(to)]).mean()) if to else 1, part * weight * RATE_VOTERS)
            for to, part in parts.items()
        ]
        yield Choice(source, options)


def choices_of_counts(
    kinds: Kinds, rows: Sequence[Transfer], usual: Float[np.ndarray, "kind"]
) -> Iterator[Choice]:
    """A recipient's size is taken from the district's previous votes or, on other lines, is the `usual` one."""
    election, counts = kinds.election, defaultdict(list)
    method, race = election.rule.method, resolve(election)
    assert method is not None
    of_label = {label: kinds.of_label(label) for label in {x for row in rows for x in row[:2] if x}}
    for row in rows:
        if row.votes is not None:
            counts[row.district, row.number, row.source].append(row)
    slates: dict[tuple[str | None, tuple[int, ...]], int] = defaultdict(int)
    for (district, *_), count in counts.items():
        recipients = [of_label[row.to] for row in count if row.to]
        for to in set(recipients):
            slates[district, to] = max(slates[district, to], recipients.count(to))

    previous: dict[tuple[str | None, int], list[float]] = defaultdict(list)
    of_name = {name: kinds.of_name(name) for table in race.past.votes for name in table}
    positions = {district.id: at for at, district in enumerate(election.districts)}
    for district in {district for district, *_ in counts}:
        if (at := positions.get(election.district_id(district or "") or "")) is not None:
            table = race.past.votes[at]
            quota = sum(table.values()) / (election.districts[at].seats + 1)
            for name, votes in table.items():
                previous[district, of_name[name]] += [votes / quota] if votes else []

    def size(district: str | None, to: tuple[int, ...], left: int) -> float:
        """The largest of a label's candidates are those who last."""
        sizes = sorted(one for kind in to for one in previous.get((district, kind), ()))
        if not sizes:
            return sum(usual[kind] for kind in to) / len(to)
        return fmean(sizes[-left:]) * min(len(sizes) / slates[district, to], 1)

    for (district, _, source), count in counts.items():
        if not (pile := sum(row.votes or 0 for row in count)):
            continue
        scale = COUNT_VOTERS / (pile + COUNT_VOTERS)
        recipients = [of_label[row.to] for row in count if row.to]
        sizes = {to: size(district, to, recipients.count(to)) for to in set(recipients)}
        options = [
            Option(to := of_label[row.to], sizes[to], scale * (row.votes or 0)) for row in count if row.to
        ]
        nowhere = sum(row.votes or 0 for row in count if not row.to)
        # A surplus of the last parcel loses no papers, and so says nothing of how many exhaust.
        if not method.ranking.full and (nowhere or method.ranking.surplus != "last-parcel"):
            options.append(Option((), 1, scale * nowhere))
        yield Choice(of_label[source], options)


def _rates(election: Election, rows: Sequence[Transfer]) -> list[Transfer]:
    """Polls replace the other rates of the voters that they ask."""
    rates = [row for row in rows if row.percent is not None]
    polled = {row.source for row in rates if is_polled(election, row)}
    return [row for row in rates if row.source not in polled or is_polled(election, row)]


def _weights(rates: Sequence[Transfer]) -> list[float]:
    """Each source's later polls count for more."""
    last: dict[str, datetime.date] = {}
    for row in rates:
        if row.day:
            last[row.source] = max(last.get(row.source, row.day), row.day)
    ages = ((last[row.source] - row.day).days if row.day else 0 for row in rates)
    return [1 / (1 + (age / POLL_FADING_DAYS) ** 2) for age in ages]


def _day(when: datetime.date) -> datetime.date:
    return when.date() if isinstance(when, datetime.datetime) else when
