"""The regression in NumPyro, and its exact posterior by the No-U-Turn sampler."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import diagnostics, distributions
from numpyro.infer.hmc import hmc
from numpyro.infer.util import log_density

from seatcast.engine.opinion.multilevel.laplace import Normal, Whitening
from seatcast.engine.opinion.multilevel.regression import Diagnostics, Posterior, Regression
from seatcast.engine.stages import Progress

if TYPE_CHECKING:
    from jaxtyping import Array

STEPS_AT_ONCE = 25
TARGET_ACCEPTANCE = 0.9
DEEPEST_TREE = 8
MOST_KEPT_VALUES = 2 * 10**7


def model(regression: Regression) -> None:
    """Effects are non-centred: each is a standard normal times its prior standard deviation."""
    _, median, log_sd = map(np.array, zip(*regression.scales, strict=True))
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
    regression: Regression,
    start: Normal,
    chains: int,
    warmup: int,
    samples: int,
    seed: int,
    progress: Progress,
) -> tuple[Posterior, Diagnostics]:
    """The chains move where the fast fit is a standard normal, which spares them most of their steps."""
    arrays = {f.name: getattr(regression, f.name) for f in fields(regression) if f.name != "scales"}
    whitening = start.whitening()
    given = jax.device_put((arrays, whitening))

    def potential(arrays: dict[str, Any], whitening: Whitening) -> Callable[[Array], Array]:
        bound = replace(regression, **arrays)
        return lambda point: -log_density(model, (bound,), {}, _sites(bound, whitening, point))[0]

    kernel = _Kernel(potential, warmup)
    size = len(regression.scales) + regression.spread.size + regression.offset.size
    origins = np.random.default_rng(seed).standard_normal((chains, size), np.float32)
    thinning = -(-chains * samples * size // MOST_KEPT_VALUES)
    kept, divergences = [], 0
    for chain, origin in enumerate(origins):
        state, points, diverged = kernel.begin(jax.random.key(seed + chain), origin, given), [], []
        for done in range(0, warmup + samples, STEPS_AT_ONCE):
            state, (moved, diverging) = kernel.advance(state, given)
            step = done - warmup + np.arange(STEPS_AT_ONCE)
            heard = (step >= 0) & (step < samples)
            points.append(np.asarray(moved)[heard & (step % thinning == 0)])
            diverged.append(np.asarray(diverging)[heard])
            progress((chain + done / (warmup + samples)) / chains)
        kept.append(np.concatenate(points))
        divergences += int(np.concatenate(diverged).sum())

    def effects(point: np.ndarray) -> Posterior:
        sites = _sites(regression, whitening, point, np)
        scales = np.exp(sites["log_scales"])
        return Posterior(
            sites["coefficients"] * regression.coefficient_sd(scales),
            sites["areas"] * regression.area_sd(scales),
            scales,
        )

    posterior = Posterior(
        *(np.stack(part, axis=-1) for part in zip(*map(effects, np.concatenate(kept)), strict=True))
    )
    by_chain = np.concatenate([part.reshape(-1, chains, len(kept[0])) for part in posterior]).transpose(
        1, 2, 0
    )
    moving = by_chain[..., by_chain.std(axis=(0, 1)) > 0]
    return posterior, Diagnostics(
        r_hat=float(diagnostics.split_gelman_rubin(moving).max()),
        effective_samples=float(abs(diagnostics.effective_sample_size(moving)).min()),
        divergences=divergences,
    )


def _sites(regression: Regression, whitening: Whitening, point: Any, xp: Any = jnp) -> dict[str, Any]:
    """The model's latent values at a point of the sampler's space. The map's Jacobian is constant."""
    count, size = len(regression.scales), regression.spread.size
    shift = whitening.scale_sd * point[:count]
    scales = whitening.scales * xp.exp(shift)
    shared = whitening.shared_root @ point[count : count + size]
    local = (whitening.local_root @ point[count + size :].reshape(*regression.offset.shape, 1))[..., 0]
    centre = whitening.coefficients + whitening.coefficient_slope @ shift
    return {
        "log_scales": xp.log(scales),
        "coefficients": centre / (regression.coefficient_sd(scales) + 1e-12) + shared.reshape(centre.shape),
        "areas": (whitening.areas + whitening.area_slope @ shift) / regression.area_sd(scales)
        + local
        - whitening.response @ shared,
    }


class _Kernel:
    """NUTS in short compiled runs, so that a job can report progress and be cancelled."""

    def __init__(self, potential: Callable[..., Any], warmup: int) -> None:
        begin, step = hmc(potential_fn_gen=potential, algo="NUTS")
        options = {"target_accept_prob": TARGET_ACCEPTANCE, "max_tree_depth": DEEPEST_TREE, "step_size": 0.2}

        def advance(state: Any, given: Any) -> Any:
            def one(state: Any, _: None) -> Any:
                state = step(state, given)
                return state, (state.z, state.diverging)

            return jax.lax.scan(one, state, length=STEPS_AT_ONCE)

        self.begin = jax.jit(
            lambda key, origin, given: begin(origin, warmup, model_args=given, rng_key=key, **options)
        )
        self.advance = jax.jit(advance)
