"""The window model's own settings: their defaults and their limits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.errors import InputError, whole_number
from gpu_topics.sampling.priors import prior_values, topic_prior, word_prior

MAX_WINDOW = 32  # a warp has a thread for each lag
MAX_TOPICS = 4096  # three rows of floats fill the smallest GPU's shared memory
MOST_DOCUMENTS = 2**31 - 1  # that a pair can be asked to occur in
FIRST_GAMMA = 1.0
FIRST_STRENGTH = 100.0


@dataclass(frozen=True)
class WindowSettings:
    """Plain values, fit for JSON. With the backoff prior, None stands for learned."""

    window: int
    prior: str
    alpha: Any
    beta: float
    gamma: Any
    strength: float | None

    @classmethod
    def resolve(
        cls,
        k: int,
        window: int = defaults.WINDOW,
        prior: str = defaults.PRIORS[0],
        alpha: Any = None,
        beta: float | None = None,
        gamma: Any = None,
        strength: float | None = None,
    ) -> "WindowSettings":
        """The flat prior learns nothing: what is left out takes the paper's value."""
        whole_number("k, for a bigram or window model,", k, 1, MAX_TOPICS)
        window = whole_number("window", window, 1, MAX_WINDOW)
        if not isinstance(prior, str) or prior not in defaults.PRIORS:
            raise InputError(f"prior must be {' or '.join(defaults.PRIORS)}, not {prior!r}.")
        if prior == "flat":
            if strength is not None:
                raise InputError(
                    "The flat prior's strength is beta times the vocabulary's size, "
                    "so set beta or use the backoff prior."
                )
            alpha = 50 / k if alpha is None else alpha
            gamma = 1 / (50 * window + k) if gamma is None else gamma
        elif beta is None:
            beta = defaults.BACKOFF_BETA
        if strength is not None:
            strength = float(prior_values("strength", strength, 1)[0])
        alpha, gamma = _plain("alpha", alpha, k), _plain("gamma", gamma, window)
        return cls(window, prior, alpha, word_prior(beta), gamma, strength)

    @property
    def backs_off(self) -> bool:
        return self.prior == "backoff"

    def first_alpha(self, k: int) -> NDArray[np.float64]:
        return topic_prior(self.alpha, k)

    def first_gamma(self) -> NDArray[np.float64]:
        return prior_values("gamma", FIRST_GAMMA if self.gamma is None else self.gamma, self.window)

    def first_strength(self, vocabulary_size: int) -> float:
        return (self.strength or FIRST_STRENGTH) if self.backs_off else self.beta * vocabulary_size


def _plain(name: str, given: Any, size: int) -> Any:
    if given is None:
        return None
    prior_values(name, given, size)
    return np.asarray(given, np.float64).tolist()
