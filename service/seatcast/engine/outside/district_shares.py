"""An estimate by district, such as an MRP, as a second forecast of the same shares.

In the roots of the shares, let the model's draws r have the mean μ and the SD σ, and the estimate y the SD τ. Their
errors have the correlation ρ, as both rest on the last result. The best mixture and its draws are

    w  = (σ² − ρστ) / (σ² + τ² − 2ρστ)        v = (1 − w)²σ² + w²τ² + 2w(1 − w)ρστ
    r′ = μ + w (y − μ) + n + (r − μ − n) √v / σ

ρ is read from how far the two differ, so an estimate that repeats the model narrows it little. As a pattern, y is
first scaled so that the polled names' totals stand to each other as the model's do, n is the part of a draw that
follows those proportions, σ is that of the rest, and each draw keeps its proportions. Otherwise n is zero. No poll
speaks of the other names, so their figures count as they are, and the polled ones share what they leave.

On election night the draws hold the results already. A district that has reported is left alone, and shows what τ is.
"""

from collections.abc import Mapping
from functools import partial
from typing import TypeVar

import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays.codes import distinct_rows, example_rows, group_means, sum_by
from seatcast.engine.arrays.contests import Contests
from seatcast.engine.arrays.pytrees import pytree
from seatcast.engine.arrays.reductions import total_by
from seatcast.engine.arrays.shapes import Array, Bool, Float, Int, PRNGKeyArray
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.estimates import OutsideEstimate
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.factors.model import small_share_scale
from seatcast.engine.outside.revising import TINY, trial_draws, unreported, with_lists
from seatcast.engine.outside.shifts import Shifts
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.race import resolve
from seatcast.engine.resolved.results import Results
from seatcast.engine.resolved.stages import Opinion, Spread, Votes

Shares = TypeVar("Shares", np.ndarray, Array)

USUAL_SD, USUAL_SHARE = 3.0, 1 / 3
# A share that is published as 0 may be this much.
ROUNDING = 0.005
TRIAL_DRAWS, TRIAL_VALUES = 1024, 2**23
NATIONAL_PARTIES = 8
# The stated error, and that it is unrelated to the model's, each count as this many figures.
PRIOR_FIGURES = 30
MOST_CORRELATION = 0.7
# The model's tails are heavy, so an estimate that is further off than this many SDs shows an upset there.
UPSET = 2.0
MOST_WIDENING = 3.0
# Of a draw's votes, so that a total can be met even where the estimate gives it none.
LEAST_KEPT = 0.01
ROUNDS, HOST_ROUNDS = 3, 20


@pytree
class DistrictShares:
    """A figure is that of one name in a district, or of several together, such as all that are not named."""

    districts: Contests
    figure: Int[np.ndarray, "candidacy"]
    usual: Float[np.ndarray, "candidacy"]
    """A trace of its expected share, which divides a figure in draws where none of its names stands."""
    covered: Bool[np.ndarray, "candidacy"]
    offset: Float[np.ndarray, "figure"]
    scale: Float[np.ndarray, "figure"]
    national: Float[np.ndarray, "figure leading"]
    """What the proportions of the leading polled parties add back."""
    leading: Int[np.ndarray, "leading"]
    category: Int[np.ndarray, "candidacy"] | None
    """For a pattern: the name or group that polls count it with."""
    held: Bool[np.ndarray, "candidacy"]
    """Whether it is covered and polled."""

    def apply(self, key: PRNGKeyArray, votes: Votes) -> Votes:
        totals, covered = self.districts.totals, self.covered[:, None]
        size = totals(votes.lists)
        share = votes.lists / (size + TINY) + self.usual[:, None]
        before = total_by(share, self.figure, len(self.offset)) + TINY
        root = self.offset[:, None] + self.scale[:, None] * jnp.sqrt(before)
        root += jnp.matmul(self.national, _proportions(votes.shares[self.leading]), precision="highest")
        lists = share * (jnp.maximum(jnp.maximum(root, 0) ** 2 / before, LEAST_KEPT))[self.figure]
        lists = covered * lists * size / (totals(lists) + TINY)
        if self.category is not None:
            by_category = partial(total_by, group=self.category, groups=len(votes.shares))
            held = self.held[:, None]
            wanted, polled = by_category(held * votes.lists), held * lists
            room = totals(polled)
            for _ in range(ROUNDS):
                polled *= (wanted / (by_category(polled) + TINY))[self.category]
                polled *= room / (totals(polled) + TINY)
            lists = jnp.where(held, polled, lists)
        # One who does not stand has no trace of a vote.
        lists = jnp.where((votes.lists > 0) | (lists > ROUNDING * size), lists, 0)
        return with_lists(self.districts, votes, jnp.where(covered, lists, votes.lists))


