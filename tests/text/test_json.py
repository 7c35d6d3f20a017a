"""Wherever JSON keeps its records, they come out one a row; where it leaves doubt, it is said."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_topics import Corpus, InputError
from gpu_topics.text import batches, decoding
from tests.samples import texts, word_lists

TEXTS = ["The red fox ran home\nat dusk", "A café for the owls", "Seven hens sat on a wall"]
IDS = ["a", "b", "c"]
RECORDS = [{"id": id, "text": text} for id, text in zip(IDS, TEXTS, strict=True)]
PAGES = [RECORDS[:2], RECORDS[2:], []]
FACETS = [{"name": "top news", "count": 3}]
TOKENS = [["new_york", "covid-19", "The", "new deal"], [], ["fig", "c++"]]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def pages(wrap):
    return [wrap(page, number) for number, page in enumerate(PAGES)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.json", **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return Corpus.read(tmp_path / name, **options)

    return read


RESULTS = pages(lambda page, n: {"message": "All is well", "next": f"x{n}" * 99, "results": page})
SHAPES = {
    "nested": {"response": {"status": "ok", "total": 3, "results": RECORDS}},
    "beside other lists": {"facets": FACETS, "message": {"links": FACETS, "items": RECORDS}},
    "beside a description": {"description": "Some words. " * 99, "data": RECORDS},
    "above a list like it": {"data": RECORDS, "includes": {"tweets": RECORDS}},
    "array of pages": RESULTS,
    "pages on lines": lines(RESULTS),
    "pages one after another": "".join(json.dumps(page, indent=1) for page in RESULTS),
    "pages in an object": {"pages": pages(lambda page, n: {"n": n, "data": {"rows": page}})},
    "pages by name": {f"p{n}": page for n, page in enumerate(RESULTS)},
    "array of arrays": PAGES,
    "arrays on lines": lines(PAGES),
    "ids in a wrapper": {"links": FACETS, "docs": {r["id"]: {"text": r["text"]} for r in RECORDS}},
    "columns beside a count": {"n": 3, "id": IDS, "text": TEXTS},
    "ids with lists": {r["id"]: {"text": r["text"], "tags": FACETS} for r in RECORDS},
    "replies under each": lines(record | {"replies": RECORDS * 9} for record in RECORDS),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["a.json", "a.txt"])
def test_records_are_found_unasked(read, shape, name):
    corpus = read(SHAPES[shape], name)
    assert (corpus.rows["id"].to_pylist(), texts(corpus)) == (IDS, TEXTS)


def test_the_receipt_says_where_the_records_were_and_what_was_left(read):
    assert '"response.results"' in str(read(SHAPES["nested"]).receipt())
    assert '"includes.tweets" were not read' in str(read(SHAPES["above a list like it"]).receipt())
    assert "Skipped 1 value" in str(read(lines([*RESULTS, {"error": 429}])).receipt())
    assert texts(read({"results": RECORDS}, "a.jsonl")) == TEXTS


@pytest.mark.parametrize("text", [None, "data.text"])
def test_nested_fields_are_columns(read, text):
    user, tags = {"name": "Ash", "home": {"zip": "007"}}, [{"tag": "x", "n": 1.5}, {"tag": "y"}]
    rows = [{"id": 1, "user": user, "data": {"text": t, "tags": tags, "ok": True}} for t in TEXTS]
    corpus = read(lines(row | {"id": n} for n, row in enumerate(rows)), "a.jsonl", text=text)
    assert texts(corpus) == TEXTS
    assert corpus.rows.to_pylist()[0] == {
        **{"id": "0", "user.name": "Ash", "user.home.zip": "007"},
        **{"data.tags.tag": "x; y", "data.tags.n": "1.5", "data.ok": "true"},
    }


def test_a_list_of_strings_in_a_wrapper_is_the_documents(read):
    assert texts(read({"n": 3, "documents": TEXTS})) == TEXTS


def test_a_message_in_parts_keeps_its_text(read):
    bold = {"type": "bold", "text": "owl"}
    messages = [{"text": text} for text in ("a fox", ["an", bold], [bold])]
    assert texts(read({"messages": messages})) == ["a fox", "an; owl", "owl"]


def test_an_object_whose_keys_are_data_makes_no_columns(read):
    rows = [{"text": "fox", "votes": {"all": 1, f"user{n}": 2}} for n in range(300)]
    table = read(lines(rows)).rows
    assert table.to_pylist()[299] == {"id": "299", "votes": '{"user299": 2}', "votes.all": "1"}


def test_an_object_may_first_appear_late(read, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 500)
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 500)
    rows = [{"text": "fox"}] * 300 + [{"text": "owl", "place": {"name": "Oslo"}}]
    assert read(lines(rows)).rows["place.name"].to_pylist() == [""] * 300 + ["Oslo"]


SPLITS = {"train": RECORDS * 20, "test": RECORDS[:1]}
THREADS = [{"body": text, "replies": [{"body": t} for t in TEXTS]} for text in TEXTS]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (SPLITS, {"records": "test"}, TEXTS[:1]),
        (SPLITS, {"records": "*"}, TEXTS * 20 + TEXTS[:1]),
        (THREADS, {"records": "replies"}, TEXTS * 3),
        (THREADS, {"records": ".", "text": "body"}, TEXTS),
        (THREADS, {"text": "body"}, TEXTS),
        ({"pages": RESULTS}, {"records": "pages.results"}, TEXTS),
        ({"pages": RESULTS}, {"records": "pages.1.results"}, TEXTS[2:]),
        ({"docs": [TEXTS]}, {"records": "docs."}, ["; ".join(TEXTS)]),
        ({"odata.value": TEXTS, "n": 3}, {"records": "odata.value"}, TEXTS),
        ({"n": 3, "docs": dict(zip(IDS, TEXTS, strict=True))}, {"records": "docs"}, TEXTS),
        (SHAPES["nested"], {"text": "response.results.text"}, TEXTS),
        (lines(RESULTS), {"text": "results.text"}, TEXTS),
        ([["id", "text"], *zip(IDS, TEXTS, strict=True)], {"header_row": 1}, TEXTS),
        (lines(enumerate(TEXTS)), {"no_header": True, "text": "column_2"}, TEXTS),
        (lines([TEXTS[:2], TEXTS[2:]]), {"records": "*"}, TEXTS),
        (lines([TEXTS[:2], [], TEXTS[2:]]), {"records": "."}, ["; ".join(TEXTS[:2]), "", TEXTS[2]]),
    ],
)
def test_options_settle_the_layout(read, content, options, expected):
    assert texts(read(content, **options)) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (SPLITS, {}, '"train", "test".*--records'),
        (THREADS, {}, r'several levels.*"\.", "replies".*--records'),
        (SHAPES["nested"], {"records": "results"}, 'nothing under "results".*"response.results"'),
        ({"total": 3}, {"records": "total"}, "value 3 in place of a document"),
        (lines(enumerate(TEXTS)), {}, "array for document 1.*--no-header"),
        (lines(zip(IDS, ["red fox", "owl", "hen"], strict=True)), {}, "--format tokens"),
        (lines([["fox"]] * 300 + [{"text": "owl"}]), {}, "document 301.*array of strings"),
        ({"columns": ["text"], "data": [["a", "b"]]}, {}, "do not fit its columns"),
        ("text\nfox\n", {"format": "csv", "records": "a"}, "takes no --records"),
        ('{"a": ' * 700 + '"fox"' + "}" * 700, {"text": "b"}, "deeply|no column"),
    ],
)
def test_doubt_is_shown_with_the_option_that_settles_it(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (lines(TOKENS), {"name": "a.jsonl"}),
        (lines(TOKENS), {"name": "a.txt"}),
        (TOKENS, {}),
        ({"docs": TOKENS}, {"format": "tokens", "records": "docs"}),
    ],
)
def test_token_lists_are_taken_as_given(read, monkeypatch, content, options):
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 16)  # shorter than the first line
    corpus = read(content, **options)
    assert word_lists(corpus) == TOKENS
    assert corpus.fingerprint == Corpus.from_tokens(TOKENS).fingerprint


KEYS = st.sampled_from(["text", "body", "data", "id", "columns", "index", "0", "a.b"])
LEAVES = st.sampled_from([None, True, 1.5, "", "fox", "a red fox"])
VALUES = st.recursive(LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=3), st.sampled_from([None, None, ".", "*", "data", "data.0"]))
def test_any_json_gives_rows_or_an_explanation(tmp_path_factory, values, records):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(lines(values))
    try:
        assert len(Corpus.read(path, records=records, language="en")) > 0
    except InputError as error:
        assert "any.json" in str(error)


def test_no_list_of_texts_is_dropped_for_a_longer_one(read):
    content = {"sport": TEXTS * 3, "news": TEXTS}
    with pytest.raises(InputError, match='"sport", "news".*--records'):
        read(content)
    assert texts(read(content, records="*")) == TEXTS * 4


def test_a_paper_s_references_are_not_its_records(read):
    cited = [{"title": f"On the soils of field {n}"} for n in range(50)]
    papers = [{"abstract": text, "references": cited} for text in TEXTS]
    assert texts(read(lines(papers))) == TEXTS
