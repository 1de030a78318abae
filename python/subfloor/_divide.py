"""The six divisions."""

import functools
from collections.abc import Sequence
from typing import Any, Generic, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _jit_trace, _subfloor
from ._elementwise import allows_zero, call_elementwise, split_out
from ._libraries import NUMPY, Torch, get_library
from ._ufuncs import UFuncs

OnZero = Literal["error", "zero"]

_Number = float | np.number[Any]
_NumPyLike = NDArray[Any] | Sequence[Any] | _Number
# What a division gives for arrays of NumPy's, and for numbers.
_Arrays = TypeVar("_Arrays")
_Numbers = TypeVar("_Numbers")

# A ufunc takes these as they are.
_PLAIN_TYPES = frozenset({np.ndarray, int, float, type(None), *np.sctypeDict.values()})

_DOCSTRING = """{summary}

Parameters
----------
a, b : array_like
    The dividend and the divisor, which broadcast and promote as in NumPy 2.
out : {out}, optional
    Where the result goes. It may overlap an operand.
on_zero : {{"error", "zero"}}, default "error"
    Whether an integer divisor of zero is an error or gives 0, as in NumPy.
**options
    The other keywords of a ufunc, such as `where` and `dtype`. They are not for
    tensors of PyTorch, JAX or CuPy.

Returns
-------
{returns}
    In the kind of array that the operands are.

Raises
------
ZeroDivisionError
    If an integer divisor is zero and `on_zero` is "error".

Examples
--------
>>> subfloor.{name}([-7, 7], 2)
{example}
"""


def _refuse_watched_tensors(*values: object) -> None:
    if Torch.needs_operator(*values):
        raise TypeError(
            "PyTorch would not see this call, as its operators take only two "
            "operands, out= and on_zero="
        )


