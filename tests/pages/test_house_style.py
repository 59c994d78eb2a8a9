import re
import struct

import pytest

from seatcast.features.publishing.presentation import Palette, Presentation, Style
from seatcast.pages.colours import ACCENT, INK, MUTED, PAPER, contrast
from seatcast.pages.look import House, Look
from tests import made_up

LOGO = b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def test_the_house_style_and_the_editors_words_reach_pages_embeds_and_charts(sqlite_api):
    id = sqlite_api.put_election(made_up.ELECTION, made_up.POLLS)
    old, new = (sqlite_api.forecast(id, draws=1000)["id"] for _ in range(2))
    path = f"/v1/elections/{id}"
    style = {
        "font": "Gill Sans, serif",
        "light": {"background": "#fff1e5"},
        "dark": {"background": "#102030"},
    }
    sqlite_api.put(
        f"{path}/publishing", json={"publisher": "The Isles Times", "style": style, "refresh": {"draws": 500}}
    )
    patch = {
        "headline": "Our own words",
        "correction": "We had it wrong.",
        "service_url": "https://forecasts.example/",
    }
    settings = sqlite_api.expect(200, sqlite_api.patch(f"{path}/publishing", json=patch))
    for name, content in (("logo", LOGO), ("font", b"wOF2" + bytes(40))):
        sqlite_api.expect(200, sqlite_api.put(f"{path}/assets/{name}", content=content))

    page = sqlite_api.get(f"/elections/{id}").text

    assert (settings["publisher"], settings["refresh"]["draws"]) == ("The Isles Times", 500)
    assert "<h1>Our own words</h1>" in page
    assert "--font:'House', 'Gill Sans', serif" in page
    assert "Our own words" not in sqlite_api.get(f"/forecasts/{old}").text
    assert "We had it wrong." in sqlite_api.get(f"/forecasts/{old}/districts/north?only=card").text
    logo = sqlite_api.get(re.search(r'<img[^>]* src="([^"]+)"', page)[1])
    assert (logo.content, "sandbox" in logo.headers["content-security-policy"]) == (LOGO, True)
    for theme, paper in (("light", "#fff1e5"), ("dark", "#102030")):
        chart = sqlite_api.get(f"/v1/forecasts/{new}/charts/seats.svg?theme={theme}").text
        assert all(text in chart for text in (paper, "Gill Sans", "The Isles Times"))
        assert "var(" not in chart
    preview = re.search(r'og:image" content="https://forecasts.example(/[^"]+)"', page)[1]
    assert struct.unpack(">2I", sqlite_api.get(preview).content[16:24]) == (1200, 630)

    sqlite_api.patch(f"{path}/publishing", json={"headline": None})
    assert "Our own words" not in sqlite_api.get(f"/elections/{id}").text
    assert sqlite_api.get(f"{path}/log").json()["items"][0]["summary"] == "Removed headline."


@pytest.mark.parametrize(
    "settings",
    [
        {"style": {"font": "x}body{display:none"}},
        {"style": {"font": "</style>"}},
        {"style": {"dark": {"text": "red"}}},
        {"home_url": "javascript:alert(1)"},
        {"language": "xx"},
    ],
)
def test_a_setting_that_is_not_what_it_claims_is_refused(sqlite_api, forecast, settings):
    assert (
        sqlite_api.patch(f"/v1/elections/{forecast['election']}/publishing", json=settings).status_code == 422
    )


def test_a_file_of_the_wrong_kind_is_refused(sqlite_api, forecast):
    for name, content in (("logo", b"<html><svg>"), ("preview", LOGO), ("font", b"\x89PNG\r\n")):
        assert (
            sqlite_api.put(f"/v1/elections/{forecast['election']}/assets/{name}", content=content).status_code
            == 422
        )


@pytest.mark.parametrize("background", ["#fff", "#000", "#fff1e5", "#234", "#ccc"])
def test_text_can_be_read_whatever_the_colours(background):
    style = Style(light=Palette(background=background, text=background, accent="#fd0"))

    palette = Look(House(settings=Presentation(style=style))).palette(dark=False)

    assert min(contrast(palette[name], palette[PAPER]) for name in (INK, MUTED, ACCENT)) >= 4.5
