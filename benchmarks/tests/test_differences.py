"""The benchmark of differences scores what it says it does."""

import numpy as np
import pytest

from benchmarks import differences
from benchmarks.differences import DIFFERENCE


def test_estimates_of_half_the_size_are_scored_as_such():
    half = DIFFERENCE / 2
    row = differences.scored(np.array([[half, half - 0.03, half + 0.03]] * 2))
    figures = [row[name] for name in ("size", "covered, differing", "covered, equal", "width")]
    assert figures == pytest.approx([0.5, 0.5, 1, 0.06])


def test_fitted_topics_are_paired_with_the_planted_ones(monkeypatch):
    monkeypatch.setitem(differences.DOCUMENTS, 30, 1000)
    found = differences.ours(differences.planted("distinct", 30, 0), 1, effort="quick")
    assert found["effects"][0] == pytest.approx(DIFFERENCE, abs=0.045)
    assert found["shares"][0] == pytest.approx(differences.MEANS, abs=0.04)
