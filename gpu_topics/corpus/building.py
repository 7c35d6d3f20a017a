"""Streams batches of rows into the arrays and header that make up a corpus."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.backend.selector import usable_cores
from gpu_topics.corpus import building
from gpu_topics.errors import InputError, whole_number
from gpu_topics.messages import counted
from gpu_topics.storage import arrow
from gpu_topics.text import in_memory
from gpu_topics.text.bags import count_batches
from gpu_topics.text.cleaning import (
    Cleaning,
    WordStatus,
    first_forms,
    judge_words,
    language_of,
    stemmable,
)
from gpu_topics.text.columns import ids_and_metadata, texts_and_rows
from gpu_topics.text.counting import Counted, TokenCounter, frequencies, group_frequencies, spans
from gpu_topics.text.formats.count_files import column_words
from gpu_topics.text.formats.json_files import token_lists
from gpu_topics.text.formats.request import Request
from gpu_topics.text.originals import OriginalsBuilder, compress
from gpu_topics.text.readers import COUNT_READERS, ROW_READERS, TOKENS, format_of
from gpu_topics.text.receipt import Receipt, Removed, Source
from gpu_topics.text.tokenizer import TokenBatch, split_at_spaces, tokenize
from gpu_topics.text.words import ACRONYMS

T = TypeVar("T")
R = TypeVar("R")
Parts = tuple[dict[str, Any], dict[str, Any]]  # the header and arrays of docs/formats.md

NO_WORDS = "The text column holds no words; see --text"
_MAX_THREADS = 6  # one thread reads and gathers, and it cannot keep up with more than these
_WORDS_TO_TELL_LANGUAGE = 2000


def from_text_batches(
    batches: Iterable[tuple[pa.Array, pa.RecordBatch | None]],
    source: Source,
    cleaning: Cleaning,
    threads: int | None = None,
    folder: Path | None = None,
) -> Parts:
    """With a `folder`, the tokens and the text gather on disk there and not in memory."""
    split = split_at_spaces if cleaning.as_given else tokenize

    def prepare(batch: tuple[pa.Array, pa.RecordBatch | None]) -> tuple[Any, ...]:
        tokens = split(batch[0])
        return *batch, tokens, frequencies(tokens), compress(batch[0])

    counter, originals, row_batches = TokenCounter(folder), OriginalsBuilder(folder), []
    for texts, rows, tokens, counts, blocks in _in_threads(prepare, batches, threads):
        counter.add(tokens, counts)
        originals.add(texts, blocks)
        row_batches += [] if rows is None else [rows]
    cleaning = replace(cleaning, text_column=source.text_column)
    return with_fingerprint(*_parts(counter, row_batches, source, cleaning, True), originals)


def from_token_batches(
    batches: Iterable[TokenBatch],
    source: Source,
    cleaning: Cleaning,
    ordered: bool,
    folder: Path | None = None,
    rows: Iterable[pa.RecordBatch] = (),
) -> Parts:
    counter = TokenCounter(folder)
    for batch in batches:
        counter.add(batch, frequencies(batch))
    return with_fingerprint(*_parts(counter, list(rows), source, cleaning, ordered))


def from_columns(
    columns: Mapping[str, Any],
    rows: Iterator[tuple[pa.Array, pa.RecordBatch]],
    source: Source,
    cleaning: Cleaning,
    threads: int | None,
) -> Parts:
    """From the `rows` of a table in memory, unless its text column turns out to hold tokens."""
    rows = chain([next(rows)], rows)  # by now the text column is chosen
    cells = columns.get(str(source.text_column), ())
    if not in_memory.holds_token_lists(cells):
        return from_text_batches(rows, source, cleaning, threads)
    cleaning = replace(cleaning.for_counts(()), text_column=source.text_column)
    metadata = (batch for _, batch in rows)
    return from_token_batches(in_memory.token_batches(cells), source, cleaning, True, rows=metadata)


def kept_offsets(
    tokens: NDArray[np.int32], offsets: NDArray[np.int64], kept: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """The documents' offsets once only the word types marked in `kept` are left."""
    result = np.zeros(len(offsets), np.int64)
    total = 0
    for span in spans(len(tokens)):
        running = np.cumsum(kept.take(tokens[span]), dtype=np.int32)
        ends = slice(*np.searchsorted(offsets, [span.start, span.stop], side="right"))
        result[ends] = running[offsets[ends] - span.start - 1] + np.int64(total)
        total += int(running[-1])
    return result


def _parts(
    counter: TokenCounter,
    rows: list[pa.RecordBatch],
    source: Source,
    cleaning: Cleaning,
    ordered: bool,
) -> Parts:
    if cleaning.language is None:
        language = language_of(*counter.commonest(_WORDS_TO_TELL_LANGUAGE))
        cleaning = cleaning.in_language(language or "en")
        if language is None:
            source.notes.append("No stop list fits the text, so English is assumed; see --language")
    # Capitals are kept only where they save a name from being taken for a stop word.
    plain = (
        [] if cleaning.as_given else [w for w in ACRONYMS if w.lower() not in cleaning.stop_words]
    )
    found = counter.finish({word: word.lower() for word in plain})
    words = found.words.to_pylist()
    counts, document_counts, heads = found.counts, found.document_counts, None
    if cleaning.stem:
        heads = first_forms(words, stemmable(cleaning, words), str(cleaning.language))
        counts, document_counts = group_frequencies(found, heads)
    documents = int(np.count_nonzero(np.diff(found.offsets)))
    status, cleaning = judge_words(cleaning, words, counts, document_counts, documents, heads)
    table = ids_and_metadata(rows, source) if rows else None
    if source.text_column and (status == WordStatus.NUMBER.value).all():
        source.notes.append(NO_WORDS)
    rows.clear()
    return assembled(found, status, heads, table, source, cleaning, ordered)


