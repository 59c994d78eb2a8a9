"""Each candidacy's expected share: the previous result, corrected by what else is known, swung to the totals."""

import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, group_means
from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.election import Election
from seatcast.engine.geography.categories import Categories, most_held
from seatcast.engine.geography.swing.errors import CLOSE
from seatcast.engine.geography.swing.settings import SwingSettings
from seatcast.engine.geography.zones import TINY, Zones
from seatcast.engine.resolved.baseline import ENTRANT_RATIO, Baseline
from seatcast.engine.resolved.likeness import explained
from seatcast.engine.resolved.needs import needs_of
from seatcast.engine.resolved.race import resolve

ROUNDS = 40
# A candidacy keeps at least this much of what proportional swing would leave it.
LEAST_KEPT = 0.05
LEAST_POWER = 0.05
# The attributes place a party that has at least this much of the vote, or enters with it.
PLACED_SHARE = 0.003
# Of holders, about this many have their sitting member stand.
USUALLY_SITTING = 0.8


def starting_shares(
    election: Election,
    baseline: Baseline,
    components: Float[np.ndarray, "component district"],
    persistence: Float[np.ndarray, "district"],
    fall: Float[np.ndarray, "candidacy"],
    settings: SwingSettings,
    noise: float,
) -> Float[np.ndarray, "candidacy"]:
    """Before the swing. `fall` is the part of its party's vote that is to go.

    Old leads fade only as far as fresh errors, which `noise` multiplies, set the districts apart again.
    """
    past, place, stood = resolve(election).past, baseline.place, baseline.contested
    root, ordinary = np.sqrt(_with_entrants(election, baseline, settings)), stood & ~baseline.personal
    regional = group_means(root, place, baseline.weight * stood)
    alike = _by_attributes(baseline, components, root - regional)
    fading = settings.fading * (1 - persistence[baseline.district]) * (root - regional - alike) * ordinary
    regional_lead = ordinary * (regional - group_means(root, baseline.party, baseline.weight * stood))
    earlier, change = baseline.lookup(past.earlier), -fading - settings.regional_fading * regional_lead
    change += settings.reversion * _departure(np.sqrt(earlier) - root, place, stood & (earlier > 0))
    change += needs_of(election).single_seats[baseline.district] * _tenure(baseline, earlier, settings)
    root += min(noise, 1) * change - settings.regional_fall * fall * regional_lead + alike * ~stood

    lean = baseline.lookup(past.lean)
    # Where a party did not stand, or had no rival, the lean is all there is to go by.
    doubtful = (
        ~stood | (np.bincount(baseline.district, stood * (baseline.share > 0.02)) < 2)[baseline.district]
    )
    gap = (np.sqrt(lean) - root) * (lean > 0)
    usual = group_means(gap, baseline.party, ~doubtful & (lean > 0))
    root += np.where(doubtful, 1, settings.lean) * (gap - usual) * (lean > 0)
    share = _with_incumbents(election, baseline, root.clip(np.sqrt(LEAST_KEPT * baseline.share)), settings)
    return share / baseline.of_districts(share)


