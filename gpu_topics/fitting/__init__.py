"""Fitting a model, from the start or from a checkpoint."""
