"""What every model shows and stores of phrases, and the `phrases` command."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import gpu_topics as gt
from gpu_topics.cli import main
from gpu_topics.phrases import ranking
from gpu_topics.phrases.lexicon import Lexicon
from gpu_topics.phrases.shareable import Shareable
from tests.phrases.test_mining import corpus_of, graph_on
from tests.themes import quick_options

SUBJECTS = [
    ["bank of england", "interest rates", "gilt yields", "loan", "debt", "bond", "pound"],
    ["human immunodeficiency virus", "blood cells", "ménière disease", "dose", "ward", "nurse"],
    ["world cup final", "penalty kick", "extra time", "goal", "match", "coach", "pitch"],
]
PHRASES = [{term for term in terms if " " in term} for terms in SUBJECTS]
SMALL_OPTIONS = {
    "lda": {"sweeps": 60},
    "phrase-lda": {"sweeps": 60},
    "phrase-groups": {},
}


def subject_texts(count=90, seed=0):
    random = np.random.default_rng(seed)
    subjects = random.integers(len(SUBJECTS), size=count)
    texts = ["The " + ", the ".join(random.choice(SUBJECTS[s], 25)) + "." for s in subjects]
    return texts, subjects


def fitted(texts, model, k=3):
    return gt.fit(
        gt.Corpus.from_texts(texts, language="en"),
        k,
        model,
        **SMALL_OPTIONS.get(model, {"sweeps": 20}),
    )


def top_phrases(model):
    return sorted(map(sorted, model.topics(3).phrases))


@pytest.mark.parametrize("arrange", [list, sorted])
def test_words_that_were_sorted_make_no_phrases(arrange):
    fillers = np.random.default_rng(0).integers(300, size=(100, 30))
    rows = [arrange(["gilt", "yields", *(f"f{number}" for number in row)]) for row in fillers]
    [phrases] = gt.fit(rows, 1, sweeps=4).topics().phrases
    assert phrases[:1] == (["gilt yields"] if arrange is list else [])


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_topics_show_whole_phrases_and_need_no_corpus(tmp_path, kind):
    model, new = fitted(subject_texts(3000)[0], kind), [*subject_texts(4, seed=1)[0], "", "yeti"]
    model.save(tmp_path / "m.topics")
    model.corpus_path.unlink()
    loaded = gt.load(tmp_path / "m.topics")
    assert top_phrases(loaded) == top_phrases(model) == sorted(map(sorted, PHRASES))
    assert "bank of england" in CliRunner().invoke(main, ["topics", f"{tmp_path}/m.topics"]).stdout
    shares = loaded.transform(new)
    np.testing.assert_array_equal(shares, model.transform(new))
    np.testing.assert_array_equal(shares[1], model.transform(new[1:2])[0])
    assert np.isnan(shares[4:]).all()
    for row, subject in zip(shares, subject_texts(4, seed=1)[1], strict=False):
        assert loaded.topics(1).phrases[row.argmax()][0] in PHRASES[subject]


@pytest.mark.parametrize("kind", ["bigram", "window"])
def test_models_of_word_pairs_have_phrases_too(kind):
    topics = fitted(subject_texts()[0], kind).topics(30)
    assert set(topics.phrases.sum()) == set().union(*PHRASES) and "pairs" in topics


def test_a_sample_of_a_large_corpus_gives_its_phrases(monkeypatch):
    monkeypatch.setattr(ranking, "SAMPLE_TOKENS", 8192)
    assert top_phrases(fitted(subject_texts(600)[0], "lda")) == sorted(map(sorted, PHRASES))


@pytest.mark.parametrize("kind", ["lda", "phrase-lda", "phrase-groups"])
def test_a_model_file_quotes_no_document(tmp_path, kind):
    passage = "ann lee owes nine hundred pounds to her brother in leeds since may"
    texts = subject_texts()[0]
    texts[:30] = [f"{text} {passage}" for text in texts[:30]]
    texts += ["Joe Bloggs, positive result"] * 30 + ["secret plan, " * 30, "secret plan"]
    fitted(texts, kind).save(tmp_path / "m")
    model = gt.load(tmp_path / "m")
    held = {word for topic in model.topic_terms["phrases"] for word in " ".join(topic).split()}
    if kind != "lda":
        held |= set(model.estimate.lexicon.words)
    assert "england" in held
    assert not held & {*passage.split(), "bloggs", "positive", "secret"}


@pytest.mark.parametrize("room", [None, 500])
def test_back_ends_and_chunks_agree_on_what_may_be_kept(cpu, backend, monkeypatch, room):
    texts = [f"{text} one two three four five six seven up" for text in subject_texts()[0]]
    corpus = corpus_of(["", *texts, *texts[:9], ""])
    expected = Shareable.of(graph_on(cpu, corpus, 3, 8))
    monkeypatch.setattr(backend, "sort_size", room or backend.sort_size)
    found = Shareable.of(graph_on(backend, corpus, 3, 8))
    assert expected.chosen.sum() == 9 and expected.rows.max() == len(texts)
    np.testing.assert_equal(vars(found), vars(expected))


def test_a_fit_mines_nothing_until_asked_and_is_saved_if_mining_fails(tmp_path, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(ranking, "topic_phrases", fail)
    model = fitted(subject_texts()[0], "lda")
    with pytest.raises(MemoryError):
        model.save(tmp_path / "m")
    assert gt.load(tmp_path / "m").topics().words.tolist() == [
        [model.vocabulary[word] for word in words] for words in model.estimate.top_words(10)
    ]


def test_one_topic_has_phrases_and_a_bag_of_words_has_none():
    assert set(fitted(subject_texts()[0], "lda", 1).topics(9).phrases[0]) == set().union(*PHRASES)
    bags = gt.Corpus.from_counts([[9, 9]] * 9, ["go", "sail"])
    assert "phrases" not in gt.fit(bags, 1, sweeps=2).topics()


@pytest.mark.parametrize("name", ["prefix", "suffix", "counts", "starts"])
def test_damaged_phrases_are_refused(name):
    header, arrays = fitted(subject_texts()[0], "phrase-groups").estimate.lexicon.stored()
    Lexicon.restore(header, arrays)
    arrays[f"phrase_{name}"][-1] = 0
    with pytest.raises(gt.InputError, match="do not form a graph"):
        Lexicon.restore(header, arrays)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("news.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["body"], *([text] for text in subject_texts()[0])])
    return lambda *more: CliRunner().invoke(main, ["phrases", "news.csv", "--language=en", *more])


def test_the_command_lists_whole_phrases_that_occur(run):
    rows = json.loads(run("--json").stdout)
    text = Path("news.csv").read_text("utf-8")
    assert {row["phrase"] for row in rows} == set().union(*PHRASES)
    assert all(row["count"] == len(re.findall(row["phrase"], text)) for row in rows)
    assert rows[0]["phrase"] in run().stdout.splitlines()[1]
    everything = json.loads(run("--json", "--fragments", "--stop-edges").stdout)
    assert everything == gt.mine_phrases(Path("news.csv")).table().to_dict("records")
    assert "the [extra time] | the" in run("--find", "Extra time").stdout


def test_the_command_writes_a_table_and_loses_no_file(run):
    assert run("-o", "p.csv").exit_code == 0
    saved = Path("p.csv").read_text("utf-8")
    assert saved.startswith("\ufeffphrase,length,count,documents,") and "ménière disease" in saved
    assert "already exists" in run("-o", "p.csv").stderr
    assert "is an input" in run("-o", "news.csv", "--overwrite").stderr
    assert "Lower --min-count" in run("--min-count", "9999", "-o", "none.csv").stderr
    assert "min_count must be" in run("--min-count", "0").stderr
    Path("news.csv").write_text("body\n" + "Sent. 5 April\n" * 10)
    assert 'read "5 april" as a date' in run("-o", "dates.csv").stderr
    assert "Note" not in run("-o", "dates.xlsx").stderr
    assert run("--find", "5 april", "-n", "2", "-o", "where.csv").exit_code == 0


@pytest.mark.parametrize("kind", ["lda", "phrase-groups"])
def test_the_end_of_a_number_starts_no_top_phrase(kind):
    texts = [f"Item{row}: {row},000 people. Grand jury, apollo 11." for row in range(1, 30)]
    [phrases] = gt.fit(texts, 1, kind, **quick_options(kind)).topics()["phrases"]
    assert set(phrases) == {"grand jury", "apollo 11"}


def test_phrases_are_whole_names():
    verbs = ["spoke", "left", "won", "lost", "agreed", "waited"]
    texts = [
        f"The talks may end. Then Prime Minister Theresa May {verb}, according to President Donald "
        f"Trump{ending}, and {row},000 people."
        for row, (verb, ending) in enumerate(zip(verbs * 2, ["", "'s"] * 6, strict=True), 1)
    ]
    corpus = gt.Corpus.from_texts(texts, keep_repeats=True)  # they are nearly one passage
    table = gt.mine_phrases(corpus, min_count=5).table(fragments=False, stop_edges=False)
    assert set(table.phrase) == {
        "talks may end",
        "prime minister theresa may",
        "according to president donald trump",
    }
