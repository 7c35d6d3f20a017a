"""Many short LDA chains, whose consensus is where a fit's last chain starts.

One chain settles on whichever topics its seed favours, and more sweeps do not free it. The topics
that many chains have in common depend far less on the seed.

1. Each *chain* reads only common words, and has spare topics so that it misses few.
2. Each *trial* starts from the consensus of a random half of the chains, and reads nearly all
   words. It stands for another seed's fit, so trials also measure stability.
3. The last chain starts from the consensus of the trials.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend
from gpu_topics.backend.blas import blas_threads
from gpu_topics.backend.keys import derive_key, random_bits
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.phi import START_SWEEPS, PhiSource, passage_words
from gpu_topics.models.lda.sweep import Topics
from gpu_topics.sampling.consensus import consensus, trial_words
from gpu_topics.sampling.effort import MAX_POOLED_TOPICS, MAX_SEARCHED_K, Effort
from gpu_topics.sampling.pieces import Origin, Pieces, cut_pieces
from gpu_topics.sampling.sampler import Sampler
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.sampling.tables import padded_width, zero_counts
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior
from gpu_topics.storage.arrow import offsets_from
from gpu_topics.text.counting import spans

KEPT_SWEEPS = 3  # the last, whose counts are added up
CHAIN_COVER, TRIAL_COVER = 0.6, 0.95  # the shares of the tokens that their words make up
SAMPLE_COVER = 0.8  # for a chain that reads only a sample, to which more words add no work
WORDS_PER_TOPIC = 20  # at least
MOST_WORDS = 2**15
SPARE = 2  # a chain has up to this many times k topics
POOL = 6  # the documents that chains draw from hold this many times a chain's tokens
LONGEST_DRAWN = 2**14  # tokens; a sample of whole books would miss most of their subjects


@dataclass(frozen=True)
class LdaSearch:
    effort: Effort
    seed_prior: SeedPrior = UNSEEDED

    def run(self, sampler: Sampler) -> tuple[TopicCounts, NDArray[np.int32]]:
        return self.with_trials(sampler)[:2]

    def with_trials(
        self, sampler: Sampler
    ) -> tuple[TopicCounts, NDArray[np.int32], list[TopicCounts]]:
        """What `run` gives, and on the leader the trials themselves."""
        effort, comm, k, seeded = self.effort, sampler.comm, sampler.k, self.seed_prior.topics
        words, narrow, broad = comm.from_leader(lambda: self._pools(sampler))
        steps = Steps(sampler, effort.chains + effort.trials)
        # A seeded topic must be as broad in each chain as in the fit.
        most = k if seeded else min(MAX_SEARCHED_K, MAX_POOLED_TOPICS // effort.chains)
        width = max(k, min(SPARE * k, most))
        chains = steps.run(
            self._chains(sampler, narrow, words, width, "chain"), [None] * effort.chains
        )

        def of_half(trial: int) -> TopicCounts:
            order = np.argsort(_chances(derive_key(sampler.seed, "half", trial), len(chains)))
            return consensus([chains[n] for n in order[: (len(chains) + 1) // 2]], k, seeded)

        def in_all_words(topics: TopicCounts) -> TopicCounts:
            counts = topics.word_counts.on_rows(words, sampler.documents.vocabulary_size)
            return replace(topics, word_counts=counts)

        with blas_threads(-(-sampler.backend.threads // effort.trials)):
            starts = comm.from_leader(lambda: sampler.backend.map(of_half, range(effort.trials)))
            trials = steps.run(self._chains(sampler, broad, words, k, "trial"), starts)
            start = comm.from_leader(lambda: in_all_words(consensus(trials, k, seeded)))
        top = comm.from_leader(lambda: np.append(words, -1).astype(np.int32)[trial_words(trials)])
        return start, top, list(map(in_all_words, trials))

    def _pools(self, sampler: Sampler) -> tuple[NDArray[np.int64], Documents, Documents]:
        """The words, seeds and common ones first; and the documents of chains and of trials."""
        share = POOL * self.effort.chain_tokens / sampler.tokens
        documents = in_parts(sampler.documents) if share < POOL else sampler.documents
        pool = some_of(documents, share, derive_key(sampler.seed, "pool"))
        totals = np.zeros(pool.vocabulary_size, np.int64)
        for span in spans(len(pool.words)):
            totals += np.bincount(pool.words[span], minlength=len(totals))
        seeds = np.unique(self.seed_prior.seeds.words)
        words = np.lexsort((-totals, ~np.isin(np.arange(len(totals)), seeds)))
        tokens = np.argsort(words).astype(np.int32).take(pool.words)

        def with_first_words(cover: float) -> Documents:
            size = int(np.searchsorted(np.cumsum(totals[words]), cover * len(tokens))) + 1
            size = max(min(size, MOST_WORDS), len(seeds) + WORDS_PER_TOPIC * sampler.k)
            kept = np.flatnonzero(tokens < size)
            offsets = np.unique(np.searchsorted(kept, pool.offsets))
            return Documents(tokens[kept], offsets, min(size, len(words)))

        sampled = CHAIN_COVER * sampler.tokens > self.effort.chain_tokens
        narrow = with_first_words(SAMPLE_COVER if sampled else CHAIN_COVER)
        return words, narrow, with_first_words(TRIAL_COVER)

    def _chains(
        self, sampler: Sampler, pool: Documents, words: NDArray[np.int64], k: int, name: str
    ) -> "ShortChains":
        share = min(1, self.effort.chain_tokens / len(pool.words))
        part = share * len(pool.words) / sampler.tokens
        seeds = self.seed_prior.within(words[: pool.vocabulary_size], len(words), part)
        return ShortChains(
            pool, share, k, derive_key(sampler.seed, name), seeds, self.effort.chain_sweeps
        )


class Steps:
    """Deals whole chains to ranks and threads, and tells how many are done."""

    def __init__(self, sampler: Sampler, total: int, stage: str = "Search") -> None:
        self.sampler, self.total, self.stage, self._done = sampler, total, stage, 0
        self._lock = Lock()

    def run(self, chains: "ShortChains", starts: Sequence[TopicCounts | None]) -> list[TopicCounts]:
        """The results are on the leader."""
        comm, backend = self.sampler.comm, self.sampler.backend
        own = range(*(rank * len(starts) // comm.size for rank in (comm.rank, comm.rank + 1)))
        budget = self.sampler.memory.budget
        step, room = chains.at_once(backend, budget), chains.room(budget)
        one = backend.for_one_part() if room > 1 else backend

        def run_batch(numbers: range) -> list[TopicCounts]:
            found = chains.run(numbers, [starts[n] for n in numbers], one)
            with self._lock:
                self._done = min(self._done + len(numbers) * comm.size, self.total)
                self.sampler.runtime.advance(self.stage, self._done, self.total, None)
            return found

        parts, wave = [own[at : at + step] for at in range(0, len(own), step)], room // step
        batches: list[list[TopicCounts]] = []
        for first in range(0, len(parts), wave):
            batches += backend.map(run_batch, parts[first : first + wave])
        return list(comm.collect(counts for batch in batches for counts in batch))


class ShortChains:
    """Chains of `k` topics, each on its own `share` of the pool's documents.

    A chain's result depends on its number, and not on which others share its launches.
    """

    def __init__(
        self, pool: Documents, share: float, k: int, seed: int, seeds: SeedPrior, sweeps: int
    ) -> None:
        self.pool, self.share, self.k, self.seed, self.seeds = pool, share, k, seed, seeds
        self.sweeps, totals = sweeps, np.bincount(pool.words, minlength=pool.vocabulary_size)
        self.word_totals = np.ceil(share * totals).astype(np.int64)

    def room(self, budget: int) -> int:
        """How many chains may run at the same time in this many bytes."""
        tokens, cells = int(self.word_totals.sum()), len(self.word_totals) * padded_width(self.k)
        return max(1, budget // 2 // (16 * tokens + 24 * cells + 64 * len(self.pool)))

    def at_once(self, backend: Backend, budget: int) -> int:
        """How many chains to give each launch."""
        busy = backend.busy_tokens // int(self.word_totals.sum())
        return max(1, min(busy, self.room(min(budget, 2**34))))

    def run(self, numbers: range, starts: Sequence[Any], backend: Backend) -> list[TopicCounts]:
        """These chains, each from its start, or else from passages.

        They are sampled as one corpus, in which a word has an id for each chain.
        """
        from scipy import sparse

        chains, size, width = len(numbers), self.pool.vocabulary_size, padded_width(self.k)
        parts = [some_of(self.pool, self.share, self._key("documents", n)) for n in numbers]
        words = np.concatenate([part.words * chains + place for place, part in enumerate(parts)])
        offsets = offsets_from(np.concatenate([part.lengths for part in parts]))
        origin = Origin(row=numbers[0] * len(self.pool))  # so that a chain has its own keys
        pieces = Pieces(Documents(words, offsets, size * chains), backend, origin=origin)
        topics = Topics(pieces, np.full(self.k, defaults.ALPHA), self._key("topics"))
        counts = zero_counts(backend, size, chains * width)
        by_chain = counts.reshape(-1, width)
        pieces.add_word_counts(topics.values, by_chain)

        source = PhiSource(backend, self.word_totals, self.k, False, self.seeds, chains)
        if starts[0] is None:
            keys = [self._key("passages", number) for number in numbers]
            phi = source.of_passages(*map(passage_words, parts, [self.k] * chains, keys))
        else:
            phi = source.of_counts(*starts)
        for sweep in range(START_SWEEPS):
            topics.sample(phi, self._key("start", sweep), True, by_chain)
        earlier, total = counts.copy(), backend.xp.zeros_like(counts)
        seeds = self.seeds.repeated(chains, width)
        for sweep in range(self.sweeps):
            kept = sweep >= self.sweeps - KEPT_SWEEPS
            stage = sweep / self.sweeps if starts[0] is None else 1
            with seeds.added_to(counts, backend, stage), seeds.added_to(earlier, backend, stage):
                phi = source.mean(counts, counts if kept else earlier, defaults.BETAS[0], warm=True)
            topics.sample(phi, self._key("sweep", sweep), True, by_chain)
            if kept:
                total += counts
        tables = backend.to_host(total).reshape(size, chains, width)
        found = (sparse.csr_array(tables[:, place, : self.k]) for place in range(chains))
        return [TopicCounts.of_words(SparseCounts.of(table), KEPT_SWEEPS) for table in found]

    def _key(self, purpose: str, *counters: int) -> int:
        return derive_key(self.seed, purpose, *counters)


def in_parts(documents: Documents) -> Documents:
    """With each very long document cut into several."""
    is_long = documents.lengths > LONGEST_DRAWN
    if not is_long.any():
        return documents
    rows, places, starts = cut_pieces(documents.offsets)
    offsets = np.append(starts[is_long[rows] | (places == 0)], len(documents.words))
    return Documents(documents.words, offsets, documents.vocabulary_size)


def some_of(documents: Documents, share: float, key: int) -> Documents:
    """About this share of the documents, and never none. The others are left empty."""
    if share >= 1:
        return documents
    chances = _chances(key, len(documents))
    chances[documents.lengths == 0] = 1
    lengths = documents.lengths * (chances <= max(share, chances.min()))
    offsets = offsets_from(lengths)
    places = np.repeat(documents.offsets[:-1] - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Documents(documents.words[places], offsets, documents.vocabulary_size)


def _chances(key: int, count: int) -> NDArray[np.float64]:
    return random_bits(np.uint64(key), np.arange(count, dtype=np.uint64)) / 2.0**64
