"""A file's bytes as lines of text."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from gpu_topics.errors import InputError
from gpu_topics.text.receipt import Source

MAX_DOCUMENT_CHARACTERS = 100_000_000
_BLOCK_BYTES = 1 << 20
_LEAST_CONFIDENCE = 0.04  # chardet's; real text, even one sentence of it, gets more
_GZIP = b"\x1f\x8b"


class NotText(InputError):
    """The file holds binary data."""


def suffix_of(path: Path) -> str:
    return os.path.splitext(path.name.lower().removesuffix(".gz").rstrip("."))[1]


def first_bytes(path: Path, count: int) -> bytes:
    """Nothing for a pipe, whose bytes cannot be put back, or for a file that cannot be read."""
    try:
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(count)
    except OSError:
        pass
    return b""


def text_blocks(path: Path, source: Source, encoding: str | None) -> Iterator[str]:
    """Decode as ASCII for as long as the file is ASCII, then in the encoding that it reveals."""
    decoder = None
    source.encoding = source.encoding or encoding or "utf-8"
    try:
        with (gzip.open if first_bytes(path, 2) == _GZIP else open)(path, "rb") as file:
            while block := file.read(_BLOCK_BYTES):
                if decoder is None and not encoding and _is_plain_ascii(block):
                    yield block.decode()
                    continue
                if decoder is None:
                    block += file.read(_BLOCK_BYTES)  # the first telling byte may be the last one
                    source.encoding = encoding = encoding or _encoding_of(path, block)
                    decoder = _decoder(encoding)
                    yield decoder.decode(block).removeprefix("\ufeff")
                else:
                    yield decoder.decode(block)
            if decoder is not None:
                yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise InputError(
            f"{path} is not valid {encoding} throughout ({error}). Save it as UTF-8, or name its "
            "encoding with --encoding (encoding= in Python)."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def line_blocks(path: Path, source: Source, encoding: str | None) -> Iterator[str]:
    """Blocks of whole lines, whose endings may be LF, CRLF or CR."""
    unfinished: list[str] = []
    for block in text_blocks(path, source, encoding):
        if end := block.rfind("\n") + 1 or block.rfind("\r", 0, -1) + 1:
            yield "".join([*unfinished, block[:end]])
            unfinished = []
        unfinished.append(block[end:])
        check_size(path, sum(map(len, unfinished)))
    yield "".join(unfinished)


def text_lines(path: Path, source: Source, encoding: str | None) -> Iterator[str]:
    """Lines with their endings."""
    blocks = line_blocks(path, source, encoding)
    return chain.from_iterable(io.StringIO(block, newline="") for block in blocks)


def check_size(path: Path, characters: int) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"{path} holds a document of more than {MAX_DOCUMENT_CHARACTERS:,} characters. "
            "Split it into shorter ones."
        )


def _is_plain_ascii(block: bytes) -> bool:
    """UTF-16 and binary data can be all below 128 too, but they are full of zeros."""
    return block.isascii() and (b"\0" not in block or block.count(0) < len(block) / 20)


def _encoding_of(path: Path, block: bytes) -> str:
    import chardet

    rare = ("iso8859-15", "iso8859-16")  # Windows-1252 is often taken for these
    best = chardet.detect(block, max_bytes=len(block), prefer_superset=True, exclude_encodings=rare)
    if best["encoding"] is None:
        raise NotText(f"{path} does not hold text. Export the documents as CSV or JSON Lines.")
    if best["confidence"] < _LEAST_CONFIDENCE:
        raise InputError(
            f"{path} is not valid UTF-8, and fits no other encoding well: it may be damaged. Save "
            "it as UTF-8, or name its encoding with --encoding (encoding= in Python)."
        )
    return best["encoding"].lower().removesuffix("-sig")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)
        return codecs.getincrementaldecoder(encoding)()
    except LookupError as error:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from error
