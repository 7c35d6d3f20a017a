"""Outputs appear whole or not at all, never replace a file unasked, and keep what is private so."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from gpu_topics.errors import InputError
from gpu_topics.storage.access import UNLIMITED, Access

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
        _access_of_new_file(path)
    return path


@contextmanager
def atomic_output(
    path: PathLike, overwrite: bool = False, access: Access = UNLIMITED
) -> Iterator[BinaryIO]:
    """A file that takes the name `path` only once the block has ended without an error.

    It is no more open than `access`, nor than the file that it replaces.
    """
    path = check_output_path(path, overwrite)
    temporary = _temporary_beside(path)
    with write_errors_explained(path):
        try:
            usual = Access.of(path) if path.exists() else _access_of_new_file(path)
            # Private from the start, since whoever opens a file keeps the right to read it.
            with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as file:
                (usual & access).give_to(temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _refuse_existing(path, overwrite)  # it may have appeared meanwhile
            os.replace(temporary, os.path.realpath(path))
        finally:
            temporary.unlink(missing_ok=True)


def remove_unfinished(path: Path) -> None:
    """Remove what processes left that were killed while they wrote `path`."""
    pattern = hidden_beside(path, "*.part")
    for left in pattern.parent.glob(pattern.name):
        with suppress(OSError):
            left.unlink()


def _refuse_existing(path: Path, overwrite: bool) -> None:
    try:
        path.stat()  # `exists` hides other errors, such as too long a name, from Python 3.14 on
    except (FileNotFoundError, NotADirectoryError):
        return
    if not path.is_file():
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {what}. Give a file name.")
    if not overwrite:
        raise InputError(
            f"{path} already exists. Choose another name, or replace it with "
            "--overwrite (overwrite=True in Python)."
        )


def _access_of_new_file(path: Path) -> Access:
    """What the umask and the folder give. Raises if no file can be made there."""
    probe = _temporary_beside(path)
    probe.touch(exist_ok=False)
    access = Access.of(probe)
    probe.unlink(missing_ok=True)
    return access


def _temporary_beside(path: Path) -> Path:
    return hidden_beside(path, f"{secrets.token_hex(6)}.part")


def hidden_beside(path: Path, ending: str) -> Path:
    """A name for a working file of `path`, which is short however long that one's is."""
    path = Path(os.path.realpath(path))
    return path.with_name(f".gpu-topics-{zlib.crc32(os.fsencode(path.name)):08x}-{ending}")


@contextmanager
def write_errors_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Fix that or choose another path."
        ) from error
