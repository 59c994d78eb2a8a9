"""The mappings that an election remembers, so that a feed is mapped once. A feed is known by its headers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from seatcast.reading.options import LISTS, ReadOptions

MOST_REMEMBERED = 30
_ANSWERS = ("date_order", "decimal", "unit", "encoding", "sheet")


@dataclass(frozen=True)
class Remembered:
    table: str
    headers: list[str]
    mapping: dict[str, Any]
    parties: list[str]
    """The mapped texts that were names of parties then. One that has been declared since is read as the party."""


def recall(
    memory: Sequence[Remembered], headers: list[str], options: ReadOptions, is_party: Callable[[str], object]
) -> tuple[ReadOptions, dict[str, Any]]:
    """The options laid over the feed's lists, and its other options, which only ever answer a question."""
    fitting = [feed for feed in memory if set(feed.headers) <= set(headers)]
    if not fitting:
        return options, {}
    feed = max(reversed(fitting), key=lambda feed: (feed.headers == headers, len(feed.headers)))
    lists = {}
    for name in LISTS:
        answered = {_subjects(entry)[0] for entry in getattr(options, name)}
        lists[name] = [
            entry
            for entry in feed.mapping.get(name, ())
            for subject, *rest in [_subjects(entry)]
            # Places, and `*`, would take in columns that nobody has looked at.
            if (feed.headers == headers or name == "label" or subject in headers)
            and (name == "skip" or subject not in answered)
            and not any(is_party(text) and text not in feed.parties for text in (subject, *rest))
        ]
    recalled = options.model_copy(update=lists).adding({name: getattr(options, name) for name in LISTS})
    return recalled, {name: feed.mapping[name] for name in _ANSWERS if name in feed.mapping}


def remember(
    memory: Sequence[Remembered],
    table: str,
    headers: list[str],
    mapping: dict[str, Any],
    is_party: Callable[[str], object],
) -> list[Remembered]:
    """The memory after an upload that was read with `mapping`."""
    kept = {name: mapping[name] for name in (*LISTS, *_ANSWERS) if name in mapping}
    # A file of an earlier election looks like one of the last, and must not turn the next into another.
    if not kept or any(entry.endswith(":earlier_votes") for entry in kept.get("column", ())):
        return list(memory)
    same = [feed for feed in memory if (feed.table, feed.headers) == (table, headers)]
    answers = {name: feed.mapping[name] for feed in same for name in _ANSWERS if name in feed.mapping}
    texts = {text for name in LISTS for entry in kept.get(name, ()) for text in _subjects(entry)}
    new = Remembered(table, headers, answers | kept, sorted(filter(is_party, texts)))
    return [*(feed for feed in memory if feed not in same), new][-MOST_REMEMBERED:]


def _subjects(entry: str) -> list[str]:
    return [part.strip() for part in entry.rpartition(":")[::2]]
