import numpy as np
import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, for a test that looks at the entries."""
    monkeypatch.setenv("SKLTEXT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "vectors"


@pytest.fixture
def make_vectors():
    """A function that gives a dict of random vectors with five decimals."""

    def make(words, size=4, seed=0):
        words = [f"w{i}" for i in range(words)] if isinstance(words, int) else words
        matrix = np.random.default_rng(seed).normal(size=(len(words), size)).round(5)
        return dict(zip(words, matrix.astype(np.float32), strict=True))

    return make


@pytest.fixture
def save(tmp_path):
    """A function that writes a dict of vectors, or bytes as they are, and returns the path."""

    def write(content, name="vectors.txt", *, header=False, binary=False):
        if isinstance(content, dict):
            rows = [
                word.encode() + b" " + vector.tobytes()
                if binary
                else " ".join([word, *(f"{value:.5f}" for value in vector)]).encode()
                for word, vector in content.items()
            ]
            if header or binary:
                rows.insert(0, b"%d %d" % (len(content), len(next(iter(content.values())))))
            content = b"\n".join(rows) + b"\n"
        path = tmp_path / name
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def assert_same():
    def check(vectors, expected):
        assert list(vectors) == list(expected)
        assert len(vectors) == len(expected)
        np.testing.assert_array_equal([vectors[word] for word in expected], list(expected.values()))

    return check
