"""Figures show the numbers of the tables, and users' text as it is."""

import contextlib
import io
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pypdfium2
import pytest
from matplotlib.collections import LineCollection, PathCollection, QuadMesh

import gpu_topics as gt
from gpu_topics.analysis.tree import topic_tree
from tests.commands import run
from tests.report.samples import fitted, months, news


@pytest.fixture(scope="module")
def model():
    return fitted(sent=months(), age=np.arange(90) % 30, side=["left", "right"] * 45)


@pytest.fixture(scope="module")
def wide_model():
    rows = np.arange(90)
    month = (np.datetime64("1988-02") + rows % 35).astype(str).tolist()
    day = (np.datetime64("2021-03-01") + rows % 9).astype(str).tolist()
    side = [f"side {row % 4}" for row in rows]
    model = fitted(k=16, month=month, day=day, income=rows * 10**5, side=side)
    model.label(0, "First")
    return model


def drawn(axes, kind):
    return [each for each in axes.collections if isinstance(each, kind)]


def written(figure):
    figure.savefig(file := io.BytesIO(), format="svg")
    return list(ElementTree.fromstring(file.getvalue()).itertext())


def test_words_are_the_topics_own_in_the_order_asked_for(model):
    figure = model.plot(topics=[2, 0], n=4)
    for axes, topic in zip(figure.axes, [2, 0], strict=True):
        assert [text.get_text() for text in axes.texts] == model.topics(4).words[topic]
        widths = [bar.vertices[:, 0].max() for bar in axes.collections[0].get_paths()]
        np.testing.assert_allclose(widths, np.sort(model.topic_word[topic])[::-1][:4])


def test_shares_and_effects_are_those_of_the_tables(model):
    [axes], shares = model.plot(by="side").axes, model.shares("side")
    marks = np.concatenate([each.get_offsets()[:, 0] for each in drawn(axes, PathCollection)])
    lines = np.concatenate([each.get_segments() for each in drawn(axes, LineCollection)])
    np.testing.assert_allclose(marks, shares.share)
    np.testing.assert_allclose(lines[..., 0], shares[["low", "high"]])

    [axes] = model.plot(by="side", adjust="age:number").axes
    effects = model.effects("side", ["age:number"]).sort_values("estimate", ascending=False)
    assert [int(name.get_text()[0]) for name in axes.get_yticklabels()] == effects.topic.tolist()
    [lines] = drawn(axes, LineCollection)
    np.testing.assert_allclose(np.array(lines.get_segments())[..., 0], effects[["low", "high"]])


def test_many_groups_and_topics_become_a_heat_map_and_a_cut_is_stated():
    model = fitted(k=31, ward=[f"w{row % 9}" for row in range(90)])
    figure = model.plot(by="ward")
    [cells] = drawn(figure.axes[0], QuadMesh)
    np.testing.assert_allclose(
        cells.get_array().T.ravel(), model.shares("ward").query("topic < 30").share
    )
    assert "30 largest of 31" in figure.get_supxlabel() and "--topic" in figure.notes[-1]


def test_a_trend_has_no_strays_and_bridges_no_gap():
    model = news()
    figure = model.plot(by="sent:month", topics=1)
    panel, documents = figure.axes
    shares = model.shares("sent:month").query("topic == 1").share.to_numpy()
    lines = [line.get_ydata() for line in panel.lines if line.get_linestyle() == "-"]
    assert [line.tolist() for line in lines] == [shares[3:6].tolist(), shares[8:].tolist()]
    assert 2020.9 < panel.get_xlim()[0] < 2021 and documents.get_ylim() == (0, 60)
    assert "3 documents dated far" in figure.get_supxlabel().replace("\n", " ")
    assert "2021-03" in written(figure)
    figure = model.plot(by="sent:smooth", topics=1)
    assert figure.axes[0].get_xlim()[0] > 2020.99 and "rest in 3 documents" in figure.notes[-1]
    solid = figure.axes[0].lines[1].get_ydata()
    assert len(solid) == 61 and 20 < np.isnan(solid).sum() < 45
    assert model.effects("sent:smooth").reference[0] == "2021-01-04"
    assert "weigh heavily" in model.effects("sent:number").attrs["notes"][-1]
    assert model.plot(by="Sent", topics=1).axes[1].get_xlabel() == "sent, by month"


@pytest.mark.parametrize(
    "request_",
    [
        {"n": 3},
        {"by": "month:month"},  # just under three years
        {"by": ["day:day", "side"], "topics": range(5)},
        {"by": "income:smooth", "topics": [0, 1]},
    ],
)
def test_the_texts_around_panels_stay_apart_and_on_the_page(wide_model, request_):
    figure = wide_model.plot(**request_)
    check_placed(figure)
    assert figure.get_layout_engine() is None


