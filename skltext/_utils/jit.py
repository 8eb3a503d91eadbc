"""How every kernel is compiled. Import this from kernel modules only: it loads numba."""

from collections.abc import Callable
from typing import Any

import numba

from skltext import __version__


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on first use, without the GIL, and keep the result on disk.

    Use as ``@kernel`` or ``@kernel(fastmath=True)``; options go to ``numba.njit``.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    # numba checks only the kernel's own file for changes, and names the cache after the function.
    # With the version in the name, an upgrade of a helper in another file also takes effect.
    function.__qualname__ += "_" + __version__.replace(".", "_")
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return numba.njit(**options)(function)


def helper(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function that only kernels call. Having no Python entry, it compiles sooner."""
    if function is None:
        return lambda function: helper(function, **options)
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, **options}
    return numba.extending.register_jitable(**options)(function)
