"""The kinds of model that `fit` offers, and their options.

A kind is a subclass of `Model` (of `SampledModel`, if it runs on the sweep engine) in a file of
this package, and an entry in `KINDS`. The command line builds its help from this module, so it
imports nothing heavy.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from gpu_topics.errors import InputError

if TYPE_CHECKING:
    from gpu_topics.model import Model


@dataclass(frozen=True)
class Option:
    """A keyword of `fit`, and the command-line option of the same name."""

    name: str
    values: type | tuple[str, ...]  # int, float, list (one number or several), or the choices
    help: str


@dataclass(frozen=True)
class Kind:
    module: str
    class_name: str
    options: tuple[Option, ...]

    def model_class(self) -> "type[Model]":
        return getattr(import_module(f"{__name__}.{self.module}"), self.class_name)


SCHEDULE_OPTIONS = ("sweeps", "burn_in", "lag")
SAMPLING = (
    Option("sweeps", int, "Passes over the corpus.  [default: 1000]"),
    Option("burn_in", int, "Sweeps before the first kept sample.  [default: half of them]"),
    Option("lag", int, "Sweeps between kept samples."),
    Option("alpha", list, "Fix the prior per topic: one number, or k.  [default: learned]"),
    Option("beta", float, "The prior per word.  [default: 0.01; 0.05 with the backoff prior]"),
)

MINING = (
    Option("phrase_count", int, "The fewest occurrences of a phrase.  [default: 5]"),
    Option("max_length", int, "The most words in a phrase.  [default: 12]"),
)
SIGNIFICANCE = Option("significance", float, "Phrase-lda: what a merge must reach.  [default: 4]")
GROUPINGS = ("cosine", "hamming")
GROUPING = Option("grouping", GROUPINGS, "How phrase-groups compares documents.  [default: cosine]")

WORD_PAIRS = (
    Option("prior", ("backoff", "flat"), "Bigram, window: the word prior.  [default: backoff]"),
    Option("strength", float, "Bigram, window: fix the backoff's weight.  [default: learned]"),
    Option("window", int, "Earlier words that a word may depend on, up to 32.  [default: 10]"),
    Option("gamma", list, "Fix the prior per lag: one number, or one each.  [default: learned]"),
)

KINDS = {
    "lda": Kind("lda", "LdaModel", SAMPLING),
    "bigram": Kind("window", "BigramModel", SAMPLING + WORD_PAIRS),
    "window": Kind("window", "WindowModel", SAMPLING + WORD_PAIRS),
    "phrase-lda": Kind("phrase_lda", "PhraseLdaModel", (*SAMPLING, *MINING, SIGNIFICANCE)),
    "phrase-groups": Kind("phrase_groups", "PhraseGroupsModel", (GROUPING, *MINING)),
}


def find_kind(name: str) -> Kind:
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]


def all_options() -> list[Option]:
    """The options of every kind, each once."""
    return list({option.name: option for k in KINDS.values() for option in k.options}.values())
