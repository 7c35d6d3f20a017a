"""This library and tomotopy, fitted to the same tokens and timed in the same way.

A time runs from tokens already loaded into the tool to a fitted model, so it includes the
random start. Ours also includes the coherence that every fit computes.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tomotopy
from numpy.typing import NDArray

import gpu_topics as gt
from benchmarks.scoring import rows
from gpu_topics.documents import Documents

PILOT_SWEEPS = 30


@dataclass(frozen=True)
class Topics:
    topic_word: NDArray[np.float64]  # Columns are in the order of the documents' word ids.
    alpha: NDArray[np.float64]


@dataclass(frozen=True)
class Run:
    topics: Topics
    seconds: float
    burn_in_sweep_seconds: float  # The mean of the second to the last burn-in sweep.


def _token_lists(documents: Documents) -> list[list[str]]:
    """Each word is spelled as its id, so that a tool's own numbering can be undone."""
    spellings = np.array([str(word) for word in range(documents.vocabulary_size)], dtype=object)
    return [spellings[row].tolist() for row in rows(documents) if len(row)]


def _topics(topic_word: Any, alpha: Any, vocabulary: Iterable[str]) -> Topics:
    order = np.argsort([int(word) for word in vocabulary])
    return Topics(np.asarray(topic_word, np.float64)[:, order], np.array(alpha, np.float64))


class Ours:
    def __init__(self, documents: Documents, k: int, threads: int) -> None:
        self._corpus = gt.Corpus.from_tokens(_token_lists(documents))
        self._settings: dict[str, Any] = {"k": k, "threads": threads, "device": "cpu"}
        self.fit(sweeps=PILOT_SWEEPS, burn_in=PILOT_SWEEPS // 2)  # Compiles, outside any timing.

    def fit(self, sweeps: int, burn_in: int, **options: Any) -> Run:
        ends: list[float] = []
        start = time.perf_counter()
        model: Any = gt.fit(
            self._corpus,
            sweeps=sweeps,
            burn_in=burn_in,
            progress=lambda *_: ends.append(time.perf_counter()),
            **self._settings,
            **options,
        )
        seconds = time.perf_counter() - start
        topics = _topics(model.topic_word, model.alpha, model.vocabulary)
        return Run(topics, seconds, (ends[burn_in - 1] - ends[0]) / (burn_in - 1))


class Peer:
    def __init__(self, documents: Documents, k: int, threads: int) -> None:
        self._token_lists = _token_lists(documents)
        self._k, self._threads = k, threads
        self.scheme = tomotopy.ParallelScheme.DEFAULT

    def choose_fastest_scheme(self) -> None:
        seconds = {}
        for self.scheme in (tomotopy.ParallelScheme.COPY_MERGE, tomotopy.ParallelScheme.PARTITION):
            seconds[self.scheme] = self.fit(PILOT_SWEEPS, PILOT_SWEEPS).burn_in_sweep_seconds
        self.scheme = min(seconds, key=seconds.__getitem__)

    def fit(self, sweeps: int, burn_in: int, seed: int = 0, **fixed_priors: float) -> Run:
        """`burn_in` only says which sweeps to time. `alpha` and `beta` go together."""
        model = self._loaded(seed, **fixed_priors)
        ends = [time.perf_counter()]
        for stretch in (1, burn_in - 1, sweeps - burn_in):
            self._train(model, stretch)
            ends.append(time.perf_counter())
        return Run(self._snapshot(model), ends[3] - ends[0], (ends[2] - ends[1]) / (burn_in - 1))

    def last_and_average(self, kept_sweeps: Sequence[int], seed: int) -> tuple[Topics, Topics]:
        """With default priors: the last of the snapshots after `kept_sweeps`, and their mean."""
        model = self._loaded(seed)
        topic_word, alpha = np.zeros((self._k, 1)), np.zeros(self._k)
        for sweep in kept_sweeps:
            self._train(model, sweep - model.global_step)
            last = self._snapshot(model)
            topic_word, alpha = topic_word + last.topic_word, alpha + last.alpha
        return last, Topics(topic_word / len(kept_sweeps), alpha / len(kept_sweeps))

    def _loaded(self, seed: int, **fixed_priors: float) -> Any:
        if fixed_priors:
            alpha, beta = fixed_priors["alpha"], fixed_priors["beta"]
            model = tomotopy.LDAModel(k=self._k, seed=seed, alpha=alpha, eta=beta)
            model.optim_interval = 0
        else:
            model = tomotopy.LDAModel(k=self._k, seed=seed)
        for tokens in self._token_lists:
            model.add_doc(tokens)
        return model

    def _train(self, model: Any, sweeps: int) -> None:
        if sweeps:
            model.train(sweeps, self._threads, self.scheme)

    def _snapshot(self, model: Any) -> Topics:
        topic_word = [model.get_topic_word_dist(topic) for topic in range(self._k)]
        return _topics(topic_word, model.alpha, model.used_vocabs)
