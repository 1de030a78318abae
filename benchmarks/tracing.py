"""A formula as the loop that a user would write in C, or for Numba."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .cases import FLOATS, Array
from .formulas import Results


@dataclass(eq=False)
class Value:
    """An operand, a constant, or the result of one step."""

    trace: "Trace"
    dtype: str
    operator: str
    inputs: list["Value"] = field(default_factory=list)
    is_scalar: bool = False
    constant: int = 0

    def __post_init__(self) -> None:
        self.name = f"v{len(self.trace.values)}"
        self.trace.values.append(self)

    def like(self, other: "Value | int") -> "Value":
        if isinstance(other, Value):
            return other
        return Value(self.trace, self.dtype, "constant", [], True, other)

    def apply(self, operator: str, *inputs: "Value | int", dtype: str = "") -> "Value":
        operands = [self.like(x) for x in inputs]
        return Value(self.trace, dtype or self.dtype, operator, operands)

    def __add__(self, other: Any) -> "Value":
        return self.apply("+", self, other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("-", self, other)

    def __rsub__(self, other: Any) -> "Value":
        return self.apply("-", other, self)

    def __mul__(self, other: Any) -> "Value":
        return self.apply("*", self, other)

    __rmul__ = __mul__

    def __floordiv__(self, other: Any) -> "Value":
        return self.apply("//", self, other)

    def __mod__(self, other: Any) -> "Value":
        return self.apply("%", self, other)

    def __ge__(self, other: Any) -> "Value":
        return self.apply(">=", self, other, dtype="bool")


class Trace:
    """Also the namespace that the formula is given."""

    def __init__(self, formula: Callable[..., Results], arrays: list[Array]) -> None:
        self.values: list[Value] = []
        self.operands = [
            Value(self, x.dtype.name, "operand", is_scalar=x.ndim == 0) for x in arrays
        ]
        self.results: tuple[Value, ...] = formula(self, *self.operands)
        self.steps = self.values[len(arrays) :]

    def astype(self, x: Value, dtype: str) -> Value:
        return x.apply("astype", x, dtype=dtype)

    def divmod(self, x: Value, y: Value) -> tuple[Value, Value]:
        return x // y, x % y

    def where(self, condition: Value, x: Value, y: Value) -> Value:
        return x.apply("where", condition, x, y)

    def sum(self, x: Value) -> Value:
        return Value(self, x.dtype, "sum", [x], is_scalar=True)


def _get_c_type(dtype: str) -> str:
    return {"bool": "int", "float32": "float", "float64": "double"}.get(
        dtype, f"{dtype}_t"
    )


def _write_c_step(x: Value) -> str:
    """A division is written so that the compiler shares it and needs no branch."""
    names = [each.name for each in x.inputs]
    if x.operator in ("constant", "astype"):
        return names[0] if names else str(x.constant)
    if x.operator == "where":
        return "{} ? {} : {}".format(*names)
    a, b = names
    if x.operator not in ("//", "%"):
        return f"{a} {x.operator} {b}"
    if x.dtype.startswith("u"):
        return f"{a} {x.operator[0]} {b}"
    if x.inputs[1].operator == "constant":
        sign = f"({a} >> (8 * sizeof({a}) - 1))"
        floor = f"(({x.dtype}_t)((u{x.dtype}_t)({a} ^ {sign}) / {b}) ^ {sign})"
        return floor if x.operator == "//" else f"{a} - {floor} * {b}"
    rest = f"fmod({a}, {b})" if x.dtype in FLOATS else f"({a} % {b})"
    is_above = f"(({rest} != 0) & (({rest} < 0) != ({b} < 0)))"
    if x.dtype not in FLOATS:
        return (
            f"{a} / {b} - {is_above}"
            if x.operator == "//"
            else (f"{rest} + ({is_above} ? {b} : 0)")
        )
    if x.operator == "%":
        return f"{rest} == 0 ? copysign({rest}, {b}) : {rest} + ({is_above} ? {b} : 0)"
    return f"copysign(rint(({a} - {rest}) / {b}) - {is_above}, {a} / {b})"


def _write_c_function(trace: Trace, body: list[str], store: str) -> str:
    """`void run(count, operands..., results...)`, all as pointers."""
    parameters, before, loads, stores = ["int64_t count"], [], [], []
    for x in trace.operands:
        type = _get_c_type(x.dtype)
        parameters.append(f"const {type} *restrict {x.name}_in")
        index = "0" if x.is_scalar else "i"
        loads.append(f"{type} {x.name} = {x.name}_in[{index}];")
    for i, x in enumerate(trace.results):
        parameters.append(f"{_get_c_type(x.dtype)} *restrict out{i}")
        before.append(f"out{i} = __builtin_assume_aligned(out{i}, 64);")
        if x.is_scalar:
            before.append(f"*out{i} = 0;")
            stores.append(f"*out{i} += {x.inputs[0].name};")
        else:
            stores.append(store.format(value=x.name, address=f"out{i} + i"))
    return "\n".join(
        [
            "#include <stdint.h>\n#include <tgmath.h>",
            f"void run({', '.join(parameters)}) {{",
            *before,
            "for (int64_t i = 0; i < count; ++i) {",
            *loads,
            *body,
            *stores,
            "}}",
        ]
    )


def write_c(trace: Trace) -> str:
    steps = (x for x in trace.steps if x.operator != "sum")
    body = [f"{_get_c_type(x.dtype)} {x.name} = {_write_c_step(x)};" for x in steps]
    return _write_c_function(trace, body, "*({address}) = {value};")


def write_c_roof(trace: Trace, bypass_cache: bool) -> str:
    """Moves the same bytes. Each result is the sum of the operands."""
    total = " + ".join(x.name for x in trace.operands if not x.is_scalar)
    stored = {x.inputs[0] if x.is_scalar else x for x in trace.results}
    body = sorted(f"{_get_c_type(x.dtype)} {x.name} = {total};" for x in stored)
    store = (
        "__builtin_nontemporal_store({value}, {address});"
        if bypass_cache
        else "*({address}) = {value};"
    )
    return _write_c_function(trace, body, store)


def write_numba(trace: Trace) -> str:
    """`run(operands..., results...)`. The casts keep Numba from using 64 bits."""
    lines = [f"{x.name} = {x.name}_in" for x in trace.operands if x.is_scalar]
    lines += ["total = 0", f"for i in prange(len({trace.operands[0].name}_in)):"]
    lines += [f" {x.name} = {x.name}_in[i]" for x in trace.operands if not x.is_scalar]
    for x in trace.steps:
        names = [each.name for each in x.inputs]
        if x.operator == "sum":
            lines.append(f" total += {names[0]}")
            continue
        value = f" {x.operator} ".join(names) or x.constant
        if x.operator == "where":
            value = "{1} if {0} else {2}".format(*names)
        lines.append(f" {x.name} = np.{x.dtype.replace('bool', 'bool_')}({value})")
    outputs = [f"out{i}" for i in range(len(trace.results))]
    for out, x in zip(outputs, trace.results, strict=True):
        lines.append(f"{out}[()] = total" if x.is_scalar else f" {out}[i] = {x.name}")
    parameters = ", ".join([*(f"{x.name}_in" for x in trace.operands), *outputs])
    return "\n ".join([f"def run({parameters}):", *lines])
