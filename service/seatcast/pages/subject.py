"""A forecast as the charts and pages speak of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, UNLISTED
from seatcast.engine.declared.polls import Poll
from seatcast.engine.declared.united_states import FULL_SIZE, NEARLY_WHOLE
from seatcast.engine.errors import unknown
from seatcast.engine.outcomes.districts import CandidateOdds, RunoffOdds
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.summary import PartyOdds
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.maps.matching import Gazetteer, PlaceKey
from seatcast.features.maps.outlines import Map
from seatcast.pages import sides
from seatcast.pages.colours import LOCAL, fill_in
from seatcast.pages.document import Document
from seatcast.pages.figures import chance
from seatcast.pages.places import LEAST_CHANCE, Place, list_places
from seatcast.pages.returns import Return
from seatcast.pages.sides import Side
from seatcast.pages.terms import BY_OFFICE, Terms
from seatcast.platform.problems import Refusal
from seatcast.wording.language import _, all_of, number

MOST_LOCAL_COLOURS = 12


@dataclass(frozen=True, eq=False)
class Subject:
    document: Document
    election: Election
    draws: Callable[[], Draws]
    history: Sequence[ForecastRow]
    """Earlier forecasts to show beside it, and last its own row."""
    returns: Mapping[PlaceKey, Return] = field(default_factory=dict)
    map: Callable[[], Map | None] = lambda: None
    polls: Callable[[], Sequence[Poll]] = tuple
    group_in: Callable[[ForecastRow, tuple[str, ...]], dict[str, Any] | None] = lambda row, members: None
    """The headline figures of some parties together, in a forecast of the history that has kept its draws."""
    chosen: Sequence[str] = ()
    """The parties and coalitions that the caller wants in a chart, in place of the largest."""
    district: str | None = None
    """The one that a chart of a single district shows."""

    def __post_init__(self) -> None:
        known = [*self.parties, *self.election.coalitions, *self.election.groups]
        for id in self.chosen:
            if id not in known:
                raise unknown("party", "party or coalition", id, known)

    @property
    def row(self) -> ForecastRow:
        return self.history[-1]

    @cached_property
    def kept_draws(self) -> Draws | None:
        try:
            return self.draws()
        except Refusal:
            # Format 1 kept nothing of pruned draws. All else is in the document.
            return None

    @cached_property
    def parties(self) -> dict[str, PartyOdds]:
        """The largest first."""
        ranked = sorted(self.document.parties, key=lambda party: (-party.seats.mean, -party.percent.mean))
        return {party.id: party for party in ranked}

    @cached_property
    def sides(self) -> list[Side]:
        draws = self.kept_draws if self.election.groups else None
        return sides.parties_and_groups(self.document, self.election, draws)

    @cached_property
    def side_of(self) -> dict[str, str]:
        """By party: the id of the side among whose seats it is counted."""
        own = {party: side.id for side in self.sides for party in side.members}
        return {id: own.get(self.election.seated_as(id), id) for id in self.parties}

    @cached_property
    def coalitions(self) -> list[Side]:
        return sides.coalitions(self.document)

    @cached_property
    def blocs(self) -> list[Side]:
        return [] if self.one_seat else sides.rival_blocs(self.document, self.election, self.kept_draws)

    @cached_property
    def typical(self) -> int:
        """The one draw that stands for the forecast wherever seats must add up."""
        return sides.typical_draw(self.document, self.draws(), self.sides[:2])

    @cached_property
    def typical_seats(self) -> dict[str, int]:
        return dict(zip(self.draws().parties, self.draws().seats[:, self.typical].tolist(), strict=True))

    @cached_property
    def places(self) -> dict[PlaceKey, Place]:
        return {place.key: place for place in list_places(self.document, self.election, self.returns)}

    @cached_property
    def districts(self) -> list[Place]:
        return [place for place in self.places.values() if place.key[1] is None]

    @cached_property
    def constituencies(self) -> list[Place]:
        return [place for place in self.places.values() if place.key[1] is not None]

    def place(self, district: str, constituency: str | None = None) -> Place | None:
        """By its id, name or alias."""
        found = None if (district, None) in self.places else Gazetteer(self.election, False).find(district)
        return self.places.get((found[0] if found else district, constituency))

    @cached_property
    def featured(self) -> Place:
        """The chosen district or else the closest."""
        if self.district is None:
            return min(self.districts, key=lambda place: place.favourite.p_win)
        if (place := self.place(self.district)) is None:
            raise unknown("district", "district", self.district, (place.name for place in self.districts))
        return place

    @cached_property
    def candidates(self) -> list[tuple[Place, CandidateOdds]]:
        """Those with a chance of a seat."""
        return [
            (place, one)
            for place in self.districts
            for one in (place.odds.candidates if place.odds else ())
            if one.p_elected >= LEAST_CHANCE
        ]

    @cached_property
    def has_lists(self) -> bool:
        """Whether parties share the seats of any district."""
        return any(place.shared for place in self.districts)

    @property
    def one_seat(self) -> bool:
        return self.document.house.seats.high <= 1

    @property
    def runoff(self) -> RunoffOdds | None:
        """Of an election to one seat."""
        runoff = self.document.districts[0].runoff if self.one_seat else None
        return runoff if runoff and runoff.pairings else None

    @property
    def two_rounds(self) -> bool:
        return self.election.rule.method is not None and self.election.rule.method.type == "two-round"

    @property
    def office(self) -> str | None:
        return self.election.rule.office

    @property
    def partial(self) -> bool:
        """Whether so much of a college or chamber was left out that a majority of the rest decides nothing."""
        return self.document.house.seats.high < NEARLY_WHOLE * FULL_SIZE.get(self.office or "", 0)

    @property
    def terms(self) -> Terms:
        return BY_OFFICE[self.office]

    @cached_property
    def threshold(self) -> float | None:
        """The national one, in percent."""
        return next(
            (one.percent for one in self.election.rule.thresholds if one.percent and one.scope == "nation"),
            None,
        )

    def threshold_of(self, id: str) -> float | None:
        own = party.threshold_percent if (party := self.election.roster.parties.get(id)) else None
        return self.threshold if own is None else own

    @cached_property
    def polled(self) -> list[str]:
        """The parties and groups of the trend, the largest first."""
        parties = self.document.trend.parties if self.document.trend else ()
        return [one.id for one in sorted(parties, key=lambda one: -one.mean[-1]) if one.id != OTHERS]

    @cached_property
    def final(self) -> bool:
        """Whether every vote is counted and no lot is left to draw, so that nothing is uncertain."""
        count, districts = self.document.count, self.election.districts
        if not count or count.declared < count.districts:
            return False
        declared = sum(one.counted_percent == 100 for one in count.reported if one.constituency)
        return declared == sum(len(district.constituencies) for district in districts) and all(
            max(party.seats.distribution) == 1 for party in self.document.parties
        )

    @property
    def counting(self) -> bool:
        """Whether it is election night."""
        return bool(self.document.count and self.document.count.reported) and not self.final

    @property
    def between_rounds(self) -> bool:
        """Whether the first round is in everywhere, and the second is yet to be counted."""
        count = self.document.count
        waiting = (
            count is not None and count.round == 1 and not self.final and self.election.rule.transfers_votes
        )
        return waiting and all(place.first_round_in for place in self.districts)

    @property
    def campaigning(self) -> bool:
        """Whether votes are still to be cast, so that polls are news."""
        return self.document.count is None or (self.two_rounds and self.between_rounds)

    @property
    def live(self) -> bool:
        return self.counting and not self.campaigning

    @property
    def majority(self) -> str:
        house = self.document.house
        return (
            number(house.majority)
            if house.seats.low == house.seats.high
            else _("about {seats}", seats=house.majority)
        )

    @property
    def line_sentence(self) -> str:
        return _(self.terms.line_sentence, seats=self.majority)

    def name(self, id: str) -> str:
        if id in self.parties and id != UNLISTED:
            return self.parties[id].name
        return _("Others") if id == OTHERS else _("Candidates not listed") if id == UNLISTED else id

    def names(self, ids: Iterable[str]) -> str:
        return all_of(map(self.name, ids))

    def any_name(self, id: str) -> str:
        """Of a party or a district."""
        place = self.places.get((id, None))
        return place.name if place and id not in self.parties else self.name(id)

    def colour(self, id: str) -> str:
        """A coalition, bloc or group has the colour of its largest member."""
        if id not in self.colours:
            election = self.election
            bloc = [party.id for party in election.parties if party.bloc == id]
            if members := election.groups.get(id) or election.coalitions.get(id) or bloc:
                id = self.by_size(members)[0]
        return self.colours.get(id, LOCAL)

    def by_size(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda id: -self.parties[id].seats.mean)

    def seat_change(self, side: Side) -> int | None:
        """None where last time's seats are not known."""
        before = [self.parties[id].previous_seats for id in side.members]
        return None if None in before else side.seats.median - sum(filter(None, before))

    def odds(self, probability: float, known: bool = False) -> str:
        if (known or self.final) and probability in (0, 1):
            return _("yes") if probability else _("no")
        return chance(probability)

    @cached_property
    def colours(self) -> dict[str, str]:
        # Local names come and go between forecasts, so their order is that of their previous strongholds.
        strength: Counter[str] = Counter()
        for district in self.election.districts:
            strength.update({name: votes**2 for name, votes in district.votes.items()})
        local = (name for name, _ in strength.most_common() if not self.election.identify(name))
        given = {party.id: party.color for party in self.election.parties}
        given |= dict.fromkeys(islice(filter(self.election.can_win, local), MOST_LOCAL_COLOURS))
        return dict(zip(given, fill_in(list(given.values())), strict=True))
