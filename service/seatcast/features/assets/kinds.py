"""The images and fonts that an election may have, known by their first bytes."""

import re
from typing import Literal

from seatcast.engine.errors import InvalidInput
from seatcast.platform.problems import Refusal

AssetName = Literal["logo", "dark-logo", "preview", "font", "bold-font", "heading-font"]
MOST_BYTES = 2 * 2**20
_PHOTOS = {"image/png": rb"\x89PNG\r\n", "image/jpeg": rb"\xff\xd8\xff", "image/webp": rb"RIFF....WEBP"}
_IMAGES = _PHOTOS | {"image/svg+xml": rb"(\xef\xbb\xbf)?\s*(<[?!].{,4000})?<svg\b"}
_FONTS = {
    "font/woff2": rb"wOF2",
    "font/woff": rb"wOFF",
    "font/ttf": rb"\x00\x01\x00\x00",
    "font/otf": rb"OTTO",
}


def media_type_of(name: AssetName, content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise Refusal(413, f"The file is over the limit of {MOST_BYTES:,} bytes. Send a smaller one.")
    # Sites that show a preview take no SVG.
    starts = _FONTS if name.endswith("font") else _PHOTOS if name == "preview" else _IMAGES
    for media_type, start in starts.items():
        if re.match(start, content, re.DOTALL):
            return media_type
    kinds = ", ".join(re.split("[/+]", media_type)[1].upper() for media_type in starts)
    raise InvalidInput("body", f"This is none of {kinds}. Send one, with curl as `--data-binary @FILE`.")
