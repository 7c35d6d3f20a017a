"""Whatever users pass as documents, as a corpus and in a model's vocabulary."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.where import Where
from gpu_topics.errors import InputError
from gpu_topics.text import in_memory
from gpu_topics.text.bags import is_count_matrix
from gpu_topics.text.cleaning import OPTIONS, Cleaning, CleaningOptions, WordStatus, judge_forms
from gpu_topics.text.columns import ColumnNames
from gpu_topics.text.words import has_word_marks

TextInput = Corpus | os.PathLike[str] | Iterable[str | None] | Iterable[Iterable[str]]


class ReadingOptions(CleaningOptions, total=False):
    """The keywords that say how to read an input, as `Corpus.read` describes them."""

    text: ColumnNames
    id: str | None
    encoding: str | None
    format: str | None
    sheet: str | None
    header_row: int | None
    no_header: bool
    records: str | None
    vocabulary: Any
    where: Where


READING_OPTIONS = tuple(ReadingOptions.__annotations__)


def take(keywords: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of the keywords that have these names, which leave `keywords`."""
    return {name: keywords.pop(name) for name in names if name in keywords}


def as_corpus(
    given: TextInput,
    cleaning: Cleaning | None = None,
    known: Sequence[str] | None = None,
    threads: int | None = None,
    **reading: Any,
) -> Corpus:
    """A corpus from strings, token lists, a DataFrame, a count matrix or a `Path`.

    `cleaning` and `known`, the vocabulary, are a model's. `reading` holds `READING_OPTIONS`.
    """
    reading = {name: value for name, value in reading.items() if value is not None}
    if not reading.get("no_header"):
        reading.pop("no_header", None)
    rows: Any = given
    if isinstance(given, Corpus):
        _allow_only(("where",), reading, "a Corpus")
        return given.where(reading.get("where"))
    if isinstance(given, os.PathLike):
        return Corpus.read(given, cleaning=cleaning, threads=threads, **reading)
    if in_memory.is_table(given):
        _allow_only(("text", "id", "where", *OPTIONS), reading, "a DataFrame")
        return Corpus.from_frame(given, cleaning=cleaning, threads=threads, **reading)
    if is_count_matrix(given):
        _allow_only(("vocabulary", *OPTIONS), reading, "a count matrix")
        # A model's vocabulary is in order of frequency, which its training columns were not.
        columns = (cleaning and cleaning.columns) or known or list(map(str, range(rows.shape[-1])))
        return Corpus.from_counts(given, reading.pop("vocabulary", columns), **reading)
    rows = in_memory.as_column(rows)
    if in_memory.is_list(rows):
        rows = rows if isinstance(rows, Sized) else list(rows)
        if in_memory.holds_token_lists(rows):
            _allow_only(("keep_repeats",), reading, "token lists")
            return Corpus.from_tokens(rows)
        if in_memory.sampled_lists(rows):
            raise InputError(
                "Each document is a list that holds whole sentences, so it may be a row of a "
                "table. Give one string for each document, or a DataFrame. If these really are "
                "tokens, use Corpus.from_tokens."
            )
    _allow_only(OPTIONS, reading, "strings")
    return Corpus.from_texts(rows, cleaning=cleaning, threads=threads, **reading)


def _allow_only(allowed: Sequence[str], reading: Mapping[str, Any], what: str) -> None:
    if others := [name for name in reading if name not in allowed]:
        raise InputError(f"{others[0]}= does not apply to {what}. Leave it out.")


@dataclass(frozen=True)
class NewText:
    corpus: Corpus  # as `Corpus.for_model` gives it
    word_ids: Mapping[str, int]  # the model's vocabulary
    cleaning: Cleaning  # the model's, which a corpus read on its own may not share

    @cached_property
    def documents(self) -> Documents:
        return self.corpus.documents(self.word_ids)

    def between(self, first: int, last: int) -> "NewText":
        return replace(self, corpus=self.corpus.between(first, last, with_text=False))

    def coverage(self) -> float:
        """The share of tokens that the model knows, leaving aside stop words and the like."""
        words, counts = self.corpus.words, self.corpus.word_counts
        wanted = judge_forms(self.cleaning, words) == WordStatus.KEPT
        if not self.cleaning.as_given and not any(map(has_word_marks, self.word_ids)):
            # To an earlier version's model, "u.s." was lone letters, which it had no need to know.
            wanted &= ~np.fromiter(map(has_word_marks, words), bool, len(words))
        known = self.corpus.vocabulary_ids(self.word_ids) >= 0
        return float(counts[known].sum() / max(counts[known | wanted].sum(), 1))
