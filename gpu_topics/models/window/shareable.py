"""The pairs that a model file may hold. Rare ones would chain together into sentences."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.window.estimate import WindowEstimate
from gpu_topics.models.window.sweep import Contexts
from gpu_topics.phrases.sorted_keys import bounds_of, find, run_bounds, sorted_together
from gpu_topics.phrases.stream import Stream
from gpu_topics.sampling.pieces import Pieces


def without_rare_pairs(
    estimate: WindowEstimate, documents: Documents, least: int, backend: Backend
) -> WindowEstimate:
    """Keeps the pairs that lie within the window in at least `least` different documents."""
    if least == 1:
        return estimate
    pairs = estimate.pairs
    holders = np.zeros(len(pairs.contexts), np.uint32)
    with backend.active():
        for keys, counts in _documents_by_pair(documents, len(estimate.gamma), backend):
            found, places = find(np, pairs.keys, keys)
            holders[places] += counts[found]
    pairs, fitted = pairs.subset(holders >= least), int(np.count_nonzero(documents.lengths))
    return replace(estimate, pairs=pairs, min_pair_documents=least, fitted_documents=fitted)


def _documents_by_pair(
    documents: Documents, window: int, backend: Backend
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint32]]]:
    """For each run of documents: its pairs' keys, and how many of its documents hold each.

    Documents with the same kept words count once, so a new date or number makes no new document.
    """
    xp, size = backend.xp, documents.vocabulary_size
    stream = Stream(documents.words, np.zeros(0, bool), documents.offsets, np.zeros(size, np.int64))
    original, done = stream.originals(backend), 0
    for span, offsets in stream.chunks(max(1, backend.chunk_cells // window)):
        part = Documents(documents.words[span], offsets, size)
        rows = np.repeat(np.arange(done, done := done + len(part)), part.lengths)
        tokens = np.flatnonzero(original[rows])
        if not len(tokens):
            continue
        contexts = Contexts(part, Pieces(part, backend), window)
        keys = contexts.all_pair_keys(backend.to_device(tokens)).reshape(-1)
        owners = xp.repeat(backend.to_device(rows[tokens] - rows[0]), window)
        keys, owners = sorted_together(xp, keys, owners, len(part))
        bounds = run_bounds(xp, keys)
        is_new = xp.ones(len(keys), np.bool_)
        is_new[1:] = (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1])
        counts = xp.diff(bounds_of(xp, is_new)[bounds]).astype(np.uint32)
        yield backend.to_host(keys[bounds[:-1]]), backend.to_host(counts)
