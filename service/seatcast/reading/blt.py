"""Ranked papers in the BLT format.

3 1                  candidates and seats
-2                   optionally, who withdrew
40 1 3 0             so many papers, their ranking, and 0; `1=3` shares a rank, and `-` leaves one empty
0
"Ada" "Harbour"      a line for each candidate, with or without a party
...
"Mayor"              the title
"""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from seatcast.engine.declared.papers import MAX_CANDIDATES, MAX_PAPERS, Rank, RankedBallot
from seatcast.engine.errors import InvalidInput
from seatcast.reading.limits import check_size
from seatcast.reading.source import SEND_WHOLE, Source

MAX_BYTES = 32 * 2**20
MAX_DIFFERENT_LINES = 1_000_000
MAX_LINE_LENGTH = 100_000
_NUMBER = re.compile(r"([0-9]{1,12})(?:\.0)?")
_BALLOT_ID = re.compile(r"\([^)]*\)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"(?!")|“([^”]*)”')
_NAME_AND_PARTY = re.compile(r"([^(]+)\((.*)\)")


class BltFile(NamedTuple):
    district: dict[str, Any]
    """Its `id`, `seats`, `candidates` and `withdrawn`, as a request spells them."""
    ballots: tuple[RankedBallot, ...]


def read_blt(source: Source) -> BltFile:
    if source.format != "text":
        raise InvalidInput(
            "body", f"This is not a BLT file. Send {source.format} without the option `rules`."
        )
    check_size(len(source.text), MAX_BYTES, "bytes for a BLT file")
    lines = _lines(source.text)
    size, seats = _header(*next(lines, (1, "")))
    # Files list a paper a line as often as they add them up, so equal lines are read once.
    times: Counter[str] = Counter()
    first_at: dict[str, int] = {}
    for number, line in lines:
        line = line.partition("#")[0].rstrip()
        if line.startswith("("):
            line = _BALLOT_ID.sub("", line, 1).lstrip()
        if line == "0":
            break
        if first_at.setdefault(line, number) == number:
            check_size(len(first_at), MAX_DIFFERENT_LINES, "different lines of papers")
        times[line] += 1
    else:
        raise InvalidInput("body", "No line holds the lone 0 that ends the papers. Is the file cut short?")
    candidates, title = _candidates(lines, size)
    reader = _PaperLines([person["id"] for person in candidates])
    ballots = tuple(filter(None, (reader.read(first_at[line], line, n) for line, n in times.items())))
    return BltFile(
        {"id": title, "seats": seats, "candidates": candidates, "withdrawn": reader.withdrawn}, ballots
    )


def _lines(text: bytes) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8"), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise _fault(number, f"It is over {MAX_LINE_LENGTH:,} characters long. {SEND_WHOLE}")
        if (line := line.strip()) and line[0] != "#":
            yield number, line


def _header(number: int, line: str) -> tuple[int, int]:
    figures = [_whole(word) for word in line.partition("#")[0].split()]
    if len(figures) != 2 or not (figures[0] and figures[1]):
        hint = f" {SEND_WHOLE}" * (len(figures) > 9)
        raise _fault(
            number, f"A BLT file opens with the numbers of candidates and of seats, such as `7 3`.{hint}"
        )
    if figures[0] > MAX_CANDIDATES:
        raise _fault(number, f"There are {figures[0]:,} candidates, and the most is {MAX_CANDIDATES}.")
    return figures[0], figures[1]


class _PaperLines(dict[str, Rank]):
    """Reads the lines of papers, and remembers the rank that each word means."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids
        self.withdrawn: list[str] = []
        self["-"] = None

    def __missing__(self, word: str) -> Rank:
        names = tuple(map(self._candidate, word.split("=")))
        return self.setdefault(word, names if len(names) > 1 else names[0])

    def read(self, number: int, line: str, times: int) -> RankedBallot | None:
        weight, *marks = line.split() or [""]
        try:
            if weight.startswith("-"):
                if not all(word.startswith("-") for word in marks):
                    raise InvalidInput("", "Withdrawn candidates have a line to themselves, such as `-2 -5`.")
                self.withdrawn += [self._candidate(word[1:]) for word in (weight, *marks)]
                return None
            if (papers := _whole(weight)) is None or papers * times > MAX_PAPERS:
                raise InvalidInput(
                    "", f"{weight[:20]!r} is no number of papers. Give a whole one, in digits alone."
                )
            if not marks or marks.pop() != "0" or len(marks) > MAX_CANDIDATES:
                raise InvalidInput("", f"A line of papers has up to {MAX_CANDIDATES} ranks, and ends with 0.")
            return RankedBallot(ranking=tuple(map(self.__getitem__, marks)), papers=papers * times)
        except InvalidInput as error:
            raise _fault(number, error.message) from None

    def _candidate(self, word: str) -> str:
        if not (number := _whole(word)) or number > len(self.ids):
            raise InvalidInput(
                "", f"{word[:20]!r} is no candidate. They are numbered from 1 to {len(self.ids)}."
            )
        return self.ids[number - 1]


def _candidates(lines: Iterator[tuple[int, str]], size: int) -> tuple[list[dict[str, str]], str]:
    """With the title. Lines after it, such as a source, are not read."""
    rows = [_texts(line) for _, (_, line) in zip(range(size + 1), lines, strict=False)]
    if len(rows) == 1:
        rows = [[text] for text in rows[0][: size + 1]]
    if len(rows) <= size:
        raise InvalidInput(
            "body",
            f"The papers must be followed by {size} names and a title, a line each. There are {len(rows)} lines.",
        )
    *people, title = rows
    # Only when all have one is a bracket a party, and not part of a name.
    if all(found := [len(row) == 1 and _NAME_AND_PARTY.fullmatch(row[0]) for row in people]):
        people = [[part.strip() for part in match.groups()] for match in found if match]
    namesakes = Counter(row[0] for row in people)
    return [
        {
            "id": name if name and namesakes[name] == 1 else f"{name} {number}".strip(),
            "party": "".join(party[:1]),
        }
        for number, (name, *party) in enumerate(people, 1)
    ], title[0] or "Untitled"


def _texts(line: str) -> list[str]:
    """The quoted texts before any comment, or else the whole line."""
    texts, rest = [], line
    while match := _QUOTED.match(rest):
        texts.append((match[1] or match[2] or "").replace('""', '"'))
        rest = rest[match.end() :].lstrip()
    if not texts or rest[:1] not in ("", "#"):
        texts = [line.partition(" #")[0].removeprefix('"').removesuffix('"')]
    return [" ".join(text.split()) for text in texts]


def _whole(word: str) -> int | None:
    return int(match[1]) if (match := _NUMBER.fullmatch(word)) else None


def _fault(number: int, message: str) -> InvalidInput:
    return InvalidInput("body", f"Line {number}: {message}")
