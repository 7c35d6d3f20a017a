"""The models that `fit` offers, and their options.

The command line builds its help from this module, so it imports nothing heavy.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from gpu_topics import defaults
from gpu_topics.defaults import GROUPINGS, PRIORS
from gpu_topics.errors import InputError

if TYPE_CHECKING:
    from gpu_topics.models.base import Model


@dataclass(frozen=True)
class Option:
    """A keyword of `fit`, and the command-line option of the same name."""

    name: str
    values: type | tuple[str, ...]  # int, float, list (of numbers), str (repeated) or the choices
    help: str
    default: object = None  # as the help shows it


@dataclass(frozen=True)
class ModelEntry:
    folder: str  # whose `model.py` has the class
    class_name: str
    options: tuple[Option, ...]

    def model_class(self) -> "type[Model]":
        return getattr(import_module(f"{__package__}.{self.folder}.model"), self.class_name)


SCHEDULE_OPTIONS = ("effort", "chains", "sweeps", "burn_in", "lag")
FINISHING_OPTIONS = ("min_pair_documents",)  # act after the last sweep, so on no checkpoint
_BETAS = f"chosen, up to {defaults.BETAS[1]}; {defaults.BACKOFF_BETA} with the backoff prior"
_PHRASE_COUNTS = f"{defaults.PHRASE_COUNT}, or fewer in a small corpus"
SWEEPS = Option("sweeps", int, "Passes over the corpus. Alone, it means one chain.", "by effort")
SAMPLING = (
    Option("effort", defaults.EFFORTS, "How hard to search for stable topics.", defaults.EFFORT),
    Option("chains", int, "Short chains whose consensus starts the last one.", "by effort"),
    SWEEPS,
    Option("burn_in", int, "Sweeps before the first kept sample.", "half of --sweeps"),
    Option("lag", int, "Sweeps between kept samples.", "10, or less in a short fit"),
    Option("alpha", list, "Fix the prior of each topic: one number, or k numbers.", "learned"),
    Option("beta", float, "The prior of each word.", _BETAS),
    Option(
        "covariates",
        str,
        "A column that a document's prior depends on: a category, COLUMN:number for a straight "
        "line or COLUMN:smooth for a curve. May be repeated.",
    ),
    Option("date_order", defaults.DATE_ORDERS, "The order of a covariate's day, month and year."),
)
SHORT_TEXTS = Option(
    "short_texts",
    defaults.SHORT_TEXTS,
    "For lda: give each document a prior from the documents most like it.",
    "auto, for short texts of about one topic each",
)
WORD_PAIRS = (
    Option("prior", PRIORS, "The word prior.", PRIORS[0]),
    Option("strength", float, "Fix the backoff's weight.", "learned"),
    Option("window", int, "Earlier words that a word may depend on, up to 32.", defaults.WINDOW),
    Option("gamma", list, "Fix the prior of each lag: one number, or one a lag.", "learned"),
    Option(
        "min_pair_documents",
        int,
        "Keep only word pairs seen in this many different documents. "
        "With fewer, sentences can be rebuilt from the model file.",
        defaults.LEAST_DOCUMENTS,
    ),
)
MINING = (
    Option("phrase_count", int, "The fewest occurrences of a phrase.", _PHRASE_COUNTS),
    Option("max_length", int, "The most words in a phrase.", defaults.MAX_LENGTH),
)
MERGING = Option(
    "significance",
    float,
    "For phrase-lda: the score that two neighbours need to be joined.",
    defaults.SIGNIFICANCE,
)
GROUPING = Option("grouping", GROUPINGS, "How phrase-groups compares documents.", GROUPINGS[0])

MODELS = {
    "lda": ModelEntry("lda", "LdaModel", (*SAMPLING, SHORT_TEXTS)),
    "bigram": ModelEntry("window", "BigramModel", SAMPLING + WORD_PAIRS),
    "window": ModelEntry("window", "WindowModel", SAMPLING + WORD_PAIRS),
    "phrase-lda": ModelEntry("phrase_lda", "PhraseLdaModel", (*SAMPLING, *MINING, MERGING)),
    "phrase-groups": ModelEntry("phrase_groups", "PhraseGroupsModel", (GROUPING, *MINING)),
}


def find_model(name: str) -> ModelEntry:
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(MODELS)}.")
    return MODELS[name]


def all_options() -> list[Option]:
    """The options of every model, each once."""
    return list({option.name: option for m in MODELS.values() for option in m.options}.values())
