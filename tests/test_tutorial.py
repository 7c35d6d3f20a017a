"""The tutorial runs from top to bottom, and its results bear out its text."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parent.parent / "notebooks" / "tutorial.ipynb"
CHECKS = """
assert scored.status.tolist() == ["ok", "no known words", "empty"]
assert scored.filter(like="topic_").iloc[0].idxmax() == f"topic_{topic}"
assert gt.load(folder / "docstrings.topics").labels[topic] == "Networking"
assert "Networking" in (folder / "report.html").read_text(encoding="utf-8")
assert accuracy > 2 * guessing
"""


def test_the_tutorial_runs(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    NotebookClient(notebook, timeout=300).execute(
        cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert notebook.cells[-1].execution_count > 10
