"""This library and tomotopy, fitted to the same tokens and timed in the same way.

A time runs from tokens already loaded into the tool to a fitted model, so it includes the
start. Ours also includes the coherence that every fit computes. A peer's leaves out copying its
snapshots. Each tool is imported on use, so that its process holds no other.
"""

import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import gpu_topics as gt
from benchmarks import scoring
from gpu_topics.corpus.documents import Documents

TUNING_SWEEPS = 10
WARMING_DOCUMENTS = 40


@dataclass(frozen=True)
class Topics:
    topic_word: NDArray[np.float32]  # Columns are in the order of the documents' word ids.
    alpha: NDArray[np.float64]

    @classmethod
    def of(cls, topic_word: Any, alpha: Any, vocabulary: Iterable[str]) -> "Topics":
        """From a table whose columns are in a tool's own order."""
        order = np.argsort([int(word) for word in vocabulary])
        table = np.asarray(topic_word, np.float32).take(order, axis=1)
        return cls(table, np.array(alpha, np.float64))

    def plus(self, other: "Topics", count: int) -> "Topics":
        """The mean of `count` snapshots, from the mean of all but the last."""
        return Topics(
            self.topic_word + (other.topic_word - self.topic_word) / count,
            self.alpha + (other.alpha - self.alpha) / count,
        )

    def perplexity(self, documents: Documents) -> float:
        return scoring.perplexity(self.topic_word, self.alpha, documents)


@dataclass(frozen=True)
class Run:
    model: Any
    seconds: float
    burn_in_sweep_seconds: float  # The mean of the second to the last burn-in sweep.


@dataclass(frozen=True)
class Samples:
    last: Topics  # for a tool that gives only one estimate, the same as the average
    average: Topics
    seconds: float


def token_lists(documents: Documents) -> list[list[str]]:
    """Each word is spelled as its id, so that a tool's own numbering can be undone."""
    spellings = np.array([str(word) for word in range(documents.vocabulary_size)], dtype=object)
    return [spellings[row].tolist() for row in scoring.rows(documents) if len(row)]


class Ours:
    def __init__(self, documents: Documents, k: int, threads: int, device: str = "cpu") -> None:
        tokens = token_lists(documents)
        self._corpus, self._few = gt.Corpus.from_tokens(tokens), tokens[:WARMING_DOCUMENTS]
        self._settings: dict[str, Any] = {"k": k, "threads": threads, "device": device}
        gt.fit(self._few, sweeps=4, **self._settings)  # Compiles, outside any timing.

    def fit(self, sweeps: int, burn_in: int, **options: Any) -> Run:
        ends: list[float] = []
        start = time.perf_counter()
        model = gt.fit(
            self._corpus,
            sweeps=sweeps,
            burn_in=burn_in,
            progress=lambda *_: ends.append(time.perf_counter()),
            **self._settings,
            **options,
        )
        seconds = time.perf_counter() - start
        return Run(model, seconds, (ends[burn_in - 1] - ends[0]) / (burn_in - 1))

    def fit_with(self, effort: str, seed: int) -> tuple[Any, float]:
        """The model and its seconds."""
        gt.fit(self._few, effort=effort, sweeps=4, **self._settings)  # The search compiles too.
        start = time.perf_counter()
        model = gt.fit(self._corpus, effort=effort, seed=seed, **self._settings)
        return model, time.perf_counter() - start

    @staticmethod
    def topics(model: Any) -> Topics:
        return Topics.of(model.topic_word, model.alpha, model.vocabulary)


class Rival:
    """Another tool. `tuning` is what `tune` found to be the fastest way to run it."""

    module: ClassVar[str]
    snapshots: ClassVar[int] = 1  # that it averages, unasked

    def __init__(self, documents: Documents, k: int, threads: int, tuning: str = "") -> None:
        self.documents, self.k, self.threads, self.tuning = documents, k, threads, tuning

    @classmethod
    def installed(cls) -> bool:
        return find_spec(cls.module) is not None

    def tune(self) -> None:
        """Most tools have only one way to run."""

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        """Snapshots after the evenly spaced sweeps `kept`. Priors not fixed are learned."""
        raise NotImplementedError


class Peer(Rival):
    """tomotopy, the peer of the commands that have only one."""

    module = "tomotopy"

    @property
    def scheme(self) -> str:
        return self.tuning or "DEFAULT"

    def choose_fastest_scheme(self, sweeps: int = TUNING_SWEEPS) -> float:
        seconds = {}
        for self.tuning in "COPY_MERGE", "PARTITION":
            seconds[self.tuning] = self.fit(sweeps, sweeps).burn_in_sweep_seconds
        self.tuning = min(seconds, key=seconds.__getitem__)
        return seconds[self.tuning]

    def tune(self) -> None:
        self.choose_fastest_scheme()

    def fit(self, sweeps: int, burn_in: int) -> Run:
        """With default priors. `burn_in` only says which sweeps to time."""
        model = self._loaded(0)
        seconds = [self._train(model, stretch) for stretch in (1, burn_in - 1, sweeps - burn_in)]
        return Run(model, sum(seconds), seconds[1] / (burn_in - 1))

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        model = self._loaded(seed, **fixed_priors)
        seconds = self._train(model, kept[0])
        last = average = self._snapshot(model)
        for count, sweep in enumerate(kept[1:], 2):
            seconds += self._train(model, sweep - model.global_step)
            last = self._snapshot(model)
            average = average.plus(last, count)
        return Samples(last, average, seconds)

    def _loaded(self, seed: int, **fixed_priors: float) -> Any:
        import tomotopy

        warnings.filterwarnings("ignore", "The training result may differ")
        if fixed_priors:
            alpha, beta = fixed_priors["alpha"], fixed_priors["beta"]
            model = tomotopy.LDAModel(k=self.k, seed=seed, alpha=alpha, eta=beta)
            model.optim_interval = 0
        else:
            model = tomotopy.LDAModel(k=self.k, seed=seed)
        for tokens in token_lists(self.documents):
            model.add_doc(tokens)
        return model

    def _train(self, model: Any, sweeps: int) -> float:
        from tomotopy import ParallelScheme

        start = time.perf_counter()
        if sweeps:
            model.train(sweeps, self.threads, ParallelScheme[self.scheme])
        return time.perf_counter() - start

    def _snapshot(self, model: Any) -> Topics:
        topic_word = [model.get_topic_word_dist(topic) for topic in range(self.k)]
        return Topics.of(topic_word, model.alpha, model.used_vocabs)
