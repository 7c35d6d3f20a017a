"""Phrase-LDA's chain is LDA's, on documents whose tokens are tied in phrases."""

from typing import Any

from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.sampling.lda import LdaSampler
from gpu_topics.sampling.phrase_estimate import PhraseLdaEstimate


class PhraseLdaSampler(LdaSampler):
    """The first `free_sweeps`, which must be in burn-in, sample word by word.

    Tied from the start, a document's phrases pull it into one topic before topics mean anything,
    and it is very slow to leave.
    """

    tied = False

    def __init__(self, *arguments: Any, lexicon: Lexicon, free_sweeps: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.lexicon, self.free_sweeps = lexicon, free_sweeps

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        if sweep > self.free_sweeps and not self.tied:  # after a resume, tying changes nothing
            for shard in self.shards.visit(["sizes"], changing=["topics"]):
                shard.pieces.tie(shard.topics.values)
            self.tied = True
            self.recount()
        super().sample_round(sweep, round_number, burning_in)

    def make_estimate(self, totals: dict[str, Any]) -> PhraseLdaEstimate:
        return PhraseLdaEstimate.of(super().make_estimate(totals), self.lexicon)
