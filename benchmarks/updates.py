"""What `update` costs and gives, and whether poorly fitting text is noticed.

The corpora are JSON Lines files with `id` and `text`, and `label` for `subjects`.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import gpu_topics as gt
from benchmarks.cases import Case, case_command, describe_numba
from benchmarks.tables import Row

OLD_SHARE, OTHERS = 0.6, 3  # the new rows have this many on old subjects for each on the new one
TEST_ROWS, GROWTH = 2000, 1.1


def shuffled(path: Path) -> pd.DataFrame:
    rows = pd.read_json(path, lines=True, dtype=False).drop_duplicates("text")
    rows = rows[[name for name in ("id", "text", "label") if name in rows]]
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


def kept_words(before: gt.Model, after: gt.Model) -> float:
    pairs = zip(before.topics().words, after.topics().words, strict=False)
    return float(np.mean([len(set(old) & set(new)) / len(old) for old, new in pairs]))


def subject_split(rows: pd.DataFrame, label: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Old rows without this label; and new ones that have it, mixed among others."""
    own, others = rows[rows.label == label], rows[rows.label != label]
    old = int(OLD_SHARE * len(others))
    return others[:old], pd.concat([own, others[old:][: OTHERS * len(own)]]).sort_index()


def best_new_topic(model: gt.Model, old_k: int, is_own: Any) -> Row:
    """By the new rows' largest topics. It is found if it is the subject's chief topic, and pure."""
    largest = np.nan_to_num(model.doc_topic[-len(is_own) :]).argmax(axis=1)
    topics = np.arange(old_k, model.k)
    hits = np.bincount(largest[is_own], minlength=model.k)
    precision = hits / np.bincount(largest, minlength=model.k).clip(1)
    best = topics[np.argmax(hits[topics] * precision[topics])]
    return {
        "Precision": float(precision[best]),
        "Recall": float(hits[best] / is_own.sum()),
        "Found": bool(precision[best] > 0.5 and hits.argmax() == best),
        "Words": " ".join(model.topics(5).words[best]),
    }


@case_command([30], describe_numba)
@click.option("--new-topics", "counts", multiple=True, default=[1, 3], help="Topics to add.")
@click.option("--label", "labels", multiple=True, help="Hold out only these.")
def subjects(case: Case, counts: list[int], labels: list[str]) -> Iterator[Row]:
    """Hold out each label in turn, then update with it mixed among other new rows."""
    rows = shuffled(case.path).astype({"label": str})
    for label in labels or sorted(set(rows.label)):
        old, new = subject_split(rows, label)
        model = gt.fit(old, case.k, device="cpu", threads=case.threads)
        is_own = (new.label == label).to_numpy()
        parts = {"others": new[~is_own], "mixed": new, "alone": new[is_own]}
        fits = {f"Alarm, {name}": model.evaluate(part).fit for name, part in parts.items()}
        for count in counts:
            updated = model.update(new, count)
            yield {
                "Held out": label,
                "New topics": count,
                **best_new_topic(updated, model.k, is_own),
                "Top words kept": kept_words(model, updated),
                **{name: fit and fit.is_worse for name, fit in fits.items()},
            }


def perplexities(test: pd.DataFrame, *models: gt.Model) -> list[float]:
    """Of the words that all the models know."""
    known = sorted(set.intersection(*(set(model.vocabulary) for model in models)))
    documents = models[0].new_text(test).corpus.documents(known)
    rows = np.split(np.array(known)[documents.words], documents.offsets[1:-1])
    return [model.perplexity([row.tolist() for row in rows]) for model in models]


@case_command([50], describe_numba)
@click.option("--steps", default=1, help="Updates in a row, each with 10% more rows.")
def growth(case: Case, steps: int) -> Iterator[Row]:
    """Add 10% more rows, and compare the time and the perplexity with those of a refit."""
    rows = shuffled(case.path)
    test, rows = rows[: min(TEST_ROWS, len(rows) // 5)], rows[min(TEST_ROWS, len(rows) // 5) :]
    ends = [round(len(rows) / GROWTH**step) for step in range(steps, -1, -1)]
    device: dict[str, Any] = {"device": "cpu", "threads": case.threads}
    first = model = gt.fit(rows[: ends[0]], case.k, **device)
    with tempfile.TemporaryDirectory() as folder:
        for start, end in zip(ends, ends[1:], strict=False):
            started = time.perf_counter()
            model = model.update(rows[start:end])
            seconds = [time.perf_counter() - started]
        model.save(Path(folder, "updated.topics"))
        seconds.append(time.perf_counter() - started)
        limits = {name: getattr(first.cleaning, name) for name in ("min_count", "min_documents")}
        started = time.perf_counter()
        refit = gt.fit(rows, case.k, **limits, **device)
        refit_seconds = [time.perf_counter() - started]
        refit.save(Path(folder, "refit.topics"))
        refit_seconds.append(time.perf_counter() - started)
    ours, theirs = perplexities(test, model, refit)
    yield {
        "Updates": steps,
        "Last update s": seconds[0],
        "Refit s": refit_seconds[0],
        "Ratio": seconds[0] / refit_seconds[0],
        "Ratio, with saving": seconds[1] / refit_seconds[1],
        "Perplexity": ours,
        "Refit's": theirs,
        "Gap": f"{ours / theirs - 1:+.1%}",
        "Top words kept": kept_words(first, model),
    }


main = click.Group(commands=[subjects, growth], help=__doc__)
