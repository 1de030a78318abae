"""Writes a random whole program, and works out its results with NumPy meanwhile."""

import math
from dataclasses import dataclass, replace

import numpy as np

from . import data, ir
from .cases import Case
from .ir import Type
from .reference import DIVISIBLE, DTYPES, INTEGERS, Failure, floor_divide, full

I32, I64 = np.dtype("i4"), np.dtype("i8")
EXTENTS = [0, 1, 1, 1, 2, 2, 3, 3, 3, 4, 5, 7, 17, 33, 70]


@dataclass(frozen=True)
class Value:
    name: str
    type: Type
    array: np.ndarray

    def __str__(self):
        return self.name


class Writer:
    """Most methods write ops and return the last one's Value.

    A *step* maps a tensor to another of its type, and may stand in a loop. It
    takes the operand's name and a Value of the same type and shape, and returns
    the result's name with the NumPy function that it computes.
    """

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.name = f"p{seed}"
        self.lines, self.arguments, self.callees, self.pool = [], [], [], []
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
        self.write(f"{name} = {text}")
        return name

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

    # Sources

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
                dim = self.op(
                    f"arith.constant {value.array.shape.index(number)} : index"
                )
                return self.op(f"tensor.dim {value}, {dim} : {value.type}")
        return self.op(
            f"arith.index_cast {self.scalar(np.array(number))} : i64 to index"
        )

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

    # Steps

    def step(self, name, like):
        steps = [self.divide] * 4 + [self.insert, self.call, self.select]
        if self.depth < 2:
            steps += [self.branch, self.for_loop, self.while_loop, self.dead_failure]
        if like.type.element[0] == "i" or like.type.element in ("f32", "f64"):
            steps += [self.arithmetic, self.arithmetic, self.generic]
        return self.pick(steps)(name, like)

    def divide(self, name, like):
        other = self.operand(like.type, self.pick_smaller_shape(like.array.shape))
        if self.chance(0.2):
            op = ir.floordiv(other, name, other.type, like.type, like.type, "zero")
            return self.op(op), lambda x: floor_divide(other.array, x, "zero")
        fails = isinstance(floor_divide(like.array, other.array), Failure)
        on_zero = "zero" if fails or self.chance(0.2) else "error"
        op = ir.floordiv(name, other, like.type, other.type, like.type, on_zero)
        return self.op(op), lambda x: floor_divide(x, other.array, on_zero)

    def arithmetic(self, name, like):
        is_integer = like.type.dtype in INTEGERS
        if not is_integer and self.chance(0.3):
            op, compute = self.pick([("math.absf", np.abs), ("math.floor", np.floor)])
            return self.op(f"{op} {name} : {like.type}"), compute
        op, compute = self.pick(
            [("add", np.add), ("sub", np.subtract), ("mul", np.multiply)]
        )
        other = self.same_type(like)
        op = f"arith.{op}{'i' if is_integer else 'f'} {name}, {other} : {like.type}"
        return self.op(op), lambda x: compute(x, other.array)

    def select(self, name, like):
        other = self.same_type(like)
        if self.chance(0.5):
            condition = np.array(self.chance(0.5))
            flags, type = self.scalar(condition), "i1"
        else:
            condition = np.asarray(self.rng.random(like.array.shape) < 0.5)
            type = Type(like.type.shape, condition.dtype)
            flags = self.tensor(condition, type)
        op = f"arith.select {flags}, {name}, {other} : {type}, {like.type}"
        return self.op(op), lambda x: np.where(condition, x, other.array)

    def generic(self, name, like):
        """Updates its operand in place, and adds the index if it can."""
        other, rank, element = self.same_type(like), like.array.ndim, like.type.element
        dims = ir.join(f"d{dim}" for dim in range(rank))
        maps = ir.join([f"affine_map<({dims}) -> ({dims})>"] * 2)
        kinds = ir.join(['"parallel"'] * rank)
        suffix = "i" if like.type.dtype in INTEGERS else "f"
        has_index = suffix == "i" and rank > 0 and self.chance(0.5)
        result, a, b = self.new_name(), self.new_name(), self.new_name()

        def write_body():
            self.write(f"^bb0({a}: {element}, {b}: {element}):")
            total = self.op(f"arith.add{suffix} {a}, {b} : {element}")
            if has_index:
                index = self.op(f"linalg.index {rank - 1} : index")
                index = self.op(f"arith.index_cast {index} : index to {element}")
                total = self.op(f"arith.addi {total}, {index} : {element}")
            self.write(f"linalg.yield {total} : {element}")

        self.region(
            f"{result} = linalg.generic "
            f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({other} : {like.type}) outs({name} : {like.type})",
            write_body,
        )
        self.lines[-1] += f" -> {like.type}"
        if has_index:
            indices = np.arange(like.array.shape[-1]).astype(like.type.dtype)
            return result, lambda x: x + other.array + indices
        return result, lambda x: x + other.array

    def pick_window(self, shape):
        """NumPy's index, its shape, and MLIR's offsets, sizes and strides."""
        starts = [int(self.rng.integers(extent)) for extent in shape]
        steps = [self.pick([1, 1, 2]) for _ in shape]
        window = (*map(slice, starts, shape, steps), ...)
        sizes = np.empty(shape)[window].shape
        return window, sizes, f"{starts} {list(sizes)} {steps}"

    def insert(self, name, like):
        if like.array.size == 0 or like.array.ndim == 0:
            return self.divide(name, like)
        window, sizes, text = self.pick_window(like.array.shape)
        static = like.type.with_shape(sizes)
        patch = self.same_type(Value("", static, like.array[window]))

        def compute(x):
            x = x.copy()
            x[window] = patch.array
            return x

        op = (
            f"tensor.insert_slice {patch} into {name}{text} : {static} into {like.type}"
        )
        return self.op(op), compute

    def call(self, name, like):
        other = self.operand(like.type, self.pick_smaller_shape(like.array.shape))
        op = ir.floordiv("%arg0", "%arg1", like.type, other.type, like.type, "zero")
        callee = f"@{self.name}_{len(self.callees)}"
        function = ir.one_op([like.type, other.type], like.type, op)
        self.callees.append(function.define(f"private {callee}"))
        signature = f"({like.type}, {other.type}) -> {like.type}"
        result = self.op(f"func.call {callee}({name}, {other}) : {signature}")
        return result, lambda x: floor_divide(x, other.array, "zero")

    def yield_steps(self, name, like, extra=None):
        """Ends a region that applies up to two steps to `name`."""
        computes = []
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            name, compute = self.step(name, like)
            computes.append(compute)
        names, types = [name], [like.type]
        if extra:
            names, types = [name, extra], [like.type, "index"]
        self.write(f"scf.yield {ir.join(names)} : {ir.join(types)}")
        return lambda x: apply_all(computes, x)

    def if_else(self, condition, like, write_then, write_else):
        flag, result = self.scalar(np.array(condition)), self.new_name()
        first = self.region(f"{result} = scf.if {flag} -> {like.type}", write_then)
        second = self.region("else", write_else)
        return result, first if condition else second

    def branch(self, name, like):
        def write_arm():
            return self.yield_steps(name, like)

        return self.if_else(self.chance(0.5), like, write_arm, write_arm)

    def dead_failure(self, name, like):
        """F4: an op that would fail, where the program never goes."""

        def write_failure():
            _, failing = self.failure(replace(like, name=name))
            self.write(f"scf.yield {failing} : {like.type}")

        return self.if_else(
            False, like, write_failure, lambda: self.yield_steps(name, like)
        )

    def for_loop(self, name, like):
        trips = self.pick([0, 1, 2, 3])
        zero, one = (self.op(f"arith.constant {n} : index") for n in (0, 1))
        end, result, i, x = self.index(trips), *(self.new_name() for _ in range(3))
        compute = self.region(
            f"{result} = scf.for {i} = {zero} to {end} step {one} "
            f"iter_args({x} = {name}) -> {like.type}",
            lambda: self.yield_steps(x, like),
        )
        return result, lambda x: apply_all([compute] * trips, x)

    def while_loop(self, name, like):
        trips = self.pick([0, 1, 3])
        zero, one = (self.op(f"arith.constant {n} : index") for n in (0, 1))
        start, result, i, x = self.index(trips), *(self.new_name() for _ in range(3))
        types = f"{like.type}, index"

        def write_condition():
            goes_on = self.op(f"arith.cmpi sgt, {i}, {zero} : index")
            self.write(f"scf.condition({goes_on}) {x}, {i} : {types}")

        def write_body():
            self.write(f"^bb0({x}: {like.type}, {i}: index):")
            return self.yield_steps(x, like, self.op(f"arith.subi {i}, {one} : index"))

        opening = f"{result}:2 = scf.while ({x} = {name}, {i} = {start})"
        self.region(f"{opening} : ({types}) -> ({types})", write_condition)
        compute = self.region("do", write_body)
        return f"{result}#0", lambda x: apply_all([compute] * trips, x)

    # Ops that change the shape

    def broadcast(self, x):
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

    def extract(self, x):
        if x.array.size == 0 or x.array.ndim == 0:
            return x
        window, sizes, text = self.pick_window(x.array.shape)
        type = x.type.with_shape(sizes)
        op = f"tensor.extract_slice {x}{text} : {x.type} to {type}"
        return Value(self.op(op), type, x.array[window])

    def concatenate(self, x):
        if x.array.ndim == 0 or x.array.size > 1000:
            return x
        y = self.same_type(x)
        array = np.concatenate([x.array, y.array])
        type = x.type.with_shape([None, *x.type.shape[1:]])
        op = f"tensor.concat dim(0) {x}, {y} : ({x.type}, {y.type}) -> {type}"
        return Value(self.op(op), type, array)

    def flatten(self, x):
        if x.array.ndim < 2:
            return x
        type = x.type.with_shape([None if None in x.type.shape else x.array.size])
        groups = [list(range(x.array.ndim))]
        op = f"tensor.collapse_shape {x} {groups} : {x.type} into {type}"
        return Value(self.op(op), type, x.array.ravel())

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
        first = ir.join([self.op("arith.constant 0 : index")] * x.array.ndim)
        element = self.op(f"tensor.extract {x}[{first}] : {x.type}")
        shape = self.pick_shape()
        type = self.erase(x.type, shape)
        op = f"fill_constant value({element} : {type.element})"
        return Value(
            self.create(op, shape, type), type, np.full(shape, x.array.flat[0])
        )

    # Whole programs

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
        kind = self.pick(kinds)
        if kind == "value does not fit":
            value = self.scalar(np.array(1j, np.complex64))
            op = f"fill_constant value({value} : complex<f32>)"
            return kind, self.create(op, shape, type, location)
        if kind == "bad extent":
            shape = [-1 if extent is None else extent for extent in type.shape]
            return kind, self.create("empty", shape, type, location)
        if kind == "division by zero":
            array = self.pick_array(type.dtype, self.pick_smaller_shape(shape)).copy()
            array.flat[self.rng.integers(array.size)] = 0
            y = self.tensor(array, self.erase(type, array.shape))
        else:
            y = self.tensor(np.ones(shape[-1] + 2, type.dtype), type.with_shape([None]))
        return kind, self.op(f"{ir.floordiv(x, y, type, y.type, type)} {location}")

    def chain(self):
        dtype = self.pick(DIVISIBLE)
        if self.pool and self.chance(0.5):
            x = self.pick(self.pool)
        else:
            signless = dtype.kind == "u" and self.chance(0.5)
            x = self.operand(Type((), dtype, signless), self.pick_shape())
        reshapes = [self.broadcast, self.broadcast, self.recast, self.extract]
        reshapes += [
            self.concatenate,
            self.flatten,
            self.transpose,
            self.reduce,
            self.spread,
        ]
        for _ in range(self.rng.integers(1, 5)):
            if self.chance(0.35):
                x = self.pick(reshapes)(x)
            else:
                name, compute = self.step(x.name, x)
                x = Value(name, x.type, apply_all([compute], x.array))
            self.pool.append(x)
        return x

    def program(self):
        results = [self.chain() for _ in range(self.pick([1, 1, 2]))]
        if self.chance(0.3):
            results.append(self.pick(self.pool))
        expected = None
        if self.chance(0.2):
            kind, name = self.failure(results[0])
            if results[0].array.size and self.chance(0.5):
                name, _ = self.divide(name, results[0])
            results[0] = replace(results[0], name=name)
            expected = Failure(kind, f"{self.name}:1:1")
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
        arguments = [
            data.scatter(self.rng, value.array) if self.chance(0.3) else value.array
            for value in self.arguments
        ]
        expected = expected or [value.array for value in results]
        return Case(function, arguments, expected, f"program {self.name}:")


def apply_all(computes, array):
    with np.errstate(all="ignore"):
        for compute in computes:
            array = np.asarray(compute(array))
    return array


def generate(seed):
    return Writer(seed).program()
