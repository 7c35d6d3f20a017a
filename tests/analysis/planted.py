"""Short documents on planted topics, whose shares depend on known metadata."""

from functools import cache

import numpy as np
import pandas as pd

import gpu_topics as gt

WORDS = np.array([f"w{first}{second}" for first in "abcdefghijkl" for second in "abcdefghij"])
PHI = np.random.default_rng(100).dirichlet(np.full(len(WORDS), 0.1), 4)
BASE, DIFFERENCE = np.array([0.35, 0.15, 0.3, 0.2]), np.array([-0.2, 0.2, 0, 0])
CLEANING = {"language": "none", "max_share": 1, "keep_repeats": True}


def documents(count=3000, seed=0):
    """Party b is smaller, later and wordier. Its difference from party a is DIFFERENCE."""
    random = np.random.default_rng(seed)
    speaker = random.integers(40, size=count)
    party = speaker < 12
    theta = np.array([random.dirichlet(2 * (BASE + own * DIFFERENCE)) for own in party])
    counts = random.multinomial(8 + 6 * party, theta @ PHI)
    day = random.integers(700, size=count) + 300 * party
    return pd.DataFrame(
        {
            "text": [" ".join(random.permutation(WORDS.repeat(row))) for row in counts],
            "party": np.where(party, "b", "a"),
            "speaker": [f"s{number:02}" for number in speaker],
            "day": day,
            "date": (np.datetime64("2020-01-01") + day).astype(str),
        }
    )


@cache
def fitted():
    """The documents, their model, and the model's number for each planted topic."""
    frame = documents()
    model = gt.fit(frame, 4, text="text", device="cpu", threads=1, **CLEANING)
    phi = pd.DataFrame(PHI, columns=WORDS)[list(model.vocabulary)].to_numpy()
    return frame, model, (np.sqrt(phi) @ np.sqrt(model.topic_word).T).argmax(axis=1)


def by_group(table, column):
    """A row for each group and a column for each topic."""
    return table[column].to_numpy().reshape(-1, table.topic.nunique())
