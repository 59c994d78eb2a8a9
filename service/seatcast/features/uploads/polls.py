"""Adding polls to an election."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from fastapi import Response

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import MAX_POLLS, Poll, in_terms_of
from seatcast.features.doubts import store as doubts
from seatcast.features.doubts.polls import review
from seatcast.features.doubts.store import DoubtEntry, Hold
from seatcast.features.polls import store
from seatcast.features.polls.rows import PollRow
from seatcast.features.polls.store import StoredPoll
from seatcast.features.uploads.receiving import Options, Received, UploadOptions, takes_file
from seatcast.platform.validation import validate
from seatcast.platform.web.idempotency import Once
from seatcast.platform.web.links import link
from seatcast.platform.web.responses import json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.limits import check_size
from seatcast.reading.polls import read_polls
from seatcast.reading.records import json_of, read_objects, refuse_table_options, rows_within
from seatcast.reading.source import Source
from seatcast.reading.table import Report

router = feature_router("Evidence")
EXAMPLE = "pollster,start_date,end_date,sample_size,A,B\nP,2027-09-01,2027-09-03,1004,41,33.5\n"
_POLL = {"$ref": f"#/components/schemas/{StoredPoll.__name__}"}


@dataclass(frozen=True)
class AddedPolls:
    items: list[StoredPoll]
    """Each distinct poll that was sent. In a dry run, a new one has no id."""
    created: int
    duplicates: int
    """Polls that were stored before, or sent twice. Each is kept once."""
    dry_run: bool
    report: Report
    doubts: list[DoubtEntry]
    """The polls that were sent and are kept from forecasts."""


@router.post(
    "/v1/elections/{id}/polls",
    openapi_extra=takes_file(EXAMPLE, {"anyOf": [_POLL, {"type": "array", "items": _POLL}]}),
    status_code=201,
    response_model=AddedPolls | StoredPoll,
    responses={200: {"model": AddedPolls | StoredPoll, "description": "Nothing new was stored."}},
)
def add_polls(
    id: str, upload: Received, options: Options, db: Database, once: Once, hold: Hold = True
) -> Response:
    """One poll, a JSON list, or a table with a row for each poll or for each party in each poll.

    One poll as a JSON object is answered with that poll.
    """

    def read(source: Source, options: UploadOptions, election: Election) -> tuple[list[Poll], Report | None]:
        if source.format != "json":
            return read_polls(source, options, election)
        upload.check_json_size(source)
        given = json_of(source)
        if rows_within(given):
            return read_polls(source, options, election)
        if not isinstance(given, list):
            refuse_table_options(options)
            return [_poll(election, given)], None
        check_size(len(given), MAX_POLLS, "polls")
        return read_objects(source, options, given, lambda item: _poll(election, item))

    election, polls, report = upload.read(db, id, "polls", options, read)
    _, repeated = once.claim(db)
    before = set(db.scalars(store.query(id).with_only_columns(PollRow.id))) if options.dry_run else set()
    added = store.add(db, election, polls)
    items = [store.present(row) for row in added.rows]
    doubted = review(db, election, "add", added.before, [row.id for row in added.rows], hold)
    found = {"doubts": [doubts.present(row, options.dry_run) for row in doubted]}
    status = 201 if (added.created or repeated) and not options.dry_run else 200
    if options.dry_run:
        db.rollback()
        items = [item if item["id"] in before else item | {"id": None} for item in items]
    if report is None:
        location = (
            {"Location": link(f"/v1/elections/{quote(id)}/polls/{items[0]['id']}")}
            if items[0]["id"]
            else None
        )
        return json_response(items[0] | found, status, location)
    counts = {"created": added.created, "duplicates": len(polls) - added.created}
    return json_response(
        {"items": items, **counts, "dry_run": options.dry_run, "report": report, **found}, status
    )


def _poll(election: Election, item: Any) -> Poll:
    return in_terms_of(election, validate(StoredPoll, item))
