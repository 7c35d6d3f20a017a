"""A prior for each document from the clusters that its nearest neighbours are in."""
