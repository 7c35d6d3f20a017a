"""The few values that lie so far before or after the rest that they would take over an axis."""

import numpy as np
from numpy.typing import NDArray

_SIZEABLE = 30  # documents, from which a far value stays on the axis


def strays(values: NDArray[np.float64], sizes: NDArray[np.int64], step: float) -> NDArray[np.bool_]:
    """`values` rise by at least `step`, and have `sizes` documents each."""
    low, high = np.quantile(values, [0.05, 0.95], weights=sizes, method="inverted_cdf")
    reach = 0.3 * (high - low) + 2.5 * step
    inner = np.flatnonzero(
        (values >= low - reach) & (values <= high + reach) | (sizes >= _SIZEABLE)
    )
    first, last = values[inner[[0, -1]]]
    if last - first > 0.75 * (values[-1] - values[0]):
        return np.zeros(len(values), np.bool_)
    return (values < first) | (values > last)
