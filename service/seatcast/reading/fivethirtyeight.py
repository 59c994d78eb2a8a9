"""FiveThirtyEight's poll files as published: every cycle, race and match-up, with several questions to a poll.

Kept are the questions about this election and the candidates who still run. Of those, a poll's likeliest voters
count, and its questions are averaged.
"""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.polls import MAX_POLLS, Poll, in_terms_of
from seatcast.engine.declared.united_states import PARTY_NAMES, number_of, party_called, state_named, state_of
from seatcast.engine.errors import InvalidInput, listed
from seatcast.reading.columns import Column
from seatcast.reading.dates import read_spans
from seatcast.reading.groups import first_alike, sound_groups
from seatcast.reading.headers import IGNORE, apply_skips, assign, spelling
from seatcast.reading.labels import read_labels
from seatcast.reading.limits import check_size
from seatcast.reading.numbers import PERCENT, read_numbers
from seatcast.reading.poll_details import SAMPLE_SIZE
from seatcast.reading.table import Table
from seatcast.reading.vocabulary import population_of

_NEEDED = {"question_id", "poll_id", "pollster", "start_date", "end_date"}
_FIELDS = dict.fromkeys(
    (
        *sorted(_NEEDED),
        *(
            "cycle",
            "election_date",
            "office_type",
            "stage",
            "state",
            "seat_number",
            "seat_name",
            "sample_size",
        ),
        *(
            "population",
            "subpopulation",
            "partisan",
            "ranked_choice_round",
            "answer",
            "candidate_name",
            "pct",
        ),
        *("dem", "rep", "ind"),
    ),
    tuple[str, ...](),
) | {"party": ("candidate_party",)}
POPULATIONS = {"lv": 0, "rv": 1, None: 2, "a": 3}
CLASSES = {"i": 1, "ii": 2, "iii": 3}
# A candidate still runs while asked about this often, against the party's most asked about, in about so many days.
STILL_RUNS, MEMORY_DAYS = 0.6, 14
# An independent with this percent, ahead of a main party's candidate, is the real rival.
CONTENDING = 20
Cells = Callable[[str], np.ndarray]


@dataclass(frozen=True)
class Answer:
    person: str
    party: str
    percent: float
    named: bool
    """Whether the election or the caller names this person as the party's."""


@dataclass
class Question:
    row: int
    area: str | None
    end: datetime.date
    answers: list[Answer] = field(default_factory=list)

    def figures(self) -> dict[str, float]:
        figures: dict[str, float] = defaultdict(float)
        for answer in self.answers:
            figures[answer.party] += answer.percent
        return figures


def is_theirs(table: Table, election: Election) -> bool:
    headers = {spelling(column.name) for column in table.columns}
    answers = {"answer", "pct"} <= headers or {"dem", "rep"} <= headers
    return election.rule.office is not None and answers and headers >= set(map(spelling, _NEEDED))


def read_polls(table: Table, election: Election) -> list[Poll]:
    found = assign(table, _FIELDS)
    apply_skips(table, first_alike(found["question_id"].codes))
    table.notes.append("It was read as one of FiveThirtyEight's poll files.")

    def cells(name: str) -> np.ndarray:
        # Saved again by R, a blank is `NA`; by pandas, a whole number may end in `.0`.
        return (
            found[name].each(lambda text: "" if text == "NA" else text.removesuffix(".0"))
            if name in found
            else np.full(len(table), "", object)
        )

    _skip_other_elections(table, election, cells)
    areas = _read_areas(table, election, cells)
    table.options = table.options.model_copy(update={"date_order": table.options.date_order or "mdy"})
    start, end = (
        span[:, 1].tolist()
        for span in read_spans(table, [found["start_date"], found["end_date"]], election.date)
    )
    table.fault(np.array([day is None for day in end]), found["end_date"], "A date is missing. Fill it in.")
    first = first_alike(
        found["poll_id"].codes, found["question_id"].codes, areas, cells("ranked_choice_round")
    )
    sizes = (
        read_numbers(table, found["sample_size"], SAMPLE_SIZE)
        if "sample_size" in found
        else np.zeros(len(table))
    )
    questions = {row: Question(row, areas[row], end[row]) for row in np.unique(first).tolist()}
    for row, answer in _read_answers(table, found, election, cells):
        questions[first[row]].answers.append(answer)
    unsound = set(first[table.bad | table.aside].tolist())
    asked = [one for row, one in questions.items() if row not in unsound and one.answers]
    current = _with_independents(table, election, _of_current_candidates(table, election, asked))
    _set_aside(table, first, current, "It asks about a match-up that is not taken to be this election's.")
    pollsters, ids, sponsors = read_labels(table, found["pollster"]), cells("poll_id"), cells("partisan")
    populations, rounds = list(map(cache(population_of), cells("population"))), cells("ranked_choice_round")

    def merit(question: Question) -> tuple[float, ...]:
        last = float(rounds[question.row]) if rounds[question.row].isdecimal() else 0
        return -POPULATIONS[populations[question.row]], last, len(question.figures().keys() - {OTHERS})

    by_poll, polls, used = defaultdict(list), {}, []
    for question in current:
        by_poll[ids[question.row], question.area].append(question)
    check_size(len(by_poll), MAX_POLLS, "polls")
    for together in by_poll.values():
        most = max(map(merit, together))
        used += (best := [one for one in together if merit(one) == most])
        row, figures = best[0].row, [one.figures() for one in best]
        try:
            poll = Poll(
                pollster=pollsters[row],
                start_date=start[row],
                end_date=end[row],
                sample_size=int(sizes[row]) if sizes[row] > 0 else None,
                area=areas[row],
                population=populations[row],  # type: ignore[arg-type]
                partisan=_party(election, sponsors[row]),
                percent={
                    name: round(fmean(one.get(name, 0) for one in figures), 2)
                    for each in figures
                    for name in each
                },
            )
            polls[row] = in_terms_of(election, poll)
        except InvalidInput as error:
            table.fault(np.array([row]), None, error.message)
    _set_aside(
        table, first, used, "Its poll has a question of likelier voters, a later round or more candidates."
    )
    kept = sound_groups(table, first, "question")
    return [poll for row, poll in polls.items() if kept[row]]


