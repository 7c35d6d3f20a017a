"""Phrase-LDA's chains are LDA's, on documents whose tokens are tied together in phrases."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend.keys import derive_key
from gpu_topics.corpus.documents import Documents
from gpu_topics.models.lda.inference import LdaInference
from gpu_topics.models.lda.sampler import LdaSampler
from gpu_topics.models.lda.sweep import Phi, Topics
from gpu_topics.phrases.segmenting import PhrasedDocuments
from gpu_topics.sampling.inference import BURN_IN, Chain
from gpu_topics.sampling.memory.plan import Needs
from gpu_topics.sampling.pieces import Pieces, longest_first

FREE_SHARE = 0.5  # of burn-in


class PhraseTopics(Topics):
    """Sweeps move single words until `tie` is called, and whole phrases after it.

    A phrase that straddles two pieces of a long document becomes two.
    """

    tied = False

    def __init__(
        self, sizes: NDArray[np.uint8], pieces: Pieces, alpha: NDArray[np.float64], key: int
    ) -> None:
        super().__init__(pieces, alpha, key)
        backend, starts, sizes = self.backend, self.backend.to_host(pieces.starts), sizes.copy()
        singles = np.add.reduceat(sizes == 1, starts, dtype=np.int32)
        for cut in starts[sizes[starts] == 0].tolist():
            start = cut
            while not sizes[start]:
                start -= 1
            sizes[cut], sizes[start] = sizes[start] - (cut - start), cut - start
        phrases = np.add.reduceat(sizes > 0, starts, dtype=np.int32) - singles
        pieces.add_column("sizes", backend.to_device(sizes))
        self._phrases = longest_first(backend, phrases)
        self._once_tied = backend.to_device(singles), *longest_first(backend, singles)

    def tie(self) -> None:
        """Give every token the topic of its phrase's last one, which in English is its head."""
        sizes, step = self.pieces.columns["sizes"], self.backend.sort_size
        for start in range(0, len(sizes), step):
            firsts = self.backend.xp.flatnonzero(sizes[start : start + step] > 1) + start
            lasts = firsts + sizes[firsts] - 1
            while len(firsts):
                self.values[firsts] = self.values[lasts]
                going = firsts + 1 < lasts
                firsts, lasts = firsts[going] + 1, lasts[going]
        self.tied, (self.singles, self.order, self.running) = True, self._once_tied

    def launch(self, phi: Phi, key: int, shared: dict[str, Any]) -> None:
        super().launch(phi, key, shared)
        if self.tied:
            (order, running), sizes = self._phrases, self.pieces.columns["sizes"]
            own = {"order": order, "sizes": sizes, "key": derive_key(key, "phrases")}
            cost = running * 2 * self.token_cost
            self.backend.launch("sample_phrases", len(order), cost, **own, **shared)


class PhraseLdaSampler(LdaSampler):
    """The first part of burn-in samples word by word.

    Tied from the start, a document's phrases pull it into one topic before topics mean anything,
    and it is very slow to leave.
    """

    tied = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.listed = False  # phrases need dense rows

    def needs(self) -> Needs:
        needs = super().needs()
        return replace(needs, per_token=needs.per_token + 1)

    def make_topics(self, documents: Any, pieces: Pieces, key: int) -> Topics:
        return PhraseTopics(documents.sizes, pieces, self.priors["topics"], key)

    def sample_round(self, sweep: int, round_number: int, burning_in: bool) -> None:
        if self.stage > FREE_SHARE and not self.tied:  # after a resume, tying changes nothing
            for shard in self.shards.visit(["sizes"], changing=["topics"]):
                shard.topics.tie()
            self.tied = True
            self.recount()
        super().sample_round(sweep, round_number, burning_in)


class PhraseLdaInference(LdaInference):
    """Documents that are not cut into phrases are sampled word by word."""

    def start_chain(self, documents: Documents, pieces: Pieces, key: int) -> Chain:
        if not isinstance(documents, PhrasedDocuments):
            return super().start_chain(documents, pieces, key)
        topics, done = PhraseTopics(documents.sizes, pieces, self.estimate.alpha, key), count()

        def sweep(key: int, burning_in: bool) -> None:
            if next(done) == BURN_IN // 2:
                topics.tie()
            topics.sample(self.phi, key, burning_in)

        return [topics], sweep
