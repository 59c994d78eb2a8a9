"""The polls and the prior, pooled in one Gaussian model.

    lead[race, t days before] = lead[race] + national drift[t] + shared drift[race, t] + own drift[race, t]
    poll = lead[race, t] + national, local, shared and own bias + pollster + pollster in the race + sponsor + noise

Drift is a walk back from election day, so the prior speaks of the result. A national poll reads the mood alone. Every
term is a weight of unit variance. Those of one race are integrated out race by race, which leaves a few hundred.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri

from seatcast.engine.arrays.shapes import Bool, Float, Int
from seatcast.engine.opinion.races.polls import NATION, RacePolls
from seatcast.engine.races.belief import Belief
from seatcast.engine.races.leads import Leads, shareable
from seatcast.engine.races.likeness import USUAL_LEAN
from seatcast.engine.races.prior import to_angle
from seatcast.engine.races.settings import PollSettings

# The days before the election between which each walk takes a step.
NATIONAL_STEPS = np.array([0, 3, *range(7, 140, 7), *range(140, 365, 28), 450, 550, 730])
SHARED_STEPS = np.array([0, 30, 90, 240, 730])
OWN_STEPS = np.array([0, 7, 14, 28, 45, 70, 100, 150, 240, 400, 730])
# The variance of a walk grows as this power of the days, since opinion moves fastest at the end.
DRIFT_POWER = 0.8
MOST_POLLSTERS = 200
# A pollster in this many races may also make all of them look closer, or less close, than they are.
WIDESPREAD = 12
WIDER_ERROR, SPONSOR_ERROR, SPONSORED_NOISE = 2.0, 1.0, 2.0
# Of the variance of the bias of a race's polls, this much is its state's.
STATE_PART = 0.5
# SDs from what is foretold of a poll. A race's only poll has no other to check it, so it is doubted sooner.
OUTLYING, OUTLYING_ALONE = 3.5, 2.5
USUAL_UNSETTLED = 0.08


def walk(
    steps: Int[np.ndarray, "edge"], age: Float[np.ndarray, "time"], oldest: float
) -> Float[np.ndarray, "time step"]:
    """How much of each step lies between the election and each time. The variance is 1 at 60 days."""
    steps = steps[: np.searchsorted(steps, oldest) + 1]
    sd = np.sqrt(np.diff((steps / 60) ** DRIFT_POWER))
    return sd * ((age[:, None] - steps[:-1]) / np.diff(steps)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class _Own:
    """One unit's own weights, given the common ones g: they are `centre − pull · g + root · e`."""

    rows: np.ndarray
    design: np.ndarray
    centre: np.ndarray
    pull: np.ndarray
    root: np.ndarray


