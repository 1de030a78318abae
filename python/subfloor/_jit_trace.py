"""What a function sees in place of its arguments while `jit` traces it.

NumPy itself is asked for every dtype, so promotion is that of the installed version.
"""

import contextvars
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _jit_arithmetic as arithmetic
from ._jit_ir import (
    BOOL,
    DType,
    Kernel,
    Step,
    Value,
    check_dtype,
    is_float,
    make_constant,
    make_input,
)

NUMBERS = (bool, int, float)


def _refuse(what: str, advice: str = "") -> NoReturn:
    raise TypeError(f"subfloor.jit cannot trace {what}{advice and '; '}{advice}")


def _refusing(what: str, advice: str = "") -> Callable[..., NoReturn]:
    return lambda *arguments, **keywords: _refuse(what, advice)


@contextmanager
def allowing_zero(is_allowed: bool) -> Iterator[None]:
    """An inner call cannot bring back the checks that an outer one has waived."""
    token = arithmetic.zero_allowed.set(is_allowed or arithmetic.zero_allowed.get())
    try:
        yield
    finally:
        arithmetic.zero_allowed.reset(token)


class Traced(NDArrayOperatorsMixin):
    """An array or a number whose value is not known yet."""

    __bool__ = _refusing(
        "a branch on a value (if, while, and, or, not, min, max or a < b < c)",
        "use numpy.where, numpy.minimum, numpy.maximum, &, | or ~",
    )
    __index__ = __int__ = __float__ = __complex__ = __array__ = _refusing(
        "a conversion to a Python number or a NumPy array, as in int(x), range(x), "
        "numpy.int32(x) or numpy.asarray(x)",
        "x.astype(dtype) converts an array",
    )
    __getitem__ = __setitem__ = _refusing("indexing")
    __iter__ = __len__ = __contains__ = _refusing("len or iteration")
    __round__ = __floor__ = __ceil__ = __trunc__ = _refusing("rounding")

    def get_real_type(self) -> type:
        raise NotImplementedError

    # A function that asks `isinstance` must take the same path as without `jit`.
    __class__ = property(lambda self: self.get_real_type())

    def __getattr__(self, name: str) -> NoReturn:
        kind = self.get_real_type()
        if not name.startswith("_") and hasattr(kind, name):
            _refuse(f"{kind.__name__}.{name}")
        raise AttributeError(f"{kind.__name__!r} object has no attribute {name!r}")

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any
    ) -> Any:
        name = ufunc.__name__
        if getattr(np, name, None) is not ufunc:
            _refuse(f"the ufunc {name}")
        if method != "__call__":
            _refuse(f"numpy.{name}.{method}")
        return call(name, inputs, options)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: object,
        arguments: Sequence[Any],
        keywords: dict[str, Any],
    ) -> Any:
        if function is np.where and len(arguments) == 3:
            return Array(_where(*map(_adopt, arguments)))
        if function is np.astype and isinstance(arguments[0], Array):
            return arguments[0].astype(*arguments[1:], **keywords)
        _refuse(f"{function.__module__}.{function.__name__}")


class Array(Traced):
    def __init__(self, value: Value, is_argument: bool = False) -> None:
        self.value, self._is_argument = value, is_argument

    @property
    def dtype(self) -> DType:
        return self.value.dtype

    def astype(self, dtype: Any, *, copy: bool = True) -> "Array":
        dtype = check_dtype(np.dtype(dtype))
        if dtype == self.dtype and not copy:
            return self
        return Array(arithmetic.cast(self.value, dtype))

    def assign(self, value: Value) -> "Array":
        """Ends `x += y`, which changes an array and replaces a NumPy scalar."""
        if self._is_argument:
            _refuse("a change to an argument", "write x = x + y in place of x += y")
        if not self.value.arrays:
            return Array(value)
        if not np.can_cast(value.dtype, self.dtype, "same_kind"):
            raise TypeError(f"an array of {self.dtype} cannot take {value.dtype}")
        self.value = arithmetic.cast(value, self.dtype)
        return self

    def get_real_type(self) -> type:
        return np.ndarray if self.value.arrays else self.dtype.type

    def __repr__(self) -> str:
        return f"<traced array of {self.dtype}>"


class Number(Traced):
    """A Python number that was passed to the function, or computed from such."""

    def __init__(self, step: Step, kind: type) -> None:
        self.step, self.kind = step, kind

    def get_real_type(self) -> type:
        return self.kind

    def __repr__(self) -> str:
        return f"<traced {self.kind.__name__}>"


