"""Gathers what a report may show, writes it, and says what it holds."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from gpu_topics.errors import InputError
from gpu_topics.messages import counted, quoted
from gpu_topics.models.base import Model
from gpu_topics.report.branches import MOST_LEAVES, tree_data
from gpu_topics.report.breakdowns import breakdowns
from gpu_topics.report.columns import MOST_COLUMNS, rows_in_use, suitable_columns, with_period
from gpu_topics.report.excerpts import cells_of
from gpu_topics.report.excerpts import excerpts as find_excerpts
from gpu_topics.report.method import method_paragraphs
from gpu_topics.report.privacy import FEWEST_DOCUMENTS
from gpu_topics.report.topics import topic_data, word_forms
from gpu_topics.storage import PathLike, atomic_output, check_output_path

_NO_CORPUS = (
    "Example documents and shares over time or by group are left out, because the model’s corpus "
    "file was not available."
)
_LATER_ROWS = (
    "The count of documents, the examples and the shares over time or by group cover only the rows "
    "of later updates, because the model was updated without its earlier documents."
)
_SCRIPTS = (
    "dom",
    "reaching",
    "saving",
    "line_chart",
    "shares",
    "search",
    "browser",
    "topic",
    "tree",
    "main",
)


@dataclass(frozen=True)
class WrittenReport:
    """`notes` say what the file reveals of the documents, and what is missing from it."""

    path: Path
    notes: list[str]

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return "\n".join([f"Wrote the report {self.path}.", *self.notes])


def check_report_path(path: PathLike, overwrite: bool) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {path} is not. End its name with .html.")
    return check_output_path(path, overwrite)


def write_report(
    model: Model,
    path: PathLike,
    *,
    title: str | None,
    by: str | Sequence[str] | None,
    date_order: str | None,
    excerpts: bool,
    example_title: str | None = None,
    example_link: str | None = None,
    overwrite: bool,
) -> WrittenReport:
    path = check_report_path(path, overwrite)
    columns = None if by is None else _column_names(by)
    described = [name for name in (example_title, example_link) if name is not None]
    if described and not excerpts:
        raise InputError("Without excerpts, there are no examples to give titles or links to.")
    notes, omissions, charts, forms = [], [], [], []
    try:
        corpus = model.corpus
    except InputError as error:
        if columns or described:
            raise
        if excerpts or columns is None:
            omissions, notes = [_NO_CORPUS], [_NO_CORPUS, str(error)]
        excerpts = False
    else:
        titles, links = cells_of(corpus, example_title), cells_of(corpus, example_link)
        forms = word_forms(model)
        if columns is None:
            columns, notes = suitable_columns(rows_in_use(corpus), date_order)
        columns = [with_period(corpus, column, date_order) for column in columns]
        charts = breakdowns(model, columns, date_order, FEWEST_DOCUMENTS if by is None else 1)
        source = corpus.receipt().source
        title = title or (source.format and f"Topics in {source.name}")
        if not model.has_all_rows:
            omissions, notes = [_LATER_ROWS], [*notes, _LATER_ROWS]

    if model.k > MOST_LEAVES:
        omissions.append(f"The tree is left out, because there are over {MOST_LEAVES:,} topics.")
    data = topic_data(model)
    data.update(breakdowns=charts, forms=forms, tree=tree_data(model))
    charted = list(dict.fromkeys(chart["column"] for chart in charts))
    if excerpts:
        top_words = [topic["words"][: data["wordsShown"]] for topic in data["topics"]]
        found = find_excerpts(model, top_words, charted, titles, links)
        for topic, examples in zip(data["topics"], found, strict=True):
            topic["examples"] = examples
    examples = [example for topic in data["topics"] for example in topic["examples"]]
    count = len(examples)
    if example_link and (unlinked := sum(not example["link"] for example in examples)):
        notes.append(
            f"No link for {counted(unlinked, 'example')}, whose {quoted([example_link])} is "
            "not a DOI or an address that begins with http:// or https://."
        )
    shown = min(data["wordsShown"], 10)
    page = render(
        data,
        title=title or counted(model.k, "topic"),
        model_name=model.title,
        figures=_figures(model),
        method=method_paragraphs(model, with_shares=bool(charts) and not model.one_topic_each),
        cautions=model.notes(),
        omissions=omissions,
        disclosure=f"It holds {counted(count, 'excerpt') if count else 'no excerpts'} of the "
        "documents.",
        plain_topics=[
            (topic["label"], f"{topic['share']:.1%}", ", ".join(topic["words"][:shown]))
            for topic in data["topics"]
        ],
    )
    with atomic_output(path, overwrite, model.access) as file:
        file.write(page)
    return WrittenReport(path, [*_revealed(count, described, charted), *notes])


def _column_names(by: Any) -> list[str]:
    names = [by] if isinstance(by, str) else list(by)
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            "A report takes the names of columns. For a Series, use plot(by=...) or shares(by=...)."
        )
    if len(names := list(dict.fromkeys(names))) > MOST_COLUMNS:
        raise InputError(f"A report charts at most {MOST_COLUMNS} columns. Name fewer.")
    return names


def _figures(model: Model) -> dict[str, str]:
    facts = model.info()
    counts = {
        "Topics": model.k,
        "Documents": model.estimate.documents,
        "Words": facts["tokens"],
        "Vocabulary": facts["vocabulary"],
    }
    return {name: f"{count:,}" for name, count in counts.items()}


def _revealed(count: int, described: list[str], columns: list[str]) -> list[str]:
    notes = []
    if count:
        more = f" and their {quoted(described)}" if described else ""
        notes.append(
            f"It holds {counted(count, 'excerpt')} of your documents, with their ids{more}. To "
            "leave them out, use report --no-excerpts (excerpts=False in Python)."
        )
    if columns:
        notes.append(
            f"It shows the values of {quoted(columns)}. To leave them out, use report --no-groups "
            "(by=[] in Python)."
        )
    return notes


def render(data: dict[str, Any], **texts: Any) -> bytes:
    """`data` is for the script and `texts` are for the template. Neither can become markup."""
    style = _asset("style.css")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    encoded = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.from_string(_asset("page.html")).render(
        # The browser then runs only this script and style, and fetches nothing.
        policy=f"default-src 'none'; img-src data:; script-src {_digest(script)}; "
        f"style-src {_digest(style)}",
        style=Markup(style),
        script=Markup(script),
        data=Markup(encoded.replace("<", "\\u003c")),
        version=version("gpu-topics"),
        **texts,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("gpu_topics.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
