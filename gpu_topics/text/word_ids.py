"""Finds words in a vocabulary, in any of their forms if it was stemmed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.text.cleaning import AS_GIVEN, Cleaning, stemmable, stemmer_for
from gpu_topics.text.tokenizer import respellings

Vocabulary = Sequence[str] | Mapping[str, int]


class WordIds(dict[str, int]):
    """Each word's position, with the cleaning that made the vocabulary."""

    cleaning: Cleaning

    def find(self, words: Sequence[str]) -> NDArray[np.int32]:
        """The position of each word, or of the form that stands for it; -1 if there is neither."""
        ids = np.fromiter(map(self.get, words, repeat(-1)), np.int32, len(words))
        if self._respelled:
            others = np.flatnonzero(ids < 0)
            ids[others] = [self._respelled.get(words[word], -1) for word in others.tolist()]
        if self.cleaning.stem:
            others = np.flatnonzero((ids < 0) & stemmable(self.cleaning, words))
            stems = self._stems([words[word] for word in others.tolist()])
            ids[others] = [self._by_stem.get(stem, -1) for stem in stems]
        return ids

    @cached_property
    def _respelled(self) -> dict[str, int]:
        """An earlier version's model may have "ankara'da" or "ёлка", which text no longer gives."""
        if self.cleaning.as_given:
            return {}
        unusual = [word for word in self if "'" in word or not word.isascii()][::-1]
        now = respellings(unusual, self.cleaning.language)
        changed = [word for word in now if now[word] not in self]
        wanted = stemmable(self.cleaning, [now[word] for word in changed])
        return {now[word]: self[word] for word, may in zip(changed, wanted, strict=True) if may}

    @cached_property
    def _by_stem(self) -> dict[str, int]:
        words = list(self)[::-1]
        words = [w for w, may in zip(words, stemmable(self.cleaning, words), strict=True) if may]
        return dict(zip(self._stems(words), map(self.__getitem__, words), strict=True))

    def _stems(self, words: list[str]) -> list[str]:
        return stemmer_for(str(self.cleaning.language)).stemWords(words)


def word_ids(vocabulary: Vocabulary, cleaning: Cleaning = AS_GIVEN) -> WordIds:
    """Each word's position. Keep the result and pass it to `Corpus.documents` to save time."""
    if isinstance(vocabulary, WordIds):
        return vocabulary
    if isinstance(vocabulary, Mapping):
        ids = WordIds(vocabulary)
        if set(ids.values()) != set(range(len(ids))):
            raise InputError("A vocabulary given as a dict must map each word to its position.")
    else:
        ids = WordIds(zip(vocabulary, range(len(vocabulary)), strict=True))
        if len(ids) != len(vocabulary):
            raise InputError("The vocabulary lists a word twice. Remove the repeat.")
    ids.cleaning = cleaning
    return ids
