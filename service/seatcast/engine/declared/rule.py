"""An electoral rule as the caller spells it out."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from seatcast.engine.declared.options import Limits, Name, Options, Percent, SeatCount
from seatcast.engine.declared.rounds import Ranking, Runoff
from seatcast.engine.errors import InvalidInput

Scope = Literal["nation", "region", "district"]
Office = Literal["president", "senate", "house"]
TieBreak = Literal["more-votes", "fewer-votes", "fewer-seats", "given-order", "alternating", "lot"]
Figure = Annotated[float, Limits(ge=0, le=5000)]

STRIDES = {"dhondt": 1, "sainte-lague": 2, "danish": 3, "adams": 1, "huntington-hill": 1}
"""By divisor method: the step from one divisor to the next, or what that tends to."""


@dataclass(frozen=True, kw_only=True)
class Hurdle(Options):
    """One test of a list. Give one of `percent`, `quotas` and `seats`; meeting it exactly is enough."""

    percent: Percent | None = None
    """A share of the valid votes."""
    quotas: Figure | None = None
    """A multiple of the valid votes for each seat."""
    seats: SeatCount | None = None
    """Seats already won: constituencies and, in compensation, district seats."""
    scope: Scope = "nation"
    """Where the votes or seats are added up."""
    in_any: Annotated[int, Limits(ge=1, le=5000)] | None = None
    """Passing in this many regions or districts counts everywhere. Without it, a list passes only there."""
    with_blank: bool = False
    """Whether blank ballots count as valid votes."""
    of_electors: bool = False
    """Whether `percent` is a share of the districts' `electors`, and not of the votes."""

    def __post_init__(self) -> None:
        if [self.percent, self.quotas, self.seats].count(None) != 2:
            raise InvalidInput("", "Give exactly one of `percent`, `quotas` and `seats`.")
        if self.of_electors and (self.percent is None or self.with_blank):
            raise InvalidInput("of_electors", "It goes with `percent`, and without `with_blank`.")
        if self.in_any is not None and self.scope == "nation":
            raise InvalidInput("in_any", "It counts regions or districts. Set `scope` to one of them.")


@dataclass(frozen=True, kw_only=True)
class Fallback(Options):
    """A lower threshold, for when too few lists pass."""

    fewer_than: Annotated[int, Limits(ge=1, le=100)] = 1
    """It applies where fewer lists than this pass, not counting exempt ones."""
    percent: Percent = 0
    own_percent: Percent | None = None
    """The figure for lists with a higher threshold of their own, such as coalitions; else `percent`."""
    in_steps_of: Annotated[float, Limits(ge=0.5, le=100)] | None = None
    """Instead of those two: every list's threshold falls by so many points, again and again, until enough pass."""


@dataclass(frozen=True, kw_only=True)
class Threshold(Hurdle):
    """Who takes part in a step. A party's `threshold_percent` replaces the main test, and 0 exempts it."""

    all_of: Annotated[tuple[Hurdle, ...], Limits(max_length=4)] = ()
    """Further tests to meet along with the main one."""
    any_of: Annotated[tuple[Hurdle, ...], Limits(max_length=4)] = ()
    """Other ways in, each enough by itself."""
    fallback: Fallback | None = None
    in_every_district: bool = False
    """Whether a party must also stand in every district."""
    waived_up_to_seats: SeatCount = 0
    """In a district with no more seats than this, every list takes part."""

    @property
    def hurdles(self) -> tuple[Hurdle, ...]:
        return self, *self.all_of, *self.any_of

    @property
    def admits_all(self) -> bool:
        return self.percent == 0 and not self.all_of and not self.in_every_district


@dataclass(frozen=True, kw_only=True)
class Phase(Options):
    """One round of sharing a quota's leftover seats by votes / (seats + 1)."""

    list_floor_percent: Percent = 0
    """The share of the quota that a list needs."""
    candidate_floor_percent: Percent = 0
    """The share of the quota that a candidate needs."""
    counts_unfilled: bool = False
    """Whether seats that a list earned and could not fill lower its average."""


