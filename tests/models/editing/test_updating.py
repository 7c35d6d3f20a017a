"""Going on from a model with new rows."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_topics as gt
from gpu_topics.errors import InputError
from gpu_topics.models.editing.chains import HeldCounts
from gpu_topics.sampling.sparse_counts import SparseCounts
from tests.commands import run
from tests.models.editing.conftest import NEW, OLD, SAMPLED, WORDS, assert_whole, table, themes_of

QUICK = {"sweeps": 40, "device": "cpu", "threads": 1}
FIXTURES = Path(__file__).parents[2] / "fixtures"


def without_corpus(model, tmp_path):
    model.save(tmp_path / "alone.topics", overwrite=True)
    (alone := tmp_path / "elsewhere").mkdir(exist_ok=True)
    loaded = gt.load(shutil.copy(tmp_path / "alone.topics", alone), "cpu", 1)
    assert not loaded.has_corpus
    return loaded


@pytest.mark.parametrize("kind", SAMPLED)
def test_a_new_subject_becomes_a_new_topic_after_the_old_ones(fitted, kind, tmp_path):
    model = fitted(kind).drop([1]) if kind == "bigram" else fitted(kind)
    model = model.edited(model.record)
    model.label(0, "First")
    before = model.doc_topic
    updated = assert_whole(model.update(NEW, new_topics=1), tmp_path)
    assert themes_of(updated) == [*themes_of(model), "sky"]
    assert updated.labels == [*model.labels, ""]
    assert updated.documents().id.tolist() == [*OLD.id, *NEW.id]
    assert updated.doc_topic[:90, :-1] == pytest.approx(
        before, abs=0.3 if kind == "bigram" else 0.02
    )
    assert (updated.doc_topic[90:, -1] > 0.9).tolist() == (NEW.theme == "sky").tolist()
    assert updated.transform(["comet orbit planet lunar star"]).argmax() == model.k
    assert "was added" in updated.fit_sentences()[-1]
    assert len(model.corpus) == 90 and "comet" not in model.vocabulary


def test_movement_is_the_total_variation_of_a_topics_words(fitted):
    model = fitted()
    sea = themes_of(model).index("sea")
    updated = model.update(["whale tide kraken kraken reef"] * 30)
    assert np.isnan(model.moved).all()
    then, now = (
        pd.DataFrame(each.estimate.word_counts.dense(), each.vocabulary)
        for each in (model, updated)
    )
    change = (now / now.sum()).sub(then / then.sum(), fill_value=0).abs().sum() / 2
    assert updated.moved == pytest.approx(change, abs=1e-4)
    assert updated.moved.argmax() == sea and "kraken" in updated.topics().words[sea]


def test_the_chain_has_the_exact_posterior_given_the_old_counts(cpu):
    """One new token: its topic goes by alpha x (old count + beta) / (old total + V beta)."""
    from gpu_topics.models.editing.chains import run_in_order
    from gpu_topics.models.lda.sampler import LdaSampler
    from gpu_topics.sampling.schedule import Schedule
    from tests.samples import documents_of

    old, alpha = np.array([[3, 1], [2, 9]]), np.array([0.5, 1.5])
    held = HeldCounts.of_sums(SparseCounts.of_dense(4 * old), 4)
    sampler = LdaSampler(documents_of([[0]], 2), 2, cpu, 0, alpha, 0.5, held)
    found = run_in_order(sampler, Schedule(1500, 0, 1)).word_counts.dense()
    wanted = alpha * (old[0] + 0.5) / (old.sum(axis=0) + 1)
    assert found[0] / 1500 == pytest.approx(wanted / wanted.sum(), abs=0.05)


@pytest.mark.parametrize(
    "options", [{}, {"stem": True}, {"max_share": 0.6, "stop_words": ["reef"]}]
)
def test_the_vocabulary_is_that_of_reading_all_the_text_at_once(options, tmp_path):
    old, new = OLD.copy(), NEW.copy()
    old.body += " Report."
    new.body += " Report."
    old.loc[:1, "body"] += " Quasar quasars whales."
    new.loc[:0, "body"] += " Quasar pulsar whales."
    old.loc[5, "body"] = "Quasar."
    options = options | {"min_documents": 4, "min_count": 4}
    new.loc[1:2, "body"] += " Quasar."
    model = gt.fit(old, 3, **options, **QUICK)
    assert "quasar" not in model.vocabulary and np.isnan(model.doc_topic[5]).all()
    updated = assert_whole(model.update(new), tmp_path)
    whole = gt.Corpus.from_frame(pd.concat([old, new], ignore_index=True), **options)
    assert sorted(updated.vocabulary) == sorted(whole.vocabulary)
    assert "quasar" in updated.vocabulary and not np.isnan(updated.doc_topic).any()


@pytest.mark.parametrize("columns", [["id", "body"], ["year", "body"], ["body"]])
@pytest.mark.parametrize("length", [20, 5])
def test_rows_that_the_model_holds_are_not_counted_twice(columns, length):
    old = table(list(WORDS), 60, length=length)[columns]
    new = table(list(WORDS), 20, seed=1, length=length)[columns]
    model = gt.fit(old, 4, **QUICK)
    everything = pd.concat([old[20:], new]).sample(frac=1, random_state=0).reset_index(drop=True)
    updated = model.update(everything)
    assert sorted(updated.corpus.texts(60, len(updated.corpus))) == sorted(new.body)
    again = updated.update(everything)
    assert len(again.corpus) == 80 and (again.topic_word == updated.topic_word).all()
    with pytest.raises(InputError, match="No row is new"):
        updated.update(new, new_topics=1)


def test_the_same_short_answer_from_someone_else_is_a_new_row():
    rng, answers = np.random.default_rng(0), ["good price", "slow service", "none", "kind staff"]
    first, second = (rng.choice(answers, size).tolist() for size in (200, 50))
    model = gt.fit(first, 2, **QUICK)
    assert len(model.update(second).corpus) == 250
    assert len(model.update(first + second).corpus) == 250


def test_a_reprint_under_another_id_has_a_row_but_shapes_no_topic(tmp_path):
    model = gt.fit(OLD, 3, **QUICK)
    reprint = OLD[7:8].assign(id="reprint")
    with pytest.warns(UserWarning, match="an older row's text in 1 new row"):
        updated = model.update(pd.concat([NEW, reprint], ignore_index=True))
    assert_whole(updated, tmp_path)
    assert (updated.doc_topic[-1] == updated.doc_topic[7]).all()
    assert updated.info()["tokens"] == model.update(NEW).info()["tokens"]


@pytest.mark.parametrize("kind", ["lda", "window"])
def test_the_model_file_alone_is_enough_for_the_new_rows(fitted, kind, tmp_path):
    model = without_corpus(fitted(kind), tmp_path)
    with pytest.warns(UserWarning, match="only the new rows"):
        updated = model.update(pd.concat([OLD[50:], NEW], ignore_index=True), new_topics=1)
    updated = assert_whole(updated, tmp_path)
    assert updated.documents().id.tolist() == NEW.id.tolist()
    assert themes_of(updated) == [*themes_of(model), "sky"]
    assert updated.info()["tokens"] == 20 * 130
    later = table(["kitchen"], 5, seed=2)
    again = updated.update(pd.concat([OLD, NEW, later], ignore_index=True))
    assert len(again.corpus) == 45 and again.info()["tokens"] == 20 * 135
    updated.report(tmp_path / "report.html")
    assert "shares by group and examples leave those out" in again.fit_sentences()[-1]


def test_a_model_file_has_no_hash_of_a_short_row_alone(tmp_path):
    from gpu_topics.corpus.row_keys import row_keys

    rows = table(list(WORDS), 40, length=4)
    model = gt.fit(rows, 4, **QUICK)
    alone = without_corpus(model, tmp_path)
    assert not np.isin(row_keys(model.corpus), alone.record.row_marks).any()
    with pytest.warns(UserWarning):
        updated = alone.update(pd.concat([rows[10:], NEW], ignore_index=True))
    assert len(updated.corpus) == len(NEW)
    with pytest.warns(UserWarning) as said:
        alone.update(rows[::-1])
    assert "Took 40 short rows as new" in str(said[-1].message)


def test_columns_are_joined_by_name_and_trends_run_across_both(fitted):
    new = NEW.drop(columns=["id", "theme"]).rename(columns={"year": "Year"}).assign(desk="night")
    updated = fitted().update(new, new_topics=1)
    rows = updated.documents()
    assert rows.id[90:].tolist() == list(map(str, range(90, 130)))
    assert rows.desk.tolist() == [""] * 90 + ["night"] * 40
    shares = updated.shares(by="year").query("topic == 3").share
    assert shares.tolist() == pytest.approx([0, 0.5], abs=0.05)


def test_covariates_go_on_shaping_the_priors(fitted, tmp_path):
    model = fitted(covariates="theme")
    updated = assert_whole(model.update(NEW, new_topics=1), tmp_path)
    assert themes_of(updated) == [*themes_of(model), "sky"]
    assert updated.parts.prior.table[:, :3] == pytest.approx(model.parts.prior.table)
    assert updated.parts.prior.features is None


@pytest.mark.parametrize("folder", ["corpus-1-model-1", "corpus-2-model-2"])
@pytest.mark.parametrize("kind", SAMPLED)
def test_stored_files_can_be_updated_and_edited(folder, kind, tmp_path):
    model = gt.load(FIXTURES / folder / f"{kind}.topics", "cpu", 1)
    rows = len(model.corpus)
    new = [*np.array(model.corpus.texts(0, rows))[~model.corpus.excluded].tolist(), *NEW.body[::2]]
    if model.settings.get("prior") != "flat":
        model = assert_whole(model.update(new, new_topics=1), tmp_path)
        assert len(model.corpus) == rows + 20 and themes_of(model)[-1] == "sky"
    assert assert_whole(model.split(0).merge([1, 2]).drop([0]), tmp_path).k == model.k - 1


def test_what_cannot_be_done_is_refused_with_the_reason(fitted):
    with pytest.raises(InputError, match="cannot be updated: it groups whole documents"):
        fitted("phrase-groups").update(NEW)
    with pytest.raises(InputError, match="flat prior cannot be updated"):
        fitted("bigram", prior="flat").update(NEW)
    with pytest.raises(InputError, match="new-topics"):
        fitted().update(NEW, new_topics=-1)
    with pytest.raises(InputError, match="no word to learn from"):
        fitted().update(["the of and"])
    with pytest.raises(InputError, match="only counts of words"):
        fitted().update(gt.Corpus.from_counts(np.ones((2, 2), int), ["whale", "oven"]))


def test_the_command_tells_the_movement_and_a_failure_loses_nothing(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted().edited(fitted().record, fitted().corpus).save("news.topics")
    NEW.to_csv("later.csv", index=False)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    in_place = "update news.topics later.csv -o news.topics"
    assert "--overwrite" in run(in_place, 1).stderr

    def fail(*_):
        raise InputError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr("gpu_topics.models.saving.write_model", fail)
        assert "unchanged" in run(f"{in_place} --overwrite", 1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files

    lines = run("update news.topics later.csv --new-topics 1").stdout.splitlines()
    assert lines[0].split() == ["topic", "share", "moved", "kept", "words"]
    assert lines[-1].split()[:3:2] == ["3", "new"]
    assert gt.load("news-updated.topics").k == 4 and gt.load("news.topics").k == 3
    records = json.loads(run(f"{in_place} --overwrite --json").stdout)
    assert [record["moved"] for record in records] == gt.load("news.topics").moved.tolist()
    assert "Skipped 40 rows" in run(f"{in_place} --overwrite").stderr
    assert len(gt.load("news.topics").corpus) == 130


def test_a_model_whose_corpus_is_missing_is_not_updated_in_place(fitted, tmp_path):
    without_corpus(fitted(), tmp_path)
    NEW.to_csv(later := tmp_path / "later.csv", index=False)
    before = (path := tmp_path / "elsewhere" / "alone.topics").read_bytes()
    assert "would lose its rows" in run(f"update {path} {later} -o {path} --overwrite", 1).stderr
    assert path.read_bytes() == before


def test_every_back_end_adds_the_held_counts_and_takes_them_away(backend):
    from gpu_topics.sampling.tables import zero_counts

    old = np.array([[3, 0], [2, 9], [0, 0]])
    with backend.active():
        counts = zero_counts(backend, 3, 3)
        with HeldCounts.of_sums(SparseCounts.of_dense(old), 1).added_to(counts, backend):
            assert (backend.to_host(counts)[:, :2] == old).all()
        assert not backend.to_host(counts).any()


def test_every_back_end_updates_and_splits(fitted, backend, monkeypatch):
    merged = fitted().merge([0, 1])
    monkeypatch.setattr(gt.Model, "backend", backend)
    monkeypatch.setattr("gpu_topics.models.editing.new_topics.TRIALS", 1)
    monkeypatch.setattr("gpu_topics.models.editing.splitting.EFFORT", "quick")
    updated = merged.update(NEW[:12], new_topics=1)
    top_words = updated.split(0).estimate.top_words(3)
    themes = [
        {t for t in WORDS for w in top if updated.vocabulary[w] in WORDS[t]} for top in top_words
    ]
    assert sorted(map(sorted, themes)) == [[theme] for theme in sorted(WORDS)]


def test_seeded_topics_and_the_seed_hold_through_an_update():
    model = gt.fit(OLD, 3, seed_words={"Baking": ["oven", "flour"]}, **QUICK)
    first, second = model.update(NEW), model.update(NEW)
    assert "replaced 12.5% of the counts" in first.fit_sentences()[-1]
    assert (
        first.labels == model.labels
        and "oven" in first.topics().words[first.labels.index("Baking")]
    )
    assert (first.topic_word == second.topic_word).all()
    assert (first.topic_word != model.update(NEW, seed=5).topic_word).any()
