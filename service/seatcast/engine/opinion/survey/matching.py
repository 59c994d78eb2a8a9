"""What the labels in a survey's tables and results mean."""

import re

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder


def label_key(label: str) -> str:
    """What two spellings of one label have in common. A spreadsheet may have turned 1 into 1.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", fold(label).replace(" ", ""))


class PartyNames:
    """The party or group that a label means, with `previous_parties` standing for their heirs."""

    def __init__(self, election: Election) -> None:
        self._election = election
        self._by_key = {label_key(old): p.id for p in election.parties for old in p.previous_parties}
        self._by_key |= {label_key(n): p.id for p in election.parties for n in (p.name, *p.aliases) if n}
        self._by_key |= {label_key(name): name for name in (*election.party_ids, *election.groups)}
        self._group_of = {party: group for group, members in election.groups.items() for party in members}

    def identify(self, label: str) -> str | None:
        return self._election.identify(label) or self._by_key.get(label_key(label))

    def knows(self, label: str) -> bool:
        return self.identify(label) is not None or is_remainder(label)

    def among(self, choices: tuple[str, ...], label: str) -> str | None:
        """The choice that `label` counts towards: the party itself or its group."""
        name = self.identify(label)
        if name is None and is_remainder(label):
            rest = (OTHERS, self.identify("other"), self.identify(OTHERS), *filter(is_remainder, choices))
            return next((choice for choice in rest if choice in choices), None)
        return next((c for c in (name, self._group_of.get(name or "")) if c in choices), None)
