"""Documents whose tokens are tied together in phrases, and their pieces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.documents import Documents
from gpu_topics.sampling.pieces import Origin, Pieces, longest_first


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
        self,
        documents: PhrasedDocuments,
        backend: Backend,
        keyed_by_words: bool = False,
        origin: Origin | None = None,
    ) -> None:
        super().__init__(documents, backend, keyed_by_words, origin)
        starts, sizes = backend.to_host(self.starts), documents.sizes.copy()
        singles = np.add.reduceat(sizes == 1, starts, dtype=np.int32)
        for cut in starts[sizes[starts] == 0].tolist():
            start = cut
            while not sizes[start]:
                start -= 1
            sizes[cut], sizes[start] = sizes[start] - (cut - start), cut - start
        phrases = np.add.reduceat(sizes > 0, starts, dtype=np.int32) - singles
        self.add_column("sizes", backend.to_device(sizes))
        self.phrase_order, self.running_phrases = longest_first(backend, phrases)
        self._plans = {
            False: (self.singles, self.order, self.running_tokens),
            True: (backend.to_device(singles), *longest_first(backend, singles)),
        }
        self.set_tied(False)

    @property
    def sizes(self) -> Array:
        return self.columns["sizes"]

    def set_tied(self, tied: bool) -> None:
        """Whether sweeps move whole phrases, which `tie` must have made of one topic, or words."""
        self.tied = tied
        self.singles, self.order, self.running_tokens = self._plans[tied]

    def tie(self, values: Array) -> None:
        """Give every token the value of its phrase's last one, which in English is its head."""
        xp, step = self.backend.xp, self.backend.sort_size
        for start in range(0, self.tokens, step):
            firsts = xp.flatnonzero(self.sizes[start : start + step] > 1) + start
            lasts = firsts + self.sizes[firsts] - 1
            while len(firsts):
                values[firsts] = values[lasts]
                going = firsts + 1 < lasts
                firsts, lasts = firsts[going] + 1, lasts[going]
        self.set_tied(True)


def pieces_of(
    documents: Documents,
    backend: Backend,
    keyed_by_words: bool = False,
    origin: Origin | None = None,
) -> Pieces:
    if isinstance(documents, PhrasedDocuments):
        return PhrasePieces(documents, backend, keyed_by_words, origin)
    return Pieces(documents, backend, keyed_by_words, origin)
