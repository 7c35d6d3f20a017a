"""Measurements of speed, quality and memory. Run each as `python -m benchmarks.NAME --help`."""
