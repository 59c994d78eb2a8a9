"""The pages in Chromium, on made-up elections."""

import re

import pytest
from playwright.sync_api import expect

from tests import made_up
from tests.pages.conftest import NIGHT
from tests.pages.reading import (
    DESKTOP,
    PHONE,
    check_figures,
    label_faults,
    needs_axe,
    needs_chromium,
    odds,
    serious_findings,
)

pytestmark = needs_chromium


def embed(page, address, sandbox="allow-scripts"):
    host = f"""<link rel="icon" href="data:,"><body style="margin: 0; background: #111">
        <iframe sandbox="{sandbox}" width="360" style="border: 0" src="{address}"></iframe>
        <script>onmessage = (event) => (document.querySelector("iframe").height = event.data.height)</script>"""
    page.route("**/article", lambda route: route.fulfill(body=host, content_type="text/html"))
    page.goto("/article")
    page.wait_for_function("document.querySelector('iframe').height > 0")
    return page.frames[1]


def check_now(page):
    """What the page does by itself every few seconds."""
    page.evaluate("check()")


def test_the_index_leads_to_a_page_whose_first_screen_has_the_blocs_and_a_picture(page, sqlite_api, forecast):
    page.goto("/")
    page.locator(f"a[href='/elections/{forecast['election']}']").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("Left")
    expect(page.locator(".figures")).to_contain_text(
        f"{odds(forecast['coalitions'][0]['p_majority'])} Majority for Left"
    )
    expect(page.locator("#hemicycle").get_by_role("img")).to_be_in_viewport(ratio=1)
    expect(page.locator("#history")).to_contain_text("1 poll added")
    check_figures(page, sqlite_api, forecast)
    for address in set(
        page.locator("a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    ):
        assert (
            page.locator(address).count()
            if address[0] == "#"
            else address.endswith(".png") or sqlite_api.get(address).is_success
        )

    trend = forecast["trend"]
    page.locator("#trend input").focus()
    page.keyboard.press("Home")
    expect(page.locator("#trend .readout")).to_contain_text(f"Red {trend['parties'][0]['mean'][0]:.1f}%")
    expect(page.locator("#trend .legend")).to_contain_text("Threshold: 5%")


def test_a_coalition_is_built_by_keyboard_and_has_the_forecasts_odds(page, forecast):
    left = forecast["coalitions"][0]
    page.goto(f"/forecasts/{forecast['id']}?only=builder")

    # Blue, Red, Green.
    for key in ("Tab", "Tab", "Space", "Tab", "Space"):
        page.keyboard.press(key)

    seats = left["seats"]
    expect(page.locator("output")).to_have_text(
        f"{odds(left['p_majority'])} chance of a majority, with {seats['median']} seats together "
        f"(likely range {seats['low']} to {seats['high']})."
    )


def test_a_seat_is_found_however_it_is_typed_and_shows_each_contender(page, sqlite_api):
    names = ["Sheffield, Hallam", "Stoke-On-Trent North", "Ynys Môn", "Brighton & Hove", "St. John's"]
    districts = [
        one | {"name": name} for one, name in zip(made_up.SINGLE_SEATS["districts"][20:], names, strict=False)
    ]
    election = made_up.SINGLE_SEATS | {
        "districts": districts
        + made_up.SINGLE_SEATS["districts"][25:]
        + made_up.SINGLE_SEATS["districts"][:20]
    }
    forecast = sqlite_api.forecast(sqlite_api.put_election(election, made_up.POLLS), draws=1000)
    page.goto(f"/forecasts/{forecast['id']}")
    search, rows = page.get_by_role("searchbox"), page.locator("#district-table tbody tr:visible")
    assert search.bounding_box()["y"] < 1.6 * PHONE["height"]

    for typed, name in zip(
        ["hallam sheffield", "Stoke on Trent", "ynys mon", "Brighton and Hove", "st johns"],
        names,
        strict=True,
    ):
        search.fill(typed)
        expect(rows.locator("a")).to_have_text([name])
    search.fill("WARD 4")
    expect(rows.first.locator("a")).to_have_text("Ward 4")
    search.fill("Sheffield Hallam")
    first, second = forecast["districts"][0]["parties"][:2]
    expect(rows.locator("td p")).to_contain_text(
        [f"{one['id']} {odds(one['p_win'])}" for one in (first, second)]
    )

    rows.locator("a").click()
    card = page.get_by_role("dialog")
    red = next(one for one in (first, second) if one["id"] == "Red")
    expect(card.get_by_role("row", name="Red").locator("td")).to_contain_text(
        [odds(red["p_win"]), f"{red['percent']['mean']:.0f}%", "40.2%"]
    )
    assert "Sheffield, Hallam" in sqlite_api.get(card.locator("details a").get_attribute("href")).text

    page.keyboard.press("Escape")
    search.fill("")
    page.locator("#district-table").get_by_role("button", name="District").press("Enter")
    page.get_by_role("button", name="Show all 41").press("Enter")
    expect(rows).to_have_count(41)
    expect(rows.first.locator("a")).to_have_text("Brighton & Hove")


def test_the_night_has_a_tally_the_time_and_tells_declared_from_called_from_safe(page, sqlite_api, night):
    page.goto(f"/elections/{night['election']}")

    expect(page.locator("#tally").get_by_role("img")).to_be_in_viewport()
    expect(page.locator("#tally .narrow text")).to_contain_text(
        ["Red3 won, 1 called, 1 leading", "4", "Blue2 won", "2", "21 for a majority"]
    )
    expect(page.locator("#headline")).to_contain_text(
        re.compile(r"5 of 41 districts declared.*at \d\d:\d\d CES?T", re.S)
    )
    expect(page.locator("#needle .narrow")).to_contain_text(odds(night["parties"][0]["p_majority"]))
    expect(page.locator("#declarations li")).to_contain_text(
        ["Ward 30", "Ward 40", "Ward 20", "Ward 19", "Ward 1", "Ward 0"]
    )
    expect(page.locator("#declarations li").nth(2)).to_contain_text(
        re.compile("Gain for Red from Blue.*Declared.*00:20", re.S)
    )
    # 500 more of each ward's 9,800 votes.
    expect(page.locator("#swing .narrow")).to_contain_text("+5.1")
    check_figures(page, sqlite_api, night)

    declared, counting, called, safe = (
        page.locator(f"#map .narrow [data-place='{n}']") for n in (20, 21, 30, 39)
    )
    assert [one.get_attribute("fill-opacity") for one in (declared, counting, safe)] == [None, "0.5", "0.2"]
    called.click()
    card = page.get_by_role("dialog")
    expect(card).to_contain_text("The newsroom has called this one")
    expect(card.locator("thead th")).to_have_text(["Party", "Forecast share", "Last time"])
    assert label_faults(page) == []
    page.keyboard.press("Escape")
    declared.click()
    expect(card.get_by_role("row", name="Red").locator("td")).to_have_text(["45.3%4,440", "40.2%", "+5.1"])


def test_the_night_ends_as_a_results_page_with_the_closest_seats_first_and_no_odds(page, sqlite_api):
    id = sqlite_api.put_election(made_up.SINGLE_SEATS, made_up.POLLS)
    sqlite_api.forecast(id, draws=1000)
    results = "district,party,votes\n" + "".join(
        f"Ward {n},Red,{3000 + 100 * n}\nWard {n},Blue,4530\nWard {n},Green,900\nWard {n},Gold,400\n"
        for n in range(41)
    )
    assert sqlite_api.put(f"/v1/elections/{id}/results?hold=false", content=results).is_success
    result = sqlite_api.forecast(id, draws=1000)
    page.goto(f"/elections/{id}")

    expect(page.locator("h1")).to_have_text("Result: a majority for Red")
    change = result["parties"][0]["seat_change"]["median"]
    expect(page.locator(".figures li")).to_have_text([f"25 +{change}Red", f"16 −{change}Blue"])
    expect(page.locator("#district-table tbody tr")).to_contain_text(
        [re.compile(r"Ward 15.*Won by 30 votes", re.S), re.compile(r"Ward 16.*Won by 70 votes", re.S)]
    )
    assert not re.search("chance|standard error|likely", page.locator("main").text_content(), re.I)
    check_figures(page, sqlite_api, result)
    assert label_faults(page) == []
    assert "Won by 30 votes" in sqlite_api.get(f"/elections/{id}/districts/Ward 15?only=card").text


def test_between_rounds_the_page_is_of_the_two_who_are_left_and_their_polls(page, sqlite_api):
    election = {
        "rules": "two-round",
        "date": "2026-09-20",
        "second_date": "2026-10-04",
        "parties": ["Red", "Blue", "Green", "Gold"],
        "districts": [{"id": "All", "seats": 1}],
    }
    second = made_up.POLLS[0] | {"end_date": "2026-09-25", "round": 2, "percent": {"Red": 48, "Green": 52}}
    id = sqlite_api.put_election(election, [*made_up.POLLS, second])
    results = "district,party,votes\nAll,Red,3800\nAll,Green,2900\nAll,Blue,2800\nAll,Gold,500\n"
    assert sqlite_api.put(f"/v1/elections/{id}/results?hold=false", content=results).is_success
    forecast = sqlite_api.forecast(id, draws=1000, as_of="2026-09-27")
    page.goto(f"/elections/{id}")

    expect(page.locator("#headline")).to_contain_text("First round counted")
    expect(page.locator("#needle, .live-mark")).to_have_count(0)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Candidates", "Polls", "Method"])
    expect(page.locator("#party-table").get_by_role("row", name="Blue").locator("td")).to_have_text(
        ["28.0%", "no", "–"]
    )
    listed = (page.locator(f"#poll-table {cells}").all_text_contents() for cells in ("thead .number", "td"))
    assert dict(zip(*listed, strict=True)) == {"Red": "48%", "Green": "52%"}
    check_figures(page, sqlite_api, forecast)


def test_a_group_and_a_party_on_the_threshold_have_one_story(page, sqlite_api, united):
    question = {"ask": [{"parties": ["Union"], "largest": True}]}
    largest = sqlite_api.post(f"/v1/forecasts/{united['id']}/queries", json=question).json()["probability"]
    blue, gold = united["parties"][1], united["parties"][3]
    assert blue["p_largest"] > 0.8 < largest
    assert 0.2 < gold["p_threshold"] < 0.8
    page.goto(f"/forecasts/{united['id']}")

    expect(page.get_by_role("heading", level=1)).to_contain_text("Union")
    expect(page.locator("#party-table").get_by_role("row", name="Union")).to_contain_text(odds(largest))
    expect(page.locator(".standfirst")).to_contain_text(f"threshold is {odds(gold['p_threshold'])} for Gold")
    seated, offered = (
        dict(text.strip().rsplit(" ", 1) for text in page.locator(selector).all_text_contents())
        for selector in ("#hemicycle .legend li", "#builder label")
    )
    assert {"Gold": "0"} | seated == offered
    for side in ("Union", "Blue"):
        page.locator(f"#builder [value={side}]").check()
    expect(page.locator(".typical")).to_contain_text(
        f"they have {int(seated['Union']) + int(seated['Blue'])}."
    )
    assert (
        "<bdi>Union</bdi>" in sqlite_api.get("/").text.partition(united["election"])[2].partition("</li>")[0]
    )
    assert (offered["Gold"] == "0") == (gold["seats"]["median"] == 0)


def test_an_embed_in_a_dark_article_has_whole_names_dark_colours_and_the_answer_in_view(page, united):
    frame = embed(page, f"/forecasts/{united['id']}?only=builder,seats,parties&theme=dark")
    frame.locator("#builder input").last.check()

    expect(frame.locator("output")).to_contain_text("chance of a majority")
    assert frame.locator("#builder").bounding_box()["height"] < PHONE["height"]
    expect(frame.locator("h2")).to_have_count(3)
    expect(frame.locator("body")).to_have_css("background-color", "rgb(20, 23, 27)")
    expect(frame.locator("#seats .narrow [fill='#000']").first).not_to_have_css("fill", "rgb(0, 0, 0)")
    assert label_faults(frame) == []
    page.wait_for_function("document.querySelector('iframe').height > 800")


def test_a_mistyped_embed_is_a_short_page(page):
    frame = embed(page, "/elections/nowhere?only=map&language=de")

    expect(frame.locator("h1")).to_have_text("Diese Seite ist nicht verfügbar")


def test_awkward_names_stay_text_and_fit_a_small_phone(page, sqlite_api, awkward):
    words = {
        "headline": "<b id=injected>Ours</b>",
        "correction": "</p><img id=injected src=x>",
        "publisher": '"><i id=injected>',
    }
    sqlite_api.expect(200, sqlite_api.patch(f"/v1/elections/{awkward['election']}/publishing", json=words))
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"/elections/{awkward['election']}")
    page.locator("#builder input").nth(1).check()
    page.locator("#map .narrow [data-place='0']").click()

    expect(page.locator("dialog h1")).to_have_text(made_up.AWKWARD["North"])
    assert page.title() == f"{words['headline']} | {made_up.AWKWARD['Example 2026']}"
    for name in (*made_up.AWKWARD.values(), *words.values()):
        assert name in page.locator("main").text_content()
    expect(page.locator("#injected, [onmouseover], [onerror]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.goto("/")
    expect(page.locator("#injected")).to_have_count(0)


def test_an_update_keeps_the_readers_choices_and_a_withdrawal_is_not_called_newer(page, sqlite_api):
    id = sqlite_api.put_election(made_up.SINGLE_SEATS, made_up.POLLS)
    first = sqlite_api.forecast(id, draws=1000)
    page.goto(f"/elections/{id}")
    page.get_by_role("searchbox").fill("ward 17")
    page.locator("#builder").get_by_label("Blue").check()
    page.evaluate("window.neverReloaded = true")
    notice = page.locator("#newer button")

    def shows(forecast):
        expect(page.locator("#page")).to_have_attribute("data-forecast", forecast["id"])
        expect(page.locator("#district-table tbody a:visible")).to_have_text(["Ward 17"])
        expect(page.locator("#builder").get_by_label("Blue")).to_be_checked()
        expect(page.locator("#builder output")).to_contain_text("chance of a majority")
        assert page.evaluate("window.neverReloaded")

    check_now(page)
    expect(notice).to_be_hidden()
    second = sqlite_api.forecast(id, draws=1000, seed=1)
    check_now(page)
    page.get_by_role("button", name="There is a newer forecast").click()
    shows(second)

    sqlite_api.delete(f"/v1/forecasts/{second['id']}/published")
    check_now(page)
    shows(first)
    expect(notice).to_contain_text("has been withdrawn")

    # On the night nobody has to ask, and the page looks by itself.
    sqlite_api.put(f"/v1/elections/{id}/results?hold=false", content=NIGHT)
    counting = sqlite_api.forecast(id, draws=1000)
    check_now(page)
    shows(counting)
    sqlite_api.patch(f"/v1/elections/{id}/publishing", json={"correction": "We miscounted."})
    expect(page.locator(".correction")).to_contain_text("We miscounted.", timeout=20_000)

    for forecast in (counting, first):
        sqlite_api.delete(f"/v1/forecasts/{forecast['id']}/published")
    check_now(page)
    expect(page.locator("h1")).to_have_text("This page is not available")


@pytest.mark.parametrize(("language", "size"), [("de", PHONE), ("hi", DESKTOP)])
def test_no_label_is_clipped_or_overlaps(page, united, night, language, size):
    page.set_viewport_size(size)
    for forecast in (united, night):
        page.goto(f"/forecasts/{forecast['id']}?language={language}")
        expect(page.locator("html")).to_have_attribute("lang", language)
        assert label_faults(page) == []

    page.evaluate("for (const label of document.querySelectorAll('#tally text')) label.setAttribute('y', 12)")
    assert any(fault.startswith("overlap") for fault in label_faults(page))


@needs_axe
def test_the_night_has_no_serious_finding_of_accessibility(page, night):
    page.goto(f"/forecasts/{night['id']}?theme=dark")

    assert serious_findings(page) == []


@pytest.mark.slow
def test_the_docs_open_on_a_forecast_that_takes_one_click(page):
    page.goto("/docs")
    expect(button := page.get_by_role("button", name="Run the forecast")).to_be_in_viewport()

    button.click()

    expect(page.locator("form output")).to_contain_text(re.compile(r"Seats: A \d+ "), timeout=120_000)
    expect(page.frame_locator("form iframe").locator("#hemicycle")).to_be_visible()
    expect(page.locator(".opblock").first).to_contain_text("/v1/forecasts")
