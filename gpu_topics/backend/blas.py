"""A limit on the threads that NumPy multiplies matrices with."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from threadpoolctl import threadpool_limits


def blas_threads(count: int | None) -> AbstractContextManager[Any]:
    """Without a count, BLAS takes every core, and spins on them for a while after each product."""
    # The limit is the process's, so only one thread may set it.
    may = count and threading.current_thread() is threading.main_thread()
    return threadpool_limits(count, "blas") if may else nullcontext()
