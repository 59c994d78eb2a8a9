"""Results that are far from what the eve's forecast and all the other results lead one to expect.

    sqrt(share) = sqrt(forecast or previous share) + nation + region + slopes + order of counting + noise

The log of the total has a like regression. Each result is left out of its own, and the other sound ones set the
scale of the errors. Doubted results that agree are tried together.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.resolved.places import are_shares
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Report
from seatcast.features.doubts.places import id_of, place_of
from seatcast.features.doubts.sifting import agreeing, sift
from seatcast.features.doubts.slips import MOST_PARTIES, Belief, Cause, Doubt, weigh

SLIP, GARBLED = 0.01, 3e-4
UNLIKE = 0.03
"""The chance that an election is nothing like what was expected, which each other result cuts to a quarter."""
PRIOR_RESULTS, MOST_TAILS = 3, 6
"""The degrees of freedom start from the first, and grow with the results to the second."""
LEAST_SCALE = 0.5
"""How far orderly results can shrink the variances."""
# Standard deviations of a share's square root.
OWN, NEWCOMER, NATION, REGION, SLOPE, FIRST_VOTES = 0.035, 0.15, 0.04, 0.03, 0.1, 0.07
TURNOUT = 0.06
"""That of the log of a total."""
EVEN_STAKES, SURE_ENOUGH = 8, 2
"""With this many places awaited for each that has reported, a result is held at even odds; later at up to these."""
RECOUNT = 0.02
"""The part of its votes that a count may gain or lose by ordinary corrections."""


class Expected(NamedTuple):
    region: str
    previous: Mapping[str, float]
    forecast: Mapping[str, float]
    size: float
    looseness: float
    """How loosely `size` tells the total, where previous votes have 1."""
    electors: float


def expect(election: Election, forecast: Mapping[str, Mapping[str, float]]) -> dict[str, Expected]:
    """By place. `forecast` has each district's percent, as forecast before any result. It may be empty."""
    race, expected = resolve(election), dict[str, Expected]()
    for at, one in enumerate(race.election.districts):
        previous, size = _as_shares(race.past.votes[at]), race.places.size[at]
        shares = previous | {name: percent / 100 for name, percent in forecast.get(one.id, {}).items()}
        electors = race.places.electors[at] * (one.seats if election.rule.biproportional else 1)
        looseness = 1 if race.places.counted[at] else 2 if electors else 8
        expected[one.id] = Expected(
            one.region or "", previous, shares, size, looseness, electors * (size <= electors)
        )
        firsts = race.past.first_votes[at]
        totals = np.array([sum(votes.values()) for votes in firsts], float)
        for seat, votes, total in zip(
            one.constituencies, map(_as_shares, firsts), totals * ~are_shares(totals), strict=True
        ):
            expected[id_of(one.id, seat.id)] = Expected(
                one.id, votes, votes, total or 1, 1 if total else 8, 0
            )
    return expected


def doubt_results(
    expected: Mapping[str, Expected],
    reports: Mapping[str, Report],
    judged: Collection[str],
    earlier: Mapping[str, Report],
) -> dict[str, Doubt]:
    """`reports` are all that have votes, doubted or not. `earlier` are sound ones that they may contradict."""
    doubts: dict[str, Doubt] = {}
    for of_districts in {place_of(id)[1] is None for id in judged}:
        tier = {id: one for id, one in reports.items() if (place_of(id)[1] is None) == of_districts}
        asked, places = (
            tier.keys() & judged,
            sum((place_of(id)[1] is None) == of_districts for id in expected),
        )
        suspects = _outliers(expected, tier, asked, places)
        overfull = [id for id, one in tier.items() if one.total > expected[id].electors > 0]
        # With several, it is the roll that is wrong.
        for id in asked & set(overfull) if len(overfull) < 3 else ():
            reason = f"It has {tier[id].total:,.0f} votes, but {expected[id].electors:,.0f} electors."
            suspects.setdefault(id, Doubt("total", reason, 1 / SLIP, could_be_true=True))
        revised = (asked & earlier.keys()) - suspects.keys()
        for id, belief in _believe(expected, tier, revised, suspects).items():
            if doubt := _contradiction(belief, earlier[id], tier[id]):
                suspects[id] = doubt
        doubts |= suspects
    return doubts


def fall_to_nothing(earlier: Report) -> Doubt:
    """No count ends so, and waiting cannot tell a withdrawn result from a feed that lost its figures."""
    return Doubt(
        "fall", f"The count fell from {earlier.total:,.0f} votes to none.", 1 / SLIP, could_be_true=False
    )


def is_recount(earlier: Report, report: Report) -> bool:
    small = _moved(earlier.votes, report.votes) <= RECOUNT * earlier.total
    return report.counted == earlier.counted and small and not _traded(earlier, report)


def _moved(before: Mapping[str, float], after: Mapping[str, float]) -> float:
    return sum(abs(after.get(name, 0) - before.get(name, 0)) for name in before.keys() | after.keys())


