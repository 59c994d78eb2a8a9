"""The tables that fill a field of the election's districts: nominations, attributes, incumbents and lean."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from fastapi import Response
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import District, Election
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.uploads.constituencies import OWN_TABLES, as_single_seats, from_single_seats
from seatcast.features.uploads.districts import checked
from seatcast.features.uploads.receiving import Options, Received, Upload, UploadOptions, takes_file
from seatcast.features.uploads.tables import PREVIEW_ROWS
from seatcast.platform.problems import not_found
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.attributes import read_attributes, read_incumbents
from seatcast.reading.by_district import ByDistrict, read_lean
from seatcast.reading.counties import county_rows, read_counties
from seatcast.reading.nominations import read_nominations
from seatcast.reading.options import ReadOptions
from seatcast.reading.source import Source
from seatcast.reading.table import Report

router = feature_router("Elections")
Row = dict[str, Any]
_UNSAID = District(id="unsaid", seats=1)


@dataclass(frozen=True)
class FieldTable:
    path: str
    field: str
    description: str
    example: str
    read: Callable[[Source, ReadOptions, Election], tuple[ByDistrict, Report]]
    rows: Callable[[Any], Iterable[Row]]
    """A district's value as rows that can be sent back."""
    of_constituencies: bool = False

    def view(self, election: Election) -> Election:
        """The election whose districts the table is about."""
        return as_single_seats(election) if self.of_constituencies else election

    def merge(self, election: Election, view: Election) -> Election:
        return from_single_seats(election, view) if self.of_constituencies else view


@dataclass(frozen=True)
class FilledDistricts:
    name: str
    districts: int
    """How many now have the field."""
    rows: int
    dry_run: bool
    report: Report
    preview: list[Row]


TABLES: tuple[FieldTable, ...] = (
    FieldTable(
        "nominations",
        "standing",
        "Everyone who stands in the districts that are named: `district`, `party`, optionally `candidate`.",
        "district,party,candidate\nNorth,A,Ana Reyes\nNorth,Independent,Bo Lind\n",
        read_nominations,
        lambda standing: ({"party": name} for name in standing),
    ),
    FieldTable(
        "attributes",
        "attributes",
        "`district`, then any columns of numbers. An `incumbent` column is read too.",
        "district,incumbent,degree,age_65_plus\nNorth,A,31.5,18.2\nSouth,,22.0,24.9\n",
        read_attributes,
        lambda attributes: [attributes],
    ),
    FieldTable(
        "incumbents",
        "incumbent",
        "`district`, and as `incumbent` the party for which a sitting member stands. A blank is an open seat.",
        "district,incumbent\nNorth,A\nSouth,\n",
        read_incumbents,
        lambda incumbent: [{"incumbent": incumbent}],
    ),
    FieldTable(
        "lean",
        "lean",
        "Another election's votes or percent: `district`, `party` and `votes`, or a column for each party.",
        "district,A,B\nNorth,54.1,44.0\nSouth,41.3,57.2\n",
        read_lean,
        lambda lean: ({"party": name, "votes": votes} for name, votes in lean.items()),
    ),
    FieldTable(
        "counties",
        "counties",
        "The previous votes by `district` and `county`, and optionally `mode`, for results that come that way.",
        "district,county,mode,A,B\nNorth,Lake,mail,5400,3100\nNorth,Lake,in person,4200,6800\n",
        read_counties,
        county_rows,
    ),
)
TABLES += tuple(
    replace(
        kind,
        path=f"constituency-{kind.path}",
        description=f"For a mixed system, with `constituency` in place of `district`. {kind.description}",
        of_constituencies=True,
    )
    for kind in TABLES
    if kind.field in OWN_TABLES
)


