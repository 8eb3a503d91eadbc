"""Reading the bundled tables, which data/README.md describes."""

from importlib.resources import files

import numpy as np

DATA = files("skltext.text") / "data"


def load_arrays(name: str) -> dict[str, np.ndarray]:
    """The arrays of a bundled ``.npz`` file."""
    with (DATA / name).open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def unpack_strings(array: np.ndarray) -> list[str]:
    """The strings that are stored in an array of bytes."""
    return array.tobytes().decode().split("\n")
