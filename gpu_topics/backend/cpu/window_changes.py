"""Single counts added to or taken from a shared table, in the striped log of `moves.py`.

A token that changes its lag leaves one row and joins another, so its changes do not come as moves
within a row. `log` is the thread's log, the table and the locks; an entry is `2 * cell + adds`.
"""

from typing import Any

import numpy as np

from gpu_topics.backend.cpu.compiler import inlined
from gpu_topics.backend.cpu.moves import CELLS_AHEAD, LOCK_SPACING, SCRAMBLER, STRIPE_CELLS, STRIPES
from gpu_topics.backend.cpu.pointers import advanced, prefetch_to_write, try_lock, unlock
from gpu_topics.backend.cpu.simd import lowest_bit


@inlined
def _apply_stripe(log: Any, stripe: int) -> None:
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
            _apply_stripe(log, stripe)


@inlined
def apply_changes(log: Any) -> None:
    for stripe in range(STRIPES):
        if log[0][stripe]:
            _apply_stripe(log, stripe)
