"""The shortest fit that reaches a perplexity, found with few fits."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

LADDER = (10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 100, 125, 160, 200, 250, 320, 400, 500, 640, 800)
FIRST_RUNG = LADDER.index(40)
STRIDE = 3  # rungs that double the sweeps


def shortest(
    reaches: Callable[[int, float], bool], burn_in_shares: Sequence[float], most_sweeps: int
) -> tuple[int, float]:
    """Sweeps and the share of them that is burn-in: the longest allowed if none reaches.

    Doubles and then bisects with the first share; the others only try to do a rung better.
    Every target meets the same rungs, so `reaches` gains from remembering its fits.
    """
    ladder = [sweeps for sweeps in LADDER if sweeps < most_sweeps] + [most_sweeps]
    top, share = len(ladder) - 1, burn_in_shares[0]
    low, high = 0, min(FIRST_RUNG, top)
    while not reaches(ladder[high], share):
        if high == top:
            return most_sweeps, share
        low, high = high + 1, min(high + STRIDE, top)
    rung = bisect_left(ladder, True, low, high, key=lambda sweeps: reaches(sweeps, share))
    for other in burn_in_shares[1:]:
        while rung and reaches(ladder[rung - 1], other):
            rung, share = rung - 1, other
    return ladder[rung], share
