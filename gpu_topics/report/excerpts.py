"""What a report quotes of the documents."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from gpu_topics.analysis.examples import example_records, passage
from gpu_topics.corpus import Corpus
from gpu_topics.corpus.metadata import group_rows
from gpu_topics.models.base import Model
from gpu_topics.report.topics import rounded, shortened
from gpu_topics.text.columns import name_key
from gpu_topics.text.receipt import column_list

_MOST_FOR_A_TOPIC = 4
_MOST_IN_ALL = 3000  # but every topic has one
_LONGEST, _SHORTEST = 360, 120
_SCANNED = 20_000_000  # characters, in all the examples together
_LONGEST_DETAIL, _LONGEST_TITLE = 80, 200
_ADDRESS = re.compile(r"(?i)https?://[^\s/\\\x00-\x1f][^\x00-\x1f]{0,2000}")
_DOI = re.compile(r"(?i)(?:doi: ?)?(10\.\d{4,9}/\S{1,500})")

Cells = Callable[[int], str]


def cells_of(corpus: Corpus, column: str | None) -> Cells:
    """What gives a row's value in a column, which may be the first of those joined as its text."""
    if column is None:
        return lambda row: ""
    joined = column_list(corpus.receipt().source.text_column)
    if len(joined) > 1 and name_key(joined[0]) == name_key(column):
        return lambda row: "".join(corpus.text(row).split("\n\n", 1)[:-1])
    cells = corpus.rows[group_rows(corpus.rows.slice(0, 1), column).columns[0]]
    return lambda row: cells[row].as_py().strip()


def web_address(cell: str) -> str:
    """Or "" if it is none. Any other kind of link could run a script or open a reader's file."""
    if doi := _DOI.fullmatch(cell):
        return f"https://doi.org/{quote(doi[1])}"
    cell = f"https://{cell}" if cell.lower().startswith("www.") else cell
    return cell if _ADDRESS.fullmatch(cell) else ""


def excerpts(
    model: Model,
    top_words: Sequence[Sequence[str]],
    columns: Sequence[str],
    titles: Cells,
    links: Cells,
) -> list[list[dict[str, Any]]]:
    """For each topic, its examples. Of the other metadata they carry only `columns`."""
    topics = [topic for topic, words in enumerate(top_words) if words]
    count = min(max(_MOST_IN_ALL // len(topics), 1), _MOST_FOR_A_TOPIC)
    total = count * len(topics)
    length = max(min(_LONGEST, _LONGEST * _MOST_IN_ALL // total), _SHORTEST)
    rows = model.corpus.rows
    found: list[list[dict[str, Any]]] = [[] for _ in top_words]
    for topic, records in zip(topics, example_records(model, topics, count), strict=True):
        for record in records:
            row = record["row"]
            cells = ((name, rows[name][row].as_py().strip()) for name in columns)
            details = [shortened(f"{n}: {cell}", _LONGEST_DETAIL) for n, cell in cells if cell]
            found[topic].append(
                {
                    "id": shortened(record["id"], _LONGEST_DETAIL),
                    "title": shortened(" ".join(titles(row).split()), _LONGEST_TITLE),
                    "link": web_address(links(row)),
                    "share": rounded([record["share"]])[0],
                    "details": details,
                    "text": passage(record["text"][: _SCANNED // total], top_words[topic], length),
                }
            )
    return found
