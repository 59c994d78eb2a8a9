"""What each name in an election means: which party, whether it can win, and who inherits its votes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from seatcast.engine.declared.names import OTHERS, Finder, could_be_a_name, fold, is_remainder
from seatcast.engine.errors import unknown

if TYPE_CHECKING:
    from seatcast.engine.declared.election import Party


class Roster:
    """A label means the id that it spells or else, whatever its case and spacing, an id, an alias or a name."""

    def __init__(
        self, parties: Sequence[Party], groups: Mapping[str, Sequence[str]], voted: Collection[str]
    ) -> None:
        self.parties = {party.id: party for party in parties}
        ids = [(party.id, party.id) for party in parties]
        aliases = [(alias, party.id) for party in parties for alias in party.aliases]
        names = [(party.name, party.id) for party in parties if party.name]
        self.party_finder = Finder(ids, aliases, names)
        self.groups = {
            group: tuple(self.party_finder(name) or name for name in members)
            for group, members in groups.items()
        }
        self._declared = Finder([*ids, *((group, group) for group in groups)], aliases, names)
        self._voted = voted

    def find(self, label: str) -> str | None:
        """The declared party or group."""
        return self._declared(label)

    def spell(self, label: str) -> str:
        """The declared party or group, or else the local name as the districts' votes have it."""
        return self.find(label) or (label if label in self._voted else self._local(label) or label)

    def members(self, name: str) -> tuple[str, ...]:
        """A group's parties. Any other name stands for itself."""
        return self.groups.get(name, (name,))

    def columns(self, names: Sequence[str]) -> dict[str, int]:
        """The position among `names` that each name counts towards: its own, or else its group's."""
        of_groups = {member: at for at, name in enumerate(names) for member in self.members(name)}
        return of_groups | {name: at for at, name in enumerate(names)}

    def bloc(self, name: str) -> str | None:
        """The declared bloc, whatever its case and spacing. A group has one if its members agree."""
        labels = (party and party.bloc for party in map(self.parties.get, self.members(name)))
        blocs = {fold(label) for label in labels if label}
        return blocs.pop() if len(blocs) == 1 else None

    def allies(self, party: str) -> list[str]:
        """The other parties of its group or, if it has none, of its bloc."""
        bloc = self.bloc(party)
        of_bloc = (other for other in self.parties if bloc and self.bloc(other) == bloc)
        allies = next((members for members in self.groups.values() if party in members), of_bloc)
        return [ally for ally in allies if ally != party]

    def is_sum(self, name: str) -> bool:
        """Whether it stands for many lists at once, as "Others" does."""
        return is_remainder(name) and not self.can_win(name)

    def can_win(self, name: str) -> bool:
        """False for sums, and for options such as none of the above."""
        if (party := self.parties.get(self.find(name) or name)) is None:
            return not is_remainder(name)
        if party.can_win is None:
            return could_be_a_name(party.id) or not is_remainder(party.id)
        return party.can_win

    def heirs(self, label: str) -> tuple[str, ...]:
        """The parties that have a claim to the previous votes under this name."""
        meant = self.find(label)
        own = self.members(meant) if meant else ()
        return tuple(dict.fromkeys((*own, *self._successors.get(fold(meant or label), ()))))

    def split(self, heirs: Sequence[str]) -> dict[str, float]:
        """Each heir's part of an inheritance: by `previous_percent` if all have one, or else even."""
        claims = [self.parties[heir].previous_percent or 0 for heir in heirs]
        claims = claims if all(claims) else [1] * len(heirs)
        return {heir: claim / sum(claims) for heir, claim in zip(heirs, claims, strict=True)}

    def require(self, label: str, path: str) -> str:
        """The declared party or group, or `OTHERS` for a sum. Any other name is refused."""
        if name := self.find(label) or (OTHERS if is_remainder(label) else None):
            return name
        raise unknown(path, "party", label, (*self.parties, *self.groups))

    @cached_property
    def _local(self) -> Finder:
        return Finder((name, name) for name in self._voted)

    @cached_property
    def _successors(self) -> dict[str, list[str]]:
        successors = defaultdict(list)
        for party in self.parties.values():
            for name in party.previous_parties:
                successors[fold(self.find(name) or name)].append(party.id)
        return successors
