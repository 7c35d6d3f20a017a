"""Whether a chain had settled when it stopped."""

import numpy as np
from numpy.typing import NDArray

# In nats per token; about a 1% fall in the training text's perplexity.
_NOTABLE_GAIN = 0.01


def still_improving(trace: NDArray[np.float64], burn_in: int) -> bool:
    """Whether the log likelihood per token rose notably, and beyond its noise, after burn-in.

    `trace` has a row of (sweep, log likelihood per token) for each measurement. Burn-in uses
    another sampler, whose likelihood is not comparable, so it is left out where possible.
    """
    kept = trace[trace[:, 0] > burn_in]
    sweeps, values = (kept if len(kept) >= 2 else trace).T
    if len(values) < 2:
        return False
    line = np.polyval(np.polyfit(sweeps, values, 1), sweeps)
    return bool(line[-1] - line[0] > max(_NOTABLE_GAIN, 3 * np.std(values - line)))
