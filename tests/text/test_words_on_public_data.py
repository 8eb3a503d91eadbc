"""The tagger and the lemmatizer against NLTK, a treebank, and the sources of their tables."""

import csv
import gzip
import subprocess
import sys
from pathlib import Path

import nltk
import numpy as np
import pytest

from skltext import Lemmatizer, LexiconScorer, PosTagger, TweetTokenizer
from skltext.text._tables import DATA, load_arrays, unpack_strings

ODD = ["-START-", "-END2-", "1999", "19999", "²", "٣٤٥٦", "-5", "a-b", "İs", "ΟΔΟΣ", "é", "\x00s"]


@pytest.fixture(scope="module")
def nltk_data(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [str(shared / "nltk_data")])
        yield


@pytest.fixture(scope="module")
def treebank(shared):
    text = gzip.decompress((shared / "data/text/en_ewt-ud-dev.conllu.gz").read_bytes()).decode()
    blocks = [[line.split("\t") for line in block.splitlines()] for block in text.split("\n\n")]
    return [[fields[1:3] for fields in block if fields[0].isdigit()] for block in blocks]


@pytest.fixture(scope="module")
def tagged(shared, nltk_data, treebank):
    with gzip.open(shared / "data/text/tweets_raw.csv.gz", "rt", encoding="utf-8") as file:
        tweets = [row["text"] for row in csv.DictReader(file)][::5]
    documents = [[word for word, _ in sentence] for sentence in treebank]
    documents += [*TweetTokenizer(output="tokens").transform(tweets), ODD, *([t] for t in ODD)]
    return documents, [[tag for _, tag in nltk.pos_tag(tokens)] for tokens in documents]


def test_tags_are_nltks(tagged):
    documents, tags = tagged
    assert list(PosTagger().transform(documents)) == tags


def test_nltk_strategy_is_nltks_in_context(tagged):
    lemmatize, pos_of = nltk.WordNetLemmatizer().lemmatize, {"V": "v", "J": "a", "R": "r"}
    expected = [
        [lemmatize(word, pos_of.get(tag[0], "n")) for word, tag in zip(*pair, strict=True)]
        for pair in zip(*tagged, strict=True)
    ]
    assert list(Lemmatizer(strategy="nltk").transform(tagged[0])) == expected


@pytest.mark.parametrize("pos", "nvar")
def test_nltk_strategy_is_nltks_on_a_dictionary(nltk_data, pos):
    words = unpack_strings(load_arrays("lemmas.npz")["forms"])[::7]
    words += [*nltk.corpus.wordnet._exception_map[pos], "ice_creams", "Dogs"]
    words = [word for word in words if any(map(str.isalpha, word))]
    lemmatize = nltk.WordNetLemmatizer().lemmatize
    assert Lemmatizer(pos, "nltk").transform([words])[0] == [lemmatize(w, pos) for w in words]


@pytest.mark.parametrize("case", [str, str.lower])
def test_accuracy_on_the_treebank(treebank, case):
    found = Lemmatizer().transform([[case(word) for word, _ in sentence] for sentence in treebank])
    right = [
        lemma.lower() == gold.lower()
        for lemmas, sentence in zip(found, treebank, strict=True)
        for lemma, (_, gold) in zip(lemmas, sentence, strict=True)
    ]
    assert np.mean(right) > 0.979


def test_each_afinn_entry_scores_itself(shared):
    scorer = LexiconScorer(shared / "data/text/AFINN-111.txt").fit([])
    assert len(scorer.lexicon_) == 2477
    assert scorer.transform(list(scorer.lexicon_))[:, 0].tolist() == list(scorer.lexicon_.values())


def test_the_bundled_tables_are_what_the_script_builds(shared, tmp_path):
    script = Path(__file__).parents[2] / "tools" / "build_text_data.py"
    subprocess.run([sys.executable, script, shared / "nltk_data", "--output", tmp_path], check=True)
    for name in ("tagger.npz", "wordnet.npz", "lemmas.npz"):
        with np.load(tmp_path / name) as built:
            np.testing.assert_equal(dict(built), load_arrays(name))
    for name in ("stop_words.json", "LICENSE-wordnet.txt"):
        assert (tmp_path / name).read_bytes() == (DATA / name).read_bytes()
