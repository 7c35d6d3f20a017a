"""Documents as sets of sequences, and two ways of putting them into groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.phrases.sequences import Flags, Sequences
from gpu_topics.phrases.stream import Stream

NO_GROUP = -1
REFINEMENTS = 50
SETTLED_SHARE = 0.001  # of the documents still moving
_CELLS = 2**20
Groups = NDArray[np.int32]


def longest_sequences(
    stream: Stream, longest: NDArray[np.int32], sequences: Sequences, chosen: Flags
) -> sparse.csr_array:
    """A 1 for each document and each chosen sequence that it has outside any longer chosen one."""
    nearest = np.append(sequences.nearest(chosen), np.int32(-1))
    lengths = np.append(sequences.lengths, np.int16(0))
    parts = [sparse.csr_array((0, len(sequences)), dtype=np.float32)]
    for span, offsets in stream.chunks():
        ids = nearest[longest[span]]
        starts = np.flatnonzero(ids >= 0)
        reached = np.maximum.accumulate(starts + lengths[ids[starts]])
        starts = starts[np.diff(reached, prepend=0) > 0]
        cells = np.ones(len(starts), np.float32), ids[starts], np.searchsorted(starts, offsets)
        parts.append(sparse.csr_array(cells, (len(offsets) - 1, len(sequences))))
        parts[-1].sum_duplicates()
    sets = sparse.vstack(parts, format="csr")
    sets.data[:] = 1
    return sets


def hamming_groups(sets: sparse.csr_array, k: int) -> Groups:
    """Figure 4 of the paper, for rows of 0s and 1s. Group `k - 1` takes whatever is left."""
    sizes, holders = np.diff(sets.indptr), sets.T.tocsr()
    wanted = -(-len(sizes) // k)
    groups = np.full(len(sizes), k - 1, np.int32)
    left = np.arange(len(sizes))
    for group in range(k - 1):
        if not len(left):
            break
        seed = left[np.argmax(sizes[left])]
        shared = _products(sets, holders, seed)[left].astype(np.int64)
        distances = sizes[left] + sizes[seed] - 2 * shared
        nearest = _smallest(distances, 2 * wanted)
        cuts = np.append(np.flatnonzero(np.diff(distances[nearest])) + 1, len(nearest))
        members = nearest[: cuts[np.argmin(np.abs(cuts - wanted))]]
        groups[left[members]] = group
        left = np.delete(left, members)
    return groups


def cosine_groups(
    vectors: sparse.csr_array, k: int, started: Groups | None = None
) -> tuple[Groups, sparse.csr_array]:
    """Seed as the paper does, by the cosine of rows of length 1; then move to nearest centres.

    Also returns those centres. `started` has the first groups' first members, if they are given.
    """
    sizes, holders = np.diff(vectors.indptr), vectors.T.tocsr()
    groups = np.full(len(sizes), NO_GROUP, np.int32) if started is None else started.copy()
    left = np.flatnonzero(groups == NO_GROUP)
    for group in range(int(groups.max()) + 1, k):
        if not len(left):
            break
        seed = left[np.argmax(sizes[left])]
        similarity = _products(vectors, holders, seed)[left]
        members = _smallest(-similarity, len(left) // (k - group) or 1)
        # Documents with nothing in common with the seed wait for a later group.
        members = members[similarity[members] > 0]
        groups[left[members]] = group
        left = np.delete(left, members)
    for _ in range(REFINEMENTS):
        centres = centres_of(vectors, groups, k)
        before, groups = groups, nearest_centres(vectors, centres)
        if np.count_nonzero(groups != before) <= SETTLED_SHARE * len(groups):
            break
    return groups, centres


def unit_rows(table: sparse.csr_array) -> sparse.csr_array:
    norms = np.sqrt(table.power(2).sum(axis=1))
    values = table.data / norms.repeat(np.diff(table.indptr))
    return sparse.csr_array((values, table.indices, table.indptr), table.shape)


def weighted(sets: sparse.csr_array, weights: NDArray[np.float32]) -> sparse.csr_array:
    """Rows of length 1, with each sequence in proportion to its weight."""
    cells = weights[sets.indices], sets.indices, sets.indptr
    return unit_rows(sparse.csr_array(cells, sets.shape))


def group_sums(table: sparse.csr_array, groups: Groups, k: int) -> sparse.csr_array:
    """The sum of each group's rows."""
    members = np.flatnonzero(groups != NO_GROUP)
    ones = np.ones(len(members), table.dtype)
    return sparse.csr_array((ones, (groups[members], members)), (k, len(groups))) @ table


def centres_of(vectors: sparse.csr_array, groups: Groups, k: int) -> sparse.csr_array:
    """A column of length 1 for each group."""
    return unit_rows(group_sums(vectors, groups, k)).T.tocsr()


def nearest_centres(vectors: sparse.csr_array, centres: sparse.csr_array) -> Groups:
    """Each row's group; the first of those that tie."""
    size, k = centres.shape
    # A dense table is quicker, and is used when it is not many times larger.
    table = centres.toarray() if size * k <= 16 * centres.nnz else centres
    groups = np.empty(vectors.shape[0], np.int32)
    step = max(1, _CELLS // k)
    for first in range(0, len(groups), step):
        products = vectors[first : first + step] @ table
        dense = products.toarray() if sparse.issparse(products) else products
        groups[first : first + step] = dense.argmax(axis=1)
    return groups


def _products(rows: sparse.csr_array, columns: sparse.csr_array, row: int) -> NDArray[Any]:
    """One row's product with every row, through the documents that hold its sequences."""
    own = slice(*rows.indptr[row : row + 2])
    return rows.data[own] @ columns[rows.indices[own]]


def _smallest(values: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The places of the `count` smallest values, in order of value and then of place."""
    count = min(count, len(values))
    places = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return places[np.argsort(values[places], kind="stable")[:count]]
