"""The launch of LDA's sweep kernels, which fitting and inference share."""

from dataclasses import dataclass

from gpu_topics.backend import Array
from gpu_topics.backend.keys import derive_key
from gpu_topics.sampling.choices import Choices
from gpu_topics.sampling.phrase_pieces import PhrasePieces
from gpu_topics.sampling.word_lists import WordLists, no_lists


@dataclass(frozen=True)
class Phi:
    """The topics' word distributions: `weights[word, topic] * scale[topic]`."""

    weights: Array
    scale: Array
    lists: WordLists | None = None
    holds_own_count: bool = False
    """The weights are counts plus beta, from which the kernel takes each token's own count."""


def sample_topics(
    topics: Choices, phi: Phi, key: int, burning_in: bool, word_counts: Array | None = None
) -> None:
    """Resample every token's topic. A fit passes its `word_counts`, which follow the changes."""
    pieces, width = topics.pieces, phi.weights.shape[1]
    learning = word_counts is not None
    shared = dict(
        starts=pieces.starts,
        lengths=pieces.lengths,
        singles=pieces.singles,
        keys=pieces.keys,
        long_rows=pieces.long_rows,
        long_table=topics.long_table(None if burning_in else derive_key(key, "theta")),
        theta_drawn=not burning_in,
        words=pieces.words,
        phi=phi.weights,
        scale=phi.scale,
        alpha=topics.device_prior,
        width=width,
        own_count=phi.holds_own_count,
        topics=topics.values,
        learning=learning,
        word_counts=word_counts if learning else pieces.lengths[:0],
        locks=pieces.locks,
    )
    cost, launch = 8 + width // 16, pieces.backend.launch
    lists = (
        phi.lists.arguments() if phi.lists else no_lists(pieces.lengths, phi.scale, topics.values)
    )
    own = {"order": pieces.order, "key": key, "listed": bool(phi.lists), **lists}
    launch("sample_lda", len(pieces.order), pieces.running_tokens * cost, **own, **shared)
    if isinstance(pieces, PhrasePieces) and pieces.tied:
        order = pieces.phrase_order
        own = {"order": order, "sizes": pieces.sizes, "key": derive_key(key, "phrases")}
        launch("sample_phrases", len(order), pieces.running_phrases * 2 * cost, **own, **shared)
