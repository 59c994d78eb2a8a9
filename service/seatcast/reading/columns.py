"""A column of text cells. Each distinct text is held, cleaned and parsed once."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")
# Terminal colour codes, control characters other than white space, and invisible marks.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\ufeff]"
)
_MAY_NEED_CLEANING = r'[^ -~]|  |^"'
MADE_UP = -1
"""The position of a column that is not the file's own."""
NAMELESS = r"^(|unnamed: \d+(_level_\d)?|\.\.\.\d+)$"
"""What pandas and R write for a header that is empty."""
NO_VALUE = (
    r"^(|-+|–|—|\.+|\?|tb[acd]|[–—]? ?n\.?/?[ad]\.?|k\.? ?a\.?|#n/a|<na>|na[nt]|null|none"
    r"|not (available|asked|applicable|provided))$"
)


@dataclass(eq=False)
class Column:
    position: int
    header: str
    codes: np.ndarray
    """For each row, its place in `texts`."""
    texts: pa.StringArray
    mapped_to: str | None = None
    """What the caller said that it is."""
    read_as: str | None = None
    note: str | None = None
    filters: bool = False
    """Whether `where` chose rows by it."""
    levels: Sequence[str] = ()
    """Its names in the rows of the header."""
    _derived: dict[object, tuple[pa.StringArray, Any]] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.mapped_to or self.header

    @property
    def letter(self) -> str:
        """As a spreadsheet names the column."""
        letters, rest = "", self.position + 1
        while rest:
            rest, digit = divmod(rest - 1, 26)
            letters = chr(ord("A") + digit) + letters
        return letters

    @property
    def label(self) -> str:
        return f"column {self.letter} ({self.header[:60]!r})" if self.header else f"column {self.letter}"

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def derived(self, derive: Callable[..., T], *arguments: Any) -> T:
        """`derive` of the texts, worked out once for as long as they stay the same."""
        texts, value = self._derived.get((derive, arguments), (None, None))
        if texts is not self.texts:
            _, value = self._derived[derive, arguments] = self.texts, derive(self.texts, *arguments)
        return value

    def lengths(self) -> np.ndarray:
        return self.derived(pc.utf8_length).to_numpy()

    def by_row(self, chosen: np.ndarray) -> np.ndarray:
        """Which rows have one of the chosen texts."""
        return chosen[self.codes] if chosen.any() else np.zeros(len(self.codes), bool)

    def matching(self, pattern: str) -> np.ndarray:
        """Which rows match, in any letter case."""
        return self.by_row(self.derived(matches, pattern))

    def filled(self) -> np.ndarray:
        return ~self.by_row(self.lengths() == 0)

    def has_value(self) -> np.ndarray:
        """False where a number or date is blank, or written as `n/a` or the like."""
        return ~self.matching(NO_VALUE)

    def each(self, convert: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
        """`convert` of each row's text."""
        return np.fromiter(map(convert, self.texts.to_pylist()), dtype, len(self.texts))[self.codes]

    def replace(self, cells: Sequence[str]) -> None:
        encoded = encode(cells)
        self.codes, self.texts = encoded.indices.to_numpy(), encoded.dictionary

    def carry_down(self) -> None:
        """For a column that is written only where it changes."""
        self.codes = self.codes[np.maximum.accumulate(np.arange(len(self.codes)) * self.filled())]
        self.keep(np.ones(len(self.codes), bool))

    def merge_texts(self) -> None:
        """Give equal texts one code."""
        merged = self.texts.dictionary_encode()
        if len(merged.dictionary) < len(self.texts):
            self.codes, self.texts = merged.indices.to_numpy()[self.codes], merged.dictionary

    def keep(self, rows: np.ndarray) -> None:
        """Drop the other rows, and the texts that only they had."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        self.codes, self.texts = (np.cumsum(used, dtype=np.int32) - 1)[codes], self.texts.filter(used)


def column_of(position: int, header: str, cells: pa.DictionaryArray) -> Column:
    column = Column(position, header, cells.indices.to_numpy(), cells.dictionary)
    if not _is_plain(column.texts):
        column.texts = rewritten(pc.ascii_trim_whitespace(column.texts), _MAY_NEED_CLEANING, clean)
        column.merge_texts()
    return column


def _is_plain(texts: pa.StringArray) -> bool:
    """Whether every byte is ASCII and no space, quote or control, which is quicker to see than a pattern."""
    content = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    return not content.size or bool(content.min() > ord('"') and content.max() <= ord("~"))


def encode(cells: Sequence[str]) -> pa.DictionaryArray:
    return pa.array(cells, pa.string()).dictionary_encode()


def clean(text: str) -> str:
    """A text as its reader sees it."""
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    # Quotes are still there if a space stood between them and the separator.
    return text[1:-1].strip() if text.count('"') == 2 and text[0] == text[-1] == '"' else text


def matches(texts: pa.StringArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern, ignore_case=True).to_numpy(zero_copy_only=False)


def rewritten(texts: pa.StringArray, pattern: str, rewrite: Callable[[str], str]) -> pa.StringArray:
    """The texts, with those that match passed through `rewrite`."""
    chosen = matches(texts, pattern)
    if not chosen.any():
        return texts
    new = pa.array([rewrite(text) for text in texts.filter(chosen).to_pylist()], pa.string())
    return pc.replace_with_mask(texts, pa.array(chosen), new)
