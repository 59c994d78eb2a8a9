import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any

from fastapi import Body, Header, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from seatcast.features.doubts import store as doubts
from seatcast.features.elections import store as elections
from seatcast.features.elections.patching import merged
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts import store as forecasts
from seatcast.features.log import store as log
from seatcast.features.publishing.presentation import Presentation
from seatcast.features.publishing.refresh import Refresh, await_embargoes, settings_of, stored_form
from seatcast.platform.database import UNAVAILABLE
from seatcast.platform.problems import Refusal
from seatcast.platform.validation import dump, to_json, validate
from seatcast.platform.web.access import PUBLIC, READ, WRITE
from seatcast.platform.web.lanes import too_busy
from seatcast.platform.web.links import link
from seatcast.platform.web.readers import Audience, Reader
from seatcast.platform.web.recent import FRESH_SECONDS
from seatcast.platform.web.responses import IfMatch, check_unchanged, etag_of, json_response
from seatcast.platform.web.routing import Database, feature_router
from seatcast.wording.catalogues import find_language

router = feature_router("Publishing")
KEEP_ALIVE_SECONDS = 15
# A stream ends after this long, so that a revoked key stops getting events. Clients reconnect by themselves.
STREAM_SECONDS = 300
MOST_STREAMS = 2000
MOST_DOUBTS = 1000
EXAMPLE = {"public": True, "refresh": {"draws": 100_000}, "language": "en"}


@dataclass(frozen=True, kw_only=True)
class Publishing(Presentation):
    public: bool = False
    """Whether callers with no key may read the election's published forecasts."""
    refresh: Refresh | None = None
    """The forecast to make whenever the election or its evidence changes."""
    last_refresh: dict[str, str | None] | None = None
    """Set by the service: the `job` of the last refresh, or the `error` that kept it from starting."""


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/v1/elections/{id}/publishing", openapi_extra=READ, response_model=Publishing)
def get_publishing(id: str, db: Database) -> Response:
    return _respond(elections.find(db, id))


@router.put("/v1/elections/{id}/publishing", openapi_extra=WRITE, response_model=Publishing)
def put_publishing(
    id: str,
    body: Annotated[Publishing, Body(examples=[EXAMPLE])],
    request: Request,
    db: Database,
    if_match: IfMatch = None,
) -> Response:
    row = elections.lock(db, id)
    check_unchanged(if_match, _etag(row))
    return _save(request, db, row, body, "publishing.put")


@router.patch("/v1/elections/{id}/publishing", openapi_extra=WRITE, response_model=Publishing)
def patch_publishing(
    id: str,
    body: Annotated[dict[str, Any], Body(examples=[{"headline": "Too close to call"}])],
    request: Request,
    db: Database,
    if_match: IfMatch = None,
) -> Response:
    """Change what is named, and keep the rest. Null removes a setting."""
    row = elections.lock(db, id)
    check_unchanged(if_match, _etag(row))
    refresh = (chosen := settings_of(row)) and stored_form(chosen, elections.definition(row))
    stored = (row.presentation or {}) | {
        "public": row.public,
        "refresh": merged(refresh, {"format": None}) or None,
    }
    return _save(request, db, row, validate(Publishing, merged(stored, body)), "publishing.patch")


@router.get("/v1/elections/{id}/events", openapi_extra=PUBLIC, response_class=EventStream)
async def stream_forecasts(
    id: str, request: Request, reader: Reader, last_event_id: Annotated[str | None, Header()] = None
) -> EventStream:
    """A `forecast` event each time that the election's latest forecast changes.

    A caller with a key also gets a `doubt` event for all evidence that is or comes to be held, and `doubt-cleared`.
    """
    if len(reader.streams) >= MOST_STREAMS:
        raise too_busy()
    current = await reader.recent.get(_latest, id, reader.private)
    seen = last_event_id or (current["id"] if current else None)
    reader.streams.add(events := _events(request, id, reader, seen))
    return EventStream(events, headers={"X-Accel-Buffering": "no"})


