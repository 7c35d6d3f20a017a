"""The peers besides tomotopy, each with fixed priors and without its optional extras."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders import Peer, Rival, Samples, Topics, token_lists
from benchmarks.processes import peak_bytes

MALLET_LOG_INTERVAL = 10


def topics_of_state(path: Path, words: int, k: int, alpha: float, beta: float) -> Topics:
    """From MALLET's file of each token's topic, which topica also writes."""
    import pandas as pd

    state = pd.read_csv(path, sep=" ", comment="#", header=None, usecols=[4, 5], compression="gzip")
    word, topic = state.to_numpy().T
    table = np.full((k, words), beta, np.float32)
    cells, counts = np.unique(topic * words + word, return_counts=True)
    table.reshape(-1)[cells] += counts
    return _normalised(table, alpha)


def _normalised(table: NDArray[Any], alpha: float) -> Topics:
    table /= table.sum(axis=1, keepdims=True, dtype=np.float64)
    return Topics(table.astype(np.float32, copy=False), np.full(len(table), alpha))


class TopicaSparse(Rival):
    module = "topica"
    sampler = "sparse"
    default_estimate = "average"

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        import topica

        alpha, beta = fixed_priors["alpha"], fixed_priors["beta"]
        corpus = topica.Corpus.from_documents(token_lists(self.documents))
        model = topica.LDA(
            self.k,
            alpha_sum=alpha * self.k,
            beta=beta,
            optimize_interval=0,
            seed=seed,
            num_threads=self.threads,
            sampler=self.sampler,
        )
        lag = kept[1] - kept[0] if len(kept) > 1 else 1
        start = time.perf_counter()
        # Its snapshots follow `iters`, each after a further `sample_interval` sweeps.
        model.fit(
            corpus,
            iters=kept[0] - lag,
            num_samples=len(kept),
            sample_interval=lag,
            keep_theta_draws=False,
            check_every=0,
            progress=False,
        )
        seconds, peak = time.perf_counter() - start, peak_bytes()
        last = average = Topics.of(model.topic_word, np.full(self.k, alpha), model.vocabulary)
        if len(kept) > 1:
            with tempfile.TemporaryDirectory() as folder:
                model.save_state(str(state := Path(folder) / "state.gz"))
                last = topics_of_state(state, self.documents.vocabulary_size, self.k, alpha, beta)
        return Samples(last, average, seconds, peak)


class TopicaWarp(TopicaSparse):
    sampler = "warp"


class Mallet(Rival):
    """Timed by its log, which leaves out the JVM's start, the import and writing snapshots."""

    pilot_sweeps = 20

    @classmethod
    def installed(cls) -> bool:
        return shutil.which("mallet") is not None

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        alpha, beta, sweeps = fixed_priors["alpha"], fixed_priors["beta"], kept[-1]
        lag = 0
        if len(kept) > 1:
            # It writes at multiples of the lag, and some stretch of its log must be free of that.
            least = max(kept[1] - kept[0], 2 * MALLET_LOG_INTERVAL)
            lag = next(n for n in range(least, sweeps + 1) if sweeps % n == 0)
        written = range(lag, sweeps + 1, lag) if lag else range(0)
        states = [f"state.{sweep}" for sweep in written if sweep >= kept[0]] or ["state"]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            lines = (f"d l {' '.join(tokens)}\n" for tokens in token_lists(self.documents))
            (folder / "text").write_text("".join(lines))
            _mallet(
                folder, r"import-file --input text --output in --keep-sequence --token-regex \d+"
            )
            log = _mallet(
                folder,
                f"train-topics --input in --num-topics {self.k} --num-threads {self.threads} "
                f"--alpha {alpha * self.k} --beta {beta} --random-seed {seed + 1} "
                f"--num-iterations {sweeps} --show-topics-interval 0 "
                f"--output-state state --output-state-interval {lag}",
            )
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
            model = self.documents.vocabulary_size, self.k, alpha, beta
            last = average = topics_of_state(folder / states[0], *model)
            for count, state in enumerate(states[1:], 2):
                last = topics_of_state(folder / state, *model)
                average = average.plus(last, count)
        return Samples(last, average, sampling_seconds(log, sweeps, written), peak)


