"""Shares for the training rows whose text was counted in another row."""

from dataclasses import replace

import numpy as np

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import NewText
from gpu_topics.models.base import Model
from gpu_topics.sampling.sparse_counts import SparseCounts, whole
from gpu_topics.sampling.topic_counts import TopicCounts

_CELLS = 1 << 22


def with_repeated_rows(model: Model, corpus: Corpus) -> TopicCounts:
    """A copy gets its original's counts. A row that the fit saw only in part is inferred."""
    estimate = model.estimate
    if corpus.aside is None or corpus.cleaning.keep_repeats:
        return estimate
    view, sources = corpus.for_shares(), np.arange(len(corpus))
    rows = np.flatnonzero(corpus.partly_fitted() & (corpus.originals == sources))
    lengths = view.lengths()
    tables, step = [estimate.document_counts], max(1, _CELLS // estimate.k)
    alpha = np.zeros(estimate.k) if model.one_topic_each else estimate.alpha
    for first in range(0, len(rows), step):
        part = rows[first : first + step]
        text = NewText(view.subset(part, with_text=False), model.word_ids, model.cleaning)
        shares = np.nan_to_num(model.shares_of(text))
        own = estimate.prior and estimate.prior.on(model.features_of(text.corpus))
        prior = own.alphas(alpha) if own else alpha
        counts = shares * (lengths[part, None] + prior.sum(axis=-1, keepdims=True)) - prior
        tables.append(SparseCounts.of_dense(whole(counts, lengths[part] * estimate.samples)))
    sources[rows] = len(corpus) + np.arange(len(rows))
    counts_by_row = SparseCounts.stacked(tables).taken(sources[corpus.originals])
    prior_by_row = estimate.prior and estimate.prior[corpus.originals]
    return replace(estimate, document_counts=counts_by_row, prior=prior_by_row)
