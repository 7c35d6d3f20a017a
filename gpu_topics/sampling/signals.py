"""Putting off Ctrl-C and SIGTERM until a sweep has ended."""

import signal
import threading
from typing import Any, Self

_DEFAULTS = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class StopSignals:
    """A program's own handlers are left alone, and a second Ctrl-C acts at once."""

    def __init__(self) -> None:
        self.received = 0
        self._taken: list[signal.Signals] = []

    def listen(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number, default in _DEFAULTS.items():
                if signal.getsignal(number) == default:
                    self._taken.append(number)
                    signal.signal(number, self._receive)

    def _receive(self, number: int, frame: Any) -> None:
        # Launchers and schedulers may send SIGTERM twice, and follow it with SIGKILL themselves.
        if self.received == number == signal.SIGINT:
            raise KeyboardInterrupt
        self.received = number

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for number in self._taken:
            signal.signal(number, _DEFAULTS[number])  # type: ignore[arg-type]
