"""Each topic's top phrases, ranked in the manner of KERT (Danilevsky and others, 2014)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.phrases import SEARCHED_LENGTH
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.sequences import Ids
from gpu_topics.phrases.shareable import Shareable, usual_min_count
from gpu_topics.phrases.stream import Stream
from gpu_topics.sampling.topic_counts import STORED_TERMS, TopicCounts
from gpu_topics.text.cleaning import WordStatus

SAMPLE_TOKENS = 2**21
TOPICS_OF_A_DOCUMENT = 8  # the largest, among which its phrases are shared out
PHRASENESS_WEIGHT = 0.15
LEAST_TOPICAL_DOCUMENTS = 1.5
_CELLS = 2**18
_ORDER_TOKENS, _ORDER_PAIRS = 5000, 500  # read, and needed, to tell that words were sorted


def topic_phrases(corpus: Corpus, estimate: TopicCounts, backend: Backend) -> list[list[str]]:
    """For a sampled model, from a bounded sample of its training corpus."""
    stream, rows = Stream.of(corpus).sample(SAMPLE_TOKENS)
    if _is_alphabetical(stream, corpus.words):
        return [[] for _ in range(estimate.k)]
    min_count = usual_min_count(len(stream.tokens))
    graph = PhraseGraph(corpus, stream, min_count, SEARCHED_LENGTH, backend)
    shareable = Shareable.of(graph)
    if not len(shareable.ids):
        return [[] for _ in range(estimate.k)]
    return ranked(graph, _topical_counts(graph, shareable, rows, estimate))


def _is_alphabetical(stream: Stream, words: list[str]) -> bool:
    """Bags of words are often written out sorted, and their neighbours are then no phrases."""
    tokens, starts = stream.tokens[:_ORDER_TOKENS], stream.offsets
    rows = np.split(tokens, starts[starts < len(tokens)])
    pairs = {(a, b) for row in rows for a, b in pairwise(row.tolist()) if a != b}
    rising = sum(words[a] < words[b] for a, b in pairs)
    return len(pairs) >= _ORDER_PAIRS and rising >= 0.95 * len(pairs)


def ranked(graph: PhraseGraph, counts: sparse.csr_array) -> list[list[str]]:
    """Rank by coverage x (purity + phraseness), given each topic's documents with each sequence.

    Completeness is met beforehand, by counting no fragments.
    """
    sequences, cells = graph.sequences, counts.tocoo()
    topic_sizes, phrase_sizes = counts.sum(axis=1), counts.sum(axis=0)
    coverage = cells.data / topic_sizes[cells.row]
    purity = np.log(coverage * topic_sizes.sum() / phrase_sizes[cells.col])
    phraseness = np.log(sequences.counts[cells.col] / sequences.expected[cells.col])
    scores = coverage * ((1 - PHRASENESS_WEIGHT) * purity + PHRASENESS_WEIGHT * phraseness)
    # Rounding leaves a purity of about zero when there is one topic.
    good = (cells.data >= LEAST_TOPICAL_DOCUMENTS) & (purity > -1e-9) & (phraseness > 0)
    return best_terms(graph, counts.shape[0], cells.row[good], cells.col[good], scores[good])


def best_terms(
    graph: PhraseGraph, k: int, topics: Ids, ids: Ids, scores: NDArray[Any]
) -> list[list[str]]:
    # "5 percent" names no subject.
    worded = graph.corpus.word_status[graph.sequences.first_words[ids]] != WordStatus.NUMBER
    topics, ids, scores = topics[worded], ids[worded], scores[worded]
    order = np.lexsort((ids, -scores, topics))
    bounds = np.searchsorted(topics[order], np.arange(k + 1))
    best = [order[first:last][:STORED_TERMS] for first, last in pairwise(bounds)]
    texts = iter(graph.texts(ids[np.concatenate(best)]).to_pylist())
    return [[next(texts) for _ in chosen] for chosen in best]


def _topical_counts(
    graph: PhraseGraph, shareable: Shareable, rows: Ids, estimate: TopicCounts
) -> sparse.csr_array:
    """Shares each document's use of a phrase among topics, as theta x the product of phi."""
    topics, log_shares = map(np.concatenate, zip(*_largest_topics(estimate, rows), strict=True))
    topic_word = estimate.topic_word()
    vocabulary_ids = graph.corpus.vocabulary_ids()
    kept = vocabulary_ids >= 0
    counts = sparse.csr_array((estimate.k, len(graph.sequences)))
    step = _CELLS // TOPICS_OF_A_DOCUMENT
    for first in range(0, len(shareable.ids), step):
        ids, places = shareable.ids[first : first + step], shareable.rows[first : first + step]
        words, offsets = graph.sequences.spelled(ids)
        candidates = topics[places]
        phi = topic_word[candidates.repeat(np.diff(offsets), axis=0), vocabulary_ids[words, None]]
        logs = log_shares[places] + np.add.reduceat(np.log(phi) * kept[words, None], offsets[:-1])
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        pair, rank = np.nonzero(weights > 0.01)
        cells = candidates[pair, rank], ids[pair]
        counts += sparse.csr_array((weights[pair, rank], cells), counts.shape)
    return counts


def _largest_topics(estimate: TopicCounts, rows: Ids) -> Iterator[tuple[Ids, NDArray[np.float32]]]:
    """The largest topics of these rising rows, and the logs of their shares."""
    count = min(TOPICS_OF_A_DOCUMENT, estimate.k)
    blocks = rows // max(1, _CELLS // estimate.k)
    for part in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1):
        shares = estimate.doc_topic(part[0], part[-1] + 1)[part - part[0]]
        topics = np.argpartition(-shares, count - 1, axis=1)[:, :count]
        logs = np.log(np.take_along_axis(shares, topics, axis=1))
        yield topics.astype(np.uint16), logs.astype(np.float32)
