"""Lists of stop, keep and seed words, as users type and save them."""

import pandas as pd
import pytest

from gpu_topics import Corpus, InputError
from gpu_topics.seed_words.reading import checked_groups
from gpu_topics.text.user_lists import listed_words

GROUPS = [{"name": "Money", "words": ["tax", "bank"]}, {"name": "Sport", "words": ["goal"]}]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_comments_go_and_hashtags_stay(saved):
    text = "#words to drop\nfox # not owl\nhen #nor owl\n  # owl\n#cow\nc#\n#a #b, #c | owl\n"
    assert listed_words("stop_words", saved(text)) == ["fox", "hen", "#cow", "c#", "#a #b, #c"]


def test_of_a_table_only_the_column_of_words_counts(saved):
    table = saved("lexicon,word\nsmart,fox\nsmart,hen\n", "list.csv")
    assert listed_words("stop_words", table) == ["fox", "hen"]


@pytest.mark.parametrize("option", ["stop_words", "keep_words"])
@pytest.mark.parametrize("name", ["my.lst", "my.xlsx", "stopwords", "lists\\mine", "a.txt,b.txt"])
def test_a_missing_file_is_not_taken_for_a_word(option, name):
    with pytest.raises(InputError, match="no file"):
        Corpus.from_texts(["red fox"], **{option: name})
    assert listed_words(option, f"{name},")[0] == name.split(",")[0]


@pytest.mark.parametrize("words", ["fox", "stop", "example.com", "u.s.", "e.g", "fox,hen", "3.5"])
def test_words_are_not_taken_for_a_missing_file(words):
    assert listed_words("stop_words", words) == words.split(",")


@pytest.mark.parametrize("name", ["english", "German", "en"])
def test_the_name_of_a_language_is_not_taken_for_a_word(name):
    with pytest.raises(InputError, match='language="en"'):
        Corpus.from_texts([f"{name} fox"], stop_words=name)
    for word in ([name], f"{name},"):
        assert Corpus.from_texts([f"{name} fox"], stop_words=word).vocabulary == ["fox"]


@pytest.mark.parametrize(
    "text",
    [
        "topic,word\nMoney,tax\nSport,goal\nMoney,bank\n",
        "Keyword\tweight\tTheme\ntax\t1\tMoney\nbank\t2\tMoney\ngoal\t1\tSport\n",
        "area;term\nMoney;tax\n;bank\nSport;goal\n",
        'topic,words\nMoney,"tax, bank"\nSport,goal\n',
        "topic,words\nMoney,tax,bank\nSport,goal\n",
        "Money,tax\nMoney,bank\nSport,goal\n",
        "#my own seeds\nMoney: tax, bank # see: notes\nSport: goal\n",
    ],
)
def test_a_table_of_seeds_is_grouped_by_its_names(saved, text):
    assert checked_groups(saved(text), 2) == GROUPS


def test_a_frame_of_seeds_is_long_or_wide():
    long = pd.DataFrame({"topic": ["Money", "Money", "Sport"], "word": ["tax", "bank", "goal"]})
    wide = pd.DataFrame({"Money": ["tax", "bank"], "Sport": ["goal", None]})
    assert checked_groups(long, 2) == checked_groups(wide, 2) == GROUPS


def test_lines_without_names_stay_groups_unless_the_first_looks_like_a_header(saved):
    groups = checked_groups(saved("tax, bank\ngoal, team\n"), 2)
    assert [group["words"] for group in groups] == [["tax", "bank"], ["goal", "team"]]
    with pytest.raises(InputError, match='"Money,Sport", may be a header'):
        checked_groups(saved("Money,Sport\ntax,goal\nbank,team\n", "seeds.csv"), 3)


@pytest.mark.parametrize("name", ["seeds.lst", "C:\\lists\\seeds.txt"])
def test_a_missing_file_of_seeds_is_not_taken_for_a_group(name):
    with pytest.raises(InputError, match="no file"):
        checked_groups(name, 2)
