import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tag import PerceptronTagger

from skltext import PosTagger, TokenVectorizer, TweetTokenizer
from skltext.text._tagger import load_tagger
from skltext.text._tagger_kernels import _best_tag


def test_tags_depend_on_context():
    text = "They refuse to permit us to obtain the refuse permit"
    assert PosTagger().transform([text])[0] == "PRP VBP TO VB PRP TO VB DT NN NN"


def test_pairs_are_single_tokens_and_other_tokens_stay():
    pairs = PosTagger("pairs").transform(["his dog can't eat 2 @ann :D http://t.co/a 好"])
    tokens = TweetTokenizer(output="tokens").transform(pairs)[0]
    assert tokens[:2] == ["his_PRP$", "dog_NN"]
    assert tokens[4:] == ["2", "@ann", ":D", "http://t.co/a", "好"]


def test_supplied_clitics_get_pairs():
    assert PosTagger("pairs").transform([["Ann", "'s", "dog"]])[0] == [
        "Ann_NNP",
        "'s_POS",
        "dog_NN",
    ]


def test_every_tag_reads_as_one_token():
    tags = load_tagger().tags
    assert TweetTokenizer(output="tokens").transform([" ".join(tags)])[0] == tags


def test_tag_ngrams_can_be_counted():
    vectorizer = TokenVectorizer(weighting="count", ngram_range=(2, 2), lowercase=False)
    counts = vectorizer.fit_transform(PosTagger().transform(["the dog saw the cat"]))
    assert counts[0, vectorizer.vocabulary_["DT NN"]] == 2


@settings(max_examples=200)
@given(st.lists(st.sampled_from([0, 100, 200, 300]), min_size=28, max_size=28))
def test_ties_fall_as_in_nltk(thousandths):
    weights = np.full((14, 48), -1000, dtype=np.int32)
    weights[:, 3] = thousandths[:14]
    weights[:, 7] = np.array(thousandths[:14])[np.argsort(thousandths[14:], kind="stable")]
    model = PerceptronTagger(load=False).model
    model.classes = {3, 7}
    model.weights = {r: {t: int(weights[r, t]) / 1000 for t in (3, 7)} for r in range(14)}
    assert _best_tag(weights, tuple(range(14))) == model.predict(dict.fromkeys(range(14), 1))[0]


def test_bad_output():
    with pytest.raises(ValueError, match="'tags', 'pairs'"):
        PosTagger("words").fit(["text"])
