"""What counts as a word in real files: marks, markup, tweets, encoded data and other scripts."""

import base64
import binascii
import html
import random
import time

import pytest
import wordfreq
from hypothesis import given, settings
from hypothesis import strategies as st

import gpu_topics as gt
from gpu_topics.corpus.inputs import NewText
from gpu_topics.text import korean
from gpu_topics.text.cleaning import Cleaning, language_of
from gpu_topics.text.stop_lists import stop_list
from gpu_topics.text.word_ids import word_ids
from tests.text.test_text import spelled


def read(text, **options):
    corpus = gt.Corpus.from_texts(["before.", text, ", after"], **options)
    assert [spelled(corpus, 0), spelled(corpus, 2)] == ["before", "after"]
    return spelled(corpus, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the U.S. army, U.K and U.S.'s", "the u.s. army | u.k. and u.s."),
        ("U.S.-led. John F. Kennedy", "u.s. led | john f kennedy"),
        ("C++, C# and F# at AT&T R&amp;D", "c++ | c# and f# at at&t r&d"),
        ("salt&pepper a+b #tag", "salt | pepper a | b | tag"),
        ("10,000 people, 2.5 or 1,2", "10,000 people | 2.5 or 1 | 2"),
        ("Trump's, SENATOR’S and donʼt O'Shea", "trump | senator and don't o'shea"),
        ("govern-\nment infor\u00ad\r\nmation Regie-\n rung", "government information regierung"),
        ("well-\nknown pre-\nand anti-\nAmerican", "well known pre and anti american"),
        ("RT @city_desk: rising, cc @Bo's https://t.c…", "rising | cc"),
        ("rt @a: one htt… two https:/… three https:", "one | two | three"),
        ("RT-PCR on RT today", "rt pcr on rt today"),
        ("#include <stdio.h> List<Item> x<y z", "include | stdio | h | list | item | x | y z"),
        ("</script>--> a <!-- b <script> cat", "a | b | script | cat"),
        ("<p>use the <script> tag</p>", "use the | script | tag"),
        ("T<Tc and H=0 spins order for T>Tc", "t | tc and h | 0 spins order for t | tc"),
        ("if a<b and n = 3 then we get c>d", "if a | b and n | 3 then we get c | d"),
        ("one<input type=radio checked disabled name = a>two", "one two"),
        ('a <button type="submit"> and <script src="a.js"> fail', "a and fail"),
        ('news <script type="text/javascript">var cut', "news"),
        ("<jats:p>H<sub>2</sub>O</jats:p><x:y>ice</x:y><script/>cold", "h2o ice cold"),
        ("quest'anno l'últim col·legi", "quest anno l últim col·legi"),
        ("الكِتَابُ ﺍﻟﻜﺘﺎﺏ أحمد احمد", "الكتاب الكتاب احمد احمد"),
        ("ایران ايران کتاب كتاب", "ایران ایران کتاب کتاب"),
        ('שָׁלוֹם צה"ל צה״ל', 'שלום צה"ל צה"ל'),
        ("за́мок ёлка мой", "замок елка мой"),
        ("ţară şi țară", "țară și țară"),
        ("IŞIK ışık İzmir'de Ankara’nın", "ışık ışık izmir ankara"),
        ("Iran met Kılıçdaroğlu", "iran met kılıçdaroğlu"),
        ("1-methyl-4-phenyl-1,2,3,6-tetrahydropyridine-induced", None),
    ],
)
def test_words(text, expected):
    assert read(text) == (expected or "1 methyl 4 phenyl 1 | 2 | 3 | 6 tetrahydropyridine induced")


@pytest.mark.parametrize(
    "stray", ["naı\u0308ve", "na¨ıve", "a long story " * 20 + "of rakı"], ids=range(3)
)
def test_a_stray_dotless_letter_does_not_make_a_text_turkish(stray):
    assert read(f"In India we don't {stray}").startswith("in india we don't")


def test_many_kept_names_stay_quick_and_the_longest_wins():
    rng, start = random.Random(0), time.process_time()
    names = ["".join(rng.choices("abcdefghijklmnop", k=4)) + "-1" for _ in range(5000)]
    names += ["il-6", "il-6 receptor", "il-6 receptor beta", "a b", "a b c"]
    text = "plain old filler " * 30_000 + f"{names[7]} IL-6 receptor il-6 A  b c a b"
    corpus = gt.Corpus.from_texts([text], keep_words=names)
    last = [corpus.words[token] for token in corpus.tokens[-5:]]
    assert last == [names[7], "il-6 receptor", "il-6", "a b c", "a b"]
    assert time.process_time() - start < 3


def test_a_named_language_needs_no_telltale_letter():
    assert read("IRAK Ankara'da", language="tr") == "ırak ankara"
    assert read("كتاب", language="fa") == "کتاب"


PAGE = (
    '<!DOCTYPE html><style>h1 > a {color: red}</style><script async src="a.js">if (a<b) go()'
    '</script><!-- hidden --><my-card class="x"><p title="a>b">Caf&eacute; <b>op</b>en</p>'
    "<ul><li>tea<li>milk</ul></my-card>"
)


@pytest.mark.parametrize("times", range(5))
def test_markup_gives_no_words_however_often_it_was_escaped(times):
    page = PAGE
    for _ in range(times):
        page = html.escape(page)
    assert read(page) == "café open | tea | milk"


