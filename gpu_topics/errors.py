"""Errors that a user can put right. Each message names the cause and the fix."""


class TopicsError(Exception):
    """Base class; the command line prints these without a traceback."""


class InputError(TopicsError, ValueError):
    """A file, a document or a setting cannot be used."""


class DeviceError(TopicsError, RuntimeError):
    """The requested device is absent, broken or too small."""
