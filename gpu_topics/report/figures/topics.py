"""Figures of the topics themselves: their top words, and their tree."""

import math

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from gpu_topics.analysis.tree import ALIKE, topic_tree
from gpu_topics.errors import InputError
from gpu_topics.models.base import Model
from gpu_topics.report.branches import MOST_LEAVES, READING, branches
from gpu_topics.report.figures.sheet import COLOURS, GREY, ROW, WIDTH, Sheet, bars, fitted, percents


def draw_words(sheet: Sheet, model: Model, topics: list[int], n: int) -> None:
    estimate, labels, shares = model.estimate, model.labels, model.estimate.shares
    words, weights = estimate.top_words(n), estimate.top_probabilities(n)
    count = max(1, *(len(words[topic]) for topic in topics))
    columns = math.ceil(len(topics) / math.ceil(len(topics) / 5))
    rows = -(-len(topics) // columns)
    titled = any(labels[topic] for topic in topics)
    sheet.begin("words", rows * (0.8 * ROW * (count + titled) + 0.5), min(WIDTH, 2.2 * columns))
    letters = int(15 * sheet.get_figwidth() / columns)
    for axes, topic in zip(sheet.panels([""] * len(topics), columns), topics, strict=True):
        label = f"{fitted(labels[topic], letters)}\n" * titled
        axes.set_title(f"{label}Topic {topic} ({shares[topic]:.1%})", y=1)
        lying = bars(np.arange(len(words[topic])), 0.86, 0, weights[topic])[..., ::-1]
        axes.add_collection(PolyCollection(list(lying), facecolors="#bfdcef"), autolim=False)
        place = axes.get_yaxis_transform()
        for row, word in enumerate(words[topic]):
            text = fitted(model.vocabulary[word], letters + 2)
            axes.text(
                0.02, row, text, transform=place, size=7, va="center_baseline", in_layout=False
            )
        longest = max(weights[topic], default=0.01)
        axes.set(xlim=(0, 1.05 * longest), ylim=(count - 0.4, -0.6), yticks=[])
        axes.yaxis.set_visible(False)
        axes.spines.left.set_visible(False)
        axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(percents())
    sheet.caption.append(
        "A bar is a word’s share of its topic. The topic’s share of all words is in brackets."
    )


def draw_tree(sheet: Sheet, model: Model, names: list[str]) -> None:
    if not 1 < model.k <= MOST_LEAVES:
        raise InputError(
            f"A figure of the tree needs 2 to {MOST_LEAVES:,} topics, and this model has "
            f"{model.k:,}. The tree command prints it."
        )
    tree = topic_tree(model)
    found = branches(tree)
    sheet.begin("tree", 0.9 * ROW * model.k + 0.6)
    axes = sheet.whole_panel(xlabel="Similarity")
    lines = [
        [(b.ends[0], b.places[0]), *((b.similarity, y) for y in b.places), (b.ends[1], b.places[1])]
        for b in found
    ]
    colours = [COLOURS[1] if branch.merged else "#555b66" for branch in found]
    widths = [1.6 if branch.merged else 0.8 for branch in found]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths))
    axes.axvline(ALIKE, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
    axes.set(xlim=(min(found[-1].similarity, ALIKE) - 0.03, 1), ylim=(model.k - 0.4, -0.6))
    axes.set_yticks(range(model.k), [fitted(names[topic], 50) for topic in tree.order])
    axes.tick_params(axis="y", length=0, left=False, labelleft=False, labelright=True)
    axes.spines.left.set_visible(False)
    sheet.caption.append(READING)
