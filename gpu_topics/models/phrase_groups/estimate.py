"""What a grouping leaves: each document's group, and what new documents are compared with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import Stored, TopicCounts

if TYPE_CHECKING:
    from scipy import sparse

CENTRE_UNIT = 2**24  # centres are kept as whole numbers of this fraction
HEAVIEST = 64  # a weight is 1 plus the logarithm of a ratio of document counts


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupEstimate(TopicCounts):
    """Its counts are the tokens of each word and document by group, as one sample.

    The terms of a document are its words, by vocabulary id, and then the lexicon's sequences.
    `weights` and `centres` have a row for each term; a sequence of weight 0 is no term.
    """

    lexicon: Lexicon
    weights: NDArray[np.float32]
    centres: SparseCounts

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        return memberships(self.document_counts.dense(first, last) > 0)

    def centre_table(self) -> sparse.csr_array:
        from scipy import sparse

        centres = self.centres
        values = centres.counts.astype(np.float32) / CENTRE_UNIT
        return sparse.csr_array((values, centres.columns, centres.offsets), (len(centres), self.k))

    def stored(self) -> Stored:
        header, arrays = super().stored()
        phrase_header, phrase_arrays = self.lexicon.stored()
        own = {"term_weights": self.weights, **self.centres.stored("centre")}
        return header | phrase_header, arrays | phrase_arrays | own

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> GroupEstimate:
        counts, lexicon = TopicCounts.restore(header, arrays), Lexicon.restore(header, arrays)
        weights, centres = arrays["term_weights"], SparseCounts.restore(arrays, "centre", counts.k)
        terms = counts.vocabulary_size + len(lexicon.sequences)
        if not (
            (weights.dtype, weights.shape, len(centres)) == (np.float32, (terms,), terms)
            and ((weights == 0) | (weights >= 1) & (weights <= HEAVIEST)).all()
            and weights[: counts.vocabulary_size].all()
            and np.diff(counts.document_counts.offsets).max() == 1
        ):
            raise InputError("its groups do not match its words and phrases")
        return cls(**vars(counts), lexicon=lexicon, weights=weights, centres=centres)


def memberships(members: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Shares of 1 and 0; NaN for a row in no group."""
    shares = members.astype(np.float64)
    shares[~members.any(axis=1)] = np.nan
    return shares
