import pytest
from playwright.sync_api import sync_playwright

from tests import made_up
from tests.pages.reading import CHROMIUM, PHONE

NIGHT = "district,party,votes,counted_percent,called,reported_at\n" + "".join(
    f"Ward {n},{party},{votes},{counted},,2026-09-27T22:{n:02}Z\n"
    for n, counted in ((0, 100), (20, 100), (1, 100), (19, 100), (40, 100), (21, 40))
    for party, votes in (("Red", 2500 + 97 * n), ("Blue", 5500 - 97 * n), ("Green", 1200), ("Gold", 600))
)
NIGHT += "Ward 30,Red,,0,true,2026-09-27T23:10Z\n"


@pytest.fixture(scope="session")
def forecast(sqlite_api):
    """The second of two, so that it has a history."""
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    sqlite_api.forecast(id, draws=4000, as_of="2026-09-10")
    return sqlite_api.forecast(id, draws=4000)


@pytest.fixture(scope="session")
def awkward(sqlite_api):
    id = sqlite_api.put_election(made_up.awkward(made_up.ELECTION), made_up.awkward(made_up.POLLS))
    sqlite_api.forecast(id, draws=1000)
    return sqlite_api.forecast(id, draws=1000)


@pytest.fixture(scope="session")
def single_seats(sqlite_api):
    return sqlite_api.forecast(sqlite_api.put_election(made_up.SINGLE_SEATS, made_up.POLLS), draws=1000)


@pytest.fixture(scope="session")
def night(sqlite_api):
    """Five wards are declared, one is counting and one is called. The map lacks the last ward."""
    id = sqlite_api.put_election(made_up.SINGLE_SEATS | {"timezone": "Europe/Berlin"}, made_up.POLLS)
    hexes = {f"ward {n}": {"q": n % 8, "r": n // 8} for n in range(40)}
    sqlite_api.expect(
        200, sqlite_api.put(f"/v1/elections/{id}/map", json={"layout": "odd-r", "hexes": hexes})
    )
    assert sqlite_api.put(f"/v1/elections/{id}/results?hold=false", content=NIGHT).is_success
    return sqlite_api.forecast(id, draws=1000)


@pytest.fixture(scope="session")
def united(sqlite_api):
    """Two parties with long names are one in the polls and beat Blue only together. Gold is on the threshold."""
    names = {"Red": "Partido Socialista Obrero Español", "Green": "Partido de los Socialistas de Cataluña"}
    election = made_up.ELECTION | {
        "parties": [{"id": id, "name": names.get(id)} for id in ("Red", "Blue", "Green")]
        + [{"id": "Gold", "color": "#000"}],
        "groups": {"Union": ["Red", "Green"]},
        "coalitions": {},
        "districts": [{"id": "All", "seats": 200, "votes": {"Red": 32, "Blue": 40, "Green": 13, "Gold": 5}}],
    }
    polls = [poll | {"percent": {"Union": 45, "Blue": 39, "Gold": 4.8}} for poll in made_up.POLLS]
    return sqlite_api.forecast(sqlite_api.put_election(election, polls), draws=4000)


# Playwright keeps an event loop running, which must not outlast the tests that use it.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def context(browser, sqlite_service):
    return browser.new_context(base_url=sqlite_service.url, viewport=PHONE)


@pytest.fixture
def page(context, sqlite_service):
    """A phone. Fails the test on any script error, broken policy, dialog or outside request."""
    page, faults = context.new_page(), []
    page.on(
        "console",
        lambda said: said.type == "error" and "status of 404" not in said.text and faults.append(said.text),
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: request.url.startswith((sqlite_service.url, "data:")) or faults.append(request.url),
    )
    yield page
    page.close()
    assert faults == []
