import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim.test.utils import datapath
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from skltext import MeanEmbedding, WordVectors
from skltext.embedding import _cache


def test_later_loads_map_the_cache(make_vectors, save, assert_same, cache, monkeypatch):
    expected = make_vectors(100)
    path = save(expected)
    first = WordVectors.load(path)
    monkeypatch.setattr(_cache, "read_rows", None)
    later = WordVectors.load(path)
    assert_same(later, expected)
    assert [later._table.mapped_file.filename] == [str(entry) for entry in cache.iterdir()]
    assert later.fingerprint == first.fingerprint == WordVectors(expected).fingerprint


def test_processes_at_once_then_one_that_needs_no_parser(make_vectors, save, cache):
    expected = make_vectors(5000)
    code = (
        "import sys; from skltext import WordVectors; v = WordVectors.load(sys.argv[1]); "
        "print(v['w4999'].tolist(), 'numba' in sys.modules, 'gensim' in sys.modules)"
    )
    command = [sys.executable, "-c", code, save(expected)]
    with ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(lambda _: subprocess.check_output(command, text=True), range(2)))
    row = str(expected["w4999"].tolist())
    assert all(output.startswith(row) for output in outputs)
    assert subprocess.check_output(command, text=True).strip() == f"{row} False False"
    assert len(list(cache.iterdir())) == 1


def test_threads_at_once(make_vectors, save, cache):
    expected = make_vectors(5000)
    with ThreadPoolExecutor(8) as pool:
        loaded = list(pool.map(WordVectors.load, [save(expected)] * 16))
    assert {vectors._table.digest() for vectors in loaded} == {WordVectors(expected).fingerprint}
    assert len(list(cache.iterdir())) == 1


def test_a_change_that_keeps_size_and_date_is_seen(save, cache):
    path = save(b"a 1 2\nb 3 4\n")
    before, status = WordVectors.load(path), path.stat()
    save(b"a 1 2\nb 3 5\n")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert WordVectors.load(path)["b"].tolist() == [3, 5]
    assert before["b"].tolist() == [3, 4]
    assert len(list(cache.iterdir())) == 1


def test_a_change_during_the_load_is_not_cached(save, cache, monkeypatch):
    path, write = save(b"a 1 2\n"), _cache._write

    def write_then_change(*arguments):
        write(*arguments)
        save(b"a 3 4\n")

    monkeypatch.setattr(_cache, "_write", write_then_change)
    assert WordVectors.load(path)["a"].tolist() == [3, 4]
    assert not list(cache.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:5],
        lambda data: data[:-1],
        lambda data: data[: len(data) // 2],
        lambda data: data[64:],
        lambda data: bytes(len(data)),
        lambda data: bytes(40) + data[40:],
        lambda data: data.replace(b"w17", b"w71"),
    ],
)
def test_a_damaged_entry_is_rebuilt(damage, make_vectors, save, assert_same, cache):
    expected = make_vectors(100)
    path = save(expected)
    WordVectors.load(path)
    [entry] = cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert_same(WordVectors.load(path), expected)
    assert entry.read_bytes() == whole


def test_a_full_disk_or_an_impossible_folder(make_vectors, save, assert_same, cache, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = make_vectors(10)
    path = save(expected)
    assert_same(WordVectors.load(path, cache=path / "under a file"), expected)
    monkeypatch.setattr(os, "fsync", fail)
    assert_same(WordVectors.load(path), expected)
    assert not list(cache.iterdir())


def test_abandoned_drafts_are_removed(save, cache):
    path = save(b"a 1 2\n")
    WordVectors.load(path)
    [entry] = cache.iterdir()
    old, recent = entry.rename(entry.with_suffix(".part")), entry.with_suffix(".2.part")
    os.utime(old, (0, 0))
    recent.touch()
    WordVectors.load(path)
    assert set(cache.iterdir()) == {entry, recent}


def test_the_cache_can_be_moved_or_turned_off(save, cache, tmp_path, monkeypatch):
    path = save(b"a 1 2\n")
    for off in False, "off":
        assert WordVectors.load(path, cache=off)._table.mapped_file is None
    WordVectors.load(path, cache=tmp_path / "elsewhere")
    monkeypatch.setenv("SKLTEXT_CACHE_DIR", "off")
    assert WordVectors.load(path)._table.mapped_file is None
    assert not cache.exists()
    shutil.move(tmp_path / "elsewhere", tmp_path / "moved")
    monkeypatch.setattr(_cache, "read_rows", None)
    assert WordVectors.load(path, cache=tmp_path / "moved")["a"].tolist() == [1, 2]


def test_the_default_is_the_users_cache_folder(save, tmp_path, monkeypatch):
    monkeypatch.delenv("SKLTEXT_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name, **_: str(tmp_path / name))
    WordVectors.load(save(b"a 1 2\n"))
    assert len(list((tmp_path / "skltext" / "vectors").iterdir())) == 1


def test_a_user_without_a_home_folder(save, monkeypatch):
    def unknown(_):
        raise KeyError

    for name in "SKLTEXT_CACHE_DIR", "HOME", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pytest.importorskip("pwd"), "getpwuid", unknown)
    assert WordVectors.load(save(b"a 1 2\n"))["a"].tolist() == [1, 2]


def test_a_fasttext_model_is_cached_with_its_subwords(monkeypatch):
    path = datapath("lee_fasttext.bin")
    expected = WordVectors.load(path, cache=False)
    WordVectors.load(path)
    monkeypatch.setattr(_cache, "load_saved", None)
    later = WordVectors.load(path)
    assert later._table.equals(expected._table)
    assert later.fingerprint == expected.fingerprint
    np.testing.assert_array_equal(later["landlady"], expected["landlady"])


def test_a_pipelines_memory_sees_a_changed_file(save, tmp_path):
    model = make_pipeline(MeanEmbedding(save(b"a 1 2\n")), "passthrough", memory=str(tmp_path))
    assert clone(model).fit_transform(["a"]).tolist() == [[1, 2]]
    save(b"a 3 4\n")
    assert clone(model).fit_transform(["a"]).tolist() == [[3, 4]]
