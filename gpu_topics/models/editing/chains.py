"""The chains that edits run: on some tokens alone, or on new rows beside the counts of the old."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.evaluation.stability import STABILITY_WORDS, return_rates
from gpu_topics.models.base import Model
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import LdaSearch
from gpu_topics.sampling.effort import checked_effort, choose
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.priors import check_seed
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.sampler import MOST_COUNT, Sampler
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.tables import zero_counts
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import SeedPrior

SEARCHED_PER_TOPIC = 75_000  # tokens that a chain of the search reads; more find no better topics


@dataclass(frozen=True, kw_only=True)
class HeldCounts(SeedPrior):
    """Counts of rows that a chain does not read. They join the word prior, as seed words do."""

    table: SparseCounts
    _on_device: list[Array] = field(default_factory=list)

    @classmethod
    def of_sums(cls, sums: SparseCounts, samples: int) -> Self:
        """One sample's worth."""
        table = sums.times(1 / samples)
        if table.counts.max(initial=0) > MOST_COUNT // 2:
            raise InputError(f"A word has over {MOST_COUNT // 2:,} tokens, too many to update.")
        return cls(table=table)

    @contextmanager
    def added_to(self, counts: Array, backend: Backend, stage: float = 1) -> Iterator[None]:
        if not self._on_device:
            table, dense = self.table, zero_counts(backend, *counts.shape)
            cells = backend.to_device(table.rows() * counts.shape[1] + table.columns)
            dense.reshape(-1)[cells] = backend.to_device(table.counts.astype(np.int32))
            self._on_device.append(dense)
        counts += self._on_device[0]
        try:
            yield
        finally:
            counts -= self._on_device[0]

    def with_room(self, word_totals: NDArray[np.int64]) -> NDArray[np.int64]:
        return word_totals + self.table.row_totals()

    def anew(self) -> Self:
        """For another chain, whose tables may be wider."""
        return replace(self, _on_device=[])


def seed_of(model: Model, given: int | None) -> int:
    return model.seed if given is None else check_seed(given)


def check_room(model: Model, more: int) -> None:
    """Raise if this kind of model, with its options, cannot have so many more topics."""
    model.check_options(model.parts.k + more, model.record.options | {"alpha": None})


def kept_tokens(documents: Documents, kept: NDArray[np.bool_]) -> Documents:
    offsets = np.searchsorted(np.flatnonzero(kept), documents.offsets)
    return Documents(documents.words[kept], offsets, documents.vocabulary_size)


def run_in_order(sampler: Sampler, schedule: Schedule) -> TopicCounts:
    """With the topics numbered as they were in the chain."""
    estimate, _ = run_chain(sampler, schedule)
    return estimate.reordered(np.argsort(estimate.origins))


def fit_tokens(
    tokens: Documents, k: int, backend: Backend, seed: int, effort: str, runtime: Runtime | None
) -> tuple[TopicCounts, Any]:
    """LDA's topics of these tokens, and their stability."""
    words, places = np.unique(tokens.words, return_inverse=True)
    documents = Documents(places.astype(np.int32), tokens.offsets, len(words))
    chosen, schedule = choose(checked_effort(k, {"effort": effort}), k, len(places), 1)
    chosen = replace(chosen, chain_tokens=min(chosen.chain_tokens, SEARCHED_PER_TOPIC * k))
    sampler = LdaSampler(documents, k, backend, seed)
    sampler.runtime, sampler.search = runtime or Runtime(), LdaSearch(chosen)
    found, _ = run_chain(sampler, schedule)
    assert sampler.trial_words is not None
    stability = return_rates(found.top_words(STABILITY_WORDS), sampler.trial_words)
    return found.on_words(words.astype(np.int64), tokens.vocabulary_size), stability