@dataclass(frozen=True, kw_only=True)
class Quota(Options):
    extra_seats: Literal[0, 1, 2] = 0
    """The quota is votes / (seats + this): 0 for Hare, 1 for Droop and Hagenbach-Bischoff, 2 for Imperiali."""
    base: Literal["eligible", "valid"] = "eligible"
    """The votes of the lists that take part, or all valid votes."""
    rounding: Literal["exact", "floor", "floor-plus-one", "half-up", "half-down"] = "exact"
    """Shares, as opposed to whole votes, are never rounded."""
    candidate_floor_percent: Percent = 0
    """The share of the quota that a candidate needs to fill one of the list's whole quotas."""
    phases: Annotated[tuple[Phase, ...], Limits(max_length=4)] = ()
    """How leftover seats are shared. With none they go to the largest remainders."""
    if_none_reach: Literal["next-phase", "top-candidates", "vacant"] = "next-phase"
    """What happens in a district where no list has a whole quota."""
    no_gain_in_recount: bool = False
    """In the count that follows overhang, a party that holds exactly its share stays out too, and none gets
    more than the first count gave it."""
    whole_only: bool = False
    """Whether a district fills only whole quotas, and leaves its other seats to `remainders` or `compensation`."""
    by_region: bool = False
    """With `whole_only`: whether the districts of one `region` share the quota of its votes and seats."""

    def __post_init__(self) -> None:
        if self.whole_only and self.phases:
            raise InvalidInput("phases", "With `whole_only` no seat is left for them. Leave one out.")
        if self.by_region and not self.whole_only:
            raise InvalidInput("by_region", "It needs `whole_only`.")
        if not self.phases and (self.candidate_floor_percent or self.if_none_reach != "next-phase"):
            raise InvalidInput("phases", "Candidate floors and `if_none_reach` need at least one phase.")

    @property
    def candidate_floors(self) -> tuple[float, ...]:
        """For the whole quotas, and then for each phase."""
        return self.candidate_floor_percent, *(phase.candidate_floor_percent for phase in self.phases)


@dataclass(frozen=True, kw_only=True)
class Method(Options):
    """How seats are shared among lists. A bare `type` will do, and so will `hare` or `droop`."""

    type: Literal[
        "dhondt",
        "sainte-lague",
        "danish",
        "adams",
        "huntington-hill",
        "quota",
        "plurality",
        "winner-takes-all",
        "instant-runoff",
        "stv",
        "two-round",
    ]
    first_divisor: Annotated[float, Limits(ge=0.1, lt=3)] = 1
    """Replaces the 1 of D'Hondt's 1, 2, 3, Sainte-Laguë's 1, 3, 5 or the Danish 1, 4, 7."""
    quota: Quota = field(default_factory=Quota)
    most_seats: Annotated[int, Limits(ge=1, le=5000)] | None = None
    """The most that one list can win. With 1, the seats go to the names with most votes."""
    ranking: Ranking = field(default_factory=Ranking)
    runoff: Runoff = field(default_factory=Runoff)

    def __post_init__(self) -> None:
        if self.first_divisor != 1 and (not self.divides or self.seats_every_list):
            raise InvalidInput("first_divisor", "Only `dhondt`, `sainte-lague` and `danish` take one.")
        if self.type == "dhondt" and self.first_divisor >= 2:
            raise InvalidInput("first_divisor", "It must be below the second divisor, 2.")
        if self.quota != Quota() and self.type != "quota":
            raise InvalidInput("quota", "Set `type` to `quota`, or leave the quota out.")
        if self.most_seats is not None and not self.is_proportional:
            raise InvalidInput("most_seats", f"It has no meaning under `{self.type}`. Leave it out.")
        if self.ranking != Ranking() and not self.is_ranked:
            raise InvalidInput("ranking", "Set `type` to `instant-runoff` or `stv`, or leave it out.")
        if self.runoff != Runoff() and self.type != "two-round":
            raise InvalidInput("runoff", "Set `type` to `two-round`, or leave it out.")

    @property
    def is_ranked(self) -> bool:
        return self.type in ("instant-runoff", "stv")

    @property
    def transfers_votes(self) -> bool:
        """Whether the votes of those who drop out go on to others, on ranked papers or in a second round."""
        return self.is_ranked or self.type == "two-round"

    @property
    def fills_one_seat(self) -> bool:
        return self.type in ("plurality", "instant-runoff", "two-round")

    @property
    def divides(self) -> bool:
        return self.type in STRIDES

    @property
    def seats_every_list(self) -> bool:
        """Its first divisor is 0, so that no list has a second seat before each has one."""
        return self.type in ("adams", "huntington-hill")

    @property
    def is_proportional(self) -> bool:
        return self.divides or self.type == "quota"

    @property
    def shares_in_one_step(self) -> bool:
        return self.is_proportional and not (self.quota.phases or self.quota.whole_only)


