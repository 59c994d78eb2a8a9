"""Every sentence that pages and charts can say, taken from the source."""

from functools import cache
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

import seatcast
from seatcast.wording.catalogues import locale_of

PACKAGE = Path(seatcast.__file__).parent
KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}


@cache
def template() -> Catalog:
    catalogue = Catalog()
    for file in sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")]):
        place = file.relative_to(PACKAGE)
        if place.parts[0] in ("pages", "wording") or "N_(" in file.read_text("utf-8"):
            method = "python" if file.suffix == ".py" else "jinja2.ext:babel_extract"
            found = extract_from_file(method, file, KEYWORDS, ["Translators:"], strip_comment_tags=True)
            for _, text, comments, _ in found:
                catalogue.add(text, auto_comments=comments)
    return catalogue


def write(file: Path, catalogue: Catalog | None) -> Catalog:
    """Bring a catalogue up to today's sentences, or start one for the language that the file is named for."""
    if catalogue is None:
        locale = locale_of(file.stem.replace("_", "-"))
        catalogue = Catalog(
            locale, header_comment="# Seatcast's pages and charts.", project="Seatcast", fuzzy=False
        )
    catalogue.update(template(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        # Babel takes "90% of" for a blank, and translators' tools would then refuse the translation.
        message.flags.discard("python-format")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as stream:
        write_po(stream, catalogue, width=0, ignore_obsolete=True)
    return catalogue
