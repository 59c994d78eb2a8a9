"""The baseline, adjusted to what an opinion model says: room for each party, and each district's size."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.categories import Categories, find_categories
from seatcast.engine.notices import notice
from seatcast.engine.resolved.baseline import Baseline, read_baseline
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.stages import Opinion

# A party that has grown this much may be standing in more districts than before.
GROWTH = 1.5
# It is, within its regions, if it would need the first share where it stood; and beyond them at the second.
FILLING_SHARE = 0.55
CROWDED_SHARE = 0.8
# District sizes can be rough, so a party's own word on where it stands is refused only beyond this.
IMPOSSIBLE_SHARE = 1.25
# Models smooth between areas, so a smaller share of an area is no sign that a party stands there.
PRESENT_SHARE = 0.1


def prepare(election: Election, opinion: Opinion, widen: bool = True) -> tuple[Baseline, Categories]:
    """Who stands where, and whose share of the opinion each name takes.

    With `widen`, a party that has outgrown the districts where it stood enters more.
    """
    baseline = read_baseline(election)
    categories = find_categories(election, baseline, opinion)
    if widen and (entries := _find_entries(election, opinion, baseline, categories)):
        baseline = read_baseline(election, entries)
        categories = find_categories(election, baseline, opinion)
        warning = notice("support_outgrew_districts", parties=list(entries))
        baseline = replace(baseline, warnings=(*baseline.warnings, warning))
    own_shares = {members[0] for members in area_districts(election, opinion) if len(members) == 1}
    if bare := [
        d.id for at, d in enumerate(election.districts) if not (baseline.has_votes[at] or at in own_shares)
    ]:
        warning = notice("no_previous_votes", districts=bare)
        baseline = replace(baseline, warnings=(*baseline.warnings, warning))
    return _resize(election, opinion, baseline), categories


def area_districts(election: Election, opinion: Opinion) -> list[list[int]]:
    """The districts of each of the opinion's areas. A survey frame may have areas with none."""
    return [
        list(election.districts_in(area)) if area is None or area in election.areas else []
        for area in opinion.areas
    ]


def _find_entries(
    election: Election, opinion: Opinion, baseline: Baseline, categories: Categories
) -> dict[str, list[int]]:
    """A growing party fills the gaps in its own regions first, and goes further only if it must."""
    previous = np.zeros((len(baseline.size), len(opinion.names)))
    np.add.at(previous, (baseline.district, categories.source[baseline.party]), baseline.share)
    region = resolve(election).places.region
    entries: dict[str, list[int]] = defaultdict(list)
    for area, members in enumerate(area_districts(election, opinion)):
        if not members:
            continue
        districts, wanted = np.array(members), opinion.mean[area]
        weight = baseline.size[districts] / baseline.size[districts].sum()
        stands, before = previous[districts] > 0, weight @ previous[districts]
        room = weight @ stands
        growing = (wanted > GROWTH * before) & (wanted > (PRESENT_SHARE if area else 0)) & ~stands.all(0)
        for name in np.flatnonzero(growing[:-1]):
            rows = np.flatnonzero(categories.source[: len(election.parties)] == name)
            free = [election.party_ids[row] for row in rows if election.parties[row].stands_in is None]
            if not free and area == 0 and wanted[name] > IMPOSSIBLE_SHARE * room[name] > 0:
                raise InvalidInput(
                    f"parties[{rows[0]}].stands_in",
                    f"{opinion.names[name]} is forecast {wanted[name]:.1%} of the vote, but its districts "
                    f"hold only {room[name]:.1%}. Widen `stands_in`, or give its polls an `area`.",
                )
            home = np.isin(region[districts], region[districts[stands[:, name]]])
            if wanted[name] > CROWDED_SHARE * (weight @ home):
                home[:] = True
            elif wanted[name] < (FILLING_SHARE if region.any() else CROWDED_SHARE) * room[name]:
                continue
            for party in free if (home & ~stands[:, name]).any() else ():
                entries[party] += districts[home].tolist()
    return entries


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
