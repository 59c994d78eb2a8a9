"""The rows and columns of the table of transfers: the larger parties, independents, and last everyone else."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.rule_checks import INDIVIDUAL
from seatcast.engine.resolved.ballot import Ballot

MOST_PARTIES = 22
# Of all votes, or of one district's.
NOTABLE_SHARE, STRONG_SHARE = 0.005, 0.1
# The table's size moves in such steps, so that a new name seldom changes the shape of the compiled kernel.
SIZE_STEP = 4
INDEPENDENTS = "(independents)"
# As the readers name one of a label's several candidates: "Ann Lee (Green)", "Ind (2)".
_TURN, _PERSON = re.compile(r" \(\d+\)$"), re.compile(r"^.+ \((.+)\)$")


def label_of(election: Election, name: str) -> str:
    """The party, group or label under which a name stands, or `INDEPENDENTS`."""
    label = name
    if name.endswith(")") and not election.identify(name):
        label = _TURN.sub("", name)
        if (person := _PERSON.match(label)) and not election.identify(label):
            label = person[1]
    label = election.roster.spell(label)
    return INDEPENDENTS if INDIVIDUAL.search(label) or fold(label) == "independents" else label


@dataclass(frozen=True)
class Kinds:
    election: Election
    names: tuple[str, ...]
    """Padded with empty ones."""
    spoken_of: frozenset[str]
    """The labels in the table of transfers."""
    _of_labels: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def of_name(self, name: str) -> int:
        """For a name on the ballot. One that has no party, and that no table speaks of, is an independent."""
        label = label_of(self.election, name)
        if label in self.names:
            return self.names.index(label)
        lesser = label in self.spoken_of or self.election.declares(label) or not self.election.can_win(label)
        return self.names.index(OTHERS if lesser else INDEPENDENTS)

    def of_label(self, label: str) -> tuple[int, ...]:
        """For a label in a table of transfers, which may be a group, a bloc, or a party that is no more."""
        if label not in self._of_labels:
            meant = label_of(self.election, label)
            members = (meant,) if meant in self.names else self.election.members_of(meant)
            own = tuple(self.names.index(name) for name in members if name in self.names)
            self._of_labels[label] = own or (len(self) - 1,)
        return self._of_labels[label]


def find_kinds(election: Election, ballot: Ballot, spoken_of: Collection[str]) -> Kinds:
    """An undeclared name has a kind of its own only if it is `spoken_of` in the table, and matters."""
    table, labels = ballot.districts, [label_of(election, name) for name in ballot.names]
    distinct, label = np.unique(labels, return_inverse=True)
    votes = np.bincount(label[table.party], table.votes, len(distinct))
    strong = table.votes > STRONG_SHARE * np.bincount(table.contest, table.votes)[table.contest]
    matters = (votes > NOTABLE_SHARE * votes.sum()) | (
        np.bincount(label[table.party], strong, len(votes)) > 0
    )
    named = {label_of(election, label) for label in spoken_of} - {INDEPENDENTS}
    known = {*election.party_ids, *(named & {*distinct[matters]})}
    largest = [one for one in distinct[np.argsort(-votes, kind="stable")].tolist() if one in known]
    parties = sorted([one for one in largest if election.can_win(one)][:MOST_PARTIES])
    names = (*parties, *[""] * (-(len(parties) + 2) % SIZE_STEP), INDEPENDENTS, OTHERS)
    return Kinds(election, names, frozenset(named))
