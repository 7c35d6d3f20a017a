"""Stop words by language, and the choice of the list that fits a text."""

from collections.abc import Mapping
from functools import cache

from gpu_topics.errors import InputError
from gpu_topics.text.words import fold

NO_LANGUAGE = "none"

# A list fits if it covers this share of the tokens, with this many different words.
_MIN_SHARE = 0.12
_MIN_WORDS = 3

# Function words only: the published English lists also drop "fire", "research" and "world".
_ENGLISH = """
    a about above across after again against all almost along already also although always am
    among an and another any anybody anyone anything are aren't around as at be became because
    become becomes been before behind being below beside besides between beyond both but by can
    can't cannot could couldn't did didn't do does doesn't doing don't done down during each eg
    either else enough especially etc even ever every everybody everyone everything few for from
    further get gets getting got had hadn't has hasn't have haven't having he he'd he'll he's her
    here here's hers herself him himself his how however i i'd i'll i'm i've ie if in indeed
    instead into is isn't it it'll it's its itself just least less let let's like many may maybe
    me might more most mr mrs much must my myself neither never no nobody none nor not nothing
    now of off often on once one only onto or other others otherwise our ours ourselves out over
    own per perhaps quite rather really said same say says several shall she she'd she'll she's
    should shouldn't since so some somebody someone something sometimes still such than that
    that's the their theirs them themselves then there there's therefore these they they'd
    they'll they're they've this those though through throughout thus to too toward towards under
    unless until up upon us very via was wasn't we we'd we'll we're we've well were weren't what
    what's whatever when whenever where whereas whether which while who who's whom whose why will
    with within without won't would wouldn't yet you you'd you'll you're you've your yours
    yourself yourselves
"""


@cache
def stop_list(language: str) -> frozenset[str]:
    """The stop words of a language code, or of several joined by commas."""
    if "," in language:
        return frozenset().union(*map(stop_list, language.split(",")))
    if language == NO_LANGUAGE:
        return frozenset()
    if language == "en":
        return frozenset(_ENGLISH.split())
    import stopwordsiso

    if not stopwordsiso.has_lang(language):
        raise InputError(
            f"There is no stop list for the language {language!r}. Use one of "
            f"{', '.join(sorted(stopwordsiso.langs()))}; or use {NO_LANGUAGE!r} and give your "
            "own stop words."
        )
    return frozenset(fold("\n".join(stopwordsiso.stopwords(language))).split("\n"))


def fitting_language(counts: Mapping[str, int], tokens: int) -> str | None:
    """The language whose list covers most of the tokens, given the counts of the common words."""
    import stopwordsiso

    best, most = None, _MIN_SHARE * tokens
    for language in ["en", *sorted(stopwordsiso.langs() - {"en"})]:
        found = stop_list(language) & counts.keys()
        covered = sum(counts[word] for word in found)
        if covered > most and (len(found) >= _MIN_WORDS or language == "en"):
            best, most = language, covered
    return best
