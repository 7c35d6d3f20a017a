"""Documents on the device, cut into the pieces that kernels take as units of work."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, Backend
from ..backend.keys import random_bits
from ..documents import Documents
from ..errors import InputError
from .tables import padded_width, row_chunks, table_locks, zero_counts

# A piece is sampled in order, so the longest one bounds a GPU sweep from below.
LONGEST_PIECE = 2048
MAX_TOKENS = 2**31 - 1


def longest_first(backend: Backend, steps: NDArray[np.int32]) -> tuple[Array, NDArray[np.int64]]:
    """The pieces that take any step, in order; and, on the host, the steps up to each place."""
    order = np.argsort(-steps, kind="stable")[: np.count_nonzero(steps)].astype(np.int32)
    return backend.to_device(order), np.cumsum(steps[order], dtype=np.int64)


class Pieces:
    """An empty document has no piece, a long one has several of equal length, and the rest one.

    Random numbers are keyed by a piece's place in its document, and by the document's row or,
    if `keyed_by_words`, by its words, so that its batch and its place there do not matter.
    """

    def __init__(
        self, documents: Documents, backend: Backend, keyed_by_words: bool = False
    ) -> None:
        self.backend = backend
        self.documents, self.tokens = len(documents), len(documents.words)
        if self.tokens > MAX_TOKENS:
            raise InputError(f"{self.tokens:,} tokens are over the limit of {MAX_TOKENS:,}")
        sizes = documents.lengths
        cuts = -(-sizes // LONGEST_PIECE)
        self._first_pieces = np.concatenate([[0], np.cumsum(cuts)])
        rows = np.repeat(np.arange(len(documents), dtype=np.int32), cuts)
        places = np.arange(len(rows)) - self._first_pieces[rows]
        starts = documents.offsets[rows] + sizes[rows] * places // cuts[rows]
        lengths = np.diff(starts, append=self.tokens).astype(np.int32)
        long_rows = np.where(cuts > 1, np.cumsum(cuts > 1) - 1, -1).astype(np.int32)[rows]

        self.count, self.long_documents = len(rows), int((cuts > 1).sum())
        self.order, self.running_tokens = longest_first(backend, lengths)
        self.words, self.starts, self.lengths, self.rows, self.long_rows = map(
            backend.to_device, (documents.words, starts, lengths, rows, long_rows)
        )
        self.singles = self.lengths
        """How many of each piece's first tokens are sampled on their own."""
        self.locks = table_locks(backend)
        self._long = [
            backend.to_device(column[long_rows >= 0])
            for column in (starts, lengths, long_rows, long_rows)
        ]
        places = places.astype(np.uint64)
        names = self._hashes(rows, places) if keyed_by_words else rows.astype(np.uint64)
        self.keys = backend.to_device(random_bits(random_bits(names, np.zeros_like(names)), places))

    def _hashes(self, rows: NDArray[np.int32], places: NDArray[np.uint64]) -> NDArray[np.uint64]:
        hashes = self.backend.empty((self.count,), np.uint64)
        self.backend.launch(
            "hash_pieces",
            self.count,
            3 * self.tokens,
            starts=self.starts,
            lengths=self.lengths,
            words=self.words,
            hashes=hashes,
        )
        by_document = np.zeros(self.documents, np.uint64)
        np.add.at(by_document, rows, random_bits(self.backend.to_host(hashes), places))
        return by_document[rows]

    def draw_uniformly(self, choices: int, key: int) -> Array:
        """A value from 0 to `choices - 1` for each token."""
        values = self.backend.empty((self.tokens,), np.uint16)
        self.backend.launch(
            "draw_uniformly",
            self.count,
            self.tokens,
            starts=self.starts,
            lengths=self.lengths,
            keys=self.keys,
            choices=choices,
            key=key,
            values=values,
        )
        return values

    def word_counts(self, values: Array, vocabulary_size: int, choices: int) -> Array:
        """How often each word has each value."""
        table = zero_counts(self.backend, vocabulary_size, choices)
        self.backend.launch(
            "count_by_word",
            self.tokens,
            5 * self.tokens,
            words=self.words,
            values=values,
            width=padded_width(choices),
            table=table,
        )
        return table

    def document_counts(self, values: Array, choices: int) -> Iterator[Array]:
        """How often each document has each value, a run of documents at a time."""
        for first, last in row_chunks(self.backend, self.documents, choices):
            table = zero_counts(self.backend, last - first, choices)
            self.add_document_counts(values, table, first)
            yield table

    def add_document_counts(self, values: Array, table: Array, first: int = 0) -> None:
        """Add to a table whose rows are the documents from `first` on."""
        chosen = slice(self._first_pieces[first], self._first_pieces[first + len(table)])
        columns = self.starts, self.lengths, self.rows, self.long_rows
        self._count([column[chosen] for column in columns], first, values, table)

    def add_long_document_counts(self, values: Array, table: Array) -> None:
        """Add to a table with a row for each long document."""
        self._count(self._long, 0, values, table)

    def _count(self, columns: list[Array], first_row: int, values: Array, table: Array) -> None:
        starts, lengths, rows, long_rows = columns
        self.backend.launch(
            "count_by_document",
            len(starts),
            len(starts) * self.tokens // max(1, self.count),
            starts=starts,
            lengths=lengths,
            rows=rows,
            long_rows=long_rows,
            first_row=first_row,
            values=values,
            width=table.shape[1],
            table=table,
        )
