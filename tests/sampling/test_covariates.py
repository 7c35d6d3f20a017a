"""Priors that depend on metadata. `test_exact.py` checks their sweep against enumeration."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import gpu_topics as gt
from gpu_topics.sampling import covariates, pieces
from gpu_topics.sampling.covariates import CovariatePrior
from gpu_topics.sampling.engine import run_chain, run_sweep
from gpu_topics.sampling.runtime import Runtime
from gpu_topics.sampling.schedule import Schedule
from tests.chains import (
    COVARIATES,
    LENGTHS,
    SMALL_OPTIONS,
    contents,
    corpus_with_columns,
    memory_that_streams,
    sampler_of,
)
from tests.commands import run
from tests.themes import THEMES

SEA = {"Northgate": 0.8, "Southport": 0.2}


def reports(count=300):
    """The sea's share depends on the office. Music's rises with the year."""
    random, rows = np.random.default_rng(0), []
    for row in range(count):
        office, year = list(SEA)[row % 2], 2000 + row % 21
        alpha = np.array([SEA[office], 1 - SEA[office], 0.05 + (year - 2000) / 20])
        themes = random.choice(list(THEMES), 20, p=random.dirichlet(alpha))
        text = " ".join(random.choice(THEMES[theme]) for theme in themes)
        rows.append({"text": text, "office": office, "year": year})
    return pd.DataFrame(rows)


def fit(kind="lda", data=None, names=("office", "year:smooth"), **options):
    corpus = gt.Corpus.from_frame(reports() if data is None else data, max_share=1.0)
    return gt.fit(corpus, 3, kind, covariates=names, effort="quick", device="cpu", **options)


def topic_of(model, theme):
    return model.topic_word[:, model.vocabulary.index(THEMES[theme][0])].argmax()


def with_prior(kind, corpus, backend, k=5):
    sampler = sampler_of(kind, corpus, backend, k)
    sampler.document_prior = CovariatePrior.of(COVARIATES, None, corpus, k)
    return sampler


@pytest.fixture(scope="module")
def model():
    return fit()


def test_learning_finds_what_a_general_optimiser_does(monkeypatch):
    monkeypatch.setattr(covariates, "SHRINKAGE", 1e-9)
    corpus, random = gt.Corpus.from_frame(reports(200), max_share=1.0), np.random.default_rng(1)
    prior = CovariatePrior.of(["office", "year:number"], None, corpus, 2)
    design = np.c_[np.ones(200), np.arange(200) % 2, np.arange(200) % 21 / 20]
    alphas = np.exp(design @ [[0, -1], [1, 0.5], [-1, 1]])
    counts = np.array([random.multinomial(30, random.dirichlet(alpha)) for alpha in alphas])

    def loss(flat):
        return -stats.dirichlet_multinomial.logpmf(
            counts, np.exp(design @ flat.reshape(3, 2)), 30
        ).sum()

    best = np.exp(design @ optimize.minimize(loss, np.zeros(6)).x.reshape(3, 2))
    alpha, learned = prior.learn(np.full(2, 0.1), counts, 500, True)
    assert learned.alphas(alpha) == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("kind", SMALL_OPTIONS)
def test_new_documents_lean_as_their_metadata_say(kind):
    model = fit(kind)
    offices, years = ["Northgate", "Southport", "Northgate", "Northgate"], [2005, 2005, 2000, 2020]
    shares = model.transform(pd.DataFrame({"text": "violin", "office": offices, "year": years}))
    sea, music = shares[:, topic_of(model, "sea")], shares[:, topic_of(model, "music")]
    assert sea[0] > 2 * sea[1] and music[3] > music[2]


def test_letter_case_does_not_matter_and_an_unknown_level_is_average(model):
    offices = ["Northgate", "NORTHGATE", "Eastwick", "", "Southport"]
    shares = model.transform(pd.DataFrame({"text": "violin", "office": offices, "year": 2010}))
    north, upper, unknown, blank, south = shares[:, topic_of(model, "sea")]
    assert north == upper > unknown == blank > south
    assert model.transform(["violin"]).sum() == pytest.approx(1)


def test_a_saved_model_is_whole_and_holds_no_metadata(model, tmp_path):
    model.save(tmp_path / "m.topics")
    loaded, new = gt.load(tmp_path / "m.topics"), reports(10)
    assert np.array_equal(loaded.doc_topic, model.doc_topic)
    assert np.array_equal(loaded.transform(new), model.transform(new))
    assert b"orthgate" not in (tmp_path / "m.topics").read_bytes()
    assert not any(
        name.endswith(("prior_ids", "prior_weights")) for name in model.parts.stored()[1]
    )
    assert "depended on office, year (a cubic spline)" in " ".join(loaded.fit_sentences())


def test_a_given_alpha_stays():
    assert fit(alpha=0.3).alpha.tolist() == [0.3] * 3


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["offise"], "offise"),
        (["office:smooth"], "not a number"),
        (["year:wiggly"], "number, smooth or a period"),
        (["same"], "cannot tell documents apart"),
        (["serial"], "too many to learn a prior for each"),
        ([3], "names of columns"),
    ],
)
def test_bad_covariates_are_refused_with_the_cause(names, cause):
    with pytest.raises(gt.InputError, match=cause):
        fit(data=reports(20).assign(same="x", serial=range(20)), names=names)


def test_the_command_gives_the_librarys_model(model, tmp_path):
    reports().to_csv(data := tmp_path / "reports.csv", index=False)
    options = "-k 3 --effort quick --device cpu --max-share 1 --covariates office"
    run(f"fit {data} {options} --covariates year:smooth -o {tmp_path}/m.topics")
    assert np.array_equal(gt.load(tmp_path / "m.topics").doc_topic, model.doc_topic)


@pytest.mark.parametrize("kind", ["lda", "window"])
def test_streamed_shards_give_the_resident_result(cpu, kind, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 16)
    corpus, schedule = corpus_with_columns(LENGTHS * 6), Schedule.resolve(24, 20, 2)
    resident, streamed = (with_prior(kind, corpus, cpu) for _ in range(2))
    streamed.runtime = Runtime(memory_limit=memory_that_streams(streamed, 5))
    assert contents(*run_chain(streamed, schedule)) == contents(*run_chain(resident, schedule))
    assert resident.document_prior.table.any() and not all(streamed.plan.resident)


@pytest.mark.sanitize
@pytest.mark.parametrize(("kind", "k"), [("lda", 20), ("phrase-lda", 5), ("window", 5)])
def test_kernels_and_twins_read_the_same_priors(cpu, kernels, kind, k, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 30)
    corpus, drawn = corpus_with_columns(LENGTHS), []
    for backend, spread in (cpu, 2), (kernels, 2), (cpu, 0):
        sampler = with_prior(kind, corpus, backend, k)
        table = np.random.default_rng(0).normal(0, spread, sampler.document_prior.table.shape)
        sampler.document_prior = replace(sampler.document_prior, table=table)
        sampler.start()
        for sweep in 1, 2:
            run_sweep(sampler, sweep, burning_in=sweep == 1)
        drawn.append(backend.to_host(sampler.shards[0].topics.values))
    assert (drawn[0] == drawn[1]).mean() > 0.9 > (drawn[0] == drawn[2]).mean()


def test_a_knot_is_no_rows_value():
    pay = np.random.default_rng(0).lognormal(10.5, 0.6, 300).round()
    corpus = gt.Corpus.from_frame(reports().assign(pay=pay), max_share=1.0)
    for term in CovariatePrior.of(["pay:smooth", "pay:number"], None, corpus, 3).terms:
        assert term.knots[0] < pay.min() and term.knots[-1] > pay.max()
        assert not np.mod(term.knots, 1000).any()


def test_a_random_column_is_no_larger_an_effect_because_the_fit_knew_it():
    """Most of these words are rare, and so their counts echo their own document's prior."""
    random, sizes = np.random.default_rng(0), []
    words = np.array([f"w{number}x" for number in range(3000)])
    phi = random.dirichlet(np.full(len(words), 0.3), 2)
    texts = [random.choice(words, 8, p=theta @ phi) for theta in random.dirichlet([1, 1], 300)]
    columns = {f"c{number}": random.integers(2, size=300) for number in range(10)}
    frame = pd.DataFrame({"text": map(" ".join, texts), **columns})
    corpus = gt.Corpus.from_frame(frame, language="none")
    for name in columns:
        model = gt.fit(corpus, 4, covariates=[name], sweeps=150, device="cpu", threads=1)
        # The same rows given as new ones keep the echo.
        sizes.append([model.effects(name, new=new).p_value for new in (None, corpus)])
    corrected, echoing = np.sqrt((stats.norm.isf(np.array(sizes) / 2) ** 2).mean(axis=(0, 2)))
    assert corrected < 1.15 and echoing > 1.2, (corrected, echoing)


@pytest.mark.parametrize("name", ["sent:month", "sent:smooth"])
def test_new_dates_are_read_in_the_order_of_the_fits(name):
    days = pd.Series(pd.date_range("2021-01-01", periods=300))

    def features(trained, given):
        corpus = gt.Corpus.from_frame(reports().assign(sent=days.dt.strftime(trained)))
        new = gt.Corpus.from_frame(reports(1).assign(sent=given), cleaning=corpus.cleaning)
        prior = CovariatePrior.of([name], None, corpus, 3)
        return prior.features_of(new, None).matrix(len(prior.table)).toarray().tolist()

    for trained, given in ("%d/%m/%Y", "03/04/2021"), ("%m/%d/%Y", "04/03/2021"):
        assert features(trained, given) == features(trained, "2021-04-03")
        assert features(trained, given) == features("%Y-%m-%d", "2021-04-03")
    with pytest.raises(gt.InputError, match="Write such dates as 2021-03-04"):
        features("%Y-%m-%d", "03/04/2021")
