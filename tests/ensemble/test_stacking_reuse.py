"""Shared steps and the cache save work and never change a result."""

import os
import pickle
import random
import subprocess
import sys
import uuid
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection

from skltext import StackingEnsembler
from skltext.ensemble._fingerprint import fingerprint

X = np.random.default_rng(0).normal(3, 2, size=(60, 4))
Y = X @ [1, -2, 0.5, 0] + np.random.default_rng(1).normal(size=60)
CV = KFold(3)
CALLS = Counter()


@pytest.fixture(autouse=True)
def _forget_calls():
    CALLS.clear()


class Step(TransformerMixin, BaseEstimator):
    def __init__(self, tag="step", source=None):
        self.tag = tag
        self.source = source

    def fit(self, X, y=None):
        CALLS[f"{self.tag} fit"] += 1
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        CALLS[f"{self.tag} transform"] += 1
        return X - self.mean_


class CrossFitted(Step):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X) + np.arange(len(X))[:, None] % 2


class Model(RegressorMixin, BaseEstimator):
    def __init__(self, tag="model", alpha=1.0):
        self.tag = tag
        self.alpha = alpha

    def fit(self, X, y, sample_weight=None):
        if CALLS["budget"] and CALLS[self.tag] == CALLS["budget"]:
            raise KeyboardInterrupt
        CALLS[self.tag] += 1
        self.ridge_ = Ridge(self.alpha).fit(X, y, sample_weight)
        return self

    def predict(self, X):
        return self.ridge_.predict(X)


class Handle:
    """Like word vectors: shared by clones, and too large to read or store."""

    def __init__(self, fingerprint):
        self.fingerprint = fingerprint

    def __sklearn_clone__(self):
        return self

    def __getstate__(self):
        CALLS["handle pickled"] += 1
        return vars(self)


def double_in_place(X):
    X *= 2
    return X


def stack_of(*models, **options):
    options = {"cv": CV, **options}
    return StackingEnsembler([(f"m{i}", model) for i, model in enumerate(models)], **options)


def test_equal_first_steps_run_once_per_fold():
    stack = stack_of(
        make_pipeline(Step("a"), Step("b"), Ridge()),
        make_pipeline(make_pipeline(Step("a"), "passthrough", Step("b")), Ridge(5)),
        make_pipeline(Step("a"), Ridge()),
        make_pipeline(Step("c"), Step("b"), Ridge()),
    ).fit(X, Y)
    assert (CALLS["a fit"], CALLS["b fit"], CALLS["a transform"]) == (3, 6, 3 + 3)
    CALLS.clear()
    pickle.loads(pickle.dumps(stack)).predict(X)
    assert CALLS == {"a transform": 3, "b transform": 6, "c transform": 3}


def test_steps_are_shared_only_on_the_same_columns():
    model = make_pipeline(Step(), Ridge())
    models = [("a", model, [0, 1]), ("b", model, slice(2)), ("c", model, [1, 0])]
    StackingEnsembler(models, cv=CV).fit(X, Y)
    assert CALLS["step fit"] == 6


STEPS = [
    StandardScaler(copy=False),
    StandardScaler(copy=False, with_mean=False),
    FunctionTransformer(double_in_place),
    FunctionTransformer(lambda X: X + 1),
    FunctionTransformer(lambda X: X + 2),
    FunctionTransformer(),
    CrossFitted(),
    PCA(3, copy=False, random_state=0),
]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(STEPS), max_size=3), min_size=2, max_size=4))
def test_sharing_never_changes_a_result(chains):
    models = [make_pipeline(*map(clone, chain), Ridge(copy_X=False)) for chain in chains]
    data = X.copy()
    stack = stack_of(*models).fit(data, Y)
    new = stack.predict_each(data)
    assert_array_equal(data, X)
    for number, model in enumerate(models):
        oof = cross_val_predict(model, X, Y, cv=CV)
        fits = [clone(model).fit(X[train], Y[train]) for train, _ in CV.split(X)]
        assert_allclose(stack.oof_predictions_[f"m{number}"][:, 0], oof)
        assert_allclose(new[f"m{number}"][:, 0], np.mean([f.predict(X.copy()) for f in fits], 0))


@pytest.mark.parametrize("container", ["list", "array", "series", "column"])
def test_a_step_may_overwrite_token_lists(container):
    def pop_each(documents):
        return [[document.pop()] for document in documents]

    documents = [[row, -row] for row in Y.tolist()]
    data = documents if container == "list" else np.fromiter(documents, dtype=object)
    if container in ("series", "column"):
        data = pytest.importorskip("pandas").Series(data, name="tokens")
        data = data.to_frame() if container == "column" else data
    columns = "tokens" if container == "column" else None
    model = make_pipeline(FunctionTransformer(pop_each), Ridge(1e-9))
    stack = StackingEnsembler([("a", model, columns), ("b", model, columns)]).fit(data, Y)
    assert_allclose(stack.predict_each(data)["b"][:, 0], Y, atol=1e-6)
    assert all(len(document) == 2 for document in documents)


