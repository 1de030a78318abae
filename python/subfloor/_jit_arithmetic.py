"""NumPy's elementwise operations, as ops of a kernel.

The operands of each have been promoted already, to the dtypes of NumPy's own loop.
"""

import inspect
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

import numpy as np

from ._jit_ir import BOOL, DType, Value, emit, is_float, make_constant, spell

_FLOAT32: DType = np.dtype(np.float32)

# Whether the integer divisions that are being traced give 0 for a divisor of 0.
zero_allowed = ContextVar("zero_allowed", default=False)


def _apply(name: str, *operands: Value) -> Value:
    dtype = operands[0].dtype
    names = ", ".join(f"{{{i}}}" for i in range(len(operands)))
    return emit(dtype, f"{name} {names} : {spell(dtype)}", *operands)


def _convert(name: str, x: Value, dtype: DType) -> Value:
    return emit(dtype, f"arith.{name} {{0}} : {spell(x.dtype)} to {spell(dtype)}", x)


def _like(x: Value, number: float) -> Value:
    return make_constant(number, x.dtype)


def _get_sign(x: Value) -> str:
    return "s" if x.dtype.kind == "i" else "u"


def _locate() -> str:
    """Returns the line of the user's code that is being traced."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(
        ("subfloor.", "numpy.")
    ):
        frame = frame.f_back
    assert frame
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


def _require(x: Value, condition: Value, kind: str, detail: str) -> Value:
    op = f"subfloor_exec.require {{0}}, {{1}}, {kind}, {{detail}}"
    types = f"{spell(x.dtype)}, {spell(condition.dtype)}"
    return emit(x.dtype, f"{op} : {types}", x, condition, detail=detail)


def select(condition: Value, x: Value, y: Value) -> Value:
    op = f"arith.select {{0}}, {{1}}, {{2}} : {spell(x.dtype)}"
    return emit(x.dtype, op, condition, x, y)


def compare(predicate: str, a: Value, b: Value) -> Value:
    """`predicate` is eq, ne, lt, le, gt or ge."""
    if {a.dtype.kind, b.dtype.kind} == {"i", "u"}:
        # No dtype holds both int64 and uint64. A negative operand is the smaller.
        signed = a if a.dtype.kind == "i" else b
        holds = predicate == "ne" or predicate[0] == ("l" if signed is a else "g")
        unsigned = (cast(x, np.dtype(np.uint64)) for x in (a, b))
        return select(
            compare("lt", signed, _like(signed, 0)),
            make_constant(holds, BOOL),
            compare(predicate, *unsigned),
        )
    if is_float(a.dtype):
        op = f"cmpf {'u' if predicate == 'ne' else 'o'}{predicate}"
    else:
        op = f"cmpi {'' if predicate in ('eq', 'ne') else _get_sign(a)}{predicate}"
    return emit(BOOL, f"arith.{op}, {{0}}, {{1}} : {spell(a.dtype)}", a, b)


def cast(x: Value, dtype: DType) -> Value:
    if x.dtype == dtype:
        return x
    if dtype == BOOL:
        return compare("ne", x, _like(x, 0))
    grows = x.dtype == BOOL or x.dtype.itemsize < dtype.itemsize
    if not is_float(x.dtype):
        if is_float(dtype):
            return _convert(f"{_get_sign(x)}itofp", x, dtype)
        if x.dtype.itemsize > dtype.itemsize:
            return _convert("trunci", x, dtype)
        return _convert(f"ext{_get_sign(x)}i" if grows else "bitcast", x, dtype)
    if x.dtype.itemsize == 2 and dtype != _FLOAT32:
        return cast(cast(x, _FLOAT32), dtype)
    if is_float(dtype):
        return _convert("extf" if grows else "truncf", x, dtype)
    return _drop_fraction(x, dtype)


def _drop_fraction(x: Value, dtype: DType) -> Value:
    """Fails where V2 does. There, NumPy's result depends on the machine."""
    limits = np.iinfo(dtype)
    fits = _apply(
        "arith.andi",
        # The difference is exact where it matters, unlike `limits.min - 1`.
        compare("gt", _apply("arith.subf", x, _like(x, limits.min)), _like(x, -1)),
        compare("lt", x, _like(x, limits.max + 1)),
    )
    detail = f"astype at {_locate()} meets a float that {dtype} cannot hold"
    x = _require(select(fits, x, _like(x, 0)), fits, "value_does_not_fit", detail)
    return _convert("fptosi" if dtype.kind == "i" else "fptoui", x, dtype)


