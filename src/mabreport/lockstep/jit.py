"""Compilation with Numba, deferred until it is needed and cached without going stale."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from mabreport.core.fingerprint import fingerprint, imported_code_fingerprint
from mabreport.core.locks import locked

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: every CPU must round alike. Helpers allocate nothing, so they count no references.
_HELPER_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []


def helper(function: Function, **options: Any) -> Function:
    """Let compiled code call this function. It stays plain Python for everyone else."""
    _unregistered.append((function, options or _HELPER_OPTIONS))
    return function


def inlined(function: Function) -> Function:
    """A helper that loops over lanes call: only once it is inlined can they be vectorised."""
    return helper(function, forceinline=True, **_HELPER_OPTIONS)


def compiled(
    function: Callable[..., Any], signature: Any, variant: str = "", calls: Sequence[Any] = (), **options: Any
) -> Any:
    """Compile `function`, or load it from Numba's cache.

    The cache follows the function's file and those that it imports from this package. For a closure, `calls`
    names the functions from elsewhere that it holds, and `variant` must tell apart whatever else it holds.
    """
    import numba.extending

    from mabreport.lockstep import packs_in_llvm

    while _unregistered:
        callee, its_options = _unregistered.pop()
        numba.extending.register_jitable(**its_options)(callee)
    # Numba's cache misses edits to callees, but it files each function under its qualified name.
    files = [packs_in_llvm.__file__, *(each.__code__.co_filename for each in (function, *calls))]
    code = imported_code_fingerprint(*map(Path, files))
    names = [each.__qualname__ for each in calls]
    function.__qualname__ = f"{function.__name__}_{fingerprint(code, names, variant, options)}"
    dispatcher = numba.njit(cache=True, error_model="numpy", **options)(function)
    with _first_come(Path(dispatcher.stats.cache_path), function.__qualname__):
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def compiled_stage(function: Callable[..., Any], signature: Any, variant: str = "", calls: Sequence[Any] = ()) -> Any:
    """Compile a function that allocates nothing, and that only the kernel calls."""
    return compiled(function, signature, variant, calls, _nrt=False, no_cpython_wrapper=True)


def _first_come(cache: Path, name: str) -> AbstractContextManager[object]:
    """Of jobs that start cold together, one compiles and the others then load its work."""
    if any(cache.glob(f"*{name}*.nbc")):
        return nullcontext()
    return locked(cache / f"{name}.lock")
