"""A prior that depends on a document's metadata: Dirichlet-multinomial regression."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpu_topics.backend import Backend
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.metadata import group_rows
from gpu_topics.corpus.terms import DEGREES, Features, Term, one_hot
from gpu_topics.defaults import DATE_ORDERS
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable
from gpu_topics.sampling.document_prior import Arrays, DocumentPrior, Floats
from gpu_topics.sampling.polya import LEAST_LEARNED, MOST_LEARNED
from gpu_topics.text.columns import name_key

MOST_TERMS = 50
MOST_CELLS = 2**24  # of the table
# A factor has a Gamma(SHRINKAGE, SHRINKAGE) prior, so a level with little text stays near 1.
SHRINKAGE = 1.0
MOST_LOG_FACTOR = 12


def checked_covariates(given: Any) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError('covariates must be names of columns, such as ["party", "year:smooth"].')
    if len(names) > MOST_TERMS:
        raise InputError(f"{len(names)} covariates are over the limit of {MOST_TERMS}.")
    return list(dict.fromkeys(names))


@dataclass(frozen=True, eq=False, kw_only=True)
class CovariatePrior(DocumentPrior):
    """Each term multiplies alpha by a factor whose mean over the term's features is 1.

    So a missing value or an unknown level leaves alpha as it is. Levels are held as hashes.
    """

    kind = "covariates"
    exponential = private = True
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, names: Sequence[str], date_order: str | None, corpus: Corpus, k: int) -> Self:
        """Ready to be learned from this corpus."""
        used = corpus.lengths() > 0
        found = (Term.of(name, corpus.rows, used, date_order) for name in names)
        terms = {term.name: term for term in found}.values()
        for term in terms:
            if len(term.levels) > max(2, used.sum() / 2) or term.size * k > MOST_CELLS:
                raise InputError(
                    f'"{printable(term.column)}" has {term.size:,} different values in '
                    f"{counted(int(used.sum()), 'document')}, too many to learn a prior for each. "
                    "For numbers or dates, add :number or :smooth to its name."
                )
        hashed = [_without_values(_with_date_order(term, corpus)) for term in terms]
        table = np.zeros((sum(term.size for term in hashed), k))
        prior = cls(table=table, terms=tuple(hashed), learned=True)
        return prior.on(prior.features_of(corpus, None))

    def features_of(self, corpus: Corpus, backend: Backend | None) -> Features:
        parts = [_features(term, corpus) for term in self.terms]
        firsts = [span.start for span in self._spans()]
        ids = [part.ids + np.int32(first) for part, first in zip(parts, firsts, strict=True)]
        return Features(np.hstack(ids), np.hstack([part.weights for part in parts]))

    def missing(self, corpus: Corpus) -> list[str]:
        """A note for each term that some of these rows have no known value of."""
        used = corpus.lengths() > 0
        counts = (int((used & ~_features(t, corpus).weights.any(axis=1)).sum()) for t in self.terms)
        return [
            f'No known value of "{printable(term.column)}" in {counted(count, "row")}, '
            "whose prior is the average one in that respect."
            for term, count in zip(self.terms, counts, strict=True)
            if count
        ]

    def learn(
        self, alpha: Floats, counts: NDArray[Any], steps: int, free_alpha: bool
    ) -> tuple[Floats, Self]:
        """Minka's fixed point for each term's factors in turn, as in MetaLDA."""
        from scipy.special import digamma

        assert self.features is not None
        whole, table = self.features.matrix(len(self.table)), self.table.copy()
        designs = [(span, whole[:, span]) for span in self._spans()]
        cells, lengths = np.flatnonzero(counts), counts.sum(axis=1)
        seen, tables = counts.ravel()[cells], np.zeros(counts.shape)
        for _ in range(steps):
            alphas = replace(self, table=table).alphas(alpha)
            own, totals = alphas.ravel()[cells], alphas.sum(axis=1)
            tables.ravel()[cells] = own * (digamma(own + seen) - digamma(own))
            expected = alphas * (digamma(totals + lengths) - digamma(totals))[:, None]
            scale = tables.sum(axis=0) / expected.sum(axis=0) if free_alpha else np.ones(len(alpha))
            scale = np.clip(alpha * scale, LEAST_LEARNED, MOST_LEARNED) / alpha
            alpha, expected = alpha * scale, expected * scale
            for span, design in designs:
                before = table[span].copy()
                table[span] += np.log(SHRINKAGE + design.T @ tables)
                table[span] -= np.log(SHRINKAGE * np.exp(before) + design.T @ expected)
                if span.stop < len(table):
                    expected *= np.exp(design @ (table[span] - before))
            for span, _design in designs if free_alpha else ():
                means = np.exp(table[span]).mean(axis=0)
                table[span] -= np.log(means)
                alpha = np.clip(alpha * means, LEAST_LEARNED, MOST_LEARNED)
            table = table.clip(-MOST_LOG_FACTOR, MOST_LOG_FACTOR)
        return alpha, replace(self, table=table)

    def sentences(self) -> list[str]:
        forms = {"category": "", "number": " (a straight line)", "smooth": " (a cubic spline)"}
        named = ", ".join(term.column + forms[term.kind] for term in self.terms)
        return [f"By Dirichlet-multinomial regression, a document’s prior depended on {named}."]

    def own_fields(self) -> tuple[dict[str, Any], Arrays]:
        return {"terms": list(map(asdict, self.terms))}, {}

    @classmethod
    def checked_fields(
        cls, values: Mapping[str, Any], arrays: Arrays, table: Floats
    ) -> dict[str, Any]:
        terms = tuple(
            Term(**term | {name: tuple(term[name]) for name in ("levels", "knots")})
            for term in values["terms"]
        )
        sizes = sum(term.size for term in terms if _is_sound(term))
        if not all(map(_is_sound, terms)) or sizes != len(table) or len(terms) > MOST_TERMS:
            raise InputError("its covariates do not match their table")
        return {"terms": terms}

    def _spans(self) -> list[slice]:
        ends = np.cumsum([term.size for term in self.terms]).tolist()
        return list(map(slice, [0, *ends], ends))


def _features(term: Term, corpus: Corpus) -> Features:
    """An absent column is missing in every row, as for a list of strings."""
    rows, names = corpus.rows, {name_key(name) for name in corpus.rows.column_names}
    absent = names.isdisjoint(map(name_key, [term.column, term.column.rpartition(":")[0]]))
    if absent:
        nothing = np.full(len(rows), np.nan)
        return term.features_at(nothing) if term.knots else one_hot(np.full(len(rows), -1))
    try:
        if term.knots:
            return term.features(rows)
        groups = group_rows(rows, term.column, term.date_order)
    except InputError as error:
        # The order of dates is the fit's, so advice to give one would lead nowhere.
        problem, advice, _ = str(error).partition("Add --date-order")
        raise InputError(problem + "Write such dates as 2021-03-04." * bool(advice)) from error
    places = {level: place for place, level in enumerate(term.levels)}
    return one_hot(np.array([places.get(_hash(key), -1) for key in groups.keys[0]])[groups.codes])


def _with_date_order(term: Term, corpus: Corpus) -> Term:
    """If these rows settle the order of day and month, so that a few new rows need not."""
    if term.knots or term.date_order or term.column in corpus.rows.column_names:
        return term
    usual, fitting = group_rows(corpus.rows, term.column), []
    for order in DATE_ORDERS:
        with suppress(InputError):
            groups = group_rows(corpus.rows, term.column, order)
            if groups.keys == usual.keys and np.array_equal(groups.codes, usual.codes):
                fitting.append(order)
    return replace(term, date_order=fitting[0]) if len(fitting) == 1 else term


def _without_values(term: Term) -> Term:
    """A knot would be some row's value, such as the highest salary, so it is made a round one."""
    if not term.knots:
        return replace(term, levels=tuple(dict.fromkeys(map(_hash, term.levels))))
    gaps = np.pad(np.diff(term.knots), 1, "edge")
    steps = 10 ** np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:]) / 2))
    places = term.knots / steps
    rounded = [np.floor(places[0]), *places[1:-1].round(), np.ceil(places[-1])]
    return replace(term, knots=tuple(np.unique(rounded * steps).tolist()))


def _hash(level: str) -> str:
    """The same for "Left" and "left", and for the 3 that one program writes as "3.0"."""
    return hashlib.sha256(level.casefold().removesuffix(".0").encode()).hexdigest()[:16]


def _is_sound(term: Term) -> bool:
    knots = np.array(term.knots, np.float64)
    shaped = (
        len(knots) > 1 and (np.diff(knots) > 0).all() and (np.abs(knots) < 1e100).all()
        if term.kind in DEGREES
        else term.kind == "category" and not term.knots
    )
    texts = all(isinstance(text, str) and text.encode() for text in (term.column, *term.levels))
    return bool(shaped) and texts and term.date_order in (None, *DATE_ORDERS)
