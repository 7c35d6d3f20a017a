"""Whatever users pass as documents, as a corpus and in a model's vocabulary."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gpu_topics.corpus import Cleaning, Corpus, WordStatus
from gpu_topics.documents import Documents
from gpu_topics.text.cleaning import judge_forms

TextInput = Corpus | os.PathLike[str] | Iterable[str | None] | Iterable[Iterable[str]]


def as_corpus(given: TextInput, cleaning: Cleaning | None = None) -> Corpus:
    """A corpus from strings, token lists, a DataFrame or a `Path`. Tokens are never cleaned."""
    if isinstance(given, Corpus):
        return given
    if isinstance(given, os.PathLike):
        return Corpus.read(given, cleaning=cleaning)
    if hasattr(given, "columns"):
        return Corpus.from_frame(given, cleaning=cleaning)
    rows: Any = given
    if _is_collection(rows) and not isinstance(rows, Mapping):
        rows = list(rows)
        if any(map(_is_collection, rows)):
            return Corpus.from_tokens(rows)
    return Corpus.from_texts(rows, cleaning=cleaning)


def _is_collection(value: object) -> bool:
    return not isinstance(value, str | bytes) and isinstance(value, Iterable)


@dataclass(frozen=True)
class NewText:
    corpus: Corpus
    word_ids: Mapping[str, int]  # the model's vocabulary
    cleaning: Cleaning  # the model's, which a corpus read on its own may not share

    @cached_property
    def documents(self) -> Documents:
        return self.corpus.documents(self.word_ids)

    def coverage(self) -> float:
        """The share of tokens that the model knows, leaving aside those it ignores on purpose."""
        words, counts = self.corpus.words, self.corpus.word_counts
        wanted = judge_forms(self.cleaning, words) == WordStatus.KEPT
        wanted &= self.corpus.word_status != WordStatus.COMMON
        known = self.corpus.vocabulary_ids(self.word_ids) >= 0
        return float(counts[known].sum() / max(counts[known | wanted].sum(), 1))
