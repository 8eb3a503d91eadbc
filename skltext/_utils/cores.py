"""What ``n_jobs`` means, also inside another parallel job."""

import os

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


def count_jobs(n_jobs: int | None) -> int | None:
    """``n_jobs`` for joblib, which may have a cluster. In a worker, -1 is that worker's share."""
    backend = joblib.parallel.get_active_backend()[0]
    is_nested = backend.nesting_level and getattr(backend, "uses_threads", False)
    return count_threads(n_jobs) if is_nested and n_jobs is not None and n_jobs < 0 else n_jobs
