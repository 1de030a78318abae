"""X1 to X4: the pass and the exit give NumPy's bits in a stock pipeline."""

import math

import ml_dtypes
import numpy as np
import pytest

from . import data, ir
from .cases import Case, check
from .forms import BOTH_RESULTS, FLOORDIV, divide_as_arith, get_arith_divisions
from .marks import one_cpu
from .pipelines import EXITS, PASSES, Iree
from .reference import INTEGERS

VECTOR = (None,)
SHAPES = [(), (2,), (3,), (4,), (8,), (16,), (17,), (32,), (64,), (2, 8), (2, 3, 2)]


def aim(rng, dtype):
    """Divisors, and a row of dividends for each that `arith` can divide by it."""
    divisors = data.aimed_divisors(rng, dtype, 32)
    rows = data.aimed_dividends(rng, divisors, 64)
    if dtype in INTEGERS:
        rows += (rows == np.iinfo(dtype).min) & (divisors[:, None] == -1)
    return rows, divisors


def each_group(dtypes):
    """Each op alone, and all ops of an integer type sharing their work."""
    for dtype in dtypes:
        names = get_arith_divisions(dtype) if dtype.kind != "u" else []
        yield from (([name], dtype) for name in names)
        if len(names) > 1:
            yield names, dtype


def make_case(function, names, a, b, divisors=None):
    divisors = b if divisors is None else divisors
    return Case(function, [a, b], [divide_as_arith(x, a, divisors) for x in names])


def in_linalg(names, dtype, divisor_shape):
    type, divisor = ir.Type(VECTOR, dtype), ir.Type(divisor_shape, dtype)
    element, count = type.element, len(names)
    maps = ["(i)", "(i)" if divisor_shape else "()", *["(i)"] * count]
    body = f"""
        %zero = arith.constant 0 : index
        %length = tensor.dim %arg0, %zero : {type}
        %init = tensor.empty(%length) : {type}
        {ir.join(f"%all_{name}" for name in names)} = linalg.generic {{
            indexing_maps = [{ir.join(f"affine_map<(i) -> {map}>" for map in maps)}],
            iterator_types = ["parallel"]}}
            ins(%arg0, %arg1 : {type}, {divisor})
            outs({ir.join(["%init"] * count)} : {ir.join([type] * count)}) {{
        ^bb0({ir.join(f"%x{i}: {element}" for i in range(2 + count))}):
          {" ".join(f"%{name} = arith.{name} %x0, %x1 : {element}" for name in names)}
          linalg.yield {ir.join(f"%{name}" for name in names)}
              : {ir.join([element] * count)}
        }} -> ({ir.join([type] * count)})
        return {ir.join(f"%all_{name}" for name in names)}
            : {ir.join([type] * count)}"""
    return ir.Function((type, divisor), (type,) * count, body)


@pytest.mark.parametrize("variant", PASSES)
def test_pass_on_linalg(variant, rng, dtypes):
    def cases(names, dtype):
        rows, divisors = aim(rng, dtype)
        function = in_linalg(names, dtype, VECTOR)
        yield make_case(function, names, rows.ravel(), divisors.repeat(rows.shape[1]))
        function = in_linalg(names, dtype, ())
        for row, divisor in zip(rows, divisors, strict=True):
            yield make_case(function, names, row, np.array(divisor))

    check(PASSES[variant], (x for group in each_group(dtypes) for x in cases(*group)))


