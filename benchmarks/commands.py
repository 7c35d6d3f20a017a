"""Every model and command, through the command line and through the library.

A child's peak memory includes its parent's, so this process imports no arrays.
"""

import shlex
import tempfile
from collections.abc import Collection, Iterator, Sequence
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
# The commands whose work differs most between the models.
OWN_WORK = "apply", "evaluate", "update", "pairs"


@dataclass(frozen=True)
class Job:
    name: str
    arguments: str  # of the command line
    call: str  # the same work in Python
    after: str  # the job whose file it reads


def model_commands(name: str) -> Iterator[tuple[str, str, str]]:
    """Each one's name, its arguments after the model's file, and the same work on `model`."""
    file = f"{name}.topics"
    writing = "{source} -o new.parquet --overwrite {where}"
    yield "apply", writing, "model.export('new.parquet', new=source, overwrite=True)"
    yield "topics", "", "model.topics()"
    yield "compare", file, f"model.compare(gt.load('{file}'))"
    yield "info", "", "model.info()"
    yield "docs", "--topic 0", "model.examples(0)"
    yield "shares", "--by {by}", "model.shares(by)"
    yield "effects", "--by {by}", "model.effects(by)"
    yield "wording", "-t 0 --by {by}", "model.wording(0, by)"
    yield "distinctive", "", "model.distinctive_words()"
    yield "plot", "-o p.pdf --overwrite", "model.plot().savefig('p.pdf')"
    yield "plot-by", "--by {by} -o p.pdf --overwrite", "model.plot(by=by).savefig('p.pdf')"
    yield "tree", "", "from gpu_topics.analysis.tree import topic_tree; topic_tree(model)"
    yield "similar", "--to {text}", "model.similar(text)"
    yield "label", "0 First", f"model.label(0, 'First'); model.save_labels('{file}')"
    for command, output in ("report", "report.html"), ("export", "documents.csv"):
        yield command, f"-o {output} --overwrite", f"model.{command}({output!r}, overwrite=True)"
    if name in ("bigram", "window"):
        yield "pairs", "", "model.pairs()"
    edits = [("merge", "0 1", "[0, 1]"), ("drop", "0", "0")]
    if is_sampled(name):
        yield "correlations", "", "model.correlations()"
        yield "evaluate", "{source} {where}", "model.evaluate(source)"
        edits += [("split", "0 {where}", "0"), ("update", "new.txt {where}", "Path('new.txt')")]
    for command, arguments, given in edits:
        call = f"model.{command}({given}).save('e.topics', overwrite=True)"
        yield command, f"{arguments} -o e.topics --overwrite", call


def is_sampled(name: str) -> bool:
    return any(option.name == "effort" for option in MODELS[name].options)


def jobs(models: Collection[str] = MODELS) -> Iterator[Job]:
    """Every command for these models, and for the others those that do `OWN_WORK`."""
    yield Job(
        "prepare",
        "prepare {source} -o c.corpus --overwrite --threads {threads}",
        "gt.Corpus.read(source, threads=where['threads']).save('c.corpus', overwrite=True)",
        after="",
    )
    for name in MODELS:
        sampled = is_sampled(name)
        yield Job(
            f"fit {name}",
            f"fit {{source}} --model {name} -k {{k}} -o {name}.topics --overwrite {{where}}"
            + " --effort {effort}" * sampled,
            f"gt.fit(source, k, {name!r}, output='{name}.topics', "
            f"overwrite=True, {'effort=effort, ' * sampled}**where)",
            after="",
        )
    for name in MODELS:
        for command, arguments, call in model_commands(name):
            if name in models or command in OWN_WORK:
                arguments = f"{command.split('-')[0]} {name}.topics {arguments}"
                call = f"model = gt.load('{name}.topics', **where); {call}"
                yield Job(f"{command} {name}", arguments, call, f"fit {name}")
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


def chosen_jobs(only: Sequence[str], models: Collection[str]) -> list[Job]:
    """Those with any of these words in their name, and those whose files they need."""
    chosen: list[Job] = []
    for job in reversed(list(jobs(models))):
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
    earlier: dict[str, Row] = {}
    for job, row in zip(chosen, rows, strict=True):
        earlier[job.name] = row
        fit = earlier.get(job.after if job.after.startswith("fit") else "fit lda")
        yield row | {
            f"{way}, share of a fit": fit and row[f"{way}, s"] / fit[f"{way}, s"]
            for way in ("Command line", "Library")
        }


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
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["lda"],
    type=click.Choice(MODELS),
    help=f"Time every command on this model. The others get {', '.join(OWN_WORK)}.",
)
@results_option
def main(
    corpora: list[Path],
    k: int,
    effort: str,
    device: str,
    threads: int,
    by: str,
    only: list[str],
    models: list[str],
    results: Path | None,
) -> None:
    """Time every model and command on CORPORA, with peak memory.

    The command line's time is of the whole process. The library's is of the call alone, once
    imported and compiled. `apply` and `evaluate` take the whole corpus as new text, and
    `update` a tenth of it. Each command is compared with its model's fit from the text.
    """
    results = results and results.resolve()
    chosen = [job for job in chosen_jobs(only, models) if by or "{by}" not in job.arguments]
    if not by:
        print("Comparisons of groups are left out, since no column was named with --by.\n")
    for corpus in corpora:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run_python("-c", NEW_TEXT_SCRIPT, corpus)
            rows = (measure(j, corpus, k, effort, device, threads, by) for j in chosen)
            print_table(recorded(beside_fits(chosen, rows), results, "commands"))
