"""Random choices, and the text of one function."""

import math
from dataclasses import dataclass

import numpy as np

from .. import data
from ..ir import Type
from ..reference import DIVISIBLE

EXTENTS = [0, 1, 1, 1, 2, 2, 3, 3, 3, 4, 5, 7, 17, 33, 70]


@dataclass(frozen=True)
class Value:
    name: str
    type: Type
    array: np.ndarray

    def __str__(self):
        return self.name


def apply_all(computes, array):
    with np.errstate(all="ignore"):
        for compute in computes:
            array = np.asarray(compute(array))
    return array


class Writer:
    def __init__(self, seed, for_stock):
        self.for_stock = for_stock
        self.rng = np.random.default_rng(seed)
        self.name = f"p{seed}"
        self.lines, self.arguments, self.callees, self.pool = [], [], [], []
        self.definitions = {}
        self.count = self.depth = 0

    # Choices

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def pick_shape(self):
        while True:
            shape = [self.pick(EXTENTS) for _ in range(self.pick([0, 1, 1, 2, 2, 3]))]
            if math.prod(max(extent, 1) for extent in shape) < 2000:
                return tuple(shape)

    def pick_smaller_shape(self, shape):
        """One that broadcasts to `shape`."""
        shape = shape[self.pick([0, 0, 1, len(shape)]) :]
        return tuple(1 if self.chance(0.3) else extent for extent in shape)

    def erase(self, type, shape):
        return type.with_shape(None if self.chance(0.5) else n for n in shape)

    def pick_array(self, dtype, shape):
        if dtype not in DIVISIBLE:
            return np.asarray(self.rng.choice(data.fill_values(dtype), shape))
        array = data.random_values(self.rng, dtype, shape)
        if self.chance(0.3):
            edges = self.rng.choice(data.boundary_values(dtype), shape)
            return np.where(self.rng.random(shape) < 0.2, edges, array)
        return array

    # Text

    def new_name(self):
        self.count += 1
        return f"%v{self.count}"

    def write(self, line):
        self.lines.append("  " * self.depth + line)

    def op(self, text):
        name = self.new_name()
        self.definitions[name] = text
        self.write(f"{name} = {text}")
        return name

    def ops(self, text, count):
        """The same for an op with several results."""
        names = [self.new_name() for _ in range(count)]
        self.definitions |= dict.fromkeys(names, text)
        self.write(f"{', '.join(names)} = {text}")
        return names

    def region(self, opening, write_body):
        self.write(opening + " {")
        self.depth += 1
        visible = len(self.pool)
        result = write_body()
        del self.pool[visible:]
        self.depth -= 1
        self.write("}")
        return result

    def cast(self, name, source, target):
        if source == target:
            return name
        return self.op(f"tensor.cast {name} : {source} to {target}")

    def constant(self, number):
        return self.op(f"arith.constant {number} : index")
