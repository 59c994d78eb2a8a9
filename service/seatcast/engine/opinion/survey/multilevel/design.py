"""The two regressions, of who votes and for whom: their terms and priors, laid over respondents and the frame's cells.

Swings are measured so that a scale of 0.1 moves a party with half the vote by 5 points, and a smaller party by
less, in proportion to the square root of its share.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import softmax

from seatcast.engine.arrays.codes import sum_by
from seatcast.engine.arrays.shapes import Bool, Float, Int, Num
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.error import area_shortfalls, sample_overlap, shortfalls, swing_spread
from seatcast.engine.opinion.survey.frame import AREA, PERIOD, SOURCE, Frame, Predictors
from seatcast.engine.opinion.survey.labels import MISSING, Coded
from seatcast.engine.opinion.survey.multilevel.model import POINTS, Multilevel, MultilevelSettings
from seatcast.engine.opinion.survey.multilevel.regression import Scale, indicators
from seatcast.engine.opinion.survey.poststratify import TINY
from seatcast.engine.opinion.survey.samples import Respondents, Survey
from seatcast.engine.opinion.survey.standing import Standing

SWING = AREA
"""The name of the scale that all swings of areas share."""
MOST_COMPONENTS = 8
MOST_PAIR_LEVELS = 40
MOST_PAIRS = 6
MOST_TIME_STEPS = 26
# A level is short of respondents once it is this many times commoner in the frame.
SHORTFALL = 2
# Areas' make-up is compared by chi-square distance. Levels rarer than this, and distances shorter, count for less.
RARE_LEVEL, ALIKE = 0.01, 0.05
BLOCK_CELLS = 2**17
MOST_MATCHING_STEPS = 30
MATCHED = 2e-3
FEWEST_AREAS_OF_HISTORY = 5
USUAL_EFFECTS = 1200
"""Pairs of traits are added only up to this many effects in all."""


@dataclass(frozen=True, eq=False)
class Term:
    by: tuple[str, ...]
    """The one or two variables whose levels it tells apart."""
    basis: Float[np.ndarray, "level coefficient"]
    scale: Scale | str | None
    """Its own, the name of the one that it shares, or none."""
    spread: Float[np.ndarray, "..."] | float = 1
    """One, or by coefficient and choice."""
    structural: bool = False
    """Whether it tells people apart as the previous election did, rather than being a change since then."""
    real: bool = True
    """False for an error of the survey, which is fitted and then left out of the estimates."""


def trait_terms(
    settings: MultilevelSettings, traits: dict[str, Coded], past_vote: str | None, room: int
) -> list[Term]:
    """An effect for each trait, then for as many pairs as `room` coefficients allow, the smallest first."""
    terms = []
    for name, trait in traits.items():
        scale = Scale(name, settings.past_vote_effect if name == past_vote else settings.trait_effect, 0.8)
        terms.append(Term((name,), _trait_basis(trait.levels), scale, structural=True))
        room -= terms[-1].basis.shape[1]
    sizes = {(a, b): len(traits[a].levels) * len(traits[b].levels) for a, b in combinations(traits, 2)}
    for pair in sorted(sizes, key=sizes.__getitem__)[:MOST_PAIRS]:
        if sizes[pair] <= min(room, MOST_PAIR_LEVELS):
            scale = Scale(" × ".join(pair), settings.pair_effect, 0.8)
            terms.append(Term(pair, np.eye(sizes[pair]), scale, structural=True))
            room -= sizes[pair]
    return terms


def _trait_basis(levels: tuple[str, ...]) -> np.ndarray:
    """Levels that all carry a number, as age bands do, also take steps of a random walk."""
    own = np.eye(len(levels))
    numbered = all(re.search(r"\d", level) and not re.match(r"(?i)under|less|<", level) for level in levels)
    if len(levels) < 3 or not numbered:
        return own
    walk = np.tri(len(levels), k=-1) * (6 / len(levels)) ** 0.5
    walk -= walk.mean(axis=0)
    values, vectors = np.linalg.eigh(0.3 * own + 0.7 * walk @ walk.T)
    return vectors * np.sqrt(values)


def area_terms(
    settings: MultilevelSettings,
    predictors: Predictors,
    pattern: Float[np.ndarray, "area _"],
    spread: Float[np.ndarray, "choice"],
    error: float,
) -> list[Term]:
    """Swings that areas share, each beside an error of the survey with the same pattern.

    `pattern` is the roots of the previous shares, or NaN.
    """
    groupings = predictors.groupings.values()
    terms = [
        Term(
            (AREA,),
            np.eye(len(zones.levels) + 1)[zones.codes, :-1],
            SWING,
            settings.zone_swing * spread / len(groupings) ** 0.5,
        )
        for zones in groupings
    ]
    errors = []
    if not np.isnan(pattern).all():
        slope = _standardised(pattern)
        terms.append(Term((AREA,), slope, SWING, settings.slope_swing * np.diag(spread)))
        # Careless answers and wrong addresses level the areas out, the more the further they are apart.
        levelling = settings.pattern_error * 2 * np.nanstd(pattern, axis=0) * spread
        errors.append(Term((AREA,), slope, None, np.diag(levelling), real=False))
    if predictors.numbers:
        columns = _standardised(np.column_stack(list(predictors.numbers.values())))
        components = _components(columns / columns.shape[1] ** 0.5)
        terms.append(Term((AREA,), components, SWING, settings.predicted_swing * spread))
    errors += [replace(term, scale=None, spread=error * term.spread, real=False) for term in terms]
    return terms + errors


def make_up_terms(
    settings: MultilevelSettings, frame: Frame, spread: Float[np.ndarray, "choice"]
) -> list[Term]:
    """Kinds of people swing apart, and so do the areas where they live. Trait effects alone move no area."""
    columns = []
    for name, trait in frame.traits.items():
        people = sum_by(frame.count, (frame.area.codes, len(frame.areas)), (trait.codes, len(trait.levels)))
        parts = people / frame.adults[:, None]
        columns.append((parts - parts.mean(axis=0)) / np.sqrt(frame.shares_of(name) + RARE_LEVEL))
    if not columns:
        return []
    apart = np.hstack(columns)
    components = _components(apart / np.hypot(np.linalg.norm(apart) / len(apart) ** 0.5, ALIKE))
    return [Term((AREA,), components.clip(-3, 3), SWING, settings.make_up_swing * spread)]


def _components(columns: np.ndarray) -> np.ndarray:
    vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
    return (vectors * values)[:, :MOST_COMPONENTS]


def shortfall_terms(
    shortfalls: dict[str, Float[np.ndarray, "level"]], error: Float[np.ndarray, "choice"]
) -> list[Term]:
    """The survey's errors in the levels that it is short of."""
    return [
        Term((name,), np.diag(ratio - 1)[:, ratio > SHORTFALL], None, error, real=False)
        for name, ratio in shortfalls.items()
        if ratio.max() > SHORTFALL
    ]


