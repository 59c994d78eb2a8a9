"""The errors that a survey's respondents share, which no number of them averages away. Both models use these.

    error = national[choice] z[choice] + local[area, choice] (√ρ z[zone, choice] + √(1 − ρ) e)
    share[area, choice] ∝ share × (1 + error / 3)³, which is about share × exp(error)

The factors z and e are standard normal, and ρ is `zone_part`. The logit of turnout errs in the same way, around the
previous turnout. Each model says how large `national` and `local` are. People who answer although few of their kind
do are the least typical of it, so both grow with the sample's skew on the traits that it can observe.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit, softmax

from seatcast.engine.arrays.shapes import Float
from seatcast.engine.factors.model import LEVEL, Factors, family
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.labels import MISSING
from seatcast.engine.opinion.survey.poststratify import TINY, GroupVotes, shift_shares, shift_turnout
from seatcast.engine.opinion.survey.samples import Respondents

BANK = 4000
BANK_VALUES = 2**24
SMALLEST_SHARE = 0.02
LEAST_OVERLAP = 0.1
CHANCE_ROWS = 5
# Opinion does not wander without bound: its variance levels off at that of this many weeks.
DRIFT_WEEKS = 8

National = Float[np.ndarray, "choice"]
Local = Float[np.ndarray, "area choice"]


def survey_factors(data: SurveyData, national: National, local: Local) -> Factors:
    """A unit is a choice in an area, and a cell is a choice in a zone. Areas in no zone share one."""
    zones = next(iter(data.predictors.groupings.values()), None)
    zone, part = (zones.codes + 1, data.settings.zone_part) if zones else (np.zeros(len(local), int), 0)
    choices, sd = len(national), local.ravel().astype(np.float32)
    cells = np.arange((zone.max() + 1) * choices)
    return Factors(
        cell=cells.reshape(-1, choices)[zone].ravel(),
        covariates={LEVEL: np.ones_like(sd), "local": sd},
        families=(
            family("survey nation", cells % choices, national[cells % choices], heavy_tails=False),
            family("survey zone", cells, part**0.5, covariate="local", heavy_tails=False),
        ),
        own=(1 - part) ** 0.5 * sd,
        size_sd=np.zeros((), np.float32),
    )


def draw_errors(
    rng: np.random.Generator, data: SurveyData, national: National, local: Local, draws: int
) -> Float[np.ndarray, "area choice draw"]:
    """In NumPy, as a bank is drawn once: compiling would take longer than drawing."""
    factors = survey_factors(data, national, local)
    drawn: list = [rng.standard_normal((each.count, draws), np.float32) for each in factors.families]
    errors = np.asarray(factors.shared(factors.effects(drawn)))
    if local.any():
        errors += factors.own[:, None] * rng.standard_normal(errors.shape, np.float32)
    return errors.reshape(*local.shape, draws)


def add_vote_error(
    rng: np.random.Generator, data: SurveyData, areas: GroupVotes, national: National, local: Local
) -> GroupVotes:
    """A bank of draws that cycles through the model's own, each with fresh errors. Means stay as they are."""
    shares, draws = areas.shares, areas.votes.shape[-1]
    cycle = np.arange(draws * max(min(BANK, BANK_VALUES // local.size) // draws, 1)) % draws
    moved = with_errors(rng, data, shares[..., cycle], national, local)
    return areas.with_rates(areas.turnout[:, cycle], shift_shares(moved, shares.mean(axis=-1)))


def with_errors(
    rng: np.random.Generator,
    data: SurveyData,
    shares: Float[np.ndarray, "area choice draw"],
    national: National,
    local: Local,
) -> Float[np.ndarray, "area choice draw"]:
    # Nearly a gamma (Wilson and Hilferty). Unlike a log-normal, it lets a small party fall to almost nothing.
    factors = np.maximum(1 + draw_errors(rng, data, national, local, shares.shape[-1]) / 3, 0.1) ** 3
    moved = (shares + TINY) * factors
    return moved / moved.sum(axis=1, keepdims=True)


def fieldwork_error(data: SurveyData, shared: float) -> National:
    """The size of what all pollsters can miss, and of what one does, which several sources average away."""
    parts = np.bincount(data.survey.source.codes) ** 0.5
    house = data.settings.house_effect * np.linalg.norm(parts) / parts.sum()
    return np.hypot(shared, house) * np.where(data.is_sum, data.settings.remainder_error, 1)


def campaign_drift(data: SurveyData) -> float:
    """The size of the usual change from the last interviews to election day."""
    return data.settings.campaign_drift * (data.weeks_ahead / (1 + data.weeks_ahead / DRIFT_WEEKS)) ** 0.5


def add_turnout_error(rng: np.random.Generator, data: SurveyData, areas: GroupVotes) -> GroupVotes:
    known, turnout = ~np.isnan(data.previous.turnout), areas.turnout
    sd = np.where(known[:, None], data.settings.turnout_error, data.settings.guessed_turnout_error)
    errors = draw_errors(rng, data, sd[known.argmax(), :1], sd[:, 1:], turnout.shape[-1])[:, 0]
    noisy = expit(logit(turnout.clip(1e-6, 1 - 1e-6)) + errors)
    return areas.with_rates(shift_turnout(noisy, turnout.mean(axis=-1)), areas.shares)


def swing_spread(shares: Float[np.ndarray, "*batch"]) -> Float[np.ndarray, "*batch"]:
    """What turns the size of a swing or an error into standard deviations of these shares' logs."""
    return np.maximum(shares, SMALLEST_SHARE) ** -0.5


def expected_turnout(data: SurveyData, claimed: Float[np.ndarray, "area"]) -> Float[np.ndarray, "area"]:
    """The previous turnout. Without one, the `claimed` turnout less what surveys add to it."""
    previous, odds = data.previous.turnout.clip(0.01, 0.99), logit(claimed.clip(1e-4, 1 - 1e-4))
    known, adults, settings = ~np.isnan(previous), data.frame.adults, data.settings
    if known.any():
        overstated = np.average((odds - logit(previous))[known], weights=adults[known])
    elif data.turnout_sample is None:
        overstated = 0
    else:
        grid = np.linspace(0, 10, 501)
        true = logit(np.average(expit(odds), weights=adults)) - grid
        distance = (true - logit(settings.usual_turnout)) / settings.turnout_spread
        overstated = softmax(-grid / settings.overstatement - distance**2 / 2) @ grid
    return np.where(known, previous, expit(odds - overstated))


def shortfalls(frame: Frame, sample: Respondents) -> dict[str, Float[np.ndarray, "level"]]:
    """How many times commoner it is in the frame than in the sample."""
    return {name: people / sampled for name, people, sampled in _margins(frame, sample)}


def area_shortfalls(frame: Frame, sample: Respondents) -> Float[np.ndarray, "area_or_none"]:
    """The same by area, and last 1, for respondents who gave none."""
    sampled = np.bincount(sample.area[sample.area != MISSING], minlength=len(frame.areas))
    due = sampled.sum() * frame.adults / frame.adults.sum()
    return np.append((due + CHANCE_ROWS) / (sampled + CHANCE_ROWS), 1)


def sample_overlap(frame: Frame, sample: Respondents) -> float:
    """The part of the population that the sample mirrors, on the trait where it does worst."""
    overlaps = [np.minimum(people, sampled).sum() for _, people, sampled in _margins(frame, sample)]
    return max(float(min(overlaps, default=1)), LEAST_OVERLAP)


def _margins(frame: Frame, sample: Respondents) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Counts are unweighted, since weights add nobody. A few made-up rows keep chance from passing for skew."""
    for name, codes in sample.traits.items():
        people = frame.shares_of(name)
        sampled = np.bincount(codes[codes != MISSING], minlength=len(people)) + 1.0
        yield name, people, sampled / sampled.sum()
