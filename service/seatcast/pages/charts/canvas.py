"""Marks and labels on an SVG drawing. It is built as an XML tree, so a name can only ever be text."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from seatcast.pages.colours import INK, MUTED, PAPER, edge

TEXT_SIZE = 13
SMALL = 12
GAP = 5


class Canvas:
    """Its user sets `height` when the drawing is done."""

    def __init__(self, width: float) -> None:
        self.width, self.height = width, 0.0
        self.root = Element("g")

    def add(self, tag: str, tip: str | None = None, **attributes: float | str) -> Element:
        texts = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        element = SubElement(self.root, tag, texts)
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
        room: float | None = None,
        backed: bool = False,
        then: str = "",
    ) -> None:
        """`y` is the baseline, and `then` follows in grey. The text is cut so that both fit `room`."""
        following = text_width(then, size) + GAP if then else 0
        shown = text if room is None else shorten(text, room - following, size, bold)
        width = text_width(shown, size, bold) + following
        if backed:
            left = x - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
            self.add("rect", x=left - 2, y=y - size, width=width + 4, height=size + 4, fill=PAPER)
        weight = "bold" if bold else "normal"
        label = self.add(
            "text", x=x, y=y, font_size=size, fill=colour, text_anchor=anchor, font_weight=weight
        )
        label.text = shown
        if then:
            SubElement(label, "tspan", {"dx": str(GAP), "fill": MUTED, "font-weight": "normal"}).text = then

    def paragraph(
        self, y: float, text: str, size: float = SMALL, colour: str = MUTED, bold: bool = False
    ) -> float:
        """Wrapped text whose top is at `y`. Its bottom comes back."""
        for line in wrap(text, self.width, size, bold):
            self.text(0, y + size, line, size=size, colour=colour, bold=bold)
            y += 1.35 * size
        return y

    def line(self, x1: float, y1: float, x2: float, y2: float, colour: str, dashed: bool = False) -> None:
        dashes = "4 3" if dashed else "none"
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_dasharray=dashes)

    def box(
        self, x: float, y: float, width: float, height: float, colour: str, tip: str | None = None
    ) -> None:
        self.add("rect", tip, x=x, y=y, width=width, height=height, **paint(colour))

    def dots(
        self, points: Iterable[Sequence[float]], radius: float, tip: str | None = None, **style: float | str
    ) -> None:
        """One path holds them all, which is smaller and quicker to paint than an element for each."""
        size = f"{radius:.1f}"
        circle = f"a{size} {size} 0 1 0 .1 0z"
        self.add("path", tip, d="".join(f"M{x:.1f} {y - radius:.1f}{circle}" for x, y in points), **style)

    def legend(self, y: float, entries: Iterable[tuple[str, str, str]]) -> float:
        """Each colour, name and figure, wrapped into lines under `y`. The bottom comes back."""
        x = 0.0
        for colour, name, figure in entries:
            name = shorten(name, self.width / 2)
            if x and x + 20 + text_width(f"{name} {figure}") > self.width:
                x, y = 0, y + 22
            self.dots([(x + 6, y + 11)], 5.5, **paint(colour))
            self.text(x + 16, y + 16, name, then=figure)
            x += 30 + text_width(f"{name} {figure}")
        return y + 22


def paint(colour: str) -> dict[str, str]:
    outline = edge(colour)
    return (
        {"fill": colour} if outline == colour else {"fill": colour, "stroke": outline, "stroke_width": ".7"}
    )


def polyline(xs: np.ndarray, ys: np.ndarray) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs.tolist(), ys.tolist(), strict=True))


def text_width(text: str, size: float = TEXT_SIZE, bold: bool = False) -> float:
    """Near enough for Helvetica and its likes."""
    return sum(map(_letter_width, text)) * size * (1.07 if bold else 1)


def wrap(text: str, room: float, size: float = TEXT_SIZE, bold: bool = False) -> list[str]:
    width = text_width(text, size, bold)
    letters = len(text) if width <= room else int(0.94 * room * len(text) / width)
    return textwrap.wrap(text, max(letters, 4), max_lines=4, placeholder=" …")


def shorten(text: str, room: float, size: float = TEXT_SIZE, bold: bool = False) -> str:
    ends = np.cumsum([_letter_width(letter) for letter in text]) * size * (1.07 if bold else 1)
    return (
        text if not text or ends[-1] <= room + 0.01 else text[: ends.searchsorted(room - size)].rstrip() + "…"
    )


def _letter_width(letter: str) -> float:
    if letter in "iljtfrI .,:;'!|/()-":
        return 0.29
    if letter in "mwMW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 0.9 if letter.isascii() else 1
    return 0.7 if letter.isupper() else 0.56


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
