"""The variational auto-encoder of CANM (Cai et al. 2019), as a batch of fits that train side by side.

Every array that reaches JAX has a fixed shape, whatever the number of rows, so that nothing compiles twice.
"""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

MOST_NOISES = 5
BATCH_ROWS = 128
BLOCK_STEPS = 32  # batches sent at once

# The authors' layers. Fits with fewer latent noises mask the rest.
_LAYERS = {
    "trunk": (2, 20),
    "mean": (20, 12, 7, MOST_NOISES),
    "log_variance": (20, 12, 7, MOST_NOISES),
    "decoder": (1 + MOST_NOISES, 10, 7, 5, 1),
}
_LEARNING_RATE = 0.01
_ADAM = optax.scale_by_adam()
_SMALLEST_NOISE = 0.01  # without a floor, tied values would give an endless likelihood

Weights = dict[str, Any]


def initial_weights(rng: np.random.Generator, fits: int) -> Weights:
    """Each layer is (matrix, bias), with the fits along the first axis."""

    def layer(inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
        matrix = rng.uniform(-1, 1, (fits, outputs, inputs)) * math.sqrt(3 / inputs)
        return matrix.astype(np.float32), rng.uniform(0, 0.3, (fits, outputs, 1)).astype(np.float32)

    weights: Weights = {name: list(map(layer, sizes[:-1], sizes[1:])) for name, sizes in _LAYERS.items()}
    return weights | {"log_noise": np.full(fits, math.log(0.5), np.float32)}


@jax.jit
def initial_state(weights: Weights) -> Any:
    return jax.vmap(_ADAM.init)(weights)


def _perceptron(layers: list[tuple[jax.Array, jax.Array]], values: jax.Array) -> jax.Array:
    for matrix, bias in layers[:-1]:
        values = jax.nn.relu(matrix @ values + bias)
    return layers[-1][0] @ values + layers[-1][1]


def _encode(weights: Weights, pair: jax.Array, active: jax.Array) -> tuple[jax.Array, jax.Array]:
    trunk = jax.nn.relu(_perceptron(weights["trunk"], pair))
    mean, log_variance = _perceptron(weights["mean"], trunk), _perceptron(weights["log_variance"], trunk)
    return active[:, None] * mean, active[:, None] * jnp.clip(log_variance, -15, 5)


def _decode(weights: Weights, cause: jax.Array, noises: jax.Array) -> jax.Array:
    return _perceptron(weights["decoder"], jnp.concatenate([cause[None], noises]))[0]


def noise_size(weights: Weights) -> jax.Array:
    return jnp.exp(weights["log_noise"]) + _SMALLEST_NOISE


def _bound(weights: Weights, pair: jax.Array, active: jax.Array, draws: jax.Array) -> jax.Array:
    """E log p(effect - f(cause, n)) - KL(q(n | cause, effect) || N(0, I)) for each row, from one draw of n."""
    mean, log_variance = _encode(weights, pair, active)
    spread = jnp.exp(log_variance / 2)
    noise = noise_size(weights)
    misses = (pair[1] - _decode(weights, pair[0], mean + active[:, None] * spread * draws)) / noise
    divergence = jnp.sum(mean**2 + spread**2 - 1 - log_variance, axis=0) / 2
    return -(misses**2) / 2 - jnp.log(noise) - math.log(2 * math.pi) / 2 - divergence


def _oriented(pair: jax.Array, backward: jax.Array) -> jax.Array:
    return jnp.where(backward, pair[::-1], pair)


@jax.jit
def train_block(
    weights: Weights, state: Any, active: Any, backward: Any, steps: tuple
) -> tuple[Weights, Any, jax.Array]:
    """Run Adam, and return each step's bounds too. A step is a batch, Gaussian draws and a factor on the rate."""

    def update(own: Weights, moments: Any, mask: jax.Array, flip: jax.Array, step: tuple) -> tuple:
        batch, draws, pace = step
        bound, slope = jax.value_and_grad(lambda at: _bound(at, _oriented(batch, flip), mask, draws).mean())(own)
        heading, moments = _ADAM.update(slope, moments)
        return jax.tree.map(lambda part, move: part + _LEARNING_RATE * pace * move, own, heading), moments, bound

    def advance(carry: tuple, step: tuple) -> tuple[tuple, jax.Array]:
        own, moments, bounds = jax.vmap(update, (0, 0, 0, 0, None))(carry[0], carry[1], active, backward, step)
        return (own, moments), bounds

    carried, history = jax.lax.scan(advance, (weights, state), steps)
    return carried[0], carried[1], history


@jax.jit
@partial(jax.vmap, in_axes=(0, 0, 0, None, None))
def infer_block(weights: Weights, active: Any, backward: Any, rows: Any, draws: Any) -> tuple[jax.Array, ...]:
    """For each row: the bound, the posterior mean of the noises, the effect rebuilt from it, and one drawn afresh."""
    pair = _oriented(rows, backward)
    mean, _ = _encode(weights, pair, active)
    rebuilt, drawn = (_decode(weights, pair[0], noises) for noises in (mean, active[:, None] * draws))
    return _bound(weights, pair, active, draws), mean, rebuilt, drawn
