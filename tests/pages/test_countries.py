"""Real elections in Chromium, in every language, on a phone and on a desktop."""

import pytest
from playwright.sync_api import expect

from tests.pages import countries
from tests.pages.reading import (
    DESKTOP,
    LANGUAGES,
    PHONE,
    check_figures,
    label_faults,
    needs_axe,
    needs_chromium,
    odds,
    serious_findings,
)
from tests.shared_data import needs_data

pytestmark = [pytest.mark.slow, needs_data, needs_chromium]
NAMES = (
    "uk",
    "uk_night",
    "uk_result",
    "germany",
    "spain",
    "president",
    "senate",
    "senate_night",
    "runoff",
    "australia",
)


@pytest.fixture(scope="module")
def latest(sqlite_api):
    made = {}

    def forecast(name):
        if name not in made:
            made[name] = sqlite_api.get(
                f"/v1/elections/{getattr(countries, name)(sqlite_api)}/forecasts/latest"
            ).json()
        return made[name]

    return forecast


@needs_axe
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", NAMES)
def test_a_page_can_be_read_and_has_the_figures_of_the_json(page, sqlite_api, latest, name, language):
    forecast, theme = latest(name), "dark" if language in ("es", "hi") else "light"
    page.goto(f"/elections/{forecast['election']}?language={language}&theme={theme}")
    check_figures(page, sqlite_api, forecast)
    expect(page.locator(".picture").get_by_role("img")).to_be_in_viewport(ratio=0.5)

    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        assert label_faults(page) == []
        if language in ("en", "hi"):
            assert serious_findings(page) == []
        for link in page.locator("#district-table a:visible").all()[:1]:
            link.click()
            expect(page.get_by_role("dialog")).to_be_visible()
            assert label_faults(page) == []
            if language == "en":
                assert serious_findings(page) == []
            page.keyboard.press("Escape")
            page.evaluate("scrollTo(0, 0)")


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
def test_british_seats_are_found_and_the_page_is_light_until_it_is_used(page, sqlite_api, latest, size):
    forecast, fetched = latest("uk"), []
    page.set_viewport_size(size)
    page.on("requestfinished", lambda request: fetched.append(request))
    page.goto("/elections/uk")
    assert 0 < sum(request.sizes()["responseBodySize"] for request in fetched) < 150_000
    expect(page.locator("#map [data-place]")).to_have_count(650)

    rows = page.locator("#district-table tbody tr:visible")
    for typed, count in (("Sheffield Hallam", 1), ("Stoke on Trent", 3), ("Belfast South", 1)):
        page.get_by_role("searchbox").fill(typed)
        expect(rows).to_have_count(count)
    belfast = next(one for one in forecast["districts"] if one["id"] == "Belfast South")
    expect(rows.locator("td b")).to_have_text(
        [odds(one["p_win"]) for one in belfast["parties"] if one["p_win"] >= 0.01]
    )

    question = {"ask": [{"parties": ["Con", "DUP"], "majority": True}]}
    chance = sqlite_api.post(f"/v1/forecasts/{forecast['id']}/queries", json=question).json()["probability"]
    for party in ("Con", "DUP"):
        page.locator(f"#builder [value={party}]").check()
    expect(page.locator("#builder output")).to_contain_text(f"{odds(chance)} chance of a majority")
    expect(page.locator("#builder output")).to_be_in_viewport()


def test_the_british_night_adds_up(sqlite_api, latest):
    rows = sqlite_api.get(f"/v1/forecasts/{latest('uk_night')['id']}/charts/tally.json").json()["rows"]

    assert [sum(row[part] for row in rows) for part in ("won", "called", "leading")] == [150, 5, 20]


def test_barcelona_shows_each_partys_seats_and_an_embed_its_answer(page, latest):
    barcelona = next(one for one in latest("spain")["districts"] if one["id"] == "Barcelona")
    page.goto("/elections/spain")
    page.get_by_role("searchbox").fill("barcelona")
    seated = [one for one in barcelona["parties"] if one["seats"]["mean"] >= 0.25]
    expect(page.locator("#district-table tbody tr:visible td p")).to_have_count(len(seated))

    page.goto("/elections/spain?only=builder")
    page.locator("#builder input").last.check()
    expect(page.locator("output")).to_be_in_viewport(ratio=1)


def test_germanys_most_seats_go_to_the_union_and_the_builder_has_the_hemicycles(page, latest):
    page.goto(f"/elections/{latest('germany')['election']}")

    expect(page.locator("h1")).to_have_text("CDU/CSU ahead, with FDP on the edge of the threshold")
    seated, offered = (
        {text.strip() for text in page.locator(one).all_text_contents()}
        for one in ("#hemicycle .legend li", "#builder label")
    )
    assert seated == {text for text in offered if not text.endswith(" 0")}
