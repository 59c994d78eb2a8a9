import datetime
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from babel.messages.pofile import write_po
from typer.testing import CliRunner

from seatcast.cli import app
from seatcast.engine.errors import InvalidInput
from seatcast.features.languages.messages import template
from seatcast.pages.charts.outlines import outline_labels
from seatcast.wording import CATALOGUE
from seatcast.wording.catalogues import SHIPPED, blanks, faults, find_language, read_catalogue
from seatcast.wording.language import _, all_of, long_date, ngettext, number, percent, speaking


def seats(count):
    return ngettext("{count} seat", "{count} seats", count)


@pytest.mark.parametrize("tag", ["pt", "es", "fr", "de", "hi"])
def test_a_shipped_catalogue_has_every_sentence_with_its_blanks(tag):
    catalogue = read_catalogue(SHIPPED / f"{tag}.po")
    # A new warning shows in English until it is translated.
    warnings = {wording.readers for wording in CATALOGUE.values()}

    assert list(faults(catalogue)) == []
    assert "language model" in catalogue.header_comment
    for source in filter(lambda message: message.id, template()):
        found = catalogue.get(source.id)
        if found and any(found.string):
            english, own = (text if isinstance(text, str) else text[-1] for text in (source.id, found.string))
            assert blanks(own) == blanks(english), english
        else:
            assert source.id in warnings


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("en", "0 seats | 1,234,567.5 | 4.5% | 3 May 2026 | A, B and C"),
        ("en-US", "0 seats | 1,234,567.5 | 4.5% | May 3, 2026 | A, B, and C"),
        ("pt-BR", "0 cadeira | 1.234.567,5 | 4,5% | 3 de maio de 2026 | A, B e C"),
        ("de", "0 Sitze | 1.234.567,5 | 4,5\xa0% | 3. Mai 2026 | A, B und C"),
        ("fr", "0 siège | 1\u202f234\u202f567,5 | 4,5\xa0% | 3 mai 2026 | A, B et C"),
        ("hi", "0 सीट | 12,34,567.5 | 4.5% | 3 मई 2026 | A, B और C"),
    ],
)
def test_plurals_numbers_dates_and_lists_are_the_languages_own(tmp_path, tag, expected):
    with speaking(find_language(tag, tmp_path)):
        said = [
            seats(0),
            number(1234567.5, 1),
            percent(4.5, 1),
            long_date(datetime.date(2026, 5, 3)),
            all_of("ABC"),
        ]

    assert " | ".join(said) == expected


def test_a_user_adds_a_language_with_one_file_and_its_faults_break_nothing(tmp_path):
    with pytest.raises(InvalidInput, match="no catalogue for 'pl'"):
        find_language("pl", tmp_path)
    command = ["language", "pl", "--folder", str(tmp_path)]
    assert "0 of" in CliRunner().invoke(app, command).output
    catalogue = read_catalogue(file := tmp_path / "pl.po")
    catalogue["{count} seat"].string = ("{count} mandat", "{count} mandaty", "{count} mandatów")
    catalogue["Win for {name}"].string = "Wygrywa {name.__class__}"
    with file.open("wb") as stream:
        write_po(stream, catalogue)

    with speaking(find_language("pl", tmp_path)):
        assert [seats(count) for count in (1, 3, 5)] == ["1 mandat", "3 mandaty", "5 mandatów"]
        assert _("Win for {name}", name="{0}") == "Win for {0}"
        assert ngettext("{count} elector", "{count} electors", 5) == "5 electors"
    checked = CliRunner().invoke(app, command)
    assert (checked.exit_code, "no value for name.__class__" in checked.output) == (1, True)


def test_a_users_own_words_come_before_those_that_ship(tmp_path):
    CliRunner().invoke(app, ["language", "pt-PT", "--folder", str(tmp_path)])
    file = tmp_path / "pt-PT.po"
    file.write_text(file.read_text().replace('msgid "Polls"\nmsgstr ""', 'msgid "Polls"\nmsgstr "Sondagens"'))

    with speaking(find_language("pt-PT", tmp_path)):
        assert (_("Polls"), _("Map"), seats(2)) == ("Sondagens", "Mapa", "2 cadeiras")


@pytest.mark.skipif(
    not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=hi"])),
    reason="no Devanagari font",
)
def test_a_png_has_hindi_shaped_and_not_letter_by_letter():
    def width(text):
        svg = ElementTree.fromstring(
            f'<g><text x="0" y="0" font-size="100" fill="red" text-anchor="end">{text}</text></g>'
        )
        outline_labels(svg, "sans-serif")
        return -float(svg[0].get("transform").removeprefix("translate(").split()[0])

    # क, a virama and ष are one narrow letter. The vowel sign of मि takes room of its own.
    assert width("क्ष") < 0.7 * width("कष")
    assert width("मि") > 1.3 * width("म")
    assert width("Lab मि") > width("मि") + 150
