"""What the totals of a ranked count decide: who is elected, whether a surplus moves, and how many are excluded."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from seatcast.engine.arrays.arithmetic import exactly
from seatcast.engine.declared.rounds import Ranking


@dataclass(frozen=True)
class Standings:
    rule: Ranking
    votes: list[int]
    """Of the continuing candidates, lowest first."""
    vacancies: int
    quota: int
    surplus: int
    """All that has not been transferred."""

    @property
    def are_certain(self) -> bool:
        """Whether no transfer could keep the leaders from the last seats."""
        votes = self.votes
        if len(votes) == self.vacancies + 1:
            return votes[0] + self.surplus < votes[1]
        return self.vacancies == 1 and votes[-1] > sum(votes[:-1]) + self.surplus

    @property
    def surplus_moves(self) -> bool:
        if not (self.surplus and self.rule.surplus_waits):
            return self.surplus > 0
        lowest, second, highest = self.votes[0], self.votes[1], self.votes[-1]
        return (
            highest + self.surplus >= self.quota
            or lowest + self.surplus >= second
            or lowest <= self._expenses < lowest + self.surplus
        )

    @property
    def excluded(self) -> int:
        """How many of the lowest go now."""
        most = len(self.votes) - self.vacancies - self.rule.to_last_two
        count = 1
        if self.rule.exclusion == "together":
            for size, joint in enumerate(accumulate(self.votes[:most]), 1):
                # With the votes of those below, this candidate might still earn their expenses.
                if (
                    size > 1
                    and self._expenses > 0
                    and self.votes[size - 1] <= self._expenses < joint + self.surplus
                ):
                    break
                if joint + self.surplus < self.votes[size]:
                    count = size
        return count

    @property
    def _expenses(self) -> Fraction:
        return self.quota * exactly(self.rule.expenses_percent) / 100
