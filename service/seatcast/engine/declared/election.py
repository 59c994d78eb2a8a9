"""An election as the caller declares it."""

import datetime
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from seatcast.engine.declared.names import fold, is_remainder
from seatcast.engine.declared.options import Limits, Name, Options, Percent, SeatCount, Shorthand, VoteCount
from seatcast.engine.declared.presets import Rules, spell_out
from seatcast.engine.declared.references import check_references, refuse_repeats
from seatcast.engine.declared.rule import Rule
from seatcast.engine.declared.rule_checks import check_against_rule
from seatcast.engine.declared.sizes import SeatPlan, plan_seats
from seatcast.engine.errors import InvalidInput, listed, unknown

MAX_PARTIES = 2000
MAX_DISTRICTS = 5000

TieOrder = Annotated[int, Limits(ge=0, lt=10**6)]
Alliances = tuple[Annotated[tuple[Name, ...], Limits(min_length=2)], ...]
Scatter = Annotated[float, Limits(ge=0, le=3)]


@dataclass(frozen=True, kw_only=True)
class Party(Options):
    id: Name
    name: Name | None = None
    color: Annotated[str, Limits(pattern=r"^#([0-9a-fA-F]{3}){1,2}$")] | None = None
    aliases: tuple[Name, ...] = ()
    """Other names under which polls and tables report the party."""
    previous_percent: Percent | None = None
    previous_seats: SeatCount | None = None
    threshold_percent: Percent | None = None
    """Overrides the rule's threshold; 0 exempts the party."""
    stands_in: tuple[Name, ...] | None = None
    """The regions or districts that the party contests."""
    previous_parties: tuple[Name, ...] = ()
    """Names in the districts' `votes` whose votes the party inherits."""
    like: Name | None = None
    """The party whose map a new party copies."""
    can_win: bool = True
    takes_seats: bool = True
    """False for a party that stays away from the house, which lowers the majority line."""
    tie_order: TieOrder | None = None
    """Under the tie-break `given-order`, the lowest wins."""
    individual: bool | None = None
    """Whether this is one person on a list ballot, who takes one seat in a district at most."""


@dataclass(frozen=True, kw_only=True)
class Constituency(Options):
    id: Name
    votes: dict[Name, VoteCount]
    """First votes. A name that has no list anywhere is an independent."""
    counted_percent: Percent = 0
    """In a forecast, 0 makes `votes` the previous result; above that they are this election's so far."""
    previous_votes: dict[Name, VoteCount] = field(default_factory=dict)
    """While the count is under way: the previous result, as a guide to the votes still out."""
    called: Name | None = None
    """An editor's call: this name comes first in every draw, until the count is complete."""

    @property
    def previous(self) -> dict[str, float]:
        return self.previous_votes if self.counted_percent else self.votes


@dataclass(frozen=True, kw_only=True)
class Candidate(Options):
    id: Name
    party: Name
    """The list that the candidate stands on."""
    votes: VoteCount
    """Personal votes, which the list's votes include. For a forecast, previous or polled ones."""
    tie_order: TieOrder | None = None
    """Under the tie-break `given-order`, the lowest wins: a year of birth favours the older."""


