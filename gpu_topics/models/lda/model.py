"""LDA as users meet it."""

from gpu_topics.models.base import FitJob
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.search import LdaSearch
from gpu_topics.models.sampled import SampledModel


class LdaModel(SampledModel):
    title = "LDA"
    method = "latent Dirichlet allocation (LDA)"
    inference_class = LdaInference
    search_class = LdaSearch

    @classmethod
    def make_sampler(cls, job: FitJob) -> LdaSampler:
        own = {name: job.options[name] for name in ("alpha", "beta")}
        return LdaSampler(
            job.documents, job.k, job.backend, job.seed, **own, seed_prior=job.seed_prior
        )
