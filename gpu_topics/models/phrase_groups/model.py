"""Phrase groups as users meet them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.corpus.inputs import NewText
from gpu_topics.defaults import GROUPINGS
from gpu_topics.errors import InputError
from gpu_topics.models.base import FitJob, Fitted, Model, ShareBlocks
from gpu_topics.models.phrase_groups.estimate import GroupEstimate
from gpu_topics.phrases.lexicon import check_mining_options, model_graph


class PhraseGroupsModel(Model):
    """Each document has a share of 1 in its group."""

    title = "Phrase groups"
    method = (
        "phrase grouping, which puts each document into one group by its frequent word sequences "
        "({grouping} distance)"
    )
    seeding = "its starting documents"
    named_by = "phrases"
    needs_word_order = True
    one_topic_each = True
    estimate_class = GroupEstimate
    parts: GroupEstimate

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
        from gpu_topics.models.phrase_groups.fitting import fit_groups  # which loads SciPy

        graph = model_graph(job.corpus, job.options, job.backend)
        hamming, longest = job.options["grouping"] == "hamming", job.options["max_length"]
        estimate, names = fit_groups(graph, job.documents, job.k, longest, hamming, job.seed_prior)
        return Fitted(estimate, topic_terms={"phrases": names}, stability=np.ones(job.k))

    def notes(self) -> list[str]:
        empty = np.count_nonzero(self.estimate.shares == 0)
        own = [f"{empty} of the {self.k} groups got no document. Lower k."] if empty else []
        return super().notes() + own

    def example_scores(self, topics: list[int]) -> ShareBlocks:
        """Each member's share of 1, raised by the cosine between its words and the centre."""
        documents, size = self.corpus.for_shares().documents(), len(self.vocabulary)
        centres, own = self.parts.centres.dense(0, size), self.parts.document_counts
        for first, block in super().example_scores(topics):
            part = documents.between(first, first + len(block))
            members = block > 0
            wanted, column = members.any(axis=1), members.argmax(axis=1)
            rows = np.repeat(np.flatnonzero(wanted), part.lengths[wanted])
            cells = np.sort(rows * size + part.words[np.repeat(wanted, part.lengths)])
            rows, words = np.divmod(cells[np.diff(cells, prepend=-1) > 0], size)
            weights = self.parts.weights[words]
            products = weights * centres[words, own.columns[own.offsets[first + rows]]]
            lengths = np.sqrt(np.bincount(rows, weights**2, len(block)))
            likeness = np.bincount(rows, products, len(block))[wanted] / lengths[wanted]
            block[wanted, column[wanted]] += likeness
            yield first, block

    def _infer(self, text: NewText, seed: int) -> NDArray[np.float64]:
        from gpu_topics.models.phrase_groups.fitting import place

        return place(self.parts, text.corpus, text.documents)
