"""How a page or chart looks: an election's house style, in the language and theme that the reader asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.publishing.presentation import Palette, Presentation, Theme
from seatcast.pages.colours import (
    ACCENT,
    BLACK,
    FAINT,
    INK,
    MUTED,
    PAPER,
    RULE,
    WHITE,
    edge,
    is_dark,
    legible,
    mix,
)
from seatcast.platform.web.links import link
from seatcast.wording.language import ENGLISH, Language

# The first font that a device has sets the line, and a Devanagari one sets Latin text too high.
SANS = ("Helvetica", "Arial", "Liberation Sans", "Noto Sans", "Noto Sans Devanagari", "sans-serif")
SERIF = ("Georgia", "Liberation Serif", "Times New Roman", "Noto Serif", "Noto Serif Devanagari", "serif")
GENERIC = {"serif", "sans-serif", "monospace", "system-ui"}
DARK_PAPER, PALE_INK, BLUE = "#14171b", "#eceef1", "#1558a6"
TEXT_CONTRAST, MARK_CONTRAST = 4.6, 3
# By asset: the family that it joins, and its weights.
FONT_FILES = {"font": ("House", "400"), "bold-font": ("House", "700"), "heading-font": ("Heading", "400 700")}


@dataclass(frozen=True)
class House:
    """What an election's editors have set."""

    election: str | None = None
    settings: Presentation = field(default_factory=Presentation)
    assets: tuple[tuple[str, str], ...] = ()
    """Each name with its digest."""
    latest: str | None = None
    """The id of its latest forecast."""

    def around(self, forecast: ForecastRow) -> "House":
        """The editor's headline is for the latest forecast, and for one that waits for approval."""
        current = self.latest == forecast.id or not (forecast.published or forecast.what_if)
        return replace(
            self, latest=None, settings=self.settings if current else replace(self.settings, headline=None)
        )

    def asset(self, name: str) -> str | None:
        digest = dict(self.assets).get(name)
        return digest and link(f"/v1/elections/{quote(self.election or '')}/assets/{name}?version={digest}")


@dataclass(frozen=True)
class Look:
    house: House = field(default_factory=House)
    language: Language = ENGLISH
    asked_theme: Theme | None = None

    @property
    def theme(self) -> Theme:
        return self.asked_theme or self.house.settings.style.theme

    @property
    def in_own_language(self) -> bool:
        return self.language.tag.lower().split("-")[0] == self.house.settings.language.lower().split("-")[0]

    def address(self, path: str, **options: Sequence[str] | None) -> str:
        """A link that keeps the reader's choices."""
        language = None if self.language.tag == self.house.settings.language else self.language.tag
        given = options | {"language": language, "theme": self.asked_theme}
        query = urlencode({name: value for name, value in given.items() if value}, doseq=True)
        return link(path) + (query and f"{'&' if '?' in path else '?'}{query}")

    def fonts(self, heading: bool = False) -> str:
        style, assets = self.house.settings.style, dict(self.house.assets)
        own = (style.heading_font or style.font if heading else style.font) or ""
        uploaded = ["Heading"] * (heading and "heading-font" in assets) + ["House"] * (
            "font" in assets and not (heading and style.heading_font)
        )
        names = [name for part in own.replace('"', "").replace("'", "").split(",") if (name := part.strip())]
        families = [*uploaded, *names, *(SERIF if heading else SANS)]
        return ", ".join(name if name in GENERIC else f"'{name}'" for name in families)

    def palette(self, dark: bool) -> dict[str, str]:
        """What each neutral colour is. Text that could not be read on its background is corrected."""
        given: Palette = self.house.settings.style.dark if dark else self.house.settings.style.light
        paper = given.background or (DARK_PAPER if dark else WHITE)
        ink = legible(given.text or (PALE_INK if is_dark(paper) else BLACK), paper, TEXT_CONTRAST + 1)
        faint = mix(paper, ink, 0.09)
        accent = given.accent or self.house.settings.style.light.accent or BLUE
        return {
            PAPER: paper,
            INK: ink,
            MUTED: legible(mix(ink, paper, 0.32), faint, TEXT_CONTRAST),
            RULE: mix(paper, ink, 0.24),
            FAINT: faint,
            ACCENT: legible(accent, faint, TEXT_CONTRAST),
        }

    def lightened(self, colours: Iterable[str], dark: bool) -> dict[str, str]:
        """For those of the parties' colours that would vanish against a dark background."""
        paper = self.palette(dark)[PAPER]
        drawn = sorted({form for colour in colours for form in (colour, edge(colour))}) * is_dark(paper)
        return {one: other for one in drawn if (other := legible(one, paper, MARK_CONTRAST)) != one}

    def style_sheet(self, colours: Iterable[str]) -> str:
        colours = sorted(set(colours))
        faces = [
            f"@font-face{{font-family:{family};font-weight:{weights};font-display:swap;src:url({address})}}"
            for name, (family, weights) in FONT_FILES.items()
            if (address := self.house.asset(name))
        ]
        parties = [f".{colour_class(colour)}{{--party:{colour}}}" for colour in colours]
        themes = self._theme_rules(colours, self.theme == "dark")
        if self.theme == "auto":
            themes += f"@media screen and (prefers-color-scheme:dark){{{self._theme_rules(colours, True)}}}"
        fonts = f":root{{--font:{self.fonts()};--heading-font:{self.fonts(heading=True)}}}"
        return "".join([*faces, fonts, *parties, themes])

    def _theme_rules(self, colours: list[str], dark: bool) -> str:
        palette = self.palette(dark)
        variables = "".join(f"{name[4:-1]}:{colour};" for name, colour in palette.items())
        on_dark = is_dark(palette[PAPER])
        logos = f"--on-dark:{'block' if on_dark else 'none'};--on-light:{'none' if on_dark else 'block'}"
        logos += f";--behind-logo:{WHITE if on_dark else 'transparent'}"
        return f":root{{{variables}color-scheme:{'dark' if on_dark else 'light'};{logos}}}" + "".join(
            f'.{colour_class(old)}{{--party:{new}}}[fill="{old}"]{{fill:{new}}}[stroke="{old}"]{{stroke:{new}}}'
            for old, new in self.lightened(colours, dark).items()
        )


def colour_class(colour: str) -> str:
    return f"c{colour[1:]}"