def _set_aside(table: Table, first: np.ndarray, kept: Sequence[Question], reason: str) -> None:
    table.set_aside(~np.isin(first, [one.row for one in kept]) & ~np.isin(first, first[table.bad]), reason)


def _skip_other_elections(table: Table, election: Election, cells: Cells) -> None:
    def skip(name: str, wrong: Callable[[str], object], reason: str) -> None:
        table.skip(
            np.array(list(map(cache(lambda text: bool(text and wrong(text))), cells(name))), bool), reason
        )
        table.require_rows()

    office, date = election.rule.office or "", election.date
    generic = office == "senate" and not any(cells("state")) and not any(cells("candidate_name"))
    skip(
        "office_type",
        lambda text: office not in fold(text) and not generic,
        "It is a poll for another office.",
    )
    skip("subpopulation", bool, "It is of a part of the voters.")
    days = (
        {date and f"{date.month}/{date.day}/{year}" for year in (date.year, f"{date:%y}")} | {str(date)}
        if date
        else set()
    )
    if days & set(cells("election_date")):
        skip("election_date", lambda text: text not in days, "It is of an election on another day.")
    else:
        year = str(date.year) if date else max(cells("cycle"))
        skip("cycle", lambda text: text != year, f"It is of another cycle than {year}.")
        skip(
            "stage",
            lambda text: fold(text) not in ("general", "jungle primary"),
            "It is not of the general election.",
        )


def _read_areas(table: Table, election: Election, cells: Cells) -> np.ndarray:
    office, by_state = election.rule.office, defaultdict(list)
    for district in election.districts:
        by_state[state_of(district)].append(district)
    # The class whose terms end in that year.
    regular = (election.date.year - 2018) // 2 % 3 + 1 if election.date else None

    @cache
    def races(state: str, number: str, seat: str) -> tuple[str, ...]:
        if told := table.labels.get(fold(f"{state} {seat}")) or table.labels.get(fold(state)):
            return () if told == IGNORE else (election.districts[election.find_district(told, "label")].id,)
        inside = by_state.get(state_named(state) or "", [])
        if office == "president":
            part = int(found[1]) if (found := re.search(r"(\d)$", state)) else None
            return tuple(one.id for one in inside if number_of(one) == part)
        if office == "house":
            wanted = (
                max(int(number), 1)
                if re.fullmatch(r"\d\d?", number) and "generic" not in fold(seat)
                else None
            )
            return tuple(one.id for one in inside if (number_of(one) or 1) == wanted)
        seat_class = CLASSES.get(fold(seat).removeprefix("class "))
        special = {one.id: "special" in fold(f"{one.id} {one.name}") for one in inside}
        unnumbered = [one.id for one in inside if not number_of(one) or not seat_class]
        return tuple(one.id for one in inside if seat_class and number_of(one) == seat_class) or tuple(
            id
            for id in unnumbered
            if not (seat_class and regular)
            or special[id] == (seat_class != regular)
            or (len(inside) == 1 and (state, regular) not in classes)
        )

    places = list(zip(cells("state"), cells("seat_number"), cells("seat_name"), strict=True))
    classes = {(state, CLASSES.get(fold(seat).removeprefix("class "))) for state, _, seat in set(places)}
    national = {place for place in set(places) if fold(place[0]) in ("", "national", "us", "u.s.")}
    for place in sorted(set(places) - national):
        if len(ids := races(*place)) > 1:
            name = f"{place[0]} {place[2]}".strip()
            table.ask("state", f"{name!r} may be any of {listed(ids)}. Say which with `label={name}:ID`.")
    table.settle()
    lacking = np.array([place not in national and not races(*place) for place in places])
    if lacking.any():
        names = sorted(
            {f"{place[0]} {place[2]}".strip() for place, out in zip(places, lacking, strict=True) if out}
        )
        table.notes.append(f"The election has no race for {listed(names)}. If it has, give `label=NAME:ID`.")
    table.set_aside(lacking, "The election has no such race.")
    table.require_rows()
    return np.array(
        [None if place in national else next(iter(races(*place)), None) for place in places], object
    )