# A Python number has no dtype, and a NumPy scalar becomes a constant of the kernel.
Operand = Value | Number | bool | int | float | np.generic


def _adopt(x: Any) -> Operand:
    if isinstance(x, Array):
        return x.value
    if isinstance(x, Number) or type(x) in NUMBERS:
        return x  # type: ignore[no-any-return]
    if type(x) is not np.ndarray and not isinstance(
        x, np.generic | int | float | list | tuple
    ):
        _refuse(f"an operand of the type {type(x).__name__}")
    array = np.array(x)
    value = make_input(Step(constant=array), array.dtype, has_rank=array.ndim > 0)
    return value if array.ndim else array.flat[0]


def _get_type(x: Operand) -> Any:
    """Returns a dtype, or `int` or `float` for a number that adapts to others."""
    if isinstance(x, Value | np.generic):
        return x.dtype
    kind = x.kind if isinstance(x, Number) else type(x)
    return BOOL if kind is bool else kind


def _compute(function: Callable[..., Any], kind: type, *operands: Any) -> Any:
    """Applies a Python function now, or in each call if that must be."""
    if not any(isinstance(x, Number) for x in operands):
        return function(*operands)
    steps = (x.step if isinstance(x, Number) else Step(constant=x) for x in operands)
    return Number(Step(function, tuple(steps)), kind)


def _convert(x: Operand, dtype: DType) -> Value:
    if isinstance(x, Value):
        return arithmetic.cast(x, dtype)
    if isinstance(x, Number):
        own = BOOL if x.kind is bool else dtype
        return arithmetic.cast(make_input(x.step, own), dtype)
    return make_constant(x, dtype)


# ------------------------------------------------------------------------------------
# NumPy's functions
# ------------------------------------------------------------------------------------


