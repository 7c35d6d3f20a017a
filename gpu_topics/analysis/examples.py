"""The training documents that are most about a topic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.analysis.closeness import closeness
from gpu_topics.analysis.tables import ShareBlocks, beside, training_shares
from gpu_topics.checks import whole_number
from gpu_topics.corpus import Corpus
from gpu_topics.phrases.group_estimate import GroupEstimate

if TYPE_CHECKING:
    from gpu_topics.model import Model

_RESULTS = ("row", "share", "tokens", "text")

# Rows and their shares, by falling share.
Ranking = tuple[NDArray[np.int64], NDArray[np.float64]]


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
    ids = corpus.vocabulary_ids()
    chosen: dict[int, list[tuple[int, float, int]]] = {}
    depth = 4 * n + 100
    while waiting := sorted(set(topics) - chosen.keys()):
        for topic, ranking in zip(waiting, _rankings(model, waiting, depth), strict=True):
            found = _distinct(corpus, ids, ranking, n, min_tokens)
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
    blocks: ShareBlocks = ((first, block[:, topics]) for first, block in training_shares(model))
    if isinstance(model.estimate, GroupEstimate):
        blocks = closeness(model.estimate, model.corpus.documents(), blocks, topics)
    for first, block in blocks:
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
