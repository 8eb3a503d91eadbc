import zipfile

from skltext.datasets import load_sentence_polarity


def test_is_shuffled_and_carries_its_credit():
    corpus = load_sentence_polarity()
    assert len(corpus.data) == len(corpus.target) == 10662
    assert 0.3 < corpus.target[:100].mean() < 0.7
    assert "Pang" in corpus.DESCR and "Creative Commons" in corpus.DESCR


def test_equals_the_original(shared):
    texts, labels = load_sentence_polarity(return_X_y=True)
    with zipfile.ZipFile(shared / "nltk_data/corpora/sentence_polarity.zip") as archive:
        lines = archive.read("sentence_polarity/rt-polarity.pos").splitlines()
    positive = [text for text, label in zip(texts, labels, strict=True) if label]
    assert sorted(positive) == sorted(line.strip().decode() for line in lines)
