"""Whether differences between groups come out at their true size, and whether intervals hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

import gpu_topics as gt
from benchmarks.generate import made_up_word
from benchmarks.tables import Row, corpus_name, print_table, recorded, results_option

Floats = NDArray[np.float64]
K = 8
DOCUMENTS = {10: 5000, 30: 2000, 150: 600}  # by their length
SMALLER_GROUP, LENGTH_RATIO = 0.3, 1.6  # the smaller group has the longer documents
OVERALL = np.array([0.16, 0.14, 0.1, 0.12, 0.16, 0.13, 0.11, 0.08])
DIFFERENCE = np.array([0.1, -0.1, 0.05, -0.05, 0, 0, 0, 0])
MEANS = OVERALL + np.outer([-0.5, 0.5], DIFFERENCE)
# The Dirichlet parameter of a topic's words; how far Zipf's law holds; the sum of alpha.
FAMILIES = {
    "distinct": (0.05, 0, 2.5),
    "overlapping": (0.2, 0, 3.0),
    "zipf": (0.1, 1, 1.0),
}
WORDS = 800
STM_DRAWS = 25


@dataclass(frozen=True)
class Planted:
    frame: pd.DataFrame
    topics: pd.DataFrame  # a column for each word

    def order(self, topic_word: Any, vocabulary: Any) -> NDArray[np.int64]:
        """The fitted topic that stands for each planted one."""
        likeness = np.sqrt(self.topics[list(vocabulary)].to_numpy()) @ np.sqrt(topic_word).T
        return linear_sum_assignment(likeness, maximize=True)[1]


def planted(family: str, length: int, seed: int) -> Planted:
    random, (sparsity, zipf, total) = np.random.default_rng([length, seed]), FAMILIES[family]
    phi = random.gamma(sparsity, size=(K, WORDS)) / (np.arange(WORDS) + 20) ** zipf
    phi /= phi.sum(axis=1, keepdims=True)
    groups = (random.random(DOCUMENTS[length]) < SMALLER_GROUP).astype(int)
    lengths = LENGTH_RATIO**groups
    lengths = random.poisson(length * lengths / lengths.mean()).clip(2)
    theta = np.array([random.dirichlet(total * MEANS[group]) for group in groups])
    words = np.array([made_up_word(word) for word in range(WORDS)])
    counts = random.multinomial(lengths, theta @ phi)
    texts = [" ".join(random.permutation(words.repeat(row))) for row in counts]
    return Planted(pd.DataFrame({"text": texts, "group": groups}), pd.DataFrame(phi, columns=words))


def ours(corpus: Planted, threads: int, **options: Any) -> dict[str, Floats]:
    """For each method, the estimates and their intervals' two ends, by planted topic."""
    model = gt.fit(corpus.frame, K, text="text", device="cpu", threads=threads, **options)
    order = corpus.order(model.topic_word, model.vocabulary)
    effects = model.effects("group")[["estimate", "low", "high"]].to_numpy()
    shares = model.shares("group")[["share", "low", "high"]].to_numpy().reshape(2, K, 3)
    plain = pd.DataFrame(model.doc_topic).groupby(corpus.frame.group)
    middle, margin = np.diff(plain.mean(), axis=0)[0], 1.96 * np.hypot(*plain.sem().to_numpy())
    return {
        "effects": effects[order].T,
        "document_mean": np.array([middle, middle - margin, middle + margin])[:, order],
        "shares": shares[:, order].transpose(2, 0, 1),
    }


def stm(corpus: Planted, threads: int) -> dict[str, Floats]:
    import topica

    documents = topica.Corpus.from_documents([text.split() for text in corpus.frame.text])
    model, design = topica.STM(K), corpus.frame[["group"]].to_numpy(float)
    model.fit(documents, prevalence=design, num_threads=threads)
    found = topica.estimate_effect(model, design, corpus=documents, nsims=STM_DRAWS)
    figures = np.array([[each.coef[1], each.ci_low[1], each.ci_high[1]] for each in found])
    return {"topica STM": figures[corpus.order(model.topic_word, model.vocabulary)].T}


