"""Proportions and probabilities of new documents, by a model's sweep with its topics fixed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.terms import Features
from gpu_topics.sampling.assignments import Assignments
from gpu_topics.sampling.pieces import Pieces
from gpu_topics.sampling.tables import padded, padded_width, row_chunks, zero_counts
from gpu_topics.sampling.topic_counts import TopicCounts

BURN_IN = 30
SAMPLES = 70

Floats = NDArray[np.float64]
# What is sampled, the topics first; and a sweep, given its key and whether it is in burn-in.
Chain = tuple[Sequence[Assignments], Callable[[int, bool], None]]
# The probabilities of tokens, given their places among all tokens and their documents' rows.
Scorer = Callable[[Array, Array], Array]


def word_weights(counts: TopicCounts, backend: Backend) -> tuple[Array, Array]:
    """A padded table and a padded row, whose product is `counts.word_topic()`."""
    table, k = counts.word_counts, counts.k
    weights = backend.empty((len(table), padded_width(k)), np.float32)
    weights[:, :k], weights[:, k:] = counts.beta, 0
    cells = backend.to_device(table.rows() * weights.shape[1] + table.columns)
    means = (table.counts / counts.samples + counts.beta).astype(np.float32)
    weights.reshape(-1)[cells] = backend.to_device(means)
    sizes = table.column_totals() / counts.samples + counts.beta * len(table)
    return weights, padded(backend, 1 / sizes)


def row_products(backend: Backend, left: Array, rows: Array, right: Array, others: Array) -> Array:
    """For each `i`, the product of the rows `left[rows[i]]` and `right[others[i]]`."""
    xp, step = backend.xp, max(1, backend.chunk_cells // 16 // left.shape[1])  # to stay in cache
    products = xp.empty(len(rows), np.float64)

    def fill(start: int) -> None:
        for first in range(start, min(start + 16 * step, len(rows)), step):
            part = slice(first, first + step)
            factors = left.take(rows[part], 0), right.take(others[part], 0)
            products[part] = xp.einsum("ij,ij->i", *factors)

    backend.map(fill, range(0, len(rows), 16 * step))
    return products


class Inference(ABC):
    """A fitted model on a device. Make it while the back end is active."""

    def __init__(self, estimate: TopicCounts, backend: Backend) -> None:
        self.estimate, self.backend = estimate, backend

    @abstractmethod
    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain: ...

    @abstractmethod
    def scorer(self, documents: Documents, proportions: Sequence[Array]) -> Scorer:
        """`proportions` has a padded table for each of the chain's assignments."""

    @abstractmethod
    def word_after(self, words: NDArray[np.int32], proportions: Sequence[Floats]) -> Floats:
        """Each word's probability after these, in a document with these proportions."""

    def batches(self, documents: Documents) -> Iterable[tuple[int, int]]:
        """The runs of documents that are sampled at once."""
        return row_chunks(self.backend, len(documents), self.estimate.k)

    def infer(self, documents: Documents, seed: int, features: Features | None = None) -> Floats:
        """Topic shares, NaN for an empty document. `features` are for the estimate's prior."""
        theta = np.empty((len(documents), self.estimate.k))
        with self.backend.active():
            for rows, part, own in self._parts(documents, features):
                theta[rows] = self.shares(part, seed, own)
        prior = self.estimate.prior and self.estimate.prior.on(features)
        theta[(documents.lengths == 0) & ~(prior.stands_in() if prior else np.False_)] = np.nan
        return theta

    def score(
        self, documents: Documents, seed: int, features: Features | None = None
    ) -> tuple[float, int]:
        """The log probability of each document's second half given its first, and their words."""
        total = 0.0
        with self.backend.active():
            for _, part, own in self._parts(documents, features):
                for probabilities in self._second_halves(part, seed, own):
                    total += float(self.backend.xp.log(probabilities).sum())
        return total, int((documents.lengths - documents.lengths // 2).sum())

    def next_word(self, beginning: Documents, seed: int) -> Floats:
        with self.backend.active():
            proportions = [table[0] for table in self.proportions(beginning, seed)]
        return self.word_after(beginning.words, proportions)

    def shares(self, documents: Documents, seed: int, features: Features | None) -> Floats:
        """The first of the `proportions`, which a model may have a quicker way to."""
        return self.proportions(documents, seed, features)[0]

    def proportions(
        self, documents: Documents, seed: int, features: Features | None = None
    ) -> list[Floats]:
        """Posterior means for each of the assignments; the prior's for an empty document."""
        pieces = Pieces(documents, self.backend, keyed_by_words=True)
        chain = self.start_chain(documents, pieces, derive_key(seed, "inference start"))
        return self.means_of(chain, seed, features)

    def means_of(
        self,
        chain: Chain,
        seed: int,
        features: Features | None,
        sweeps: tuple[int, int] | None = None,
    ) -> list[Floats]:
        """`sweeps` are those of burn-in and those that are averaged, if not the usual ones."""
        (sampled, sweep), (burn_in, samples) = chain, sweeps or (BURN_IN, SAMPLES)
        backend, pieces = self.backend, sampled[0].pieces
        if self.estimate.prior and features is not None:
            sampled[0].set_prior(self.estimate.alpha, self.estimate.prior.on(features))
        sums = [(own, zero_counts(backend, pieces.documents, own.size)) for own in sampled]
        for number in range(burn_in + samples):
            sweep(derive_key(seed, "inference", number), number < burn_in)
            for own, counts in sums if number >= burn_in else ():
                pieces.add_document_counts(own.values, counts)
        return [own.means(backend.to_host(counts), samples) for own, counts in sums]

    def _parts(
        self, documents: Documents, features: Features | None
    ) -> Iterator[tuple[slice, Documents, Features | None]]:
        for first, last in self.batches(documents):
            rows = slice(first, last)
            yield rows, documents.between(first, last), features and features[rows]

    def _second_halves(
        self, documents: Documents, seed: int, features: Features | None
    ) -> list[Array]:
        backend, given = self.backend, documents.lengths // 2
        proportions = self.proportions(documents.beginnings(given), seed, features)
        scorer = self.scorer(documents, [padded(backend, table) for table in proportions])
        tokens = backend.to_device(np.flatnonzero(~documents.in_beginning(given)))
        rows = backend.to_device(np.repeat(np.arange(len(documents)), documents.lengths - given))
        runs = [slice(*run) for run in row_chunks(backend, len(tokens), self.estimate.k)]
        return backend.map(lambda run: scorer(tokens[run], rows[run]), runs)
