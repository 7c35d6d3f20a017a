"""The window topic model, and the bigram topic model as its window of 1."""
