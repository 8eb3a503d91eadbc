"""Progress bars."""

from typing import Any


def progress_bar(description: str, *, total: float | None, show: bool, **options: Any) -> Any:
    """A tqdm bar on standard error, silent unless ``show``. Use it as a context manager."""
    from tqdm import tqdm

    return tqdm(desc=description, total=total, disable=not show, **options)
