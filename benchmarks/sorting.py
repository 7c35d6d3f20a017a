"""How well each model sorts documents into their true categories, beside BERTopic.

A corpus has a `text` and a `label` column, and k is its number of labels. Its vectors, which both
sides get, are VECTORS/NAME.npy. A document's topic is its largest share, and documents with no
topic count as one more.
"""

import pickle
import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import gpu_topics as gt
from benchmarks.bertopic_peer import VARIANTS, Sorted, bertopic_fits
from benchmarks.tables import Row, corpus_name, print_table
from gpu_topics.analysis.choose_k import split
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.evaluation.stability import stability

OURS: dict[str, dict[str, Any]] = {
    "lda": {},
    "plain-lda": {"short_texts": "no"},
    "embeddings": {},
    "window": {"model": "window"},
    "phrase-lda": {"model": "phrase-lda"},
    "phrase-groups": {"model": "phrase-groups"},
}
METHODS = [*OURS, "bertopic"]
WARM_UP_ROWS = 4500  # UMAP compiles its neighbour search only above 4,096


@dataclass(frozen=True)
class Labelled:
    path: Path
    vector_folder: Path | None

    @cached_property
    def corpus(self) -> gt.Corpus:
        return gt.Corpus.read(self.path, text="text")

    @cached_property
    def labels(self) -> list[str]:
        return self.corpus.rows["label"].to_pylist()

    @property
    def k(self) -> int:
        return len(set(self.labels))

    @cached_property
    def vectors(self) -> NDArray[Any]:
        if self.vector_folder is None:
            raise click.UsageError("Give --vectors, or only methods that need none.")
        return np.load(self.vector_folder / f"{corpus_name(self.path)}.npy")

    def fits(self, method: str, seed: int | None) -> dict[str, Sorted]:
        if method == "bertopic":
            found = bertopic_fits(self.corpus.documents(), self.vectors, self.k, seed)
            return dict(zip(VARIANTS, found, strict=True))
        start = time.perf_counter()
        model = gt.fit(self._corpus_for(method), self.k, seed=seed or 0, **OURS[method])
        shares, seconds = model.doc_topic, time.perf_counter() - start
        topics = np.where(np.isnan(shares[:, 0]), -1, np.nan_to_num(shares).argmax(axis=1))
        words = [own.tolist() for own in model.estimate.top_words(TOP_WORDS)]
        return {method: Sorted(topics.tolist(), words, seconds)}

    def perplexity(self, method: str) -> float | None:
        """Of a tenth of the documents, from their words alone, by a fit of the others."""
        if method in ("bertopic", "phrase-groups"):
            return None
        training, held_out = split(self._corpus_for(method), 0.1, 0)
        return gt.fit(training, self.k, **OURS[method]).perplexity(held_out, embeddings="none")

    def _corpus_for(self, method: str) -> gt.Corpus:
        return self.corpus.with_embeddings(self.vectors if method == "embeddings" else None)


def _kept(folder: Path | None, name: str, make: Callable[[], Any]) -> Any:
    if folder is None:
        return make()
    if not (path := folder / f"{name}.pickle").exists():
        folder.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def _scores(data: Labelled, fits: list[Sorted]) -> Row:
    from sklearn.metrics import normalized_mutual_info_score as nmi

    documents = data.corpus.documents()
    words = [[np.array(own, np.int64) for own in fit.top_words] for fit in fits]
    return {
        "NMI": float(np.mean([nmi(data.labels, fit.topics) for fit in fits])),
        "NPMI": float(np.mean([npmi(topics, documents).mean() for topics in words])),
        "Overlap": float(np.mean(stability(words))),
        "No topic, %": 100 * float(np.mean([np.less(fit.topics, 0).mean() for fit in fits])),
    }


@click.group(help=__doc__, context_settings={"show_default": True})
def main() -> None:
    pass


def _on_corpora(function: Callable[..., None]) -> click.Command:
    path = click.Path(exists=True, path_type=Path)
    command = main.command()(function)
    command.params += [
        click.Argument(["corpora"], nargs=-1, required=True, type=path),
        click.Option(["--vectors"], type=path),
        click.Option(["-m", "methods"], multiple=True, default=METHODS, type=click.Choice(METHODS)),
    ]
    return command


@_on_corpora
@click.option("--seeds", default=3)
@click.option("--perplexity", is_flag=True, help="Also fit each model once more, to measure this.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for fits, to reuse them.")
def quality(
    corpora: list[Path],
    vectors: Path | None,
    methods: list[str],
    seeds: int,
    perplexity: bool,
    keep: Path | None,
) -> None:
    """Means over seeds. Overlap is the share of top-10 words that two seeds' topics share."""

    def rows(data: Labelled, method: str) -> Iterator[Row]:
        corpus = corpus_name(data.path)
        runs = [
            _kept(keep, f"{corpus}-{method}-{seed}", partial(data.fits, method, seed))
            for seed in range(seeds)
        ]
        more = {}
        if perplexity:
            more["Perplexity"] = _kept(keep, f"{corpus}-{method}", partial(data.perplexity, method))
        for name in runs[0]:
            scores = _scores(data, [run[name] for run in runs])
            yield {"Corpus": corpus, "k": data.k, "Method": name} | scores | more

    each = (Labelled(path, vectors) for path in corpora)
    print_table(row for data in each for method in methods for row in rows(data, method))


@_on_corpora
def speed(corpora: list[Path], vectors: Path | None, methods: list[str]) -> None:
    """Seconds from tokens and vectors to topics, once compiled. UMAP has no seed, so all cores."""

    def rows(data: Labelled, method: str) -> Iterator[Row]:
        small = Labelled(data.path, vectors)
        vars(small).update(corpus=data.corpus.between(0, WARM_UP_ROWS), labels=data.labels)
        if vectors:
            vars(small)["vectors"] = data.vectors[:WARM_UP_ROWS]
        if data.path == corpora[0]:
            small.fits(method, None)
        for name, fit in data.fits(method, None).items():
            yield {"Corpus": corpus_name(data.path), "Method": name, "Seconds": fit.seconds}

    each = (Labelled(path, vectors) for path in corpora)
    print_table(row for data in each for method in methods for row in rows(data, method))


@main.command()
@click.option("--documents", default=500_000)
@click.option("-k", default=100)
def scale(documents: int, k: int) -> None:
    """Time and peak memory for generated documents of 20 words, with vectors of 384 numbers."""
    from scipy.sparse import csr_array
    from sklearn.metrics import normalized_mutual_info_score as nmi

    random, size, length = np.random.default_rng(0), 20_000, 20
    labels, centres = random.integers(k, size=documents), random.normal(size=(k, 384))
    vectors = np.empty((documents, 384), np.float32)
    for rows in np.array_split(np.arange(documents), 100):
        vectors[rows] = centres[labels[rows]] + 3 * random.normal(size=(len(rows), 384))
    words = (random.zipf(1.3, (documents, length)) + labels[:, None] * (size // k)) % size
    cells = np.ones(words.size, np.int32), words.ravel(), np.arange(documents + 1) * length
    corpus = gt.Corpus.from_counts(csr_array(cells), [f"w{word}" for word in range(size)])
    start = time.perf_counter()
    model = gt.fit(corpus, k, embeddings=vectors)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    topics = np.concatenate([block.argmax(axis=1) for _, block in model.share_blocks()])
    beyond = (1024 * peak - vectors.nbytes) / 1e9
    row = {"Documents": documents, "k": k, "Seconds": seconds, "GB beyond the vectors": beyond}
    print_table([row | {"NMI": nmi(labels, topics)}])
