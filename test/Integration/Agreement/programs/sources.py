"""Tensors and numbers that come from arguments, constants and creation ops."""

import numpy as np

from .. import ir
from ..ir import Type
from ..reference import DTYPES, INTEGERS, Failure, full
from .writer import Value, Writer

I32, I64 = np.dtype("i4"), np.dtype("i8")


class Sources(Writer):
    def argument(self, array, type):
        value = Value(f"%arg{len(self.arguments)}", type, array)
        self.arguments.append(value)
        return value

    def tensor(self, array, type):
        if self.chance(0.7):
            return self.argument(array, type)
        name = self.new_name()
        for line in ir.constant(name, array, type).splitlines():
            self.write(line)
        return Value(name, type, array)

    def scalar(self, array):
        source = self.tensor(array, Type((), array.dtype))
        return self.op(f"tensor.extract {source}[] : {source.type}")

    def index(self, number):
        for value in self.pool:
            if number in value.array.shape and self.chance(0.4):
                dim = self.constant(value.array.shape.index(number))
                return self.op(f"tensor.dim {value}, {dim} : {value.type}")
        return self.op(
            f"arith.index_cast {self.scalar(np.array(number))} : i64 to index"
        )

    def indices(self, numbers, statics):
        """A bracketed list, with a value wherever `statics` has None."""
        entries = [
            self.pick([self.constant, self.index])(number) if static is None else static
            for number, static in zip(numbers, statics, strict=True)
        ]
        return f"[{ir.join(entries)}]"

    def size(self, number):
        dtype, form = self.pick([I32, I64]), self.pick(["index", "scalar", "tensor"])
        if form == "index":
            return self.index(number), "index"
        if form == "scalar":
            return self.scalar(np.array(number, dtype)), Type((), dtype).element
        size = self.tensor(np.array([number], dtype), self.erase(Type((), dtype), [1]))
        return size.name, size.type

    def shape_clause(self, shape, type):
        if self.chance(0.3):
            entries = np.array(shape, self.pick([I32, I64]))
            value = self.tensor(
                entries, self.erase(Type((), entries.dtype), [len(shape)])
            )
            return f"shape({value} : {value.type})"
        pairs = zip(shape, type.shape, strict=True)
        sizes = [self.size(extent) for extent, static in pairs if static is None]
        if not sizes:
            return ""
        names, types = zip(*sizes, strict=True)
        return f"sizes({ir.join(names)} : {ir.join(types)})"

    def value_clause(self, array, type):
        number = array.item()
        if self.chance(0.4):
            is_bare = array.dtype in INTEGERS
            return f"value({number})" if is_bare else f'value("{number}")'
        if self.chance(0.5):
            return f"value({self.scalar(array)} : {Type((), array.dtype).element})"
        shape = (1,) * self.rng.integers(3)
        value = self.tensor(
            array.reshape(shape), self.erase(Type((), array.dtype), shape)
        )
        return f"value({value} : {value.type})"

    def create(self, op, shape, type, location=""):
        clauses = f"{self.shape_clause(shape, type)} dtype({type.dtype})"
        return self.op(f"subfloor.{op} {clauses} : {type} {location}")

    def fill(self, shape, type):
        while True:
            value = self.pick_array(self.pick([type.dtype, self.pick(DTYPES)]), ())
            array = full(shape, value.item(), type.dtype)
            if not isinstance(array, Failure):
                op = f"fill_constant {self.value_clause(value, type)}"
                return Value(self.create(op, shape, type), type, array)

    def empty(self, shape, type):
        return Value(
            self.create("empty", shape, type), type, np.zeros(shape, type.dtype)
        )

    def operand(self, like, shape):
        """Any tensor with the element type of the Type `like`, and this shape."""
        for value in reversed(self.pool):
            is_alike = value.type.with_shape(()) == like.with_shape(())
            if is_alike and value.array.shape == shape and self.chance(0.4):
                return value
        type = self.erase(like, shape)
        if self.chance(0.35):
            value = (self.fill if self.chance(0.85) else self.empty)(shape, type)
        else:
            value = self.tensor(self.pick_array(like.dtype, shape), type)
        self.pool.append(value)
        return value

    def same_type(self, like):
        value = self.operand(like.type, like.array.shape)
        return Value(
            self.cast(value.name, value.type, like.type), like.type, value.array
        )

    def exactly(self, type, shape):
        """Any tensor of just this type and shape."""
        return self.same_type(Value("", type, np.empty(shape)))
