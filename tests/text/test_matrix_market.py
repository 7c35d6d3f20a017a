"""Every valid Matrix Market file of counts gives the matrix that was written to it."""

import numpy as np
import pytest
import scipy.io
from scipy import sparse

from gpu_topics import Corpus, InputError
from gpu_topics.text.formats import count_files
from tests.samples import texts

WORDS = ["fox", "owl", "hen", "elk"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS))
    return tmp_path / "a.mtx"


def counts(path):
    return [[text.split().count(word) for word in WORDS] for text in texts(Corpus.read(path))]


def as_gensim_writes(rows):
    entries = [(d + 1, w + 1, n) for d, row in enumerate(rows) for w, n in enumerate(row) if n]
    sizes = f"{len(rows)} {max(word for _, word, _ in entries)} {len(entries)}"
    lines = ["%%MatrixMarket matrix coordinate real general", sizes.ljust(50)]
    return "\n".join(lines + [f"{d} {w} {n}" for d, w, n in entries]) + "\n"


@pytest.mark.parametrize("layout", [np.asarray, sparse.coo_array])
@pytest.mark.parametrize("dtype", [np.float64, np.int64, np.uint32, np.uint64])
@pytest.mark.parametrize("shape", ["documents first", "words first", "symmetric"])
def test_whatever_scipy_writes(path, monkeypatch, layout, dtype, shape):
    monkeypatch.setattr(count_files, "_PART_LINES", 3)
    matrix = np.random.default_rng(0).poisson(0.8, (7, 4)).astype(dtype)
    if shape == "symmetric":
        matrix = matrix[:4] + matrix[:4].T
    written = layout(matrix.T if shape == "words first" else matrix)
    scipy.io.mmwrite(path, written, symmetry="symmetric" if shape == "symmetric" else "general")
    assert counts(path) == matrix.tolist()


@pytest.mark.parametrize("documents", [2, 4, 6])  # as many as there are words, too
def test_gensim_leaves_out_the_last_words_if_they_are_unused(path, documents):
    rows = [[2, 0, 0, 0], [1, 3, 0, 0]] * (documents // 2)
    path.write_text(as_gensim_writes(rows))
    assert counts(path) == rows
    assert "last 2 words" in str(Corpus.read(path).receipt())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("coordinate real general\n%\n2 3 1\n1 3 1\n", "3 columns.*4 words"),
        ("coordinate real general\n2 3 2\n2 1 1\n1 3 1\n", "3 columns.*4 words"),
        ("coordinate real general\n2 3 1\n1 1 1\n", "3 columns.*4 words"),
        ("array integer general\n1 4\n1\n0\n2\n", "promises 4 entries and holds 3"),
        ("array integer general\n1 4\n1\n0\n2\n1\n1\n", "promises 4 entries and holds 5"),
        ("array real general\n1 4\n1\n0.5\n2\n0\n", "line 4.*whole count"),
        ("array real general\n1 4 4\n", "line 2.*rows and columns"),
        ("array real symmetric\n9 4\n", "line 2.*symmetric"),
    ],
)
def test_a_wrong_vocabulary_or_a_broken_file_is_refused(path, content, message):
    path.write_text(f"%%MatrixMarket matrix {content}")
    with pytest.raises(InputError, match=message):
        Corpus.read(path)
