"""The settings that all sampled models share: their defaults and their limits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.errors import InputError, whole_number

MAX_TOPICS = 8192  # a document's counts and weights fill the smallest GPU's shared memory
LEAST_PRIOR, MOST_PRIOR = 1e-6, 1e6


def check_topic_count(k: Any) -> int:
    return whole_number("k", k, 1, MAX_TOPICS)


def check_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**64 - 1)


def topic_prior(alpha: Any, k: int) -> NDArray[np.float64]:
    return prior_values("alpha", defaults.ALPHA if alpha is None else alpha, k)


def word_prior(beta: Any) -> float:
    return float(prior_values("beta", defaults.BETAS[0] if beta is None else beta, 1)[0])


def prior_values(name: str, given: Any, size: int) -> NDArray[np.float64]:
    """`size` Dirichlet parameters, from one number or from that many."""
    try:
        values = np.broadcast_to(np.asarray(given, np.float64), (size,)).copy()
    except (TypeError, ValueError):
        wanted = "one number" + f" or {size} numbers" * (size > 1)
        raise InputError(f"{name} must be {wanted}, not {given!r}.") from None
    inside = (values >= LEAST_PRIOR) & (values <= MOST_PRIOR)
    if not inside.all():
        raise InputError(
            f"{name} must be from {LEAST_PRIOR:g} to {MOST_PRIOR:g}, not {values[~inside][0]:g}."
        )
    return values