def intercept(anchored: Bool[np.ndarray, "area"]) -> Term:
    """Where only some areas have a previous result, the rest have a level of their own."""
    columns = [np.ones(len(anchored)), ~anchored][: 1 + (0 < anchored.sum() < len(anchored))]
    return Term((AREA,), np.column_stack(columns), None, np.array([[3.0], [0.5]])[: len(columns)])


def fieldwork_terms(
    settings: MultilevelSettings, survey: Survey, spread: Float[np.ndarray, "choice"]
) -> list[Term]:
    """The population is estimated at a typical source and in the last period, where these effects are zero."""
    terms, source, periods = [], survey.source, survey.period
    if len(source.levels) > 1:
        own, scale = np.eye(len(source.levels)), Scale(SOURCE, settings.source_effect, 0.7)
        terms.append(Term((SOURCE,), own - own.mean(axis=0), scale, spread))
    if len(periods.time) > 1:
        count = len(periods.time)
        knots = np.linspace(0, count - 1, min(count, MOST_TIME_STEPS + 1)).round().astype(int)
        time = periods.time / np.median(np.diff(periods.time))
        lengths, scale = np.diff(time[knots]), Scale(PERIOD, settings.weekly_drift, 0.5)
        still_ahead = (time[knots[1:]] - time[:, None]).clip(0, lengths)
        terms.append(Term((PERIOD,), still_ahead / np.sqrt(lengths), scale, spread))
    return terms


def _standardised(columns: np.ndarray) -> np.ndarray:
    """Blanks take the mean. One odd area must not stand for a whole predictor, so values are clipped."""
    centred = np.nan_to_num(columns - np.nanmean(columns, axis=0))
    return (centred / np.maximum(centred.std(axis=0), 1e-9)).clip(-3, 3)


