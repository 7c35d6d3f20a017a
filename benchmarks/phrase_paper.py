"""The paper's table 1: phrase groups beside LDA, with word overlap and the true categories.

python -m benchmarks phrase-paper ohsumed.jsonl.gz 20ng.jsonl.gz
"""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import entropy
from scipy.stats.contingency import crosstab

import gpu_topics as gt
from benchmarks.tables import print_table

LDA_WORDS = 20  # the lengths of the paper's lists
TERMS = 30
METHODS: dict[str, dict[str, Any]] = {
    "LDA": {},
    "groups, Hamming": {"model": "phrase-groups", "grouping": "hamming"},
    "groups, cosine": {"model": "phrase-groups"},
    "phrase-LDA": {"model": "phrase-lda"},
}


def nmi(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Mutual information over the mean of the two entropies."""
    table = crosstab(first, second).count
    apart = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return float(2 * (apart - entropy(table.ravel())) / apart)


@dataclass(frozen=True)
class Study:
    corpus: gt.Corpus
    models: dict[str, gt.Model]
    seconds: dict[str, float]

    @classmethod
    def of(cls, path: str | Path, k: int = 20, **where: Any) -> "Study":
        corpus, models, seconds = gt.Corpus.read(path), {}, {}
        for name, options in METHODS.items():
            started = time.process_time()
            models[name] = gt.fit(corpus, k, **options, **where)
            seconds[name] = time.process_time() - started
        return cls(corpus, models, seconds)

    def beside_lda(self, method: str) -> pd.DataFrame:
        """Each topic's phrases, and the LDA topic that has most of their words."""
        lda = self.models["LDA"].topics(LDA_WORDS).words
        rows = []
        for phrases in self.models[method].topics(TERMS).phrases:
            words = set(" ".join(phrases).split())
            closest = max(lda, key=lambda topic: len(words.intersection(topic)))
            shared = [word for word in closest if word in words]
            rows.append((", ".join(phrases), " ".join(closest), " ".join(shared), len(shared)))
        return pd.DataFrame(rows, columns=["phrases", "LDA", "shared", "overlap"])

    def summary(self, label: str = "label") -> pd.DataFrame:
        """A document counts for its largest topic. `label` is the column of true categories."""
        categories = np.array(self.corpus.rows[label].to_pylist())
        lengths = self.corpus.documents().lengths
        used, rows = lengths > 0, []
        by_length = pd.qcut(lengths[used], 20, labels=False, duplicates="drop")
        for name, model in self.models.items():
            topics, overlap = model.doc_topic[used].argmax(axis=1), self.beside_lda(name).overlap
            rows.append(
                {
                    "method": name,
                    "NMI, categories": round(nmi(topics, categories[used]), 3),
                    "NMI, length": round(nmi(topics, by_length), 3),
                    "words shared with LDA": round(overlap.mean(), 1),
                    "topics sharing none": (overlap == 0).sum(),
                    "CPU s": round(self.seconds[name], 1),
                }
            )
        return pd.DataFrame(rows)

    def topics_with(self, *phrases: str) -> dict[str, list[str]]:
        """For each method, the phrases of the first topic that lists all of these."""
        return {
            name: next((own for own in model.topics(TERMS).phrases if set(phrases) <= set(own)), [])
            for name, model in self.models.items()
        }


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--label", default="label", show_default=True, help="The column of categories.")
@click.option("--threads", type=int)
def main(files: tuple[Path, ...], label: str, threads: int | None) -> None:
    """Fit 20 topics to each of FILES by each method, and compare them."""
    for path in files:
        print(f"{path.name}\n")
        print_table(Study.of(path, threads=threads).summary(label).to_dict("records"))
