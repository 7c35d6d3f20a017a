"""The phrases that a model file may hold. People pass models on, so none may quote a document."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.phrases import LONGEST_SHARED, SEARCHED_LENGTH
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.sequences import Flags
from gpu_topics.phrases.sorted_keys import run_bounds

LEAST_DOCUMENTS = 3


def usual_min_count(tokens: int) -> int:
    return 5 if tokens >= 100_000 else LEAST_DOCUMENTS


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
        rows, ids = _occurrences(graph, chosen)
        chosen &= np.bincount(ids, minlength=len(chosen)) >= LEAST_DOCUMENTS
        return cls(chosen, rows[chosen[ids]], ids[chosen[ids]])


def _occurrences(graph: PhraseGraph, chosen: Flags) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    stream, prefix, lengths = graph.stream, graph.sequences.prefix, graph.sequences.lengths
    nearest, original = graph.sequences.nearest(chosen), stream.originals()
    pairs = [np.zeros(0, np.int64)]
    for span, _ in stream.chunks():
        longest = graph.mined.longest[span]
        ids, sizes = nearest.take(longest), lengths.take(longest)
        ends = np.arange(len(sizes)) + sizes
        passage_ends = np.maximum.accumulate(ends * (sizes >= SEARCHED_LENGTH))
        positions = np.flatnonzero(ids >= 0)
        ids, rows = ids[positions], stream.rows_at(positions + span.start)
        quoted = passage_ends[positions] - positions  # words from here that are in a passage
        found = [pairs[0]]
        while (going := (ids >= 0) & (lengths[ids] > quoted) & original[rows]).any():
            ids, rows, quoted = ids[going], rows[going], quoted[going]
            found.append(rows << 32 | ids)
            ids = nearest[prefix[ids]]
        keys = np.sort(np.concatenate(found))
        pairs.append(keys[run_bounds(np, keys)[:-1]])
    keys = np.concatenate(pairs)
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
