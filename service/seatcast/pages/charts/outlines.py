"""Labels in scripts such as Devanagari, shaped by HarfBuzz and drawn as outlines.

The PNG library sets Latin, Greek and Cyrillic well, but overprints the letters of a conjunct.
"""

import shutil
import subprocess
import unicodedata
from functools import lru_cache
from xml.etree.ElementTree import Element, SubElement

import uharfbuzz as hb

from seatcast.pages.charts.canvas import ANCHORS

# Armenian starts here, after Cyrillic.
FIRST_UNCOMMON = "\u0530"
COMMON = ("LATIN", "GREEK", "CYRILLIC")


def outline_labels(svg: Element, family: str) -> None:
    if shutil.which("fc-match"):
        for label in list(svg.iter("text")):
            if any(map(_script, "".join(label.itertext()))):
                _outline(label, family)


def has_font(text: str) -> bool:
    return all(
        shutil.which("fc-match") and _font("", False, script, run[0]).get_nominal_glyph(ord(run[0]))
        for script, run in _runs(text)
        if script
    )


def _outline(label: Element, family: str) -> None:
    paths, x = Element("g"), 0.0
    size = float(label.attrib["font-size"])
    for span in (label, *label):
        style = label.attrib | span.attrib
        x += float(style.get("dx", 0))
        for script, run in _runs(span.text or ""):
            font = _font(family, style.get("font-weight") == "bold", script, run[0] if script else "a")
            path, advance = _shape(font, run)
            scale = size / font.face.upem
            place = f"translate({x:.2f}) scale({scale:.5f} {-scale:.5f})"
            SubElement(paths, "path", d=path, fill=style["fill"], transform=place)
            x += scale * advance
    left = float(label.attrib["x"]) - x * ANCHORS[label.get("text-anchor", "start")]
    place = f"translate({left:.2f} {label.attrib['y']})"
    label.clear()
    label.tag, label.attrib, label[:] = "g", {"transform": place}, paths


def _shape(font: hb.Font, text: str) -> tuple[str, int]:
    """The glyphs as one path, and how far they reach, in the font's units."""
    buffer, steps, x = hb.Buffer(), list[str](), 0
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(font, buffer)

    def step(command: str) -> object:
        def draw(*given: object) -> None:
            *points, origin = given
            assert isinstance(origin, tuple)
            steps.append(command + " ".join(f"{at + origin[n % 2]:.0f}" for n, at in enumerate(points)))

        return draw

    pen = hb.DrawFuncs()
    pen.set_move_to_func(step("M"))
    pen.set_line_to_func(step("L"))
    pen.set_quadratic_to_func(step("Q"))
    pen.set_cubic_to_func(step("C"))
    pen.set_close_path_func(step("Z"))
    for glyph, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        font.draw_glyph(glyph.codepoint, pen, (x + position.x_offset, position.y_offset))
        x += position.x_advance
    return "".join(steps), x


def _runs(text: str) -> list[tuple[str, str]]:
    """Each stretch of one script, with the script's name."""
    runs: list[tuple[str, str]] = []
    for letter in text:
        script = _script(letter)
        if runs and (
            script == runs[-1][0] or unicodedata.category(letter) in ("Mn", "Mc", "Cf") or letter == " "
        ):
            runs[-1] = (runs[-1][0], runs[-1][1] + letter)
        else:
            runs.append((script, letter))
    return runs


def _script(letter: str) -> str:
    """Empty for what any usual font has."""
    if letter < FIRST_UNCOMMON or "\u2000" <= letter < "\u2e80":
        return ""
    script = unicodedata.name(letter, "").partition(" ")[0]
    return "" if script in COMMON else script


@lru_cache(maxsize=256)
def _font(family: str, bold: bool, script: str, letter: str) -> hb.Font:
    families = f"Noto Sans {script}" if script else family
    pattern = f"{families.replace('-', ' ')}:charset={ord(letter):x}:{'bold' if bold else 'regular'}"
    return _open(subprocess.check_output(["fc-match", "--format=%{index} %{file}", "--", pattern], text=True))


@lru_cache(maxsize=16)
def _open(found: str) -> hb.Font:
    index, _, file = found.partition(" ")
    return hb.Font(hb.Face(hb.Blob.from_file_path(file), int(index)))
