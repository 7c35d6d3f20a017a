"""The scorer's inner loop: collapsed Gibbs sampling of a document's topics, with phi fixed."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numba
import numpy as np
from numpy.typing import NDArray

SWEEPS = 100
BURN_IN = 25
SHARES = 16  # of the documents, each with its own random stream whichever thread takes it


def log_probability(
    word_topic: NDArray[np.float32],
    alpha: NDArray[np.float64],
    words: NDArray[np.int64],
    offsets: NDArray[np.int64],
    seed: int,
) -> float:
    """Of the documents' second halves, given their first."""
    prior_sums = np.cumsum(word_topic * alpha.astype(np.float32), axis=1)

    def of_share(share: int) -> float:
        random = np.random.default_rng([seed, share])
        return _of_share(word_topic, prior_sums, alpha, words, offsets, share, random)

    with ThreadPoolExecutor(cpu_count()) as pool:
        return sum(pool.map(of_share, range(SHARES)))


@numba.njit(nogil=True, cache=True, fastmath={"reassoc"}, error_model="numpy")
def _of_share(
    word_topic: NDArray[np.float32],
    prior_sums: NDArray[np.float32],
    alpha: NDArray[np.float64],
    words: NDArray[np.int64],
    offsets: NDArray[np.int64],
    share: int,
    random: np.random.Generator,
) -> float:
    total = 0.0
    for document in range(share, len(offsets) - 1, SHARES):
        own = words[offsets[document] : offsets[document + 1]]
        theta = _mean_theta(word_topic, prior_sums, alpha, own[: len(own) // 2], random)
        for word in own[len(own) // 2 :]:
            probability = 0.0
            for topic in range(len(theta)):
                probability += word_topic[word, topic] * theta[topic]
            total += np.log(probability)
    return total


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _mean_theta(
    word_topic: NDArray[np.float32],
    prior_sums: NDArray[np.float32],
    alpha: NDArray[np.float64],
    words: NDArray[np.int64],
    random: np.random.Generator,
) -> NDArray[np.float64]:
    """A token's weights are (count + alpha) * phi. Only the counts' part is summed afresh, over
    the topics in use, so a draw's cost does not grow with k.
    """
    length, k = len(words), len(alpha)
    assigned, prior_turns = np.zeros(length, np.int64), np.zeros(length)
    counts, weights, expected = np.zeros(k), np.zeros(k), np.zeros(k)
    in_use, place, used = np.zeros(k, np.uint32), np.zeros(k, np.int64), 0
    for sweep in range(SWEEPS):
        for token, word in enumerate(words):
            if sweep > 0:
                old = assigned[token]
                counts[old] -= 1
                if counts[old] == 0:
                    used -= 1
                    in_use[place[old]] = in_use[used]
                    place[in_use[used]] = place[old]
            own_total = 0.0
            for slot in range(used):
                weights[slot] = counts[in_use[slot]] * word_topic[word, in_use[slot]]
                own_total += weights[slot]
            total = own_total + prior_sums[word, k - 1]
            if sweep >= BURN_IN:
                # Summing the probabilities has the same mean as counting draws, with less noise.
                scale = 1 / total
                prior_turns[token] += scale
                for slot in range(used):
                    expected[in_use[slot]] += weights[slot] * scale
            target = random.random() * total
            if target < own_total:
                slot = 0
                while slot < used - 1 and target >= weights[slot]:
                    target -= weights[slot]
                    slot += 1
                new = np.int64(in_use[slot])
            else:
                new = np.searchsorted(prior_sums[word, :-1], target - own_total, "right")
            if counts[new] == 0:
                in_use[used], place[new] = new, used
                used += 1
            counts[new] += 1
            assigned[token] = new
    for token, word in enumerate(words):
        for topic in range(k):
            expected[topic] += prior_turns[token] * alpha[topic] * word_topic[word, topic]
    return (expected / (SWEEPS - BURN_IN) + alpha) / (length + alpha.sum())
