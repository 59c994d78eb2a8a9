"""A history kept as files: a folder for each election, named `<country>-<year>`."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.features.backtests.request import Past
from seatcast.platform.validation import parse_json, validate
from seatcast.reading.options import ReadOptions
from seatcast.reading.polls import read_polls
from seatcast.reading.source import open_source

Warn = Callable[[str], None]
# Only votes are scored, so any rule will do.
ANY_RULE = {"rules": "dhondt", "districts": [{"id": "all", "seats": 1}]}


def read_history(root: Path, warn: Warn = lambda message: None) -> tuple[Past, ...]:
    folders = [path for path in sorted(root.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    history = []
    for folder in [root.resolve()] if (root / "polls.csv").exists() or not folders else folders:
        try:
            history.append(_read_election(folder, warn))
        except InvalidInput as error:
            raise InvalidInput(str(folder), str(error)) from None
        except (OSError, UnicodeError, csv.Error) as error:
            wanted = "Each election's folder needs election.json, polls.csv and result.csv, in UTF-8."
            raise InvalidInput(str(folder), f"{error}. {wanted}") from None
    return tuple(history)


def _read_election(folder: Path, warn: Warn) -> Past:
    stated: dict[str, Any] = validate(dict[str, Any], parse_json((folder / "election.json").read_bytes()))
    with (folder / "result.csv").open(encoding="utf-8-sig", newline="") as file:
        result = list(csv.DictReader(file))
    if not result or not {"party", "share"} <= result[0].keys():
        raise InvalidInput("result.csv", "Give the columns `party` and `share`, with commas between them.")
    parties = [{"id": row["party"], "previous_percent": row.get("previous_share") or None} for row in result]
    election: Election = validate(Election, ANY_RULE | {"name": folder.name, "parties": parties} | stated)
    options = ReadOptions.model_validate({})
    polls, report = read_polls(open_source((folder / "polls.csv").read_bytes(), options), options, election)
    for skipped in report.skipped:
        warn(f"{folder.name}: row {skipped.row} of polls.csv was skipped. {skipped.reason}")
    past = {
        "election": election,
        "polls": polls,
        "percent": {row["party"]: row["share"] for row in result},
        "country": re.sub(r"-?\d.*", "", folder.name) or None,
    }
    return validate(Past, past)
