"""A what-if: one party's seats, as its share of the vote and the clustering of the vote both vary."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import jax
import numpy as np

from seatcast.engine.arrays.crew import in_steps
from seatcast.engine.arrays.estimates import Estimate
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import Limits, Name, Options, Percent, Seed
from seatcast.engine.declared.polls import by_party
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.geography.spatial.models import Community, Concentration, Polarization
from seatcast.engine.geography.spatial.parameters import ALPHA_RANGE
from seatcast.engine.geography.spatial.placement import SpatialSampler, placed_rows
from seatcast.engine.geography.spatial.process import BLOCK, SpatialType
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Inputs, Opinion, VoteSampler
from seatcast.engine.run import forecast
from seatcast.engine.run.simulate import simulate

PARAMETERS = {"polarization": "gamma", "community": "alpha", "concentration": "eta"}
USUAL_LEVELS = {"gamma": (0.5, 0.8, 0.9, 0.97), "eta": (0.5, 0.8, 0.9, 0.97), "alpha": (2, 10, 50, 250)}
USUAL_PERCENT = tuple(range(5, 65, 5))
MOST_WORK = 2 * 10**9
"""Points × draws × districts × parties."""
AnySpatial = Concentration | Polarization | Community


@dataclass(frozen=True, kw_only=True)
class SweepOptions(Options):
    party: Name
    percent: Annotated[
        tuple[Annotated[float, Limits(ge=0, le=99)], ...], Limits(min_length=1, max_length=50)
    ] = USUAL_PERCENT
    """The party's shares of the vote. Everyone else gives way in proportion."""
    concentration: Annotated[tuple[float, ...], Limits(min_length=1, max_length=10)] | None = None
    """The values of the party's own eta, of gamma, or of alpha, according to the geography."""
    geography: AnySpatial = field(default_factory=Concentration)
    """The model, with the parameters that stay as they are, or a fit."""
    base_percent: dict[Name, Percent] | None = None
    """The shares to start from. By default those of the districts' `votes`, else each `previous_percent`."""
    draws: Annotated[int, Limits(ge=BLOCK, le=20_000)] = 4 * BLOCK
    """For each share and concentration."""
    seed: Seed = 0

    def __post_init__(self) -> None:
        name = PARAMETERS[self.geography.type]
        low, high = ALPHA_RANGE if name == "alpha" else (0, 1)
        if not all(low <= level <= high for level in self.levels):
            raise InvalidInput(
                "concentration", f"These are values of {name}. Keep them from {low:g} to {high:g}."
            )
        if name != "eta" and getattr(self.geography, name) is not None:
            raise InvalidInput(
                f"geography.{name}", "The sweep varies this. Give its values as `concentration`."
            )
        if not max(self.percent):
            raise InvalidInput("percent", "Give a share above 0.")

    @property
    def levels(self) -> list[float]:
        return sorted(set(self.concentration or USUAL_LEVELS[PARAMETERS[self.geography.type]]))


@dataclass(frozen=True)
class SweepPoint:
    percent: float
    concentration: float
    seats: Estimate
    p_largest: float
    p_majority: float
    mean_seats: dict[str, float]
    """Of every party that wins any."""


@dataclass(frozen=True, kw_only=True)
class Sweep:
    party: str
    geography: SpatialType
    parameter: str
    """What `concentration` stands for: eta, gamma or alpha."""
    draws: int
    seed: int
    points: list[SweepPoint]
    """By concentration, then by share."""
    warnings: tuple[Notice, ...]


