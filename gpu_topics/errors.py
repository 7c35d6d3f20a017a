"""Errors that a user can put right. Each message names the cause and the fix."""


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