def is_pattern(election: Election, estimate: OutsideEstimate) -> bool:
    usual = len(election.districts) < 2 * len(estimate.percent or ()) > 2
    return usual if estimate.pattern_only is None else estimate.pattern_only


def weigh_district_shares(
    election: Election,
    opinion: Opinion,
    spread: Spread,
    results: Results,
    shifts: Shifts | None,
    estimate: OutsideEstimate,
) -> DistrictShares:
    """The draws hold the `shifts` already, and these are meant on top of the estimate too."""
    ballot, pattern = spread.ballot, is_pattern(election, estimate)
    table, contest = ballot.districts, ballot.districts.contest
    blocks = [
        (block.shares, block.lists) for block in trial_draws(opinion, spread, TRIAL_DRAWS, TRIAL_VALUES)
    ]
    national, votes = (np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True))
    size = sum_by(votes, (contest, len(election.districts)))
    shares = votes / (size[contest] + TINY)
    expected, size = shares.mean(1, dtype=float), size.mean(1, dtype=float)

    figure, given = _figures(election, ballot, estimate.percent or {}, expected)
    named = np.bincount(contest, given)[contest] > 0
    covered = named & unreported(results, len(size))[contest]
    declared = named & np.isin(contest, [at for at, one in results.districts.items() if one.counted == 1])
    columns = election.roster.columns(opinion.names)
    source = np.array([columns.get(name, len(opinion.names) - 1) for name in ballot.names])
    category, is_polled = source[table.party], source < len(opinion.names) - 1
    polled = is_polled[table.party]
    doubt = np.zeros(len(given))
    if shifts:
        given, doubt = shifts.moved(given, shifts.mean), np.linalg.norm(shifts.loading, axis=1)
    if pattern:
        # In a region with results, they say more of its level than the estimate does.
        region = resolve(election).places.region[contest]
        line = distinct_rows(
            [category, covered, np.where(covered & np.isin(region, region[declared]), region, -1)]
        )
        weights = size[contest] * (covered | declared)
        given = np.where(polled, _scaled_to(given * polled, expected * named, contest, line, weights), given)

    first, roots = example_rows(figure), np.sqrt(sum_by(shares, (figure, figure.max() + 1)))
    mean, read = roots.mean(1, dtype=float), np.sqrt(np.bincount(figure, given))
    leading = np.flatnonzero(is_polled)[np.argsort(-national[is_polled].var(1), kind="stable")]
    proportions = _proportions(national[leading := leading[:NATIONAL_PARTIES]].astype(float))
    swings = (proportions - proportions.mean(1, keepdims=True)) * pattern
    slopes = (roots - mean[:, None]) @ np.linalg.pinv(swings, 1e-3)
    sd = np.sqrt((roots - slopes @ swings).var(1)) + 1e-6
    assert not isinstance(estimate.sd, dict)
    points = np.hypot((USUAL_SD if estimate.sd is None else estimate.sd) / 100, np.bincount(figure, doubt))
    exposure = small_share_scale(np.maximum(read**2, ROUNDING)) / small_share_scale(np.array(USUAL_SHARE))
    error = points / (2 * np.sqrt(USUAL_SHARE)) * exposure + 1e-6
    weight, scale = _mixture(read - mean, sd, error, exposure * covered[first], exposure * declared[first])

    added_back = (1 - scale)[:, None] * slopes
    offset = mean * (1 - scale) + weight * (read - mean) - added_back @ proportions.mean(1)
    # The number of figures varies with the estimate's gaps, and the kernel's shapes should not.
    offset, scale, added_back = (_padded(each, len(contest)) for each in (offset, scale, added_back))
    return DistrictShares(
        districts=table,
        figure=figure.astype(np.int32),
        usual=(1e-9 * (expected + 1e-6) * table.real).astype(np.float32),
        covered=covered,
        offset=offset,
        scale=scale,
        national=added_back,
        leading=leading.astype(np.int32),
        category=np.unique(category, return_inverse=True)[1].astype(np.int32) if pattern else None,
        held=covered & polled,
    )