@dataclass(frozen=True, kw_only=True)
class Parallel(Options):
    """National list seats that are shared whatever the constituencies gave."""

    carried_votes: Literal["none", "losers", "losers-and-leads"] = "none"
    """The first votes that a list adds to its own: its losers', and perhaps each winner's lead less one."""
    minority_quota: Annotated[float, Limits(gt=0, le=1)] | None = None
    """A list that is exempt from the threshold takes one seat with this part of a Hare quota, and no more unless it
    passes the threshold."""
    alliance_percent: Percent | None = None
    """An alliance with this share competes as one list, if a member passes the threshold. Otherwise each is alone."""
    ally_percent: Percent = 0
    """A member that fails the threshold still adds its votes to the alliance's, if it has this share."""
    joint_candidates: bool = False
    """Whether allies pool their first votes. The seat goes to the one with most there."""


@dataclass(frozen=True, kw_only=True)
class SeatsByVotes(Options):
    """The house is first shared among the districts by their valid votes. Their `seats` are not used."""

    house_seats: Annotated[int, Limits(ge=1, le=5000)]
    method: Method = field(default_factory=lambda: Method(type="quota"))

    def __post_init__(self) -> None:
        if not self.method.shares_in_one_step or self.method.most_seats:
            raise InvalidInput("method", "Give a divisor method or largest remainders.")


@dataclass(frozen=True, kw_only=True)
class Compensation(Options):
    """Seats that bring each party up to its share of a whole area."""

    method: Method
    threshold: Threshold | None = None
    scope: Scope = "nation"
    levelling_seats: SeatCount | None = None
    """Seats added to those of the districts, in each area of the scope."""
    house_seats: SeatCount | None = None
    """The seats of each area in all, before overhang. It overrides `levelling_seats`."""
    usual_seats: SeatCount | None = None
    """The house's size in law. It serves where the districts' `seats` do not settle the size."""
    overhang: Literal["absorb", "grow", "trim"] = "absorb"
    """A party with too many seats keeps them at the others' cost, keeps them on top, or loses its weakest."""
    least_to_trim: SeatCount = 0
    """Districts with fewer seats than this never give one back."""
    placing: Literal["none", "by-party", "by-region", "one-per-district"] = "none"
    """How the seats are placed in districts."""
    region_seats: dict[Name, SeatCount] = field(default_factory=dict, hash=False)
    """Each region's levelling seats, for `by-region`."""
    short_lists: Literal["pass-on", "vacant"] = "pass-on"
    """Seats that a list has too few names for go to the other lists, or stay empty."""
    individuals: bool = False
    """Whether individuals compete with the lists for these seats, or only keep those they hold."""
    sets_aside_second_votes: bool = False
    """Whether those who elect an independent lose their list vote: the districts' `second_votes_of`."""
    parallel: Parallel | None = None
    """With this the `levelling_seats` level nothing: they are a national tier beside the constituencies."""

    def __post_init__(self) -> None:
        if not self.method.shares_in_one_step:
            raise InvalidInput("method", "Compensation takes a divisor method or largest remainders.")
        if self.parallel and (self.scope, self.placing, self.overhang) != ("nation", "none", "absorb"):
            raise InvalidInput(
                "parallel", "Its seats are national. Leave out `scope`, `placing` and `overhang`."
            )
        if self.parallel and (self.levelling_seats, self.house_seats) == (None, None):
            raise InvalidInput("levelling_seats", "Give the number of list seats.")
        if self.placing == "one-per-district" and (self.levelling_seats, self.house_seats) != (None, None):
            raise InvalidInput("placing", "`one-per-district` sets the number of seats. Give no other.")