def _mallet(folder: Path, arguments: str) -> dict[int, float]:
    """When each logged sweep ended. Sweep 0 ends when the data are loaded."""
    script = Path(shutil.which("mallet") or "mallet")
    environment = os.environ | {"PATH": f"{script.parent}{os.pathsep}{os.environ['PATH']}"}
    ends, lines = {}, []
    with subprocess.Popen(
        [script, *arguments.split()],
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        for line in process.stdout or ():
            lines.append(line)
            if found := re.match(r"<(\d+)>|Data loaded", line):
                ends[int(found[1] or 0)] = time.perf_counter()
    if process.returncode:
        raise RuntimeError("MALLET failed:\n" + "".join(lines[-20:]))
    return ends


def sampling_seconds(ends: Mapping[int, float], sweeps: int, written: Sequence[int]) -> float:
    """A stretch in which a snapshot was `written` counts as the next clean one, or the last."""
    logged = sorted(ends)[1:]
    spoiled = {-(-sweep // MALLET_LOG_INTERVAL) * MALLET_LOG_INTERVAL for sweep in written}
    clean = {s: ends[s] - ends[s - MALLET_LOG_INTERVAL] for s in logged if s not in spoiled}
    total = sum(clean[min((c for c in clean if c >= s), default=max(clean))] for s in logged)
    return total * sweeps / logged[-1]


class Variational(Rival):
    """A sweep is a pass over the corpus, and the one estimate is both last and average."""

    pilot_sweeps = 1

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        from scipy.sparse import csr_matrix

        documents = self.documents
        counts = csr_matrix(
            (np.ones(len(documents.words)), documents.words.copy(), documents.offsets.copy()),
            (len(documents), documents.vocabulary_size),
        )
        counts.sum_duplicates()
        table, seconds = self._fit(counts, kept[-1], seed, **fixed_priors)
        peak = peak_bytes()
        topics = _normalised(table, fixed_priors["alpha"])
        return Samples(topics, topics, seconds, peak)

    def _fit(self, counts: Any, passes: int, seed: int, **priors: float) -> tuple[Any, float]:
        raise NotImplementedError


class Gensim(Variational):
    module = "gensim"

    def _fit(self, counts: Any, passes: int, seed: int, **priors: float) -> tuple[Any, float]:
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaMulticore
        from threadpoolctl import threadpool_limits

        corpus = list(Sparse2Corpus(counts, documents_columns=False))
        start = time.perf_counter()
        with threadpool_limits(1):  # Its workers are processes.
            model = LdaMulticore(
                corpus,
                self.k,
                workers=self.threads,
                passes=passes,
                alpha=priors["alpha"],
                eta=priors["beta"],
                eval_every=None,
                random_state=seed,
            )
        return model.state.get_lambda(), time.perf_counter() - start


class ScikitLearn(Variational):
    module = "sklearn"

    def _fit(self, counts: Any, passes: int, seed: int, **priors: float) -> tuple[Any, float]:
        from sklearn.decomposition import LatentDirichletAllocation

        model = LatentDirichletAllocation(
            self.k,
            doc_topic_prior=priors["alpha"],
            topic_word_prior=priors["beta"],
            max_iter=passes,
            n_jobs=self.threads,
            random_state=seed,
        )
        start = time.perf_counter()
        return model.fit(counts).components_, time.perf_counter() - start


RIVALS: dict[str, type[Rival]] = {
    "tomotopy": Peer,
    "topica-sparse": TopicaSparse,
    "topica-warp": TopicaWarp,
    "mallet": Mallet,
    "gensim": Gensim,
    "scikit-learn": ScikitLearn,
}
