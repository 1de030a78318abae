"""Ops that map a tensor to another of its type, and so may stand in a loop.

A *step* takes the operand's name and a Value of the same type and shape. It
returns the result's name, with the NumPy function that it computes.
"""

from dataclasses import replace

import numpy as np

from .. import ir
from ..forms import BOTH_RESULTS, FLOORDIV, divide_as_arith, get_arith_divisions
from ..ir import Type
from ..reference import INTEGERS, Failure, floor_divide
from .shapes import Shapes
from .writer import Value, apply_all


class Steps(Shapes):
    def steps(self, like):
        steps = [self.divide] * 4 + [self.divide_by_itself, self.call, self.select]
        steps += [self.branch_and_join] * 2 * (self.depth < 2)
        if like.array.size and like.array.ndim:
            steps += [self.insert, self.insert, self.update, self.insert_element]
        if like.type.element[0] == "i" or like.type.element in ("f32", "f64"):
            steps += [self.arithmetic, self.arithmetic, self.generic]
            # Upstream leaves `MIN` by -1 undefined.
            steps += [self.arith_division] * 2 * (not self.for_stock)
        return steps

    def step(self, name, like):
        return self.pick(self.steps(like))(name, like)

    def partner(self, name, like):
        """A second operand, which may be the first again, and a function from
        the first one's array to its own."""
        if self.chance(0.25):
            return name, lambda x: x
        other = self.same_type(like)
        return other.name, lambda _: other.array

    def pick_division(self, like):
        """Chooses a form and another operand. Gives a function that writes the
        division of a tensor like `like`, and returns a step for each result."""
        shape = self.pick_smaller_shape(like.array.shape)
        other = self.operand(like.type, shape)
        if not shape and self.chance(0.6):
            element = self.op(f"tensor.extract {other}[] : {other.type}")
            other = Value(element, replace(other.type, shape=None), other.array)
        is_reversed = self.chance(0.2)
        fails = isinstance(floor_divide(like.array, other.array), Failure)
        form = self.pick([FLOORDIV, FLOORDIV, *BOTH_RESULTS])
        if is_reversed or fails or self.chance(0.2):
            form = form.with_zeros()
        # D10: no `?` may have to stretch.
        columns = other.type.shape or (), like.array.shape, shape
        columns = zip(*map(reversed, columns), strict=False)
        if self.chance(0.5) and all(m == n or y == 1 for y, m, n in columns):
            form = replace(form, broadcast="static")

        def write(name):
            order = -1 if is_reversed else 1
            names = [name, other.name][::order]
            types = [like.type, other.type][::order]
            # Divisions of the same operands may round in different ways.
            used = form
            if form.op == "divmod" and self.chance(0.3):
                used = replace(form, rounding=self.pick(BOTH_RESULTS).rounding)
            results = self.ops(used.write(*names, *types, like.type), len(used.used))
            return [
                (result, lambda x, i=i: used.compute(*[x, other.array][::order])[i])
                for i, result in enumerate(results)
            ]

        return write

    def divide(self, name, like):
        results = self.pick_division(like)(name)
        # Later ops, or the function, may use the other result too.
        if name == like.name and self.depth == 0:
            for result, compute in results:
                self.pool.append(Value(result, like.type, compute(like.array)))
        return self.pick(results)

    def branch_and_join(self, name, like):
        """Gives a value several users, often with one divisor, and joins them."""
        write = self.pick_division(like)
        results = write(name)
        for _ in range(self.pick([1, 1, 2])):
            source, first = self.pick([(name, lambda x: x), *results])
            write = write if self.chance(0.6) else self.pick_division(like)
            results += [
                (result, lambda x, f=first, g=then: g(f(x)))
                for result, then in write(source)
            ]
        joined = results.pop()
        for other in results:
            if self.chance(0.7):
                joined = self.join(joined, other, like)
        return joined

    def join(self, first, second, like):
        (x, f), (y, g) = first, second
        if like.type.element[0] == "i" and self.chance(0.7):
            return self.op(f"arith.subi {x}, {y} : {like.type}"), lambda a: f(a) - g(a)
        form = replace(
            FLOORDIV.with_zeros(), broadcast=self.pick(["static", "dynamic"])
        )
        op = form.write(x, y, like.type, like.type, like.type)
        return self.op(op), lambda a: form.compute(f(a), g(a))[0]

    def arith_division(self, name, like):
        op = self.pick(get_arith_divisions(like.type.dtype))
        array = self.pick_array(like.type.dtype, like.array.shape)
        if self.chance(0.4):
            array = np.full_like(array, self.pick_array(like.type.dtype, ()))
        array = np.where(array == 0, array.dtype.type(5), array)
        other = self.tensor(array, like.type)
        result = self.op(f"arith.{op} {name}, {other} : {like.type}")
        return result, lambda x: divide_as_arith(op, x, array)

    def divide_by_itself(self, name, like):
        op = ir.floordiv(name, name, like.type, like.type, like.type, "zero")
        return self.op(op), lambda x: floor_divide(x, x, "zero")

    def arithmetic(self, name, like):
        is_integer = like.type.dtype in INTEGERS
        if not is_integer and self.chance(0.3):
            op, compute = self.pick([("math.absf", np.abs), ("math.floor", np.floor)])
            return self.op(f"{op} {name} : {like.type}"), compute
        op, compute = self.pick(
            [("add", np.add), ("sub", np.subtract), ("mul", np.multiply)]
        )
        other, get = self.partner(name, like)
        op = f"arith.{op}{'i' if is_integer else 'f'} {name}, {other} : {like.type}"
        return self.op(op), lambda x: compute(x, get(x))

    def select(self, name, like):
        other, get = self.partner(name, like)
        if self.chance(0.5):
            condition = np.array(self.chance(0.5))
            flags, type = self.scalar(condition), "i1"
        else:
            condition = np.asarray(self.rng.random(like.array.shape) < 0.5)
            type = Type(like.type.shape, condition.dtype)
            flags = self.tensor(condition, type)
        op = f"arith.select {flags}, {name}, {other} : {type}, {like.type}"
        return self.op(op), lambda x: np.where(condition, x, get(x))

    def generic(self, name, like):
        """Updates its operand in place, and adds the index if it can."""
        other, get = self.partner(name, like)
        rank, element = like.array.ndim, like.type.element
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
            return result, lambda x: x + get(x) + indices
        return result, lambda x: x + get(x)

    def call(self, name, like):
        other = self.operand(like.type, self.pick_smaller_shape(like.array.shape))
        op = ir.floordiv("%arg0", "%arg1", like.type, other.type, like.type, "zero")
        callee = f"@{self.name}_{len(self.callees)}"
        function = ir.one_op([like.type, other.type], like.type, op)
        self.callees.append(function.define(f"private {callee}"))
        signature = f"({like.type}, {other.type}) -> {like.type}"
        result = self.op(f"func.call {callee}({name}, {other}) : {signature}")
        return result, lambda x: floor_divide(x, other.array, "zero")

    def insert_slice(self, part, window, name, like):
        types = f"{window.type} into {like.type}"
        return self.op(f"tensor.insert_slice {part} into {name}{window.text} : {types}")

    def insert(self, name, like):
        window = self.pick_window(like)
        part = self.exactly(window.type, window.shape)
        result = self.insert_slice(part, window, name, like)
        return result, lambda x: window.write(x, part.array)

    def update(self, name, like):
        """Applies a step to a slice, and puts that back."""
        window = self.pick_window(like)
        types = f"{like.type} to {window.type}"
        part = self.op(f"tensor.extract_slice {name}{window.text} : {types}")
        part, compute = self.step(
            part, Value(part, window.type, window.read(like.array))
        )
        result = self.insert_slice(part, window, name, like)
        return result, lambda x: window.write(x, apply_all([compute], window.read(x)))

    def insert_element(self, name, like):
        """Copies one element over another."""
        shape = like.array.shape
        source, target = (tuple(self.rng.integers(shape).tolist()) for _ in range(2))
        here, there = (self.indices(x, [None] * len(shape)) for x in (source, target))
        element = self.op(f"tensor.extract {name}{here} : {like.type}")

        def compute(x):
            result = x.copy()
            result[target] = x[source]
            return result

        op = f"tensor.insert {element} into {name}{there} : {like.type}"
        return self.op(op), compute
