"""Labels, examples, shares and exports, in the library and on the command line."""

import contextlib
import io
import json
import shutil
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gpu_topics as gt
from gpu_topics.analysis import tables
from gpu_topics.models.registry import MODELS
from tests.commands import run
from tests.themes import BLANK_ROWS, THEMES, stories, write_stories

READERS = {
    "csv": pd.read_csv,
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
    "parquet": pd.read_parquet,
}
TOPICS = ["topic_0", "topic_1", "topic_2"]


def fitted(frame, kind="lda", k=3, **options):
    sampled = any(option.name == "sweeps" for option in MODELS[kind].options)
    return gt.fit(frame, k, kind, device="cpu", **({"sweeps": 60} if sampled else {}), **options)


@pytest.fixture(scope="module")
def frame():
    frame = pd.DataFrame(stories())
    frame["date"] = [f"{row % 28 + 1}/{row % 2 + 1}/{2019 + row % 3}" for row in frame.index]
    frame["label"] = ["10", "9", " 9", ""] * 15
    return frame


@pytest.fixture(scope="module")
def models(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    def folder_of(kind):
        if not (folder / kind).exists():
            (folder / kind).mkdir()
            fitted(frame, kind, output=folder / kind / "m.topics")
        return folder / kind

    return folder_of


@pytest.fixture
def model(request, models, tmp_path, monkeypatch):
    """Saved as m.topics in the current folder. Tables come in several batches."""
    monkeypatch.setattr("gpu_topics.models.base.BATCH_CELLS", 100)
    monkeypatch.setattr(tables, "BATCH_TOKENS", 150)
    shutil.copytree(models(getattr(request, "param", "lda")), tmp_path, dirs_exist_ok=True)
    with contextlib.chdir(tmp_path):
        yield gt.load("m.topics", "cpu")


every_kind = pytest.mark.parametrize("model", list(MODELS), indirect=True)


def printed(command):
    return pd.DataFrame(json.loads(run(f"{command} --json").stdout))


@every_kind
def test_labels_are_kept_and_appear_wherever_topics_do(model):
    assert model.labels == ["", "", ""]
    run(["label", "m.topics", "1", " Café\nlife ", "2", "Songs"])
    assert gt.load("m.topics").topics().label.tolist() == ["", "Café life", "Songs"]
    for command in (
        *("topics m.topics", "docs m.topics -t 'café LIFE'", "shares m.topics --by desk"),
        *(f"export m.topics --table {table}" for table in ("topics", "words")),
        "export m.topics --with-labels",
    ):
        assert "Café life" in run(command).stdout
        assert "Caf\\u00e9 life" in run(f"{command} --json").stdout
    assert 'was "Songs"' in run("label m.topics songs ''").stderr
    again = gt.load("m.topics")
    assert again.labels == ["", "Café life", ""]
    assert again.documents().equals(model.documents())


def test_labelling_needs_no_corpus_and_makes_none(model, tmp_path):
    (tmp_path / "m.topics").rename("renamed.topics")
    run("label renamed.topics 0 Sea")
    assert len(list(tmp_path.iterdir())) == 2
    model.corpus_path.unlink()
    run("label renamed.topics 1 Food")
    assert "Food" in run("export renamed.topics --table words").stdout
    for command in ("docs", "shares --by desk", "export -o t.csv"):
        assert "is missing" in run(f"{command} renamed.topics", 1).stderr
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("command", "status", "told"),
    [
        ("label m.topics 0 Sea 3 Sky", 1, "from 0 to 2"),
        ("label m.topics 0 Bush fires", 2, "in quotes"),
        ("label m.topics 0 " + "x" * 201, 1, "200 characters"),
        ("docs m.topics -t -1", 1, "from 0 to 2"),
        ("docs m.topics -t Sky", 1, 'No topic has the label "sky"'),
        ("shares m.topics", 1, '"desk", "date"'),
        ("shares m.topics --by when:year", 1, 'no column "when"'),
        ("shares m.topics --by desk:year", 1, "No year can be read"),
        ("export m.topics -o m.topics --overwrite", 1, "is an input"),
        ("export m.topics -o t.txt", 1, ".xlsx"),
        ("export m.topics -o t.csv --json", 2, "one of them"),
        ("export m.topics --table words --with-text", 1, "no documents"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(model, tmp_path, command, status, told):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert told in run(command, status).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@every_kind
def test_examples_have_the_highest_shares_and_their_original_text(model, frame):
    for topic in range(model.k):
        examples, shares = model.examples(topic, n=7), model.doc_topic[:, topic]
        assert examples.share.tolist() == sorted(shares[shares > 0], reverse=True)[:7]
        assert examples.share.tolist() == shares[examples.row].tolist()
        source = frame.iloc[examples.row]
        assert examples[["id", "desk", "text"]].values.tolist() == (
            source[["id", "desk", "body"]].values.tolist()
        )
        assert printed(f"docs m.topics -t {topic} -n 7").id.tolist() == examples.id.tolist()
    assert len(model.examples(0, n=1000)) == np.count_nonzero(model.doc_topic[:, 0] > 0)


def test_a_groups_examples_are_its_most_typical_members():
    sea, music = THEMES["sea"], THEMES["music"]
    texts = [f"whale oddity{n} rarity{n}" for n in range(3)]
    texts += [" ".join(np.roll(theme, n)) for theme in (sea, music) for n in range(5)]
    model = fitted(texts, "phrase-groups", k=2)
    rows = model.examples(int(model.doc_topic[0].argmax()), n=8).row.tolist()
    assert sorted(rows[:5]) == [3, 4, 5, 6, 7] and sorted(rows[5:]) == [0, 1, 2]


def test_examples_skip_any_number_of_copies():
    sea = " ".join(THEMES["sea"] * 10)
    copies = [sea, sea.upper() + "!", "The " + sea] * 200
    model = fitted([row["body"] for row in stories()] + copies)
    topic = int(model.doc_topic[-1].argmax())
    examples = model.examples(topic, n=5)
    assert len(examples) == 5 and np.count_nonzero(examples.row >= 60) == 1
    assert model.examples(topic, n=5, min_tokens=21).tokens.tolist() == [80]


def test_documents_text_cannot_command_the_terminal(tmp_path):
    text = "whale \x1b[2J harbour " * 100
    fitted(pd.DataFrame({"text": [text], "who": ["\x1b]0;x"]}), k=1, output=tmp_path / "m")
    for command in (["docs"], ["docs", "--full"], ["shares", "--by", "who"]):
        shown = run([*command, str(tmp_path / "m")]).stdout
        assert "\x1b" not in shown and "\\x1b]0;x" in shown
    assert "--full" in run(["docs", str(tmp_path / "m")]).stderr


@every_kind
def test_shares_agree_with_pandas_and_scipy(model):
    documents = model.documents().query("status == 'ok'")
    found = model.shares(by=["desk", "date:year"])
    assert len(found) == 27 and "Left out 2 rows" in " ".join(found.attrs["notes"])
    for (desk, year), group in documents.groupby(["desk", documents.date.str[-4:]]):
        rows = found[(found.desk == desk) & (found["date:year"] == year)]
        assert rows.topic.tolist() == [0, 1, 2] and set(rows.n) == {len(group)}
        assert rows.share.sum() == pytest.approx(1)
        for row, name in zip(rows.itertuples(), TOPICS, strict=True):
            values = group[name]
            assert row.document_mean == pytest.approx(values.mean())
            if len(values) == 1:
                assert np.isnan([row.low, row.high]).all()
            elif model.one_topic_each:
                test = stats.binomtest(int(values.sum()), len(values))
                expected = values.mean(), *test.proportion_ci(method="wilson")
                assert (row.share, row.low, row.high) == pytest.approx(expected, abs=1e-6)
            else:
                assert 0 <= row.low <= row.share <= row.high <= 1
    np.testing.assert_allclose(
        printed("shares m.topics --by desk --by date:year").share, found.share
    )


def test_the_wide_table_holds_the_same_means(model):
    run("label m.topics 1 Food")
    wide = printed("shares m.topics --by desk --wide").set_index("desk")
    assert list(wide) == ["n", "topic_0", "topic_1 Food", "topic_2"]
    assert wide.drop(columns="n").values.ravel().tolist() == model.shares("desk").share.tolist()
    last_row = run("shares m.topics --by desk --wide").stdout.splitlines()[-1].split()
    n, *means = wide.iloc[-1]
    assert last_row == ["desk-sea", f"{n:.0f}", *(f"{mean:.1%}" for mean in means)]


def test_metadata_named_like_a_result_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["topic", "share", "n", "row", "status", "topic_0"]
    fitted(pd.DataFrame({"text": ["whale reef"]} | dict.fromkeys(names, "mine")), output="m")
    for command in ("docs m -t 0", "export m", "shares m --by " + " --by ".join(names)):
        assert (printed(command).iloc[0] == "mine").sum() == len(names)


def test_groups_are_sorted_and_none_vanishes(model):
    found = model.shares("LABEL").query("topic == 0")
    assert dict(zip(found.label, found.n, strict=True)) == {"9": 30, "10": 14, "(blank)": 14}
    assert found.label.tolist() == ["9", "10", "(blank)"]
    by_id = printed("shares m.topics --by id -t 1")
    assert by_id.id[by_id.n == 0].tolist() == [f"{row:05}" for row in BLANK_ROWS]
    assert by_id.share.isna().sum() == 2 and by_id.low.isna().all()
    assert "day/month/year" in run("shares m.topics --by date:month -o s.csv").stderr
    assert pd.read_csv("s.csv")["date:month"].unique().tolist() == [
        f"{year}-0{month}" for year in (2019, 2020, 2021) for month in (1, 2)
    ]


@every_kind
@pytest.mark.parametrize("ending", READERS)
def test_export_has_a_row_for_each_input_row(model, frame, ending):
    run(f"export m.topics -o t.{ending} --with-text")
    found = READERS[ending](
        f"t.{ending}", **({} if ending == "parquet" else {"dtype": {"id": str}})
    )
    assert list(found) == ["id", "status", "tokens", "desk", "date", "label", "text", *TOPICS]
    assert found.id.tolist() == frame.id.tolist()
    assert found.text.fillna("").tolist() == frame.body.tolist()
    assert found.index[found.status != "ok"].tolist() == list(BLANK_ROWS)
    np.testing.assert_allclose(found[TOPICS], model.doc_topic, rtol=1e-12)
    assert "already exists" in run(f"export m.topics -o t.{ending}", 1).stderr


@every_kind
@pytest.mark.parametrize("ending", READERS)
def test_topic_and_word_tables(model, ending):
    model.export(f"words.{ending}", "words", n=1000)
    words = READERS[ending](f"words.{ending}")
    table = words.pivot(index="topic", columns="word", values="probability")
    np.testing.assert_allclose(table[list(model.vocabulary)], model.topic_word, rtol=1e-12)
    assert words.groupby("topic").probability.is_monotonic_decreasing.all()
    run(f"export m.topics --table topics -n 3 -o topics.{ending}")
    topics = READERS[ending](f"topics.{ending}")
    listed = topics.words.map(list) if ending == "parquet" else topics.words.str.split(", ")
    assert listed.tolist() == model.topics(3).words.tolist()
    assert topics.share.sum() == pytest.approx(1)


@every_kind
def test_apply_scores_each_row_as_transform_does_in_any_batch(model, tmp_path):
    with open(write_stories(tmp_path / "new.csv", seed=1), "a") as file:
        file.write("x,desk-space,Comets and quasars\n")
    model.corpus_path.unlink()
    result = run("apply m.topics new.csv --device cpu")
    found = pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})
    assert found.id.tolist() == [*(row["id"] for row in stories(seed=1)), "x"]
    assert found.status.iloc[[0, 3, 60]].tolist() == ["ok", "empty", "no known words"]
    np.testing.assert_allclose(found[TOPICS], model.transform(tmp_path / "new.csv"), rtol=1e-9)
    assert "1 row: no known words" in result.stderr and "knows 99.8%" in result.stderr
    assert "is an input" in run("apply m.topics new.csv -o ./new.csv --overwrite", 1).stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        for paths in "new.csv --output=~/new.csv", "~/new.csv -o new.csv":
            assert "is an input" in run(f"apply m.topics {paths} --overwrite", 1).stderr


def test_no_table_holds_all_documents_by_all_topics(tmp_path, monkeypatch):
    rows, k = 8000, 60  # enough that a fixed cost, such as a write buffer, does not decide
    texts = pd.DataFrame({"text": [f"w{row % 50} w{row % 7}" for row in range(rows)], "g": "a"})
    model = gt.fit(texts, k, sweeps=2, device="cpu")
    monkeypatch.setattr("gpu_topics.models.base.BATCH_CELLS", rows * k // 20)
    for job in (
        lambda: model.export(tmp_path / "t.csv", overwrite=True),
        lambda: model.shares("g"),
        lambda: model.examples(0),
    ):
        job()  # imports take memory too
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < rows * k * 8 / 2
