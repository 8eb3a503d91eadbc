"""Conformance checks for estimators that take text."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any
from unittest import SkipTest

from sklearn.base import clone
from sklearn.utils.estimator_checks import estimator_checks_generator

from skltext._checks.adapter import on_numbers
from skltext._checks.input_rule import CHECKS

__all__ = ["check_text_estimator"]


def check_text_estimator(
    estimator: Any, *, input_rule: bool = True, expected_failed_checks: Collection[str] = ()
) -> list[str]:
    """Run scikit-learn's estimator checks through an estimator's text code.

    ``check_estimator`` skips nearly every check for an estimator that takes strings. Here each
    numeric row of a check becomes a document, and output that is not numeric becomes a hash.

    Parameters
    ----------
    estimator : estimator
        A transformer or predictor that takes one column of documents. It is not changed.
    input_rule : bool, default=True
        Also check that a transformer takes what skltext's steps take and answers as they do. Turn
        this off for one that promises less, such as ``TfidfVectorizer``.
    expected_failed_checks : collection of str, default=()
        Names of checks to leave out, or a dict from names to reasons as ``check_estimator`` takes.
        scikit-learn's own ``Pipeline`` and ``FeatureUnion`` fail a few.

    Returns
    -------
    list of str
        The names of the checks that ran.

    Raises
    ------
    AssertionError
        At the first check that fails, with its name.

    Examples
    --------
    >>> from skltext import TweetTokenizer
    >>> from skltext.testing import check_text_estimator
    >>> "check_fit_idempotent" in check_text_estimator(TweetTokenizer())
    True
    """
    if isinstance(estimator, type):
        raise TypeError(f"Pass an instance, such as {estimator.__name__}(), not the class.")
    passed = []
    for name, check in _checks(estimator, input_rule):
        if name in expected_failed_checks:
            continue
        try:
            check()
        except SkipTest:
            continue
        except Exception as error:
            message = f"{type(estimator).__name__} failed {name}: {error}"
            if check.func in CHECKS:
                message += "\nThis checks skltext's input rule; input_rule=False leaves it out."
            raise AssertionError(message) from error
        passed.append(name)
    return passed


def _checks(estimator: Any, input_rule: bool) -> Iterator[tuple[str, partial]]:
    for adapted, check in estimator_checks_generator(on_numbers(estimator)):
        yield getattr(check, "func", check).__name__, partial(check, adapted)
    if input_rule and hasattr(estimator, "transform"):
        seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
        seeded = clone(estimator).set_params(**dict.fromkeys(seeds, 0))
        for check in CHECKS:
            yield check.__name__, partial(check, seeded)
