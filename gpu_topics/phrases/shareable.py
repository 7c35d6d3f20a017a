"""The phrases that a model file may hold. People pass models on, so none may quote a document."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Array
from gpu_topics.defaults import LEAST_DOCUMENTS
from gpu_topics.phrases import LONGEST_SHARED, SEARCHED_LENGTH
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.sequences import Flags
from gpu_topics.phrases.sorted_keys import run_bounds


def usual_min_count(tokens: int) -> int:
    return defaults.PHRASE_COUNT if tokens >= 100_000 else LEAST_DOCUMENTS


@dataclass(frozen=True)
class Shareable:
    """Short, whole phrases of several different documents.

    Copies of a document count as one, and an occurrence inside a repeated passage does not count.

    Phrase `ids[i]` is in the stream's document `rows[i]`; the pairs are sorted by document.
    """

    chosen: Flags
    rows: NDArray[np.int32]
    ids: NDArray[np.int32]

    @classmethod
    def of(cls, graph: PhraseGraph, max_length: int = LONGEST_SHARED) -> "Shareable":
        sequences = graph.sequences
        chosen = (sequences.lengths > 1) & (sequences.lengths <= min(max_length, LONGEST_SHARED))
        chosen &= ~graph.fragment & ~graph.stop_edge
        chosen &= sequences.holding(graph.corpus.vocabulary_ids() >= 0)
        chosen &= graph.mined.documents >= LEAST_DOCUMENTS
        with graph.backend.active():
            return cls(*_widespread(graph, chosen))


def _widespread(graph: PhraseGraph, chosen: Flags) -> tuple[Flags, Array, Array]:
    backend, stream, sequences = graph.backend, graph.stream, graph.sequences
    xp, to_device, to_host = backend.xp, backend.to_device, backend.to_host
    nearest, original = to_device(sequences.nearest(chosen)), to_device(stream.originals(backend))
    prefix, lengths = to_device(sequences.prefix), to_device(sequences.lengths)

    stream_offsets = to_device(stream.offsets)

    def pairs_in(span: slice) -> Array:
        longest = to_device(graph.mined.longest[span])
        ids = nearest.take(longest)
        positions = xp.flatnonzero(ids >= 0)
        ids = ids[positions]
        rows = xp.searchsorted(stream_offsets, positions + span.start, side="right") - 1
        quoted = _passage_ends(xp, lengths.take(longest), positions) - positions
        found = [xp.zeros(0, np.int64)]
        while len(ids):
            going = xp.flatnonzero((ids >= 0) & (lengths[ids] > quoted) & original[rows])
            ids, rows, quoted = ids[going], rows[going], quoted[going]
            found.append(rows << 32 | ids)
            ids = nearest[prefix[ids]]
        keys = xp.sort(xp.concatenate(found))
        return keys[run_bounds(xp, keys)[:-1]]

    spans = [span for span, _ in stream.chunks(backend.sort_size)]
    keys = xp.concatenate(backend.map(pairs_in, spans))
    ids = (keys & 0xFFFFFFFF).astype(np.int32)
    holders = xp.zeros(len(chosen), np.int32)
    xp.add.at(holders, ids, xp.ones_like(ids))
    enough = holders >= LEAST_DOCUMENTS
    kept = xp.flatnonzero(enough[ids])
    return to_host(enough), to_host((keys[kept] >> 32).astype(np.int32)), to_host(ids[kept])


def _passage_ends(xp: Any, lengths: Array, positions: Array) -> Array:
    """The end of the last passage that starts at or before each position; none reaches further."""
    starts = xp.flatnonzero(lengths >= SEARCHED_LENGTH)
    ends = xp.concatenate([xp.zeros(1, np.int64), starts + lengths[starts]])
    return ends[xp.searchsorted(starts, positions, side="right")]
