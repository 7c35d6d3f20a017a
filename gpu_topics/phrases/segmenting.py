"""Documents as bags of phrases, for phrase-LDA."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.phrases import sorted_keys
from gpu_topics.phrases.sequences import Sequences
from gpu_topics.phrases.stream import Stream

# Merging costs the square of a stretch's length. Only repeated text has longer ones, which are cut.
LONGEST_STRETCH = 128


@dataclass(frozen=True)
class PhrasedDocuments(Documents):
    """`sizes` has a phrase's length at its first token, and 0 at its others.

    Each document's phrases are in order of length, so its single words come first.
    """

    sizes: NDArray[np.uint8]

    def between(self, first: int, last: int) -> "PhrasedDocuments":
        part, start = super().between(first, last), self.offsets[first]
        sizes = self.sizes[start : start + len(part.words)]
        return PhrasedDocuments(part.words, part.offsets, part.vocabulary_size, sizes)


@dataclass(frozen=True)
class Segmenter:
    sequences: Sequences
    threshold: float
    max_length: int

    def bags(
        self,
        stream: Stream,
        longest: NDArray[np.int32],
        vocabulary_ids: NDArray[np.int32],
        documents: Documents,
        backend: Backend,
    ) -> PhrasedDocuments:
        """`documents`, which are the stream's tokens with a vocabulary id, in phrases."""
        words, sizes = np.empty_like(documents.words), np.empty(len(documents.words), np.uint8)
        filled = 0
        with backend.active():
            graph, ids = self.on(backend), backend.to_device(vocabulary_ids)
            for span, offsets in stream.chunks(backend.sort_size):
                whole = self.sizes(backend.to_device(longest[span]), graph, backend)
                tokens = ids.take(backend.to_device(stream.tokens[span]))
                parts = _by_size(backend, tokens, whole, backend.to_device(offsets))
                done = slice(filled, filled := filled + len(parts[0]))
                words[done], sizes[done] = map(backend.to_host, parts)
        return PhrasedDocuments(words, documents.offsets, documents.vocabulary_size, sizes)

    def on(self, backend: Backend) -> dict[str, Array]:
        sequences = self.sequences
        return {
            "prefix": backend.to_device(sequences.prefix),
            "lengths": backend.to_device(sequences.lengths.view(np.uint16)),
            "counts": backend.to_device(sequences.counts),
        }

    def sizes(self, longest: Array, graph: dict[str, Array], backend: Backend) -> Array:
        """Each phrase's length at its first token, and 0 at its others. `graph` is from `on`."""
        xp = backend.xp
        paired = xp.zeros(len(longest) + 1, np.bool_)
        paired[1:] = longest >= self.sequences.word_count
        edges = xp.flatnonzero(paired[1:] != paired[:-1])
        starts, ends = edges[::2], edges[1::2] + 1
        cuts = sorted_keys.bounds_of(xp, (ends - starts - 1) // LONGEST_STRETCH + 1)
        starts = sorted_keys.spread(xp, starts, cuts, step=LONGEST_STRETCH)
        sizes = xp.ones(len(longest), np.uint8)
        backend.launch(
            "merge_neighbours",
            len(starts),
            20 * len(longest),
            starts=starts,
            ends=xp.minimum(sorted_keys.spread(xp, ends, cuts), starts + LONGEST_STRETCH),
            longest=longest,
            **graph,
            tokens=self.sequences.tokens,
            max_length=self.max_length,
            threshold=self.threshold,
            scores=xp.empty(len(longest), np.float32),
            sizes=sizes,
        )
        return sizes


def _by_size(backend: Backend, words: Array, sizes: Array, offsets: Array) -> tuple[Array, Array]:
    """The words that are not -1, with each document's phrases in order of their length in those."""
    xp = backend.xp
    kept = xp.flatnonzero(words >= 0)
    bounds = sorted_keys.run_bounds(xp, xp.cumsum(sizes > 0, dtype=np.int32)[kept])
    rows = xp.searchsorted(offsets, kept[bounds[:-1]], side="right").astype(np.int64)
    keys, starts = sorted_keys.sorted_together(
        xp, rows << 8 | xp.diff(bounds), bounds[:-1].copy(), len(kept)
    )
    bounds = sorted_keys.bounds_of(xp, keys & 255)
    sizes = xp.zeros(len(kept), np.uint8)
    sizes[bounds[:-1]] = (keys & 255).astype(np.uint8)
    return words[kept[sorted_keys.spread(xp, starts, bounds, step=1)]], sizes
