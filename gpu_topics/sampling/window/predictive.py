"""A fitted window model's word probabilities, given a topic and a context."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.sampling.window.pair_counts import PairCounts


@dataclass(frozen=True)
class Predictive:
    """p(w | k, c) is `(n_kcw + priors[w, k]) * inverses[c, k]`, all summed over the samples."""

    pairs: PairCounts
    priors: NDArray[np.float64]
    inverses: NDArray[np.float64]

    def after(self, context: int) -> NDArray[np.float64]:
        """A column for each topic: its words' probabilities after one context."""
        words, counts = self._seen_after(context)
        table = self.priors.copy()
        table[words] += counts
        return table * self.inverses[context]

    def mixture(self, context: int, topic_weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each word's probability after one context, summed over topics with these weights."""
        weights = topic_weights * self.inverses[context]
        words, counts = self._seen_after(context)
        probabilities = self.priors @ weights
        probabilities[words] += counts @ weights
        return probabilities

    def _seen_after(self, context: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
        pairs = np.flatnonzero(self.pairs.contexts == context)
        return self.pairs.words_of(pairs), self.pairs.rows(pairs, self.priors.shape[1])
