"""The tables that an election can hold. A declaration here gives a table its routes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pydantic

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.model import MAX_RESPONDENTS
from seatcast.features.uploads.receiving import UploadOptions
from seatcast.features.uploads.results import check_results
from seatcast.reading import results
from seatcast.reading.survey_tables import (
    Field,
    SurveyTable,
    count,
    date,
    flag,
    key,
    predictor,
    trait,
    unique_key,
    weight,
)
from seatcast.reading.table import Report
from seatcast.reading.transfers import FIELDS as TRANSFER_FIELDS
from seatcast.reading.transfers import MAX_TRANSFER_ROWS, read_transfers
from seatcast.reading.vocabulary import AREA, CANDIDATE, PARTY

if TYPE_CHECKING:
    import pandas as pd


class TurnoutOptions(UploadOptions):
    turnout_column: str | None = pydantic.Field(None, max_length=300)
    """The column that holds the outcome, if not `turnout`. It is then no predictor."""

    @property
    def mappings(self) -> list[str]:
        return self.column + [f"{self.turnout_column}:turnout"] * bool(self.turnout_column)


class ResultOptions(UploadOptions):
    hold: bool = True
    """False uses what is sent at once, however improbable it is."""


@dataclass(frozen=True)
class Kind:
    path: str
    """Below the election. With `{name}`, an election can hold several."""
    description: str
    example: str
    read: Callable[..., tuple[pd.DataFrame, Report]]
    """Of a source, options, the election and, if it is stored, the `key`."""
    check: Callable[[Election, pd.DataFrame], None] | None = None
    """Run on the table that was sent, before any patch is laid over the stored one."""
    options: type[UploadOptions] = UploadOptions
    key: str | None = None
    """Another table, which says what this one's codes mean."""

    @property
    def private(self) -> bool:
        return isinstance(self.read, SurveyTable) and self.read.private


_AREA = Field(key, required=True, aliases=AREA)
_ANSWERED_AREA = Field(trait, required=True, aliases=AREA)
_COUNT = Field(
    count, required=True, aliases=("counts", "n", "population", "pop", "freq", "frequency", "weight")
)
_RESPONDENT = {"turnout": Field(flag), "weight": Field(weight, aliases=("weights",))}

KINDS = (
    Kind(
        "frame",
        "The population's cells: `area`, `count`, and any traits.",
        "area,age,count\nNorth,18-44,210000\nNorth,45+,200000\n",
        SurveyTable({"area": _AREA, "count": _COUNT}),
    ),
    Kind(
        "survey",
        "Respondents: `area`, traits, `vote`; optionally `turnout`, `weight`, `source`, and `date` or `period`.",
        "area,age,vote\nNorth,18-44,A\nNorth,45+,B\n",
        SurveyTable(
            {
                "area": _ANSWERED_AREA,
                "vote": Field(
                    trait, required=True, aliases=("vote intention", "voting intention", "vote choice")
                ),
                "date": Field(date),
                **_RESPONDENT,
            },
            private=True,
            max_rows=MAX_RESPONDENTS,
        ),
    ),
    Kind(
        "turnout-survey",
        "Respondents: `area`, traits, `turnout`.",
        "area,age,turnout\nNorth,18-44,0\nNorth,45+,1\n",
        SurveyTable({"area": _ANSWERED_AREA, **_RESPONDENT}, private=True, max_rows=MAX_RESPONDENTS),
        options=TurnoutOptions,
    ),
    Kind(
        "areas",
        "`area`, then predictors: numbers, or text for groupings such as a zone.",
        "area,zone,a_2023\nNorth,coast,0.41\n",
        SurveyTable(
            {"area": Field(unique_key, required=True, aliases=AREA)}, rest=predictor, max_rows=100_000
        ),
    ),
    Kind(
        "results",
        "Votes so far: `district`, `party`, `votes`; optionally `counted_percent`, `constituency`, `reported_at` "
        "and `called`. A column for each party will do too.",
        "district,party,votes,counted_percent\nNorth,A,61200,50\nNorth,B,48800,50\n",
        results.read_results,
        check=check_results,
        options=ResultOptions,
    ),
    Kind(
        "transfers",
        "Where votes go next: `from` and `to`, with `percent` or with a published count's `district`, `count` and "
        "`votes`. No `to` means exhausted, or stayed at home.",
        "from,to,percent\nC,A,25\nC,B,60\nC,,15\n",
        read_transfers,
        key="candidate-numbers",
    ),
    Kind(
        "candidate-numbers",
        "The key to published counts that number their candidates: `district`, `number`, `party`. Send it before them.",
        "district,number,party\nNorth,1,A\nNorth,2,B\n",
        SurveyTable(
            {
                "district": Field(key, required=True, aliases=tuple(TRANSFER_FIELDS["district"])),
                "number": Field(key, required=True, aliases=("ballot position", *CANDIDATE)),
                "party": Field(trait, required=True, aliases=(*TRANSFER_FIELDS["party"], *PARTY)),
            },
            max_rows=MAX_TRANSFER_ROWS,
        ),
    ),
    Kind(
        "samples/{name}",
        "People, to build a frame from: `area`, any traits, and optionally `weight`.",
        "area,age,education\nNorth,18-44,degree\nNorth,45+,\n",
        SurveyTable({"area": _ANSWERED_AREA, "weight": _RESPONDENT["weight"]}, private=True),
    ),
    Kind(
        "margins/{name}",
        "Census totals, to build a frame from: `count`, one or more traits, and optionally `area`.",
        "area,age,count\nNorth,18-44,210000\nNorth,45+,200000\n",
        SurveyTable({"area": Field(trait), "count": _COUNT}),
    ),
)