@dataclass(frozen=True, kw_only=True)
class District(Options):
    id: Name
    seats: SeatCount
    """The seats filled in the district itself; levelling seats come from the rule."""
    name: Name | None = None
    aliases: tuple[Name, ...] = ()
    """Other names under which polls and results report the district, such as its former id."""
    region: Name | None = None
    electors: VoteCount | None = None
    votes: dict[Name, VoteCount] = field(default_factory=dict)
    """The previous result. A name that is not a declared party is a local candidate or list."""
    earlier_votes: dict[Name, VoteCount] = field(default_factory=dict)
    """The result before the previous one, from which the size of local swings is estimated."""
    blank: VoteCount = 0
    constituencies: tuple[Constituency, ...] = ()
    constituency_seats: dict[Name, SeatCount] = field(default_factory=dict)
    """Constituencies won in this election, taken as given."""
    candidates: tuple[Candidate, ...] = ()
    """Open lists. Give all of a list's candidates or none: it wins no more seats than it has names."""
    list_lengths: dict[Name, SeatCount] = field(default_factory=dict)
    """How many seats a list can fill, where it is too short for all and its `candidates` are not given."""
    alliances: Alliances = ()
    """Lists that pool their votes in this district only."""
    precincts_led: dict[Name, TieOrder] = field(default_factory=dict)
    """The polling districts that each list led. Under `given-order` the most win, whatever `tie_order` says."""
    second_votes_of: dict[Name, dict[Name, VoteCount]] = field(default_factory=dict)
    """By independent: the part of each list's `votes` that came from that candidate's voters."""
    levelled: bool = True
    """False for a district whose votes and seats stay out of the compensation, such as Greenland."""

    def __post_init__(self) -> None:
        if self.constituencies and self.constituency_seats:
            raise InvalidInput("constituency_seats", "Give either `constituencies` or their wins, not both.")
        refuse_repeats("constituencies", (constituency.id for constituency in self.constituencies))
        refuse_repeats("candidates", (f"{person.id} ({person.party})" for person in self.candidates))
        if both := sorted(self.list_lengths.keys() & {person.party for person in self.candidates}):
            raise InvalidInput(
                "list_lengths", f"{both[0]!r} has `candidates`, which set its length. Remove it."
            )

    @property
    def constituency_count(self) -> int:
        return len(self.constituencies) + sum(self.constituency_seats.values())

    @property
    def lengths(self) -> dict[str, int]:
        """The most seats that each list can fill, for those that have a limit."""
        return self.list_lengths | Counter(candidate.party for candidate in self.candidates)


