"""Documents as flat arrays that keep every token, with the rows they came from."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import fields, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from gpu_topics import defaults
from gpu_topics.corpus import aside, building, embedding, slicing
from gpu_topics.corpus.aside import UNFITTED, Aside, Flags
from gpu_topics.corpus.building import count_parts, read_parts
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.file import KIND, VERSION, StoredArrays
from gpu_topics.corpus.passages import Keys, Text, word_keys
from gpu_topics.corpus.repeats import mark_boilerplate
from gpu_topics.corpus.setting_aside import NO_KEYS
from gpu_topics.corpus.where import EXCLUDED, RowFilter, Where
from gpu_topics.embeddings.vectors import Embeddings
from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike, check_replaceable, file_kind, write_container
from gpu_topics.storage.access import UNLIMITED, Access
from gpu_topics.storage.atomic import write_errors_explained
from gpu_topics.text import bags, in_memory
from gpu_topics.text.cleaning import AS_GIVEN, Cleaning, CleaningOptions, WordStatus
from gpu_topics.text.columns import (
    ColumnNames,
    name_key,
    name_list,
    quoted,
    row_numbers,
    texts_and_rows,
)
from gpu_topics.text.counting import flagged_counts, kept_offsets, spans
from gpu_topics.text.formats.request import Request
from gpu_topics.text.originals import Originals
from gpu_topics.text.readers import as_file
from gpu_topics.text.receipt import Receipt, Source, column_list
from gpu_topics.text.word_ids import Vocabulary, word_ids


class Corpus:
    """One document for each input row. Make one with `read` or a `from_` method.

    Document `d` is `tokens[offsets[d]:offsets[d + 1]]`, as indexes into `words`, removed words
    included. Models see the filtered view that `documents` gives.
    """

    def __init__(
        self, header: dict[str, Any], arrays: Mapping[str, Any], path: Path | None = None
    ) -> None:
        self._header = header
        self._arrays = arrays
        self.path = path
        self.access = Access.of(path)  # a limit for every file that is made from this corpus
        self.ordered: bool = header["ordered"]
        self.fingerprint: str = header["fingerprint"]
        self.cleaning = Cleaning.from_dict(header["cleaning"])

    @classmethod
    def read(
        cls,
        path: PathLike,
        text: ColumnNames = None,
        id: str | None = None,
        *,
        encoding: str | None = None,
        format: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        no_header: bool = False,
        records: str | None = None,
        vocabulary: PathLike | None = None,
        where: Where = None,
        cleaning: Cleaning | None = None,
        threads: int | None = None,
        output: PathLike | None = None,
        overwrite: bool = False,
        **options: Unpack[CleaningOptions],
    ) -> "Corpus":
        """Read, tokenise and clean documents. What is left out is detected or chosen for the text.

        Args:
            path: A file, a folder, a saved corpus, or "-" for standard input.
            text: The column of text, or a list of columns to join.
            id: The column of ids. All other columns become metadata.
            encoding: The file's encoding, such as "cp1251".
            format: The file's format, such as "csv", "jsonl" or "lines".
            sheet: The sheet of a workbook, or "*" for all that hold text.
            header_row: The row of a table that holds the column names, counted from 1.
            no_header: Whether the table starts with a document. Its columns are then `column_1`,
                `column_2` and so on.
            records: Where a JSON file lists its documents, such as "data.items".
            vocabulary: The word file that belongs to a file of counts.
            where: Conditions such as "year>=1950" or a list of them. Other rows keep their place,
                but give no words.
            cleaning: Another corpus's or a model's `cleaning`, in place of the keywords below.
                A saved corpus is already tokenised, so this leaves it as it is.
            threads: The number of threads that tokenise.
            output: A corpus file to stream into, so that the corpus does not gather in memory.
            overwrite: Whether `output` may replace an existing corpus file.
            **options: The cleaning keywords below.

        Keyword Args:
            language: The stop list: a code such as "de", several codes, "auto" or "none".
            stop_words: More words to leave out, as a list, a string with commas or a file's path.
                An entry of several words removes only that sequence.
            keep_words: Words to keep whatever else applies, given in the same ways.
            stem: Whether to join the forms of a word under the commonest.
            min_count: The fewest uses of a kept word.
            min_documents: The fewest documents that hold a kept word.
            max_share: The greatest share of the documents that may hold a kept word.
            keep_repeats: Whether repeated passages and copies count every time, and not once.

        Examples:
            >>> corpus = gt.Corpus.read("news.csv", text="body", stop_words=["said"])
            >>> corpus.receipt()
            >>> corpus.save("news.corpus")
        """
        path = Path(path).expanduser()
        chosen, wanted = Cleaning.from_options(cleaning, **options), RowFilter(where)
        target = None if output is None else check_replaceable(output, KIND, overwrite)
        if file_kind(path) is not None:
            corpus = cls.load(path)
            if cleaning is None and chosen != Cleaning():
                raise InputError(
                    f"{path} is already cleaned. Leave out the cleaning options, or read the "
                    "original text with them."
                )
            _check_columns(path, corpus.receipt().source, text, id)
            corpus = corpus.where(where)
        else:
            folder = None if target is None else target.parent
            with (
                nullcontext() if target is None else write_errors_explained(target),
                as_file(path, folder) as (file, name),
            ):
                request = Request(
                    file,
                    Source(name),
                    text,
                    encoding,
                    sheet,
                    vocabulary,
                    chosen.text_column,
                    header_row,
                    no_header,
                    records,
                )
                corpus = cls(*read_parts(request, format, id, chosen, threads, folder, wanted))
            if not corpus.has_text:
                corpus = corpus.where(where)
            corpus.access = Access.of_input(path)
        if target is None:
            return corpus
        if cleaning is None:
            _check_words(corpus)
        corpus.save(target, overwrite)
        return cls.load(target)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str | None],
        *,
        cleaning: Cleaning | None = None,
        threads: int | None = None,
        **options: Unpack[CleaningOptions],
    ) -> "Corpus":
        """Make a corpus from strings, which are cleaned like a file's text.

        Args:
            texts: A string for each document. None and NaN are empty documents.
            cleaning: As for `read`.
            threads: As for `read`.
            **options: The cleaning keywords of `read`.

        Examples:
            >>> gt.Corpus.from_texts(["The rain fell.", "More rain!"]).vocabulary
            ['rain', 'fell']
        """
        chosen = Cleaning.from_options(cleaning, **options)
        batches = zip_longest(in_memory.string_batches(texts), in_memory.index_rows(texts))
        return cls(*building.from_text_batches(batches, Source("strings"), chosen, threads))

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        text: ColumnNames = None,
        id: str | None = None,
        *,
        where: Where = None,
        cleaning: Cleaning | None = None,
        threads: int | None = None,
        **options: Unpack[CleaningOptions],
    ) -> "Corpus":
        """Make a corpus from a table, which is read like a file.

        Args:
            frame: A pandas or polars DataFrame, or an Arrow table. An index other than 0, 1, ...
                is a column too.
            text: The column of text or of token lists, or a list of text columns to join.
            id: The column of ids.
            where: As for `read`.
            cleaning: As for `read`.
            threads: As for `read`.
            **options: The cleaning keywords of `read`.

        Examples:
            >>> gt.Corpus.from_frame(pd.read_csv("news.csv"), text="body")
        """
        chosen = Cleaning.from_options(cleaning, **options)
        source = Source("the DataFrame")
        columns = in_memory.frame_columns(frame)
        batches = in_memory.frame_batches(columns)
        rows = texts_and_rows(batches, source, text, id, chosen.text_column)
        corpus = cls(
            *building.from_columns(columns, rows, source, chosen, threads, RowFilter(where))
        )
        return corpus if corpus.has_text else corpus.where(where)

    @classmethod
    def from_tokens(cls, documents: Iterable[Iterable[str]]) -> "Corpus":
        """Make a corpus from tokens, which are taken as given: nothing is cleaned or pruned.

        Args:
            documents: A list of tokens for each document.

        Examples:
            >>> gt.Corpus.from_tokens([["New_York", "rain"], ["rain"]])
        """
        batches, rows = in_memory.token_batches(documents), in_memory.index_rows(documents)
        source = Source("token lists")
        return cls(*building.from_token_batches(batches, source, AS_GIVEN, True, rows=rows))

    @classmethod
    def from_counts(
        cls, matrix: Any, vocabulary: Vocabulary, **options: Unpack[CleaningOptions]
    ) -> "Corpus":
        """Make a corpus from bags of words, which have no word order.

        Args:
            matrix: Counts with a row for each document, sparse or dense.
            vocabulary: The word of each column.
            **options: The cleaning keywords of `read`. Only those that are given apply.

        Examples:
            >>> gt.Corpus.from_counts(np.array([[2, 0], [1, 3]]), ["rain", "wheat"])
        """
        words, chosen = bags.matrix_words(vocabulary), Cleaning.from_options(**options)
        return cls(*count_parts([matrix], words, Source("a count matrix"), chosen))

    @classmethod
    def load(cls, path: PathLike) -> "Corpus":
        """Open a saved corpus. Its arrays are memory-mapped when first used.

        Args:
            path: The corpus file.

        Examples:
            >>> corpus.save("news.corpus")
            >>> gt.Corpus.load("news.corpus")
        """
        arrays = StoredArrays(path)
        return cls(arrays.file.header, arrays, arrays.file.path.absolute())

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a corpus file, which holds the tokens, original text, ids and metadata.

        Args:
            path: The corpus file.
            overwrite: Whether to replace an existing corpus file.
        """
        self.write(path, overwrite)
        self.path = Path(path).expanduser().absolute()

    def write(self, path: PathLike, overwrite: bool, access: Access = UNLIMITED) -> None:
        """As `save`, but `path` stays as it is, so later fits do not name this file."""
        path = check_replaceable(path, KIND, overwrite)
        if not (isinstance(self._arrays, StoredArrays) and self._arrays.are_in(path)):
            access &= self.access
            write_container(path, KIND, VERSION, self._header, self._arrays, overwrite, access)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        receipt = self.receipt()
        return (
            f"<Corpus: {receipt.rows:,} rows, {receipt.kept_tokens:,} kept tokens, "
            f"{receipt.kept_words:,} words>"
        )

    @property
    def tokens(self) -> NDArray[np.int32]:
        return self._arrays["tokens"]

    @property
    def offsets(self) -> NDArray[np.int64]:
        return self._arrays["offsets"]

    @property
    def breaks(self) -> NDArray[np.bool_]:
        """Whether punctuation, a link or a paragraph break parts a token from the one before."""
        return self._arrays["breaks"]

    @cached_property
    def words(self) -> list[str]:
        """Every word type, by falling frequency and then by code point."""
        return self._arrays["words"].to_pylist()

    @property
    def word_status(self) -> NDArray[np.uint8]:
        """A `WordStatus` for each of `words`."""
        return self._arrays["word_status"]

    @property
    def word_counts(self) -> NDArray[np.int64]:
        return self._arrays["word_counts"]

    @property
    def aside(self) -> Flags | None:
        """The `Aside` bits of each token, or None if no token is set aside."""
        return self._arrays.get("aside")

    @property
    def originals(self) -> NDArray[np.int64]:
        """For each row, the row that it is a copy of, or else itself."""
        return self._arrays["originals"] if "originals" in self._arrays else np.arange(len(self))

    @property
    def excluded(self) -> NDArray[np.bool_]:
        """For each row, whether `where` left it out."""
        return self._arrays.get("excluded", np.zeros(len(self), bool))

    @property
    def boilerplate(self) -> Keys:
        """Hashes of the passages that many rows have."""
        return self._arrays.get("boilerplate", NO_KEYS)

    @cached_property
    def vocabulary(self) -> list[str]:
        """The kept words, by falling frequency. With stemming, the commonest form of each."""
        return [self.words[word] for word in self._entries[0].tolist()]

    @property
    def vocabulary_counts(self) -> NDArray[np.int64]:
        """The tokens of each word of `vocabulary`, in all its forms."""
        return self._entries[1]

    def vocabulary_ids(self, vocabulary: Vocabulary | None = None) -> NDArray[np.int32]:
        """For each of `words`, its id in `documents(vocabulary)`, or -1 if it is left out."""
        return self._ids_in(vocabulary)[0]

    @cached_property
    def rows(self) -> pa.Table:
        """`id`, then the metadata, all as text. Without an id column, rows count from 0."""
        names = self._header["columns"]
        columns = [self._arrays[f"column_{index}"] for index in range(len(names))]
        return pa.Table.from_arrays(columns or [row_numbers(0, len(self))], names=names or ["id"])

    @cached_property
    def embeddings(self) -> Embeddings | None:
        """What `with_embeddings` gave it. Their `vectors` are of unit length."""
        if "embeddings" not in self._arrays:
            return None
        return embedding.restored(self._header, self._arrays["embeddings"])

    def with_embeddings(
        self,
        embeddings: Any,
        device: str = defaults.DEVICE,
        *,
        threads: int | None = None,
        folder: PathLike | None = None,
        advance: embedding.Advance | None = None,
    ) -> "Corpus":
        """The same corpus with a vector for each row, which `fit` then uses and `save` keeps.

        Args:
            embeddings: An array or a .npy file with a row for each input row; a
                sentence-transformers model, its name or its folder; or "none", to leave the
                corpus's own unused.
            device: Where a model runs: "auto", "cpu", "cuda" or "cuda:N".
            threads: The number of CPU threads for a model, if not all cores.
            folder: Where to look for a corpus file that already holds this model's vectors of
                these texts.
            advance: Called as a model works, with "Embedding", the rows done, all rows and None.

        Examples:
            >>> vectors = np.random.default_rng(0).normal(size=(len(corpus), 8))
            >>> corpus.with_embeddings(vectors).embeddings.dimension
            8
        """
        if embeddings is None:
            return self
        place = None if folder is None else Path(folder).expanduser()
        found = embedding.embeddings_of(self, embeddings, device, threads, place, advance)
        if found is self.embeddings:
            return self
        if found.dimension:
            arrays = {name: self._arrays[name] for name in self._arrays}
            header = embedding.stored_with(self._header, found)
            corpus = Corpus(header, arrays | {"embeddings": found.vectors})
            file = (
                Path(embeddings).expanduser() if isinstance(embeddings, str | os.PathLike) else None
            )
            corpus.access = self.access & Access.of(file if file and file.is_file() else None)
        else:
            corpus = copy.copy(self)  # still the same file, if it came from one
        corpus.embeddings = found
        return corpus

    @property
    def has_text(self) -> bool:
        """Whether it holds the original text, and not only tokens."""
        return "text_frames" in self._arrays

    def text(self, row: int) -> str:
        """A row's original text; for tokens or counts, its tokens joined by spaces."""
        row = range(len(self))[row]
        return self.texts(row, row + 1)[0]

    def texts(self, first: int, last: int) -> list[str]:
        """The `text` of rows `first` to `last - 1`, much quicker than one at a time."""
        if not self.has_text:
            rows = (self.tokens[a:b].tolist() for a, b in pairwise(self.offsets[first : last + 1]))
            return [" ".join(self.words[token] for token in row) for row in rows]
        arrays = self._arrays
        originals = Originals(*(arrays[f"text_{field.name}"] for field in fields(Originals)))
        with arrays.file.reading("its text") if isinstance(arrays, StoredArrays) else nullcontext():
            return originals.texts(first, last)

    def receipt(self) -> Receipt:
        return Receipt.from_dict(self._header["receipt"])

    def documents(
        self,
        vocabulary: Vocabulary | None = None,
        empty: Callable[[int, Any], NDArray[Any]] = np.empty,
    ) -> Documents:
        """The kept tokens; or, given a model's vocabulary, all tokens that it knows, in its ids.

        Repeats and stop phrases are left out. `empty(length, dtype)` makes the array of words.
        """
        ids, size = self._ids_in(vocabulary)
        offsets = kept_offsets(self.tokens, self.offsets, ids >= 0, self.aside, UNFITTED)
        words = empty(int(offsets[-1]), np.int32)
        filled = 0
        for span in spans(len(self.tokens)):
            part = ids.take(self.tokens[span])
            if self.aside is not None:
                part[self.aside[span] & UNFITTED != 0] = -1
            part = part.compress(part >= 0)
            words[filled : filled + len(part)] = part
            filled += len(part)
        return Documents(words, offsets, size)

    def between(self, first: int, last: int, *, with_text: bool = True) -> "Corpus":
        """A run of rows, as `subset` gives them.

        Args:
            first: The first row, counted from 0.
            last: The row after the last one, as in a slice.
            with_text: Whether to copy the original text too.

        Examples:
            >>> len(corpus.between(10, 30))
            20
        """
        return self.subset(np.arange(*slice(first, last).indices(len(self))), with_text=with_text)

    def subset(self, rows: ArrayLike, *, with_text: bool = True) -> "Corpus":
        """Some rows as a corpus of their own, with their ids, metadata and the same cleaning.

        Args:
            rows: Row numbers, or True or False for each row. Each comes once, in its old order.
            with_text: Whether to copy the original text too.

        Examples:
            >>> corpus.subset(corpus.rows["desk"].to_numpy() == "sport")
        """
        return self._part(slicing.chosen_rows(rows, len(self)), with_text)

    def lengths(self, vocabulary: Vocabulary | None = None) -> NDArray[np.int64]:
        """The lengths of `documents(vocabulary)`, without the memory for their words."""
        known = self._ids_in(vocabulary)[0] >= 0
        return self._counted(known, UNFITTED)

    def status(self, vocabulary: Vocabulary | None = None) -> list[str]:
        """For each row "ok", or why it has no words to get shares from."""
        known = self._ids_in(vocabulary)[0] >= 0
        usable = np.isin(self.word_status, [WordStatus.KEPT, WordStatus.RARE])
        if vocabulary is not None:  # what is common among new documents is nothing to a model
            usable |= self.word_status == WordStatus.COMMON
        codes = (np.diff(self._arrays.get("whole_offsets", self.offsets)) > 0).astype(np.uint8)
        for code, words in ((2, usable), (3, known)):
            codes[self._counted(words, Aside.STOP_PHRASE.value) > 0] = code
        if vocabulary is None:
            codes = codes[self.originals]
        codes[self.excluded] = 4
        unknown = "only rare words" if vocabulary is None else "no known words"
        names = ("empty", "all words removed", unknown, "ok", EXCLUDED)
        return [names[code] for code in codes.tolist()]

    def where(self, conditions: Where) -> "Corpus":
        """All rows, of which those that fail the conditions have no tokens. Words stay as judged.

        Args:
            conditions: As `where` in `read`.

        Examples:
            >>> corpus.where("desk=sport").status()
        """
        if not (wanted := RowFilter(conditions)):
            return self
        excluded = wanted.excluded(self.rows) | self.excluded
        wanted.check(excluded)
        return self._part(np.arange(len(self)), True, excluded)

    def for_fitting(self) -> "Corpus":
        """The same rows and words, with only the tokens that shape topics."""
        return self if self.aside is None else self._without(self.aside, UNFITTED)

    def for_shares(self) -> "Corpus":
        """The same rows and words, with only the tokens that a row's shares stand for."""
        if self.aside is None:
            return self
        return self._without(self._unshared(self.aside, None), 1)

    def for_model(self, vocabulary: Vocabulary, cleaning: Cleaning, boilerplate: Keys) -> "Corpus":
        """As `for_shares`, but by a model's stop phrases and boilerplate in place of its own."""
        searched = len(boilerplate) > 0 and not self.cleaning.as_given
        if self.cleaning.keep_repeats and not (searched or cleaning.stop_phrases):
            return self if self.aside is None else self._without(None, 0)
        flags, words = np.zeros(len(self.tokens), np.uint8), self._arrays["words"]
        text = self.tokens, self.breaks, self.offsets
        if self.ordered:
            aside.mark_stop_phrases(flags, words, *text, cleaning.stop_phrases, self.cleaning)
        if searched:
            mark_boilerplate(flags, Text(*text, word_keys(words, cleaning)), boilerplate)
        return self._without(self._unshared(flags, vocabulary) if flags.any() else None, 1)

    def partly_fitted(self) -> NDArray[np.bool_]:
        """The rows for which `for_fitting` and `for_shares` differ by over a tenth of the words."""
        if self.aside is None:
            return np.zeros(len(self), bool)
        differ = self._unshared(self.aside, None)
        differ ^= self.aside & UNFITTED != 0
        kept = self._entries[2] >= 0
        alike = np.diff(kept_offsets(self.tokens, self.offsets, kept, differ, 1))
        return 10 * (self._counted(kept, 0) - alike) > self.lengths()

    def _counted(self, words: NDArray[np.bool_], mask: int) -> NDArray[np.int64]:
        return np.diff(kept_offsets(self.tokens, self.offsets, words, self.aside, mask))

    def _unshared(self, flags: Flags, vocabulary: Vocabulary | None) -> Flags:
        return aside.unshared(flags, self.tokens, self.offsets, self._ids_in(vocabulary)[0] >= 0)

    def _without(self, flags: Flags | None, mask: int) -> "Corpus":
        """A view for models to read, in which nothing more is set aside. It is never saved."""
        dropped = ("aside", "originals", "boilerplate", "text_")
        arrays = {name: self._arrays[name] for name in self._arrays if not name.startswith(dropped)}
        if flags is not None:
            text = self.tokens, self.breaks, self.offsets
            arrays |= aside.without(*text, len(self.word_counts), flags, mask)
            arrays["whole_offsets"] = self.offsets
        cleaning = replace(self.cleaning, keep_repeats=True, stop_phrases=())
        view = Corpus(self._header | {"cleaning": cleaning.to_dict()}, arrays)
        view.access, view._entries, view.embeddings = self.access, self._entries, self.embeddings
        return view

    def _part(
        self, rows: NDArray[np.int64], with_text: bool, excluded: NDArray[np.bool_] | None = None
    ) -> "Corpus":
        texts = self.texts if with_text and self.has_text else None
        parts = slicing.from_rows(self._header, self._arrays, self.rows, rows, texts, excluded)
        part = Corpus(*parts)
        part.access = self.access
        return part.with_embeddings(self.embeddings and self.embeddings.taken(rows))

    @cached_property
    def _entries(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int32]]:
        """The vocabulary as indexes into `words`, its counts, and each word's place in it."""
        kept = self.word_status == WordStatus.KEPT.value
        own = np.arange(len(kept))
        heads = self._arrays["word_heads"] if self.cleaning.stem else own
        counts = np.zeros(len(kept), np.int64)
        np.add.at(counts, heads, self.word_counts)
        if self.aside is not None:
            np.subtract.at(
                counts, heads, flagged_counts(self.tokens, len(kept), self.aside, UNFITTED)
            )
        entries = np.flatnonzero(kept & (heads == own))
        entries = entries[np.argsort(-counts[entries], kind="stable")]
        ids = np.full(len(kept), -1, np.int32)
        ids[entries] = np.arange(len(entries))
        return entries, counts[entries], ids[heads]

    def _ids_in(self, vocabulary: Vocabulary | None) -> tuple[NDArray[np.int32], int]:
        """Each word type's id in the vocabulary, or -1, and the vocabulary's size."""
        if vocabulary is None:
            return self._entries[2].copy(), len(self._entries[0])
        lookup = word_ids(vocabulary, self.cleaning)
        return lookup.find(self.words), len(lookup)


def _check_columns(path: Path, source: Source, text: ColumnNames, id: str | None) -> None:
    texts = name_list(text)
    for option, given, used in (
        ("text", texts, column_list(source.text_column) or texts),
        ("id", name_list(id), name_list(source.id_column)),
    ):
        if given and list(map(name_key, given)) != list(map(name_key, used)):
            raise InputError(
                f"{path} is a corpus file, and was not prepared with {quoted(given)} as its "
                f"{option} column. Leave out --{option} ({option}= in Python), or read the "
                "original table."
            )


def _check_words(corpus: Corpus) -> None:
    source = corpus.receipt().source
    if building.NO_WORDS in source.notes:
        others = corpus.rows.column_names[1:]
        advice = f"Name another with --text (text= in Python): {quoted(others)}."
        raise InputError(
            f"The column {quoted(column_list(source.text_column))} of {source.name} holds no "
            f"words, only links, numbers or empty cells. {advice if others else 'Check the file.'}"
        )
