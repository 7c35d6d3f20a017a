"""A fitted window model's word probabilities, given a topic and a context."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .pair_counts import PairCounts


@dataclass(frozen=True)
class Predictive:
    """p(w | k, c) is `(n_kcw + priors[w, k]) * inverses[c, k]`, all summed over the samples."""

    pairs: PairCounts
    priors: NDArray[np.float64]
    inverses: NDArray[np.float64]

    def mixture(self, context: int, topic_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each word's probability after one context, summed over topics with these weights."""
        weights = topic_weights * self.inverses[context]
        pairs = np.flatnonzero(self.pairs.contexts == context)
        probabilities = self.priors @ weights
        probabilities[self.pairs.words_of(pairs)] += self.pairs.rows(pairs, len(weights)) @ weights
        return probabilities
