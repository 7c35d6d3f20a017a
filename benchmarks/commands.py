"""Every model and command, through the command line and through the library.

A child's peak memory includes its parent's, so this process imports no arrays.
"""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.processes import run_python
from benchmarks.tables import Row, corpus_name, print_table, recorded, results_option
from gpu_topics.defaults import EFFORTS
from gpu_topics.models.registry import MODELS

# The first call imports and compiles. The second is timed.
LIBRARY_SCRIPT = """
import time
from pathlib import Path
import gpu_topics as gt
source, k, where, by, text = Path({source!r}), {k}, {where!r}, {by!r}, {text!r}
for effort in "quick", {effort!r}:
    start = time.perf_counter()
    {call}
print(time.perf_counter() - start)
"""
# New text for `update`: a tenth of the documents, each with its words in the opposite order.
NEW_TEXT_SCRIPT = """
import sys, gpu_topics as gt
corpus = gt.Corpus.read(sys.argv[1])
with open("new.txt", "w", encoding="utf-8") as file:
    for text in corpus.texts(0, len(corpus) // 10 + 1):
        print(*text.split()[::-1], file=file)
"""


@dataclass(frozen=True)
class Job:
    name: str
    arguments: str  # of the command line
    call: str  # the same work in Python
    after: str = "fit lda"  # the job whose file it reads


def jobs() -> Iterator[Job]:
    yield Job(
        "prepare",
        "prepare {source} -o c.corpus --overwrite --threads {threads}",
        "gt.Corpus.read(source, threads=where['threads']).save('c.corpus', overwrite=True)",
        after="",
    )
    for name, kind in MODELS.items():
        sampled = any(option.name == "effort" for option in kind.options)
        yield Job(
            f"fit {name}",
            f"fit {{source}} --model {name} -k {{k}} -o {name}.topics --overwrite {{where}}"
            + " --effort {effort}" * sampled,
            f"gt.fit(source, k, {name!r}, output='{name}.topics', "
            f"overwrite=True, {'effort=effort, ' * sampled}**where)",
            after="",
        )
    for name in MODELS:
        model, after = f"gt.load('{name}.topics', **where)", f"fit {name}"
        arguments = f"apply {name}.topics {{source}} -o new.parquet --overwrite {{where}}"
        yield Job(f"apply {name}", arguments, f"{model}.documents(source)", after)
        if name != "phrase-groups":  # It gives words no probabilities.
            arguments = f"evaluate {name}.topics {{source}} {{where}}"
            yield Job(f"evaluate {name}", arguments, f"{model}.evaluate(source)", after)
    lda = "gt.load('lda.topics')"
    yield Job("topics", "topics lda.topics", f"{lda}.topics()")
    yield Job("compare", "compare lda.topics lda.topics", f"{lda}.compare({lda})")
    yield Job("info", "info lda.topics", f"{lda}.info()")
    yield Job("docs", "docs lda.topics --topic 0", f"{lda}.examples(0)")
    yield Job("shares", "shares lda.topics --by {by}", f"{lda}.shares(by)")
    yield Job("effects", "effects lda.topics --by {by}", f"{lda}.effects(by)")
    yield Job("wording", "wording lda.topics -t 0 --by {by}", f"{lda}.wording(0, by)")
    yield Job("distinctive", "distinctive lda.topics", f"{lda}.distinctive_words()")
    yield Job("correlations", "correlations lda.topics", f"{lda}.correlations()")
    yield Job("plot", "plot lda.topics -o p.pdf --overwrite", f"{lda}.plot().savefig('p.pdf')")
    yield Job(
        "tree", "tree lda.topics", f"from gpu_topics.analysis import tree; tree.topic_tree({lda})"
    )
    yield Job("similar", "similar lda.topics --to {text}", f"{lda}.similar(text)")
    for name, arguments, call in (
        ("merge", "0 1", "[0, 1]"),
        ("drop", "0", "0"),
        ("split", "0 {where}", "0"),
        ("update", "new.txt {where}", "Path('new.txt')"),
    ):
        call = f"gt.load('lda.topics', **where).{name}({call}).save('e.topics', overwrite=True)"
        yield Job(name, f"{name} lda.topics {arguments} -o e.topics --overwrite", call)
    yield Job(
        "label",
        "label lda.topics 0 First",
        f"model = {lda}; model.label(0, 'First'); model.save_labels('lda.topics')",
    )
    for name, file in ("report", "report.html"), ("export", "documents.csv"):
        call = f"{lda}.{name}({file!r}, overwrite=True)"
        yield Job(name, f"{name} lda.topics -o {file} --overwrite", call)
    yield Job("pairs", "pairs window.topics", "gt.load('window.topics').pairs()", "fit window")
    yield Job(
        "phrases",
        "phrases c.corpus {where}",
        "gt.mine_phrases(gt.Corpus.load('c.corpus'), **where).table()",
        after="prepare",
    )
    yield Job(
        "choose-k",
        "choose-k c.corpus -k {k},{more_k} --effort {effort} {where}",
        "gt.choose_k(gt.Corpus.load('c.corpus'), [k, 2 * k], effort=effort, **where)",
        after="prepare",
    )
    yield Job(
        "demo",
        "demo -k {k} --overwrite {where}",
        "from gpu_topics.demo import demo_corpus; "
        "gt.fit(demo_corpus(), k, **where).report('demo.html', overwrite=True)",
        after="",
    )