def divide(rounding: str, a: Value, b: Value) -> tuple[Value, Value]:
    """Returns the quotient and the remainder. One that is not used costs nothing."""
    may_be_zero = not is_float(b.dtype) and not b.is_nonzero
    if may_be_zero and not zero_allowed.get():
        detail = (
            f"an integer divisor is 0 at {_locate()}; "
            'pass on_zero="zero" to get 0 instead'
        )
        b = _require(b, b, "division_by_zero", detail)
    op = (
        f"subfloor_exec.divmod {rounding}{' unsigned' * (a.dtype.kind == 'u')} "
        f"{{0}}, {{1}}{' on_zero(zero)' * (may_be_zero and zero_allowed.get())}"
        f" : {spell(a.dtype)}"
    )
    return emit(a.dtype, op, a, b, result=0), emit(a.dtype, op, a, b, result=1)


def _choose_op(for_bool: str, name: str, a: Value, b: Value) -> Value:
    suffix = "f" if is_float(a.dtype) else "i"
    return _apply(f"arith.{for_bool if a.dtype == BOOL else name}{suffix}", a, b)


def _negate(x: Value) -> Value:
    if is_float(x.dtype):
        return _apply("arith.negf", x)
    return _apply("arith.subi", _like(x, 0), x)


def _take_absolute(x: Value) -> Value:
    if is_float(x.dtype):
        return _apply("math.absf", x)
    return _apply("arith.maxsi", x, _negate(x)) if x.dtype.kind == "i" else x


def _invert(x: Value) -> Value:
    return _apply("arith.xori", x, make_constant(~x.dtype.type(0), x.dtype))


def _choose_extreme(name: str, a: Value, b: Value) -> Value:
    if not is_float(a.dtype):
        return _apply(f"arith.{name}{_get_sign(a)}i", a, b)
    # Of 0.0 and -0.0, NumPy on x86 takes the second, but the first for float16.
    order = "l" if name == "min" else "g"
    is_first = compare(order + ("e" if a.dtype == np.float16 else "t"), a, b)
    return select(_apply("arith.ori", is_first, compare("ne", a, a)), a, b)


def _shift(direction: str, x: Value, count: Value) -> Value:
    """A count that is negative or past the width shifts all the bits out."""
    most = _like(count, 8 * x.dtype.itemsize - 1)
    limited = _apply("arith.minui", count, most)
    if direction == "right" and x.dtype.kind == "i":
        return _apply("arith.shrsi", x, limited)
    shifted = _apply("arith.shli" if direction == "left" else "arith.shrui", x, limited)
    return select(compare("eq", count, limited), shifted, _like(x, 0))


def raise_to(x: Value, exponent: int) -> Value:
    if exponent == 0:
        # Every element is 1, but the result has the shape of `x`.
        return _apply("arith.ori", _apply("arith.xori", x, x), _like(x, 1))
    power = x
    for bit in f"{exponent:b}"[1:]:
        power = OPERATIONS["multiply"](power, power)
        power = OPERATIONS["multiply"](power, x) if bit == "1" else power
    return power


# The predicate of each comparison, by the name of its ufunc.
COMPARISONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}

DIVISIONS: dict[str, Callable[[Value, Value], Value | tuple[Value, Value]]] = {
    "floor_divide": lambda a, b: divide("floor", a, b)[0],
    "ceil_divide": lambda a, b: divide("ceil", a, b)[0],
    "trunc_divide": lambda a, b: divide("trunc", a, b)[0],
    "remainder": lambda a, b: divide("floor", a, b)[1],
    "fmod": lambda a, b: divide("trunc", a, b)[1],
    "divmod": partial(divide, "floor"),
}

OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": partial(_choose_op, "or", "add"),
    "subtract": partial(_choose_op, "xor", "sub"),
    "multiply": partial(_choose_op, "and", "mul"),
    "divide": partial(_apply, "arith.divf"),
    "negative": _negate,
    "positive": lambda x: x,
    "absolute": _take_absolute,
    "minimum": partial(_choose_extreme, "min"),
    "maximum": partial(_choose_extreme, "max"),
    "left_shift": partial(_shift, "left"),
    "right_shift": partial(_shift, "right"),
    "invert": _invert,
    "logical_not": _invert,
    **{
        f"{family}_{name}": partial(_apply, f"arith.{name}i")
        for family in ("bitwise", "logical")
        for name in ("and", "or", "xor")
    },
    **{name: partial(compare, predicate) for name, predicate in COMPARISONS.items()},
}
