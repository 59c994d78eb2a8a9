"""Where votes went next: rates from party to party, or a published count's transfers or running totals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold, is_remainder
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.columns import NO_VALUE, Column
from seatcast.reading.dates import read_spans
from seatcast.reading.groups import count_alike, fault_repeats, first_alike, sound_groups
from seatcast.reading.headers import (
    IGNORE,
    apply_skips,
    assign,
    join,
    leave_out,
    refuse_unused_mappings,
    require,
)
from seatcast.reading.labels import plain, read_labels, spell_alike
from seatcast.reading.numbers import PERCENT, VOTES, Number, read_numbers, share_of_numbers
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier
from seatcast.reading.reader import read_table
from seatcast.reading.source import Source
from seatcast.reading.table import Report, Table
from seatcast.reading.tidying import skip_totals
from seatcast.reading.vocabulary import CANDIDATE, DISTRICT, INDEPENDENT, POLL_FIELDS

if TYPE_CHECKING:
    import pandas as pd

MAX_TRANSFER_ROWS = 200_000
MOST_PERCENT = 103
"""Of one party's rates, each of which may be rounded up."""
COUNT = Number(high=1000, whole=True)
EXHAUSTED, NO_PARTY = "exhausted", "Independent"
FIELDS = {
    "from_party": (),
    "to_party": (),
    "from": ("source party", "origin", "de", "von"),
    "to": ("recipient", "destination", "vers", "nach"),
    "percent": (*POLL_FIELDS["percent"], "rate", "flow"),
    "count": ("count number", "stage", "round"),
    "votes": ("transfer", "transfers", "votes transferred", "transfer count", "calculation value"),
    "district": ("division", "division nm", "ward", *DISTRICT),
    "election": ("year", "election year"),
    "party": ("party ab", "party name"),
    "candidate": CANDIDATE,
    "pollster": POLL_FIELDS["pollster"],
    "end_date": ("date", "fieldwork end", "fieldwork"),
}
_NOWHERE = re.compile(
    rf"{NO_VALUE}|^(exhaust\w*|non.?transf\w*|n/?t|absta\w*|abstentions?|stay\w* (at )?home|would not vote|blank)$",
    re.I,
)
_DTYPES = {"percent": "float64", "count": "Int64", "votes": "float64", "end_date": "datetime64[ms]"}
Rows = dict[str, Any]
"""By column of the stored table."""


def read_transfers(
    source: Source, options: ReadOptions, election: Election, numbers: pd.DataFrame | None = None
) -> tuple[pd.DataFrame, Report]:
    """`numbers` gives the `party` of each `district` and candidate's `number`."""
    import pandas as pd

    if not election.rule.transfers_votes:
        raise InvalidInput("rules", "This election's rule transfers no votes. Use a ranked or two-round one.")
    identify = header_identifier(election)
    table = read_table(source, options, FIELDS, is_party=identify, max_rows=MAX_TRANSFER_ROWS)
    apply_skips(table)
    found = assign(table, FIELDS, identify)
    for end in ("from", "to"):
        if column := found.pop(f"{end}_party", None):
            leave_out(found, end, f"{column.label.capitalize()} gives the party.")
            found[end] = column
    for field in found.keys() & {"district", "from", "to", "party", "candidate", "pollster"}:
        spell_alike(found[field])
    if numbers is not None and {"district", "from", "to"} <= found.keys():
        _name_numbers(found, numbers, election)
    if {"district", "election"} <= found.keys():
        # So that two elections' counts of one district stay apart.
        join([found["district"], found["election"]], " ")
        found["election"].read_as = "election"
    else:
        leave_out(found, "election", None)
    if "from" not in found and {"count", "party"} <= found.keys():
        rows = _running_totals(table, found)
    elif not found.keys() & {"to", "percent", "votes"}:
        rows = _matrix(table, found, election)
    else:
        rows = _pairs(table, found, election)
    transfers = pd.DataFrame(rows).astype({name: _DTYPES.get(name, "str") for name in rows})
    if transfers["to"].isna().all():
        raise InvalidInput("to", "No row names a recipient, so every vote would go nowhere. Fill in `to`.")
    _note_strangers(table, election, {*transfers["from"], *transfers["to"].dropna()})
    return transfers, table.report()


