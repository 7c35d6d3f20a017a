"""What all models fitted by Gibbs sampling share: a schedule, priors, and probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.evaluation import convergence, perplexity
from gpu_topics.kinds import SCHEDULE_OPTIONS
from gpu_topics.kinds.estimate import FitJob, Fitted, SampledEstimate
from gpu_topics.model import Model
from gpu_topics.sampling import priors
from gpu_topics.sampling.schedule import Schedule

if TYPE_CHECKING:
    from gpu_topics.model.new_text import NewText, TextInput


class SampledModel(Model):
    """A subclass supplies `make_sampler` and `restore_estimate`."""

    estimate: SampledEstimate

    @classmethod
    def make_sampler(cls, job: FitJob) -> Any:
        raise NotImplementedError

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        schedule = _schedule(options)
        checked: dict[str, Any] = asdict(schedule)
        alpha, beta = options.get("alpha"), options.get("beta")
        priors.topic_prior(alpha, k)
        checked["alpha"] = None if alpha is None else np.asarray(alpha, dtype=float).tolist()
        checked["beta"] = None if beta is None else priors.word_prior(beta)
        return checked

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        from gpu_topics.sampling.engine import run_chain

        sampler = cls.make_sampler(job)
        sampler.site = job.site
        return Fitted(*run_chain(sampler, _schedule(job.options), job.progress, job.checkpoints))

    @property
    def alpha(self) -> NDArray[np.float64]:
        """The prior weight of each topic in a document, shape (k,)."""
        return self.estimate.alpha

    @property
    def beta(self) -> float:
        """The prior weight of each word in a topic."""
        return self.estimate.beta

    def notes(self) -> list[str]:
        notes, trace = super().notes(), self.record.trace
        if len(trace) < 2:
            notes.append("The fit was too short to tell whether it had settled. Run more sweeps.")
        elif convergence.still_improving(trace, self.record.options["burn_in"]):
            notes.append(
                "The likelihood was still improving at the end. More sweeps may do better."
            )
        return notes

    def info(self) -> dict[str, Any]:
        info = super().info()
        info["alpha"] = self.alpha.tolist()
        info["beta"] = float(self.beta)
        info["alpha_learned"] = self.record.options.get("alpha") is None
        if len(self.record.trace):
            info["log_likelihood_per_token"] = float(self.record.trace[-1, 1])
        return info

    def evaluate(self, held_out: TextInput) -> perplexity.HeldOutScore:
        text = self._new_text(held_out)
        documents = text.documents
        perplexity.check_scorable(documents)
        log_probability, scored = self.estimate.score(documents, self._backend(), self.seed)
        return perplexity.HeldOutScore(
            perplexity=float(np.exp(-log_probability / scored)),
            unigram_perplexity=perplexity.unigram_perplexity(self.record.word_counts, documents),
            coverage=text.coverage(),
            documents=len(documents),
            scored_documents=int(np.count_nonzero(documents.lengths)),
            scored_words=int(scored),
        )

    def next_word(self, tokens: str | Sequence[str]) -> NDArray[np.float64]:
        beginning = self._new_text([tokens] if isinstance(tokens, str) else [list(tokens)])
        return self.estimate.next_word(beginning.documents, self._backend(), self.seed)

    def _late_terms(self) -> dict[str, list[list[str]]]:
        from gpu_topics.phrases.ranking import topic_phrases

        if not self.corpus.ordered:
            return {}
        return {"phrases": topic_phrases(self.corpus, self.estimate, self._backend())}

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        return self.estimate.infer(text.documents, self._backend(), seed)


def _schedule(options: dict[str, Any]) -> Schedule:
    return Schedule.resolve(**{key: options[key] for key in SCHEDULE_OPTIONS if key in options})
