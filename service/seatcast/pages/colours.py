"""Party colours, and the neutral ones that go with them."""

from collections.abc import Sequence
from itertools import cycle
from math import dist

# A drawing names these, and the house style says what they are.
INK, MUTED, RULE, FAINT, PAPER, ACCENT = (
    f"var(--{name})" for name in ("ink", "muted", "rule", "faint", "paper", "accent")
)
BLACK, WHITE, LOCAL = "#1b1f24", "#ffffff", "#8b939c"
_SPARE = (
    *("#2f6db5", "#d1452f", "#2e9461", "#e5a00d", "#7b4fb0"),
    *("#17a2b0", "#d85f9f", "#8a5a2b", "#7da52a", "#273a75"),
    *("#ec7d23", "#8f1d3f", "#72b2e8", "#0f5f52", "#b592dd"),
    *("#bfa65a", "#f09a8c", "#56682a", "#6fcfa8", "#4d5560"),
)
# Colours nearer to each other than this, in RGB, are taken for one.
LEAST_DISTANCE = 95


def fill_in(given: Sequence[str | None]) -> list[str]:
    """A colour for each party. It depends on the declaration alone, so it is the same in every forecast."""
    taken = [_rgb(colour) for colour in set(given) if colour]
    free = [spare for spare in _SPARE if all(dist(_rgb(spare), other) > LEAST_DISTANCE for other in taken)]
    spares = cycle([*free, *(mix(spare, BLACK, 0.4) for spare in _SPARE)])
    return [colour or next(spares) for colour in given]


def mix(colour: str, other: str, part: float) -> str:
    """`colour` moved this `part` of the way to `other`."""
    pairs = zip(_rgb(colour), _rgb(other), strict=True)
    return "#" + bytes(round(own + part * (theirs - own)) for own, theirs in pairs).hex()


def edge(colour: str) -> str:
    """The colour, darkened if it would vanish against white."""
    if not colour.startswith("#"):
        return colour
    red, green, blue = _rgb(colour)
    return mix(colour, BLACK, 0.3) if 0.299 * red + 0.587 * green + 0.114 * blue > 205 else colour


def contrast(colour: str, other: str) -> float:
    """As WCAG defines it, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (colour, other)))
    return (lighter + 0.05) / (darker + 0.05)


def is_dark(colour: str) -> bool:
    return contrast(colour, WHITE) > contrast(colour, "#000")


def legible(colour: str, background: str, least: float) -> str:
    """The colour, made lighter or darker until it has this contrast with the background."""
    extreme = WHITE if is_dark(background) else "#000000"
    tried = (mix(colour, extreme, step / 20) if step else colour for step in range(20))
    return next((one for one in tried if contrast(one, background) >= least), extreme)


def _luminance(colour: str) -> float:
    red, green, blue = (
        part / 3294.6 if part <= 10 else ((part / 255 + 0.055) / 1.055) ** 2.4 for part in _rgb(colour)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _rgb(colour: str) -> tuple[int, ...]:
    digits = colour[1:]
    return tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(2 * digit for digit in digits)))
