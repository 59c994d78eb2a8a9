"""A history kept as files: a folder for each election, named `<country>-<year>`."""

import csv
import re
from pathlib import Path
from typing import Any

from seatcast.backtests.request import Past
from seatcast.engine.errors import InvalidInput
from seatcast.validation import parse_json, validate

POLL_FIELDS = ("pollster", "start_date", "end_date", "published", "sample_size")


def read_history(root: Path) -> tuple[Past, ...]:
    folders = [path for path in sorted(root.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    history = []
    for folder in [root.resolve()] if (root / "polls.csv").exists() or not folders else folders:
        try:
            history.append(_read_election(folder))
        except InvalidInput as error:
            raise InvalidInput(str(folder), str(error)) from None
        except (OSError, UnicodeError, csv.Error) as error:
            wanted = "Each election's folder needs election.json, polls.csv and result.csv, in UTF-8."
            raise InvalidInput(str(folder), f"{error}. {wanted}") from None
    return tuple(history)


def _read_election(folder: Path) -> Past:
    stated: dict[str, Any] = validate(dict[str, Any], parse_json((folder / "election.json").read_bytes()))
    result = _rows(folder / "result.csv", "party", "share")
    parties = [{"id": row["party"], "previous_percent": row.get("previous_share")} for row in result]
    polls = [
        {name: row.pop(name, None) for name in POLL_FIELDS} | {"percent": row}
        for row in _rows(folder / "polls.csv", "end_date")
    ]
    # Only votes are scored, so any rule will do.
    election = {
        "name": folder.name,
        "rules": "dhondt",
        "parties": parties,
        "districts": [{"id": "all", "seats": 1}],
    }
    past = {
        "election": election | stated,
        "polls": polls,
        "percent": {row["party"]: row["share"] for row in result},
        "country": re.sub(r"-?\d.*", "", folder.name) or None,
    }
    return validate(Past, past)


def _rows(path: Path, *required: str) -> list[dict[str, str]]:
    """The cells that are not empty, by column."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [{name: cell for name, cell in row.items() if cell} for row in csv.DictReader(file)]
    for line, row in enumerate(rows, 2):
        for name in required:
            if name not in row:
                raise InvalidInput(
                    path.name, f"Row {line} has no `{name}`. Give it, with commas between columns."
                )
    return rows
