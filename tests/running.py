"""Real Seatcast processes and a throwaway Postgres, for tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

WAIT = {"Prefer": "wait=300"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SEATCAST_")}
    return inherited | {
        f"SEATCAST_{name.upper()}": str(value) for name, value in settings.items() if value is not None
    }


def seatcast(*arguments, input=None, **settings):
    """Run the command to its end."""
    command = [sys.executable, "-m", "seatcast", *map(str, arguments)]
    return subprocess.run(
        command, input=input, env=environment(**settings), capture_output=True, text=True, timeout=600
    )


class Process:
    """`seatcast serve` or `seatcast worker`. Keywords are settings, such as `database_url`."""

    def __init__(self, data_dir, *arguments, prefix=(), **settings):
        self.command = [*prefix, sys.executable, "-m", "seatcast", *arguments]
        self.settings = {"data_dir": data_dir, "drain_seconds": 0, "warm_kernels": False, **settings}
        Path(data_dir).mkdir(parents=True, exist_ok=True)
        self.log = Path(data_dir) / f"{uuid.uuid4().hex}.log"

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=environment(**self.settings), stdout=log, stderr=log
            )
        return self

    def await_line(self, message):
        def seen():
            assert self.process.poll() is None, self.log.read_text()
            return f'"message": "{message}"' in self.log.read_text()

        until(seen, 120)
        return self

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def __enter__(self):
        return self.start().await_line("Worker started")

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)


class Service(Process):
    def __init__(self, data_dir, *arguments, **settings):
        super().__init__(data_dir, "serve", *arguments, port=(port := free_port()), **settings)
        self.url = f"http://127.0.0.1:{port}"
        self.api = Api(base_url=self.url, timeout=330, trust_env=False)
        self.keyless = Api(base_url=self.url, timeout=330, trust_env=False)

    def __enter__(self):
        return self.start().await_line("Listening")

    def with_key(self):
        """Make a key for `api` to send, which leaves `keyless` with only what is public."""
        settings = {name: self.settings.get(name) for name in ("data_dir", "database_url")}
        key = seatcast("keys", "create", "desk", "--scope", "admin", **settings).stdout.strip()
        self.api.headers["Authorization"] = f"Bearer {key}"
        return self


class Api(httpx.Client):
    def put_election(self, election, polls=None):
        """Store an election under a new id, and return the id."""
        id = f"e{uuid.uuid4().hex[:12]}"
        self.expect(201, self.put(f"/v1/elections/{id}", json=election))
        if polls:
            self.expect(201, self.post(f"/v1/elections/{id}/polls", json=polls))
        return id

    def run(self, path, request):
        """The result of a job."""
        return self.expect(201, self.post(path, json=request, headers=WAIT))

    def forecast(self, election, **options):
        return self.run("/v1/forecasts", {"election": election, **options})

    @staticmethod
    def expect(status, response):
        assert response.status_code == status, response.text[:2000]
        return response.json()


class Postgres:
    """A server in a temporary folder, on loopback."""

    def __init__(self):
        on_path = shutil.which("initdb")
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        assert debian or on_path, "Postgres is not installed. `python3 dev.py test` installs it."
        self.programs = debian[-1] if debian else Path(on_path).parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="seatcast-postgres-")), free_port()
        # Postgres refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=300"
        self._run("pg_ctl", "--wait", "--log", self.folder / "log", "--options", options, "start")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "--wait", "--mode=immediate", "stop")

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        import psutil

        server = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        server.suspend()
        children = server.children()
        try:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
            yield
        finally:
            for process in (*children, server):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def new_database(self):
        # Imported here, so that the engine's tests run where the web stack is not installed.
        import psycopg

        name, server = f"d{uuid.uuid4().hex}", f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
