"""The training documents nearest to a text or to one of themselves, by shares or embeddings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.analysis.tables import beside
from gpu_topics.corpus import Corpus
from gpu_topics.embeddings.vectors import NONE, is_none, required, row_blocks
from gpu_topics.errors import InputError, whole_number
from gpu_topics.messages import printable
from gpu_topics.models.base import Model

if TYPE_CHECKING:
    import pandas as pd

_RESULTS = "row", "similarity", "text"
Floats = NDArray[np.floating]
Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Similar:
    by: str
    columns: list[str]  # id, row, similarity, the metadata and text
    records: list[dict[str, Any]]
    notes: list[str]


def similar_frame(
    model: Model, to: str | None, n: int, id: Any, by: str | None, embeddings: Any
) -> pd.DataFrame:
    import pandas as pd

    found = similar_documents(model, to, n, id, by, embeddings)
    frame = pd.DataFrame(found.records, columns=found.columns)
    frame.attrs.update(by=found.by, notes=found.notes)
    return frame


def similar_documents(
    model: Model, to: str | None, n: int, id: Any, by: str | None, embeddings: Any
) -> Similar:
    """By falling similarity: the cosine of two embeddings, or of the roots of two rows' shares.

    Copies are given once, and never those of the document itself.
    """
    n = whole_number("n", n, 1, 2**31)
    if (to is None) == (id is None) or not isinstance(to, str | None):
        raise InputError("Give either one text (--to) or the id of a document (--id).")
    if by not in (None, *defaults.SIMILAR_BY):
        raise InputError(f"by must be shares or embeddings, not {by!r}.")
    if id is not None and embeddings is not None:
        raise InputError("A document's vector is in the corpus, so leave out the embeddings.")
    corpus, notes = model.corpus, []
    has_vectors = bool(corpus.embeddings and corpus.embeddings.dimension)
    embeddings = None if is_none(embeddings) else embeddings
    if not has_vectors and (by == "embeddings" or embeddings is not None):
        raise InputError(
            "The model's documents have no embeddings. Fit with --embeddings, or compare by shares."
        )
    if by is None:
        by = "embeddings" if has_vectors and (to is None or embeddings is not None) else "shares"
        if has_vectors and by == "shares":
            notes.append("Give --embeddings too, to compare by those and not by shares.")

    row = None if id is None else _row_of(corpus, id)
    blocks = (_by_shares if by == "shares" else _by_embeddings)(model, to, row, embeddings)
    scores = np.concatenate(list(blocks))
    wanted = (corpus.originals == np.arange(len(corpus))) & ~corpus.excluded & ~np.isnan(scores)
    if row is not None:
        wanted[corpus.originals[row]] = False
    rows = np.flatnonzero(wanted)
    rows = _distinct(corpus, rows[np.argsort(-scores[rows], kind="stable")], n, row)

    columns = ["id", *_RESULTS[:2], *beside(corpus.rows.column_names, _RESULTS)[1:], "text"]
    cells = zip(*(column.to_pylist() for column in corpus.rows.take(rows).columns), strict=True)
    records = [
        dict(zip(columns, [id, row, min(score, 1), *metadata, corpus.text(row)], strict=True))
        for row, score, (id, *metadata) in zip(
            rows.tolist(), scores[rows].tolist(), cells, strict=True
        )
    ]
    return Similar(by, columns, records, notes)


def _distinct(corpus: Corpus, rows: Rows, n: int, own: int | None) -> Rows:
    """The first `n` that differ from each other and from the `own` row in their tokens."""

    def wording(row: int) -> bytes | str:
        tokens = corpus.tokens[corpus.offsets[row] : corpus.offsets[row + 1]]
        return tokens.tobytes() or corpus.text(row)

    found: dict[bytes | str, int] = {}
    unwanted = None if own is None else wording(own)
    for row in map(int, rows):
        if (key := wording(row)) != unwanted:
            found.setdefault(key, row)
        if len(found) == n:
            break
    return np.array(list(found.values()), np.int64)


def _row_of(corpus: Corpus, id: Any) -> int:
    import pyarrow.compute as pc

    rows = np.flatnonzero(pc.equal(corpus.rows["id"], str(id)).fill_null(False).to_numpy())
    if len(rows) == 0:
        first = printable(str(corpus.rows["id"][0]))
        raise InputError(
            f"No document has the id {str(id)!r}. The first one's is {first!r}. Ids are row "
            "numbers unless the fit was given --id COLUMN."
        )
    if len(set(corpus.originals[rows].tolist())) > 1:
        raise InputError(
            f"{len(rows):,} different documents have the id {str(id)!r}. Give the text (--to)."
        )
    if corpus.excluded[rows[0]]:
        raise InputError(f"--where left document {str(id)!r} out of the fit. Give its text (--to).")
    return int(rows[0])


def _by_shares(model: Model, to: str | None, row: int | None, embeddings: Any) -> Iterator[Floats]:
    if row is not None:
        own = model.row_estimate.doc_topic(row, row + 1)[0]
    elif model.settings.get("embeddings"):
        own = model.transform([to], embeddings=NONE if embeddings is None else embeddings)[0]
    else:
        own = model.transform([to])[0]
    if np.isnan(own[0]):
        raise InputError(
            f"That {'text' if row is None else 'document'} has no shares to compare: "
            "none of its words is in the model's topics."
        )
    return (np.sqrt(block) @ np.sqrt(own) for _, block in model.share_blocks())


def _by_embeddings(model: Model, to: str | None, row: int | None, given: Any) -> Iterator[Floats]:
    known = model.corpus.embeddings
    assert known is not None
    if row is not None:
        own = known.vectors[row]
    elif given is None:
        source = f"the model {printable(known.maker.name)}" if known.maker else "its vector"
        raise InputError(f"To compare a text by embeddings, give --embeddings with {source}.")
    else:
        text = model.new_corpus([to]).with_embeddings(given, "cpu")  # one text needs no GPU
        own = required(text.embeddings, known.dimension, known.maker).vectors[0]
    if not own.any():
        raise InputError(f"That {'text' if row is None else 'document'} is empty.")
    for span in row_blocks(*known.vectors.shape):
        block = known.vectors[span].astype(np.float32)
        yield np.where(block.any(axis=1), block @ own.astype(np.float32), np.nan)