def _traded(earlier: Report, report: Report) -> list[str]:
    """The two parties, if any, whose figures have changed places at the same stage of a count."""
    before, after = earlier.votes, report.votes
    pair = sorted(before.keys() & after.keys(), key=lambda name: -abs(after[name] - before[name]))[:2]
    left = _moved(
        {**before, **{name: before[other] for name, other in zip(pair, pair[::-1], strict=True)}}, after
    )
    return pair if report.counted == earlier.counted and left < _moved(before, after) / 10 else []


def goes_on(earlier: Report, report: Report) -> bool:
    """Whether a count has gone on as it began. The same slip is not made twice."""
    if not 0 < earlier.counted < report.counted or report.total <= earlier.total:
        return False
    before, after = _as_shares(earlier.votes), _as_shares(report.votes)
    return (
        all(report.votes.get(name, 0) >= votes for name, votes in earlier.votes.items())
        and all(abs(share**0.5 - before.get(name, 0) ** 0.5) < FIRST_VOTES for name, share in after.items())
        and abs(math.log(report.total / earlier.total * earlier.counted / report.counted)) < 4 * TURNOUT
    )


def _as_shares(votes: Mapping[str, float]) -> dict[str, float]:
    total = sum(votes.values())
    return {name: count / total for name, count in votes.items() if count}


def _outliers(
    expected: Mapping[str, Expected], reports: Mapping[str, Report], judged: Collection[str], places: int
) -> dict[str, Doubt]:
    def least_odds(others: int) -> float:
        """A slip moves the forecast by the places that it speaks for, and costs the square of that."""
        return min(SURE_ENOUGH, (EVEN_STAKES * (others + 1) / max(places - others - 1, 1)) ** 2)

    def judge(asked: Collection[str], ignored: Collection[str]) -> dict[str, Doubt]:
        doubts = {}
        for id, belief in _believe(expected, reports, asked, ignored).items():
            others = len(reports) - len(ignored) - (id not in ignored)
            if doubt := weigh(belief, SLIP, GARBLED, UNLIKE * 0.25**others, least_odds(others)):
                doubts[id] = doubt
        return doubts

    def borne_out(doubts: Mapping[str, Doubt]) -> set[str]:
        tried = set[str]()
        for id, others in agreeing(doubts):
            if not (group := {id, *others}) <= tried:
                cleared = group - judge(group, doubts.keys() - group).keys()
                if cleared and not all_slips(doubts, group):
                    return cleared
                tried |= group
        return set()

    def all_slips(doubts: Mapping[str, Doubt], group: set[str]) -> bool:
        """Each swap is likely enough if the others are true. That all are true must be likelier than that none is."""
        if any(doubts[id].cause != "swap" for id in group):
            return False
        first, *rest = sorted(group, key=lambda id: (doubts[id].odds, id))
        beliefs = _believe(expected, reports, rest, doubts.keys() - group)
        further = [doubts[id].as_slip / beliefs[id].density_as_sent() for id in rest]
        return bool(
            np.log([doubts[first].odds, *further]).sum() > math.log(least_odds(len(reports) - len(doubts)))
        )

    return sift(judged, judge, borne_out)


def _believe(
    expected: Mapping[str, Expected],
    reports: Mapping[str, Report],
    judged: Collection[str],
    ignored: Collection[str],
) -> dict[str, Belief]:
    """What each judged place should have shown, going by the others that are not ignored."""
    if not judged:
        return {}
    ids, pairs = list(reports), [(expected[id], report) for id, report in reports.items()]
    total, counted = np.array([(report.total, report.counted) for _, report in pairs]).reshape(-1, 2).T
    used = np.array([id not in ignored for id in ids])
    regions = np.unique([one.region for one, _ in pairs], return_inverse=True)[1]
    standing = np.array([sum(one.forecast.get(name, 0) for name in report.votes) for one, report in pairs])
    # The votes of those who no longer stand may have gone to anyone.
    noise = 0.25 / total + (1 - counted) * FIRST_VOTES**2 + ((1 - standing) / 2) ** 2 * (standing > 0)
    asked = {row: _main_names(*pairs[row]) for row, id in enumerate(ids) if id in judged}
    terms: dict[tuple[int, str | None], tuple[float, float]] = {}

    def predict(name: str | None, rows: Any, values: Any, base: Any, noise: Any, *factors: Any) -> None:
        design = np.column_stack(np.broadcast_arrays(FIRST_VOTES * (1 - counted[rows]), *factors))
        shift, variance = _leave_one_out(design, regions[rows], values - base, noise, used[rows])
        for at, row in enumerate(rows.tolist()):
            if row in asked:
                terms[row, name] = base[at] + shift[at], variance[at]

    wanted, cells = {name for names in asked.values() for name in names}, defaultdict(list)
    for row, (one, report) in enumerate(pairs):
        for name in wanted.intersection(report.votes):
            cells[name].append(
                (row, report.votes[name], one.forecast.get(name, 0), one.previous.get(name, 0))
            )
    for name, table in cells.items():
        rows, votes, forecast, previous = np.array(table).T
        rows, new = rows.astype(int), previous == 0
        base, before = np.sqrt(np.array([forecast, previous]) / standing[rows].clip(1e-9)).clip(0, 1)
        own = np.where(new | (name == OTHERS), NEWCOMER, OWN) ** 2
        usual = base[used[rows]].mean() if used[rows].any() else base
        slopes = (SLOPE * (base - usual), (before - base) / 2, 2 * NEWCOMER * new)
        predict(name, rows, np.sqrt(votes / total[rows]), base, noise[rows] + own, NATION, *slopes)
    size, looseness = np.array([(one.size, one.looseness) for one, _ in pairs]).reshape(-1, 2).T
    for loose in {looseness[row] for row in asked}:
        rows = np.flatnonzero(looseness == loose)
        base, values = np.log(size * counted)[rows], np.log(total[rows])
        # Votes may be on another scale than the previous ones, which only another result can show.
        shifts = (values - base)[used[rows]]
        shown = len(shifts) > any(used[row] for row in rows if row in asked)
        level = math.hypot(TURNOUT * loose**2, np.median(shifts) if shown else 0)
        own = TURNOUT**2 * (loose**2 + 25 * (1 - counted[rows]) / counted[rows]) + 1 / total[rows]
        predict(None, rows, values, base, own, level)
    tails, beliefs = np.minimum(PRIOR_RESULTS + used.sum() - used, MOST_TAILS), {}
    for row, names in asked.items():
        mean, variance = np.array([terms[row, name] for name in (*names, None)]).T
        figures = np.array([pairs[row][1].votes[name] for name in names], float)
        beliefs[ids[row]] = Belief(names, figures, total[row], mean, variance, tails[row])
    return beliefs


