"""Ordinary threads for kernels that release the GIL. None outlives a call, so forking is safe."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import joblib


def count_threads(n_jobs: int | None) -> int:
    """How many threads ``n_jobs`` means here, without oversubscribing the cores."""
    if n_jobs is None or n_jobs == 1:
        return 1
    cores = joblib.cpu_count()
    if joblib.parallel.get_active_backend()[0].nesting_level:
        # Inside a parallel job. joblib tells worker processes their share; threads have one core.
        cores = min(cores, int(os.environ.get("NUMBA_NUM_THREADS", 1)))
    return max(1, min(cores, n_jobs if n_jobs > 0 else cores + 1 + n_jobs))


@contextmanager
def thread_map(n_threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A ``map`` that runs on so many threads."""
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads, thread_name_prefix="skltext-ffm")
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