def chosen_jobs(only: Sequence[str]) -> list[Job]:
    """Those with any of these words in their name, and those whose files they need."""
    chosen: list[Job] = []
    for job in reversed(list(jobs())):
        needed = any(later.after == job.name for later in chosen)
        if needed or not only or set(only) & set(job.name.split()):
            chosen.insert(0, job)
    return chosen


def measure(job: Job, source: Path, k: int, effort: str, device: str, threads: int, by: str) -> Row:
    settings = {"k": k, "more_k": 2 * k, "effort": effort, "threads": threads}
    where = {"device": device, "threads": threads}
    text = " ".join(Path("new.txt").read_text("utf-8").split()[:50])
    script = LIBRARY_SCRIPT.format(
        source=str(source), where=where, by=by, text=text, call=job.call, **settings
    )
    arguments = job.arguments.format(
        source=shlex.quote(str(source)),
        where=f"--device {shlex.quote(device)} --threads {threads}",
        by=shlex.quote(by),
        text=shlex.quote(text),
        **settings,
    )
    library = run_python("-c", script)
    command = run_python("-m", "gpu_topics", *shlex.split(arguments))
    return {
        "Corpus": corpus_name(source),
        "k": k,
        "Effort": effort,
        "Device": device,
        "Job": job.name,
        "Command line, s": command.seconds,
        "Command line, MB": command.peak_bytes / 1e6,
        "Library, s": float(library.output.split()[-1]),
        "Library, MB": library.peak_bytes / 1e6,
    }


def beside_fits(chosen: Sequence[Job], rows: Iterator[Row]) -> Iterator[Row]:
    seconds: dict[str, float] = {}
    for job, row in zip(chosen, rows, strict=True):
        seconds[job.name] = row["Command line, s"]
        fit = seconds.get(job.after if job.after.startswith("fit") else "fit lda")
        yield row | {"Share of a fit": fit and seconds[job.name] / fit}


_WORDS = sorted({word for job in jobs() for word in job.name.split()})


@click.command(context_settings={"show_default": True})
@click.argument(
    "corpora", nargs=-1, required=True, type=click.Path(True, resolve_path=True, path_type=Path)
)
@click.option("-k", default=20)
@click.option("--effort", default="quick", type=click.Choice(EFFORTS))
@click.option("--device", default="cpu")
@click.option("--threads", default=2)
@click.option("--by", default="", help="A column of the corpora, to compare its groups.")
@click.option("--only", multiple=True, type=click.Choice(_WORDS), help="A command or a model.")
@results_option
def main(
    corpora: list[Path],
    k: int,
    effort: str,
    device: str,
    threads: int,
    by: str,
    only: list[str],
    results: Path | None,
) -> None:
    """Time every model and command on CORPORA, with peak memory.

    The command line's time is of the whole process. The library's is of the call alone, once
    imported and compiled. `apply` and `evaluate` take the whole corpus as new text, and
    `update` a tenth of it. Each command is compared with its model's fit from the text.
    """
    results = results and results.resolve()
    chosen = [job for job in chosen_jobs(only) if by or "{by}" not in job.arguments]
    if not by:
        print("Comparisons of groups are left out, since no column was named with --by.\n")
    for corpus in corpora:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run_python("-c", NEW_TEXT_SCRIPT, corpus)
            rows = (measure(j, corpus, k, effort, device, threads, by) for j in chosen)
            print_table(recorded(beside_fits(chosen, rows), results, "commands"))
