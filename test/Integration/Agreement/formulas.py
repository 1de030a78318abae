"""Writes integer formulas as `arith` ops, and computes them with NumPy alongside."""

from dataclasses import dataclass

import numpy as np

from . import ir, reference
from .cases import Case

BINARY = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "minui": np.minimum,
    "maxui": np.maximum,
}
SHIFTS = {"shli": np.left_shift, "shrsi": np.right_shift, "shrui": np.right_shift}
COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    **{f"{sign}lt": np.less for sign in "su"},
    **{f"{sign}ge": np.greater_equal for sign in "su"},
}


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    # Always of a signed dtype, or bool.
    data: np.ndarray

    @property
    def type(self):
        return ir.Type((None,), self.data.dtype)

    def read(self, unsigned):
        return self.data.view(f"u{self.data.itemsize}") if unsigned else self.data


class Formula:
    def __init__(self, *arguments):
        self.arguments = [Value(f"%arg{i}", x) for i, x in enumerate(arguments)]
        self.lines = [
            "%c0 = arith.constant 0 : index",
            f"%n = tensor.dim %arg0, %c0 : {self.arguments[0].type}",
        ]

    def emit(self, op, data):
        value = Value(f"%v{len(self.lines)}", data)
        self.lines.append(f"{value.name} = {op}")
        return value

    def like(self, x, y):
        if isinstance(y, Value):
            return y
        op = f"subfloor.fill_constant value({y}) sizes(%n : index) : {x.type}"
        return self.emit(op, np.full_like(x.data, y))

    def apply(self, op, x, y):
        y, unsigned = self.like(x, y), op.endswith("ui")
        data = (BINARY | SHIFTS)[op](x.read(unsigned), y.read(unsigned))
        text = f"arith.{op} {x.name}, {y.name} : {x.type}"
        return self.emit(text, data.view(x.data.dtype))

    def compare(self, predicate, x, y):
        y, unsigned = self.like(x, y), predicate[0] == "u"
        data = COMPARISONS[predicate](x.read(unsigned), y.read(unsigned))
        return self.emit(f"arith.cmpi {predicate}, {x.name}, {y.name} : {x.type}", data)

    def select(self, condition, x, y):
        x = self.like(y, x)
        names = ir.join(each.name for each in (condition, x, y))
        data = np.where(condition.data, x.data, y.data)
        return self.emit(f"arith.select {names} : {condition.type}, {x.type}", data)

    def extend(self, x, dtype, unsigned):
        data = x.read(unsigned).astype(dtype)
        op = f"arith.ext{'u' if unsigned else 's'}i {x.name}"
        return self.emit(f"{op} : {x.type} to {ir.Type((None,), data.dtype)}", data)

    def divmod(self, x, y, rounding="floor", unsigned=False, on_zero="zero"):
        y = self.like(x, y)
        a, b = x.read(unsigned), y.read(unsigned)
        name = f"%v{len(self.lines)}"
        self.lines.append(
            f"{name}:2 = subfloor.divmod {x.name}, {y.name} dtype({a.dtype}) "
            f"rounding({rounding}) on_zero({on_zero}) broadcast(static) "
            f": {x.type}, {y.type} -> {x.type}"
        )
        results = reference.divmod(a, b, rounding, "zero")
        return [
            Value(f"{name}#{i}", r.view(x.data.dtype)) for i, r in enumerate(results)
        ]

    def case(self, *results, label=""):
        # An `arith` op makes each result signed, whatever computed it.
        results = [self.apply("addi", x, 1) for x in results]
        types = tuple(x.type for x in results)
        end = f"return {ir.join(x.name for x in results)} : {ir.join(types)}"
        function = ir.Function(
            tuple(x.type for x in self.arguments), types, "\n".join([*self.lines, end])
        )
        arguments, expected = ([x.data for x in xs] for xs in (self.arguments, results))
        return Case(function, arguments, expected, label)