class Division(_subfloor.Accelerated, Generic[_Arrays, _Numbers]):
    """One of the public divisions, which has the methods of a `numpy.ufunc`.

    The base class serves the usual calls, and `__call__` the rest.
    """

    nin = 2
    identity = signature = None

    def __init__(self, name: str, summary: str, example: str) -> None:
        self._ufuncs = UFuncs(name, self)
        ufunc = self._ufuncs.strict
        self.nout, self.nargs = ufunc.nout, ufunc.nargs
        self.types, self.ntypes = ufunc.types, ufunc.ntypes
        self.resolve_dtypes = ufunc.resolve_dtypes
        self.__name__ = self.__qualname__ = name
        self.__module__ = "subfloor"
        self.__doc__ = _DOCSTRING.format(
            name=name,
            summary=summary,
            example=example,
            out="array" if self.nout == 1 else "tuple of array or None",
            returns="array" if self.nout == 1 else "quotient, remainder : array",
        )

    @overload
    def __call__(
        self,
        a: _Number,
        b: _Number,
        out: None = None,
        on_zero: OnZero = "error",
        **options: Any,
    ) -> _Numbers: ...
    @overload
    def __call__(
        self,
        a: _NumPyLike,
        b: _NumPyLike,
        out: Any = None,
        on_zero: OnZero = "error",
        **options: Any,
    ) -> _Arrays: ...
    @overload
    def __call__(
        self,
        a: object,
        b: object,
        out: Any = None,
        on_zero: OnZero = "error",
        **options: Any,
    ) -> Any: ...
    def __call__(
        self, a: Any, b: Any, out: Any = None, on_zero: Any = "error", **options: Any
    ) -> Any:
        if self.nout == 2 and not isinstance(on_zero, str):
            # NumPy also takes the two buffers by position.
            out, on_zero = (out, on_zero), "error"
        zero_allowed = allows_zero(on_zero)
        if isinstance(a, _jit_trace.Traced) or isinstance(b, _jit_trace.Traced):
            with _jit_trace.allowing_zero(zero_allowed):
                return _jit_trace.call(self.__name__, (a, b), {"out": out, **options})
        outs = split_out(None if out is ... else out, self.nout)
        if options:
            _refuse_watched_tensors(a, b, *outs, *options.values())
        elif Torch.needs_operator(a, b, *outs):
            from ._torch import divide

            return divide(self.__name__, a, b, outs, on_zero)

        values = (a, b, *outs)
        ufunc_out = {} if out is None else {"out": out if out is ... else outs}
        if _PLAIN_TYPES.issuperset(map(type, values)):
            ufunc = self._ufuncs.lenient if zero_allowed else self._ufuncs.strict
            return _subfloor.call_ufunc(ufunc, a, b, **ufunc_out, **options)
        if any(get_library(value) is not NUMPY for value in values):
            if options:
                raise TypeError(f"{min(options)}= needs arrays of NumPy's")
            run = functools.partial(_subfloor.divide, self.__name__, zero_allowed)
            return call_elementwise(run, (a, b), outs)

        if any(map(NUMPY.is_buffer, values)):
            a, b, *views = (
                NUMPY.view(x, None) if NUMPY.is_buffer(x) else x for x in values
            )
            return NUMPY.gather(self(a, b, tuple(views), on_zero, **options), outs)
        return self._ufuncs.call(a, b, on_zero, {**ufunc_out, **options})

    def reduce(self, *arguments: Any, on_zero: OnZero = "error", **options: Any) -> Any:
        """As `numpy.ufunc.reduce`."""
        _refuse_watched_tensors(*arguments, *options.values())
        return self._ufuncs.get(on_zero).reduce(*arguments, **options)

    def accumulate(
        self, *arguments: Any, on_zero: OnZero = "error", **options: Any
    ) -> Any:
        """As `numpy.ufunc.accumulate`."""
        _refuse_watched_tensors(*arguments, *options.values())
        return self._ufuncs.get(on_zero).accumulate(*arguments, **options)

    def reduceat(
        self, *arguments: Any, on_zero: OnZero = "error", **options: Any
    ) -> Any:
        """As `numpy.ufunc.reduceat`."""
        _refuse_watched_tensors(*arguments, *options.values())
        return self._ufuncs.get(on_zero).reduceat(*arguments, **options)

    def at(
        self, a: Any, indices: Any, b: ArrayLike, /, on_zero: OnZero = "error"
    ) -> None:
        """As `numpy.ufunc.at`."""
        _refuse_watched_tensors(a, indices, b)
        self._ufuncs.get(on_zero).at(a, indices, b)

    def outer(
        self, a: Any, b: Any, /, *, on_zero: OnZero = "error", **options: Any
    ) -> Any:
        """As `numpy.ufunc.outer`."""
        # A call, unlike the method, knows of masks and has the direct way.
        if all(
            hasattr(x, "__array_function__") and not isinstance(x, np.matrix)
            for x in (a, b)
        ):
            return self(a[(..., *[None] * b.ndim)], b, on_zero=on_zero, **options)
        _refuse_watched_tensors(a, b, *options.values())
        return self._ufuncs.get(on_zero).outer(a, b, **options)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<subfloor.{self.__name__}>"


_Single = Division[NDArray[Any], np.number[Any]]
_Pair = Division[
    tuple[NDArray[Any], NDArray[Any]], tuple[np.number[Any], np.number[Any]]
]

floor_divide: _Single = Division(
    "floor_divide",
    "Return ``a // b``, bit for bit as `numpy.floor_divide` does.",
    "array([-4,  3])",
)
remainder: _Single = Division(
    "remainder",
    "Return ``a % b``, which has the sign of `b`, as `numpy.remainder` does.",
    "array([1, 1])",
)
divmod: _Pair = Division(
    "divmod",
    "Return ``(a // b, a % b)`` from one division, as `numpy.divmod` does.",
    "(array([-4,  3]), array([1, 1]))",
)
fmod: _Single = Division(
    "fmod",
    "Return the remainder that has the sign of `a`, as `numpy.fmod` does.",
    "array([-1,  1])",
)
ceil_divide: _Single = Division(
    "ceil_divide",
    "Return the quotient rounded up: ``-(-a // b)``, but free of overflow.",
    "array([-3,  4])",
)
trunc_divide: _Single = Division(
    "trunc_divide",
    "Return the quotient rounded toward zero, which goes with `fmod`.",
    "array([-3,  3])",
)
