"""Short texts whose words say little about their theme, and vectors that say much."""

import numpy as np
import pandas as pd

THEMES = "sea", "farm", "song", "bank"


def planted(count, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(len(THEMES), size=count)
    own = random.random((count, 6)) < 0.3
    stems = np.where(own, np.array(THEMES)[labels, None], "any")
    endings = random.choice(list("bcdfghjklmnp"), (count, 6))
    texts = [" ".join(row) for row in np.char.add(np.char.add(stems, "x"), endings)]
    vectors = np.eye(16)[labels] + 0.15 * random.normal(size=(count, 16))
    return pd.DataFrame({"text": texts, "theme": np.array(THEMES)[labels]}), vectors


def purity(shares, themes):
    """The share of rows in their theme's commonest topic; 0 if two themes have the same one."""
    table = pd.crosstab(np.asarray(themes), shares.argmax(axis=1)).to_numpy()
    return table.max(axis=1).sum() / table.sum() * (len(set(table.argmax(axis=1))) == len(table))