def _add_routes(kind: FieldTable) -> None:
    def put(id: str, upload: Received, options: Options, db: Database, if_match: IfMatch = None) -> Response:
        return _write(kind, id, upload, options, db, if_match, patch=False)

    def patch(
        id: str, upload: Received, options: Options, db: Database, if_match: IfMatch = None
    ) -> Response:
        return _write(kind, id, upload, options, db, if_match, patch=True)

    def get(id: str, db: Database) -> Response:
        row = elections.find(db, id)
        return json_response(Page(_stored_rows(kind, row), None), headers={"ETag": etag_of(row.definition)})

    def delete(id: str, db: Database, if_match: IfMatch = None) -> None:
        _stored_rows(kind, row := elections.lock(db, id))
        check_unchanged(if_match, etag_of(row.definition))
        election = elections.definition(row)
        elections.save(
            row,
            kind.merge(election, _without(kind.view(election), _fields(kind, election))),
            f"{kind.path}.delete",
        )

    writing = {"openapi_extra": takes_file(kind.example), "response_model": FilledDistricts}
    routes: tuple[tuple[Any, str, dict[str, Any]], ...] = (
        (put, f"Replace the whole table. {kind.description}", writing),
        (patch, "Change the districts that are named, and keep the rest.", writing),
        (get, kind.description, {"openapi_extra": READ, "response_model": Page[Row]}),
        (delete, f"Remove `{kind.field}` from every district.", {"openapi_extra": WRITE, "status_code": 204}),
    )
    for handler, description, more in routes:
        method, path = handler.__name__, f"/v1/elections/{{id}}/{kind.path}"
        router.add_api_route(
            path,
            handler,
            methods=[method.upper()],
            name=f"{method}_{kind.path}".replace("-", "_"),
            description=description,
            **more,
        )


def _write(
    kind: FieldTable,
    id: str,
    upload: Upload,
    options: UploadOptions,
    db: Session,
    if_match: IfMatch,
    *,
    patch: bool,
) -> Response:
    def read(source: Source, options: UploadOptions, whole: Election) -> tuple[Election, Report]:
        election = kind.view(whole)
        given, report = kind.read(source, options, election)
        if not patch:
            election = _without(election, {field for fields in given.values() for field in fields})
        districts = tuple(_laid_over(one, given.get(one.id, {})) for one in election.districts)
        return checked(kind.merge(whole, replace(election, districts=districts))), report

    row, election, report = upload.read(db, id, kind.path, options, read)
    assert report
    check_unchanged(if_match, etag_of(row.definition))
    if not options.dry_run:
        elections.save(row, election, f"{kind.path}.{'patch' if patch else 'put'}")
    rows = _rows(kind, election)
    districts = len({one["district"] for one in rows})
    answer = FilledDistricts(kind.path, districts, len(rows), options.dry_run, report, rows[:PREVIEW_ROWS])
    return json_response(answer, headers={"ETag": etag_of(row.definition)})


def _fields(kind: FieldTable, election: Election) -> set[str]:
    """Under STV the nominations are the slates too."""
    slates = kind.field == "standing" and election.rule.has_slates
    return {kind.field, *("candidates", "list_lengths") * slates}


def _without(election: Election, fields: set[str]) -> Election:
    unsaid = {field: getattr(_UNSAID, field) for field in fields}
    return replace(election, districts=tuple(replace(one, **unsaid) for one in election.districts))


def _laid_over(district: District, given: dict[str, Any]) -> District:
    if "attributes" in given:
        given = given | {"attributes": district.attributes | given["attributes"]}
    return replace(district, **given)


def _rows(kind: FieldTable, election: Election) -> list[Row]:
    if "candidates" in _fields(kind, election):
        return [{"district": one.id, **row} for one in election.districts for row in _nominees(one)]
    values = ((one.id, getattr(one, kind.field)) for one in kind.view(election).districts)
    return [{"district": id, **row} for id, value in values if value for row in kind.rows(value)]


def _nominees(district: District) -> Iterable[Row]:
    for name in district.standing or ():
        people = [{"party": name, "candidate": one.id} for one in district.candidates if one.party == name]
        yield from people or [{"party": name}] * district.list_lengths.get(name, 1)


def _stored_rows(kind: FieldTable, row: ElectionRow) -> list[Row]:
    if not (rows := _rows(kind, elections.definition(row))):
        raise not_found("table", kind.path, "Upload it with PUT.")
    return rows


for _kind in TABLES:
    _add_routes(_kind)
