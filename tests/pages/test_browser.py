"""The pages in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from seatcast.wording.chances import as_percent
from tests import made_up

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, sqlite_service):
    """Fails the test on any script error, broken policy, dialog or outside request."""
    page = browser.new_page(base_url=sqlite_service.url, viewport={"width": 900, "height": 800})
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url.startswith(sqlite_service.url) or faults.append(request.url)
    )
    yield page
    page.close()
    assert faults == []


def test_the_index_leads_to_a_page_with_the_headline_charts_and_method(page, forecast):
    page.goto("/")
    page.locator(f"a[href='/elections/{forecast['election']}']").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("Blue")
    expect(page.locator(".figures")).to_contain_text(f"{as_percent(forecast['house']['p_hung'])} No majority")
    expect(page.get_by_role("img")).to_have_count(6)
    expect(page.locator("#history")).to_contain_text("1 poll added")
    expect(page.locator("#poll-table tbody tr")).to_have_count(3)
    for link in page.locator("a").all():
        assert page.request.get(link.get_attribute("href")).ok


def test_a_coalition_is_built_by_keyboard_and_has_the_forecasts_odds(page, forecast):
    left = forecast["coalitions"][0]
    page.goto(f"/forecasts/{forecast['id']}?only=builder")

    # Blue, Red, Green.
    for key in ("Tab", "Tab", "Space", "Tab", "Space"):
        page.keyboard.press(key)

    seats = left["seats"]
    expect(page.locator("output")).to_have_text(
        f"{as_percent(left['p_majority'])} chance of a majority, with {seats['median']} seats together "
        f"(likely range {seats['low']} to {seats['high']})."
    )


def test_the_district_table_is_sorted_searched_and_opened_by_keyboard(page, single_seats):
    page.goto(f"/forecasts/{single_seats['id']}")
    table, rows = page.locator("#district-table"), page.locator("#district-table tbody tr:visible")
    closest = min(single_seats["districts"], key=lambda district: district["parties"][0]["p_win"])
    expect(rows).to_have_count(15)

    table.get_by_role("button", name="Chance").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(rows.first.locator("th")).to_have_text(closest["name"])
    expect(table.locator("[aria-sort=ascending]")).to_have_text("Chance")

    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(41)

    page.get_by_role("searchbox").fill("WARD 4")
    expect(rows).to_have_count(2)


def test_awkward_names_stay_text_and_fit_a_small_phone(page, awkward):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"/forecasts/{awkward['id']}")
    page.locator("#builder input").nth(1).check()

    assert page.title().startswith(made_up.AWKWARD["Example 2026"])
    for name in made_up.AWKWARD.values():
        assert name in page.locator("main").text_content()
    expect(page.locator("#injected, [onmouseover], [onerror]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.get_by_role("img")).to_have_count(6)
    page.goto("/")
    expect(page.locator("#injected")).to_have_count(0)


def test_a_sandboxed_iframe_shows_its_sections_and_reports_its_height(page, forecast):
    host = f"""<link rel="icon" href="data:,">
        <iframe sandbox="allow-scripts" width="360" src="/forecasts/{forecast["id"]}?only=seats,builder"></iframe>
        <script>onmessage = (event) => (document.querySelector("iframe").height = event.data.height)</script>"""
    page.route("**/article", lambda route: route.fulfill(body=host, content_type="text/html"))
    page.goto("/article")
    frame = page.frame_locator("iframe")

    frame.get_by_label("Blue", exact=False).last.check()

    expect(frame.locator("output")).to_contain_text("chance of a majority")
    expect(frame.locator("h2")).to_have_count(2)
    page.wait_for_function("document.querySelector('iframe').height > 500")


def test_an_elections_page_offers_a_newer_forecast(page, sqlite_api):
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    sqlite_api.forecast(id, draws=1000)
    page.clock.install()
    page.goto(f"/elections/{id}")
    expect(page.locator("#newer button")).to_be_hidden()

    sqlite_api.forecast(id, draws=2000)
    page.clock.run_for(30_000)
    page.locator("#newer button").click()

    expect(page.locator("#headline")).to_contain_text("2,000 simulated elections")
