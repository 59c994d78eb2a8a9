"""The midterm guide, run as it is printed."""

import json
import shutil

import pytest

from tests.shared_data import DATA, needs_data
from tests.test_guide import ROOT, follow

FILES = {"races": "districts", "last": "previous", "polls": "polls"}


@needs_data
@pytest.mark.slow
def test_a_midterm_goes_from_files_to_pages(sqlite_service, tmp_path):
    for chamber in ("senate", "house"):
        for name, source in FILES.items():
            shutil.copy(DATA / "us" / f"{chamber}-2022" / f"{source}.csv", tmp_path / f"{chamber}-{name}.csv")

    follow((ROOT / "docs" / "guide-us.md").read_text(encoding="utf-8"), sqlite_service, tmp_path)

    for chamber, size, won in (("senate", 100, 51), ("house", 435, 213)):
        id = json.loads((tmp_path / "joint.json").read_text())["forecasts"][f"{chamber}-2022"]
        forecast = sqlite_service.api.get(f"/v1/forecasts/{id}").json()
        seats = forecast["parties"][0]["seats"]
        assert forecast["house"]["seats"]["median"] == size
        assert seats["low"] <= won <= seats["high"]
        assert f"{chamber.title()} 2022" in sqlite_service.api.get(f"/elections/{chamber}-2022").text
