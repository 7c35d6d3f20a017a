"""What a window model's fit leaves, and the word probabilities that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError, whole_number
from gpu_topics.models.grouping import Grouping
from gpu_topics.models.window.pair_counts import PairCounts
from gpu_topics.models.window.predictive import Predictive
from gpu_topics.models.window.settings import MOST_DOCUMENTS, WindowSettings
from gpu_topics.sampling.priors import LEAST_PRIOR, MOST_PRIOR, prior_values
from gpu_topics.sampling.sparse_counts import SparseCounts, Weights
from gpu_topics.sampling.topic_counts import Stored, TopicCounts
from gpu_topics.storage.arrow import offsets_from


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowEstimate(TopicCounts):
    """Adds what depends on word order. The flat prior has no `table_counts`."""

    gamma: NDArray[np.float64]
    strength: float
    lag_counts: NDArray[np.int64]
    table_counts: SparseCounts | None
    pairs: PairCounts
    min_pair_documents: int = 1  # pairs in fewer documents were left out
    fitted_documents: int = 0  # if given; `documents` has copies too

    def reordered(self, order: NDArray[np.int64]) -> Self:
        tables = self.table_counts and self.table_counts.reordered(order)
        return replace(
            super().reordered(order), table_counts=tables, pairs=self.pairs.reordered(order)
        )

    def grouped(self, grouping: Grouping) -> Self:
        """With the pairs of each topic's parts added up, to show them."""
        if grouping.is_plain:
            return self
        return replace(
            self._with_pair_table(grouping.table(self._pair_table())),
            alpha=grouping.summed(self.alpha),
            word_counts=grouping.table(self.word_counts),
            table_counts=self.table_counts and grouping.table(self.table_counts),
        )

    def divided(
        self, chosen: NDArray[np.bool_], by_word: NDArray[np.float64], by_row: Weights
    ) -> Self:
        """A pair goes to the topics that both of its words belong to."""
        topics, pairs = super().divided(chosen, by_word, by_row), self.pairs
        sizes = topics.shares[-by_word.shape[1] :]
        lifts = np.vstack([by_word / sizes.clip(1e-12), np.ones(len(sizes))])  # the start is last

        def by_pair(rows: NDArray[np.int64]) -> NDArray[np.float64]:
            return by_word[pairs.words_of(rows)] * lifts[pairs.contexts[rows]]

        tables = self.table_counts and self.table_counts.divided(chosen, by_word.__getitem__)
        pair_table = self._pair_table().divided(chosen, by_pair)
        return replace(topics._with_pair_table(pair_table), table_counts=tables)

    def on_words(self, places: NDArray[np.int64], size: int) -> Self:
        pairs, places_and_start = self.pairs, np.append(places, size)
        keys = np.repeat(places, pairs.word_pairs) * (size + 1) + places_and_start[pairs.contexts]
        tables = self.table_counts and self.table_counts.on_rows(places, size)
        moved = replace(super().on_words(places, size), table_counts=tables)
        return moved._with_pairs(keys, self._pair_table())

    def rescaled(self, samples: int) -> Self:
        factor, topics = samples / self.samples, super().rescaled(samples)
        lags = np.ceil(self.lag_counts * factor).astype(np.int64)
        scaled = replace(topics, table_counts=self.phi_counts.times(factor), lag_counts=lags)
        return scaled._with_pair_table(self._pair_table().times(factor))

    def plus(self, later: Self) -> Self:
        tables = self.phi_counts.widened(later.k) + later.phi_counts
        total = replace(
            super().plus(later),
            table_counts=tables,
            lag_counts=self.lag_counts + later.lag_counts,
            fitted_documents=(self.fitted_documents or self.documents) + later.documents,
        )
        cells = SparseCounts.stacked([self._pair_table().widened(later.k), later._pair_table()])
        return total._with_pairs(np.append(self.pairs.keys, later.pairs.keys), cells)

    def with_words(self, more: SparseCounts) -> Self:
        """A rare word's pairs are rare too, so each of its tokens is drawn from the base."""
        return replace(super().with_words(more), table_counts=self.phi_counts + more)

    @property
    def phi_counts(self) -> SparseCounts:
        assert self.table_counts is not None
        return self.table_counts

    def _with_pairs(self, keys: NDArray[np.int64], table: SparseCounts) -> Self:
        """From a row for each of these keys, which may repeat and come in any order."""
        distinct, places = np.unique(keys, return_inverse=True)
        words, contexts = np.divmod(distinct, self.vocabulary_size + 1)
        word_pairs = np.bincount(words, minlength=self.vocabulary_size).astype(np.uint32)
        contexts = contexts.astype(np.min_scalar_type(self.vocabulary_size))
        pairs = replace(self.pairs, word_pairs=word_pairs, contexts=contexts)
        return replace(self, pairs=pairs)._with_pair_table(table.on_rows(places, len(distinct)))

    def _pair_table(self) -> SparseCounts:
        """A row for each pair."""
        pairs = self.pairs
        offsets = offsets_from(pairs.sizes.astype(np.int64))
        return SparseCounts(offsets, pairs.topics.astype(np.uint16), pairs.counts, self.k)

    def _with_pair_table(self, table: SparseCounts) -> Self:
        sizes = np.diff(table.offsets).astype(np.uint16)
        pairs = replace(self.pairs, sizes=sizes, topics=table.columns, counts=table.counts)
        return replace(self, pairs=pairs)

    @cached_property
    def predictive(self) -> Predictive:
        samples, strength = self.samples, self.strength * self.samples
        priors = np.full((self.vocabulary_size, self.k), self.beta * samples)
        if self.table_counts is not None:
            priors += self.table_counts.dense()
        priors *= strength / priors.sum(axis=0)
        if self.min_pair_documents == 1:
            return Predictive.of_every_pair(self.pairs, priors, strength)
        return Predictive.of_common_pairs(self.pairs, priors, strength, self._uses(), self.shares)

    def _uses(self) -> NDArray[np.float64]:
        """About how often each context was used in each topic: as often as its word occurs there.

        The true counts are not stored. A rare word's counts by topic would match those of the
        word before it, and so give the pair away.
        """
        documents = self.fitted_documents or self.documents
        mean_lag = np.average(np.arange(len(self.gamma)) + 1, weights=self.lag_counts.astype(float))
        starts = documents * mean_lag * self.samples * self.shares
        return np.vstack([self.word_counts.dense(), starts])

    def top_pairs(self, n: int) -> list[list[tuple[int, int, float]]]:
        """Each topic's likeliest (context, word, share of its tokens), the start symbol aside."""
        best = np.zeros((3, 0), np.int64)  # rows of pair, topic and count
        least = np.zeros(self.k, np.int64)
        for cells in self.pairs.chunks():
            chosen = np.flatnonzero(cells.counts > least[cells.topics])
            chosen = chosen[self.pairs.contexts[cells.pairs[chosen]] < self.vocabulary_size]
            new = [part[chosen].astype(np.int64) for part in vars(cells).values()]
            best = np.hstack([best, new])
            best = best[:, np.lexsort((-best[2], best[1]))]
            ranks = np.arange(best.shape[1]) - np.searchsorted(best[1], best[1])
            least[best[1, ranks == n - 1]] = best[2, ranks == n - 1]
            best = best[:, ranks < n]
        pairs, topics, counts = best
        shares = counts / self.word_counts.column_totals()[topics]
        columns = self.pairs.contexts[pairs], self.pairs.words_of(pairs), shares
        return [
            list(zip(*(column[topics == topic].tolist() for column in columns), strict=True))
            for topic in range(self.k)
        ]

    def words_after(self, context: int, n: int) -> list[list[tuple[int, int, float]]]:
        """Each topic's likeliest (context, word, probability) after this one context."""
        table = self.predictive.after(context).T
        best = np.argsort(-table, axis=1, kind="stable")[:, :n].tolist()
        return [
            [(context, word, float(row[word])) for word in words]
            for row, words in zip(table, best, strict=True)
        ]

    def stored(self) -> Stored:
        header, arrays = super().stored()
        arrays |= {"gamma": self.gamma, "lag_counts": self.lag_counts} | self.pairs.stored()
        if self.table_counts is not None:
            arrays |= self.table_counts.stored("table")
        own = "strength", "min_pair_documents", "fitted_documents"
        return header | {name: getattr(self, name) for name in own}, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        topics, lag_counts = TopicCounts.restore(header, arrays), arrays["lag_counts"]
        k, size, strength = topics.k, topics.vocabulary_size, header["strength"]
        window = WindowSettings.resolve(k, len(arrays["gamma"])).window
        tables = SparseCounts.restore(arrays, "table", k) if "table_counts" in arrays else None
        if not (isinstance(strength, float) and LEAST_PRIOR <= strength <= MOST_PRIOR * size):
            raise InputError("its strength is out of range")
        if not (
            (lag_counts.dtype, lag_counts.shape) == (np.int64, (window,))
            and lag_counts.min() >= 0 < lag_counts.sum(dtype=np.float64) < 2**62
            and (tables is None or len(tables) == size)
        ):
            raise InputError("its lag or table counts do not match its settings")
        gamma = prior_values("gamma", arrays["gamma"], window)
        least = header.get("min_pair_documents", 1)  # format 1 has every pair
        least = whole_number("min_pair_documents", least, 1, MOST_DOCUMENTS)
        pairs = PairCounts.restore(arrays, size, k, least_pairs=int(least == 1))
        if (unused := topics.shares == 0).any() and unused[pairs.topics].any():
            raise InputError("it has pairs in a topic without words")
        own: dict[str, Any] = {"gamma": gamma, "strength": strength, "lag_counts": lag_counts}
        fitted, tokens = header.get("fitted_documents", 0), topics.word_counts.column_totals().sum()
        own["fitted_documents"] = whole_number("fitted_documents", fitted, 0, int(tokens))
        return cls(
            **vars(topics), **own, table_counts=tables, pairs=pairs, min_pair_documents=least
        )
