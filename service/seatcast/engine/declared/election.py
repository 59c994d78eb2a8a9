"""An election as the caller declares it."""

import datetime
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo, available_timezones

from seatcast.engine.declared.names import Finder, fold
from seatcast.engine.declared.options import Limits, Name, Options, Percent, SeatCount, Shorthand, VoteCount
from seatcast.engine.declared.presets import Rules, spell_out
from seatcast.engine.declared.references import check_references, refuse_repeats, respelled
from seatcast.engine.declared.roster import Roster
from seatcast.engine.declared.rule import Rule
from seatcast.engine.declared.rule_checks import check_against_rule
from seatcast.engine.declared.sizes import SeatPlan, plan_seats
from seatcast.engine.declared.united_states import statewide_labels
from seatcast.engine.errors import InvalidInput, listed, unknown

MAX_PARTIES = 2000
MAX_DISTRICTS = 5000
MAX_ATTRIBUTES = 200
MAX_COUNTIES = 5000

TieOrder = Annotated[int, Limits(ge=0, lt=10**6)]
Alliances = tuple[Annotated[tuple[Name, ...], Limits(min_length=1)], ...]
Figure = Annotated[float, Limits(ge=-1e15, le=1e15)]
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
    bloc: Name | None = None
    """Any label. Parties of one bloc trade votes mostly with each other."""
    can_win: bool | None = None
    """By default true, unless the id is a word for many lists, such as "Others"."""
    takes_seats: bool = True
    """False for a party that stays away from the house, which lowers the majority line."""
    tie_order: TieOrder | None = None
    """Under the tie-break `given-order`, the lowest wins."""
    individual: bool | None = None
    """Whether this is one person on a list ballot, who takes one seat in a district at most."""
    sits_with: Name | None = None
    """The party among whose seats this one's are counted, as for an independent who joins its caucus."""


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
    region: Name | None = None
    """Any label. A district's constituencies of one region err alike."""
    standing: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MAX_PARTIES)] | None = None
    """The nominations: exactly the names that stand. Left out, who stands is uncertain."""
    incumbent: Name | None = None
    """The party for which a sitting member stands. Left out, it is unknown; `none` is an open seat."""

    @property
    def previous(self) -> dict[str, float]:
        return self.previous_votes if self.counted_percent else self.votes


@dataclass(frozen=True, kw_only=True)
class Candidate(Options):
    id: Name
    party: Name
    """The list that the candidate stands on."""
    votes: VoteCount = 0
    """Personal votes, which the list's votes include. For a forecast, previous or polled ones."""
    tie_order: TieOrder | None = None
    """Under the tie-break `given-order`, the lowest wins: a year of birth favours the older."""


@dataclass(frozen=True, kw_only=True)
class County(Options):
    """A part of a district that reports by itself."""

    id: Name
    mode: Name | None = None
    """A way of voting, such as `mail`, where the county's votes are given apart for each."""
    votes: dict[Name, VoteCount]
    """The previous result."""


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
    lean: dict[Name, VoteCount] = field(default_factory=dict)
    """Another election's votes or percent on today's lines, such as the last presidential vote."""
    standing: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MAX_PARTIES)] | None = None
    """The nominations: exactly the names that stand. Left out, who stands is uncertain."""
    incumbent: Name | None = None
    """The party for which a sitting member stands. Left out, it is unknown; `none` is an open seat."""
    attributes: Annotated[dict[Name, Figure], Limits(max_length=MAX_ATTRIBUTES)] = field(default_factory=dict)
    """Any numbers, such as a census gives. Districts that are alike err alike."""
    part_of: Name | None = None
    """The district that this one lies within, such as `ME` for `ME-1`. Its votes count once."""
    redrawn: bool | None = None
    """Whether `votes` are of other lines, so that they say little beside `lean`."""
    counties: Annotated[tuple[County, ...], Limits(max_length=MAX_COUNTIES)] = ()
    """With which results that come by county are compared."""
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
    withdrawn: Annotated[tuple[Name, ...], Limits(max_length=MAX_PARTIES)] = ()
    """Two rounds: those who stand down if they qualify for the second."""

    is_counted: ClassVar[bool] = False
    """Whether it is a result to count exactly. Its `withdrawn` are then candidates, and the count checks them."""

    def __post_init__(self) -> None:
        if self.constituencies and self.constituency_seats:
            raise InvalidInput("constituency_seats", "Give either `constituencies` or their wins, not both.")
        refuse_repeats("standing", self.standing or ())
        refuse_repeats("counties", (fold(f"{county.id} {county.mode or ''}") for county in self.counties))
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
class Pact(Options):
    """Two rounds: candidates who qualify in third place or lower stand down."""

    parties: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MAX_PARTIES)]
    """Parties, groups or blocs whose candidates do so."""
    against: Annotated[tuple[Name, ...], Limits(max_length=MAX_PARTIES)] = ()
    """They do so only where one of these is in the first two. Left out, they always do."""
    kept_percent: Percent = 100
    """The chance that a candidate keeps to it."""


