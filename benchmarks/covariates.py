"""Fits whose priors depend on a category and a smooth trend, beside tomotopy's DMR and an STM.

Every tool is fitted to the same tokens. It then finds the shares of each test document from a
random half of its words and from its metadata, and is scored on the other half.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import gpu_topics as gt
from benchmarks import scoring
from benchmarks.contenders import Topics, token_lists
from benchmarks.generate import made_up_word
from benchmarks.tables import Row, print_table, recorded, results_option
from gpu_topics.corpus.documents import Documents
from gpu_topics.corpus.terms import Term
from gpu_topics.evaluation.perplexity import held_out_count, shuffled_distinct

DMR_SWEEPS = 1000
Fit = tuple[float, Topics, NDArray[Any]]  # seconds, topics, and the test documents' shares


@dataclass(frozen=True)
class Part:
    documents: Documents
    groups: NDArray[np.int32]
    numbers: NDArray[np.float64]
    splines: NDArray[np.float64]


def split(path: Path, category: str, smooth: str) -> tuple[Part, Part, Documents]:
    """The training part, the test documents' first halves, and those documents whole."""
    corpus, random = gt.Corpus.read(path), np.random.default_rng(0)
    documents, used = corpus.documents(), corpus.lengths() > 0
    groups = Term.of(category, corpus.rows, used).features(corpus.rows).ids[:, 0]
    curve = Term.of(f"{smooth}:smooth", corpus.rows, used)
    numbers = curve.values(corpus.rows)
    splines = curve.features_at(numbers).matrix(curve.size).toarray()
    order, rows = shuffled_distinct(documents, 0)[0], scoring.rows(documents)
    test, train = np.split(order, [held_out_count(len(order), 0.1)])
    known = np.unique(np.concatenate([rows[row] for row in train]))

    def taken(chosen: NDArray[np.int64]) -> Documents:
        kept = (random.permutation(rows[row][np.isin(rows[row], known)]) for row in chosen)
        return scoring.from_rows(
            [known.searchsorted(words).astype(np.int32) for words in kept], len(known)
        )

    test = test[taken(test).lengths > 1]
    whole = taken(test)
    parts = (taken(train), train), (whole.beginnings(whole.lengths // 2), test)
    first, second = (Part(words, groups[at], numbers[at], splines[at]) for words, at in parts)
    return first, second, whole


def ours(
    train: Part, test: Part, k: int, threads: int, seed: int, effort: str, covariates: bool
) -> Fit:
    import pandas as pd

    words = np.array([made_up_word(word) for word in range(train.documents.vocabulary_size)])

    def frame(part: Part) -> pd.DataFrame:
        texts = [" ".join(words[row]) for row in scoring.rows(part.documents)]
        return pd.DataFrame({"text": texts, "group": part.groups, "number": part.numbers})

    uncleaned: dict[str, Any] = {
        "language": "none",
        "min_count": 1,
        "min_documents": 1,
        "max_share": 1,
    }
    corpus = gt.Corpus.from_frame(frame(train), text="text", keep_repeats=True, **uncleaned)
    names = ["group", "number:smooth"] if covariates else None
    fit = partial(gt.fit, corpus, k, device="cpu", threads=threads, covariates=names)
    fit(effort="quick")  # Compiles, outside the timing.
    seconds, model = _timed(lambda: fit(effort=effort, seed=seed))
    ids = {word: str(number) for number, word in enumerate(words)}
    topics = Topics.of(model.topic_word, model.alpha, map(ids.__getitem__, model.vocabulary))
    return seconds, topics, model.transform(frame(test))


def dmr(train: Part, test: Part, k: int, threads: int, seed: int) -> Fit:
    """It takes only categories, so the trend is a step for each of as many periods as splines."""
    import tomotopy

    warnings.filterwarnings("ignore", "The training result may differ")
    steps = np.quantile(train.numbers, np.linspace(0, 1, train.splines.shape[1] + 1)[1:-1])

    def documents(part: Part) -> Iterator[tuple[list[str], str, list[str]]]:
        periods = steps.searchsorted(part.numbers)
        for words, *levels in zip(token_lists(part.documents), part.groups, periods, strict=True):
            yield words, "", [f"group {levels[0]}", f"period {levels[1]}"]

    model = tomotopy.DMRModel(k=k, seed=seed)
    for document in documents(train):
        model.add_doc(*document)
    seconds, _ = _timed(lambda: model.train(DMR_SWEEPS, threads))
    shares, _ = model.infer([model.make_doc(*each) for each in documents(test)], workers=threads)
    topic_word = [model.get_topic_word_dist(topic) for topic in range(k)]
    return seconds, Topics.of(topic_word, model.get_topic_prior(), model.used_vocabs), shares


def stm(train: Part, test: Part, k: int, threads: int, seed: int) -> Fit:
    import topica

    def design(part: Part) -> NDArray[np.float64]:
        return np.hstack([np.eye(train.groups.max() + 1)[part.groups, 1:], part.splines[:, 1:]])

    corpus = topica.Corpus.from_documents(token_lists(train.documents))
    model = topica.STM(k, seed=seed)
    seconds, _ = _timed(lambda: model.fit(corpus, prevalence=design(train), num_threads=threads))
    shares = topica.stm.transform(model, token_lists(test.documents), prevalence=design(test))
    return seconds, Topics.of(model.topic_word, np.ones(k), model.vocabulary), shares


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def measure(
    train: Part, test: Part, whole: Documents, k: int, threads: int, seeds: int
) -> Iterator[Row]:
    tools: dict[str, Callable[..., Fit]] = {
        f"{effort}, {'covariates' if covariates else 'plain LDA'}": partial(
            ours, effort=effort, covariates=covariates
        )
        for effort in ("quick", "normal")
        for covariates in (True, False)
    }
    peers = {f"tomotopy DMR, {DMR_SWEEPS:,} sweeps": dmr, "topica STM": stm}
    tools |= {name: fit for name, fit in peers.items() if find_spec(name.split()[0])}
    scored = ~whole.in_beginning(whole.lengths // 2)
    words, rows = whole.words[scored], np.repeat(np.arange(len(whole)), whole.lengths)[scored]

    def figures(fit: Callable[..., Fit], seed: int) -> tuple[float, float, float]:
        seconds, topics, shares = fit(train, test, k, threads, seed)
        chances = np.einsum("tk,kt->t", np.asarray(shares)[rows], topics.topic_word[:, words])
        alone = scoring.perplexity(topics.topic_word, 0.2, whole)
        return seconds, np.exp(-np.log(chances).mean()), alone

    for name, fit in tools.items():
        means = np.mean([figures(fit, seed) for seed in range(seeds)], axis=0).tolist()
        names = "Seconds", "Perplexity", "Of its topics alone"
        yield {"Fit": name, **dict(zip(names, means, strict=True))}


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--category", default="rating")
@click.option("--smooth", default="day", help="A column of numbers or dates.")
@click.option("-k", default=20, type=click.IntRange(2))
@click.option("--threads", default=2, type=click.IntRange(1))
@click.option("--seeds", default=3, type=click.IntRange(1))
@results_option
def main(
    corpus: Path, category: str, smooth: str, k: int, threads: int, seeds: int, results: Path | None
) -> None:
    """Time and score fits with covariates. The defaults suit stm's poliblog.

    "Of its topics alone" gives every tool the same scorer and prior, and no metadata.
    """
    rows = measure(*split(corpus, category, smooth), k, threads, seeds)
    print_table(recorded(rows, results, "covariates"))
