"""Measures of a model's quality: coherence and held-out perplexity."""