@pytest.mark.parametrize("unit", ["<div>", "<a b ", "&amp;", "a.", "ab-\n", "A" * 60 + "\n"])
def test_endless_markup_and_marks_stay_quick(unit):
    start = time.process_time()
    assert read(unit * 50_000 + " fox").endswith("fox")
    assert time.process_time() - start < 10


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.integers(300, 900))
def test_encoded_data_gives_no_words(seed, size):
    data = random.Random(seed).randbytes(size)
    lines = [binascii.b2a_uu(data[at : at + 45]).decode() for at in range(0, size, 45)]
    for blob in (
        f"begin 644 cat.gif\n{''.join(lines)} \nend\n",
        base64.encodebytes(data).decode(),
        f"x {base64.b64encode(data).decode()} x\n",
        f"x {data.hex()} x\n",
    ):
        assert gt.Corpus.from_texts([f"the cat\n{blob}\nthe dog"]).vocabulary == ["cat", "dog"]


def test_an_end_tag_that_closes_nothing_does_not_lift_the_limit_on_depth():
    start = time.process_time()
    assert read("<div></b>" * 100_000 + " fox").endswith("fox")
    assert time.process_time() - start < 5


def test_a_line_of_capitals_is_not_encoded_data():
    line = "MANY PEOPLE SHOUT WHEN THEY WRITE ABOUT THE INTERNATIONALIZATION/STANDARDIZATION"
    assert read(f"{line}\nhere").startswith("many people shout")


def test_garbled_text_is_pointed_out():
    def notes(text):
        return " ".join(gt.Corpus.from_texts([text], language="en").receipt().source.notes)

    for word in ("that’s", "café", "мир"):
        garbled = word.encode().decode("cp1252")
        assert f'garbled before it was saved, as in "{garbled}"' in notes(f"so {garbled} it")
    assert not notes("that’s a café, «déjà» “NÃO” Fuß“ É…")


def test_whatever_keep_words_names_is_one_word():
    names = ["IL-6", "new_york", "The Who", "@NASA", "amazon.com", ".NET", "McDonald's", "U.S"]
    text = "anti-IL-6-induced il-60 New_York, the\nwho @nasa @esa Amazon.com .net McDonald’s U.S"
    corpus = gt.Corpus.from_texts([text], keep_words=names)
    expected = "anti il-6 induced il 60 new_york | the who @nasa | amazon.com .net mcdonald's u.s"
    assert spelled(corpus) == expected
    assert {name.lower() for name in names} <= set(corpus.vocabulary)
    assert spelled(gt.Corpus.from_texts([text], cleaning=corpus.cleaning)) == expected


@pytest.mark.parametrize(
    ("language", "function_words", "subjects"),
    [
        ("fr", "le dans contre parce cependant notamment", "droite gauche état force valeur"),
        ("es", "el de nada aunque según", "medio ambiente trabajo empleo valor"),
        ("it", "il che dove tuttavia", "consiglio paese vita futuro"),
        ("pt", "de não porque embora", "direita povo conselho apoio"),
        ("de", "der weil waren wegen", "gott mittel recht"),
        ("ru", "и который еще более", "война город москва работа народ женщина вода"),
        ("uk", "на не що або", "україни"),
        ("ar", "في الى ان", "قوة زيارة"),
    ],
)
def test_stop_lists_hold_function_words_only(language, function_words, subjects):
    assert set(function_words.split()) - stop_list(language) == set()
    assert set(subjects.split()) & stop_list(language) == set()


def test_each_language_of_a_corpus_gets_its_stop_list():
    english = "The price of the bread is high and it is not what we had in the spring."
    german = "Der Preis für das Brot ist hoch und die Leute sind mit dem Markt nicht zufrieden."
    french = "Le prix du pain est dans les journaux et nous ne sommes pas avec vous."
    corpus = gt.Corpus.from_texts([english] * 6 + [german] * 3 + [french] * 2)
    assert corpus.cleaning.language == "en,de,fr"
    assert not {"the", "der", "les"} & set(corpus.vocabulary)
    assert gt.Corpus.from_texts([english] * 200 + [german]).cleaning.language == "en"


KOREAN = ["정부는 예산을 늘렸다. 그리고 정부가 대학생들의 경제성장률을 발표했다."]


def test_korean_nouns_lose_their_particles():
    pytest.importorskip("kiwipiepy")
    corpus = gt.Corpus.from_texts(KOREAN)
    assert corpus.cleaning.language == "ko"
    assert set(corpus.vocabulary) == {"정부", "예산", "늘리다", "대학생", "경제성장률", "발표"}


def test_korean_without_the_analyser_finds_its_list_and_names_the_extra(monkeypatch):
    monkeypatch.setattr(korean, "has_analyser", lambda: False)
    corpus = gt.Corpus.from_texts(KOREAN)
    assert "정부는" in corpus.vocabulary and "그리고" not in corpus.vocabulary
    assert "gpu-topics[korean]" in str(corpus.receipt())


def test_an_earlier_vocabulary_is_found_under_its_new_spellings():
    stored = Cleaning(language="ru", stop_words=("её",))
    vocabulary = word_ids(["ёлка", "senator's", "bill", "bill's"], stored)
    new = gt.Corpus.from_texts(["её ёлка, senator's bill's U.S. C++"], cleaning=stored)
    assert new.documents(vocabulary).words.tolist() == [0, 1, 2]
    assert NewText(new, vocabulary, stored).coverage() == 1


@pytest.mark.parametrize("language", ["es", "lv", "ur"])
def test_a_related_language_is_not_taken_for_a_second_one(language):
    shares = wordfreq.get_frequency_dict(language, "small")
    counts = {word: int(shares[word] * 10**6) for word in list(shares)[:2000]}
    assert language_of(counts, 10**6) == language
