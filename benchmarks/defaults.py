"""What the default settings give: agreement between seeds, quality and time, beside other tools.

Each seed gets the training documents in an order of its own. Fits take turns, so that a change in
the machine's load falls on all alike.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.stats import spearmanr

import gpu_topics as gt
from benchmarks import scoring
from benchmarks.cases import Case, case_command, describe_numba
from benchmarks.contenders import Peer, Topics, token_lists
from benchmarks.rivals import TopicaSparse
from benchmarks.tables import Row
from gpu_topics.backend import select_backend
from gpu_topics.corpus.documents import Documents
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.evaluation.stability import agreement, paired
from gpu_topics.models.lda.search import ShortChains
from gpu_topics.sampling.effort import EFFORTS
from gpu_topics.seed_words.prior import UNSEEDED

PEER_SWEEPS = 1000
ENSEMBLE_RUNS = 4
OURS: dict[str, dict[str, Any]] = {
    "default": {},
    "quick": {"effort": "quick"},
    "thorough": {"effort": "thorough"},
    "one-chain": {"sweeps": 1000},
}
# It uses only the public API, so that it runs on an earlier release too. The first fit compiles.
FIT = """
import pickle, sys, time
import gpu_topics as gt
train, test, settings = pickle.load(sys.stdin.buffer)
corpus = gt.Corpus.from_tokens(train)
gt.fit(train[:40], **settings | ({} if "effort" in settings else {"sweeps": 12}))
if hasattr(gt.Model, "stability"):
    gt.fit(train[:40], **settings | {"sweeps": 12, "chains": 2})
