"""Documents whose tokens are tied together in phrases, and their pieces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, Backend
from ..documents import Documents
from .pieces import Pieces, longest_first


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


class PhrasePieces(Pieces):
    """A phrase that straddles two pieces of a long document becomes two."""

    def __init__(
        self, documents: PhrasedDocuments, backend: Backend, keyed_by_words: bool = False
    ) -> None:
        super().__init__(documents, backend, keyed_by_words)
        starts, sizes = backend.to_host(self.starts), documents.sizes.copy()
        singles = np.add.reduceat(sizes == 1, starts, dtype=np.int32)
        for cut in starts[sizes[starts] == 0].tolist():
            start = cut
            while not sizes[start]:
                start -= 1
            sizes[cut], sizes[start] = sizes[start] - (cut - start), cut - start
        phrases = np.add.reduceat(sizes > 0, starts, dtype=np.int32) - singles
        self.singles, self.sizes = map(backend.to_device, (singles, sizes))
        self.order, self.running_tokens = longest_first(backend, singles)
        self.phrase_order, self.running_phrases = longest_first(backend, phrases)

    def draw_uniformly(self, choices: int, key: int) -> Array:
        """The tokens of a phrase get one value."""
        values = super().draw_uniformly(choices, key)
        firsts, place = self.backend.xp.flatnonzero(self.sizes > 1), 1
        while len(firsts):
            values[firsts + place] = values[firsts]
            place += 1
            firsts = firsts[self.sizes[firsts] > place]
        return values


def pieces_of(documents: Documents, backend: Backend, keyed_by_words: bool = False) -> Pieces:
    if isinstance(documents, PhrasedDocuments):
        return PhrasePieces(documents, backend, keyed_by_words)
    return Pieces(documents, backend, keyed_by_words)
