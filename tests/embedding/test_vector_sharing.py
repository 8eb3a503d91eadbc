import copy
import gc
import pickle
import shutil
import time

import joblib
import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from skltext import MeanEmbedding, StackingEnsembler, WordVectors
from skltext.embedding import _cache, _cluster
from skltext.embedding._table import Table

X = [f"w{i % 7} w{i % 2 + 10} w{i}" for i in range(60)]
y = np.arange(60) % 2


def pipeline(vectors):
    return make_pipeline(MeanEmbedding(vectors), LogisticRegression())


def keyed(rows):
    vectors = KeyedVectors(len(next(iter(rows.values()))))
    vectors.add_vectors(list(rows), list(rows.values()))
    return vectors


@given(st.sets(st.text(max_size=3), min_size=1), st.lists(st.text(max_size=3)))
def test_lookups_agree_with_a_dict(words, queries):
    rows = {word: row for row, word in enumerate(words)}
    vectors = WordVectors({word: [row] for word, row in rows.items()})
    queries = [*queries, *words]
    assert [vectors[q][0] if q in vectors else None for q in queries] == list(
        map(rows.get, queries)
    )
    tokens = [query for query in queries if " " not in query]
    found = vectors._table.find_tokens(" ".join(tokens), len(tokens))
    assert found.tolist() == [rows.get(token, -1) for token in tokens]


def test_vectors_cannot_be_changed(make_vectors):
    source = keyed(make_vectors(3))
    vectors = WordVectors(source)
    before = source.vectors.copy()
    source.vectors[:] = 0
    vectors["w0"][:] = 0
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[0] = 0
    with pytest.raises(KeyError):
        vectors["W0"]
    np.testing.assert_array_equal(vectors.matrix, before)


@pytest.mark.parametrize(
    ("vectors", "error", "message"),
    [
        ({}, ValueError, "empty"),
        ({"a": [1, 2], "b": [1]}, ValueError, "'b' has shape"),
        ({"a": [1, np.nan]}, ValueError, "'a' holds NaN"),
        ({"a": ["x"]}, ValueError, "'a' is not a row of numbers"),
        ({1: [1]}, TypeError, "must be strings"),
        ("glove.txt", TypeError, r"WordVectors\.load"),
    ],
)
def test_bad_vectors(vectors, error, message):
    with pytest.raises(error, match=message):
        WordVectors(vectors)


def test_hash_goes_by_the_fingerprint(make_vectors, save, monkeypatch):
    rows = make_vectors(100)
    loaded = WordVectors.load(save(rows))
    assert joblib.hash(loaded) == joblib.hash(WordVectors(rows))
    renamed = {word.upper(): vector for word, vector in rows.items()}
    others = [WordVectors(renamed), WordVectors({**rows, "w50": rows["w51"]})]
    assert len({joblib.hash(vectors) for vectors in [loaded, *others]}) == 3
    before = joblib.hash(MeanEmbedding(loaded))
    loaded._table = others[1]._table  # The hash cannot see this, if it leaves the arrays alone.
    assert joblib.hash(MeanEmbedding(loaded)) == before


def test_clones_share_every_kind_of_vectors(make_vectors):
    rows = make_vectors(100)
    vectors = WordVectors(rows)
    assert clone(vectors, safe=False) is copy.deepcopy(vectors) is copy.copy(vectors) is vectors
    for source in rows, vectors, keyed(rows):
        search = GridSearchCV(pipeline(source), {"meanembedding__norm": [None, "l2"]}).fit(X, y)
        assert search.best_estimator_[0].vectors is source
        with joblib.parallel_config(backend="threading"):
            folds = cross_validate(pipeline(source), X, y, n_jobs=2, return_estimator=True)
        assert len({id(model[0].vectors_) for model in folds["estimator"]}) == 1


