"""Instant runoff and the single transferable vote, on real papers and in whole numbers.

    quota = floor(valid / (seats + 1)) + 1

Each round moves one surplus, or else the papers of the lowest, to their next available preferences. Instant runoff
has no surpluses, and elects whoever holds over half of the papers that are still in the count.
"""

from collections.abc import Mapping

import numpy as np

from seatcast.engine.counting.papers.contest import Action, Contest, Ground, RoundsCount, Stage, Surplus
from seatcast.engine.counting.papers.parcels import NOBODY, Papers, Parcel, together
from seatcast.engine.counting.papers.standings import Standings
from seatcast.engine.declared.papers import CountedDistrict
from seatcast.engine.declared.rule import Method
from seatcast.engine.errors import InvalidInput


def count_papers(contest: Contest, district: CountedDistrict, method: Method) -> RoundsCount:
    return _Count(contest, district, method).run()


class _Count:
    def __init__(self, contest: Contest, district: CountedDistrict, method: Method) -> None:
        self.contest, self.rule, self.seats = contest, method.ranking, district.seats
        self.by_quota = method.type == "stv"
        self.unit = 10**self.rule.decimals if self.by_quota and self.rule.surplus == "all-papers" else 1
        self.papers = Papers(contest, district.ballots, self.rule, self.unit)
        self.withdrawn = sorted({contest.number(name, "withdrawn") for name in district.withdrawn})
        self.continuing = ~np.isin(np.arange(len(contest.ids)), self.withdrawn)
        self.piles: list[list[Parcel]] = [[] for _ in contest.ids]
        self.votes = [0] * len(contest.ids)
        self.history: list[list[int]] = []
        self.elected: list[int] = []
        self.stages: list[Stage] = []
        self.exhausted = self.valid = self.quota = 0

    def run(self) -> RoundsCount:
        self._first_preferences()
        while (standings := self._elect()) is not None:
            if standings.surplus_moves:
                self._transfer_surplus()
            else:
                self._exclude(standings)
        valid = self.valid // self.unit
        return RoundsCount(
            parties=self.contest.parties,
            elected=self.contest.names(self.elected),
            stages=self.stages,
            ties=self.contest.ties,
            valid=valid,
            invalid=self.papers.total - valid,
            quota=self.quota // self.unit if self.by_quota else None,
        )

    def _first_preferences(self) -> None:
        parcels = self.papers.sort(self.papers.cast, self.continuing)
        parcels.pop(NOBODY, None)
        self.valid = sum(self._credit(parcels).values())
        if not self.valid and self.continuing.sum() > self.seats > 0:
            full = (
                " This rule counts only papers that rank everyone; `instant-runoff` takes any."
                * self.rule.full
            )
            why = (
                f"None is valid.{full}"
                if self.papers.total
                else "Give the ranked papers: totals settle no transfer."
            )
            raise InvalidInput("ballots", why)
        self.quota = (self.valid // self.unit // (self.seats + 1) + 1) * self.unit
        self._record("first-preferences", [], {}).withdrawn = self.contest.names(self.withdrawn)

    def _elect(self) -> Standings | None:
        """Elect those whom the last round has elected. None when the count is over."""
        if self.by_quota:
            self._declare([who for who in self._lowest_first() if self.votes[who] >= self.quota], "quota")
        left, vacancies = self._lowest_first(), self.seats - len(self.elected)
        if not vacancies:
            return None
        surplus = sum(self.votes[who] - self.quota for who in self.elected)
        standings = Standings(self.rule, [self.votes[who] for who in left], vacancies, self.quota, surplus)
        if len(left) <= vacancies:
            self._declare(left, "last-standing")
        elif self.by_quota and self.rule.stops_when_certain and standings.are_certain:
            self._declare(left[-vacancies:], "out-of-reach")
        elif not self.by_quota and standings.are_certain and not (self.rule.to_last_two and len(left) > 2):
            self._declare(left[-1:], "majority")
        else:
            return standings
        return None

    def _declare(self, lowest_first: list[int], ground: Ground) -> None:
        for who in reversed(lowest_first):
            self.elected.append(who)
            self.continuing[who] = False
            self.stages[-1].elected[self.contest.ids[who]] = ground

    def _exclude(self, standings: Standings) -> None:
        left = self._lowest_first()
        going = left[: standings.excluded]
        if len(going) == 1:
            tied = [who for who in left if self.votes[who] == self.votes[going[0]]]
            spared = self._strongest("exclusion", len(tied) - 1, {who: (self.votes[who],) for who in tied})
            going = [who for who in tied if who not in spared]
        self.continuing[going] = False
        pile = together([parcel for who in going for parcel in self.piles[who]])
        for who in going:
            self.votes[who], self.piles[who] = 0, []
        stage = self._record("exclusion", going, self._credit(self.papers.sort(pile, self.continuing)))
        stage.waiting = self._figure(standings.surplus)

    def _transfer_surplus(self) -> None:
        holders = [who for who in self.elected if self.votes[who] > self.quota]
        [who] = self._strongest("surplus", 1, {who: (self.votes[who],) for who in holders})
        total, surplus = self.votes[who], self.votes[who] - self.quota
        if whole_papers := self.rule.surplus == "last-parcel":
            pile = self.piles[who][-1]
        else:
            pile = together(self.piles[who])
            # In Python's integers, as the product passes 64 bits.
            values, kind = np.unique(pile.value, return_inverse=True)
            pile = pile._replace(
                value=np.array([value * surplus // total for value in values.tolist()])[kind]
            )
        parcels = self.papers.sort(pile, self.continuing)
        transferable = sum(parcel.size for to, parcel in parcels.items() if to != NOBODY)
        if whole_papers:
            parcels.pop(NOBODY, None)
            self.exhausted += max(surplus - transferable, 0)
            parcels = (
                self._in_proportion(parcels, surplus, transferable) if transferable > surplus else parcels
            )
        self.votes[who], self.piles[who] = self.quota, []
        stage = self._record("surplus", [who], self._credit(parcels))
        stage.surplus = Surplus(self._figure(surplus), pile.size, transferable)

    def _in_proportion(
        self, parcels: dict[int, Parcel], surplus: int, transferable: int
    ) -> dict[int, Parcel]:
        """As many papers as the surplus, by largest remainders. Of equal ones, the larger parcel's comes first."""
        parts = {to: divmod(parcel.size * surplus, transferable) for to, parcel in parcels.items()}
        left = surplus - sum(whole for whole, _ in parts.values())
        figures = {to: (remainder, parcels[to].size) for to, (_, remainder) in parts.items()}
        raised = self._strongest("remainder", left, figures, "larger-parcel")
        sizes = {to: whole + (to in raised) for to, (whole, _) in parts.items()}
        return {to: self.papers.draw(parcels[to], size) for to, size in sizes.items() if size}

    def _strongest(
        self, step: str, places: int, figures: Mapping[int, tuple[int, ...]], *tests: str
    ) -> list[int]:
        rounds = {"earliest": self.history, "latest": self.history[::-1], "never": []}[self.rule.look_back]
        looking_back = {who: (*own, [votes[who] for votes in rounds]) for who, own in figures.items()}
        return self.contest.strongest(step, places, looking_back, (*tests, "earlier-round"))

    def _credit(self, parcels: dict[int, Parcel]) -> dict[int, int]:
        gains = {to: parcel.votes for to, parcel in parcels.items()}
        self.exhausted += gains.pop(NOBODY, 0)
        for to, votes in gains.items():
            self.votes[to] += votes
            self.piles[to].append(parcels[to])
        return gains

    def _record(self, action: Action, sources: list[int], gains: dict[int, int]) -> Stage:
        ids = self.contest.ids
        votes = dict(zip(ids, map(self._figure, self.votes), strict=True))
        stage = Stage(
            action,
            {id: votes[id] for id in self.contest.parties},
            self.contest.names(sources),
            {
                ids[who]: self._figure(gains.get(who, 0))
                for who in np.flatnonzero(self.continuing).tolist()
                if sources
            },
            self._figure(self.exhausted),
            self._figure(self.valid - self.exhausted - sum(self.votes)),
        )
        self.history.append(list(self.votes))
        self.stages.append(stage)
        return stage

    def _lowest_first(self) -> list[int]:
        return sorted(np.flatnonzero(self.continuing).tolist(), key=self.votes.__getitem__)

    def _figure(self, units: int) -> float:
        return units / self.unit if units % self.unit else units // self.unit
