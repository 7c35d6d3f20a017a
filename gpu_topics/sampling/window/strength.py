"""Learning the backoff prior's strength from what documents have in common.

A document repeats its own pairs far more than it repeats those of others. Counting those repeats
would make the prior too weak for new text, so a piece counts once in each cell that it uses.
"""

import numpy as np
from scipy.special import digamma

from ...backend import Array
from ..polya import Histogram
from ..priors import LEAST_PRIOR, MOST_PRIOR
from ..tables import chunks_of, zero_counts
from .contexts import runs_of
from .sweep import Assignments

STEPS = 30


def learn_strength(strength: float, state: Assignments, by_word: list[Array]) -> float:
    """Steps towards the strength at which the tables expected are the tables seen."""
    backend, xp, contexts = state.backend, state.backend.xp, state.contexts
    totals = zero_counts(backend, contexts.start_symbol + 1, state.topics.size)
    piece_of_tokens, tables = contexts.piece_of_tokens(), 0
    for tokens in by_word:
        words = state.pieces.words[tokens].astype(np.int64)
        _, uses = runs_of(xp, words << 31 | piece_of_tokens[tokens])
        cells = contexts.at(tokens, state.lags.values[tokens]).astype(np.int64) * totals.shape[1]
        keys = (uses << 31 | (cells + state.topics.values[tokens])) << 1 | state.tables[tokens]
        keys.sort()
        lasts = keys[runs_of(xp, keys >> 1)[0][1:] - 1]  # which opened a table, if any did
        tables += int((lasts & 1).sum())
        xp.add.at(totals.reshape(-1), lasts >> 1 & 2**31 - 1, np.int32(1))
    histogram = Histogram.of_tables(backend, chunks_of(backend, totals))
    for _ in range(STEPS):
        wanted = tables / histogram.gains(digamma, strength).sum()
        strength = float(np.clip(wanted, LEAST_PRIOR, MOST_PRIOR))
    return strength