def scored(results: Floats) -> Row:
    """From the estimates and intervals of several corpora."""
    estimate, low, high = np.moveaxis(results, 1, 0)
    truth = DIFFERENCE if estimate.ndim == 2 else MEANS
    held, differs = (low <= truth) & (truth <= high), DIFFERENCE != 0
    differences = estimate if estimate.ndim == 2 else estimate[:, 1] - estimate[:, 0]
    return {
        "corpora": len(results),
        "size": float((differences @ DIFFERENCE).mean() / (DIFFERENCE @ DIFFERENCE)),
        "covered, differing": float(held[..., differs].mean()),
        "covered, equal": float(held[..., ~differs].mean()),
        "width": float((high - low).mean()),
        # That of an interval which knew the method's true error for each topic.
        "width needed": float(2 * 1.96 * np.sqrt(((estimate - truth) ** 2).mean(axis=0)).mean()),
    }


@click.group(help=__doc__, context_settings={"show_default": True})
def main() -> None:
    pass


@main.command("planted")
@click.option(
    "--family", "families", type=click.Choice(FAMILIES), multiple=True, default=list(FAMILIES)
)
@click.option(
    "--length", "lengths", type=click.Choice(DOCUMENTS), multiple=True, default=list(DOCUMENTS)
)
@click.option("--corpora", type=click.IntRange(0), default=20)
@click.option("--peer-corpora", type=click.IntRange(0), default=20, help="For topica's STM.")
@click.option("--covariates", is_flag=True, help="Tell our fit of the groups.")
@click.option("--threads", type=click.IntRange(1), default=1)
@results_option
def of_planted(
    families: list[str],
    lengths: list[int],
    corpora: int,
    peer_corpora: int,
    covariates: bool,
    threads: int,
    results: Path | None,
) -> None:
    """Two groups of unequal size and length, in which four of eight planted topics differ."""
    tools: list[tuple[Callable[..., dict[str, Floats]], int]] = [
        (partial(ours, covariates=["group"] if covariates else None), corpora),
        (stm, peer_corpora),
    ]

    def rows() -> Iterator[Row]:
        for family in families:
            for length in lengths:
                for tool, count in tools:
                    runs = [tool(planted(family, length, seed), threads) for seed in range(count)]
                    for method in runs[0] if runs else ():
                        figures = scored(np.array([run[method] for run in runs]))
                        yield {"topics": family, "words": length, "method": method} | figures

    print_table(recorded(rows(), results, "differences"))


@main.command()
@click.argument("model_file", type=click.Path(exists=True, path_type=Path))
@click.argument("column")
@click.option("--cluster", help="Shuffle these units whole, and cluster the errors by them.")
@click.option("--shuffles", type=click.IntRange(1), default=200)
@results_option
def shuffled(
    model_file: Path, column: str, cluster: str | None, shuffles: int, results: Path | None
) -> None:
    """How often a shuffled column of real text gets a p-value below 0.05."""
    model, random = gt.load(model_file), np.random.default_rng(0)
    rows = model.corpus.rows.to_pandas()
    units = np.unique(rows[cluster] if cluster else rows.index, return_inverse=True)[1]
    values = rows[column.split(":")[0]].groupby(units).first().to_numpy()
    tests = []
    for _ in range(shuffles):
        series = pd.Series(random.permutation(values)[units], name=column)
        tests.append(model.effects(series, cluster=cluster).dropna(subset="p_value"))
    found = pd.concat(tests, keys=range(shuffles), names=["shuffle"])
    row = {
        "model": corpus_name(model_file),
        "column": column,
        "cluster": cluster,
        "p below 0.05": float((found.p_value < 0.05).mean()),
        "any q below 0.05": float(
            (found.q_value < 0.05)
            .groupby([found.index.get_level_values(0), found.level])
            .any()
            .mean()
        ),
    }
    print_table(recorded([row], results, "differences, shuffled"))
