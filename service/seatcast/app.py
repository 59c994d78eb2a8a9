"""The HTTP application, put together from the features."""

from dataclasses import fields
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline

from seatcast import __version__
from seatcast.engine.notices import Notice
from seatcast.pages.failures import failure_page
from seatcast.pages.routes import SWAGGER_FILES
from seatcast.platform import features
from seatcast.platform.database import Storage
from seatcast.platform.jobs.heartbeat import Watch
from seatcast.platform.jobs.queue import Queue
from seatcast.platform.jobs.readiness import Readiness
from seatcast.platform.jobs.waiting import Completions
from seatcast.platform.jobs.worker import Worker
from seatcast.platform.problems import Problem
from seatcast.platform.settings import Settings
from seatcast.platform.validation import adapter
from seatcast.platform.web.access import Gate
from seatcast.platform.web.errors import handle_errors
from seatcast.platform.web.lanes import Lane
from seatcast.platform.web.links import Prefixed
from seatcast.platform.web.observability import Observed
from seatcast.platform.web.pacing import Paced
from seatcast.platform.web.readers import Readers
from seatcast.platform.web.responses import INCOMPRESSIBLE, LEAST_COMPRESSED_BYTES
from seatcast.wording import Warned

WRITES_AT_ONCE = 8
DESCRIPTION = """Polls in, seat odds out.

Vote shares are percent, and probabilities run from 0 to 1. Long work answers 202 with a job to follow, or 201
with its result if that is ready within `Prefer: wait=SECONDS`."""


def describe_app() -> FastAPI:
    """The routes alone, which is enough for their OpenAPI description."""
    app = FastAPIOffline(
        title="Seatcast",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        docs_url=None,
        static_url=SWAGGER_FILES,
        openapi_tags=[{"name": "Forecasts"}],
    )
    for module in features.modules("routes"):
        app.include_router(module.router)
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate()))  # type: ignore[method-assign]
    return app


def create_app(settings: Settings, storage: Storage, worker: Worker | None) -> FastAPI:
    app = describe_app()
    app.state.settings, app.state.storage, app.state.closing = settings, storage, False
    app.state.gate = Gate(settings, storage)
    app.state.queue = worker.queue if worker else Queue(storage)
    app.state.watch = Watch(settings.worker_timeout_seconds)
    app.state.readiness = Readiness(storage)
    app.state.readers, app.state.writers = Readers(storage), Lane(storage.transaction, WRITES_AT_ONCE, 2000)
    app.state.completions = Completions(app.state.readers)
    if worker:
        worker.on_finish = app.state.completions.announce
    handle_errors(app, failure_page)
    app.add_middleware(
        GZipMiddleware,
        minimum_size=LEAST_COMPRESSED_BYTES,
        compresslevel=1,
        exclude_content_types=INCOMPRESSIBLE,
    )
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["ETag", "Location", "Retry-After", "X-Request-Id"],
        )
    app.add_middleware(Paced)
    app.add_middleware(Observed)
    if settings.root_path:
        paths = [route.path or "/" for route in iter_route_contexts(app.routes)]
        app.add_middleware(Prefixed, prefix=settings.root_path, paths=paths)
    return app


def _completed(description: dict[str, Any]) -> dict[str, Any]:
    problem = adapter(Problem).json_schema(ref_template="#/components/schemas/{model}")
    description["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
    _describe_warnings(description["components"]["schemas"])
    description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return description


def _describe_warnings(schemas: dict[str, Any]) -> None:
    """The engine's reports are published `worded`, with their warnings as a forecast has them."""
    del schemas[Notice.__name__]
    published = {field.name: schemas["Forecast"]["properties"][field.name] for field in fields(Warned)}
    for schema in schemas.values():
        properties = schema.get("properties", {})
        if properties.get("warnings", {}).get("items", {}).get("$ref", "").endswith(Notice.__name__):
            properties |= published
