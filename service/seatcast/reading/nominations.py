"""A table of who stands where: a row for each candidate, or a column for each party."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from seatcast.engine.declared.election import Candidate, Election, Party
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.errors import listed
from seatcast.engine.resolved.race import resolve
from seatcast.reading.by_district import ByDistrict, open_by_district, sound_districts
from seatcast.reading.candidates import LIST, NO_PARTY, name_candidates, read_parties
from seatcast.reading.headers import (
    IGNORE,
    ignores_the_rest,
    missing_column,
    refuse_unused_mappings,
    spelling,
    unknown_columns,
)
from seatcast.reading.labels import read_labels
from seatcast.reading.numbers import peek
from seatcast.reading.options import ReadOptions
from seatcast.reading.parties import header_identifier, labels_of, likeness, party_columns
from seatcast.reading.repeats import ask_about_contests
from seatcast.reading.source import Source
from seatcast.reading.table import Report
from seatcast.reading.tally import BLANK_BALLOTS, Tally
from seatcast.reading.vocabulary import CANDIDATE, CONTEST, INDEPENDENT, PARTY

FIELDS = {"party": PARTY, "candidate": (*CANDIDATE, "name", "full name")}
ABSENT = "absent"
"""As a label's meaning: this party really does not stand where the table leaves it out."""
# With this much of a district's previous vote, a party's absence is worth a note; with this much, a question.
NOTABLE, CONTENDING = 0.1, 0.2
# A party that still stands in this part of its old districts has made no pact.
NEARLY_ALL = 0.9
MOST_QUESTIONS, MOST_PARTIES, MOST_LABELS = 100, 200, 200
_LIST_ALL = "List everyone who stands in a district, or say that the party is `absent`."

Standing = dict[str, dict[str, int]]
"""By district, each name with its row."""


def read_nominations(source: Source, options: ReadOptions, election: Election) -> tuple[ByDistrict, Report]:
    tally = open_by_district(source, options, election, FIELDS)
    table = tally.table
    confirmed = {election.identify(text) for text, meaning in table.labels.items() if meaning == ABSENT}
    table.labels = {text: meaning for text, meaning in table.labels.items() if meaning != ABSENT}
    if "party" in tally.found or not ignores_the_rest(table):
        ask_about_contests(table, election, CONTEST, tally.ids)
    rows, names, strange = _candidates(tally) if "party" in tally.found else _ticks(tally)
    # A column of yes and no leaves nothing out by mistake.
    confirmed |= {
        one.read_as for one in table.columns if one.read_as and one.matching("^(yes|no|true|false)$").all()
    }
    refuse_unused_mappings(table, ("district", *FIELDS))
    kept = sound_districts(tally)[rows]
    standing: Standing = defaultdict(dict)
    for row, name in zip(rows[kept].tolist(), names[kept], strict=True):
        standing[tally.ids[row]].setdefault(name, row)
    _Absences(tally, standing, strange, confirmed).explain()
    if rest := len(election.districts) - len(standing):
        table.notes.append(f"The table does not say who stands in {rest:,} of the districts.")
    given: ByDistrict = {id: {"standing": tuple(names)} for id, names in standing.items()}
    if tally.election.rule.has_slates and "party" in tally.found:
        for id, slates in _slates(tally, rows[kept], names[kept]).items():
            given[id] |= slates
    return given, table.report()


def _slates(tally: Tally, rows: np.ndarray, names: np.ndarray) -> ByDistrict:
    """Each party's candidates by name or, where a table repeats parties and names nobody, by their number."""
    column, election = tally.found.get("candidate"), tally.election
    people = column.each(str)[rows] if column else [""] * len(rows)
    votes = {(one.party, fold(one.id)): one.votes for d in election.districts for one in d.candidates}
    running: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for id, name, person in zip(tally.ids[rows], names, people, strict=True):
        if election.can_win(name):
            running[id][name].append(person)
    counts = column is not None or any(len(own) > 1 for slates in running.values() for own in slates.values())
    return {
        id: {
            "candidates": tuple(
                Candidate(id=person, party=name, votes=votes.get((name, fold(person)), 0))
                for name, own in slates.items()
                for person in (dict.fromkeys(own) if all(own) else ())
            ),
            "list_lengths": {
                name: len(own)
                for name, own in slates.items()
                if counts and not all(own) and election.declares(name)
            },
        }
        for id, slates in running.items()
    }