@dataclass(frozen=True, kw_only=True)
class Biproportional(Options):
    """Seats are shared among parties over all districts, and then fitted to the districts' sizes."""

    votes_per_seat: bool = True
    """Whether each voter has as many votes as the district has seats."""
    strongest_gets_seat: bool = False
    """Whether each district's strongest list must win a seat there."""


@dataclass(frozen=True, kw_only=True)
class Bonus(Options):
    """Seats for the winner: of the compensation's area if there is one, or else of each district."""

    when: Literal["majority", "first"] = "majority"
    """The winner needs more than half of the votes, or only the most."""
    base: Literal["valid", "eligible"] = "valid"
    """The votes of which a majority is needed."""
    seats: SeatCount | None = None
    """The size of the bonus. Without it, the winner is raised to a majority of the seats."""
    grows_house: bool = False
    """Whether the seats are added to the house, or taken from it."""
    from_percent: Percent = 0
    """The share of the valid votes below which there is no bonus."""
    step_percent: Annotated[float, Limits(ge=0.01, le=100)] | None = None
    """Each further so many points add one to `seats`, up to `most_seats`."""
    most_seats: SeatCount | None = None

    def __post_init__(self) -> None:
        given = [self.step_percent is not None, self.most_seats is not None]
        if any(given) and not (all(given) and self.seats is not None):
            raise InvalidInput(
                "step_percent", "A sliding bonus needs `seats`, `step_percent` and `most_seats`."
            )