def _tenure(
    baseline: Baseline, earlier: Float[np.ndarray, "candidacy"], settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A party that has won a close seat digs in, and one that has lost a seat lets go."""
    root = np.sqrt(baseline.previous * baseline.contested)
    first = baseline.leads(root)
    side = 1.0 * first - baseline.leads(root * ~first)
    close = np.exp(-((np.bincount(baseline.district, side * root) / CLOSE) ** 2) / 2)[baseline.district]
    return settings.holding * side * close / 2 - settings.ousted * (baseline.leads(earlier) & ~first)


def _with_entrants(
    election: Election, baseline: Baseline, settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    """A party chose its best districts, so the fewer those were, the less it has in the rest."""
    district = baseline.district
    enters = ~baseline.contested & baseline.has_votes[district] & (baseline.party < len(election.parties))
    ratio = settings.entrant / ENTRANT_RATIO * baseline.coverage**settings.entrant_power
    # In a region that it left alone, it can only draw on those who vote for nationwide parties.
    nationwide = (
        baseline.previous * (baseline.totals(baseline.contested) / len(baseline.size))[baseline.party]
    )
    open_to_it = (np.bincount(district, nationwide) / (nationwide.sum() / len(baseline.size) + TINY)).clip(
        0.01, 1
    )
    ratio *= np.where(
        np.bincount(baseline.place, baseline.contested)[baseline.place] > 0, 1, open_to_it[district]
    )
    share = baseline.share * np.where(enters & (baseline.coverage > 0), ratio, 1)
    stayed = np.bincount(district, baseline.share * baseline.contested)
    left = resolve(election).past.vacated
    vacated = settings.vacated * stayed * left / (1 - left).clip(0.05)
    claim = enters * share**2
    # A minor party that enters is no heir to a major one that left.
    share += vacated[district] * claim / (np.bincount(district, claim) + (vacated / 4) ** 2 + TINY)[district]
    return share / baseline.of_districts(share)


def _by_attributes(
    baseline: Baseline,
    components: Float[np.ndarray, "component district"],
    lead: Float[np.ndarray, "candidacy"],
) -> Float[np.ndarray, "candidacy"]:
    """The part of each party's lead over its region that the attributes foretell."""
    alike = np.zeros(len(lead))
    for party in np.flatnonzero(baseline.national >= PLACED_SHARE) if len(components) else ():
        own = slice(*np.searchsorted(baseline.party, [party, party + 1]))
        known = baseline.contested[own] & ~baseline.personal[own]
        alike[own] = explained(components[:, baseline.district[own]], lead[own], known)
    return alike


def _departure(
    change: Float[np.ndarray, "candidacy"], group: np.ndarray, known: Bool[np.ndarray, "candidacy"]
) -> Float[np.ndarray, "candidacy"]:
    return known * (change - group_means(change, group, known))


def _with_incumbents(
    election: Election, baseline: Baseline, root: Float[np.ndarray, "candidacy"], settings: SwingSettings
) -> Float[np.ndarray, "candidacy"]:
    district, holder = baseline.district, baseline.leads(baseline.previous * baseline.contested)
    known = np.array([d.incumbent is not None for d in election.districts])[district]
    sitting = baseline.sitting
    share = (root + settings.sitting * known * holder * (sitting - USUALLY_SITTING)).clip(1e-3 * root) ** 2
    defector = sitting & ~holder
    taken = settings.defector * share * holder * (np.bincount(district, defector) > 0)[district]
    return share - taken + defector * np.bincount(district, taken)[district]


def swing_to_totals(
    baseline: Baseline,
    categories: Categories,
    zones: Zones,
    start: Float[np.ndarray, "candidacy"],
    settings: SwingSettings,
) -> Float[np.ndarray, "candidacy"]:
    """Shares that add up to 1 in each district, and to each name's expected votes in each zone."""
    weight = baseline.weight / baseline.size.sum()
    line = distinct_rows([zones.of_district[baseline.district], baseline.party, categories.held])
    wanted = np.bincount(line, in_proportion(baseline, categories, zones) * weight) + TINY**2
    growth = (wanted / np.bincount(line, start * weight))[line]
    losing = settings.loss_power * np.minimum(growth, 1) ** settings.collapse
    power = np.where(growth > 1, settings.gain_power, losing.clip(LEAST_POWER))
    least = LEAST_KEPT * start * np.minimum(growth, 1)
    level = start**power
    for _ in range(ROUNDS):
        share = np.maximum(np.maximum(level, 0) ** (1 / power), least)
        total = baseline.of_districts(share)
        share, level = np.maximum(share / total, TINY**2), np.maximum(level / total**power, -1)
        votes = np.bincount(line, share * weight)
        slope = np.bincount(line, share ** (1 - power) * weight)
        level += ((wanted / votes)[line] ** power - 1) * (votes / slope)[line]
    return share


def in_proportion(baseline: Baseline, categories: Categories, zones: Zones) -> Float[np.ndarray, "candidacy"]:
    """Each candidacy's previous share, scaled so that every category has its expected share of every zone."""
    count, names = zones.mean.shape
    zone = zones.of_district[baseline.district]
    category = np.where(categories.held, names, categories.source[baseline.party])
    before = np.zeros((count + 1, names + 1))
    np.add.at(before, (zone, category), baseline.share * baseline.weight)
    wanted = np.zeros_like(before)
    wanted[:-1, :-1] = zones.mean * zones.size[:, None]
    room = most_held(before[:-1, -1], before[:-1, -2]) * wanted[:-1, -2]
    wanted[:-1, -1] = np.minimum(before[:-1, -1], room)
    wanted[:-1, -2] -= wanted[:-1, -1]
    # Outside the polls' reach, the polled parties move as they do within it, and the rest make room.
    outside, inside = before[-1].copy(), before[:-1].sum(0)
    outside[: names - 1] *= np.divide(wanted.sum(0), inside, out=np.ones(names + 1), where=inside > 0)[:-2]
    wanted[-1] = outside * before[-1].sum() / (outside.sum() + TINY)
    return baseline.share * wanted[zone, category] / before[zone, category]
