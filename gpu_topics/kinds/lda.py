"""Latent Dirichlet allocation."""

from typing import Any

from numpy.typing import NDArray

from gpu_topics.kinds.estimate import Estimate, FitJob
from gpu_topics.kinds.sampled import SampledModel
from gpu_topics.sampling.lda_estimate import LdaEstimate


class LdaModel(SampledModel):
    @classmethod
    def make_sampler(cls, job: FitJob) -> Any:
        # Imported here because it loads Numba, which reading a model does not need.
        from gpu_topics.sampling.lda import LdaSampler

        alpha, beta = job.options["alpha"], job.options["beta"]
        return LdaSampler(
            job.documents, job.k, job.backend, job.seed, alpha, beta, steering=job.steering
        )

    @classmethod
    def restore_estimate(cls, header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Estimate:
        return LdaEstimate.restore(header, arrays)
