"""What a report holds, and the commands that write one."""

import contextlib
import html
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics import demo
from gpu_topics.analysis.examples import passage
from gpu_topics.models.registry import MODELS
from gpu_topics.report import topic_map
from gpu_topics.report.columns import MOST_COLUMNS, suitable_columns
from gpu_topics.report.method import method_paragraphs
from gpu_topics.report.topics import topic_words
from tests.commands import run
from tests.report.samples import data_in, fitted, months
from tests.themes import stories, write_stories

quick = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.fixture(autouse=True)
def path(tmp_path):
    with contextlib.chdir(tmp_path):
        yield tmp_path / "m.html"


LATER = [{"body": f"comet orbit planet{n % 7} star " * 9, "desk": "desk-sky"} for n in range(70)]
EDITS = {
    "merge": lambda model: model.merge([1, 2]),
    "drop": lambda model: model.drop([0]),
    "split": lambda model: model.split(0, into=2),
    "update": lambda model: model.update(pd.DataFrame(LATER), new_topics=1),
}


@pytest.mark.parametrize(("kind", "edit"), [*product(MODELS, [None]), *product(["lda"], EDITS)])
def test_a_report_agrees_with_the_models_own_tables(kind, edit, path):
    model = EDITS[edit](fitted(kind)) if edit else fitted(kind)
    model.label(1, "Second")
    assert model.report(path).path == path
    data, shares = data_in(path), model.shares("desk")
    [chart] = data["breakdowns"]
    for number, (topic, record) in enumerate(
        zip(data["topics"], model.topic_records(12), strict=True)
    ):
        assert (topic["label"], topic["words"][:12]) == (record["label"], record["words"])
        assert topic["share"] == pytest.approx(record["share"], rel=1e-3)
        weights = model.topic_word[number, [model.word_ids[word] for word in topic["words"]]]
        assert topic["weights"] == pytest.approx(weights, rel=1e-3)
        assert list(topic["terms"].values()) == [record[name] for name in model.topic_terms]
        assert [e["id"] for e in topic["examples"]] == model.examples(number, 4).id.tolist()
        rows = shares[shares.topic == number]
        assert (chart["groups"], chart["sizes"]) == (rows.desk.tolist(), rows.n.tolist())
        for name in ("share", "low", "high"):
            assert chart[f"{name}s"][number] == pytest.approx(rows[name].tolist(), rel=1e-3)
        assert max(topic["parts"]) < 1.05
    radii = [radius for *_, radius in data["map"]["circles"]]
    assert np.square(radii) / np.square(radii).sum() == pytest.approx(
        model.topics().share, abs=0.01
    )
    assert sorted(data["tree"]["order"]) == list(range(model.k))
    assert all(each.sentence in method_paragraphs(model)[0] for each in model.record.edits)
    assert data["trace"]["sweeps"] == model.trace.sweep.tolist()
    assert model.title != kind, "each kind needs its description"
    assert method_paragraphs(model)[0] in html.unescape(path.read_text(encoding="utf-8"))


def test_the_method_states_this_fits_settings():
    corpus = gt.Corpus.from_texts([row["body"] for row in stories()], min_count=3, max_share=0.9)
    model = gt.fit(corpus, 1, sweeps=30, burn_in=12, lag=3, alpha=0.25, seed=7, device="cpu")
    text = method_paragraphs(model)[0]
    facts = "1 topic was", "fewer than 3 times", "over 90%", "1,160 tokens", "30 sweeps from seed 7"
    assert all(fact in text for fact in (*facts, "burn-in of 12", "fixed (mean 0.25)")), text


@quick
@given(st.integers(1, 6), st.integers(1, 80), st.integers(1, 12), st.integers(0, 99))
def test_every_step_of_the_slider_finds_its_words(k, size, shown, seed):
    rng = np.random.default_rng(seed)
    phi, shares = rng.dirichlet(np.ones(size), k), rng.dirichlet(np.ones(k))
    vocabulary = [f"w{word}" for word in range(size)]
    counts = rng.integers(1, 1000, size) * 10**9
    topics = list(topic_words(np.argsort(-phi), -np.sort(-phi), shares, counts, vocabulary, shown))
    for row, topic in zip(phi, topics, strict=True):
        for step in np.linspace(0, 1, 11):
            relevance = step * np.log(row) + (1 - step) * np.log(row / counts)
            assert {vocabulary[w] for w in np.argsort(-relevance)[:shown]} <= set(topic["words"])
    assert {word for topic in topics for word in topic["words"] + topic["also"]} == set(vocabulary)