def _candidates(tally: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that nominate, their names, and by row its label if the election has never heard of it."""
    table, election, column = tally.table, tally.election, tally.found["party"]
    labels, alone = read_parties(tally, header_identifier(election))
    names = name_candidates(tally, labels, alone, np.zeros(len(table)))
    people = read_labels(table, person) if (person := tally.found.get("candidate")) else [None] * len(table)
    voted = {one.id: {fold(name): name for name in one.votes} for one in election.districts}
    for row in np.flatnonzero(alone).tolist():
        if before := (people[row] and voted.get(tally.ids[row])):
            forms = (f"{people[row]}", f"{people[row]} ({labels[row]})")
            names[row] = next(filter(None, (before.get(fold(form)) for form in forms)), names[row])
    nobody = (labels == NO_PARTY) & np.array([person is None for person in people])
    table.fault(nobody, column, "This cell is empty. Give the party, or `Independent`.")
    told = table.told(column) != ""
    strange = ~(alone | told | np.isin(labels, [*election.party_ids, OTHERS, BLANK_BALLOTS]))
    if local := sorted(set(labels[strange])):
        column.note = f"Text. These are not declared parties, and stand as local names: {listed(local)}."
    stood = {fold(name) for name in election.voted_names}
    new = column.each(
        lambda text: None if fold(text) in stood or INDEPENDENT.search(text.rstrip(" 0123456789")) else text
    )
    new[~strange] = None
    rows = np.flatnonzero(names != BLANK_BALLOTS)
    return rows, names[rows], new


def _ticks(tally: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same from a column for each party, in which a name, a tick or any number but 0 nominates."""
    table, election = tally.table, tally.election
    if not (columns := party_columns(table, header_identifier(election))):
        raise missing_column(table, "party")
    present, unknown = {column.read_as for column in columns}, unknown_columns(table)
    for column in table.unread:
        if column.mapped_to == LIST:
            column.read_as = column.header[:300]
            columns.append(column)
        elif column in unknown and column.filled().any():
            like = (
                one.id for one in election.parties if one.id not in present and resembles(column.header, one)
            )
            meaning = next(like, IGNORE if column.filled().all() else LIST)
            message = "This is no declared party. Say what it is: a party, `list` or `ignore`."
            table.ask(column, message, column=[table.entry(column, meaning)])
    ticked = [one.has_value() & ~one.matching("^(n|no|f|false)$") & (peek(one) != 0) for one in columns]
    rows, places = np.nonzero(np.transpose(ticked))
    return rows, np.array([one.read_as for one in columns], object)[places], np.full(len(table), None)


def resembles(text: str, party: Party, strict: bool = False) -> bool:
    return any(
        likeness(text, label, strict) or (not strict and _is_slip(spelling(text), spelling(label)))
        for label in labels_of(party)
    )


def _is_slip(typed: str, meant: str) -> bool:
    """One letter added, dropped or changed, or two swapped. `likeness` overlooks these in short names."""

    def shortened(text: str) -> set[str]:
        return {text, *(text[:at] + text[at + 1 :] for at in range(len(text)))}

    return any(len(both) > 1 for both in shortened(typed[:40]) & shortened(meant[:40]))


class _Absences:
    """A party that is left out cannot win, so one that may only be mistyped or forgotten is asked about."""

    def __init__(
        self, tally: Tally, standing: Standing, strange: np.ndarray, confirmed: set[str | None]
    ) -> None:
        self.tally, self.table, self.election = tally, tally.table, tally.election
        self.standing, self.asked = standing, set[str]()
        past, ids = resolve(tally.election).past, [district.id for district in tally.election.districts]
        self.holder = dict(zip(ids, past.holder, strict=True))
        self.unexplained = {
            id: [*filter(None, strange[list(names.values())])] for id, names in standing.items()
        }
        self.region = {district.id: district.region for district in tally.election.districts}
        self.region_sizes = Counter(self.region[id] for id in standing)
        self.before: dict[str, dict[str, float]] = {}
        self.missing: dict[str, list[str]] = {}
        nominated: Mapping[str, set[str]] = {
            id: {member for name in names for member in tally.election.roster.members(name)}
            for id, names in standing.items()
        }
        for party in tally.election.party_ids[:MOST_PARTIES]:
            if party not in confirmed and tally.election.can_win(party):
                shares = {ids[at]: share for at, share in past.by_name.get(party, {}).items() if share}
                self.before[party] = {id: share for id, share in shares.items() if id in standing}
                places = self.before[party] if shares else standing
                self.missing[party] = [id for id in places if party not in nominated[id]]

    def explain(self) -> None:
        for step in (self._ask_about_lookalikes, self._ask_about_whole_parties, self._ask_about_contenders):
            for party, places in self.missing.items():
                step(party, places)
            self.table.settle()
        gone = [
            (self.before[party][id], f"{party} in {id}")
            for party, places in self.missing.items()
            for id in places
            if self.before[party].get(id, 0) >= NOTABLE
        ]
        if gone:
            names = listed(name for _, name in sorted(gone, reverse=True))
            self.table.notes.append(f"These had {NOTABLE:.0%} or more last time, and do not stand: {names}.")

    def _strangers(self, places: Sequence[str]) -> Counter[str]:
        """The unexplained labels there, with the number of districts."""
        return Counter(label for id in places for label in self.unexplained[id])

    def _ask(self, label: str, message: str, meaning: str) -> None:
        if label not in self.asked and len(self.asked) < MOST_QUESTIONS:
            self.asked.add(label)
            about = self.tally.found.get("party") or "party"
            self.table.ask(about, message, label=[f"{label}:{meaning}"])

    def _ask_about_lookalikes(self, party: str, places: list[str]) -> None:
        """Small parties' initials are alike by chance, so the label must also fill a gap that the party leaves."""
        before, present = self.before[party], [id for id, names in self.standing.items() if party in names]
        contested = Counter(self.region[id] for id in present)
        usual = {region for region, count in self.region_sizes.items() if contested[region] > count / 2}
        lacking = self.standing.keys() - set(present)
        gaps = {id for id in lacking if before.get(id, 0) >= NOTABLE or self.region[id] in usual}
        rivals, in_gaps, in_places = map(self._strangers, (present, sorted(gaps), places))
        # Where a party leaves many gaps, as in a pact, only a long name is like its own by more than chance.
        strict = len(gaps) > max(2, (1 - NEARLY_ALL) * len(present))
        for label, times in self._strangers(sorted(lacking)).most_common(MOST_LABELS):
            replaces = not present and 2 * in_places[label] > len(places)
            fills = label not in rivals and 2 * in_gaps[label] > times
            if (replaces or fills) and resembles(
                label, self.election.roster.parties[party], strict and not replaces
            ):
                message = f"{label[:100]!r} is much like {party!r}, and stands only where that is missing."
                self._ask(label, f"{message} Say what it is: a party or `list`.", party)

    def _ask_about_whole_parties(self, party: str, places: list[str]) -> None:
        held = [id for id in places if self.holder[id] == party]
        if len(places) < len(self.before[party]) or len(held) < min(2, len(self.election.districts)):
            return
        message = f"{party!r} came first in {listed(held, 3)}, and the table has it nowhere."
        label, times = max(self._strangers(places).items(), key=lambda pair: pair[1], default=("", 0))
        if 2 * times > len(places):
            self._ask(label, f"{message} Is it {label[:100]!r}? If not, that is a `list`.", party)
        else:
            self._ask(party, f"{message} {_LIST_ALL}", ABSENT)

    def _ask_about_contenders(self, party: str, places: list[str]) -> None:
        before = self.before[party]
        seldom_absent = len(places) <= max(1, (1 - NEARLY_ALL) * len(before))
        for id in places:
            holds = self.holder[id] == party
            if holds or (seldom_absent and before.get(id, 0) >= CONTENDING):
                message = f"{party!r} had {before.get(id, 0):.0%} in {id}, and is missing there."
                for label in self._strangers([id]):
                    self._ask(label, f"{message} Is {label[:100]!r} that party, or a `list`?", LIST)
                if holds and len(self.standing[id]) == 1 and not self._strangers([id]):
                    self._ask(party, f"{message} Only one name stands. {_LIST_ALL}", ABSENT)
