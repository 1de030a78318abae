"""Ops that fail when they run."""

from dataclasses import replace

import numpy as np

from .. import ir
from ..forms import BOTH_RESULTS, FLOORDIV
from ..reference import INTEGERS
from .steps import Steps


class Failures(Steps):
    def failure(self, x):
        """Writes an op that fails, with the type of `x`."""
        type, shape = x.type, x.array.shape
        location, kinds = f'loc("{self.name}":1:1)', ["value does not fit"]
        if x.array.size and type.dtype in INTEGERS:
            kinds += ["division by zero"] * 3
        if None in type.shape:
            kinds.append("bad extent")
        if shape and shape[-1] != 1:
            kinds.append("shape mismatch")
        if None in type.shape and type.element[0] == "i":
            kinds += ["unequal extents"] * 2
        kind = self.pick(kinds)
        if kind == "unequal extents":
            return "shape mismatch", self.add_unequal(x, location)
        if kind == "value does not fit":
            value = self.scalar(np.array(1j, np.complex64))
            op = f"fill_constant value({value} : complex<f32>)"
            return kind, self.create(op, shape, type, location)
        if kind == "bad extent":
            shape = [-1 if extent is None else extent for extent in type.shape]
            return kind, self.create("empty", shape, type, location)
        form = self.pick([FLOORDIV, *BOTH_RESULTS])
        if kind == "division by zero":
            array = self.pick_array(type.dtype, self.pick_smaller_shape(shape)).copy()
            array.flat[self.rng.integers(array.size)] = 0
            y = self.tensor(array, self.erase(type, array.shape))
        else:
            length = self.pick([1, shape[-1] + 2])
            y = self.tensor(np.ones(length, type.dtype), type.with_shape([None]))
            if length == 1 or self.chance(0.3):
                form = replace(form, broadcast="static")
        op = f"{form.write(x, y, type, y.type, type)} {location}"
        return kind, self.pick(self.ops(op, len(form.used)))

    def add_unequal(self, x, location):
        """R6: upstream's ops do not broadcast, not even an extent of 1."""
        shape, dim = list(x.array.shape), x.type.shape.index(None)
        shape[dim] = self.pick([n for n in (0, 1, shape[dim] + 1) if n != shape[dim]])
        y = self.exactly(x.type, tuple(shape))
        operands = ir.join(self.pick([(x, y), (y, x)]))
        if self.chance(0.5):
            return self.op(f"arith.addi {operands} : {x.type} {location}")
        clauses = f"ins({operands} : {x.type}, {x.type}) outs({x} : {x.type})"
        return self.op(f"linalg.add {clauses} -> {x.type} {location}")
