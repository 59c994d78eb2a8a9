"""What the districts' `seats` mean under a rule, and how large the house is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from seatcast.engine.declared.names import fold
from seatcast.engine.declared.rule import Compensation, Rule, Scope
from seatcast.engine.errors import InvalidInput

if TYPE_CHECKING:
    from seatcast.engine.declared.election import District

MAX_SEATS = 5000
# An overhang of up to this share could be what makes a stated house larger than the law's.
LIKELY_OVERHANG = 0.05


@dataclass(frozen=True)
class SeatPlan:
    districts: tuple[int, ...]
    """The list seats that the rule's `method` shares in each district."""
    areas: tuple[int, ...]
    """The seats of all tiers in each area of the compensation, before any overhang."""
    weights: tuple[float, ...]
    """By district: the seats that a threshold's quota refers to."""
    house: int
    """Before any overhang or added bonus."""
    most: int
    regions: tuple[int, ...]
    """By region: its levelling seats, where the rule places them by region."""
    regions_assumed: bool


def area_labels(districts: Sequence[District], scope: Scope) -> list[str | None]:
    return [{"nation": None, "region": d.region, "district": d.id}[scope] for d in districts]


def area_numbers(districts: Sequence[District], scope: Scope) -> list[int]:
    """Each district's area, numbered as they first appear."""
    labels = area_labels(districts, scope)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return [numbers[label] for label in labels]


def direct_seats(rule: Rule, district: District) -> int:
    return district.constituency_count if rule.constituencies else 0


