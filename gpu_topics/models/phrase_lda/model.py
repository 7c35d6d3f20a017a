"""Phrase-LDA as users meet it: its options, its fit, and the phrases that it keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.corpus.inputs import NewText
from gpu_topics.errors import InputError
from gpu_topics.models.base import FitJob, Fitted
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import LdaSearch
from gpu_topics.models.phrase_lda.sampler import PhraseLdaInference, PhraseLdaSampler
from gpu_topics.models.sampled import SampledModel
from gpu_topics.phrases.graph import PhraseGraph
from gpu_topics.phrases.lexicon import Lexicon, check_mining_options, model_graph
from gpu_topics.phrases.segmenting import PhrasedDocuments, Segmenter
from gpu_topics.phrases.shareable import Shareable
from gpu_topics.phrases.stream import Stream
from gpu_topics.sampling.topic_counts import Stored, TopicCounts


@dataclass(frozen=True, eq=False, kw_only=True)
class PhraseLdaEstimate(TopicCounts):
    lexicon: Lexicon  # the phrases to look for in new text

    def stored(self) -> Stored:
        (header, arrays), (own_header, own_arrays) = super().stored(), self.lexicon.stored()
        return header | own_header, arrays | own_arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        return cls(**vars(super().restore(header, arrays)), lexicon=Lexicon.restore(header, arrays))


class PhraseLdaModel(SampledModel):
    """Perplexity and `next_word` go word by word, since a phrase could give a scored word away."""

    title = "Phrase LDA"
    method = (
        "phrase LDA, which joins words into significant phrases and gives each phrase one topic"
    )
    needs_word_order = True
    estimate_class = PhraseLdaEstimate
    inference_class = PhraseLdaInference
    search_class = LdaSearch
    parts: PhraseLdaEstimate

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        threshold = options.get("significance", defaults.SIGNIFICANCE)
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1e6:
            raise InputError(f"significance must be from 0 to 1,000,000, not {threshold!r}.")
        own = {"significance": float(threshold), **check_mining_options(options)}
        return super().check_options(k, options) | own

    @classmethod
    def make_sampler(cls, job: FitJob, graph: PhraseGraph | None = None) -> PhraseLdaSampler:
        options, backend = job.options, job.backend
        if graph is None:
            graph = model_graph(job.corpus, options, backend)
        bags = Segmenter(graph.sequences, options["significance"], options["max_length"]).bags(
            graph.stream, graph.mined.longest, job.corpus.vocabulary_ids(), job.documents, backend
        )
        own = {name: options[name] for name in ("alpha", "beta")}
        return PhraseLdaSampler(bags, job.k, backend, job.seed, **own, seed_prior=job.seed_prior)

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        LdaSampler(job.documents, job.k, job.backend, job.seed).check_memory(job.runtime)
        graph = model_graph(job.corpus, job.options, job.backend)
        lexicon, _ = Lexicon.of(graph, Shareable.of(graph, job.options["max_length"]).chosen)
        sampler = cls.make_sampler(job, graph)
        del graph  # before the chain needs its memory
        fitted = cls.run_sampler(sampler, job)
        return replace(fitted, estimate=PhraseLdaEstimate(**vars(fitted.estimate), lexicon=lexicon))

    def further_sampler(self, job: FitJob, text: NewText) -> PhraseLdaSampler:
        own = {name: job.options[name] for name in ("alpha", "beta")}
        bags = self._bags(text)
        return PhraseLdaSampler(
            bags, job.k, job.backend, job.seed, **own, seed_prior=job.seed_prior
        )

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        return self._inference().infer(self._bags(text), seed, self.features_of(text.corpus))

    def _bags(self, text: NewText) -> PhrasedDocuments:
        """Cut into the phrases that the fit found."""
        corpus, options = text.corpus, self.record.options
        lexicon, ids = self.parts.lexicon, corpus.vocabulary_ids(text.word_ids)
        return Segmenter(lexicon.sequences, options["significance"], options["max_length"]).bags(
            Stream.of(corpus), lexicon.locate(corpus), ids, text.documents, self.backend
        )
