"""Rules known by name, and the ways in which a request may state a rule."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from seatcast.engine.declared.rounds import Ranking, Runoff
from seatcast.engine.declared.rule import (
    Biproportional,
    Bonus,
    Compensation,
    Fallback,
    Hurdle,
    Method,
    Parallel,
    Phase,
    Quota,
    Rule,
    SeatsByVotes,
    Threshold,
)
from seatcast.engine.errors import InvalidInput, unknown

DHONDT = Method(type="dhondt")
SAINTE_LAGUE = Method(type="sainte-lague")
DANISH = Method(type="danish")
METHODS = {
    "dhondt": DHONDT,
    "sainte-lague": SAINTE_LAGUE,
    "adams": Method(type="adams"),
    "huntington-hill": Method(type="huntington-hill"),
    "hare": Method(type="quota"),
    "droop": Method(type="quota", quota=Quota(extra_seats=1, rounding="floor-plus-one")),
    "plurality": Method(type="plurality"),
    "winner-takes-all": Method(type="winner-takes-all"),
    "instant-runoff": Method(type="instant-runoff"),
    "stv": Method(type="stv"),
    "two-round": Method(type="two-round"),
}


def _brazil(*phases: Phase, **quota: Any) -> Rule:
    quota = {"base": "valid", "rounding": "half-down", "if_none_reach": "top-candidates", **quota}
    return Rule(
        method=Method(type="quota", quota=Quota(phases=phases, **quota)),
        threshold=Threshold(percent=0, scope="district"),
        alliance_split="candidates",
        ties=("more-votes", "given-order", "lot"),
    )


def _greece(bonus: Bonus) -> Rule:
    return Rule(method=METHODS["hare"], threshold=Threshold(percent=3), bonus=bonus)


_EIGHTY_TWENTY = Phase(list_floor_percent=80, candidate_floor_percent=20, counts_unfilled=True)
_NORWEGIAN = Method(type="sainte-lague", first_divisor=1.4)
_SWEDISH = Method(type="sainte-lague", first_divisor=1.2)

PRESETS = {
    **{name: Rule(method=method) for name, method in METHODS.items()},
    "australia": Rule(method=Method(type="instant-runoff", ranking=Ranking(full=True, to_last_two=True))),
    "austria": Rule(
        method=Method(
            type="quota",
            quota=Quota(base="valid", rounding="floor-plus-one", whole_only=True, by_region=True),
        ),
        # Regional constituencies have up to nine seats and no threshold. Larger districts are states.
        threshold=Threshold(percent=4, waived_up_to_seats=10),
        compensation=Compensation(
            method=DHONDT,
            threshold=Threshold(percent=4, any_of=(Hurdle(seats=1),)),
            levelling_seats=0,
            usual_seats=183,
        ),
    ),
    "brazil-2010": _brazil(Phase(list_floor_percent=100)),
    "brazil-2010-paper": replace(
        _brazil(Phase(list_floor_percent=100), rounding="exact", if_none_reach="vacant"),
        ties=("fewer-seats", "lot"),
    ),
    "brazil-2018": _brazil(Phase(candidate_floor_percent=10), Phase(), candidate_floor_percent=10),
    "brazil-2022": _brazil(
        _EIGHTY_TWENTY, Phase(list_floor_percent=80, counts_unfilled=True), candidate_floor_percent=10
    ),
    "brazil": _brazil(
        _EIGHTY_TWENTY, Phase(counts_unfilled=True), candidate_floor_percent=10, if_none_reach="next-phase"
    ),
    "czechia": Rule(
        seats_by_votes=SeatsByVotes(
            house_seats=200, method=Method(type="quota", quota=Quota(rounding="half-up"))
        ),
        method=Method(type="quota", quota=Quota(extra_seats=2, rounding="half-up", whole_only=True)),
        threshold=Threshold(percent=5, fallback=Fallback(fewer_than=2, in_steps_of=1)),
        remainders=Method(type="quota", quota=Quota(extra_seats=1, rounding="half-up")),
        ties=("more-votes", "lot"),
    ),
    "denmark": Rule(
        method=DHONDT,
        compensation=Compensation(
            method=Method(type="quota", quota=Quota(no_gain_in_recount=True)),
            threshold=Threshold(
                percent=2, any_of=(Hurdle(seats=1), Hurdle(quotas=1, scope="region", in_any=2))
            ),
            levelling_seats=40,
            usual_seats=175,
            placing="by-region",
            region_seats={"Hovedstaden": 11, "Sjælland-Syddanmark": 15, "Midtjylland-Nordjylland": 14},
        ),
    ),
    "finland": Rule(method=DHONDT, alliance_split="candidates"),
    "france": Rule(
        method=Method(
            type="two-round",
            runoff=Runoff(
                outright_electors_percent=25, qualifying_electors_percent=12.5, next_steps_in=False
            ),
        ),
        ties=("given-order", "lot"),
    ),
    "germany": Rule(
        constituencies=True,
        compensation=Compensation(
            method=SAINTE_LAGUE,
            threshold=Threshold(percent=5, any_of=(Hurdle(seats=3),)),
            usual_seats=630,
            overhang="trim",
            placing="by-party",
            short_lists="vacant",
            sets_aside_second_votes=True,
        ),
        bonus=Bonus(base="eligible", grows_house=True),
    ),
    "greece": _greece(Bonus(when="first", seats=20, from_percent=25, step_percent=0.5, most_seats=50)),
    "greece-2019": _greece(Bonus(when="first", seats=50)),
    "hungary": Rule(
        constituencies=True,
        compensation=Compensation(
            method=DHONDT,
            threshold=Threshold(percent=5),
            levelling_seats=93,
            usual_seats=199,
            parallel=Parallel(carried_votes="losers-and-leads", minority_quota=0.25),
        ),
        ties=("given-order", "lot"),
    ),
    "ireland": Rule(
        method=Method(
            type="stv",
            ranking=Ranking(
                surplus="last-parcel",
                surplus_waits=True,
                stops_when_certain=True,
                empty_rank="ends-paper",
                exclusion="together",
                look_back="earliest",
                expenses_percent=25,
            ),
        )
    ),
    "israel": Rule(method=DHONDT, threshold=Threshold(percent=3.25), majority_needs_votes=True),
    "italy": Rule(
        constituencies=True,
        compensation=Compensation(
            method=Method(type="quota", quota=Quota(rounding="floor")),
            threshold=Threshold(percent=3),
            levelling_seats=245,
            usual_seats=400,
            parallel=Parallel(alliance_percent=10, ally_percent=1, joint_candidates=True),
        ),
        ties=("more-votes", "lot"),
    ),
    "netherlands": Rule(method=DHONDT, threshold=Threshold(quotas=1), bonus=Bonus()),
    "new-zealand": Rule(
        constituencies=True,
        compensation=Compensation(
            method=SAINTE_LAGUE,
            threshold=Threshold(percent=5, any_of=(Hurdle(seats=1),)),
            usual_seats=120,
            overhang="grow",
            short_lists="vacant",
        ),
    ),
    "norway": Rule(
        method=_NORWEGIAN,
        compensation=Compensation(
            method=_NORWEGIAN,
            threshold=Threshold(percent=4, in_every_district=True),
            usual_seats=169,
            placing="one-per-district",
        ),
        ties=("more-votes", "lot"),
    ),
    "poland": Rule(
        method=DHONDT,
        threshold=Threshold(percent=5, fallback=Fallback(fewer_than=2, percent=3, own_percent=5)),
        ties=("more-votes", "given-order", "lot"),
    ),
    "portugal": Rule(method=DHONDT, ties=("fewer-votes", "lot")),
    "scotland": Rule(
        constituencies=True,
        compensation=Compensation(method=DHONDT, scope="district", levelling_seats=7, individuals=True),
        # One more vote for each tied list lifts most the average of the one with fewest seats.
        ties=("fewer-seats", "lot"),
    ),
    "scotland-stv": Rule(method=Method(type="stv", ranking=Ranking(empty_rank="ends-paper"))),
    "slovakia": Rule(
        method=Method(type="quota", quota=Quota(extra_seats=1, rounding="half-up")),
        threshold=Threshold(percent=5),
        ties=("more-votes", "lot"),
    ),
    "spain": Rule(
        method=DHONDT,
        threshold=Threshold(percent=3, scope="district", with_blank=True),
        ties=("more-votes", "alternating", "lot"),
    ),
    "sweden": Rule(
        method=_SWEDISH,
        threshold=Threshold(percent=4, any_of=(Hurdle(percent=12, scope="district"),)),
        compensation=Compensation(
            method=_SWEDISH,
            threshold=Threshold(percent=4),
            levelling_seats=39,
            usual_seats=349,
            overhang="trim",
            least_to_trim=3,
            placing="by-party",
        ),
    ),
    "us-president": Rule(method=METHODS["winner-takes-all"], office="president"),
    "us-senate": Rule(method=METHODS["plurality"], office="senate"),
    "us-house": Rule(method=METHODS["plurality"], office="house"),
    "wales": Rule(method=DHONDT, individuals=True, ties=("fewer-seats", "lot")),
    "zug": Rule(
        method=SAINTE_LAGUE,
        threshold=Threshold(percent=3, any_of=(Hurdle(percent=5, scope="district", in_any=1),)),
        biproportional=Biproportional(strongest_gets_seat=True),
    ),
}

_FIGURES = ("percent", "quotas", "seats")
_FIRST_FIELDS = {
    *("preset", "threshold_percent", "constituencies", "method", "threshold", "alliance_split"),
    *("compensation", "biproportional", "bonus", "ties"),
}


def spell_out(rules: str | Rule) -> Rule:
    """The rule that a name or a declaration stands for, with `threshold_percent` worked into it."""
    rule = _preset("rules", rules) if isinstance(rules, str) else rules
    if rule.threshold_percent is None:
        return rule

    def at_percent(threshold: Threshold | None) -> Threshold:
        base = threshold or Threshold(percent=0)
        return replace(base, percent=rule.threshold_percent, quotas=None, seats=None)

    districts, compensation = rule.threshold, rule.compensation
    neither = not rule.thresholds
    if districts or (neither and rule.method):
        districts = at_percent(districts)
    if compensation and (neither or compensation.threshold):
        compensation = replace(compensation, threshold=at_percent(compensation.threshold))
    return replace(rule, threshold_percent=None, threshold=districts, compensation=compensation)


def _preset(field: str, name: str) -> Rule:
    if name not in PRESETS:
        raise unknown(field, "preset", name, PRESETS)
    return PRESETS[name]


def _changed(base: Any, changes: Any, key: str = "") -> Any:
    """`base` with the parts that `changes` names replaced, and every method's name spelled out."""
    key = "method" if key == "remainders" else key
    if key == "method" and isinstance(changes, dict) and changes.get("type") in ("hare", "droop"):
        base, changes = asdict(METHODS[changes["type"]]), {**changes, "type": "quota"}
    if key == "method" and isinstance(changes, str):
        if changes not in METHODS:
            raise unknown("method", "method", changes, METHODS)
        return asdict(METHODS[changes])
    if key == "threshold" and type(changes) in (int, float):
        changes = {"percent": changes}
    if not isinstance(changes, dict):
        return changes
    base = (
        base if isinstance(base, dict) and changes.get("type", base.get("type")) == base.get("type") else {}
    )
    if key == "threshold" and any(changes.get(figure) is not None for figure in _FIGURES):
        base = {**base, **dict.fromkeys(_FIGURES)}
    deeper = key in ("", "compensation", "method", "seats_by_votes")
    return base | {
        name: _changed(base.get(name), value, name) if deeper and name != key and name else value
        for name, value in changes.items()
    }


