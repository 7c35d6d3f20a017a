"""Learning the backoff prior's strength from what documents have in common.

A document repeats its own pairs far more than it repeats those of others. Counting those repeats
would make the prior too weak for new text, so a piece counts once in each cell that it uses.
"""

from itertools import pairwise

import numpy as np
from scipy.special import digamma

from gpu_topics.backend import Array
from gpu_topics.sampling.polya import Histogram
from gpu_topics.sampling.priors import LEAST_PRIOR, MOST_PRIOR
from gpu_topics.sampling.shared_counts import SharedCounts
from gpu_topics.sampling.tables import chunks_of
from gpu_topics.sampling.window.contexts import runs_of
from gpu_topics.sampling.window.shard import CELL_COLUMNS, WindowShard
from gpu_topics.sampling.window.word_runs import WordRuns

STEPS = 30


def learn_strength(strength: float, runs: WordRuns, contexts: int, k: int) -> float:
    """Steps towards the strength at which the tables expected are the tables seen."""
    backend, totals = runs.backend, SharedCounts(runs.backend, runs.ranks, contexts, k)
    shards = runs.shards.visit([*CELL_COLUMNS, "tables", "by_word"])
    tables = sum(runs.ranks.each(sum(_count_uses(shard, totals.own) for shard in shards)))
    histogram = Histogram.of_tables(backend, chunks_of(backend, totals.combine()))
    for _ in range(STEPS):
        wanted = tables / histogram.gains(digamma, strength).sum()
        strength = float(np.clip(wanted, LEAST_PRIOR, MOST_PRIOR))
    return strength


def _count_uses(shard: WindowShard, totals: Array) -> int:
    """Add the cells that pieces use to their contexts' totals. Returns those with a table."""
    xp, contexts = shard.backend.xp, shard.contexts
    piece_of_tokens, tables = contexts.piece_of_tokens(), 0
    for first, last in pairwise(sorted(set(shard.run_ends))):
        tokens = shard.pieces.columns["by_word"][first:last]
        words = shard.pieces.words[tokens].astype(np.int64)
        _, uses = runs_of(xp, words << 31 | piece_of_tokens[tokens])
        cells = contexts.at(tokens, shard.lags.values[tokens]).astype(np.int64) * totals.shape[1]
        keys = (uses << 31 | (cells + shard.topics.values[tokens])) << 1 | shard.tables[tokens]
        keys.sort()
        lasts = keys[runs_of(xp, keys >> 1)[0][1:] - 1]  # which opened a table, if any did
        tables += int((lasts & 1).sum())
        xp.add.at(totals.reshape(-1), lasts >> 1 & 2**31 - 1, np.int32(1))
    return tables
