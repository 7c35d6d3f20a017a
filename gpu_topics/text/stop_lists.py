"""Stop words by language, and the choice of the lists that fit a text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice

from gpu_topics.errors import InputError
from gpu_topics.text.korean import HANGUL
from gpu_topics.text.tokenizer import respellings
from gpu_topics.text.words import fold

NO_LANGUAGE = "none"

# The lists fit if together they cover this share of the tokens, the first with this many words.
_MIN_SHARE = 0.12
_MIN_WORDS = 4
# What a further list must add. Related languages share many words, and any two share a few.
_FURTHER_SHARE = 0.02
_FURTHER_WORDS = 6
_WORDS_TO_CONFIRM = 1000  # a text with fewer may lack its language's commonest

# Shares of all running text in a language. Hardly any subject is named this often.
_COMMON_WORD = 3e-4
_COMMON_STEM = 1e-3
_COMMON_SHORT_WORD = 1e-3
_ALWAYS_LISTED = 5e-3  # a list that lacks such a word has other gaps too
_UNLISTED_FORMS = 0.015  # of the uses of a stem's listed forms
_SNOWBALL_LISTS = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
_WORDFREQ_CODES = {"no": "nb", "hr": "sh", "tl": "fil"}
_SHORT_NOUNS = ("ja", "ko", "vi", "zh")  # here a word's length says nothing of its kind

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
    yourself yourselves ll n't re ve two three e.g. i.e. a.m. p.m.
"""

# Segmenting leaves many lone Han characters: particles, and syllables of names that the dictionary
# lacks. These are the ones that are nouns by themselves, in Chinese or Japanese.
HAN_NOUNS = frozenset(
    "猫貓狗犬鱼魚鸟鳥鸡雞鸭鴨鹅鵝猪豬豚牛羊虎狼熊鹿兔鼠猴猿蛇蛙虫蟲虾蝦蟹蜂蝶鲸鯨鲨鯊"
    "树樹草花竹茶酒肉蛋奶盐鹽塩糖油饭飯菜汤湯药藥薬烟煙癌病血脑腦脳肺肝胃肾腎骨牙眼"
    "水火雨雪冰氷风風雷山河湖海岛島桥橋船车車枪槍銃剑劍剣刀炮煤钢鋼铁鐵鉄铜銅银銀碳氧氢氫"
    "钱錢税稅债債票诗詩歌画畫书書棋梦夢爱愛恋神佛鬼庙廟寺墓駅"
)

# What the rules below miss: words that can name a subject, and unlisted function words.
_CONTENT_WORDS = {
    "ar": "قوة",
    "de": "mann mensch menschen ordnung recht rechte rechten",
    "es": "acuerdo estado estados general medio poder tiempo trabajo usa verdad",
    "fa": "مردم",
    "fr": "état",
    "hi": "घर वर्ग",
    "it": "città gruppo mondo paese tempo uomo vita",
    "ko": "시간 시각 아이 양자 전자",
    "pt": "área estado grupo poder sistema tempo trabalho verdade",
    "ru": "деньги дом друг жизнь люди мира отец россия",
    "tr": "iş",
}
_FUNCTION_WORDS = {
    "de": """
        beispielsweise eigentlich insbesondere nämlich sagen sage lassen geben heißt unserem unseren
        unseres bzw sogar vielmehr leider gerne genau völlig tatsächlich insgesamt letzten nächsten
        z.b. d.h. u.a.
    """,
    "hi": """
        अगर अब आ आपके आपको इसलिए इससे उनसे उन्होंने उसका उसकी उसने उससे ऐसा ऐसी कभी करके करती
        कहती कहना किए क्या क्यों क्योंकि गई गए गयी गये चाहिए जबकि जाए जाएगा जाता जाती जाते जाने
        जिसके जिसमें तथा थीं दी देने दोनों दौरान बल्कि बारे बीच मुझे मेरा मेरी मेरे मैं मैंने रही
        लिया लेकर वाला वाली वो सकती हम हमने हमारा हमारी हमारे हमें हालांकि हूँ हूं हों होगा होगी
        अनुसार अन्य अलावा आई आए आने आया केवल कैसे चुके जाना ज़्यादा ज्यादा तौर दिए दे देते मुताबिक
        यानी रह रहते रहने लगा लगे ली ले वालों सिर्फ सिर्फ़ हर
    """,
    "ru": """
        которую котором которым которыми которое которому ранее своим своем своём среди стала стали
        стало станет является согласно таким одним самым числе ходе качестве частности течение
        т.е. т.д. т.п.
    """,
    "th": "ฉัน ผม ดิฉัน คุณ เธอ มัน พวก ครับ ค่ะ คะ นะ",
    "zh": """
        一种 一条 一座 一名 一位 也是 都是 位于 包括 后来 成为 称为 没有 之后 之间 中的 他的 她的
        它的 当时 目前 已经 可能 以下 进行 主要 最后 不同 第一 第二 期间 以后 其后 曾经 属于 亦是
    """,
}


@cache
def stop_list(language: str) -> frozenset[str]:
    """The stop words of a language code, or of several joined by commas."""
    if "," in language:
        return frozenset().union(*map(stop_list, language.split(",")))
    if language == NO_LANGUAGE:
        return frozenset()
    listed = _published(language)
    if language == "en":
        return listed
    frequencies = _frequencies(language)
    words = listed - _inflecting(listed, frequencies, language)
    if language not in _SHORT_NOUNS:
        words |= _gaps(listed, frequencies)
    words |= set(_FUNCTION_WORDS.get(language, "").split())
    content = _CONTENT_WORDS.get(language, "").split()
    return spelled_both_ways(words, language) - spelled_both_ways(content, language)


