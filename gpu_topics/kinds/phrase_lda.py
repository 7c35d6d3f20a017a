"""LDA in which the words of a phrase share a topic: ToPMine (El-Kishky and others, 2014)."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.kinds.estimate import Estimate, FitJob
from gpu_topics.kinds.phrase_options import check_mining_options, graph_of
from gpu_topics.kinds.sampled import SampledModel
from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.phrases.segmenting import Segmenter
from gpu_topics.phrases.stream import Stream
from gpu_topics.sampling.phrase_estimate import PhraseLdaEstimate

if TYPE_CHECKING:
    from gpu_topics.model.new_text import NewText

SIGNIFICANCE = 4.0
FREE_SHARE = 0.5  # of burn-in


class PhraseLdaModel(SampledModel):
    """Perplexity and `next_word` go word by word, since a phrase could give a scored word away."""

    needs_word_order = True
    estimate: PhraseLdaEstimate

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        threshold = options.get("significance", SIGNIFICANCE)
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1e6:
            raise InputError(f"significance must be from 0 to 1,000,000, not {threshold!r}.")
        own = {"significance": float(threshold), **check_mining_options(options)}
        return super().check_options(k, options) | own

    @classmethod
    def make_sampler(cls, job: FitJob) -> Any:
        from gpu_topics.phrases.shareable import Shareable
        from gpu_topics.sampling.lda import LdaSampler
        from gpu_topics.sampling.phrase_lda import PhraseLdaSampler

        LdaSampler(job.documents, job.k, job.backend, job.seed).check_memory(job.site)
        graph, options, backend = graph_of(job), job.options, job.backend
        lexicon, _ = Lexicon.of(graph, Shareable.of(graph, options["max_length"]).chosen)
        bags = Segmenter(graph.sequences, options["significance"], options["max_length"]).bags(
            graph.stream, graph.mined.longest, job.corpus.vocabulary_ids(), job.documents, backend
        )
        priors = options["alpha"], options["beta"]
        own: dict[str, Any] = {
            "lexicon": lexicon,
            "steering": job.steering,
            "free_sweeps": int(FREE_SHARE * options["burn_in"]),
        }
        return PhraseLdaSampler(bags, job.k, backend, job.seed, *priors, **own)

    @classmethod
    def restore_estimate(cls, header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Estimate:
        return PhraseLdaEstimate.restore(header, arrays)

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        corpus, options, backend = text.corpus, self.record.options, self._backend()
        lexicon, ids = self.estimate.lexicon, corpus.vocabulary_ids(text.word_ids)
        bags = Segmenter(lexicon.sequences, options["significance"], options["max_length"]).bags(
            Stream.of(corpus), lexicon.locate(corpus), ids, text.documents, backend
        )
        return self.estimate.infer(bags, backend, seed)
