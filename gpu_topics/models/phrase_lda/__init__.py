"""LDA in which the words of a phrase share a topic: ToPMine (El-Kishky and others, 2014)."""