def spelled_both_ways(words: Iterable[str], language: str | None) -> frozenset[str]:
    """With each word also as the tokeniser spells it. A Korean phrase is not its noun."""
    given = frozenset(words)
    others = [word for word in given if not word.isascii() and not re.search(HANGUL, word)]
    return given.union(respellings(others, language).values()) if others else given


@cache
def _published(language: str) -> frozenset[str]:
    """Wide lists, which hold nouns and adjectives too."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    import stopwordsiso

    if not stopwordsiso.has_lang(language):
        raise InputError(
            f"There is no stop list for the language {language!r}. Use one of "
            f"{', '.join(sorted(stopwordsiso.langs()))}; or use {NO_LANGUAGE!r} and give your "
            "own stop words."
        )
    words = fold("\n".join(stopwordsiso.stopwords(language))).lower().split("\n")
    if language == "ar":  # without its vowel marks, a rare particle is spelled like a common noun
        words = [word for word in words if not any(map(unicodedata.combining, word))]
    return frozenset(words)


def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    code = _WORDFREQ_CODES.get(language, language)
    known = code in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(code, "small") if known else {}


def _inflecting(listed: frozenset[str], frequencies: dict[str, float], language: str) -> set[str]:
    """The listed words that have other forms in use, as "droite" has "droit" and "droits".

    A function word has one form, or the list has them all, or it is very common.
    """
    from Stemmer import Stemmer

    try:
        stemmer = Stemmer(language, 0)
    except KeyError:
        return set()
    folded = {word.casefold() for word in listed}  # as wordfreq spells them
    uses: dict[tuple[str, bool], float] = defaultdict(float)
    for word, stem in zip(frequencies, stemmer.stemWords(list(frequencies)), strict=True):
        uses[stem, word in folded] += frequencies[word]

    def inflects(word: str) -> bool:
        stem = stemmer.stemWord(word.casefold())
        on_list, off_list = uses[stem, True], uses[stem, False]
        is_common = frequencies.get(word.casefold(), 0) >= _COMMON_WORD or on_list >= _COMMON_STEM
        is_ending = len(word) - len(stem) <= 3  # and not "notamment", whose stem is that of "note"
        return (
            len(word) > 1 and is_ending and not is_common and off_list > _UNLISTED_FORMS * on_list
        )

    return _beyond_snowball(filter(inflects, listed), language)


def _beyond_snowball(words: Iterable[str], language: str) -> set[str]:
    """Those that are not on Snowball's short list of pronouns, articles and auxiliaries."""
    if language not in _SNOWBALL_LISTS:
        return set(words)
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.raw())
    analyzer = builder.filter(Filter.stopword(_SNOWBALL_LISTS[language])).build()
    return set(filter(analyzer.analyze, words))


def _gaps(listed: frozenset[str], frequencies: dict[str, float]) -> set[str]:
    """The short, common words, if the list lacks even some of the commonest."""
    folded = {word.casefold() for word in listed}
    common = (word for word, share in frequencies.items() if share >= _COMMON_SHORT_WORD)
    gaps = {word for word in common if 1 < len(word) <= 3 and not word[0].isdigit()} - folded
    return gaps if any(frequencies[word] >= _ALWAYS_LISTED for word in gaps) else set()


def _has_commonest_words(counts: Mapping[str, int], language: str) -> bool:
    """Persian's list covers words that Urdu's lacks, but its commonest are not in Urdu text."""
    if language == "en":
        return True
    words = (word for word in _frequencies(language) if len(word) > 1 and not word[0].isdigit())
    commonest, met = list(islice(words, 30)), {word.casefold() for word in counts}
    return len(met.intersection(commonest)) >= 0.6 * len(commonest)


def fitting_languages(counts: Mapping[str, int], tokens: int) -> str | None:
    """The languages whose lists cover most of the tokens, given the counts of the common words."""
    import stopwordsiso

    chosen: list[str] = []
    left, covered = dict(counts), 0
    # Korean's particles are parts of words, so its script tells it and its list does not.
    korean = sum(left.pop(word) for word in counts if re.match(HANGUL, word))
    languages = ["en", *sorted(stopwordsiso.langs() - {"en"})]
    while True:
        best, most = None, _FURTHER_SHARE * tokens
        for language in languages:
            found = _published(language) & left.keys()
            share = sum(left[word] for word in found)
            enough = _FURTHER_WORDS if chosen else 1 if language == "en" else _MIN_WORDS
            if share > most and len(found) >= enough:
                best, most = language, share
        if best is None:
            break
        languages.remove(best)
        if chosen and len(counts) >= _WORDS_TO_CONFIRM and not _has_commonest_words(counts, best):
            continue
        chosen.append(best)
        covered += int(most)
        left = {word: count for word, count in left.items() if word not in _published(best)}
    if len(chosen) > 1:  # Russian's published list covers more Ukrainian than Ukrainian's does
        chosen.sort(key=lambda code: -sum(counts[w] for w in stop_list(code) & counts.keys()))
    if korean > _MIN_SHARE * tokens:
        chosen.insert(0 if korean > covered else len(chosen), "ko")
    fits = covered + korean > _MIN_SHARE * tokens
    return ",".join(chosen) if fits and chosen else None
