"""Every format gives the rows that an independent writer put into it."""

import datetime
import gzip
import json
import os
import threading

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from click.testing import CliRunner
from scipy import sparse

import gpu_topics as gt
from gpu_topics.cli import main
from gpu_topics.text import batches, decoding
from tests.samples import texts

IDS = ["007", "008", "009"]
TEXTS = ['The café said "no", twice', "Two lines;\nthe naïve second", ""]
FRAME = pd.DataFrame({"id": IDS, "body": TEXTS, "year": [2020, 2021, 2022]})
COUNTS = np.array([[2, 0, 1, 0], [0, 0, 0, 0], [0, 5, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
WORDS = ["the", "café", "7", "unused"]
LDA_C = "2 0:2 2:1\n0\n2 2:1 1:5\n1 0:1\n0\n"
UCI = "5\n4\n5\n1 1 2\n1 3 1\n3 2 5\n3 3 1\n4 1 1\n"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def counts(corpus):
    return [[text.split().count(word) for word in WORDS] for text in texts(corpus)]


def command(*arguments, **settings):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, **settings)
    assert result.exit_code == 0, result.output
    return result


TABLE = [list(FRAME), *FRAME.to_numpy().tolist()]
WRITERS = {
    "a.csv": lambda name: FRAME.to_csv(name, index=False),
    "csv.txt": lambda name: FRAME.to_csv(name, index=False, sep=";"),
    "a.xlsx": lambda name: FRAME.to_excel(name, index=False),
    "titled.xlsx": lambda name: workbook(name, Data=[["Survey"], [], *TABLE, []]),
    "cover.xlsx": lambda name: workbook(name, Cover=[["Notes"]] * 9, Data=TABLE),
    "a.parquet": lambda name: FRAME.to_parquet(name, row_group_size=2),
    "indexed.parquet": lambda name: FRAME.set_index("id").to_parquet(name),
    "a.jsonl": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "lines.json": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "records.json.gz": lambda name: FRAME.to_json(name, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "index.json": lambda name: FRAME.set_index("id").to_json(name, orient="index"),
    "split.json": lambda name: FRAME.to_json(name, orient="split"),
    "table.json": lambda name: FRAME.to_json(name, orient="table", index=False),
    "lists.json": lambda name: write(name, json.dumps(FRAME.to_dict("list"))),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_prepare_gives_one_corpus_from_any_format(name, piped, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 150)
    WRITERS[name](name)
    with open(name, "rb") as file:
        command("prepare", "-" if piped else name, "-o", "out.corpus", input=file.read())
    corpus = gt.Corpus.read("out.corpus")
    assert texts(corpus) == TEXTS
    assert corpus.rows.to_pydict() == {"id": IDS, "year": ["2020", "2021", "2022"]}
    assert corpus.fingerprint == gt.Corpus.from_frame(FRAME).fingerprint
    assert sorted(os.listdir()) == sorted([name, "out.corpus"])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_once():
    os.mkfifo("pipe")
    writer = threading.Thread(target=write, args=("pipe", "one fox\ntwo owls\n"))
    writer.start()
    assert texts(gt.Corpus.read("pipe")) == ["one fox", "two owls"]
    writer.join()


def test_typed_cells_read_as_they_are_shown():
    day, moment = datetime.datetime(2020, 3, 1), datetime.datetime(2020, 3, 1, 8, 30)
    rows = [["text", "when", "n"], ["fox", day, 1.5], [12, moment, None], ["owl", None, "#N/A"]]
    corpus = gt.Corpus.read(workbook("a.xlsx", Data=rows))
    assert texts(corpus) == ["fox", "12", "owl"]
    assert corpus.rows["when"].to_pylist() == ["2020-03-01", "2020-03-01 08:30:00", ""]
    assert corpus.rows["n"].to_pylist() == ["1.5", "", "#N/A"]

    columns = {
        "text": pa.array([b"caf\xc3\xa9", None]),
        "id": [2**60 + 1, None],
        "n": pa.array([0.1, None], pa.float32()),
        "when": [day, None],
        "tags": [["a", "b"], None],
        "kind": pa.array(["x", None]).dictionary_encode(),
        "more": [{"a": 1}, None],
    }
    pq.write_table(pa.table(columns), "a.parquet")
    corpus = gt.Corpus.read("a.parquet", id="id")
    first, second = (list(row.values()) for row in corpus.rows.to_pylist())
    assert first == [str(2**60 + 1), "0.1", "2020-03-01", "a; b", "x", "1"]
    assert corpus.rows.column_names[-1] == "more.a"
    assert (second, texts(corpus)) == ([""] * 6, ["café", ""])


def test_other_sheets_are_named_and_can_be_chosen():
    name = workbook("a.xlsx", May=[["text"], ["fox"], ["hen"]], June=[["birds"], ["owl"]])
    assert 'not read: "June"' in str(gt.Corpus.read(name).receipt())
    assert texts(gt.Corpus.read(name, sheet="june", text="birds")) == ["owl"]
    with pytest.raises(gt.InputError, match='"May", "June"'):
        gt.Corpus.read(name, sheet="July")


def test_json_lines_read_alike_whichever_parser_takes_them(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 16)
    bodies = ["a", 'b\n"é"\u2028😀', None, "", 1.5, "2020-01-01", "\0"]
    lines = "".join(json.dumps({"text": body}) + "\n" for body in bodies)
    expected = ["" if body is None else str(body) for body in bodies]
    assert texts(gt.Corpus.read(write("a.jsonl", lines))) == expected
    with pytest.raises(gt.InputError, match="line 8"):
        gt.Corpus.read(write("b.jsonl", lines + '{"text": "a"} {"text": "b"}\n'))


@pytest.mark.parametrize(
    ("content", "ids", "expected"),
    [
        ('["red fox", null, "owl"]', ["0", "1", "2"], ["red fox", "", "owl"]),
        ('{"a": "red fox", "b": "owl"}', ["a", "b"], ["red fox", "owl"]),
        ('{"id": "a", "text": "red fox"}', ["a"], ["red fox"]),
        ('{\n"text": "fox"\n}\n{\n"text": "owl"\n}', ["0", "1"], ["fox", "owl"]),
    ],
)
def test_smaller_shapes_of_json(content, ids, expected):
    corpus = gt.Corpus.read(write("a.json", content))
    assert (corpus.rows["id"].to_pylist(), texts(corpus)) == (ids, expected)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.tsv", 'a\tpets\t"Red" fox\tand hen\nb\tpets\tan owl\n', {"format": "mallet"}),
        ("a.tsv", 'a\tpets\t"Red" fox and hen\nb\tpets\tan owl\n', {}),
        ("a.txt", 'a\tpets\t"Red" fox and hen\n\nb\tpets\tan owl', {}),
        ("a.txt", 'a pets "Red" fox and hen\nb, pets, an owl\n', {"format": "mallet"}),
    ],
)
def test_mallets_first_line_is_a_document(name, content, options):
    corpus = gt.Corpus.read(write(name, content), **options)
    assert [text.replace("\t", " ") for text in texts(corpus)] == ['"Red" fox and hen', "an owl"]
    assert corpus.rows.to_pydict() == {"id": ["a", "b"], "label": ["pets", "pets"]}


@pytest.mark.parametrize(
    "first",
    ["[music] and more", "{braces} too", "Dear all, this text, I hope, is prose", "3", "a\tb"],
)
def test_prose_is_not_taken_for_a_format(first):
    lines = [first, "red fox", "an owl"]
    assert texts(gt.Corpus.read(write("a.txt", "\n".join(lines)))) == lines


def test_mallets_names_are_the_ids_even_if_they_repeat():
    corpus = gt.Corpus.read(write("a.txt", "1\tpets\tred fox\n1\tbirds\tan owl\n"))
    assert corpus.rows.to_pydict() == {"id": ["1", "1"], "label": ["pets", "birds"]}
    assert "repeat in 1 row" in str(corpus.receipt())


def test_a_tabbed_table_is_not_taken_for_lines_because_its_rows_end_in_a_tab():
    rows = "".join(f"{n}\tThe red fox number {n} ran home at dusk\t\n" for n in range(4))
    corpus = gt.Corpus.read(write("a.txt", "n\tstory\n" + rows))
    assert texts(corpus) == [f"The red fox number {n} ran home at dusk" for n in range(4)]


def test_counts_come_back_from_each_bag_of_words_format():
    write("vocab.txt", "\n".join(WORDS) + "\n\n")
    write("gensim_wordids.txt", "5\n" + "".join(f"{i}\t{WORDS[i]}\t1\n" for i in (2, 0, 3, 1)))
    scipy.io.mmwrite("by_column.mtx", sparse.csc_array(COUNTS.astype(float)))
    scipy.io.mmwrite("terms_first.mtx", sparse.csr_array(COUNTS.T))
    with open("gensim.mm", "wb") as file:
        scipy.io.mmwrite(file, sparse.csr_array(COUNTS))
    names = [write("a.dat", LDA_C), write("docword.a.txt.gz", gzip.compress(UCI.encode()))]
    in_memory = gt.Corpus.from_counts(COUNTS, WORDS)
    for name in [*names, "by_column.mtx", "terms_first.mtx", "gensim.mm"]:
        corpus = gt.Corpus.read(name, output=f"{name}.corpus")
        assert counts(corpus) == COUNTS.tolist()
        assert corpus.vocabulary == ["café", "the", "7"]
        assert (corpus.ordered, corpus.fingerprint) == (False, in_memory.fingerprint)
    assert gt.Corpus.read("a.dat", language="en", min_count=3).vocabulary == ["café"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.dat", LDA_C, {"vocabulary": None}, "--vocabulary"),
        ("a.dat", LDA_C + "2 0:1\n", {}, "line 6"),
        ("a.dat", LDA_C + "1 4:1\n", {}, "uses word 4.*has 4 words"),
        ("a.txt", UCI[:-6], {}, "promises 5 entries.*holds 4"),
        ("a.txt", UCI.replace("3 2 5", "3 2 0.5"), {}, "line 6.*whole count"),
        ("a.txt", UCI.replace("3 2 5", "3 0 5"), {}, "line 6"),
        ("a.txt", UCI.replace("\n4\n", "\n9\n"), {}, "9 columns.*4 words"),
        ("a.txt", UCI.replace("5", "9" * 12, 1), {}, "header"),
        ("a.mm", "%%MatrixMarket matrix array complex general\n", {}, "coordinate"),
        ("a.csv", "text\nfox\n", {}, "takes no --vocabulary"),
        ("a.csv", "text\nfox\n", {"format": "pdf"}, "not a format.*parquet"),
    ],
)
def test_bad_counts_name_the_cause(name, content, options, message):
    options = {"vocabulary": write("words", "\n".join(WORDS))} | options
    with pytest.raises(gt.InputError, match=message):
        gt.Corpus.read(write(name, content), **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[\n{"text": "a"},\n{"text": "b"}', "ends inside"),
        ("a.json", '[\n{"text": "a"},\n{"text":\n b}]', "line 4"),
        ("a.json", '{"a": [{"text": "x"}], "b": [{"text": "y"}]}', '"a", "b"'),
        ("a.txt", "Title\n1\tx\tred fox\n2\tx\tan owl\n", "line 1"),
        ("a.xlsx", "id,text\n", "as a workbook"),
        ("a.parquet", "id,text\n", "as Parquet"),
    ],
)
def test_bad_files_name_the_cause(name, content, message):
    with pytest.raises(gt.InputError, match=message):
        gt.Corpus.read(write(name, content))


def test_a_failed_prepare_harms_nothing():
    write("a.csv", "text\nred fox\n")
    for arguments, piped, message in [
        (["a.csv", "-o", "a.csv", "--overwrite"], "", "not a corpus file"),
        (["-"], '{"text": "a"}\n{"text"\n', "standard input, line 2"),
        (["a.csv", "--threads", "0"], "", "threads"),
    ]:
        result = CliRunner().invoke(main, ["prepare", *arguments], input=piped)
        assert (result.exit_code, message in result.stderr) == (1, True)
    assert os.listdir() == ["a.csv"]
    assert texts(gt.Corpus.read("a.csv")) == ["red fox"]


def test_commands_take_a_prepared_corpus_like_its_source():
    FRAME.to_csv("a.csv", index=False)
    assert json.loads(command("prepare", "a.csv", "--json").stdout)["rows"] == 3
    fits = [
        command("fit", source, "-k", "2", "--sweeps", "4", "-o", f"{source}.topics").stdout
        for source in ("a.csv", "a.corpus")
    ]
    assert fits[0] == fits[1]
    assert gt.load("a.corpus.topics").documents()["id"].tolist() == IDS


def test_one_thread_starts_no_other(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread started"))
    command("prepare", write("a.txt", "fox\nowl\nhen\n"), "--threads", "1")
    assert len(gt.Corpus.read("a.corpus")) == 3


def test_a_matrix_is_read_by_the_columns_that_the_model_was_fitted_on():
    gt.fit(sparse.csr_matrix(COUNTS), 2, vocabulary=WORDS, sweeps=4, output="a.topics")
    model = gt.load("a.topics")
    assert model.vocabulary == ["café", "the", "7"]
    expected = model.transform(gt.Corpus.from_counts(COUNTS, WORDS))
    for given in (sparse.coo_array(COUNTS), COUNTS, os.path.abspath(write("a.dat", LDA_C))):
        given = gt.Corpus.read(given, cleaning=model.cleaning) if isinstance(given, str) else given
        np.testing.assert_array_equal(model.transform(given), expected)
    with pytest.raises(gt.InputError, match="shape"):
        model.transform(COUNTS[:, :3])
    assert gt.fit(COUNTS, 2, sweeps=4).vocabulary == ["1", "0", "2"]


def test_a_frame_goes_straight_to_fit_and_transform():
    frame = FRAME.assign(title=["x", "y", "z"], text="a rival for the text column")
    model = gt.fit(frame, 2, text="BODY", id="title", stop_words=["twice"], sweeps=4)
    assert model.documents()["id"].tolist() == ["x", "y", "z"]
    assert "twice" not in model.vocabulary
    np.testing.assert_array_equal(model.transform(frame), model.transform(TEXTS))
    with pytest.raises(gt.InputError, match="text= does not apply"):
        gt.fit(TEXTS, 2, text="body")
