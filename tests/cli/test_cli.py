import contextlib
import json
import subprocess
import sys

import pytest

import gpu_topics as gt
from gpu_topics.cli.printing import wrapped
from gpu_topics.demo import docstrings
from tests.commands import run
from tests.themes import THEMES, write_stories

FIT = "fit stories.csv --text body --id id -k 3 --sweeps 100 --device cpu"


@pytest.fixture(autouse=True)
def study(tmp_path):
    write_stories(tmp_path / "stories.csv")
    with contextlib.chdir(tmp_path):
        yield tmp_path


@pytest.fixture
def fit_result():
    return run(f"{FIT} -o m.topics")


def test_fit_prints_topics_and_tells_the_rest_on_standard_error(fit_result):
    heading, *rows = fit_result.stdout.splitlines()
    assert heading.split() == ["topic", "share", "NPMI", "words"]
    rows = [row for row in rows if row.split()[0] != "phrases"]
    assert sorted(sorted(row.split()[3:11]) for row in rows) == sorted(map(sorted, THEMES.values()))
    for told in ("Read 60 rows", "Device: ", "Sweep 100/100", "m.topics", "Mean coherence"):
        assert told in fit_result.stderr
    assert run("topics m.topics").stdout == fit_result.stdout


def test_the_command_and_the_library_agree(fit_result, study):
    model = gt.fit(gt.Corpus.read("stories.csv"), k=3, sweeps=100, device="cpu")
    assert json.loads(run("topics m.topics -n 4 --json").stdout) == model.topic_records(4)
    held_out = write_stories(study / "new.csv", seed=1)
    score = json.loads(run("evaluate m.topics new.csv --text body --device cpu --json").stdout)
    assert score["perplexity"] == model.perplexity(held_out)
    assert score["coverage"] == 1
    assert f"{score['unigram_perplexity']:.1f}" in run("evaluate m.topics new.csv").stdout


def test_options_reach_the_model(study):
    (study / "mine.txt").write_text("Oven\r\nflour\r\n", encoding="utf-8-sig")
    run(f"{FIT} --alpha 0.5,0.5,0.5 --beta 0.1 --burn-in 20 --lag 5 --seed 9 -q --json")
    info = json.loads(run("info stories.topics --json").stdout)
    expected = {"alpha": [0.5] * 3, "beta": 0.1, "burn_in": 20, "lag": 5, "seed": 9, "topics": 3}
    assert {name: info[name] for name in expected} == expected
    run(f"{FIT} -o c.topics --stop-words whale,tide --stop-words mine.txt --keep-words the")
    changed = set(gt.load("c.topics").vocabulary) ^ set(gt.load("stories.topics").vocabulary)
    assert changed == {"whale", "tide", "oven", "flour", "the"}


def test_info_describes_a_model_or_the_devices(fit_result):
    assert ["documents", "60"] in [line.split() for line in run("info m.topics").stdout.split("\n")]
    assert run("info").stdout.startswith("cpu")
    assert json.loads(run("info --json").stdout)[0]["available"]


def test_a_model_sent_without_its_corpus_still_works(fit_result):
    gt.load("m.topics").corpus_path.unlink()
    assert run("topics m.topics").stdout == fit_result.stdout
    assert "perplexity" in run("evaluate m.topics stories.csv").stdout
    assert "corpus file is missing" in run("info m.topics").stderr


def test_an_existing_model_is_replaced_only_when_asked(fit_result, study):
    before = (study / "m.topics").read_bytes()
    refusal = run(f"{FIT} -k 2 -o m.topics", status=1)
    assert "--overwrite" in refusal.stderr
    assert "Read" not in refusal.stderr
    assert (study / "m.topics").read_bytes() == before
    run(f"{FIT} -k 2 -o m.topics --overwrite")
    assert gt.load("m.topics").k == 2


def test_the_model_is_saved_before_results_are_printed(monkeypatch):
    def broken(lines):
        raise OSError("no room for the output")

    monkeypatch.setattr("gpu_topics.cli.topics.print_lines", broken)
    run(f"{FIT} -o m.topics", status=1)
    assert len(gt.load("m.topics").documents()) == 60


@pytest.mark.parametrize(
    ("command", "status", "named"),
    [
        ("fit absent.csv -k 3", 1, "absent.csv"),
        ("fit absent.csv -k 0", 1, "k must"),
        ("fit absent.csv -k 3 -o nowhere/m.topics", 1, "nowhere"),
        ("fit absent.csv -k 3 --alpha some", 2, "not a number"),
        ("fit absent.csv -k 3 --device cuda:99", 1, "cuda:99"),
        ("fit stories.csv -k 3 -o stories.csv --overwrite", 1, "not a model file"),
        ("fit stories.csv -k 3 --text prose", 1, '"body"'),
        ("fit stories.csv -k 3 --stop-words absent.txt", 1, "no file"),
        ("fit stories.csv -k 3 --min-count 9999", 1, "--min-count"),
        ("topics stories.csv", 1, "not a gpu-topics model"),
        ("info absent.topics", 1, "absent.topics"),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_no_file(study, command, status, named):
    result = run(command, status)
    assert result.stdout == ""
    assert result.stderr.count("Error:") == 1
    assert named in result.stderr
    assert [path.name for path in study.iterdir()] == ["stories.csv"]


def test_words_cannot_command_the_terminal():
    gt.fit([["\x1b[2Jclear", "two\nlines", "می\u200cروم"]], k=1, sweeps=2, output="m.topics")
    _, row = run("topics m.topics").stdout.splitlines()
    assert set(row.split()[3:]) == {r"\x1b[2Jclear", r"two\nlines", "می\u200cروم"}


def test_a_terminal_gets_whole_terms_under_each_other(monkeypatch):
    monkeypatch.setenv("COLUMNS", "61")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    first, second = wrapped("1  ", ["supreme court"] * 5, ", ")
    assert first == "1  " + "supreme court, " * 2 + "supreme court,"
    assert second == "   supreme court, supreme court"


@pytest.mark.parametrize(
    ("command", "heavy"),
    [
        ("fit --help", {"numpy", "pyarrow"}),
        ("topics m.topics", {"numba", "pandas", "cupy"}),
        ("info m.topics", {"numba", "pandas", "cupy"}),
        ("export m.topics -o quick.csv --overwrite", {"numba", "pandas"}),
        ("plot m.topics -o quick.svg --overwrite", {"numba", "pandas", "scipy"}),
    ],
)
def test_quick_commands_import_nothing_heavy(fit_result, command, heavy):
    program = [sys.executable, "-X", "importtime", "-m", "gpu_topics", *command.split()]
    log = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not heavy & imported


def test_the_demo_reads_docstrings_without_running_them(study):
    sentence = "A sentence that is long enough to be kept"
    (study / "test").mkdir()
    (study / "test" / "skipped.py").write_text(f'"{sentence} elsewhere"')
    (study / "broken.py").write_text("def (")
    (study / "module.py").write_text(
        f'"{sentence}"\nraise SystemExit\nclass A:\n  "Short."\n  def f(self): "{sentence} too"\n'
        f'def g(): "{sentence}"'
    )
    assert docstrings(study) == {"module.py:0": sentence, "module.py:5": f"{sentence} too"}


@pytest.mark.parametrize("command", ["choose-k s.csv -k ten", "fit s.csv -k 3 --alpha ten"])
def test_a_bad_list_of_numbers_is_explained(command):
    assert "numbers joined by commas" in run(command, 2).stderr
