"""The commands of the guide, and of the released guide, run as they are printed."""

import json
import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
GUIDES = {
    "today": ROOT / "docs" / "guide.md",
    "released": ROOT / "tests" / "released" / "format-1" / "guide.md",
}


@pytest.fixture(scope="module", params=GUIDES)
def guide(request):
    return GUIDES[request.param].read_text(encoding="utf-8")


def blocks(guide, language):
    return re.findall(rf"^```{language}\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)


def follow(guide, service, folder):
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks(guide, "sh"))],
        cwd=folder,
        env=os.environ | {"SEATCAST": service.url, "no_proxy": "*"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.fixture(scope="module")
def followed(guide, sqlite_service, tmp_path_factory):
    """What the commands printed, and the folder with what they saved."""
    folder = tmp_path_factory.mktemp("guide")
    sqlite_service.api.delete("/v1/elections/isles-2025")
    return follow(guide, sqlite_service, folder), folder


def test_the_commands_print_and_save_what_the_guide_says(guide, followed):
    printed, folder = followed

    assert [block for block in blocks(guide, "text") if block not in printed] == []
    assert "null" not in printed
    assert "This forecast is not published" in (folder / "preview.html").read_text()
    assert (folder / "hemicycle.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(folder / "districts.csv")) == 27
    assert len(pd.read_parquet(folder / "draws.parquet")) == 20_000
    assert json.loads((folder / "scores.json").read_text())["coverage"] == 1


def test_during_the_count_only_declared_and_called_seats_are_worded_as_settled(followed, sqlite_api):
    night = json.loads((followed[1] / "night.json").read_text())

    page = sqlite_api.get(f"/forecasts/{night['id']}").text
    changes = sqlite_api.get(f"/v1/forecasts/{night['id']}/changes").json()

    assert "2 of 9 districts declared" in page
    table = page.partition('id="district-table"')[2].partition("</table>")[0]
    assert "Result:" not in page
    assert [table.count(text) for text in (">Declared<", ">Called<", "50% counted", "Result")] == [2, 1, 1, 0]
    assert {one["district"]: one["change"] for one in changes["results"]} == {
        "Alder": "declared",
        "Hazel": "declared",
        "Damson": "counting",
        "Juniper": "called",
    }


def test_after_the_count_the_page_gives_the_result(followed, sqlite_api):
    page = sqlite_api.get("/elections/isles-2025").text

    assert "<h1>Result: a majority for Harbour</h1>" in page
    table = page.partition('id="district-table"')[2].partition("</table>")[0]
    assert table.count('<th scope="row">') == 9
    assert "counted" not in table
    words = page.partition("<main>")[2].partition("</main>")[0].lower()
    assert not [
        text
        for text in ("standard error", "simulated", "chance of a majority:", "likely")
        if text in re.sub("<[^>]*>", "", words)
    ]
    assert "&gt;99%" not in page