async def _events(request: Request, id: str, reader: Audience, seen: str | None) -> AsyncIterator[bytes]:
    # The id lets a client that reconnects before its first event say what it has seen.
    yield f"retry: 1000\nid: {seen or 'none'}\n\n".encode("latin-1")
    told: Mapping[str, bytes] = {}
    spoke = started = time.monotonic()
    while (moment := time.monotonic()) - started < STREAM_SECONDS and not request.app.state.closing:
        latest, held = None, told
        try:
            with suppress(*UNAVAILABLE):
                latest = await reader.recent.get(_latest, id, reader.private)
                held = await reader.recent.get(_held, id) if reader.private else {}
        except Refusal as refusal:
            if refusal.status != 429:
                return
        # These have no id, which stays that of the last forecast.
        for name, old, new in ((b"doubt-cleared", held, told), (b"doubt", told, held)):
            for doubt in (doubt for key, doubt in new.items() if key not in old):
                yield b"event: %s\ndata: %s\n\n" % (name, doubt)
        told = held
        if latest and latest["id"] != seen:
            seen, spoke = latest["id"], moment
            yield b"event: forecast\nid: %s\ndata: %s\n\n" % (latest["id"].encode(), to_json(latest))
        elif moment - spoke > KEEP_ALIVE_SECONDS:
            spoke = moment
            yield b": still here\n\n"
        await asyncio.sleep(FRESH_SECONDS)


def _latest(db: Session, id: str, private: bool) -> dict[str, Any] | None:
    if (row := forecasts.latest_or_none(db, id, private)) is None:
        return None
    return {"id": row.id, "election": id, "as_of": row.as_of, "url": link(f"/v1/forecasts/{row.id}")}


def _held(db: Session, id: str) -> dict[str, bytes]:
    rows = db.scalars(doubts.query(id).filter_by(status="held").limit(MOST_DOUBTS))
    return {row.id: to_json(doubts.present(row)) for row in rows}


def _save(request: Request, db: Session, row: ElectionRow, body: Publishing, action: str) -> Response:
    if body.public and row.rehearsal_of:
        raise Refusal(409, f"A rehearsal cannot be public. Publish {row.rehearsal_of!r} itself.")
    find_language(body.language, request.app.state.settings.languages)
    before, presented = (row.public, row.refresh), row.presentation or {}
    row.public = body.public
    row.refresh = stored_form(body.refresh, elections.definition(row)) if body.refresh else None
    shown = dump(body, include={option.name for option in fields(Presentation)}, exclude_defaults=True)
    row.presentation = shown or None
    if row.refresh is None:
        row.stale_since = row.refresh_error = None
    elif row.refresh_error:
        # The new options may be the cure.
        elections.note_change(row)
    await_embargoes(db, row)
    refresh = f"refreshed with {to_json(row.refresh).decode()}" if row.refresh else "not refreshed"
    summary = [f"The election is {'public' if row.public else 'private'}, and {refresh}."]
    changes = summary * ((row.public, row.refresh) != before) + [
        f"Set {name} to {to_json(shown[name]).decode()}." if name in shown else f"Removed {name}."
        for name in presented | shown
        if presented.get(name) != shown.get(name)
    ]
    if changes:
        log.record(db, row.id, action, " ".join(changes))
    return _respond(row)


def _etag(row: ElectionRow) -> str:
    return etag_of(to_json([row.public, row.refresh, row.presentation]))


def _respond(row: ElectionRow) -> Response:
    last = {"job": row.refresh_job and link(f"/v1/jobs/{row.refresh_job}"), "error": row.refresh_error}
    settings = {
        "public": row.public,
        "refresh": dump(settings_of(row), Refresh | None),
        "last_refresh": last if any(last.values()) else None,
        **dump(validate(Presentation, row.presentation or {})),
    }
    return json_response(settings, headers={"ETag": _etag(row)})
