import gzip
import os
import pickle
import pickletools
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from gensim import downloader
from gensim.models import FastText, KeyedVectors, Word2Vec
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

from skltext import MeanEmbedding, WordVectors
from skltext.text import _input

WORDS = [f"w{i}" for i in range(30)]
VECTORS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(30, 6)).astype("f4"), strict=True))
WEIGHTINGS = ["uniform", "tfidf", "sif"]


def documents(n, seed=0, n_words=30):
    rng = np.random.default_rng(seed)
    return [[f"w{i % n_words}" for i in rng.zipf(1.3, rng.integers(1, 12))] for _ in range(n)]


@pytest.fixture(scope="module")
def keyed():
    vectors = KeyedVectors(6)
    vectors.add_vectors(WORDS, list(VECTORS.values()))
    return vectors


@pytest.mark.parametrize("norm", [None, "l2"])
@given(st.lists(st.lists(st.sampled_from([*WORDS, "x", "y"]), min_size=1), min_size=1))
def test_uniform_equals_gensim(keyed, norm, docs):
    options = {"pre_normalize": False, "post_normalize": norm == "l2"}
    expected = [keyed.get_mean_vector(doc, **options) for doc in docs]
    embedding = MeanEmbedding(keyed, norm=norm).fit([["w0"]])
    result = embedding.transform(docs)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, expected, atol=1e-5)
    np.testing.assert_array_equal(embedding.transform([" ".join(doc) for doc in docs]), result)


def test_tfidf_uses_the_training_idf():
    train, test = documents(50, n_words=20), documents(50, seed=1)
    idf = TfidfVectorizer(analyzer=list, vocabulary=WORDS, norm=None).fit(train)
    weights = idf.transform(test).toarray()
    expected = weights @ np.array(list(VECTORS.values())) / weights.sum(axis=1, keepdims=True)
    shouted = [[word.upper() if i % 2 else word for i, word in enumerate(doc)] for doc in train]
    embedding = MeanEmbedding(VECTORS, weighting="tfidf").fit(shouted)
    np.testing.assert_allclose(embedding.transform(test), expected, atol=1e-6)


@pytest.mark.parametrize("n_components", [0, 1, 2])
def test_sif_follows_the_paper(n_components):
    train, test = documents(5000, n_words=20), documents(50, seed=1)
    counts = Counter(word for doc in train for word in doc)

    def means(docs):
        weighted = {w: v * 0.01 / (0.01 + counts[w] / counts.total()) for w, v in VECTORS.items()}
        return np.array([np.mean([weighted[w] for w in doc], axis=0, dtype=float) for doc in docs])

    common = np.linalg.svd(means(train), full_matrices=False)[2][:n_components]
    expected = means(test) - means(test) @ common.T @ common
    embedding = MeanEmbedding(VECTORS, weighting="sif", sif_alpha=0.01, sif_components=n_components)
    np.testing.assert_allclose(embedding.fit(train).transform(test), expected, atol=1e-6)


def test_sif_does_not_scale_up_rounding_noise():
    assert not MeanEmbedding(VECTORS, weighting="sif", norm="l2").fit_transform(["w1 w2"]).any()


def test_as_written_then_lower_case():
    vectors = {"Apple": [1], "apple": [2], "pie": [3], ":d": [4], "#tag": [5], "οδος": [6]}
    embedding = MeanEmbedding(vectors).fit(["pie"])
    result = embedding.transform(["Apple", "APPLE", "Pie", ":D", "#Tag", "ΟΔΟΣ", "İ"])
    assert result.ravel().tolist() == [1, 2, 3, 0, 5, 6, 0]


@pytest.mark.parametrize("norm", [None, "l2"])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_no_known_token_gives_zeros(weighting, norm):
    vectors = {**VECTORS, "zero": np.zeros(6), "anti": -VECTORS["w29"]}
    embedding = MeanEmbedding(vectors, weighting=weighting, norm=norm).fit(documents(20, n_words=9))
    result = embedding.transform(["", None, np.nan, "unknown", "zero", "w29 anti"])
    np.testing.assert_allclose(result, np.zeros((6, 6)), atol=0)
    assert embedding.transform([]).shape == (0, 6)
    assert not embedding.transform([[]]).any()


def test_a_very_long_document_keeps_its_precision():
    result = MeanEmbedding(VECTORS).fit_transform([["w1"] * 500_000])
    np.testing.assert_allclose(result[0], VECTORS["w1"], rtol=1e-6)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_coverage(weighting):
    embedding = MeanEmbedding(VECTORS, weighting=weighting)
    assert embedding.fit(["w1 W2 w1 nope"]).coverage_ == 0.75
    with pytest.warns(UserWarning, match=r"only 25.0% .* 'often', 'once'\. "):
        embedding.fit(["w1 once often often"])
    with pytest.warns(UserWarning, match="only 0.0%"):
        assert np.isfinite(embedding.fit(["nope"]).transform(["w1"])).all()
    with pytest.warns(UserWarning, match="no tokens"):
        assert embedding.fit(["", None]).transform(["w1"]).any()


