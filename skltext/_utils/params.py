"""Checks of estimator parameters. For numbers, use ``sklearn.utils.check_scalar``."""

from collections.abc import Collection

import numpy as np


def check_option(name: str, value: object, options: Collection[str | None]) -> None:
    """Raise an error that lists the choices, unless ``value`` is one of them."""
    if not (value is None or isinstance(value, str)) or value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {choices}; got {value!r}.")


def check_flags(estimator: object, *names: str) -> None:
    """Raise unless each named parameter is a boolean: the string "False" would count as true."""
    for name in names:
        value = getattr(estimator, name)
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} must be True or False; got {value!r}.")