def _is_main(label: str) -> bool:
    return any(fold(label) in names for names in PARTY_NAMES.values())


def _party(election: Election, code: str) -> str | None:
    main = next((main for main in PARTY_NAMES if fold(code) in PARTY_NAMES[main]), None)
    return election.identify(code) or (main and party_called(election, main))


def _read_answers(
    table: Table, found: dict[str, Column], election: Election, cells: Cells
) -> list[tuple[int, Answer]]:
    @cache
    def meant(surname: str, name: str, code: str) -> tuple[str, bool]:
        told = table.labels.get(fold(name)) or table.labels.get(fold(surname))
        party = _party(election, code)
        # A declared independent may share a surname with a main party's candidate in another race.
        namesake = party and _is_main(code) and election.identify(surname) != party
        if person := told or election.identify(name) or (None if namesake else election.identify(surname)):
            return person, person not in (OTHERS, IGNORE) and not _is_main(surname)
        return table.labels.get(fold(code)) or party or OTHERS, False

    if "pct" in found:
        people = list(zip(cells("answer"), cells("candidate_name"), cells("party"), strict=True))
        parts = [(people, read_numbers(table, found["pct"], PERCENT))]
    else:
        codes = [code for code in ("dem", "rep", "ind") if code in found]
        parts = [([("", "", code)] * len(table), read_numbers(table, found[code], PERCENT)) for code in codes]
    answers = [
        (row, Answer(person[1] or person[0], meant(*person)[0], percent, meant(*person)[1]))
        for people, percents in parts
        for row, (person, percent) in enumerate(zip(people, percents.tolist(), strict=True))
        if not math.isnan(percent) and meant(*person)[0] != IGNORE
    ]
    if len({answer.party for _, answer in answers} - {OTHERS}) < 2 and not table.bad.any():
        raise InvalidInput(
            "party", "Its candidates are of no two declared parties. Give those the aliases `DEM` and `REP`."
        )
    return answers


def _of_current_candidates(table: Table, election: Election, questions: list[Question]) -> list[Question]:
    """A party's candidate is the one who is named, or else whoever the latest polls ask about most."""
    by_race, kept, chosen = defaultdict(list), [], []
    for question in questions:
        by_race[None if election.rule.office == "president" else question.area].append(question)
    by_name = sum(party_called(election, code) is None for code in PARTY_NAMES) > 0
    for race, asked in by_race.items():
        last = max(one.end for one in asked)
        weights: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        named: dict[str, set[str]] = defaultdict(set)
        for question in asked:
            for answer in (one for one in question.answers if one.party != OTHERS):
                weights[answer.party][answer.person] += math.exp((question.end - last).days / MEMORY_DAYS)
                named[answer.party] |= {answer.person} if answer.named else set()
        running = {
            party: named[party] or {one for one in people if people[one] >= STILL_RUNS * max(people.values())}
            for party, people in weights.items()
        }
        chosen += [
            " or ".join(sorted(running[party])) + (f" ({race})" if race else "")
            for party, people in weights.items()
            if len(people) > 1 and not named[party]
        ]
        for question in asked:
            parties = {one.party for one in question.answers} - {OTHERS}
            current = {one.party for one in question.answers if one.person in running.get(one.party, ())}
            # Where the parties are people, a rival who is none of them counts among the others.
            if current == parties and not (by_name and len(parties) < 2):
                kept.append(question)
    if chosen:
        table.notes.append(
            f"The latest polls ask most about {listed(chosen, 12)}, so other match-ups are left out. "
            "Where that is several of a party, their figures are averaged. "
            "To name a party's candidate, give `label=NAME:PARTY`."
        )
    return kept


def _with_independents(table: Table, election: Election, questions: list[Question]) -> list[Question]:
    """One who is no declared party, and is a main party's real rival, stands for the other if that is in the race."""
    main, taken = [party for code in PARTY_NAMES if (party := party_called(election, code))], set()
    standing = {district.id: district.standing for district in election.districts}
    for question in questions if len(main) == 2 and election.rule.office != "president" else ():
        figures, strangers = question.figures(), [one for one in question.answers if one.party == OTHERS]
        weaker = min(main, key=lambda party: figures.get(party, 0))
        best = max(strangers, key=lambda one: one.percent, default=None)
        stands = question.area and weaker in (standing[question.area] or main)
        if best and stands and best.percent > max(figures.get(weaker, 0), CONTENDING):
            question.answers = [
                Answer(
                    one.person,
                    weaker if one is best else OTHERS if one.party == weaker else one.party,
                    one.percent,
                    False,
                )
                for one in question.answers
            ]
            taken.add(f"{best.person} for {weaker} in {question.area}")
    if taken:
        table.notes.append(
            f"These independents are taken to stand for a party: {listed(sorted(taken))}. To give one a line, declare "
            "a party with their name as an alias."
        )
    return questions
