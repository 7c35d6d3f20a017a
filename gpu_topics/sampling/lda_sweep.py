"""The launch of LDA's sweep kernel, which fitting and inference share."""

from ..backend import Array
from ..backend.keys import derive_key
from .choices import Choices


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
    pieces.backend.launch(
        "sample_lda",
        pieces.count,
        pieces.running_tokens * (8 + width // 16),
        order=pieces.order,
        starts=pieces.starts,
        lengths=pieces.lengths,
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
        key=key,
        topics=topics.values,
        learning=learning,
        word_counts=word_counts if learning else pieces.lengths[:0],
        locks=pieces.locks,
    )
