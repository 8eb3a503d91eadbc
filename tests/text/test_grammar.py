import html
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skltext import TweetTokenizer
from skltext.text import _kinds as kinds
from skltext.text import _reading
from skltext.text._corpus import Corpus


def read(text):
    return Corpus.from_strings([text]).to_lists()[0]


# Where the second string is missing, the text is already its tokens.
CASES = [
    ("they’re rock‘n‘roll don`t", "they're rock'n'roll don't"),
    ("’tis the dogs’", "’ tis the dogs ’"),
    ("mother-in-law--no -dash-", "mother-in-law - - no - dash -"),
    ("snake_case _stress_ ___", "snake_case _ stress _ ___"),
    ("Q&A M&Ms AT&amp;T fish&chips", "Q&A M&Ms AT&T fish & chips"),
    ("A$AP PRP$ US$5 cash$$", "A$AP PRP$ US $ 5 cash $ $"),
    ("``so'' he said", "`` so '' he said"),
    ("Привет, κόσμε! مرحبا می\u200cخواهم தமிழ்", "Привет , κόσμε ! مرحبا می\u200cخواهم தமிழ்"),
    ("re\u0301sume\u0301 e&#769;", "résumé é"),
    ("\ufeffco\u00adop \u202ba\u202c b\u200bc\x00d", "coop a b c d"),
    ("iPhone很好用。ok", "iPhone 很好用 。 ok"),
    ("3.14, 1/2 2020-01-05 v1.2.3 80's -5 50%", "3.14 , 1/2 2020-01-05 v1.2.3 80's - 5 50 %"),
    ("end.Next wait....what…", "end . Next wait .... what …"),
    ("seehttp://a.io/x,HTTPS://b.io/Y!!!", "see http://a.io/x , HTTPS://b.io/Y ! ! !"),
    ("#taghttps://t.co/x😂", "#tag https://t.co/x 😂"),
    ("[http://a.io/x_(y)] http://a.io/b:-)", "[ http://a.io/x_(y) ] http://a.io/b :-)"),
    ("&quot;http://a.io/?x=1&amp;y=2&quot;", '" http://a.io/?x=1&amp;y=2 "'),
    ("http://a.io/r?u=http://b.io s3://bucket/key", None),
    ("http://t.cn/Ab很好 http://a.cn/wiki/中文", "http://t.cn/Ab 很好 http://a.cn/wiki/中文"),
    ("bit.ly/Ab Amazon.com. bbc.co.uk so.it", "bit.ly/Ab Amazon.com . bbc.co.uk so . it"),
    ("<a.b+c@mail.example.org>. me@home", "< a.b+c@mail.example.org > . me @home"),
    ("@a_1's .@b @ #a#b #1 C# #日本", "@a_1 ' s . @b @ #a #b # 1 C # #日本"),
    (":-D :P xD XDD ;p =) :/ :| >:( (: :3 :o) </3 <333 8-)", None),
    ("-_- o_O T_T >.< ^^ \\o/ ¯\\_(ツ)_/¯ @_@", None),
    ("lol:D sad:’( :))", "lol :D sad :'( :) )"),
    ("To:Paul f(x)=(a) x<30 (a): b", "To : Paul f ( x ) = ( a ) x < 30 ( a ) : b"),
    ("1️⃣#️⃣a2⃣", "1️⃣ #️⃣ a 2⃣"),
    ("👩🏽‍💻🏳️‍🌈☝️🏽🇺🇸🇺", "👩🏽‍💻 🏳️‍🌈 ☝️🏽 🇺🇸 🇺"),
    ("🏴\U000e0067\U000e0062\U000e007f!", "🏴\U000e0067\U000e0062\U000e007f !"),
    ("love\ufe0f", "love \ufe0f"),
    ("<P CLASS=x hidden>a</P><br/><img alt='1 > 0'\nsrc=\"b\">", "<p> a </p> <br> <img>"),
    ("if a <b and c> d", "if a < b and c > d"),
    ("&#x1F602;&#39;&nbsp;&nope; &copy &amp;lt;", "😂 ' & nope ; & copy & lt ;"),
    ("lone\ud83dsurrogate", "lone \ud83d surrogate"),
]


@pytest.mark.parametrize(("text", "tokens"), CASES, ids=range(len(CASES)))
def test_reads(text, tokens):
    assert read(text) == (tokens or text).split()


