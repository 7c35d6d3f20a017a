"""A small table of stories on three themes, for tests of the library and the command line."""

import csv

import numpy as np

from gpu_topics.models.registry import MODELS

THEMES = {
    "sea": ["whale", "harbour", "anchor", "tide", "sailor", "reef", "wave", "ship"],
    "kitchen": ["flour", "oven", "butter", "dough", "sugar", "pan", "yeast", "salt"],
    "music": ["violin", "chord", "melody", "drum", "tempo", "choir", "piano", "song"],
}
# Rows 3 and 4 have no word to fit.
BLANK_ROWS = {3: "", 4: "the of and"}


def stories(count=60, seed=0):
    rng = np.random.default_rng(seed)
    rows = []
    for row in range(count):
        theme = str(rng.choice(list(THEMES), p=[0.5, 0.3, 0.2]))
        text = "The " + " and the ".join(rng.choice(THEMES[theme], 20)) + "."
        rows.append({"id": f"{row:05}", "desk": f"desk-{theme}", "body": BLANK_ROWS.get(row, text)})
    return rows


def write_stories(path, count=60, seed=0):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["id", "desk", "body"])
        writer.writeheader()
        writer.writerows(stories(count, seed))
    return path


def quick_options(kind):
    """Keywords of `fit` with which any kind of model finds the themes in a moment."""
    sampled = any(option.name == "sweeps" for option in MODELS[kind].options)
    return {"device": "cpu", "threads": 1} | ({"sweeps": 60} if sampled else {})
