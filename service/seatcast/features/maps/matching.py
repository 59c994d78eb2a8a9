"""Which district each shape of a map stands for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import Finder, fold
from seatcast.engine.errors import InvalidInput, listed, unknown
from seatcast.features.maps.formats import Feature

PlaceKey = tuple[str, str | None]
"""A district's id, and that of a constituency in it."""


class Gazetteer:
    """Finds the districts, or else the constituencies, by their names as map makers spell them."""

    def __init__(self, election: Election, constituencies: bool) -> None:
        named: list[tuple[PlaceKey, Iterable[str | None]]] = (
            [((d.id, seat.id), [seat.id]) for d in election.districts for seat in d.constituencies]
            if constituencies
            else [((d.id, None), [d.id, d.name, *d.aliases]) for d in election.districts]
        )
        self.places = [key for key, _ in named]
        # A finder takes an id for itself, so these are spelled as no label is.
        labels = [(label, f"\n{at}") for at, (_, names) in enumerate(named) for label in names if label]
        # A Senate race such as AZ-S1 takes its state's shape. A second race in the state cannot.
        states = {d.id.partition("-")[0]: f"\n{at}" for at, d in reversed([*enumerate(election.districts)])}
        senate = election.rule.office == "senate" and not constituencies
        self._exact = Finder(labels, states.items() if senate else ())
        self._loose = Finder([(_loosely(label), at) for label, at in labels])

    def find(self, label: str) -> PlaceKey | None:
        found = self._exact(label.strip()) or self._loose(_loosely(label))
        return self.places[int(found)] if found else None


@dataclass(frozen=True)
class Match:
    layer: str
    property: str
    constituencies: bool
    places: list[PlaceKey | None]
    """By feature."""
    labels: list[str]

    def strength(self) -> tuple[int, int]:
        """The places that are found, and how few shapes it takes."""
        found = [place for place in self.places if place]
        return len(set(found)), -len(found)


def best_match(election: Election, layers: Mapping[str, Sequence[Feature]], property: str | None) -> Match:
    properties = Counter(name for layer in layers.values() for one in layer for name in one.labels)
    if property is not None and property not in properties:
        raise unknown("property", "property", property, properties)
    matches = []
    for constituencies in (False, True):
        gazetteer = Gazetteer(election, constituencies)
        for layer, features in layers.items() if gazetteer.places else ():
            for name, _ in [(property, 0)] if property else properties.most_common(200):
                labels = [one.labels.get(name, "") for one in features]
                matches.append(Match(layer, name, constituencies, list(map(gazetteer.find, labels)), labels))
    best = max(matches, key=Match.strength, default=None)
    if best is None or not any(best.places):
        examples = next((one.labels for layer in layers.values() for one in layer), {})
        raise InvalidInput(
            "body",
            f"No shape is named as a district is. The first has {listed(map(repr, examples.values())) or 'no label'}, "
            f"and the districts are {listed((d.id for d in election.districts), 3)}. Add the map's names or "
            "codes to their `aliases`.",
        )
    for rival in matches:
        same_shapes = (rival.layer, rival.constituencies) == (best.layer, best.constituencies)
        if same_shapes and rival.strength() == best.strength() and _disagree(rival, best):
            raise InvalidInput(
                "property",
                f"Both {best.property!r} and {rival.property!r} name the districts, and differ. Say which to use.",
            )
    return best


def _disagree(first: Match, second: Match) -> bool:
    return any(one and other and one != other for one, other in zip(first.places, second.places, strict=True))


def _loosely(label: str) -> str:
    """Without accents, punctuation, leading zeros or the order of words, as in "Durham, City of"."""
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", fold(label))).replace("&", " and ")
    words = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in plain).split()
    return " ".join(sorted(word.lstrip("0") or "0" for word in words))
