import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.evaluation.coherence import npmi
from tests.themes import THEMES, stories

SEA, KITCHEN, MUSIC = THEMES.values()


@pytest.fixture(scope="module")
def corpus():
    return gt.Corpus.from_frame(pd.DataFrame(stories()), text="body")


@pytest.fixture(scope="module")
def model(corpus):
    return gt.fit(corpus, k=3, sweeps=100, device="cpu")


def test_themes_come_out_by_falling_share(model):
    table = model.topics(8)
    assert list(table.columns[:4]) == ["topic", "share", "coherence", "words"]
    assert sorted(map(sorted, table.words)) == sorted(map(sorted, THEMES.values()))
    assert table.share.is_monotonic_decreasing
    assert table.share.sum() == pytest.approx(1)
    assert model.topic_word.shape == (3, 24)
    assert model.topic_word.sum(axis=1) == pytest.approx(1)
    likeliest = [model.vocabulary[word] for word in model.topic_word.argmax(axis=1)]
    assert likeliest == [words[0] for words in table.words]
    assert model.alpha.shape == (3,)
    assert model.beta == 0.1  # the most, since these few words are each common


def test_coherence_is_that_of_the_words_shown(model, corpus):
    ids = [[model.word_ids[word] for word in words] for words in model.topics().words]
    assert model.coherence == pytest.approx(npmi(ids, corpus.documents()))


def test_every_row_keeps_its_place_id_and_metadata(model):
    table = model.documents()
    assert list(table.columns) == ["id", "status", "tokens", "desk", *(f"topic_{t}" for t in "012")]
    assert table.id.tolist() == [row["id"] for row in stories()]
    assert table.index[table.status != "ok"].tolist() == [3, 4]
    assert table.tokens.tolist()[2:6] == [20, 0, 0, 20]
    assert np.isnan(model.doc_topic[[3, 4]]).all()
    fitted = table[table.status == "ok"]
    assert fitted.filter(like="topic_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert (fitted.filter(like="topic_").idxmax(axis=1).groupby(fitted.desk).nunique() == 1).all()


def test_metadata_named_like_a_result_column_is_kept():
    frame = pd.DataFrame({"text": ["whale tide"], "status": ["draft"], "topic_0": ["mine"]})
    row = gt.fit(frame, k=1, sweeps=2).documents().iloc[0]
    assert (row.status, row.input_status, row.topic_0, row.input_topic_0) == (
        "ok",
        "draft",
        1,
        "mine",
    )


def test_new_text_is_cleaned_like_the_training_text(model):
    text, tokens = "The WHALE, a ship; and 3 ovens' oven!", ["whale", "ship", "oven"]
    expected = model.transform([tokens])
    for same in ([text], pd.Series([text]), iter([text]), gt.Corpus.from_texts([text])):
        np.testing.assert_array_equal(model.transform(same), expected)
    assert model.coverage([text]) == 3 / 4


def test_unknown_text_gets_a_status_and_no_shares(model):
    new = ["zebra giraffe", None, "violin song"]
    assert model.documents(new).status.tolist() == ["no known words", "empty", "ok"]
    assert np.isnan(model.transform(new)).all(axis=1).tolist() == [True, True, False]
    assert model.transform([]).shape == (0, 3)
    with pytest.raises(gt.InputError, match="no word that the model knows"):
        model.perplexity(new[:2])


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.lists(st.sampled_from([*SEA, *MUSIC, "zebra"]), max_size=12), max_size=5))
def test_a_document_scores_the_same_in_any_batch(model, rows):
    for row, shares in zip(rows, model.transform(rows), strict=True):
        np.testing.assert_array_equal(model.transform([row])[0], shares)


def test_perplexity_is_the_size_of_a_theme_and_beats_the_baseline(model):
    held_out = [row["body"] for row in stories(seed=1)]
    score = model.evaluate(held_out)
    assert model.perplexity(held_out) == score.perplexity == pytest.approx(8, rel=0.06)
    assert score.unigram_perplexity == pytest.approx(23, rel=0.15)
    assert (score.documents, score.scored_documents, score.scored_words) == (60, 58, 580)


