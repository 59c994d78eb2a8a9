"""Replacing or extending an election's districts."""

import datetime
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import Depends, Query, Response
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import MAX_DISTRICTS, MAX_PARTIES, District, Election, Party
from seatcast.engine.declared.united_states import PARTY_NAMES, party_called
from seatcast.engine.errors import InvalidInput, listed
from seatcast.features.elections import store as elections
from seatcast.features.elections.routes import ID
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.uploads.constituencies import with_kept_fields
from seatcast.features.uploads.receiving import (
    Options,
    Received,
    Upload,
    UploadOptions,
    remember_mapping,
    takes_file,
)
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import dump, validate
from seatcast.platform.web.access import READ
from seatcast.platform.web.responses import IfMatch, Page, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.districts import read_districts
from seatcast.reading.founding import founded, stand_in
from seatcast.reading.limits import check_size
from seatcast.reading.records import json_of, read_objects
from seatcast.reading.source import Source
from seatcast.reading.table import Report
from seatcast.reading.tally import UNDECLARED

router = feature_router("Elections")
PATH = "/v1/elections/{id}/districts"
EXAMPLE = "district,seats,region,A,B\nNorth,7,Coast,120400,98100\nSouth,5,Coast,61000,88300\n"
OWN_TABLES = ("standing", "incumbent", "lean", "attributes", "counties")


@dataclass(frozen=True)
class StoredDistricts:
    items: list[District]
    """All of the election's districts."""
    dry_run: bool
    report: Report


@dataclass(frozen=True)
class Founding:
    rules: Annotated[
        str | None,
        Query(max_length=100, description="A preset. It starts a new election, with the table's parties."),
    ] = None
    name: Annotated[str | None, Query(description="The new election's.")] = None
    date: Annotated[datetime.date | None, Query(description="The new election's.")] = None
    party: Annotated[
        list[str] | None,
        Query(
            max_length=MAX_PARTIES, description="`ID` or `ID:#COLOR`. These are declared first, new or not."
        ),
    ] = None

    def stand_in(self) -> Election:
        """A `us-*` preset knows its parties, so that its table of races need have no votes."""
        election = stand_in(self.rules or "")
        given = self.laid_over(election).parties[:-1]
        if election.rule.office is None:
            return stand_in(self.rules or "", (party.id for party in given))
        named = replace(election, parties=(*given, *election.parties))
        return replace(
            election,
            parties=(*given, *(Party(id=code) for code in PARTY_NAMES if not party_called(named, code))),
        )

    def laid_over(self, election: Election) -> Election:
        given = []
        for entry in self.party or ():
            id, marked, color = entry.partition(":#")
            try:
                given.append(
                    validate(
                        Party,
                        {"id": election.roster.spell(id.strip())}
                        | ({"color": f"#{color}"} if marked else {}),
                    )
                )
            except InvalidInput:
                raise InvalidInput("party", f"Write {entry[:100]!r} as `ID` or as `ID:#c0392b`.") from None
        rest = (party for party in election.parties if party.id not in {one.id for one in given})
        return replace(election, name=self.name, date=self.date, parties=(*given, *rest))


NO_FOUNDING = Founding()


@router.get(PATH, openapi_extra=READ, response_model=Page[District])
def get_districts(id: str, db: Database) -> Response:
    row = elections.find(db, id)
    items = present(elections.definition(row))
    return json_response({"items": items, "next": None}, headers={"ETag": etag_of(row.definition)})


@router.put(
    PATH,
    openapi_extra=takes_file(EXAMPLE),
    response_model=StoredDistricts,
    responses={201: {"model": StoredDistricts}},
)
def put_districts(
    id: str,
    upload: Received,
    options: Options,
    db: Database,
    if_match: IfMatch = None,
    founding: Annotated[Founding, Depends()] = NO_FOUNDING,
) -> Response:
    """Replace the districts, with a row for each district or for each party in each district.

    A `seats` column that varies within a district is seats won: the district then keeps the size that it has.
    Nominations, incumbents, attributes, lean and counties are kept.
    """
    if founding.rules is not None:
        return _found(id, upload, options, db, if_match, founding)
    if founding != NO_FOUNDING:
        raise InvalidInput(
            "rules", "`name`, `date` and `party` go with `rules`. To change them, PATCH the election."
        )
    return _store(id, upload, options, db, if_match, patch=False)