def map_of(phi, shares):
    profiles = topic_map.word_profiles(np.argsort(-phi), -np.sort(-phi), phi.shape[1])
    x, y, radii = topic_map.circles(profiles, shares).T
    return x + 1j * y, radii, profiles


@pytest.mark.parametrize("k", [1, 2, 3, 30, 200])
@pytest.mark.parametrize("identical", [False, True])
def test_circles_stay_apart_and_in_the_frame_with_area_for_share(k, identical):
    rng = np.random.default_rng(k)
    phi = rng.dirichlet(np.full(50, 0.3), k)[np.arange(k) * (not identical)]
    shares = np.sort(rng.dirichlet(np.ones(k)))[::-1]
    points, radii, _ = map_of(phi, shares)
    np.testing.assert_allclose(radii**2 / radii[0] ** 2, shares / shares[0])
    gaps = np.abs(points[:, None] - points) - radii[:, None] - radii
    assert (gaps[np.triu_indices(len(points), 1)] > 0).all()
    places = np.column_stack([points.real, points.imag])
    assert (np.minimum(places, topic_map.SIZE - places).min(axis=1) >= radii).all()


def test_topics_of_one_family_are_neighbours():
    rng, family = np.random.default_rng(0), np.arange(24) % 4
    phi = rng.dirichlet(np.full(150, 0.1), 4)[family] + rng.dirichlet(np.full(150, 0.1), 24)
    points, _, profiles = map_of(phi / 2, np.full(24, 1 / 24))
    distances, related = np.abs(points[:, None] - points), family[:, None] == family
    assert distances[related].mean() < 0.5 * distances[~related].mean()
    assert (family[topic_map.nearest_topics(profiles, 4)] == family[:, None]).all()


@quick
@given(st.text("ab .\n語", max_size=300), st.integers(30, 90))
def test_a_passage_is_a_true_quotation(text, length):
    quoted = passage(text, ["ab", "語", "(a"], length).removeprefix("… ").removesuffix(" …")
    assert len(quoted) <= length and quoted in " ".join(text.split())
    assert quoted or not text.strip()


def test_a_passage_is_taken_where_the_topic_is():
    text = "Reefers greet the whalers. " * 50 + "The Whale left the reef. " + "Thanks a lot. " * 50
    assert passage(text, ["whale", "reef"], 60).startswith("… The Whale left the reef.")


def charts(path, by=None, date_order=None, **columns):
    written = fitted(**columns).report(path, by=by, date_order=date_order, overwrite=True)
    return {chart["name"]: chart for chart in data_in(path)["breakdowns"]}, repr(written)


def test_dates_and_small_categories_are_found_and_other_metadata_stays_out(path):
    found, _ = charts(
        path,
        count=180,
        author=[f"writer-{row}" for row in range(180)],
        postcode=[str(40000 + row) for row in range(180)],
        constant="same-value",
        comment=["long " * 30, "longer " * 30] * 90,
        year=[1990 + row % 3 * 10 for row in range(180)],
        sent=[*months(178), "", "unknown"],
    )
    assert list(found) == ["year", "sent (month)", "desk"]
    assert found["year"]["times"] == [1990, 2000, 2010]
    assert found["sent (month)"]["times"] == [round(2020 + m / 12, 3) for m in range(18)]
    assert found["sent (month)"]["note"] == "Left out: 2 documents without a date."
    page = path.read_text(encoding="utf-8")
    assert not any(value in page for value in ("writer-", "same-value", "longer longer"))


def test_a_date_is_charted_wherever_its_column_is():
    columns = {"id": list("abcdef") * 5} | {f"kind{n}": list("xyxyxy") * 5 for n in range(8)}
    rows = pa.table(columns | {"date": [f"{2000 + n}-01-15" for n in range(6)] * 5})
    found, _ = suitable_columns(rows, None)
    assert found[0].startswith("date:") and len(found) == MOST_COLUMNS


def test_unclear_dates_are_not_guessed(path):
    unclear = ["01/02/2020", "03/04/2020"] * 45
    found, notes = charts(path, sent=unclear)
    assert list(found) == ["desk"] and "--date-order" in notes
    found, _ = charts(path, date_order="dmy", sent=unclear)
    assert found["sent (month)"]["groups"] == ["2020-02", "2020-04"]


def test_named_columns_are_charted_and_a_cut_is_stated(path):
    found, _ = charts(path, by=["id", "SENT:quarter", "sent:decade"], sent=months())
    assert found["id"]["note"] == "Left out: 28 documents outside the 60 largest groups."
    assert found["sent (quarter)"]["times"] == [2020 + quarter / 4 for quarter in range(6)]
    assert found["sent (decade)"]["groups"] == ["2020s"]
    with pytest.raises(gt.InputError, match='no column "dusk"'):
        charts(path, by="dusk")