def call(name: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    """Traces a ufunc of NumPy's, or a division of Subfloor's."""
    for option in options.keys() - {"out"}:
        _refuse(f"the {option}= of {name}")
    made = _apply(name, [_adopt(x) for x in inputs])
    out = options.get("out")
    if out is None:
        return tuple(map(Array, made)) if len(made) > 1 else Array(made[0])
    target = out[0] if isinstance(out, tuple) else out
    if len(made) > 1 or not isinstance(target, Array) or target is not inputs[0]:
        _refuse(f"the out= of {name}", "only x += y and its kin may change a traced x")
    return target.assign(made[0])


def _apply(name: str, operands: list[Operand]) -> tuple[Value, ...]:
    if name == "power":
        return (_raise_to(*operands),)
    operation = arithmetic.DIVISIONS.get(name) or arithmetic.OPERATIONS.get(name)
    if not operation:
        _refuse(f"numpy.{name}")
    # The divisions that NumPy lacks promote as the others do.
    ufunc, types = getattr(np, name, np.floor_divide), tuple(map(_get_type, operands))
    kinds = {x if isinstance(x, type) else x.kind for x in types}
    if name in arithmetic.COMPARISONS and {int} <= kinds <= {int, "i", "u"}:
        return (_compare_with_int(arithmetic.COMPARISONS[name], *operands),)
    dtypes = ufunc.resolve_dtypes(types + (None,) * ufunc.nout)
    if name.startswith("logical_"):
        dtypes = (BOOL,) * ufunc.nin
    made = operation(*map(_convert, operands, dtypes))
    return made if isinstance(made, tuple) else (made,)


def _clamp(number: int, least: int, most: int) -> int:
    return least if number < least else most if number > most else number


def _compare_with_int(predicate: str, *operands: Any) -> Value:
    """NumPy compares an integer array even with an int that its dtype cannot hold."""
    holds = getattr(operator, predicate)
    is_int = [_get_type(x) is int for x in operands]
    if all(is_int):
        return _convert(_compute(holds, bool, *operands), BOOL)
    position = is_int.index(True)
    dtype, number = _get_type(operands[1 - position]), operands[position]
    nearest = _compute(_clamp, int, number, np.iinfo(dtype).min, np.iinfo(dtype).max)

    def arrange(array: Any, other: Any) -> tuple[Any, Any]:
        return (array, other) if position else (other, array)

    a, b = (_convert(x, dtype) for x in arrange(operands[1 - position], nearest))
    plain = arithmetic.compare(predicate, a, b)
    if nearest is number:
        return plain
    # Only an element that equals the nearest value can have another answer.
    at_limit = _convert(_compute(holds, bool, *arrange(nearest, number)), BOOL)
    return arithmetic.select(arithmetic.compare("eq", a, b), at_limit, plain)


def _raise_to(base: Operand, exponent: Operand) -> Value:
    if isinstance(base, Value) and type(exponent) is int:
        # Other powers of floats come from the C library, whose last bit may vary.
        if is_float(base.dtype) and exponent == 2:
            return arithmetic.raise_to(base, exponent)
        if base.dtype.kind in "iu" and exponent >= 0:
            return arithmetic.raise_to(base, int(base.dtype.type(exponent)))
    _refuse(
        "this power",
        "an integer array takes a constant int from 0 up, and a float array only 2",
    )


# NumPy converts these ints itself, as some versions wrap one that does not fit.
_convert_for_where = functools.partial(np.where, True)


def _where(condition: Operand, *choices: Operand) -> Value:
    samples = (x(0) if isinstance(x, type) else x for x in map(_get_type, choices))
    dtype = np.result_type(*samples)
    values = (
        _convert(_compute(_convert_for_where, int, x, dtype.type(0)), dtype)
        if _get_type(x) is int
        else _convert(x, dtype)
        for x in choices
    )
    return arithmetic.select(_convert(condition, BOOL), *values)


# ------------------------------------------------------------------------------------
# Python's operators on numbers
# ------------------------------------------------------------------------------------


def _raise_number(base: float, exponent: float) -> Any:
    power = base**exponent
    if type(power) is not type(base * exponent):
        _refuse(f"{base} ** {exponent}, which is a {type(power).__name__}")
    return power


def _define_operator(
    name: str, function: Callable[..., Any], is_reflected: bool = False
) -> None:
    def method(*operands: Any) -> Any:
        if isinstance(operands[-1], list | tuple):
            _refuse("an operator between a passed number and a list or tuple")
        if not all(type(x) in (Number, *NUMBERS) for x in operands):
            return getattr(Traced, name)(*operands)
        operands = operands[::-1] if is_reflected else operands
        sample = function(
            *(x.kind(1) if type(x) is Number else type(x)(1) for x in operands)
        )
        if function is not divmod:
            return _compute(function, type(sample), *operands)
        parts = (operator.floordiv, operator.mod)
        return tuple(_compute(part, type(sample[0]), *operands) for part in parts)

    setattr(Number, name, method)


def _define_operators() -> None:
    for name in ("lt", "le", "eq", "ne", "gt", "ge", "neg", "pos", "abs", "invert"):
        _define_operator(f"__{name}__", getattr(operator, name))
    names = ["add", "sub", "mul", "truediv", "floordiv", "mod"]
    names += ["lshift", "rshift", "and", "or", "xor"]
    binary = {name: getattr(operator, f"__{name}__") for name in names}
    binary.update(divmod=divmod, pow=_raise_number)
    for name, function in binary.items():
        _define_operator(f"__{name}__", function)
        _define_operator(f"__r{name}__", function, is_reflected=True)
        # Python then reads `n += x` as `n = n + x`.
        setattr(Number, f"__i{name}__", lambda self, other: NotImplemented)


_define_operators()

# ------------------------------------------------------------------------------------
# Whole functions
# ------------------------------------------------------------------------------------


class ArrayType(NamedTuple):
    dtype: DType
    has_rank: bool


def _take_result(result: Any) -> Value:
    if not isinstance(result, Traced | np.ndarray | np.generic | int | float):
        _refuse(
            f"a result of the type {type(result).__name__}",
            "return an array, or a tuple of arrays",
        )
    operand = _adopt(result)
    return _convert(operand, np.dtype(_get_type(operand)))


def trace(
    function: Callable[..., Any],
    types: Sequence[ArrayType | type],
    zero_allowed: bool,
) -> Kernel:
    steps = [Step() for _ in types]
    arguments = (
        Array(make_input(step, *kind), is_argument=True)
        if isinstance(kind, ArrayType)
        else Number(step, kind)
        for step, kind in zip(steps, types, strict=True)
    )
    # This may be the first call of one function while another is being traced.
    context = contextvars.copy_context()
    context.run(arithmetic.zero_allowed.set, zero_allowed)
    returned = context.run(function, *arguments)
    is_tuple = type(returned) is tuple and len(returned) > 0
    results = [_take_result(x) for x in (returned if is_tuple else [returned])]
    return Kernel(steps, results, is_tuple)
