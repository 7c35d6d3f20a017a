"""Laying out the pair table, which every rank does alike from the pairs of all shards."""

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array
from gpu_topics.sampling.tables import padded_width
from gpu_topics.sampling.window.pair_table import MARGIN, link_pairs
from gpu_topics.sampling.window.word_runs import WordRuns, joined


def lay_out_pairs(runs: WordRuns, piece_rounds: NDArray[np.uint8], k: int, window: int) -> Array:
    """Turn the keys in the shards' `links` into links, and return the empty table's cells."""
    backend, xp, ranks, shards = runs.backend, runs.backend.xp, runs.ranks, runs.shards
    rounds, used = backend.to_device(piece_rounds), MARGIN
    for run in range(len(runs)):
        places = [
            (shards.where_it_lies(shard, "links"), shards.where_it_lies(shard, "owners"), tokens)
            for shard in shards
            if len(tokens := shards.where_it_lies(shard, "by_word")[shard.span(run)])
        ]
        keys = joined(xp, [xp.asarray(links[tokens]).reshape(-1) for links, _, tokens in places])
        owners = joined(xp, [xp.asarray(owners[tokens]) for _, owners, tokens in places])
        all_keys, all_owners = (
            ranks.exchange(backend, [own] * ranks.size) for own in (keys, owners)
        )
        done = sum(map(len, all_owners[: ranks.rank]))
        keys, owners = joined(xp, all_keys).reshape(-1, window), joined(xp, all_owners)
        if ranks.size > 1 or len(places) > 1:  # only each shard's own are in order of round
            order = xp.argsort(rounds[owners], kind="stable")
            keys[order], used = _links(runs, keys[order], owners[order], rounds, k, used)
        else:
            keys, used = _links(runs, keys, owners, rounds, k, used)
        for links, _, tokens in places:
            part = keys[done : (done := done + len(tokens))]
            links[tokens] = backend.to_host(part) if isinstance(links, np.ndarray) else part
    shards.drop("owners")
    cells = backend.empty(((used + MARGIN) // 2,), np.int32)
    cells.fill(0)
    return cells


def _links(
    runs: WordRuns, keys: Array, owners: Array, rounds: Array, k: int, used: int
) -> tuple[Array, int]:
    xp, window = runs.backend.xp, keys.shape[1]
    bits = keys.size.bit_length()
    keys = (keys.reshape(-1) - keys.min()) << bits | xp.arange(keys.size)
    keys.sort()
    pairs, places = keys >> bits, keys & ((1 << bits) - 1)
    owners = owners[places // window]
    keys[places], used = link_pairs(xp, pairs, owners, rounds, padded_width(k), window, used)
    return keys.reshape(-1, window), used
