"""Measurements of speed, quality and memory: `python -m benchmarks --help`."""
