"""The notebooks that need no data run from top to bottom, and the results bear out their text."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "notebooks" / "tutorial.ipynb"
CHECKS = """
assert scored.status.tolist() == ["ok", "no known words", "empty"]
assert scored.filter(like="topic_").iloc[0].idxmax() == f"topic_{topic}"
assert gt.load(folder / "docstrings.topics").labels[topic] == "Networking"
assert "Networking" in (folder / "report.html").read_text(encoding="utf-8")
assert tidy.k == model.k - 1 and (folder / "networking.pdf").exists()
assert effects.set_index("topic").estimate[topic] > 0.02
assert updated.labels[topic] == "Networking"
assert set(updated.topics(6).words.iloc[-1]) == set(kitchen)
assert accuracy > 2 * guessing
"""


def test_the_tutorial_runs(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    NotebookClient(notebook, timeout=300).execute(
        cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert notebook.cells[-1].execution_count > 10


def test_the_device_comparison_runs():
    notebook = nbformat.read(TUTORIAL.with_name("cpu_vs_gpu.ipynb"), as_version=4)
    check = 'assert [row["Device"][:3] for row in rows] == 2 * [name[:3] for name in devices]'
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, timeout=300).execute(cwd=TUTORIAL.parent)
    assert notebook.cells[-1].execution_count == 4
