"""How the topics were made, in words that could go into a paper."""

from gpu_topics.evaluation.coherence import TOP_WORDS
from gpu_topics.messages import counted
from gpu_topics.models.base import Model
from gpu_topics.seed_words.groups import described
from gpu_topics.text.stop_lists import NO_LANGUAGE


def method_paragraphs(model: Model) -> list[str]:
    facts = model.info()
    fit = (
        f"{counted(model.k, 'topic')} {'was' if model.k == 1 else 'were'} fitted to "
        f"{counted(model.estimate.documents, 'document')} by {model.method.format(**facts)}."
    )
    reading = (
        f"Coherence is the mean NPMI of a topic’s top {TOP_WORDS} words in whole documents, from "
        f"−1 to 1; its mean here is {facts['mean_coherence']:z.2f}. The slider ranks words by "
        "λ log p(word | topic) + (1 − λ) log lift. The map places topics by t-SNE on the overlap "
        "of their words, so nearness has meaning and the axes have none."
    )
    sentences = [fit, _cleaning(model), *model.fit_sentences(), *_seeding(model), *model.notes()]
    return [" ".join(sentences), reading]


def _cleaning(model: Model) -> str:
    cleaning, facts = model.cleaning, model.info()
    size = f"{counted(facts['tokens'], 'token')} of {counted(facts['vocabulary'], 'distinct word')}"
    removed = [] if cleaning.as_given else ["numbers", "single letters"]
    if cleaning.stop_words:
        language = "" if cleaning.language == NO_LANGUAGE else f" (list: {cleaning.language})"
        removed.insert(0, counted(len(cleaning.stop_words), "stop word") + language)
    if cleaning.stop_phrases:
        removed.append(counted(len(cleaning.stop_phrases), "stop phrase"))
    if not cleaning.keep_repeats:
        removed.append("all but the first of each repeated passage or document")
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


def _seeding(model: Model) -> list[str]:
    groups = described(model.record.seed_groups)
    how = f"A topic’s seeds chose {model.seeding}."
    return ["Seed words steered some topics.", how, f"They were {groups}."] if groups else []
