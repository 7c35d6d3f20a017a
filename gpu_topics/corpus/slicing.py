"""Some rows of a corpus, as the header and arrays of another."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from gpu_topics.corpus.building import Parts, assembled, with_fingerprint
from gpu_topics.corpus.setting_aside import NO_KEYS, set_aside
from gpu_topics.errors import InputError
from gpu_topics.storage import arrow
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.counting import Counted, spans
from gpu_topics.text.originals import OriginalsBuilder, compress
from gpu_topics.text.receipt import Receipt

_ROWS_AT_ONCE = 1024


def chosen_rows(given: ArrayLike, count: int) -> NDArray[np.int64]:
    """Rising row numbers, from a mask or from numbers."""
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (count,):
        return np.flatnonzero(rows)
    whole = rows.dtype.kind in "iu" or not rows.size
    if rows.ndim != 1 or not whole or not ((rows >= 0) & (rows < count)).all():
        raise InputError(
            f"Give True or False for each of the {count:,} rows, or row numbers below that."
        )
    return np.unique(rows).astype(np.int64)


def from_rows(
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    table: pa.Table,
    rows: NDArray[np.int64],
    texts: Callable[[int, int], list[str]] | None,
    excluded: NDArray[np.bool_] | None = None,
) -> Parts:
    """Words keep their order and status. Those that the rows lack go, unless they name a stem.

    Repeats are found afresh, since a passage's first row may be gone. `excluded` rows lose their
    tokens.
    """
    offsets, cleaning = arrays["offsets"], Cleaning.from_dict(header["cleaning"])
    first, last = (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
    lengths, inside = np.diff(offsets[first : last + 1]), slice(offsets[first], offsets[last])
    if excluded is None:
        excluded = arrays["excluded"][rows] if "excluded" in arrays else np.zeros(len(rows), bool)
    chosen = np.repeat(np.bincount(rows[~excluded] - first, minlength=last - first) > 0, lengths)
    tokens, counts = arrays["tokens"][inside][chosen], np.zeros(len(arrays["words"]), np.int64)
    for span in spans(len(tokens)):
        counts += np.bincount(tokens[span], minlength=len(counts))
    used, heads = counts > 0, arrays["word_heads"] if cleaning.stem else None
    if heads is not None:
        used[heads[used]] = True
    ids = np.cumsum(used, dtype=np.int32) - 1
    for span in spans(len(tokens)):
        tokens[span] = ids.take(tokens[span])
    found = Counted(
        words=arrays["words"].take(arrow.number_array(np.flatnonzero(used))),
        counts=counts[used],
        document_counts=counts[:0],  # which only judging the words needs
        tokens=tokens,
        breaks=arrays["breaks"][inside][chosen],
        offsets=arrow.offsets_from(lengths[rows - first] * ~excluded),
        links=0,
    )
    source = Receipt.from_dict(header["receipt"]).source
    source.name, source.notes = f"a part of {source.name}", []
    originals = np.arange(len(rows))
    if "originals" in arrays:
        own = np.flatnonzero(~excluded)
        copied = arrays["originals"][rows[own]]
        _, firsts, groups = np.unique(copied, return_index=True, return_inverse=True)
        originals[own] = own[firsts][groups]
    known = arrays.get("boilerplate", NO_KEYS)
    aside = set_aside(found, cleaning, header["ordered"], known=known, originals=originals)
    parts = assembled(
        found,
        status=arrays["word_status"][used],
        heads=None if heads is None else ids[heads[used]],
        table=table.take(arrow.number_array(rows)),
        source=source,
        cleaning=cleaning,
        ordered=header["ordered"],
        aside=aside,
        excluded=excluded,
    )
    if texts is None:
        return with_fingerprint(*parts)
    builder = OriginalsBuilder()
    for run in np.split(rows, np.flatnonzero(np.diff(rows // _ROWS_AT_ONCE)) + 1) if last else ():
        around = texts(run[0], run[-1] + 1)
        strings = arrow.string_array([around[row] for row in (run - run[0]).tolist()])
        builder.add(strings, compress(strings))
    return with_fingerprint(*parts, builder)
