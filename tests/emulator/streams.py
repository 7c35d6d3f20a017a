"""CUDA streams and events, run in the worst order that CUDA allows.

Work on the default stream is done at once. A copy on another stream is put off until something
waits for it or, if `Stream.hasty`, done as soon as it is queued, so a missing wait gives stale
or overwritten data one way or the other.
"""

import weakref
from collections import deque

_streams = weakref.WeakSet()


class Event:
    def __init__(self, stream, place):
        self._stream, self._place = stream, place

    def synchronize(self):
        self._stream.run_to(self._place)


class Stream:
    hasty = False

    def __init__(self, null=False, non_blocking=False):
        self._at_once, self._waiting, self._queued = null, deque(), 0
        _streams.add(self)

    def enqueue(self, work):
        self._waiting.append(work)
        self._queued += 1
        if self._at_once or self.hasty:
            self.synchronize()

    def run_to(self, place):
        while self._queued - len(self._waiting) < place:
            self._waiting.popleft()()

    def record(self):
        return Event(self, self._queued)

    def wait_event(self, event):
        self.enqueue(event.synchronize)

    def synchronize(self):
        self.run_to(self._queued)


DEFAULT = Stream(null=True)


def finish_all():
    for stream in list(_streams):
        stream.synchronize()


def alloc_pinned_memory(size):
    """A buffer that is rounded up to a power of two, as from CuPy's pool."""
    return bytearray(b"\xff") * (1 << (max(size, 512) - 1).bit_length())
