"""What a new process pays: the import, and the first call ever."""

import os
import subprocess
import sys
import tempfile

from .harness import Row, race

COMPILE_LIMIT = 10
TEXTS = "['The dogs were running :)', 'not a good film']"
FIRST_CALLS = {
    "TokenVectorizer": f"TokenVectorizer(ngram_range=(1, 2)).fit_transform({TEXTS})",
    "Lemmatizer": f"Lemmatizer().fit_transform({TEXTS})",
    "LexiconScorer": f"LexiconScorer({{'good': 1}}).fit_transform({TEXTS})",
    "MeanEmbedding": f"MeanEmbedding(vector_size=4).fit_transform({TEXTS})",
    "FFMClassifier": "FFMClassifier().fit(X, y).predict(X)",
}
TIMED = """
import time
from skltext import *
X, y = datasets.make_clicks(500, as_frame=True, random_state=0)
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env={**os.environ, **environment})


def compare_import():
    for code in ("import skltext", "from skltext import TokenVectorizer, FFMClassifier"):
        yield race(
            f"`{code}`",
            "`import sklearn.pipeline`",
            lambda code=code: python(code),
            lambda: python("import sklearn.pipeline"),
        )


def compare_compilation():
    for name, call in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as empty:
            elapsed = float(python(TIMED.format(call), NUMBA_CACHE_DIR=empty))
        yield Row(f"{name}, first call ever", "our own limit", elapsed, COMPILE_LIMIT)
