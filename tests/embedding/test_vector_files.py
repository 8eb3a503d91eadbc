import bz2
import gzip
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from skltext import WordVectors
from skltext.embedding import _files, _formats, _table

ODD_WORDS = [
    *[
        '"',
        "#",
        "nan",
        "NULL",
        "inf",
        "1",
        "-0.5",
        "1e5",
        "e",
        "-",
        ".",
        ",",
        "\\",
        "'",
        "中文",
        "😀",
    ],
    *[". . .", "at name@domain.com", "route 66", "web 2.0", "1 1/2", "a\xa0b", "\xa0", "\x85"],
    *["a\u2028b", "\u2029", "a\x0bb", "\x0c", "\x1c", "a\rb", "\x00", "\u3000"],
]
SAVED_AS = {
    "clean": lambda data: data,
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "wide": lambda data: data.replace(b" ", b"  "),
    "trailing spaces": lambda data: data.replace(b"\n", b" \n"),
    "indented": lambda data: b"  " + data.replace(b"\n", b"\n  "),
    "blank lines": lambda data: b"\n \r\n" + data.replace(b"\n", b"\n\n \t\n"),
    "no last line feed": lambda data: data.rstrip(),
}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("word2vec_pre_kv_c", {}),
        ("lee_fasttext.vec", {}),
        ("high_precision.kv.txt", {}),
        ("high_precision.kv.bin", {"binary": True}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
    ],
)
def test_real_files_read_as_in_gensim(name, options, assert_same):
    expected = KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert_same(WordVectors.load(datapath(name)), {w: expected[w] for w in expected.index_to_key})


def test_google_news(shared):
    path = shared / "data/vectors/googlenews_20k.bin"
    vectors, expected = WordVectors.load(path), KeyedVectors.load_word2vec_format(path, binary=True)
    assert list(vectors) == expected.index_to_key
    np.testing.assert_array_equal(vectors.matrix, expected.vectors)


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin"])
def test_fasttext_models_keep_their_subwords(name):
    vectors, expected = WordVectors.load(datapath(name)), load_facebook_vectors(datapath(name))
    for word in "the", "landlady", "Übermensch", "":
        assert word in vectors
        np.testing.assert_allclose(vectors[word], expected[word], atol=1e-6)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them(way, header, make_vectors, save, assert_same):
    expected = make_vectors(["the", "2010", "café", "0.5", "end"])
    path = save(SAVED_AS[way](save(expected, header=header).read_bytes()))
    assert_same(WordVectors.load(path), expected)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("first", ODD_WORDS)
def test_odd_words_anywhere(first, header, make_vectors, save, assert_same):
    expected = make_vectors([first, *(word for word in ODD_WORDS if word != first)])
    assert_same(WordVectors.load(save(expected, header=header), cache=False), expected)


def test_a_tab_settles_where_a_word_ends(save):
    vectors = WordVectors.load(save(b"a\t1 2\nb\t3 4\nroute 66\t5 6\n"))
    assert vectors["route 66"].tolist() == [5, 6]


def test_one_dimension_without_header(save):
    assert WordVectors.load(save(b"5 3\n7 2\nx 1\n"))["5"].tolist() == [3]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("block", [23, 64, 1000])
def test_rows_across_blocks(block, binary, make_vectors, save, assert_same, monkeypatch):
    monkeypatch.setattr(_files, "_CHUNK_BYTES", block)
    expected = make_vectors(200, size=9)
    assert_same(WordVectors.load(save(expected, header=True, binary=binary)), expected)


@given(
    st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=2, max_size=6),
    st.sampled_from(["{!r}", "{:.9g}", "{:+.3E}", "{:.25f}", "{:.0f}", "{:.18e}"]),
)
def test_numbers_parse_as_in_python(values, style):
    fields = [style.format(value) for value in values]
    parsed, lines = _formats._parse(f"w {' '.join(fields)}\n".encode(), len(fields), 1)
    assert lines[0][1] == len(fields)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(parsed[0], np.float32([float(field) for field in fields]))


