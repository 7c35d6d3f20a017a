"""The launch of LDA's sweep kernels, which fitting and inference share."""

from ..backend import Array
from ..backend.keys import derive_key
from .choices import Choices
from .phrase_pieces import PhrasePieces


def sample_topics(
    topics: Choices,
    phi: Array,
    scale: Array,
    key: int,
    burning_in: bool,
    word_counts: Array | None = None,
) -> None:
    """Resample every token's topic, given the word distributions `phi * scale`.

    A fit passes its `word_counts`, which follow the changes. In its burn-in, `phi` is those counts
    plus beta, from which the kernel takes each token's own count.
    """
    pieces, width = topics.pieces, phi.shape[1]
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
        phi=phi,
        scale=scale,
        alpha=topics.device_prior,
        width=width,
        own_count=learning and burning_in,
        topics=topics.values,
        learning=learning,
        word_counts=word_counts if learning else pieces.lengths[:0],
        locks=pieces.locks,
    )
    cost, launch = 8 + width // 16, pieces.backend.launch
    order = pieces.order
    launch("sample_lda", len(order), pieces.running_tokens * cost, order=order, key=key, **shared)
    if isinstance(pieces, PhrasePieces) and pieces.tied:
        order = pieces.phrase_order
        own = {"order": order, "sizes": pieces.sizes, "key": derive_key(key, "phrases")}
        launch("sample_phrases", len(order), pieces.running_phrases * 2 * cost, **own, **shared)
