from typing import Annotated, Literal

from fastapi import Query, Response

from seatcast.engine.declared.election import Election
from seatcast.features.boundaries.redrawing import redraw
from seatcast.features.elections import store as elections
from seatcast.features.estimates import store as estimates
from seatcast.features.tables import store as tables
from seatcast.features.uploads.districts import StoredDistricts, checked, present
from seatcast.features.uploads.receiving import Options, Received, UploadOptions, takes_file
from seatcast.platform.problems import Refusal
from seatcast.platform.web.responses import IfMatch, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.reading.overlaps import read_overlaps
from seatcast.reading.source import Source
from seatcast.reading.table import Report

router = feature_router("Elections")
EXAMPLE = "old_district,new_district,share_of_old\nNorth,North,0.8\nNorth,South,0.2\nSouth,South,1\n"
Method = Annotated[
    Literal["careful", "plain"],
    Query(description="`plain` only divides and adds up, whoever stood where."),
]


@router.post(
    "/v1/elections/{id}/boundary-changes", openapi_extra=takes_file(EXAMPLE), response_model=StoredDistricts
)
def change_boundaries(
    id: str,
    upload: Received,
    options: Options,
    db: Database,
    method: Method = "careful",
    if_match: IfMatch = None,
) -> Response:
    """Replace the districts with new ones, whose votes are notional.

    The table has `old_district`, `new_district`, and `share_of_old` or `population`; optionally the new districts'
    `seats` and `region`. Each call moves the votes again, so guard a retry with `If-Match`.
    """

    def read(source: Source, options: UploadOptions, election: Election) -> tuple[Election, Report]:
        overlaps, report = read_overlaps(source, options, election)
        election, notes = redraw(election, overlaps, plain=method == "plain")
        report.notes.extend(notes)
        return checked(election), report

    row, election, report = upload.read(db, id, "boundary-changes", options, read)
    check_unchanged(if_match, etag_of(row.definition))
    if tables.current(db, id, "results"):
        raise Refusal(409, "The election has results, which are of its present districts. Delete them first.")
    if any(estimate.percent for estimate in estimates.load(db, id).values()):
        raise Refusal(
            409, "The election has `estimates` by district, on its present lines. Delete them first."
        )
    if not options.dry_run:
        elections.save(row, election, "boundaries.change")
    answer = {"items": present(election), "dry_run": options.dry_run, "report": report}
    return json_response(answer, headers={"ETag": etag_of(row.definition)})
