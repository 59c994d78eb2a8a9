"""Declared parties that no respondent names, in a survey that has no `other` answers to hold them."""

from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS, is_remainder
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import Placement, find_contested
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.matching import PartyNames
from seatcast.engine.opinion.survey.poststratify import GroupVotes
from seatcast.engine.opinion.survey.previous import previous_from_districts
from seatcast.engine.opinion.survey.samples import Survey

MOST_PARTIES = 20
MOST_FOR_A_NEW_PARTY = 0.02
# Of the log of a party's share, nationally and by area.
NATIONAL_SD, AREA_SD = 0.6, 0.25
# No request's seed is this large, so these draws are independent of a model's.
SEED = 2**32


@dataclass(frozen=True, eq=False)
class Unnamed:
    """They were most likely not offered, which is not zero: they keep about their previous share."""

    names: tuple[str, ...]
    shares: Float[np.ndarray, "area party"]

    def added_to_areas(self, areas: GroupVotes) -> GroupVotes:
        rng, draws = np.random.default_rng(SEED), areas.votes.shape[-1]
        noise = NATIONAL_SD * rng.standard_normal((len(self.names), draws), np.float32)
        noise = noise + AREA_SD * rng.standard_normal((*self.shares.shape, draws), np.float32)
        odds = self.shares / np.maximum(1 - self.shares.sum(axis=1, keepdims=True), 0.01)
        return _with_odds(areas, odds[..., None] * np.exp(noise - (NATIONAL_SD**2 + AREA_SD**2) / 2))

    def added_to_levels(self, levels: GroupVotes) -> GroupVotes:
        """Alike in every level, and at a size that raking then sets."""
        return _with_odds(
            levels, np.full((len(levels.adults), len(self.names), levels.votes.shape[-1]), 0.05)
        )


def find_unnamed(
    election: Election, placement: Placement, survey: Survey, warnings: list[Notice]
) -> Unnamed | None:
    known = PartyNames(election)
    names = tuple(p for p in election.party_ids if not is_remainder(p) and not known.among(survey.choices, p))
    if not names or known.among(survey.choices, OTHERS):
        return None
    previous = previous_from_districts(election, placement, (*names, *survey.choices, OTHERS)).shares[
        :, : len(names)
    ]
    known_areas = np.maximum((~np.isnan(previous)).sum(axis=0), 1)
    usual = np.nansum(previous, axis=0) / known_areas
    unseen = min(1 / (survey.vote != MISSING).sum(), MOST_FOR_A_NEW_PARTY / len(names))
    shares = np.where(np.isnan(previous), np.where(usual > 0, usual, unseen), previous)
    shares *= find_contested(election, placement, (*names, *survey.choices))[:, : len(names)]
    kept = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:MOST_PARTIES])
    unnamed = Unnamed(tuple(names[party] for party in kept), shares[:, kept])
    warnings.append(notice("parties_unnamed", parties=unnamed.names))
    return unnamed


def _with_odds(tally: GroupVotes, odds: np.ndarray) -> GroupVotes:
    shares = np.concatenate([tally.shares, odds], axis=1)
    return tally.with_rates(tally.turnout, shares / shares.sum(axis=1, keepdims=True))
