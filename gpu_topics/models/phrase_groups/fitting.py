"""From a phrase graph to named groups of documents."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.phrase_groups import grouping
from gpu_topics.models.phrase_groups.estimate import CENTRE_UNIT, GroupEstimate, memberships
from gpu_topics.models.phrase_groups.grouping import NO_GROUP, unit_rows
from gpu_topics.phrases import ranking
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.phrases.sequences import Flags
from gpu_topics.phrases.shareable import Shareable
from gpu_topics.phrases.stream import Stream
from gpu_topics.sampling.priors import topic_prior, word_prior
from gpu_topics.sampling.sparse_counts import SparseCounts
from gpu_topics.seed_words.prior import UNSEEDED, SeedPrior


def fit_groups(
    graph: PhraseGraph,
    documents: Documents,
    k: int,
    max_length: int,
    by_hamming: bool,
    seed_prior: SeedPrior = UNSEEDED,
) -> tuple[GroupEstimate, list[list[str]]]:
    """The groups by falling share of the tokens, and the phrases that name each."""
    shareable, rows = Shareable.of(graph, max_length), np.flatnonzero(documents.lengths)
    lexicon, graph_ids = Lexicon.of(graph, shareable.chosen)
    word_counts = _word_counts(documents)
    sets = _terms(word_counts, _longest(graph, shareable.chosen)[:, graph_ids])[rows]
    holders = np.bincount(sets.indices, minlength=sets.shape[1])
    weights = (np.log((1 + len(rows)) / (1 + holders)) + 1).astype(np.float32)
    weights[documents.vocabulary_size :] *= shareable.chosen[graph_ids]
    vectors = grouping.weighted(sets, weights)

    kept = graph.corpus.vocabulary_ids() >= 0
    groups = np.full(len(documents), NO_GROUP, np.int32)
    if by_hamming:
        frequent = graph.sequences.holding(kept) & (graph.sequences.counts >= graph.min_count)
        longest = _longest(graph, frequent & (graph.sequences.lengths <= max_length))
        groups[rows] = grouping.hamming_groups(longest[rows], k)
        centres = grouping.centres_of(vectors, groups[rows], k)
    else:
        seeded = seeded_groups(seed_prior, vectors, k)
        groups[rows], centres = grouping.cosine_groups(vectors, k, seeded)

    order = np.argsort(-np.bincount(groups[rows], documents.lengths[rows], k), kind="stable")
    groups[rows] = np.argsort(order)[groups[rows]]
    if by_hamming:
        nameable = shareable.chosen | np.pad(kept, (0, len(graph)))
        cells = grouping.group_sums(longest, groups, k).tocoo()
        good = nameable[cells.col]
        names = ranking.best_terms(graph, k, cells.row[good], cells.col[good], cells.data[good])
    else:
        held = np.ones(len(shareable.ids)), (groups[shareable.rows], shareable.ids)
        names = ranking.ranked(graph, sparse.csr_array(held, (k, len(graph.sequences))))

    by_document = documents.lengths[rows], (rows, groups[rows])
    return GroupEstimate(
        alpha=topic_prior(None, k),
        beta=word_prior(None),
        samples=1,
        word_counts=SparseCounts.of(grouping.group_sums(word_counts, groups, k).T),
        document_counts=SparseCounts.of(sparse.csr_array(by_document, (len(documents), k))),
        origins=order.tolist(),
        lexicon=lexicon,
        weights=weights,
        centres=SparseCounts.of(centres[:, order] * CENTRE_UNIT),
    ), names


def place(estimate: GroupEstimate, corpus: Corpus, documents: Documents) -> NDArray[np.float64]:
    """A share of 1 in the group with the nearest centre, for each new document."""
    lexicon, chosen = estimate.lexicon, estimate.weights[documents.vocabulary_size :] > 0
    phrases = grouping.longest_sequences(
        Stream.of(corpus), lexicon.locate(corpus), lexicon.sequences, chosen
    )
    vectors = grouping.weighted(_terms(_word_counts(documents), phrases), estimate.weights)
    groups = grouping.nearest_centres(vectors, estimate.centre_table())
    groups[documents.lengths == 0] = NO_GROUP
    return memberships(groups[:, None] == np.arange(estimate.k))


def _longest(graph: PhraseGraph, chosen: Flags) -> sparse.csr_array:
    return grouping.longest_sequences(graph.stream, graph.mined.longest, graph.sequences, chosen)


def _word_counts(documents: Documents) -> sparse.csr_array:
    cells = np.ones(len(documents.words), np.int32), documents.words, documents.offsets
    counts = sparse.csr_array(cells, (len(documents), documents.vocabulary_size), copy=True)
    counts.sum_duplicates()
    return counts


def _terms(word_counts: sparse.csr_array, phrases: sparse.csr_array) -> sparse.csr_array:
    terms = sparse.hstack([word_counts, phrases], format="csr", dtype=np.float32)
    terms.sort_indices()  # so that a document's sums have one order, in any batch
    return terms


def seeded_groups(
    seed_prior: SeedPrior, vectors: sparse.csr_array, k: int
) -> NDArray[np.int32] | None:
    """Each group takes the documents nearest to its words, up to an even share of them all."""
    if not seed_prior.topics:
        return None
    (rows, terms), seeds = vectors.shape, seed_prior.seeds
    cells = np.ones(len(seeds.words), np.float32), (seeds.topics, seeds.words)
    near = (vectors @ unit_rows(sparse.csr_array(cells, (seed_prior.topics, terms))).T).tocoo()
    groups, room = np.full(rows, NO_GROUP, np.int32), [max(1, rows // k)] * seed_prior.topics
    order = np.lexsort((near.col, near.row, -near.data))
    for row, group in zip(near.row[order].tolist(), near.col[order].tolist(), strict=True):
        if room[group] and groups[row] == NO_GROUP:
            groups[row] = group
            room[group] -= 1
    return groups
