"""Trends, links, printing, saving, the keyboard and the search, in Chromium."""

import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from matplotlib.image import imread

import gpu_topics as gt
from gpu_topics.analysis.tree import topic_tree
from gpu_topics.report.topics import rounded
from gpu_topics.text.stop_lists import stop_list
from tests.commands import run
from tests.report.samples import PHONE, fitted, months, news, texts
from tests.themes import stories


@pytest.fixture(scope="module")
def dated():
    return news()


@pytest.fixture(scope="module")
def many():
    """48 topics of a word or two each, with 43 groups and 18 months."""
    body = [" ".join(f"w{row % 48}x{word % 2}" for word in range(12)) for row in range(430)]
    rows = {"body": body, "ward": [f"w-{row % 43}" for row in range(430)], "sent": months(430)}
    corpus = gt.Corpus.from_frame(pd.DataFrame(rows), text="body", keep_repeats=True)
    return gt.fit(corpus, 48, sweeps=4, device="cpu", threads=1)


def opened(page):
    return int(page.inner_text("#topic-facts").split()[1])


def saved(page, chart, ending):
    with page.expect_download() as download:
        # Chromium ignores an eleventh download within a second.
        page.click(f"{chart} .saving >> text={ending}", delay=110)
    return download.value.path().read_bytes()


def table(page, chart):
    return list(csv.DictReader(io.StringIO(saved(page, chart, "CSV").decode("utf-8-sig"))))


def test_a_trend_claims_no_more_than_its_documents_show(show, dated):
    page = show(dated, by="sent:month")
    chart, note = page.locator("#topic-shares .chart"), page.inner_text("#topic-shares .hint")
    assert "3 documents dated far from the rest" in note
    assert all(tick.startswith("2021-") for tick in chart.locator(".x").all_text_contents())

    def xs(shape):
        points = [each.get_attribute("points").split() for each in chart.locator(shape).all()]
        return [len({point.split(",")[0] for point in run}) for run in points]

    # January to March, and July to August. April is empty, and June's one story joins nothing.
    assert xs(".line") == xs(".band") == [3, 2]
    heights = re.findall(r"v-([\d.]+)", chart.locator(".sizes").get_attribute("d"))
    sizes = np.array([58, 60, 60, 60, 1, 60, 60])
    np.testing.assert_allclose(np.array(heights, float), (26 * sizes / 60).clip(0.8), atol=0.06)

    page.fill("#search", dated.vocabulary[dated.topic_word[dated.doc_topic[360].argmax()].argmax()])
    assert chart.locator(".cut").count() == 1, "June's 100% is off the scale, and marked"
    assert "arrowhead" in page.inner_text("#topic-shares .hint")
    for period, first, count in (("week", "2021-W01", 13), ("day", "2021-01-04", 60)):
        page.click(f"#topic-{period}")
        assert page.evaluate("document.activeElement.id") == f"topic-{period}"
        rows = table(page, "#topic-shares")
        assert (rows[0][f"sent ({period})"], len(rows)) == (first, count)


def test_the_address_follows_the_search_and_a_link_shows_its_topic(show, dated):
    page = show(dated, PHONE, at="#topic-1")
    assert opened(page) == 1 and 0 <= page.locator("#topic-name").bounding_box()["y"] < 200
    page.locator("#search").press_sequentially("violin")
    assert opened(page) == 2 and page.url.endswith("#topic-2")
    page.go_back()
    page.wait_for_selector("#topic-facts >> text=Topic 1")
    page.go_forward()
    page.wait_for_selector("#topic-facts >> text=Topic 2")

    page.tap("#topic-shares .chart")
    assert page.is_visible("#tooltip") and "60 documents, 1,200 words" in page.inner_text(
        "#tooltip"
    )
    page.tap("#method h2")
    assert not page.is_visible("#tooltip")


def test_print_has_every_column_and_chart_and_says_what_it_lacks(show, many):
    page = show(many, by=["sent:quarter", "ward"])
    pages = [each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(page.pdf())]
    assert "topic 0 only" in pages[0] and "48 topics" in pages[0]
    before, after = re.split("All topics by ward", "\n".join(pages))
    charts = before.split("All topics by sent")[1]
    used = np.count_nonzero(many.estimate.shares)
    assert used > 40 and len(re.findall(r"w\d+x\d,", charts)) >= used
    assert set(re.findall(r"w-\d+", after)) == {f"w-{ward}" for ward in range(43)}
    assert page.locator(".multiples svg").count() == 30, "the screen is as it was"


def test_the_keyboard_reaches_the_topic_and_its_values_and_keeps_the_focus(show, many):
    page = show(many, by=["sent:month", "ward"])
    focused = "document.activeElement"
    presses = 0
    while not page.evaluate(f"{focused}.closest('#topic') !== null"):
        page.keyboard.press("Tab")
        presses += 1
        assert presses < 8
    page.focus("#topics [tabindex='0']")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert opened(page) == 2 and page.evaluate(f"{focused}.dataset.topic") == "2"

    page.focus("#topic-shares .chart")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tooltip").startswith("2020-02")
    page.press("#overview-column-1", "Enter")
    assert page.evaluate(f"{focused}.id") == "overview-column-1"
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#tooltip").startswith("w-0\n")
    page.press("#overview .more", "Enter")
    assert page.evaluate(f"{focused}.dataset.topic") == "30"


