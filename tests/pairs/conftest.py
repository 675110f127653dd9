import numpy as np
import pytest

import unobserved
from unobserved import simulate


@pytest.fixture(scope="session")
def curved():
    """A cause and its effect, with additive noise."""
    dose, noise = np.random.default_rng(0).normal(size=(2, 600))
    return dose, np.tanh(2 * dose) + 0.25 * noise


@pytest.fixture(scope="session")
def folded():
    """A cascade through one mediator, which its second step folds."""
    rng = np.random.default_rng(1)
    cause = rng.uniform(-2, 2, 2000)
    mediator = np.sin(1.5 * cause) + 0.5 * rng.normal(size=2000)
    effect = np.tanh(3 * mediator) + 0.3 * mediator**2 + 0.2 * rng.normal(size=2000)
    return simulate.Cascade(cause, effect, mediator[:, None])


@pytest.fixture(scope="session")
def folded_answer(folded):
    return unobserved.direction(folded.cause, folded.effect)