@pytest.fixture
def saved(path):
    write_stories(path.with_name("stories.csv"))
    return run("fit stories.csv --text body -k 3 --sweeps 20 --device cpu -o m.topics").stderr


def test_the_command_says_what_it_reveals_and_can_leave_that_out(saved, path):
    assert "gpu-topics report m.topics" in saved
    assert "12 excerpts" in (notes := run("report m.topics").stderr) and '"desk"' in notes
    page = path.read_text(encoding="utf-8")
    quotation, row_id = data_in(path)["topics"][0]["examples"][0]["text"], '"000'
    assert all(part in page for part in (quotation, row_id, "desk-sea", "Topics in stories.csv"))
    assert str(path.parent) not in page

    assert "excerpts" not in run("report m.topics --overwrite --no-excerpts").stderr
    page = path.read_text(encoding="utf-8")
    assert quotation not in page and row_id not in page and "desk-sea" in page
    run("report m.topics --overwrite --no-groups")
    assert "desk-sea" not in path.read_text(encoding="utf-8")


def test_without_the_corpus_file_the_report_says_what_is_left_out(saved, path):
    next(path.parent.glob("*.corpus")).unlink()
    assert "is missing" in run("report m.topics --by desk", status=1).stderr
    assert "left out" in run("report m.topics").stderr
    data, page = data_in(path), path.read_text(encoding="utf-8")
    assert data["topics"][0]["words"] and not data["topics"][0]["examples"]
    assert "corpus file was not available" in page and str(path.parent) not in page


def test_after_an_update_without_the_corpus_everything_says_which_rows_it_covers(saved, path):
    run("report m.topics")
    assert "later updates" not in path.read_text(encoding="utf-8")
    next(path.parent.glob("*.corpus")).unlink()
    with pytest.warns(UserWarning, match="only the new rows"):
        model = gt.load("m.topics").update(pd.DataFrame(stories(150)[90:]))
    assert "later updates" in model.report(path, overwrite=True).notes[-1]
    assert "cover only the rows of later updates" in path.read_text(encoding="utf-8")
    assert "later updates" in model.plot(by="desk").get_supxlabel().replace("\n", " ")
    for table in model.shares("desk"), model.wording(0, np.arange(60) % 2):
        assert "later updates" in table.attrs["notes"][0]
    with pytest.warns(UserWarning, match="later updates"):
        model.effects("desk")


def test_a_series_is_refused_with_advice(saved, path):
    with pytest.raises(gt.InputError, match="For a Series, use plot"):
        gt.load("m.topics").report(path, by=[pd.Series([0, 1])])


def test_titles_and_links_need_their_columns_and_the_excerpts(saved):
    assert 'no column "url"' in run("report m.topics --example-link url", status=1).stderr
    assert "no examples" in run("report m.topics --example-title id --no-excerpts", status=1).stderr
    assert "No link for 12 examples" in run("report m.topics --example-link desk").stderr


def test_no_file_is_replaced_unasked_and_a_model_never(saved, path):
    path.write_text("mine")
    assert "--overwrite" in run("report m.topics", status=1).stderr
    assert ".html" in run("report m.topics -o m.topics --overwrite", status=1).stderr
    assert path.read_text() == "mine" and gt.load("m.topics").k == 3


def test_the_demo_writes_a_report_by_package_and_can_be_run_again(path, monkeypatch):
    places = [f"{'abcdefghijk'[row % 11]}{'/x' * (row % 2)}.py:{row}" for row in range(60)]
    texts = dict(zip(places, (row["body"] for row in stories()), strict=True))
    monkeypatch.setattr(demo, "docstrings", lambda: texts)
    for name in ("gpu-topics-demo.html", "gpu-topics-demo-2.html"):
        assert name in run("demo -k 3 --sweeps 20 --device cpu").stderr
        assert data_in(path.with_name(name))["breakdowns"][0]["groups"] == [*"abcdefghi", "other"]


def test_weeks_and_days_lie_on_the_axis_of_years(path):
    sent = ["2020-12-31", "2021-01-03", "2021-01-04"] * 30
    found, _ = charts(path, by=["sent:week", "sent:day"], sent=sent)
    weeks, days = found["sent (week)"], found["sent (day)"]
    assert (weeks["groups"], days["groups"]) == (["2020-W53", "2021-W01"], sent[:3])
    assert np.diff(weeks["times"]) * 365 == pytest.approx([7], rel=0.03)
    assert (np.array(days["times"]) - 2021) * 365 == pytest.approx([-1, 2, 3], rel=0.03)
