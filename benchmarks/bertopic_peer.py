"""BERTopic from PyPI, given our vectors and our cleaned words, with each of its clusterers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import scoring
from gpu_topics.corpus.documents import Documents

VARIANTS = "BERTopic, HDBSCAN", "BERTopic, HDBSCAN, outliers placed", "BERTopic, k-means"


@dataclass(frozen=True)
class Sorted:
    """What any tool makes of a corpus."""

    topics: list[int]  # each document's main one, or -1
    top_words: list[list[int]]
    seconds: float


class _Reduced:
    """UMAP's result, which the variants share because it takes most of their time."""

    def __init__(self, points: NDArray[Any]) -> None:
        self.points = points

    def fit(self, *_: Any, **__: Any) -> "_Reduced":
        return self

    def transform(self, *_: Any, **__: Any) -> NDArray[Any]:
        return self.points

    fit_transform = transform


def bertopic_fits(
    documents: Documents, vectors: NDArray[Any], k: int, seed: int | None
) -> Iterator[Sorted]:
    """One for each of `VARIANTS`. With a seed, UMAP runs on one thread."""
    from bertopic import BERTopic
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import CountVectorizer

    texts = [" ".join(f"w{word}" for word in row.tolist()) for row in scoring.rows(documents)]
    vectors, umap = vectors.astype(np.float32), BERTopic().umap_model
    start = time.perf_counter()
    reduced = _Reduced(umap.set_params(random_state=seed).fit_transform(vectors))
    reducing = time.perf_counter() - start

    def made(**options: Any) -> Any:
        words = CountVectorizer(token_pattern=r"w\d+")
        return BERTopic(umap_model=reduced, vectorizer_model=words, **options).fit(texts, vectors)

    def result(model: Any, topics: Any) -> Sorted:
        found = (terms for topic, terms in model.get_topics().items() if topic >= 0)
        words = [[int(word[1:]) for word, _ in terms if word] for terms in found]
        return Sorted(list(map(int, topics)), words, reducing + time.perf_counter() - start)

    start = time.perf_counter()
    model = made(nr_topics=k + 1)  # of which the outliers are one
    yield result(model, topics := model.topics_)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    yield result(model, topics)
    start = time.perf_counter()
    model = made(hdbscan_model=KMeans(k, random_state=seed))
    yield result(model, model.topics_)
