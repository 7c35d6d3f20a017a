"""How each topic's share differs between groups or changes with a number, all else equal."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import fdtrc, stdtr, stdtrit

from gpu_topics.analysis.corrected import CorrectedShares
from gpu_topics.analysis.design import Design
from gpu_topics.analysis.regression import UPPER_TAIL, Floats, blended, kurtosis
from gpu_topics.analysis.shares import partial_rows
from gpu_topics.analysis.strays import strays
from gpu_topics.analysis.tables import as_frame
from gpu_topics.corpus.inputs import TextInput
from gpu_topics.corpus.terms import Term
from gpu_topics.errors import InputError
from gpu_topics.labels import find_topics
from gpu_topics.messages import counted, quoted
from gpu_topics.models.base import Model

CURVE_POINTS, TABLE_POINTS = 61, 6
_FIGURES = ("estimate", "low", "high", "p_value", "q_value")
_LEAST_VARIANCE = 1e-20  # of a share, or rounding errors could pass for certain differences


@dataclass(frozen=True)
class Curve:
    """The adjusted share and its 95% band: a row for each point, and a column for each topic."""

    at: Floats  # dates count in years
    far: int  # the documents that were fitted, but lie far beyond the points
    n: NDArray[np.int64]  # the documents that are nearest to each point
    share: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class TermEffects:
    """The figures have a row for each of `levels` and a column for each topic.

    Each level is compared with the `reference`. A line has one row, which is its slope. A curve's
    p and q test whether the whole curve is flat.
    """

    name: str
    kind: str
    column: str
    is_date: bool
    levels: list[str]
    reference: str
    estimate: Floats
    low: Floats
    high: Floats
    p_value: Floats
    q_value: Floats
    curve: Curve | None


@dataclass(frozen=True)
class Effects:
    topics: list[int]
    labels: list[str]
    terms: list[TermEffects]
    design: Design
    cautions: list[str]  # those of the notes that no user should miss
    without_shares: int

    @property
    def n(self) -> int:
        return int(self.design.used.sum())

    @property
    def clusters(self) -> int | None:
        return self.design.clusters

    def notes(self) -> list[str]:
        left_out = f"Left out {counted(self.without_shares, 'row')} without shares."
        far = [
            f"{quoted([term.column])} is far from the rest in {counted(term.curve.far, 'document')}"
            + (
                ", and such values weigh heavily on a line."
                if term.kind == "number"
                else ". The curve is fitted there too, but not shown."
            )
            for term in self.terms
            if term.curve and term.curve.far
        ]
        return [left_out] * bool(self.without_shares) + self.cautions + self.design.notes + far

    def sentence(self) -> str:
        design, text = self.design, f"From {counted(self.n, 'document')}"
        if design.adjust:
            text += f", adjusted for {quoted([term.name for term in design.adjust])}"
        if design.cluster:
            text += f", with errors clustered by {quoted([design.cluster])} "
            text += f"({self.clusters:,} clusters)"
        return text + "."

    def batches(self) -> Iterator[pa.Table]:
        """For each term, a row for each topic and level."""
        for term in self.terms:
            topic, level = np.divmod(np.arange(term.estimate.size), len(term.levels))
            figures = {name: getattr(term, name).T.ravel() for name in _FIGURES}
            yield pa.table(
                {
                    "topic": np.array(self.topics)[topic],
                    "term": pa.repeat(term.name, len(topic)),
                    "level": pa.array(term.levels).take(level),
                    **{name: pa.array(part, from_pandas=True) for name, part in figures.items()},
                    "reference": pa.repeat(term.reference, len(topic)),
                    "topic_label": pa.array(self.labels).take(topic),
                }
            )


def topic_effects(
    model: Model,
    by: Any,
    adjust: Any = (),
    cluster: Any = None,
    date_order: str | None = None,
    topics: Sequence[int | str] | None = None,
    new: TextInput | None = None,
    reference: Any = None,
) -> Effects:
    """A regression of the corrected shares. The q-values are over all topics, chosen or not."""
    chosen, documents = find_topics(topics, model.labels), CorrectedShares.of(model, new)
    design = Design.of(documents.corpus.rows, documents.used, by, adjust, cluster, date_order)
    if reference is not None and not any(str(reference) in term.levels for term in design.by):
        levels = [level for term in design.by for level in term.levels]
        choices = f"Choose from {quoted(levels)}." if levels else "Lines and curves have none."
        raise InputError(f"There is no group {quoted([str(reference)])} to compare with. {choices}")
    regression, used = design.regression, np.flatnonzero(design.used)
    spread = sparse.eye_array(len(design.used), format="csr")[used]
    comparisons = [_Comparison(design, index, reference) for index in range(len(design.by))]
    cautions = design.cautions + [text for each in comparisons for text in each.cautions()]
    cautions += partial_rows(model, new)
    for block in documents.topic_columns(lambda rows: spread.T @ regression.fitted(rows[used])):
        block = block[used]
        coefficients = regression.solve(regression.design.T @ block)
        block -= regression.design @ coefficients
        for own, residuals, tails in zip(coefficients.T, block.T, kurtosis(block), strict=True):
            for comparison in comparisons:
                comparison.add_topic(own, np.ascontiguousarray(residuals), tails)
    plain = regression.solve(documents.plain_sums(regression.design.T @ spread))
    terms = [comparison.result(documents, plain, chosen) for comparison in comparisons]
    labels, lacking = model.labels, int((~documents.used & ~documents.corpus.excluded).sum())
    return Effects(chosen, [labels[topic] for topic in chosen], terms, design, cautions, lacking)


class _Comparison:
    """One term's figures: the rows of its table, and then the points of its curve, if any."""

    def __init__(self, design: Design, index: int, reference: Any) -> None:
        self.design, self.term = design, (term := design.by[index])
        if term.knots:
            self.near = _without_strays(term.values(design.rows)[design.used])
            self.at = np.linspace(self.near.min(), self.near.max(), CURVE_POINTS)
            points = term.features_at(self.at).matrix(term.size).toarray()
            self.reference, self.levels, table = _steps(term, self.at, points)
            self.figures = np.vstack([table, points])
        else:
            given = reference is not None and str(reference) in term.levels
            first, each = term.levels.index(str(reference)) if given else 0, np.eye(term.size)
            self.levels = list(term.levels)
            self.reference = self.levels.pop(first)
            self.figures = np.delete(each, first, axis=0) - each[first]
        self.contrasts = design.regression.contrasts(design.basis(index), self.figures)
        self.unknown = self.contrasts.on_one_cluster[: len(self.levels)]
        self._topics: list[tuple[Floats, Floats, float, float]] = []

    def cautions(self) -> list[str]:
        if not self.unknown.any():
            return []
        cluster, term = self.design.cluster, quoted([self.term.name])
        unit = f"one value of {quoted([cluster])}" if cluster else "one document"
        if self.unknown.all():
            few = "Too few clusters" if cluster else "Too few documents"
            advice = "Cluster by a finer column" if cluster else "Use larger groups"
            if self.term.knots and not cluster:
                advice = "Look for an outlying value"
            other = ", or compare with another group (--reference)" * (len(self.term.levels) > 2)
            sides = "" if self.term.knots else f" Its groups are {quoted(self.term.levels)}."
            raise InputError(
                f"{few}: each difference in {term} has a side that rests on {unit}, so its error "
                f"cannot be estimated.{sides} {advice}{other}."
            )
        levels = quoted([self.levels[level] for level in np.flatnonzero(self.unknown)])
        return [f"No interval for {levels} in {term}, where a difference rests on {unit}."]

    def add_topic(self, coefficients: Floats, residuals: Floats, tails: float) -> None:
        contrasts, figures, regression = self.contrasts, self.figures, self.design.regression
        values = contrasts.basis @ coefficients
        both = regression.covariances(contrasts, residuals)
        own, pooled = (((figures @ covariance) * figures).sum(axis=1) for covariance in both)
        variance = np.maximum(own, blended(own, pooled, contrasts.freedom, tails))
        variance += _LEAST_VARIANCE * (figures * figures).sum(axis=1)
        statistic = freedom = np.nan
        if self.term.kind == "smooth":
            freedom = contrasts.freedom.mean()
            statistic = min(_wald(values, blended(*both, freedom, tails)), _wald(values, both[1]))
            freedom = min(freedom + tails, max(regression.freedom, freedom))
        self._topics.append((figures @ values, variance, statistic, freedom))

    def result(self, documents: CorrectedShares, plain: Floats, chosen: list[int]) -> TermEffects:
        term, table = self.term, slice(len(self.levels))
        estimate, sampling, statistic, wald_freedom = (
            np.array(part).T for part in zip(*self._topics, strict=True)
        )
        uncorrected = self.figures @ self.contrasts.basis @ plain
        variance = sampling + documents.topic_variance(estimate, uncorrected)
        freedom = self.contrasts.freedom[:, None]
        margin = stdtrit(freedom, UPPER_TAIL) * np.sqrt(variance)
        p = 2 * stdtr(freedom, -np.abs(estimate) / np.sqrt(variance))[table]
        if term.kind == "smooth":
            statistic /= (variance / sampling)[table].mean(axis=0)
            p[:] = fdtrc(term.size - 1, wald_freedom, statistic)
        q = _q_values(p)
        margin[table][self.unknown] = p[self.unknown] = q[self.unknown] = np.nan
        figures = [part[:, chosen] for part in (estimate, estimate - margin, estimate + margin)]
        curve = None
        if term.knots:
            nearest = np.searchsorted((self.at[1:] + self.at[:-1]) / 2, self.near)
            band = (part[table.stop :].clip(0, 1) for part in figures)
            far = int(self.design.used.sum()) - len(self.near)
            curve = Curve(self.at, far, np.bincount(nearest, minlength=CURVE_POINTS), *band)
        estimate, low, high = (part[table] for part in figures)
        about = term.name, term.kind, term.column, term.is_date, self.levels, self.reference
        return TermEffects(*about, estimate, low, high, p[:, chosen], q[:, chosen], curve)