def test_every_source_gives_the_same(keyed, save):
    docs, path = documents(20), save(VECTORS, binary=True)
    expected = MeanEmbedding(VECTORS).fit_transform(docs)
    for source in path, str(path), WordVectors(VECTORS), keyed:
        np.testing.assert_array_equal(MeanEmbedding(source).fit_transform(docs), expected)


def test_a_refit_sees_changed_vectors():
    vectors = {"a": [1.0]}
    embedding = MeanEmbedding(vectors).fit(["a"])
    vectors["a"] = [2.0]
    assert embedding.transform(["a"]) == 1
    assert clone(embedding).fit_transform(["a"]) == embedding.fit_transform(["a"]) == 2


def test_a_failed_refit_leaves_the_model_whole():
    embedding = MeanEmbedding(VECTORS, weighting="sif")
    expected = embedding.fit_transform(documents(20))
    with pytest.raises(ValueError, match="sif_components"):
        embedding.set_params(vectors={"w1": [1]}).fit(["w1"])
    np.testing.assert_array_equal(embedding.transform(documents(20)), expected)


def test_subwords_serve_unknown_words():
    model = FastText(documents(20), vector_size=5, min_count=1, bucket=100, workers=1)
    docs = [["w1", "unheard"], ["w2"], ["Wörter"]]
    expected = [model.wv.get_mean_vector(doc, pre_normalize=False) for doc in docs]
    embedding = MeanEmbedding(model).fit(docs)
    assert embedding.coverage_ == 1
    stored = pickle.dumps(embedding)
    assert b"gensim" not in stored
    for fitted in embedding, pickle.loads(stored), MeanEmbedding(model, max_words=0).fit(docs):
        np.testing.assert_allclose(fitted.transform(docs), expected, atol=1e-6)


def test_gensim_data_names(tmp_path, save, monkeypatch):
    def download(name, return_path):
        calls.append(name)
        if name != "glove-twitter-25":
            raise ValueError("Incorrect model/corpus name")
        (tmp_path / name).mkdir()
        return str(save(gzip.compress(b"a 1 2\n"), f"{name}/{name}.gz"))

    calls = []
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    monkeypatch.setattr(downloader, "load", download)
    for _ in "downloads", "finds the download":
        assert MeanEmbedding("glove-twitter-25").fit_transform(["a"]).tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="gensim-data could not supply"):
        MeanEmbedding("glove-twitter-26").fit(["a"])
    with pytest.raises(FileNotFoundError):
        MeanEmbedding("glove-twitter-25.txt").fit(["a"])
    assert calls == ["glove-twitter-25", "glove-twitter-26"]


def test_training_equals_gensim():
    docs = documents(300)
    options = {"vector_size": 8, "window": 2, "min_count": 9, "sg": 0, "epochs": 2, "negative": 3}
    expected = Word2Vec(docs, seed=3, workers=1, **options).wv
    trained = MeanEmbedding(random_state=3, **options).fit(docs).vectors_
    assert list(trained) == expected.index_to_key
    np.testing.assert_allclose(trained.matrix, expected.vectors, atol=1e-6)


