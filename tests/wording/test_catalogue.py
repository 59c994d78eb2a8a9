import ast
from pathlib import Path
from string import Formatter

import seatcast
from seatcast.wording import AREAS, CATALOGUE


def notices_made():
    """The code and the names of the values, for every call of `notice` in the source."""
    sources = (path.read_text() for path in Path(seatcast.__file__).parent.rglob("*.py"))
    return [
        (node.args[0].value, {keyword.arg for keyword in node.keywords})
        for source in sources
        if "notice(" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "notice"
    ]


def blanks(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_every_notice_has_one_wording_with_its_values_and_no_wording_is_unused():
    made = notices_made()
    assert sorted({code for code, _ in made}) == sorted(code for area in AREAS for code in area.WORDINGS)
    for code, values in made:
        assert blanks(CATALOGUE[code].operator) == values, code
        assert blanks(CATALOGUE[code].readers or "") <= values, code


def test_words_for_readers_name_no_field():
    assert not [code for code, wording in CATALOGUE.items() if "`" in (wording.readers or "")]