def _without_strays(values: Floats) -> Floats:
    distinct, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    far = strays(distinct, sizes, np.diff(distinct).min())
    return values[~far[places]] if np.count_nonzero(~far) > 1 else values


def _wald(values: Floats, covariance: Floats) -> float:
    """The F statistic for these being all equal."""
    steps = np.diff(values)
    covariance = np.diff(np.diff(covariance), axis=0) + _LEAST_VARIANCE * np.eye(len(steps))
    return float(steps @ np.linalg.solve(covariance, steps)) / len(steps)


def _q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's, for each row. Importing scipy.stats would take a second."""
    order, count = np.argsort(-p, axis=1), p.shape[1]
    falling = np.take_along_axis(p, order, 1) * count / np.arange(count, 0, -1)
    return np.take_along_axis(np.minimum.accumulate(falling, axis=1), order.argsort(axis=1), 1)


def _steps(term: Term, at: Floats, points: Floats) -> tuple[str, list[str], Floats]:
    """For a line or a curve: the reference, the levels of its table, and their features."""
    if term.kind == "number":
        slope = (points[-1:] - points[0]) / (at[-1] - at[0])
        return "", ["per year" if term.is_date else "per unit"], slope
    shown = slice(None, None, (CURVE_POINTS - 1) // TABLE_POINTS)
    digits = max(0, 2 - int(np.log10(at[-1] - at[0]) // 1))
    names = [_day(x) if term.is_date else f"{x:z.{digits}f}" for x in at[shown].tolist()]
    return names[0], names[1:], points[shown][1:] - points[0]


def _day(years: float) -> str:
    start = date(int(years), 1, 1)
    days = (start.replace(month=12, day=31) - start).days + 1
    return (start + timedelta(round(years % 1 * days))).isoformat()


def effects_frame(
    model: Model,
    by: Any,
    adjust: Any,
    cluster: Any,
    date_order: str | None,
    new: TextInput | None,
    reference: Any = None,
) -> Any:
    found = topic_effects(model, by, adjust, cluster, date_order, None, new, reference)
    for text in found.cautions:
        warnings.warn(text, stacklevel=3)
    frame = as_frame(found.batches())
    frame.attrs["notes"] = found.notes()
    return frame
