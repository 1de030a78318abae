"""The six divisions."""

import functools
from typing import Any, Literal

from . import _jit_trace, _subfloor
from ._elementwise import allows_zero, call_elementwise, split_out
from ._libraries import Torch

OnZero = Literal["error", "zero"]

_DOCSTRING = """{summary}

Parameters
----------
a, b : array_like
    The dividend and the divisor, which broadcast and promote as in NumPy 2.
out : {out}, optional
    Where the result goes. It may overlap an operand.
on_zero : {{"error", "zero"}}, default "error"
    Whether an integer divisor of zero is an error or gives 0, as in NumPy.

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


class Division(_subfloor.Accelerated):
    """One of the public divisions.

    The base class serves the usual calls, and `__call__` the rest.
    """

    nin = 2

    def __init__(self, name: str, summary: str, example: str, nout: int = 1) -> None:
        self.nout = nout
        self.__name__ = self.__qualname__ = name
        self.__module__ = "subfloor"
        self.__doc__ = _DOCSTRING.format(
            name=name,
            summary=summary,
            example=example,
            out="array" if nout == 1 else "tuple of array or None",
            returns="array" if nout == 1 else "quotient, remainder : array",
        )

    def __call__(
        self, a: Any, b: Any, out: Any = None, on_zero: OnZero = "error"
    ) -> Any:
        zero_allowed = allows_zero(on_zero)
        if isinstance(a, _jit_trace.Traced) or isinstance(b, _jit_trace.Traced):
            with _jit_trace.allowing_zero(zero_allowed):
                return _jit_trace.call(self.__name__, (a, b), {"out": out})
        outs = split_out(out, self.nout)
        if Torch.needs_operator(a, b, *outs):
            from ._torch import divide

            return divide(self.__name__, a, b, outs, on_zero)
        run = functools.partial(_subfloor.divide, self.__name__, zero_allowed)
        return call_elementwise(run, (a, b), outs)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<subfloor.{self.__name__}>"


floor_divide = Division(
    "floor_divide",
    "Return ``a // b``, bit for bit as `numpy.floor_divide` does.",
    "array([-4,  3])",
)
remainder = Division(
    "remainder",
    "Return ``a % b``, which has the sign of `b`, as `numpy.remainder` does.",
    "array([1, 1])",
)
divmod = Division(
    "divmod",
    "Return ``(a // b, a % b)`` from one division, as `numpy.divmod` does.",
    "(array([-4,  3]), array([1, 1]))",
    nout=2,
)
fmod = Division(
    "fmod",
    "Return the remainder that has the sign of `a`, as `numpy.fmod` does.",
    "array([-1,  1])",
)
ceil_divide = Division(
    "ceil_divide",
    "Return the quotient rounded up: ``-(-a // b)``, but free of overflow.",
    "array([-3,  4])",
)
trunc_divide = Division(
    "trunc_divide",
    "Return the quotient rounded toward zero, which goes with `fmod`.",
    "array([-3,  3])",
)
