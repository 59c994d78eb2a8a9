"""A survey model's tallies as an opinion, with the forecast's figures by area and group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import draw_errors
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.level import set_level
from seatcast.engine.opinion.survey.model import AreaEstimate, ChoiceShare, GroupEstimate, SurveyModel
from seatcast.engine.opinion.survey.outside import with_places_outside
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes
from seatcast.engine.opinion.survey.standing import NO_SHARE
from seatcast.engine.resolved.stages import Inputs, Opinion

RAKING_ROUNDS = 10
TRACE_SHARE = 1e-4


@pytree
class Bank:
    shares: Float[np.ndarray, "bank area name"]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        picks = sampling.bits(key, (draws,)) % len(self.shares)
        return jnp.moveaxis(jnp.asarray(self.shares)[picks], 0, -1)


def to_opinion(
    rng: np.random.Generator,
    inputs: Inputs,
    model: SurveyModel,
    data: SurveyData,
    areas: GroupVotes,
    traits: dict[str, GroupVotes],
    **report: Any,
) -> Opinion:
    """The areas' draws hold all of the survey's errors. The traits' may be fewer and unadjusted: they are raked."""
    areas, choices = _without_absent_parties(data, areas), (*data.choices, *data.unnamed)
    if data.unnamed:
        areas = _with_odds(areas, _unnamed_odds(rng, data, areas.votes.shape[-1]))
    names = (*(name for name in choices if name != OTHERS), OTHERS)
    padded = GroupVotes(areas.adults, np.pad(areas.votes, ((0, 0), (0, len(names) - len(choices)), (0, 0))))
    level = set_level(rng, inputs, model.trend, data, names, with_places_outside(rng, data, names, padded))

    votes = level.by_choice.votes[: len(areas.adults)]
    choices = names if votes[:, -1].sum() > TRACE_SHARE * votes.sum() else choices
    areas = GroupVotes(areas.adults, votes[:, : len(choices)])
    if added := len(choices) - len(data.choices):
        # Alike in every level, and at a size that raking then sets.
        traits = {name: _with_odds(levels, np.full((added, 1), 0.05)) for name, levels in traits.items()}
        data = replace(data, survey=replace(data.survey, choices=choices))
    whole = data.placement.whole
    country, places = level.areas.total(whole.voting), level.areas
    shares = np.concatenate(
        [country.shares, places.shares[whole.voting], *(at[None] for at in level.inner.values())]
    )
    voters = np.concatenate([country.voters, places.voters[whole.voting]]).mean(axis=-1, dtype=float)
    return Opinion(
        names=level.names,
        areas=(None, *filter(None, whole.names), *level.inner),
        sampler=Bank(np.ascontiguousarray(np.moveaxis(shares, -1, 0), np.float32)),
        mean=shares.mean(axis=-1, dtype=float),
        weights=np.pad(voters, (0, len(level.inner))),
        blank_ratio=level.blank_ratio,
        bank=shares.shape[-1],
        warnings=(*level.warnings, *data.warnings),
        report={**_describe_frame(data, areas, traits), "level": level.report, **report},
    )


def _describe_frame(data: SurveyData, areas: GroupVotes, traits: dict[str, GroupVotes]) -> dict[str, Any]:
    voting, frame = data.placement.voting, data.frame
    nation = areas.total(voting)
    groupings = data.predictors.groupings
    breakdowns = {
        name: _describe(data, g.levels, areas.grouped(Coded(g.levels, np.where(voting, g.codes, MISSING))))
        for name, g in groupings.items()
    } | {
        name: _describe(data, frame.traits[name].levels, _raked(tally, nation))
        for name, tally in traits.items()
        if name not in groupings
    }
    turnout = _describe(data, ("",), nation)[0].turnout
    return {"turnout": turnout, "areas": _describe_areas(data, areas), "breakdowns": breakdowns}


def _without_absent_parties(data: SurveyData, areas: GroupVotes) -> GroupVotes:
    """No model gives a share of exactly zero, which is what a party gets where it does not stand."""
    present = data.contested & (areas.shares.mean(axis=-1) >= TRACE_SHARE)
    shares = areas.shares * (present[..., None] & (areas.shares > NO_SHARE))
    return areas.with_rates(areas.turnout, shares / np.maximum(shares.sum(axis=1, keepdims=True), TINY))


def _unnamed_odds(rng: np.random.Generator, data: SurveyData, draws: int) -> np.ndarray:
    shares, (national, local) = np.column_stack([*data.unnamed.values()]), data.settings.unnamed_error
    errors = draw_errors(rng, data, np.full(shares.shape[1], national), np.full(shares.shape, local), draws)
    odds = shares / np.maximum(1 - shares.sum(axis=1, keepdims=True), 0.01)
    return odds[..., None] * np.exp(errors - (national**2 + local**2) / 2)


def _with_odds(tally: GroupVotes, odds: np.ndarray) -> GroupVotes:
    odds = np.broadcast_to(odds, (len(tally.adults), odds.shape[-2], tally.votes.shape[-1]))
    shares = np.concatenate([tally.shares, odds], axis=1)
    return tally.with_rates(tally.turnout, shares / shares.sum(axis=1, keepdims=True))


def _describe_areas(data: SurveyData, areas: GroupVotes) -> list[AreaEstimate]:
    respondents = Coded(data.frame.areas, data.survey.area).rows_by_level()
    return [
        AreaEstimate(
            **vars(estimate),
            respondents=respondents[estimate.id],
            groupings={
                name: zones.levels[zones.codes[area]]
                for name, zones in data.predictors.groupings.items()
                if zones.codes[area] != MISSING
            },
        )
        for area, estimate in enumerate(_describe(data, data.frame.areas, areas))
    ]


def _describe(data: SurveyData, labels: Sequence[str], tally: GroupVotes) -> list[GroupEstimate]:
    knows_turnout = data.turnout_sample is not None or not np.isnan(data.previous.turnout).all()
    return [
        GroupEstimate(
            id=label,
            population=float(adults),
            turnout=turnout if knows_turnout else None,
            parties=list(map(ChoiceShare, data.choices, estimate_rows(100 * shares))),
        )
        for label, adults, turnout, shares in zip(
            labels, tally.adults, estimate_rows(100 * tally.turnout), tally.shares, strict=True
        )
        if adults > 0
    ]


def _raked(levels: GroupVotes, nation: GroupVotes) -> GroupVotes:
    """A trait's levels, scaled so that in every draw their votes and abstentions add up to the nation's."""

    def with_abstentions(tally: GroupVotes) -> np.ndarray:
        abstentions = np.maximum(tally.adults[:, None] - tally.voters, 1e-6 * tally.adults[:, None])
        return np.concatenate([tally.votes, abstentions[:, None]], axis=1)

    target = with_abstentions(nation)
    table = with_abstentions(levels)[..., np.arange(target.shape[-1]) % levels.votes.shape[-1]]
    table = (table + TINY) / (table + TINY).sum(axis=1, keepdims=True)
    table = scale_shares(table, target, lambda rows: np.tensordot(levels.adults, rows, 1), RAKING_ROUNDS)
    return GroupVotes(levels.adults, levels.adults[:, None, None] * table[:, :-1])
