"""LDA as users meet it."""

from typing import Any

from gpu_topics import defaults
from gpu_topics.errors import InputError
from gpu_topics.models.base import FitJob
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import LdaSearch
from gpu_topics.models.lda.short_texts import ShortTextSearch, are_short
from gpu_topics.models.sampled import OWN_PRIORS, SampledModel, check_one_prior
from gpu_topics.sampling.effort import Effort, searches
from gpu_topics.sampling.sampler import Search


class LdaModel(SampledModel):
    title = "LDA"
    method = "latent Dirichlet allocation (LDA)"
    inference_class = LdaInference
    search_class = LdaSearch

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        checked, given = super().check_options(k, options), options.get("short_texts", "auto")
        choice = ("yes" if given else "no") if isinstance(given, bool) else given
        if choice not in defaults.SHORT_TEXTS:
            raise InputError(f"short_texts must be auto, yes or no, not {given!r}.")
        if choice == "yes":
            check_one_prior(checked, "the prior for short texts")
            if not searches(checked, k):
                raise InputError(
                    "The prior for short texts comes from a search's chains, and this fit has "
                    "only one. Give --chains (chains= in Python), or leave out --sweeps."
                )
        return checked | ({} if choice == "auto" else {"short_texts": choice})

    @classmethod
    def make_search(cls, effort: Effort, job: FitJob) -> Search | None:
        options, choice = job.options, job.options.get("short_texts")
        open_to_it = not (choice or options.keys() & OWN_PRIORS) and options["alpha"] is None
        tried = open_to_it and effort.chains > 1 and options["effort"] != "quick"
        if choice == "yes" or (tried and are_short(job.documents, job.k)):
            return ShortTextSearch(effort, job.seed_prior, insisted=choice == "yes")
        return super().make_search(effort, job)

    @classmethod
    def make_sampler(cls, job: FitJob) -> LdaSampler:
        own = {name: job.options[name] for name in ("alpha", "beta")}
        return LdaSampler(
            job.documents, job.k, job.backend, job.seed, **own, seed_prior=job.seed_prior
        )