def _proportions(shares: Shares) -> Shares:
    return shares / (shares.sum(0) + TINY)


def _figures(
    election: Election, ballot: Ballot, percent: Mapping[str, Mapping[str, float]], expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By candidacy: its figure, and its part of that, which the model decides. Zero where there is no estimate."""
    table = ballot.districts
    column, value = np.zeros(len(table.party), int), np.zeros(len(table.party))
    ballots: dict[int, dict[str, int]] = {}
    for (at, name), candidacy in ballot.candidacies.items():
        ballots.setdefault(at, {})[name] = candidacy
    for at, district in enumerate(election.districts):
        if row := percent.get(district.id):
            columns, figures = (
                election.roster.columns([OTHERS, *sorted(row.keys() - {OTHERS})]),
                np.zeros(len(row) + 1),
            )
            figures[[columns[name] for name in row]] = list(row.values())
            figures[0] += max(100 - figures.sum(), 0)
            for name, candidacy in ballots[at].items():
                column[candidacy] = columns.get(name, 0)
                value[candidacy] = figures[column[candidacy]]
    figure, part = distinct_rows([table.contest, column]), (expected + 1e-9) * table.real
    # A surprisingly large rest is somebody's, so the pool of the hopeless takes no more than its usual share.
    pool = (column == 0) & ~ballot.can_win[table.party]
    pool &= np.bincount(figure, part * ~pool)[figure] > 0
    pooled = pool * np.minimum(value * part / (np.bincount(figure, part)[figure] + TINY), 100 * expected)
    value, part = value - np.bincount(figure, pooled)[figure], part * ~pool
    value = pooled + value * part / (np.bincount(figure, part)[figure] + TINY)
    return distinct_rows([figure, pool]), value / (np.bincount(table.contest, value)[table.contest] + TINY)


def _scaled_to(
    given: np.ndarray, expected: np.ndarray, contest: np.ndarray, line: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """With the lines' votes in the expected proportions, and each district's sum as it is."""
    wanted, room = group_means(expected, line, size) + 1e-9, np.bincount(contest, given)
    for _ in range(HOST_ROUNDS):
        given = given * wanted / (group_means(given, line, size) + 1e-9)
        given *= (room / (np.bincount(contest, given) + TINY))[contest]
    return given


def _mixture(
    gap: np.ndarray, sd: np.ndarray, error: np.ndarray, ahead: np.ndarray, declared: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By figure, w and √v / σ. `ahead` and `declared` weigh the figures of each kind, by their size."""

    def squares(variance: np.ndarray, weight: np.ndarray) -> float:
        """The mean square of the gaps, in units of this variance, from a start at 1."""
        counts = weight**4
        seen = counts @ np.minimum(gap**2 / variance, (2 * UPSET) ** 2)
        return float((PRIOR_FIGURES + seen) / (PRIOR_FIGURES + counts.sum()))

    # Early results may suit the estimate by chance, so they never make it look better than it is said to be.
    error = error * np.sqrt(max(squares(error**2, declared), 1))
    apart = squares(sd**2 + error**2, ahead)
    overlap = (ahead**4 @ (2 * sd * error / (sd**2 + error**2)) + TINY) / ((ahead**4).sum() + TINY)
    correlation = np.clip((1 - apart) / overlap, 0, MOST_CORRELATION)
    own = np.sqrt(np.maximum(sd**2, gap**2 / (UPSET**2 * max(apart, 1)) - error**2))
    shared = correlation * own * error
    weight = ((own**2 - shared) / (own**2 + error**2 - 2 * shared)).clip(0, 1)
    variance = ((1 - weight) * own) ** 2 + (weight * error) ** 2 + 2 * weight * (1 - weight) * shared
    # Where the two differ by more than both errors allow, both are taken to be larger.
    return weight, np.minimum(np.sqrt(variance * max(apart, 1)) / sd, MOST_WIDENING)


def _padded(values: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([values, np.zeros((rows - len(values), *values.shape[1:]))]).astype(np.float32)
