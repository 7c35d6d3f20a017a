"""Groups of documents that share their longest frequent sequences. Nothing is sampled."""
