"""Stop words by language, and the choice of the list that fits a text."""

from collections.abc import Mapping
from functools import cache

from gpu_topics.errors import InputError
from gpu_topics.text.words import fold

NO_LANGUAGE = "none"

# A list fits if it covers this share of the tokens, with this many different words.
_MIN_SHARE = 0.12
_MIN_WORDS = 4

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
    yourself yourselves ll re ve two three
"""

# Segmenting leaves many lone Han characters: particles, and syllables of names that the dictionary
# lacks. These are the ones that are nouns by themselves, in Chinese or Japanese.
HAN_NOUNS = frozenset(
    "猫貓狗犬鱼魚鸟鳥鸡雞鸭鴨鹅鵝猪豬豚牛羊虎狼熊鹿兔鼠猴猿蛇蛙虫蟲虾蝦蟹蜂蝶鲸鯨鲨鯊"
    "树樹草花竹茶酒肉蛋奶盐鹽塩糖油饭飯菜汤湯药藥薬烟煙癌病血脑腦脳肺肝胃肾腎骨牙眼"
    "水火雨雪冰氷风風雷山河湖海岛島桥橋船车車枪槍銃剑劍剣刀炮煤钢鋼铁鐵鉄铜銅银銀碳氧氢氫"
    "钱錢税稅债債票诗詩歌画畫书書棋梦夢爱愛恋神佛鬼庙廟寺墓駅"
)

# Corrections to the published lists: words that can name a subject, and missing function words.
_CONTENT_WORDS = {
    "de": "gott mann mensch menschen mittel ordnung recht rechte rechten",
    "es": "acuerdo empleo estado estados general pais poder trabajo usa valor verdad",
    "fr": "dos état force naturel naturelle naturelles parole pièce sein valeur voie",
    "hi": "घर वर्ग",
    "pt": "estado poder sistema trabalho valor",
    "ru": """
        белый вода война глаз голова голос город дверь деньги дом дорога душа жена женщина жизнь
        земля книга комната лицо любить люди мать машина мир мира москва народ нога ночь отец
        плечо работа работать ребенок россия рука русский свет сила советский стол страна товарищ
        улица
    """,
}
_FUNCTION_WORDS = {
    "de": """
        beispielsweise eigentlich insbesondere nämlich sagen sage lassen geben heißt unserem unseren
        unseres bzw sogar vielmehr leider gerne genau völlig tatsächlich insgesamt letzten nächsten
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
    if language == "en":
        return frozenset(_ENGLISH.split())
    import stopwordsiso

    if not stopwordsiso.has_lang(language):
        raise InputError(
            f"There is no stop list for the language {language!r}. Use one of "
            f"{', '.join(sorted(stopwordsiso.langs()))}; or use {NO_LANGUAGE!r} and give your "
            "own stop words."
        )
    listed = "\n".join(
        [*stopwordsiso.stopwords(language), *_FUNCTION_WORDS.get(language, "").split()]
    )
    return frozenset(fold(listed).lower().split("\n")).difference(
        _CONTENT_WORDS.get(language, "").split()
    )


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
