"""What all models fitted by Gibbs sampling share: a schedule, priors, and probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gpu_topics import defaults
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import NewText
from gpu_topics.corpus.terms import Features
from gpu_topics.errors import InputError, whole_number
from gpu_topics.evaluation import perplexity
from gpu_topics.evaluation.stability import STABILITY_WORDS, return_rates
from gpu_topics.messages import counted
from gpu_topics.models.base import FitJob, Fitted, Model
from gpu_topics.sampling import priors
from gpu_topics.sampling.covariates import CovariatePrior, checked_covariates
from gpu_topics.sampling.effort import SCHEDULE, Effort, checked_effort, choose
from gpu_topics.sampling.engine import run_chain
from gpu_topics.sampling.inference import Inference
from gpu_topics.sampling.neighbours.prior import MOST_TOPICS, NeighbourPrior
from gpu_topics.sampling.neighbours.search import Clustering, EmbeddingSearch
from gpu_topics.sampling.sampler import Sampler, Search
from gpu_topics.sampling.schedule import still_improving
from gpu_topics.sampling.topic_counts import TopicCounts

GUIDED_SAVING = 5  # with embeddings, the chain moves little and gets this many times fewer sweeps
OWN_PRIORS = "covariates", "embeddings"  # the options that give each document a prior


def check_one_prior(options: dict[str, Any], other: str) -> None:
    for name in options.keys() & OWN_PRIORS:
        raise InputError(
            f"A document has one prior, so a fit takes {name} or {other}, not both. Leave one "
            'out; --embeddings none (embeddings="none" in Python) sets aside those of a corpus '
            "file. `effects` and `shares` compare groups after any fit."
        )


class SampledModel(Model):
    """A subclass supplies `make_sampler`, `inference_class` and `search_class`."""

    is_sampled = True
    seeding = "its start, and each was added to its word prior as often as it occurs in the text"
    inference_class: ClassVar[type[Inference]]
    search_class: ClassVar[Any]  # makes a `Search` from an effort and a seed prior
    sweep_cost: ClassVar[float] = 1  # beside LDA's; the dearer a sweep, the fewer a fit gets

    @classmethod
    def make_sampler(cls, job: FitJob) -> Sampler:
        raise NotImplementedError

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        checked = checked_effort(k, options)
        alpha, beta = options.get("alpha"), options.get("beta")
        priors.topic_prior(alpha, k)
        checked["alpha"] = None if alpha is None else np.asarray(alpha, dtype=float).tolist()
        checked["beta"] = None if beta is None else priors.word_prior(beta)
        # Only if given, so that the settings of a fit without them are as they ever were.
        if covariates := checked_covariates(options.get("covariates", [])):
            checked["covariates"] = covariates
            if (order := options.get("date_order")) is not None:
                if order not in defaults.DATE_ORDERS:
                    raise InputError(f"date_order must be {', '.join(defaults.DATE_ORDERS)}.")
                checked["date_order"] = order
        if options.get("embeddings"):
            check_one_prior(checked, "embeddings")
            whole_number("With embeddings, k", k, 1, MOST_TOPICS)
            checked["embeddings"] = True
        return checked

    @classmethod
    def make_search(cls, effort: Effort, job: FitJob) -> Search | None:
        if job.options.get("embeddings"):
            seeds = job.seed_prior.seeds
            return EmbeddingSearch(Clustering(effort, seeds.words, seeds.topics), job.corpus)
        return cls.search_class(effort, job.seed_prior) if effort.chains > 1 else None

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        return cls.run_sampler(cls.make_sampler(job), job)

    @classmethod
    def run_sampler(cls, sampler: Sampler, job: FitJob) -> Fitted:
        cost = max(cls.sweep_cost, GUIDED_SAVING if job.options.get("embeddings") else 1)
        length = sampler.tokens / np.count_nonzero(job.documents.lengths)
        effort, schedule = choose(job.options, job.k, sampler.tokens, cost, length)
        sampler.runtime = job.runtime
        if names := job.options.get("covariates"):
            order = job.options.get("date_order")
            sampler.document_prior = prior = CovariatePrior.of(names, order, job.corpus, job.k)
            for text in prior.missing(job.corpus):
                job.runtime.tell(f"Note: {text}")
        sampler.search = cls.make_search(effort, job)
        estimate, trace = run_chain(sampler, schedule, job.progress, job.checkpoints)
        if estimate.prior and estimate.prior.private:
            estimate = replace(estimate, prior=estimate.prior.on(None))
        schedule, trials = schedule.after(trace), sampler.trial_words if effort.chains > 1 else None
        chosen = {"chains": effort.chains} | {name: getattr(schedule, name) for name in SCHEDULE}
        stability = None
        if trials is not None and isinstance(estimate.prior, NeighbourPrior):
            # The fit's own clusters come first, and the trials are set beside those.
            own = [words[words >= 0] for words in trials[0][list(estimate.origins)]]
            stability = return_rates(own, trials[1:])
        elif trials is not None:
            stability = return_rates(estimate.top_words(STABILITY_WORDS), trials)
        return Fitted(estimate, trace, chosen=chosen, stability=stability)

    @cached_property
    def row_parts(self) -> TopicCounts:  # type: ignore[override]
        prior = self.parts.prior
        if prior is None or not prior.private:
            return self.parts
        return replace(self.parts, prior=prior.on(self.features_of(self.corpus)))

    def features_of(self, corpus: Corpus) -> Features | None:
        prior = self.parts.prior
        return prior.features_of(corpus, self.backend) if prior else None

    @property
    def alpha(self) -> NDArray[np.float64]:
        """The prior weight of each topic in a document, shape (k,)."""
        return self.estimate.alpha

    @property
    def beta(self) -> float:
        """The prior weight of each word in a topic."""
        return self.estimate.beta

    @property
    def alpha_learned(self) -> bool:
        return self.settings.get("alpha") is None and not self.settings.get("embeddings")

    def notes(self) -> list[str]:
        notes, trace = super().notes(), self.record.trace
        if len(trace) < 2:
            notes.append("The fit was too short to tell whether it had settled. Run more sweeps.")
        elif still_improving(trace, self.settings["burn_in"]):
            more = "A higher --effort" if self.record.options["sweeps"] is None else "More sweeps"
            notes.append(f"The likelihood was still improving at the end. {more} may do better.")
        return notes

    def held_out_notes(self, corpus: Corpus) -> list[str]:
        own = corpus.embeddings
        if not (self.settings.get("embeddings") and own and own.dimension):
            return []
        return [
            "An embedding has seen the words that are scored, so this perplexity is not comparable "
            'with that of a model without embeddings. With the embeddings "none", it is.'
        ]

    def info(self) -> dict[str, Any]:
        info = super().info()
        info["alpha"] = self.alpha.tolist()
        info["beta"] = float(self.beta)
        info["alpha_learned"] = self.alpha_learned
        if len(self.record.trace):
            info["log_likelihood_per_token"] = float(self.record.trace[-1, 1])
        return info

    def fit_sentences(self) -> list[str]:
        options = self.settings
        alpha = "learned" if self.alpha_learned else "fixed"
        lag = "sweep" if options["lag"] == 1 else f"{options['lag']:,} sweeps"
        chains = options.get("chains") or 1
        goes_on = self.parts.prior is None or options.get("covariates")
        if self.alpha_learned and goes_on and chains > 1 and not self.record.options["sweeps"]:
            alpha += ", and could still rise after burn-in"
        runs = "clusterings of the embeddings" if options.get("embeddings") else "short LDA chains"
        search = [
            f"The chain started from the consensus of {chains} {runs}.",
            "Stability is the share of a topic’s top ten words that trial runs also found.",
        ]
        return [
            f"Gibbs sampling ran for {counted(options['sweeps'], 'sweep')} from seed {self.seed}.",
            *(search if chains > 1 else []),
            f"Estimates average a sample every {lag} after a burn-in of {options['burn_in']:,}.",
            f"The topic prior α was {alpha} (mean {self.alpha.mean():.3g}), and the word prior β "
            f"was {self.beta:.3g}.",
            *(self.parts.prior.sentences() if self.parts.prior else []),
            *super().fit_sentences(),
        ]

    def _held_out_score(self, text: NewText) -> perplexity.HeldOutScore:
        documents = text.documents
        perplexity.check_scorable(documents)
        log_probability, scored = self._inference().score(
            documents, self.seed, self.features_of(text.corpus)
        )
        return perplexity.HeldOutScore(
            perplexity=float(np.exp(-log_probability / scored)),
            unigram_perplexity=perplexity.unigram_perplexity(self.record.word_counts, documents),
            coverage=text.coverage(),
            documents=len(documents),
            scored_documents=int(np.count_nonzero(documents.lengths)),
            scored_words=int(scored),
        )

    def next_word(self, tokens: str | Sequence[str]) -> NDArray[np.float64]:
        beginning = self.new_text([tokens] if isinstance(tokens, str) else [list(tokens)])
        return self._inference().next_word(beginning.documents, self.seed)

    def _late_terms(self) -> dict[str, list[list[str]]]:
        from gpu_topics.phrases.ranking import topic_phrases

        if not self.corpus.ordered:
            return {}
        return {"phrases": topic_phrases(self.corpus, self.row_estimate, self.backend)}

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        return self._inference().infer(text.documents, seed, self.features_of(text.corpus))

    @cached_property
    def _on_devices(self) -> dict[Any, Inference]:
        return {}

    def _inference(self) -> Inference:
        backend = self.backend
        device = backend.xp, backend.name, backend.description
        if device not in self._on_devices:
            with backend.active():
                self._on_devices[device] = self.inference_class(self.parts, backend)
        return self._on_devices[device]

    def __getstate__(self) -> dict[str, Any]:
        cached = "_on_devices", "row_parts", "row_estimate"
        return {name: value for name, value in super().__getstate__().items() if name not in cached}
