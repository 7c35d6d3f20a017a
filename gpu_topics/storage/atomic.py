"""Outputs appear whole or not at all, and never replace a file unasked."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gpu_topics.errors import InputError

PathLike = str | os.PathLike[str]


def check_output_path(path: PathLike, overwrite: bool = False) -> Path:
    """Raise now if `path` could not be written later."""
    path = Path(path).expanduser()
    with write_errors_explained(path):
        _refuse_existing(path, overwrite)
        if not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: the folder {path.parent} does not exist. "
                "Create it or choose another path."
            )
        probe = _temporary_beside(path)
        probe.touch(exist_ok=False)
        probe.unlink()
    return path


@contextmanager
def atomic_output(path: PathLike, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once the block has ended without an error."""
    path = check_output_path(path, overwrite)
    temporary = _temporary_beside(path)
    with write_errors_explained(path):
        try:
            with open(temporary, "xb") as file:
                if path.exists():
                    temporary.chmod(path.stat().st_mode & 0o777)  # a private file stays private
                yield file
                file.flush()
                os.fsync(file.fileno())
            _refuse_existing(path, overwrite)  # it may have appeared meanwhile
            os.replace(temporary, os.path.realpath(path))
        finally:
            temporary.unlink(missing_ok=True)


def remove_unfinished(path: Path) -> None:
    """Remove what processes left that were killed while they wrote `path`."""
    pattern = _unfinished(path, "*")
    for left in pattern.parent.glob(pattern.name):
        with suppress(OSError):
            left.unlink()


def _refuse_existing(path: Path, overwrite: bool) -> None:
    if not path.exists():
        return
    if not path.is_file():
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {what}. Give a file name.")
    if not overwrite:
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with "
            "--overwrite (overwrite=True in Python)."
        )


def _temporary_beside(path: Path) -> Path:
    return _unfinished(path, secrets.token_hex(6))


def _unfinished(path: Path, mark: str) -> Path:
    path = Path(os.path.realpath(path))
    return path.with_name(f".gpu-topics-{zlib.crc32(os.fsencode(path.name)):08x}-{mark}.part")


@contextmanager
def write_errors_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Fix that or choose another path."
        ) from error
