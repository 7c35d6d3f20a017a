"""Which words a model sees. Nothing is deleted: each word type gets a status."""

import numbers
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike, arrow
from gpu_topics.text.stop_lists import (
    HAN_NOUNS,
    NO_LANGUAGE,
    fitting_languages,
    spelled_both_ways,
    stop_list,
)
from gpu_topics.text.tokenizer import (
    TokenBatch,
    kept_spellings,
    split_at_spaces,
    tokenize,
    words_in,
)
from gpu_topics.text.user_lists import listed_words
from gpu_topics.text.words import ACRONYMS

_WORDS_WORTH_PRUNING = 1000
_FIRST_HANGUL, _LAST_HANGUL = "\uac00", "\ud7a3"


class CleaningOptions(TypedDict, total=False):
    """The keywords that choose a cleaning, as `Corpus.read` describes them."""

    language: str | Sequence[str] | None
    stop_words: Iterable[str] | PathLike | None
    keep_words: Iterable[str] | PathLike | None
    stem: bool | None
    min_count: int | None
    min_documents: int | None
    max_share: float | None
    keep_repeats: bool | None


OPTIONS = tuple(CleaningOptions.__annotations__)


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
    whatever stands between spaces, numbers and letters included. `columns` are the words of
    a count matrix's columns, if the corpus came from one. `text_column` is where a new
    table's text is looked for first. `stop_phrases` are the stop entries of several words.
    """

    language: str | None = None
    stop_words: tuple[str, ...] = ()
    keep_words: tuple[str, ...] = ()
    min_count: int | None = None
    min_documents: int | None = None
    max_share: float = 1.0
    as_given: bool = False
    stem: bool = False
    columns: tuple[str, ...] = ()
    stop_phrases: tuple[str, ...] = ()
    keep_repeats: bool = False
    text_column: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.stem, bool):
            raise InputError(f"stem is True or False, not {self.stem!r}. See also language=.")
        if not isinstance(self.keep_repeats, bool):
            raise InputError(f"keep_repeats is True or False, not {self.keep_repeats!r}.")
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
        codes = options.get("language", "auto")
        codes = codes if isinstance(codes, list | tuple) else str(codes).split(",")
        language = ",".join(code.strip().lower() for code in codes)
        entries = listed_words("stop_words", options.pop("stop_words", ()))
        words, phrases = _words_and_phrases(entries)
        if phrases:
            options["stop_phrases"] = phrases
        if words:
            options["stop_words"] = tuple(sorted(set(words_in(words, language=language))))
            # "us" leaves "US" in, and "US" takes both out
            options["stop_words"] += tuple(sorted(set(words_in(words, ACRONYMS)) & set(ACRONYMS)))
        if words := listed_words("keep_words", options.pop("keep_words", ())):
            entries = [entry for line in words for entry in re.split("[,;\t]", line)]
            options["keep_words"] = tuple(sorted(set(kept_spellings(entries, language))))
        for name in ("stem", "keep_repeats"):
            if options.get(name) is False:
                del options[name]
        if cleaning is not None:
            if options:
                raise InputError(f"Give either cleaning or {min(options)}, not both.")
            return cleaning
        options.pop("language", None)
        return cls(**options) if language == "auto" else cls(**options).in_language(language)

    def in_language(self, language: str) -> "Cleaning":
        if self.stem:
            stemmer_for(language)
        stop_words = stop_list(language).union(self.stop_words).difference(self.keep_words)
        return replace(self, language=language, stop_words=tuple(sorted(stop_words)))

    def for_counts(self, columns: Sequence[str]) -> "Cleaning":
        """For counts or tokens, whose maker has cleaned them: only what was asked for applies."""
        if self.stem and self.language is None:
            raise InputError(
                "Counts and token lists do not tell their language. To stem, give --language."
            )
        return replace(
            self,
            language=self.language or NO_LANGUAGE,
            min_count=self.min_count or 1,
            min_documents=self.min_documents or 1,
            stop_words=tuple(sorted({*self.stop_words, *map(str.lower, self.stop_phrases)})),
            as_given=True,
            keep_repeats=True,
            columns=tuple(columns),
        )

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Cleaning":
        tuples: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        cleaning = cls(**{"keep_repeats": True} | tuples)  # as in files older than the option
        lists = (
            cleaning.stop_words,
            cleaning.keep_words,
            cleaning.columns,
            cleaning.stop_phrases,
            tuple(name for name in (cleaning.language, cleaning.text_column) if name is not None),
        )
        if not all(type(words) is tuple and set(map(type, words)) <= {str} for words in lists):
            raise TypeError("expected words")
        if not isinstance(cleaning.as_given, bool):
            raise TypeError("expected true or false")
        return cleaning


AS_GIVEN = Cleaning(NO_LANGUAGE, min_count=1, min_documents=1, as_given=True, keep_repeats=True)


def _words_and_phrases(entries: Sequence[str]) -> tuple[list[str], tuple[str, ...]]:
    """The entries of one word, and those of several. A file's line may list several entries."""
    if not entries:
        return [], ()
    parts = [part.strip() for entry in entries for part in re.split(r"[,;\t\n]", entry)]
    sized = list(zip(parts, tokenize(arrow.string_array(parts)).lengths.tolist(), strict=True))
    phrases = {" ".join(part.split()) for part, size in sized if size > 1}
    return [part for part, size in sized if size == 1], tuple(sorted(phrases))


