"""Documents' topic shares without the prior's pull, for averaging and regression.

A word says P(topic | word). Averaged over a document, that is its true shares times a known k x k
table of how far topics are taken for each other. Undoing the table leaves an estimate that is
noisy for one document, and may leave 0 to 1, but whose mean is right in any group of documents.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.analysis.regression import Floats
from gpu_topics.corpus.inputs import TextInput
from gpu_topics.models.base import Model, row_ranges
from gpu_topics.sampling.topic_counts import TopicCounts

RIDGE = 1e-3  # so that two topics with the same words can still be undone
# The weights of the three errors in `TopicError`, which were measured on planted topics.
LEAKAGE, SIZE, CORRECTION = 2.0, 10.0, 0.15
LEAST_KEPT = 0.02  # of the words, after a drop; rescaling by less would only magnify noise
TELLING = 0.1  # what a word weighs against the prior, beside one whose topic is known; measured
_HELD_BATCHES = 8
_MOST_ROWS = 2**17  # beyond these, a pass over the words takes no fewer topics

_remembered: "WeakKeyDictionary[Model, CorrectedShares]" = WeakKeyDictionary()


@dataclass(frozen=True)
class TopicError:
    """How far a figure is in doubt because the topics themselves were estimated.

    Words leak into a topic from those that set the documents apart, the topic's own size is
    uncertain, and so is the size of the correction.
    """

    shares: Floats
    noise: Floats  # the variance of each topic's overall share, were every token's topic known
    concentration: float  # 1 if each document has one topic, and near 0 if all are alike

    def variance(self, figures: Floats, uncorrected: Floats) -> Floats:
        """Each row has a mean share or a difference of shares for every topic."""
        shares, total = self.shares.clip(1e-9), figures.sum(axis=1, keepdims=True)
        apart = ((figures - total * shares) ** 2 / shares).sum(axis=1, keepdims=True)
        factor = total**2 + LEAKAGE * apart / self.concentration + SIZE * (figures / shares) ** 2
        return self.noise * factor + (CORRECTION * (figures - uncorrected)) ** 2


class CorrectedShares:
    """Of the training documents or of new ones. `used` marks the rows that have shares.

    The correction is made for the model's parts, so a dropped topic still absorbs its words.
    A document that is put whole into one group, or has no known word, keeps its plain shares.
    """

    def __init__(self, model: Model, new: TextInput | None = None) -> None:
        self.grouping, self._parts = model.grouping, model.parts.k
        if new is None:
            self.corpus, self._plain = model.corpus, model.row_parts.doc_topic
            self._documents = self.corpus.for_shares().documents()
        else:
            self.corpus = model.new_corpus(new)
            text = model.new_text(self.corpus)
            inferred, self._documents = model.part_shares_of(text), text.documents
            self._plain = lambda first=0, last=None: inferred[first:last]
        self.tokens = self._documents.lengths
        self._unmixing = None if model.one_topic_each else _Unmixing(model.parts)
        by_metadata = new is None and model.parts.prior and model.parts.prior.private
        self._pull = _Pull(model.row_parts, self.tokens) if by_metadata else None
        self._members, self._counts = self.grouping.summed(np.eye(self._parts)), model.estimate
        used, given = [], []
        for first, last in row_ranges(len(self.tokens), self._parts):
            plain = self._plain(first, last)
            used.append(~np.isnan(self.grouping.shares(plain)[:, 0]))
            uncorrected = used[-1] & ((self.tokens[first:last] == 0) | model.one_topic_each)
            rows = sparse.eye_array(last - first, format="csc")[:, uncorrected]
            given.append(rows @ sparse.csr_array(plain[uncorrected]))
        self.used, self._given = np.concatenate(used), sparse.vstack(given, "csr")
        self._held: Floats | None = None

    @classmethod
    def of(cls, model: Model, new: TextInput | None = None) -> "CorrectedShares":
        """A model's own are remembered while it lives, if they take little memory."""
        if new is not None:
            return cls(model, new)
        if (found := _remembered.get(model)) is None:
            found = cls(model)
            if len(list(row_ranges(len(found.used), found._parts))) <= _HELD_BATCHES:
                found._held = found._mixed(np.eye(found._parts))
                found._documents = found._documents.outline()
                _remembered[model] = found
        return found

    def plain_sums(self, weights: Any) -> Floats:
        """`weights @ doc_topic`, for sparse weights that are 0 in the rows not used."""
        weights, sums = weights.tocsc(), np.zeros((weights.shape[0], self.grouping.k))
        for first, last in row_ranges(len(self.used), self._parts):
            sums += weights[:, first:last] @ self.grouping.shares(self._plain(first, last))
        return sums

    def part_sums(self, weights: Any) -> Floats:
        """As `plain_sums`, of the corrected shares of the model's parts."""
        return np.hstack([weights @ block for block in self._columns(np.eye(self._parts))])

    def topic_columns(self, fitted: Callable[[Floats], Floats]) -> Iterator[Floats]:
        """The corrected shares of every row, a few topics at a time.

        After a drop a share is a ratio, which is made linear about what `fitted` expects of it.
        """
        blocks = self._columns(self._members)
        if not self.grouping.drops:
            yield from blocks
            return
        kept = self._mixed(self._members.sum(axis=1, keepdims=True))
        expected = fitted(kept).clip(LEAST_KEPT)
        for block in blocks:
            ratio = fitted(block) / expected
            yield ratio + (block - ratio * kept) / expected

    @cached_property
    def _error(self) -> TopicError:
        assert self._unmixing is not None
        counts, sizes = self._counts, self._unmixing.sizes
        squares = (self._members * (sizes[:, None] * self._unmixing.inverse @ self._members)).sum(0)
        sizes = sizes @ self._members
        noise = (squares - sizes).clip(0) / sizes.sum() ** 2
        table = counts.document_counts
        rows, cells = table.rows(), table.counts.astype(np.float64)
        own = np.bincount(table.columns, cells**2 / np.bincount(rows, cells)[rows], counts.k)
        purity = (own / table.column_totals().clip(1)).sum()
        return TopicError(counts.shares, noise, max((purity - 1) / max(counts.k - 1, 1), 0.01))

    def topic_variance(self, figures: Floats, uncorrected: Floats) -> Floats:
        """As `TopicError.variance`. Groups of whole documents are taken as they are."""
        if self._unmixing is None:
            return np.zeros_like(figures)
        return self._error.variance(figures, uncorrected)

    def _columns(self, mix: Floats) -> Iterator[Floats]:
        for first, last in row_ranges(mix.shape[1], min(max(len(self.used), 1), _MOST_ROWS)):
            yield self._mixed(mix[:, first:last])

    def _mixed(self, mix: Floats) -> Floats:
        """The corrected shares of the parts, times `mix`."""
        if self._held is not None:
            return self._held @ mix
        shares = self._given @ mix
        if self._unmixing is not None:
            weights = self._unmixing.weights(mix)
            length = int(self.tokens.sum()) // max(len(shares), 1) + 1
            for first, last in row_ranges(len(shares), max(length, self._parts)):
                part = self._documents.between(first, last)
                each = np.repeat(1 / part.lengths.clip(1), part.lengths)
                cells = each, part.words, part.offsets.astype(np.int32)
                frequencies = sparse.csr_array(cells, (len(part), len(weights)))
                shares[first:last] += frequencies @ weights
                if self._pull:
                    echo = self._pull.of(first, last) @ (self._unmixing.inverse @ mix)
                    shares[first:last] -= (frequencies @ self._unmixing.own_part)[:, None] * echo
        return shares


