"""Results as pandas tables."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_topics.new_text import NewText
from gpu_topics.text.batches import distinct_names


def document_table(text: NewText, status: list[str], shares: NDArray[np.float64]) -> pd.DataFrame:
    """`id`, `status`, `tokens`, the metadata, then a column for each topic."""
    rows = text.corpus.rows.to_pandas()
    topics = [f"topic_{topic}" for topic in range(shares.shape[1])]
    fixed = {"status", "tokens", *topics}
    rows.columns = distinct_names(f"input_{name}" if name in fixed else name for name in rows)
    rows.insert(1, "status", status)
    rows.insert(2, "tokens", text.documents.lengths)
    return pd.concat([rows, pd.DataFrame(shares, columns=topics, copy=False)], axis=1)