def add_noise(X):
    return X + np.random.normal(size=X.shape)  # noqa: NPY002


@pytest.mark.parametrize("random_state", [0, None])
@pytest.mark.parametrize(
    ("step", "shared"),
    [
        (GaussianRandomProjection(2, random_state=1), True),
        (GaussianRandomProjection(2), False),
        (FunctionTransformer(add_noise), False),
    ],
)
def test_random_steps_are_shared_only_with_a_seed(step, shared, random_state):
    model = make_pipeline(step, Ridge())
    oof = stack_of(model, model, random_state=random_state).fit(X, Y).oof_predictions_
    assert np.allclose(oof["m0"], oof["m1"]) == shared


def test_the_stack_seeds_its_models_without_changing_them():
    model = make_pipeline(GaussianRandomProjection(2), Ridge())
    alone = stack_of(model).fit(X, Y).oof_predictions_["m0"]
    assert_array_equal(stack_of(model, model).fit(X, Y).oof_predictions_["m0"], alone)
    assert model[0].random_state is None


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_target_encoder_that_does_not_shuffle_gets_no_seed():
    model = make_pipeline(TargetEncoder(shuffle=False), Ridge())
    oof = stack_of(model).fit(X.round(), Y).oof_predictions_["m0"]
    assert_allclose(oof[:, 0], cross_val_predict(model, X.round(), Y, cv=CV))


@pytest.mark.parametrize("labels", [(-1, 1), (1, 2), ("ham", "spam")])
def test_a_frozen_classifier_answers_in_the_users_labels(labels):
    positive = X[:, 0] > np.median(X[:, 0])
    named = np.array(labels)[positive.astype(int)]
    model = LogisticRegression().fit(X, named)
    stack = StackingEnsembler([("old", FrozenEstimator(model))], stack_method="predict")
    found = stack.fit(X, named).predict_each(X)["old"]
    assert_array_equal(found[:, -1], model.predict(X) == labels[1])
    with pytest.raises(ValueError, match="knows 2 classes, and y has 3"):
        stack.fit(X, np.arange(len(X)) % 3)

    final = LogisticRegression().fit(found, named)
    stack.set_params(final_estimator=FrozenEstimator(final)).fit(X, named)
    assert_array_equal(stack.predict(X), final.predict(found))


def test_frozen_steps_differ_by_what_they_learnt():
    scalers = [FrozenEstimator(StandardScaler().fit(X * size)) for size in (1, 100)]
    oof = stack_of(*(make_pipeline(s, Ridge()) for s in scalers)).fit(X, Y).oof_predictions_
    assert not np.allclose(oof["m0"], oof["m1"])


@pytest.mark.parametrize("test_predictions", ["fold_average", "refit"])
def test_a_second_fit_comes_from_the_cache_with_its_steps_still_shared(tmp_path, test_predictions):
    first = FunctionTransformer(lambda X: X**2)
    models = [make_pipeline(first, Step(), Model(alpha=alpha)) for alpha in (1, 9)]
    stack = stack_of(*models, test_predictions=test_predictions)
    expected = clone(stack).fit(X, Y).predict(X)
    stack.set_params(memory=tmp_path).fit(X, Y)
    CALLS.clear()
    again = clone(stack).set_params(scoring="neg_mean_absolute_error").fit(X.copy(), Y.copy())
    assert not CALLS
    assert_array_equal(again.predict(X), expected)
    assert {"step transform": 1 if test_predictions == "refit" else 3} == CALLS


@pytest.mark.parametrize(("step", "refits"), [(Step(), 0), (CrossFitted(), 3)])
def test_adding_a_model_fits_only_that_model(tmp_path, step, refits):
    old, new = make_pipeline(step, Model("old")), make_pipeline(step, Model("new", 5))
    expected = stack_of(old, new).fit(X, Y).predict(X)
    stack_of(old, memory=str(tmp_path)).fit(X, Y)
    CALLS.clear()
    stack = stack_of(old, new, memory=str(tmp_path)).fit(X, Y)
    assert (CALLS["old"], CALLS["new"], CALLS["step fit"]) == (0, 3, refits)
    assert_array_equal(stack.predict(X), expected)
    assert stack.estimators_["m0"][0][0] is stack.estimators_["m1"][0][0]


