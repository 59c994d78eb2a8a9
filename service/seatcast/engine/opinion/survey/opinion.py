"""A survey model's tallies as an opinion, with the forecast's figures by area and group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.estimates import estimate_rows
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.scaling import scale_shares
from seatcast.engine.arrays.shapes import Array, Float, PRNGKeyArray
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.notices import Notice
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.model import AreaEstimate, ChoiceShare, GroupEstimate
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, Poststratified
from seatcast.engine.resolved.stages import Opinion

if TYPE_CHECKING:
    from seatcast.engine.opinion.survey.data import SurveyData

RAKING_ROUNDS = 10
TRACE_SHARE = 1e-4


@pytree
class Bank:
    shares: Float[np.ndarray, "bank area name"]

    def draw(self, key: PRNGKeyArray, draws: int) -> Float[Array, "area name draw"]:
        picks = sampling.bits(key, (draws,)) % len(self.shares)
        return jnp.moveaxis(jnp.asarray(self.shares)[picks], 0, -1)


def to_opinion(
    data: SurveyData,
    tallies: Poststratified,
    *,
    warnings: Sequence[Notice] = (),
    report: Mapping[str, Any] | None = None,
) -> Opinion:
    """The areas' draws are final. The traits' may be fewer and unadjusted: they are raked to fit."""
    areas, traits = _without_absent_parties(data, tallies.areas), tallies.traits
    if unnamed := data.unnamed:
        areas = unnamed.added_to_areas(areas)
        traits = {name: unnamed.added_to_levels(levels) for name, levels in traits.items()}
        data = replace(data, survey=replace(data.survey, choices=(*data.choices, *unnamed.names)))
    voting, frame = data.placement.voting, data.frame
    nation = areas.total(voting)
    shares = np.concatenate([nation.shares, areas.shares[voting]])
    names = data.choices
    if names[-1] != OTHERS:
        names, shares = (*names, OTHERS), np.pad(shares, ((0, 0), (0, 1), (0, 0)))

    groupings = data.predictors.groupings
    breakdowns = {
        name: _describe(data, g.levels, areas.grouped(Coded(g.levels, np.where(voting, g.codes, MISSING))))
        for name, g in groupings.items()
    } | {
        name: _describe(data, frame.traits[name].levels, _raked(tally, nation))
        for name, tally in traits.items()
        if name not in groupings
    }
    fields = {
        "turnout": _describe(data, ("",), nation)[0].turnout,
        "areas": _describe_areas(data, areas),
        "breakdowns": breakdowns,
    }
    return Opinion(
        names=names,
        areas=(None, *filter(None, data.placement.names)),
        sampler=Bank(np.ascontiguousarray(np.moveaxis(shares, -1, 0), np.float32)),
        mean=shares.mean(axis=-1, dtype=float),
        weights=np.concatenate([nation.voters, areas.voters[voting]]).mean(axis=-1, dtype=float),
        bank=shares.shape[-1],
        warnings=(*data.warnings, *warnings),
        report={**fields, **(report or {})},
    )


def _without_absent_parties(data: SurveyData, areas: GroupVotes) -> GroupVotes:
    """No model gives a share of exactly zero, which is what a party gets where it does not stand."""
    shares = (areas.shares + TINY) * (data.contested & (areas.shares.mean(axis=-1) >= TRACE_SHARE))[..., None]
    return areas.with_rates(areas.turnout, shares / np.maximum(shares.sum(axis=1, keepdims=True), TINY))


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
    shares = scale_shares(
        (table + TINY) / (table + TINY).sum(axis=1, keepdims=True),
        target,
        lambda rows: np.tensordot(levels.adults, rows, 1),
        RAKING_ROUNDS,
    )
    return GroupVotes(levels.adults, levels.adults[:, None, None] * shares[:, :-1])
