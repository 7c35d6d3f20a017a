"""`effects`: against planted truth, statsmodels and the textbook's formulas."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import gpu_topics as gt
from gpu_topics.analysis import regression
from gpu_topics.analysis.effects import topic_effects
from gpu_topics.analysis.regression import Regression
from gpu_topics.models.registry import MODELS
from tests.analysis.planted import DIFFERENCE, by_group, fitted
from tests.commands import run
from tests.themes import quick_options, stories


def small_problem(seed, rows=60):
    random = np.random.default_rng(seed)
    design = np.column_stack([np.ones(rows), random.normal(size=(rows, 3))])
    return design, random.normal(size=rows) * np.exp(design[:, 1]), random


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_estimates_and_errors_are_those_of_statsmodels(seed):
    design, outcome, _ = small_problem(seed)
    peer, ours = sm.OLS(outcome, design).fit(), Regression(sparse.csr_array(design))
    np.testing.assert_allclose(ours.solve(design.T @ outcome), peer.params)
    own, pooled = ours.covariances(ours.contrasts(np.eye(4), np.eye(4)), peer.resid)
    np.testing.assert_allclose(own, peer.get_robustcov_results("HC2").cov_params())
    np.testing.assert_allclose(pooled, peer.cov_params())


@pytest.mark.parametrize("seed", range(3))
def test_clustered_errors_and_their_freedom_are_bell_and_mccaffreys(seed, monkeypatch):
    design, outcome, random = small_problem(seed, 120)
    clusters = np.unique(random.integers(6, size=(120, 3)).sum(axis=1), return_inverse=True)[1]
    weights = np.linalg.pinv(design)[1]
    annihilator, columns = np.eye(120) - design @ np.linalg.pinv(design), []
    for cluster in range(clusters.max() + 1):
        own = clusters == cluster
        values, vectors = np.linalg.eigh(annihilator[np.ix_(own, own)])
        columns.append(annihilator[:, own] @ (vectors / np.sqrt(values)) @ vectors.T @ weights[own])
    eigenvalues = np.linalg.svd(columns, compute_uv=False) ** 2
    freedom = eigenvalues.sum() ** 2 / (eigenvalues**2).sum()

    ours, slope = Regression(sparse.csr_array(design), clusters), np.eye(4)[[1]]
    contrasts = ours.contrasts(slope, np.eye(1))
    variance = ours.covariances(contrasts, annihilator @ outcome)[0]
    assert variance.item() == pytest.approx(((np.array(columns) @ outcome) ** 2).sum())
    assert contrasts.freedom.item() == pytest.approx(freedom)
    monkeypatch.setattr(regression, "_FEW_CLUSTERS", 0)
    assert ours.contrasts(slope, np.eye(1)).freedom.item() == pytest.approx(freedom, rel=0.2)


def test_a_planted_difference_is_found_and_no_other():
    _, model, order = fitted()
    table = model.effects("party", adjust=["day:smooth"], cluster="speaker").iloc[order]
    assert list(table)[:8] == "topic term level estimate low high p_value q_value".split()  # noqa: SIM905
    assert {*zip(table.term, table.level, table.reference, strict=True)} == {("party", "b", "a")}
    assert ((table.low < DIFFERENCE) & (table.high > DIFFERENCE)).all()
    assert (table.high - table.low).max() < 0.1
    assert (table.q_value < 0.05).tolist() == [True, True, False, False]
    np.testing.assert_allclose(table.q_value, stats.false_discovery_control(table.p_value))


@pytest.mark.parametrize("edit", [lambda m: m, lambda m: m.merge([0, 3]), lambda m: m.drop([1])])
def test_without_adjustment_an_effect_is_the_difference_of_shares(edit):
    model = edit(fitted()[1])
    [difference] = np.diff(by_group(model.shares("party"), "share"), axis=0)
    np.testing.assert_allclose(model.effects("party").estimate, difference, atol=1e-9)
    np.testing.assert_allclose(model.effects("party", reference="b").estimate, -difference)


@pytest.mark.parametrize("trend", ["day:number", "date:number", "day:smooth", "date:smooth"])
def test_a_trend_that_the_parties_cause_goes_when_they_are_held_equal(trend):
    model = fitted()[1]
    assert model.effects(trend).q_value.min() < 1e-6
    assert model.effects(trend, adjust="party").q_value.min() > 0.05


def test_lines_and_curves_are_in_the_columns_units():
    frame, model, order = fitted()
    per_day, per_year = (model.effects(f"{name}:number") for name in ("day", "date"))
    assert (per_day.level[0], per_year.level[0]) == ("per unit", "per year")
    np.testing.assert_allclose(per_year.estimate, 365.25 * per_day.estimate, atol=2e-4)
    [term] = topic_effects(model, "date:smooth", topics=[order[1]]).terms
    assert (term.reference, term.levels[-1]) == (frame.date.min(), frame.date.max())
    curve = term.curve
    assert curve.n.sum() == len(frame) and (curve.low <= curve.share).all()
    # Only party a writes in the first 300 days, and only party b in the last 300.
    assert (curve.share[:15].mean(), curve.share[-12:].mean()) == pytest.approx(
        (0.15, 0.35), abs=0.04
    )
    assert term.estimate[-1] == pytest.approx(curve.share[-1] - curve.share[0])


def test_shuffled_columns_are_seldom_significant_and_clusters_are_the_units():
    frame, model, _ = fitted()
    random, speakers = np.random.default_rng(0), frame.speaker.str[1:].astype(int)

    def false_alarms(column, **options):
        tests = [topic_effects(model, column(), **options).terms[0].p_value for _ in range(60)]
        return np.mean(np.array(tests) < 0.05)

    def of_speakers():
        return random.permutation(40)[speakers] < 15

    assert 0.015 < false_alarms(lambda: random.permutation(frame.party)) < 0.09
    assert false_alarms(of_speakers) > 0.2 > 0.1 > false_alarms(of_speakers, cluster="speaker")


def test_rows_with_missing_values_are_left_out_aloud():
    frame, model, _ = fitted()
    party, day = frame.party.mask(frame.index < 7), frame.day.mask(frame.index >= 2990)
    with pytest.warns(UserWarning) as caught:
        table = model.effects(party, adjust=day.rename("day:number"))
    said = ['Left out 7 rows with "party" missing.', 'Left out 10 rows with "day" missing.']
    assert [str(each.message) for each in caught] == table.attrs["notes"] == said
    expected = model.effects("party", "day:number", new=frame[7:2990])
    np.testing.assert_allclose(table.estimate, expected.estimate, atol=1e-6)
    with pytest.warns(UserWarning, match='"NA" in "party" counts as a group'):
        model.effects(party.fillna("NA"))


def test_a_group_of_one_cluster_gets_no_interval():
    frame, model, _ = fitted()
    party = frame.party.mask(frame.speaker == "s00", "c")
    with pytest.warns(UserWarning, match='No interval for "c" .* one value of "speaker"'):
        table = model.effects(party, cluster="speaker")
    assert table.estimate.notna().all()
    for column in "low", "high", "p_value", "q_value":
        assert table[column].isna().tolist() == (table.level == "c").tolist()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (lambda f: [[]], "Name a column"),
        (lambda f: ["colour"], 'no column "colour"'),
        (lambda f: [f.party.str.len()], 'has only "1", so it cannot tell'),
        (lambda f: [f.party.where(f.party == "a")], 'has only "a"'),
        (lambda f: ["party", f.day.where(f.party == "a").rename("d:number")], 'has only "a"'),
        (lambda f: ["party", "speaker"], '"party" is confounded with "speaker"'),
        (lambda f: ["party", ["date:year", "party"]], '"party" is confounded with "party":'),
        (lambda f: ["day:smooth", "day:number"], '"day:smooth" is confounded with "day:number"'),
        (lambda f: ["day"], "different values .* add :number or :smooth"),
        (lambda f: ["speaker:number"], "not a number"),
        (lambda f: ["party", (), "date:year"], "only 3 clusters, too few"),
        (lambda f: ["speaker", (), "speaker"], "Too few clusters"),
        (lambda f: ["party", (), ["speaker", "day"]], "one column only"),
    ],
)
def test_what_cannot_be_estimated_is_refused_with_its_cause(arguments, message):
    frame, model, _ = fitted()
    with pytest.raises(gt.InputError, match=message):
        model.effects(*arguments(frame))


def test_redundant_adjustments_and_few_clusters_are_noted():
    model = fitted()[1]
    table = model.effects("day:number", ["party", "speaker"], "date:quarter")
    few, redundant = table.attrs["notes"]
    assert "only 11 clusters" in few and "does not affect these estimates" in redundant
    expected = model.effects("day:number", "speaker", "date:quarter")
    pd.testing.assert_frame_equal(table, expected)


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_has_the_commands(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(stories()).assign(year=np.arange(60) + 1950, half=[*"ab"] * 30)
    model = gt.fit(frame, 3, kind, output="m.topics", **quick_options(kind))
    sea = model.topic_word[:, model.vocabulary.index("whale")].argmax()
    command = f"effects m.topics --by desk --by year:smooth --adjust half -t {sea}"
    rows = json.loads(run(f"{command} --json").stdout)
    plain = by_group(model.shares("desk"), "document_mean")[:, sea]
    assert [row["estimate"] for row in rows[:2]] == pytest.approx(plain[1:] - plain[0], abs=0.15)
    printed = run(command)
    assert "desk: desk-sea minus desk-kitchen" in printed.stdout
    assert "year: change since 1950" in printed.stdout
    assert 'From 58 documents, adjusted for "half".' in printed.stderr
    assert "no group" in run(f"{command} --reference moon", 1).stderr
    assert "whale" in run("distinctive m.topics").stdout
    assert f"Topic {sea}" in run(f"wording m.topics -t {sea} --by half").stdout
    pairs = run("correlations m.topics", int(model.one_topic_each))
    assert (
        "no two occur together" in pairs.stderr if model.one_topic_each else "-0." in pairs.stdout
    )


def test_values_that_look_alike_are_one_group_or_are_named():
    frame, model, _ = fitted()
    party = frame.party.replace("b", "é")
    decomposed = party.where(frame.index % 2 == 0, party.str.normalize("NFD"))
    assert model.effects(decomposed).equals(model.effects(party))
    wide = frame.day.astype(str).str.replace("1", "\uff11").rename("day:number")
    assert model.effects(wide).equals(model.effects("day:number"))
    with pytest.warns(UserWarning, match='"É" and "é" in "party" count as different'):
        model.effects(party.where(frame.index % 2 == 0, party.str.replace("é", "É")))
    with pytest.raises(gt.InputError, match='one document.* groups are "A", "a" and "é"'):
        model.effects(party.where(frame.index > 0, "A"))
