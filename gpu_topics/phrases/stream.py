"""The view of a corpus that phrases are found in: every token, and where text runs on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus import Corpus
from gpu_topics.text.cleaning import WordStatus

SAMPLE_WINDOW = 4096
_HOST_CHUNK = 2**18


@dataclass(frozen=True)
class Stream:
    """Document `d` is `tokens[offsets[d]:offsets[d + 1]]`. No phrase runs on into a break."""

    tokens: NDArray[np.int32]
    breaks: NDArray[np.bool_]
    offsets: NDArray[np.int64]
    word_counts: NDArray[np.int64]

    @classmethod
    def of(cls, corpus: Corpus) -> "Stream":
        corpus = corpus.for_fitting()
        return cls(corpus.tokens, corpus.breaks, corpus.offsets, corpus.word_counts)

    @classmethod
    def without_punctuation(cls, corpus: Corpus) -> "Stream":
        """As if the text had never held punctuation or numbers."""
        corpus = corpus.for_fitting()
        wanted = corpus.word_status != WordStatus.NUMBER
        kept = wanted[corpus.tokens]
        dropped_before = np.searchsorted(np.flatnonzero(~kept), corpus.offsets)
        tokens = corpus.tokens[kept]
        breaks = np.zeros(len(tokens), np.bool_)
        return cls(tokens, breaks, corpus.offsets - dropped_before, corpus.word_counts * wanted)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows_at(self, positions: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def chunks(self, size: int = _HOST_CHUNK) -> Iterator[tuple[slice, NDArray[np.int64]]]:
        """Runs of whole documents of about `size` tokens: their tokens, and offsets in those."""
        total = len(self.tokens)
        count = max(1, -(-total // size))
        cuts = np.searchsorted(self.offsets, np.arange(1, count) * total // count)
        for first, last in pairwise(np.unique([0, *cuts, len(self)])):
            offsets = self.offsets[first : last + 1]
            yield slice(int(offsets[0]), int(offsets[-1])), offsets - offsets[0]

    def sample(self, size: int) -> tuple["Stream", NDArray[np.intp]]:
        """At most `size` tokens in evenly spread windows, and the row of each document there."""
        if len(self.tokens) <= size:
            return self, np.arange(len(self))
        windows = size // SAMPLE_WINDOW
        firsts = np.arange(windows) * len(self.tokens) // windows
        parts = [slice(first, first + SAMPLE_WINDOW) for first in firsts.tolist()]
        tokens = np.concatenate([self.tokens[part] for part in parts])
        breaks = np.concatenate([self.breaks[part] for part in parts])
        breaks[::SAMPLE_WINDOW] = True
        window = np.searchsorted(firsts, self.offsets, side="right") - 1
        offsets = window * SAMPLE_WINDOW + np.minimum(self.offsets - firsts[window], SAMPLE_WINDOW)
        rows = np.flatnonzero(np.diff(offsets))
        counts = np.zeros_like(self.word_counts)
        np.add.at(counts, tokens, 1)
        return Stream(tokens, breaks, np.append(offsets[rows], len(tokens)), counts), rows

    def originals(self, backend: Backend) -> NDArray[np.bool_]:
        """For each document, whether no earlier one has the same words, in any order."""
        xp, to_device = backend.xp, backend.to_device
        word_ids = np.arange(len(self.word_counts), dtype=np.uint64)
        hashes = to_device(random_bits(np.uint64(1), word_ids))
        sums = [np.zeros(0, np.uint64)]
        for span, offsets in self.chunks(backend.sort_size):
            running = xp.zeros(span.stop - span.start + 1, np.uint64)
            running[1:] = xp.cumsum(hashes.take(to_device(self.tokens[span])))
            sums.append(np.diff(backend.to_host(running[to_device(offsets)])))
        original = np.zeros(len(self), np.bool_)
        original[np.unique(np.concatenate(sums), return_index=True)[1]] = True
        return original
