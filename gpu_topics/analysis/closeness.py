"""Ranks the members of a group, whose shares are all 1."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpu_topics.analysis.tables import ShareBlocks
from gpu_topics.documents import Documents
from gpu_topics.phrases.group_estimate import GroupEstimate


def closeness(
    estimate: GroupEstimate, documents: Documents, blocks: ShareBlocks, groups: list[int]
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """The blocks of `groups`' shares, each 1 raised by the member's likeness to its group.

    That is the cosine between the document's weighted set of words and the group's centre.
    """
    size = estimate.vocabulary_size
    centres = estimate.centres.dense(0, size)
    for first, block in blocks:
        part = documents.between(first, first + len(block))
        members = block > 0
        wanted, column = members.any(axis=1), members.argmax(axis=1)
        rows = np.repeat(np.flatnonzero(wanted), part.lengths[wanted])
        cells = np.sort(rows * size + part.words[np.repeat(wanted, part.lengths)])
        rows, words = np.divmod(cells[np.diff(cells, prepend=-1) > 0], size)
        weights = estimate.weights[words]
        products = weights * centres[words, np.array(groups)[column[rows]]]
        lengths = np.sqrt(np.bincount(rows, weights**2, len(block)))
        likeness = np.bincount(rows, products, len(block))[wanted] / lengths[wanted]
        block[wanted, column[wanted]] += likeness
        yield first, block
