"""How periods lie on an axis of time, so that a chart claims no more than its documents show."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_topics.analysis.strays import strays
from gpu_topics.corpus import dates
from gpu_topics.corpus.metadata import BLANK, NO_DATE

YEARS = {"decade": 10, "year": 1, "quarter": 1 / 4, "month": 1 / 12, "week": 7 / 365.25}
YEARS["day"] = 1 / 365.25
THIN = 5  # documents, below which a period is not joined to a line

Runs = list[tuple[int, int]]


def is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and "1500" <= text <= "2100"


def has_value(names: list[str]) -> NDArray[np.bool_]:
    return np.array([name not in (BLANK, NO_DATE) for name in names], np.bool_)


def period_of(column: str, names: list[str], columns: list[str]) -> str:
    """The length of these groups' periods, or "" if they are not periods."""
    _, colon, period = column.rpartition(":")
    if colon and period in YEARS and column not in columns:
        return period
    values = [name for name in names if name not in (BLANK, NO_DATE)]
    return "year" if values and all(map(is_year, values)) else ""


@dataclass(frozen=True)
class Timeline:
    """Periods that have documents, in order of time."""

    times: NDArray[np.float64]  # in years
    sizes: NDArray[np.int64]
    step: float  # from one period to the next, in years

    @classmethod
    def of(cls, names: list[str], sizes: NDArray[np.int64], period: str) -> "Timeline":
        times = np.array([dates.in_years(name) for name in names], float)
        if period == "year" and len(times) > 2:  # such as an election every fourth year
            return cls(times, sizes, float(np.gcd.reduce(np.diff(times).round().astype(int))))
        return cls(times, sizes, YEARS[period])

    def __getitem__(self, kept: NDArray[np.bool_]) -> "Timeline":
        return Timeline(self.times[kept], self.sizes[kept], self.step)

    def strays(self) -> NDArray[np.bool_]:
        return strays(self.times, self.sizes, self.step)

    @property
    def thin(self) -> NDArray[np.bool_]:
        """Periods of few documents. Where all have few, as with a speech a year, none is thin."""
        usual = np.quantile(self.sizes, 0.5, weights=self.sizes, method="inverted_cdf")
        return self.sizes < min(THIN, usual / 2)

    def lines(self) -> Runs:
        return self._runs(~self.thin)

    def bands(self) -> Runs:
        """One document gives no interval, and a band that closed there would claim certainty."""
        return self._runs(~self.thin & (self.sizes > 1))

    def _runs(self, usable: NDArray[np.bool_]) -> Runs:
        """The ranges of two or more usable periods with no other, and no gap, between them."""
        joined = usable[:-1] & usable[1:] & (np.diff(self.times) < 1.5 * self.step)
        edges = np.flatnonzero(np.diff(joined, prepend=False, append=False))
        return [(first, last + 1) for first, last in edges.reshape(-1, 2).tolist()]


def scale_limits(
    share: NDArray[np.float64], high: NDArray[np.float64], solid: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """The top of each topic's scale, which neither a thin group nor a wide interval may set."""
    largest = share[solid].max(axis=0)
    highest = np.fmax(high, share)[solid].max(axis=0)
    return np.minimum(highest, 1.5 * largest + 0.01).clip(0.001, 1)