def test_one_topic_scores_as_the_unigram_baseline(corpus):
    score = gt.fit(corpus, k=1, sweeps=4).evaluate([SEA, KITCHEN[:3], ["zebra", "song"]])
    assert score.perplexity == pytest.approx(score.unigram_perplexity, rel=1e-3)


def test_the_order_of_a_count_matrix_does_not_split_its_documents():
    counts = np.tile([[10, 10, 0, 0], [0, 0, 10, 10]], (10, 1))
    bags = gt.Corpus.from_counts(counts, ["a", "b", "c", "d"])
    assert gt.fit(bags, k=2, sweeps=60).perplexity(bags) == pytest.approx(2, rel=0.1)


def test_next_word_follows_the_beginning(model):
    probabilities = model.next_word(["violin", "drum", "song"])
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities[[model.word_ids[word] for word in MUSIC]].sum() > 0.8
    np.testing.assert_array_equal(model.next_word("Violin, drum and song"), probabilities)
    assert model.next_word([]).sum() == pytest.approx(1)


def test_given_priors_stay_fixed_and_progress_is_reported(corpus):
    seen = []
    model = gt.fit(
        corpus, 3, sweeps=40, alpha=0.3, beta=0.2, progress=lambda sweep, _: seen.append(sweep)
    )
    assert model.alpha == pytest.approx([0.3] * 3)
    assert model.beta == 0.2
    assert seen == list(range(1, 41))
    assert model.trace.sweep.iloc[-1] == 40


def test_a_chain_cut_short_says_so(corpus, model):
    assert model.notes() == []
    assert "too short to tell" in gt.fit(corpus, k=3, sweeps=4).notes()[0]
    rng = np.random.default_rng(0)
    overlapping = [(start + rng.integers(0, 60, 40)).astype(str) for start in range(1000)]
    assert "still improving" in gt.fit(overlapping, k=100, sweeps=30, burn_in=0).notes()[0]


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"k": 0}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"model": "lsa"}, "Choose from: lda"),
        ({"iterations": 5}, "no option 'iterations'"),
        ({"sweeps": 10, "burn_in": 10}, "burn"),
        ({"alpha": [1, 2]}, "alpha"),
        ({"beta": -1}, "beta"),
        ({"seed": -1}, "seed"),
        ({"device": "abacus"}, "device"),
        ({"output": "no/such/folder/m.topics"}, "does not exist"),
    ],
)
def test_mistakes_are_found_before_any_text_is_read(mistake, named):
    texts = iter(["whale tide"])
    with pytest.raises(gt.InputError, match=named):
        gt.fit(texts, **{"k": 3} | mistake)
    assert list(texts) == ["whale tide"]


def test_unusable_text_is_refused(model):
    with pytest.raises(gt.InputError, match="[Nn]o word"):
        gt.fit(["the of", ""], k=2)
    with pytest.raises(gt.InputError, match="list of strings"):
        model.transform("whale tide")


def test_max_share_is_not_judged_again_on_new_text():
    corpus = gt.Corpus.from_texts(["cow bee", "dog ant"] * 2, max_share=0.8, min_count=1)
    model = gt.fit(corpus, 2, sweeps=4, device="cpu")
    assert model.coverage(["cow zebra quail yak"]) == 0.25
    assert model.documents(["zebra quail"]).status.tolist() == ["no known words"]


def test_a_table_is_known_by_the_models_own_text_column(tmp_path):
    frame = pd.DataFrame(stories()).rename(columns={"body": "story"})[["id", "story"]]
    model = gt.fit(gt.Corpus.from_frame(frame, text="story"), 3, sweeps=4, device="cpu")
    frame.to_csv(tmp_path / "new.txt", index=False)
    assert model.documents(tmp_path / "new.txt").id.tolist() == frame.id.tolist()


def test_a_corpus_file_refuses_other_columns_than_its_own(corpus, tmp_path):
    gt.Corpus.from_frame(pd.DataFrame(stories()), text="body").save(path := tmp_path / "a.corpus")
    assert len(gt.Corpus.read(path, text="Body", id="id")) == len(corpus)
    for option in "text", "id":
        with pytest.raises(gt.InputError, match=f'"desk" as its {option} column'):
            gt.Corpus.read(path, **{option: "desk"})
