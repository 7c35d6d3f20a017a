"""Tells the columns that describe groups from those that may identify people.

No rule can tell "Victoria" the state from Victoria the patient, so a value that could be a name
passes only under a heading that says what else it is.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

FEWEST_DOCUMENTS = 5  # in a group, as in the usual rule for published statistics
_LEAST_COVERED = 0.8

_LIFE_DATE = re.compile(
    r"birth|geburt|geboorte|naissance|nacimiento|nascita|nascimento|рожд|出生|生日|生年"
    r"|\b([dy] ?o ?b|born|b ?day|b ?date|geb|geboren|died|death)\b"
)
_PERSONAL = re.compile(
    r"name|姓名|e ?mail|phone|telefon|address|adresse|post ?code|passport|user|\b("
    r"nom|nombre|mail|tel|mobile|street|zip|postal|ip|ssn|nhs|mrn|iban"
    r"|id|uid|account|login|handle|initials|who|by|from|to|person|people|author|writer|speaker"
    r"|sender|recipient|owner|assignee|reporter|reviewer|creator|contact|customer|client|patient"
    r"|respondent|participant|interviewer|interviewee|member|employee|staff|agent|manager|student"
    r"|teacher|tutor|instructor|doctor|nurse|clinician|physician|therapist|officer|supervisor"
    r"|handler|operator|advis[eo]r|caller|editor|coder|annotator|rater)s?\b"
)
_KINDS = frozenset(
    """
    category categories type kind class group genre topic theme subject section desk tag field
    discipline sector industry segment tier level grade rank status stage phase priority severity
    rating score sentiment stance ideology outcome result reason condition treatment arm cohort
    wave round session period term season year quarter month weekday split version party faction
    coalition chamber committee gender sex age education occupation role language country nation
    continent region state province county district city town area zone market site location
    branch store office department dept division unit team ward clinic hospital specialty school
    faculty course company organisation organization agency brand product service plan package
    platform channel medium source outlet publication publisher newspaper journal venue blog forum
    subreddit kategorie partei fraktion land abteilung catégorie parti pays région categoría
    categoria partido partito país región regione категория партия регион 类别 分类 地区
    """.split()  # noqa: SIM905
)
_QUALIFIERS = ("name", "id", "code", "label")  # "party_name" names parties
_ANSWERS = frozenset(
    """
    yes no true false male female other unknown none positive negative neutral low medium high
    north south east west
    """.split()  # noqa: SIM905
)
_CONTACT = re.compile(r"://|^(?!-?\d*\.\d+$).*\d([ ()./-]{0,2}\d){4}")
# E-mail addresses, telephone numbers and street addresses are no categories under any heading.
_ADDRESS = re.compile(
    r"(?i)@|^(?!0\.\d+$)(?:[+(0]|\d{3}[ .-])(?:[ ()./-]{0,2}\d){7,}$"
    r"|(?:straße|strasse|str\.|weg|straat) \d"
    r"|\b\d+[a-z]?,? (?:\w+ ){0,3}(?:street|st|road|rd|lane|avenue|ave|drive|boulevard|blvd|rue)\b"
)
_TWO_WORDS = re.compile(r"[^\W\d_][.,]? +[^\W\d_]")


def is_personal(heading: str, values: Sequence[str]) -> bool:
    """Whether the heading speaks of people, or a value is an address or a long number."""
    if dates_a_life(heading) or any(map(_ADDRESS.search, values)):
        return True
    if _names_a_kind(heading):
        return False
    return bool(_PERSONAL.search(" ".join(_words(heading)))) or any(map(_CONTACT.search, values))


def dates_a_life(heading: str) -> bool:
    """The heading of a column of dates may well name people, as "user_review_date" does."""
    return bool(_LIFE_DATE.search(" ".join(_words(heading))))


def may_hold_names(heading: str, values: Iterable[str]) -> bool:
    if _names_a_kind(heading):
        return False
    doubtful = [value for value in values if value.casefold() not in _ANSWERS]
    if _words(heading)[-1:] == ["label"]:  # a class of any sort: "Sport", but also "John Adams"
        return any(_TWO_WORDS.search(value) and not value.islower() for value in doubtful)
    return any(_TWO_WORDS.search(value) or _is_capitalised(value) for value in doubtful)


def stands_for_people(heading: str, groups: NDArray[np.integer], people: NDArray[np.int32]) -> bool:
    """Whether each person is in one group, and most groups are one person, as with birth dates."""
    if _names_a_kind(heading):
        return False
    group_of = np.zeros(people.max() + 1, groups.dtype)
    group_of[people] = groups
    members = np.bincount(group_of)
    return bool((group_of[people] == groups).all() and np.median(members[members > 0]) == 1)


def mostly_sizeable(sizes: NDArray[np.int64]) -> bool:
    """Whether a chart without the small groups still compares, and describes most documents."""
    kept = sizes[sizes >= FEWEST_DOCUMENTS]
    return len(kept) > 1 and kept.sum() >= _LEAST_COVERED * sizes.sum()


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def _names_a_kind(heading: str) -> bool:
    """The last word decides: "speaker_party" holds parties, and "party_leader" does not."""
    words = [word for word in _words(heading) if word not in _QUALIFIERS]
    return bool(words) and (words[-1] in _KINDS or words[-1].removesuffix("s") in _KINDS)


def _is_capitalised(value: str) -> bool:
    """A script without capitals gives no sign either way, so its words count."""
    word = re.search(r"[^\W\d_]{2,}", value)
    return word is not None and not word[0].islower() and not word[0].isupper()
