"""Groups of documents that share their longest frequent sequences. Nothing is sampled."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.errors import InputError
from gpu_topics.kinds import GROUPINGS
from gpu_topics.kinds.estimate import Estimate, FitJob, Fitted
from gpu_topics.kinds.phrase_options import check_mining_options, graph_of
from gpu_topics.model import Model
from gpu_topics.phrases.group_estimate import GroupEstimate

if TYPE_CHECKING:
    from gpu_topics.model.new_text import NewText


class PhraseGroupsModel(Model):
    """Each document has a share of 1 in its group."""

    needs_word_order = True
    one_topic_each = True
    estimate: GroupEstimate

    @classmethod
    def check_options(cls, k: int, options: dict[str, Any]) -> dict[str, Any]:
        grouping = options.get("grouping", GROUPINGS[0])
        if grouping not in GROUPINGS:
            raise InputError(f"grouping must be {' or '.join(GROUPINGS)}, not {grouping!r}.")
        return {"grouping": grouping, **check_mining_options(options)}

    @classmethod
    def check_seedable(cls, options: dict[str, Any]) -> None:
        if options["grouping"] == "hamming":
            raise InputError(
                "Seed words place a group's centre, and hamming grouping uses no centres. "
                "Use cosine grouping, or leave out the seed words."
            )

    @classmethod
    def fit_estimate(cls, job: FitJob) -> Fitted:
        from gpu_topics.phrases.group_fitting import fit_groups

        by_hamming, longest = job.options["grouping"] == "hamming", job.options["max_length"]
        estimate, names = fit_groups(
            graph_of(job), job.documents, job.k, longest, by_hamming, job.steering
        )
        return Fitted(estimate, topic_terms={"phrases": names})

    @classmethod
    def restore_estimate(cls, header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Estimate:
        return GroupEstimate.restore(header, arrays)

    def notes(self) -> list[str]:
        empty = np.count_nonzero(self.estimate.shares == 0)
        own = [f"{empty} of the {self.k} groups got no document. Lower k."] if empty else []
        return super().notes() + own

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        from gpu_topics.phrases.group_fitting import place

        return place(self.estimate, text.corpus, text.documents)
