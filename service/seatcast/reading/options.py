"""What a caller can say about a file."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
Unit = Literal["percent", "fraction", "counts"]
Entries = list[Annotated[str, Field(max_length=700)]]
LISTS = ("column", "label", "where", "skip")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "koi8-r", "cp437", "cp850"),
    *("cp852", "cp866", "cp874", "cp932", "cp949", "cp950", "shift_jis", "euc_jp", "euc_kr", "gbk"),
    *("gb2312", "gb18030", "big5", "ascii"),
    *(f"cp{page}" for page in range(1250, 1259)),
    *(f"iso8859-{part}" for part in (1, 2, 4, 5, 7, 8, 9, 13, 15)),
)


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    column: Entries = Field([], max_length=2500)
    """`HEADER:MEANING`, once for each column that needs it. The header may be a column's letter, its number as
    `#3`, or `*` for every unknown one. The meaning is a field, a party, `others` or `ignore`."""
    label: Entries = Field([], max_length=2500)
    """`TEXT:MEANING`, for a text in the `party` column: a party, `others`, `list`, `independents` or `ignore`."""
    where: Entries = Field([], max_length=2500)
    """`HEADER:VALUE`: read only the rows that have this value, or another that is given for the same column."""
    skip: Entries = Field([], max_length=2500)
    """`HEADER:VALUE`: leave out the rows that have this value."""
    skip_bad_rows: bool = False
    """Leave out the rows that have a fault, and list them, instead of refusing the file."""
    date_order: DateOrder | None = None
    """How to read 01/02/2027 where no date in the file settles it."""
    year: int | None = Field(None, ge=1900, le=2200)
    """The year of dates that are written without one."""
    decimal: Decimal | None = None
    """The decimal mark, where no number in the file settles it."""
    unit: Unit | None = None
    """What the figures of polls are; for results, what `counted_percent` is."""
    counted_percent: float | None = Field(None, gt=0, le=100)
    """For results that have no column of progress: how far all their counts have come."""
    round: int | None = Field(None, ge=1, le=500)
    """For polls and results that have no `round` column: the round that all of them are of."""
    sheet: str | None = Field(None, max_length=100)
    """A workbook's sheet; by default the first visible one with several columns. `*` adds all that are like it."""
    header_row: int | None = Field(None, ge=1, le=100)
    """The row that holds the column names. By default, the one in which most are known."""
    separator: Literal["comma", "semicolon", "tab", "pipe"] | None = None
    """By default, the one that gives a header."""
    encoding: str | None = Field(None, max_length=40, examples=["windows-1250"])
    """Needed for text in any other encoding than Unicode."""

    @property
    def mappings(self) -> list[str]:
        return self.column

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)

    def adding(self, more: Mapping[str, Any]) -> Self:
        """A column or label has one meaning, the latest."""
        lists = {}
        for name in LISTS:
            entries = (*getattr(self, name), *more.get(name, ()))
            subjects = (
                [entry.rpartition(":")[0] for entry in entries] if name in ("column", "label") else entries
            )
            lists[name] = list(dict(zip(subjects, entries, strict=True)).values())
        return self.model_copy(update={**more, **lists})

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            known = name is None or (name := codecs.lookup(name).name.removesuffix("-sig")) in ENCODINGS
        except (LookupError, ValueError):
            known = False
        if not known:
            raise ValueError(f"Unknown encoding. Use one of: {', '.join(ENCODINGS)}.")
        return name
