"""Whether a chain had settled when it stopped."""

import numpy as np
from numpy.typing import NDArray

# In nats per token; about a 2% fall in the training text's perplexity.
_NOTABLE_GAIN = 0.02


def still_improving(trace: NDArray[np.float64], burn_in: int) -> bool:
    """Whether the log likelihood rose notably, and beyond its noise, late in the chain.

    `trace` has a row of (sweep, log likelihood per token) for each measurement. The likelihood
    shifts for a while when the sampler changes after burn-in, so only the second half of the
    later sweeps is judged, or failing that the last two measurements.
    """
    late = int(np.count_nonzero(trace[:, 0] >= (burn_in + trace[:, 0].max(initial=0)) / 2))
    sweeps, values = trace[-max(late, 2) :].T
    if len(values) < 2:
        return False
    line = np.polyval(np.polyfit(sweeps, values, 1), sweeps)
    return bool(line[-1] - line[0] > max(_NOTABLE_GAIN, 3 * np.std(values - line)))
