"""Korean glues particles and endings to its words. Kiwi, of the `korean` extra, takes them off."""

import threading
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

HANGUL = "[\uac00-\ud7a3]+"
NEEDS_ANALYSER = (
    "Korean nouns keep their particles, so one noun counts as several words. "
    "Install the extra gpu-topics[korean], or: pip install kiwipiepy"
)
_NOUN_PARTS = ("NNG", "NNP", "XR", "XPN")
_PLURAL = "들"
_ONE_AT_A_TIME = threading.Lock()


def has_analyser() -> bool:
    return find_spec("kiwipiepy") is not None


@cache
def _analyser() -> Any:
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1, load_multi_dict=False)


@lru_cache(maxsize=1 << 17)
def content_words(written: str) -> str:
    """The nouns of a written word, compounds whole, and its verbs as a dictionary lists them."""
    with _ONE_AT_A_TIME:
        morphemes = _analyser().tokenize(written)
    words = ""
    for morpheme in morphemes:
        form, tag = morpheme.form, morpheme.tag
        if tag in _NOUN_PARTS or (tag == "XSN" and form != _PLURAL and words[-1:].strip()):
            words += form
        else:
            words += f" {form}다 " if tag.startswith(("VV", "VA")) else " "
    return words
