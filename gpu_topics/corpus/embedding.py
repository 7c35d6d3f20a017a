"""Gives a corpus its embeddings, and finds those that an earlier run made of the same texts."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus.file import StoredArrays
from gpu_topics.embeddings import encoding
from gpu_topics.embeddings.vectors import (
    Embeddings,
    Maker,
    as_table,
    is_none,
    names_a_model,
    unit_vectors,
)
from gpu_topics.errors import InputError

if TYPE_CHECKING:
    from gpu_topics.corpus.base import Corpus

Advance = Callable[[str, int, int, None], None]  # a stage, and how many rows are done of how many
_ROWS_AT_ONCE = 4096


def check_embeddings(given: Any) -> None:
    """Find the mistakes that need no documents to be seen."""
    if given is None or is_none(given) or isinstance(given, Embeddings):
        return
    if not names_a_model(given):
        as_table(given)
    else:
        encoding.check_installed()


def embeddings_of(
    corpus: Corpus,
    given: Any,
    device: str,
    threads: int | None,
    folder: Path | None,
    advance: Advance | None,
) -> Embeddings:
    if isinstance(given, Embeddings):
        return given
    if is_none(given):
        return Embeddings(np.zeros((len(corpus), 0), np.float16))
    if not names_a_model(given):
        return Embeddings(unit_vectors(as_table(given), _has_text(corpus)))
    if not corpus.ordered:
        raise InputError(
            "An embedding model reads text, and this input holds only counts of words. Give the "
            "original text, or the vectors as an array or a .npy file."
        )
    excluded = corpus.excluded

    def texts(first: int, last: int) -> list[str]:
        found = corpus.texts(first, last)
        return ["" if out else text for text, out in zip(found, excluded[first:last], strict=True)]

    recipe = _recipe(encoding.identity(given), (texts(*span) for span in _spans(len(corpus))))
    if recipe and corpus.embeddings and corpus.embeddings.recipe == recipe:
        return corpus.embeddings
    if recipe and folder and (found := _made_before(folder, recipe, len(corpus))):
        return found

    def tell(done: int) -> None:
        if advance:
            advance("Embedding", done, len(corpus), None)

    encoder = encoding.Encoder(given, device, threads)
    return Embeddings(encoder.vectors(texts, len(corpus), tell), encoder.maker, recipe)


def stored_with(header: Mapping[str, Any], embeddings: Embeddings) -> dict[str, Any]:
    """The header of a corpus that has these embeddings, which its fingerprint then covers."""
    digest = hashlib.sha256(f"{header['fingerprint']} {embeddings.vectors.shape}".encode())
    digest.update(embeddings.vectors.reshape(-1).view(np.uint8).data)
    maker = embeddings.maker and asdict(embeddings.maker)
    about = {"maker": maker, "recipe": embeddings.recipe}
    return {**header, "embeddings": about, "fingerprint": digest.hexdigest()}


def restored(header: Mapping[str, Any], vectors: NDArray[np.float16]) -> Embeddings:
    about = header["embeddings"]
    return Embeddings(vectors, Maker.restore(about["maker"]), about["recipe"])


def _has_text(corpus: Corpus) -> NDArray[np.bool_]:
    """Whether a row's vector can mean anything. Emoji or digits alone are text too."""
    wanted = ~corpus.excluded
    wordless = np.flatnonzero(wanted & (np.diff(corpus.offsets) == 0))
    for run in np.split(wordless, np.flatnonzero(np.diff(wordless // _ROWS_AT_ONCE)) + 1):
        around = corpus.texts(run[0], run[-1] + 1) if len(run) else []
        wanted[run] = [bool(around[row - run[0]].strip()) for row in run]
    return wanted


def _made_before(folder: Path, recipe: str, rows: int) -> Embeddings | None:
    for path in sorted(folder.glob("*.corpus")):
        with suppress(InputError):
            arrays = StoredArrays(path)
            header = arrays.file.header
            if "embeddings" in arrays and header["embeddings"]["recipe"] == recipe:
                found = restored(header, np.array(arrays["embeddings"]))  # that file may be removed
                return found if len(found.vectors) == rows else None
    return None


def _recipe(model: str | None, batches: Iterable[list[str]]) -> str | None:
    if model is None:
        return None
    digest = hashlib.sha256(model.encode(errors="backslashreplace"))
    for batch in batches:
        digest.update(json.dumps(batch).encode())
    return digest.hexdigest()


def _spans(count: int) -> Iterator[tuple[int, int]]:
    return ((at, min(at + _ROWS_AT_ONCE, count)) for at in range(0, count, _ROWS_AT_ONCE))
