"""The search for short texts, which gives them a prior from their neighbours with no embeddings.

A few words say little about a document's topics, and documents like it say more. A document's
vector is the root of its words' shares among the topics of many chains.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import LdaSearch, ShortChains, Steps, some_of
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.neighbours.points import Rows
from gpu_topics.sampling.neighbours.prior import NeighbourPrior
from gpu_topics.sampling.neighbours.search import Clustering, TooFewDocuments
from gpu_topics.sampling.neighbours.words import bags_of
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.schedule import Schedule
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import UNSEEDED

# Unasked, the prior is tried within these bounds.
LONGEST_MEDIAN, MOST_K, DOCUMENTS = 30, 128, range(500, 200_001)
# It is used if a pilot chain learns an alpha below these. It would blur topics that often mix.
MOST_MEAN_ALPHA, MOST_TOTAL_ALPHA = 0.05, 1
PILOT = Schedule(sweeps=61, burn_in=60, lag=1)
ALPHA_FACTOR = 2  # on short texts, the pilot learns about half of a planted alpha
FINE_CHAINS, FINE_SWEEPS, FINENESS = 8, 40, 2  # they have this many times k topics
MOST_CELLS = 2**26  # of the words' vectors; beyond it, fewer chains make them
BETA = 0.05
LONGEST_READ = 256  # tokens of a document


def are_short(documents: Documents, k: int) -> bool:
    lengths = documents.lengths[documents.lengths > 0]
    within = 1 < k <= MOST_K and len(lengths) in DOCUMENTS
    return within and float(np.median(lengths)) <= LONGEST_MEDIAN


@dataclass(frozen=True)
class ShortTextSearch(LdaSearch):
    insisted: bool = False  # or else the pilot decides

    def run(self, sampler: Sampler) -> tuple[TopicCounts, NDArray[np.int32]]:
        comm, k = sampler.comm, sampler.k
        start, top, trials = self.with_trials(sampler)
        alpha = comm.from_leader(lambda: self._piloted_alpha(sampler, start))
        if not (self.insisted or alpha.sum() < min(MOST_TOTAL_ALPHA, MOST_MEAN_ALPHA * k)):
            return start, top

        cells = (1 + FINENESS) * k * sampler.documents.vocabulary_size
        count = min(max(MOST_CELLS // cells, 1), FINE_CHAINS)
        pool = comm.from_leader(lambda: self._pool(sampler))
        key = derive_key(sampler.seed, "fine")
        chains = ShortChains(pool, 1, FINENESS * k, key, UNSEEDED, FINE_SWEEPS)
        fine = Steps(sampler, count, "Neighbours").run(chains, [None] * count)
        if found := comm.from_leader(lambda: self._found(sampler, trials[:count] + fine)):
            start, of_clusters, sampler.document_prior = found
            # Another seed changes both the chains and their clusterings, so stability asks both.
            top = np.concatenate([of_clusters, top])
            if sampler.learns_alpha:  # as the topics' shares, which new documents go by
                sizes = start.word_counts.column_totals()
                sampler.priors["topics"] = ALPHA_FACTOR * alpha.sum() * sizes / sizes.sum()
        return start, top

    def _pool(self, sampler: Sampler) -> Documents:
        share = self.effort.chain_tokens / sampler.tokens
        return some_of(sampler.documents, share, derive_key(sampler.seed, "short texts"))

    def _piloted_alpha(self, sampler: Sampler, start: TopicCounts) -> NDArray[np.float64]:
        """What a short fit of plain LDA learns."""
        seed, runtime = derive_key(sampler.seed, "pilot"), sampler.runtime
        pilot = LdaSampler(self._pool(sampler), sampler.k, sampler.backend, seed)
        pilot.first_topics = start
        pilot.runtime = Runtime(memory_limit=runtime.memory_limit, folder=runtime.folder)
        return run_chain(pilot, PILOT)[0].alpha

    def _found(
        self, sampler: Sampler, chains: Sequence[TopicCounts]
    ) -> tuple[TopicCounts, NDArray[np.int32], NeighbourPrior] | None:
        documents, seeds = sampler.documents, self.seed_prior.seeds
        uses = np.bincount(documents.words, minlength=documents.vocabulary_size)
        table = np.hstack([_word_shares(chain) for chain in chains])
        table *= np.log1p(len(documents) / (uses + 1))[:, None]  # a rare word says more

        def vectors(rows: Rows) -> NDArray[Any]:
            sums = bags_of(documents, rows, LONGEST_READ) @ table
            return np.sqrt(sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-30))

        clustering = Clustering(self.effort, seeds.words, seeds.topics)
        try:
            start, top, prior = clustering.found(sampler, vectors, documents.lengths > 0)
        except TooFewDocuments:
            if self.insisted:
                raise
            return None
        return start, top, replace(prior, guide=None)  # it reads chains that are not kept


def _word_shares(chain: TopicCounts) -> NDArray[np.float32]:
    """For each word, its shares among topics of equal size; zeros if the chain never read it."""
    counts = chain.word_counts.dense() / chain.samples
    table = (counts + BETA) * counts.any(axis=1, keepdims=True)
    table /= table.sum(axis=0)
    return (table / np.maximum(table.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)