@dataclass(frozen=True, eq=False)
class Design:
    frame: Frame
    terms: list[Term]
    weight: Float[np.ndarray, "cell"]
    """The people whom the regression is about."""
    anchored: Bool[np.ndarray, "area"]
    """Whether it has a previous result."""

    @cached_property
    def _starts(self) -> dict[tuple[str, ...], int]:
        """Where the levels of each variable or pair begin. An extra area holds those who gave none."""
        sizes: dict[tuple[str, ...], int] = {(AREA,): len(self.frame.areas) + 1}
        sizes |= {term.by: len(term.basis) for term in self.terms if term.by != (AREA,)}
        return dict(zip((*sizes, ()), np.cumsum([0, *sizes.values()]).tolist(), strict=True))

    @property
    def size(self) -> int:
        return self._starts[()]

    def levels(self, codes: Mapping[str, Int[np.ndarray, "row"]]) -> Int[np.ndarray, "row term"]:
        """For the terms whose variables are among `codes`."""
        columns = []
        for by, start in self._starts.items():
            if by and by[0] in codes:
                level = codes[by[0]]
                for trait in by[1:]:
                    level = level * len(self.frame.traits[trait].levels) + codes[trait]
                columns.append(start + level)
        return np.column_stack(columns).astype(np.int32)

    def cell_levels(self, cells: slice) -> Int[np.ndarray, "cell term"]:
        return self.levels({name: coded.codes[cells] for name, coded in self.frame.variables.items()})

    def logits(
        self, effects: Float[np.ndarray, "level *rest"], cells: slice
    ) -> Float[np.ndarray, "cell *rest"]:
        summed = indicators(self.cell_levels(cells), self.size) @ effects.reshape(self.size, -1)
        return summed.reshape(-1, *effects.shape[1:])

    @cached_property
    def lookup(self) -> Float[np.ndarray, "level coefficient"]:
        """Structural effects are centred in each area, so that they share its vote out without moving it."""
        lookup = self._plain_lookup.copy()
        lookup[: len(self.frame.areas) + 1] -= self._structural_means()
        return lookup

    @cached_property
    def _plain_lookup(self) -> np.ndarray:
        blocks = []
        for term in self.terms:
            block, start = np.zeros((self.size, term.basis.shape[1])), self._starts[term.by]
            block[start : start + len(term.basis)] = term.basis
            if term.by == (AREA,):
                block[len(term.basis)] = self._area_weights @ term.basis / self._area_weights.sum()
            blocks.append(block)
        return np.hstack(blocks)

    @cached_property
    def structural(self) -> Bool[np.ndarray, "coefficient"]:
        return np.concatenate([np.full(term.basis.shape[1], term.structural) for term in self.terms])

    @cached_property
    def real(self) -> Bool[np.ndarray, "coefficient"]:
        return np.concatenate([np.full(term.basis.shape[1], term.real) for term in self.terms])

    def priors(
        self, swing: Scale, choices: int
    ) -> tuple[Num[np.ndarray, "coefficient choice"], Int[np.ndarray, "coefficient"], tuple[Scale, ...]]:
        """The `spread`, `scale_of` and `scales` of a regression."""
        scales = (swing, *(term.scale for term in self.terms if isinstance(term.scale, Scale)))
        spread, scale_of = [], []
        for term in self.terms:
            size = term.basis.shape[1]
            spread.append(np.broadcast_to(term.spread, (size, choices)))
            own = isinstance(term.scale, Scale)
            scale_of += [scales.index(term.scale) if own else 0 if term.scale else -1] * size
        return np.concatenate(spread), np.array(scale_of), scales

    def area_shares(
        self, effects: Float[np.ndarray, "level choice"]
    ) -> tuple[Float[np.ndarray, "area choice"], float]:
        """The shares in each area under effects by level and choice, and how much cells dampen a swing.

        Where every cell is sure of its vote, a shift of the logits moves the area's shares by little.
        """
        sums, variance = np.zeros((len(self.frame.areas), effects.shape[1])), 0.0
        for cells in self.blocks():
            shares = softmax(self.logits(effects, cells), axis=1)
            votes = self.weight[cells, None] * shares
            sums += indicators(self.frame.area.codes[cells, None], len(sums)).T @ votes
            variance += (votes * (1 - shares)).sum()
        shares = sums / self._area_weights[:, None]
        return shares, max(variance / (sums * (1 - shares)).sum(), 0.1)

    def matching_shift(
        self, effects: Float[np.ndarray, "level choice"], target: Float[np.ndarray, "area choice"]
    ) -> Float[np.ndarray, "area choice"]:
        """What to add to the effects so that the area's shares are `target`. NaN asks for none."""
        shifted = effects.copy()
        for _ in range(MOST_MATCHING_STEPS):
            shares, damping = self.area_shares(shifted)
            gap = np.nan_to_num(np.log(target / shares))
            shifted[: len(gap)] += gap / damping**0.5
            if abs(gap).max() < MATCHED:
                break
        return (shifted - effects)[: len(target)]

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + BLOCK_CELLS) for start in range(0, len(self.weight), BLOCK_CELLS))

    @cached_property
    def _area_weights(self) -> np.ndarray:
        return np.bincount(self.frame.area.codes, self.weight)

    def _structural_means(self) -> np.ndarray:
        """By area and coefficient: the mean of the area's people.

        An area without a previous result takes the nation's, so that its own make-up sets it apart.
        """
        areas = len(self.frame.areas)
        people = sparse.csr_array((areas, self.size))
        for cells in self.blocks():
            in_area = indicators(self.frame.area.codes[cells, None], areas).T * self.weight[cells]
            people += in_area @ indicators(self.cell_levels(cells), self.size)
        totals = np.column_stack([people @ (self._plain_lookup * self.structural), self._area_weights])
        nation = totals[self.anchored | ~self.anchored.any()].sum(axis=0)
        totals = np.vstack([np.where(self.anchored[:, None], totals, nation), nation])
        return totals[:, :-1] / totals[:, -1:]


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """What respondents said, and what is expected before hearing them."""

    sample: Respondents
    answers: Float[np.ndarray, "respondent choice"]
    """1 for the answer given, or nothing at all."""
    fieldwork: dict[str, Int[np.ndarray, "respondent"]]
    """The codes of source and period, where they have effects."""
    expected: Float[np.ndarray, "area choice"]
    """Shares by area and choice: the previous result, or else the sample's overall shares."""
    swung: Float[np.ndarray, "area choice"]
    """The same at the sample's level, where a swing of a given size moves logits by less the larger they are."""
    standing: Float[np.ndarray, "area choice"] | float
    """The chance that the choice is on offer. The effects are those that hold if it is."""
    swing: Scale
    choice_swings: tuple[Scale, ...]
    """By choice, if they can differ: how many times that its areas swing."""
    swing_ratio: Float[np.ndarray, "area choice"]
    """How many times the usual swing is to be expected."""
    area_bias: float | Float[np.ndarray, "_ 1"]
    """The survey's error in one area beyond its national error, on the scale of a swing."""


