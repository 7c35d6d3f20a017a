"""Files to rows, rows to tokens, and the rules that decide which words a model sees."""
