"""The FFM against xLearn, and against linear models on one-hot columns."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skltext import FFMClassifier, FFMRegressor
from skltext.datasets import dump_libffm, load_libffm, make_clicks

from . import _xlearn
from .harness import Row, data_path, race, seconds


def one_hot(ids, sizes):
    """A matrix with a column for each possible id, and the field of each column."""
    indices = (ids + np.cumsum(sizes) - sizes).ravel().astype(np.int32)
    indptr = np.arange(0, ids.size + 1, ids.shape[1], dtype=np.int32)
    X = sparse.csr_array((np.ones(ids.size), indices, indptr), (len(ids), sizes.sum()))
    return X, np.repeat(np.arange(len(sizes)), sizes)


def click_matrix(n_rows, n_fields, n_values):
    ids, y = make_clicks(n_rows, n_fields=n_fields, n_values=n_values, random_state=0)
    return *one_hot(ids, ids.max(axis=0) + 1), y


def epoch_seconds(X, y, fields, n_jobs=1, extra=4):
    """The difference between a long and a short fit, per epoch."""

    def fit(epochs):
        model = FFMClassifier(fields=fields, max_iter=epochs, early_stopping=False, n_jobs=n_jobs)
        return min(seconds(lambda: model.fit(X, y)) for _ in range(2))

    return (fit(1 + extra) - fit(1)) / extra


def _epoch(job, X, fields, y, predict=False):
    with tempfile.TemporaryDirectory() as folder:
        train, stored = Path(folder, "train"), Path(folder, "model")
        dump_libffm(X, y, train, fields)
        theirs = min(_xlearn.fit(train, stored if predict else "none", epochs=3)[1])
        yield Row(f"FFM epoch, {job}", "xLearn", epoch_seconds(X, y, fields), theirs)
        if predict:
            model = FFMClassifier(fields=fields, max_iter=1, early_stopping=False).fit(X, y)
            ours = min(seconds(lambda: model.predict_proba(X)) for _ in range(3))
            theirs = min(_xlearn.predict(train, stored, Path(folder, "out")) for _ in range(2))
            yield Row(f"FFM prediction, {job}", "xLearn", ours, theirs)


def compare_epoch_in_cache():
    yield from _epoch("200,000 rows, 39 fields, 2 MB", *click_matrix(200_000, 39, 200), True)


def compare_epoch_out_of_cache():
    yield from _epoch("200,000 rows, 39 fields, 300 MB", *click_matrix(200_000, 39, 100_000), True)


def compare_epoch_few_fields():
    yield from _epoch("1,000,000 rows, 10 fields", *click_matrix(1_000_000, 10, 2_000))


def _against_xlearn(job, paths):
    (X, y, fields), (X_val, y_val, _), (X_test, y_test, _) = load_libffm(paths)
    model = FFMClassifier(fields=fields, random_state=0).fit(X, y, X_val=X_val, y_val=y_val)
    stored, output = paths[0].with_name("model"), paths[0].with_name("out")
    _xlearn.fit(paths[0], stored, epochs=100, valid=paths[1])
    _xlearn.predict(paths[2], stored, output)
    ours, theirs = (log_loss(y_test, p) for p in (model.predict_proba(X_test), np.loadtxt(output)))
    return Row(f"FFM, {job}", "xLearn", ours, theirs, "log-loss")


def compare_log_loss():
    parts = ("train", "valid", "test")
    for name in ("criteo39", "avazu", "adult", "phishing"):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, part) for part in parts]
            for path in paths:
                packed = data_path(f"ctr/{name}.{path.name}.ffm.gz").read_bytes()
                path.write_bytes(gzip.decompress(packed))
            yield _against_xlearn(name, paths)

    # Sparse ids: each rating, against the same user and time with a film drawn at random.
    rng = np.random.default_rng(0)
    table = pd.read_csv(data_path("ctr/movielens.csv.gz"))
    time = pd.to_datetime(table["timestamp"], unit="s").dt
    columns = table["userId"], table["movieId"], time.hour, time.day_of_week, time.year
    rated = np.column_stack([pd.factorize(column)[0] for column in columns])
    drawn = rated.copy()
    drawn[:, 1] = rng.integers(rated[:, 1].max() + 1, size=len(drawn))
    X, fields = one_hot(np.vstack([rated, drawn]), rated.max(axis=0) + 1)
    y = np.repeat([1, 0], len(rated))
    splits = np.split(rng.permutation(len(y)), [int(0.7 * len(y)), int(0.85 * len(y))])
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, part) for part in parts]
        for path, rows in zip(paths, splits, strict=True):
            dump_libffm(X[rows], y[rows], path, fields)
        yield _against_xlearn("movielens user × film × context", paths)


def _raw(name, target, columns=None):
    table = pd.read_csv(data_path(f"ctr/{name}.csv.gz"))
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    X, y = table[columns] if columns else table.drop(columns=target), table[target]
    cut = int(0.85 * len(table))
    return X[:cut], y[:cut], X[cut:], y[cut:]


def _linear(model):
    return make_pipeline(OneHotEncoder(handle_unknown="ignore"), model)


def compare_raw_tables():
    for name in ("criteo39", "avazu"):
        X, y, X_test, y_test = _raw(name, "label")
        models = FFMClassifier(random_state=0), _linear(LogisticRegression(C=0.05))
        losses = (log_loss(y_test, model.fit(X, y).predict_proba(X_test)) for model in models)
        yield Row(f"FFM, raw {name}", "one-hot, logistic regression", *losses, "log-loss")
    X, y, X_test, y_test = _raw("movielens", "rating", ["userId", "movieId", "genres"])
    models = FFMRegressor(random_state=0), _linear(Ridge(alpha=5))
    errors = (root_mean_squared_error(y_test, model.fit(X, y).predict(X_test)) for model in models)
    yield Row("FFM, raw movielens", "one-hot, ridge", *errors, "RMSE")


def _predictions(job, X, y, sizes):
    peer = "one-hot, logistic regression"
    ours = FFMClassifier(max_iter=1, random_state=0).fit(X, y)
    theirs = _linear(LogisticRegression(tol=1)).fit(X, y)
    for size in sizes:
        rows, calls = X[:size], max(1, 20 // size)
        yield race(
            f"FFM prediction, {size:,} × {X.shape[1]}, {job}",
            peer,
            lambda: [ours.predict_proba(rows) for _ in range(calls)],  # noqa: B023
            lambda: [theirs.predict_proba(rows) for _ in range(calls)],  # noqa: B023
            calls=calls,
        )


def compare_ways_in():
    sizes = (1, 100, 50_000)
    for n_fields in (3, 39):
        ids, y = make_clicks(sizes[-1], n_fields=n_fields, as_frame=True, random_state=0)
        texts = "v" + ids.astype(str)
        yield from _predictions("pandas strings", texts, y, sizes)
        yield from _predictions("polars strings", pl.DataFrame(texts.to_dict("list")), y, sizes)
        yield from _predictions("pandas integers", ids, y, sizes)
        yield from _predictions("NumPy integers", ids.to_numpy(), y, sizes)
    X, y, *_ = _raw("criteo39", "label")
    yield from _predictions("raw criteo39", X, y, (1, 100, 10_000))
