"""Results that come in rounds. A report replaces only its own round, and calls and withdrawals outlast it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import fold
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.results import BLANK

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Person = tuple[str, str]
_UNSAID = {"round": 1, "candidate": "", "called": False, "withdrawn": False}


def laid_over_by_round(
    election: Election, stored: pd.DataFrame | None, new: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The whole table, and notes for the report. With nothing `stored`, the new one is only put in order."""
    import pandas as pd

    by_district, flags, late = _by_district(stored), {"called", "withdrawn"} & {*new}, []
    for id, sent in _by_district(new).items():
        district = _District(election, id, by_district.get(id, []))
        if not district.receive(sent, flags):
            late.append(id)
        by_district[id] = district.rows
    kinds = {**new.dtypes.to_dict(), "round": "int64", "candidate": "str", "called": bool, "withdrawn": bool}
    table = pd.DataFrame([row for rows in by_district.values() for row in rows], columns=list(kinds))
    table["reported_at"] = pd.to_datetime(table["reported_at"], utc=True)
    return table.astype(kinds), [
        f"A newer report stands for {listed(late)}, so this one is left out."
    ] * bool(late)


def _by_district(table: pd.DataFrame | None) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    if table is not None:
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            said = {
                str(name): value for name, value in row.items() if value is not None or name not in _UNSAID
            }
            found.setdefault(row["district"], []).append(_UNSAID | said)
    return found


def _newest(rows: list[Row]) -> Any:
    return max((row["reported_at"] for row in rows if row["reported_at"] is not None), default=None)


def _first_round(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["round"] == 1 and row["counted_percent"]]


class _District:
    def __init__(self, election: Election, id: str, rows: list[Row]) -> None:
        self.election, self.id, self.rows = election, id, rows
        self.one_seat = (
            not election.rule.has_slates
            or election.districts[election.find_district(id, "results")].seats == 1
        )

    def receive(self, sent: list[Row], flags: set[str]) -> bool:
        """False if a newer report stands against a part of it."""
        before, news, bare_calls = self.rows, [], []
        rounds = sorted({row["round"] for row in sent})
        for number in rounds:
            part = [row for row in sent if row["round"] == number]
            was = _newest([row for row in before if row["round"] == number and row["counted_percent"]])
            if was and (time := _newest(part)) and time < was:
                continue
            # A correction with no time takes that of the report that it corrects.
            news += (part := [row | {"reported_at": row["reported_at"] or was} for row in part])
            if not flags or any(row["counted_percent"] for row in part):
                self.rows = [row for row in self.rows if row["round"] != number] + part
            else:
                bare_calls += [row for row in part if row["called"]]
        self._name_as_in_first_round([*before, *news])
        self._check_names(news)
        if before:
            kept = [] if self.one_seat and "called" in flags and news else before
            calls = self._standing("called", kept, news * ("called" in flags))
            self._mark_called(calls, _newest([*self.rows, *news]))
        else:
            # The calls in a first table keep their own times, so that its history can be replayed.
            self.rows += bare_calls
        withdrawn = self._standing("withdrawn", before, news * ("withdrawn" in flags))
        self.rows = [
            row | {"withdrawn": row["round"] == 1 and self._person(row) in withdrawn} for row in self.rows
        ]
        return len({row["round"] for row in news}) == len(rounds)

    def _person(self, row: Row) -> Person:
        return row["party"], fold(row["candidate"]) if self.election.rule.has_slates else ""

    def _name_as_in_first_round(self, rows: list[Row]) -> None:
        """Namesakes and independents are told apart among their rivals, and a later round has fewer of those."""
        names: dict[str, set[Person]] = {}
        for row in _first_round(self.rows):
            names.setdefault(fold(row["candidate"]), set()).add((row["party"], row["candidate"]))
        for row in rows:
            if (
                row["candidate"]
                and not _first_round([row])
                and len(found := names.get(fold(row["candidate"]), set())) == 1
            ):
                [(row["party"], row["candidate"])] = found

    def _check_names(self, news: list[Row]) -> None:
        """Whoever withdraws, or has votes in a later round, stood in the first."""
        first = _first_round(self.rows)
        people, parties = set(map(self._person, first)), {row["party"] for row in first}
        complete = any(row["counted_percent"] == 100 for row in first)
        for row in news:
            name, later = row["party"], row["round"] > 1 and row["votes"]
            if row["withdrawn"] and self._person(row) not in people:
                fault = "has no first-round votes. Send those first, or put the name in the district's `withdrawn`"
            elif later and not row["candidate"] and f"{name} (2)" in parties:
                fault = "could be any of several. Name the `candidate` in every round"
            elif (
                later
                and complete
                and self.election.can_win(name)
                and fold(name) != BLANK
                and not self._stood(row, people)
            ):
                fault = "is not in the first round. Give the same names in every round"
            else:
                continue
            raise InvalidInput("results.party", f"In {self.id}, {row['candidate'] or name!r} {fault}.")

    def _stood(self, row: Row, people: set[Person]) -> bool:
        """A group stands for its member, and a party for its only candidate."""
        name, person = self._person(row)
        names = {name, *self.election.roster.members(name)}
        own = [one for party, one in people if party in names or name in self.election.roster.members(party)]
        return person in own or (len(own) == 1 and not (person and own[0]))

    def _standing(self, flag: str, *tables: list[Row]) -> dict[Person, Row]:
        """Those of whom the flag was last said. Of one report's rows of a person, any may say it."""
        said: dict[Person, Row | None] = {}
        for rows in tables:
            for row in sorted(
                rows, key=lambda row: (row["reported_at"] is not None, row["reported_at"] or 0, row[flag])
            ):
                if row[flag] or flag == "called" or row["round"] == 1:
                    said[self._person(row)] = row if row[flag] else None
        return {person: dict(row) for person, row in said.items() if row}

    def _mark_called(self, people: dict[Person, Row], time: Any) -> None:
        """A call joins the newest report, as a newer one without it would withdraw it."""
        self.rows = [
            row | {"called": row["reported_at"] == time and self._person(row) in people}
            for row in self.rows
            if row["counted_percent"] or not row["called"]
        ]
        for person in people.keys() - {self._person(row) for row in self.rows if row["called"]}:
            self.rows.append(
                people[person]
                | {"votes": 0.0, "counted_percent": 0.0, "reported_at": time, "withdrawn": False}
            )
