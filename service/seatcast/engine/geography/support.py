"""The baseline, adjusted to what an opinion model says: room for each party, and each district's size."""

from dataclasses import replace

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OPEN_SEAT, fold
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.categories import Categories, area_districts, find_categories
from seatcast.engine.geography.standing import (
    GROWTH,
    SLIGHT,
    USUAL_STANDING,
    StandingSettings,
    possible_standing,
    standing_chances,
    with_successors,
)
from seatcast.engine.notices import notice
from seatcast.engine.resolved.baseline import Baseline, read_baseline
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion

# District sizes can be rough, so a party's own word on where it stands is refused only beyond this.
IMPOSSIBLE_SHARE = 1.25


def prepare(
    election: Election, opinion: Opinion, standing: StandingSettings | None = USUAL_STANDING, noise: float = 0
) -> tuple[Baseline, Categories]:
    """Who stands where, and whose share of the opinion each name takes.

    Without `standing`, they stand as they did. With `noise`, who stands is uncertain.
    """
    own_shares = [members[0] for members in area_districts(election, opinion) if len(members) == 1]
    if standing is None:
        baseline = read_baseline(election)
    else:
        baseline, signs = possible_standing(election, opinion, outsiders=noise > 0)
        # A district's own shares say who stands in it.
        doubt = float(noise) * ~np.isin(np.arange(len(baseline.size)), own_shares)
        chance = standing_chances(baseline, signs, standing, doubt)
        grown = np.unique(baseline.party[signs.may_enter & (signs.growth > GROWTH) & (chance > 0.5)])
        baseline = with_successors(election, baseline, chance).with_chances(chance)
        if len(grown):
            warning = notice("support_outgrew_districts", parties=[baseline.names[row] for row in grown])
            baseline = replace(baseline, warnings=(*baseline.warnings, warning))
    categories = find_categories(election, baseline, opinion)
    if standing:
        _refuse_impossible(election, opinion, baseline, categories)
    if strangers := [
        f"{d.incumbent} ({d.id})"
        for d, name in zip(election.districts, resolve(election).past.sitting, strict=True)
        if d.incumbent and not name and fold(d.incumbent) != OPEN_SEAT
    ]:
        baseline = replace(
            baseline, warnings=(*baseline.warnings, notice("incumbent_not_standing", names=strangers))
        )
    if bare := [
        d.id for at, d in enumerate(election.districts) if not (baseline.has_votes[at] or at in own_shares)
    ]:
        warning = notice("no_previous_votes", districts=bare)
        baseline = replace(baseline, warnings=(*baseline.warnings, warning))
    return _resize(election, opinion, baseline), categories


def _refuse_impossible(
    election: Election, opinion: Opinion, baseline: Baseline, categories: Categories
) -> None:
    stands = np.zeros((len(baseline.size), len(opinion.names)), bool)
    stands[baseline.district, categories.source[baseline.party]] = True
    if not (districts := area_districts(election, opinion)[0]):
        return
    wanted, room = opinion.mean[0], np.average(stands[districts], 0, baseline.size[districts])
    for name in np.flatnonzero((wanted > IMPOSSIBLE_SHARE * room + SLIGHT) & (room > 0)):
        if resolve(election).past.stands_in(opinion.names[name]) is not None:
            row = np.flatnonzero(categories.source == name)[0]
            field = "standing" if election.parties[row].stands_in is None else "stands_in"
            raise InvalidInput(
                "districts" if field == "standing" else f"parties[{row}].stands_in",
                f"{opinion.names[name]} is forecast {wanted[name]:.1%} of the vote, but its districts "
                f"hold only {room[name]:.1%}. Widen `{field}`, or give its polls an `area`.",
            )


def _resize(election: Election, opinion: Opinion, baseline: Baseline) -> Baseline:
    """Size the areas as the model does, where it knows their votes, so that they add up to its nation."""
    if opinion.weights is None:
        return baseline
    size, covered = baseline.size.copy(), np.zeros(len(baseline.size), bool)
    for districts, weight in zip(area_districts(election, opinion)[1:], opinion.weights[1:], strict=True):
        if districts and weight > 0:
            size[districts] *= weight / size[districts].sum()
            covered[districts] = True
    if covered.any():
        size[covered] *= baseline.size[covered].sum() / size[covered].sum()
    return replace(baseline, size=size)
