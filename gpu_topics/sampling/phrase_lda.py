"""Phrase-LDA's chain is LDA's, on documents whose tokens are tied in phrases."""

from typing import Any

from ..phrases.lexicon import Lexicon
from .lda import LdaSampler
from .phrase_estimate import PhraseLdaEstimate


class PhraseLdaSampler(LdaSampler):
    def __init__(self, *arguments: Any, lexicon: Lexicon, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.lexicon = lexicon

    def estimate(self) -> PhraseLdaEstimate:
        return PhraseLdaEstimate.of(super().estimate(), self.lexicon)
