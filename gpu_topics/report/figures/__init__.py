"""Figures for a paper: which one a request means, and the topics that it shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_topics.corpus.terms import DEGREES
from gpu_topics.errors import InputError, whole_number
from gpu_topics.labels import find_topics
from gpu_topics.models.base import Model
from gpu_topics.report.columns import with_period
from gpu_topics.report.figures.sheet import Sheet, styled
from gpu_topics.report.figures.topics import draw_tree, draw_words
from gpu_topics.report.topics import largest_topics
from gpu_topics.text.columns import name_key

KINDS = "words", "shares", "trends", "effects", "tree"
USUAL_TOPICS, MOST_TOPICS, MOST_WORDS = 30, 120, 50
USUAL_DIFFERENCES = 60  # topics, each of which takes only a row


def draw_figure(
    model: Model,
    kind: str | None,
    by: Any,
    adjust: Any,
    cluster: Any,
    topics: Sequence[int | str] | int | str | None,
    n: int,
    date_order: str | None,
    reference: Any = None,
) -> Sheet:
    by, adjust = _listed(by), _listed(adjust)
    adjusted = bool(adjust) or any(_ending(column) in DEGREES for column in by)
    adjusted |= cluster is not None or reference is not None
    _check_request(kind, bool(by), adjusted, topics is not None)
    adjusted |= kind == "effects"
    curved = kind == "trends" or "smooth" in map(_ending, by)
    usual = USUAL_DIFFERENCES if adjusted and not curved else USUAL_TOPICS
    chosen = _chosen(model, topics) or largest_topics(model, model.k if kind == "tree" else usual)
    names = _names(model, chosen, 6 if kind == "tree" else 3)
    with styled():
        sheet = Sheet()
        if kind == "tree":
            draw_tree(sheet, model, names)
        elif not by:
            draw_words(sheet, model, chosen, whole_number("n", n, 1, MOST_WORDS))
        else:
            # The analyses import SciPy, which the other figures need not wait for.
            from gpu_topics.analysis.effects import topic_effects
            from gpu_topics.analysis.shares import group_shares, partial_rows
            from gpu_topics.report.figures import groups, trends

            if adjusted:
                found = topic_effects(
                    model, by, adjust, cluster, date_order, chosen, None, reference
                )
                (trends.draw_curves if curved else groups.draw_differences)(sheet, found, names)
            else:
                if kind != "shares":
                    by = [with_period(model.corpus, column, date_order) for column in by]
                shares = group_shares(model, by, date_order, chosen)
                time = trends.time_column(shares.groups, model.corpus.rows.column_names)
                if kind == "trends" or (time and kind is None):
                    trends.draw_trends(sheet, shares, time, names)
                else:
                    groups.draw_shares(sheet, shares, names)
                sheet.notes += shares.notes()
            sheet.caption += partial_rows(model)
        if topics is None and len(chosen) < model.k:
            sheet.omit(
                f"Only the {len(chosen)} largest of {model.k:,} topics are drawn.",
                "Choose others with --topic (topics= in Python).",
            )
        sheet.finish(model.cleaning.language)
    return sheet


def _listed(values: Any) -> list[Any]:
    """A Series or an array is one column."""
    if values is None:
        return []
    return list(values) if isinstance(values, list | tuple) else [values]


def _ending(column: Any) -> str:
    """What follows the colon in a column's name, or in a Series' name."""
    _, colon, ending = str(getattr(column, "name", column)).rpartition(":")
    return name_key(ending) if colon else ""


def _check_request(kind: str | None, grouped: bool, adjusted: bool, has_topics: bool) -> None:
    if kind not in (None, *KINDS):
        raise InputError(
            f"The kind of figure is one of {', '.join(KINDS)}, and not {kind!r}. "
            "Name a column with --by (by= in Python)."
        )
    if kind in ("words", "tree") and (grouped or adjusted):
        raise InputError(f"A figure of the {kind} uses no columns. Leave them out.")
    if not grouped and (adjusted or kind in ("shares", "trends", "effects")):
        raise InputError("Name the column to draw by, with --by (by= in Python).")
    if kind == "shares" and adjusted:
        raise InputError(
            "Shares are by plain groups. For adjusted differences, lines and curves, draw effects."
        )
    if kind == "tree" and has_topics:
        raise InputError("The tree has every topic. Leave out the choice of topics.")


def _chosen(model: Model, topics: Any) -> list[int]:
    topics = topics if np.iterable(topics) and not isinstance(topics, str) else _listed(topics)
    chosen = find_topics(topics, model.labels) if (topics := list(topics)) else []
    if len(chosen) > MOST_TOPICS:
        raise InputError(f"A figure has at most {MOST_TOPICS} topics. Draw them in parts.")
    return chosen


def _names(model: Model, topics: list[int], count: int) -> list[str]:
    records = model.topic_records(count)

    def name(record: dict[str, Any]) -> str:
        terms = record.get(model.named_by or "") or record["words"] or ["(empty)"]
        return f"{record['topic']}  {record['label'] or ', '.join(terms)}"

    return [name(records[topic]) for topic in topics]
