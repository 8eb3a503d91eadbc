"""Checks that a transformer follows the input rule. Each takes an unfitted, seeded transformer."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

# Tokens stand apart, so that str.split reads these as any tokenizer would.
_TEXTS = [
    "the dogs were running and we love it :)",
    "not a good film , it was bad !",
    "",
    "42",
    "Great plays , great movies 😂",
    "the film was awful and we hated it :(",
    "7",
    "we love a good film",
] * 3


def check_containers(transformer: Any) -> None:
    """Every kind of column gives the same result, in fit_transform and in transform."""
    fitted = clone(transformer).fit(_TEXTS)
    expected = fitted.transform(_TEXTS)
    n_rows = expected.shape[0] if _is_matrix(expected) else len(expected)
    _require(n_rows == len(_TEXTS), "there is not one output row per document")
    for name, make in _containers():
        _same(fitted.transform(make(_TEXTS)), expected, f"transform of a {name}")
        _same(clone(transformer).fit_transform(make(_TEXTS)), expected, f"fit on a {name}")


def check_missing_values_and_numbers(transformer: Any) -> None:
    """A missing value is an empty document and a number is its digits, in any batch."""
    fitted = clone(transformer).fit(_TEXTS)
    gaps: list = [None, np.nan]
    with suppress(ImportError):
        import pandas

        gaps.append(pandas.NA)
    cases = [
        ([_TEXTS[0], *gaps, 42, _TEXTS[1]], [_TEXTS[0], *[""] * len(gaps), "42", _TEXTS[1]]),
        (gaps, [""] * len(gaps)),
        (np.array([42, 7]), ["42", "7"]),
        (np.array([42, np.nan]), ["42", ""]),
    ]
    for given, meant in cases:
        _same(fitted.transform(given), fitted.transform(meant), f"transform of {given!r}")
    with_gaps = clone(transformer).fit([text or None for text in _TEXTS])
    _same(with_gaps.transform(_TEXTS), fitted.transform(_TEXTS), "fit with missing values")


def check_token_lists(transformer: Any) -> None:
    """Token lists give what strings give, stay token lists, and are not changed in place."""
    fitted = clone(transformer).fit(_TEXTS)
    # The last two would also fit a table.
    for texts in (_TEXTS, ["good film", "bad dogs"], ["good", "bad"]):
        lists = [text.split() for text in texts]
        given = copy.deepcopy(lists)
        output = fitted.transform(given)
        _require(given == lists, "transform changed its input")
        _same(output, fitted.transform(texts), f"transform of {lists[:2]}", joined=True)
        if not _is_matrix(output):
            _require(all(isinstance(row, list) for row in output), "lists did not give lists")
    on_lists = clone(transformer).fit([text.split() for text in _TEXTS])
    _same(on_lists.transform(_TEXTS), fitted.transform(_TEXTS), "fit on token lists")


def check_rows_are_independent(transformer: Any) -> None:
    """A document's result depends on no other, on no earlier call, and survives a pickle."""
    fitted = clone(transformer).fit(_TEXTS)
    texts = ["unseen words were happily jumping", *_TEXTS[:8]]
    together = fitted.transform(texts)
    together = together.tocsr() if sparse.issparse(together) else _rows(together)
    restored = pickle.loads(pickle.dumps(fitted))
    for row in reversed(range(len(texts))):
        alone = restored.transform([texts[row]])
        _same(alone, together[row : row + 1], f"transform of {texts[row]!r} alone")


def check_bad_input(transformer: Any) -> None:
    """What is not one column of documents is refused."""
    fitted = clone(transformer).fit(_TEXTS)
    cases = [
        ("a bare string", "good film", ""),
        ("bytes", b"good film", ""),
        ("a document of bytes", [b"good film"], ""),
        ("a sparse matrix", sparse.eye(3, format="csr"), ""),
        ("a token with a space in it", [["good film", "bad"]], ""),
        ("a table of two columns", np.array([["good", "film"]] * 3), "ColumnTransformer"),
    ]
    for name, X, remedy in cases:
        for method in (fitted.transform, clone(transformer).fit_transform):
            try:
                method(X)
            except (ValueError, TypeError) as error:
                _require(remedy in str(error), f"the error for {name} does not name {remedy}")
            else:
                raise AssertionError(f"{name} was accepted")


