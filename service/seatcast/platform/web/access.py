"""Who is calling, and whether they may."""

import asyncio
import ipaddress
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request

from seatcast.platform.database import UNAVAILABLE, Storage
from seatcast.platform.keys import store as keys
from seatcast.platform.problems import Refusal
from seatcast.platform.settings import Settings
from seatcast.platform.web.lanes import Lane
from seatcast.platform.web.recent import Recent

BRIEF_SECONDS = 0.1
BURST_SECONDS = 10
MOST_CALLERS = 100_000


def _needs(scope: str, *security: dict[str, list[str]]) -> dict[str, Any]:
    return {"x-scope": scope, "security": list(security)}


# One of these is each route's `openapi_extra`.
OPEN = _needs("open")
PUBLIC = _needs("public", {"key": []}, {})
"""For callers with no key too. The route must show those only what `Caller.reads_private` allows."""
READ = _needs("read", {"key": []})
WRITE = _needs("write", {"key": []})
ADMIN = _needs("admin", {"key": []})


@dataclass(frozen=True)
class Caller:
    id: str
    scope: str | None
    name: str | None = None
    """The key's."""

    def may(self, scope: str) -> bool:
        return self.scope is not None and keys.SCOPES.index(self.scope) >= keys.SCOPES.index(scope)

    @property
    def reads_private(self) -> bool:
        return self.may("read")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def key_required() -> Refusal:
    detail = "Send a valid API key, as `Authorization: Bearer KEY`."
    return Refusal(401, detail, {"WWW-Authenticate": "Bearer"})


class Gate:
    def __init__(self, settings: Settings, storage: Storage) -> None:
        self.settings, self.recent = settings, Recent(Lane(storage.reading, 1, 1))
        with storage.reading() as db:
            self.keys = keys.grants(db)
        self.reads, self.writes = RateLimit(settings.reads_per_second), RateLimit(settings.writes_per_second)

    async def admit(self, request: Request, scope: str, watching: bool = False) -> Caller:
        """Those who are `watching` the service must be answered while the database is not, by the keys last seen."""
        if scope == "open":
            if not self.keys and is_loopback(self.settings.host):
                await self._refresh_keys_briefly()
                if not self.keys:
                    self._refuse_foreign(request)
            return Caller("", None)
        await (self._refresh_keys_briefly() if watching else self._refresh_keys())
        caller = self._identify(request)
        (self.reads if request.method in ("GET", "HEAD") else self.writes).take(caller.id)
        if scope != "public" and not caller.may(scope):
            if caller.scope is None:
                raise key_required()
            raise Refusal(403, f"This key has the {caller.scope} scope. Use one with the {scope} scope.")
        return caller

    def _identify(self, request: Request) -> Caller:
        # Revoked keys count, so that revoking the last one does not open the service.
        if not self.keys and is_loopback(self.settings.host):
            self._refuse_foreign(request)
            return Caller("local", "admin", "local")
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if not scheme:
            return Caller(request.client.host if request.client else "", None)
        grant = self.keys.get(keys.digest(secret.strip())) if scheme.lower() == "bearer" else None
        if grant is None or grant.scope is None:
            raise key_required()
        return Caller(grant.id, grant.scope, grant.name)

    async def _refresh_keys(self) -> None:
        self.keys = await self.recent.get(keys.grants)

    async def _refresh_keys_briefly(self) -> None:
        with suppress(TimeoutError, *UNAVAILABLE):
            async with asyncio.timeout(BRIEF_SECONDS):
                await self._refresh_keys()

    def _refuse_foreign(self, request: Request) -> None:
        """Without keys, a web page or a proxy must not reach the service through this machine."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        fix = "Make a key with `seatcast keys create`."
        try:
            local = is_loopback(urlsplit(f"//{host}").hostname)
        except ValueError:
            local = False
        if not local or "x-forwarded-for" in request.headers or "forwarded" in request.headers:
            raise Refusal(
                403, f"With no API keys, `Host` must be this machine, and no proxy is served. {fix}"
            )
        if origin is not None and origin not in (f"http://{host}", *self.settings.cors_origins):
            raise Refusal(403, f"With no API keys, a page of another `Origin` is not served. {fix}")


class RateLimit:
    """A token bucket for each caller, kept as the time at which the bucket is full again."""

    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self.full_at: dict[str, float] = {}

    def take(self, caller: str) -> None:
        moment = time.monotonic()
        full_at = max(self.full_at.get(caller, 0), moment)
        if (wait := full_at - moment - BURST_SECONDS) > 0:
            detail = f"Too many requests. Send at most {self.per_second:g} of this kind a second."
            raise Refusal(429, detail, {"Retry-After": str(math.ceil(wait))})
        if len(self.full_at) >= MOST_CALLERS:
            self.full_at.clear()
        self.full_at[caller] = full_at + 1 / self.per_second
