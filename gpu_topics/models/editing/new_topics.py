"""Finds where the topics that an update adds should start.

Each trial fits LDA to the tokens that the old topics leave unexplained, with some topics to spare.
Those then compete with the old topics for all the new tokens, and the ones that gain most stay.
The update starts from what the trials agree on, and they measure its new topics' stability.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key, random_bits
from gpu_topics.models.base import FitJob
from gpu_topics.models.editing.chains import HeldCounts, fit_tokens, kept_tokens, run_in_order
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import in_parts, some_of
from gpu_topics.sampling.consensus import consensus
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

TRIALS = 3
SPARE = 2
TRIAL_TOKENS = 1_000_000
TRIAL = Schedule(sweeps=25, burn_in=24, lag=1)
FIRST_LOOK = Schedule(sweeps=6, burn_in=5, lag=1)


def find_new_topics(old: TopicCounts, job: FitJob, count: int) -> list[TopicCounts]:
    """For each trial, `count` topics for the job's documents, most useful first."""
    held, share = (
        HeldCounts.of_sums(old.word_counts, old.samples),
        TRIAL_TOKENS / len(job.documents.words),
    )
    documents = job.documents
    if share < 1:
        documents = some_of(in_parts(documents), share, derive_key(job.seed, "pool"))
    job = replace(job, documents=documents)
    sizes = _chain(old, held, job, None, FIRST_LOOK).shares * len(documents.words)
    seen = np.bincount(documents.words, minlength=old.vocabulary_size)
    unexplained = 1 - old.expected_words(sizes) / np.maximum(seen, 1)
    unexplained = unexplained.clip(0.02)[documents.words]  # so that some are always drawn

    def trial(number: int) -> TopicCounts:
        own = replace(job, seed=derive_key(job.seed, "trial", number))
        draws = random_bits(np.uint64(own.seed), np.arange(len(unexplained), dtype=np.uint64))
        kept = draws / 2.0**64 < unexplained
        tokens = kept_tokens(documents, kept) if kept.any() else documents
        start, _ = fit_tokens(tokens, count + SPARE, job.backend, own.seed, "quick", None)
        counts = _chain(old, held, own, start, TRIAL).rescaled(1).word_counts.matrix()[:, old.k :]
        best = np.argsort(-_gains(SparseCounts.of(counts), old), kind="stable")[:count]
        return TopicCounts.of_words(SparseCounts.of(counts[:, best]), 1)

    return [trial(number) for number in range(TRIALS)]


def agreed(trials: list[TopicCounts]) -> TopicCounts:
    """Their consensus, which compares the words that they use most."""
    uses = np.sum([trial.word_counts.row_totals() for trial in trials], axis=0)
    order = np.argsort(-uses, kind="stable")
    ranked = [trial.on_words(np.argsort(order), len(order)) for trial in trials]
    return consensus(ranked, trials[0].k).on_words(order, len(order))


def first_alpha(old: TopicCounts, count: int) -> NDArray[np.float64]:
    return np.append(old.alpha, [np.median(old.alpha)] * count)


def _chain(
    old: TopicCounts, held: HeldCounts, job: FitJob, more: TopicCounts | None, schedule: Schedule
) -> TopicCounts:
    start = old if more is None else TopicCounts.side_by_side([old, more])
    alpha = first_alpha(old, start.k - old.k)
    sampler = LdaSampler(
        job.documents, start.k, job.backend, job.seed, alpha, old.beta, held.anew()
    )
    sampler.first_topics = start
    return run_in_order(sampler, schedule)


def _gains(new: SparseCounts, old: TopicCounts) -> NDArray[np.float64]:
    """For each new topic, how much likelier its tokens are in it than in any one old topic."""
    counts = new.dense()
    counts = counts[words := np.flatnonzero(counts.any(axis=1))]
    prior = old.beta * old.samples
    totals = old.word_counts.column_totals() + prior * old.vocabulary_size
    elsewhere = counts.T @ np.log((old.word_counts.taken(words).dense() + prior) / totals)
    # Each token is scored without itself, or a heap of words that are used once would win.
    own = ((counts - 1).clip(0) + old.beta) / (counts.sum(axis=0) + old.beta * old.vocabulary_size)
    return (counts * np.log(own)).sum(axis=0) - elsewhere.max(axis=1)
