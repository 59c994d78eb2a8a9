"""The five calls of the British guide, run as they are printed."""

import json
import re
import shutil

import pandas as pd
import pytest

from tests.shared_data import DATA, needs_data
from tests.test_guide import ROOT, blocks, follow

FILES = {
    "results-2017.csv": "constituencies/uk-2017/votes.csv",
    "attributes.csv": "constituencies/uk-2019/attributes.csv",
    "polls.csv": "polls/uk-2019/polls.csv",
}


@needs_data
@pytest.mark.slow
def test_five_calls_give_a_page_to_print(sqlite_service, tmp_path):
    guide = (ROOT / "docs" / "guide-uk.md").read_text(encoding="utf-8")
    for name, path in FILES.items():
        shutil.copy(DATA / path, tmp_path / name)
    result = pd.read_csv(DATA / "constituencies/uk-2019/votes.csv", keep_default_na=False)
    result[["district", "party"]].sort_values(["district", "party"]).to_csv(
        tmp_path / "candidates.csv", index=False
    )

    follow(guide, sqlite_service, tmp_path)

    assert len(re.findall(r"^api ", "".join(blocks(guide, "sh")), re.MULTILINE)) == 5
    forecast = json.loads((tmp_path / "forecast.json").read_text())
    seats = {party["id"]: party["seats"] for party in forecast["parties"]}
    for party in ("Con", "Lab", "LD", "SNP", "DUP"):
        assert seats[party]["low"] <= result[result["party"] == party]["seats"].sum() <= seats[party]["high"]
    stands = {one["id"]: {party["id"] for party in one["parties"]} for one in forecast["districts"]}
    assert "RUK" in stands["Hartlepool"] - stands["Maidenhead"] - stands["West Tyrone"]
    page = sqlite_service.api.get("/elections/uk-2019").text
    assert "General election 2019" in page
    assert "#0087dc" in page
