"""The bundled corpus."""

import gzip
from importlib.resources import files

import numpy as np
from sklearn.utils import Bunch


def load_sentence_polarity(*, return_X_y: bool = False) -> Bunch | tuple[list[str], np.ndarray]:
    """Load 10,662 sentences from film reviews, half of them positive, in a fixed random order.

    The corpus is by Bo Pang and Lillian Lee (2005), under CC BY 4.0. It ships with the package.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch or tuple
        ``data`` is a list of strings, ``target`` an array of 0 for negative and 1 for positive,
        ``target_names`` names the two, and ``DESCR`` gives the credit and licence.

    Examples
    --------
    >>> from skltext.datasets import load_sentence_polarity
    >>> texts, labels = load_sentence_polarity(return_X_y=True)
    >>> len(texts), int(labels.sum())
    (10662, 5331)
    """
    folder = files("skltext.datasets") / "data"
    content = gzip.decompress((folder / "sentence_polarity.tsv.gz").read_bytes()).decode()
    rows = [line.split("\t", 1) for line in content.split("\n")[:-1]]
    data, target = [text for _, text in rows], np.array([int(label) for label, _ in rows])
    if return_X_y:
        return data, target
    description = (folder / "sentence_polarity.txt").read_text(encoding="utf-8")
    return Bunch(data=data, target=target, target_names=["negative", "positive"], DESCR=description)
