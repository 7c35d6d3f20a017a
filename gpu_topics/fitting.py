"""From a corpus and settings to a model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpu_topics.backend import Backend, select_backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus_link import CorpusLink
from gpu_topics.errors import InputError
from gpu_topics.evaluation.coherence import TOP_WORDS, npmi
from gpu_topics.kinds import find_kind
from gpu_topics.kinds.estimate import FitJob, Progress
from gpu_topics.model import Model
from gpu_topics.model_file import ModelRecord, check_model_path
from gpu_topics.new_text import READING_OPTIONS, TextInput, as_corpus
from gpu_topics.sampling.priors import check_seed, check_topic_count
from gpu_topics.seeds.given import checked_groups
from gpu_topics.seeds.groups import labels_of, renumbered
from gpu_topics.seeds.matching import matched_groups
from gpu_topics.seeds.steering import Steering
from gpu_topics.storage import PathLike


def fit(
    corpus: TextInput,
    k: int,
    model: str = "lda",
    *,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """Fit `k` topics to a `Corpus`, strings, token lists, a DataFrame, a count matrix or a `Path`.

    `options` are the model's own: for LDA, `sweeps`, `burn_in`, `lag`, `alpha` and `beta`.
    Those of `Corpus.read`, such as `text`, `vocabulary` and `stem`, say how to read the input.
    `seed_words`, such as `{"Economy": ["tax", "jobs"]}`, steer and name one topic for each group.
    With `output`, the path is checked before the fit and the model is saved after it.
    `progress(sweep, log_likelihood_or_None)` is called after each sweep.
    """
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    plan = FitPlan.checked(k, model, seed, device, threads, output, overwrite, options)
    return plan.run(as_corpus(corpus, threads=threads, **reading), progress)


@dataclass(frozen=True)
class FitPlan:
    """Settings known to be good, so that a mistake is found before any text is read."""

    k: int
    kind: str
    seed: int
    threads: int | None
    backend: Backend
    output: Path | None
    overwrite: bool
    options: dict[str, Any]

    @classmethod
    def checked(
        cls,
        k: int,
        model: str,
        seed: int,
        device: str,
        threads: int | None,
        output: PathLike | None,
        overwrite: bool,
        options: dict[str, Any],
    ) -> FitPlan:
        kind = find_kind(model)
        k, seed = check_topic_count(k), check_seed(seed)
        given = {name: value for name, value in options.items() if value is not None}
        seed_words = checked_groups(given.pop("seed_words", ()), k)
        known = [option.name for option in kind.options]
        if unknown := sorted(given.keys() - known):
            raise InputError(
                f"The {model} model has no option {unknown[0]!r}. "
                f"Leave it out; its options are {', '.join(known)}."
            )
        options = kind.model_class().check_options(k, given)
        if seed_words:
            kind.model_class().check_seedable(options)
            options["seed_words"] = seed_words
        path = None if output is None else check_model_path(output, overwrite)
        backend = select_backend(device, threads)
        return cls(k, model, seed, threads, backend, path, overwrite, options)

    def run(self, corpus: Corpus, progress: Progress | None = None) -> Model:
        model_class = find_kind(self.kind).model_class()
        model_class.check_word_order(self.kind, corpus)
        documents = corpus.documents()
        if len(documents.words) == 0:
            raise InputError(
                "No word is left to fit. Check the text column, or keep more words with "
                "--min-count 1 (min_count=1 in Python)."
            )
        link = None
        if corpus.path is not None:
            link = CorpusLink(Path(corpus.path).resolve(), corpus.fingerprint, given=True)
        elif self.output is not None:
            CorpusLink.beside(self.output, corpus).check_writable(self.overwrite)

        options = dict(self.options)
        seeds = matched_groups(options.pop("seed_words", []), corpus)
        steering = Steering.of(seeds, corpus, documents, self.k)
        job = FitJob(
            corpus, documents, self.k, self.seed, options, self.backend, progress, steering
        )
        fitted = model_class.fit_estimate(job)
        seeds = renumbered(seeds, fitted.estimate)
        record = ModelRecord(
            kind=self.kind,
            seed=self.seed,
            options=options,
            fitted_on=self.backend.name,
            cleaning=corpus.cleaning,
            vocabulary=list(corpus.vocabulary),
            word_counts=corpus.vocabulary_counts,
            document_count=len(documents),
            trace=np.array(fitted.trace, dtype=np.float64).reshape(-1, 2),
            coherence=npmi(fitted.estimate.top_words(TOP_WORDS), documents),
            topic_terms=fitted.topic_terms,
            estimate=fitted.estimate,
            labels=labels_of(seeds, self.k),
            seed_groups=seeds,
        )
        model = model_class(record, link, corpus, self.backend.name, self.threads)
        if self.output is not None:
            model.save(self.output, self.overwrite)
        return model
