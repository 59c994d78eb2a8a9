"""Every published table of polls, votes or results loads in two calls at most, with the file's own totals."""

import csv
import json
from collections import Counter
from dataclasses import replace
from itertools import compress

import pytest

from seatcast.engine.declared.names import is_remainder
from seatcast.reading.founding import founded, stand_in
from tests.reading.files import election, in_two_calls, read
from tests.shared_data import DATA, needs_data

pytestmark = needs_data
VOTES = ("votes", "list_votes", "previous", "earlier", "result", "candidates")
DETAILS = {"pollster", "start_date", "end_date", "date", "sample_size", "national_sample", "area", "region"}
DETAILS |= {"population", "partisan", "a", "b", "a_percent", "b_percent"}
QUICK = ("uk-2019", "india-2019", "spain-2019", "france-2022", "australia-2022", "house-2020", "hungary-2018")


def plain(path):
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def tables(*names):
    paths = sorted(path for name in names for path in DATA.rglob(f"{name}.csv"))
    return pytest.mark.parametrize(
        "path",
        [pytest.param(path, marks=[] if path.parent.name in QUICK else [pytest.mark.slow]) for path in paths],
        ids=lambda path: str(path.relative_to(DATA)),
    )


@tables("polls", "regional_polls", "runoff_polls")
def test_polls(path):
    rows = [row for row in plain(path) if not row["pollster"].endswith("local elections")]
    pairs = [{row[side]: row[f"{side}_percent"] for side in "ab"} for row in rows if "a_percent" in row]
    figures = pairs or [
        {name: cell for name, cell in row.items() if cell and name not in DETAILS} for row in rows
    ]
    parties = sorted({name for poll in figures for name in poll if not is_remainder(name)})
    areas = {row.get("area") or row.get("region") or "all" for row in rows}
    declared = election(parties=parties, districts=[{"id": area, "seats": 1} for area in sorted(areas)])
    polls, _ = in_two_calls("polls", path.read_bytes(), declared)
    # A few are published with figures that add up to far too much.
    sound = [sum(map(float, poll.values())) <= 103 for poll in figures]
    rows, figures = list(compress(rows, sound)), list(compress(figures, sound))
    assert [sum(poll.figures.values()) for poll in polls] == pytest.approx(
        [sum(map(float, poll.values())) for poll in figures]
    )
    assert [str(poll.end_date) for poll in polls] == [row.get("end_date") or row["date"] for row in rows]


def totals(rows, figure):
    found = Counter()
    for row in rows:
        found[" ".join(row.get("district", "all").split())] += float(row[figure] or 0)
    return found


@tables(*VOTES)
def test_votes_and_results(path):
    """As previous votes and as results of a declared election, and as the start of a new one."""
    rows, content = plain(path), path.read_bytes()
    rows = [row for row in rows if row.get("round", "1") == "1"]
    figure = "votes" if "votes" in rows[0] else "share"
    expected = pytest.approx(dict(totals(rows, figure)))
    sizes = {}
    if "district" in rows[0] and (path.parent / "districts.csv").exists():
        sizes = {
            " ".join(row["district"].split()): int(row["seats"] or 10)
            for row in plain(path.parent / "districts.csv")
        }
    single = "district" in rows[0] and (max(sizes.values(), default=1) == 1 or "us" in path.parts)
    rules = "plurality" if single else "dhondt"
    by_party = Counter()
    for row in rows:
        by_party[row["party"]] += float(row[figure] or 0)
    declared = election(
        rules=rules,
        parties=[party for party, _ in by_party.most_common(6) if party and not is_remainder(party)] or ["A"],
        districts=[{"id": id, "seats": 1 if single else sizes.get(id, 100)} for id in totals(rows, figure)],
    )

    districts, _ = in_two_calls("more districts", content, declared)
    assert {one.id: sum(one.votes.values()) + one.blank for one in districts} == expected
    if figure == "votes":
        results, _ = in_two_calls("results", content, replace(declared, districts=districts))
        assert results.groupby("district")["votes"].sum().to_dict() == expected
        assert set(results["counted_percent"][results["votes"] > 0]) == {100}
    if single:
        districts, _ = in_two_calls("districts", content, stand_in(rules))
        assert {one.id: sum(one.votes.values()) + one.blank for one in districts} == expected
        assert by_party.most_common(1)[0][0] in (*founded(stand_in(rules), districts).party_ids, "")


def test_a_database_of_polls_in_one_json_object():
    content = (DATA / "raw-polls" / "germany-dawum.json").read_bytes()
    federal = [one for one in json.loads(content)["Surveys"].values() if one["Parliament_ID"] == "0"]
    declared = election(parties=["CDU/CSU", "SPD", "Grüne", "FDP", "Linke", "AfD"])
    polls, _ = in_two_calls("polls", content, declared)
    assert [sum(poll.percent.values()) for poll in polls] == pytest.approx(
        [sum(one["Results"].values()) for one in federal]
    )
    assert [(str(poll.end_date), poll.sample_size, poll.percent["Grüne"]) for poll in polls] == [
        (one["Survey_Period"]["Date_End"], int(one["Surveyed_Persons"]), one["Results"]["4"])
        for one in federal
    ]
    assert read("polls", content, declared, where=["Parliament:Hessen"], column=["*:ignore"])[0]
