"""A short page in place of a problem document, for a reader."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from seatcast.engine.errors import InvalidInput
from seatcast.features.publishing.presentation import Theme
from seatcast.pages import store
from seatcast.pages.html import render
from seatcast.pages.look import House, Look
from seatcast.platform.database import UNAVAILABLE
from seatcast.platform.problems import Refusal
from seatcast.platform.web.links import link
from seatcast.wording.catalogues import find_language
from seatcast.wording.language import ENGLISH, speaking


async def failure_page(
    request: Request, problem: Mapping[str, Any], headers: Mapping[str, str] | None
) -> Response | None:
    """None for the API, and for a program that asks for JSON."""
    path, accepted = request.scope["path"].removeprefix(link("")), request.headers.get("accept", "")
    is_page = getattr(request.scope.get("route"), "response_class", None) is HTMLResponse
    if path.startswith("/v1/") or not ("text/html" in accepted or (is_page and "json" not in accepted)):
        return None
    house, query = await _house(request, path, problem["status"]), request.query_params
    language = ENGLISH
    for tag in filter(None, (house.settings.language, query.get("language"))):
        with suppress(InvalidInput):
            language = find_language(tag, request.app.state.settings.languages)
    look = Look(
        house, language, next((theme for theme in get_args(Theme) if theme == query.get("theme")), None)
    )
    with speaking(language):
        page = render("failure.html", look, problem=problem, embedded=bool(query.get("only")))
    return HTMLResponse(page.body, problem["status"], {**page.headers, **(headers or {})})


async def _house(request: Request, path: str, status: int) -> House:
    """That of the election that the address names, if it is public."""
    readers = request.app.state.readers
    reader = readers.of(request) if hasattr(request.state, "caller") else readers.keyless
    with suppress(Refusal, *UNAVAILABLE):
        if status < 429 and (id := request.path_params.get("id")):
            if path.startswith("/forecasts/"):
                return await reader.recent.get(store.house_of_forecast, id, reader.private)
            return await reader.recent.get(store.house_of, id, reader.private)
    return House()