def splitter(cleaning: Cleaning) -> Callable[[Any], TokenBatch]:
    """What turns an array of texts into tokens under this cleaning."""
    if cleaning.as_given:
        return split_at_spaces
    return partial(tokenize, language=cleaning.language, keep_words=cleaning.keep_words)


def language_of(common: Mapping[str, int], tokens: int) -> str | None:
    """The language of a text, given the counts of its commonest words, if any list fits."""
    # Digits and lone letters are on many lists and say little; Japanese particles do tell.
    telling = {w: count for w, count in common.items() if not w.isdigit() and not _is_letter(w)}
    return fitting_languages(telling, tokens)


def judge_forms(cleaning: Cleaning, words: Sequence[str]) -> NDArray[np.uint8]:
    """Each word's status as far as its spelling decides it."""
    if cleaning.as_given:
        status = np.zeros(len(words), np.uint8)
    else:
        status = np.fromiter(map(_form, words), np.uint8, len(words))
    stop_words: Collection[str] = cleaning.stop_words
    if not cleaning.as_given:  # an earlier version may have stored other spellings
        stop_words = spelled_both_ways(stop_words, cleaning.language)
    status[_among(cleaning, words, stop_words)] = WordStatus.STOP_WORD
    status[_among(cleaning, words, cleaning.keep_words)] = WordStatus.KEPT
    return status


def stemmable(cleaning: Cleaning, words: Sequence[str]) -> NDArray[np.bool_]:
    """Words on the keep list stay apart, and "will" is not a form of "willing"."""
    apart = _among(cleaning, words, cleaning.keep_words)
    return (judge_forms(cleaning, words) == WordStatus.KEPT.value) & ~apart


def judge_words(
    cleaning: Cleaning,
    words: Sequence[str],
    counts: NDArray[np.int64],
    document_counts: NDArray[np.int64],
    documents: int,
    heads: NDArray[np.int32] | None = None,
) -> tuple[NDArray[np.uint8], Cleaning]:
    """Each word's status, and the cleaning with its thresholds chosen.

    With `heads`, the counts are those of each word's whole group of forms.
    """
    status = judge_forms(cleaning, words)
    candidate = (status == WordStatus.KEPT.value) & ~_among(cleaning, words, cleaning.keep_words)

    once = candidate if heads is None else candidate & (heads == np.arange(len(heads)))
    usual = _usual_thresholds(counts[once], document_counts[once], documents)
    if cleaning.min_count or cleaning.min_documents:
        usual = 1, 1  # a threshold that the user set is not undercut by a default for the other
    min_count, min_documents = cleaning.min_count or usual[0], cleaning.min_documents or usual[1]
    rare = (counts < min_count) | (document_counts < min_documents)
    status[candidate & (document_counts / max(documents, 1) > cleaning.max_share)] = (
        WordStatus.COMMON
    )
    status[candidate & rare] = WordStatus.RARE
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


def _form(word: str) -> int:
    if not word.isalpha() and not any(map(str.isalpha, word)):
        return WordStatus.NUMBER
    if len(word) > 1 or word in HAN_NOUNS or _FIRST_HANGUL <= word <= _LAST_HANGUL:
        return 0  # WordStatus.KEPT, whose look-up would double the time
    return WordStatus.SINGLE_LETTER


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.islower()


def _among(cleaning: Cleaning, words: Sequence[str], chosen: Collection[str]) -> NDArray[np.bool_]:
    if not chosen:
        return np.zeros(len(words), bool)
    spelled = map(str.lower, words) if cleaning.as_given else words
    return np.fromiter(map(set(chosen).__contains__, spelled), bool, len(words))


def stemmer_for(language: str) -> Any:
    """Snowball's stemmer for the first of these languages. One serves one thread at a time."""
    from Stemmer import Stemmer

    code = language.split(",")[0]
    try:
        return Stemmer(code, 0)
    except (KeyError, UnicodeError) as error:
        raise InputError(
            f"There is no stemmer for the language {code!r}. Name the text's language with "
            "--language, or leave out --stem (language= and stem= in Python)."
        ) from error


def first_forms(
    words: Sequence[str], members: NDArray[np.bool_], language: str
) -> NDArray[np.int32]:
    """For each of `members`, the first member with its stem. Any other word stands for itself."""
    heads = np.arange(len(words), dtype=np.int32)
    ids = np.flatnonzero(members).tolist()
    stems = stemmer_for(language).stemWords([words[word] for word in ids])
    first: dict[str, int] = {}
    heads[members] = list(map(first.setdefault, stems, ids))
    return heads
