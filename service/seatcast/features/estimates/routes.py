from dataclasses import dataclass, replace
from typing import Annotated, Any

import pydantic
from fastapi import Path, Response
from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate, check_number, in_terms_of
from seatcast.engine.errors import InvalidInput
from seatcast.engine.resolved.evidence import now
from seatcast.features.elections import store as elections
from seatcast.features.estimates import store
from seatcast.features.forecasts.embargoes import hold_back_estimates
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.tables import store as tables
from seatcast.features.tables.rows import TableRow
from seatcast.features.uploads.receiving import Received, UploadOptions, from_query, takes_file
from seatcast.platform.problems import not_found
from seatcast.platform.validation import dump, validate
from seatcast.platform.web.access import READ, WRITE
from seatcast.platform.web.responses import IfMatch, Page, check_unchanged, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.estimates import read_estimate
from seatcast.reading.records import json_of, refuse_table_options
from seatcast.reading.source import Source
from seatcast.reading.table import Report

router = feature_router("Evidence")
PATH = "/v1/elections/{id}/estimates"
EXAMPLE = "district,A,B,others\nNorth,52,41,7\nSouth,38,55,7\n"
Name = Annotated[str, Path(pattern=r"^\w[\w.-]{0,59}$", examples=["exit-poll"])]


class EstimateOptions(UploadOptions):
    source: str | None = pydantic.Field(None, max_length=300)
    """Whose it is, for readers. By default, the name in the path."""
    published: str | None = pydantic.Field(None, max_length=40, examples=["2027-09-26T22:00"])
    """A day or time. One that is still ahead is an embargo."""
    sd: float | None = None
    """Its error, as in the JSON."""
    pattern_only: bool | None = None
    """Whether it leaves the parties' totals to the polls."""


@dataclass(frozen=True, kw_only=True)
class StoredEstimate(OutsideEstimate):
    name: str


@dataclass(frozen=True, kw_only=True)
class ReceivedEstimate(StoredEstimate):
    dry_run: bool
    report: Report | None
    """Null unless it came as a table."""


@router.get(PATH, openapi_extra=READ, response_model=Page[StoredEstimate])
def list_estimates(id: str, db: Database) -> Response:
    found = store.load(db, elections.find(db, id).id)
    return json_response(Page([_present(*pair) for pair in found.items()], None))


@router.put(
    f"{PATH}/{{name}}",
    openapi_extra=takes_file(EXAMPLE, {"$ref": f"#/components/schemas/{OutsideEstimate.__name__}"}),
    response_model=ReceivedEstimate,
    responses={201: {"model": ReceivedEstimate}},
)
def put_estimate(
    id: str,
    name: Name,
    upload: Received,
    options: Annotated[EstimateOptions, from_query(EstimateOptions)],
    db: Database,
    if_match: IfMatch = None,
) -> Response:
    """Store a shift, an estimate by district or an estimate of the seat totals, for every later forecast.

    The last two may be tables: percent by `district` and party, or `party`, `seats`, and `sd` or `low` and `high`.
    """

    def read(
        source: Source, options: EstimateOptions, election: Election
    ) -> tuple[OutsideEstimate, Report | None]:
        given, report = None, None
        if source.format == "json":
            upload.check_json_size(source)
            given = json_of(source)
        if isinstance(given, dict) and "items" not in given:
            refuse_table_options(options)
            given.pop("name", None)
        else:
            given, report = read_estimate(source, options, election)
        asked = options.model_dump(include={"source", "published", "sd", "pattern_only"}, exclude_none=True)
        if both := sorted(asked.keys() & given.keys()):
            raise InvalidInput(both[0], "It is in the body and in the query. Give it once.")
        return in_terms_of(election, validate(OutsideEstimate, {"source": name} | given | asked)), report

    row, estimate, report = upload.read(db, id, store.PREFIX + name, options, read)
    election, before = elections.definition(row), store.load(db, id)
    check_unchanged(if_match, etag := _find(db, id, name).etag if name in before else None)
    estimate = _dated(election, estimate, before.get(name))
    check_number((before | {name: estimate}).values())
    if not options.dry_run and estimate != before.get(name):
        rows = len(estimate.percent or estimate.seats or estimate.points or ())
        etag = tables.put(db, row, store.PREFIX + name, store.encode(estimate), rows).etag
        hold_back_estimates(db, election, [estimate], ForecastRow.election_id == id)
    answer = _present(name, estimate) | {"dry_run": options.dry_run, "report": report}
    return json_response(
        answer, 200 if name in before or options.dry_run else 201, {"ETag": etag} if etag else None
    )


@router.get(f"{PATH}/{{name}}", openapi_extra=READ, response_model=StoredEstimate)
def get_estimate(id: str, name: Name, db: Database) -> Response:
    row = _find(db, elections.find(db, id).id, name)
    return json_response(_present(name, store.read(row)), headers={"ETag": row.etag})


@router.delete(f"{PATH}/{{name}}", openapi_extra=WRITE, status_code=204)
def delete_estimate(id: str, name: Name, db: Database, if_match: IfMatch = None) -> None:
    """Forecasts that are already made do not change."""
    election = elections.lock(db, id)
    check_unchanged(if_match, (row := _find(db, id, name)).etag)
    tables.remove(db, election, row, private=False)


def _find(db: Session, election_id: str, name: str) -> TableRow:
    if (row := tables.current(db, election_id, store.PREFIX + name)) is None:
        raise not_found("estimate", name, "Store it with PUT.")
    return row


def _dated(election: Election, estimate: OutsideEstimate, before: OutsideEstimate | None) -> OutsideEstimate:
    """In a campaign it is known from today, so that a forecast of an earlier day does not see it.

    A correction that names no time keeps an embargo.
    """
    if estimate.published:
        return estimate
    if before and before.published:
        same = replace(estimate, published=before.published)
        if same == before or election.instant(before.published) > now():
            return same
    today = election.day(now())
    return replace(estimate, published=today) if election.date and today <= election.date else estimate


def _present(name: str, estimate: OutsideEstimate) -> dict[str, Any]:
    return {"name": name, **dump(estimate, exclude_defaults=True)}