@dataclass(frozen=True, kw_only=True)
class Election(Options):
    name: Name | None = None
    date: datetime.date | None = None
    second_date: datetime.date | None = None
    """The day of a second round. `date` is that of the first."""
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
    holdover_seats: dict[Name, SeatCount] = field(default_factory=dict)
    """By party: seats that are not up for election. They count in `seats` and in every majority."""
    tie_goes_to: Name | None = None
    """The party that controls a tied house. With exactly half of the seats, its side has the majority."""
    president_party: Name | None = None
    """The sitting president's, for the `races` model. Under a `us-*` preset it is known up to 2028."""
    president_terms: Annotated[int, Limits(ge=1, le=100)] | None = None
    """How many terms in a row that party has held the office, this one included."""
    national_lean: dict[Name, VoteCount] = field(default_factory=dict)
    """The whole nation's figures in the election that the districts' `lean` is of, where they are only a part of it."""
    poll_area: Name | None = None
    """The area that polls cover when they name none."""
    first_vote_scatter: Scatter = 0.12
    """How far first votes stray from their lists. 0.12 gives the geography's own sizes, and 0.24 twice those."""
    candidate_scatter: Scatter = 0.5
    """How far a candidate's share of the list strays from the one given: the deviation of its log."""
    transfer_noise: Scatter = 1
    """Multiplies the errors of transfers, national and local. With 0, they follow their table exactly."""
    pacts: Annotated[tuple[Pact, ...], Limits(max_length=10)] = ()
    turnout_percent: Annotated[float, Limits(gt=0, le=100)] | None = None
    """The first round's expected valid votes, of all `electors`, for thresholds on those. By default, last time's."""

    def __post_init__(self) -> None:
        if self.timezone and self.timezone not in _zone_names():
            raise unknown("timezone", "time zone", self.timezone, _zone_names())
        if self.date and self.second_date and self.second_date <= self.date:
            raise InvalidInput("second_date", f"It must be after `date`, {self.date}, the first round's.")
        refuse_repeats("districts", (district.id for district in self.districts))
        refuse_repeats("parties", self.party_ids)
        try:
            if self.canonical is self:
                self._check()
        except InvalidInput:
            # An election that is at fault only once its names are matched may be stored, and must open.
            # The fault is raised again when it is forecast or counted.
            if respelled(self):
                with suppress(InvalidInput):
                    return self._check()
            raise

    def _check(self) -> None:
        check_references(self)
        check_against_rule(self)

    @cached_property
    def canonical(self) -> "Election":
        """The same election with an id for every name of a party or an area, and its parties for a group.

        This is the one that is forecast and counted.
        """
        return replace(self, **changes) if (changes := respelled(self)) else self

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.parties, self.groups, self.voted_names)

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

    @cached_property
    def has_counties(self) -> bool:
        return any(district.counties for district in self.districts)

    def joint_holders(self, name: str) -> tuple[str, ...]:
        """The parties whose joint candidates hold seats under the name of their coalition or group."""
        return () if self.declares(name) else self.coalitions.get(name) or self.groups.get(name, ())

    def declares(self, party: str) -> bool:
        return party in self.roster.parties

    def identify(self, name: str) -> str | None:
        """The party or group that a poll or table means by `name`, whatever its case or spacing."""
        return self.roster.find(name)

    def members_of(self, label: str) -> tuple[str, ...]:
        """The parties that a party, a group, a former party, a coalition or a bloc stands for."""
        coalition = (members for name, members in self.coalitions.items() if fold(name) == fold(label))
        of_bloc = tuple(party for party in self.party_ids if self.roster.bloc(party) == fold(label))
        return self.roster.heirs(label) or next(coalition, of_bloc)

    def can_win(self, name: str) -> bool:
        return self.roster.can_win(name)

    def find_district(self, name: str, path: str) -> int:
        """The position of the district with this id or, whatever its case or spacing, this id, name or alias."""
        ids, found = [district.id for district in self.districts], self.district_finder.all(name)
        if not found:
            raise unknown(path, "district", name, ids)
        if len(found) > 1:
            raise InvalidInput(path, f"Several districts are called {name!r}. Give an id: {listed(found)}.")
        return ids.index(found[0])

    def district_id(self, name: str) -> str | None:
        """The id of the one district that `name` means, if there is one."""
        return self.district_finder(name)

    def area_id(self, name: str) -> str | None:
        """The key in `areas` of the region or, failing that, the district that `name` means."""
        return self._find_area(name)

    def take_seats(self, names: Iterable[str]) -> list[bool]:
        """For each name, whether it sits in the house. A local name always does."""
        absent = {party.id for party in self.parties if not party.takes_seats}
        return [name not in absent for name in names]

    def seated_as(self, name: str) -> str:
        """The party among whose seats the name's are counted."""
        party = self.roster.parties.get(name)
        if party is None and self.rule.office and name.endswith(")"):
            # Nominations name a party's second candidate so, and the party keeps the seat whichever wins.
            party = self.roster.parties.get(name[:-1].rpartition(" (")[2])
        return name if party is None else party.sits_with or party.id

    def districts_in(self, area: str | None, path: str = "area") -> tuple[int, ...]:
        """The positions of an area's districts. An area is a region or, failing that, a district."""
        if area is None:
            return tuple(range(len(self.districts)))
        if (found := self.area_id(area)) is None:
            raise unknown(path, "region or district", area, self.areas)
        return self.areas[found]

    @cached_property
    def areas(self) -> dict[str, tuple[int, ...]]:
        by_region: dict[str, list[int]] = {}
        for position, district in enumerate(self.districts):
            if district.region is not None:
                by_region.setdefault(self.region_spellings[district.region], []).append(position)
        areas: dict[str, tuple[int, ...]] = {d.id: (position,) for position, d in enumerate(self.districts)}
        areas |= {region: tuple(positions) for region, positions in by_region.items()}
        for name, members in self.regions.items():
            inside: set[int] = set()
            for member in members:
                if (found := self.area_id(member)) not in areas:
                    raise unknown(f"regions.{name}", "region or district", member, areas)
                inside.update(areas[found])
            areas[name] = tuple(sorted(inside))
        return areas

    @cached_property
    def region_spellings(self) -> dict[str, str]:
        """For each of the districts' spellings of a region, the most usual one."""
        times = Counter(district.region for district in self.districts if district.region)
        usual: dict[str, str] = {}
        for region in sorted(times, key=lambda region: (-times[region], region)):
            usual.setdefault(fold(region), region)
        return {region: usual[fold(region)] for region in times}

    @cached_property
    def district_finder(self) -> Finder:
        return Finder(self._district_labels(), statewide_labels(self))

    @cached_property
    def _find_area(self) -> Finder:
        unions, ids = ((name, name) for name in self.regions), ((d.id, d.id) for d in self.districts)
        return Finder(
            unions, self.region_spellings.items(), ids, self._district_labels(), statewide_labels(self)
        )

    def _district_labels(self) -> list[tuple[str, str]]:
        return [(label, d.id) for d in self.districts for label in (d.id, d.name, *d.aliases) if label]


_zone_names = cache(lambda: sorted(available_timezones()))
