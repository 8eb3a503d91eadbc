"""The package as a whole: imports, layering and docstrings."""

import ast
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skltext
from skltext import datasets, testing

PACKAGE = Path(skltext.__file__).parent
PUBLIC = [
    getattr(module, name)
    for module in (skltext, datasets, testing)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
]


def python(code, **options):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **options).strip()


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_heavy_libraries_load_only_when_needed():
    heavy = "{'nltk', 'gensim', 'numba', 'matplotlib', 'dask', 'xgboost'}"
    assert (
        python(f"import sys; from skltext import *; print({heavy} & set(sys.modules))") == "set()"
    )


def test_text_ffm_and_ensemble_stand_apart():
    apart = {"text", "ffm", "ensemble"}
    for package in apart:
        others = tuple(f"skltext.{other}." for other in apart - {package})
        for path in (PACKAGE / package).glob("*.py"):
            assert not [name for name in imported_names(path) if name.startswith(others)], path


def test_nothing_private_is_imported_from_scikit_learn():
    names = [name for path in PACKAGE.rglob("*.py") for name in imported_names(path)]
    assert [name for name in names if name.startswith("sklearn") and "._" in name] == []


def test_works_where_compiled_code_cannot_be_stored(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "skltext", ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even the superuser.
    blocked = tmp_path / "skltext/text/__pycache__"
    blocked.touch()
    environment = {**os.environ, "HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    environment.pop("NUMBA_CACHE_DIR", None)
    code = "import skltext as s; print(s.__file__, s.TweetTokenizer().transform(['hi!'])[0])"
    assert python(code, cwd=tmp_path, env=environment) == f"{tmp_path}/skltext/__init__.py hi !"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_docstrings_match_signatures(public):
    docscrape = pytest.importorskip("numpydoc.docscrape")
    methods = [
        method
        for name, method in inspect.getmembers(public, inspect.isroutine)
        if not name.startswith("_") and (method.__module__ or "").startswith("skltext")
    ]
    for function in [public, *methods]:
        sections = docscrape.NumpyDocString(inspect.getdoc(function))
        documented = [
            name.strip(" *") for entry in sections["Parameters"] for name in entry.name.split(",")
        ]
        actual = [name for name in inspect.signature(function).parameters if name != "self"]
        assert sorted(documented) == sorted(actual), function
    assert ">>>" in inspect.getdoc(public)