def test_an_interrupted_fit_resumes(tmp_path):
    stack = stack_of(*(make_pipeline(Step(), Model(alpha=a)) for a in (1, 9)), memory=tmp_path)
    CALLS["budget"] = 3
    with pytest.raises(KeyboardInterrupt):
        stack.fit(X, Y)
    CALLS.clear()
    stack.fit(X, Y)
    assert CALLS["model"] == 3
    assert_array_equal(stack.predict(X), clone(stack).set_params(memory=None).fit(X, Y).predict(X))


def test_a_damaged_entry_is_fitted_again(tmp_path):
    stack = stack_of(make_pipeline(Step(), Model()), memory=tmp_path)
    expected = stack.fit(X, Y).predict(X)
    for entry in tmp_path.rglob("output.pkl"):
        entry.write_bytes(entry.read_bytes()[:20])
    assert_array_equal(stack.fit(X, Y).predict(X), expected)
    assert CALLS["model"] == 6


def test_a_grid_over_the_final_estimator_fits_each_model_once_per_outer_fold(tmp_path):
    grid = {"final_estimator__alpha": [0.1, 1, 10], "log_proba": [True, False]}
    GridSearchCV(stack_of(Model(), memory=tmp_path), grid, cv=2).fit(X, Y)
    assert CALLS["model"] == (2 + 1) * 3


