"""The gettext catalogues: those that ship, and an operator's own, which come first."""

import gettext
import io
import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from string import Formatter

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from seatcast.engine.errors import InvalidInput, listed
from seatcast.platform.logs import event
from seatcast.wording.language import ENGLISH, Language

SHIPPED = Path(__file__).with_name("languages")
LANGUAGE_TAG = r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,6}$"
Version = tuple[Path, int]


def find_language(tag: str, own: Path) -> Language:
    """`pt-BR` takes its words from `pt-BR.po` and then `pt.po`, and its dates and numbers from Brazil."""
    if not re.fullmatch(LANGUAGE_TAG, tag):
        raise InvalidInput("language", "Give a BCP 47 tag, such as `de` or `pt-BR`.")
    steps = tag.lower().split("-")
    names = ["-".join(steps[:length]) for length in range(len(steps), 0, -1)]
    found = [_catalogues(own), _catalogues(SHIPPED)]
    files = [folder[name] for name in names for folder in found if name in folder]
    if not files and steps[0] != "en":
        known = listed(sorted({"en", *found[0], *found[1]}), 40)
        raise InvalidInput(
            "language",
            f"There is no catalogue for {tag!r}. Use one of {known}, or add one: see `seatcast language`.",
        )
    return _language(tag, tuple((file, file.stat().st_mtime_ns) for file in files))


def read_catalogue(file: Path) -> Catalog:
    try:
        return read_po(io.BytesIO(file.read_bytes().removeprefix(b"\xef\xbb\xbf")), abort_invalid=True)
    except (PoFileError, ValueError, LookupError) as error:
        raise InvalidInput("language", f"{file.name} is not a readable catalogue: {error}") from None


def faults(catalogue: Catalog) -> Iterator[tuple[Message, str]]:
    """The translations that cannot be used, each with the reason."""
    for message in catalogue:
        sources, texts = (
            [one] if isinstance(one, str) else one or () for one in (message.id, message.string)
        )
        if not message.id or not any(texts):
            continue
        try:
            extra = set().union(*map(blanks, texts)) - set().union(*map(blanks, sources))
        except ValueError:
            yield message, "A brace is not closed."
            continue
        if extra:
            yield message, f"There is no value for {listed(sorted(extra))}."
        elif not all(texts):
            yield message, "A plural form is missing."


def blanks(text: str) -> set[str]:
    parts = Formatter().parse(text)
    return {
        f"{name}{'!' * bool(how)}{':' * bool(spec)}{spec}" for _, name, spec, how in parts if name is not None
    }


def locale_of(tag: str) -> Locale:
    """The nearest one that Babel knows. Plain English writes the day before the month."""
    steps = tag.split("-")
    for length in range(len(steps), 0, -1):
        try:
            locale = Locale.parse("-".join(steps[:length]), sep="-", resolve_likely_subtags=True)
        except (ValueError, UnknownLocaleError):
            continue
        return ENGLISH.locale if str(locale) == "en" else locale
    return ENGLISH.locale


def _catalogues(folder: Path) -> dict[str, Path]:
    return {file.stem.lower().replace("_", "-"): file for file in folder.glob("*.po")}


@lru_cache(maxsize=64)
def _language(tag: str, versions: tuple[Version, ...]) -> Language:
    words = gettext.NullTranslations()
    for version in versions:
        words.add_fallback(gettext.GNUTranslations(io.BytesIO(_compiled(version))))
    return Language(tag, locale_of(tag), words, versions)


@lru_cache(maxsize=64)
def _compiled(version: Version) -> bytes:
    catalogue, compiled = read_catalogue(version[0]), io.BytesIO()
    for message, reason in list(faults(catalogue)):
        event(
            "A translation is left out", logging.WARNING, file=version[0].name, text=message.id, cause=reason
        )
        catalogue.delete(message.id, message.context)
    for message in list(catalogue):
        # Left in, an empty plural would be compiled as its English, and hide the catalogues behind this one.
        if message.id and not any(message.string or ()):
            catalogue.delete(message.id, message.context)
    write_mo(compiled, catalogue)
    return compiled.getvalue()
