"""Any of the models as a scikit-learn transformer."""

from dataclasses import replace
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics import defaults
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.inputs import as_corpus
from gpu_topics.embeddings.vectors import is_none, names_a_model
from gpu_topics.errors import InputError
from gpu_topics.models.base import Model
from gpu_topics.models.fit import fit
from gpu_topics.models.registry import MODELS
from gpu_topics.text.cleaning import OPTIONS as CLEANING_OPTIONS
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.in_memory import as_frame, is_table

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "TopicTransformer needs scikit-learn. Install it with: pip install scikit-learn"
    ) from error


class TopicTransformer(TransformerMixin, BaseEstimator):
    """Turns strings, token lists, a text column or a matrix of counts into topic shares.

    A document with no known word gets a row of zeros, as it does from a vectoriser.
    After `fit`, `model_` is the `Model`, and a matrix or table has set `n_features_in_`.

    Args:
        k: The number of topics.
        model: As for `gpu_topics.fit`.
        seed: As for `gpu_topics.fit`.
        device: As for `gpu_topics.fit`.
        threads: As for `gpu_topics.fit`.
        **options: Its model and cleaning keywords, such as `sweeps` and `min_count`.

    Examples:
        >>> gt.TopicTransformer(k=2).fit_transform(["rain and wind", "wheat and barley"]).shape
        (2, 2)
    """

    model_: Model

    def __init__(
        self,
        k: int = 20,
        model: str = defaults.MODEL,
        *,
        seed: int = defaults.SEED,
        device: str = defaults.DEVICE,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.k = k
        self.model = model
        self.seed = seed
        self.device = device
        self.threads = threads
        self._options = _checked(options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._options

    def set_params(self, **params: Any) -> Self:
        named = super().get_params(deep=False)
        self._options = self._options | _checked(
            {n: v for n, v in params.items() if n not in named}
        )
        return super().set_params(**{n: v for n, v in params.items() if n in named})

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        # Inferred like any later rows, so that the next step learns from what it will be given.
        return self._shares(self._fit(X))

    def transform(self, X: Any) -> NDArray[np.float64]:
        return self._shares(self._new_corpus(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log probability per word, which is -log(perplexity). Higher is better."""
        corpus = self._new_corpus(X)
        return -float(np.log(self.model_.perplexity(corpus)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array([f"topic_{topic}" for topic in range(self.model_.k)], dtype=object)

    @property
    def components_(self) -> NDArray[np.float64]:
        """Word probabilities by the columns of the count matrix, or else `model_.vocabulary`."""
        if self._columns is None:
            return self.model_.topic_word
        position = {word: column for column, word in enumerate(self._columns)}
        components = np.zeros((self.model_.k, len(position)))
        components[:, [position[word] for word in self.model_.vocabulary]] = self.model_.topic_word
        return components

    def _fit(self, X: Any) -> Corpus:
        options = self.get_params(deep=False)
        cleaning = {name: options.pop(name) for name in CLEANING_OPTIONS if name in options}
        chosen = Cleaning.from_options(**cleaning)
        X = as_frame(X) if is_table(X) else X
        columns = _count_columns(X)
        corpus = _corpus(X, columns, chosen)
        if chosen != Cleaning() and (corpus is X or corpus.cleaning.as_given):
            raise InputError(
                f"{min(cleaning)} applies to raw text, and this input is already tokenised. "
                "Leave it out, or give strings."
            )
        corpus = self._embedded(corpus)
        options.pop("embeddings", None)
        self.model_ = fit(corpus, **options)
        self._columns = columns
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if getattr(X, "ndim", None) == 2:  # a list of texts has no features, as for a vectoriser
            validate_data(self, X, skip_check_array=True)
        return corpus

    def _new_corpus(self, X: Any) -> Corpus:
        check_is_fitted(self)
        X = as_frame(X) if is_table(X) else X
        columns = _count_columns(X)
        if columns != self._columns:
            raise InputError(
                f"The transformer was fitted on {_described(self._columns)}, and this input "
                f"differs: it is {_described(columns)}. Give both in one form, with the same "
                "columns."
            )
        return self._embedded(_corpus(X, columns, self.model_.cleaning))

    def _embedded(self, corpus: Corpus) -> Corpus:
        given = self._options.get("embeddings")
        if not (given is None or is_none(given) or names_a_model(given)):
            raise InputError(
                "A transformer must embed whichever rows it is given, so embeddings= takes a "
                "sentence model, its name or its folder, and not vectors."
            )
        return corpus.with_embeddings(given, self.device, threads=self.threads)

    def _shares(self, corpus: Corpus) -> NDArray[np.float64]:
        return np.nan_to_num(self.model_.transform(corpus), copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Like a model file, a pickle holds no document and nothing tied to a device."""
        state = dict(super().__getstate__())
        if "model_" in state:
            terms = self.model_.topic_terms  # found now, while the documents are at hand
            record = replace(self.model_.record, topic_terms=terms)
            state["model_"] = replace(record, estimate=None), record.estimate.stored()  # type: ignore[arg-type]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "model_" in state:
            record, stored = state["model_"]
            model_class = MODELS[record.kind].model_class()
            record = replace(record, estimate=model_class.estimate_class.restore(*stored))
            self.model_ = model_class(record, None, None, self.device, self.threads)


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """A misspelt name fails at once, and not as a NaN score in each fold of a search."""
    known = {*signature(fit).parameters, *CLEANING_OPTIONS} - {"corpus", "reading"}
    if unknown := sorted(options.keys() - known):
        raise InputError(
            f"Invalid parameter: TopicTransformer has no option {unknown[0]!r}. "
            f"Its options are {', '.join(sorted(known))}."
        )
    return options


def _count_columns(X: Any) -> list[str] | None:
    """The words of a table of counts, which are its columns' names or numbers; None for text."""
    if getattr(X, "ndim", None) != 2:
        return None
    if hasattr(X, "columns"):
        numeric = all(dtype.kind in "biuf" for dtype in X.dtypes)
        return list(map(str, X.columns)) if numeric else None
    return list(map(str, range(X.shape[1]))) if X.dtype.kind in "biuf" else None


def _corpus(X: Any, columns: list[str] | None, cleaning: Cleaning) -> Corpus:
    if columns is not None:
        return Corpus.from_counts(X if sparse.issparse(X) else np.asarray(X), columns)
    if getattr(X, "ndim", None) == 2:
        if X.shape[1] != 1:
            raise InputError(
                f"Expected one column of text, not {X.shape[1]} columns. Select it, for example "
                "with a ColumnTransformer."
            )
        X = np.asarray(X)[:, 0]
    return as_corpus(X, cleaning)


def _described(columns: list[str] | None) -> str:
    return "text" if columns is None else f"counts in {len(columns):,} columns"
