import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skltext.datasets import dump_libffm, iter_libffm, load_libffm, make_clicks

CLEAN = "1 0:0:1 1:2:0.5\n-1\n0 1:3:-2e1 0:1:1\n"
DENSE = [[1, 0, 0.5, 0], [0, 0, 0, 0], [0, 1, 0, -20]]


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.ffm"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "# a title\r" + CLEAN,
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("\n", "  \n\n "),
        "# a title\n+" + CLEAN.replace("\n", " # é\n"),
    ],
)
def test_files_as_people_save_them(write, text):
    X, y, fields = load_libffm(write(text))
    assert (X.toarray().tolist(), y.tolist(), fields.tolist()) == (DENSE, [1, -1, 0], [0, 0, 1, 1])


@pytest.mark.parametrize(
    "line",
    [
        *["0:1:1", "yes 0:1:1", "1 0:1", "1 0:1:", "1 0:1:1:1", "1 -1:1:1", "1 0:-1:1", "1 a:1:1"],
        *[
            "1 0:1.5:1",
            "1 0:1:nan",
            "1 0:1:1e999",
            "1 0:1:1e",
            "1 0:1:1,5",
            "1 0:1:.",
            "1 0:1:1.2.3",
        ],
        *[f"1 0:{10**19}:1", f"1 {2**31}:1:1", "1 0:1:1\0"],
    ],
)
def test_a_malformed_line_is_named(write, line):
    path = write(f"1 0:1:1\n\n{line}\n1 0:1:1\n")
    for read in (load_libffm, lambda path: list(iter_libffm(path, n_fields=1, n_buckets=2))):
        with pytest.raises(ValueError, match=r"data\.ffm, line 3"):
            read(path)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block", [1, 7, 64])
def test_line_numbers_run_on_through_the_blocks(write, monkeypatch, end, block):
    monkeypatch.setattr("skltext.datasets._libffm._BLOCK_BYTES", block)
    assert load_libffm(write(CLEAN.replace("\n", end)))[0].toarray().tolist() == DENSE
    with pytest.raises(ValueError, match="line 301:"):
        load_libffm(write(f"1 0:1:1{end}" * 300 + "oops"))


@given(st.lists(st.floats(-1e300, 1e300).filter(lambda x: not 0 < abs(x) < 1e-280), min_size=1))
def test_numbers_are_read_as_python_reads_them(tmp_path_factory, numbers):
    path = tmp_path_factory.getbasetemp() / "numbers.ffm"
    path.write_text("".join(f"{x!r} 0:0:{x:.25e}\n" for x in numbers))
    X, y, _ = load_libffm(path)
    assert_allclose([y, X.toarray()[:, 0]], [numbers, numbers], rtol=1e-15)


@pytest.mark.parametrize("name", ["data.ffm", "data.ffm.gz", "data.bz2"])
def test_round_trip(tmp_path, name):
    X = sparse.random_array((200, 30), density=0.2, format="csr", random_state=0)
    X.data = (X.data * 100).round(3)
    y, fields = np.arange(200) / 4, np.arange(30) % 7
    dump_libffm(X, y, tmp_path / name, fields)
    for found, expected in zip(load_libffm(tmp_path / name), (X, y, fields), strict=True):
        assert (found != expected).sum() == 0
    assert (tmp_path / name).read_bytes().startswith(b"0 ") == (name == "data.ffm")


@pytest.mark.parametrize("chunk_size", [7_777, 30_000, 100_000])
def test_chunks_add_up_to_the_file(tmp_path, chunk_size):
    dump_libffm(*make_clicks(60_000, random_state=0), tmp_path / "data.ffm")
    X, y, fields = load_libffm(tmp_path / "data.ffm")
    parts, labels, each_fields = zip(*iter_libffm(tmp_path / "data.ffm", chunk_size), strict=True)
    assert all(len(part) == chunk_size for part in labels[:-1])
    assert (sparse.vstack(parts) != X).nnz == 0
    assert_array_equal(np.concatenate(labels), y)
    assert_array_equal(each_fields, [fields] * len(parts))


def test_several_files_share_their_columns(write):
    train, test = load_libffm([write("1 0:0:1 1:2:1\n", "a"), write("0 2:4:1\n", "b")])
    assert train[0].shape == test[0].shape == (1, 5)
    assert train[2].tolist() == test[2].tolist() == [0, 0, 1, 1, 2]


def test_n_features(write):
    assert load_libffm(write(CLEAN), n_features=9)[0].shape == (3, 9)
    with pytest.raises(ValueError, match=r"line 3.*n_features=3"):
        load_libffm(write(CLEAN), n_features=3)


@pytest.mark.parametrize("index", [1, 10**15 + 1])
def test_shared_or_huge_indices_need_buckets(write, index):
    path = write(f"1 0:1:1\n1 0:0:2 1:{index}:3\n")
    with pytest.raises(ValueError, match=r"line 2.*n_buckets"):
        load_libffm(path)
    X, _, fields = load_libffm(path, n_fields=2, n_buckets=2)
    assert (X.toarray().tolist(), fields.tolist()) == ([[0, 1, 0, 0], [2, 0, 0, 3]], [0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"line 2.*n_fields=1"):
        load_libffm(path, n_fields=1, n_buckets=2)


def test_an_empty_file(write):
    assert list(iter_libffm(write("\n"))) == []
    with pytest.raises(ValueError, match="no rows"):
        load_libffm(write("\n"))


@pytest.mark.parametrize(
    ("X", "fields", "message"),
    [
        ([[1, np.nan]], [0, 1], "NaN"),
        ([[1, 2]], [0], "2 integers"),
        ([[1, 2]], [0, -1], "from zero"),
    ],
)
def test_bad_input_leaves_an_old_file_alone(write, X, fields, message):
    path = write(CLEAN)
    with pytest.raises(ValueError, match=message):
        dump_libffm(X, [1], path, fields)
    assert path.read_text() == CLEAN


def test_make_clicks_draws_new_rows_from_one_population():
    (a, y), (b, _), (c, _) = (make_clicks(first_row=i, random_state=0) for i in (0, 0, 10_000))
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)
    assert np.bincount(a[:, -1]).argmax() == np.bincount(c[:, -1]).argmax()
    assert 0.15 < y.mean() < 0.55
