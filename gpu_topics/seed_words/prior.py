"""How seed words act on a fit: as pseudo-counts in the word prior, and as a start."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.documents import Documents
from gpu_topics.seed_words.groups import SeedGroup
from gpu_topics.text.counting import spans

REACH = 25  # tokens on each side of an occurrence
OCCURRENCES = 500  # of a group's words, at most about this many lend their surroundings
# The weight of the nearby words at first, in topics of mean size. Without it, a small seeded topic
# takes on a large theme that has no topic yet.
LEAN = 2
LEANING_SHARE = 0.6  # of the burn-in, over which that weight falls to nothing
MOST_LEAN = 2**28  # tokens, since counts have 32 bits

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class SeedCells:
    """Distinct cells of a table of words by topics."""

    words: Integers
    topics: Integers
    counts: NDArray[Any]


NO_CELLS = SeedCells(*np.zeros((3, 0), np.int64))


@dataclass(frozen=True)
class SeedPrior:
    """The seeded topics are the first `topics`."""

    topics: int = 0
    seeds: SeedCells = NO_CELLS  # the seed words, each with its count in the corpus
    nearby: SeedCells = NO_CELLS  # shares of the words around each topic's seeds, and of those
    lean: float = 0  # the tokens that each topic's nearby words are worth at first

    @classmethod
    def of(cls, groups: Sequence[SeedGroup], corpus: Corpus, documents: Documents, k: int) -> Self:
        seeded = [group.words for group in groups if group.words]
        if not seeded:
            return cls()
        ids = {word: index for index, word in enumerate(corpus.vocabulary)}
        words = np.array([ids[word] for group in seeded for word in group])
        topics = np.repeat(np.arange(len(seeded)), list(map(len, seeded)))
        seeds = SeedCells(words, topics, corpus.vocabulary_counts[words])
        lean = min(LEAN * len(documents.words) / k, MOST_LEAN)
        return cls(len(seeded), seeds, _nearby(seeds, documents), lean)

    @contextmanager
    def added_to(self, counts: Array, backend: Backend, stage: float = 1) -> Iterator[None]:
        """Inside, a table of words by topics holds the pseudo-counts too.

        At an early `stage` of burn-in, it also leans towards the nearby words.
        """
        if not self.topics:
            yield
            return
        flat, added, heat = counts.reshape(-1), [], max(0, 1 - stage / LEANING_SHARE)
        for part, weight in [(self.seeds, 1), (self.nearby, heat * self.lean)][: 2 if heat else 1]:
            cells = backend.to_device(part.words * counts.shape[1] + part.topics)
            extra = backend.to_device(np.rint(weight * part.counts).astype(np.int32))
            flat[cells] += extra
            added.append((cells, extra))
        try:
            yield
        finally:
            for cells, extra in added:
                flat[cells] -= extra

    def within(self, words: Integers, vocabulary_size: int, share: float) -> Self:
        """For a `share` of the text, whose vocabulary is these words, the seeds among them."""
        ids = np.full(vocabulary_size, -1)
        ids[words] = np.arange(len(words))
        seeds, near, known = self.seeds, self.nearby, ids[self.nearby.words] >= 0
        seeds = SeedCells(ids[seeds.words], seeds.topics, np.ceil(seeds.counts * share))
        near = SeedCells(ids[near.words[known]], near.topics[known], near.counts[known])
        return replace(self, seeds=seeds, nearby=near, lean=self.lean * share)

    def repeated(self, chains: int, width: int) -> Self:
        """For the tables of several chains, side by side."""

        def in_each(cells: SeedCells) -> SeedCells:
            topics = (cells.topics + width * np.arange(chains)[:, None]).reshape(-1)
            return SeedCells(np.tile(cells.words, chains), topics, np.tile(cells.counts, chains))

        return replace(self, seeds=in_each(self.seeds), nearby=in_each(self.nearby))

    def with_room(self, word_totals: Integers) -> Integers:
        """One more for each cell that gains counts, so a total bounds a word's cells in use."""
        words = np.concatenate([self.seeds.words, self.nearby.words])
        return word_totals + np.bincount(words, minlength=len(word_totals))

    def passages(self, *cells: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """`passage_words`, with the surroundings of its words as a seeded topic's passage."""
        near, free = self.nearby, cells[1] >= self.topics
        own = near.words, near.topics, near.counts
        return tuple(
            np.concatenate([theirs[free], ours.astype(theirs.dtype)])
            for theirs, ours in zip(cells, own, strict=True)
        )


UNSEEDED = SeedPrior()


def _nearby(seeds: SeedCells, documents: Documents) -> SeedCells:
    """Each of a group's words lends equally many occurrences, if it has them, evenly spread."""
    tokens, size = documents.words, documents.vocabulary_size
    is_seed = np.zeros(size, bool)
    is_seed[seeds.words] = True
    places = np.concatenate(
        [np.flatnonzero(is_seed[tokens[span]]) + span.start for span in spans(len(tokens))]
    )
    places = places[np.argsort(tokens[places], kind="stable")]
    firsts, ends = np.searchsorted(tokens[places], [seeds.words, seeds.words + 1])
    parts = []
    for topic in range(int(seeds.topics.max()) + 1):
        own = np.flatnonzero(seeds.topics == topic)
        steps = -(-(ends - firsts)[own] * len(own) // OCCURRENCES)
        middles = np.concatenate(
            [places[a:b:step] for a, b, step in zip(firsts[own], ends[own], steps, strict=True)]
        )[:, None]
        rows = np.searchsorted(documents.offsets, middles, side="right")
        around = middles + np.arange(-REACH, REACH + 1)
        inside = (around >= documents.offsets[rows - 1]) & (around < documents.offsets[rows])
        words, counts = np.unique(tokens[around[inside]], return_counts=True)
        parts.append((words.astype(np.int64), np.full(len(words), topic), counts / counts.sum()))
    return SeedCells(*map(np.concatenate, zip(*parts, strict=True)))