def turnout_regression(options: Multilevel, data: SurveyData, sample: Respondents) -> tuple[Design, Outcome]:
    answers = np.nan_to_num(np.column_stack([sample.turnout, 1 - sample.turnout]))
    overall, areas = _overall(answers, sample.weight), len(data.frame.areas)
    spread, error = swing_spread(overall), options.local_error_points / POINTS
    anchored, settings = np.zeros(areas, bool), options.settings
    area_error = error / sample_overlap(data.frame, sample)
    parts = [
        intercept(anchored),
        *area_terms(settings, data.predictors, np.full((areas, 2), np.nan), spread, area_error),
        *shortfall_terms(shortfalls(data.frame, sample), error * spread),
        *trait_terms(
            settings, {name: data.frame.traits[name] for name in sample.traits}, None, USUAL_EFFECTS // 8
        ),
    ]
    outcome = Outcome(
        sample=sample,
        answers=answers,
        fieldwork={},
        expected=np.tile(overall, (areas, 1)),
        swung=np.tile(overall, (areas, 1)),
        standing=1,
        choice_swings=(),
        swing=Scale(SWING, options.area_swing_points / POINTS, settings.swing_log_sd),
        swing_ratio=np.ones((areas, 2)),
        area_bias=area_error,
    )
    return Design(data.frame, parts, data.frame.count, anchored), outcome


def with_stayed_home(data: SurveyData) -> SurveyData:
    """Make staying home one of the past votes: whom a non-voter would have chosen is only a guess."""
    turnout, vote = data.past_traits.turnout, data.past_traits.vote
    if vote is None or turnout is None or turnout not in data.survey.traits:
        return data
    traits, answers = dict(data.frame.traits), dict(data.survey.traits)
    levels = traits[vote].levels
    traits[vote] = Coded(
        (*levels, "stayed home"), np.where(traits.pop(turnout).codes == 0, len(levels), traits[vote].codes)
    )
    answers[vote] = np.where(answers.pop(turnout) == 0, len(levels), answers[vote])
    return replace(
        data, frame=replace(data.frame, traits=traits), survey=replace(data.survey, traits=answers)
    )


