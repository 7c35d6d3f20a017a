"""Fits every model to planted topics, on a GPU beside the CPU, to show that both work."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus import Corpus
from gpu_topics.evaluation.stability import STABILITY_WORDS, paired
from gpu_topics.models.fit import fit
from gpu_topics.models.registry import MODELS

K, WORDS, LENGTH = 12, 2000, 100
CPU_DOCUMENTS = 1000
GPU_DOCUMENTS = 30_000  # with many fewer, a GPU would spend its time starting kernels
NEW_DOCUMENTS = 400
SCHEDULE: dict[str, Any] = {"chains": 12, "sweeps": 40}
WARM_UP: dict[str, Any] = {"chains": 2, "sweeps": 10, "effort": "quick"}
FITS: dict[str, dict[str, Any]] = {kind: {"model": kind} for kind in MODELS} | {
    # These two run kernels, and parts of kernels, that the others do not.
    "lda, short texts": {"short_texts": "yes"},
    "lda, many topics": {"k": 520, "chains": 1},
}
MAIN_SHARE = 0.7  # of a document's word pairs; its second topic has the rest
LEAST_FOUND = 0.75  # phrase groups may join two topics, and then find about 0.85
# Other rounding soon makes two chains differ as two seeds do. These are twice that or more.
LARGEST_GAPS = {"topics": 0.06, "shares": 0.04, "perplexity": 0.01}


@dataclass(frozen=True)
class PlantedText:
    """Documents of two topics each. Half of their word pairs are a topic's fixed phrases."""

    corpus: Corpus
    new: Corpus
    top_words: NDArray[np.int64]  # a word's name is "w" and its number
    main_topics: NDArray[np.int64]  # of the new documents

    @classmethod
    def of(cls, documents: int) -> "PlantedText":
        random, rows = np.random.default_rng(0), NEW_DOCUMENTS + documents
        ranked = np.array([random.permutation(WORDS) for _ in range(K)])
        weights, shape = (np.arange(WORDS) + 3.0) ** -1.7, (rows, LENGTH // 2)
        first, second = random.choice(WORDS, (2, *shape), p=weights / weights.sum())
        second = np.where(random.random(shape) < 0.5, first ^ 1, second)
        main, other = random.integers(K, size=(2, rows, 1))
        topics = np.where(random.random(shape) < MAIN_SHARE, main, other)
        words = ranked[topics[..., None], np.stack([first, second], axis=-1)].reshape(rows, -1)
        tokens = np.array([f"w{word}" for word in range(WORDS)], object)[words]
        new, corpus = (Corpus.from_tokens(p.tolist()) for p in np.split(tokens, [NEW_DOCUMENTS]))
        return cls(corpus, new, ranked[:, :STABILITY_WORDS], main[:NEW_DOCUMENTS, 0])


@dataclass(frozen=True)
class Trial:
    """One fit, with its topics in the planted order. Surplus ones are added to the nearest."""

    seconds: float
    found: float  # the share of the planted top words or main topics, whichever is less
    topic_word: NDArray[np.float64]
    shares: NDArray[np.float64]  # of the new documents
    perplexity: float | None

    @classmethod
    def of(cls, name: str, text: PlantedText, device: str, threads: int | None) -> "Trial":
        options: dict[str, Any] = {"k": K, "device": device, "threads": threads} | FITS[name]
        fit(text.new, **WARM_UP | options)  # compiles the kernels
        start = time.perf_counter()
        model = fit(text.corpus, **SCHEDULE | options)
        seconds = time.perf_counter() - start
        numbers = np.array([int(word[1:]) for word in model.vocabulary])
        is_top = np.array([np.isin(numbers, top) for top in text.top_words])
        groups = (is_top @ model.topic_word.T).argmax(axis=0) if model.k > K else np.arange(K)
        topics = model.estimate.regrouped(groups, K)
        words = [numbers[top] for top in topics.top_words(STABILITY_WORDS)]
        _, order, overlaps = paired(list(text.top_words), words)
        shares = model.transform(text.new) @ np.eye(K)[groups][:, order]
        found = min(overlaps.mean(), np.mean(shares.argmax(axis=1) == text.main_topics))
        perplexity = model.perplexity(text.new) if model.is_sampled else None
        return cls(seconds, float(found), topics.topic_word()[order], shares, perplexity)

    def gaps(self, other: "Trial") -> dict[str, float]:
        """The probability that differs in a topic and in a document, and the ratio less 1."""
        gaps = {
            "topics": float(np.abs(self.topic_word - other.topic_word).sum(axis=1).mean() / 2),
            "shares": float(np.abs(self.shares - other.shares).sum(axis=1).mean() / 2),
        }
        if self.perplexity is not None and other.perplexity is not None:
            gaps["perplexity"] = abs(other.perplexity / self.perplexity - 1)
        return gaps


@dataclass
class ModelCheck:
    """`seconds` and `found` are by device. The model passes if it has no `problems`."""

    model: str
    seconds: dict[str, float] = field(default_factory=dict)
    found: dict[str, float] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    speed_ratio: float | None = None
    problems: list[str] = field(default_factory=list)


def check_models(gpu: str | None, threads: int | None) -> Iterator[ModelCheck]:
    """Each of `FITS` on the CPU, and on the device `gpu` unless that is None."""
    text = PlantedText.of(GPU_DOCUMENTS if gpu else CPU_DOCUMENTS)
    for name in FITS:
        check, trials = ModelCheck(name), []
        for device in ["cpu", gpu] if gpu else ["cpu"]:
            try:
                trial = Trial.of(name, text, device, threads)
            except Exception as error:  # a broken driver can raise anything
                check.problems.append(f"On {device} it ended with {error!r}.")
                continue
            trials.append(trial)
            check.seconds[device], check.found[device] = trial.seconds, trial.found
            if trial.found < LEAST_FOUND:
                check.problems.append(
                    f"On {device} it found {trial.found:.0%} of what was planted, "
                    f"and should find {LEAST_FOUND:.0%}."
                )
        if len(trials) == 2:
            check.gaps = trials[0].gaps(trials[1])
            check.speed_ratio = trials[0].seconds / trials[1].seconds
        check.problems += [
            f"The devices differ in {what} by {gap:.1%}, and rounding explains "
            f"{LARGEST_GAPS[what]:.1%} at most."
            for what, gap in check.gaps.items()
            if not gap <= LARGEST_GAPS[what]  # nor may it be NaN
        ]
        yield check
