"""What every page must be, in any language and at any width."""

import re
import shutil
import sys
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AXE = Path(sys.prefix) / "node/node_modules/axe-core/axe.min.js"
PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1200, "height": 800}
LANGUAGES = ("en", "pt", "es", "fr", "de", "hi")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
needs_axe = pytest.mark.skipif(not AXE.exists(), reason="`python3 dev.py test` installs axe-core")


def label_faults(page):
    return page.evaluate(Path(__file__).with_name("labels.js").read_text("utf-8"))


def serious_findings(page):
    page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((result) => result.violations)")
    return [
        (one["id"], one["nodes"][0]["html"][:200])
        for one in found
        if one["impact"] in ("serious", "critical")
    ]


def odds(probability):
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{100 * probability:.0f}%"


def plain(text):
    """A figure in any of the languages as English writes it, without its thousands' marks."""
    return re.sub(r"[.,](?=\d{3}\b)|\s", "", text).replace(",", ".").replace("−", "-")


def check_figures(page, api, forecast):
    """The tables and the leading picture's legend, against the JSON."""
    ids = {party["name"]: party["id"] for party in forecast["parties"]}
    parties = {party["id"]: party for party in forecast["parties"]}
    one_seat = forecast["house"]["seats"]["high"] == 1
    cells = "rows => rows.map(row => [...row.cells].map(cell => [...cell.childNodes].map(part => part.textContent)))"
    rows = page.locator("#party-table tbody tr").evaluate_all(cells)
    shown = {ids[name]: figures for [name], *figures in rows if name in ids}
    assert len(shown) >= min(len(parties), 2)
    for id, (vote, seats, *_) in shown.items():
        party = parties[id]
        assert float(plain(vote[0])[:-1]) == pytest.approx(party["percent"]["mean"], abs=0.0501), id
        if not one_seat:
            expected = [party["seats"][name] for name in ("median", "low", "high")]
            assert [int(n) for n in re.findall(r"\d+", " ".join(seats))] == expected[
                : 3 if expected[1] < expected[2] else 1
            ]

    districts = {district["name"]: district for district in forecast["districts"]}
    lines = """rows => rows.map(row => [row.querySelector("a").textContent,
        row.querySelector(".declared, .called") !== null,
        [...row.querySelectorAll("td p")].map(line => [...line.children].map(part => part.textContent))])"""
    listed = page.locator("#district-table tbody tr").evaluate_all(lines)
    assert len(listed) == (len(districts) if len(districts) > 1 else 0)
    # A results page does not mark each seat as declared.
    all_declared = bool(count := forecast.get("count")) and count["declared"] == count["districts"]
    for name, settled, contenders in listed:
        standing = {party["id"]: party for party in districts[name]["parties"]}
        for party, *figure in contenders:
            known, text = standing[ids.get(party, party)], plain("".join(figure))
            if text.endswith("%"):
                assert text == odds(known["p_win"]), name
            elif re.fullmatch(r"[\d.]+", text):
                assert float(text) == pytest.approx(known["seats"]["mean"], abs=0.0501), name
            else:
                assert (settled or all_declared, known["p_win"]) == (True, 1), name

    [leader], standfirst = rows[0][0], page.locator(".standfirst").text_content()
    if leader in ids and leader in standfirst and not one_seat:
        seats = {str(parties[ids[leader]]["seats"][name]) for name in ("median", "low", "high")}
        assert seats <= {*re.findall(r"\d+", standfirst)}

    figures = {plain(text) for text in page.locator(".figures b").all_text_contents()}
    if all(figure.isdigit() for figure in figures):
        assert figures <= {str(party["seats"]["median"]) for party in parties.values()}
        return
    race = api.get(f"/v1/forecasts/{forecast['id']}/charts/race.json").json()["rows"]
    chances = [
        row[name]
        for row in (*race, *forecast["coalitions"])
        for name in ("p_largest", "p_majority")
        if name in row
    ]
    chances += [party["p_threshold"] or 0 for party in parties.values()] + [forecast["house"]["p_hung"]]
    chances += [
        1 - sum(bloc["p_majority"] for bloc in forecast["coalitions"]),
        1 - sum(row["p_majority"] for row in race),
    ]
    for district in forecast["districts"][:1]:
        runoff = district.get("runoff") or {"pairings": [], "p_held": 0}
        chances += [pairing["probability"] for pairing in runoff["pairings"]] + [1 - runoff["p_held"]]
    assert figures <= set(map(odds, chances))
