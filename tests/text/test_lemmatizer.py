import pytest

from skltext import Lemmatizer, TweetTokenizer
from skltext.text._tables import load_arrays, unpack_strings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She was hoping and hopping", "she be hope and hop"),
        ("They gave us two doses", "they give we two dose"),
        ("mice and geese ate knives", "mouse and goose eat knife"),
        ("He leaves when the leaves fall", "he leave when the leaf fall"),
        ("I saw a saw", "I see a saw"),
        ("the news of this species has data", "the news of this species have data"),
        ("an amazing and better film", "a amazing and good film"),
        ("Her dogs followed her", "her dog follow she"),
        # Capitals
        ("Dogs bark", "dog bark"),
        ("I love Dogs", "I love dog"),
        ("Steve Jobs met Bill Gates in Wales", "Steve Jobs meet Bill Gates in Wales"),
        ("United States and the Rolling Stones", "United States and the Rolling Stones"),
        ("Called John about Americans", "call John about American"),
        ("Starbucks and paris and williams", "Starbucks and paris and williams"),
        ("THEY WERE RUNNING IN PARIS", "they be run in PARIS"),
        ("I LOVED it", "I love it"),
        ("the US fights AIDS with NASA", "the US fight AIDS with NASA"),
        ("I AM here at 5 AM", "I be here at 5 AM"),
        ("the MPs sold DVDs and TVs", "the MP sell DVD and TV"),
        ("the U.S. and u.k. miss u. I do", "the U . S . and u . k . miss you . I do"),
        ("a U.S senator", "a U . S senator"),
        ("the nhs in vegas, oops", "the nhs in vegas , oops"),
        # An object shows a verb, unless an article shows a noun
        ("stop playing me", "stop play I"),
        ("at the meeting the chair spoke", "at the meeting the chair speak"),
        ("a big meeting the board held", "a big meeting the board hold"),
        # Contractions
        ("youve won and theyll lose", "you have win and they will lose"),
        ("I don't think I'm dying", "I do not think I be die"),
        ("I CAN’T, he won't, it isn't", "I can not , he will not , it be not"),
        ("It's here and she's been, we'd go", "it be here and she have be , we would go"),
        ("im gonna say i didnt", "I be go to say I do not"),
        ("Let's see John's dog's bones", "let we see John dog bone"),
        ("it stood on it's own", "it stand on it's own"),
        # Words that WordNet lacks
        ("sooooo goooood, keep goin", "so good , keep go"),
        ("she retweeted my selfies and hashtags", "she retweet my selfie and hashtag"),
        ("the co-founders were texting", "the co-founder be text"),
    ],
)
def test_best(text, expected):
    assert Lemmatizer().transform([text])[0] == expected


def test_pieces_from_other_tokenizers():
    tokens = ["I", "ca", "n't", ",", "it", "'s", "Ann", "'s", "car", "and", "we", "'ve", "won"]
    lemmas = ["I", "can", "not", ",", "it", "be", "Ann", "'s", "car", "and", "we", "have", "win"]
    assert Lemmatizer().transform([tokens])[0] == lemmas


def test_unsplit_contractions_keep_one_lemma_for_each_token():
    lemmatizer = Lemmatizer(split_contractions=False)
    assert lemmatizer.transform(["she didn't like dogs, im sure shes sad"])[0] == (
        "she didn't like dog , im sure shes sad"
    )


@pytest.mark.parametrize(
    ("pos", "best", "nltk"),
    [
        ("n", "dog hoping dose be leaf better we", "Dogs hoping dos wa leaf better u"),
        ("v", "dog hope dose be leave better we", "Dogs hop dose be leave better us"),
        ("a", "dogs hoping doses be leaves good we", "Dogs hoping doses was leaves good us"),
        ("r", "dogs hoping doses be leaves well we", "Dogs hoping doses was leaves well us"),
    ],
)
def test_a_fixed_pos_skips_the_tagger(pos, best, nltk, monkeypatch):
    monkeypatch.setattr("skltext.text._tagger.Tagger.tag", None)
    text = ["Dogs hoping doses was leaves better us"]
    assert Lemmatizer(pos).transform(text)[0] == best
    assert Lemmatizer(pos, "nltk").transform(text)[0] == nltk


def test_context_stops_at_the_end_of_a_document():
    documents = ["it", "s", "WE LOVE", "AIDS", "Steve", "Dogs", "", "on", "it's fine", "ca", "n't"]
    alone = [Lemmatizer().transform([document])[0] for document in documents]
    assert list(Lemmatizer().transform(documents)) == alone


@pytest.mark.parametrize("strategy", ["best", "nltk"])
def test_every_lemma_reads_as_one_token(strategy):
    forms = [form for form in unpack_strings(load_arrays("lemmas.npz")["forms"]) if form[0] != "'"]
    tokenize = TweetTokenizer(output="tokens").transform
    tokens = tokenize([" ".join(forms)])
    for pos in "nvar":
        lemmas = Lemmatizer(pos, strategy).transform(tokens)[0]
        assert tokenize([" ".join(lemmas)])[0] == lemmas


@pytest.mark.parametrize("params", [{"pos": "x"}, {"strategy": None}, {"split_contractions": "no"}])
def test_bad_parameters(params):
    with pytest.raises(ValueError, match=f"{next(iter(params))} must be"):
        Lemmatizer(**params).fit(["text"])
