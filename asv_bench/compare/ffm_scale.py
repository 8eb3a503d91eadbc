"""The FFM on two threads, on a stream and on a Dask cluster."""

import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.metrics import log_loss

from skltext import FFMClassifier
from skltext.datasets import dump_libffm, iter_libffm, make_clicks

from . import _xlearn
from .ffm import click_matrix, epoch_seconds
from .harness import Row, seconds


def compare_threads():
    X, fields, y = click_matrix(300_000, 39, 20_000)
    job = "FFM epoch on two threads, 300,000 rows, 39 fields"
    one, two = (epoch_seconds(X, y, fields, n_jobs) for n_jobs in (1, 2))
    yield Row(job, "one thread", two, one)
    with tempfile.TemporaryDirectory() as folder:
        train = Path(folder, "train")
        dump_libffm(X, y, train, fields)
        yield Row(job, "xLearn on two", two, min(_xlearn.fit(train, epochs=3, threads=2)[1]))
    models = (FFMClassifier(fields=fields, n_jobs=n_jobs, random_state=0) for n_jobs in (2, 1))
    fitted = (model.fit(X[:250_000], y[:250_000]) for model in models)
    losses = (log_loss(y[250_000:], model.predict_proba(X[250_000:])) for model in fitted)
    yield Row("FFM on two threads", "one thread", *losses, "log-loss")


def stream(path, passes=1):
    model = FFMClassifier(random_state=0)
    for _ in range(passes):
        for X, y, fields in iter_libffm(path, n_fields=39, n_buckets=2**12):
            model.set_params(fields=fields).partial_fit(X, y, classes=[0, 1])


def _peak_megabytes(path, passes):
    # VmHWM starts afresh in a new program, while getrusage remembers the parent's peak.
    code = (
        f"from {__name__} import stream; stream({str(path)!r}, {passes})\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", code])) / 1024


def compare_streaming():
    X, fields, y = click_matrix(500_000, 39, 4_000)
    with tempfile.TemporaryDirectory() as folder:
        train = Path(folder, "train")
        dump_libffm(X, y, train, fields)
        ours = min(seconds(lambda: stream(train)) for _ in range(2))
        theirs = _xlearn.fit(train, epochs=1, on_disk=True)[1][0]
        yield Row("FFM from a file, 500,000 rows, 39 fields", "xLearn on disk", ours, theirs)
        if sys.platform == "linux":
            peaks = _peak_megabytes(train, 20), _peak_megabytes(train, 2)
            yield Row("FFM streaming 10 million rows", "1 million rows", *peaks, "MB")


def compare_dask():
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    X, y = make_clicks(300_000, n_fields=20, n_values=10_000, as_frame=True, random_state=0)
    train, X_test, y_test = X.assign(click=y)[:250_000], X[250_000:], y[250_000:]
    local = FFMClassifier(random_state=0).fit(train[X.columns], train["click"])
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        lazy = dd.from_pandas(train, npartitions=8)
        spread = FFMClassifier(random_state=0).fit(lazy.drop(columns="click"), lazy["click"])
    losses = (log_loss(y_test, model.predict_proba(X_test)) for model in (spread, local))
    yield Row("FFM on two Dask workers", "one process", *losses, "log-loss")
