"""A corpus's frequent sequences, their links and their positions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.backend import Backend, select_backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import TextInput, as_corpus
from gpu_topics.errors import InputError, whole_number
from gpu_topics.phrases import MAX_LENGTH_LIMIT
from gpu_topics.phrases.mining import mine
from gpu_topics.phrases.names import names_among
from gpu_topics.phrases.sequences import Flags, Ids
from gpu_topics.phrases.sorted_keys import sorted_together
from gpu_topics.phrases.stream import Stream
from gpu_topics.storage import arrow
from gpu_topics.text.cleaning import WordStatus

if TYPE_CHECKING:
    import pandas as pd

FRAGMENT_SHARE = 0.8
BOUND = 0.3  # the share of a word's uses that must be beside a stop word for the two to be a name
Phrase = str | Sequence[str]


def mine_phrases(
    corpus: TextInput,
    min_count: int = defaults.MIN_COUNT,
    max_length: int = defaults.MAX_LENGTH,
    *,
    drop_punctuation: bool = False,
    device: str = defaults.DEVICE,
    threads: int | None = None,
) -> PhraseGraph:
    """Find every frequent sequence of words, with its exact count.

    Args:
        corpus: The documents, in any form that `fit` takes except counts.
        min_count: The fewest occurrences of a sequence.
        max_length: The most words in a sequence.
        drop_punctuation: Whether to remove punctuation and numbers first. Otherwise no
            sequence crosses punctuation.
        device: As for `fit`.
        threads: As for `fit`.

    Examples:
        >>> "coast road" in gt.mine_phrases(corpus, min_count=5)
        True
    """
    min_count, max_length = check_limits(min_count, max_length)
    backend = select_backend(device, threads)
    corpus = as_corpus(corpus)
    if not corpus.ordered:
        raise InputError(
            "Phrases need words in their order, and this input holds only counts. "
            "Give the original text."
        )
    stream = Stream.without_punctuation(corpus) if drop_punctuation else Stream.of(corpus)
    return PhraseGraph(corpus, stream, min_count, max_length, backend)


def check_limits(min_count: Any, max_length: Any) -> tuple[int, int]:
    return (
        whole_number("min_count", min_count, 1, 2**62),
        whole_number("max_length", max_length, 2, MAX_LENGTH_LIMIT),
    )


class PhraseGraph:
    """What `mine_phrases` returns: the frequent sequences, how they nest and where they occur.

    Examples:
        >>> graph = gt.mine_phrases(corpus, min_count=5)
        >>> graph.table(50, fragments=False, stop_edges=False)
        >>> graph.parts("the coast road")
        ['the coast', 'coast road']
        >>> graph.extensions("coast road"), graph.contexts("coast road", n=20)
        >>> graph.documents("coast road"), graph.positions(["coast", "road"])
    """

    def __init__(
        self, corpus: Corpus, stream: Stream, min_count: int, max_length: int, backend: Backend
    ) -> None:
        self.corpus, self.stream, self.backend = corpus, stream, backend
        self.min_count, self.max_length = min_count, max_length
        self.mined = mine(stream, min_count, max_length, backend)
        self.sequences = self.mined.sequences

    def __len__(self) -> int:
        return len(self.sequences) - self.sequences.word_count

    def __contains__(self, phrase: Phrase) -> bool:
        return self._find(phrase) is not None

    def __repr__(self) -> str:
        return f"<PhraseGraph: {len(self):,} sequences seen {self.min_count:,} times or more>"

    def table(
        self, n: int | None = None, *, fragments: bool = True, stop_edges: bool = True
    ) -> pd.DataFrame:
        """The sequences of two words or more, most significant first.

        Args:
            n: How many rows to give, if not all.
            fragments: Whether to list sequences that are nearly always part of a longer one.
            stop_edges: Whether to list sequences that start or end in a stop word.
        """
        return self.arrow_table(n, fragments=fragments, stop_edges=stop_edges).to_pandas()

    def arrow_table(
        self, n: int | None = None, *, fragments: bool = True, stop_edges: bool = True
    ) -> pa.Table:
        """`table`, without pandas."""
        n = None if n is None else whole_number("n", n, 0, 2**62)
        shown = (fragments | ~self.fragment) & (stop_edges | ~self.stop_edge)
        ids = np.flatnonzero(shown & (self.sequences.lengths > 1))
        return self._rows(ids[np.argsort(-self.sequences.significance[ids], kind="stable")[:n]])

    def parts(self, phrase: Phrase) -> list[str]:
        """The phrase without its last word, and without its first; nothing for a single word.

        Args:
            phrase: Text or a list of tokens.
        """
        id = self._id(phrase)
        links = np.array([self.sequences.prefix[id], self.sequences.suffix[id]])
        return self.texts(links[links >= 0]).to_pylist()

    def extensions(self, phrase: Phrase) -> pd.DataFrame:
        """The frequent sequences with one more word, commonest first, and the `side` it is on.

        Args:
            phrase: Text or a list of tokens.
        """
        id, sequences = self._id(phrase), self.sequences
        left, right = (np.flatnonzero(link == id) for link in (sequences.suffix, sequences.prefix))
        table = self._rows(np.concatenate([left, right])).to_pandas()
        table.insert(1, "side", np.repeat(["left", "right"], [len(left), len(right)]))
        return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)

    def positions(self, phrase: Phrase) -> NDArray[np.int64]:
        """Each occurrence's row and its place among that row's mined tokens, shape (count, 2).

        Args:
            phrase: Text or a list of tokens.
        """
        positions = self._positions(self._id(phrase))
        rows = self.stream.rows_at(positions)
        return np.stack([rows, positions - self.stream.offsets[rows]], axis=1)

    def documents(self, phrase: Phrase) -> pd.DataFrame:
        """The documents that hold the phrase: `id`, its `count` there, then the metadata.

        Args:
            phrase: Text or a list of tokens.
        """
        from gpu_topics.text.batches import distinct_names

        rows, counts = np.unique(self.positions(phrase)[:, 0], return_counts=True)
        table = self.corpus.rows.take(rows).to_pandas().set_axis(rows).rename_axis("row")
        table.columns = distinct_names("input_count" if name == "count" else name for name in table)
        table.insert(1, "count", counts)
        return table

    def contexts(self, phrase: Phrase, n: int | None = None, width: int = 8) -> pd.DataFrame:
        """The phrase's occurrences with the tokens around them. `|` marks punctuation.

        Args:
            phrase: Text or a list of tokens.
            n: How many occurrences to give, if not all.
            width: How many tokens to show on each side.
        """
        import pandas as pd

        n = None if n is None else whole_number("n", n, 0, 2**62)
        width = whole_number("width", width, 0, 2**31)
        id, offsets = self._id(phrase), self.stream.offsets
        starts = self._positions(id)[:n]
        rows, ends = self.stream.rows_at(starts), starts + self.sequences.lengths[id]
        lefts = np.maximum(starts - width, offsets[rows])
        rights = np.minimum(ends + width, offsets[rows + 1])
        return pd.DataFrame(
            {
                "row": rows,
                "id": self.corpus.rows["id"].take(rows).to_pylist(),
                "before": [self._passage(a, b, b) for a, b in zip(lefts, starts, strict=True)],
                "phrase": self.texts(np.array([id])).to_pylist() * len(rows),
                "after": [self._passage(a, b, a) for a, b in zip(ends, rights, strict=True)],
            }
        )

    def texts(self, ids: Ids) -> pa.Array:
        """These sequences' words, joined by spaces."""
        words, offsets = self.sequences.spelled(ids)
        spellings = self._spellings.take(arrow.number_array(words))
        lists = pa.LargeListArray.from_arrays(arrow.number_array(offsets), spellings)
        return pc.binary_join(lists, arrow.string_array([" "])[0])

    @cached_property
    def maximal(self) -> Flags:
        """For each sequence, whether no longer one in the graph holds it."""
        sequences = self.sequences
        maximal = np.ones(len(sequences), np.bool_)
        for links in sequences.prefix, sequences.suffix:
            maximal[links[sequences.word_count :]] = False
        return maximal

    @cached_property
    def cut_off(self) -> Flags:
        """Whether a sequence would have grown, but for `max_length`."""
        return self._at_limit(self.mined.beyond_left + self.mined.beyond_right) > 0

    @cached_property
    def stop_edge(self) -> Flags:
        """Whether a sequence starts or ends in a stop word, or is only numbers and lone letters.

        The "may" of "Theresa May" is part of a name, and no stop word.
        """
        status, sequences = self.corpus.word_status, self.sequences
        stop = status == WordStatus.STOP_WORD
        real = ~stop & (status != WordStatus.NUMBER) & (status != WordStatus.SINGLE_LETTER)
        starts, ends = stop[sequences.first_words], stop[sequences.last_words]
        for level in sequences.levels()[:1]:
            pairs = level.start + np.flatnonzero(starts[level] != ends[level])
            other = np.where(starts[pairs], sequences.suffix[pairs], sequences.prefix[pairs])
            pairs = pairs[
                real[other] & (sequences.counts[pairs] >= BOUND * sequences.counts[other])
            ]
            names = pairs[names_among(self.texts(pairs).to_pylist(), self.corpus)]
            starts[names] = ends[names] = False
        for level in sequences.levels()[1:]:
            starts[level], ends[level] = (
                starts[sequences.prefix[level]],
                ends[sequences.suffix[level]],
            )
        return starts | ends | ~sequences.holding(real)

    @cached_property
    def fragment(self) -> Flags:
        """Whether a sequence is nearly always part of one longer phrase that has no stop edge.

        A cut-off one is a fragment if it nearly always goes on at both ends.
        """
        sequences = self.sequences
        inside = self._at_limit(np.minimum(self.mined.beyond_left, self.mined.beyond_right))
        for level in reversed(sequences.levels()):
            around = np.maximum(inside[level], sequences.counts[level] * ~self.stop_edge[level])
            for links in sequences.prefix, sequences.suffix:
                np.maximum.at(inside, links[level], around)
        return inside >= FRAGMENT_SHARE * np.maximum(sequences.counts, 1)

    def _at_limit(self, values: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.pad(values, (len(self.sequences) - len(values), 0))

    def _rows(self, ids: Ids) -> pa.Table:
        sequences = self.sequences
        numbers = {
            "length": sequences.lengths[ids].astype(np.int64),
            "count": sequences.counts[ids],
            "documents": self.mined.documents[ids],
            "significance": sequences.significance[ids],
        }
        columns = {name: arrow.number_array(values) for name, values in numbers.items()}
        for name in "maximal", "cut_off", "fragment", "stop_edge":
            flags = getattr(self, name)[ids]
            columns[name] = arrow.number_array(flags.view(np.uint8)).cast(pa.bool_())
        return pa.Table.from_arrays([self.texts(ids), *columns.values()], ["phrase", *columns])

    @cached_property
    def _spellings(self) -> pa.Array:
        return arrow.string_array(self.corpus.words)

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: id for id, word in enumerate(self.corpus.words)}

    def _find(self, phrase: Phrase) -> int | None:
        if isinstance(phrase, str):
            typed = Corpus.from_texts([phrase], cleaning=self.corpus.cleaning)
            phrase = [typed.words[token] for token in typed.tokens.tolist()]
        words = np.array([self._word_ids.get(word, -1) for word in phrase], np.int32)
        if not len(words):
            return None
        id = int(self.sequences.locate(words, np.ones(len(words) - 1, np.bool_))[0])
        return id if id >= 0 and self.sequences.lengths[id] == len(words) else None

    def _id(self, phrase: Phrase) -> int:
        id = self._find(phrase)
        if id is None:
            raise InputError(
                f"{phrase!r} is not among the sequences of up to {self.max_length} words that "
                f"occur {self.min_count:,} times or more. Check it, or mine with wider limits."
            )
        return id

    @cached_property
    def _index(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The positions in order of their longest sequence, and where each sequence's begin."""
        longest = self.mined.longest
        ids, positions = sorted_together(
            np, longest.astype(np.int64), np.arange(len(longest)), len(longest)
        )
        return positions, np.searchsorted(ids, np.arange(len(self.sequences) + 1))

    def _positions(self, id: int) -> NDArray[np.int64]:
        # On each level, the sequences that start with this one have consecutive ids.
        positions, bounds = self._index
        found, ids = [], np.array([id, id + 1], np.int32)
        while ids[0] < ids[1]:
            found.append(positions[slice(*bounds[ids])])
            ids = np.searchsorted(self.sequences.prefix, ids).astype(np.int32)
        return np.sort(np.concatenate(found))

    def _passage(self, first: int, last: int, edge: int) -> str:
        """The tokens from `first` to `last - 1`, with the breaks among them and at `edge`."""
        words, breaks = self.corpus.words, self.stream.breaks
        parts = []
        for position in range(first, last):
            if breaks[position] and (position > first or position == edge):
                parts.append("|")
            parts.append(words[self.stream.tokens[position]])
        if parts and edge == last and breaks[last]:
            parts.append("|")
        return " ".join(parts)
