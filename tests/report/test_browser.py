"""The report as a reader meets it, in Chromium."""

import numpy as np
import pytest

import gpu_topics as gt
from gpu_topics.models.registry import MODELS
from tests.report.samples import DESKTOP, PHONE, fitted, months, texts
from tests.themes import THEMES, stories

MARKUP = '</script></title><!--<script>"><img src=x.png><i id=made>&amp;{{7*7}}'


@pytest.mark.parametrize("kind", MODELS)
def test_each_kind_shows_its_words_terms_examples_and_trace(show, kind):
    model = fitted(kind)
    page, record = show(model), model.topic_records(12)[1]
    page.click("#map [data-topic='1']")
    assert texts(page, "#words .clipped")[:12] == record["words"]
    assert texts(page, "span.chip") == [term for name in model.topic_terms for term in record[name]]
    assert texts(page, ".example b") == model.examples(1, 4).id.tolist()
    names = record["phrases" if kind == "phrase-groups" else "words"] or record["words"]
    assert page.inner_text("#topic-name").startswith(", ".join(names[:3]))
    assert record["words"][0] in texts(page, ".example strong")
    assert page.is_visible("#trace svg") == (len(model.trace) > 1)


def test_the_slider_ranks_by_relevance_and_lists_no_rare_word(show):
    rng = np.random.default_rng(0)
    documents = [[f"w{w + 9 * (row % 3)}" for w in rng.zipf(1.3, 99) % 60] for row in range(60)]
    documents = [[*words, f"once{row}"] for row, words in enumerate(documents)]
    model = gt.fit(documents, 3, sweeps=40, device="cpu")
    page, phi, seen = show(model), model.topic_word, set()
    for step in (1, 0.6, 0):
        page.fill("#relevance", str(step))
        words = texts(page, "#words .clipped")
        relevance = np.log(phi[0]) - (1 - step) * np.log(model.record.word_counts)
        relevance[phi[0] * model.estimate.shares[0] * 6000 < 5] = -np.inf
        assert not any(word.startswith("once") for word in words)
        shown = relevance[[model.word_ids[word] for word in words]]
        np.testing.assert_allclose(shown, np.sort(relevance)[::-1][:20], atol=1e-3)
        seen.add(tuple(words))
    assert len(seen) == 3


def test_search_finds_words_labels_and_nothing(show):
    model = fitted()
    model.label(2, "Música")
    page = show(model)
    for query, topic in (("Yeast", 1), ("musica", 2), ("harb, whale", 0)):
        page.fill("#search", query)
        assert texts(page, "#topics .badge") == [str(topic)]
        assert page.inner_text("#topic-facts").startswith(f"Topic {topic} ")
    assert sorted(texts(page, "#words mark")) == ["harbour", "whale"]
    page.fill("#search", "zebra (")
    assert page.inner_text("#found") == "0 of 3 topics"
    page.fill("#search", "")
    assert len(texts(page, "#topics .badge")) == 3


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_charts_links_and_the_address(show, width):
    model = fitted(sent=[*months(88), "2022-11-01", "2022-12-01"])
    page = show(model, width, by=["sent:month", "desk"])
    assert page.locator(".multiples svg").count() == 3
    page.hover("#topic-shares svg")
    assert page.inner_text("#tooltip").startswith("2020-")
    page.click("#overview .tabs >> text=desk")
    shares = model.shares("desk").sort_values("topic", kind="stable").share
    assert texts(page, ".heat td") == [f"{100 * share:.1f}" for share in shares]

    page.click(".heat [data-topic='2']")
    assert -1 < page.locator("#topic").bounding_box()["y"] < 400
    assert texts(page, ".group .clipped")[0] == "desk-music"
    page.reload()
    assert set(texts(page, "#words .clipped")[:8]) == set(THEMES["music"])


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_markup_in_text_ids_metadata_labels_and_titles_stays_text(show, width):
    rows = stories(90)
    model = fitted(
        body=[MARKUP + row["body"] for row in rows],
        id=[MARKUP + row["id"] for row in rows],
        desk=[MARKUP + row["desk"][-3:] for row in rows],
        **{MARKUP: ["a", "b"] * 45},
    )
    model.label(0, MARKUP)
    page = show(model, width, title=MARKUP, by=["desk", MARKUP])
    assert page.title() == page.inner_text("h1") == page.inner_text("#topic-name") == MARKUP
    for part in (".example blockquote", ".example b", ".example figcaption span", ".group"):
        assert MARKUP[:60] in texts(page, part)[0]
    page.hover(".heat td")
    assert MARKUP in page.inner_text("#tooltip")
    page.click("#overview-column-1")
    assert MARKUP in page.inner_text("#overview h2")
    page.fill("#search", MARKUP)
    assert page.locator("img, #made").count() == 0 and page.locator("script").count() == 2


@pytest.mark.parametrize("scripts", [True, False])
def test_markup_in_words_stays_text_with_and_without_scripts(show, scripts):
    words = [MARKUP, "</noscript><i id=made>", "__proto__", "x" * 300]
    page = show(gt.fit([words * 3] * 6, 1, sweeps=4, device="cpu"), PHONE, scripts)
    assert all(word in page.inner_text("#words" if scripts else ".plain") for word in words)
    assert page.locator("img, #made").count() == 0


def test_thousands_of_topics_most_of_them_empty(show):
    model = fitted(k=3000, sent=months())
    page = show(model)
    assert page.locator(".topic-row").count() == 200
    page.click("#topics .more")
    assert page.locator(".topic-row").count() == 1200
    page.fill("#search", "2999")
    assert page.inner_text("#topic-name") == "Empty topic"
    assert page.locator(".example").count() == 0
