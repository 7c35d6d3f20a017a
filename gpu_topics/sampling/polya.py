"""The Dirichlet-multinomial (Polya) distribution of a count table: its likelihood and its prior.

Both depend only on how often each count occurs, which is small and does not depend on any order
of summation on the device.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend

FIXED_POINT_STEPS = 10
# A prior that reached zero would shut its topic for good.
LEAST_LEARNED, MOST_LEARNED = 1e-4, 1e3


@dataclass(frozen=True)
class Histogram:
    """`times[i]` cells of column `columns[i]` hold `counts[i]`, which is never zero."""

    columns: NDArray[np.int64]
    counts: NDArray[np.int64]
    times: NDArray[np.int64]

    @classmethod
    def of_tables(cls, backend: Backend, tables: Iterable[Array]) -> "Histogram":
        """Of a table on the device, given as runs of rows."""
        xp = backend.xp

        def of_table(table: Array) -> "Histogram":
            width, flat = table.shape[1], table.reshape(-1)
            cells = xp.flatnonzero(flat != 0)
            found = xp.unique(
                flat[cells].astype(np.int64) * width + cells % width, return_counts=True
            )
            keys, times = map(backend.to_host, found)
            return cls(keys % width, keys // width, times)

        return cls.merged([cls.of_totals(np.zeros(0, np.int64)), *backend.stream(of_table, tables)])

    @classmethod
    def merged(cls, parts: list["Histogram"]) -> "Histogram":
        """Of the table whose runs of rows these are of."""
        width = 1 + max(int(part.columns.max(initial=0)) for part in parts)
        keys = [part.counts * width + part.columns for part in parts]
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        times = np.bincount(places, np.concatenate([part.times for part in parts]))
        return cls(distinct % width, distinct // width, times.astype(np.int64))

    @classmethod
    def of_totals(cls, totals: NDArray[Any]) -> "Histogram":
        """Of one column on the host, such as the documents' lengths."""
        counts, times = np.unique(totals[totals > 0], return_counts=True)
        return cls(np.zeros_like(counts), counts, times)

    def column_totals(self, columns: int) -> NDArray[np.int64]:
        return np.bincount(self.columns, self.counts * self.times, columns).astype(np.int64)

    def log_rising(self, prior: Any) -> float:
        """The sum over cells of log(prior * (prior + 1) * ... * (prior + count - 1))."""
        from scipy.special import gammaln  # slow to import, and reading a model does not need it

        return float(self.gains(gammaln, prior).sum())

    def gains(self, function: Any, prior: Any) -> NDArray[np.float64]:
        start = prior[self.columns] if np.ndim(prior) else prior
        return self.times * (function(self.counts + start) - function(start))


def learn_prior(
    prior: NDArray[np.float64], cells: Histogram, rows: Histogram
) -> NDArray[np.float64]:
    """Steps of Minka's fixed point towards the likeliest prior; `rows` is of the row totals."""
    from scipy.special import digamma

    for _ in range(FIXED_POINT_STEPS):
        by_column = np.bincount(cells.columns, cells.gains(digamma, prior), len(prior))
        by_row = rows.gains(digamma, prior.sum()).sum()
        prior = np.clip(prior * by_column / by_row, LEAST_LEARNED, MOST_LEARNED)
    return prior
