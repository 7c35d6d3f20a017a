"""The CPU back end, and the Numba twins of the files in `kernels/`."""