def _name_numbers(found: dict[str, Column], numbers: pd.DataFrame, election: Election) -> None:
    """Puts parties for candidates' numbers. Those that the key lacks stay, and are refused."""

    def figure(number: str) -> float | str:
        try:
            return float(number)
        except ValueError:
            return plain(number)

    parties = {
        (plain(district), figure(number)): party if isinstance(party, str) else NO_PARTY
        for district, number, party in numbers[["district", "number", "party"]].itertuples(index=False)
    }

    def named(district: str, text: str) -> str:
        own = [parties.get((district, figure(one))) for one in text.split("+")]
        return "+".join(filter(None, own)) if all(own) and not election.identify(text) else text

    for column in (found["from"], found["to"]):
        column.replace(list(map(named, found["district"].each(plain), column.each(str))))


def _pairs(table: Table, found: dict[str, Column], election: Election) -> Rows:
    """A row for each source and recipient, with a rate or with a count's votes."""
    require(table, found, "from", "to")
    _leave_out_people(found)
    if "votes" in found and "count" in found:
        if found["votes"].has_value().all():
            leave_out(found, "percent", "The votes are read instead.")
        require(table, found, "district")
    elif "votes" in found and "percent" not in found:
        raise InvalidInput(
            "count", "Votes need the `district` and `count` in which they moved. Add them, or give `percent`."
        )
    else:
        require(table, found, "percent")
        for field in ("votes", "count"):
            leave_out(found, field, "It is read only with `district`, `count` and `votes`.")
    refuse_unused_mappings(table, FIELDS)
    skip_totals(table, found["to"])
    if "count" in found:
        table.skip(
            found["count"].matching("^1$") & ~found["from"].has_value(), "First preferences are no transfers."
        )
    if "votes" in found:
        table.skip(
            found["votes"].matching(r"^[-−]\d") & (found["to"].each(fold) == found["from"].each(fold)),
            "It is what the source lost.",
        )
    table.require_rows()
    rows = {end: _parties(table, found[end], election, required=end == "from") for end in ("from", "to")}
    rows |= _survey(table, found)
    counted = (
        found["votes"].has_value()
        if "votes" in found and "percent" in found
        else np.full(len(table), "votes" in found)
    )
    group = first_alike(*(rows[name] for name in ("from", "pollster", "end_date") if name in rows))
    if "percent" in found:
        rows["percent"] = np.where(counted, np.nan, read_numbers(table, found["percent"], PERCENT))
        table.fault(
            ~counted & np.isnan(rows["percent"]), found["percent"], "A number is missing. Fill it in."
        )
        rows["percent"] = _each_rate_once(table, found["to"], rows, group, counted)
        rows["percent"] = _in_percent(table, found["from"], [found["percent"]], rows["percent"], group)
    if "votes" in found:
        rows |= {
            "district": read_labels(table, found["district"]),
            "count": read_numbers(table, found["count"], COUNT),
        }
        rows["votes"] = read_numbers(table, found["votes"], VOTES)
        for field in ("district", "count", "votes"):
            table.fault(counted & ~found[field].has_value(), found[field], "This cell is empty. Fill it in.")
        group = first_alike(
            np.where(counted, -1, group), np.where(counted, first_alike(rows["district"], rows["count"]), -1)
        )
    else:
        leave_out(found, "district", "Rates hold in every district.")
    kept = sound_groups(table, group, "count or party")
    return {name: values[kept] for name, values in rows.items()}


