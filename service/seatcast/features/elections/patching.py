"""A change to part of an election: a JSON merge patch (RFC 7396) in which parties and districts go by their names."""

from typing import Any

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.references import refuse_repeats
from seatcast.engine.errors import InvalidInput, listed, unknown

BY_ID = ("parties", "districts")


def patched(stored: Election, election: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """`election` is the JSON of `stored`."""
    if isinstance(election["rules"], str) and isinstance(patch.get("rules"), dict):
        election = election | {"rules": {"preset": election["rules"]}}
    lists = {field: _by_id(stored, field, election[field], patch[field]) for field in BY_ID if field in patch}
    return merged(election, patch) | lists


def merged(value: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    value = value if isinstance(value, dict) else {}
    changed = {name: merged(value.get(name), part) for name, part in patch.items()}
    return {name: part for name, part in (value | changed).items() if part is not None}


def _by_id(stored: Election, field: str, items: list[dict[str, Any]], patch: Any) -> list[dict[str, Any]]:
    if isinstance(patch, list):
        given = [{"id": item} if isinstance(item, str) else item for item in patch]
        if not all(isinstance(item, dict) and isinstance(item.get("id"), str) for item in given):
            raise InvalidInput(field, "Give each one its `id`.")
        labelled = [(item["id"], item) for item in given]
    elif isinstance(patch, dict) and all(isinstance(item, dict | None) for item in patch.values()):
        labelled = list(patch.items())
    else:
        raise InvalidInput(field, "Give a list of objects, or an object by id in which null removes one.")
    before, changes = {item["id"]: item for item in items}, dict[str, Any]()
    for label, item in labelled:
        found = (stored.roster.party_finder if field == "parties" else stored.district_finder).all(label)
        if len(found) > 1:
            raise InvalidInput(field, f"Several are called {label!r}. Give an id: {listed(found)}.")
        # A mistyped id must not pass for a new party.
        if not found and "id" not in (item or {}):
            raise unknown(field, "id", label, before)
        if (id := found[0] if found else label) in changes:
            raise InvalidInput(field, f"{id!r} is named twice. Give it once.")
        if item and found:
            item = _as_spelled(stored, before[id], item | {"id": id} if item.get("id") == label else item)
        changes[id] = item
    return list(merged(before, changes).values())


def _as_spelled(stored: Election, item: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    """A party's figure replaces the one that a district has, under whichever of the party's names."""
    patch, spell = dict(patch), stored.roster.spell
    for field, figures in patch.items():
        if isinstance(figures, dict) and isinstance(item.get(field), dict) and field != "attributes":
            own = {spell(name): name for name in item[field]}
            keys = [name if name in item[field] else own.get(spell(name)) or name for name in figures]
            refuse_repeats(f"districts.{field}", keys)
            patch[field] = dict(zip(keys, figures.values(), strict=True))
    return patch
