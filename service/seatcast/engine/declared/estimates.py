"""What an editor knows besides the polls: a shift in some districts, or somebody else's estimate."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Literal

from seatcast.engine.declared.election import MAX_DISTRICTS, MAX_PARTIES, Election
from seatcast.engine.declared.names import OTHERS, fold, is_remainder
from seatcast.engine.declared.options import Limits, Name, Options, Percent, When
from seatcast.engine.declared.references import MAX_ENTRIES
from seatcast.engine.errors import InvalidInput, unknown

# Each of the last two kinds lengthens the simulation.
MOST_OF_A_KIND = {"shift": 200, "districts": 5, "seats": 3}
MOST_SEAT_TOTALS = 50
# Published figures are rounded.
MOST_PERCENT = 105
# A name that is given this much is missed if it is not on the ballot.
NOTABLE_PERCENT = 10
Kind = Literal["shift", "districts", "seats"]
Deviation = Annotated[float, Limits(ge=0, le=1000)]


@dataclass(frozen=True, kw_only=True)
class OutsideEstimate(Options):
    """Give one of `points`, `percent` and `seats`."""

    source: Name
    """Whose it is. The forecast and its page name it."""
    published: When | None = None
    """It is used only from then, so a day or time still ahead is an embargo."""
    points: (
        Annotated[dict[Name, Annotated[float, Limits(ge=-100, le=100)]], Limits(max_length=MAX_PARTIES)]
        | None
    ) = None
    """A shift: by name, the points to add in `areas`. Those that are not named make room in proportion."""
    areas: Annotated[tuple[Name, ...], Limits(min_length=1, max_length=MAX_DISTRICTS)] | None = None
    """The regions or districts of a shift."""
    percent: Annotated[dict[Name, dict[Name, Percent]], Limits(max_length=MAX_DISTRICTS)] | None = None
    """By district and name, such as an MRP gives."""
    pattern_only: bool | None = None
    """Whether `percent` leaves the parties' totals to the polls. By default, if it covers most of the districts."""
    seats: (
        Annotated[dict[Name, Annotated[float, Limits(ge=0, le=10_000)]], Limits(max_length=MOST_SEAT_TOTALS)]
        | None
    ) = None
    """Totals by party, group or coalition, such as an exit poll gives."""
    sd: Deviation | Annotated[dict[Name, Deviation], Limits(max_length=MOST_SEAT_TOTALS)] | None = None
    """Its error, as a standard deviation. Of a shift's largest figure, in points; by default half of that. Of a
    `percent` near 33, in points; by default 3. Of `seats`, in seats, and required: by name, or for the largest."""

    def __post_init__(self) -> None:
        if [bool(one) for one in (self.points, self.percent, self.seats) if one is not None] != [True]:
            raise InvalidInput("", "Give one of `points`, `percent` and `seats`, with its figures.")
        if (self.areas is None) != (self.points is None):
            raise InvalidInput("areas", "A shift, and only a shift, has `areas`: its regions or districts.")
        if self.pattern_only is not None and not self.percent:
            raise InvalidInput("pattern_only", "This is for `percent` by district. Leave it out.")
        if self.seats and self.sd is None:
            raise InvalidInput("sd", "Say by how many seats the largest total usually misses.")
        if isinstance(self.sd, dict) and self.sd.keys() != (self.seats or {}).keys():
            raise InvalidInput("sd", "Give one number or, for `seats`, one for each of its names.")
        if not self.seats and isinstance(self.sd, int | float) and self.sd > 50:
            raise InvalidInput("sd", "Give it in points, up to 50.")
        if sum(map(len, (self.percent or {}).values())) > MAX_ENTRIES:
            raise InvalidInput(
                "percent", f"It holds over {MAX_ENTRIES:,} figures. Add up the smallest as `others`."
            )
        for district, row in (self.percent or {}).items():
            if not 0 < (total := sum(row.values())) <= MOST_PERCENT:
                raise InvalidInput(
                    f"percent.{district}", f"These add up to {total:g}. Give percent of the vote."
                )
        if self.percent and max(sum(row.values()) for row in self.percent.values()) <= MOST_PERCENT / 100:
            raise InvalidInput("percent", "These look like fractions. Give percent, such as 41.5.")

    @property
    def kind(self) -> Kind:
        return "shift" if self.points else "districts" if self.percent else "seats"

    def districts(self, election: Election) -> list[int]:
        """The positions of those that it names, once it is in the election's terms."""
        if self.percent:
            return [at for at, district in enumerate(election.districts) if district.id in self.percent]
        return sorted({at for area in self.areas or () for at in election.districts_in(area)})


