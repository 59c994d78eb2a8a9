"""Files as their publishers wrote them."""

import csv
import datetime
from dataclasses import replace

import pandas as pd
import pytest

from seatcast.features.allocations.explain import allocate
from tests.official import official, winners
from tests.reading.files import election, in_two_calls, read, refusal
from tests.shared_data import DATA, needs_data

pytestmark = needs_data
DAY = datetime.date


def raw(name, parties, seats=100):
    declared = election(parties=parties.split(","), districts=[{"id": "all", "seats": seats}])
    return "polls", (DATA / "raw-polls" / name).read_bytes(), declared


def plain(path):
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def folders(pattern):
    """Of a country's elections, which are laid out alike, all but the last are slow."""
    paths = sorted({path.parent for path in DATA.glob(pattern)})
    last = {(path.parent, path.name.split("-")[0]): path for path in paths}.values()
    cases = [pytest.param(path, marks=[] if path in last else [pytest.mark.slow]) for path in paths]
    return pytest.mark.parametrize("folder", cases, ids=lambda path: path.name)


def test_norway_with_seats_in_brackets():
    polls, _ = read(*raw("norway-pollofpolls.csv", "Ap,Høyre,Frp,SV,Sp,KrF,Venstre,MDG,Rødt"))
    assert len(polls) == 46
    assert (polls[0].end_date, polls[0].percent["Ap"], polls[0].percent["others"]) == (
        DAY(2025, 9, 4),
        27.5,
        3.2,
    )


def test_bavaria_without_the_election_result():
    polls, report = read(*raw("bavaria-semicolon.csv", "CSU,SPD,Gruene,FDP,Linke,FW,AfD"))
    assert (len(polls), polls[0].sample_size, polls[0].pollster) == (23, 1003, "GMS")
    assert "Linke" not in polls[2].percent
    assert [(skipped.row, skipped.reason) for skipped in report.skipped] == [
        (25, "It is an election's result, not a poll.")
    ]


@pytest.mark.parametrize("house", [150, 10])
def test_dutch_seats_are_refused(house):
    parties = "PVV,GL/PvdA,VVD,NSC,D66,BBB,CDA,SP,DENK,PvdD,FVD,SGP,CU,Volt,JA21"
    assert "seat projection" in refusal(*raw("netherlands-seats.csv", parties, house))


def test_spain_with_ratings_and_fieldwork_after_publication():
    file = raw("spain-2019.csv", "PSOE,PP,Cs,UP,Vox")
    assert "FIABILIDAD" in refusal(*file)
    assert "row 2, column C ('PUBLICACIÓN'): 2019-04-15 is before" in refusal(*file, column=["*:ignore"])
    polls, _ = in_two_calls(*file)
    assert (len(polls), polls[0].pollster, polls[0].sample_size) == (57, "Nc Report", 1000)
    assert (polls[0].end_date, polls[0].percent["others"]) == (DAY(2019, 4, 8), 11.4)


def test_croatia_with_a_start_after_its_end():
    header = list(plain(DATA / "raw-polls" / "croatia-europe-elects.csv")[0])
    file = raw("croatia-europe-elects.csv", ",".join(header[9:-1]))
    assert refusal(*file).startswith("row 2, column D ('Fieldwork End'): 2024-03-23 is before")
    polls, _ = in_two_calls(*file)
    assert (len(polls), polls[0].percent["HDZ"], polls[0].area) == (58, 31.8, None)
    assert "KH" not in polls[0].percent


def test_uk_scraped_from_wikipedia():
    polls, _ = read(*raw("uk-wikipedia.csv", "Con,Lab,UKIP,LDem,SNP,Grn"))
    assert (len(polls), polls[0].sample_size, polls[0].percent["others"]) == (59, 2036, 1)


def test_france_with_ranges_and_fractions():
    header = list(plain(DATA / "raw-polls" / "france-wikipedia.csv")[0])
    polls, _ = read(*raw("france-wikipedia.csv", ",".join(header[3:])))
    assert (len(polls), polls[0].percent["Macron"], polls[0].percent["Jadot"]) == (56, 25, 7)
    assert polls[44].sample_size is None
    assert (polls[27].start_date, polls[27].end_date) == (DAY(2021, 9, 29), DAY(2021, 10, 1))


def test_pollbase_with_its_year_given_once():
    file = raw("uk-pollbase.csv", "Con,Lab,LD,UKIP,Green")
    assert "Con good" in refusal(*file)
    polls, report = in_two_calls(*file)
    assert len(polls) == sum(bool(row["Con"]) for row in plain(DATA / "raw-polls" / "uk-pollbase.csv"))
    assert len(polls) + report.rows_skipped == 59
    assert (polls[1].start_date, polls[1].end_date, polls[1].published) == (
        DAY(2015, 5, 25),
        DAY(2015, 5, 26),
        DAY(2015, 6, 1),
    )
    assert polls[1].percent == {"Con": 41, "Lab": 29, "LD": 7, "UKIP": 13, "Green": 4}


