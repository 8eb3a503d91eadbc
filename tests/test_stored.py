"""What earlier releases stored still opens, and gives what it gave."""

import gzip
import io
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, clone

import skltext

GENERATIONS = sorted((Path(__file__).parent / "stored").glob("*.pkl.gz"))


def load(path):
    return pickle.loads(gzip.decompress(path.read_bytes()))


class Spy(pickle.Unpickler):
    def find_class(self, module, name):
        self.packages.add(module.split(".")[0])
        return super().find_class(module, name)


@pytest.mark.parametrize("path", GENERATIONS, ids=lambda path: path.name)
def test_stored_estimators_give_their_stored_output(path):
    for estimator, method, X, expected in load(path):
        output = getattr(estimator, method)(X)
        if expected.dtype == object:
            assert_array_equal(output, expected)
        else:
            output = output.toarray() if sparse.issparse(output) else output
            assert_allclose(output, expected, rtol=1e-4, atol=1e-6, err_msg=repr(estimator))
        assert type(clone(estimator)) is type(estimator)


def test_the_current_state_version_of_every_estimator_is_stored():
    public = [getattr(skltext, name) for name in skltext.__all__]
    classes = {c for c in public if isinstance(c, type) and issubclass(c, BaseEstimator)}
    stored = set()

    def record(self, state, version):
        stored.add((type(self), version))
        return state

    with pytest.MonkeyPatch.context() as patch:
        for cls in classes:
            patch.setattr(cls, "_migrate_state", record)
        for path in GENERATIONS:
            load(path)
    assert {(cls, cls._state_version) for cls in classes} <= stored


def test_a_used_estimator_pickles_no_compiled_object():
    cases = load(GENERATIONS[-1])
    for estimator, method, X, _ in cases:
        getattr(estimator, method)(X)
    spy = Spy(io.BytesIO(pickle.dumps(cases)))
    spy.packages = set()
    spy.load()
    assert "skltext" in spy.packages
    assert not spy.packages & {"numba", "llvmlite", "nltk", "gensim", "functools"}


def test_a_newer_state_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(skltext.Stemmer, "_state_version", 99)
        stored = pickle.dumps(skltext.Stemmer())
    with pytest.raises(ValueError, match=r"newer skltext.*Upgrade"):
        pickle.loads(stored)
