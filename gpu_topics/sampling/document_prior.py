"""A topic prior of each document's own, held as a few features a document and a small table."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.terms import Features
from gpu_topics.errors import InputError
from gpu_topics.sampling.priors import LEAST_PRIOR, MOST_PRIOR

Floats = NDArray[np.float64]
Arrays = dict[str, NDArray[Any]]
MOST_ENTRIES = 256  # of a document's features
STORED = "own_prior"  # begins the names of its arrays
# The only classes that a file can name.
_KINDS = {
    "plain": f"{__name__}:DocumentPrior",
    "covariates": "gpu_topics.sampling.covariates:CovariatePrior",
    "neighbours": "gpu_topics.sampling.neighbours.prior:NeighbourPrior",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentPrior:
    """A document's prior is `alpha + sum(weights * table[ids])`, or `alpha * exp(that sum)`.

    A subclass knows where features come from. A chain that has this prior leaves alpha as it is,
    unless the prior is `learned`.
    """

    kind: ClassVar[str] = "plain"
    exponential: ClassVar[bool] = False
    private: ClassVar[bool] = False  # its features are metadata, which no model file may hold
    table: Floats  # features x k
    features: Features | None = None  # of the documents at hand
    learned: bool = False  # by `learn`, in burn-in; not stored

    def features_of(self, corpus: Corpus, backend: Backend) -> Features | None:
        """For any documents; None leaves them the shared alpha."""
        return None

    def learn(
        self, alpha: Floats, counts: NDArray[Any], steps: int, free_alpha: bool
    ) -> tuple[Floats, Self]:
        """Steps towards the likeliest alpha and table for these documents' topic counts."""
        raise NotImplementedError

    def sentences(self) -> list[str]:
        """For a paper's methods."""
        return []

    def missing(self, corpus: Corpus) -> list[str]:
        """Notes on rows that lack what their priors depend on."""
        return []

    def stands_in(self) -> NDArray[np.bool_] | np.bool_:
        """For each document, whether its prior alone gives it shares when it has no words."""
        return np.False_

    def on(self, features: Features | None) -> Self:
        return replace(self, features=features)

    def __getitem__(self, rows: slice | NDArray[np.integer]) -> Self:
        return self if self.features is None else self.on(self.features[rows])

    def alphas(self, alpha: Floats) -> Floats:
        """A row for each document, so take a run of them first."""
        if self.features is None:
            return alpha
        sums = self.features.matrix(len(self.table)) @ self.table
        if not self.exponential:
            return alpha + sums
        return LEAST_PRIOR + np.exp(np.minimum(sums + np.log(alpha), np.log(MOST_PRIOR)))

    def taken(self, columns: NDArray[np.int64], fractions: Any = 1.0) -> Self:
        """With `fractions[i]` of topic `columns[i]` as topic `i`. Alpha is to be shared alike."""
        return replace(self, table=self.table[:, columns] * (1 if self.exponential else fractions))

    def regrouped(self, groups: NDArray[np.int64], k: int, alpha: Floats) -> Self:
        """With topic `i` added into topic `groups[i]`; roughly, if exponential in several terms."""
        members = np.equal.outer(groups, np.arange(k)).astype(np.float64)
        if not self.exponential:
            return replace(self, table=self.table @ members)
        members *= alpha[:, None]
        sums = np.exp(self.table) @ members + LEAST_PRIOR
        return replace(self, table=np.log(sums / (members.sum(axis=0) + LEAST_PRIOR)))

    def own_fields(self) -> tuple[dict[str, Any], Arrays]:
        """What a subclass adds, as JSON values and arrays."""
        return {}, {}

    @classmethod
    def checked_fields(
        cls, values: Mapping[str, Any], arrays: Arrays, table: Floats
    ) -> dict[str, Any]:
        """The subclass's keywords, from what `own_fields` gave."""
        return {}

    def stored(self) -> Arrays:
        values, arrays = self.own_fields()
        header = json.dumps(values | {"kind": self.kind}).encode()
        arrays = arrays | {"header": np.frombuffer(header, np.uint8), "table": self.table}
        if self.features is not None and not self.private:
            arrays |= vars(self.features)
        return {f"{STORED}_{name}": array for name, array in arrays.items()}


def restore_prior(stored: Any, k: int, rows: int) -> DocumentPrior | None:
    """Check and rebuild what `DocumentPrior.stored` put among these arrays, if anything."""
    names = [name for name in stored if name.startswith(STORED)]
    if not (arrays := {name[len(STORED) + 1 :]: np.array(stored[name]) for name in names}):
        return None
    values, table = json.loads(arrays["header"].tobytes()), arrays["table"]
    module, name = _KINDS[values["kind"]].split(":")
    kind = getattr(import_module(module), name)
    low, high = np.log([LEAST_PRIOR, MOST_PRIOR]) if kind.exponential else (0, MOST_PRIOR)
    sound: Any = (table.dtype, table.shape[1:]) == (np.float64, (k,)) and len(table) > 0
    sound = sound and ((table >= low) & (table <= high)).all()
    features = Features(arrays["ids"], arrays["weights"]) if "ids" in arrays else None
    if sound and features is not None:
        ids, weights = features.ids, features.weights
        sound = (
            (ids.dtype, weights.dtype, ids.shape) == (np.int32, np.float32, weights.shape)
            and (ids.ndim, len(ids)) == (2, rows)
            and 0 < ids.shape[1] <= MOST_ENTRIES
            and ((ids >= 0) & (ids < len(table)) & (weights >= 0) & (weights <= MOST_PRIOR)).all()
        )
    if not sound:
        raise InputError("its documents' priors do not match its topics and rows")
    return kind(table=table, features=features, **kind.checked_fields(values, arrays, table))