def _each_rate_once(
    table: Table, column: Column, rows: Rows, group: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """A pollster may publish two polls of one day, whose rates are averaged. Any other repeat is a slip."""
    first, named = first_alike(group, rows["to"], counted), ~counted & rows["to"].astype(bool)
    times = np.where(named, np.bincount(first)[first], 1)
    if not {"pollster", "end_date"} <= rows.keys() or times.max() == 1:
        fix = "Give each rate once, or tell polls apart by `pollster` and `end_date`."
        fault_repeats(table, first, column, fix, ~named)
        return rows["percent"]
    polls = np.ones(len(table))
    np.maximum.at(polls, group, times)
    table.set_aside(
        named & (first != np.arange(len(table))), "It is averaged with the same pollster's rate of that day."
    )
    return np.where(named, np.bincount(first, rows["percent"])[first] / times, rows["percent"] / polls[group])


def _matrix(table: Table, found: dict[str, Column], election: Election) -> Rows:
    """A row of rates for each source, and a column for each recipient."""
    source = found.get("from") or found.get("party") or table.columns[0]
    source.read_as, source.note = "from", None
    skip_totals(table, source)
    columns = [one for one in table.unread if not one.filters and share_of_numbers(one) > 0.5]
    identify, takers = header_identifier(election), {}
    for column in columns:
        if _NOWHERE.search(column.name) or identify(column.name):
            takers[column] = None if _NOWHERE.search(column.name) else identify(column.name)
            column.read_as = takers[column] or EXHAUSTED
    if not any(takers.values()):
        require(table, found, "from", "to")
    for column in (one for one in columns if one not in takers):
        message = f"Is it a recipient? Say which: a party, `others` or `{EXHAUSTED}`."
        table.ask(column, message, column=[table.entry(column, IGNORE)])
    rows = {"from": _parties(table, source, election, required=True), **_survey(table, found)}
    fault_repeats(table, first := first_alike(*rows.values()), source, "Give each party one row.")
    rates = np.stack([read_numbers(table, column, PERCENT) for column in takers], axis=1)
    rates = _in_percent(table, source, list(takers), rates, first)
    row, taker = np.nonzero(table.sound_rows()[:, None] & ~np.isnan(rates))
    rows = {name: values[row] for name, values in rows.items()}
    return rows | {"to": np.array(list(takers.values()), object)[taker], "percent": rates[row, taker]}


def _running_totals(table: Table, found: dict[str, Column]) -> Rows:
    """A count sheet: each candidate's total after each count."""
    require(table, found, "district", "candidate", "votes")
    leave_out(found, "percent", None)
    refuse_unused_mappings(table, FIELDS)
    skip_totals(table, found["candidate"])
    table.skip(
        found["candidate"].filled() & found["candidate"].each(_NOWHERE.search, bool),
        "The other rows imply it.",
    )
    keys = [found[field].codes for field in ("district", "candidate", "party", "count")]
    for column in table.unread if count_alike(*keys) < len(table) else ():
        if len(column.texts) <= 10 and count_alike(*keys, column.codes) == len(table):
            message = "A candidate has several rows in a count. Which hold the total votes after it?"
            raise table.unclear(column, message, where=[table.entry(column, column.text(0))])
    fault_repeats(table, first_alike(*keys), found["candidate"], "Give each candidate one row in a count.")
    districts = read_labels(table, found["district"], required=True)
    parties = np.where(found["party"].filled(), read_labels(table, found["party"]), NO_PARTY)
    counts = read_numbers(table, found["count"], COUNT, required=True)
    votes = np.nan_to_num(read_numbers(table, found["votes"], VOTES))
    people, place = first_alike(*keys[:3]), first_alike(districts)
    kept = np.flatnonzero(sound_groups(table, place, "district"))
    kept = kept[np.argsort(place[kept], kind="stable")]
    moves = []
    for own in np.split(kept, np.flatnonzero(np.diff(place[kept])) + 1):
        (numbers, count), (firsts, person) = (
            np.unique(key[own], return_inverse=True) for key in (counts, people)
        )
        if len(numbers) * len(firsts) > 4 * len(own) + 1000:
            raise InvalidInput(
                table.place(own[0], None),
                "Most candidates have no row in most counts. Give each a total in each count.",
            )
        totals = np.zeros((len(numbers), len(firsts)))
        totals[count, person] = votes[own]
        if len(late := own[~np.isin(person, person[count == 0])]):
            raise InvalidInput(
                table.place(late[0], found["candidate"]),
                f"{table.quote(late[0], found['candidate'])} is not in the first count of {districts[own[0]]}. "
                "Write each candidate and party alike in every count.",
            )
        if (totals.sum(axis=1) > totals[0].sum() + 1).any() or (
            len(numbers) > 1 and totals[-1].max() < totals[0].max() / 10
        ):
            raise InvalidInput(
                table.place(own[0], found["votes"]),
                f"The figures of {districts[own[0]]} are not running totals. Give the total after each count.",
            )
        moves += [
            (districts[own[0]], numbers[step], *move) for step, *move in _moves(totals, parties[firsts])
        ]
    if not moves:
        raise InvalidInput("body", "No votes move from one count to the next. Give the later counts too.")
    return dict(
        zip(("district", "count", "from", "to", "votes"), map(list, zip(*moves, strict=True)), strict=True)
    )


def _moves(totals: np.ndarray, parties: np.ndarray) -> Iterator[tuple[int, str, str | None, float]]:
    changes = np.diff(totals, axis=0)
    # One who neither gains again nor is ever excluded has been elected, and takes no part.
    gains_later = np.maximum.accumulate(changes[::-1] > 0)[::-1]
    standing = (totals[1:] > 0) & (gains_later | (totals[-1] == 0))
    for step, (change, stands) in enumerate(zip(changes, standing, strict=True), 1):
        if source := "+".join(parties[change < 0]):
            yield from ((step, source, parties[who], change[who]) for who in np.flatnonzero(stands))
            if (left := round(-change.sum(), 5)) > 0:
                yield step, source, None, left


def _leave_out_people(found: dict[str, Column]) -> None:
    for field in ("party", "candidate"):
        leave_out(found, field, "`from` and `to` name the parties.")


def _parties(table: Table, column: Column, election: Election, *, required: bool) -> np.ndarray:
    """Labels as they are written, or as the caller has put them; None for votes that go to nobody."""
    read_labels(table, column, required=required)

    def meant(text: str) -> str | None:
        text = table.labels.get(fold(text), text)
        return None if not required and _NOWHERE.search(text) and not election.identify(text) else text

    table.set_aside(table.told(column) == IGNORE, "It is ignored, as asked.")
    names = column.each(meant)
    numbers = [
        name for name in {*names} if name and re.fullmatch(r"[\d.+ ]+", name) and not election.identify(name)
    ]
    if numbers:
        raise InvalidInput(
            table.place(int(np.isin(names, numbers).argmax()), column),
            "These are candidates' numbers, and their parties are not known. First PUT a table of `district`, "
            "`number` and `party` to `candidate-numbers`, or add `from_party` and `to_party`.",
        )
    return names


def _survey(table: Table, found: dict[str, Column]) -> Rows:
    rows: Rows = {}
    if column := found.get("pollster"):
        rows["pollster"] = read_labels(table, column)
    if column := found.get("end_date"):
        rows["end_date"] = read_spans(table, [column])[0][:, 1].astype("datetime64[ms]")
    return rows


def _in_percent(
    table: Table, source: Column, columns: list[Column], rates: np.ndarray, group: np.ndarray
) -> np.ndarray:
    by_row = np.nan_to_num(rates).reshape(len(table), -1).sum(axis=1) * ~table.aside
    sums = np.bincount(group, by_row, len(table))[group]
    looks_like_fractions = sums.max() <= MOST_PERCENT / 100 and not any(
        one.matching("%").any() for one in columns
    )
    if table.options.unit == "fraction" or (looks_like_fractions and not table.options.unit):
        table.notes.append("The rates are read as fractions of 1.")
        rates, sums = np.round(rates * 100, 10), sums * 100
    table.fault(
        sums > MOST_PERCENT,
        source,
        lambda row: f"The rates from {table.quote(row, source)} add up to {sums[row]:g}%. Correct them.",
    )
    return rates


def _note_strangers(table: Table, election: Election, labels: set[str]) -> None:
    def is_known(name: str) -> bool:
        return bool(election.roster.heirs(name) or is_remainder(name) or INDEPENDENT.search(name))

    names = {name.strip() for label in labels if not is_known(label) for name in label.split("+")}
    if strangers := sorted(name for name in names if not is_known(name)):
        table.notes.append(
            f"These are not among the election's parties: {listed(strangers)}. If one is, give it the name as an alias."
        )