def _main_names(expected: Expected, report: Report) -> list[str]:
    shares = _as_shares(report.votes)
    return sorted(shares, key=lambda name: -shares[name] - expected.forecast.get(name, 0))[:MOST_PARTIES]


def _leave_one_out(
    design: Float[np.ndarray, "place factor"],
    regions: Int[np.ndarray, " place"],
    values: Float[np.ndarray, " place"],
    noise: Float[np.ndarray, " place"],
    used: Bool[np.ndarray, " place"],
) -> tuple[Float[np.ndarray, " place"], Float[np.ndarray, " place"]]:
    """Each value's mean and variance given the other used ones, where the factors are standard normal."""
    weight = used / noise
    # The regions' own effects are integrated out, so that the cost does not grow with their number.
    precision = REGION**-2 + np.bincount(regions, weight)[regions]
    *columns, centred_values = (
        column - np.bincount(regions, weight * column)[regions] / precision for column in (*design.T, values)
    )
    centred = np.array(columns)
    gain = np.linalg.solve(np.eye(len(centred)) + centred * weight @ design, centred)
    leverage = 1 / precision + (gain * centred).sum(axis=0)
    residual = centred_values - centred @ (weight * values) @ gain
    missed, variance = residual / (1 - weight * leverage), noise + leverage / (1 - weight * leverage)
    surprise = used * missed**2 / variance
    # The exact sum of squares grows with every slip; the capped one counts a lone slip in its neighbours too.
    capped = np.minimum(surprise, 9 * max(1, np.median(surprise[used]) if used.any() else 0))
    squares = np.minimum((weight * values) @ residual - surprise, capped.sum() - capped)
    scale = (PRIOR_RESULTS + squares) / (PRIOR_RESULTS + used.sum() - used)
    return values - missed, variance * scale.clip(LEAST_SCALE)


def _contradiction(belief: Belief, earlier: Report, report: Report) -> Doubt | None:
    """One of two reports that contradict each other is a slip. The earlier stands, unless it is far less likely."""
    before = np.array([earlier.votes.get(name, 0) for name in belief.names])
    # At the same stage of a count, votes that only move between parties are a correction.
    lost = (before - belief.figures).clip(0) * (report.counted > earlier.counted)
    leaders = [max(one.votes, key=one.votes.__getitem__) for one in (earlier, report)]
    cause: Cause = "fall"
    if pair := _traded(earlier, report):
        cause, reason = "swap", f"{pair[0]} and {pair[1]} have each other's votes of the last report."
    elif lost.sum() > RECOUNT * earlier.total:
        name = belief.names[lost.argmax()]
        reason = f"{name} fell from {earlier.votes[name]:,.0f} to {report.votes[name]:,.0f} votes."
    elif earlier.total - report.total > RECOUNT * earlier.total:
        reason = f"The count fell from {earlier.total:,.0f} to {report.total:,.0f} votes."
    elif earlier.counted == report.counted == 1 and len(set(leaders)) > 1:
        cause, reason = "shares", f"It was declared with {leaders[0]} ahead, and now has {leaders[1]} ahead."
    else:
        return None
    growth = report.counted / earlier.counted
    both = np.array([before * growth, belief.figures]), np.array([earlier.total * growth, report.total])
    was, now = belief.density(belief.squares(*both))
    if now * SLIP > was:
        return None
    return Doubt(cause, reason, min(was / now, 1) / SLIP, could_be_true=True)
