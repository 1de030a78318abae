"""Ops that give a tensor of another shape. Each takes and returns a Value."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from .. import ir
from ..ir import Type
from ..reference import floor_divide
from .sources import I32, I64, Sources
from .writer import EXTENTS, Value


@dataclass(frozen=True)
class Window:
    """A slice: NumPy's index, MLIR's text, and the part's type and shape."""

    index: tuple
    text: str
    type: Type
    shape: tuple

    def read(self, array):
        return array[self.index].reshape(self.shape)

    def write(self, array, part):
        array = array.copy()
        array[self.index] = part.reshape(array[self.index].shape)
        return array


class Shapes(Sources):
    def reshapes(self):
        return [
            *[self.broadcast, self.extract] * 3,
            *[self.collapse, self.expand, self.regroup] * 2,
            *[self.recast, self.reshape, self.concatenate, self.pad],
            *[self.transpose, self.reduce, self.spread],
        ]

    def pick_range(self, extent):
        start, step = int(self.rng.integers(extent)), self.pick([1, 1, 1, 2, 3, -1])
        longest = range(start, extent if step > 0 else -1, step)
        if self.chance(0.03):
            return range(start, start)
        return longest[: self.pick([1, 1, 2, extent, extent])]

    def pick_window(self, like):
        """Any of its numbers may be a value, and any static size of 1 dropped."""
        ranges = [self.pick_range(extent) for extent in like.array.shape]
        lists = [[r.start for r in ranges], [len(r) for r in ranges]]
        lists.append([r.step for r in ranges])
        share = self.pick([0, 0.3, 0.7])
        statics = [[None if self.chance(share) else n for n in x] for x in lists]
        kept = [d for d, size in enumerate(statics[1]) if size != 1 or self.chance(0.5)]
        return Window(
            np.ix_(*ranges),
            " ".join(map(self.indices, lists, statics)),
            like.type.with_shape(statics[1][d] for d in kept),
            tuple(lists[1][d] for d in kept),
        )

    def extract(self, x):
        if x.array.size == 0 or x.array.ndim == 0:
            return x
        window = self.pick_window(x)
        op = f"tensor.extract_slice {x}{window.text} : {x.type} to {window.type}"
        return Value(self.op(op), window.type, window.read(x.array))

    def pick_factors(self, number, count):
        factors = []
        for _ in range(count - 1):
            factors.append(self.pick([n for n in range(1, 8) if number % n == 0]))
            number //= factors[-1]
        return self.rng.permutation([*factors, number]).tolist()

    def collapse(self, x):
        rank = x.array.ndim
        if rank == 0:
            return x
        cuts = [0, *(d for d in range(1, rank) if self.chance(0.4)), rank]
        groups = [list(range(*pair)) for pair in itertools.pairwise(cuts)]
        if set(x.type.shape) == {1} and self.chance(0.5):
            groups = []

        def merge(shape):
            parts = [[shape[d] for d in group] for group in groups]
            return [None if None in part else math.prod(part) for part in parts]

        type = x.type.with_shape(merge(x.type.shape))
        op = f"tensor.collapse_shape {x} {groups} : {x.type} into {type}"
        return Value(self.op(op), type, x.array.reshape(merge(x.array.shape)))

    def expand(self, x):
        # Upstream finds the new extents by division, so it can have neither a
        # zero nor two unknown ones.
        if x.array.ndim > 3 or (self.for_stock and x.array.size == 0):
            return x
        groups, shape, statics = [], [], []
        for extent, static in zip(x.array.shape, x.type.shape, strict=True):
            factors = self.pick_factors(extent, self.pick([1, 2, 2, 3]))
            groups.append(list(range(len(shape), len(shape) + len(factors))))
            shape += factors
            if static is None:
                if not self.for_stock:
                    factors = list(self.erase(x.type, factors).shape)
                factors[self.rng.integers(len(factors))] = None
            statics += factors
        if not groups:
            shape = statics = [1] * self.pick([1, 2])
        type = x.type.with_shape(statics)
        # The op may state a number where its type has a `?`.
        stated = shape if self.chance(0.2) else statics
        clause = f"{groups} output_shape {self.indices(shape, stated)}"
        op = f"tensor.expand_shape {x} {clause} : {x.type} into {type}"
        return Value(self.op(op), type, x.array.reshape(shape))

    def regroup(self, x):
        """Two reshapes in a row, which upstream tries to merge."""
        for _ in range(2):
            x = self.pick([self.collapse, self.expand])(x)
        return x

    def reshape(self, x):
        # Upstream cannot lower this op on a buffer with strides.
        if self.for_stock:
            return x
        shape = self.pick_factors(x.array.size, self.pick([1, 2, 3]))
        entries = np.array(shape, self.pick([I32, I64]))
        extents = self.tensor(entries, Type(entries.shape, entries.dtype))
        type = self.erase(x.type, shape)
        op = f"tensor.reshape {x}({extents}) : ({x.type}, {extents.type}) -> {type}"
        return Value(self.op(op), type, x.array.reshape(shape))

    def concatenate(self, x):
        if x.array.ndim == 0 or x.array.size > 1000:
            return x
        y = x if self.chance(0.3) else self.same_type(x)
        dim, statics = self.rng.integers(x.array.ndim), list(x.type.shape)
        statics[dim] = None
        type = x.type.with_shape(statics)
        op = f"tensor.concat dim({dim}) {x}, {y} : ({x.type}, {y.type}) -> {type}"
        return Value(self.op(op), type, np.concatenate([x.array, y.array], dim))

    def pad(self, x):
        if not 0 < x.array.ndim < 4 or x.array.size > 1000:
            return x
        widths = self.rng.integers(3, size=(2, x.array.ndim))
        low, high = (
            self.indices(side, self.erase(x.type, side).shape)
            for side in widths.tolist()
        )
        filler = self.exactly(x.type.with_shape(()), ())
        element = self.op(f"tensor.extract {filler}[] : {filler.type}")
        name, type = self.new_name(), x.type.with_shape([None] * x.array.ndim)
        loose = self.cast(x.name, x.type, type)

        def write_body():
            indices = ir.join(f"{self.new_name()}: index" for _ in type.shape)
            self.write(f"^bb0({indices}): tensor.yield {element} : {type.element}")

        self.region(f"{name} = tensor.pad {loose} low{low} high{high}", write_body)
        self.lines[-1] += f" : {type} to {type}"
        array = np.full(x.array.shape + widths.sum(0), filler.array)
        array[tuple(map(slice, widths[0], widths[0] + x.array.shape))] = x.array
        return Value(name, type, array)

    def broadcast(self, x):
        if x.array.size > 2000 or x.array.ndim > 4:
            return x
        shape = [self.pick(EXTENTS[:10]) if n == 1 else n for n in x.array.shape]
        shape = [3] * (len(shape) < 3 and self.chance(0.3)) + shape
        y = self.operand(x.type, tuple(shape))
        x, y = (x, y) if self.chance(0.5) else (y, x)
        type = ir.broadcast_type(x.type, y.type)
        name = self.op(ir.floordiv(x, y, x.type, y.type, type, "zero"))
        return Value(name, type, floor_divide(x.array, y.array, "zero"))

    def recast(self, x):
        type = self.erase(x.type, x.array.shape)
        return Value(self.cast(x.name, x.type, type), type, x.array)

    def transpose(self, x):
        if x.array.ndim < 2:
            return x
        order = self.rng.permutation(x.array.ndim).tolist()
        array, type = (
            x.array.transpose(order),
            x.type.with_shape(x.type.shape[d] for d in order),
        )
        target = self.create(self.pick(["empty", "empty uninit"]), array.shape, type)
        operands = f"ins({x} : {x.type}) outs({target} : {type})"
        return Value(
            self.op(f"linalg.transpose {operands} permutation = {order}"), type, array
        )

    def reduce(self, x):
        if x.array.ndim == 0 or x.type.element[0] != "i":
            return x
        array = np.asarray(x.array.sum(0, dtype=x.type.dtype))
        zeros = self.empty(array.shape, x.type.with_shape(x.type.shape[1:]))
        operands = f"ins({x} : {x.type}) outs({zeros} : {zeros.type})"
        name = self.op(f"linalg.reduce {{arith.addi}} {operands} dimensions = [0]")
        return Value(name, zeros.type, array)

    def spread(self, x):
        """Brings a computed element back to the host, as a fill's value."""
        if x.array.size == 0:
            return x
        first = ir.join([self.constant(0)] * x.array.ndim)
        element = self.op(f"tensor.extract {x}[{first}] : {x.type}")
        shape = self.pick_shape()
        type = self.erase(x.type, shape)
        op = f"fill_constant value({element} : {type.element})"
        return Value(
            self.create(op, shape, type), type, np.full(shape, x.array.flat[0])
        )
