"""Which words a model sees. Nothing is deleted: each word type gets a status."""

import json
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.text.stop_lists import NO_LANGUAGE, fitting_language, stop_list
from gpu_topics.text.tokenizer import words_in

OPTIONS = ("language", "stop_words", "keep_words", "min_count", "min_documents", "max_share")
_WORDS_TO_TELL_LANGUAGE = 2000
_WORDS_WORTH_PRUNING = 1000
_FIRST_HAN = "\u3400"


class WordStatus(IntEnum):
    """Stored in corpus files, so the numbers never change."""

    KEPT = 0
    STOP_WORD = 1
    NUMBER = 2
    SINGLE_LETTER = 3
    RARE = 4
    COMMON = 5


@dataclass(frozen=True)
class Cleaning:
    """All that is needed to clean new text as a corpus was cleaned.

    None means "choose for the text"; a corpus's own `cleaning` has every choice made.
    `stop_words` is the whole list, the language's included. With `as_given`, tokens are
    whatever stands between spaces and none is removed.
    """

    language: str | None = None
    stop_words: tuple[str, ...] = ()
    keep_words: tuple[str, ...] = ()
    min_count: int | None = None
    min_documents: int | None = None
    max_share: float = 1.0
    as_given: bool = False

    def __post_init__(self) -> None:
        for name in ("min_count", "min_documents"):
            value = getattr(self, name)
            if value is None:
                continue
            if not isinstance(value, numbers.Integral) or value < 1:
                raise InputError(f"{name} must be a whole number of 1 or more, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if not isinstance(self.max_share, numbers.Real) or not 0 < self.max_share <= 1:
            raise InputError(
                "max_share is a share of the documents, above 0 and at most 1, "
                f"not {self.max_share!r}."
            )
        object.__setattr__(self, "max_share", float(self.max_share))

    @classmethod
    def from_options(cls, cleaning: "Cleaning | None" = None, **options: Any) -> "Cleaning":
        """Check the keywords of `Corpus.read`; None stands for an option left out."""
        if unknown := sorted(options.keys() - set(OPTIONS)):
            raise InputError(
                f"{unknown[0]} is not a cleaning option. They are: {', '.join(OPTIONS)}."
            )
        options = {name: value for name, value in options.items() if value is not None}
        for name in ("stop_words", "keep_words"):
            if words := _spelled(name, options.pop(name, ())):
                options[name] = words
        if cleaning is not None:
            if options:
                raise InputError(f"Give either cleaning or {min(options)}, not both.")
            return cleaning
        language = options.pop("language", "auto")
        codes = language if isinstance(language, list | tuple) else str(language).split(",")
        language = ",".join(code.strip().lower() for code in codes)
        return cls(**options) if language == "auto" else cls(**options).in_language(language)

    def in_language(self, language: str) -> "Cleaning":
        stop_words = stop_list(language).union(self.stop_words).difference(self.keep_words)
        return replace(self, language=language, stop_words=tuple(sorted(stop_words)))

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Cleaning":
        tuples: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        return cls(**tuples)

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str) -> "Cleaning":
        return cls.from_dict(json.loads(text))


AS_GIVEN = Cleaning(NO_LANGUAGE, min_count=1, min_documents=1, as_given=True)


def language_of(words: Sequence[str], counts: NDArray[np.int64]) -> str | None:
    """The language of a text whose words come by falling frequency, if any list fits."""
    common = zip(words[:_WORDS_TO_TELL_LANGUAGE], counts.tolist(), strict=False)
    # Digits and lone letters are on many lists and say little; Japanese particles do tell.
    telling = {word: count for word, count in common if not word.isdigit() and not _is_letter(word)}
    return fitting_language(telling, int(counts.sum()))


def judge_words(
    cleaning: Cleaning,
    words: Sequence[str],
    counts: NDArray[np.int64],
    document_counts: NDArray[np.int64],
    documents: int,
) -> tuple[NDArray[np.uint8], Cleaning]:
    """Each word's status, and the cleaning with its thresholds chosen."""
    if cleaning.as_given:
        return np.zeros(len(words), np.uint8), cleaning
    status = np.fromiter(map(_form, words), np.uint8, len(words))
    status[_among(words, cleaning.stop_words)] = WordStatus.STOP_WORD
    candidate = status == WordStatus.KEPT

    usual = _usual_thresholds(counts[candidate], document_counts[candidate], documents)
    if cleaning.min_count or cleaning.min_documents:
        usual = 1, 1  # a threshold that the user set is not undercut by a default for the other
    min_count, min_documents = cleaning.min_count or usual[0], cleaning.min_documents or usual[1]
    rare = (counts < min_count) | (document_counts < min_documents)
    status[candidate & (document_counts / max(documents, 1) > cleaning.max_share)] = (
        WordStatus.COMMON
    )
    status[candidate & rare] = WordStatus.RARE
    status[_among(words, cleaning.keep_words)] = WordStatus.KEPT
    return status, replace(cleaning, min_count=min_count, min_documents=min_documents)


def _usual_thresholds(
    counts: NDArray[np.int64], document_counts: NDArray[np.int64], documents: int
) -> tuple[int, int]:
    """The strictest step that the corpus is large enough for and that keeps most of its tokens."""
    if len(counts) < _WORDS_WORTH_PRUNING:
        return 1, 1
    tokens = counts.sum()
    steps = ((5000, 250_000, 5, 5), (100, 10_000, 2, 2), (1, 10_000, 2, 1))
    for documents_needed, tokens_needed, min_count, min_documents in steps:
        kept = counts[(counts >= min_count) & (document_counts >= min_documents)].sum()
        if documents >= documents_needed and tokens >= tokens_needed and kept >= 0.75 * tokens:
            return min_count, min_documents
    return 1, 1


def _form(word: str) -> WordStatus:
    if not word.isalpha() and not any(map(str.isalpha, word)):
        return WordStatus.NUMBER
    # A Han character or a Hangul syllable can be a whole noun; a letter or a kana cannot.
    return WordStatus.SINGLE_LETTER if len(word) == 1 and word < _FIRST_HAN else WordStatus.KEPT


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.islower()


def _among(words: Sequence[str], chosen: Iterable[str]) -> NDArray[np.bool_]:
    return np.fromiter(map(set(chosen).__contains__, words), bool, len(words))


def _spelled(option: str, words: Any) -> tuple[str, ...]:
    words = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"{option} must be a list of words.")
    return tuple(sorted(set(words_in(words)))) if words else ()
