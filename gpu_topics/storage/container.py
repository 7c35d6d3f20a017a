"""Named arrays and a JSON header in one Arrow IPC file, laid out as docs/formats.md describes."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.storage import arrow
from gpu_topics.storage.access import UNLIMITED, Access
from gpu_topics.storage.atomic import PathLike, atomic_output, check_output_path

_MAGIC = b"ARROW1"
_MANIFEST = b"gpu_topics"
_MANIFEST_CHECKSUM = b"gpu_topics_crc32"
_STRING = "string"


class Container:
    """An open file. `container[name]` maps an array, read-only, and checks it on first use.

    Numbers come back as NumPy arrays and strings as Arrow arrays.
    """

    def __init__(self, path: Path, manifest: dict[str, Any], batch: pa.RecordBatch) -> None:
        self.path = path
        self.kind: str = manifest["kind"]
        self.version: int = manifest["version"]
        self.header: dict[str, Any] = manifest["header"]
        self._layouts: dict[str, Any] = manifest["arrays"]
        self._batch = batch
        self._checked: dict[str, Any] = {}
        self.require(type(self.version) is int and self.version > 0, "it has no format version")

    def __contains__(self, name: str) -> bool:
        return name in self._layouts

    def __iter__(self) -> Iterator[str]:
        return iter(self._layouts)

    def __getitem__(self, name: str) -> Any:
        if name not in self._checked:
            with self.reading(name):
                self._checked[name] = self._map(name)
        return self._checked[name]

    def array(self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """An array that must have this type and shape; None allows any length."""
        array = self[name]
        self.require(
            isinstance(array, np.ndarray)
            and array.dtype == dtype
            and array.ndim == len(shape)
            and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)),
            f"{name} has the wrong type or shape",
        )
        return array

    def offsets(self, name: str, items: int | None, end: int | None) -> NDArray[np.int64]:
        """The boundaries of `items` runs, which must climb from 0 to `end`."""
        offsets = self.array(name, np.int64, (None if items is None else items + 1,))
        self.require(
            len(offsets) > 0
            and offsets[0] == 0
            and end in (None, offsets[-1])
            and (offsets[1:] >= offsets[:-1]).all(),
            f"{name} is out of order or out of range",
        )
        return offsets

    def strings(self, name: str, length: int | None = None) -> pa.Array:
        strings = self[name]
        self.require(
            isinstance(strings, pa.Array) and length in (None, len(strings)),
            f"{name} has the wrong type or length",
        )
        return strings

    def require(self, condition: Any, problem: str) -> None:
        if not condition:
            raise _damaged(self.path, problem)

    @contextmanager
    def reading(self, part: str) -> Iterator[None]:
        """Report whatever goes wrong in interpreting `part` as damage to the file."""
        with _damage_reported(self.path, f"{part} cannot be read"):
            yield

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """For checks that speak as if the user had chosen the value."""
        try:
            yield
        except InputError as error:
            if str(error).startswith(f"{self.path} is damaged"):
                raise
            self.require(False, printable(str(error)).removesuffix("."))

    def _map(self, name: str) -> Any:
        layout = self._layouts[name]
        values = self._batch.column(name).values
        values.validate(full=True)
        self.require(_checksum(values) == layout["crc32"], f"{name} fails its checksum")
        if layout["dtype"] == _STRING:
            self.require(values.type == arrow.TEXT and not values.null_count, f"{name} is not text")
            return values
        return arrow.numbers_of(values, layout["dtype"]).reshape(layout["shape"])


def write_container(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    overwrite: bool = False,
    access: Access = UNLIMITED,
) -> None:
    """Write atomically. Each array is a NumPy array of any shape, or a sequence of strings."""
    columns, layouts = [], {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
            values = arrow.number_array(array.view(np.uint8) if array.dtype == bool else array)
            dtype, shape = array.dtype.name, array.shape
        else:
            values = array if isinstance(array, pa.Array) else arrow.string_array(array)
            if values.type != arrow.TEXT:
                values = values.cast(arrow.TEXT)
            dtype, shape = _STRING, (len(values),)
        layouts[name] = {"dtype": dtype, "shape": shape, "crc32": _checksum(values)}
        bounds = arrow.number_array(np.array([0, len(values)], np.int64))
        columns.append(pa.LargeListArray.from_arrays(bounds, values))
    manifest = json.dumps({"kind": kind, "version": version, "header": header, "arrays": layouts})
    metadata = {_MANIFEST: manifest, _MANIFEST_CHECKSUM: str(zlib.crc32(manifest.encode()))}
    fields = [(name, column.type) for name, column in zip(layouts, columns, strict=True)]
    schema = pa.schema(fields, metadata)
    options = pa.ipc.IpcWriteOptions(allow_64bit=True)
    with (
        atomic_output(path, overwrite, access) as file,
        pa.ipc.new_file(file, schema, options=options) as writer,
    ):
        writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))


def read_container(
    path: PathLike, kind: str, newest_version: int = 1, mapped: bool = True
) -> Container:
    """Open a file of this kind without reading its arrays or, unless `mapped`, read it whole.

    Windows refuses to replace or remove a file while it is mapped.
    """
    path = Path(path).expanduser()
    container = _open(path, mapped)
    if container is None:
        raise InputError(f"{path} is not a gpu-topics {kind} file. Check the path.")
    if container.kind != kind:
        raise InputError(
            f"{path} is a gpu-topics {container.kind} file, but a {kind} file is needed here."
        )
    if container.version > newest_version:
        raise InputError(
            f"{path} has {kind} format {container.version}, and this gpu-topics reads formats up "
            f"to {newest_version}. Upgrade gpu-topics to a newer version."
        )
    return container


def file_kind(path: PathLike) -> str | None:
    """The kind of a container, or None for anything that gpu-topics did not write."""
    path = Path(path).expanduser()
    container = _open(path) if path.is_file() else None
    return container.kind if container is not None else None


def check_replaceable(path: PathLike, kind: str, overwrite: bool) -> Path:
    """Raise now if a file of this kind could not be saved at `path`, or would replace data."""
    path = check_output_path(path, overwrite)
    try:
        foreign = path.exists() and path.stat().st_size > 0 and file_kind(path) != kind
    except InputError:
        foreign = False  # a damaged container may go
    if foreign:
        raise InputError(
            f"{path} is not a {kind} file, so a {kind} will not replace it. Choose another name."
        )
    return path


def _open(path: Path, mapped: bool = True) -> Container | None:
    try:
        with open(path, "rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                return None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    with _damage_reported(path, "it is truncated or its index is unreadable"):
        with (pa.memory_map if mapped else pa.OSFile)(str(path)) as source:
            reader = pa.ipc.open_file(source.read_buffer())
        metadata = reader.schema.metadata or {}
        if _MANIFEST not in metadata:
            return None
        if zlib.crc32(metadata[_MANIFEST]) != int(metadata[_MANIFEST_CHECKSUM]):
            raise _damaged(path, "its header fails its checksum")
        batch = reader.get_batch(0)
        batch.validate()
        return Container(path, json.loads(metadata[_MANIFEST]), batch)


def _checksum(values: pa.Array) -> int:
    if values.type == arrow.TEXT:
        offsets, utf8 = arrow.string_buffers(values)
        return zlib.crc32(utf8.data, zlib.crc32(offsets.data))
    return zlib.crc32(arrow.numbers_of(values, f"u{values.type.byte_width}").data)


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path} is damaged: {problem}. Copy it again or make it anew.")


@contextmanager
def _damage_reported(path: Path, problem: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise _damaged(path, problem) from error