@dataclass(frozen=True, kw_only=True)
class Election(Options):
    name: Name | None = None
    date: datetime.date | None = None
    previous_date: datetime.date | None = None
    timezone: Name | None = None
    """An IANA name; UTC by default. Election day, `as_of` and times without a zone are local."""
    results_from: datetime.date | None = None
    """The first day of real results, if that is before election day. Earlier ones are a rehearsal's."""
    rules: Rules
    parties: Annotated[
        tuple[Annotated[Party, Shorthand("id")], ...], Limits(min_length=1, max_length=MAX_PARTIES)
    ]
    districts: Annotated[tuple[District, ...], Limits(min_length=1, max_length=MAX_DISTRICTS)]
    alliances: Alliances = ()
    """Lists that pool their votes in the count."""
    coalitions: dict[Name, tuple[Name, ...]] = field(default_factory=dict)
    """Parties whose seats are added up in the output."""
    groups: dict[Name, tuple[Name, ...]] = field(default_factory=dict)
    """Parties that polls and surveys report as one."""
    regions: dict[Name, tuple[Name, ...]] = field(default_factory=dict)
    """Named unions of regions or districts."""
    poll_area: Name | None = None
    """The area that polls cover when they name none."""
    first_vote_scatter: Scatter = 0.12
    """How far a constituency's first votes stray from its district's swing: the deviation of their log."""
    candidate_scatter: Scatter = 0.5
    """How far a candidate's share of the list strays from the one given: the deviation of its log."""

    def __post_init__(self) -> None:
        if self.timezone and self.timezone not in _zone_names():
            raise unknown("timezone", "time zone", self.timezone, _zone_names())
        refuse_repeats("districts", (district.id for district in self.districts))
        refuse_repeats("parties", self.party_ids)
        for kind, named in (("coalitions", self.coalitions), ("groups", self.groups)):
            for name, members in named.items():
                self.check_parties(f"{kind}.{name}", members)
        refuse_repeats("groups", (member for members in self.groups.values() for member in members))
        if self.poll_area is not None:
            self.districts_in(self.poll_area, "poll_area")
        check_references(self)
        check_against_rule(self)

    @cached_property
    def rule(self) -> Rule:
        rule = spell_out(self.rules)
        if not rule.thresholds and any(party.threshold_percent for party in self.parties):
            return spell_out(replace(rule, threshold_percent=0))
        return rule

    @property
    def zone(self) -> datetime.tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else datetime.UTC

    def instant(self, when: datetime.date) -> datetime.datetime:
        """In UTC. A day stands for its start."""
        if not isinstance(when, datetime.datetime):
            when = datetime.datetime.combine(when, datetime.time())
        # A time that the clocks show twice is the later of the two, so that no embargo ends early.
        return (when if when.tzinfo else when.replace(tzinfo=self.zone, fold=1)).astimezone(datetime.UTC)

    def day(self, when: datetime.date) -> datetime.date:
        """The local day."""
        return (
            self.instant(when).astimezone(self.zone).date() if isinstance(when, datetime.datetime) else when
        )

    @cached_property
    def seat_plan(self) -> SeatPlan:
        return plan_seats(self.rule, self.districts)

    @cached_property
    def party_ids(self) -> tuple[str, ...]:
        return tuple(party.id for party in self.parties)

    @cached_property
    def voted_names(self) -> frozenset[str]:
        """Every name in the districts' `votes`, declared or not, as it is spelled there."""
        return frozenset(name for district in self.districts for name in district.votes)

    def declares(self, party: str) -> bool:
        return party in self._can_win

    def check_parties(self, path: str, names: Iterable[str]) -> None:
        """Refuse a name that is not a declared party, or that is given twice."""
        names = list(names)
        for name in names:
            if not self.declares(name):
                raise unknown(path, "party", name, self.party_ids)
        refuse_repeats(path, names)

    def identify(self, name: str) -> str | None:
        """The party or group that a poll or table means by `name`, whatever its case or spacing."""
        if name in self.groups or name in self.party_ids:
            return name
        return self._ids_by_label.get(fold(name))

    def find_district(self, name: str, path: str) -> int:
        """The position of the district with this id or, whatever its case or spacing, this id, name or alias."""
        found = self._districts_by_label.get(fold(name), [])
        found = [position for position in found if self.districts[position].id == name] or found
        if not found:
            raise unknown(path, "district", name, (district.id for district in self.districts))
        if len(found) > 1:
            ids = listed(self.districts[position].id for position in found)
            raise InvalidInput(path, f"Several districts are called {name!r}. Give an id: {ids}.")
        return found[0]

    def district_id(self, name: str) -> str | None:
        """The id of the one district that `name` means, if there is one."""
        ids = [self.districts[position].id for position in self._districts_by_label.get(fold(name), [])]
        return name if name in ids else ids[0] if len(ids) == 1 else None

    def can_win(self, name: str) -> bool:
        """False for sums such as "Others" and for options such as none of the above."""
        return self._can_win.get(name, not is_remainder(name))

    def take_seats(self, names: Iterable[str]) -> list[bool]:
        """For each name, whether it sits in the house. A local name always does."""
        absent = {party.id for party in self.parties if not party.takes_seats}
        return [name not in absent for name in names]

    def districts_in(self, area: str | None, path: str = "area") -> tuple[int, ...]:
        """The positions of an area's districts. An area is a region or, failing that, a district."""
        if area is None:
            return tuple(range(len(self.districts)))
        if area not in self.areas:
            raise unknown(path, "region or district", area, self.areas)
        return self.areas[area]

    @cached_property
    def areas(self) -> dict[str, tuple[int, ...]]:
        by_region: dict[str, list[int]] = {}
        for position, district in enumerate(self.districts):
            if district.region is not None:
                by_region.setdefault(district.region, []).append(position)
        areas: dict[str, tuple[int, ...]] = {d.id: (position,) for position, d in enumerate(self.districts)}
        areas |= {region: tuple(positions) for region, positions in by_region.items()}
        for name, members in self.regions.items():
            for member in members:
                if member not in areas:
                    raise unknown(f"regions.{name}", "region or district", member, areas)
            areas[name] = tuple(sorted({position for member in members for position in areas[member]}))
        return areas

    @cached_property
    def _can_win(self) -> dict[str, bool]:
        return {party.id: party.can_win and not is_remainder(party.id) for party in self.parties}

    @cached_property
    def _districts_by_label(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for position, district in enumerate(self.districts):
            for label in set(map(fold, (district.id, district.name or district.id, *district.aliases))):
                found.setdefault(label, []).append(position)
        return found

    @cached_property
    def _ids_by_label(self) -> dict[str, str]:
        labels = {fold(party.name): party.id for party in self.parties if party.name}
        labels |= {fold(alias): party.id for party in self.parties for alias in party.aliases}
        return labels | {fold(name): name for name in (*self.party_ids, *self.groups)}


_zone_names = cache(lambda: sorted(available_timezones()))
