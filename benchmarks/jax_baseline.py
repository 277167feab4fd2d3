"""A hand-tuned simulator in JAX: one compiled scan in float32, unrolled over arms, with moments at every step."""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from workloads import Workload


def runs(work: Workload) -> bool:
    """JAX's beta sampler is slower than NumPy's, and a program unrolled over a thousand arms is too large."""
    return work.policy != "thompson" and len(work.means) <= 100


def compiled(work: Workload) -> Callable[[], Any]:
    """Gives what `numpy_baseline.simulate` does."""
    shape, arms = (work.agents, work.episodes), len(work.means)
    chances, numbers = (jnp.asarray(values).reshape(arms, 1, 1) for values in (work.means, range(arms)))

    def advance(carried: Any, inputs: Any) -> Any:
        counts, successes, scores = carried
        key, step = inputs
        luck, tie, *coin = jax.random.uniform(key, (2 + bool(work.epsilons), *shape))
        exploring = coin[0] < jnp.asarray(work.epsilons)[:, None] if coin else False
        if work.policy == "ucb":
            scores = jnp.where(counts > 0, scores + jnp.sqrt(2 * jnp.log(step) / counts), jnp.inf)
            scores = jax.lax.optimization_barrier(scores)  # or XLA computes them again for each use
        highest = reduce(jnp.maximum, scores)
        *seen, eligible = accumulate(((score == highest) | exploring).astype(jnp.int32) for score in scores)
        skipped = jnp.minimum((tie * eligible).astype(jnp.int32), eligible - 1)
        pulled = numbers == reduce(jnp.add, [(count <= skipped).astype(jnp.int32) for count in seen])
        counts, successes = counts + pulled, successes + (pulled & (luck < chances))
        estimates = successes / jnp.maximum(counts, 1)
        state = jnp.concatenate([estimates, reduce(jnp.add, successes)[None] / step])
        return (counts, successes, estimates), (state.mean(axis=-1), state.std(axis=-1))

    def episodes(key: Any) -> Any:
        inputs = jax.random.split(key, work.steps), jnp.arange(1.0, work.steps + 1)
        return jax.lax.scan(advance, tuple(jnp.zeros((3, arms, *shape))), inputs)[1]

    key = jax.random.key(1)
    program = jax.jit(episodes).lower(key).compile()
    return lambda: jax.block_until_ready(program(key))