def test_training_repeats_in_a_new_process():
    docs = [" ".join(doc) for doc in documents(100)]
    code = (
        "import sys; from skltext import MeanEmbedding; "
        "print(MeanEmbedding(random_state=0).fit(sys.argv[1:]).vectors_.fingerprint)"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    there = subprocess.check_output([sys.executable, "-c", code, *docs], env=environment, text=True)
    here = [MeanEmbedding(random_state=seed).fit(docs).vectors_.fingerprint for seed in (0, 1)]
    assert here[0] == there.strip() != here[1]


def test_the_end_of_a_long_document_is_trained_on():
    document = [f"w{i % 500}" for i in range(12_000)] + ["late", "words"] * 200
    embedding = MeanEmbedding(vector_size=10, sample=0, epochs=1, random_state=0).fit([document])
    assert np.linalg.norm(embedding.vectors_["late"]) > 0.5  # It starts under 0.32.


@pytest.mark.parametrize("options", [{}, {"min_count": 5}, {"negative": 0, "sample": 0}])
@pytest.mark.parametrize("docs", [["hello"], ["good film", "bad", ""]])
def test_a_tiny_corpus_trains(docs, options):
    result = MeanEmbedding(vector_size=7, **options).fit_transform(docs)
    assert result.shape == (len(docs), 7)
    assert np.isfinite(result).all()
    assert result[0].any()


def test_training_on_nothing_gives_zeros():
    with pytest.warns(UserWarning, match="no tokens"):
        embedding = MeanEmbedding(vector_size=3).fit(["", None])
    assert pickle.loads(pickle.dumps(embedding)).transform(["a"]).tolist() == [[0, 0, 0]]


def test_a_stored_model_needs_neither_file_nor_cache(save, cache, tmp_path):
    path = save(VECTORS)
    embedding = MeanEmbedding(path, weighting="sif").fit(documents(20, n_words=5))
    expected = embedding.transform(["w29 w1"])
    (tmp_path / "a").write_bytes(pickle.dumps(embedding))
    joblib.dump(embedding, tmp_path / "b")
    del embedding
    for file in path, *cache.iterdir():
        file.unlink()
    for name, mode in ("a", None), ("b", None), ("b", "r"):
        stored = joblib.load(tmp_path / name, mmap_mode=mode)
        np.testing.assert_array_equal(stored.transform(["w29 w1"]), expected)
        del stored


def test_a_pickle_holds_plain_data_and_a_version(monkeypatch):
    stored = pickle.dumps(MeanEmbedding(VECTORS).fit(["w1"]), protocol=3)
    names = {name for op, name, _ in pickletools.genops(stored) if op.name == "GLOBAL"}
    assert {name for name in names if not name.startswith(("numpy", "builtins"))} == {
        "skltext.embedding._mean MeanEmbedding",
        "skltext.embedding._word_vectors restore",
    }
    monkeypatch.setattr(WordVectors, "_state_version", 0)
    with pytest.raises(ValueError, match="newer skltext"):
        pickle.loads(stored)


@pytest.mark.parametrize("kind", ["path", "dict", "WordVectors"])
def test_max_words_keeps_a_pickle_small(kind, make_vectors, save):
    rows = make_vectors(2000, 50)
    source = {"path": save(rows), "dict": rows, "WordVectors": WordVectors(rows)}[kind]
    train, options = ["w1 W1500 w1500 nope", "w1999"], {"weighting": "tfidf"}
    full = MeanEmbedding(source, **options).fit(train)
    small = MeanEmbedding(source, max_words=10, **options).fit(train)
    assert len(pickle.dumps(small)) < 10_000 < 400_000 < len(pickle.dumps(full)) < 500_000
    assert small.vectors is source
    small = pickle.loads(pickle.dumps(small))
    assert list(small.vectors_) == [*WORDS[:10], "w1500", "w1999"]
    np.testing.assert_array_equal(small.transform([*train, "w9"]), full.transform([*train, "w9"]))
    assert not small.transform(["w10"]).any()


def test_a_parameter_set_after_fit_survives_a_pickle():
    embedding = MeanEmbedding(VECTORS).fit(["w1"]).set_params(vectors={"a": [1]})
    assert pickle.loads(pickle.dumps(embedding)).vectors == {"a": [1]}


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_blocks_threads_and_batches_change_nothing(weighting, monkeypatch):
    docs = documents(300)
    embedding = MeanEmbedding(VECTORS, weighting=weighting)
    expected = embedding.fit_transform(docs)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda doc: embedding.transform([doc])[0], docs))
    np.testing.assert_array_equal(rows, expected)
    monkeypatch.setattr(_input, "_BLOCK", 100)
    for n_jobs in None, 2:
        np.testing.assert_array_equal(embedding.set_params(n_jobs=n_jobs).transform(docs), expected)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(library):
    frames = pytest.importorskip(library)
    column = frames.Series(["w1", None])
    result = MeanEmbedding(VECTORS).set_output(transform=library).fit(column).transform(column)
    assert list(result.columns) == [f"meanembedding{i}" for i in range(6)]
    assert result.to_numpy().dtype == np.float32
    np.testing.assert_array_equal(result.to_numpy(), [VECTORS["w1"], np.zeros(6)])


def test_dask_series_are_transformed_by_partition():
    dd, pd = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    column = pd.Series([" ".join(doc) for doc in documents(20)])
    embedding = MeanEmbedding(VECTORS).fit(column)
    result = embedding.transform(dd.from_pandas(column, npartitions=3)).compute(scheduler="sync")
    np.testing.assert_array_equal(result, embedding.transform(column))


@pytest.mark.parametrize(
    "options",
    [
        {"vectors": np.ones((2, 2))},
        {"weighting": "idf"},
        {"norm": "l1"},
        {"max_words": -1},
        {"sif_alpha": np.nan},
        {"sif_components": 6, "weighting": "sif"},
        {"vector_size": 0},
        {"sample": np.nan},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        MeanEmbedding(**{"vectors": VECTORS, **options}).fit(["w1"])
