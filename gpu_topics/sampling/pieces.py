"""Documents on the device, cut into the pieces that kernels take as units of work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.backend.keys import random_bits
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.sampling.tables import row_chunks, table_locks, zero_counts
from gpu_topics.storage.arrow import offsets_from

# A piece is sampled in order, so the longest one bounds a GPU sweep from below.
LONGEST_PIECE = 2048
MAX_TOKENS = 2**31 - 1


@dataclass(frozen=True)
class Origin:
    """The documents, pieces and long documents of the corpus that come before a shard's."""

    row: int = 0
    piece: int = 0
    long_row: int = 0


def origins_of(sizes: NDArray[np.int64], rows: Sequence[int]) -> list[Origin]:
    cuts = -(-sizes // LONGEST_PIECE)
    pieces, long_rows = offsets_from(cuts), offsets_from(cuts > 1)
    return [Origin(row, int(pieces[row]), int(long_rows[row])) for row in rows]


def cut_pieces(offsets: NDArray[np.int64]) -> tuple[NDArray[np.int32], Array, NDArray[np.int64]]:
    """Each piece's document, its place among that document's pieces, and its first token."""
    sizes = np.diff(offsets)
    cuts = -(-sizes // LONGEST_PIECE)
    rows = np.repeat(np.arange(len(sizes), dtype=np.int32), cuts)
    places = np.arange(len(rows)) - (np.cumsum(cuts) - cuts)[rows]
    return rows, places, offsets[rows] + sizes[rows] * places // cuts[rows]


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
        self,
        documents: Documents,
        backend: Backend,
        keyed_by_words: bool = False,
        origin: Origin | None = None,
    ) -> None:
        self.backend, self.origin = backend, origin or Origin()
        self.documents, self.tokens = len(documents), len(documents.words)
        if self.tokens > MAX_TOKENS:
            raise InputError(f"{self.tokens:,} tokens are over the limit of {MAX_TOKENS:,}.")
        cuts = -(-documents.lengths // LONGEST_PIECE)
        self._first_pieces = offsets_from(cuts)
        rows, places, starts = cut_pieces(documents.offsets)
        lengths = np.diff(starts, append=self.tokens).astype(np.int32)
        long_rows = np.where(cuts > 1, np.cumsum(cuts > 1) - 1, -1).astype(np.int32)[rows]

        self.count, self.long_documents = len(rows), int((cuts > 1).sum())
        self.long_documents_rows = np.flatnonzero(cuts > 1)
        self.order, self.running_tokens = longest_first(backend, lengths)
        self.columns: dict[str, Array] = {}
        """All that is held for each token. A streamed shard has them only while it is visited."""
        self.bounds: dict[str, int] = {}
        self.add_column("words", backend.to_device(documents.words), documents.vocabulary_size)
        by_piece: list[Array] = [starts, lengths, rows, long_rows]
        self.starts, self.lengths, self.rows, self.long_rows = (
            backend.to_device(column) for column in by_piece
        )
        self.locks = table_locks(backend)
        self._long = [
            backend.to_device(column[long_rows >= 0])
            for column in (starts, lengths, long_rows, long_rows)
        ]
        places = places.astype(np.uint64)
        numbers = rows.astype(np.uint64) + np.uint64(self.origin.row)
        names = self._hashes(rows, places) if keyed_by_words else numbers
        self.keys = backend.to_device(random_bits(random_bits(names, np.zeros_like(names)), places))

    @property
    def words(self) -> Array:
        return self.columns["words"]

    def add_column(self, name: str, values: Array, bound: int | None = None) -> None:
        """Values that stay from 0 to below a `bound` can travel in fewer bytes."""
        self.columns[name] = values
        if bound is not None:
            self.bounds[name] = bound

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

    def totals(self, name: str, size: int) -> NDArray[np.int64]:
        """How many tokens have each value of a column."""
        xp, step = self.backend.xp, max(self.backend.chunk_cells, size)
        totals = xp.zeros(size, np.int64)
        for start in range(0, self.tokens, step):
            values = self.columns[name][start : start + step].astype(np.int32, copy=False)
            totals += xp.bincount(values, minlength=size)
        return self.backend.to_host(totals)

    def add_word_counts(self, values: Array, table: Array) -> None:
        """Add how often each word has each value."""
        self.backend.launch(
            "count_by_word",
            self.tokens,
            5 * self.tokens,
            words=self.words,
            values=values,
            width=table.shape[1],
            table=table,
        )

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
