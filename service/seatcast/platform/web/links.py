"""Serving under a path prefix."""

from collections.abc import Collection
from contextvars import ContextVar

from starlette.types import ASGIApp, Receive, Scope, Send

_prefix: ContextVar[str] = ContextVar("prefix", default="")


def link(path: str) -> str:
    """The path at which the caller reaches this one."""
    return _prefix.get() + path


class Prefixed:
    """Takes requests with the prefix or without, as a proxy may or may not strip it."""

    def __init__(self, app: ASGIApp, prefix: str, paths: Collection[str]) -> None:
        self.app, self.prefix = app, prefix
        self.first_steps = {_first_step(path) for path in paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            _prefix.set(self.prefix)
            rest = (path := scope["path"]).removeprefix(self.prefix) or "/"
            # The prefix may itself be one of the service's paths, such as /elections.
            if not rest.startswith("/") or _first_step(rest) not in self.first_steps:
                rest = path
            scope.update(root_path=self.prefix, path=self.prefix + rest)
        await self.app(scope, receive, send)


def _first_step(path: str) -> str:
    return path.split("/")[1]
