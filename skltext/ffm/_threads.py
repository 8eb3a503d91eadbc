"""Ordinary threads for kernels that release the GIL. None outlives a call, so forking is safe."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


@contextmanager
def thread_team(n_threads: int) -> Iterator[Callable[..., list[Any]]]:
    """A function ``run(work, items)`` that returns ``work(item, thread)`` for each item.

    The calling thread is number 0, and each thread takes the next item when it is free.
    """

    def run(work: Callable[[Any, int], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = [None] * len(items)
        queue = deque(enumerate(items))

        def serve(thread: int) -> None:
            try:
                while (job := _next(queue)) is not None:
                    results[job[0]] = work(job[1], thread)
            finally:
                queue.clear()  # After an error or Ctrl-C, the others stop too.

        others = [pool.submit(serve, thread) for thread in range(1, n_threads)]
        serve(0)
        for other in others:
            other.result()
        return results

    with ThreadPoolExecutor(n_threads, thread_name_prefix="skltext-ffm") as pool:
        yield run


def _next(queue: deque[Any]) -> Any:
    try:
        return queue.popleft()
    except IndexError:
        return None
