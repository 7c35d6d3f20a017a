"""What every fit leaves: its priors, and its topics' counts summed over the kept samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import whole_number
from gpu_topics.sampling.document_prior import DocumentPrior, restore_prior
from gpu_topics.sampling.priors import (
    LEAST_PRIOR,
    MOST_PRIOR,
    check_topic_count,
    topic_prior,
    word_prior,
)
from gpu_topics.sampling.schedule import MAX_SWEEPS
from gpu_topics.sampling.sparse_counts import SparseCounts, Weights

# The longest list of words, phrases or pairs that a model keeps ready for each topic.
STORED_TERMS = 30

Stored = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # a JSON header, and arrays


@dataclass(frozen=True, eq=False, kw_only=True)
class TopicCounts:
    """On no device. A model that needs more than these has a subclass, called its estimate."""

    alpha: NDArray[np.float64]
    beta: float
    samples: int
    word_counts: SparseCounts
    document_counts: SparseCounts
    prior: DocumentPrior | None = None  # if documents have their own
    origins: Sequence[int] = ()  # the number that each topic had during the fit; not stored

    @property
    def k(self) -> int:
        return len(self.alpha)

    @property
    def vocabulary_size(self) -> int:
        return len(self.word_counts)

    @property
    def rows(self) -> int:
        return len(self.document_counts)

    @property
    def documents(self) -> int:
        """The rows that have shares."""
        return int(np.count_nonzero(np.diff(self.document_counts.offsets)))

    @property
    def shares(self) -> NDArray[np.float64]:
        """Each topic's share of the training tokens."""
        totals = self.word_counts.column_totals()
        return totals / totals.sum()

    def by_falling_share(self) -> Self:
        return self.reordered(np.argsort(-self.shares, kind="stable"))

    def reordered(self, order: NDArray[np.int64]) -> Self:
        """With topic `order[i]` as topic `i`."""
        return replace(
            self,
            alpha=self.alpha[order],
            prior=self.prior and self.prior.taken(order),
            origins=order.tolist(),
            word_counts=self.word_counts.reordered(order),
            document_counts=self.document_counts.reordered(order),
        )

    def regrouped(self, groups: NDArray[np.int64], k: int) -> "TopicCounts":
        """With topic `i` added into topic `groups[i]`, of `k`."""
        return TopicCounts(
            alpha=np.bincount(groups, self.alpha, k).astype(np.float64),
            beta=self.beta,
            samples=self.samples,
            word_counts=self.word_counts.regrouped(groups, k),
            document_counts=self.document_counts.regrouped(groups, k),
            prior=self.prior and self.prior.regrouped(groups, k, self.alpha),
        )

    def divided(
        self, chosen: NDArray[np.bool_], by_word: NDArray[np.float64], by_row: Weights
    ) -> Self:
        """Without the chosen topics, whose counts are shared among new ones after the others.

        `by_word` has a row of proportions for each word.
        """
        words = self.word_counts.divided(chosen, by_word.__getitem__)
        kept, prior = int((~chosen).sum()), self.prior
        sizes = words.column_totals()[kept:]
        fractions = np.append(np.ones(kept), sizes / sizes.sum())
        groups = np.where(chosen, kept, np.cumsum(~chosen) - 1)
        columns = np.minimum(np.arange(words.width), kept)
        if prior and chosen.sum() > 1:
            prior = prior.regrouped(groups, kept + 1, self.alpha)
        elif prior:
            prior = prior.taken(np.argsort(groups))
        return replace(
            self,
            alpha=(np.bincount(groups, self.alpha)[columns] * fractions).clip(
                LEAST_PRIOR, MOST_PRIOR
            ),
            word_counts=words,
            document_counts=self.document_counts.divided(chosen, by_row),
            prior=prior and prior.taken(columns, fractions),
        )

    def on_words(self, places: NDArray[np.int64], size: int) -> Self:
        """With word `i` as word `places[i]`, of `size`."""
        return replace(self, word_counts=self.word_counts.on_rows(places, size))

    def rescaled(self, samples: int) -> Self:
        """As if it were summed over this many samples."""
        words, rows = (
            t.times(samples / self.samples) for t in (self.word_counts, self.document_counts)
        )
        return replace(self, samples=samples, word_counts=words, document_counts=rows)

    def plus(self, later: Self) -> Self:
        """With the word counts of a later chain added. All else that it has takes over.

        That chain kept as many samples, and may have had more topics.
        """
        own = {field.name: getattr(later, field.name) for field in fields(TopicCounts)}
        own["word_counts"] = self.word_counts.widened(later.k) + later.word_counts
        return replace(self, **own)

    def with_words(self, more: SparseCounts) -> Self:
        """With the counts of some rare words added."""
        return replace(self, word_counts=self.word_counts + more)

    @property
    def phi_counts(self) -> SparseCounts:
        """The counts from which the sampler makes the topics' word probabilities."""
        return self.word_counts

    @staticmethod
    def side_by_side(parts: Sequence["TopicCounts"]) -> "TopicCounts":
        """The topics of several fits as one, without their documents."""
        from scipy.sparse import hstack

        words = SparseCounts.of(hstack([part.word_counts.matrix() for part in parts]))
        return TopicCounts.of_words(words, sum(part.samples for part in parts))

    @staticmethod
    def of_words(words: SparseCounts, samples: int) -> "TopicCounts":
        """With the usual priors and no documents: enough for a chain to start from."""
        alpha, beta = topic_prior(None, words.width), word_prior(None)
        return TopicCounts(
            alpha=alpha,
            beta=beta,
            samples=samples,
            word_counts=words,
            document_counts=words.between(0, 0),
        )

    def word_topic(self) -> NDArray[np.float64]:
        """A column for each topic: its words' probabilities."""
        phi = self.word_counts.dense()
        phi += self.beta * self.samples
        phi /= phi.sum(axis=0)
        return phi

    def expected_words(self, tokens: NDArray[np.float64]) -> NDArray[np.float64]:
        """`word_topic() @ tokens`, without the memory for that table."""
        table, prior = self.word_counts, self.beta * self.samples
        per_count = tokens / (table.column_totals() + prior * len(table))
        seen = np.bincount(table.rows(), table.counts * per_count[table.columns], len(table))
        return seen + prior * per_count.sum()

    def topic_word(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.word_topic().T)

    def top_words(self, n: int) -> list[NDArray[np.int64]]:
        """Each topic's likeliest words, of those that it was ever given."""
        return self._by_topic(self.word_counts.rows(), n)

    def top_probabilities(self, n: int) -> list[NDArray[np.float64]]:
        """The cells of `topic_word` for `top_words(n)`, without the memory for the whole."""
        table, prior = self.word_counts, self.beta * self.samples
        totals = table.column_totals() + prior * len(table)
        return self._by_topic((table.counts + prior) / totals[table.columns], n)

    def _by_topic(self, values: NDArray[Any], n: int) -> list[NDArray[Any]]:
        """From a value for each cell of `word_counts`, those of each topic's `n` largest."""
        table = self.word_counts
        ends = np.cumsum(np.bincount(table.columns, minlength=self.k))
        lists = []
        for cells in np.split(np.argsort(table.columns, kind="stable"), ends[:-1]):
            keys = -table.counts[cells].astype(np.int64)
            best = np.flatnonzero(keys <= (np.partition(keys, n)[n] if n < len(keys) else 0))
            lists.append(values[cells[best[np.argsort(keys[best], kind="stable")[:n]]]])
        return lists

    def alphas(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        """The training documents' priors: a row for each, or one for all."""
        return self.prior[first:last].alphas(self.alpha) if self.prior else self.alpha

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        """Shares of the training documents, NaN for empty ones."""
        counts = self.document_counts.dense(first, last)
        theta = posterior_means(counts, self.samples, self.alphas(first, last))
        by_prior = self.prior[first:last].stands_in() if self.prior else False
        theta[~(counts.any(axis=1) | by_prior)] = np.nan
        return theta

    def stored(self) -> Stored:
        counts = self.word_counts.stored("word") | self.document_counts.stored("document")
        counts |= self.prior.stored() if self.prior else {}
        return {"beta": self.beta, "samples": self.samples}, {"alpha": self.alpha, **counts}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> "TopicCounts":
        """Check and rebuild what `stored` gave."""
        k = check_topic_count(len(arrays["alpha"]))
        document_counts = SparseCounts.restore(arrays, "document", k)
        return TopicCounts(
            alpha=topic_prior(arrays["alpha"], k),
            beta=word_prior(header["beta"]),
            samples=whole_number("samples", header["samples"], 1, MAX_SWEEPS),
            word_counts=SparseCounts.restore(arrays, "word", k),
            document_counts=document_counts,
            prior=restore_prior(arrays, k, len(document_counts)),
        )


def posterior_means(
    counts: NDArray[Any], samples: int, prior: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each row's proportions from its counts summed over samples; the prior's for an empty row."""
    means = counts / samples + prior
    means /= means.sum(axis=1, keepdims=True)
    return means
