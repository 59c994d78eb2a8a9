"""The rows and columns of the table of transfers: the larger parties, independents, and last everyone else."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, fold
from seatcast.engine.declared.rule_checks import INDIVIDUAL
from seatcast.engine.resolved.ballot import Ballot

MOST_PARTIES = 22
# The table's size moves in such steps, so that a new name seldom changes the shape of the compiled kernel.
SIZE_STEP = 4
INDEPENDENTS = "(independents)"
# As the readers name one of a label's several candidates: "Ann Lee (Green)", "Ind (2)".
_TURN, _PERSON = re.compile(r" \(\d+\)$"), re.compile(r"^.+ \((.+)\)$")


def label_of(election: Election, name: str) -> str:
    """The party, group or label under which a name stands, or `INDEPENDENTS`."""
    label = election.identify(name) or _TURN.sub("", name)
    if not election.identify(label) and (person := _PERSON.match(label)):
        label = person[1]
    label = election.roster.spell(label)
    return INDEPENDENTS if INDIVIDUAL.search(label) or fold(label) == "independents" else label


@dataclass(frozen=True)
class Kinds:
    election: Election
    names: tuple[str, ...]
    """Padded with empty ones."""
    _of_labels: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    def of_name(self, name: str) -> int:
        """For a name on the ballot. One that has no party, and that no table speaks of, is an independent."""
        label = label_of(self.election, name)
        if label in self.names:
            return self.names.index(label)
        lesser = self.election.declares(label) or not self.election.can_win(label)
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
    """An undeclared name has a kind of its own only if it is `spoken_of` in the table."""
    votes: Counter[str] = Counter()
    labels = [label_of(election, name) for name in ballot.names]
    for row, count in zip(ballot.districts.party.tolist(), ballot.districts.votes.tolist(), strict=True):
        votes[labels[row]] += count
    known = {*election.party_ids, *(label_of(election, label) for label in spoken_of)} - {INDEPENDENTS}
    largest = [label for label, _ in votes.most_common() if label in known and election.can_win(label)]
    parties = sorted(largest[:MOST_PARTIES])
    return Kinds(election, (*parties, *[""] * (-(len(parties) + 2) % SIZE_STEP), INDEPENDENTS, OTHERS))
