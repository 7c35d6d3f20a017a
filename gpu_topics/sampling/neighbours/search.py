"""From documents' vectors to a fit's prior and start, with clusterings in place of short chains.

As in the chains' search, each trial is the consensus of half of the rough clusterings, and the
fit's clusters are the consensus of the trials. The chain starts from the clusters' words.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.sampling.consensus import trial_words
from gpu_topics.sampling.effort import Effort
from gpu_topics.sampling.neighbours.clusters import LEAST_PER_CLUSTER, Neighbourhood
from gpu_topics.sampling.neighbours.guide import Sample, Vectors
from gpu_topics.sampling.neighbours.points import Points, Rows, drawn, on_sphere
from gpu_topics.sampling.neighbours.prior import NeighbourPrior, vectors_of
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.topic_counts import TopicCounts

ALPHA = 0.02  # with embeddings
STRENGTH, MOST_STRENGTH = 0.4, 1000  # times the median document's tokens; and in tokens
COUNTED_TOKENS = 2**22  # of the sample, for the clusters' words
LEAST_CHECKED = 300  # documents, for it to show that vectors have nothing to do with words


class TooFewDocuments(InputError):
    pass


@dataclass(frozen=True)
class Clustering:
    effort: Effort
    seed_words: Rows
    seed_topics: Rows  # of each of those

    def found(
        self, sampler: Sampler, vectors: Vectors, present: NDArray[np.bool_]
    ) -> tuple[TopicCounts, NDArray[np.int32], NeighbourPrior]:
        """On the leader: the start, the trials' top words, and the prior."""
        k, backend, lengths = sampler.k, sampler.backend, sampler.documents.lengths
        rows = np.flatnonzero(present & (lengths > 0))
        sample = Sample.of(vectors, rows, sampler.documents) if len(rows) else None
        if sample is None or len(sample.rows) < LEAST_PER_CLUSTER * k:
            distinct = counted(len(sample.rows) if sample else 0, "different document")
            raise TooFewDocuments(
                f"Clusters need {LEAST_PER_CLUSTER} documents for each of the {k:,} "
                f"topics, and the corpus has {distinct} in all. Lower k, cut long texts into "
                "several rows, or fit by the words alone."
            )
        if k > 1 and not sample.values.any():
            raise TooFewDocuments("All the documents have the same vector. Embed them again.")
        hood = Neighbourhood(sample, k, backend)
        bags = bags_of(sampler.documents, sample.rows, COUNTED_TOKENS // len(sample.rows))
        if _are_unrelated(bags, hood.neighbours[:, 0]):
            sampler.runtime.warn(
                "Documents with like vectors share no more words than any others, so the topics "
                "may mean little. Check that the vectors are in the order of the input's rows."
            )
        clusters, trials = self._clusters(hood, self._pinned(hood, bags), sampler)
        top = trial_words([_words_of(bags, trial, k) for trial in trials])
        strength = min(STRENGTH * float(np.median(lengths[rows])), MOST_STRENGTH)
        guide = hood.guide(clusters)
        features = guide.features(vectors, len(lengths), strength, backend)
        prior = NeighbourPrior(table=np.eye(k), features=features, strength=strength, guide=guide)
        return _words_of(bags, clusters, k), top, prior

    def _clusters(
        self, hood: Neighbourhood, pinned: Points, sampler: Sampler
    ) -> tuple[Rows, list[Rows]]:
        """The fit's, and each trial's."""
        chains, trials = self.effort.chains, self.effort.trials if self.effort.chains > 1 else 1
        rough, found = [], []
        for number in range(chains):
            rough.append(hood.rough(derive_key(sampler.seed, "clusters", number)))
            sampler.runtime.advance("Clusters", number + 1, chains + trials, None)
        for number in range(trials):
            half = drawn(derive_key(sampler.seed, "half", number), chains, (chains + 1) // 2)
            found.append(hood.agreed([rough[chain] for chain in half], pinned))
            sampler.runtime.advance("Clusters", chains + number + 1, chains + trials, None)
        return hood.agreed(list(map(hood.summary, found)), pinned), found

    def _pinned(self, hood: Neighbourhood, bags: Any) -> Points:
        """For each seeded topic, the middle of the documents, weighted by their share of seeds."""
        members = np.equal.outer(self.seed_topics, np.unique(self.seed_topics)).astype(np.float32)
        shares = bags[:, self.seed_words] @ members / bags.sum(axis=1)[:, None]
        return on_sphere(np.rint(1024 * shares.T).astype(np.float64) @ hood.points)


@dataclass(frozen=True)
class EmbeddingSearch:
    clustering: Clustering
    corpus: Corpus

    def run(self, sampler: Sampler) -> tuple[TopicCounts, NDArray[np.int32]]:
        start, top, sampler.document_prior = sampler.comm.from_leader(lambda: self._found(sampler))
        if sampler.learns_alpha:
            sampler.priors["topics"] = np.full(sampler.k, ALPHA)
        return start, top

    def __getstate__(self) -> dict[str, Any]:
        return {}  # other ranks only wait for the leader

    def _found(self, sampler: Sampler) -> tuple[TopicCounts, NDArray[np.int32], NeighbourPrior]:
        own = self.corpus.embeddings
        assert own is not None
        start, top, prior = self.clustering.found(sampler, vectors_of(self.corpus), own.present)
        return start, top, replace(prior, maker=own.maker)


def bags_of(documents: Documents, rows: Rows, longest: int) -> Any:
    """A SciPy array of these documents' words, of which a long one gives its first."""
    from scipy.sparse import csr_array

    starts = documents.offsets[rows]
    lengths = np.minimum(documents.offsets[rows + 1] - starts, longest)
    offsets = np.append(0, np.cumsum(lengths))
    words = documents.words[np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])]
    cells = np.ones(len(words), np.float32), words, offsets
    bags = csr_array(cells, (len(rows), documents.vocabulary_size))
    bags.sum_duplicates()
    return bags


def _are_unrelated(bags: Any, nearest: NDArray[np.int32]) -> bool:
    """Whether documents fail to share clearly more words with their nearest than with another's."""
    if len(nearest) < LEAST_CHECKED:
        return False
    words = bags.sign()
    sizes = np.sqrt(np.diff(words.indptr))
    near, other = (
        (words * words[rows]).sum(axis=1) / (sizes * sizes[rows])
        for rows in (nearest, np.roll(nearest, 1))
    )
    return bool((near - other).mean() * np.sqrt(len(nearest)) < 2 * (near - other).std())


def _words_of(bags: Any, clusters: Rows, k: int) -> TopicCounts:
    from scipy.sparse import eye_array

    counts = (eye_array(k, format="csc")[:, clusters].tocsr() @ bags).T
    return TopicCounts.of_words(SparseCounts.of(counts), 1)
