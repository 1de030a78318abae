"""Divisions by way of NumPy's ufunc machinery.

Each division has two real ufuncs, one for each `on_zero`. They are attributes of this
module, so that they pickle. Their names are not NumPy's, because pandas and Dask
would run their own operator for a name that they know.
"""

import contextlib
import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _pandas, _subfloor
from ._elementwise import allows_zero
from ._libraries import is_instance

_ZERO_MESSAGE = (
    'division by zero: an integer divisor is 0; pass on_zero="zero" to get 0 instead'
)
# The divisions that make up `divmod`.
_PARTS = ("floor_divide", "remainder")


class UFuncs:
    """The two ufuncs of a division."""

    def __init__(self, name: str, divide: Callable[..., Any]) -> None:
        self.divide = divide
        self.name = name
        self.numpys: np.ufunc | None = getattr(np, name, None)
        self.strict = self._make("error", "")
        self.lenient = self._make("zero", "_or_zero")

    def _make(self, on_zero: str, suffix: str) -> np.ufunc:
        name = f"subfloor_{self.name}{suffix}"
        front = functools.partial(self.divide, on_zero=on_zero)
        ufunc = _subfloor.make_ufunc(name, self.name, on_zero == "zero", front)
        # Before NumPy 2.2 a ufunc has no such attribute, and pickle searches for it.
        with contextlib.suppress(AttributeError):
            ufunc.__module__ = __name__
        globals()[name] = ufunc
        return ufunc

    def get(self, on_zero: str) -> Any:
        ufunc = self.lenient if allows_zero(on_zero) else self.strict
        return _subfloor.prepare_ufunc(ufunc)

    def call(self, a: Any, b: Any, on_zero: str, options: dict[str, Any]) -> Any:
        if "pandas" in sys.modules:
            divide = functools.partial(self.divide, on_zero=on_zero, **options)
            result = _pandas.divide_unusual(divide, a, b)
            if result is not None:
                return result
        ufunc = self.get(on_zero)
        if _is_masked(a) or _is_masked(b):
            ufunc = self._prepare_masked(a, b, on_zero, options)
        try:
            return _subfloor.call_ufunc(ufunc, a, b, **options)
        except TypeError:
            if self.numpys is None or not (_overrides(a) or _overrides(b)):
                raise
        return self._call_by_name(self.numpys, a, b, on_zero, options)

    def _prepare_masked(
        self, a: Any, b: Any, on_zero: str, options: dict[str, Any]
    ) -> Any:
        """Returns the ufunc to call, which must not raise for a zero under a mask."""
        # A wrapper such as a Series comes back with the arrays that it holds.
        if any(_overrides(x) and not _is_masked(x) for x in (a, b)):
            return self.get(on_zero)
        if on_zero == "error":
            self._refuse_visible_zeros(a, b, options)
        # From these tables `numpy.ma` learns to mask the results of zero divisors.
        core = sys.modules.get("numpy.ma.core")
        for name in ("ufunc_domain", "ufunc_fills"):
            table = getattr(core, name, {})
            if self.numpys in table:
                table[self.lenient] = table[self.numpys]
        return self.lenient

    def _refuse_visible_zeros(self, a: Any, b: Any, options: dict[str, Any]) -> None:
        """Tries the strict ufunc on the zeros that no mask hides."""
        divisor, hides_b = _unmask(b)
        # A cast may turn any divisor into zero.
        is_cast = "dtype" in options or "signature" in options
        zeros = True if is_cast else ~np.asarray(divisor).astype(bool)
        where = zeros & ~hides_b & options.get("where", True)
        if np.any(where):
            dividend, hides_a = _unmask(a)
            outs = (None,) * self.strict.nout
            trial = {**options, "where": np.asarray(where & ~hides_a), "out": outs}
            _subfloor.call_ufunc(self.strict, dividend, divisor, **trial)

    def _call_by_name(
        self, numpys: np.ufunc, a: Any, b: Any, on_zero: str, options: dict[str, Any]
    ) -> Any:
        """Serves a library that has declined our ufunc, as it knows only NumPy's."""
        if numpys.nout == 2:
            outs: Sequence[Any] = options.pop("out", (None, None))
            divisions = (getattr(sys.modules["subfloor"], name) for name in _PARTS)
            return tuple(
                divide(a, b, out, on_zero, **options)
                for divide, out in zip(divisions, outs, strict=True)
            )
        zeros: list[object] = []
        with np.errstate(all="ignore", divide="call", call=lambda *x: zeros.append(x)):
            result = numpys(a, b, **options)
        dtype = getattr(result, "dtype", None)
        if zeros and on_zero == "error" and getattr(dtype, "kind", "f") in "ium":
            raise ZeroDivisionError(_ZERO_MESSAGE)
        return result


def _overrides(value: object) -> bool:
    default = np.ndarray.__array_ufunc__
    return getattr(type(value), "__array_ufunc__", default) is not default


def _is_masked(value: object) -> bool:
    return is_instance(value, "numpy.ma", "MaskedArray") or _pandas.is_nullable(value)


def _unmask(value: Any) -> tuple[Any, Any]:
    """Returns the elements of any operand, and which of them are hidden."""
    if _pandas.is_nullable(value):
        return _pandas.unmask(value)
    if _is_masked(value):
        return np.asarray(value), np.ma.getmask(value)
    return value, np.False_
