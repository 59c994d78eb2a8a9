"""How the names that an opinion model speaks of divide among the names on the ballot.

As in a poll's table, a category is a polled party, a group of parties, or the remainder that everyone else shares.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import UNLISTED
from seatcast.engine.notices import Notice, notice
from seatcast.engine.resolved.baseline import Baseline
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion

# A name is regional if the districts that it contests hold less of the vote than this.
REGIONAL_COVERAGE = 0.5
# However small the remainder, nationwide names keep this much of their proportional part of it.
LEAST_ABSORBED = 0.25
NOTABLE_SQUEEZE = 0.95


@dataclass(frozen=True, eq=False)
class Categories:
    source: Int[np.ndarray, "name"]
    """The row in `Opinion.names` whose share it takes a part of."""
    held: Bool[np.ndarray, "candidacy"]
    """Whether it is unpolled and keeps its previous support, as far as the remainder allows."""
    warnings: tuple[Notice, ...]


def find_categories(election: Election, baseline: Baseline, opinion: Opinion) -> Categories:
    remainder = len(opinion.names) - 1
    rows = election.roster.columns(opinion.names)
    source = np.array([rows.get(name, remainder) for name in baseline.names])
    unpolled = (source == remainder) & np.array([election.can_win(name) for name in baseline.names])
    regional = baseline.totals(baseline.weight) < REGIONAL_COVERAGE * baseline.size.sum()
    held = unpolled[baseline.party] & (regional[baseline.party] | baseline.personal)
    if election.rule.transfers_votes:
        # Where all who stand are named, the remainder is the new nominees' votes, and those can elect them.
        held &= baseline.known | ~resolve(election).past.nominated[baseline.district]
    # Someone unlisted is nobody to warn of, and takes votes as a local candidate does.
    unlisted = np.array(baseline.names) == UNLISTED
    held, unpolled = (
        held | unlisted[baseline.party],
        unpolled & ~unlisted & (baseline.totals(baseline.chance) > 0),
    )
    by_size = np.argsort(-baseline.national, kind="stable")

    def named(which: np.ndarray) -> list[str]:
        return [baseline.names[row] for row in by_size if which[row]]

    warnings = list(_blind_splits(election, baseline, opinion))
    if (unpolled & regional).any():
        kept = _part_kept(election, baseline, opinion, held, source[baseline.party] == remainder)
        if kept > NOTABLE_SQUEEZE:
            warnings.append(notice("unpolled_hold_support", parties=named(unpolled & regional)))
        else:
            warnings.append(notice("unpolled_squeezed", parties=named(unpolled & regional), kept=kept))
    if (unpolled & ~regional).any():
        warnings.append(notice("unpolled_share_remainder", parties=named(unpolled & ~regional)))
    return Categories(source, held, tuple(warnings))


def area_districts(election: Election, opinion: Opinion) -> list[list[int]]:
    """The districts of each of the opinion's areas. A survey frame may have areas with none."""
    whole, *inner = (
        list(election.districts_in(area)) if area is None or area in election.areas else []
        for area in opinion.areas
    )
    return [sorted(set(whole) - set(opinion.uncovered)), *inner]


def _part_kept(
    election: Election, baseline: Baseline, opinion: Opinion, held: np.ndarray, unpolled: np.ndarray
) -> float:
    """How much of their previous support fits into the remainder, for those who hold it in the polled area."""
    area = area_districts(election, opinion)[0] or range(len(baseline.size))
    votes = baseline.share * baseline.weight * np.isin(baseline.district, area)
    holding, absorbing = votes @ held, votes @ (unpolled & ~held)
    room = most_held(holding, absorbing) * opinion.mean[0, -1] * votes.sum()
    return float(room / holding) if holding else 1


def _blind_splits(election: Election, baseline: Baseline, opinion: Opinion) -> Iterator[Notice]:
    contested = baseline.totals(baseline.contested) > 0
    for group in opinion.names:
        rows = [election.party_ids.index(member) for member in election.groups.get(group, ())]
        blind = [
            election.party_ids[row]
            for row in rows
            if not contested[row] and election.parties[row].previous_percent is None
        ]
        districts = baseline.district[np.isin(baseline.party, rows)]
        if blind and len(set(districts)) < len(districts):
            yield notice("group_split_guessed", parties=blind, group=group)


def most_held(
    held: Float[np.ndarray, "*zone"], absorbing: Float[np.ndarray, "*zone"]
) -> Float[np.ndarray, "*zone"]:
    """The largest part of the remainder that those who hold their support may take, from previous votes."""
    return 1 - LEAST_ABSORBED * absorbing / np.maximum(held + absorbing, 1e-30)
