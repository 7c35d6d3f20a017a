"""The flat view of a corpus that samplers and scorers read."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Documents:
    """Word ids in a model's vocabulary, one document for each input row, empty ones included.

    Document `d` is `words[offsets[d]:offsets[d + 1]]`.
    """

    words: NDArray[np.int32]
    offsets: NDArray[np.int64]
    vocabulary_size: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def between(self, first: int, last: int) -> "Documents":
        """Documents `first` to `last - 1`, sharing this view's words."""
        offsets = self.offsets[first : last + 1]
        words = self.words[offsets[0] : offsets[-1]]
        return Documents(words, offsets - offsets[0], self.vocabulary_size)

    def outline(self) -> "Documents":
        """The documents' bounds, without their words."""
        return replace(self.between(0, 0), offsets=self.offsets)

    def beginnings(self, lengths: NDArray[np.int64]) -> "Documents":
        """The first `lengths[d]` words of each document."""
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return Documents(self.words[self.in_beginning(lengths)], offsets, self.vocabulary_size)

    def in_beginning(self, lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each token, whether it is among the first `lengths[d]` of its document."""
        runs = np.stack([lengths, self.lengths - lengths], axis=1).ravel()
        return np.repeat(np.tile([True, False], len(self)), runs)
