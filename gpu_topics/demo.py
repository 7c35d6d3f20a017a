"""Real documents that every machine has: the docstrings of Python's standard library."""

import ast
import os
import sysconfig
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gpu_topics.corpus import Corpus
from gpu_topics.corpus.building import from_text_batches
from gpu_topics.text.batches import row_batches
from gpu_topics.text.cleaning import Cleaning
from gpu_topics.text.columns import texts_and_rows
from gpu_topics.text.receipt import Source

COLUMNS = ["id", "package", "text"]
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test", "__pycache__"}
_FEWEST_WORDS = 8
_NAMED_PACKAGES = 9


def demo_corpus() -> Corpus:
    source = Source("the docstrings of Python's standard library")
    rows = texts_and_rows(row_batches(COLUMNS, demo_rows()), source, "text", "id")
    return Corpus(*from_text_batches(rows, source, Cleaning()))


def demo_rows() -> list[tuple[str, str, str]]:
    """Rows of `COLUMNS`. Beyond the packages with most docstrings, `package` is "other"."""
    texts = docstrings()
    packages = [place.split("/")[0].split(".py:")[0] for place in texts]
    named = dict(Counter(packages).most_common(_NAMED_PACKAGES))
    return [
        (place, package if package in named else "other", text)
        for (place, text), package in zip(texts.items(), packages, strict=True)
    ]


def docstrings(library: Path | None = None) -> dict[str, str]:
    """Each distinct docstring of a sentence or more, by `file:line`. No module is imported."""
    library = library or Path(sysconfig.get_path("stdlib"))
    places: dict[str, str] = {}
    for path in _source_files(library):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(path.read_bytes())
        except (SyntaxError, OSError):
            continue  # one damaged file of an installation need not stop a demonstration
        for line, text in _docstrings_under(module):
            if len(text.split()) >= _FEWEST_WORDS:
                places.setdefault(text, f"{path.relative_to(library).as_posix()}:{line}")
    return {place: text for text, place in places.items()}


def _source_files(library: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(library):
        subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


def _docstrings_under(node: ast.AST) -> Iterator[tuple[int, str]]:
    # Definitions are statements; `ast.walk` would also visit every expression, at twice the cost.
    if isinstance(node, _DOCUMENTED) and (text := ast.get_docstring(node)):
        yield getattr(node, "lineno", 0), text
    for statement in (*getattr(node, "body", ()), *getattr(node, "orelse", ())):
        yield from _docstrings_under(statement)
