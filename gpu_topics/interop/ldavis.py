"""The arguments of `pyLDAvis.prepare`."""

from typing import Any

import numpy as np

from gpu_topics.models.base import Model


def ldavis_arguments(model: Model) -> dict[str, Any]:
    lengths = model.corpus.documents().lengths
    shares = model.estimate.doc_topic()
    scored = np.isfinite(shares[:, 0])
    return {
        "topic_term_dists": model.topic_word,
        "doc_topic_dists": shares[scored],
        "doc_lengths": lengths[scored],
        "vocab": list(model.vocabulary),
        "term_frequency": np.array(model.record.word_counts),
        # Keeps the model's order. `start_index` stays 1, as pyLDAvis's page takes 0 for "none".
        "sort_topics": False,
    }
