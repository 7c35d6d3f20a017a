"""A model as one HTML file that needs no network, and in `figures/` as pictures for a paper."""