def test_538_with_several_questions_in_a_poll():
    content = (DATA / "raw-polls" / "us-538-long.csv").read_bytes()
    states = [
        {"id": id, "seats": 9}
        for id in ("California", "Texas", "North Carolina", "South Carolina", "Virginia")
    ]
    race = election(parties=["Biden", "Trump"], districts=states)
    assert "Unknown party 'Sanders'" in refusal("polls", content, race)
    polls, _ = in_two_calls("polls", content, race)
    assert [poll.area for poll in polls].count(None) == 1
    assert (len(polls), polls[0].end_date, polls[0].percent) == (
        7,
        DAY(2020, 3, 2),
        {"Biden": 62.1, "Trump": 26.2},
    )
    by_party = election(parties=["DEM", "REP"], districts=states)
    polls, _ = in_two_calls("polls", content, by_party)
    assert len(polls) == len({row["poll_id"] for row in plain(DATA / "raw-polls" / "us-538-long.csv")})


@folders("polls/*/polls.csv")
def test_tidy_polls_load_as_they_are(folder):
    rows = [row for row in plain(folder / "polls.csv") if not row["pollster"].endswith("local elections")]
    parties = list(rows[0])[4:]
    polls, _ = read("polls", (folder / "polls.csv").read_bytes(), election(parties=parties))
    assert [poll.percent for poll in polls] == [{p: float(row[p]) for p in parties if row[p]} for row in rows]
    assert [str(poll.end_date) for poll in polls] == [row["end_date"] for row in rows]


@folders("*/*/votes.csv")
def test_official_districts_and_votes_load_as_they_are(folder):
    rows, content = plain(folder / "votes.csv"), (folder / "votes.csv").read_bytes()
    parties = list(dict.fromkeys(row["party"] for row in rows if row["seats"] != "0"))
    declared = election(parties=parties, districts=[{"id": "all", "seats": 1}])
    sized, _ = read("districts", (folder / "districts.csv").read_bytes(), declared)
    declared = replace(declared, districts=sized)
    districts, _ = read("more districts", content, declared)
    sizes = [int(row.get("fixed_seats", row["seats"])) for row in plain(folder / "districts.csv")]
    assert [district.seats for district in districts] == sizes
    expected = sorted((row["district"].replace("\xa0", " "), float(row["votes"])) for row in rows)
    assert (
        sorted((district.id, votes) for district in districts for votes in district.votes.values())
        == expected
    )
    results, _ = read("results", content, declared)
    assert sorted(zip(results["district"], results["votes"], strict=True)) == expected


@folders("results/*/candidates.csv")
def test_open_lists_load_as_they_are(folder):
    largest = max(plain(folder / "votes.csv"), key=lambda row: int(row["votes"]))
    declared = election(rules=folder.name, parties=[largest["party"]])
    for kind, name in (
        ("districts", "districts"),
        ("more districts", "votes"),
        ("more districts", "candidates"),
    ):
        declared = replace(declared, districts=read(kind, (folder / f"{name}.csv").read_bytes(), declared)[0])
    assert winners(allocate(declared).seats) == official(folder.name).seats


@folders("surveys/*/survey.csv")
def test_surveys_load_as_they_are(folder):
    kinds = {
        "frame": "frame",
        "survey": "survey",
        "areas": "areas",
        "turnout_survey": "turnout-survey",
        "census": "margins",
    }
    for path in (path for path in folder.glob("*.csv") if path.stem in kinds):
        table, _ = read(kinds[path.stem], path.read_bytes())
        expected = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        assert set(table) == set(expected)
        for name, column in table.items():
            kind = float if column.dtype == float else str
            pd.testing.assert_series_equal(column.astype(kind), expected[name].astype(kind))


def test_the_brasilia_table_serves_as_votes_and_as_a_poll():
    path = DATA / "brasilia-2010" / "lists.csv"
    rows, content = plain(path), path.read_bytes()
    declared = election(parties=[row["party"] for row in rows], districts=[{"id": "DF", "seats": 24}])
    [district], _ = read("districts", content, declared)
    assert (district.seats, district.votes) == (24, {row["party"]: int(row["votes"]) for row in rows})
    assert "column=D:count" in refusal("polls", content, declared)
    [poll], _ = read("polls", content, declared, column=["sample:count"])
    assert poll.counts == {row["party"]: int(row["sample"]) for row in rows}


@folders("results/*/constituenc*.csv")
def test_constituencies_load(folder):
    declared = election(
        rules=folder.name.rpartition("-")[0], districts=official(folder.name).request["districts"]
    )
    bare = replace(declared, districts=tuple(replace(d, constituency_seats={}) for d in declared.districts))
    for path in folder.glob("constituenc*.csv"):
        mapping = ["seats:constituency_seats"] * (path.stem == "constituency_seats")
        districts, _ = read("more districts", path.read_bytes(), bare, column=mapping)
        assert [d.constituency_count for d in districts] == [d.constituency_count for d in declared.districts]
