"""The rule that picks a number of topics, and says why.

Perplexity alone tends to favour the largest k, and stability the smallest. So the rule takes the
best predictor among the k whose topics recur across seeds and stay coherent.
"""

from collections.abc import Iterable

import pandas as pd

# Each measure's format.
MEASURES = {"perplexity": ",.1f", "coherence": "z.3f", "diversity": ".2f", "stability": ".2f"}

STABLE = 0.5
STABILITY_SLACK = 0.05
COHERENCE_SLACK = 0.03
PERPLEXITY_SLACK = 0.01


def recommend(table: pd.DataFrame, baseline: float | None) -> tuple[int, str, list[str]]:
    """A k, the reason, and cautions. `table` has each k's mean measures, by rising k."""
    table = table.set_index("k")
    floor = min(STABLE, table.stability.max() - STABILITY_SLACK)
    stable = table[~(table.stability < floor)]
    sound = stable[stable.coherence >= stable.coherence.max() - COHERENCE_SLACK]
    if baseline is None:
        k = int(sound.coherence.idxmax())
        why = f"it has the highest coherence ({sound.coherence[k]:z.3f})"
        passed_over = table.index[table.coherence > table.coherence[k]]
    else:
        lowest = sound.perplexity.min()
        k = int(sound.index[sound.perplexity <= lowest * (1 + PERPLEXITY_SLACK)][0])
        if table.perplexity.min() * (1 + PERPLEXITY_SLACK) >= table.perplexity[k]:
            lowest = table.perplexity.min()  # no other k is clearly better, sound or not
        why = f"it has the lowest held-out perplexity ({lowest:,.1f})"
        if sound.perplexity[k] > lowest:
            why = (
                f"its held-out perplexity ({sound.perplexity[k]:,.1f}) is within "
                f"{PERPLEXITY_SLACK:.0%} of the lowest ({lowest:,.1f})"
            )
        passed_over = table.index[table.perplexity < lowest]
    faults = []
    if unstable := [other for other in passed_over if other not in stable.index]:
        faults.append(
            f"at k = {_listed(unstable)} the topics change with the seed "
            f"(stability {_listed(table.stability[unstable], 'stability')})"
        )
    if muddled := [other for other in passed_over if other in stable.index]:
        faults.append(
            f"at k = {_listed(muddled)} the topics are less coherent "
            f"({_listed(table.coherence[muddled], 'coherence')} "
            f"against {stable.coherence.max():z.3f})"
        )
    if faults:
        why += f" of those with sound topics. A better score comes at a cost: {'; '.join(faults)}"
    return k, f"Recommended k = {k}: {why}.", _cautions(table, k, baseline)


def _listed(values: Iterable[float], measure: str = "") -> str:
    return ", ".join(format(value, MEASURES.get(measure, "")) for value in values)


def _cautions(table: pd.DataFrame, k: int, baseline: float | None) -> list[str]:
    notes = []
    if baseline is not None and table.perplexity[k] >= baseline:
        notes.append(
            f"k = {k} predicts no better than word frequencies alone ({baseline:,.1f}), so the "
            "text may have too few documents or no topics to find."
        )
    if pd.isna(table.stability[k]):
        notes.append(
            "Stability played no part: it needs a sampled model, and several chains or seeds."
        )
    elif table.stability[k] < STABLE:
        notes.append(
            f"At k = {k}, fits with different seeds share only {table.stability[k]:.0%} of their "
            "top words. Rely only on topics that you find in several fits."
        )
    if k == table.index[-1]:
        notes.append(f"{k} is the largest k tried, so a larger one may be better.")
    elif k == table.index[0] and k > 2:
        notes.append(f"{k} is the smallest k tried, so a smaller one may be better.")
    return notes
