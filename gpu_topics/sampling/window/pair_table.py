"""The sparse table of (topic, context, word) counts, laid out as `kernels/window_links.cuh` says.

Which pairs occur is known before sampling, so the layout never changes. A pair has a dense row only
if it occurs so often that this costs a few bytes an occurrence, whatever k is.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...backend import Array
from ...errors import InputError
from ..tables import LINE, MAX_CELLS, padded_width
from .contexts import Contexts, runs_of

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


def tokens_by_word(contexts: Contexts, piece_rounds: Array, rounds: int) -> list[Array]:
    """All tokens in order of word, round and place, cut between words into runs that suit."""
    pieces, backend, xp = contexts.pieces, contexts.backend, contexts.backend.xp
    keys = pieces.words.astype(np.int64) * rounds + piece_rounds[contexts.piece_of_tokens()]
    keys *= pieces.tokens
    keys += xp.arange(pieces.tokens)
    keys.sort()
    tokens = (keys % pieces.tokens).astype(np.int32)
    counts = backend.to_host(xp.bincount(pieces.words))
    ends = np.cumsum(counts)
    size = max(1, backend.chunk_cells // (4 * contexts.window))
    # Few enough words that a run's word, context and occurrence fit one 63-bit key.
    most_pairs = (size + int(counts.max())) * contexts.window
    most_words = max(1, 2**62 // (most_pairs * (contexts.start_symbol + 1)))
    last_words = np.searchsorted(ends, np.arange(size, pieces.tokens, size))
    cuts = np.unique([0, *ends[last_words], *ends[most_words - 1 :: most_words], pieces.tokens])
    return [tokens[first:last] for first, last in pairwise(cuts.tolist())]


def empty_pair_table(
    contexts: Contexts, by_word: list[Array], piece_rounds: Array, k: int
) -> PairTable:
    backend, xp, window = contexts.backend, contexts.backend.xp, contexts.window
    links = backend.empty((contexts.pieces.tokens, window), np.int64)
    piece_of_tokens, used = contexts.piece_of_tokens(), MARGIN
    for tokens in by_word:
        keys = contexts.all_pair_keys(tokens).reshape(-1)
        bits = len(keys).bit_length()
        keys = (keys - keys.min()) << bits | xp.arange(len(keys))
        keys.sort()
        pairs, places = keys >> bits, keys & ((1 << bits) - 1)
        owners = piece_of_tokens[tokens][places // window]
        ordered, used = _link(contexts, pairs, owners, piece_rounds, padded_width(k), used)
        keys[places] = ordered
        links[tokens] = keys.reshape(-1, window)
    cells = backend.empty(((used + MARGIN) // 2,), np.int32)
    cells.fill(0)
    return PairTable(links, cells)


def most_slots(width: int, window: int) -> int:
    """The longest row of slots, at most `width`. A token holds only one of its window's slots."""
    return max(LINE, width // (4 if window < 4 else 2))


def _link(
    contexts: Contexts, pairs: Array, owners: Array, piece_rounds: Array, width: int, used: int
) -> tuple[Array, int]:
    """Links for occurrences in order of pair, round and piece, and the slots used after them."""
    xp = contexts.backend.xp
    firsts, pair_of = runs_of(xp, pairs)
    seen = xp.diff(firsts)
    dense = seen > most_slots(width, contexts.window)
    sizes = xp.where(dense | (seen == 1), 0, seen)
    first_slot = used + int(dense.sum()) * 2 * width
    end = first_slot + -(-int(sizes.sum()) // MARGIN) * MARGIN  # so that dense rows stay aligned
    if end + MARGIN > MAX_CELLS:
        raise InputError("there are too many word pairs: shorten the window or use fewer documents")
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
