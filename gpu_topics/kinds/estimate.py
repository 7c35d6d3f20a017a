"""What a kind of model is given to fit, and what it must hand back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_topics.sampling.site import Site
from gpu_topics.seeds.steering import UNSEEDED, Steering

if TYPE_CHECKING:
    from gpu_topics.backend import Backend
    from gpu_topics.corpus import Corpus
    from gpu_topics.documents import Documents
    from gpu_topics.sampling.checkpoints import Checkpoints

# Called after each sweep with its number and the latest log likelihood per token, if any.
Progress = Callable[[int, float | None], None]

# The longest list of words, phrases or pairs that a model keeps ready for each topic.
STORED_TERMS = 30


class Estimate(Protocol):
    """The fitted numbers of a model, on no device, with topics numbered by falling share."""

    @property
    def k(self) -> int: ...

    @property
    def vocabulary_size(self) -> int: ...

    @property
    def shares(self) -> NDArray[np.float64]: ...

    @property
    def origins(self) -> Sequence[int]:
        """The number that each topic had during the fit. It is not stored."""

    def topic_word(self) -> NDArray[np.float64]: ...

    def top_words(self, n: int) -> Sequence[NDArray[np.integer]]:
        """Each topic's likeliest word ids; fewer than `n` for a nearly empty topic."""

    def top_probabilities(self, n: int) -> Sequence[NDArray[np.float64]]:
        """The cells of `topic_word` for `top_words(n)`, without the memory for the whole."""

    def doc_topic(self, first: int = 0, last: int | None = None) -> NDArray[np.float64]:
        """Shares of the training documents, NaN for empty ones."""

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A JSON header and arrays, from which the kind's `restore_estimate` rebuilds this."""


class SampledEstimate(Estimate, Protocol):
    """An estimate that gives probabilities to new text."""

    @property
    def alpha(self) -> NDArray[np.float64]: ...

    @property
    def beta(self) -> float: ...

    def infer(self, documents: Documents, backend: Backend, seed: int) -> NDArray[np.float64]: ...

    def score(self, documents: Documents, backend: Backend, seed: int) -> tuple[float, int]:
        """The log probability of each document's second half given its first, and its words."""

    def next_word(
        self, documents: Documents, backend: Backend, seed: int
    ) -> NDArray[np.float64]: ...


@dataclass(frozen=True)
class FitJob:
    corpus: Corpus
    documents: Documents
    k: int
    seed: int
    options: dict[str, Any]  # as returned by the kind's `check_options`
    backend: Backend
    progress: Progress | None
    steering: Steering = UNSEEDED
    site: Site = Site()
    checkpoints: Checkpoints | None = None


@dataclass(frozen=True)
class Fitted:
    estimate: Estimate
    trace: Sequence[tuple[int, float]] = ()
    # Further columns of `Model.topics()`: for each name, up to STORED_TERMS terms for each topic.
    topic_terms: dict[str, list[list[str]]] = field(default_factory=dict)
