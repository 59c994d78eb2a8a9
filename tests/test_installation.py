import subprocess
import sys
from pathlib import Path

import yaml

from tests.running import Service
from tests.small import REQUEST

ROOT = Path(__file__).parents[1]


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
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    passwords = [
        value for one in services.values() for name, value in one["environment"].items() if "PASSWORD" in name
    ]
    assert len(passwords) == 3
    assert all(password.startswith("${POSTGRES_PASSWORD:?") for password in passwords)
    assert "ports" not in services["postgres"]
