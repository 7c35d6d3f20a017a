"""What every model's chain shares: shards, ranks, and a state that can be saved and restored."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Array, Backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.errors import InputError
from gpu_topics.sampling.document_prior import DocumentPrior, restore_prior
from gpu_topics.sampling.memory.plan import MemoryPlan, Needs, plan_memory
from gpu_topics.sampling.memory.shards import DeviceMemory, Shards, usable_memory
from gpu_topics.sampling.pieces import Origin, origins_of
from gpu_topics.sampling.polya import FIXED_POINT_STEPS, Histogram, learn_prior
from gpu_topics.sampling.prior_sample import log_polya, sampled_rows
from gpu_topics.sampling.priors import check_seed, prior_values, word_prior
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.sums import DocumentSums, HeldTable, Sum
from gpu_topics.sampling.topic_counts import TopicCounts
from gpu_topics.storage import Container

MOST_COUNT = 2**31 - 1
UNSETTLED_STEPS = 3  # of learning documents' own priors, while more learning is to come


class Search(Protocol):
    def run(self, sampler: "Sampler") -> tuple[TopicCounts, NDArray[np.int32]]:
        """On every rank: topics to start from, and the top words of some trials' topics."""


class Sampler(ABC):
    """A model's chain. The engine calls it only while its back end is active.

    Its state is the columns named in `state`, `priors`, `sums` and `held_tables`. All else must
    follow from those and the sweep's number. Every rank makes the same calls; only the leader's
    `documents` have their words.
    """

    rounds = 1
    """Rounds in a sweep, fixed by the corpus and the settings, never by the hardware."""
    stage = 1.0
    """Set before each sweep: the share of burn-in that is done."""
    settled = True
    """Set before priors are learned: in an open-ended burn-in, True only for its last sweep."""
    runtime = Runtime()
    first_topics: TopicCounts | None = None
    """If given, `make_tables` draws the first assignments from these topics."""
    search: Search | None = None
    """If given, `start` takes `first_topics` from it."""
    trial_words: NDArray[np.int32] | None = None
    """What the search leaves to measure stability with."""
    document_prior: DocumentPrior | None = None
    """With features for all the documents. A search may set it, on every rank."""
    learns_alpha = True
    _sample_rows: NDArray[np.int64] | None = None
    beta: float
    state: dict[str, int]
    """For each column that is sampled, the number of values that it takes."""
    priors: dict[str, NDArray[np.float64]]
    """One that is named like a column is that of each shard's `Assignments` of this name."""

    def __init__(self, documents: Documents, k: int, backend: Backend, seed: int) -> None:
        if not len(documents.words):
            raise InputError("There are no words to model: every document is empty.")
        self.documents, self.k, self.backend, self.seed = documents, k, backend, check_seed(seed)
        self.tokens, self.samples = len(documents.words), 0

    @property
    def starts_afresh(self) -> bool:
        return self.first_topics is None and self.search is None

    @property
    def ripeness(self) -> float:
        """`stage`, or 1 if the topics are already formed at the start."""
        return self.stage if self.starts_afresh else 1

    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def make_shard(self, documents: Documents, origin: Origin) -> Any:
        """Place these documents on the device, with their first assignments."""

    @abstractmethod
    def make_tables(self, resumed: bool) -> None:
        """Count the shards' assignments, and add the model's own `sums`."""

    @abstractmethod
    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        """Refresh what documents share from the counts, then sample the round's documents."""

    @abstractmethod
    def learn_priors(self) -> None: ...

    @abstractmethod
    def log_likelihood(self) -> float:
        """Of the words and their present assignments, per token."""

    def make_estimate(self, totals: dict[str, Any]) -> TopicCounts:
        """From the total of each of `sums`, which include "word" and "document"."""
        return TopicCounts(
            alpha=self.priors["topics"],
            beta=self.beta,
            samples=self.samples,
            word_counts=totals["word"],
            document_counts=totals["document"],
            prior=self.document_prior and replace(self.document_prior, learned=False),
        )

    def for_other_ranks(self) -> Self:
        """Before the start: this chain without its words and its device."""
        other = copy.copy(self)
        other.documents = self.documents.outline()
        vars(other).update(backend=None, runtime=None)
        return other

    def check_memory(self, runtime: Runtime) -> None:
        """Refuse now what `start` would refuse on the leader, for a model slow to prepare."""
        self.runtime = runtime
        backend, budget = copy.copy(self.backend), usable_memory(self.backend, self.runtime)
        backend.suit_memory(budget)
        self._plan(budget, backend.chunk_cells)

    def start(self, saved: Container | None = None, samples: int = 0) -> None:
        """Afresh, or from the leader's `saved` state, in which this many samples were kept."""
        self.comm, self.samples = self.runtime.comm, samples
        self.memory = DeviceMemory(self.backend, self.runtime)
        self.backend = self.memory.backend
        first, self.plan = self._plan(self.memory.budget, self.backend.chunk_cells)
        self.runtime.tell(self.plan.describe(self.memory.offloader.what_shards_do))
        self.memory.spare.left = self.plan.spare
        self.lengths = Histogram.of_totals(self.documents.lengths)
        resumed = self.comm.from_leader(lambda: saved is not None)
        if resumed:
            self.priors, self.beta = self.comm.from_leader(lambda: self._saved_priors(saved))
            self.trial_words = self._saved_trials(saved) if saved and self.search else None
            self.document_prior = self.comm.from_leader(lambda: self._saved_own_prior(saved))
        elif self.search:
            self.first_topics, self.trial_words = self.search.run(self)
        self._place_shards([first + cut for cut in self.plan.cuts], saved)
        if self.document_prior:
            self._set_prior("topics")
        self.document_sums = DocumentSums(self.shards, len(self.documents), self.k, self.lengths)
        self.sums: dict[str, Sum] = {"document": self.document_sums}
        self.held_tables: dict[str, HeldTable] = {}
        """Tables that a stretch of burn-in holds, and which are empty outside it."""
        self.make_tables(resumed)
        for name, table in self.held_tables.items():
            if self.comm.from_leader(partial(_has_table, saved, name)):
                table.restore(saved and _checked(saved, table.read, saved, name), 1)
        for name, total in self.sums.items() if samples else ():
            total.restore(saved and _checked(saved, total.read, saved, name), samples)

    def keep_sample(self) -> None:
        self.samples += 1
        self.document_sums.add_sample()

    def totals(self) -> dict[str, Any]:
        """They are whole only on the leader."""
        return {name: total.total() for name, total in self.sums.items()}

    def estimate(self) -> TopicCounts:
        return self.make_estimate(self.totals()).by_falling_share()

    def stored(self) -> dict[str, NDArray[Any]]:
        """The state, the same for any device, shards and ranks; whole only on the leader."""
        arrays: dict[str, NDArray[Any]] = {
            f"prior_{name}": prior for name, prior in self.priors.items()
        }
        arrays["beta"] = np.array([self.beta])
        arrays |= self.document_prior.stored() if self.document_prior else {}
        if self.trial_words is not None:
            arrays["trial_words"] = self.trial_words
        for name, size in self.state.items():
            dtype = np.min_scalar_type(size - 1)
            spool = self.memory.spool(dtype, self.tokens * dtype.itemsize)
            for part in self.comm.collect(self._column_parts(name, dtype)):
                spool.append(part)
            arrays[name] = spool.finish()
        held = {name: table.total() for name, table in self.held_tables.items() if table.samples}
        for name, total in (self.totals() if self.samples else held).items():
            if self.comm.leads:
                arrays |= total.stored(name)
        return arrays

    def document_cells(self, name: str) -> Histogram:
        """Of how often each document has each value of a column."""
        tables = (
            table
            for shard in self.shards.visit([name])
            for table in getattr(shard, name).document_counts()
        )
        return Histogram.merged(self.comm.each(Histogram.of_tables(self.backend, tables)))

    def learn_document_prior(self, name: str, cells: Callable[[], Histogram]) -> None:
        """Unless `settled`, it may only rise: a low prior slows the chain."""
        own = self.document_prior if name == "topics" else None
        prior, free = self.priors[name], self.learns_alpha or name != "topics"
        if own and own.learned:
            rows, counts = self._sampled_counts(own)
            steps = FIXED_POINT_STEPS if self.settled else UNSETTLED_STEPS
            learned, found = own[rows].learn(prior, counts, steps, free)
            self.document_prior = replace(own, table=found.table)
        elif free and not own:
            learned = learn_prior(prior, cells(), self.lengths)
        else:
            return
        self.priors[name] = learned if self.settled else np.maximum(learned, prior)
        self._set_prior(name)

    def raise_alpha(self) -> None:
        self.settled = False
        self.learn_document_prior("topics", lambda: self.document_cells("topics"))

    def log_assignments(self, name: str, cells: Callable[[], Histogram]) -> float:
        """The log probability of a column's values; with own priors, scaled up from a sample."""
        prior = self.priors[name]
        if name != "topics" or not (own := self.document_prior):
            return cells().log_rising(prior) - self.lengths.log_rising(prior.sum())
        rows, counts = self._sampled_counts(own)
        return log_polya(counts, own[rows].alphas(prior)) * (self.tokens / int(counts.sum()))

    def _set_prior(self, name: str) -> None:
        own = self.document_prior if name == "topics" else None
        for shard in self.shards:
            first, count = shard.pieces.origin.row, shard.pieces.documents
            getattr(shard, name).set_prior(self.priors[name], own and own[first : first + count])

    def _sampled_counts(self, own: DocumentPrior) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Some documents' rows and topic counts, the same on every rank."""
        assert own.features is not None
        if self._sample_rows is None:
            self._sample_rows = sampled_rows(own.features, self.documents.lengths, self.k)
        rows, backend, parts = self._sample_rows, self.backend, [np.zeros((0, self.k), np.int32)]
        for shard in self.shards.visit(["topics"]):
            first = shard.pieces.origin.row
            for table in shard.topics.document_counts():
                inside = rows[slice(*np.searchsorted(rows, [first, first + len(table)]))] - first
                parts.append(backend.to_host(table[backend.to_device(inside)])[:, : self.k])
                first += len(table)
        return rows, np.concatenate(self.comm.each(np.concatenate(parts)))

    def count_words(self, weight: int = 1) -> NDArray[np.int64]:
        """Each word's tokens. Up to `weight` times that may meet in a 32-bit cell."""
        own = np.zeros(self.documents.vocabulary_size, np.int64)
        for shard in self.shards.visit(["words"]):
            own += shard.pieces.totals("words", len(own))
        totals = np.sum(self.comm.each(own), axis=0)
        if totals.max() > MOST_COUNT // weight:
            raise InputError(
                f"One word has {totals.max():,} tokens, over the limit of "
                f"{MOST_COUNT // weight:,}. Remove it with --stop-words or --max-share."
            )
        return totals

    def _plan(self, budget: int, chunk: int) -> tuple[int, MemoryPlan]:
        """This rank's first document, and its plan. Ranks get about equally many tokens."""
        comm, offsets = self.runtime.comm, self.documents.offsets
        shares = [self.tokens * rank // comm.size for rank in range(comm.size)]
        first, last = [*np.searchsorted(offsets, shares), len(offsets) - 1][comm.rank :][:2]
        needs, own = self.needs(), self.document_prior
        if own and own.features is not None:
            needs = replace(needs, tables=needs.tables + 2 * own.features[first:last].ids.nbytes)
        return int(first), plan_memory(needs, offsets[first : last + 1], budget, chunk)

    def _place_shards(self, cuts: list[int], saved: Container | None) -> None:
        def contents(rows: tuple[int, int]) -> tuple[Documents, dict[str, NDArray[Any]]]:
            tokens = slice(*self.documents.offsets[list(rows)])
            columns = {
                name: self._saved_column(saved, name, tokens) for name in self.state if saved
            }
            return self.documents.between(*rows), columns

        self.shards: Shards[Any] = Shards(self.memory)
        parts = self.comm.serve(contents, list(zip(cuts, cuts[1:], strict=False)))
        origins = origins_of(self.documents.lengths, cuts[:-1])
        for (documents, columns), origin, resident in zip(
            parts, origins, self.plan.resident, strict=True
        ):
            shard = self.make_shard(documents, origin)
            for name, values in columns.items():
                shard.pieces.columns[name][...] = self.backend.to_device(values)
            self.shards.add(shard, resident)

    def _column_parts(self, name: str, dtype: np.dtype[Any]) -> Iterator[Array]:
        for shard in self.shards.visit([name]):
            yield self.backend.to_host(shard.pieces.columns[name].astype(dtype, copy=False))

    def _saved_column(self, saved: Any, name: str, tokens: slice) -> NDArray[Any]:
        size = self.state[name]
        values = saved.array(name, np.min_scalar_type(size - 1), (self.tokens,))[tokens]
        saved.require(values.max(initial=0) < size, f"{name} is out of range")
        return values

    def _saved_priors(self, saved: Any) -> tuple[dict[str, NDArray[np.float64]], float]:
        priors = {}
        for name, first in self.priors.items():
            priors[name] = np.array(saved.array(f"prior_{name}", np.float64, first.shape))
            if (priors[name] != first).any():
                _checked(saved, prior_values, name, priors[name], len(first))
        if "beta" not in saved:  # from before it could be learned
            return priors, self.beta
        return priors, _checked(saved, word_prior, saved.array("beta", np.float64, (1,)))

    def _saved_own_prior(self, saved: Any) -> DocumentPrior | None:
        """That of a search is whole. For one that was given, only the table can have changed."""
        found = _checked(saved, restore_prior, saved, self.k, len(self.documents))
        if (given := self.document_prior) is None:
            saved.require(not found or found.features is not None, "its priors lack their rows")
            return found
        saved.require(found and found.table.shape == given.table.shape, "its priors are missing")
        return replace(given, table=found.table)

    def _saved_trials(self, saved: Container) -> NDArray[np.int32]:
        words = np.array(saved.array("trial_words", np.int32, (None, self.k, None)))
        inside = (words >= -1) & (words < self.documents.vocabulary_size)
        saved.require(words.size and inside.all(), "trial_words is out of range")
        return words


def _has_table(saved: Container | None, name: str) -> bool:
    return saved is not None and f"{name}_counts" in saved


def _checked(saved: Container, read: Any, *arguments: Any) -> Any:
    with saved.reading("its state"), saved.blamed():
        return read(*arguments)