def _upgraded(rule: Any) -> Any:
    """Version 0.1.0 stored every field. Those that only repeat its presets must follow today's."""
    if not isinstance(rule, dict) or rule.keys() != _FIRST_FIELDS:
        return rule
    preset, compensation = rule["preset"], rule["compensation"]
    if (preset, rule["ties"]) in (("scotland", ["lot"]), ("spain", ["more-votes", "lot"])):
        return rule | {"ties": PRESETS[preset].ties}
    if preset == "denmark" and isinstance(compensation, dict) and compensation.get("placing") == "none":
        return rule | {"compensation": compensation | {"placing": "by-region"}}
    return rule


class _NameOrRule:
    """Lets pydantic keep a preset's name as it is, and lay a declaration over the preset that it names."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> dict[str, Any]:
        schema = handler.generate_schema(Rule)
        return {
            "type": "function-wrap",
            "function": {"type": "no-info", "function": self.read},
            "schema": schema,
            "serialization": {"type": "function-plain", "function": self.write},
        }

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [{"type": "string", "enum": list(PRESETS)}, handler(schema)]}

    @staticmethod
    def read(value: Any, validate: Any) -> str | Rule:
        if isinstance(value, str):
            _preset("", value)
            return value
        if not isinstance(value, dict | Rule):
            raise InvalidInput("", "Give a preset's name, such as `dhondt`, or the rule as an object.")
        name = value.get("preset") if isinstance(value, dict) else None
        base = asdict(_preset("preset", name)) if isinstance(name, str) else {}
        return validate(_changed(base, _upgraded(value)))

    @staticmethod
    def write(value: str | Rule) -> Any:
        """In full: a default that was left out would be read back as the preset's value."""
        return value if isinstance(value, str) else asdict(value)


Rules = Annotated[str | Rule, _NameOrRule()]
