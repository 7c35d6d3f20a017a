"""The sparse table of (topic, context, word) counts, laid out as `kernels/window_links.cuh` says.

Which pairs occur is known before sampling, so the layout never changes. A pair has a dense row only
if it occurs so often that this costs a few bytes an occurrence, whatever k is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_topics.backend import Array
from gpu_topics.errors import InputError
from gpu_topics.phrases.sorted_keys import runs_of
from gpu_topics.sampling.tables import LINE, MAX_CELLS

SIZE_SHIFT, OWN_SHIFT, PRIVATE, DENSE = 32, 46, 1 << 60, 1 << 61
MARGIN = 2 * LINE  # slots that stay 0 at each end: links without a row, and vector loads, go there


@dataclass(frozen=True)
class PairTable:
    links: Array
    cells: Array

    @property
    def slots(self) -> Array:
        return self.cells.view(np.uint16)

    def homes(self, tokens: Array, topics: Array, lags: Array) -> Array:
        """Where these tokens are counted: a slot, minus a dense row's cell, or 0 for nowhere."""
        links = self.links[tokens, lags]
        starts, own = links & 0xFFFFFFFF, links >> OWN_SHIFT & 0x3FFF
        return starts + own - (links >= DENSE) * (starts + starts // 2 + topics)


def most_slots(width: int, window: int) -> int:
    """The longest row of slots, at most `width`. A token holds only one of its window's slots."""
    return max(LINE, width // (4 if window < 4 else 2))


def link_pairs(
    xp: Any, pairs: Array, owners: Array, piece_rounds: Array, width: int, window: int, used: int
) -> tuple[Array, int]:
    """Links for occurrences in order of pair, round and piece, and the slots used after them."""
    firsts, pair_of = runs_of(xp, pairs)
    seen = xp.diff(firsts)
    dense = seen > most_slots(width, window)
    sizes = xp.where(dense | (seen == 1), 0, seen)
    first_slot = used + int(dense.sum()) * 2 * width
    end = first_slot + -(-int(sizes.sum()) // MARGIN) * MARGIN  # so that dense rows stay aligned
    if end + MARGIN > MAX_CELLS:
        raise InputError(
            "There are too many word pairs. Shorten the window or use fewer documents."
        )
    rows = xp.where(
        dense,
        (used + (xp.cumsum(dense) - 1) * (2 * width)) | DENSE,
        xp.where(sizes > 0, (first_slot + xp.cumsum(sizes) - sizes) | sizes << SIZE_SHIFT, 0),
    )
    links = rows[pair_of]

    held = xp.flatnonzero((sizes > 0)[pair_of])
    if len(held):
        pair_of, owners = pair_of[held], owners[held]
        visits, visit_of = runs_of(xp, pair_of << 16 | piece_rounds[owners])
        private = owners[visits[:-1]] == owners[visits[1:] - 1]
        links[held] += (held - firsts[pair_of]) << OWN_SHIFT | private[visit_of] * np.int64(PRIVATE)
    return links, end
