"""Each topic's share in groups of documents, with intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri, stdtrit

from gpu_topics.analysis.corrected import CorrectedShares
from gpu_topics.analysis.regression import NORMAL_KURTOSIS, UPPER_TAIL, Floats, blended, kurtosis
from gpu_topics.analysis.tables import as_frame, beside, share_columns, topic_column
from gpu_topics.corpus.inputs import TextInput
from gpu_topics.corpus.metadata import Groups, group_rows
from gpu_topics.corpus.series import with_series
from gpu_topics.errors import InputError
from gpu_topics.labels import find_topics
from gpu_topics.messages import counted
from gpu_topics.models.base import Model, row_ranges

MAX_CELLS = 50_000_000
METHOD = (
    "Shares by group count every document once. They were estimated from the documents’ word "
    "frequencies by the unbiased linear estimate, because means of documents’ fitted shares "
    "understate differences. Their 95% intervals allow for the variation between documents and "
    "for error in the estimated topics."
)
ONLY_LATER_ROWS = (
    "Only the rows of the later updates are described, because the model was updated without its "
    "earlier documents."
)
_FIGURES = ("share", "low", "high", "document_mean")
_RESULTS = ("topic", "topic_label", "n", *_FIGURES)


@dataclass(frozen=True)
class GroupShares:
    """The four figures have a row for each group and a column for each of `topics`."""

    groups: Groups
    topics: list[int]
    labels: list[str]
    n: NDArray[np.int64]
    tokens: NDArray[np.int64]
    share: Floats
    low: Floats
    high: Floats
    document_mean: Floats

    def notes(self) -> list[str]:
        notes = list(self.groups.notes)
        if left_out := len(self.groups.codes) - int(self.n.sum()):
            notes.append(f"Left out {counted(left_out, 'row')} without shares.")
        if single := int((self.n == 1).sum()):
            notes.append(f"No interval for {counted(single, 'group')} of one document.")
            if single > len(self.n) / 2:
                notes[-1] += " Years and dates can be pooled, as in year:decade."
        return notes

    def batches(self) -> Iterator[pa.Table]:
        """A row for each group and topic."""
        names = [*beside(self.groups.columns, _RESULTS), *_RESULTS]
        keys = [pa.array(key) for key in self.groups.keys]
        topics, labels = np.array(self.topics), pa.array(self.labels)
        for first, last in row_ranges(len(self.groups), len(topics) * len(names)):
            group, topic = np.divmod(
                np.arange(first * len(topics), last * len(topics)), len(topics)
            )
            columns = [*(key.take(group) for key in keys), topics[topic], labels.take(topic)]
            figures = [getattr(self, name)[first:last].ravel() for name in _FIGURES]
            columns += [pa.array(part, from_pandas=True) for part in (self.n[group], *figures)]
            yield pa.Table.from_arrays(columns, names=names)

    def wide_table(self) -> pa.Table:
        """A row for each group and a column for each topic, without the intervals."""
        results = ["n", *map(topic_column, self.topics, self.labels)]
        columns = [*self.groups.keys, self.n, *share_columns(self.share)]
        return pa.table(columns, names=beside(self.groups.columns, results) + results)


def partial_rows(model: Model, new: TextInput | None = None) -> list[str]:
    """A note, if the documents at hand are not all that the model was fitted on."""
    return [ONLY_LATER_ROWS] * (new is None and not model.has_all_rows)


def group_shares(
    model: Model,
    by: Any,
    date_order: str | None = None,
    topics: Sequence[int | str] | None = None,
    new: TextInput | None = None,
) -> GroupShares:
    """Corrected means in which every document counts once, and their 95% intervals."""
    chosen, documents = find_topics(topics, model.labels), CorrectedShares.of(model, new)
    rows, [names] = with_series(documents.corpus.rows, by)
    groups = group_rows(rows, names, date_order).among(~documents.corpus.excluded)
    groups = replace(groups, notes=groups.notes + partial_rows(model, new))
    if len(groups) * model.k > MAX_CELLS:
        raise InputError(
            f"{len(groups):,} groups of {model.k:,} topics exceed the limit of {MAX_CELLS:,} "
            "shares. Group by a column with fewer values."
        )
    used = np.flatnonzero(documents.used)
    codes = groups.codes[used]
    n = np.bincount(codes, minlength=len(groups))
    averaging = sparse.csr_array((1 / n[codes], (codes, used)), (len(groups), len(rows)))
    plain = documents.plain_sums(averaging)
    with np.errstate(divide="ignore", invalid="ignore"):
        if model.one_topic_each:
            share, (low, high) = plain, _wilson(plain, n[:, None])
        else:
            means, margin = _means_and_margins(documents, averaging, groups.codes, n[:, None])
            of_parts = means if model.grouping.is_plain else documents.part_sums(averaging)
            share = model.grouping.shares(_nearest_shares(of_parts))
            share = np.where(np.isnan(share), plain, share)  # all of it went to dropped topics
            of_topics = np.sqrt(documents.topic_variance(share, plain)) * ndtri(UPPER_TAIL)
            margin = np.hypot(margin, of_topics)
            low, high = share - margin, share + margin
    low, high = np.clip(low, 0, share), np.clip(high, share, 1)
    low[n < 2] = high[n < 2] = share[n == 0] = plain[n == 0] = np.nan
    tokens = np.bincount(codes, documents.tokens[used], len(groups)).astype(np.int64)
    figures = (table[:, chosen] for table in (share, low, high, plain))
    labels = model.labels
    return GroupShares(groups, chosen, [labels[topic] for topic in chosen], n, tokens, *figures)


def _nearest_shares(means: Floats) -> Floats:
    """The nearest rows that sum to 1 and have nothing below 0."""
    excess = np.cumsum(-np.sort(-means, axis=1), axis=1) - 1
    cut = (excess / np.arange(1, means.shape[1] + 1)).max(axis=1, keepdims=True)
    return (means - cut).clip(0, 1)


def _means_and_margins(
    documents: CorrectedShares, averaging: Any, codes: NDArray[np.int64], n: NDArray[np.int64]
) -> tuple[Floats, Floats]:
    """Each group's mean of the corrected shares, and its error from sampling documents."""

    def fitted(block: Floats) -> Floats:
        return (averaging @ block)[codes]

    freedom, means, variances = (n - 1).clip(0), [], []
    for block in documents.topic_columns(fitted):
        means.append(averaging @ block)
        block -= means[-1][codes]
        squares = n * (averaging @ block**2)
        own, pooled = squares / freedom, squares.sum(axis=0) / freedom.sum()
        tails = kurtosis(block[documents.used])
        variances.append(np.maximum(own, blended(own, pooled, freedom, tails)) / n)
    # The pooled variance is worth at least what normal tails would make it.
    borrowed = np.minimum(freedom.sum() - freedom, NORMAL_KURTOSIS)
    margins = np.sqrt(np.hstack(variances)) * stdtrit(freedom + borrowed, UPPER_TAIL)
    return np.hstack(means), margins


def _wilson(mean: Floats, n: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """Student's interval would claim certainty for a group that a topic is absent from."""
    extra = ndtri(UPPER_TAIL) ** 2
    centre = (n * mean + extra / 2) / (n + extra)
    margin = np.sqrt(extra * (n * mean * (1 - mean) + extra / 4)) / (n + extra)
    return centre - margin, centre + margin


def shares_frame(model: Model, by: Any, date_order: str | None, new: TextInput | None) -> Any:
    found = group_shares(model, by, date_order, new=new)
    frame = as_frame(found.batches())
    frame.attrs["notes"] = found.notes()
    return frame
