"""Changes to a table of counts that all threads share.

An atomic addition costs as much as half a draw. So moves wait in a thread's log, sorted into
stripes of rows, and a full stripe is applied with plain additions under that stripe's lock.

A window model's token that changes its lag leaves one row and joins another, so it logs single
changes, as `2 * cell + adds`. There, `log` is the thread's log, the table and the locks.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.vectors.pointers import advanced, prefetch_to_write, try_lock, unlock
from gpu_topics.backend.cpu.vectors.simd import lowest_bit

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


@inlined
def _apply_changes_in(log: Any, stripe: int) -> None:
    fills, table, locks = log
    entries = advanced(fills, STRIPES + stripe * STRIPE_CELLS)
    for place in range(min(CELLS_AHEAD, fills[stripe])):
        prefetch_to_write(advanced(table, entries[place] >> 1))
    while not try_lock(advanced(locks, stripe * LOCK_SPACING)):
        pass
    for place in range(fills[stripe]):
        prefetch_to_write(advanced(table, entries[place + CELLS_AHEAD] >> 1))
        table[entries[place] >> 1] += 2 * np.int32(entries[place] & 1) - 1
    unlock(advanced(locks, stripe * LOCK_SPACING))
    fills[stripe] = 0


@inlined
def log_changes(log: Any, cells: Any, wanted: int, adds: int) -> None:
    """Of the `cells` whose bits are set in `wanted`."""
    fills = log[0]
    while wanted:
        cell = cells[lowest_bit(wanted)]
        wanted &= wanted - 1
        stripe = ((cell >> 4) * SCRAMBLER >> 27) & (STRIPES - 1)
        fill = np.int64(fills[stripe])
        fills[STRIPES + stripe * STRIPE_CELLS + fill] = 2 * cell + adds
        fills[stripe] = fill + 1
        if fill + 1 == STRIPE_CELLS:
            _apply_changes_in(log, stripe)


@inlined
def apply_changes(log: Any) -> None:
    for stripe in range(STRIPES):
        if log[0][stripe]:
            _apply_changes_in(log, stripe)
