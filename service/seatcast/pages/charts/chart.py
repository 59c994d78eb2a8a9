"""A chart with its words and data, and its forms as a file."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, tostring

from seatcast.engine.errors import InvalidInput
from seatcast.pages.charts.canvas import LEADING, Canvas, Key, wrap
from seatcast.pages.charts.outlines import has_font, outline_labels
from seatcast.pages.charts.raster import rasterise
from seatcast.pages.colours import ACCENT, INK, PAPER
from seatcast.pages.look import Look

MARGIN = 16
PNG_SCALE = 2
PREVIEW_WIDTH, PREVIEW_HEIGHT, PREVIEW_PICTURE = 600, 315, 300
PREVIEW_KEYS = 6
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
PLAIN = Look()
# A name may hold these, but XML may not.
_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    """How to read it."""
    alt: str
    """What it shows, for a reader who cannot see it."""
    rows: list[dict[str, Any]]
    drawing: Canvas


def inline_svg(chart: Chart) -> str:
    """The drawing alone, for a page that gives it a heading, a legend and its colours."""
    return _text(_svg(chart.alt, chart.drawing.width, chart.drawing.height, chart.drawing.root))


def inline_swatch(key: Key) -> str:
    (canvas := Canvas(12)).swatch(0, 0, key)
    svg = Element("svg", {"aria-hidden": "true", "viewBox": "0 0 12 12"})
    svg.extend(canvas.root)
    return _text(svg)


def render(chart: Chart, format: str, source: str, look: Look = PLAIN) -> bytes:
    """An `svg` or `png` that stands by itself, with its title above it and `source` under it."""
    sheet = Canvas(chart.drawing.width)
    top = sheet.paragraph(sheet.paragraph(0, chart.title, 18, INK, bold=True) + 2, chart.subtitle, 13) + 12
    picture = _with_legend(chart.drawing)
    sheet.add("g", transform=f"translate(0 {top:.0f})").append(picture.root)
    bottom = sheet.paragraph(top + picture.height + 10, source, 11)
    sheet.root.set("transform", f"translate({MARGIN} {MARGIN})")
    return _file(chart, sheet.root, sheet.width + 2 * MARGIN, bottom + 2 * MARGIN, format, look)


def render_preview(chart: Chart, kicker: str, headline: str, source: str, look: Look) -> bytes:
    """A PNG of 1,200 by 630 pixels, for sites that show a link. `chart` is `PREVIEW_PICTURE` wide."""
    sheet, picture, left = Canvas(PREVIEW_WIDTH), _with_legend(chart.drawing, PREVIEW_KEYS), 24
    room = PREVIEW_WIDTH - PREVIEW_PICTURE - 3 * left
    sheet.add("rect", width=PREVIEW_WIDTH, height=6, fill=ACCENT)
    top = (
        sheet.paragraph(
            30, next(iter(wrap(kicker, 2 * room - 40, 13, True)), ""), 13, ACCENT, True, x=left, room=room
        )
        + 6
    )
    foot = PREVIEW_HEIGHT - 16 - LEADING * 10 * len(wrap(source, PREVIEW_WIDTH - 2 * left, 10))
    fitting = (
        size
        for size in range(26, 8, -1)
        if top + LEADING * size * len(wrap(headline, room, size, True)) < foot
    )
    sheet.paragraph(top, headline, next(fitting, 8), INK, True, x=left, room=room)
    sheet.paragraph(foot, source, 10, x=left, room=PREVIEW_WIDTH - 2 * left)
    scale = min((foot - 54) / picture.height, 1)
    x, y = PREVIEW_WIDTH - left - PREVIEW_PICTURE * (1 + scale) / 2, (foot + 38 - scale * picture.height) / 2
    sheet.text(x, y - 8, chart.title, size=12, bold=True)
    sheet.add("g", transform=f"translate({x:.0f} {y:.0f}) scale({scale:.3f})").append(picture.root)
    return _file(chart, sheet.root, PREVIEW_WIDTH, PREVIEW_HEIGHT, "png", look)


def _with_legend(drawing: Canvas, most: int | None = None) -> Canvas:
    whole = Canvas(drawing.width)
    whole.root.append(deepcopy(drawing.root))
    whole.height = whole.legend(drawing.height + 6, drawing.keys[:most]) if drawing.keys else drawing.height
    return whole


def _file(chart: Chart, root: Element, width: float, height: float, format: str, look: Look) -> bytes:
    title, description = Element("title"), Element("desc")
    title.text, description.text = chart.title, chart.alt
    paper = Element("rect", width="100%", height="100%", fill=PAPER)
    svg = _svg(chart.alt, width, height, title, description, paper, root)
    svg.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "lang": look.language.tag,
        "font-family": look.fonts(),
    }
    painted = [(one, name) for one in svg.iter() for name in ("fill", "stroke") if name in one.attrib]
    used, dark = {one.attrib[name] for one, name in painted}, look.theme == "dark"
    colours = look.palette(dark) | look.lightened((one for one in used if one.startswith("#")), dark)
    for one, name in painted:
        one.set(name, colours.get(one.attrib[name], one.attrib[name]))
    if format == "svg":
        return _text(svg).encode()
    if not has_font(look.language.locale.language_name or ""):
        raise InvalidInput(
            "language",
            "The server has no font for this language. Install fontconfig and the Noto fonts, or take the SVG.",
        )
    outline_labels(svg, look.fonts().replace("'", ""))
    return rasterise(_text(svg), PNG_SCALE)


def _svg(alt: str, width: float, height: float, *parts: Element) -> Element:
    across, down = f"{width:.0f}", f"{height:.0f}"
    svg = Element(
        "svg", {"role": "img", "aria-label": alt}, width=across, height=down, viewBox=f"0 0 {across} {down}"
    )
    svg.extend(parts)
    return svg


def _text(svg: Element) -> str:
    return tostring(svg, encoding="unicode").translate(_NOT_XML)
