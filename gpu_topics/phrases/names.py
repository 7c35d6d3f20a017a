"""Tells names such as "Theresa May" by their capitals, which only the original text still has."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus

_MOST_CAPITALISED = 0.5  # of all pairs; beyond it the text is titles, and capitals say nothing
_STRETCHES = 64
_STRETCH_TOKENS = 4096
_STRETCH_CHARACTERS = 8 * _STRETCH_TOKENS
_CAPITALISED = r"(?![a-zß-ÿа-я])[^\W\d_]{2,}+"
_PAIR = re.compile(rf"(?P<within>(?<=[\w,] ))?\b(?=(?P<pair>{_CAPITALISED} {_CAPITALISED}))")


def names_among(pairs: Sequence[str], corpus: Corpus) -> NDArray[np.bool_]:
    """Which of these pairs of words mostly have capitals, in a sample of the text."""
    if not pairs:
        return np.zeros(0, np.bool_)
    text = _sample(corpus)
    spaces, plain = text.count(" "), text.lower()
    capitalised: Counter[str] = Counter()
    stop_words = set(corpus.cleaning.stop_words)
    for found in _PAIR.finditer(text):
        pair = found["pair"].lower()
        # "The" has its capital anyway at the start of a sentence.
        is_telling = found["within"] is not None or pair.split()[0] not in stop_words
        capitalised[pair] += is_telling and found["pair"].istitle()
    if capitalised.total() > _MOST_CAPITALISED * spaces:
        capitalised.clear()
    return np.array([capitalised[p] > 0 and 2 * capitalised[p] > plain.count(p) for p in pairs])


def _sample(corpus: Corpus) -> str:
    offsets = corpus.offsets
    step = max(_STRETCH_TOKENS, int(offsets[-1]) // _STRETCHES)
    starts = np.arange(0, offsets[-1], step)
    firsts = np.searchsorted(offsets, starts, side="right") - 1
    lasts = np.minimum(np.searchsorted(offsets, starts + _STRETCH_TOKENS), len(corpus))
    stretches = dict(zip(firsts.tolist(), lasts.tolist(), strict=True))
    return "\n".join(
        "\n".join(corpus.texts(*rows))[:_STRETCH_CHARACTERS] for rows in stretches.items()
    )
