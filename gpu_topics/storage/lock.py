"""Keeps two runs from working on one output. The system frees the lock of a killed process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.storage.atomic import hidden_beside


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold `path` for this block, or raise at once if another fit holds it."""
    from filelock import FileLock, Timeout

    # The fallback is a marker file, which a job killed on another machine would leave in force.
    # The mode lets the users who share a folder see each other's locks.
    lock = FileLock(hidden_beside(path, "lock"), mode=0o666, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another fit is writing {path} now. Wait for it to end, or choose another name."
        ) from None
    except OSError:
        pass  # a file system without locks is no reason to refuse a fit
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, so that nobody locks a file that then goes
            os.unlink(lock.lock_file)
        lock.release()