def test_every_chart_is_saved_and_its_shares_are_those_of_the_command(show, tmp_path):
    model = fitted(sent=months(), source=["=1+1", "<b>\x01"] * 45)
    model.save(tmp_path / "m.topics")
    page = show(model, by=["sent:month", "source"])
    for chart in ("#map", "#words", "#topic-shares", "#overview", "#branches", "#trace"):
        assert len(table(page, chart)) >= 2
        title, *drawn, _ = ElementTree.fromstring(saved(page, chart, "SVG")).itertext()
        assert title in page.get_attribute(f"{chart} .saving button", "title") and len(drawn) > 5
    assert imread(io.BytesIO(saved(page, "#topic-shares", "PNG")))[..., :3].std() > 0.05

    printed = run(["shares", str(tmp_path / "m.topics"), "--by", "sent:month", "-t", "0"]).stdout
    page.focus("#topic-shares .chart")
    for line in re.findall(r"(?m)^ *2020-0.*", printed):
        assert (
            re.findall(r"[\d.]+%", page.inner_text("#tooltip")) == re.findall(r"[\d.]+%", line)[:3]
        )
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#tooltip").startswith("2020-10")

    page.click("#overview-column-1")
    assert {row["source"] for row in table(page, "#overview")} == {"'=1+1", "<b>\x01"}
    assert "=1+1" in list(ElementTree.fromstring(saved(page, "#overview", "SVG")).itertext())
    values = [*np.arange(1, 400) / 800, *np.random.default_rng(0).random(3000) ** 2]
    shown = page.evaluate("shares => shares.map((share) => percent(share))", rounded(values))
    assert shown == [f"{value:.1%}" for value in values]


def test_search_takes_words_as_people_type_them(show):
    themes = [
        "Economy economy economies markets trading e-mail O'Brien 3 3",
        "人工 智能 人工 智能 模型 电脑",
        "whale harbour anchor well-known tide",
        "flour oven butter dough",
    ]
    rows = [f"{themes[n]} " * (9 - 2 * n) + "." for n in range(4)] * 8
    corpus = gt.Corpus.from_texts(rows, language="en", stem=True, keep_repeats=True)
    model = gt.fit(corpus, 4, device="cpu", threads=1)
    page, topics = show(model), model.doc_topic[:4].argmax(axis=1).tolist()
    assert len(set(topics)) == 4
    for theme, queries in enumerate(
        [
            ["economies", "traded", "E-mail", "O’Brien", "O'Brien’s"],
            ["人工智能", "人工智能模型"],
            ['"whale harbour"', "“tide”", "well-known", "anchor-tide"],
            ["ovens", "the butter"],
        ]
    ):
        for query in queries:
            page.fill("#search", query)
            assert "in an example" not in page.inner_text("#topics .topic-row >> nth=0"), query
            assert texts(page, "#topics .badge")[0] == str(opened(page)) == str(topics[theme])
    page.fill("#search", "tidemark")
    assert page.inner_text("#found") == "0 of 4 topics"
    for query in ("3", "topic 3"):
        page.fill("#search", query)
        assert texts(page, "#topics .badge") == ["3"] and opened(page) == 3


def test_labels_stay_on_the_map_and_examples_have_safe_links(show):
    links = ["https://example.org/a?b=1", "javascript:alert(1)", " JaVaScRiPt://x", "10.1000/a#b"]
    rows = pd.DataFrame(stories(88)).assign(url=links * 22, head=[f"No. {n}" for n in range(88)])
    model = gt.fit(gt.Corpus.from_frame(rows, text=["head", "body"]), 12, sweeps=30, device="cpu")
    for topic in range(3):
        model.label(topic, "Life on the sea")
    page = show(model, example_title="head", example_link="URL")
    for topic in range(3):
        assert (
            " ".join(texts(page, f"#map [data-topic='{topic}'] text")) == f"{topic} Life on the sea"
        )
    wanted, seen = [links[0], None, None, "https://doi.org/10.1000/a%23b"], set()
    for topic in range(3):
        page.fill("#search", str(topic))
        for card, row in zip(
            page.locator(".example").all(), model.examples(topic, 4).row, strict=True
        ):
            assert card.locator("b").inner_text() == f"No. {row}"
            hrefs = [link.get_attribute("href") for link in card.locator("a").all()]
            assert hrefs == list(filter(None, [wanted[row % 4]]))
            seen.add(row % 4)
    assert len(seen) == 4


def test_the_tree_suggests_a_merge_and_the_page_follows_the_edits(show):
    bodies = [row["body"] + " Oslo" for row in stories(90)]
    bodies[3:5] = "", "the of"
    corpus = gt.Corpus.from_texts(bodies, language="en", stop_words=["Oslo", "the"])
    model = gt.fit(corpus, 5, sweeps=30, alpha=1.0, device="cpu", threads=1)
    tree, page = topic_tree(model), show(model)
    assert texts(page, ".leaf .badge") == list(map(str, tree.order))
    merged = tree.merges[0].topics
    assert f"merge MODEL {' '.join(map(str, merged))} " in texts(page, "#merges code")[0]
    page.click(f"#merges [data-topic='{merged[-1]}']")
    assert opened(page) == merged[-1]

    edited = model.merge(merged).drop([0])
    page = show(edited)
    assert texts(page, "#topics .figure") == [f"{share:.1%}" for share in edited.topics().share]
    method = page.inner_text("#method")
    assert f"{len(stop_list('en'))} stop words (list: en), 1 added stop word," in method
    assert "5 topics were fitted to 88 documents" in method and "Of 90 input rows, 2 " in method
    assert all(edit.sentence in method for edit in edited.record.edits)
    assert f"gpu-topics software, version {gt.__version__}" in method
    assert not re.search(
        "slider|map|--|More sweeps", method
    ) and "oslo" not in page.content().replace("Oslo", "")
