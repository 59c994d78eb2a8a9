import subprocess
import sys
from pathlib import Path

import yaml

from seatcast.platform.database import EXTRA_CONNECTIONS, KEPT_CONNECTIONS, READER_CONNECTIONS
from seatcast.platform.jobs.queue import DBOS_CONNECTIONS
from tests.running import Service
from tests.small import REQUEST

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_a_built_wheel_migrates_serves_and_forecasts_away_from_the_checkout(tmp_path, monkeypatch):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([*uv, "pip", "install", "--no-deps", "--target", tmp_path / "site", wheel], check=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)
    found = subprocess.check_output(
        [sys.executable, "-c", "import seatcast; print(seatcast.__file__)"], text=True
    )
    assert found.startswith(str(tmp_path))

    with Service(tmp_path / "data") as service:
        forecast = service.api.run("/v1/forecasts", REQUEST)
        assert service.api.get(f"/forecasts/{forecast['id']}").status_code == 200


def test_the_compose_file_ships_no_password():
    passwords = [
        value for one in SERVICES.values() for name, value in one["environment"].items() if "PASSWORD" in name
    ]
    assert len(passwords) == 3
    assert all(password.startswith("${POSTGRES_PASSWORD:?") for password in passwords)
    assert "ports" not in SERVICES["postgres"]


def test_compose_passes_on_every_setting_in_the_env_file():
    for name in ("api", "worker"):
        assert [file["path"] for file in SERVICES[name]["env_file"]] == [".env"]
        # These win over the file, so each must take its value from it.
        set_here = {key: value for key, value in SERVICES[name]["environment"].items() if key != "PGPASSWORD"}
        assert all(value.startswith(f"${{{key}:-") for key, value in set_here.items())


def test_compose_has_connections_for_eight_workers_with_every_pool_full():
    pulse = readiness = heartbeat = 1
    listeners, kept_for_superusers, backup = 2, 3, 2
    shared = KEPT_CONNECTIONS + EXTRA_CONNECTIONS + pulse
    api = shared + READER_CONNECTIONS + readiness
    worker = shared + heartbeat + DBOS_CONNECTIONS + listeners
    allowed = int(SERVICES["postgres"]["command"][-1].removeprefix("max_connections="))

    assert api + 8 * worker + backup <= allowed - kept_for_superusers
