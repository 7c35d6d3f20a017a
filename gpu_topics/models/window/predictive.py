"""A word's probability given a topic and a context, from the pairs that a model keeps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.models.window.pair_counts import PairCounts

Floats = NDArray[np.float64]

# Where rare pairs were left out. The first two were chosen on validation text.
POOLED = 0.2  # of a count is dealt to all topics; more blurs the topic shares of new text
STRENGTH_LEFT = 0.25  # the tokens of the missing pairs do most of the prior's work
LEAST_MISSING = 0.05  # for each stored token; this keeps rows within what 32 bits hold finely


@dataclass(frozen=True)
class Predictive:
    """p(w | k, c) is `(rows[pair, k] + priors[w, k]) * inverses[c, k]`, as the kernel has it.

    Counts are sums over the samples. The kernel gives the base the same weight after every
    context, so where it should have more, `gains[c, k]` shrinks that context's rows instead.
    """

    pairs: PairCounts
    priors: Floats
    inverses: Floats
    largest: float  # no cell of `rows` is larger
    gains: Floats | None = None
    shares: Floats | None = None

    @classmethod
    def of_every_pair(cls, pairs: PairCounts, priors: Floats, strength: float) -> "Predictive":
        """Each column of `priors` adds up to `strength`."""
        totals = pairs.context_totals(priors.shape[1]) + strength
        return cls(pairs, priors, np.reciprocal(totals, out=totals), float(pairs.counts.max()))

    @classmethod
    def of_common_pairs(
        cls, pairs: PairCounts, priors: Floats, strength: float, uses: Floats, shares: Floats
    ) -> "Predictive":
        """The base also gets what the stored pairs leave of `uses[c, k]`, which is overwritten."""
        stored, totals = pairs.context_totals(len(shares)), uses.sum(axis=1)
        missing = _pool(uses, shares)
        missing *= (np.maximum(totals - stored.sum(axis=1), 0) / np.maximum(totals, 1))[:, None]
        np.maximum(missing, LEAST_MISSING * _pool(stored, shares), out=missing)
        missing += STRENGTH_LEFT * strength
        gains = np.divide(strength, missing, out=missing)
        stored *= gains
        largest = float(stored.max())
        stored += strength
        return cls(pairs, priors, np.reciprocal(stored, out=stored), largest, gains, shares)

    def rows(self, pairs: NDArray[np.int64]) -> Floats:
        rows = self.pairs.rows(pairs, self.priors.shape[1]).astype(np.float64)
        if self.gains is not None and self.shares is not None:
            rows = _pool(rows, self.shares)
            rows *= self.gains[self.pairs.contexts[pairs]]
        return rows

    def after(self, context: int) -> Floats:
        """A column for each topic: its words' probabilities after one context."""
        words, counts = self._seen_after(context)
        table = self.priors.copy()
        table[words] += counts
        return table * self.inverses[context]

    def mixture(self, context: int, topic_weights: Floats) -> Floats:
        """Each word's probability after one context, summed over topics with these weights."""
        weights = topic_weights * self.inverses[context]
        words, counts = self._seen_after(context)
        probabilities = self.priors @ weights
        probabilities[words] += counts @ weights
        return probabilities

    def _seen_after(self, context: int) -> tuple[NDArray[np.int64], Floats]:
        pairs = np.flatnonzero(self.pairs.contexts == context)
        return self.pairs.words_of(pairs), self.rows(pairs)


def _pool(counts: Floats, shares: Floats) -> Floats:
    """In place. A pair that is common in some topics is likelier than the base says in the rest."""
    pooled = np.outer(counts.sum(axis=1), POOLED * shares)
    counts *= 1 - POOLED
    counts += pooled
    return counts
