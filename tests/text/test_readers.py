import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics.corpus import Corpus
from gpu_topics.errors import InputError
from gpu_topics.text import batches, decoding
from tests.samples import texts

HEADER = ["id", "body", "score"]
ROWS = [
    ["007", 'The café said "no", and charged £5 for the crème brûlée', "1.10"],
    ["008", "Two lines; the first\nand the naïve second", "NA"],
    ["009", "", "3"],
]


def table(rows=(HEADER, *ROWS), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Corpus.read(tmp_path / name, **options)

    return read


JSON_LINES = "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in ROWS)
SAVED_FORMS = {
    "plain.csv": table(),
    "upper.CSV.GZ": gzip.compress(table().encode()),
    "semicolons.csv": table(delimiter=";"),
    "hinted.csv": "sep=;\n" + table(delimiter=";"),
    "tabs.tsv": table(delimiter="\t"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "mac.csv": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.csv": table(delimiter="\t").encode("utf-16"),
    "excel.txt": table(delimiter="\t").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "title.csv": "Survey, spring wave\n\n" + table(),
    "padded_title.csv": "Comment;;\n;;\n" + table(delimiter=";"),
    "empty_rows.csv": table([HEADER, [], ROWS[0], ["", "", ""], *ROWS[1:], []]),
    "trailing.csv": table([[*row, ""] for row in (HEADER, *ROWS)]),
    "case.csv": table([["ID", " Body ", "score"], *ROWS]),
    "plain.jsonl": JSON_LINES,
    "gaps.ndjson": ("\n" + JSON_LINES.replace("}\n", "}\r\n\r\n")).encode("utf-16"),
}


@pytest.mark.parametrize("options", [{}, {"text": "body", "id": "id"}])
@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_way_of_saving_gives_the_same_rows(read, name, options):
    corpus = read(name, SAVED_FORMS[name], **options)
    ids, bodies, scores = map(list, zip(*ROWS, strict=True))
    assert texts(corpus) == bodies
    assert corpus.rows.to_pydict() == {"id": ids, "score": scores}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.tuples(*[st.text('aé ,;\t|"\n', max_size=12)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, cells, separator):
    rows = [[str(number), *pair] for number, pair in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table([["id", "text", "note"], *rows], delimiter=separator).encode())
    corpus = Corpus.read(path)
    assert list(zip(texts(corpus), corpus.rows["note"].to_pylist(), strict=True)) == cells


def test_stray_quotes_swallow_no_rows(read):
    bodies = ['"Open and never closed', "plain", '"Hi" she said', 'a 5" disk', '"last']
    corpus = read("a.tsv", "id\ttext\n" + "".join(f"{i}\t{b}\n" for i, b in enumerate(bodies)))
    assert texts(corpus) == bodies
    assert "3 rows where they do not pair up" in str(corpus.receipt())


def test_one_column_may_hold_unquoted_commas(read):
    assert texts(read("a.csv", 'text\nred, green\n""\nblue, too\n')) == [
        "red, green",
        "",
        "blue, too",
    ]


def test_a_value_that_looks_like_a_column_name_is_not_a_header(read):
    long = "a fairly long answer to the question that was asked"
    corpus = read("a.csv", f"kind,answer\nnote,{long}\ncomment,{long}\nnote,{long}\n")
    assert corpus.rows["kind"].to_pylist() == ["note", "comment", "note"]


@pytest.mark.parametrize("separator", "\t;|")
def test_a_quotation_over_several_rows_does_not_join_them(read, separator):
    bodies = ["She rose.", '"The tide is in.', "The ship is ready.", 'We sail at noon."', "He sat."]
    rows = [("id", "text"), *((f"s{row}", body) for row, body in enumerate(bodies))]
    for order in (1, -1):
        corpus = read("a.csv", "".join(separator.join(row[::order]) + "\n" for row in rows))
        assert texts(corpus) == bodies and "quotes as plain text" in str(corpus.receipt())
    body = f"We sail at noon\nif the tide is in{separator} or else at dusk"
    assert texts(read("a.csv", table([["id", "text"], [1, body]], delimiter=separator))) == [body]


def test_long_cells_and_late_accents(read, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 4096)
    bodies = ["The price of the coffee was rather high this year. " * 5000, ROWS[0][1]]
    for encoding in ("utf-8", "cp1252"):
        assert texts(read("a.csv", table([["text"], *zip(bodies)]).encode(encoding))) == bodies


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("cp1252", "Die Bäckerei an der großen Straße verkauft Brötchen für 5 €."),
        ("cp1252", "We waited for ½ an hour at the café, and then they told us that it was shut."),
        ("cp1250", "Wczoraj byłem w sklepie i kupiłem świeży chleb oraz masło."),
        ("cp1250", "Jučer sam bio u trgovini i kupio svježi kruh, a večeras ću čitati kod kuće."),
        ("mac_roman", "The café on the corner of the street was good, and it’s open all night."),
        ("cp1251", "Привет мир"),
        ("cp1254", "Dün mağazaya gittim ve taze ekmek aldım."),
    ],
)
def test_a_sentence_reveals_its_legacy_encoding(read, encoding, body):
    for end in ("\r",) if encoding == "mac_roman" else ("\r\n", "\n"):
        assert texts(read("a.csv", f'id,text{end}1,"{body}"{end}'.encode(encoding))) == [body]


def test_a_named_encoding_settles_what_a_few_accents_cannot(read):
    for words in ("café Müller £5", "naïve", "€5", "½ 20°C", "Straße", "Émile", "ø"):
        assert texts(read("a.txt", words.encode("cp1252"), encoding="cp1252")) == [words]


@pytest.mark.parametrize(
    "line", ["Вчера я был в магазине и купил хлеб.", "今天天气很好，我们去公园。"]
)
def test_damaged_utf_8_is_not_read_in_an_encoding_that_does_not_fit(read, line):
    with pytest.raises(InputError, match="not valid UTF-8.*--encoding"):
        read("a.txt", b"caf\xe9\n" + f"{line}\n".encode() * 9)


def test_a_bad_byte_after_the_encoding_is_settled_is_an_error(read, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 32)
    with pytest.raises(InputError, match="not valid utf-8 .*--encoding"):
        read("a.txt", "déjà vu\n".encode("utf-8-sig") * 9 + b"caf\xe9\n")


def test_json_values_stay_as_written_and_keys_may_come_late(read, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    lines = '{"id": 12345678901234567890, "text": null, "n": 1.10}\n'
    lines += '{"text": ["red", "fox"], "id": "b", "more": {"a": [1, true]}}\n'
    corpus = read("a.jsonl", lines)
    assert texts(corpus) == ["", "red; fox"]
    assert corpus.rows.to_pydict() == {
        "id": ["12345678901234567890", "b"],
        "n": ["1.10", ""],
        "more.a": ["", "[1, true]"],
    }


def test_a_column_named_id_survives_the_choice_of_another(read):
    corpus = read("a.csv", "id,url,text\n1,u,fox\n", id="url")
    assert corpus.rows.to_pydict() == {"id": ["u"], "id_2": ["1"]}


def test_lines_of_a_text_file_are_its_rows(read):
    corpus = read("a.txt", "one, a\r\n\r\ntwo\u2028halves\x0chere\n\n")
    assert texts(corpus) == ["one, a", "", "two\u2028halves\x0chere"]


def test_a_folder_has_one_document_a_file(tmp_path):
    (tmp_path / "sport").mkdir()
    files = {"sport/2.txt.gz": gzip.compress(b"goal\nkick"), "b": b"", "a.txt": "café".encode()}
    files |= {".hidden": b"x", "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(50), "index.csv": b"a,b"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    corpus = Corpus.read(tmp_path)
    assert texts(corpus) == ["café", "", "goal\nkick"]
    assert corpus.rows.to_pydict() == {
        "id": ["a.txt", "b", "sport/2.txt.gz"],
        "folder": ["", "", "sport"],
    }
    assert "index.csv, logo.png" in str(corpus.receipt())


def test_a_folder_of_tables_is_not_taken_for_its_readme(tmp_path):
    for name in ("1.jsonl", "2.jsonl", "README.md"):
        (tmp_path / name).write_text(JSON_LINES)
    with pytest.raises(InputError, match="table's own path"):
        Corpus.read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "q1,q2\nred,blue\n", {}, '"q1", "q2".*--text'),
        ("a.csv", table(), {"text": "words"}, 'no column "words".*"id", "body", "score"'),
        ("a.csv", table(), {"id": "key"}, "--id"),
        ("a.csv", "The first of the documents\nThe second of them\n", {}, "header row"),
        ("a.csv", "id,text\n1,a\n2,b, c\n3,d\n", {}, "line 3: found 3 cells"),
        ("a.csv", "id,text,n\n1,a,1\n2,cut\nhere,2\n3,c,3\n4,d,4\n", {}, "line 4"),
        ("a.csv", "id,text\n", {}, "no rows"),
        ("a.csv", "", {}, "no rows"),
        ("a.csv", table(), {"encoding": "utf-99"}, "not an encoding"),
        ("a.txt", "déjà vu\n".encode() * 9 + b"caf\xe9\n", {"encoding": "utf-8"}, "--encoding"),
        ("a.txt", bytes(range(256)) * 9, {}, "does not hold text"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "line 2"),
        ("a.jsonl", "[1]\n", {}, "line 1"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, {}, "line 1"),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode())[:-20], {}, "whole gzip"),
        ("a.docx", "x", {}, r"\.csv"),
    ],
    ids=lambda value: "" if len(value) > 30 else None,
)
def test_bad_files_name_the_cause(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)


def test_a_missing_file_and_an_endless_line_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        Corpus.read(tmp_path / "absent.csv")
    monkeypatch.setattr(decoding, "MAX_DOCUMENT_CHARACTERS", 100)
    with pytest.raises(InputError, match="more than 100 characters"):
        read("a.txt", "x" * 200)


def test_the_receipt_cannot_steer_a_terminal(read):
    corpus = read("a.csv", "Title \x1b[2J\n\nid,b\x07ody\n1,a\n2,b\n", text="b\x07ody")
    assert all(line.isprintable() for line in corpus.receipt().lines())
