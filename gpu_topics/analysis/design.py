"""The regression that `effects` was asked for, or the reason why it cannot be run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from gpu_topics.analysis.regression import Floats, Regression
from gpu_topics.corpus.metadata import BLANK, NO_DATE, group_rows
from gpu_topics.corpus.series import with_series
from gpu_topics.corpus.terms import Term
from gpu_topics.errors import InputError
from gpu_topics.messages import counted, printable, quoted
from gpu_topics.text.columns import MISSING

LEAST_CLUSTERS, ENOUGH_CLUSTERS = 5, 20
MOST_COMPARED, MOST_COEFFICIENTS = 500, 3000


@dataclass(frozen=True)
class Design:
    rows: pa.Table
    used: NDArray[np.bool_]  # the rows that have shares and every value
    by: list[Term]
    adjust: list[Term]
    cluster: str | None
    clusters: int | None
    regression: Regression
    cautions: list[str]  # what may be a mistake in the data
    notes: list[str]

    @classmethod
    def of(
        cls,
        rows: pa.Table,
        has_shares: NDArray[np.bool_],
        by: Any,
        adjust: Any,
        cluster: Any,
        date_order: str | None,
    ) -> "Design":
        rows, (by, adjust, cluster) = with_series(rows, by, adjust, cluster)
        if not by:
            group_rows(rows, by)  # whose error lists the columns
        if not has_shares.any():
            raise InputError("No document has topic shares: the model knows none of their words.")
        if len(cluster) > 1:
            raise InputError("Errors can be clustered by one column only. Choose the coarsest.")
        by = list(dict.fromkeys(by))
        names, used = [*by, *dict.fromkeys(adjust)], has_shares.copy()
        terms = [Term.of(name, rows, used, date_order) for name in names]
        features = [term.features(rows) for term in terms]
        known = {t.column: f.weights.any(axis=1) for t, f in zip(terms, features, strict=True)}
        if groups := cluster and group_rows(rows, cluster, date_order):
            known[groups.columns[0]] = ~np.isin(groups.keys[0], (BLANK, NO_DATE))[groups.codes]
        cautions = []
        for column, present in known.items():
            if lacking := int((has_shares & ~present).sum()):
                used &= present
                cautions.append(
                    f"Left out {counted(lacking, 'row')} with {quoted([column])} missing."
                )
        if not used.any():
            raise InputError(f"No row with shares has a value in each of {quoted([*known])}.")
        if cautions:  # some levels and ranges went with those rows
            terms = [Term.of(name, rows, used, date_order) for name in names]
            features = [term.features(rows) for term in terms]
        _check_sizes(terms, len(by), int(used.sum()))
        cautions += [
            f"{quoted([level])} in {quoted([term.column])} counts as a group. If it means a "
            "missing value, empty those cells or leave them out with fit --where."
            for term in terms
            for level in term.levels
            if level.casefold() in MISSING
        ]
        cautions += [text for term in terms for text in _spellings(term)]
        codes, unit, count, notes = None, None, None, []
        if groups:
            codes = np.unique(groups.codes[used], return_inverse=True)[1]
            unit, count = groups.columns[0], int(codes.max()) + 1
            notes += _check_clusters(unit, count)
        blocks = [
            f[np.flatnonzero(used)].matrix(t.size) for t, f in zip(terms, features, strict=True)
        ]
        regression = Regression(sparse.hstack(blocks, "csr"), codes)
        notes += _check_confounding(terms, len(by), blocks, regression)
        if regression.rank >= used.sum() - 1:
            raise InputError(
                f"{counted(int(used.sum()), 'document')} are too few for the {regression.rank:,} "
                f"coefficients of {quoted(names)}. Adjust for less."
            )
        compared, held = terms[: len(by)], terms[len(by) :]
        return cls(rows, used, compared, held, unit, count, regression, cautions, notes)

    def basis(self, index: int) -> Floats:
        """The mean row of the design, with each feature of `by[index]` in turn as its only one."""
        first, size = sum(term.size for term in self.by[:index]), self.by[index].size
        basis = np.tile(self.regression.design.mean(axis=0), (size, 1))
        basis[:, first : first + size] = np.eye(size)
        return basis


def _spellings(term: Term) -> list[str]:
    alike: dict[str, list[str]] = {}
    for level in term.levels:
        alike.setdefault(level.casefold().rstrip("."), []).append(level)
    return [
        f"{quoted(levels)} in {quoted([term.column])} count as different groups. If they are one, "
        "spell them alike."
        for levels in alike.values()
        if len(levels) > 1
    ][:3]


def _check_sizes(terms: list[Term], compared: int, documents: int) -> None:
    for index, term in enumerate(terms):
        most = MOST_COMPARED if index < compared else MOST_COEFFICIENTS
        if len(term.levels) > min(most, max(2, documents / 2)):
            raise InputError(
                f"{quoted([term.column])} has {term.size:,} different values in "
                f"{counted(documents, 'document')}, too many to take as groups"
                + f" (the limit is {most:,})"
                * (term.size > most)
                + ". For numbers or dates, add :number or :smooth to its name; a Series can be "
                f'renamed "{printable(term.column, 40)}:number".'
            )
    if (size := sum(term.size for term in terms)) > MOST_COEFFICIENTS:
        raise InputError(
            f"These columns need {size:,} coefficients, over the limit of {MOST_COEFFICIENTS:,}. "
            "Adjust for columns with fewer values."
        )


def _check_clusters(column: str, count: int) -> list[str]:
    counts = f"{quoted([column])} makes only {counted(count, 'cluster')}"
    if count < LEAST_CLUSTERS:
        raise InputError(
            f"{counts}, too few to estimate errors from; it takes at least {LEAST_CLUSTERS}. "
            "Cluster by a finer column, or adjust for this one instead."
        )
    few = f"{counts}. With so few, intervals are wide and only approximate."
    return [few] * (count < ENOUGH_CLUSTERS)


def _check_confounding(
    terms: list[Term], compared: int, blocks: list[Any], whole: Regression
) -> list[str]:
    """A compared term must be told apart from the rest. The others need not be, from each other."""

    def stands_out(index: int, among: Sequence[int]) -> bool:
        everything = len(among) == len(terms)
        fit = whole if everything else Regression(sparse.hstack([blocks[i] for i in among], "csr"))
        first, size = sum(terms[i].size for i in among if i < index), terms[index].size
        steps = np.zeros((size - 1, fit.design.shape[1]))
        steps[:, first : first + size] = np.diff(np.eye(size), axis=0)
        return fit.can_estimate(steps)

    for index, term in enumerate(terms):
        if stands_out(index, range(len(terms))):
            continue
        if not stands_out(index, [index]):
            raise InputError(
                f"{quoted([term.column])} cannot carry a curve: it has too few different values, "
                "or one far from the rest. Correct that, or use it as a category."
            )
        others = [other for other in range(len(terms)) if other != index]
        culprits = [other for other in others if not stands_out(index, sorted([index, other]))]
        pair = f"{quoted([term.name])} is confounded with "
        pair += quoted([terms[other].name for other in culprits or others])
        if index >= compared:
            return [f"{pair}, which does not affect these estimates."]
        raise InputError(
            f"{pair}: some of its differences cannot be told from theirs. Leave one out. If "
            "a column names units within the groups, such as speakers within parties, give it as "
            "--cluster (cluster= in Python)."
        )
    return []
