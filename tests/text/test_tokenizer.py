import sys

import pytest
from nltk.tokenize import TweetTokenizer as NltkTokenizer

from skltext import TweetTokenizer
from skltext.datasets import load_sentence_polarity

EVERY_KIND = {
    "urls": ("http://a.io/X", "<url>"),
    "emails": ("a@b.de", "<email>"),
    "mentions": ("@Ann", "<user>"),
    "hashtags": ("#Win", "<hashtag>"),
    "numbers": ("1,000", "<number>"),
    "html": ("<br>", "<html>"),
    "emoticons": (":D", "<emoticon>"),
    "emoji": ("👍🏽", "<emoji>"),
    "punctuation": ("!", "<punctuation>"),
}
TEXT = " ".join(["Word", *(token for token, _ in EVERY_KIND.values())])


def tokenize(text, **options):
    return TweetTokenizer(**options).transform([text])[0]


@pytest.mark.parametrize("name", EVERY_KIND)
def test_each_option_touches_its_own_kind(name):
    token, mask = EVERY_KIND[name]
    assert tokenize(TEXT, **{name: "mask"}) == TEXT.replace(token, mask)
    assert tokenize(TEXT, **{name: "drop"}) == TEXT.replace(" " + token, "")


def test_dropping_tags_spares_the_masks():
    assert tokenize("<b>@ann</b>", html="drop", mentions="mask") == "<user>"


def test_lowercase_spares_urls_and_emoticons():
    assert tokenize("ÉTÉ @Ann #Win XD t.co/Ab", lowercase=True) == "été @ann #win XD t.co/Ab"


def test_reduce_len():
    text = "Nooooo!!!!! ...... 😂😂😂😂 <33333 no no no no 10000km @aaaa #aaaa"
    expected = "Nooo ! ! ! ... 😂 😂 😂 <333 no no no no 10000km @aaaa #aaaa"
    assert tokenize(text, reduce_len=True) == expected
    assert tokenize("NoOoOo 哈哈哈哈哈", reduce_len=True, lowercase=True) == "nooo 哈 哈 哈"
    assert list(TweetTokenizer(reduce_len=True).transform(["!!", "!!!"])) == ["! !", "! ! !"]


@pytest.mark.parametrize(
    ("hashtag", "words"),
    [
        ("#NYCMarathon2016", "NYC Marathon 2016"),
        ("#throw_back", "throw back"),
        ("#Happy4thOfJuly", "Happy 4th Of July"),
        ("#OldDVDs", "Old DVDs"),
        ("#ÉtéÀParis", "Été À Paris"),
        ("#好吃", "好 吃"),
    ],
)
def test_split_hashtags(hashtag, words):
    assert tokenize(hashtag, hashtags="split") == words


def test_the_parts_of_a_hashtag_follow_the_other_options():
    assert tokenize("#Top10", hashtags="split", numbers="mask", lowercase=True) == "top <number>"


def test_chinese_words():
    pytest.importorskip("rjieba")
    assert tokenize("我们喜欢北京，ok", chinese="word") == "我们 喜欢 北京 ， ok"


def test_a_missing_segmenter_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(ImportError, match=r'pip install ".\[chinese\]"'):
        TweetTokenizer(chinese="word").fit(["好"])


def test_supplied_tokens_are_cut_further():
    assert tokenize(["Hi,@ann", "好吃"], mentions="mask") == ["Hi", ",", "<user>", "好", "吃"]


def test_a_bad_option_lists_the_choices():
    with pytest.raises(ValueError, match="urls must be one of 'keep', 'mask', 'drop'; got 'split'"):
        TweetTokenizer(urls="split").fit(["a"])


def agreement(texts):
    ours, nltk = TweetTokenizer(output="tokens").transform(texts), NltkTokenizer()
    same = [a == nltk.tokenize(text) for a, text in zip(ours, texts, strict=True)]
    return sum(same) / len(same)


def test_agrees_with_nltk_on_plain_prose():
    assert agreement([t for t in load_sentence_polarity().data[:2000] if ". ." not in t]) > 0.95


def test_mostly_agrees_with_nltk_on_tweets(shared):
    pd = pytest.importorskip("pandas")
    assert agreement(pd.read_csv(shared / "data/text/tweets_raw.csv.gz")["text"][::5]) > 0.85
