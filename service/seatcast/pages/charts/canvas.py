"""Marks and labels on an SVG drawing. It is built as an XML tree, so a name can only ever be text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from seatcast.pages.colours import INK, MUTED, PAPER, edge

TEXT_SIZE = 13
SMALL = 12
GAP = 5
LEADING = 1.35
# How much of a label lies to the left of its x.
ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
Mark = Literal["solid", "dotted", "striped", "outlined", "dashed"]


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    colour: str
    name: str
    figure: str = ""
    opacity: float = 1
    mark: Mark = "solid"

    @property
    def neutral(self) -> bool:
        """Whether it explains a shade or a mark, and not a party."""
        return self.colour in (INK, MUTED)


@dataclass(frozen=True)
class Readout:
    """What a page shows as the reader moves along a line chart."""

    keys: list[Key]
    at: list[float]
    """From 0 at the plot's left to 1 at its right."""
    labels: list[str]
    figures: list[list[str]]
    """By key and position."""


class Canvas:
    """Its user sets `height` when the drawing is done."""

    def __init__(self, width: float) -> None:
        self.width, self.height = width, 0.0
        self.root = Element("g")
        self.keys: list[Key] = []
        """The legend, which a file draws and a page writes under the drawing."""
        self.readout: Readout | None = None

    def add(
        self, tag: str, tip: str | None = None, parent: Element | None = None, **attributes: float | str
    ) -> Element:
        texts = {
            name.rstrip("_").replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        element = SubElement(self.root if parent is None else parent, tag, texts)
        if tip:
            SubElement(element, "title").text = tip
        return element

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = TEXT_SIZE,
        colour: str = INK,
        anchor: str = "start",
        bold: bool = False,
        backed: bool = False,
        then: str = "",
    ) -> Element:
        """`y` is the baseline, and `then` follows in grey."""
        if backed:
            width = text_width(text, size, bold) + (text_width(then, size) + GAP if then else 0)
            self.add(
                "rect",
                x=x - width * ANCHORS[anchor] - 2,
                y=y - size,
                width=width + 4,
                height=size + 4,
                fill=PAPER,
            )
        weight = "bold" if bold else "normal"
        label = self.add(
            "text", x=x, y=y, font_size=size, fill=colour, text_anchor=anchor, font_weight=weight
        )
        label.text = text
        if then:
            SubElement(label, "tspan", {"dx": str(GAP), "fill": MUTED, "font-weight": "normal"}).text = then
        return label

    def paragraph(
        self,
        y: float,
        text: str,
        size: float = SMALL,
        colour: str = MUTED,
        bold: bool = False,
        *,
        x: float = 0,
        room: float | None = None,
        anchor: str = "start",
        backed: bool = False,
    ) -> float:
        """Wrapped text whose top is at `y`. Its bottom comes back."""
        for line in wrap(text, room or self.width - x, size, bold):
            self.text(x, y + size, line, size=size, colour=colour, bold=bold, anchor=anchor, backed=backed)
            y += LEADING * size
        return y

    def caption(self, y: float, name: str, figures: str, *, x: float = 0, room: float | None = None) -> float:
        """A name, whole, and its figures in grey: on one line if they fit. Its bottom comes back."""
        room = room or self.width - x
        if text_width(name, bold=True) + GAP + text_width(figures) <= room:
            self.text(x, y + TEXT_SIZE, name, bold=True, backed=True, then=figures)
            return y + LEADING * TEXT_SIZE
        y = self.paragraph(y, name, TEXT_SIZE, INK, True, x=x, room=room, backed=True)
        return self.paragraph(y, figures, TEXT_SIZE, x=x, room=room, backed=True)

    def centred(
        self, x: float, y: float, text: str, size: float = SMALL, colour: str = MUTED, bold: bool = False
    ) -> None:
        """As near to `x` as the edges allow."""
        half = text_width(text, size, bold) / 2
        self.text(
            min(max(x, half), self.width - half),
            y,
            text,
            size=size,
            colour=colour,
            anchor="middle",
            bold=bold,
        )

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: str, dashed: bool = False) -> Element:
        dashes = "4 3" if dashed else "none"
        return self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_dasharray=dashes)

    def behind(self, *elements: Element) -> None:
        """For a grid that is drawn once the labels over it have settled its height."""
        for element in elements:
            self.root.remove(element)
            self.root.insert(0, element)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: str,
        tip: str | None = None,
        opacity: float = 1,
    ) -> None:
        faded = {"fill_opacity": opacity} if opacity < 1 else {}
        self.add("rect", tip, None, x=x, y=y, width=width, height=height, **paint(colour), **faded)

    def stripes(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.box(x, y, width, height, colour, opacity=0.3)
        self.add(
            "path",
            d=f"M{x:.1f} {y + height / 2:.1f}h{width:.1f}",
            stroke=edge(colour),
            stroke_width=height,
            stroke_dasharray="2",
        )

    def dots(
        self, points: Iterable[Sequence[float]], radius: float, tip: str | None = None, **style: float | str
    ) -> None:
        """One path holds them all, which is smaller and quicker to paint than an element for each."""
        size = f"{radius:.1f}"
        circle = f"a{size} {size} 0 1 0 .1 0z"
        self.add(
            "path", tip, None, d="".join(f"M{x:.1f} {y - radius:.1f}{circle}" for x, y in points), **style
        )

    def swatch(self, x: float, y: float, key: Key) -> None:
        """Twelve pixels square."""
        if key.mark == "striped":
            self.stripes(x, y, 12, 12, key.colour)
        elif key.mark == "dashed":
            self.line(x, y + 6, x + 12, y + 6, INK, dashed=True)
        elif key.mark == "outlined":
            self.add(
                "rect", x=x + 1, y=y + 1, width=10, height=10, rx=2, fill="none", stroke=INK, stroke_width=1.5
            )
        else:
            self.add(
                "rect",
                None,
                None,
                x=x,
                y=y,
                width=12,
                height=12,
                rx=2,
                fill_opacity=key.opacity,
                **paint(key.colour),
            )
        if key.mark == "dotted":
            self.dots([(x + 6, y + 6)], 2.5, fill=PAPER)

    def legend(self, y: float, keys: Iterable[Key]) -> float:
        """Wrapped into lines under `y`. The bottom comes back."""
        x = 0.0
        for key in keys:
            width = 17 + text_width(f"{key.name}  {key.figure}")
            if x and x + width > self.width:
                x, y = 0, y + 22
            self.swatch(x, y + 5, key)
            *lines, last = wrap(key.name, self.width - 22 - text_width(key.figure)) or [""]
            for line in lines:
                self.text(x + 17, y + 16, line)
                y += 18
            self.text(x + 17, y + 16, last, then=key.figure)
            x += width + 12
        return y + 22 * bool(x)


def paint(colour: str) -> dict[str, str]:
    outline = edge(colour)
    return (
        {"fill": colour} if outline == colour else {"fill": colour, "stroke": outline, "stroke_width": ".7"}
    )


def polyline(xs: np.ndarray, ys: np.ndarray) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))


