"""Our kernels inside NumPy's own ufuncs."""

import threading

from . import _subfloor

# Reentrant, as a signal handler may patch too.
_lock = threading.RLock()
# NumPy is patched while this has a member.
_active: set["Patch"] = set()


class Patch:
    """What `patch_numpy` returns. The end of a `with` block undoes that one call."""

    def __enter__(self) -> None:
        with _lock:
            _active.add(self)
            _subfloor.set_patched(True)

    def __exit__(self, *exception: object) -> None:
        with _lock:
            _active.discard(self)
            _subfloor.set_patched(bool(_active))


def patch_numpy() -> Patch:
    """Run NumPy's `floor_divide`, `remainder`, `divmod` and `fmod` on our kernels.

    That includes the operators ``//`` and ``%``, in all threads and in every library
    that calls NumPy. Results, warnings and `numpy.errstate` stay as they were. Small
    arrays keep NumPy's loops, and so do large ones until another thread has compiled
    their kernel.

    Returns
    -------
    context manager
        Undoes this call at the end of a ``with`` block. NumPy stays patched while
        any other call is in force.

    See Also
    --------
    unpatch_numpy : Undo every call.

    Examples
    --------
    >>> with subfloor.patch_numpy():
    ...     numpy.array([-1, 7200]) // 3600 % 24
    array([23,  2])
    """
    patch = Patch()
    patch.__enter__()
    return patch


def unpatch_numpy() -> None:
    """Give NumPy its own loops back, however often `patch_numpy` was called."""
    with _lock:
        _active.clear()
        _subfloor.set_patched(False)
