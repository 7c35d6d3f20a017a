"""Which topics are alike, and where their circles lie."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

SIZE = np.array([480.0, 380.0])
MOST_CIRCLES = 200
_COMPARED_WORDS = 200
_BLOCK = 512
_FILLED = 0.42
_GAP = 3.0


def word_profiles(
    used: Sequence[NDArray[np.integer]], weights: Sequence[NDArray[np.float64]], size: int
) -> sparse.csr_array:
    """Unit rows whose products are the Bhattacharyya coefficients of the topics' top words."""
    columns = [words[:_COMPARED_WORDS] for words in used]
    weights = [weight[:_COMPARED_WORDS] for weight in weights]
    values = np.concatenate([np.sqrt(weight / weight.sum()) for weight in weights])
    offsets = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array((values, np.concatenate(columns), offsets), shape=(len(used), size))


def nearest_topics(profiles: sparse.csr_array, count: int) -> list[list[int]]:
    """For each topic, the most alike of those that share a top word with it."""
    nearest = []
    count, transposed = min(count, profiles.shape[0]), profiles.T.tocsr()
    for first in range(0, profiles.shape[0], _BLOCK):
        likeness = (profiles[first : first + _BLOCK] @ transposed).toarray()
        np.fill_diagonal(likeness[:, first:], 0)
        for row in likeness:
            best = np.argpartition(-row, count - 1)[:count].tolist()
            nearest.append(sorted((t for t in best if row[t] > 0), key=lambda t: (-row[t], t)))
    return nearest


def circles(profiles: sparse.csr_array, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row of (x, y, radius) for each topic. Area stands for share."""
    radii = np.sqrt(shares / shares.sum() * _FILLED * SIZE.prod() / np.pi)
    radii *= min(1, SIZE.min() / 4.5 / radii.max())
    places = _embedded((profiles @ profiles.T).toarray())
    low, high = places.min(axis=0), places.max(axis=0)
    places = (places - (low + high) / 2) / np.maximum(high - low, 1e-9) * 0.76 + 0.5
    return np.column_stack([_parted(places * SIZE, radii), radii])


def _embedded(likeness: NDArray[np.float64]) -> NDArray[np.float64]:
    """t-SNE from the principal components, with affinities that fall with a neighbour's rank."""
    count = len(likeness)
    if count < 3:
        return np.column_stack([np.arange(count), np.zeros(count)])
    ranks = np.argsort(np.argsort(-likeness, axis=1, kind="stable"), axis=1)
    wanted = np.exp(-ranks / 3)
    wanted += wanted.T
    np.fill_diagonal(wanted, 0)
    wanted /= wanted.sum()

    centred = likeness - likeness.mean(axis=0)
    places = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))[1][:, :-3:-1].copy()
    velocity = np.zeros_like(places)
    for _ in range(300):
        squares = (places**2).sum(axis=1)
        closeness = 1 / (1 + squares[:, None] + squares - 2 * places @ places.T)
        np.fill_diagonal(closeness, 0)
        pull = (wanted - closeness / closeness.sum()) * closeness
        velocity = 0.8 * velocity + count * (pull @ places - pull.sum(axis=1)[:, None] * places)
        places += velocity
    return places


def _parted(places: NDArray[np.float64], radii: NDArray[np.float64]) -> NDArray[np.float64]:
    """Push overlapping circles apart, within the frame."""
    turn = np.arange(len(radii))
    points = places @ [1, 1j] + 0.01 * np.exp(1j * turn)  # so that no two coincide
    needed, edge = radii[:, None] + radii + _GAP, radii + _GAP
    np.fill_diagonal(needed, 0)
    for _ in range(400):
        x, y = points.real.clip(edge, SIZE[0] - edge), points.imag.clip(edge, SIZE[1] - edge)
        points = x + 1j * y
        apart = points[:, None] - points
        distance = np.abs(apart)
        overlap = np.maximum(needed - distance, 0)
        if overlap.max() < _GAP / 3:
            break
        points += 0.5 * (apart * (overlap / np.maximum(distance, 1e-9))).sum(axis=1)
    return np.column_stack([x, y])
