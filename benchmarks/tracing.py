"""A formula's steps, and those as MLIR, as C and as a loop for Numba."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .cases import FLOATS, Array
from .formulas import Results
from .programs import get_element_type

_ARITH = {"+": "add", "-": "sub", "*": "mul"}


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

    def __divmod__(self, other: Any) -> tuple["Value", "Value"]:
        return self // other, self % other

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

    def where(self, condition: Value, x: Value, y: Value) -> Value:
        return x.apply("where", condition, x, y)

    def sum(self, x: Value) -> Value:
        return Value(self, x.dtype, "sum", [x], is_scalar=True)


def _get_tensor(x: Value) -> str:
    return f"tensor<{'' if x.is_scalar else '?x'}{get_element_type(x.dtype)}>"


def _write_op(x: Value, in_arith: bool) -> str:
    element = get_element_type(x.dtype)
    type = f"tensor<?x{element}>"
    names = ", ".join(f"%{each.name}" for each in x.inputs)
    is_unsigned = x.dtype.startswith("u")
    if x.operator in _ARITH:
        return f"arith.{_ARITH[x.operator]}{element[0]} {names} : {type}"
    if x.operator == ">=":
        return f"arith.cmpi sge, {names} : {_get_tensor(x.inputs[0])}"
    if x.operator == "where":
        return f"arith.select {names} : tensor<?xi1>, {type}"
    if x.operator == "astype":
        source = x.inputs[0]
        grows = int(get_element_type(source.dtype)[1:]) < int(element[1:])
        extension = "extsi" if source.dtype.startswith("int") else "extui"
        op = extension if grows else "trunci"
        return f"arith.{op} {names} : {_get_tensor(source)} to {type}"
    if in_arith:
        return f"arith.{'divui' if is_unsigned else 'floordivsi'} {names} : {type}"
    clauses = f"dtype({x.dtype}) broadcast(static)"
    return f"subfloor.divmod {names} {clauses} : {type}, {type} -> {type}"


def write_mlir(trace: Trace, in_arith: bool = False) -> str:
    """One op on tensors for each step, as a front end would write it."""
    first = trace.operands[0]
    lines = [
        "%c0 = arith.constant 0 : index",
        f"%n = tensor.dim %{first.name}, %c0 : {_get_tensor(first)}",
    ]
    for x in trace.values:
        element = get_element_type(x.dtype)
        fill = f"sizes(%n : index) dtype({x.dtype}) : tensor<?x{element}>"
        if x.operator == "sum":
            lines += [
                f"%zero = subfloor.empty : {_get_tensor(x)}",
                f"%{x.name} = linalg.reduce {{ arith.addi }} "
                f"ins(%{x.inputs[0].name} : {_get_tensor(x.inputs[0])}) "
                f"outs(%zero : {_get_tensor(x)}) dimensions = [0]",
            ]
        elif x.is_scalar:
            value = x.constant if x in trace.steps else f"%{x.name}.in : {element}"
            lines.append(f"%{x.name} = subfloor.fill_constant value({value}) {fill}")
        elif x.operator != "operand":
            results = {
                "//": f"%{x.name}" if in_arith else f"%{x.name}, %{x.name}.unused",
                "%": f"%{x.name}.unused, %{x.name}",
            }.get(x.operator, f"%{x.name}")
            lines.append(f"{results} = {_write_op(x, in_arith)}")
    arguments = ", ".join(
        f"%{x.name}.in: {get_element_type(x.dtype)}"
        if x.is_scalar
        else f"%{x.name}: {_get_tensor(x)}"
        for x in trace.operands
    )
    names = ", ".join(f"%{x.name}" for x in trace.results)
    types = ", ".join(map(_get_tensor, trace.results))
    described = ", ".join(
        f'{_get_tensor(x)} {{subfloor.dtype = "{x.dtype}"}}' for x in trace.results
    )
    header = f"func.func @main({arguments}) -> ({described}) {{"
    return "\n  ".join([header, *lines, f"return {names} : {types}\n}}\n"])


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
