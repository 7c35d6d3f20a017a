"""One module for each kind of input file. `gpu_topics.text.readers` chooses among them."""
