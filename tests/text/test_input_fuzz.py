"""Mutated files give a sound corpus or a TopicsError, and nothing else."""

import gzip
import json
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gpu_topics import Corpus, TopicsError
from gpu_topics.corpus.file import VERSION
from gpu_topics.storage import read_container, write_container

ROUNDS = 120
FRAME = pd.DataFrame(
    {
        "id": ["a", "b", "c"],
        "text": ['The café runs "late"', "Two lines,\nrunning", "an owl"],
        "n": [1.5, None, 3],
    }
)
ENTRIES = "1 1 2\n1 3 1\n3 2 5\n"
TEXT_FILES = {
    "a.csv": FRAME.to_csv(index=False),
    "a.jsonl": FRAME[["id", "text"]].to_json(orient="records", lines=True),
    "records.json": FRAME.to_json(orient="records", indent=1),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "lines.txt": "The café runs\n\nan owl\n",
    "mallet.txt": "1\tx\tThe café runs\n2\ty\tan owl\n3\tx\ta hen\n",
    "counts.dat": "2 0:2 2:1\n0\n1 1:5\n",
    "counts.uci": "3\n3\n3\n" + ENTRIES,
    "counts.mm": "%%MatrixMarket matrix coordinate real general\n3 3 3\n" + ENTRIES,
    "vocab.txt": "fox\ncafé\nowl\n",
    "folder/a.txt": "The café runs",
}
SPLICES = [*(bytes([c]) for c in b'\0\n\r\t",:[]{}\\-.%09\xff'), b"null", b"1e999", b"\\ud800"]


def mutations(content, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        changed = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(changed) + 1)
            other = rng.randrange(len(content))
            piece = rng.choice([rng.choice(SPLICES), rng.randbytes(1), content[other:][:9], b""])
            end = rng.choice([at, at + 1, *[at + len(piece)] * 5, at + 9, len(changed)])
            changed[at:end] = piece
        yield bytes(changed)


def contents(corpus):
    """Everything that a corpus offers, once its parts are known to agree."""
    documents = corpus.documents()
    assert ((documents.words >= 0) & (documents.words < len(corpus.vocabulary))).all()
    assert documents.offsets[-1] == len(documents.words)
    assert len(corpus) == len(documents) == len(corpus.rows) == len(corpus.status())
    assert len(corpus.breaks) == len(corpus.tokens)
    texts = [corpus.text(row) for row in range(len(corpus))]
    words = [corpus.vocabulary[word] for word in documents.words]
    return texts, corpus.rows.to_pydict(), words, str(corpus.receipt())


def read_or_refused(path, **options):
    with suppress(TopicsError):
        return contents(Corpus.read(path, **options))
    return None


@pytest.mark.parametrize("name", TEXT_FILES)
def test_text_formats(tmp_path, name):
    (tmp_path / "folder").mkdir()
    for each, content in TEXT_FILES.items():
        (tmp_path / each).write_bytes(content.encode())
    path = tmp_path / {"vocab.txt": "counts.dat", "folder/a.txt": "folder"}.get(name, name)
    assert read_or_refused(path, language="en")
    for content in mutations(TEXT_FILES[name].encode(), name):
        (tmp_path / name).write_bytes(content)
        result = read_or_refused(path, language="en")
        with suppress(ValueError, KeyError, TypeError):  # where a peer reads it, the two agree
            if name == "records.json" and result:
                expected = [row["text"].encode().decode() for row in json.loads(content.decode())]
                assert result[0] == expected or not content.isascii()


def checksummed(path):
    match path.suffix:
        case ".gz":
            path.write_bytes(gzip.compress(TEXT_FILES["a.csv"].encode(), mtime=0))
        case ".corpus":
            Corpus.from_frame(FRAME, stem=True).save(path)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.corpus"])
def test_a_file_with_checksums_is_read_rightly_or_not_at_all(tmp_path, name):
    checksummed(tmp_path / name)
    expected = read_or_refused(tmp_path / name)[:3]
    for number, content in enumerate(mutations((tmp_path / name).read_bytes(), name)):
        (path := tmp_path / f"{number}{name}").write_bytes(content)
        result = read_or_refused(path)
        assert result is None or result[:3] == expected


def test_parquet(tmp_path):
    path = tmp_path / "a.parquet"
    FRAME.to_parquet(path)
    for content in mutations(path.read_bytes(), 0):
        path.write_bytes(content)
        result = read_or_refused(path, language="en")
        assert result is None or len(result[0]) == len(FRAME)


def test_a_workbook_and_the_sheet_inside_it(tmp_path):
    path, sheet = tmp_path / "a.xlsx", "xl/worksheets/sheet1.xml"
    FRAME.to_excel(path, index=False, engine="openpyxl")
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist() if "docProps" not in name}

    def pack(parts):
        with zipfile.ZipFile(path, "w") as book:
            for name, content in parts.items():
                book.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    pack(parts)
    expected = read_or_refused(path, language="en")
    assert expected[0] == FRAME["text"].tolist()
    for content in mutations(path.read_bytes(), 0):
        path.write_bytes(content)
        assert read_or_refused(path, language="en") in (None, expected)
    for content in mutations(parts[sheet], 0):
        pack(parts | {sheet: content})
        read_or_refused(path, language="en")


def test_a_corpus_file_with_wrong_values_under_right_checksums(tmp_path):
    checksummed(tmp_path / "good.corpus")
    file = read_container(tmp_path / "good.corpus", "corpus", VERSION)
    rng = random.Random(0)
    refused = 0
    for number in range(2 * ROUNDS):
        header, arrays = json.loads(json.dumps(file.header)), {name: file[name] for name in file}
        name = rng.choice(list(arrays))
        if number % 2:
            part = rng.choice([header, header["cleaning"], header["receipt"]])
            part[rng.choice(list(part))] = rng.choice([None, -1, 1e999, "x", [1], [[]], {}, True])
        elif isinstance(arrays[name], pa.Array) or rng.random() < 0.3:
            arrays[name] = arrays[name][1:]
        else:
            arrays[name] = np.array(arrays[name])
            arrays[name][rng.randrange(len(arrays[name]))] = np.array(rng.randint(-2, 20)).astype(
                arrays[name].dtype
            )
        write_container(tmp_path / str(number), "corpus", VERSION, header, arrays)
        refused += read_or_refused(tmp_path / str(number)) is None
    assert refused > ROUNDS