def vote_regression(
    options: Multilevel, data: SurveyData, standing: Standing, voters: Float[np.ndarray, "cell"], adjust: bool
) -> tuple[Design, Outcome]:
    """`voters` is by cell. Unless told to `adjust` for the past vote, the regression leaves it out."""
    survey, frame, past_vote = data.survey, data.frame, data.past_traits.vote
    overlap, settings = sample_overlap(frame, survey), options.settings
    traits = {name: frame.traits[name] for name in survey.traits if adjust or name != past_vote}
    sample = replace(
        survey,
        traits={name: survey.traits[name] for name in traits},
        weight=survey.weight * _will_vote(survey.turnout, survey.vote != MISSING),
    )
    answers = (survey.vote[:, None] == np.arange(len(data.choices))).astype(float)
    anchored = data.previous.known
    likely = standing.swung * standing.chance + TINY
    # A regional party swings like one of the size that it has where its voters live.
    votes = np.bincount(frame.area.codes, voters)[:, None] * likely
    spread = swing_spread((votes * likely).sum(axis=0) / votes.sum(axis=0))

    error = options.local_error_points / POINTS
    pattern = np.where(anchored[:, None], np.sqrt(standing.previous * ~standing.entrant), np.nan)
    fieldwork = fieldwork_terms(settings, survey, spread)
    parts = [
        intercept(anchored),
        *area_terms(settings, data.predictors, pattern, spread, error / overlap),
        *(make_up_terms(settings, frame, spread) if anchored.any() else ()),
        *shortfall_terms(shortfalls(frame, sample), error * spread),
        *fieldwork,
    ]
    room = USUAL_EFFECTS // len(spread) - sum(term.basis.shape[1] for term in parts)
    parts += trait_terms(settings, traits, past_vote, room)

    period = np.where(survey.period.codes == MISSING, len(survey.period.levels) // 2, survey.period.codes)
    codes = {SOURCE: survey.source.codes, PERIOD: period}
    size = np.log(frame.adults)[:, None]
    outcome = Outcome(
        sample=sample,
        answers=answers,
        fieldwork={term.by[0]: codes[term.by[0]] for term in fieldwork},
        expected=standing.previous,
        swung=standing.swung,
        standing=standing.chance,
        choice_swings=tuple(
            Scale(f"{SWING} × {choice}", ratio, settings.choice_swing_log_sd, of_choice=True)
            for choice, ratio in zip(
                data.choices, np.where(data.is_sum, settings.remainder_area_swing, 1), strict=True
            )
            if len(data.choices) > 2
        ),
        swing=Scale(SWING, _expected_swing(data, options.area_swing_points / POINTS), settings.swing_log_sd),
        swing_ratio=np.where(np.isnan(data.previous.shares) | standing.entrant, settings.unanchored_swing, 1)
        * np.exp(settings.size_power * (size - size.mean())),
        area_bias=error / overlap * np.sqrt(area_shortfalls(frame, survey))[:, None],
    )
    return Design(frame, parts, voters, anchored), outcome


def _overall(answers: np.ndarray, weight: np.ndarray) -> np.ndarray:
    counts = weight @ answers + 0.5
    return counts / counts.sum()


def _will_vote(turnout: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """A blank is as likely to vote as the others who named a party."""
    stated = turnout[answered & ~np.isnan(turnout)]
    return np.where(np.isnan(turnout), stated.mean(), turnout) if stated.any() else np.ones(len(turnout))


def _expected_swing(data: SurveyData, usual: float) -> float:
    """Halfway between the usual swing of areas and their swing at the previous election.

    One calm election says little of the next, so it never lowers the figure.
    """
    change = 2 * (np.sqrt(data.previous.shares) - np.sqrt(data.previous.earlier))
    change = change[:, ~np.isnan(change).all(axis=0)]
    change = change[~np.isnan(change).any(axis=1)]
    if len(change) < FEWEST_AREAS_OF_HISTORY or change.shape[1] < 2:
        return usual
    measured = (change.var(axis=0, ddof=1).sum() / (change.shape[1] - 1)) ** 0.5
    return float((usual * max(measured, usual)) ** 0.5)
