"""Errors that a user can put right, and checks that raise them. Each names cause and fix."""

from numbers import Integral
from typing import Any


class TopicsError(Exception):
    """Base class; the command line prints these without a traceback."""


class InputError(TopicsError, ValueError):
    """A file, a document or a setting cannot be used."""


class DeviceError(TopicsError, RuntimeError):
    """The requested device is absent, broken or too small."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM, whose number is `signal`, ended a fit after it wrote a checkpoint."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
