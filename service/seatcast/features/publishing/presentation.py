"""How an election's pages and charts look, and what the editor says on them."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from seatcast.engine.declared.options import Limits, Name, Options
from seatcast.wording.catalogues import LANGUAGE_TAG

Theme = Literal["auto", "light", "dark"]
Tag = Annotated[str, Limits(pattern=LANGUAGE_TAG)]
Colour = Annotated[str, Limits(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")]
# These go into a style sheet, so they hold nothing that could end a rule.
Fonts = Annotated[str, Limits(max_length=200, pattern=r"""^[\w '"-]+(,[\w '"-]+)*$""")]
Address = Annotated[str, Limits(max_length=500, pattern=r"^https?://[^\s<>]+$")]
Note = Annotated[str, Limits(min_length=1, max_length=2000, pattern=r"^[^\x00-\x09\x0b\x0c\x0e-\x1f]*$")]


@dataclass(frozen=True, kw_only=True)
class Palette(Options):
    background: Colour | None = None
    text: Colour | None = None
    accent: Colour | None = None
    """For links and the line above the headline."""


@dataclass(frozen=True, kw_only=True)
class Style(Options):
    theme: Theme = "auto"
    """`auto` follows the reader's device. `?theme=` overrides it."""
    font: Fonts | None = None
    """Families, with commas between. An uploaded font comes before them."""
    heading_font: Fonts | None = None
    light: Palette = field(default_factory=Palette)
    dark: Palette = field(default_factory=Palette)


@dataclass(frozen=True, kw_only=True)
class Presentation(Options):
    language: Tag = "en"
    """A BCP 47 tag, such as `pt-BR`. `?language=` overrides it."""
    publisher: Name | None = None
    """The name above the page and under each chart."""
    home_url: Address | None = None
    """Where the logo leads."""
    service_url: Address | None = None
    """Where readers reach this service, for the preview image's address. By default, where the request came to."""
    headline: Name | None = None
    """It replaces that of the latest forecast, in the election's own language, until it is removed."""
    correction: Note | None = None
    """A note on every page and embed of the election."""
    style: Style = field(default_factory=Style)
