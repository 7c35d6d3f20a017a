import shutil

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.models.file import VERSION
from gpu_topics.storage import read_container, write_container
from tests.themes import stories, write_stories


def fitted(source, **settings):
    return gt.fit(gt.Corpus.read(source), **{"k": 3, "sweeps": 20, "device": "cpu"} | settings)


@pytest.fixture
def table(tmp_path):
    return write_stories(tmp_path / "stories.csv")


@pytest.fixture
def saved(table):
    fitted(table, output=table.with_name("m.topics"))
    return table.with_name("m.topics")


def test_a_loaded_model_answers_as_the_fitted_one(table, saved):
    model, loaded = fitted(table), gt.load(saved, device="cpu")
    new = ["The whale and the oven", "violin"]
    for view in ("topic_word", "doc_topic", "alpha", "beta", "coherence", "trace", "vocabulary"):
        np.testing.assert_array_equal(getattr(loaded, view), getattr(model, view))
    np.testing.assert_array_equal(loaded.transform(new), model.transform(new))
    assert loaded.perplexity(new) == model.perplexity(new)
    assert loaded.topics().equals(model.topics())
    assert loaded.documents().equals(model.documents())


def test_the_file_is_the_same_at_any_thread_count(table, saved):
    before = saved.read_bytes()
    fitted(table, threads=7, output=saved, overwrite=True)
    assert saved.read_bytes() == before


def test_the_model_file_holds_no_text_metadata_or_folder(saved):
    content = saved.read_bytes()
    passages = [" ".join(row["body"].split()[1:8]) for row in stories()[5:]]
    for private in (*passages, "desk-sea", "00017", "stories.csv", str(saved.parent)):
        assert private.encode() not in content


def test_only_the_document_table_needs_the_corpus_file(saved, tmp_path):
    (tmp_path / "sent").mkdir()
    model = gt.load(shutil.copy(saved, tmp_path / "sent"))
    assert len(model.topics()) == 3
    assert model.perplexity(["whale tide ship reef"]) > 1
    model.save(tmp_path / "sent" / "again.topics")
    with pytest.raises(gt.InputError, match=r"\.corpus is missing"):
        gt.load(tmp_path / "sent" / "again.topics").documents()


def test_another_corpus_under_the_same_name_is_noticed(table, saved):
    gt.Corpus.from_texts(["other words"]).save(gt.load(saved).corpus_path, overwrite=True)
    with pytest.raises(gt.InputError, match="no longer the corpus"):
        gt.load(saved).documents()
    saved.unlink()
    with pytest.raises(gt.InputError, match=r"\.corpus already exists"):
        fitted(table, output=saved, progress=lambda *_: pytest.fail("the fit began"))


def test_replacing_a_model_leaves_other_models_their_documents(saved, tmp_path):
    fitted(gt.load(saved).corpus_path, output=tmp_path / "borrower.topics")
    shutil.copy(saved, tmp_path / "copy.topics")
    with pytest.warns(match="stays because borrower.topics needs it"):
        fitted(write_stories(tmp_path / "fewer.csv", 30), output=saved, overwrite=True)
    rows = {path.stem: len(gt.load(path).documents()) for path in tmp_path.glob("*.topics")}
    assert rows == {"m": 30, "borrower": 60, "copy": 60}
    assert len(list(tmp_path.glob("*.corpus"))) == 2


def test_a_given_corpus_is_named_not_copied_and_moves_with_its_folder(table, tmp_path):
    study = tmp_path / "study"
    (study / "models").mkdir(parents=True)
    gt.Corpus.read(table).save(study / "mine.corpus")
    fitted(study / "mine.corpus", output=study / "models" / "m.topics")
    assert [path.name for path in study.rglob("*.corpus")] == ["mine.corpus"]
    moved = study.rename(tmp_path / "moved")
    assert len(gt.load(moved / "models" / "m.topics").documents()) == 60


def test_models_saved_in_other_folders_do_not_depend_on_the_first(table, tmp_path):
    corpus = gt.Corpus.read(table)
    for name in "abc":
        (tmp_path / name).mkdir()
    for name in "ab":
        gt.fit(corpus, k=2, sweeps=2).save(tmp_path / name / "m.topics")
    gt.load(tmp_path / "a" / "m.topics").save(tmp_path / "c" / "m.topics")
    shutil.rmtree(tmp_path / "a")
    assert [len(gt.load(tmp_path / name / "m.topics").documents()) for name in "bc"] == [60, 60]


def test_nothing_is_replaced_unasked_and_data_never(table, saved):
    model, before = fitted(table, k=2), (saved.read_bytes(), table.read_bytes())
    with pytest.raises(gt.InputError, match="overwrite=True"):
        model.save(saved)
    with pytest.raises(gt.InputError, match="not a model file"):
        model.save(table, overwrite=True)
    assert (saved.read_bytes(), table.read_bytes()) == before
    gt.load(saved).save(saved, overwrite=True)
    assert saved.read_bytes() == before[0]


def test_the_model_survives_a_failure_to_write_its_corpus(table, tmp_path, monkeypatch):
    def full(*_):
        raise gt.InputError("No space left on device.")

    monkeypatch.setattr(gt.Corpus, "write", full)
    with pytest.raises(gt.InputError, match="is saved, but its corpus is not"):
        fitted(table, output=tmp_path / "m.topics")
    assert gt.load(tmp_path / "m.topics").k == 3


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("vocabulary", lambda words: words[1:]),
        ("vocabulary", lambda words: ["same"] * len(words)),
        ("word_counts", lambda counts: -counts),
        ("word_counts", lambda counts: counts.astype(float)),
        ("coherence", lambda scores: scores * np.nan),
        ("trace", np.ravel),
        ("seed", str),
        ("seed", lambda _: -1),
        ("document_count", lambda count: count + 1),
        ("document_count", lambda count: count - 1),
        ("topic_terms", lambda _: {"pairs": [["too few"]]}),
        ("cleaning", lambda _: [1]),
        ("options", lambda _: {"burn_in": "long"}),
        ("corpus", lambda _: None),
        ("estimate", lambda _: {}),
        ("kind", lambda _: "from the future"),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(saved, part, change):
    file = read_container(saved, "model", VERSION)
    header, arrays = file.header, {name: file[name] for name in file}
    changed = header if part in header else arrays
    changed[part] = change(changed[part])
    write_container(saved, "model", VERSION, header, arrays, overwrite=True)
    with pytest.raises(gt.InputError, match=r"m\.topics"):
        gt.load(saved)


def test_files_that_are_not_whole_models_are_refused(table, saved):
    with pytest.raises(gt.InputError, match="corpus file, but a model"):
        gt.load(gt.load(saved).corpus_path)
    with pytest.raises(gt.InputError, match="not a gpu-topics model"):
        gt.load(table)
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(gt.InputError, match="damaged"):
        gt.load(saved)