@router.patch(PATH, openapi_extra=takes_file(EXAMPLE), response_model=StoredDistricts)
def patch_districts(
    id: str, upload: Received, options: Options, db: Database, if_match: IfMatch = None
) -> Response:
    """Add districts, columns or parties' votes. Whatever the table does not name stays as it is."""
    return _store(id, upload, options, db, if_match, patch=True)


def _store(
    id: str, upload: Upload, options: UploadOptions, db: Session, if_match: IfMatch, *, patch: bool
) -> Response:
    def read(source: Source, options: UploadOptions, election: Election) -> tuple[Election, Report]:
        if source.format == "json":
            upload.check_json_size(source)
        if source.format == "json" and _holds_objects(given := json_of(source)):
            districts, report = _read_objects(source, options, given, election, patch)
        else:
            districts, report = read_districts(source, options, election, patch=patch)
            if {column.read_as for column in report.columns} == {"district", None}:
                report.notes.append(
                    "Only `district` is read. Send incumbents and attributes to `attributes`."
                )
        districts = districts if patch else with_kept_fields(_with_own_tables(districts, election), election)
        return checked(replace(election, districts=districts)), report

    row, election, report = upload.read(db, id, "districts", options, read)
    check_unchanged(if_match, etag_of(row.definition))
    if not options.dry_run:
        elections.save(row, election, "districts.patch" if patch else "districts.put")
    answer = {"items": present(election), "dry_run": options.dry_run, "report": report}
    return json_response(answer, headers={"ETag": etag_of(row.definition)})


def _found(
    id: str, upload: Upload, options: UploadOptions, db: Session, if_match: IfMatch, founding: Founding
) -> Response:
    def read(source: Source, options: UploadOptions, election: Election) -> tuple[Election, Report]:
        districts, report = read_districts(source, options, election, patch=False)
        known = election.party_ids != UNDECLARED
        election = checked(
            founding.laid_over(
                replace(election, districts=districts) if known else founded(election, districts)
            )
        )
        report.notes.append(f"The election's parties are {listed(election.party_ids, 40)}.")
        return election, report

    exists = Refusal(409, "This election exists, and `rules` starts a new one. Leave the option out.")
    check_unchanged(if_match, None)
    if not re.fullmatch(ID, id):
        raise InvalidInput("id", "Use up to 100 letters, digits, points and dashes.")
    with upload.request.app.state.storage.transaction() as earlier:
        if earlier.get(ElectionRow, id):
            raise exists
    election, report = upload.read_for(founding.stand_in(), options, read)
    answer = {"items": present(election), "dry_run": options.dry_run, "report": report}
    if options.dry_run or report is None:
        return json_response(answer)
    if not elections.create(db, id):
        raise exists
    elections.save(row := elections.lock(db, id), election)
    remember_mapping(row, "districts", report)
    return json_response(answer, 201, {"ETag": etag_of(row.definition)})


def _with_own_tables(districts: tuple[District, ...], election: Election) -> tuple[District, ...]:
    """A field that has a table of its own stays as it is, unless the new districts give it."""
    kept = [field for field in OWN_TABLES if not any(getattr(one, field) for one in districts)]
    before = {one.id: {field: getattr(one, field) for field in kept} for one in election.districts}
    return tuple(replace(one, **before.get(election.district_id(one.id) or "", {})) for one in districts)


def checked(election: Election) -> Election:
    """What is saved must be readable again, so it passes the same checks as a whole election."""
    return validate(Election, dump(election, Election, exclude_defaults=True))


def _holds_objects(given: Any) -> bool:
    """Districts as an election spells them, rather than the flat rows of a table."""
    rows = [row for row in given if isinstance(row, dict)] if isinstance(given, list) else []
    return any(isinstance(value, dict | list) for row in rows for value in row.values())


def _read_objects(
    source: Source, options: UploadOptions, given: list[Any], election: Election, patch: bool
) -> tuple[tuple[District, ...], Report]:
    check_size(len(given), MAX_DISTRICTS, "districts")
    before = {district["id"]: district for district in present(election)} if patch else {}

    def read(item: Any) -> District:
        id = item.get("id") if isinstance(item, dict) else None
        return validate(District, before.get(id, {}) | item if isinstance(id, str) else item)

    new, report = read_objects(source, options, given, read)
    [(id, times)] = Counter(district.id for district in new).most_common(1)
    if times > 1:
        raise InvalidInput("id", f"{id!r} appears {times} times. Give each district once.")
    kept = {district.id: district for district in election.districts if patch}
    return tuple((kept | {district.id: district for district in new}).values()), report


def present(election: Election) -> list[dict[str, Any]]:
    return dump(election.districts, tuple[District, ...], exclude_defaults=True)