def test_kinds():
    expected = {
        kinds.WORD: "dog 2nd 很好 's U.S.",
        kinds.NUMBER: "12 1,000.5 12:30 ٣",
        kinds.URL: "http://a.io www.a.de t.co/x",
        kinds.EMAIL: "a@b.de",
        kinds.MENTION: "@a",
        kinds.HASHTAG: "#a",
        kinds.EMOTICON: ":D xD O_O <3",
        kinds.EMOJI: "😂 🇨🇦 1️⃣",
        kinds.TAG: "<br> <url>",
        kinds.PUNCTUATION: "! ... $ ，",
    }
    for kind, tokens in expected.items():
        assert set(Corpus.from_lists([tokens.split()]).kinds) == {kind}, tokens


def test_a_tag_does_not_reach_into_the_next_document():
    assert Corpus.from_strings(['<a b="', '">']).to_strings() == ['< a b = "', '" >']


PIECES = [
    *"aAbBxXDoOpTsİß013 .,:;=-_'’`&$#@<>/\\()[]^*!?\"+%\n很😂🇨🏽",
    *"\u0301\u030c\u200d\u200c\ufe0f\u20e3\u00ad\u037e\u212a",
    *[
        "http://",
        "www.",
        ".com",
        ".co.uk",
        ".ly/",
        "&amp;",
        "&lt;",
        "&shy;",
        "<a ",
        "aaaa",
        "a@b",
        "a&a",
        "\u0958",
    ],
]
OPTIONS = [
    {},
    {"lowercase": True},
    {"reduce_len": True, "hashtags": "split", "numbers": "mask", "punctuation": "drop"},
]


@pytest.mark.parametrize("options", OPTIONS)
def test_joined_tokens_read_as_the_same_tokens(options):
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 10))) for _ in range(100_000)]
    tokens = TweetTokenizer(output="tokens", **options).transform(texts)
    again = Corpus.from_strings([" ".join(row) for row in tokens]).to_lists()
    assert [(a, b) for a, b in zip(tokens, again, strict=True) if a != b] == []


@settings(max_examples=300)
@given(st.lists(st.text(max_size=30), max_size=5))
def test_any_text_reads_alike_alone_in_a_batch_and_joined(texts):
    batch = Corpus.from_strings(texts).to_lists()
    assert batch == [read(text) for text in texts]
    for tokens in batch:
        assert " ".join(tokens).split() == tokens == read(" ".join(tokens))


def test_no_visible_character_is_lost_and_escaping_changes_nothing():
    rng = random.Random(1)
    texts = ["".join(rng.choices("aDx13 .,:;=-_'&$#@>()^!\"很😂", k=12)) for _ in range(20_000)]
    texts = [text for text in texts if html.unescape(text) == text]
    tokens = Corpus.from_strings(texts).to_lists()
    assert Corpus.from_strings([html.escape(text) for text in texts]).to_lists() == tokens
    for text, row in zip(texts, tokens, strict=True):
        assert "".join(row) == text.replace(" ", "")


# In quadratic time, any one of these would take minutes.
@pytest.mark.parametrize(
    ("head", "unit", "n_tokens"),
    [
        ("", "#", 10**6),
        ("", "<", 10**6),
        ("", "a.", 10**6),
        ("", "http://", 4),
        ("http://a.io/x", "!", 10**6 + 1),
        ("", "a@", 500_001),
        ("", "<a b='", 833_330),
        ("<a", " b", 500_002),
        ("", "&", 10**6),
        ("#", "1_", 3),
        ("a", "\u0301\u0316", 1),
    ],
)
def test_a_megabyte_of_repeats(head, unit, n_tokens):
    assert len(Corpus.from_strings([head + unit * (10**6 // len(unit))]).ids) == n_tokens


def test_an_oversized_document_is_refused(monkeypatch):
    monkeypatch.setattr(_reading, "MAX_DOCUMENT", 10)
    assert len(Corpus.from_strings(["a" * 10] * 2)) == 2
    with pytest.raises(ValueError, match=r"11 characters.*Split it"):
        read("a" * 11)


def test_cases_that_other_tokenizers_get_wrong(shared):
    for case in json.loads((shared / "cases/tokenizer.json").read_text(encoding="utf-8")):
        tokenizer = TweetTokenizer(output="tokens", **case["params"])
        assert tokenizer.transform([case["text"]])[0] == case["tokens"]
