"""Moves of one count between two cells of a table that all threads share.

An atomic addition costs as much as half a draw. So moves wait in a thread's log, sorted into
stripes of rows, and a full stripe is applied with plain additions under that stripe's lock.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.pointers import advanced, prefetch_to_write, try_lock, unlock

STRIPES = 32
LOCK_SPACING = 16  # a cache line each; `sampling.tables.table_locks` has room for them
STRIPE_CELLS = 512
CELLS_AHEAD = 64
SCRAMBLER = 0x9E3779B1  # evenly spaced rows would compete for the same sets of the cache


@inlined
def new_log() -> Any:
    """Each stripe's fill, then each stripe's cells."""
    return np.zeros(STRIPES * (1 + STRIPE_CELLS) + CELLS_AHEAD + 2, np.uint32)


@inlined
def _apply_stripe(log: Any, stripe: int, table: Any, locks: Any) -> None:
    cells, lock = (
        advanced(log, STRIPES + stripe * STRIPE_CELLS),
        advanced(locks, stripe * LOCK_SPACING),
    )
    for place in range(CELLS_AHEAD):
        prefetch_to_write(advanced(table, cells[place]))
    while not try_lock(lock):
        pass
    for place in range(0, log[stripe], 2):
        prefetch_to_write(advanced(table, cells[place + CELLS_AHEAD]))
        prefetch_to_write(advanced(table, cells[place + CELLS_AHEAD + 1]))
        table[cells[place]] -= 1
        table[cells[place + 1]] += 1
    unlock(lock)
    log[stripe] = 0


@inlined
def log_move(log: Any, row: int, width: int, old: int, new: int, table: Any, locks: Any) -> None:
    stripe = (row * SCRAMBLER >> 27) & (STRIPES - 1)
    fill = np.int64(log[stripe])
    cells = advanced(log, STRIPES + stripe * STRIPE_CELLS + fill)
    cells[0], cells[1] = row * width + old, row * width + new
    log[stripe] = fill + 2
    if fill + 2 == STRIPE_CELLS:
        _apply_stripe(log, stripe, table, locks)


@inlined
def apply_log(log: Any, table: Any, locks: Any) -> None:
    for stripe in range(STRIPES):
        if log[stripe]:
            _apply_stripe(log, stripe, table, locks)