@pytest.mark.parametrize("change", ["train", "subwords", "rename"])
def test_changing_a_gensim_model_leaves_fitted_models_alone(change):
    sentences = [text.split() for text in X]
    model = FastText(sentences, vector_size=4, min_count=1, bucket=50, sample=0, workers=1)
    documents = [["w1", "unheard"], ["new"]]
    fitted = MeanEmbedding(model).fit(X)
    before = fitted.transform(documents)
    if change == "train":
        model.train(sentences, total_examples=len(X), epochs=5)
    elif change == "subwords":
        model.wv.vectors_ngrams += 1
    else:
        model.wv.index_to_key[0] = "new"
        model.wv.key_to_index = {word: i for i, word in enumerate(model.wv.index_to_key)}
    after = clone(fitted).fit(X).transform(documents)
    np.testing.assert_array_equal(fitted.transform(documents), before)
    expected = [model.wv.get_mean_vector(doc, pre_normalize=False) for doc in documents]
    np.testing.assert_allclose(after, expected, atol=1e-6)
    assert not np.allclose(after, before)


def test_a_plain_load_does_not_share_a_mapped_one(make_vectors, tmp_path):
    joblib.dump(WordVectors(make_vectors(100, seed=8)), tmp_path / "stored")
    mapped = joblib.load(tmp_path / "stored", mmap_mode="r")
    assert mapped._table.mapped_file is not None
    assert joblib.load(tmp_path / "stored")._table.mapped_file is None


def test_a_grid_does_not_spell_out_the_words(make_vectors, monkeypatch):
    vectors = WordVectors(make_vectors(100))
    monkeypatch.setattr(Table, "encoded", None)
    grid = {"meanembedding__vectors": [vectors], "logisticregression__C": [1, 2]}
    results = GridSearchCV(pipeline(None), grid, cv=2).fit(X, y).cv_results_
    assert [value is vectors for value in results["param_meanembedding__vectors"]] == [True] * 2


def test_clone_keeps_the_output_setting_and_forgets_the_fit(make_vectors):
    pytest.importorskip("pandas")
    twin = clone(MeanEmbedding(make_vectors(100)).set_output(transform="pandas").fit(X))
    assert not hasattr(twin, "vectors_")
    assert hasattr(twin.fit_transform(X), "iloc")


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("cached", [False, True])
def test_a_search_reads_a_file_once(cached, binary, make_vectors, save, monkeypatch):
    if not cached:
        monkeypatch.setenv("SKLTEXT_CACHE_DIR", "off")
    reads, read = [], _cache.read_rows
    monkeypatch.setattr(_cache, "read_rows", lambda *args: reads.append(1) or read(*args))
    model = pipeline(save(make_vectors(100), binary=binary))
    cross_val_score(model, X, y)
    assert len(reads) == 1
    changed = make_vectors(100, seed=1)
    save(changed, binary=binary)
    np.testing.assert_array_equal(clone(model).fit(X, y)[0].vectors_["w1"], changed["w1"])


def test_joblib_workers_map_one_copy(make_vectors, save, cache):
    def mapped_file(vectors):
        return str(vectors._table.mapped_file.filename), vectors["w7"].tolist()

    def in_workers(vectors):
        return joblib.Parallel(2)(joblib.delayed(mapped_file)(vectors) for _ in range(4))

    rows = make_vectors(3000, 100)
    path = save(rows)
    loaded = WordVectors.load(path)
    assert in_workers(loaded) == [(str(*cache.iterdir()), rows["w7"].tolist())] * 4
    in_memory = WordVectors(make_vectors(3000, 100, seed=1))
    assert len({name for name, _ in in_workers(in_memory)}) == 1
    results = cross_validate(pipeline(in_memory), X, y, n_jobs=2, return_estimator=True)
    assert all(model[0].vectors_ is in_memory for model in results["estimator"])
    expected = cross_val_score(pipeline(loaded), X, y, scoring="neg_log_loss")
    shutil.rmtree(cache)
    path.unlink()
    scores = cross_val_score(pipeline(loaded), X, y, scoring="neg_log_loss", n_jobs=2)
    np.testing.assert_allclose(scores, expected, rtol=1e-6)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        folder = str(tmp_path_factory.mktemp("workers"))

        def move_away():  # The workers find neither the client's relative paths nor its cache.
            import os

            os.chdir(folder)
            os.environ["SKLTEXT_CACHE_DIR"] = folder

        client.run(move_away)
        yield client


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize("kind", ["WordVectors", "path", "dict", "gensim", "grid value"])
def test_dask_workers_get_the_vectors_once(kind, client, make_vectors, save, monkeypatch):
    rows = make_vectors(1000, 100)
    path = save(rows)
    monkeypatch.chdir(path.parent)
    source = {"path": path.name, "dict": rows, "gensim": keyed(rows)}.get(kind)
    grid = {"meanembedding__weighting": ["uniform", "tfidf", "sif"]}
    if kind == "WordVectors":
        source = WordVectors.load(path)
    elif kind == "grid value":
        grid["meanembedding__vectors"] = [WordVectors.load(path)]
    search = GridSearchCV(pipeline(source), grid, scoring="neg_log_loss", cv=3, error_score="raise")
    local = clone(search).fit(X, y)

    # The scheduler runs in this process, so every copy that leaves it is counted here.
    copies, reduce = [], Table.__reduce__
    monkeypatch.setattr(Table, "__reduce__", lambda table: copies.append(1) or reduce(table))
    monkeypatch.setattr(Table, "shareable", None)
    downloads, handlers = [], client.cluster.scheduler.handlers
    get = handlers["publish_get"]
    monkeypatch.setitem(handlers, "publish_get", lambda **kw: downloads.append(1) or get(**kw))
    with joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=-1).fit(X, y)
    scores = [result.cv_results_["mean_test_score"] for result in (search, local)]
    np.testing.assert_allclose(*scores, rtol=1e-6)
    assert len(copies) == 1
    assert 1 <= len(downloads) <= 2


