"""The FFM estimators, and files in libffm's format."""

import tempfile
from pathlib import Path

from sklearn.preprocessing import OneHotEncoder

from skltext import FFMClassifier, FFMRegressor
from skltext.datasets import dump_libffm, iter_libffm, load_libffm, make_clicks

N_ROWS = 50_000


def one_hot(ids):
    encoder = OneHotEncoder().fit(ids)
    fields = [field for field, values in enumerate(encoder.categories_) for _ in values]
    return encoder.transform(ids), fields


class FFM:
    params = (["classifier", "regressor"], ["array", "strings", "sparse"], [10, 39])
    param_names = ("estimator", "input", "n_fields")

    def setup(self, estimator, form, n_fields):
        frame = form == "strings"
        X, self.y = make_clicks(N_ROWS, n_fields=n_fields, as_frame=frame, random_state=0)
        X, fields = one_hot(X) if form == "sparse" else (X.astype(str) if frame else X, None)
        kind = FFMClassifier if estimator == "classifier" else FFMRegressor
        self.model = kind(fields=fields, max_iter=3, early_stopping=False, random_state=0)
        self.X, self.row = X, X[:1]
        self.model.fit(X, self.y).predict(self.row)

    def time_fit(self, *_):
        self.model.fit(self.X, self.y)

    def time_partial_fit(self, *_):
        self.model.partial_fit(self.X, self.y)

    def time_predict(self, *_):
        self.model.predict(self.X)

    def time_predict_one_row(self, *_):
        self.model.predict(self.row)

    def time_field_interactions(self, *_):
        self.model.field_interactions(self.X)

    peakmem_fit = time_fit
    peakmem_partial_fit = time_partial_fit
    peakmem_predict = time_predict


class FFMThreads:
    params = (1, 2)
    param_names = ("n_jobs",)

    def setup(self, n_jobs):
        self.X, self.y = make_clicks(2 * N_ROWS, n_fields=39, n_values=20_000, random_state=0)
        self.model = FFMClassifier(max_iter=5, early_stopping=False, n_jobs=n_jobs)
        self.model.fit(self.X[:100], self.y[:100])

    def time_fit(self, n_jobs):
        self.model.fit(self.X, self.y)


class ClickData:
    def setup(self):
        ids, self.y = make_clicks(N_ROWS, n_fields=39, random_state=0)
        self.X, self.fields = one_hot(ids)
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "clicks.ffm")
        self.time_dump_libffm()
        self.time_load_libffm()

    def teardown(self):
        self.folder.cleanup()

    def time_make_clicks(self):
        make_clicks(N_ROWS, n_fields=39, random_state=0)

    def time_dump_libffm(self):
        dump_libffm(self.X, self.y, self.path, self.fields)

    def time_load_libffm(self):
        load_libffm(self.path)

    def time_iter_libffm(self):
        for _ in iter_libffm(self.path, 5_000, n_fields=39, n_buckets=1024):
            pass

    peakmem_make_clicks = time_make_clicks
    peakmem_dump_libffm = time_dump_libffm
    peakmem_load_libffm = time_load_libffm
    peakmem_iter_libffm = time_iter_libffm
