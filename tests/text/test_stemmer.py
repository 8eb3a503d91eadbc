import pickle
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

from skltext import Stemmer, TweetTokenizer
from skltext.text._stemmer import _snowball_languages
from skltext.text._tables import load_arrays, unpack_strings

LANGUAGES = [name for name in SnowballStemmer.languages if name != "porter"]
WORDS = """Running generously caresses ponies skies maximum I Autobahnen continuellement niños
    abbandonata ystävällisesti hestene lichamelijk házakban книгами Красивая المكتبات يكتبون
    والكتاب frumoasele bonitinhas flickorna""".split()


def stems(words, **params):
    return Stemmer(**params).transform([words])[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_snowball_is_nltks(language):
    assert stems(WORDS, language=language) == [
        SnowballStemmer(language).stem(word.lower()) for word in WORDS
    ]


@pytest.mark.parametrize(
    ("algorithm", "oracle"), [("porter", PorterStemmer), ("lancaster", LancasterStemmer)]
)
def test_porter_and_lancaster_are_nltks(algorithm, oracle):
    assert stems(WORDS, algorithm=algorithm) == list(map(oracle().stem, WORDS))


def test_english_is_nltks_on_a_whole_dictionary():
    words = [word for word in unpack_strings(load_arrays("lemmas.npz")["forms"]) if word.isalpha()]
    assert stems(words) == list(map(SnowballStemmer("english").stem, words))


def test_arabic_stems_do_not_depend_on_earlier_words():
    letters = "الوفبكمنهتي"
    words = [a + b + c + d for a in letters for b in letters for c in "كت" for d in letters]
    assert stems(words, language="arabic") == [SnowballStemmer("arabic").stem(w) for w in words]


def test_a_stem_that_would_read_as_two_tokens_is_trimmed():
    assert PorterStemmer().stem("it's") == "it'"
    assert Stemmer("porter").transform(["it's up-ing"])[0] == "it up"


def test_supplied_tokens_outside_the_grammar_keep_their_whole_stem():
    assert stems(["U.S.", "'s", "n't"]) == ["u.s.", "'s", "n't"]


def test_an_endless_word_is_left_alone():
    word = "ations" * 100_000
    assert stems(["cats", word, "dogs"], algorithm="lancaster") == ["cat", word, "dog"]


@pytest.mark.parametrize(
    "params",
    [{"algorithm": "porter"}, {"algorithm": "lancaster"}, *({"language": n} for n in LANGUAGES)],
    ids=str,
)
@settings(max_examples=10)
@given(st.lists(st.text("aeisnlgdy'-_$&1İéةً́الوьа ", max_size=30), min_size=20, max_size=20))
def test_both_routes_end_in_the_same_tokens(params, documents):
    tokenize, stemmer = TweetTokenizer(output="tokens").transform, Stemmer(**params)
    from_lists = stemmer.transform(tokenize(documents))
    assert list(tokenize(stemmer.transform(documents))) == list(from_lists)


@pytest.mark.parametrize(
    ("params", "choices"),
    [
        ({"language": "klingon"}, "'english', 'finnish'"),
        ({"language": "porter"}, "'english', 'finnish'"),
        ({"algorithm": "porter", "language": "german"}, "one of 'english';"),
        ({"algorithm": "lancaster", "language": "french"}, "one of 'english';"),
        ({"algorithm": "lovins"}, "'snowball', 'porter', 'lancaster'"),
        ({"algorithm": "lancaster", "backend": "pystemmer"}, "'snowball', 'porter';"),
        ({"backend": "spacy"}, "'nltk', 'pystemmer'"),
    ],
)
def test_errors_at_fit_list_the_choices(params, choices):
    with pytest.raises(ValueError, match=choices):
        Stemmer(**params).fit(["text"])


@pytest.mark.parametrize("name", ["english", "german", "turkish", "porter"])
def test_pystemmer_gives_its_stems_and_pickles(name):
    oracle = pytest.importorskip("Stemmer").Stemmer(name)
    params = {"algorithm": name} if name == "porter" else {"language": name}
    stemmer = Stemmer(backend="pystemmer", **params)
    expected = oracle.stemWords([word.lower() for word in WORDS])
    assert stemmer.fit_transform([WORDS])[0] == expected
    assert pickle.loads(pickle.dumps(stemmer)).transform([WORDS])[0] == expected


def test_missing_pystemmer_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    _snowball_languages.cache_clear()
    with pytest.raises(ImportError, match=r"pip install .*\[pystemmer\]"):
        Stemmer(backend="pystemmer").fit(["text"])
