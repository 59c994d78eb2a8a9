"""Beta draws around a prediction, with a given variance.

The prediction error of a 0 or 1 is close to the most that a Beta can have, so shapes near zero are the rule.
Their draws underflow unless they are made in log space.
"""

import numpy as np

from seatcast.engine.opinion.survey.forest.prediction import Prediction

LEAST_MEAN = 1e-5
MOST_VARIANCE = 0.999
"""As a share of mean × (1 − mean), which only a Beta of zero concentration reaches."""
MOST_CONCENTRATION = 1e6
# Smaller blocks suit the cache better, but leave threads waiting for the interpreter.
VALUES_AT_ONCE = 2**18
# Smaller values count for nothing, and arithmetic on subnormal numbers is slow.
LEAST_LOG = -30


def draw_shares(rng: np.random.Generator, prediction: Prediction, draws: int) -> np.ndarray:
    """By group, choice and draw: independent Betas, scaled to add up to 1 over the choices."""
    shapes = _shapes(prediction)
    shares = np.empty((*prediction.mean.shape, draws), np.float32)
    step = max(VALUES_AT_ONCE // shares[0].size, 1)
    for first in range(0, len(shares), step):
        logs = _log_beta(rng, shapes[:, first : first + step], draws)
        logs -= logs.max(axis=1, keepdims=True)
        values = np.exp(np.maximum(logs, LEAST_LOG, out=logs), out=logs)
        np.divide(values, values.sum(axis=1, keepdims=True), out=shares[first : first + step])
    return shares


def draw_rates(rng: np.random.Generator, prediction: Prediction, draws: int) -> np.ndarray:
    """By group and draw."""
    shapes = _shapes(prediction)
    step = max(VALUES_AT_ONCE // draws, 1)
    blocks = (
        _log_beta(rng, shapes[:, first : first + step], draws) for first in range(0, shapes.shape[1], step)
    )
    return np.concatenate([np.exp(np.maximum(logs, LEAST_LOG)) for logs in blocks])


def _shapes(prediction: Prediction) -> np.ndarray:
    """The two shapes, along a new first axis."""
    mean = prediction.mean.astype(float).clip(LEAST_MEAN, 1 - LEAST_MEAN)
    limit = mean * (1 - mean)
    concentration = limit / prediction.error.clip(limit / MOST_CONCENTRATION, MOST_VARIANCE * limit) - 1
    return np.stack([mean, 1 - mean]) * concentration


def _log_beta(rng: np.random.Generator, shapes: np.ndarray, draws: int) -> np.ndarray:
    """Jöhnk's method, which takes two uniforms and seldom rejects small shapes; gammas replace what it does."""
    words = rng.bit_generator.random_raw(shapes[0].size * draws).view(np.uint32)
    logs = ((words >> 8) | 1).view(np.int32).astype(np.float32).reshape(*shapes.shape, draws)
    logs *= np.float32(2.0**-24)
    np.log(logs, out=logs)
    logs /= shapes.astype(np.float32)[..., None]
    larger = np.maximum(*logs)
    rest = np.log(1 + np.exp(np.maximum(np.minimum(*logs) - larger, LEAST_LOG)))
    betas = logs[0] - larger - rest

    rejected = np.flatnonzero(larger + rest > 0)
    again = shapes.reshape(2, -1)[:, rejected // draws]
    gammas = np.log(rng.standard_gamma(again + 1)) - rng.standard_exponential(again.shape) / again
    betas.flat[rejected] = gammas[0] - np.logaddexp(*gammas)
    return betas
