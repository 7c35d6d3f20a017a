"""How the topics were made, in words that could go into a paper."""

from importlib.metadata import version

from gpu_topics.analysis.shares import METHOD
from gpu_topics.evaluation.coherence import TOP_WORDS
from gpu_topics.messages import counted, listed
from gpu_topics.models.base import Model
from gpu_topics.report.topics import listed_stop_words
from gpu_topics.seed_words.groups import described


def method_paragraphs(model: Model, with_shares: bool = False) -> list[str]:
    facts, (k, documents) = model.info(), model.fitted_as
    fit = (
        f"{counted(k, 'topic')} {'was' if k == 1 else 'were'} fitted to "
        f"{counted(documents, 'document')} by {model.method.format(**facts)}."
    )
    software = f"The analysis used the gpu-topics software, version {version('gpu-topics')}."
    sentences = [_cleaning(model), *_unused(model), fit, *_seeding(model), *model.fit_sentences()]
    coherence = (
        f"Coherence is the mean NPMI of a topic’s top {TOP_WORDS} words in whole documents, from "
        f"−1 to 1; its mean here is {facts['mean_coherence']:z.2f}."
    )
    return [" ".join(sentences), " ".join([coherence, *[METHOD] * with_shares, software])]


def _unused(model: Model) -> list[str]:
    rows = model.record.document_count
    if not (unused := rows - model.estimate.documents):
        return []
    was = "was" if unused == 1 else "were"
    return [f"Of {rows:,} input rows, {unused:,} {was} left out or had no word to fit."]


def _cleaning(model: Model) -> str:
    cleaning, facts = model.cleaning, model.info()
    size = f"{counted(facts['tokens'], 'token')} of {counted(facts['vocabulary'], 'distinct word')}"
    if model.fitted_as[1] != model.estimate.documents:
        size += ", those of later updates included"
    removed = []
    if standard := len(listed_stop_words(model)):
        removed.append(f"{counted(standard, 'stop word')} (list: {cleaning.language})")
    if added := len(set(cleaning.stop_words)) - standard:
        removed.append(counted(added, "added stop word"))
    if not cleaning.as_given:
        removed += ["numbers", "single letters"]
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
    stemmed = "merged words that share a stem and " if cleaning.stem else ""
    return f"Cleaning {stemmed}removed {listed(removed)}, leaving {size}."


def _seeding(model: Model) -> list[str]:
    groups = described(model.record.seed_groups)
    how = f"A topic’s seeds chose {model.seeding}."
    return ["Seed words steered some topics.", how, f"They were {groups}."] if groups else []
