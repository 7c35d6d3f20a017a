"""Seed words: the user's own words for some of the topics."""
