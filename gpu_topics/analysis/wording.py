"""The words that each group of documents favours within one topic."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import xlogy

from gpu_topics import defaults
from gpu_topics.analysis.shares import partial_rows
from gpu_topics.analysis.tables import beside
from gpu_topics.corpus.metadata import group_rows
from gpu_topics.corpus.series import with_series
from gpu_topics.errors import InputError, whole_number
from gpu_topics.labels import find_topic
from gpu_topics.messages import counted, printable
from gpu_topics.models.base import Model, row_ranges

LEAST_USES = 2  # by a group, within the topic


@dataclass(frozen=True)
class Wording:
    topic: int
    keys: int  # the table's first columns, which name the group
    table: pa.Table
    notes: list[str]


def topic_wording(
    model: Model, topic: int | str, by: Any, n: int = defaults.SHOWN, date_order: str | None = None
) -> Wording:
    """Each group's part of the topic beside all other groups', by the likelihood ratio."""
    topic, n = find_topic(topic, model.labels), whole_number("n", n, 1, 2**31)
    rows, [names] = with_series(model.corpus.rows, by)
    groups = group_rows(rows, names, date_order).among(~model.corpus.excluded)
    uses = _uses_in_topic(model, topic)
    members = np.flatnonzero(groups.codes >= 0)
    cells = np.ones(len(members)), (groups.codes[members], members)
    found = (sparse.csr_array(cells, (len(groups), len(rows))) @ uses).tocoo()
    sizes, totals = found.sum(axis=1), found.sum(axis=0)
    if np.count_nonzero(sizes >= 1) < 2:
        raise InputError(
            f'Fewer than two groups of "{printable(", ".join(groups.columns))}" use topic {topic}, '
            "so there is nothing to compare. Choose another column or topic."
        )
    whole, group, word, count = sizes.sum(), found.row, found.col, found.data
    expected = totals[word] * sizes[group] / whole
    favoured = (count >= LEAST_USES) & (count > expected)
    group, word, count, expected = (part[favoured] for part in (group, word, count, expected))
    others, remaining = (totals[word] - count).clip(0), (totals[word] - expected).clip(1e-12)
    deviance = 2 * (xlogy(count, count / expected) + xlogy(others, others / remaining))
    z = np.sqrt(deviance.clip(0) / _burstiness(uses)[word])
    order = np.lexsort((word, -z, group))
    rank = np.arange(len(order)) - np.searchsorted(group[order], group[order]) + 1
    best = order[rank <= n]
    results = {
        "topic": np.full(len(best), topic),
        "rank": rank[rank <= n],
        "word": pa.array(model.vocabulary).take(word[best]),
        "count": count[best],
        "rate": count[best] / sizes[group[best]],
        "rate_elsewhere": others[best] / (whole - sizes[group[best]]),
        "z": z[best],
    }
    keys = [pa.array(key).take(group[best]) for key in groups.keys]
    table = pa.table([*keys, *results.values()], [*beside(groups.columns, results), *results])
    notes = groups.notes + partial_rows(model)
    if silent := len(groups) - len(np.unique(group)):
        notes.append(f"No word stands out in {counted(silent, 'group')}.")
    return Wording(topic, len(keys), table, notes)


def _uses_in_topic(model: Model, topic: int) -> Any:
    """Documents by words: the tokens that are expected to belong to the topic."""
    parts, documents = model.row_parts, model.corpus.for_shares().documents()
    own, blocks = model.grouping.topics == topic, []
    word_topic = parts.word_topic().astype(np.float32)
    for first, last in row_ranges(len(documents), parts.k):
        shares = np.nan_to_num(parts.doc_topic(first, last)).astype(np.float32)
        part = documents.between(first, last)
        rows = np.repeat(np.arange(len(part)), part.lengths)
        chances = np.empty(len(rows))
        for start, end in row_ranges(len(rows), parts.k * 16):
            prior, given = (
                shares.take(rows[start:end], 0),
                word_topic.take(part.words[start:end], 0),
            )
            total = np.einsum("ij,ij->i", prior, given).clip(1e-30)
            chances[start:end] = np.einsum("ij,ij->i", prior[:, own], given[:, own]) / total
        kept = chances > 1e-3
        cells = chances[kept], (rows[kept], part.words[kept])
        blocks.append(sparse.csr_array(cells, (len(part), len(word_topic))))
    return sparse.vstack(blocks, "csr")


def _burstiness(uses: Any) -> Any:
    """How much more each word varies between documents than chance allows.

    Without this, a name that one document repeats would pass for its whole group's wording.
    """
    sizes, totals = uses.sum(axis=1), uses.sum(axis=0).clip(1e-12)
    rates = totals / sizes.sum()
    squares = uses.power(2).sum(axis=0) - 2 * rates * (sizes @ uses) + rates**2 * (sizes @ sizes)
    return (squares / totals).clip(1)


def wording_frame(model: Model, topic: int | str, by: Any, n: int, date_order: str | None) -> Any:
    found = topic_wording(model, topic, by, n, date_order)
    frame = found.table.to_pandas()
    frame.attrs["notes"] = found.notes
    return frame