def check_number(estimates: Iterable[OutsideEstimate]) -> None:
    for kind, count in Counter(estimate.kind for estimate in estimates).items():
        if count > MOST_OF_A_KIND[kind]:
            most = MOST_OF_A_KIND[kind]
            raise InvalidInput(
                "estimates", f"At most {most} can be of the kind `{kind}`. Delete or join some."
            )


def in_terms_of(election: Election, estimate: OutsideEstimate) -> OutsideEstimate:
    """With an id for every name. One that means nothing is refused."""
    election = election.canonical
    for area in estimate.areas or ():
        election.districts_in(area, "areas")
    spell = _speller(
        election, estimate.districts(election) if estimate.points else range(len(election.districts))
    )
    if estimate.percent:
        percent = {}
        for label, row in estimate.percent.items():
            id = (
                election.district_id(label) or election.districts[election.find_district(label, "percent")].id
            )
            if id in percent:
                raise InvalidInput("percent", f"{id!r} appears twice. Give it once.")
            percent[id] = _by_id(row, f"percent.{label}", spell)
        return replace(estimate, percent=percent)
    if estimate.points:
        points = _by_id(estimate.points, "points", spell)
        if many := next((name for name in points if name == OTHERS or name in election.groups), None):
            raise InvalidInput("points", f"{many!r} is several parties. Name those that are to move.")
        return replace(estimate, points=points)

    def total(label: str, path: str) -> str:
        return label if label in election.coalitions else spell(label, path)

    seats = _by_id(estimate.seats or {}, "seats", total)
    parties = [count for name, count in seats.items() if election.declares(name)]
    if max(sum(parties) / (MOST_PERCENT / 100), *seats.values()) > (house := election.seat_plan.most):
        raise InvalidInput("seats", f"These are more than the house's {house:,} seats. Correct them.")
    if seats.keys() == {OTHERS}:
        raise InvalidInput("seats", "Give the seats of a party.")
    sd = _by_id(estimate.sd, "sd", total) if isinstance(estimate.sd, dict) else estimate.sd
    return replace(estimate, seats=seats, sd=sd)


def local_names(election: Election, districts: Iterable[int]) -> dict[str, str]:
    """Those that are nominated in these districts, or stood there, by their folded form."""
    inside = (election.canonical.districts[at] for at in districts)
    names = {name for district in inside for name in (*district.votes, *(district.standing or ()))}
    return {fold(name): name for name in sorted(names) if election.can_win(name)}


def _speller(election: Election, districts: Iterable[int]) -> Callable[[str, str], str]:
    local = local_names(election, districts)

    @cache
    def find(label: str) -> str | None:
        return election.identify(label) or local.get(fold(label)) or (OTHERS if is_remainder(label) else None)

    def spell(label: str, path: str) -> str:
        if name := find(label):
            return name
        hint = unknown(
            path, "party", label, dict.fromkeys((*election.party_ids, *election.groups, *local.values()))
        )
        raise InvalidInput(path, f"{hint.message} A newcomer must be declared or nominated first.")

    return spell


def _by_id(figures: Mapping[str, float], path: str, spell: Callable[[str, str], str]) -> dict[str, float]:
    named: dict[str, float] = {}
    for label, figure in figures.items():
        if (name := spell(label, path)) in named and name != OTHERS:
            raise InvalidInput(path, f"{name!r} appears twice. Give it once.")
        named[name] = named.get(name, 0) + figure
    return named
