"""The name under which each row of a long table stands."""

import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np

from seatcast.engine.declared.names import OTHERS, fold
from seatcast.reading.headers import IGNORE, spelling, without_footnotes
from seatcast.reading.labels import read_labels
from seatcast.reading.parties import Identify
from seatcast.reading.tally import BLANK_BALLOTS, Tally
from seatcast.reading.vocabulary import BLANK, INDEPENDENT

LIST, INDEPENDENTS = "list", "independents"
NO_PARTY = "(no party)"
_BLANK = {spelling(name) for name in (BLANK_BALLOTS, *BLANK)}


def read_parties(tally: Tally, identify: Identify) -> tuple[np.ndarray, np.ndarray]:
    """By row: a party's id, `BLANK_BALLOTS` or the label as it is written; and whether the label is no list's."""
    table, column = tally.table, tally.found["party"]
    read_labels(table, column)

    def meant(text: str) -> str:
        if (told := table.labels.get(fold(text))) not in (None, LIST, INDEPENDENTS, IGNORE):
            return tally.election.identify(told or "") or (OTHERS if told == OTHERS else told or text)
        if not told and tally.election.declares(party := identify(text) or ""):
            return party
        return BLANK_BALLOTS if spelling(text) in _BLANK else without_footnotes(text) or NO_PARTY

    def stands_alone(text: str) -> bool:
        told = table.labels.get(fold(text))
        return (
            told == INDEPENDENTS
            if told
            else not text or (bool(INDEPENDENT.search(text)) and meant(text) != BLANK_BALLOTS)
        )

    names = column.each(meant)
    return names, column.each(stands_alone, bool) & ~np.isin(names, tally.election.party_ids)


def name_candidates(tally: Tally, labels: np.ndarray, alone: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Independents are never added up. In a single seat nor are a party's candidates, but one candidate's lines are."""
    column = tally.found.get("candidate")
    rows = np.flatnonzero((alone | (column is not None and tally.single_seats)) & (labels != BLANK_BALLOTS))
    written = read_labels(tally.table, column) if column else np.full(len(labels), None)
    if column and tally.single_seats:
        _spell_alike(tally, written, rows[~alone[rows]])
    # By place and label, each person's votes. Namesakes, and rows with no name, are told apart by their order.
    lines: dict[tuple[int, str], Counter[tuple[str | None, int]]] = defaultdict(Counter)
    turns: Counter[tuple[object, ...]] = Counter()
    people = {}
    for row, part, place, count in zip(
        *(
            array.tolist()
            for array in (rows, tally.part[rows], tally.place[rows], np.nan_to_num(votes[rows]))
        ),
        strict=True,
    ):
        turns[key := (part, labels[row], written[row])] += int(alone[row] or not turns[key])
        people[row] = place, (written[row], turns[key])
        lines[place, labels[row]][people[row][1]] += count
    fused = _fused_lines(tally, lines, set(labels[alone].tolist()))
    names = labels.copy()
    for row, (place, (person, turn)) in people.items():
        label = fused.get((place, person, labels[row]), labels[row])
        rivals = lines[place, label]
        leads = tally.election.declares(label) and max(rivals, key=rivals.__getitem__) == (person, turn)
        if person and label == NO_PARTY:
            label = BLANK_BALLOTS if spelling(person) in _BLANK else person[:290]
        elif (
            person and (len(rivals) > 1 or (alone[row] and tally.election.rule.transfers_votes)) and not leads
        ):
            label = f"{person[:190]} ({label[:90]})"
        elif len(rivals) > 1 and tally.election.declares(label) and not leads:
            label = OTHERS
        names[row] = label + f" ({turn})" * (turn > 1 and label != BLANK_BALLOTS)
    if column:
        column.note = "Used to tell candidates apart, and to add up one candidate's lines."
    return names


def _spell_alike(tally: Tally, written: np.ndarray, rows: np.ndarray) -> None:
    """In one place `LEE, Ann M.` is `Ann M. Lee`, and so is `Ann Lee`, unless there is an `Ann B. Lee` too."""

    @cache
    def words_and_initials(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        words = sorted(map(spelling, re.findall(r"\w+", without_footnotes(name))))
        long = tuple(word for word in words if len(word) > 1)
        if len(long) < 2 or not "".join(words).isalpha():
            return (fold(name),), ()
        return long, tuple(word for word in words if len(word) == 1)

    namesakes = defaultdict(list)
    for row, place in zip(rows.tolist(), tally.place[rows].tolist(), strict=True):
        if written[row]:
            words, initials = words_and_initials(written[row])
            namesakes[place, words].append((row, initials))
    for own in namesakes.values():
        several = len({initials for _, initials in own} - {()}) > 1
        spellings: dict[tuple[str, ...], str] = {}
        for row, initials in own:
            written[row] = spellings.setdefault(initials if several else (), written[row])


def _fused_lines(
    tally: Tally, lines: dict[tuple[int, str], Counter[tuple[str | None, int]]], no_lines: set[str]
) -> dict[tuple[int, str | None, str], str]:
    """For a candidate on several lines, the one that takes the votes: a declared party's, and then the largest."""
    by_person = defaultdict(list)
    for (place, label), people in lines.items():
        for (person, _), votes in people.items():
            if person and label not in no_lines and not person.isdecimal():
                by_person[place, person].append((tally.election.declares(label), votes, label))
    fused: dict[tuple[int, str | None, str], str] = {}
    for (place, person), own in by_person.items():
        *minor, (_, _, main) = sorted(own)
        for _, _, label in minor:
            fused[place, person, label] = main
            lines[place, main][person, 1] += lines[place, label].pop((person, 1))
    if fused:
        (_, person, label), main = next(iter(fused.items()))
        example = f"as {person}'s {label} line is to {main}"
        tally.table.notes.append(f"{len(fused)} lines are added to their candidates' main ones, {example}.")
    return fused
