"""The training documents that are most about a topic, and the passage of each that says most."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.analysis.tables import beside
from gpu_topics.corpus import Corpus
from gpu_topics.errors import whole_number
from gpu_topics.models.base import Model

_RESULTS = ("row", "share", "tokens", "text")

# Rows and their shares, by falling share.
Ranking = tuple[NDArray[np.int64], NDArray[np.float64]]
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？।]")


def metadata_columns(corpus: Corpus) -> list[str]:
    return beside(corpus.rows.column_names, _RESULTS)[1:]


def example_columns(corpus: Corpus) -> list[str]:
    return ["id", "row", "share", "tokens", *metadata_columns(corpus), "text"]


def example_records(
    model: Model, topics: Sequence[int], n: int, min_tokens: int = 1
) -> list[list[dict[str, Any]]]:
    """For each topic, its `n` distinct documents of highest share. All topics share one pass."""
    n = whole_number("n", n, 1, 2**31)
    min_tokens = whole_number("min_tokens", min_tokens, 1, 2**31)
    corpus = model.corpus
    ids, view = corpus.vocabulary_ids(), corpus.for_shares()
    chosen: dict[int, list[tuple[int, float, int]]] = {}
    depth = 4 * n + 100
    while waiting := sorted(set(topics) - chosen.keys()):
        for topic, ranking in zip(waiting, _rankings(model, waiting, depth), strict=True):
            found = _distinct(view, ids, ranking, n, min_tokens)
            if len(found) == n or len(ranking[0]) < depth:
                chosen[topic] = found
        depth *= 16  # repeats and short documents used up the candidates

    names, columns = example_columns(corpus), corpus.rows.columns

    def record(row: int, share: float, tokens: int) -> dict[str, Any]:
        id, *metadata = (column[row].as_py() for column in columns)
        values = [id, row, share, tokens, *metadata, corpus.text(row)]
        return dict(zip(names, values, strict=True))

    return [[record(*example) for example in chosen[topic]] for topic in topics]


def _rankings(model: Model, topics: list[int], depth: int) -> list[Ranking]:
    best: list[Ranking] = [(np.zeros(0, np.int64), np.zeros(0))] * len(topics)
    floors = np.zeros(len(topics))
    for first, block in model.example_scores(topics):
        better = block > floors
        for index in np.flatnonzero(better.any(axis=0)):
            new = np.flatnonzero(better[:, index])
            rows = np.concatenate([best[index][0], first + new])
            shares = np.concatenate([best[index][1], block[new, index]])
            order = np.argsort(-shares, kind="stable")[:depth]
            best[index] = rows[order], shares[order]
            if len(order) == depth:
                floors[index] = shares[order[-1]]
    return [(rows, np.minimum(scores, 1)) for rows, scores in best]


def _distinct(
    corpus: Corpus, ids: NDArray[np.int32], ranking: Ranking, n: int, min_tokens: int
) -> list[tuple[int, float, int]]:
    """Copies that differ only in case, punctuation or removed words count as one."""
    found: dict[bytes, tuple[int, float, int]] = {}
    tokens, offsets = corpus.tokens, corpus.offsets
    for row, share in zip(*ranking, strict=True):
        words = ids[tokens[offsets[row] : offsets[row + 1]]]
        words = words[words >= 0]
        if len(words) >= min_tokens:
            found.setdefault(words.tobytes(), (int(row), float(share), len(words)))
        if len(found) == n:
            break
    return list(found.values())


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
