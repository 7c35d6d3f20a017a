"""What a phrase-LDA fit leaves: LDA's estimate, and the phrases to look for in new text."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from numpy.typing import NDArray

from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.sampling.lda_estimate import LdaEstimate


@dataclass(frozen=True, eq=False, kw_only=True)
class PhraseLdaEstimate(LdaEstimate):
    lexicon: Lexicon

    @classmethod
    def of(cls, plain: LdaEstimate, lexicon: Lexicon) -> Self:
        values = {field.name: getattr(plain, field.name) for field in fields(plain) if field.init}
        return cls(**values, lexicon=lexicon)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        (header, arrays), (own_header, own_arrays) = super().stored(), self.lexicon.stored()
        return header | own_header, arrays | own_arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Self:
        return cls.of(LdaEstimate.restore(header, arrays), Lexicon.restore(header, arrays))
