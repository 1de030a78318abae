"""Writes a random whole program, and works out its results with NumPy meanwhile.

Each module adds a layer of methods to the writer: `writer`, `sources`, `shapes`,
`steps`, `failures` and `control_flow`, in that order.
"""

from dataclasses import replace

import numpy as np

from .. import data, ir
from ..cases import Case
from ..ir import Type
from ..reference import BOOL, DIVISIBLE, DTYPES, Failure
from .control_flow import ControlFlow
from .writer import Value, apply_all


class Program(ControlFlow):
    def chain(self):
        dtype = self.pick(DIVISIBLE)
        if self.pool and self.chance(0.5):
            x = self.pick(self.pool)
        else:
            signless = dtype.kind == "u" and self.chance(0.5)
            x = self.operand(Type((), dtype, signless), self.pick_shape())
        for _ in range(self.rng.integers(1, 5)):
            if self.chance(0.45):
                x = self.pick(self.reshapes())(x)
            else:
                name, compute = self.step(x.name, x)
                x = Value(name, x.type, apply_all([compute], x.array))
            self.pool.append(x)
        return x

    def settle_sign(self, x):
        """R3: a signless result is unsigned only if one of our ops makes it so."""
        if not x.type.signless or "subfloor." in self.definitions.get(x.name, ""):
            return x
        if self.chance(0.5):
            scalar = x.type.with_shape(())
            one = self.create("fill_constant value(1)", (), scalar)
            op = ir.floordiv(x, one, x.type, scalar, x.type)
            return replace(x, name=self.op(op))
        signed = np.dtype(f"i{x.array.itemsize}")
        name = self.op(f"arith.ori {x}, {x} : {x.type}")
        return Value(name, Type(x.type.shape, signed), x.array.view(signed))

    def disguise(self, array):
        """The same values in any layout, with any byte but 0 for true."""
        array = data.scatter(self.rng, array) if self.chance(0.3) else array.copy()
        if array.dtype == BOOL:
            array.view(np.uint8)[array] = self.pick([1, 2, 128, 254, 255])
        return array

    def program(self):
        results = [self.chain() for _ in range(self.pick([1, 1, 2]))]
        # Recent values are apt to be computed by the same kernel.
        for _ in range(self.pick([0, 0, 1, 1, 3])):
            results.append(self.pick(self.pool[-self.pick([4, 100]) :]))
        expected = None
        if self.chance(0.2):
            kind, name = self.failure(results[0])
            if results[0].array.size and self.chance(0.5):
                name, _ = self.divide(name, replace(results[0], name=""))
            results[0] = replace(results[0], name=name)
            expected = Failure(kind, f"{self.name}:1:1")
        else:
            results = [self.settle_sign(value) for value in results]
        if self.chance(0.2):
            shape = self.pick_shape()
            results.append(
                self.fill(shape, self.erase(Type((), self.pick(DTYPES)), shape))
            )

        types = tuple(value.type for value in results)
        self.write(f"return {ir.join(results)} : {ir.join(types)}")
        parameters = tuple(value.type for value in self.arguments)
        function = ir.Function(
            parameters, types, "\n".join(self.lines), tuple(self.callees)
        )
        arguments = [self.disguise(value.array) for value in self.arguments]
        expected = expected or [value.array for value in results]
        return Case(function, arguments, expected, f"program {self.name}:")


def generate(seed, for_stock=False):
    """`for_stock` leaves out the ops that upstream's own passes cannot lower."""
    return Program(seed, for_stock).program()
