"""What the labels in a survey's tables and results mean."""

import re
from collections.abc import Sequence

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder


def label_key(label: str) -> str:
    """What two spellings of one label have in common. A spreadsheet may have turned 1 into 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", fold(label).replace(" ", ""))


class PartyNames:
    """The roster, for labels that are spaced as they may be in a table, and a survey's `choices`."""

    def __init__(self, election: Election, choices: Sequence[str] = ()) -> None:
        self._roster, self._columns = election.roster, election.roster.columns(choices)
        known = (name for p in election.parties for name in (*p.previous_parties, p.name, *p.aliases) if name)
        names = (*sorted(election.voted_names), *known, *election.party_ids, *election.groups)
        self._spellings = {label_key(name): name for name in names}
        sums = (OTHERS, self._roster.find("other"), *filter(self._roster.is_sum, choices))
        self.rest = next((choices.index(name) for name in sums if name in choices), None)
        """The position of the choice that takes everyone else."""

    def identify(self, label: str) -> str | None:
        """The party or group, a former party's one heir, `OTHERS` for a sum, or a name in the districts' votes."""
        name = self._spell(label)
        if found := self._roster.find(name):
            return found
        if len(heirs := self._roster.heirs(name)) == 1:
            return heirs[0]
        return OTHERS if is_remainder(name) else self._spellings.get(label_key(name))

    def choice(self, label: str) -> int | None:
        """The position of the choice that it counts towards: the party itself or its group."""
        name = self.identify(label) or ""
        return self._columns.get(name, self.rest if self._roster.is_sum(name) else None)

    def heirs(self, label: str) -> list[tuple[int, float]]:
        """The choices that share the previous votes under this name, each with its part."""
        parts = self._roster.split(self._roster.heirs(self._spell(label))) or {label: 1}
        return [(at, part) for name, part in parts.items() if (at := self.choice(name)) is not None]

    def _spell(self, label: str) -> str:
        return self._roster.find(label) or self._spellings.get(label_key(label), label)