def test_panels_make_room_for_what_the_user_changes(model):
    figure = model.plot(by="sent:month", topics=[0, 1])
    figure.set_size_inches(5, 2.5)
    figure.suptitle("A title")
    figure.supxlabel("A line at the foot")
    check_placed(figure)


def check_placed(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=figure.dpi)
    boxes = [each.get_tightbbox() for each in (*figure.axes, *figure.legends, *figure.texts)]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    # A panel's box includes its corners, where the labels of its neighbours may pass.
    boxes = [box.padded(-0.15 * figure.dpi, 0) for box in boxes]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_curve_and_a_line_for_each_group(model):
    figure = model.plot(by="age:smooth", topics=[0])
    q = model.effects("age:smooth").q_value[0]
    assert figure.kind == "effects" and f"q = {q:.3f}" in written(figure)
    figure = model.plot(by=["sent:quarter", "side"], topics=[0])
    assert {text.get_text() for text in figure.legends[0].texts} == {"left", "right"}


def test_a_curve_over_a_short_scale_is_not_dotted():
    figure = fitted(rating=[1 + row % 7 for row in range(90)]).plot(by="rating:smooth", topics=0)
    assert not np.isnan(figure.axes[0].lines[1].get_ydata()).any()
    assert "dotted" not in figure.get_supxlabel()


def test_the_tree_joins_topics_at_their_similarity(model):
    [axes], tree = model.plot("tree").axes, topic_tree(model)
    assert [int(name.get_text()[0]) for name in axes.get_yticklabels()] == tree.order
    joins = [line[1, 0] for line in axes.collections[0].get_segments()]
    np.testing.assert_allclose(joins, 1 - tree.linkage[:, 2], atol=1e-4)


def test_users_text_stays_text_whatever_matplotlib_is_set_to():
    model = fitted(k=2, side=["$a_{$", "_<i>\x01 Ελλάς"] * 45)
    model.label(0, r"$\frac$ 5% & $x^2$")
    with matplotlib.rc_context({"text.usetex": True}):
        text = "".join(written(model.plot(by="side")))
        assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["text.parse_math"]
    assert all(part in text for part in (model.labels[0], "$a_{$", r"_<i>\x01 Ελλάς"))


def test_letters_come_from_any_installed_font_and_missing_ones_are_named():
    # Of matplotlib's own fonts, only STIX has the first letter. No font has the second.
    model = gt.fit([["\u210a", "\U00018cd5"] * 3] * 6, 1, sweeps=4, device="cpu")
    with pytest.warns(UserWarning, match='such as "\U00018cd5", .* Install a font'):
        assert len(model.plot().axes[0].texts[0].get_fontfamily()) == 3


@pytest.mark.parametrize(
    ("request_", "problem"),
    [
        ({"kind": "side"}, "one of words"),
        ({"kind": "trends"}, "--by"),
        ({"adjust": "side"}, "--by"),
        ({"kind": "trends", "by": "side"}, "date:month"),
        ({"kind": "tree", "by": "side"}, "no columns"),
        ({"kind": "shares", "by": "age:smooth"}, "draw effects"),
        ({"by": ["age:smooth", "side"]}, "--adjust"),
        ({"by": "id"}, "at most 60"),
        ({"topics": [3]}, "from 0 to 2"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(model, request_, problem):
    with pytest.raises(gt.InputError, match=problem):
        model.plot(**request_)


def test_the_command_writes_each_format_and_replaces_nothing_unasked(model, tmp_path):
    with contextlib.chdir(tmp_path):
        model.save("m.topics")
        assert "m-words.pdf" in run("plot m.topics -t 0").stderr
        first = (tmp_path / "m-words.pdf").read_bytes()
        assert (
            model.topics().words[0][0]
            in pypdfium2.PdfDocument(first)[0].get_textpage().get_text_range()
        )
        assert b"/Type3" not in first
        assert "--overwrite" in run("plot m.topics", status=1).stderr
        run("plot m.topics -t 0 --overwrite")
        assert (tmp_path / "m-words.pdf").read_bytes() == first
        run("plot m.topics --kind tree -o tree.PNG")
        assert (tmp_path / "tree.PNG").read_bytes().startswith(b"\x89PNG")
        assert ".pdf, .svg or .png" in run("plot m.topics -o m.topics --overwrite", status=1).stderr
