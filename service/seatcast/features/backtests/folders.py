"""A history kept as files: a folder for each election, named `<country>-<year>`."""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.features.backtests.request import PastRequest
from seatcast.platform.validation import parse_json, validate
from seatcast.reading.options import ReadOptions
from seatcast.reading.polls import read_polls
from seatcast.reading.source import open_source

Warn = Callable[[str], None]
# Where only shares are scored, any rule will do.
ANY_RULE = {"rules": "dhondt", "districts": [{"id": "all", "seats": 1}]}


def read_history(
    root: Path, warn: Warn = lambda message: None, polled: bool = True
) -> tuple[PastRequest, ...]:
    folders = [path for path in sorted(root.iterdir()) if path.is_dir() and not path.name.startswith(".")]
    history = []
    for folder in (
        [root.resolve()]
        if (root / "election.json").exists() or (root / "polls.csv").exists() or not folders
        else folders
    ):
        try:
            history.append(_read_election(folder, warn, polled))
        except InvalidInput as error:
            raise InvalidInput(str(folder), str(error)) from None
        except (OSError, UnicodeError, csv.Error) as error:
            wanted = "Each election's folder needs election.json, polls.csv and result.csv, in UTF-8."
            raise InvalidInput(str(folder), f"{error}. {wanted}") from None
    return tuple(history)


def _read_election(folder: Path, warn: Warn, polled: bool) -> PastRequest:
    stated: dict[str, Any] = validate(dict[str, Any], parse_json((folder / "election.json").read_bytes()))
    result = _rows(folder / "result.csv", "party", "share")
    parties = [{"id": row["party"], "previous_percent": row.get("previous_share") or None} for row in result]
    election: Election = validate(Election, ANY_RULE | {"name": folder.name, "parties": parties} | stated)
    past: dict[str, Any] = {
        "election": election,
        "polls": _read_polls(folder, election, warn) if polled or (folder / "polls.csv").exists() else (),
        "percent": {row["party"]: row["share"] for row in result},
        "country": re.sub(r"-?\d.*", "", folder.name) or None,
    }
    if "districts" in stated:
        past["seats"] = {row["party"]: row["seats"] for row in result if row.get("seats")} or None
    if (folder / "votes.csv").exists():
        votes = past.setdefault("votes", {})
        for row in _rows(folder / "votes.csv", "district", "party", "votes"):
            if row["party"] in votes.setdefault(row["district"], {}):
                raise InvalidInput(
                    "votes.csv", f"{row['party']!r} appears twice in {row['district']!r}. Give it once."
                )
            votes[row["district"]][row["party"]] = row["votes"]
    return validate(PastRequest, past)


def _rows(path: Path, *columns: str) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    if not rows or not set(columns) <= rows[0].keys():
        wanted = ", ".join(f"`{column}`" for column in columns)
        raise InvalidInput(path.name, f"Give the columns {wanted}, with commas between them.")
    return rows


def _read_polls(folder: Path, election: Election, warn: Warn) -> Sequence[Poll]:
    options = ReadOptions.model_validate({})
    polls, report = read_polls(open_source((folder / "polls.csv").read_bytes(), options), options, election)
    for skipped in report.skipped:
        warn(f"{folder.name}: row {skipped.row} of polls.csv was skipped. {skipped.reason}")
    return polls