def assembled(
    found: Counted,
    status: NDArray[np.uint8],
    heads: NDArray[np.int32] | None,
    table: pa.Table | None,
    source: Source,
    cleaning: Cleaning,
    ordered: bool,
) -> Parts:
    header = {
        "ordered": ordered,
        "cleaning": cleaning.to_dict(),
        "receipt": _receipt(found, status, heads, source, cleaning).to_dict(),
        "columns": [] if table is None else table.column_names,
    }
    arrays = {
        "tokens": found.tokens,
        "offsets": found.offsets,
        "breaks": found.breaks,
        "words": found.words,
        "word_status": status,
        "word_counts": found.counts,
    }
    if heads is not None:
        arrays["word_heads"] = heads
    for index, column in enumerate([] if table is None else table.columns):
        arrays[f"column_{index}"] = column.combine_chunks()
    return header, arrays


def _receipt(
    found: Counted,
    status: NDArray[np.uint8],
    heads: NDArray[np.int32] | None,
    source: Source,
    cleaning: Cleaning,
) -> Receipt:
    limits = [(cleaning.min_count or 1, "use"), (cleaning.min_documents or 1, "document")]
    too_few = " or ".join(counted(limit, noun) for limit, noun in limits if limit > 1)
    reasons = {
        WordStatus.STOP_WORD: "stop words",
        WordStatus.NUMBER: "numbers",
        WordStatus.SINGLE_LETTER: "single characters",
        WordStatus.RARE: f"words with fewer than {too_few}",
        WordStatus.COMMON: f"words in over {100 * cleaning.max_share:g}% of documents",
    }
    removed = []
    for value, reason in reasons.items():
        if len(ids := np.flatnonzero(status == value.value)):
            examples = [found.words[word].as_py() for word in ids[:5]]
            removed.append(Removed(reason, len(ids), int(found.counts[ids].sum()), examples))
    kept = status == WordStatus.KEPT.value
    lengths = np.diff(kept_offsets(found.tokens, found.offsets, kept))
    kept_words = int(kept.sum()) if heads is None else len(np.unique(heads[kept]))
    if heads is not None:
        source.notes.append(
            f"Stemming joined {counted(int(kept.sum()), 'form')} into {counted(kept_words, 'word')}"
        )
    return Receipt(
        source=source,
        rows=len(lengths),
        empty_rows=int(np.count_nonzero(lengths == 0)),
        language=str(cleaning.language),
        tokens=len(found.tokens),
        kept_tokens=int(lengths.sum()),
        kept_words=kept_words,
        links=found.links,
        removed=removed,
    )


def with_fingerprint(
    header: dict[str, Any], arrays: dict[str, Any], originals: OriginalsBuilder | None = None
) -> Parts:
    """It covers the content, and not the file it came from or how its text was cut into blocks."""
    digest = hashlib.sha256(json.dumps([header["ordered"], header["columns"]]).encode())
    if originals is not None:
        arrays |= {f"text_{name}": array for name, array in vars(originals.finish()).items()}
        digest.update(originals.digest.digest())
    for name, array in arrays.items():
        if name not in ("text_frames", "text_frame_offsets", "text_block_offsets"):
            for part in arrow.string_buffers(array) if isinstance(array, pa.Array) else [array]:
                digest.update(f"{name} {len(part)}".encode())
                digest.update(part.data)
    return header | {"fingerprint": digest.hexdigest()}, arrays


def _thread_count(threads: int | None) -> int:
    if threads is not None:
        return min(_MAX_THREADS, whole_number("threads", threads, 1, 2**16))
    return min(_MAX_THREADS, len(usable_cores()))


def _in_threads(work: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """Like `map`, with only a few items in memory at once."""
    threads = _thread_count(threads)
    items = iter(items)
    head = list(islice(items, 2))
    if len(head) < 2 or threads == 1:
        yield from map(work, chain(head, items))
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(head, items):
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    pa.default_memory_pool().release_unused()


def read_parts(
    request: Request,
    format: str | None,
    id: str | None,
    cleaning: Cleaning,
    threads: int | None,
    folder: Path | None,
) -> building.Parts:
    """With a `folder`, the large arrays gather on disk there."""
    format, source = format_of(request, format), request.source
    if format in ROW_READERS:
        batches = ROW_READERS[format](request)
        rows = texts_and_rows(batches, source, request.text, id, request.usual_text)
        return building.from_text_batches(rows, source, cleaning, threads, folder)
    if format == TOKENS:
        tokens = in_memory.token_batches(token_lists(request))
        header, arrays = from_token_batches(tokens, source, cleaning.for_counts(()), True, folder)
    else:
        words = column_words(request, cleaning.columns)
        matrices = COUNT_READERS[format](request, len(words), folder)
        header, arrays = count_parts(matrices, words, source, cleaning, folder)
    if not header["receipt"]["rows"]:
        raise InputError(f"There are no rows in {source.name}. Give at least one document.")
    return header, arrays


def count_parts(
    matrices: Iterable[Any],
    words: Sequence[str],
    source: Source,
    cleaning: Cleaning,
    folder: Path | None = None,
) -> building.Parts:
    batches = count_batches(matrices, words)
    return building.from_token_batches(batches, source, cleaning.for_counts(words), False, folder)