@pytest.mark.parametrize("as_path", [False, True])
def test_dask_stack_needs_no_file_on_the_workers(as_path, client, make_vectors, save, monkeypatch):
    path = save(make_vectors(1000, 100))
    monkeypatch.chdir(path.parent)
    source = path.name if as_path else WordVectors.load(path)
    sif = pipeline(source).set_params(meanembedding__weighting="sif")
    stack = StackingEnsembler([("mean", pipeline(source)), ("sif", sif)], cv=3)
    expected = clone(stack).fit(X, y).predict_proba(X)
    monkeypatch.setattr(Table, "shareable", None)  # No task may hold the whole table.
    with joblib.parallel_config(backend="dask"):
        stack.set_params(n_jobs=-1).fit(X, y)
    np.testing.assert_allclose(stack.predict_proba(X), expected, rtol=1e-5)


def test_dask_results_share_pickle_whole_and_are_released(client, make_vectors):
    vectors = WordVectors(make_vectors(1000, 100, seed=5))
    expected = MeanEmbedding(vectors).fit_transform(X)
    with joblib.parallel_config(backend="dask"):
        models = cross_validate(pipeline(vectors), X, y, n_jobs=-1, return_estimator=True)
        models = [model[0] for model in models["estimator"]]
        assert all(model.vectors_._table is vectors._table for model in models)
        stored = pickle.dumps(models[0])
        again = joblib.Parallel(-1)(joblib.delayed(model.transform)(X) for model in models)
    np.testing.assert_array_equal(again, [expected] * 5)
    assert client.list_datasets()
    del vectors, models
    assert eventually(lambda: not client.list_datasets())
    assert eventually(lambda: not any(client.run(lambda: len(_cluster._fetched)).values()))
    np.testing.assert_array_equal(pickle.loads(stored).transform(X), expected)


def test_dask_drops_the_vectors_of_a_closed_client(client, make_vectors):
    vectors = WordVectors(make_vectors(1000, 100, seed=6))
    with (
        type(client)(client.scheduler.address) as second,
        joblib.parallel_config(backend="dask", client=second),
    ):
        assert joblib.Parallel(-1)(joblib.delayed(len)(vectors) for _ in range(3)) == [1000] * 3
        [name] = [name for name in client.list_datasets() if second.id in name]
    assert name in _cluster._tables
    assert eventually(lambda: name not in client.list_datasets())


def test_dask_reports_a_missing_file(client):
    with joblib.parallel_config(backend="dask"), pytest.raises(FileNotFoundError, match="nowhere"):
        cross_val_score(pipeline("nowhere.txt"), X, y, n_jobs=-1, error_score="raise")
