"""The prior itself: a document leans towards the topics of the clusters that it is near."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.terms import Features
from gpu_topics.embeddings.vectors import Maker, required
from gpu_topics.errors import InputError
from gpu_topics.messages import printable
from gpu_topics.sampling.document_prior import Arrays, DocumentPrior, Floats
from gpu_topics.sampling.neighbours.guide import (
    MOST_WEIGHT,
    UNUSED,
    Guide,
    Sample,
    Vectors,
    no_features,
)
from gpu_topics.sampling.priors import MOST_PRIOR

MOST_TOPICS = 1024  # the table has a row and a column for each


@dataclass(frozen=True, eq=False, kw_only=True)
class NeighbourPrior(DocumentPrior):
    """Its features are clusters, and `table` gives each cluster's topics.

    With a `guide`, they come from any document's embedding. Without one, they came from the
    training documents' own words, and new documents have none.
    """

    kind = "neighbours"
    strength: float  # the tokens that a document's features are worth
    guide: Guide | None = None
    maker: Maker | None = None

    def features_of(self, corpus: Corpus, backend: Backend) -> Features:
        if self.guide is None or (vectors := self._vectors(corpus)) is None:
            return no_features(len(corpus), len(self.table))
        return self.guide.features(vectors, len(corpus), self.strength, backend)

    def stands_in(self) -> NDArray[np.bool_] | np.bool_:
        if self.guide is None or self.features is None:
            return np.False_
        return self.features.weights.any(axis=1)

    def with_clusters(self, corpus: Corpus, shares: Floats, backend: Backend) -> Self:
        """With a new topic and a cluster for each column of `shares`, which are `corpus`'s rows'.

        The guide is fitted again, so the corpus must hold the old clusters' documents too.
        """
        from scipy import sparse

        shares, old = np.nan_to_num(shares), len(self.table)
        table = sparse.block_diag([self.table, np.eye(shares.shape[1])]).toarray()
        grown, features = replace(self, table=table), self.features
        if features is not None:
            room = no_features(0, len(table)).ids.shape[1] - features.ids.shape[1]
            padded = (np.pad(part, ((0, 0), (0, room))) for part in vars(features).values())
            grown = grown.on(Features(*padded))
        if self.guide is None:
            return grown
        known, vectors = self.features_of(corpus, backend), self._vectors(corpus)
        if vectors is None or not len(rows := np.flatnonzero(known.weights.any(axis=1))):
            raise InputError("New topics need the embeddings of the model's documents.")
        sample = Sample.of(vectors, rows, corpus.documents())
        new = shares[sample.rows]
        rest = sparse.diags_array((1 - new.sum(axis=1)).clip(0) / self.strength)
        mixes = sparse.hstack([rest @ known[sample.rows].matrix(old), sparse.csr_array(new)], "csr")
        return replace(grown, guide=Guide.fitted(sample, mixes.argmax(axis=1), mixes))

    def sentences(self) -> list[str]:
        source = "its words’ topics in the short chains"
        if self.guide:
            source = f"its embedding{f' by {printable(self.maker.name)}' if self.maker else ''}"
        return [
            f"To each document’s prior, {self.strength:.3g} was added for the topics of the "
            f"clusters nearest to it, judged by {source}."
        ]

    def own_fields(self) -> tuple[dict[str, Any], Arrays]:
        values = {"strength": self.strength, "maker": self.maker and asdict(self.maker)}
        guide = vars(self.guide) if self.guide else {}
        return values, {f"guide_{name}": array for name, array in guide.items()}

    @classmethod
    def checked_fields(
        cls, values: Mapping[str, Any], arrays: Arrays, table: Floats
    ) -> dict[str, Any]:
        strength, guide = float(values["strength"]), None
        sound = 0 < strength <= MOST_PRIOR and "ids" in arrays
        if "guide_weights" in arrays:
            guide = Guide(weights := arrays["guide_weights"], bias := arrays["guide_bias"])
            sound &= (
                weights.dtype == bias.dtype == np.float64
                and weights.shape[1:] == bias.shape == (len(table),)
                and len(weights) > 1
                and bool((abs(weights) <= MOST_WEIGHT).all() and (abs(bias) <= -UNUSED).all())
            )
        if not sound:
            raise InputError("its clusters do not match their table")
        return {"strength": strength, "guide": guide, "maker": Maker.restore(values["maker"])}

    def _vectors(self, corpus: Corpus) -> Vectors | None:
        assert self.guide is not None
        found = required(corpus.embeddings, len(self.guide.weights), self.maker)
        return vectors_of(corpus) if found.dimension else None


def vectors_of(corpus: Corpus) -> Vectors:
    """Its embeddings, of which an excluded row has none."""
    assert corpus.embeddings is not None
    vectors, excluded = corpus.embeddings.vectors, corpus.excluded

    def taken(rows: NDArray[np.int64]) -> NDArray[np.float16]:
        block = vectors[rows]
        block[excluded[rows]] = 0
        return block

    return taken
