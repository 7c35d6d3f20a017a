"""What an update does for the old rows, if they are at hand."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.aside import UNFITTED, unshared
from gpu_topics.corpus.inputs import NewText
from gpu_topics.corpus.joining import places_of
from gpu_topics.models.base import FitJob, Model
from gpu_topics.models.editing.chains import HeldCounts, run_in_order
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

PASSES = 3
REVISION = Schedule(sweeps=9, burn_in=6, lag=1)
GROWTH = 0.05  # old rows are revised each time that the corpus has grown by this share
MOST_REVISED = 0.125  # of the counts, so that no one update moves topics far


def with_gained_tokens(
    parts: TopicCounts, corpus: Corpus, old_rows: int, is_new: NDArray[np.bool_]
) -> TopicCounts:
    """With the old rows' tokens of the words that were rare until now.

    Each is shared among topics by its row's counts and by the other tokens of its word.
    """
    from scipy.sparse import csr_array

    ids = corpus.vocabulary_ids()
    places = places_of(corpus.tokens[: corpus.offsets[old_rows]], np.append(is_new, False)[ids])
    assert corpus.aside is not None
    is_fitted = corpus.aside[places] & UNFITTED == 0
    is_shared = unshared(corpus.aside, corpus.tokens, corpus.offsets, ids >= 0)[places] == 0
    if not len(places):
        return parts
    rows, words = np.searchsorted(corpus.offsets, places, "right") - 1, ids[corpus.tokens[places]]
    tokens, samples = np.arange(len(places)), parts.samples
    to_words = csr_array((is_fitted.astype(np.int64), (words, tokens)), (len(is_new), len(places)))
    to_rows = csr_array((is_shared.astype(np.int64), (rows, tokens)), (len(corpus), len(places)))
    of_rows = parts.document_counts.taken(rows).matrix() / samples
    known = parts.word_counts.matrix()
    sizes = known.sum(axis=0) / samples + parts.beta * len(is_new)
    drawn = csr_array((len(places), parts.k), dtype=np.int64)
    for _ in range(PASSES):
        others = ((known + to_words @ drawn)[words] - drawn * is_fitted[:, None]) / samples
        drawn = ((of_rows * others + of_rows * parts.beta + others * parts.alpha) / sizes).tocsr()
        drawn = SparseCounts.rounded(drawn * (samples / drawn.sum(axis=1))[:, None]).matrix()
    by_row = parts.document_counts + SparseCounts.of(to_rows @ drawn)
    more = parts.with_words(SparseCounts.of(to_words @ drawn))
    return replace(more, document_counts=by_row.taken(corpus.originals))


def revised_share(tokens_before: float, tokens: float) -> float:
    """How much of the counts `revised` should replace; 0 while the corpus has hardly grown."""
    before, now = np.log([tokens_before, tokens]) // np.log1p(GROWTH)
    return float(min((now - before) * GROWTH * 1.25, MOST_REVISED))


def revised(
    model: Model, parts: TopicCounts, job: FitJob, text: NewText, share: float
) -> TopicCounts:
    """With a share of the counts replaced by those of a short chain over all the rows.

    Old rows were sampled on less evidence. Left as they were, they hold the topics back: after ten
    updates, perplexity is 4% to 6% above a refit's.
    """
    options = job.options | {"alpha": parts.alpha.tolist()}
    job = replace(job, documents=text.documents, options=options, seed_prior=_seeds(model, text))
    sampler, prior = model.further_sampler(job, text), parts.prior
    if prior and prior.private:
        prior = prior.on(model.features_of(job.corpus))
    sampler.runtime, sampler.first_topics, sampler.document_prior = job.runtime, parts, prior
    fresh = run_in_order(sampler, REVISION)

    def blended(old: SparseCounts, new: SparseCounts) -> SparseCounts:
        # A row with repeated text has counts for more tokens than the chain read.
        is_alike = old.row_totals() * fresh.samples == new.row_totals() * parts.samples
        shares = (share * is_alike)[:, None]
        scale = parts.samples / fresh.samples
        return SparseCounts.rounded(old.matrix() * (1 - shares) + new.matrix() * (shares * scale))

    by_row = blended(parts.document_counts, fresh.document_counts).taken(job.corpus.originals)
    by_word = blended(parts.word_counts, fresh.word_counts)
    return replace(parts, word_counts=by_word, document_counts=by_row)


def _seeds(model: Model, text: NewText) -> HeldCounts:
    """Seed words weigh on their topics as they did in the fit."""
    from scipy.sparse import dok_array

    table = dok_array((len(text.word_ids), model.parts.k), dtype=np.int64)
    for group in model.record.seed_groups:
        parts = np.flatnonzero(model.grouping.topics == group.topic)
        for word in group.words if len(parts) else ():
            uses = model.parts.word_counts.taken(np.array([model.word_ids[word]])).dense()[0]
            table[text.word_ids[word], parts[uses[parts].argmax()]] = (
                uses.sum() // model.parts.samples
            )
    return HeldCounts(table=SparseCounts.of(table))