def plan_seats(rule: Rule, districts: Sequence[District]) -> SeatPlan:
    own = [_list_seats(rule, position, district) for position, district in enumerate(districts)]
    if rule.seats_by_votes and sum(own) != (size := rule.seats_by_votes.house_seats):
        # These only stand in until the votes are counted.
        own = [size // len(own) + (position < size % len(own)) for position in range(len(own))]
    weights: list[float] = list(own)
    areas = []
    if compensation := rule.compensation:
        members: dict[int, list[int]] = {}
        for position, area in enumerate(area_numbers(districts, compensation.scope)):
            if districts[position].levelled:
                members.setdefault(area, []).append(position)
        for positions in members.values():
            inside = [districts[position] for position in positions]
            if rule.method is None:
                areas.append(_mixed_house(compensation, inside))
                weights[positions[0]] = areas[-1]
            else:
                house, seats = _levelled_house(
                    compensation, inside, [own[position] for position in positions]
                )
                areas.append(house)
                for position, left in zip(positions, seats, strict=True):
                    own[position] = weights[position] = left
        areas[0] += sum(district.seats for district in districts if not district.levelled)
    house = sum(areas or (own if rule.seats_by_votes else (district.seats for district in districts)))
    if house == 0:
        raise InvalidInput("districts", "No seat is to be filled. Give the districts their `seats`.")
    most = house + _growth(rule, districts, areas)
    if house > MAX_SEATS or most > 3 * MAX_SEATS:
        raise InvalidInput("districts", f"The house has {most:,} seats. The most is {MAX_SEATS:,}.")
    fixed = [(seats + direct_seats(rule, d)) for seats, d in zip(own, districts, strict=True)]
    regions = _region_seats(rule.compensation, districts, fixed, house - sum(fixed))
    return SeatPlan(tuple(own), tuple(areas), tuple(weights), house, most, *regions)


def _region_seats(
    rule: Compensation | None, districts: Sequence[District], fixed: Sequence[int], levelling: int
) -> tuple[tuple[int, ...], bool]:
    """The rule's own figures if they fit, or else, as an assumption, shares by the regions' fixed seats."""
    if rule is None or (rule.placing, rule.scope, rule.overhang) != ("by-region", "nation", "absorb"):
        return (), False
    sizes: Counter[str | None] = Counter()
    for district, seats in zip(districts, fixed, strict=True):
        sizes[district.region] += seats * district.levelled
    named = {fold(region): seats for region, seats in rule.region_seats.items()}
    given = tuple(named.get(fold(region or ""), 0) for region in sizes)
    if sum(given) == levelling:
        return given, False
    sizes = sizes if sizes.total() else Counter(sizes.keys())
    parts = {region: divmod(levelling * size, sizes.total()) for region, size in sizes.items()}
    left = levelling - sum(whole for whole, _ in parts.values())
    raised = set(sorted(parts, key=lambda region: (-parts[region][1], region or ""))[:left])
    return tuple(whole + (region in raised) for region, (whole, _) in parts.items()), len(+sizes) > 1


def _list_seats(rule: Rule, position: int, district: District) -> int:
    if rule.method is None:
        return 0
    if district.seats < direct_seats(rule, district):
        raise InvalidInput(
            f"districts[{position}].seats",
            f"It must include the district's {district.constituency_count} constituencies.",
        )
    return district.seats - direct_seats(rule, district)


def _levelled_house(
    rule: Compensation, districts: Sequence[District], own: list[int]
) -> tuple[int, list[int]]:
    """The house, and the districts' list seats without any levelling seats that were counted among them."""
    given = sum(district.seats for district in districts)
    if rule.house_seats is not None:
        if given > rule.house_seats:
            raise InvalidInput(
                "rules.compensation.house_seats", f"It must be at least the districts' own {given} seats."
            )
        return rule.house_seats, own
    one_each = rule.placing == "one-per-district"
    levelling = len(districts) if one_each else rule.levelling_seats
    if levelling is None:
        raise InvalidInput("rules.compensation", "Give `levelling_seats` or `house_seats`.")
    if rule.usual_seats is not None and levelling:
        if len(districts) == 1 and given >= rule.usual_seats:
            return given, [0]
        if given == rule.usual_seats and one_each and min(own) > 0:
            return given, [seats - 1 for seats in own]
        if given == rule.usual_seats:
            raise InvalidInput(
                "districts",
                f"Their seats add up to the whole house of {given}, so they include the {levelling} levelling "
                "seats, which come from the rule. Give only each district's fixed seats.",
            )
    return given + levelling, own


def _mixed_house(rule: Compensation, districts: Sequence[District]) -> int:
    """`seats` may be nothing, the constituencies, the list seats or both, where the figures show which."""
    given = sum(district.seats for district in districts)
    direct = sum(district.constituency_count for district in districts)
    lists, usual = rule.levelling_seats, rule.usual_seats
    if rule.house_seats is not None:
        house = rule.house_seats
    elif rule.parallel and lists is not None:
        house = direct + lists
        if direct and given > len(districts) and given not in (lists, direct, house, usual):
            raise InvalidInput(
                "districts",
                f"Their {given} seats are not the {direct} constituencies given and {lists} list seats. Set `seats` "
                "to 0, or give the list seats as `rules.compensation.levelling_seats`.",
            )
    elif lists is not None and given in (0, lists, direct):
        house = direct + lists
    elif lists is not None:
        house = given if given > direct else direct + given
    elif usual is None or given in (0, usual, direct, usual - direct):
        house = usual or given
    elif usual < 3 * given < 2 * usual or (
        rule.overhang == "grow" and 0 < given - usual <= LIKELY_OVERHANG * usual
    ):
        raise InvalidInput(
            "districts",
            f"Their {given} seats are neither the house of {usual} nor the {direct} constituencies given. Set "
            "`seats` to 0, or give the house's size before overhang as `rules.compensation.house_seats`.",
        )
    else:
        house = given
    if direct > house:
        raise InvalidInput(
            "districts", f"{direct} constituencies do not fit in {house} seats. Check `seats` and the wins."
        )
    return house


def _growth(rule: Rule, districts: Sequence[District], areas: Sequence[int]) -> int:
    """The most seats that overhang and a bonus can add."""
    growth = 0
    if rule.compensation and rule.compensation.overhang == "grow":
        growth += sum(d.seats if rule.method else d.constituency_count for d in districts)
    if rule.bonus and rule.bonus.grows_house:
        sizes = areas or [district.seats for district in districts]
        growth += sum(size + 1 if rule.bonus.seats is None else rule.bonus.seats for size in sizes)
    return growth
