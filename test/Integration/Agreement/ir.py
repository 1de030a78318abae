"""Writes MLIR text."""

import re
import textwrap
from dataclasses import dataclass, replace

import numpy as np

from .reference import BOOL, COMPLEXES

FLOAT_TYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}


@dataclass(frozen=True)
class Type:
    """A tensor type, or a scalar's if it has no shape. None in one stands for `?`."""

    shape: tuple | None
    dtype: np.dtype
    signless: bool = False

    @property
    def element(self):
        if self.dtype == BOOL:
            return "i1"
        if self.dtype in COMPLEXES:
            return f"complex<f{4 * self.dtype.itemsize}>"
        if self.dtype.name in FLOAT_TYPES:
            return FLOAT_TYPES[self.dtype.name]
        prefix = "ui" if self.dtype.kind == "u" and not self.signless else "i"
        return f"{prefix}{8 * self.dtype.itemsize}"

    def with_shape(self, shape):
        return replace(self, shape=tuple(shape))

    def __str__(self):
        if self.shape is None:
            return self.element
        extents = ["?" if extent is None else str(extent) for extent in self.shape]
        return f"tensor<{'x'.join([*extents, self.element])}>"


def join(items):
    return ", ".join(map(str, items))


def constant(name, array, type):
    """Defines `name` to hold `array`, whatever `type` leaves open."""
    static = type.with_shape(array.shape)
    if type.shape is None:
        tensor = constant(f"{name}_tensor", array, static)
        return f"{tensor}\n{name} = tensor.extract {name}_tensor[] : {static}"
    if array.size == 0:
        data = ""
    elif array.dtype == BOOL:
        data = str(array.tolist()).lower()
    else:
        data = f'"0x{array.tobytes().hex()}"'
    dialect = "subfloor" if type.element.startswith("ui") else "arith"
    return (
        f"{name}_data = {dialect}.constant dense<{data}> : {static}\n"
        f"{name} = tensor.cast {name}_data : {static} to {type}"
    )


@dataclass(frozen=True)
class Function:
    """The body reads %arg0, %arg1, ... and ends in a return."""

    parameters: tuple
    results: tuple
    body: str
    # Private functions that the body calls.
    callees: tuple = ()

    def define(self, name):
        parameters = join(f"%arg{i}: {t}" for i, t in enumerate(self.parameters))
        body = textwrap.indent(self.body, "  ")
        return (
            f"func.func {name}({parameters}) -> ({join(self.results)}) {{\n{body}\n}}"
        )

    def without_scalars(self):
        """The function with a tensor of rank 0 for each scalar parameter."""
        parameters, body = list(self.parameters), self.body
        for i, type in enumerate(parameters):
            if type.shape is None:
                parameters[i] = type.with_shape(())
                body = re.sub(rf"%arg{i}\b", f"%scalar{i}", body)
                body = (
                    f"%scalar{i} = tensor.extract %arg{i}[] : {parameters[i]}\n{body}"
                )
        return replace(self, parameters=tuple(parameters), body=body)

    def bind(self, arguments):
        """The function with its arguments written into it as constants."""
        pairs = enumerate(zip(arguments, self.parameters, strict=True))
        lines = [constant(f"%arg{i}", array, type) for i, (array, type) in pairs]
        return replace(self, parameters=(), body="\n".join([*lines, self.body]))


def module(functions):
    """The functions are called f0, f1, and so on."""
    callees = dict.fromkeys(text for each in functions for text in each.callees)
    definitions = [each.define(f"@f{i}") for i, each in enumerate(functions)]
    return "\n".join([*callees, *definitions]) + "\n"


LOCATION = "model.py:12:5"


def locate(op):
    file, position = LOCATION.split(":", 1)
    return f'{op} loc("{file}":{position})'


def one_op(parameters, result, op, before=""):
    """A function that returns the result of `op`, which stands at LOCATION."""
    body = f"{before}\n%result = {locate(op)}\nreturn %result : {result}"
    return Function(tuple(parameters), (result,), body)


def broadcast_type(lhs, rhs):
    shapes = [t.shape or () for t in (lhs, rhs)]
    rank = max(map(len, shapes))
    shapes = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    return lhs.with_shape(
        b if a == 1 or (a is None and b != 1) else a
        for a, b in zip(*shapes, strict=True)
    )


def floordiv(a, b, lhs, rhs, result, on_zero="error", broadcast="dynamic"):
    return (
        f"subfloor.floordiv {a}, {b} dtype({lhs.dtype}) on_zero({on_zero}) "
        f"broadcast({broadcast}) : {lhs}, {rhs} -> {result}"
    )


def divmod(a, b, lhs, rhs, result, rounding, on_zero="error", broadcast="dynamic"):
    return (
        f"subfloor.divmod {a}, {b} dtype({lhs.dtype}) rounding({rounding}) "
        f"on_zero({on_zero}) broadcast({broadcast}) : {lhs}, {rhs} -> {result}"
    )


def division(dtype, lhs_shape, rhs_shape, on_zero="error", signless=False):
    lhs, rhs = Type(lhs_shape, dtype, signless), Type(rhs_shape, dtype, signless)
    result = broadcast_type(lhs, rhs)
    op = floordiv("%arg0", "%arg1", lhs, rhs, result, on_zero)
    return one_op([lhs, rhs], result, op)
