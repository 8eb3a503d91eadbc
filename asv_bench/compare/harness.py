"""Timing and reporting for the comparison."""

import gc
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Row:
    """One job, done by skltext and by a peer."""

    job: str
    peer: str
    ours: float
    theirs: float
    unit: str = "s"  # "s", "MB", or the name of a score

    def __str__(self):
        if self.unit in ("s", "MB"):
            ratio = f"{self.theirs / self.ours:.1f}×"
        else:
            ratio = f"{self.ours - self.theirs:+.4f}"
        ours, theirs = self._format(self.ours), self._format(self.theirs)
        return f"| {self.job} | {self.peer} | {ours} | {theirs} | {ratio} |"

    def _format(self, value):
        if self.unit == "MB":
            return f"{value:,.0f} MB"
        if self.unit != "s":
            return f"{self.unit} {value:.4f}"
        for scale, unit in ((1, "s"), (1e-3, "ms")):
            if value >= 0.9995 * scale:  # Else rounding would print 1e+03.
                return f"{value / scale:.3g} {unit}"
        return f"{value * 1e6:.3g} µs"


def seconds(function):
    """The wall time of one call."""
    gc.collect()
    start = time.perf_counter()
    result = function()
    elapsed = time.perf_counter() - start
    del result  # Freeing the result is not part of the job.
    return elapsed


def race(job, peer, ours, theirs, *, repeat=3, calls=1):
    """Time two functions in turn and keep the best run of each, divided by ``calls``.

    Each function must start from nothing, so that no run profits from the one before.
    """
    runs = [(seconds(ours), seconds(theirs)) for _ in range(repeat)]
    return Row(job, peer, *(min(times) / calls for times in zip(*runs, strict=True)))


def data_path(name):
    """The path of a public data set, such as ``"text/spooky.csv.gz"``."""
    folder = os.environ.get("SKLTEXT_TEST_DATA")
    if not folder:
        sys.exit("Set SKLTEXT_TEST_DATA to the folder of data sets; see docs/benchmarks.md.")
    return Path(folder) / "data" / name
