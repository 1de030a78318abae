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
