"""Merging, narrowing and chunking whole programs changes no result."""

import itertools
import random

import numpy as np
import pytest

from . import data, ir
from .cases import Case, check
from .formulas import BINARY, COMPARISONS, SHIFTS, Formula
from .marks import must_run, one_cpu
from .reference import ROUNDINGS, Failure

pytestmark = [must_run, pytest.mark.on_request("bound", "stock")]


@pytest.fixture
def choose(request):
    return random.Random(request.config.getoption("seed"))


def draw_size(choose, most_bits):
    """Any number of bits is as likely as another, and so are a power's neighbours."""
    power = 2 ** choose.randrange(most_bits)
    return choose.choice([power, 2 * power - 1, choose.randrange(power, 2 * power)])


def divide_in_range(choose, dtype):
    bits = 8 * np.dtype(dtype).itemsize - 1
    high = draw_size(choose, bits)
    low = choose.choice([0, -draw_size(choose, bits), high // 2])
    divisor = draw_size(choose, choose.choice([8, high.bit_length(), bits]))
    # The error of a multiplier shows first beside the last multiples.
    multiples = [x // divisor + k for x in (low, 0, high) for k in range(-3, 4)]
    values = [m * divisor + k for m in multiples for k in (-1, 0, 1)]
    values += [choose.randint(low, high) for _ in range(30)]
    formula = Formula(np.array([min(max(x, low), high) for x in values], dtype))
    x = formula.apply("minsi", formula.apply("maxsi", *formula.arguments, low), high)
    rounding, unsigned = choose.choice(ROUNDINGS), choose.random() < 0.2
    return formula.case(*formula.divmod(x, divisor, rounding, unsigned))


@pytest.mark.on_request("mock-cuda")
def test_bounded_dividends(backend, choose):
    dtypes = ["int16", "int32", "int32", "int64", "int64", "int64"] * 25
    check(backend, (divide_in_range(choose, dtype) for dtype in dtypes))


def write_formula(choose, rng):
    wide = choose.choice(["int32", "int64"])
    sources = [np.dtype(choose.choice(["int8", "int16", wide])) for _ in range(3)]
    formula = Formula(
        *(rng.choice(data.boundary_values(dtype), 100) for dtype in sources)
    )
    values = [
        x if x.data.dtype == wide else formula.extend(x, wide, choose.random() < 0.5)
        for x in formula.arguments
    ]
    for step in range(14):
        x = choose.choice(values[-4:])
        constant = choose.choice([1, 1, -1]) * draw_size(choose, 18)
        y = choose.choice([constant, choose.choice(values)])
        kind = choose.randrange(7) if step else 0
        if kind < 2:
            rounding, unsigned = choose.choice(ROUNDINGS), choose.random() < 0.3
            values += formula.divmod(x, y, rounding, unsigned)
        elif kind == 2:
            values.append(
                formula.apply(choose.choice([*SHIFTS]), x, choose.randrange(31))
            )
        elif kind == 3:
            condition = formula.compare(choose.choice([*COMPARISONS]), x, y)
            values.append(formula.select(condition, y, choose.choice(values)))
        else:
            values.append(formula.apply(choose.choice([*BINARY]), x, y))
    return formula.case(*values[3:][::-2][:9])


@one_cpu
def test_narrowed_formulas(backend, choose, rng, request):
    count = request.config.getoption("programs") // 2
    check(backend, (write_formula(choose, rng) for _ in range(count)))


@one_cpu
def test_related_remainders(backend):
    def write(rounding, unsigned, on_zero):
        formula = Formula(data.boundary_values(np.dtype("int64")))
        (t,) = formula.arguments
        divisions = [
            formula.divmod(t, d, rounding, unsigned, on_zero)
            for d in (60, 7, 86400, 3600)
        ]
        product = formula.apply("muli", divisions[2][0], 86400)
        return formula.case(
            formula.apply("subi", t, product), *(r for _, r in divisions)
        )

    options = itertools.product(ROUNDINGS, [False, True], ["zero", "error"])
    check(backend, itertools.starmap(write, options))


def spell_out_floor(formula, a, b, typo):
    """`a // b` and `a % b` as JAX and StableHLO have them. `typo` counts down to a
    constant that is made wrong, after which the ops mean something else."""
    countdown = itertools.count(typo, -1)

    def number(value):
        return value + 2 if next(countdown) == 0 else value

    least, top = np.iinfo(a.data.dtype).min, 8 * a.data.itemsize - 1

    def truncate(b):
        is_zero = formula.compare("eq", b, number(0))
        overflows = formula.apply(
            "andi",
            formula.compare("eq", a, number(least)),
            formula.compare("eq", b, number(-1)),
        )
        safe = formula.select(formula.apply("ori", is_zero, overflows), number(1), b)
        q, r = formula.divmod(a, safe, "trunc")
        q = formula.select(
            is_zero, number(-1), formula.select(overflows, number(least), q)
        )
        return q, formula.select(is_zero, a, formula.select(overflows, number(0), r))

    def sign(x):
        mask = formula.apply("shrsi", x, top - number(0))
        nonzero = formula.apply("ori", mask, number(1))
        return formula.select(formula.compare("eq", x, number(0)), number(0), nonzero)

    q, r = truncate(b)
    differs = formula.compare("ne", sign(a), sign(b))
    steps = formula.apply("andi", differs, formula.compare("ne", r, number(0)))
    quotient = formula.select(steps, formula.apply("subi", q, number(1)), q)

    b = formula.select(formula.compare("eq", b, number(0)), number(1), b)
    _, r = truncate(b)
    negatives = (formula.compare("slt", x, number(0)) for x in (r, b))
    differs = formula.compare("ne", *negatives)
    steps = formula.apply("andi", differs, formula.compare("ne", r, number(0)))
    return quotient, formula.select(steps, formula.apply("addi", r, b), r)


@one_cpu
@pytest.mark.on_request("mock-cuda")
def test_spelled_out_floors(backend):
    values = data.boundary_values(np.dtype("int32"))
    a, b = (x.ravel() for x in np.meshgrid(values, values))

    def write(divisor, typo):
        formula = Formula(a, b)
        x, y = formula.arguments
        y = y if divisor is None else formula.like(x, divisor)
        return formula.case(*spell_out_floor(formula, x, y, typo), label=f"{typo=}")

    cases = [write(divisor, -1) for divisor in (None, 7, -7, 1, -1, 0)]
    cases += [write(divisor, typo) for divisor in (None, 7) for typo in range(29)]
    check(backend, cases)


def sum_of_remainders(a, b, axes):
    type = ir.Type((None,) * a.ndim, a.dtype)
    kept = [dim for dim in range(a.ndim) if dim not in axes]
    result = type.with_shape([None] * len(kept))
    body = [
        f"%c{dim} = arith.constant {dim} : index\n"
        f"%n{dim} = tensor.dim %arg0, %c{dim} : {type}"
        for dim in kept
    ]
    sizes = f"sizes(%n{kept[0]} : index)" if kept else ""
    body += [
        f"%zeros = subfloor.empty {sizes} : {result}",
        ir.locate(
            "%q, %r = subfloor.divmod %arg0, %arg1 broadcast(static) "
            f": {type}, {type} -> {type}"
        ),
        f"%sum = linalg.reduce {{ arith.add{a.dtype.kind} }} ins(%r : {type}) "
        f"outs(%zeros : {result}) dimensions = {axes}",
        f"return %sum : {result}",
    ]
    function = ir.Function((type, type), (result,), "\n".join(body))
    if not b.all():
        return Case(function, [a, b], Failure("division by zero"))
    # Unlike `sum`, this adds from first to last.
    terms = np.moveaxis(a % b, kept, range(-len(kept), 0))
    terms = terms.reshape(
        np.prod([a.shape[dim] for dim in axes]), *terms.shape[len(axes) :]
    )
    start = np.zeros((1, *terms.shape[1:]), a.dtype)
    total = np.concatenate([start, terms]).cumsum(0, a.dtype)[-1]
    return Case(function, [a, b], np.asarray(total))


@one_cpu
def test_reductions_keep_their_order(backend, rng):
    cases = []
    for shape in [(0,), (5,), (30_001,), (0, 3), (3, 0), (3001, 7), (3, 9001)]:
        for dtype, axes in itertools.product(
            ["int32", "float32"], [[0], [1], [0, 1]][: 2 * len(shape) - 1]
        ):
            a, b = rng.uniform(1, 1e6, (2, *shape)).astype(dtype)
            cases.append(sum_of_remainders(a, b, axes))
    ones = np.ones(30_001, np.int32)
    cases.append(sum_of_remainders(ones, np.append(ones[1:], np.int32(0)), [0]))
    check(backend, cases)
