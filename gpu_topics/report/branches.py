"""Where the lines of the tree of topics lie, for the page and for the figure."""

from dataclasses import asdict, dataclass
from typing import Any

from gpu_topics.analysis.tree import ALIKE, MEASURE, TopicTree, topic_tree
from gpu_topics.models.base import Model

MOST_LEAVES = 1000
READING = f"{MEASURE} Orange branches, at {ALIKE} or more, are suggested merges."


@dataclass(frozen=True)
class Branch:
    """Joins an upper and a lower part. Places count rows, with a topic on each whole number."""

    similarity: float
    merged: bool  # it is within a suggested merge
    places: list[float]
    ends: list[float]  # the similarity at which each part's line begins
    rows: list[tuple[int, int]]  # the range of each part's rows


def branches(tree: TopicTree) -> list[Branch]:
    parts = {topic: (float(row), 1.0, (row, row + 1)) for row, topic in enumerate(tree.order)}
    found = []
    for node, (left, right, distance, _) in enumerate(tree.linkage.tolist(), len(tree.order)):
        both = sorted([parts.pop(int(left)), parts.pop(int(right))])
        places, ends, rows = map(list, zip(*both, strict=True))
        found.append(Branch(round(1 - distance, 4), 1 - distance >= ALIKE, places, ends, rows))
        parts[node] = sum(places) / 2, found[-1].similarity, (rows[0][0], rows[1][1])
    return found


def tree_data(model: Model) -> dict[str, Any] | None:
    if not 1 < model.k <= MOST_LEAVES:
        return None
    tree = topic_tree(model)
    return {
        "order": tree.order,
        "branches": list(map(asdict, branches(tree))),
        "merges": [
            {"topics": m.topics, "similarity": f"{m.similarity:.2f}", "words": m.shared_words}
            for m in tree.merges
        ],
        "alike": ALIKE,
        "note": READING,
    }
