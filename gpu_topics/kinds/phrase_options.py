"""What the models made of phrases share: their mining options, and the graph from those."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gpu_topics.checks import whole_number
from gpu_topics.kinds.estimate import FitJob
from gpu_topics.phrases import MAX_LENGTH, SEARCHED_LENGTH

if TYPE_CHECKING:
    from gpu_topics.phrases.graph import PhraseGraph

LONGEST_PHRASE = 64


def check_mining_options(options: dict[str, Any]) -> dict[str, Any]:
    count, length = options.get("phrase_count"), options.get("max_length", MAX_LENGTH)
    return {
        "phrase_count": None if count is None else whole_number("phrase_count", count, 2, 2**62),
        "max_length": whole_number("max_length", length, 2, LONGEST_PHRASE),
    }


def graph_of(job: FitJob) -> PhraseGraph:
    from gpu_topics.phrases.graph import PhraseGraph
    from gpu_topics.phrases.shareable import usual_min_count
    from gpu_topics.phrases.stream import Stream

    min_count = job.options["phrase_count"] or usual_min_count(len(job.corpus.tokens))
    length = max(job.options["max_length"], SEARCHED_LENGTH)
    return PhraseGraph(job.corpus, Stream.of(job.corpus), min_count, length, job.backend)