def check_output_container(transformer: Any) -> None:
    """Features have names. Documents come out 1-D and matrices stay sparse, whatever is set."""
    fitted = clone(transformer).fit(_TEXTS)
    output = fitted.transform(_TEXTS)
    width = output.shape[1] if _is_matrix(output) else 1
    _require(len(fitted.get_feature_names_out()) == width, "feature names do not match the output")
    if not _is_matrix(output):
        is_column = isinstance(output, np.ndarray) and output.dtype == object
        _require(is_column, "documents did not come out in a 1-D object array")
    try:
        import pandas
    except ImportError:
        return
    series = pandas.Series(_TEXTS, index=range(len(_TEXTS), 0, -1), name="text")
    with config_context(transform_output="pandas"):
        outputs = [clone(transformer).fit_transform(series), fitted.transform(series)]
    outputs.append(clone(fitted).set_output(transform="pandas").fit_transform(series.to_frame()))
    for found in outputs:
        _same(found, output, "pandas output")
        if not sparse.issparse(output):
            wanted = pandas.DataFrame if _is_matrix(output) else pandas.Series
            _require(isinstance(found, wanted), f"pandas output is not a {wanted.__name__}")
            # scikit-learn makes the DataFrame, and some versions take only a DataFrame's index.
            if wanted is pandas.Series or found is outputs[-1]:
                _require(found.index.equals(series.index), "pandas output lost the index")
    if _is_matrix(output):
        for columns in ("text", ["text"]):
            table = ColumnTransformer([("step", transformer, columns)])
            _same(table.fit_transform(series.to_frame()), output, f"the columns {columns!r}")


CHECKS = (
    check_containers,
    check_missing_values_and_numbers,
    check_token_lists,
    check_rows_are_independent,
    check_bad_input,
    check_output_container,
)


def _containers() -> Iterator[tuple[str, Callable[[list[str]], Any]]]:
    yield "tuple", tuple
    yield "generator", lambda texts: (text for text in texts)
    yield "string array", np.array
    yield "(n, 1) object array", lambda texts: np.array(texts, dtype=object)[:, None]
    with suppress(ImportError):
        import pandas

        yield "pandas Series", lambda texts: pandas.Series(texts, range(len(texts), 0, -1))
        yield "pandas DataFrame", lambda texts: pandas.DataFrame({"text": texts})
    with suppress(ImportError):
        import polars

        yield "polars Series", polars.Series
        yield "polars DataFrame", lambda texts: polars.DataFrame({"text": texts})


def _is_matrix(output: Any) -> bool:
    return len(getattr(output, "shape", ())) == 2


def _rows(output: Any) -> Any:
    if sparse.issparse(output):
        return output.toarray()
    if _is_matrix(output):
        return np.asarray(output)
    return [row if isinstance(row, str) else list(row) for row in output]


def _same(found: Any, expected: Any, what: str, joined: bool = False) -> None:
    if sparse.issparse(found) and sparse.issparse(expected) and found.shape == expected.shape:
        used = np.union1d(found.nonzero()[1], expected.nonzero()[1])
        found, expected = found.tocsr()[:, used], expected.tocsr()[:, used]
    found, expected = _rows(found), _rows(expected)
    if isinstance(expected, np.ndarray):
        _require(np.shape(found) == expected.shape, f"{what} gave another shape")
        assert_allclose(found, expected, 1e-5, 1e-7, equal_nan=False, err_msg=f"{what} differs")
        return
    if joined:
        found, expected = (
            [row if isinstance(row, str) else " ".join(row) for row in rows]
            for rows in (found, expected)
        )
    _require(list(found) == expected, f"{what} gave {found[:3]}, not {expected[:3]}")


def _require(condition: bool, failure: str) -> None:
    if not condition:
        raise AssertionError(failure)