def text_width(text: str, size: float = TEXT_SIZE, bold: bool = False) -> float:
    """A little more than Helvetica and its likes need."""
    return sum(map(_letter_width, text)) * size * (1.09 if bold else 1)


def wrap(text: str, room: float, size: float = TEXT_SIZE, bold: bool = False) -> list[str]:
    """Nothing is cut. A word is broken only where it is wider than a whole line."""
    lines = [""]
    for word in re.findall(r"(?:[^ /-]|-(?=\d))*[ /-]*", text):
        for piece in [word] if text_width(word.rstrip(), size, bold) <= room else word:
            if (
                lines[-1]
                and _letter_width(piece[:1] or " ")
                and text_width((lines[-1] + piece).rstrip(), size, bold) > room
            ):
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


@cache
def _letter_width(letter: str) -> float:
    kind = unicodedata.category(letter)
    if kind in ("Mn", "Cf"):
        return 0
    if letter in "iljtfI .,:;'’!|/í\u00a0\u202f" or kind == "Mc":
        return 0.29
    if letter in "r()-":
        return 0.34
    if letter in "mwMW%@…—" or unicodedata.east_asian_width(letter) in "WF":
        return 0.9 if letter.isascii() else 1
    return 0.72 if letter.isupper() else 0.66 if kind == "Lo" else 0.57


@dataclass(frozen=True)
class Scale:
    """Places values from `least` to `most` between the pixels `start` and `end`."""

    least: float
    most: float
    start: float
    end: float

    @property
    def unit(self) -> float:
        return (self.end - self.start) / ((self.most - self.least) or 1)

    def __call__(self, value: Any) -> Any:
        return self.start + (value - self.least) * self.unit

    def ticks(self, spacing: float, finest: float = 1) -> list[float]:
        """Round values, at least `spacing` pixels apart."""
        wanted = max(spacing / abs(self.unit), finest)
        magnitude = 10 ** math.floor(math.log10(wanted))
        step = next(magnitude * size for size in (1, 2, 5, 10) if magnitude * size >= wanted)
        return [n * step for n in range(math.ceil(self.least / step), math.floor(self.most / step) + 1)]