class Pool:
    def __init__(
        self, leads: Leads, polls: RacePolls, settings: PollSettings, own_candidates: bool, today: float
    ) -> None:
        """`today` is the number of days to the election."""
        self.leads, self.polls, self.settings, self.count = leads, polls, settings, len(leads.mean)
        self.oldest = min(max(polls.age.max(initial=0), today, 1), NATIONAL_STEPS[-1])
        self.own_drift = np.hypot(settings.own_drift, settings.candidate_drift * own_candidates)
        self.own_bias = np.hypot(
            settings.own_bias * (1 - STATE_PART) ** 0.5, settings.candidate_bias * own_candidates
        )
        self.unsettled = _unsettled(polls) ** settings.unsettled
        self.houses = min(int((np.bincount(polls.pollster) > 1).sum()), MOST_POLLSTERS)
        self.moves = self._by_unit(leads.field.partisan.astype(float), 1)
        self.lean = self._by_unit(leads.prior.lean * leads.field.partisan, 0)
        self.mean = self._by_unit(leads.mean, leads.mood)
        factors = np.column_stack(list(leads.factors.values()))
        self.factors = self._by_unit(factors, leads.mood_sd * np.eye(factors.shape[1])[0])
        self.shared = self._by_unit(np.column_stack(list(leads.shared.values())), 0)
        self.own_prior = np.concatenate([leads.own, np.zeros(len(polls.regions) + 1)])
        lead_design = self._lead_design(polls.unit, polls.age)
        self.lead_weights = lead_design.shape[1]
        self.design = np.hstack([lead_design, self._error_design()])
        decided = polls.first + polls.second
        margin = (polls.first - polls.second) / (decided + settings.undecided * polls.undecided)
        expected = (
            self.mean[polls.unit]
            - settings.flattening * self.lean[polls.unit]
            + settings.sponsor * polls.sponsor
        )
        self.surprise = to_angle(margin) - expected
        noise = (
            1e4 / (polls.respondents * decided) + settings.noise**2 + (SPONSORED_NOISE * polls.sponsor) ** 2
        )
        self.variance = noise / polls.weight
        self.outliers: Bool[np.ndarray, "poll"] = np.zeros(len(noise), bool)
        self._solve()
        for _ in range(settings.outlier_rounds):
            if not self._doubt_the_worst():
                break
            self._solve()

    def belief(self) -> Belief:
        races = np.arange(self.count)
        mean, effects, own = self._leads_at(races, np.zeros(self.count))
        loadings = effects @ self.root
        names = self._names()
        causes = dict(zip(names, self.root[: len(names)] @ loadings.T, strict=True))
        return Belief(mean, loadings, own, shareable(self.leads.field, causes))

    def path(
        self, unit: int, age: Float[np.ndarray, "time"]
    ) -> tuple[Float[np.ndarray, "time"], Float[np.ndarray, "time"]]:
        """The mean and SD of a unit's lead, so many days before the election."""
        mean, effects, own = self._leads_at(np.full(len(age), unit), age)
        return mean, np.sqrt(np.square(effects @ self.root).sum(axis=1) + own**2)

    def house_effects(self) -> Float[np.ndarray, "pollster"]:
        """Of the busiest pollsters, in their order."""
        return self.settings.house * self.weights[len(self.weights) - self.houses :]

    def influence(self) -> tuple[Float[np.ndarray, "poll"], Float[np.ndarray, "poll"]]:
        """How far each poll moves the national mood, and its own unit's lead, for each point of its own."""
        on_nation, on_unit = np.zeros((2, len(self.surprise)))
        units = np.array([NATION, *self.own], int)
        targets = self._leads_at(units, np.zeros(len(units)))[1] @ self._covariance
        for target, (unit, own) in zip(targets[1:], self.own.items(), strict=True):
            design = self.design[own.rows] - own.design @ own.pull
            on_nation[own.rows] = design @ targets[0]
            on_unit[own.rows] = design @ target + own.design @ own.root @ own.root[0] * self.own_prior[unit]
        return on_nation / self.variance, on_unit / self.variance

    @cached_property
    def _covariance(self) -> np.ndarray:
        return self.root @ self.root.T

    def _by_unit(self, values: np.ndarray, national: np.ndarray | float) -> np.ndarray:
        """The districts' values, then each region's mean, and last the nation's."""
        field, rows = self.leads.field, []
        for region in map(list, self.polls.regions):
            weight = field.size[region] * (field.weight[region] > 0) * field.partisan[region] + 1e-9
            rows.append(weight @ values[region] / weight.sum())
        return np.concatenate(
            [
                values,
                np.reshape(rows, (-1, *values.shape[1:])),
                np.broadcast_to(national, (1, *values.shape[1:])),
            ]
        )

    def _lead_design(self, unit: np.ndarray, age: np.ndarray) -> np.ndarray:
        settings = self.settings
        national = settings.national_drift * self.moves[unit, None] * walk(NATIONAL_STEPS, age, self.oldest)
        shared = (
            settings.shared_drift * walk(SHARED_STEPS, age, self.oldest)[:, :, None] * self.shared[unit, None]
        )
        return np.hstack(
            [self.factors[unit], national, shared.reshape(len(unit), shared.shape[1] * shared.shape[2])]
        )

    def _error_design(self) -> np.ndarray:
        polls, settings = self.polls, self.settings
        moves, states = (
            self.moves[polls.unit],
            np.reshape(list(self.leads.states.values()), (-1, self.count)).T,
        )
        tilt = self.lean[polls.unit] / USUAL_LEAN
        pairs = np.unique(np.column_stack([polls.pollster, polls.unit]), axis=0)
        widespread = np.flatnonzero(np.bincount(pairs[:, 0]) >= WIDESPREAD)[:MOST_POLLSTERS]
        return np.column_stack(
            [
                self.unsettled * settings.national_bias * moves,
                self.unsettled * settings.local_bias * moves * (polls.unit != NATION),
                self.unsettled * settings.shared_bias * self.shared[polls.unit],
                settings.own_bias * STATE_PART**0.5 * self._by_unit(states, 0)[polls.unit]
                if states.size
                else np.zeros((len(moves), 0)),
                settings.house_tilt * tilt[:, None] * (polls.pollster[:, None] == widespread),
                WIDER_ERROR * moves * polls.wider,
                SPONSOR_ERROR * polls.sponsor,
                settings.house * moves[:, None] * (polls.pollster[:, None] == np.arange(self.houses)),
            ]
        )

    def _names(self) -> list[str]:
        """Of the common weights, as far as other elections may have them too."""
        leads, none = self.leads, np.zeros(0)
        national, shared = (
            range(walk(steps, none, self.oldest).shape[1]) for steps in (NATIONAL_STEPS, SHARED_STEPS)
        )
        return [
            *leads.factors,
            *(f"drift {step}" for step in national),
            *(f"drift {step} {name}" for step in shared for name in leads.shared),
            *(f"bias {name}" for name in ("national", "local", *leads.shared, *leads.states)),
        ]

    def _own_lead_design(self, unit: int, age: np.ndarray) -> np.ndarray:
        drift = self.own_drift * (unit != NATION) * walk(OWN_STEPS, age, self.oldest)
        return np.column_stack([np.full(len(age), self.own_prior[unit]), drift])

    def _own_design(self, unit: int, rows: np.ndarray) -> np.ndarray:
        settings, pollster = self.settings, self.polls.pollster[rows]
        present = np.unique(pollster)[: 2 * MOST_POLLSTERS]
        sd = np.hypot(settings.house_in_race, settings.house * (present >= self.houses))
        bias = np.full(len(rows), self.own_bias * (unit != NATION))
        return np.column_stack(
            [self._own_lead_design(unit, self.polls.age[rows]), bias, sd * (pollster[:, None] == present)]
        )

    def _solve(self) -> None:
        scale = self.variance**-0.5
        design, surprise = self.design * scale[:, None], self.surprise * scale
        self.own: dict[int, _Own] = {}
        taken, explained = [np.zeros((0, design.shape[1]))], [np.zeros(0)]
        for unit in np.unique(self.polls.unit).tolist():
            rows = np.flatnonzero(self.polls.unit == unit)
            own = self._own_design(unit, rows)
            scaled = own * scale[rows, None]
            root = _inverse_root(np.eye(own.shape[1]) + scaled.T @ scaled)
            reach = (scaled @ root).T
            taken.append(reach @ design[rows])
            explained.append(reach @ surprise[rows])
            self.own[unit] = _Own(rows, own, root @ explained[-1], root @ taken[-1], root)
        common = np.vstack(taken)
        self.root = _inverse_root(np.eye(design.shape[1]) + design.T @ design - common.T @ common)
        self.weights = self.root @ (
            self.root.T @ (design.T @ surprise - common.T @ np.concatenate(explained))
        )

    def _doubt_the_worst(self) -> bool:
        """Each poll is set against what the prior and all the others foretell of it, as a lone one fits itself."""
        residual, design, fitted = self.surprise.copy(), self.design.copy(), np.zeros(len(self.surprise))
        for own in self.own.values():
            residual[own.rows] -= own.design @ own.centre
            design[own.rows] -= own.design @ own.pull
            fitted[own.rows] = np.square(own.design @ own.root).sum(axis=1)
        fitted += np.square(design @ self.root).sum(axis=1)
        free = (1 - fitted / self.variance).clip(1e-9)
        miss = np.abs(residual - design @ self.weights) / np.sqrt(self.variance * free)
        # A mistyped poll makes sound ones seem far out too, so the rest wait until it is gone.
        of_unit = np.zeros(len(self.mean))
        np.maximum.at(of_unit, self.polls.unit, miss)
        unit = self.polls.unit
        alone = (np.bincount(unit + 1)[unit + 1] == 1) & (unit != NATION)
        limit = np.where(alone, OUTLYING_ALONE, OUTLYING).clip(miss.max(initial=0) / 2)
        worst = (miss > limit) & (miss > 0.9 * of_unit[unit])
        self.variance = np.where(worst, self.variance / free * (miss / 2) ** 4, self.variance)
        self.outliers |= worst
        return bool(worst.any())

    def _leads_at(self, unit: np.ndarray, age: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their means, how they depend on the common weights, and the SDs of what does not."""
        effects = np.pad(self._lead_design(unit, age), ((0, 0), (0, len(self.weights) - self.lead_weights)))
        mean = self.mean[unit]
        drift = self.own_drift * (unit != NATION) * np.linalg.norm(walk(OWN_STEPS, age, self.oldest), axis=1)
        sd = np.hypot(self.own_prior[unit], drift)
        for one in self.own.keys() & set(unit.tolist()):
            own, rows = self.own[one], np.flatnonzero(unit == one)
            design = self._own_lead_design(one, age[rows])
            used = design.shape[1]
            mean[rows] += design @ own.centre[:used]
            effects[rows] -= design @ own.pull[:used]
            sd[rows] = np.linalg.norm(design @ own.root[:used], axis=1)
        return mean + effects @ self.weights, effects, sd


def _unsettled(polls: RacePolls) -> float:
    """The share who lately name neither contender, against the usual one."""
    if not len(polls.age):
        return 1
    # Each pollster counts once, however many states it polls.
    weight = np.exp((polls.age.min() - polls.age) / 20)
    weight /= np.bincount(polls.pollster, weight)[polls.pollster].clip(1)
    return float(
        np.clip(
            np.average((1 - polls.first - polls.second).clip(0, 3 * USUAL_UNSETTLED), weights=weight)
            / USUAL_UNSETTLED,
            0.7,
            2,
        )
    )


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """R, with R Rᵀ the covariance."""
    return dtrtri(np.linalg.cholesky(precision), lower=1)[0].T
