"""The regression in NumPyro, and its exact posterior by the No-U-Turn sampler."""

from dataclasses import fields, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import diagnostics, distributions
from numpyro.infer.hmc import hmc
from numpyro.infer.util import log_density

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.arrays.shapes import Array
from seatcast.engine.opinion.survey.multilevel.model import Diagnostics, Multilevel
from seatcast.engine.opinion.survey.multilevel.regression import (
    ConditionalNormal,
    EffectDraws,
    LaplaceFit,
    Quadratic,
    Regression,
)

STEPS_AT_ONCE = 10
TARGET_ACCEPTANCE = 0.85
DEEPEST_TREE = 6
MOST_KEPT_VALUES = 2 * 10**7


def model(regression: Regression) -> None:
    """Effects are non-centred: each is a standard normal times its prior standard deviation."""
    median, log_sd = regression.scale_priors
    scales = jnp.exp(numpyro.sample("log_scales", distributions.Normal(np.log(median), log_sd)))
    standard = distributions.Normal()
    coefficients = numpyro.sample("coefficients", standard.expand(regression.spread.shape))
    areas = numpyro.sample("areas", standard.expand(regression.offset.shape))

    effects = regression.lookup @ (coefficients * regression.coefficient_sd(scales))
    effects = effects.at[: len(areas)].add(regression.offset + areas * regression.area_sd(scales))
    logits = effects[regression.levels.T].sum(axis=0)
    # Weighted counts are not whole numbers, so the multinomial's log probability is written out.
    numpyro.factor("answers", (regression.counts * jax.nn.log_softmax(logits)).sum())


def sample(
    rng: np.random.Generator, options: Multilevel, start: LaplaceFit, draws: int, progress: Progress
) -> tuple[EffectDraws, Diagnostics]:
    regression, seed = start.regression, int(rng.integers(2**30))
    chains, warmup, samples = options.chains, options.warmup, options.samples
    arrays = {f.name: getattr(regression, f.name) for f in fields(regression) if f.name != "scales"}
    given = jax.device_put((arrays, start.quadratic, start.scales, start.scale_score[1] ** -0.5))

    def place(point: Array, arrays: dict[str, Any], *fast_fit: Any) -> tuple[Array, tuple[Array, ...]]:
        return _place(point, replace(regression, **arrays), *fast_fit)

    begin, step = hmc(potential_fn_gen=lambda *given: lambda point: place(point, *given)[0], algo="NUTS")
    # The space is close to a standard normal already, and estimating a mass matrix would only add noise.
    begin = partial(
        begin, target_accept_prob=TARGET_ACCEPTANCE, max_tree_depth=DEEPEST_TREE, adapt_mass_matrix=False
    )
    start_chain = jax.jit(lambda key, origin, given: begin(origin, warmup, model_args=given, rng_key=key))

    @jax.jit
    def advance(state: Any, given: Any) -> Any:
        """A short run, so that a job can report progress and be cancelled."""

        def one(state: Any, _: None) -> Any:
            state = step(state, given)
            return state, (place(state.z, *given)[1], state.diverging)

        return jax.lax.scan(one, state, length=STEPS_AT_ONCE)

    size = len(regression.scales) + regression.spread.size + regression.offset.size
    origins = np.random.default_rng(seed).standard_normal((chains, size), np.float32)
    thinning = -(-chains * samples * size // MOST_KEPT_VALUES)
    kept, divergences = [], 0
    for chain, origin in enumerate(origins):
        state = start_chain(jax.random.key(seed + chain), origin, given)
        for done in range(0, warmup + samples, STEPS_AT_ONCE):
            state, (drawn, diverged) = advance(state, given)
            position = done - warmup + np.arange(STEPS_AT_ONCE)
            sampled = (position >= 0) & (position < samples)
            kept.append([np.asarray(part)[sampled & (position % thinning == 0)] for part in drawn])
            divergences += int(np.asarray(diverged)[sampled].sum())
            progress((chain + done / (warmup + samples)) / chains)

    parts = [np.concatenate(part) for part in zip(*kept, strict=True)]
    by_chain = np.concatenate([part.reshape(chains, len(part) // chains, -1) for part in parts], axis=-1)
    moving = by_chain[..., by_chain.std(axis=(0, 1)) > 0]
    # An estimate of the effective size is negative where draws alternate, which is better than independence.
    sizes = diagnostics.effective_sample_size(moving)
    picks = np.arange(draws) * len(parts[0]) // draws
    return EffectDraws(*(np.moveaxis(part[picks], 0, -1) for part in parts)), Diagnostics(
        r_hat=float(diagnostics.split_gelman_rubin(moving).max()),
        effective_samples=float(sizes[sizes > 0].min(initial=len(parts[0]))),
        divergences=divergences,
    )


def _place(
    point: Array, regression: Regression, quadratic: Quadratic, fitted_scales: Array, scale_sd: Array
) -> tuple[Array, tuple[Array, ...]]:
    """The potential energy and the effects at a point of the sampler's space.

    The point is mapped through the fast fit for its own scales, which straightens the funnels that they make.
    With the map's Jacobian counted, the posterior is the model's exactly.
    """
    count, size = len(regression.scales), regression.spread.size
    log_scales = jnp.log(fitted_scales) + scale_sd * point[:count]
    normal = ConditionalNormal(regression, quadratic, jnp.exp(log_scales), jnp, jax.scipy.linalg)
    noise = point[count : count + size, None], point[count + size :].reshape(*regression.offset.shape, 1)
    coefficients, areas = (part[..., 0] for part in normal.colour(*noise))
    sites = {"log_scales": log_scales, "coefficients": coefficients, "areas": areas}
    energy = -log_density(model, (regression,), {}, sites)[0] - normal.log_volume()
    return energy, (coefficients * normal.sd, areas * normal.area_sd, normal.scales)
