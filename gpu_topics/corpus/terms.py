"""Metadata columns as the terms of a regression: categories, straight lines and smooth curves."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_topics.corpus import dates
from gpu_topics.corpus.metadata import BLANK, NO_DATE, group_rows
from gpu_topics.defaults import DATE_ORDERS
from gpu_topics.errors import InputError
from gpu_topics.messages import printable, quoted
from gpu_topics.storage import arrow
from gpu_topics.text.columns import NO_NUMBER, name_key

DEGREES = {"number": 1, "smooth": 3}
MOST_SPLINES, ROWS_PER_SPLINE = 10, 25
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DECIMAL_COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?")


@dataclass(frozen=True)
class Features:
    """Row `r` has `weights[r, j]` of feature `ids[r, j]`, and nothing of any other."""

    ids: NDArray[np.int32]
    weights: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | NDArray[np.integer]) -> "Features":
        return Features(self.ids[rows], self.weights[rows])

    def matrix(self, size: int) -> Any:
        from scipy.sparse import csr_array

        offsets = np.arange(len(self) + 1) * self.ids.shape[1]
        cells = self.weights.ravel().astype(np.float64), self.ids.ravel(), offsets
        return csr_array(cells, (len(self), size), copy=True)


@dataclass(frozen=True)
class Term:
    """A row's weights sum to 1 over the term's features, or are all 0 if its value is missing.

    A category has a feature for each of its `levels`. A line has one for each end, and a curve
    one for each cubic B-spline between the `knots`. Dates count in years.
    """

    column: str  # with its period, as in "date:month"
    kind: str  # "category", "number" or "smooth"
    levels: tuple[str, ...] = ()
    knots: tuple[float, ...] = ()
    is_date: bool = False
    date_order: str | None = None

    @classmethod
    def of(
        cls, spec: str, rows: pa.Table, among: NDArray[np.bool_], date_order: str | None = None
    ) -> "Term":
        """From "party", "date:month", "age:number" or "date:smooth", for the rows `among`."""
        column, _, kind = spec.rpartition(":")
        if spec in rows.column_names or (kind := name_key(kind)) not in DEGREES or not column:
            if column and spec not in rows.column_names and kind not in dates.PERIODS:
                _column(rows, column)
                raise InputError(
                    f'After the colon in "{printable(spec)}", give number, smooth or a period: '
                    f"{', '.join(dates.PERIODS)}."
                )
            groups = group_rows(rows, spec, date_order).among(among)
            levels = tuple(key for key in groups.keys[0] if key not in (BLANK, NO_DATE))
            _check_variety(groups.columns[0], levels, 2)
            return cls(groups.columns[0], "category", levels, date_order=date_order)
        column = _column(rows, column)
        cells = rows[column].take(arrow.number_array(np.flatnonzero(among)))
        values, is_date, order = read_numbers(cells, column, date_order)
        values = values[~np.isnan(values)]
        distinct, degree = np.unique(values), DEGREES[kind]
        _check_variety(column, [f"{value:g}" for value in distinct[:4]], degree + 1)
        size = min(MOST_SPLINES, len(distinct) // 2, len(values) // ROWS_PER_SPLINE)
        spans = max(1, size - degree) if kind == "smooth" else 1
        knots = np.unique(np.quantile(values, np.linspace(0, 1, spans + 1)))
        return cls(column, kind, (), tuple(knots.tolist()), is_date, order)

    @property
    def name(self) -> str:
        return f"{self.column}:{self.kind}" if self.knots else self.column

    @property
    def size(self) -> int:
        return len(self.knots) + DEGREES[self.kind] - 1 if self.knots else len(self.levels)

    def values(self, rows: pa.Table) -> NDArray[np.float64]:
        """Of a line or a curve; NaN where there is none."""
        cells = rows[_column(rows, self.column)]
        return read_numbers(cells, self.column, self.date_order, self.is_date)[0]

    def features(self, rows: pa.Table) -> Features:
        """A level that the term lacks counts as missing."""
        if self.knots:
            return self.features_at(self.values(rows))
        groups = group_rows(rows, self.column, self.date_order)
        places = {level: place for place, level in enumerate(self.levels)}
        return one_hot(np.array([places.get(key, -1) for key in groups.keys[0]])[groups.codes])

    def features_at(self, values: NDArray[np.float64]) -> Features:
        """Beyond the outer knots, a line or a curve stays level."""
        from scipy.interpolate import BSpline

        degree, low, high = DEGREES[self.kind], self.knots[0], self.knots[-1]
        inside = np.nan_to_num(values, nan=low).clip(low, high)
        splines = BSpline.design_matrix(inside, np.pad(self.knots, degree, "edge"), degree)
        weights = splines.data.reshape(-1, degree + 1) * ~np.isnan(values)[:, None]
        ids = splines.indices.reshape(weights.shape)
        return Features(ids.astype(np.int32), weights.astype(np.float32))


def one_hot(codes: NDArray[np.integer]) -> Features:
    """The code -1 is missing."""
    codes = codes[:, None]
    return Features(codes.clip(0).astype(np.int32), (codes >= 0).astype(np.float32))


def read_numbers(
    cells: pa.ChunkedArray, column: str, order: str | None, is_date: bool | None = None
) -> tuple[NDArray[np.float64], bool, str | None]:
    """Numbers or dates, with NaN for blanks; whether they are dates; and the order of those."""
    joined = cells.combine_chunks()
    texts, indexes = _distinct(joined)
    if not is_date and not (order and is_date is None and dates.are_dates(texts)):
        numbers = _numbers(texts, column)
        if is_date is False or not dates.are_dates([t for t in texts if t]) or _all(numbers, texts):
            return _checked(numbers, texts, column)[indexes], False, None
    texts, indexes = _distinct(dates.without_times(joined))
    years = _years(texts, order, column)
    if order is None and not is_date:  # so that a few new dates are read as these were
        fitting = [*islice((each for each in DATE_ORDERS if _reads_as(years, texts, each)), 2)]
        order = fitting[0] if len(fitting) == 1 else None
    return _checked(years, texts, column)[indexes], True, order


def _distinct(cells: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    values, indexes = arrow.dictionary_encoded(cells)
    texts = [unicodedata.normalize("NFKC", value).strip() for value in values.to_pylist()]
    return ["" if text.casefold() in NO_NUMBER else text for text in texts], indexes


def _numbers(texts: Sequence[str], column: str) -> NDArray[np.float64]:
    texts = [re.sub(r"[\s_'’%$€£¥]", "", text.replace("−", "-")) for text in texts]
    if with_comma := [text for text in texts if "," in text]:
        grouped = all(map(_GROUPED.fullmatch, with_comma))
        decimal = all(_DECIMAL_COMMA.fullmatch(text) for text in texts if text)
        if grouped and decimal and len(with_comma) == sum(map(bool, texts)):
            raise InputError(
                f'The comma in "{with_comma[0]}" in "{printable(column)}" could mark thousands or '
                "decimals. Save the column without thousands marks, and with decimal points."
            )
        if grouped:
            texts = [text.replace(",", "") for text in texts]
        elif decimal:
            texts = [text.replace(".", "").replace(",", ".") for text in texts]
    numbers = np.full(len(texts), np.nan)
    for place, text in enumerate(texts):
        with suppress(ValueError):
            numbers[place] = float(text)
    return np.where(np.abs(numbers) < 1e100, numbers, np.nan)


def _years(texts: Sequence[str], order: str | None, column: str) -> NDArray[np.float64]:
    given = [text for text in texts if text]
    keys = dict(zip(given, dates.time_keys(given, order, column), strict=True)) if given else {}
    days = np.array([key if len(key := keys.get(t, "")[:10]) == 10 else "" for t in texts], "M8[D]")
    starts = days.astype("M8[Y]")
    passed = (days - starts) / ((starts + 1).astype("M8[D]") - starts)
    return 1970 + starts.astype(np.float64) + passed


def _reads_as(years: NDArray[np.float64], texts: Sequence[str], order: str) -> bool:
    with suppress(InputError):
        return np.array_equal(_years(texts, order, ""), years, equal_nan=True)
    return False


def _all(numbers: NDArray[np.float64], texts: Sequence[str]) -> bool:
    return np.count_nonzero(~np.isnan(numbers)) == sum(map(bool, texts))


def _checked(
    numbers: NDArray[np.float64], texts: Sequence[str], column: str
) -> NDArray[np.float64]:
    for text, number in zip(texts, numbers, strict=True):
        if text and np.isnan(number):
            raise InputError(
                f'"{printable(column)}" holds "{printable(text, 40)}", which is not a number or a '
                "date like the others. Correct or empty that cell, or use the column as a "
                "category, without :number or :smooth."
            )
    return numbers


def _column(rows: pa.Table, name: str) -> str:
    return group_rows(rows.slice(0, 1), name).columns[0]


def _check_variety(column: str, values: Sequence[str], least: int) -> None:
    if len(values) >= least:
        return
    held = f"only {quoted(values)}" if values else "no value"
    advice = (
        "so it cannot tell documents apart"
        if len(values) < 2
        else f"and a curve needs {least} different values. Use it as a category, or with :number"
    )
    raise InputError(f'In the rows used, "{printable(column)}" has {held}, {advice}.')
