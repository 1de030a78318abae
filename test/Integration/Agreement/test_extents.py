"""R6: upstream's elementwise ops on operands whose extents disagree."""

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import also_canonicalized, must_run, one_cpu
from .reference import Failure

pytestmark = [also_canonicalized, must_run, one_cpu]
MATRIX = ir.Type((None, None), np.dtype("f4"))
SHAPES = [(3, 40), (1, 40), (3, 1), (4, 40), (3, 39), (0, 40), (3, 0)]

# The lines before an op, the op, and what it computes from a and b.
OPS = {
    "arith": ("", "arith.subf %arg0, %arg1 : !t", np.subtract),
    "math": ("", "math.copysign %arg0, %arg1 : !t", np.copysign),
    "select": (
        "%less = arith.cmpf olt, %arg0, %arg0 : !t",
        "arith.select %less, %arg0, %arg1 : tensor<?x?xi1>, !t",
        lambda a, b: b,
    ),
    "linalg": (
        "",
        "linalg.mul ins(%arg0, %arg1 : !t, !t) outs(%arg0 : !t) -> !t",
        np.multiply,
    ),
    "output": (
        "",
        "linalg.copy ins(%arg0 : !t) outs(%arg1 : !t) -> !t",
        lambda a, b: a,
    ),
    "fused": (
        """%seven = subfloor.fill_constant value(7) : tensor<f32>
        %q = subfloor.floordiv %arg0, %seven : !t, tensor<f32> -> !t
        %minus = arith.negf %arg1 : !t""",
        "arith.mulf %q, %minus : !t",
        lambda a, b: a // 7 * -b,
    ),
    "static": (
        """%known = tensor.cast %arg0 : !t to tensor<3x40xf32>
        %erased = tensor.cast %known : tensor<3x40xf32> to !t""",
        "arith.addf %arg1, %erased : !t",
        np.add,
    ),
}


@pytest.mark.parametrize("name", OPS)
def test_extents_must_agree(backend, rng, name):
    before, op, compute = OPS[name]
    before, op = (text.replace("!t", str(MATRIX)) for text in (before, op))
    function = ir.one_op([MATRIX, MATRIX], MATRIX, op, before)

    def case(shape):
        a, b = (rng.uniform(-99, 99, x).astype("f4") for x in (SHAPES[0], shape))
        expected = compute(a, b) if a.shape == b.shape else Failure("shape mismatch")
        return Case(function, [a, b], expected)

    check(backend, map(case, SHAPES))


def test_quotient_is_longer_than_its_divisor(backend):
    division = ir.floordiv("%arg0", "%arg1", MATRIX, MATRIX, MATRIX)
    product = f"arith.mulf %q, %arg1 : {MATRIX}"
    function = ir.one_op([MATRIX, MATRIX], MATRIX, product, f"%q = {division}")
    long, short = np.array([[7, 8, 9, 10]], "f4"), np.array([[3]], "f4")
    cases = [
        Case(function, [long, short], Failure("shape mismatch")),
        Case(function, [short, long], short // long * long),
    ]
    check(backend, cases)


# Where constants show that an index is out of bounds, the verifier refuses the op.
at_run_time = pytest.mark.never_on("bound")


@at_run_time
def test_window_must_fit(backend):
    vector = MATRIX.with_shape([None])
    clauses = f"ins(%arg0, %arg1 : {vector}, {vector}) outs(%arg2 : {vector})"
    function = ir.one_op([vector] * 3, vector, f"linalg.conv_1d {clauses} -> {vector}")

    def case(length, window, count):
        a, weights = np.arange(length, dtype="f4"), np.ones(window, "f4")
        sums = np.array([a[i : i + window].sum() for i in range(count)], "f4")
        fits = not window or not count or count + window - 1 <= length
        expected = sums if fits else Failure("shape mismatch")
        return Case(function, [a, weights, np.zeros(count, "f4")], expected)

    sizes = [
        (5, 2, 4),
        (5, 2, 3),
        (5, 2, 5),
        (5, 3, 4),
        (0, 1, 1),
        (1, 0, 9),
        (1, 9, 0),
    ]
    check(backend, (case(*each) for each in sizes))


@at_run_time
def test_constant_and_falling_indices(backend):
    """The sum of `a[3 - i]` and `b[1]`, for each i below the result's extent."""
    vector = MATRIX.with_shape([None])
    maps = ir.join(f"affine_map<(i) -> ({index})>" for index in ("3 - i", "1", "i"))
    op = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
        ins(%arg0, %arg1 : {vector}, {vector}) outs(%arg2 : {vector}) {{
          ^bb0(%a: f32, %b: f32, %old: f32):
            %sum = arith.addf %a, %b : f32
            linalg.yield %sum : f32
        }} -> {vector}"""
    function = ir.one_op([vector] * 3, vector, op)
    outcomes = {(4, 2, 4): np.float32([4, 3, 2, 1])}
    for sizes in [(3, 2, 2), (4, 1, 4), (9, 2, 5)]:
        outcomes[sizes] = Failure("shape mismatch")
    cases = [
        Case(function, [np.arange(n, dtype="f4") for n in sizes], expected)
        for sizes, expected in outcomes.items()
    ]
    check(backend, cases)


def test_reduction_of_no_elements(backend):
    """A static 0 beside a `?` must not be cut into chunks."""
    type, sums = MATRIX.with_shape([None, 0]), MATRIX.with_shape([0])
    op = f"""linalg.reduce {{arith.addf}} ins(%negated : {type}) outs(%arg1 : {sums})
        dimensions = [0]"""
    before = f"%negated = arith.negf %arg0 : {type}"
    function = ir.one_op([type, sums], sums, op, before)
    nothing = np.zeros(0, "f4")
    check(backend, [Case(function, [np.zeros((3, 0), "f4"), nothing], nothing)])
