"""A model as one HTML file that needs no network."""
