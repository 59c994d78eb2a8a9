"""Where each race stands before its polls, apart from the national mood.

Leads are angles, 100 · arcsin of the two-party margin. They are points in a close race, and a poll's sampling error
is the same at any lead.

    president:  offset = lean · (previous − nation) + momentum · (previous − earlier)
    chamber:    offset = lean · (lean − nation) + incumbent + personal · (previous − what the lean foretold of it)
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.united_states import FULL_SIZE, NEARLY_WHOLE, presidency
from seatcast.engine.races.field import Field, figure_of
from seatcast.engine.races.settings import ChamberSettings, PresidentSettings
from seatcast.engine.resolved.race import resolve

Leads = Float[np.ndarray, "district"]
# With less than this share, or far behind the minor candidates, a side was not really in the race.
TOKEN_SHARE = 0.025
# Where `incumbent` is unknown: the chance that the holder stands again.
STANDS_AGAIN = 0.85
# How far results usually stray from the lean, in a race's own errors, and the most points of that which count.
USUAL_PERSONAL, MOST_PERSONAL = 1.6, 60
# The lead and its error that are assumed where a side was unopposed, and the error where nothing is known.
WALKOVER_LEAD, WALKOVER_ERROR, UNKNOWN_ERROR = 45.0, 18.0, 28.0
# How far an outsider runs behind the absent party whose place they take, and the error of that.
OUTSIDER_HANDICAP, OUTSIDER_ERROR = 18, 14
# Without a lean: the weights of past results in its place, and how many times larger a race's own error is.
HISTORY_WEIGHT, EARLIER_WEIGHT, HISTORY_ERROR = 0.9, 0.25, 1.6
# This part of what a member won beyond the lean is a further error of their race.
PERSONAL_ERROR = 0.35
MOST_CHANGE = 15


@dataclass(frozen=True, eq=False)
class Prior:
    offset: Leads
    lean: Leads
    """The part of the offset that is the district's, and not its candidates'."""
    sitting: Leads
    """1 where a member of the first side stands again, and -1 for the second."""
    extra: Leads
    """The SD of a further error, where less is known than usual."""
    level: float
    """How far the races together may stray from the mood."""
    mood: float
    """The national lead that is expected before any poll."""


def to_angle(margin: Float[np.ndarray, "*lead"] | float) -> Float[np.ndarray, "*lead"]:
    return 100 * np.asarray(np.arcsin(np.clip(margin, -1, 1)))


def to_margin(angle: Float[np.ndarray, "*lead"]) -> Float[np.ndarray, "*lead"]:
    return np.asarray(np.sin(np.clip(angle / 100, -np.pi / 2, np.pi / 2)))


def expect(field: Field, settings: PresidentSettings | ChamberSettings) -> Prior:
    history = _History(field)
    prior = (
        history.of_president(settings)
        if isinstance(settings, PresidentSettings)
        else history.of_chamber(settings)
    )
    return history.with_outsiders(prior)


class _History:
    """Leads are NaN where they are unknown."""

    def __init__(self, field: Field) -> None:
        self.field, self.election = field, field.election
        election, past = field.election, resolve(field.election).past
        self.past, self.pairs = (
            past,
            [race.pair if len(race.pair) == 2 else field.sides for race in field.races],
        )
        self.previous, self.earlier = self._leads(past.votes), self._leads(past.earlier)
        self.lean = np.array([self._lean(district.lean) for district in election.districts])
        self.holder = self._signs(past.holder)
        unknown = np.array([district.incumbent is None for district in election.districts])
        self.sitting = np.where(unknown, STANDS_AGAIN * self.holder, self._signs(past.sitting))
        seats = sum(district.seats for district in election.districts)
        self.whole = not (election.holdover_seats or election.rule.office == "senate") and (
            seats >= NEARLY_WHOLE * FULL_SIZE.get(election.rule.office or "", 0)
        )
        first, second = past.stated(field.sides)
        self.stated = float(to_angle((first - second) / (first + second or np.nan)))

    def of_president(self, settings: PresidentSettings) -> Prior:
        nation = self._nation(self.previous, self.stated)
        now = self.previous - nation
        change = self.previous - self.earlier
        change = np.nan_to_num(change - self._mean(change)).clip(-MOST_CHANGE, MOST_CHANGE)
        lean = self._centred_lean(self.stated)
        redrawn = np.array([bool(district.redrawn) for district in self.election.districts]) & ~np.isnan(lean)
        base = np.where(np.isnan(now) | redrawn, lean, now)
        offset = settings.lean * np.nan_to_num(base) + settings.momentum * change * ~redrawn
        level = 0.5 if self.whole or not np.isnan(self.stated) else 3
        return Prior(offset, offset, 0 * offset, UNKNOWN_ERROR * np.isnan(base), level, self._mood(settings))

    def of_chamber(self, settings: ChamberSettings) -> Prior:
        lean = self._centred_lean(np.nan)
        known, fought = ~np.isnan(lean), ~np.isnan(self.previous)
        past = np.where(
            np.isnan(self.earlier),
            self.previous,
            self.previous + EARLIER_WEIGHT * (self.earlier - self.previous),
        )
        past = np.where(fought, past, self.earlier)
        guessed = np.isnan(past)
        side = np.where(self.holder != 0, self.holder, self.sitting)
        past = np.where(guessed, WALKOVER_LEAD * side, past)
        # New lines that put the other side's member in a seat have given its number to another place.
        renumbered = self._redrawn() & (self.sitting * self.holder < 0)
        past = np.where(renumbered, WALKOVER_LEAD / 2 * self.sitting, past)
        past = HISTORY_WEIGHT * (
            past
            - self._nation(past, self.stated)
            - STANDS_AGAIN * settings.incumbent * self.holder * ~renumbered
        )
        base = np.where(known, settings.lean * np.nan_to_num(lean), past)
        extra = np.hypot(
            settings.own * (HISTORY_ERROR**2 - 1) ** 0.5,
            np.where(side != 0, WALKOVER_ERROR, UNKNOWN_ERROR) * (guessed | self._redrawn()),
        )
        again = np.where(self.sitting * self.holder > 0, settings.personal, settings.inherited)
        personal = self._personal(base, known & fought, settings)
        edge = settings.incumbent * self.sitting + again * personal
        # The national mood has the members' edge in it already.
        offset = base + edge - self.whole * (self.field.weight @ edge)
        level = settings.level if known.mean() > 0.5 or self.whole else 1.5 * settings.level
        return Prior(
            offset,
            base,
            self.sitting,
            np.where(known, PERSONAL_ERROR * np.abs(personal), extra),
            level,
            self._mood(settings),
        )

    def _mood(self, settings: PresidentSettings | ChamberSettings) -> float:
        """Voters tire of the president's party: at every midterm, and after its second term."""
        (party, terms), date = presidency(self.election), self.election.date
        if isinstance(settings, PresidentSettings):
            lead = settings.first_term if terms == 1 else -settings.later_term
        else:
            lead = -settings.midterm * bool(date and date.year % 4 and self.election.rule.office)
        return lead * ((party == self.field.sides[0]) - (party == self.field.sides[1]))

    def _personal(self, base: Leads, known: np.ndarray, settings: ChamberSettings) -> Leads:
        """What the previous result shows beyond the lean, the mood of its year and an ordinary member's edge."""
        known = known & ~self._redrawn()
        if not known.any():
            return np.zeros(len(base))
        # Whoever took the seat from the other side won without a member's edge.
        sat = np.where(self.earlier * self.holder < 0, 0, STANDS_AGAIN * self.holder)
        beyond = np.where(known, self.previous - base - settings.incumbent * sat, np.nan)
        beyond = np.nan_to_num(beyond - np.nanmedian(beyond) * known.sum() / (known.sum() + 3))
        # New lines that nobody declared show as results that fit the lean worse than is usual. A state's never move.
        usual = np.inf if self.election.rule.office == "senate" else USUAL_PERSONAL * settings.own
        trust = min((usual**2 / max(np.mean(beyond[known] ** 2), 1e-9)), 1)
        return trust * beyond.clip(-MOST_PERSONAL, MOST_PERSONAL)

    def with_outsiders(self, prior: Prior) -> Prior:
        """Races that are not between the two main parties' own candidates."""
        offset, extra = prior.offset.copy(), prior.extra.copy()
        for at, race in enumerate(self.field.races):
            if len(race.pair) < 2 or race.pair == self.field.sides:
                continue
            first, second = (self.election.seated_as(name) not in self.field.sides for name in race.pair)
            if not race.partisan:
                offset[at] = OUTSIDER_HANDICAP * (prior.sitting[at] + second - first)
                extra[at] = UNKNOWN_ERROR
                continue
            for sign, name in zip((1, -1), race.pair, strict=True):
                if name not in self.field.sides and name not in (self.past.holder[at], self.past.sitting[at]):
                    backed = self.election.seated_as(name) in self.field.sides
                    offset[at] -= sign * OUTSIDER_HANDICAP * (not backed)
                    extra[at] = np.hypot(extra[at], OUTSIDER_ERROR / (1 + backed))
        return Prior(offset, prior.lean, prior.sitting, extra, prior.level, prior.mood)

    def _redrawn(self) -> np.ndarray:
        return np.array([bool(district.redrawn) for district in self.election.districts])

    def _leads(self, tables: Sequence[Mapping[str, float]]) -> Leads:
        leads = np.full(len(tables), np.nan)
        for at, (table, pair) in enumerate(zip(tables, self.pairs, strict=True)):
            first, second = (
                figure_of(self.election, table, name, rival) or table.get(side, 0) * (side != rival)
                for name, rival, side in zip(pair, pair[::-1], self.field.sides, strict=True)
            )
            lesser, total = min(first, second), sum(table.values())
            if lesser > TOKEN_SHARE * total and lesser > (total - first - second) / 2:
                leads[at] = (first - second) / (first + second)
        return to_angle(leads)

    def _lean(self, table: Mapping[str, float]) -> float:
        first, second = (table.get(side) for side in self.field.sides)
        if len(table) == 1 and (share := first or second) and share < 100:
            # One side's share of the two-party vote, as a fraction or in percent.
            share = share if share <= 1 else share / 100
            return float(to_angle((2 * share - 1) * (1 if first else -1)))
        return float(to_angle((first - second) / (first + second))) if first and second else np.nan

    def _centred_lean(self, stated: float) -> Leads:
        national = self._lean(self.election.national_lean)
        return self.lean - self._nation(self.lean, stated if np.isnan(national) else national)

    def _nation(self, leads: Leads, stated: float) -> float:
        """Races that are only a part of the nation say little of it, and a close nation is then the best guess."""
        if not np.isnan(stated):
            return stated
        return self._mean(leads) if self.whole and self.field.weight @ ~np.isnan(leads) > 0.5 else 0

    def _mean(self, leads: Leads) -> float:
        weight = self.field.weight * ~np.isnan(leads)
        return float(to_angle(weight @ to_margin(np.nan_to_num(leads)) / (weight.sum() or 1)))

    def _signs(self, names: Sequence[str | None]) -> Leads:
        def sign(name: str | None, pair: Sequence[str]) -> int:
            among = pair if name in pair else self.field.sides
            name = name if name is None or name in among else self.election.seated_as(name)
            return (name == among[0]) - (name == among[1])

        return np.array(list(map(sign, names, self.pairs)), float)
