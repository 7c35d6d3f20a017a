"""How the topics were made, in words that could go into a paper."""

from gpu_topics.evaluation.coherence import TOP_WORDS
from gpu_topics.kinds.sampled import SampledModel
from gpu_topics.model import Model
from gpu_topics.seeds.groups import described
from gpu_topics.text.stop_lists import NO_LANGUAGE
from gpu_topics.wording import counted

# A short name, and a description that may name the model's options.
_KINDS = {
    "lda": ("LDA", "latent Dirichlet allocation (LDA)"),
    "bigram": (
        "Bigram model",
        "a bigram topic model, in which a word depends on its topic and on the word before it "
        "({prior} prior)",
    ),
    "window": (
        "Window model",
        "a window topic model, in which a word depends on its topic and on one of the words "
        "before it (window of {window}, {prior} prior)",
    ),
    "phrase-lda": (
        "Phrase LDA",
        "phrase LDA, which joins words into significant phrases and gives each phrase one topic",
    ),
    "phrase-groups": (
        "Phrase groups",
        "phrase grouping, which puts each document into one group by its frequent word sequences "
        "({grouping} distance)",
    ),
}


def model_name(model: Model) -> str:
    return _KINDS[model.kind][0] if model.kind in _KINDS else model.kind


def method_paragraphs(model: Model) -> list[str]:
    facts = model.info()
    how = _KINDS[model.kind][1].format(**facts) if model.kind in _KINDS else model.kind
    fit = (
        f"{counted(model.k, 'topic')} {'was' if model.k == 1 else 'were'} fitted to "
        f"{counted(facts['documents'], 'document')} by {how}."
    )
    sampling = _sampling(model) if isinstance(model, SampledModel) else ""
    reading = (
        f"Coherence is the mean NPMI of a topic’s top {TOP_WORDS} words in whole documents, from "
        f"−1 to 1; its mean here is {facts['mean_coherence']:z.2f}. The slider ranks words by "
        "λ log p(word | topic) + (1 − λ) log lift. The map places topics by t-SNE on the overlap "
        "of their words, so nearness has meaning and the axes have none."
    )
    return [
        " ".join(filter(None, [fit, _cleaning(model), sampling, _seeding(model), *model.notes()])),
        reading,
    ]


def _cleaning(model: Model) -> str:
    cleaning, facts = model.cleaning, model.info()
    size = f"{counted(facts['tokens'], 'token')} of {counted(facts['vocabulary'], 'distinct word')}"
    removed = [] if cleaning.as_given else ["numbers", "single letters"]
    if cleaning.stop_words:
        language = "" if cleaning.language == NO_LANGUAGE else f" (list: {cleaning.language})"
        removed.insert(0, counted(len(cleaning.stop_words), "stop word") + language)
    if (cleaning.min_count or 1) > 1:
        removed.append(f"words used fewer than {cleaning.min_count:,} times")
    if (cleaning.min_documents or 1) > 1:
        removed.append(f"words in fewer than {cleaning.min_documents:,} documents")
    if cleaning.max_share < 1:
        removed.append(f"words in over {100 * cleaning.max_share:g}% of the documents")
    if not removed:
        return f"The input was taken as given: {size}."
    listed = " and ".join(filter(None, [", ".join(removed[:-1]), removed[-1]]))
    stemmed = "merged words that share a stem and " if cleaning.stem else ""
    return f"Cleaning {stemmed}removed {listed}, leaving {size}."


def _seeding(model: Model) -> str:
    if not (groups := described(model.record.seed_groups)):
        return ""
    how = "its starting documents"
    if isinstance(model, SampledModel):
        how = "its start, and each was added to its word prior as often as it occurs in the text"
    return f"Seed words steered some topics. A topic’s seeds chose {how}. They were {groups}."


def _sampling(model: SampledModel) -> str:
    options = model.record.options
    alpha = "learned" if options["alpha"] is None else "fixed"
    lag = "sweep" if options["lag"] == 1 else f"{options['lag']:,} sweeps"
    return (
        f"Gibbs sampling ran for {counted(options['sweeps'], 'sweep')} from seed {model.seed}. "
        f"Estimates average a sample every {lag} after a burn-in of "
        f"{options['burn_in']:,}. The topic prior α was {alpha} (mean {model.alpha.mean():.3g}), "
        f"and the word prior β was {model.beta:.3g}."
    )