start = time.perf_counter()
model = gt.fit(corpus, **settings)
seconds = time.perf_counter() - start
perplexity = None if model.kind == "lda" else model.perplexity(test)
topics = model.topic_word, model.alpha, model.vocabulary
pickle.dump((seconds, topics, perplexity, getattr(model, "stability", None)), sys.stdout.buffer)
"""


@dataclass(frozen=True)
class Fit:
    seconds: float
    topics: Topics
    perplexity: float | None = None  # of a model that the LDA scorer does not suit
    stability: Any = None

    @property
    def top_words(self) -> list[Any]:
        return list(np.argsort(-self.topics.topic_word, axis=1, kind="stable")[:, :TOP_WORDS])


def _ours(
    source: Path,
    options: dict[str, Any],
    case: Case,
    split: scoring.Split,
    train: Documents,
    seed: int,
) -> Fit:
    settings = {"k": case.k, "seed": seed, "threads": case.threads, "device": "cpu", **options}
    job = pickle.dumps((token_lists(train), token_lists(split.test), settings))
    with tempfile.TemporaryDirectory() as empty:
        where = os.environ | {"PYTHONPATH": str(source.resolve())}
        done = subprocess.run(
            [sys.executable, "-c", FIT],
            input=job,
            stdout=subprocess.PIPE,
            cwd=empty,
            env=where,
            check=True,
        )
    seconds, topics, *rest = pickle.loads(done.stdout)
    return Fit(seconds, Topics.of(*topics), *rest)


def _tomotopy(case: Case, split: scoring.Split, train: Documents, seed: int) -> Fit:
    peer = Peer(train, case.k, case.threads)
    peer.choose_fastest_scheme()
    samples = peer.sample([PEER_SWEEPS], seed)
    return Fit(samples.seconds, samples.last)


def _ensemble(case: Case, split: scoring.Split, train: Documents, seed: int) -> Fit:
    import topica

    peer, kept = TopicaSparse(train, case.k, case.threads), [PEER_SWEEPS]
    runs = [
        peer.sample(kept, ENSEMBLE_RUNS * seed + n, alpha=0.1, beta=0.01)
        for n in range(ENSEMBLE_RUNS)
    ]
    start = time.perf_counter()
    table = np.asarray(
        topica.ensemble([run.last.topic_word for run in runs], lambda_=1.0).topic_word
    )
    seconds = time.perf_counter() - start + sum(run.seconds for run in runs)
    return Fit(seconds, Topics(table / table.sum(axis=1, keepdims=True), np.full(len(table), 0.1)))


def _returns(words: list[Any], one: int, other: int) -> Any:
    """How well each topic of one fit returns in another."""
    return paired(words[one], words[other])[2]


def _row(name: str, fits: list[Fit], split: scoring.Split) -> Row:
    words = [fit.top_words for fit in fits]
    pairs = list(combinations(words, 2))
    correlations = [
        spearmanr(fits[one].stability, _returns(words, one, other))[0]
        for one, other in permutations(range(len(fits)), 2)
        if fits[one].stability is not None and np.isfinite(fits[one].stability).all()
    ]
    returns = partial(_returns, words)
    ceilings = [
        spearmanr(returns(a, b), returns(a, c))[0] for a, b, c in permutations(range(len(fits)), 3)
    ]
    return {
        "Fit": name,
        "Seconds": float(np.mean([fit.seconds for fit in fits])),
        "Overlap": float(np.mean([agreement(*pair) for pair in pairs])) if pairs else None,
        "Perplexity": float(
            np.mean([f.perplexity or f.topics.perplexity(split.test) for f in fits])
        ),
        "NPMI": float(np.mean([npmi(top, split.train).mean() for top in words])),
        "Stability": float(np.mean([fit.stability for fit in fits])) if correlations else None,
        "Its rank correlation with return": float(np.mean(correlations)) if correlations else None,
        "That of a third fit": float(np.mean(ceilings)) if ceilings and correlations else None,
    }


@case_command([50], describe_numba)
@click.option("--seeds", default=3, type=click.IntRange(1))
@click.option("--model", default="lda", help="Of our fits.")
@click.option(
    "--fit",
    "names",
    multiple=True,
    default=["default", "quick", "tomotopy"],
    type=click.Choice([*OURS, "tomotopy", "ensemble"]),
)
@click.option(
    "--earlier",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of another release, whose default fit to add.",
)
def defaults(
    case: Case, seeds: int, model: str, names: list[str], earlier: Path | None
) -> Iterator[Row]:
    """Fits as a user gets them. `ensemble` is topica's, of four runs of 1,000 sweeps."""
    split, here = scoring.split(case.documents()), Path(gt.__file__).parents[1]
    known: dict[str, Callable[..., Fit]] = {"tomotopy": _tomotopy, "ensemble": _ensemble}
    known |= {name: partial(_ours, here, own | {"model": model}) for name, own in OURS.items()}
    fitters = {name: known[name] for name in names}
    if earlier:
        fitters["earlier"] = partial(_ours, earlier, {"model": model})
    fits: dict[str, list[Fit]] = {name: [] for name in fitters}
    rows = scoring.rows(split.train)
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(rows))
        train = scoring.from_rows([rows[row] for row in order], split.train.vocabulary_size)
        for name, fit in fitters.items():
            fits[name].append(fit(case, split, train, seed))
    yield from (_row(name, own, split) for name, own in fits.items())


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--fits", default=9)
def recovery(corpus: Path, fits: int) -> None:
    """Fit ten topics to CORPUS, write 1,500 documents of 100 words from them, and fit those.

    A topic is recovered if its partner in the fit has at least 7 of its top 10 words.
    """
    found = {"default": 0, "one-chain": 0}
    for seed in range(fits):
        truth: Any
        truth, random = (
            gt.fit(gt.Corpus.read(corpus, min_count=40), 10, seed=seed, sweeps=1000),
            np.random.default_rng(seed),
        )
        chances, words = random.dirichlet(truth.alpha, 1500) @ truth.topic_word, truth.vocabulary
        texts = [[words[word] for word in random.choice(len(row), 100, p=row)] for row in chances]
        for name in found:
            overlaps = truth.compare(gt.fit(texts, 10, seed=seed, **OURS[name])).overlap
            found[name] += bool(overlaps.min() >= 0.7)
    for name, count in found.items():
        print(f"{name}: all ten topics in {count} of {fits} fits")


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("-k", default=100)
@click.option("--device", default="auto")
def chains(corpus: Path, k: int, device: str) -> None:
    """Time the search's short chains on the whole of CORPUS: one, and 32 that share launches."""
    documents, backend = gt.Corpus.read(corpus).documents(), select_backend(device)
    short = ShortChains(documents, 1, k, 0, UNSEEDED, EFFORTS["normal"].chain_sweeps)
    with backend.active():
        for count in 1, 32, 1, 32:  # the first two compile
            start = time.perf_counter()
            short.run(range(count), [None] * count, backend)
            print(f"{count} chains: {time.perf_counter() - start:.2f} s on {backend.name}")
