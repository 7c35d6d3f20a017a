"""Fits several numbers of topics and scores them on one held-out split."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gpu_topics import defaults
from gpu_topics.analysis.k_plot import write_plot
from gpu_topics.analysis.k_recommendation import MEASURES, recommend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import READING_OPTIONS, TextInput, as_corpus, take
from gpu_topics.embeddings.vectors import NONE
from gpu_topics.errors import InputError, whole_number
from gpu_topics.evaluation import stability
from gpu_topics.evaluation.perplexity import held_out_count, shuffled_distinct
from gpu_topics.models.base import Model
from gpu_topics.models.fit import FitPlan
from gpu_topics.models.registry import find_model
from gpu_topics.sampling.effort import searches
from gpu_topics.sampling.priors import check_topic_count
from gpu_topics.storage import PathLike

MAX_VALUES = 100  # of k, and of seeds
_FEW_HELD_OUT = 20

# Wraps each fit, and gives the plan to run.
Watcher = Callable[[FitPlan], AbstractContextManager[FitPlan]]


def choose_k(
    corpus: TextInput,
    k: Iterable[int] = defaults.COMPARED_K,
    model: str = defaults.MODEL,
    *,
    seeds: int | None = None,
    seed: int = defaults.SEED,
    held_out: float = defaults.HELD_OUT,
    device: str = defaults.DEVICE,
    threads: int | None = None,
    **options: Any,
) -> KChoice:
    """Compare numbers of topics on the same held-out documents, and recommend one.

    Args:
        corpus: The documents, in any form that `fit` takes.
        k: The numbers of topics to compare.
        model: As for `fit`.
        seeds: How many fits to make for each k. One is enough where a fit searches, since it
            then measures its own stability; else there are three.
        seed: The first fit's seed, from which the others count up.
        held_out: The share of the distinct documents to set aside, at most 0.5.
        device: As for `fit`.
        threads: As for `fit`.
        **options: The reading, cleaning and model keywords of `fit`.

    Examples:
        >>> choice = gt.choose_k(corpus, k=[2, 3], seeds=2, sweeps=100)
        >>> choice.k, choice.reason, choice.table
    """
    reading = take(options, READING_OPTIONS)
    options |= {"model": model, "device": device, "threads": threads}
    plan = Comparison.checked(k=k, seeds=seeds, seed=seed, held_out=held_out, **options)
    return plan.run(plan.plans[0][0].embedded(as_corpus(corpus, threads=threads, **reading)))


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """`runs` has a row for each fit, and `table` the means and deviations for each k."""

    k: int
    reason: str
    notes: list[str]
    table: pd.DataFrame
    runs: pd.DataFrame
    training_documents: int
    held_out_documents: int
    unigram_perplexity: float | None

    def plot(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the measures against k as a self-contained SVG file."""
        write_plot(path, self.runs, self.k, self.reason, overwrite)

    def __repr__(self) -> str:
        table = self.table[["k", *MEASURES]].to_string(index=False)
        return "\n".join([table, self.reason, *self.notes])


@dataclass(frozen=True)
class Comparison:
    """Settings known to be good: for each k, a plan for each seed."""

    plans: list[list[FitPlan]]
    held_out: float

    @classmethod
    def checked(
        cls, *, k: Iterable[int], seeds: int | None, seed: int, held_out: float, **options: Any
    ) -> Comparison:
        if single := take(options, ["output", "overwrite", "checkpoint_every", "resume"]):
            raise InputError(f"choose_k saves no model, so leave out {min(single)}.")
        listed = isinstance(k, Iterable) and not isinstance(k, str)
        counts = sorted(set(map(check_topic_count, k))) if listed else []
        if not 2 <= len(counts) <= MAX_VALUES:
            raise InputError(
                f"Give from 2 to {MAX_VALUES} numbers of topics to compare, as in -k 10,20,40 "
                "(k=[10, 20, 40] in Python)."
            )
        largest = FitPlan.checked(k=counts[-1], seed=seed, **options)
        if seeds is None:
            seeds = 1 if searches(largest.options, largest.k) else defaults.COMPARED_SEEDS
        seeds = whole_number("seeds", seeds, 1, MAX_VALUES)
        if not isinstance(held_out, Real) or not 0 < held_out <= 0.5:
            raise InputError(f"held_out is a share above 0 and at most 0.5, not {held_out!r}.")
        plans = [
            [FitPlan.checked(k=count, seed=seed + step, **options) for step in range(seeds)]
            for count in counts
        ]
        if not find_model(plans[0][0].kind).model_class().is_sampled:  # seeds change nothing
            plans = [each[:1] for each in plans]
        return cls(plans, float(held_out))

    def run(self, corpus: Corpus, watcher: Watcher = nullcontext) -> KChoice:
        training, held_out = split(corpus, self.held_out, self.plans[0][0].seed)
        rows: list[dict[str, Any]] = []
        unsettled = []
        for plans in self.plans:
            scores, top_words = [], []
            for plan in plans:
                with watcher(plan) as watched:
                    model = watched.run(training)
                top_words.append(model.estimate.top_words(stability.STABILITY_WORDS))
                scores.append(_scores(model, held_out))
                unsettled += model.notes()
                del model  # before the next fit needs its memory
            if len(plans) > 1:  # what seeds show is better than each fit's estimate of it
                for score, stable in zip(scores, stability.stability(top_words), strict=True):
                    score["stability"] = stable
            rows += scores
        runs = pd.DataFrame(rows)
        baseline = runs.pop("unigram").iloc[0]
        baseline = None if np.isnan(baseline) else float(baseline)
        by_k = runs.groupby("k")[list(MEASURES)]
        table = by_k.mean().join(by_k.std().add_suffix("_sd")).reset_index()
        if len(self.plans[0]) == 2:
            table["stability_sd"] = np.nan  # two seeds are one comparison
        k, reason, notes = recommend(table, baseline)
        if baseline and len(held_out) < _FEW_HELD_OUT:
            notes.append(f"Perplexity rests on few held-out documents: {len(held_out)}.")
        notes += [
            f"In {unsettled.count(text)} of {len(runs)} fits: {text}"
            for text in dict.fromkeys(unsettled)
        ]
        return KChoice(k, reason, notes, table, runs, len(training), len(held_out), baseline)


def split(corpus: Corpus, share: float, seed: int) -> tuple[Corpus, Corpus]:
    """Training documents with their copies, as a real fit has them; held-out ones once each."""
    rows, places = shuffled_distinct(corpus.documents(), seed)
    if len(rows) < 2:
        raise InputError(
            "Comparing needs at least two different documents with words, so that one can be held "
            "out. Check the text column, or cut long texts into several rows."
        )
    count = held_out_count(len(rows), share)
    training = corpus.subset(places >= count, with_text=False)
    return training, corpus.subset(rows[:count], with_text=False)


def _scores(model: Model, held_out: Corpus) -> dict[str, Any]:
    if held_out.embeddings:  # which have seen the words that are scored
        held_out = held_out.with_embeddings(NONE)
    score = model.score(held_out) if model.is_sampled else None
    return {
        "k": model.k,
        "seed": model.seed,
        "unigram": score.unigram_perplexity if score else np.nan,
        "perplexity": score.perplexity if score else np.nan,
        "coherence": float(model.coherence.mean()),
        "diversity": stability.diversity(model.estimate.top_words(stability.DIVERSITY_WORDS)),
        "stability": float(model.stability.mean()) if model.is_sampled else np.nan,
    }