def in_loop(names, dtype, shape, divisor, as_index):
    """A loop over vectors of `shape`, or scalars if that is None. The lanes past
    the end are poison. The `divisor` is varying, a scalar or one vector."""
    type, lanes, count = ir.Type(VECTOR, dtype), math.prod(shape or ()), len(names)
    element, types = type.element, ir.join([type] * count)
    flat, computed = f"vector<{lanes}x{element}>", "index" if as_index else element

    def shaped(element):
        extents = "".join(f"{extent}x" for extent in shape or ())
        return element if shape is None else f"vector<{extents}{element}>"

    # Each step is an op with a gap for its operand.
    def chain(name, value, steps):
        for i, step in enumerate(steps):
            yield f"%{name}{i} = {step.format(value)}"
            value = f"%{name}{i}"

    def cast(source, target):
        return [f"arith.index_cast {{}} : {source} to {target}"] * as_index

    def read(index):
        steps = [f"vector.transfer_read {{}}[{index}], %poison : {type}, {flat}"]
        if shape:
            steps.append(f"vector.shape_cast {{}} : {flat} to {shaped(element)}")
        else:
            steps.append(f"vector.extract {{}}[0] : {element} from {flat}")
            steps.append(f"vector.broadcast {{}} : {element} to {shaped(element)}")
        if shape is None:
            steps.pop()
        return steps + cast(shaped(element), shaped(computed))

    def write(name):
        op = "shape_cast" if shape else "broadcast"
        return [
            *cast(shaped(computed), shaped(element)),
            f"vector.{op} {{}} : {shaped(element)} to {flat}",
            f"vector.transfer_write {{}}, %into_{name}[%i] : {flat}, {type}",
        ]

    steps = read("%i" if divisor == "varying" else "%zero")
    if divisor == "scalar":
        steps = [f"tensor.extract {{}}[%zero] : {type}", *cast(element, computed)]
        if shape is not None:
            steps.append(f"vector.broadcast {{}} : {computed} to {shaped(computed)}")
    before, inside = [], [*chain("a", "%arg0", read("%i"))]
    (inside if divisor == "varying" else before).extend(chain("b", "%arg1", steps))
    operands = f"%a{len(read('')) - 1}, %b{len(steps) - 1}"
    for name in names:
        inside.append(f"%{name} = arith.{name} {operands} : {shaped(computed)}")
        inside += chain(name, f"%{name}", write(name))
    body = f"""
        %zero = arith.constant 0 : index
        %step = arith.constant {lanes} : index
        %poison = ub.poison : {element}
        %length = tensor.dim %arg0, %zero : {type}
        %init = tensor.empty(%length) : {type}
        {" ".join(before)}
        {ir.join(f"%all_{name}" for name in names)} = scf.for %i = %zero to %length
            step %step iter_args({ir.join(f"%into_{name} = %init" for name in names)})
            -> ({types}) {{
          {" ".join(inside)}
          scf.yield {ir.join(f"%{x}{len(write(x)) - 1}" for x in names)} : {types}
        }}
        return {ir.join(f"%all_{name}" for name in names)} : {types}"""
    return ir.Function((type, type), (type,) * count, body)


@pytest.mark.parametrize("variant", [x for x in PASSES if "vectors" not in x])
def test_pass_on_loops(variant, rng, dtypes):
    """The seed chooses the shape of each vector."""

    def cases(names, dtype):
        rows, divisors = aim(rng, dtype)
        a, b = rows.ravel(), divisors.repeat(rows.shape[1])

        def define(divisor, shape):
            as_index = dtype == np.int64 and bool(rng.integers(2))
            return in_loop(names, dtype, shape, divisor, as_index)

        first, second, third = (SHAPES[i] for i in rng.choice(len(SHAPES), 3))
        yield make_case(define("varying", first), names, a, b)
        for function in (define("scalar", second), define("scalar", None)):
            for row, divisor in zip(rows, divisors[:, None], strict=True):
                yield make_case(function, names, row, divisor)
            # The work on the divisor is done even if the loop never runs (X2).
            yield make_case(function, names, a[:0], np.zeros(1, dtype))

        function, lanes = define("vector", third), math.prod(third)
        for _ in range(8):
            chosen = rng.choice(len(divisors), lanes)
            a, b = rows[chosen].T.ravel(), divisors[chosen]
            yield make_case(function, names, a, b, np.resize(b, len(a)))

    check(PASSES[variant], (x for group in each_group(dtypes) for x in cases(*group)))


def avoid_subnormals(a, b):
    """IREE's runtime flushes them. Above this limit no remainder is one."""
    info = ml_dtypes.finfo(a.dtype)
    limit = float(info.smallest_normal) / float(info.eps)
    for x in (a, b):
        with np.errstate(invalid="ignore"):
            x[(x != 0) & (abs(x.astype(float)) < limit)] = 3


@pytest.mark.on_request("folded", "bound", "stock", "cpu", "mock-cuda")
@pytest.mark.also_on(*EXITS)
@one_cpu
def test_exit(backend, rng, dtypes):
    def cases(form, dtype):
        divisors = data.aimed_divisors(rng, dtype, 32)
        rows = data.aimed_dividends(rng, divisors, 64)
        if isinstance(backend, Iree) and dtype not in INTEGERS:
            avoid_subnormals(rows, divisors)
        a, b = rows.ravel(), divisors.repeat(rows.shape[1])
        yield form.case(VECTOR, VECTOR, a, b)
        yield form.case(VECTOR, VECTOR, a, b[:1])
        yield form.case(VECTOR, VECTOR, a, np.append(b[1:], np.zeros(1, dtype)))
        yield form.case(VECTOR, VECTOR, a[:0], np.zeros(1, dtype))
        yield form.case((None, None), VECTOR, rows.T, divisors)
        for row, divisor in zip(rows, divisors, strict=True):
            yield form.case(VECTOR, (), row, np.array(divisor))
        yield form.case(VECTOR, (), a, np.zeros((), dtype))
        yield form.by_constant(rows[0], np.array(divisors[0]))

    forms = [FLOORDIV.with_zeros(), *BOTH_RESULTS]
    check(backend, (x for form in forms for y in dtypes for x in cases(form, y)))
