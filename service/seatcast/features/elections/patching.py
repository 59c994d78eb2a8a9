"""A change to part of an election: a JSON merge patch (RFC 7396) in which parties and districts go by their ids."""

from typing import Any

from seatcast.engine.errors import InvalidInput, unknown

BY_ID = ("parties", "districts")


def patched(election: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    if isinstance(election["rules"], str) and isinstance(patch.get("rules"), dict):
        election = election | {"rules": {"preset": election["rules"]}}
    lists = {field: _by_id(field, election[field], patch[field]) for field in BY_ID if field in patch}
    return _merged(election, patch) | lists


def _merged(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    value = value if isinstance(value, dict) else {}
    changed = {name: _merged(value.get(name), part) for name, part in patch.items()}
    return {name: part for name, part in (value | changed).items() if part is not None}


def _by_id(field: str, items: list[dict[str, Any]], patch: Any) -> list[dict[str, Any]]:
    before = {item["id"]: item for item in items}
    if isinstance(patch, list):
        given = [{"id": item} if isinstance(item, str) else item for item in patch]
        if not all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in given):
            raise InvalidInput(field, "Give each one its `id`.")
        patch = {item["id"]: item for item in given}
        if len(patch) < len(given):
            raise InvalidInput(field, "An id appears twice. Give it once.")
    elif not isinstance(patch, dict) or not all(isinstance(item, dict | None) for item in patch.values()):
        raise InvalidInput(field, "Give a list of objects, or an object by id in which null removes one.")
    for id, item in patch.items():
        # A mistyped id must not pass for a new party.
        if id not in before and "id" not in (item or {}):
            raise unknown(field, "id", id, before)
    return list(_merged(before, patch).values())
