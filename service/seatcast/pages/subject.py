"""A forecast as the charts and pages speak of it."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.errors import unknown
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.run.catalog import STAGES
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.views import Document
from seatcast.pages.colours import LOCAL, fill_in
from seatcast.wording import for_readers
from seatcast.wording.chances import as_percent

MOST_LOCAL_COLOURS = 12
Entry = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Subject:
    document: Document
    election: Election
    draws: Callable[[], Draws]
    history: Sequence[ForecastRow]
    """Earlier forecasts to show beside it, and last its own row."""
    chosen: Sequence[str] = ()
    """The parties and coalitions that the caller wants in a chart, in place of the largest."""

    def __post_init__(self) -> None:
        for id in self.chosen:
            if id not in self.entries and id not in self.election.groups:
                raise unknown("party", "party or coalition", id, self.entries)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {entry["id"]: entry for entry in (*self.document["coalitions"], *self.document["parties"])}

    @cached_property
    def ranked(self) -> list[Entry]:
        """The parties, the largest first."""
        return sorted(self.document["parties"], key=lambda p: (-p["seats"]["mean"], -p["percent"]["mean"]))

    @cached_property
    def districts(self) -> dict[str, Entry]:
        return {district["id"]: district for district in self.document["districts"]}

    @cached_property
    def constituencies(self) -> list[tuple[Entry, Entry]]:
        """Each with its district, as for `candidates`."""
        return [
            (home, one)
            for home in self.districts.values()
            for one in home["constituencies"]
            if one["parties"]
        ]

    @cached_property
    def candidates(self) -> list[tuple[Entry, Entry]]:
        return [
            (home, one)
            for home in self.districts.values()
            for one in home["candidates"]
            if one["p_elected"] >= 0.01
        ]

    @cached_property
    def polled(self) -> list[str]:
        """The parties and groups of the trend, the largest first."""
        parties = (self.document.get("trend") or {}).get("parties", ())
        return [one["id"] for one in sorted(parties, key=lambda one: -one["mean"][-1]) if one["id"] != OTHERS]

    @cached_property
    def rule(self) -> str:
        rules = self.election.rules
        if isinstance(rules, str):
            return rules
        return f"{rules.preset}, with changes" if rules.preset else "as declared for this election"

    @cached_property
    def final(self) -> bool:
        """Whether every vote is counted and no lot is left to draw, so that nothing is uncertain."""
        count, districts = self.document.get("count"), self.election.districts
        if not count or count["declared"] < count["districts"]:
            return False
        declared = sum(one["counted_percent"] == 100 for one in count["reported"] if one["constituency"])
        return declared == sum(len(district.constituencies) for district in districts) and all(
            max(party["seats"]["distribution"]) == 1 for party in self.ranked
        )

    @cached_property
    def majority(self) -> str:
        house = self.document["house"]
        about = "" if house["seats"]["low"] == house["seats"]["high"] else "about "
        return f"{about}{house['majority']:,}"

    @cached_property
    def source(self) -> str:
        kind = "What-if" if self.history[-1].what_if else "Result" if self.final else "Forecast"
        kind = "Rehearsal" if self.document.get("rehearsal") else kind
        name = f"{self.document['name']}. " if self.document["name"] else ""
        return f"{kind} as of {long_date(self.document['as_of'])}. {name}Made with Seatcast."

    @cached_property
    def caveats(self) -> list[str]:
        return for_readers(self.document)

    def explanation(self, stage: str) -> str:
        """How the forecast's `model` or `geography` works."""
        return STAGES[self.document[stage]["type"]].explanation

    def name(self, id: str) -> str:
        return self.entries.get(id, {}).get("name", id)

    def names(self, ids: Iterable[str]) -> str:
        return " + ".join(map(self.name, ids))

    @cached_property
    def survey_choices(self) -> list[str]:
        """The parties and groups that a survey measured, the largest first."""
        votes: Counter[str] = Counter()
        for area in self.document["areas"]:
            votes.update({one["id"]: area["population"] * one["percent"]["mean"] for one in area["parties"]})
        return [id for id, _ in votes.most_common()]

    def colour(self, id: str) -> str:
        """A coalition or group has the colour of its largest member."""
        if id not in self._colours and (
            members := self.election.groups.get(id) or self.entries.get(id, {}).get("parties")
        ):
            id = self.by_size(members)[0]
        return self._colours.get(id, LOCAL)

    def by_size(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda id: -self.entries[id]["seats"]["mean"])

    def odds(self, probability: float) -> str:
        if self.final and probability in (0, 1):
            return "yes" if probability else "no"
        return as_percent(probability)

    def settled(self, district: str, probability: float, constituency: str | None = None) -> str | None:
        """What has made sure of a favourite's win, if anything has."""
        report = self.reported.get((district, constituency))
        if report is None or probability < 1:
            return None
        return "called" if report["called"] else "declared" if report["counted_percent"] == 100 else None

    def verdict(self, district: str, probability: float, constituency: str | None = None) -> str:
        return self.settled(district, probability, constituency) or as_percent(probability)

    @cached_property
    def reported(self) -> dict[tuple[str, str | None], Entry]:
        reports = (self.document.get("count") or {}).get("reported", ())
        return {(report["district"], report["constituency"]): report for report in reports}

    @cached_property
    def _colours(self) -> dict[str, str]:
        # Local names come and go between forecasts, so their order is that of their previous strongholds.
        strength: Counter[str] = Counter()
        for district in self.election.districts:
            strength.update({name: votes**2 for name, votes in district.votes.items()})
        local = (name for name, _ in strength.most_common() if not self.election.identify(name))
        given = {party.id: party.color for party in self.election.parties}
        given |= dict.fromkeys(islice(filter(self.election.can_win, local), MOST_LOCAL_COLOURS))
        return dict(zip(given, fill_in(list(given.values())), strict=True))


def long_date(date: str | datetime.date) -> str:
    day = datetime.date.fromisoformat(str(date)[:10])
    return f"{day.day} {day:%B %Y}"


def counted(number: float, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def seat_range(seats: Entry) -> str:
    return f"{seats['low']:,}" if seats["low"] == seats["high"] else f"{seats['low']:,} to {seats['high']:,}"