@pytest.mark.parametrize(
    "change",
    [
        {"X": X + (np.arange(60) == 7)[:, None] * 1e-9},
        {"X": X.astype(np.float32)},
        {"y": Y[::-1]},
        {"sample_weight": np.arange(60)},
        {"cv": KFold(3, shuffle=True, random_state=0)},
        {"m0__model__alpha": 2},
        {"m0__step__source": Handle("other")},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_never_hits_an_old_entry(tmp_path, change):
    stack = stack_of(make_pipeline(Step(source=Handle("one")), Model()), memory=tmp_path)
    data = {"X": X, "y": Y, "sample_weight": np.ones(60)}
    stack.fit(**data).fit(**data)
    assert CALLS["model"] == 3
    stack.set_params(**{key: value for key, value in change.items() if key not in data})
    stack.fit(**{key: change.get(key, value) for key, value in data.items()})
    assert CALLS["model"] == 6
    assert CALLS["handle pickled"] == 0


@pytest.mark.parametrize("spell", [str, Path, lambda path: [str(path)], lambda path: path.parent])
def test_a_changed_file_never_hits_an_old_entry(tmp_path, spell):
    path = tmp_path / "files" / "lexicon.txt"
    path.parent.mkdir()
    path.write_text("good 1")
    stack = stack_of(make_pipeline(Step(source=spell(path)), Model()), memory=tmp_path / "cache")
    stack.fit(X, Y).fit(X, Y)
    assert CALLS["model"] == 3
    before = path.stat()
    path.write_text("good 2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    stack.fit(X, Y)
    assert (CALLS["model"], CALLS["step fit"]) == (6, 6)


class Logs(Step):
    """Appends to its file, or adds a file to its folder."""

    def fit(self, X, y=None):
        path = Path(self.source)
        with open(path / uuid.uuid4().hex if path.is_dir() else path, "a") as log:
            log.write("fit\n")
        return super().fit(X)

    def predict(self, X):
        return X[:, 0]


@pytest.mark.parametrize("start", [Path.touch, Path.mkdir, Path.exists])
@pytest.mark.parametrize("after", [[], [Model()]], ids=["last", "first"])
def test_a_log_that_a_step_writes_is_not_taken_for_its_input(tmp_path, start, after):
    start(tmp_path / "log")
    model = make_pipeline(Logs(source=str(tmp_path / "log")), *after)
    stack = stack_of(model, final_estimator=Ridge(), memory=tmp_path / "cache")
    stack.fit(X, Y).fit(X, Y)
    assert CALLS["step fit"] == 3


def test_a_file_that_a_step_only_creates_is_its_input(tmp_path):
    class Downloads(Step):
        def fit(self, X, y=None):
            if not self.source.exists():
                self.source.write_text("good 1")
            return super().fit(X)

    path = tmp_path / "lexicon.txt"
    stack = stack_of(make_pipeline(Downloads(source=path), Model()), memory=tmp_path / "cache")
    stack.fit(X, Y)
    path.write_text("good 2")
    stack.fit(X, Y)
    assert CALLS["model"] == 6


NOTEBOOK = """
def helper(X):
    return X ** {helper}

class Mine(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X, power={default}):
        return self.static(helper(X)) ** (power * self.factor * {transform})

    @staticmethod
    def static(X):
        return X ** {static}

    @property
    def factor(self):
        return {property}
"""


@pytest.mark.parametrize("edited", ["transform", "default", "helper", "static", "property"])
@pytest.mark.parametrize("name", ["__main__", "my_package"])
def test_edited_code_never_hits_an_old_entry(tmp_path, monkeypatch, name, edited):
    package = SimpleNamespace(__version__="0.1", __file__=str(tmp_path / "my_package.py"))
    monkeypatch.setitem(sys.modules, "my_package", package)

    def fit(**edits):
        cell = {
            "__name__": name,
            **{c.__name__: c for c in (TransformerMixin, BaseEstimator)},
        }
        exec(NOTEBOOK.format_map(defaultdict(lambda: 1, edits)), cell)
        stack_of(make_pipeline(cell["Mine"](), Model()), memory=tmp_path).fit(X, Y)
        return CALLS["model"]

    assert [fit(), fit(), fit(**{edited: 2})] == [3, 3, 6]


def test_a_step_that_draws_from_pythons_generator_is_not_shared():
    noisy = FunctionTransformer(lambda X: X * random.random())
    stack = stack_of(make_pipeline(noisy, Model()), make_pipeline(noisy, Model())).fit(X, Y)
    assert not np.allclose(*stack.oof_predictions_.values())


def test_changed_documents_on_disk_never_hit_an_old_entry(tmp_path):
    paths = [tmp_path / f"{number}.txt" for number in range(6)]
    for path in paths:
        path.write_text("some words")
    stack = stack_of(
        make_pipeline(CountVectorizer(input="filename"), Model()), memory=tmp_path / "c"
    )
    stack.fit(list(map(str, paths)), Y[:6])
    paths[0].write_text("other words")
    stack.fit(list(map(str, paths)), Y[:6])
    assert CALLS["model"] == 6


def scale_by(factor):
    return lambda X: X * factor


def different_values():
    yield from (None, 0, 0.0, False, "0", b"0", [0], (0,), {0}, {0: 0}, {0: 1}, ["a", "b"], ["a b"])
    yield from ([["a"], ["b"]], [["a", "b"]], np.zeros(4), np.zeros((2, 2)), np.zeros(4, int))
    yield from (np.eye(2), sparse.csr_array(np.eye(2)), sparse.csr_array(np.eye(2)[::-1]))
    yield from (scale_by(1), scale_by(2), lambda X: X + 1, lambda X: X - 1, np.log, np.exp, len)
    yield from (str.lower, str.upper, np.float32, np.float64, Ridge(), Ridge(2), Ridge().fit(X, Y))
    yield from (np.random.RandomState(0), np.random.RandomState(1), FunctionTransformer())
    yield FunctionTransformer().set_output(transform="default")


def test_fingerprints_are_equal_exactly_for_equal_values():
    digests = list(map(fingerprint, different_values()))
    assert len(set(digests)) == len(digests)
    assert digests == list(map(fingerprint, different_values()))
    unreadable = (number for number in range(3))
    assert fingerprint(unreadable) != fingerprint(unreadable)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_fingerprints_of_tables(library):
    module = pytest.importorskip(library)

    def tables():
        for values in [1, 2], [1, 3], [1, None], ["1", "2"], ["1", None], [["1"], ["2"]]:
            yield from (module.DataFrame({"a": values}), module.DataFrame({"b": values}))
            yield module.Series(values)
        for values in ["x", "y"], ["x", "z"], ["y", "x"]:
            yield module.Series(
                values, dtype="category" if library == "pandas" else module.Categorical
            )

    digests = list(map(fingerprint, tables()))
    assert len(set(digests)) == len(digests)
    assert digests == list(map(fingerprint, tables()))


SCRIPT = """
import sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from skltext import StackingEnsembler

class Loud(MultinomialNB):
    def fit(self, X, y):
        print("fit")
        return super().fit(X, y)

def tokenize(text):
    return [word for word in text.split() if word not in {"the", "a", "an"}]

vectorizer = TfidfVectorizer(tokenizer=tokenize, token_pattern=None)
stack = StackingEnsembler([("nb", make_pipeline(vectorizer, Loud()))], cv=2, memory=sys.argv[1])
print(*stack.fit(["a good film", "a bad film"] * 9, ["+", "-"] * 9).predict(["good", "bad"]))
"""


def test_another_process_resumes_from_the_cache(tmp_path):
    command = [sys.executable, "-c", SCRIPT, str(tmp_path)]
    outputs = [subprocess.check_output(command, text=True).split() for _ in range(2)]
    assert outputs == [["fit", "fit", "+", "-"], ["+", "-"]]
