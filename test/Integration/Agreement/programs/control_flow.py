"""Steps that hold other steps: branches and loops."""

from dataclasses import replace

import numpy as np

from .. import ir
from .failures import Failures
from .writer import Value, apply_all


class ControlFlow(Failures):
    def steps(self, like):
        nesting = [self.branch, self.dead_failure, self.for_loop]
        nesting += [self.while_loop, self.while_loop]
        return super().steps(like) + (nesting if self.depth < 2 else [])

    def reshapes(self):
        return [*super().reshapes(), self.growing_loop]

    def some_steps(self, name, like):
        """Applies up to two steps, as one."""
        computes = []
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            name, compute = self.step(name, like)
            computes.append(compute)
        return name, lambda x: apply_all(computes, x)

    def yield_steps(self, name, like):
        name, compute = self.some_steps(name, like)
        self.write(f"scf.yield {name} : {like.type}")
        return compute

    def if_else(self, flag, like, write_then, write_else):
        result = self.new_name()
        first = self.region(f"{result} = scf.if {flag} -> {like.type}", write_then)
        return result, first, self.region("else", write_else)

    def branch(self, name, like):
        def write_arm():
            return self.yield_steps(name, like)

        condition = self.chance(0.5)
        flag = self.scalar(np.array(condition))
        result, first, second = self.if_else(flag, like, write_arm, write_arm)
        return result, first if condition else second

    def dead_failure(self, name, like):
        """F4: an op that would fail, where the program never goes."""

        def write_failure():
            _, failing = self.failure(replace(like, name=name))
            self.write(f"scf.yield {failing} : {like.type}")

        flag = self.scalar(np.array(False))
        result, _, compute = self.if_else(
            flag, like, write_failure, lambda: self.yield_steps(name, like)
        )
        return result, compute

    def pick_carried(self, names, like, count):
        """Chooses `count` tensors, each one of `names` or a step from one. They
        may repeat. Also returns the function from all arrays to the chosen."""
        source = self.rng.integers(len(names))
        name, compute = self.some_steps(names[source], like)
        chosen = [self.pick([-1, -1, *range(len(names))]) for _ in range(count)]

        def select(arrays):
            arrays = [*arrays, compute(arrays[source])]
            return [arrays[i] for i in chosen]

        return [[*names, name][i] for i in chosen], select

    def loop_header(self, trips, inits, type):
        """The opening of an `scf.for`, its result's name and its arguments."""
        result, counter = self.new_name(), self.new_name()
        carried = [self.new_name() for _ in inits]
        bounds = f"{self.constant(0)} to {self.index(trips)} step {self.constant(1)}"
        pairs = ir.join(map("{} = {}".format, carried, inits))
        opening = (
            f"{result}:{len(inits)} = scf.for {counter} = {bounds} "
            f"iter_args({pairs}) -> ({ir.join([type] * len(inits))})"
        )
        return opening, result, carried

    def pick_inits(self, name, like):
        """The tensors that enter a loop, and the function that gives them."""
        others = [self.partner(name, like) for _ in range(self.pick([0, 0, 1, 2]))]
        names = [name, *(other for other, _ in others)]
        return names, lambda x: [x, *(get(x) for _, get in others)]

    def for_loop(self, name, like):
        trips = self.pick([0, 1, 2, 3])
        inits, start = self.pick_inits(name, like)
        opening, result, carried = self.loop_header(trips, inits, like.type)

        def write_body():
            names, select = self.pick_carried(carried, like, len(inits))
            types = ir.join([like.type] * len(inits))
            self.write(f"scf.yield {ir.join(names)} : {types}")
            return select

        body, wanted = self.region(opening, write_body), self.rng.integers(len(inits))

        def compute(x):
            arrays = start(x)
            for _ in range(trips):
                arrays = body(arrays)
            return arrays[wanted]

        return f"{result}#{wanted}", compute

    def growing_loop(self, x):
        """Doubles the first extent with each trip."""
        if x.array.ndim == 0 or x.array.size > 300:
            return x
        trips, type = self.pick([0, 1, 2]), x.type.with_shape([None, *x.type.shape[1:]])
        init = self.cast(x.name, x.type, type)
        opening, result, (y,) = self.loop_header(trips, [init], type)

        def write_body():
            z = self.op(f"tensor.concat dim(0) {y}, {y} : ({type}, {type}) -> {type}")
            self.write(f"scf.yield {z} : {type}")

        self.region(opening, write_body)
        return Value(f"{result}#0", type, np.concatenate([x.array] * 2**trips))

    def while_loop(self, name, like):
        """Counts down. Both regions may compute, and may permute, repeat or drop
        the tensors. The first may end in a branch on the loop's own condition."""
        trips, count = self.pick([0, 1, 3]), self.pick([1, 2, 3])
        inits, start = self.pick_inits(name, like)
        zero, one, first = self.constant(0), self.constant(1), self.index(trips)
        result, i, j = (self.new_name() for _ in range(3))
        before = [self.new_name() for _ in inits]
        after = [self.new_name() for _ in range(count)]
        entering, leaving = (
            ir.join([*[like.type] * n, "index"]) for n in (len(inits), count)
        )

        def write_condition():
            goes_on = self.op(f"arith.cmpi sgt, {i}, {zero} : index")
            names, select = self.pick_carried(before, like, count)
            branched = [self.chance(0.4) for _ in names]
            arms = None
            if any(branched):

                def write_arm():
                    return self.yield_steps(names[0], like)

                def write_exit():
                    self.write(f"scf.yield {names[0]} : {like.type}")
                    return lambda x: x

                write_else = self.pick([write_arm, write_exit])
                merged, *arms = self.if_else(goes_on, like, write_arm, write_else)
                pairs = zip(names, branched, strict=True)
                names = [merged if is_merged else x for x, is_merged in pairs]
            self.write(f"scf.condition({goes_on}) {ir.join([*names, i])} : {leaving}")

            def forward(arrays, is_last):
                arrays = select(arrays)
                pairs = zip(arrays, branched, strict=True)
                return [
                    arms[is_last](arrays[0]) if is_merged else x
                    for x, is_merged in pairs
                ]

            return forward

        def write_body():
            tensors = ir.join(f"{x}: {like.type}" for x in after)
            self.write(f"^bb0({tensors}, {j}: index):")
            names, select = self.pick_carried(after, like, len(inits))
            names.append(self.op(f"arith.subi {j}, {one} : index"))
            self.write(f"scf.yield {ir.join(names)} : {entering}")
            return select

        pairs = ir.join(map("{} = {}".format, [*before, i], [*inits, first]))
        opening = f"{result}:{count + 1} = scf.while ({pairs})"
        forward = self.region(
            f"{opening} : ({entering}) -> ({leaving})", write_condition
        )
        body, wanted = self.region("do", write_body), self.rng.integers(count)

        def compute(x):
            arrays = start(x)
            for _ in range(trips):
                arrays = body(forward(arrays, is_last=False))
            return forward(arrays, is_last=True)[wanted]

        return f"{result}#{wanted}", compute
