"""Optional dependencies."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, *, extra: str, needed_by: str) -> ModuleType:
    """Import ``module``, or raise an error that names the install command."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{needed_by} needs the module {module!r}, which is not installed. In your clone of "
            f'skltext, run: pip install ".[{extra}]"'
        ) from error
