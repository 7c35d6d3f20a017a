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
from gpu_topics.errors import InputError
from gpu_topics.messages import counted
from gpu_topics.sampling.consensus import trial_words
from gpu_topics.sampling.effort import Effort
from gpu_topics.sampling.neighbours.clusters import LEAST_PER_CLUSTER, Neighbourhood
from gpu_topics.sampling.neighbours.guide import Guide, Sample, Vectors
from gpu_topics.sampling.neighbours.points import Points, Rows, drawn, on_sphere
from gpu_topics.sampling.neighbours.prior import NeighbourPrior, vectors_of
from gpu_topics.sampling.neighbours.words import are_unrelated, bags_of, topics_of
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.topic_counts import TopicCounts

COUNTED_TOKENS = 2**22  # of the sample, for the clusters' words
TRIAL_STEPS = 5  # of k-means
ALPHA = 0.02  # with embeddings
STRENGTH, MOST_STRENGTH = 0.4, 1000  # times the median document's tokens; and in tokens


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
        """On the leader: the start, its top words followed by the trials', and the prior."""
        k, backend, lengths = sampler.k, sampler.backend, sampler.documents.lengths
        rows = np.flatnonzero(present & (lengths > 0))
        sample = Sample.of(vectors, rows, sampler.documents) if len(rows) else None
        if sample is None or len(sample.rows) < LEAST_PER_CLUSTER * k:
            distinct = counted(len(sample.rows) if sample else 0, "different document")
            raise TooFewDocuments(
                f"Clusters need {LEAST_PER_CLUSTER} documents for each of the {k:,} topics, and "
                f"the corpus has {distinct} in all. Lower k, cut long texts into several rows, "
                "or fit by the words alone."
            )
        if k > 1 and not sample.values.any():
            raise TooFewDocuments("All the documents have the same vector. Embed them again.")
        bags = bags_of(sampler.documents, sample.rows, COUNTED_TOKENS // len(sample.rows))
        points = on_sphere(sample.values)
        if are_unrelated(points, bags, backend):
            sampler.runtime.warn(
                "Documents with like vectors share no more words than any others, so the topics "
                "may mean little. Check that the vectors are in the input rows' order."
            )
        hood = Neighbourhood(points, k, backend)
        clusters, trials = self._clusters(hood, self._pinned(hood, bags), sampler)
        words = [topics_of(bags, each, k) for each in (clusters, *trials)]
        strength = min(STRENGTH * float(np.median(lengths[rows])), MOST_STRENGTH)
        guide = Guide.fitted(sample, clusters, hood.mixes(clusters))
        features = guide.features(vectors, len(lengths), strength, backend)
        prior = NeighbourPrior(table=np.eye(k), features=features, strength=strength, guide=guide)
        return words[0], trial_words(words), prior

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
            found.append(hood.agreed([rough[chain] for chain in half], pinned, TRIAL_STEPS))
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
