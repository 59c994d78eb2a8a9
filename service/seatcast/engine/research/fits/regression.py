"""Mitra's two regressions from statistics to parameters. Features are standardised, points in the unit cube."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from seatcast.engine.arrays import sampling
from seatcast.engine.arrays.devices import compiler_options, find_hardware

HALVINGS = 9
HIDDEN = (33, 38)
DROPOUT = 0.2
STEPS, BATCH, LEARNING_RATE = 3000, 64, 5e-3
Layers = list[tuple[Any, Any]]


def bisect(features: np.ndarray, points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Halve each parameter's interval, keeping the side on which a logistic regression puts the target."""
    from sklearn.linear_model import LogisticRegression

    estimates = []
    for values in points.T:
        low, high = 0.0, 1.0
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            above = values > middle
            if above.all() or not above.any():
                is_above = above[0]
            else:
                classifier = LogisticRegression(solver="newton-cholesky").fit(features, above)
                is_above = classifier.predict(target[None])[0]
            low, high = (middle, high) if is_above else (low, middle)
        estimates.append((low + high) / 2)
    return np.array(estimates)


def regress_by_network(features: np.ndarray, points: np.ndarray, target: np.ndarray, seed: int) -> np.ndarray:
    """Two dense SELU layers with dropout, trained by Adam on squared error."""
    rng = np.random.default_rng(seed)
    widths = (features.shape[1], *HIDDEN, points.shape[1])
    layers = [(rng.normal(0, ins**-0.5, (ins, outs)), np.zeros(outs)) for ins, outs in pairwise(widths)]
    mean, scale = points.mean(0), points.std(0)
    data = jax.tree.map(np.float32, (layers, features, (points - mean) / scale, target))
    return (mean + scale * np.asarray(_trainer()(*data, np.uint32(seed)))).clip(0, 1)


def _forward(layers: Layers, values: Any, key: Any = None) -> Any:
    """With a key, units drop out."""
    for depth, (weights, bias) in enumerate(layers[:-1]):
        values = jax.nn.selu(values @ weights + bias)
        if key is not None:
            values *= (sampling.uniform(key[depth], values.shape) > DROPOUT) / (1 - DROPOUT)
    return values @ layers[-1][0] + layers[-1][1]


@cache
def _trainer() -> Any:
    from numpyro.optim import Adam

    adam = Adam(lambda step: LEARNING_RATE * (1 - step / STEPS))

    def estimate(layers: Layers, features: Any, points: Any, target: Any, seed: Any) -> Any:
        def loss(layers: Layers, keys: Any) -> Any:
            rows = (sampling.uniform(keys[-1], (BATCH,)) * len(points)).astype(np.int32)
            return jnp.square(_forward(layers, features[rows], keys) - points[rows]).mean()

        def learn(state: Any, keys: Any) -> tuple[Any, None]:
            return adam.update(jax.grad(loss)(adam.get_params(state), keys), state), None

        keys = jax.random.split(jax.random.key(seed), (STEPS, len(layers)))
        return _forward(adam.get_params(jax.lax.scan(learn, adam.init(layers), keys)[0]), target)

    return jax.jit(estimate, compiler_options=compiler_options(find_hardware().streams[0]))
