"""The defaults that users see, for the library and the command's help. It imports nothing."""

MODEL = "lda"
SEED = 0
DEVICE = "auto"
CHECKPOINT_SECONDS = 60
SHOWN = 10  # words, pairs or documents for each topic
LEAST_DOCUMENTS = 3  # that hold a phrase or word pair, for a model file to hold it too

EFFORT = "normal"
EFFORTS = ("quick", "normal", "thorough")
SWEEPS = 1000  # of a chain that has no search before it
ALPHA = 0.1  # at the start, if it is learned
BETAS = (0.01, 0.1)  # the least and the most that LDA's is chosen from
SHORT_TEXTS = ("auto", "yes", "no")

WINDOW = 10
PRIORS = ("backoff", "flat")  # of choices, the first is the default
BACKOFF_BETA = 0.05  # chosen on validation text; at 0.3 a few topics take most tokens

MIN_COUNT = 10  # of a phrase that `mine_phrases` lists
PHRASE_COUNT = 5  # of a phrase that a model uses, unless the corpus is small
MAX_LENGTH = 12
SIGNIFICANCE = 4.0
GROUPINGS = ("cosine", "hamming")
SIMILAR_BY = ("shares", "embeddings")

COMPARED_K = (10, 20, 40)
COMPARED_SEEDS = 3
HELD_OUT = 0.1
EXPORTED_WORDS = {"topics": 20, "words": 100}
DATE_ORDERS = ("dmy", "mdy", "ymd", "my", "ym")
