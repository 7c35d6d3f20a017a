"""The phrases that a model mines, and those that it keeps to find in new text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError, whole_number
from gpu_topics.phrases import LONGEST_SHARED, SEARCHED_LENGTH
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.sequences import Flags, Sequences
from gpu_topics.phrases.shareable import usual_min_count
from gpu_topics.phrases.stream import Stream

LONGEST_PHRASE = 64
_ARRAYS = {"prefix": np.int32, "suffix": np.int32, "counts": np.int64, "starts": np.int64}


def check_mining_options(options: Mapping[str, Any]) -> dict[str, Any]:
    count, length = options.get("phrase_count"), options.get("max_length", defaults.MAX_LENGTH)
    return {
        "phrase_count": None if count is None else whole_number("phrase_count", count, 2, 2**62),
        "max_length": whole_number("max_length", length, 2, LONGEST_PHRASE),
    }


def model_graph(corpus: Corpus, options: Mapping[str, Any], backend: Backend) -> PhraseGraph:
    stream = Stream.of(corpus)
    min_count = options["phrase_count"] or usual_min_count(len(stream.tokens))
    length = max(options["max_length"], SEARCHED_LENGTH)
    return PhraseGraph(corpus, stream, min_count, length, backend)


@dataclass(frozen=True)
class Lexicon:
    """Some of a graph's sequences, with those inside them. `words` spells the single words."""

    words: list[str]
    sequences: Sequences

    @classmethod
    def of(cls, graph: PhraseGraph, chosen: Flags) -> tuple[Lexicon, NDArray[np.intp]]:
        """Also returns each sequence's id in the graph."""
        sequences, ids = graph.sequences.subset(chosen)
        words = graph.corpus.words
        return cls([words[id] for id in ids[: sequences.word_count].tolist()], sequences), ids

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: id for id, word in enumerate(self.words)}

    def locate(self, corpus: Corpus) -> NDArray[np.int32]:
        """The longest of its sequences that starts at each token, or -1."""
        ids = np.array([self._word_ids.get(word, -1) for word in corpus.words], np.int32)
        stream = Stream.of(corpus)
        longest = np.empty(len(stream.tokens), np.int32)
        for span, offsets in stream.chunks():
            runs_on = np.append(~stream.breaks[span] & corpus.ordered, False)
            runs_on[offsets] = False
            longest[span] = self.sequences.locate(ids.take(stream.tokens[span]), runs_on[1:-1])
        return longest

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        header = {"phrase_words": self.words, "phrase_tokens": self.sequences.tokens}
        return header, {f"phrase_{name}": getattr(self.sequences, name) for name in _ARRAYS}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Lexicon:
        words = header["phrase_words"]
        tokens = whole_number("phrase_tokens", header["phrase_tokens"], 1, 2**62)
        sequences = Sequences(*(arrays[f"phrase_{name}"] for name in _ARRAYS), tokens)  # type: ignore[call-arg]
        if not (
            isinstance(words, list)
            and all(isinstance(word, str) for word in words)
            and len(set(words)) == len(words)
            and _is_sound(sequences, len(words))
        ):
            raise InputError("its phrases do not form a graph")
        return cls(words, sequences)


def _is_sound(sequences: Sequences, word_count: int) -> bool:
    """Kernels follow the links unchecked, so each must lead to the level below."""
    arrays = {name: getattr(sequences, name) for name in _ARRAYS}
    if any((arrays[name].dtype, arrays[name].ndim) != (kind, 1) for name, kind in _ARRAYS.items()):
        return False
    starts = sequences.starts
    if not (
        starts[:2].tolist() == [0, word_count]
        and len(starts) <= LONGEST_SHARED + 1
        and (starts[2:] > starts[1:-1]).all()
        and starts[-1] == len(sequences) == len(sequences.suffix) == len(sequences.counts)
        and (sequences.counts > 0).all()
    ):
        return False
    return sequences.is_sorted() and all(
        (np.searchsorted(starts, links, side="right") == sequences.lengths - 1).all()
        for links in (sequences.prefix, sequences.suffix)
    )