@pytest.mark.parametrize("binary", [False, True])
def test_first_of_a_repeated_word_wins_and_limit_counts_words(binary, make_vectors, save):
    rows = make_vectors(["aaa", "bbb", "zzz", "ccc", "ddd"])
    path = save(save(rows, binary=binary).read_bytes().replace(b"zzz", b"aaa"))
    for limit, words in [(None, "abcd"), (1, "a"), (3, "abc"), (99, "abcd")]:
        vectors = WordVectors.load(path, limit=limit)
        assert list(vectors) == [letter * 3 for letter in words]
        np.testing.assert_array_equal(vectors.matrix, [rows[word] for word in vectors])


@pytest.mark.parametrize(("name", "binary"), [("text.bin", False), ("binary.txt", True)])
def test_content_decides_the_format(name, binary, make_vectors, save, assert_same):
    for seed in range(100):
        expected = make_vectors(1 + seed % 3, size=1 + seed % 4, seed=seed)
        path = save(expected, name, header=True, binary=binary)
        assert_same(WordVectors.load(path, cache=False), expected)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(ending, module, binary, make_vectors, save, assert_same):
    expected = make_vectors(50)
    data = module.compress(save(expected, binary=binary).read_bytes())
    assert_same(WordVectors.load(save(data, f"v.{ending}")), expected)
    with pytest.raises(ValueError, match="cut off"):
        WordVectors.load(save(data[: len(data) // 2], f"cut.{ending}"))


def test_zip_members(tmp_path, make_vectors, save, assert_same):
    path, small, large = tmp_path / "glove.zip", make_vectors(5, 2), make_vectors(5, 3)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(save(small), "glove/2d.txt")
        archive.writestr("__MACOSX/glove/._2d.txt", "")
    assert_same(WordVectors.load(path), small)
    with zipfile.ZipFile(path, "a") as archive:
        archive.write(save(large), "glove/3d.txt")
    assert_same(WordVectors.load(path, member="glove/2d.txt"), small)
    assert_same(WordVectors.load(path, member="3d.txt"), large)
    for member in None, "4d.txt":
        with pytest.raises(ValueError, match=r"member=.*2d\.txt.*3d\.txt"):
            WordVectors.load(path, member=member)


GOOD = b"a 0.10 0.20 0.30\nb 0.40 0.50 0.60\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (GOOD + b"\nc 0.1 0.2\n" + GOOD, r"line 4 \('c 0.1 0.2'\) has only 2 of 3"),
        (b"c 0.1 0.2\n" + GOOD, "line 1 .* only 2 of 3"),
        (b"c 0.1 0.2\na 0.1 0.2 0.3\n", "line [12] "),
        (b"\n3 3\r\n" + GOOD + b"c\n", "line 5 .* only 0 of 3"),
        (b"1 3\nc 0.1 0.2\n", "line 2 .* only 2 of 3"),
        (GOOD + b"7 0.1 0.2\n", "line 3 .* only 2 of 3"),
        (GOOD + b"c 0.1 0.2 0.3 0.4\n", "line 3 .* more than 3 values"),
        (GOOD + b"c 0.1 0.2 0.3d 0.4 0.5 0.6\n", "line 3 .* more than 3 values"),
        (GOOD + b"c 0.1 nan 0.3\n", "line 3 .* 'nan' where a finite number"),
        (GOOD + b"c 0.1 1e39 0.3\n", "line 3 .* too large"),
        (GOOD + b"c 0.10 0.20 -", "line 3 .* '-' where"),
        (GOOD + b"c 0.10 0.20 0.3", r"cut off in the last value of line 3 \('c'\)"),
        (b"a 0.10 0.21\nb 0.31 0.41\nc 0.51 0.6", "cut off in the last value of line 3"),
        (b"a 0.1 0.215\nb 0.31 -1.", "cut off in the last value of line 2"),
        (b"3 3\n" + GOOD, r"cut off after line 3 \('b'\), with 2 of the 3"),
        (b"2 4\n" + GOOD, "line 2 .* only 3 of 4"),
        (b"2 0\n" + GOOD, "size of a vector"),
        (b"a,0.1,0.2\nb,0.3,0.4\n", "starts with 'a,0.1,0.2'"),
        (GOOD.replace(b".", b","), "point before decimals"),
        (GOOD.decode().encode("utf-16"), "save it as UTF-8"),
        (gzip.compress(GOOD, mtime=0), "it is compressed"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
        (b"2000000000 3\n" + GOOD, "at most 1,000,000,000"),
        (tarfile.TarInfo("v.txt").tobuf() + GOOD, "tar archive"),
        (b"\x93NUMPY\x01\x00", "NumPy array"),
        (b"", "no vectors"),
        (b"\n \n", "no vectors"),
        (b"0 3\n", "no vectors"),
    ],
)
def test_faults_are_named(data, message, save, cache):
    with pytest.raises(ValueError, match=message):
        WordVectors.load(save(data))
    assert not list(cache.glob("*"))


def test_an_endless_line_is_refused(save, monkeypatch):
    monkeypatch.setattr(_formats, "MAX_ROW_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="over 1 MB long"):
        WordVectors.load(save(b"x" * (4 << 20)))


def test_too_many_words_are_refused(save, monkeypatch):
    monkeypatch.setattr(_table, "MAX_WORDS", 1)
    with pytest.raises(ValueError, match=r"2 words, and at most 1 .*limit="):
        WordVectors.load(save(GOOD))
    assert len(WordVectors.load(save(GOOD), limit=1)) == 1


def test_binary_faults_are_named(make_vectors, save):
    rows = make_vectors(["one", "two", "three"])
    data = save(rows, binary=True).read_bytes()
    for damaged, message in [
        (data[:-5], "cut off in the vector of 'three'"),
        (data[:-21], "cut off after 'two'"),
        (b"2" + data[1:], "more follows the 2 words"),
        (data[:-5] + np.float32("nan").tobytes(), "'three' holds NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            WordVectors.load(save(damaged))
        assert list(WordVectors.load(save(damaged), limit=2)) == ["one", "two"]


def test_limit_stops_short_of_a_fault(save):
    assert len(WordVectors.load(save(b"9 3\n" + GOOD + b"c 0.1"), limit=2)) == 2


def test_other_encodings():
    path = datapath("pang_lee_polarity_fasttext.vec")
    for _ in "first load", "cached load":
        with pytest.warns(UnicodeWarning, match="clich.*encoding="):
            assert "the" in WordVectors.load(path)
    assert "clichés" in WordVectors.load(path, encoding="cp1252")
    with pytest.raises(ValueError, match="is not in ascii"):
        WordVectors.load(path, encoding="ascii")


class _MakesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("name", ["v.kv", "v.model", "v.bin", "v.txt"])
def test_pickles_are_not_opened_by_guess(name, protocol, tmp_path, save):
    path = save(pickle.dumps(_MakesAFile(tmp_path / "ran"), protocol), name)
    with pytest.raises(ValueError, match='format="gensim"' if protocol > 1 else "Cannot read"):
        WordVectors.load(path)
    assert not (tmp_path / "ran").exists()


def test_gensim_saves_on_request(tmp_path, assert_same, save):
    model = Word2Vec([["a", "b", "c"]], min_count=1, vector_size=3, workers=1)
    expected = {word: model.wv[word] for word in model.wv.index_to_key}
    model.save(str(tmp_path / "m.model"))
    model.wv.save(str(tmp_path / "v.kv.gz"))
    model.wv.save(str(tmp_path / "v.kv"), separately=["vectors"])
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        for name in "v.kv", "v.kv.vectors.npy":
            archive.write(tmp_path / name, name)
    for name, member in ("m.model", None), ("v.kv.gz", None), ("v.kv", None), ("v.zip", "v.kv"):
        assert_same(WordVectors.load(tmp_path / name, format="gensim", member=member), expected)
    assert len(WordVectors.load(tmp_path / "v.kv", format="gensim", limit=2)) == 2
    with pytest.raises(ValueError, match="another format"):
        WordVectors.load(save(GOOD), format="gensim")


def test_bad_arguments(save, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        WordVectors.load(tmp_path / "missing.txt")
    for options in {"limit": 0}, {"format": "glove"}, {"member": "a"}, {"cache": 3}:
        with pytest.raises(ValueError, match=next(iter(options))):
            WordVectors.load(save(GOOD), **options)


def test_progress_shows_on_long_loads_only(save, capsys, monkeypatch):
    path = save(GOOD)
    WordVectors.load(path, cache=False)
    monkeypatch.setattr(_files, "_QUIET_SECONDS", 0)
    WordVectors.load(path, cache=False, verbose=False)
    assert not capsys.readouterr().err
    WordVectors.load(path, cache=False)
    assert "vectors.txt" in capsys.readouterr().err
