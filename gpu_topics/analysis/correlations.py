"""How far topics occur in the same documents."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.models.base import Model

MOST_TOPICS = 2048


def topic_correlations(model: Model) -> NDArray[np.float64]:
    """Pearson's, between the columns of `doc_topic`; NaN for a topic whose share never varies."""
    if model.k > MOST_TOPICS:
        raise InputError(
            f"Correlations are computed for up to {MOST_TOPICS:,} topics, not {model.k:,}."
        )
    count, sums, products = 0, np.zeros(model.k), np.zeros((model.k, model.k))
    for _, block in model.share_blocks():
        block = block[~np.isnan(block[:, 0])] - model.estimate.shares
        count += len(block)
        sums += block.sum(axis=0)
        products += block.T @ block
    covariance = products / count - np.outer(sums, sums) / count**2
    variance = covariance.diagonal()
    spread = np.sqrt(np.where(variance > 1e-18, variance, np.nan))
    return (covariance / np.outer(spread, spread)).clip(-1, 1)


def correlations_table(model: Model) -> pa.Table:
    """A row for each pair, by falling correlation."""
    if model.one_topic_each:
        raise InputError(
            f"A {model.kind} model gives each document one topic, so no two occur together. "
            "`gpu-topics tree` shows which have similar words."
        )
    values = topic_correlations(model)
    pairs = np.array(np.triu_indices(model.k, 1))
    topic, other = pairs[:, np.argsort(-values[*pairs], kind="stable")]
    labels = pa.array(model.labels)
    return pa.table(
        {
            "topic": topic,
            "other_topic": other,
            "correlation": pa.array(values[topic, other], from_pandas=True),
            "topic_label": labels.take(topic),
            "other_label": labels.take(other),
        }
    )
