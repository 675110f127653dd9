"""Fit the weights of the default pair method on simulated pairs, and report how they do on pairs held out.

python benchmarks/pairs/fit_weights.py CACHE_FOLDER [--pairs N] [--jobs N]

Empty the cache after changing the evidence or the mechanisms.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from joblib import Memory, Parallel, delayed
from mechanisms import example
from scipy.optimize import minimize_scalar
from scipy.special import expit

from unobserved.methods.pair.auto import decide
from unobserved.methods.pair.dependence import LEVEL, assess_dependence
from unobserved.methods.pair.evidence import Evidence, gather
from unobserved.methods.pair.rows import standardize
from unobserved.methods.pair.weighing import WEIGHTS_FILE, network, rescale
from unobserved.stats.entropy import shape_entropy

MEMBERS, HIDDEN, REGIMES = 6, 48, 8
STEPS, BATCH = 2000, 128
DECAY = 0.7
INPUT_NOISE = (
    0.6  # noise added to every input in training, so that no decision hangs on a fine detail of the simulations
)
# The chances of x -> y, y -> x and a common cause. In all other families x is the cause.
TARGETS = {"confounded": (0, 0, 1), "gaussian": (0.4, 0.4, 0.2)}


class Measured(NamedTuple):
    seed: int
    family: str
    p_value: float
    evidence: Evidence
    shapes: np.ndarray  # (2, 3): entropy, skew and log kurtosis of x and y, to check that they give little away


def gather_example(seed: int) -> Measured | None:
    x, y, family = example(seed)
    if not (x.std() and y.std()):
        return None
    x, y = standardize(x).values, standardize(y).values
    dependence = assess_dependence(x, y)
    shapes = np.array([[shape_entropy(values), np.mean(values**3), np.log(np.mean(values**4))] for values in (x, y)])
    return Measured(seed, family, dependence.p_value, gather(x, y, dependence.effective_rows, 0)[0][0], shapes)


def starting_weights(rng: np.random.Generator, contrasts: int, context: int) -> dict[str, np.ndarray]:
    shapes = {
        "from_context": (0.5 / context**0.5, context, HIDDEN),
        "from_contrasts": (0.5 / contrasts**0.5, contrasts, HIDDEN),
        "bias": (0, 1, HIDDEN),
        "to_regime": (HIDDEN**-0.5, HIDDEN, REGIMES),
        "regime_bias": (0, 1, REGIMES),
        "regime_weight": (0.01, REGIMES, contrasts),
        "usual_weight": (0, 1, contrasts),
        "to_confounding": (0.05, HIDDEN, 1),
        "confounding_bias": (0, 1, 1),
    }
    return {name: rng.normal(0, size, (MEMBERS, *shape)).astype(np.float32) for name, (size, *shape) in shapes.items()}


def loss(weights: dict, contrasts: jax.Array, context: jax.Array, targets: jax.Array) -> jax.Array:
    shares, confounding = network(weights, contrasts, context, jnp)
    forward, backward, common = jnp.moveaxis(targets, -1, 0)
    score, log_chance = shares.sum(-1), jax.nn.log_sigmoid
    direction = (forward + common / 10) * log_chance(score) + (backward + common / 10) * log_chance(-score)
    return -(direction + common * log_chance(confounding) + (1 - common) * log_chance(-confounding)).mean()


def train(contrasts: np.ndarray, context: np.ndarray, families: np.ndarray, steps: int = STEPS) -> dict:
    rng = np.random.default_rng(0)
    units = {
        "contrast_unit": np.maximum(np.median(np.abs(contrasts), 0), 0.2 * np.abs(contrasts).mean(0)),
        "context_centre": np.median(context, 0),
        "context_unit": context.std(0) + 1e-3,
    }
    inputs = jnp.hstack(rescale(units, contrasts, context))
    targets = jnp.array([TARGETS.get(family, (1, 0, 0)) for family in families])
    noises = jnp.array(rng.normal(0, INPUT_NOISE, (8192, inputs.shape[1])))
    optimizer = optax.adamw(optax.cosine_decay_schedule(4e-3, steps), weight_decay=DECAY)

    def step(carry: tuple, chosen: tuple) -> tuple:
        weights, state = carry
        batch = jnp.split(inputs[chosen[0]] + noises[chosen[1]], [contrasts.shape[1]], axis=-1)
        updates, state = optimizer.update(jax.grad(loss)(weights, *batch, targets[chosen[0]]), state, weights)
        return (optax.apply_updates(weights, updates), state), None

    start = starting_weights(rng, contrasts.shape[1], context.shape[1])
    chosen = tuple(rng.integers(len(pool), size=(steps, MEMBERS, BATCH)) for pool in (inputs, noises))
    (weights, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), chosen)
    return units | {name: np.asarray(values) for name, values in weights.items()}


def predict(weights: dict, contrasts: np.ndarray, context: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares, confounding = network(weights, *rescale(weights, contrasts, context))
    return shares.sum(-1).mean(0), expit(confounding.mean(0))


def report(pairs: list[Measured], scores: np.ndarray, confounding: np.ndarray, unseen: np.ndarray) -> None:
    families = np.array([pair.family for pair in pairs])
    verdicts, confidence = map(np.array, zip(*map(decide, scores, confounding, strict=True), strict=True))
    arrows, causal = np.isin(verdicts, ["x->y", "y->x"]), ~np.isin(families, list(TARGETS))
    print("family: pairs, right sign, right sign if never trained on, arrow, arrow right, called confounded")
    for name, own in [(family, families == family) for family in np.unique(families)] + [("all causal", causal)]:
        right = (verdicts[own] == "x->y").sum() / max(arrows[own].sum(), 1)
        shares = scores[own] > 0, unseen[own] > 0, arrows[own], right, verdicts[own] == "confounded"
        print(f"{name}: {own.sum()},", ", ".join(f"{np.mean(share):.2f}" for share in shares))
    right = np.where(verdicts == "confounded", families == "confounded", causal & (scores > 0))
    for low, high in [(0, 0.5), (0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 1.01)]:
        own = (low <= confidence) & (confidence < high) & (families != "gaussian")
        print(f"confidence from {low}: {own.sum()}, mean {confidence[own].mean():.2f}, right {right[own].mean():.2f}")
    shapes = np.array([pair.shapes[0] - pair.shapes[1] for pair in pairs])[causal]
    print("the cause has the larger entropy, skew, kurtosis:", (shapes > 0).mean(0).round(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--pairs", type=int, default=9000)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    cached = delayed(Memory(arguments.cache, verbose=0).cache(gather_example))
    pairs = Parallel(arguments.jobs)(map(cached, range(arguments.pairs)))
    pairs = [pair for pair in pairs if pair and pair.p_value <= LEVEL]
    names = list(pairs[0].evidence.forward)
    contrasts, context = map(np.array, zip(*(pair.evidence.features(names) for pair in pairs), strict=True))
    families = np.array([pair.family for pair in pairs])

    # Real data come from none of these families. So the odds are tempered to suit families that training never saw.
    kinds, unseen = [kind for kind in np.unique(families) if kind not in TARGETS], np.zeros(len(pairs))
    for part in range(4):
        out = np.isin(families, kinds[part::4])
        unseen[out] = predict(train(contrasts[~out], context[~out], families[~out]), contrasts[out], context[out])[0]
    unseen_scores = unseen[np.isin(families, kinds)]
    temperature = minimize_scalar(lambda t: np.logaddexp(0, -unseen_scores / t).mean(), bounds=(0.3, 5)).x
    print(f"temperature {temperature:.2f}")

    held = np.array([pair.seed % 5 == 0 for pair in pairs])
    weights = train(contrasts[~held], context[~held], families[~held])
    scores, confounding = predict(weights, contrasts[held], context[held])
    report([pair for pair in pairs if pair.seed % 5 == 0], scores / temperature, confounding, unseen[held])
    np.savez_compressed(WEIGHTS_FILE, **train(contrasts, context, families), names=names, temperature=temperature)


if __name__ == "__main__":
    main()
