"""The part of a text that says most about a topic."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？।]")


def passage(text: str, words: Sequence[str], length: int) -> str:
    """Up to `length` characters with as many different `words` as may be; … marks a cut."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    start = _sentence_start(text, _richest_place(text, words, 2 * length // 3), length // 3)
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", end - length // 6, end + 1), 0) or end
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))


def _richest_place(text: str, words: Sequence[str], span: int) -> int:
    text = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    hits = sorted((place, word) for word in words if word for place in _places(text, word.lower()))
    places, found = [place for place, _ in hits], [word for _, word in hits]
    variety = [len(set(found[i : bisect_right(places, at + span)])) for i, at in enumerate(places)]
    return places[variety.index(max(variety))] if places else 0


def _places(text: str, word: str) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        end = place + len(word)
        # Cased letters next to it make it part of a longer word; unspaced scripts have no case.
        if not (text[place - 1 : place] + text[end : end + 1]).islower():
            yield place


def _sentence_start(text: str, place: int, reach: int) -> int:
    if place <= reach:
        return 0
    ends = [match.end() for match in _SENTENCE_END.finditer(text, place - reach, place)]
    return ends[-1] if ends else text.find(" ", place - reach, place) + 1 or place