class _Pull:
    """How far the fit's covariates moved each row's tokens between topics.

    A rare word's counts come mostly from the row itself, so they echo that move. Left in, the
    echo would inflate differences in those very columns, even in one of random values.
    """

    def __init__(self, parts: TopicCounts, tokens: NDArray[np.int64]) -> None:
        self._alphas, self._tokens = parts.alphas, tokens
        runs = row_ranges(len(tokens), parts.k)
        self._usual = sum(self._means(*run).sum(axis=0) for run in runs) / len(tokens)

    def of(self, first: int, last: int) -> Floats:
        strength = self._alphas(first, last).sum(axis=1)
        weight = strength / (strength + TELLING * self._tokens[first:last])
        return weight[:, None] * (self._means(first, last) - self._usual)

    def _means(self, first: int, last: int) -> Floats:
        alphas = self._alphas(first, last)
        return alphas / alphas.sum(axis=1, keepdims=True)


class _Unmixing:
    """From the counts as they are: smoothing would blur the topics, and inflate differences."""

    def __init__(self, parts: TopicCounts) -> None:
        table = parts.word_counts
        totals, joint = table.column_totals(), np.zeros((parts.k, parts.k))
        uses = np.bincount(table.rows(), table.counts, len(table))
        for first, last in row_ranges(len(table), parts.k):
            block = table.dense(first, last) / np.sqrt(uses[first:last, None].clip(1))
            joint += block.T @ block
        confusion = (1 - RIDGE) * joint / totals.clip(1)[:, None]
        confusion[np.diag_indices(parts.k)] += 1 - confusion.sum(axis=1)
        self.inverse, self.sizes = np.linalg.inv(confusion), totals / parts.samples
        self._topic_given_word = sparse.diags_array(1 / uses.clip(1)) @ table.matrix()
        self._unseen = uses == 0
        self.own_part = parts.samples / uses.clip(parts.samples)  # one token's, of a word's counts

    def weights(self, mix: Floats) -> Floats:
        """A row for each word: what it adds to the shares, times `mix`."""
        weights = self._topic_given_word @ (self.inverse @ mix)
        weights[self._unseen] = self.sizes @ mix / self.sizes.sum()
        return weights
