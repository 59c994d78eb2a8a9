"""Starts the service, posts the Brasília 2010 poll, follows the job and prints the forecast.

On a terminal the service then keeps running until Ctrl-C. The only argument is the port.
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from seatcast.features.forecasts.commands import print_forecast

REQUEST = json.loads(Path(__file__).with_name("brasilia-2010.json").read_bytes())
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(method: str, url: str, body: object = None) -> dict:
    data = None if body is None else json.dumps(body).encode()
    with opener.open(urllib.request.Request(url, data, method=method)) as response:
        return json.load(response)


def free_port(wanted: int) -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", wanted)):
        return wanted
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def await_ready(base: str, service: subprocess.Popen) -> None:
    while service.poll() is None:
        with suppress(OSError):
            call("GET", f"{base}/ready")
            return
        time.sleep(0.2)
    sys.exit("The service did not start.")


def show_forecast(base: str) -> None:
    call("PUT", f"{base}/v1/elections/brasilia-2010", REQUEST["election"])
    call("POST", f"{base}/v1/elections/brasilia-2010/polls", REQUEST["polls"])
    job = call("POST", f"{base}/v1/forecasts", {"election": "brasilia-2010", "model": "dirichlet"})
    while job["status"] in ("queued", "running"):
        time.sleep(0.2)
        job = call("GET", f"{base}/v1/jobs/{job['id']}")
    if job["status"] != "succeeded":
        sys.exit(f"The job failed: {job['error']}")
    print_forecast(call("GET", base + job["result"]))
    print(f"JSON: {base}{job['result']}\nPage: {base}/forecasts/{job['id']}\nAPI:  {base}/docs", flush=True)


def main() -> None:
    port = free_port(int(sys.argv[1]) if len(sys.argv) > 1 else 8000)
    command = [sys.executable, "-m", "seatcast", "serve", "--port", str(port)]
    service = subprocess.Popen(command, env={"SEATCAST_LOG_LEVEL": "WARNING", **os.environ})
    try:
        await_ready(f"http://127.0.0.1:{port}", service)
        show_forecast(f"http://127.0.0.1:{port}")
        if sys.stdin.isatty():
            print("The service is running. Ctrl-C stops it.")
            service.wait()
        else:
            print("With no terminal, the service now stops. Run this in one to open the links.")
    except KeyboardInterrupt:
        pass
    finally:
        service.terminate()
        service.wait()


if __name__ == "__main__":
    main()
