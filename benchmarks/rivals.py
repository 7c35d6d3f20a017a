"""The peers besides tomotopy."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders import Peer, Rival, Samples, Topics, token_lists

# Their own defaults learn priors late or never, and lose by far. These start as MALLET's do.
ALPHA_SUM, BETA, LEARNING_INTERVAL, LEARNING_AFTER = 5, 0.01, 10, 50
VARIATIONAL_PRIORS = {"alpha": 0.1, "beta": BETA}


def topics_of_state(path: Path, words: int) -> Topics:
    """From MALLET's file of each token's topic, whose second and third lines have the priors."""
    import pandas as pd

    with gzip.open(path, "rt") as file:
        next(file)
        alpha, beta = (np.array(next(file).partition(":")[2].split(), float) for _ in range(2))
    state = pd.read_csv(path, sep=" ", comment="#", header=None, usecols=[4, 5], compression="gzip")
    word, topic = state.to_numpy().T
    table = np.full((len(alpha), words), beta[0], np.float32)
    cells, counts = np.unique(topic * words + word, return_counts=True)
    table.reshape(-1)[cells] += counts
    return _normalised(table, alpha)


def _normalised(table: NDArray[Any], alpha: Any) -> Topics:
    table /= table.sum(axis=1, keepdims=True, dtype=np.float64)
    return Topics(table.astype(np.float32, copy=False), np.full(len(table), alpha))


class TopicaSparse(Rival):
    module = "topica"
    sampler = "sparse"
    snapshots = 5

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        import topica

        corpus = topica.Corpus.from_documents(token_lists(self.documents))
        model = topica.LDA(
            self.k,
            alpha_sum=fixed_priors["alpha"] * self.k if fixed_priors else ALPHA_SUM,
            beta=fixed_priors.get("beta", BETA),
            optimize_interval=0 if fixed_priors else LEARNING_INTERVAL,
            burn_in=LEARNING_AFTER,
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
        seconds = time.perf_counter() - start
        topics = Topics.of(model.topic_word, model.alpha, model.vocabulary)
        return Samples(topics, topics, seconds)


class TopicaWarp(TopicaSparse):
    sampler = "warp"


class Mallet(Rival):
    """Timed by its log, which leaves out the JVM's start and the import. It learns its priors."""

    @classmethod
    def installed(cls) -> bool:
        return shutil.which("mallet") is not None

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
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
                f"--alpha {ALPHA_SUM} --beta {BETA} --optimize-interval {LEARNING_INTERVAL} "
                f"--optimize-burn-in {LEARNING_AFTER} --random-seed {seed + 1} "
                f"--num-iterations {kept[-1]} --show-topics-interval 0 --output-state state",
            )
            topics = topics_of_state(folder / "state", self.documents.vocabulary_size)
        return Samples(topics, topics, (log[max(log)] - log[0]) * kept[-1] / max(log))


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


class Variational(Rival):
    """A sweep is a pass over the corpus. The priors are always fixed."""

    def sample(self, kept: Sequence[int], seed: int, **fixed_priors: float) -> Samples:
        from scipy.sparse import csr_matrix

        documents = self.documents
        counts = csr_matrix(
            (np.ones(len(documents.words)), documents.words.copy(), documents.offsets.copy()),
            (len(documents), documents.vocabulary_size),
        )
        counts.sum_duplicates()
        priors = fixed_priors or VARIATIONAL_PRIORS
        table, seconds = self._fit(counts, kept[-1], seed, **priors)
        topics = _normalised(table, priors["alpha"])
        return Samples(topics, topics, seconds)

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
