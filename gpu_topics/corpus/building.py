"""Streams batches of rows into the arrays and header that make up a corpus."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_topics.corpus import building
from gpu_topics.corpus.aside import UNFITTED, Aside
from gpu_topics.corpus.setting_aside import SetAside, set_aside
from gpu_topics.corpus.where import RowFilter
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.storage import arrow
from gpu_topics.storage.scratch import Spool
from gpu_topics.text import in_memory, korean
from gpu_topics.text.bags import count_batches
from gpu_topics.text.batches import in_threads
from gpu_topics.text.cleaning import (
    Cleaning,
    WordStatus,
    first_forms,
    judge_words,
    language_of,
    splitter,
    stemmable,
)
from gpu_topics.text.columns import ids_and_metadata, texts_and_rows
from gpu_topics.text.counting import (
    Counted,
    TokenCounter,
    flagged_counts,
    frequencies,
    group_frequencies,
    kept_offsets,
    unflagged_frequencies,
)
from gpu_topics.text.formats.count_files import column_words
from gpu_topics.text.formats.json_files import token_lists
from gpu_topics.text.formats.request import Request
from gpu_topics.text.originals import OriginalsBuilder, compress
from gpu_topics.text.readers import COUNT_READERS, ROW_READERS, TOKENS, format_of
from gpu_topics.text.receipt import Receipt, Removed, Source
from gpu_topics.text.tokenizer import TokenBatch
from gpu_topics.text.words import ACRONYMS

Parts = tuple[dict[str, Any], dict[str, Any]]  # the header and arrays of docs/formats.md

NO_WORDS = "The text column holds no words; see --text"
GARBLED = (
    'Some text was garbled before it was saved, as in "{}": UTF-8 was read in another encoding. '
    "Export it again, or repair it with ftfy"
)
_WORDS_TO_TELL_LANGUAGE = 2000
_PLACEHOLDER = r"^\s*[\[(<][^\])>]*[\])>]\W*$"  # such as "[No abstract available]"


def from_text_batches(
    batches: Iterable[tuple[pa.Array, pa.RecordBatch | None]],
    source: Source,
    cleaning: Cleaning,
    threads: int | None = None,
    folder: Path | None = None,
    where: RowFilter | None = None,
) -> Parts:
    """With a `folder`, the tokens and the text gather on disk there and not in memory."""
    split = splitter(cleaning)

    def chosen(batch: tuple[pa.Array, pa.RecordBatch | None]) -> tuple[Any, ...]:
        return *batch, where.excluded(batch[1]) if where and batch[1] is not None else None

    def prepare(batch: tuple[Any, ...]) -> tuple[Any, ...]:
        texts, _, excluded = batch
        tokens = split(texts if excluded is None else _blanked(texts, excluded))
        in_brackets = pc.match_substring_regex(texts, _PLACEHOLDER).cast(pa.uint8())
        return *batch, tokens, frequencies(tokens), compress(texts), in_brackets

    counter, originals, row_batches = TokenCounter(folder), OriginalsBuilder(folder), []
    garbled = ""
    bracketed, left_out = Spool(bool), Spool(bool)
    prepared = in_threads(prepare, map(chosen, batches), threads)
    for texts, rows, excluded, tokens, counts, blocks, in_brackets in prepared:
        counter.add(tokens, counts)
        garbled = garbled or tokens.garbled
        originals.add(texts, blocks)
        row_batches += [] if rows is None else [rows]
        bracketed.append(arrow.numbers_of(in_brackets, bool))
        if excluded is not None:
            left_out.append(excluded)
    excluded = left_out.finish()
    if where:
        where.check(excluded)
    if garbled:
        source.notes.append(GARBLED.format(printable(garbled, 30)))
    cleaning = replace(cleaning, text_column=source.text_column)
    parts = _parts(
        counter, row_batches, source, cleaning, True, folder, bracketed.finish(), excluded, threads
    )
    return with_fingerprint(*parts, originals)


def _blanked(texts: pa.Array, rows: NDArray[np.bool_]) -> pa.Array:
    offsets, utf8 = arrow.string_buffers(texts)
    lengths = np.diff(offsets)
    kept = utf8[np.repeat(~rows, lengths)]
    return arrow.strings_from_buffers(arrow.offsets_from(lengths * ~rows), kept)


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
    return with_fingerprint(*_parts(counter, list(rows), source, cleaning, ordered, folder))


def from_columns(
    columns: Mapping[str, Any],
    rows: Iterator[tuple[pa.Array, pa.RecordBatch]],
    source: Source,
    cleaning: Cleaning,
    threads: int | None,
    where: RowFilter | None = None,
) -> Parts:
    """From the `rows` of a table in memory, unless its text column turns out to hold tokens."""
    rows = chain([next(rows)], rows)  # by now the text column is chosen
    cells = columns.get(str(source.text_column), ())
    if not in_memory.holds_token_lists(cells):
        return from_text_batches(rows, source, cleaning, threads, where=where)
    cleaning = replace(cleaning.for_counts(()), text_column=source.text_column)
    metadata = (batch for _, batch in rows)
    return from_token_batches(in_memory.token_batches(cells), source, cleaning, True, rows=metadata)


def _parts(
    counter: TokenCounter,
    rows: list[pa.RecordBatch],
    source: Source,
    cleaning: Cleaning,
    ordered: bool,
    folder: Path | None = None,
    bracketed: NDArray[np.bool_] | None = None,
    excluded: NDArray[np.bool_] | None = None,
    threads: int | None = 1,
) -> Parts:
    if cleaning.language is None:
        language = language_of(*counter.commonest(_WORDS_TO_TELL_LANGUAGE))
        cleaning = cleaning.in_language(language or "en")
        if language is None:
            source.notes.append("No stop list fits the text, so English is assumed; see --language")
    is_korean = "ko" in str(cleaning.language).split(",")
    if is_korean and not cleaning.as_given and not korean.has_analyser():
        source.notes.append(korean.NEEDS_ANALYSER)
    # Capitals are kept only where they save a name from being taken for a stop word.
    plain = (
        [] if cleaning.as_given else [w for w in ACRONYMS if w.lower() not in cleaning.stop_words]
    )
    found = counter.finish({word: word.lower() for word in plain})
    words = found.words.to_pylist()
    counts, document_counts, heads = found.counts, found.document_counts, None
    if cleaning.stem:
        heads = first_forms(words, stemmable(cleaning, words), str(cleaning.language))
    aside = set_aside(found, cleaning, ordered, folder, bracketed, threads=threads)
    lengths = np.diff(found.offsets)
    if heads is not None:
        counts, document_counts = group_frequencies(found, heads, aside.flags, UNFITTED)
    elif aside.flags is not None:
        counts, document_counts = unflagged_frequencies(found, aside.flags, UNFITTED)
    if (originals := aside.arrays.get("originals")) is not None:
        lengths = lengths[originals == np.arange(len(lengths))]
    documents = int(np.count_nonzero(lengths))
    status, cleaning = judge_words(cleaning, words, counts, document_counts, documents, heads)
    table = ids_and_metadata(rows, source) if rows else None
    if source.text_column and (status == WordStatus.NUMBER.value).all():
        source.notes.append(NO_WORDS)
    rows.clear()
    return assembled(found, status, heads, table, source, cleaning, ordered, aside, excluded)


def assembled(
    found: Counted,
    status: NDArray[np.uint8],
    heads: NDArray[np.int32] | None,
    table: pa.Table | None,
    source: Source,
    cleaning: Cleaning,
    ordered: bool,
    aside: SetAside,
    excluded: NDArray[np.bool_] | None,
) -> Parts:
    counts = found.counts - flagged_counts(found.tokens, len(status), aside.flags, UNFITTED)
    of_group = counts if heads is None else np.bincount(heads, counts, len(heads))[heads]
    status[(of_group == 0) & (status == WordStatus.KEPT.value)] = WordStatus.RARE
    excluded_rows = 0 if excluded is None else int(excluded.sum())
    receipt = _receipt(found, counts, status, heads, source, cleaning, aside, excluded_rows)
    header = {
        "ordered": ordered,
        "cleaning": cleaning.to_dict(),
        "receipt": receipt.to_dict(),
        "columns": [] if table is None else table.column_names,
    }
    arrays = {
        "tokens": found.tokens,
        "offsets": found.offsets,
        "breaks": found.breaks,
        "words": found.words,
        "word_status": status,
        "word_counts": found.counts,
        **aside.arrays,
    }
    if excluded_rows:
        arrays["excluded"] = excluded
    if heads is not None:
        arrays["word_heads"] = heads
    for index, column in enumerate([] if table is None else table.columns):
        arrays[f"column_{index}"] = column.combine_chunks()
    return header, arrays


def _receipt(
    found: Counted,
    counts: NDArray[np.int64],
    status: NDArray[np.uint8],
    heads: NDArray[np.int32] | None,
    source: Source,
    cleaning: Cleaning,
    aside: SetAside,
    excluded_rows: int,
) -> Receipt:
    """`counts` are those of the tokens that are not set aside."""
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
        if len(ids := np.flatnonzero((status == value.value) & (counts > 0))):
            examples = [found.words[word].as_py() for word in ids[:5]]
            removed.append(Removed(reason, len(ids), int(counts[ids].sum()), examples))
    if aside.stopped_tokens or (cleaning.stop_phrases and not cleaning.as_given):
        phrases = list(cleaning.stop_phrases)
        removed.append(Removed("stop phrases", len(phrases), aside.stopped_tokens, phrases[:5]))
    kept = status == WordStatus.KEPT.value
    # Repeats leave no row empty, since a row that is nothing else gets shares from them.
    stop = Aside.STOP_PHRASE.value
    lengths = np.diff(kept_offsets(found.tokens, found.offsets, kept, aside.flags, stop))
    kept_words = int(kept.sum()) if heads is None else len(np.unique(heads[kept]))
    if heads is not None:
        source.notes.append(
            f"Stemming joined {counted(int(kept.sum()), 'form')} into {counted(kept_words, 'word')}"
        )
    return Receipt(
        source=source,
        rows=len(lengths),
        empty_rows=int(np.count_nonzero(lengths == 0)) - excluded_rows,
        language=str(cleaning.language),
        tokens=len(found.tokens),
        kept_tokens=int(counts[kept].sum()),
        kept_words=kept_words,
        links=found.links,
        removed=removed,
        repeats=aside.repeats,
        excluded_rows=excluded_rows,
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


def read_parts(
    request: Request,
    format: str | None,
    id: str | None,
    cleaning: Cleaning,
    threads: int | None,
    folder: Path | None,
    where: RowFilter | None = None,
) -> building.Parts:
    """With a `folder`, the large arrays gather on disk there."""
    format, source = format_of(request, format), request.source
    if format in ROW_READERS:
        batches = ROW_READERS[format](request)
        rows = texts_and_rows(batches, source, request.text, id, request.usual_text)
        return building.from_text_batches(rows, source, cleaning, threads, folder, where)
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
