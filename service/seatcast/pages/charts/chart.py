"""A chart with its words and data, and its forms as a file."""

from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, tostring

from seatcast.pages.charts.canvas import Canvas
from seatcast.pages.charts.raster import rasterise
from seatcast.pages.colours import PAPER

USUAL_WIDTH = 640
MARGIN = 16
PNG_SCALE = 2
FONTS = "Helvetica, Arial, Liberation Sans, sans-serif"
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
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
    """The drawing alone, for a page that gives it a heading of its own."""
    return _text(_svg(chart, chart.drawing.width, chart.drawing.height, chart.drawing.root))


def render(chart: Chart, format: str, source: str) -> bytes:
    """An `svg` or `png` that stands by itself, with its title above it and `source` under it."""
    sheet = Canvas(chart.drawing.width)
    top = sheet.paragraph(sheet.paragraph(0, chart.title, 18, "#000", bold=True) + 2, chart.subtitle, 13) + 12
    sheet.add("g", transform=f"translate(0 {top:.0f})").append(chart.drawing.root)
    bottom = sheet.paragraph(top + chart.drawing.height + 10, source, 11)
    sheet.root.set("transform", f"translate({MARGIN} {MARGIN})")
    title, description = Element("title"), Element("desc")
    title.text, description.text = chart.title, chart.alt
    paper = Element("rect", width="100%", height="100%", fill=PAPER)
    svg = _svg(chart, sheet.width + 2 * MARGIN, bottom + 2 * MARGIN, title, description, paper, sheet.root)
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    return _text(svg).encode() if format == "svg" else rasterise(_text(svg), PNG_SCALE)


def _svg(chart: Chart, width: float, height: float, *parts: Element) -> Element:
    across, down = f"{width:.0f}", f"{height:.0f}"
    attributes = {"role": "img", "aria-label": chart.alt, "font-family": FONTS}
    svg = Element("svg", attributes, width=across, height=down, viewBox=f"0 0 {across} {down}")
    svg.extend(parts)
    return svg


def _text(svg: Element) -> str:
    return tostring(svg, encoding="unicode").translate(_NOT_XML)
