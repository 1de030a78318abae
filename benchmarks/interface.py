"""Python's divisions beside NumPy's, on one thread, each with a new result."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from .calls import Call, find_best_time, from_function
from .cases import Array, get_dtype, have_same_bits
from .results import Row

# A name, a size, and the same work by Subfloor and by NumPy.
_Work = tuple[str, int, Callable[[], Any], Callable[[], Any]]

_DTYPES = ("int8", "int32", "int64", "float32")
_TURNS = 2


def _draw(dtype: str, *shape: int) -> Array:
    values = np.random.default_rng(shape).integers(1, 120, shape)
    return values.astype(get_dtype(dtype))


def _list_layouts(dtype: str) -> Iterator[_Work]:
    import subfloor

    draw = partial(_draw, dtype)
    for rows, columns in ((2, 4), (16, 16), (250, 4)):
        size = rows * columns
        layouts: dict[str, tuple[Any, Any]] = {
            "NumPy scalar": (draw(size), draw(1)[0]),
            "row": (draw(rows, columns), draw(columns)),
            "column": (draw(rows, columns), draw(rows, 1)),
            "outer": (draw(rows, 1), draw(columns)),
            "transposed": (draw(columns, rows).T, draw(rows, columns)),
            "strided": (draw(size, 2)[:, 0], draw(size, 3)[:, 0]),
            "reversed": (draw(size)[::-1], draw(size, 1)[:, 0]),
            "list": (draw(size).tolist(), 7),
        }
        for name, operands in layouts.items():
            ours = partial(subfloor.floor_divide, *operands)
            yield name, size, ours, partial(np.floor_divide, *operands)


def _list_divisions(dtype: str) -> Iterator[_Work]:
    import subfloor

    # All operands are positive, which is the best case for the last two.
    numpys: dict[str, Callable[[Any, Any], Any]] = {
        "remainder": np.remainder,
        "divmod": np.divmod,
        "fmod": np.fmod,
        "ceil_divide": lambda a, b: -(-a // b),
        "trunc_divide": np.floor_divide,
    }
    for size in (256, 2**16):
        a, divisors = (
            _draw(dtype, size),
            {"tensor": _draw(dtype, size, 1)[::-1, 0].copy(), "scalar": 7},
        )
        for name, theirs in numpys.items():
            for kind, b in divisors.items():
                ours = partial(getattr(subfloor, name), a, b)
                yield f"{name} by {kind}", size, ours, partial(theirs, a, b)


def _list_patched(dtype: str) -> Iterator[_Work]:
    for size in (8, 1024, 2**16, 2**22):
        a, b = _draw(dtype, size), _draw(dtype, size)[::-1].copy()
        # One divisor in a hundred is zero, or for floats missing.
        gaps = b.copy()
        gaps[::100] = np.nan if gaps.dtype.kind == "f" else 0
        programs: dict[str, Callable[[], Any]] = {
            "a // b": partial(np.floor_divide, a, b),
            "a // 7": partial(np.floor_divide, a, 7),
            "a % 24": partial(np.remainder, a, 24),
            "divmod(a, b)": partial(np.divmod, a, b),
            "a % b, with gaps": partial(np.remainder, a, gaps),
        }
        yield from ((name, size, run, run) for name, run in programs.items())


def _patch(call: Call) -> Call:
    """Times `call` under the patch, with its kernels compiled beforehand."""
    import subfloor
    from subfloor import _subfloor

    _subfloor.set_patched(True, forced=True)
    call.time(1)
    subfloor.unpatch_numpy()

    def time(count: int) -> float:
        with subfloor.patch_numpy():
            return call.time(count)

    return Call(time, call.read)


SUITES = {
    "layouts": _list_layouts,
    "divisions": _list_divisions,
    "patch": _list_patched,
}


def measure(suite: str, dtypes: Sequence[str], words: Sequence[str]) -> Iterator[Row]:
    import subfloor

    subfloor.set_num_threads(1)
    for dtype in dtypes or _DTYPES:
        for name, size, ours, theirs in SUITES[suite](dtype):
            if any(word in name for word in words):
                with np.errstate(all="ignore"):
                    row = _compare(Row(suite, name, dtype, size), ours, theirs)
                yield row


def _compare(row: Row, ours: Callable[[], Any], theirs: Callable[[], Any]) -> Row:
    calls = {"subfloor": from_function(ours), "numpy": from_function(theirs)}
    if row.suite == "patch":
        calls["subfloor"] = _patch(calls["subfloor"])
    calls["subfloor"].time(1)
    for _ in range(_TURNS):
        for name, call in calls.items():
            best = row.seconds.get(name, math.inf)
            row.seconds[name] = min(best, find_best_time(call, best))
    if not have_same_bits(*(call.read() for call in calls.values() if call.read)):
        row.differing.append("subfloor")
    return row