@dataclass(frozen=True, kw_only=True)
class Rule(Options):
    preset: Name | None = None
    """A preset to start from. The other fields then change only what they name."""
    threshold_percent: Percent | None = None
    """Replaces the main test of each of the rule's thresholds. A rule with none gets a national one."""
    constituencies: bool = False
    """Whether the districts also hold single-member constituencies, won by plurality."""
    method: Method | None = None
    """How each district's own seats are shared; none in a mixed system."""
    threshold: Threshold | None = None
    """Who takes part in the districts."""
    individuals: bool = False
    """Whether a name such as `Independent` in a district's votes is one person, who takes one seat at most."""
    alliance_split: Literal["method", "candidates"] = "method"
    """How an alliance's seats are shared inside it. `candidates` needs their votes for every member."""
    seats_by_votes: SeatsByVotes | None = None
    remainders: Method | None = None
    """Shares the seats that `whole_only` quotas leave, by each party's unused votes in all districts."""
    compensation: Compensation | None = None
    biproportional: Biproportional | None = None
    bonus: Bonus | None = None
    majority_needs_votes: bool = False
    """Whether a list or alliance stops at half of a district's seats, unless it has over half of the votes
    that take part. A bonus overrides it."""
    ties: Annotated[tuple[TieBreak, ...], Limits(max_length=5)] = ("lot",)
    """What settles a tie, in order. A lot always has the last word."""
    office: Office | None = None
    """Marks the districts as two-sided races for this office, which the `races` model then forecasts by default."""

    def __post_init__(self) -> None:
        if self.method is None and self.compensation is None:
            raise InvalidInput("method", "Give a `method`, such as `dhondt`, or start from a `preset`.")
        if self.method is None and not self.constituencies:
            raise InvalidInput("constituencies", "A rule with no `method` is a mixed one. Set this to true.")
        if self.method is None and self.threshold is not None:
            raise InvalidInput("threshold", "No list seats are filled in districts. Use `compensation`'s.")
        if self.constituencies and self.method and self.compensation and self.compensation.overhang == "trim":
            raise InvalidInput("compensation.overhang", "`trim` takes back seats of one tier only.")
        if self.compensation and self.alliance_split == "candidates":
            raise InvalidInput("alliance_split", "Compensation goes by party. Set this to `method`.")
        if self.transfers_votes:
            for part in ("threshold_percent", "threshold", "compensation", "constituencies"):
                if getattr(self, part):
                    raise InvalidInput(part, "This method elects candidates in rounds. Leave it out.")
        self._check_tiers()
        if "lot" in self.ties[:-1]:
            raise InvalidInput("ties", "A lot settles every tie. Put it last.")
        if self.biproportional is not None:
            if self.method is None or not self.method.divides or self.method.seats_every_list:
                raise InvalidInput("method", "A biproportional rule needs `dhondt` or `sainte-lague`.")
            if self.compensation or self.bonus or self.constituencies:
                raise InvalidInput(
                    "biproportional", "It fills every seat. Leave out compensation, bonus and constituencies."
                )
        if self.compensation and self.compensation.overhang == "trim":
            if self.method and not self.method.divides:
                raise InvalidInput("compensation.overhang", "`trim` needs a divisor method in the districts.")
            if self.compensation.placing != "by-party":
                raise InvalidInput("compensation.placing", "Seats that `trim` frees are placed `by-party`.")
        if self.bonus and self.method and not self.compensation:
            if not self.method.is_proportional:
                raise InvalidInput("bonus", "A bonus needs a proportional method, or compensation.")
            if self.method.quota.phases:
                raise InvalidInput(
                    "bonus", "A quota with phases takes no bonus. Use `dhondt` with a threshold."
                )

    def _check_tiers(self) -> None:
        quota = self.method.quota if self.method else Quota()
        if quota.whole_only and bool(self.remainders) == bool(self.compensation):
            raise InvalidInput(
                "method.quota.whole_only", "Give either `remainders` or `compensation` for the rest."
            )
        if self.remainders and not (quota.whole_only and self.remainders.shares_in_one_step):
            raise InvalidInput(
                "remainders",
                "It takes a divisor method or largest remainders, after a quota that is `whole_only`.",
            )
        if self.remainders and (self.bonus or self.majority_needs_votes or quota.by_region):
            raise InvalidInput(
                "remainders", "It takes no `bonus`, `majority_needs_votes` or quota `by_region`."
            )
        if self.parallel and (self.method or self.bonus):
            raise InvalidInput(
                "compensation.parallel", "It stands beside constituencies alone, with no bonus."
            )
        if self.seats_by_votes:
            others = (self.compensation, self.constituencies, self.biproportional, self.bonus)
            if any(others) or not (self.method and self.method.is_proportional):
                raise InvalidInput(
                    "seats_by_votes", "It needs a proportional `method`, and no tier but `remainders`."
                )

    @property
    def parallel(self) -> Parallel | None:
        return self.compensation.parallel if self.compensation else None

    @property
    def has_slates(self) -> bool:
        """Whether a party's running mates share its votes, and each is elected in person."""
        return self.method is not None and self.method.type == "stv"

    @property
    def joins_districts(self) -> bool:
        """Whether votes in one district can win or cost a seat in another, thresholds aside."""
        return any((self.compensation, self.biproportional, self.remainders, self.seats_by_votes))

    @property
    def seats_every_list(self) -> bool:
        methods = (self.method, self.compensation and self.compensation.method)
        return any(method.seats_every_list for method in methods if method)

    @property
    def transfers_votes(self) -> bool:
        return self.method is not None and self.method.transfers_votes

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        both = (self.threshold, self.compensation.threshold if self.compensation else None)
        return tuple(threshold for threshold in both if threshold is not None)
