"""Which sweeps are burn-in, which are kept, when priors are learned, and whether it was enough."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.errors import InputError, whole_number

MAX_SWEEPS = 10**8
LEARNING_INTERVAL = 10
TRACE_POINTS = 50
TRACED_SAMPLES = 5  # after an open-ended burn-in, one sample in this many is traced
# In nats per token; about a 2% fall in the training text's perplexity.
_NOTABLE_GAIN = 0.02


@dataclass(frozen=True)
class Schedule:
    """Sweeps count from 1. The last one is always kept, and so is every `lag`-th before it."""

    sweeps: int
    burn_in: int
    lag: int
    # An open-ended burn-in grows by `LEARNING_INTERVAL` sweeps at a time, up to `most_added`,
    # while that many raise the log likelihood per token by over `least_gain`.
    most_added: int = 0
    least_gain: float = 0
    added: int = 0

    @classmethod
    def resolve(
        cls, sweeps: int = defaults.SWEEPS, burn_in: int | None = None, lag: int | None = None
    ) -> "Schedule":
        """By default half the sweeps are burn-in, and the lag is 10, or less in a short fit."""
        sweeps = whole_number("sweeps", sweeps, 1, MAX_SWEEPS)
        burn_in = (
            sweeps // 2 if burn_in is None else whole_number("burn-in", burn_in, 0, MAX_SWEEPS)
        )
        if burn_in >= sweeps:
            raise InputError(
                f"A burn-in of {burn_in} leaves none of the {sweeps} sweeps to keep. "
                "Lower the burn-in or raise the sweeps."
            )
        if lag is None:
            lag = min(10, max(1, (sweeps - burn_in) // 10))
        return cls(sweeps, burn_in, whole_number("lag", lag, 1, MAX_SWEEPS))

    @property
    def samples(self) -> int:
        return -(-(self.sweeps - self.burn_in) // self.lag)

    def kept_by(self, sweep: int) -> int:
        """The samples kept up to and including this sweep."""
        return max(0, self.samples + (sweep - self.sweeps) // self.lag)

    def keeps(self, sweep: int) -> bool:
        return sweep > self.burn_in and (self.sweeps - sweep) % self.lag == 0

    def stage(self, sweep: int) -> float:
        """The share of the planned burn-in that is done with this sweep."""
        planned = self.burn_in - self.added
        return sweep / planned if sweep < planned else 1.0

    def judges(self, sweep: int) -> bool:
        """Whether the trace is taken now, to tell if burn-in should grow."""
        return self.most_added > 0 and sweep <= self.burn_in and sweep % LEARNING_INTERVAL == 0

    def after(self, trace: Sequence[tuple[int, float]]) -> "Schedule":
        """As it has grown in a chain with this trace."""
        values, step, grown = dict(trace), LEARNING_INTERVAL, self
        while grown.added < grown.most_added and (end := grown.burn_in) in values:
            steps = min(2, end // step - 1)  # two even out more noise
            if values[end] - values.get(end - steps * step, -np.inf) <= steps * self.least_gain:
                break
            grown = replace(
                grown, sweeps=grown.sweeps + step, burn_in=end + step, added=grown.added + step
            )
        return grown

    def learns(self, sweep: int) -> bool:
        due = sweep % LEARNING_INTERVAL == 0 or sweep == self.burn_in
        return due and LEARNING_INTERVAL <= sweep <= self.burn_in

    def raises_alpha(self, sweep: int) -> bool:
        """An open-ended burn-in is too short and too warm for alpha, so that goes on rising.

        Left at a third of its true size, it blurs the topics of short documents.
        """
        return self.most_added > 0 and sweep > self.burn_in and sweep % LEARNING_INTERVAL == 0

    def traces(self, sweep: int) -> bool:
        """On sweeps that also learn or keep, where possible, since they share their counting."""
        if self.most_added:
            # Two or more, so that `still_improving` need not compare a sample with burn-in.
            every = max(1, min(TRACED_SAMPLES, self.samples // 2)) * self.lag
            return self.keeps(sweep) and (self.sweeps - sweep) % every == 0
        interval = LEARNING_INTERVAL * max(1, self.sweeps // (LEARNING_INTERVAL * TRACE_POINTS))
        return sweep % interval == 0 or sweep == self.sweeps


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
