"""The life of a serving or working process, from start to SIGTERM."""

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from types import FrameType

import uvicorn

from seatcast.engine.errors import InvalidInput
from seatcast.platform.database import Storage
from seatcast.platform.jobs.worker import Worker
from seatcast.platform.keys import store as keys
from seatcast.platform.logs import configure_logs, event
from seatcast.platform.settings import Settings
from seatcast.platform.web.access import is_loopback

STOP_SECONDS = 8
BACKLOG = 2048


def serve(settings: Settings, storage: Storage, with_worker: bool) -> None:
    configure_logs(settings.log_level)
    with storage.transaction() as db:
        grants = keys.grants(db).values()
    if not is_loopback(settings.host) and not any(grant.scope for grant in grants):
        raise InvalidInput(
            "host",
            f"With no API keys the service listens on loopback only, not on {settings.host}. "
            "Make one first, with `seatcast keys create NAME --scope admin`.",
        )
    listener = _listen(settings)
    # Loading makes next to no garbage, and looking for it takes a tenth of the start.
    gc.disable()
    worker = Worker(settings, storage) if with_worker else None
    with _working(worker) if worker else nullcontext():
        # Imported here, so that the worker's child starts meanwhile.
        from seatcast.app import create_app

        app = create_app(settings, storage, worker)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, timeout_graceful_shutdown=int(settings.drain_seconds) + 1
        )
        server = _Server(config)
        # uvicorn raises the signal again once it has stopped, which would end the process before the worker drains.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        host, port = listener.getsockname()[:2]
        event("Listening", url=f"http://{f'[{host}]' if ':' in host else host}:{port}")
        # What is loaded by now lives for good, and scanning it would stall requests.
        gc.freeze()
        # A crowd's waiting requests would otherwise be scanned again and again, for half a second at a time.
        gc.set_threshold(20_000, 10, 100)
        gc.enable()
        # A thread that draws for readers otherwise keeps a write waiting 5 ms at each of its hundreds of steps.
        sys.setswitchinterval(0.0005)
        server.run([listener])


def work(settings: Settings, storage: Storage) -> None:
    configure_logs(settings.log_level)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with _working(Worker(settings, storage)):
        stop.wait()


@contextmanager
def _working(worker: Worker) -> Iterator[None]:
    """The queue would wait for ever for a database that is away, so the process ends without it if need be."""
    last_resort = threading.Timer(worker.settings.drain_seconds + STOP_SECONDS, _end_now)
    last_resort.daemon = True
    with worker:
        try:
            yield
        finally:
            last_resort.start()


def _end_now() -> None:
    event("The worker could not stop in order. Others will take over its jobs", logging.ERROR)
    os._exit(1)


class _Server(uvicorn.Server):
    """uvloop accepts one connection in a round of the event loop, and a busy round takes milliseconds. A health check
    behind a thousand new readers would wait a second to be accepted, so all who wait are accepted at once.
    """

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # uvloop listens on too, as it sheds connections when the process has no file left to open.
        (self.listener,) = (listener.dup() for listener in sockets or ())
        self.listener.setblocking(False)
        self.connecting: set[asyncio.Task[object]] = set()
        asyncio.get_running_loop().add_reader(self.listener, self._accept_all)

    def _accept_all(self) -> None:
        loop = asyncio.get_running_loop()
        protocol = partial(
            self.config.http_protocol_class, self.config, self.server_state, self.lifespan.state
        )  # type: ignore[call-arg]
        with suppress(OSError):
            for _ in range(BACKLOG):
                task = loop.create_task(loop.connect_accepted_socket(protocol, self.listener.accept()[0]))
                self.connecting.add(task)
                task.add_done_callback(self.connecting.discard)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().remove_reader(self.listener)
        self.listener.close()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Lets event streams and waiting requests end, instead of holding the shutdown up.
        self.config.app.state.closing = True  # type: ignore[union-attr]
        super().handle_exit(sig, frame)


def _listen(settings: Settings) -> socket.socket:
    # Many systems allow 1,024 open files until asked for more, and each reader takes one.
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, most), most))
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise InvalidInput(
            "port", f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
