"""Gibbs samplers: one engine, the parts that models share, and a few files for each model."""