def check_sweep(inputs: Inputs, options: SweepOptions) -> None:
    options.geography.check(inputs)
    placed = _placed(inputs, options)
    if _party(inputs.election, options) not in placed:
        raise InvalidInput(
            "party", f"The model does not place {options.party}. Choose a larger share or another party."
        )
    work = len(options.percent) * len(options.levels) * len(inputs.election.districts) * len(placed)
    if options.draws > (most := MOST_WORK // work):
        raise InvalidInput(
            "draws", f"A sweep of this size takes at most {most:,} draws. Ask for fewer, or fewer points."
        )


def sweep(inputs: Inputs, options: SweepOptions) -> Sweep:
    """Every point runs the same compiled forecast with the same random numbers, so the curves are smooth."""
    check_sweep(inputs, options)
    party, name = _party(inputs.election, options), PARAMETERS[options.geography.type]
    # Laid out for its largest share, the party has room for every smaller one.
    largest = _shares(inputs.election, options, max(options.percent))
    fitted = forecast.fit(
        inputs, Fixed(percent=largest), _with_level(inputs.election, options, party), options.draws
    )
    grid = [(level, percent) for level in options.levels for percent in sorted(set(options.percent))]
    opinions = {percent: _opinion(inputs, options, percent).sampler for percent in options.percent}
    column = _placed(inputs, options).index(party) if name == "eta" else 0
    points = []
    for (level, percent), progress in zip(grid, in_steps(inputs.progress, len(grid)), strict=True):
        geography = _at_level(fitted.pipeline.geography, column, level)
        pipeline = replace(fitted.pipeline, opinion=opinions[percent], geography=geography)
        simulated = simulate(pipeline, inputs.seed, options.draws, progress=progress)
        odds = forecast.conclude(fitted, simulated).odds
        [own] = (one for one in odds.parties if one.id == party)
        seats = Estimate(own.seats.mean, own.seats.median, own.seats.low, own.seats.high)
        means = {one.id: one.seats.mean for one in odds.parties if one.seats.mean}
        points.append(SweepPoint(percent, level, seats, own.p_largest, own.p_majority, means))
        progress(1)
    overridden = f"eta.{party}" in options.geography.given(inputs.election)
    return Sweep(
        party=party,
        geography=options.geography.type,
        parameter=name,
        draws=options.draws,
        seed=inputs.seed,
        points=points,
        warnings=fitted.warnings + (notice("swept_parameter_given", party=party),) * overridden,
    )


def _at_level(geography: VoteSampler, column: int, level: float) -> VoteSampler:
    """The spatial sampler may lie inside another, which adds first votes or candidates."""

    def change(part: object) -> object:
        if not isinstance(part, SpatialSampler):
            return part
        parameters = part.parameters.copy()
        parameters[:, column] = level
        return replace(part, parameters=parameters)

    return jax.tree.map(change, geography, is_leaf=lambda part: isinstance(part, SpatialSampler))


def _party(election: Election, options: SweepOptions) -> str:
    if (party := election.roster.find(options.party)) not in election.party_ids:
        raise unknown("party", "party", options.party, election.party_ids)
    return party


def _placed(inputs: Inputs, options: SweepOptions) -> list[str]:
    opinion = _opinion(inputs, options, max(options.percent))
    return [opinion.names[row] for row in placed_rows(inputs.election, opinion)]


def _with_level(election: Election, options: SweepOptions, party: str) -> AnySpatial:
    """The geography with the swept parameter set, so that it is not reported as unknown."""
    geography, level = options.geography, options.levels[0]
    if isinstance(geography, Community):
        return replace(geography, alpha=level)
    if isinstance(geography, Polarization):
        return geography if geography.fit_id else replace(geography, gamma=level)
    if geography.eta is None or isinstance(geography.eta, dict):
        rivals = {
            name: eta for name, eta in (geography.eta or {}).items() if election.roster.find(name) != party
        }
        return replace(geography, eta=rivals | {party: level})
    return geography


def _opinion(inputs: Inputs, options: SweepOptions, percent: float) -> Opinion:
    return Fixed(percent=_shares(inputs.election, options, percent)).fit(inputs)


def _shares(election: Election, options: SweepOptions, percent: float) -> dict[str, float]:
    """The party at `percent`, and everyone else scaled to the rest."""
    party = _party(election, options)
    base = (
        _previous_percent(election)
        if options.base_percent is None
        else by_party(election, options.base_percent, "base_percent")
    )
    if group := next((name for name in base if party in election.groups.get(name, ())), None):
        raise InvalidInput("base_percent", f"{party} is a part of {group}. Give the members' shares apart.")
    rivals = {name: share for name, share in base.items() if name not in (party, OTHERS) and share}
    if not rivals:
        raise InvalidInput(
            "base_percent", "Nothing is known of the other parties' support. Give their shares here."
        )
    rest = max(100 - base.get(party, 0), sum(rivals.values()))
    return {party: percent} | {name: share * (100 - percent) / rest for name, share in rivals.items()}


def _previous_percent(election: Election) -> dict[str, float]:
    past, parties = resolve(election).past, election.party_ids
    shares = past.area_shares(parties) if past.has_votes.any() else np.nan_to_num(past.stated(parties))
    return dict(zip(parties, (100 * shares).tolist(), strict=True))
