"""Parquet files, a few thousand rows at a time."""

import pyarrow as pa

from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text import batches
from gpu_topics.text.columns import ID_NAMES, name_key
from gpu_topics.text.formats.request import Batches, Request

_PANDAS_INDEX = "__index_level_0__"


def parquet(request: Request) -> Batches:
    from pyarrow.parquet import ParquetFile

    request.source.format = "Parquet"
    try:
        with ParquetFile(
            request.path, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            names = [name for field in file.schema_arrow for name in _dotted_names(field)]
            has_id = any(name_key(name) in ID_NAMES for name in names)
            index = "index" if has_id else "id"
            names = batches.distinct_names(index if n == _PANDAS_INDEX else n for n in names)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            row_bytes = sum(g.total_byte_size for g in groups) // max(file.metadata.num_rows, 1)
            rows = min(max(batches.BATCH_CHARACTERS // max(row_bytes, 1), 1), 16_384)
            read = 0
            for batch in file.iter_batches(rows, use_threads=False):
                batch.validate(full=True)
                read += len(batch)
                if len(batch):
                    columns = [_as_text(leaf) for column in batch for leaf in _leaves(column)]
                    yield pa.RecordBatch.from_arrays(columns, names=names)
            if read != file.metadata.num_rows:
                raise ValueError("rows are missing")
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot read {request.path} as Parquet ({str(error).strip()}). Copy it again or "
            "write it anew."
        ) from error


def _dotted_names(field: pa.Field) -> list[str]:
    """A struct's fields are columns of their own, as those of nested JSON are."""
    if not pa.types.is_struct(field.type):
        return [field.name]
    return [name for inner in field.flatten() for name in _dotted_names(inner)]


def _leaves(column: pa.Array) -> list[pa.Array]:
    if not pa.types.is_struct(column.type):
        return [column]
    return [leaf for inner in column.flatten() for leaf in _leaves(inner)]


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_integer(kind):
        return column.cast(arrow.TEXT).fill_null(arrow.string_array([""])[0])
    if pa.types.is_floating(kind):  # as a Python float, the 32-bit 0.1 is 0.10000000149011612
        return batches.text_array(column.to_numpy(zero_copy_only=False))
    return batches.text_array(column.to_pylist())
