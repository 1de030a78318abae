"""Programs that upstream has tiled and vectorised, and hand-written transfers."""

import tempfile

import ml_dtypes
import numpy as np
import pytest

from . import data, ir, marks
from .backends import Compiled, run_tool
from .cases import Case, check, divide
from .reference import BOOL, DIVISIBLE, INTEGERS, Failure

pytestmark = marks.in_process

INT32, FLOAT32 = np.dtype("i4"), np.dtype("f4")
OP = "!transform.any_op"


class Scheduled(Compiled):
    """Lowers to linalg and applies `steps` to each `%op` before compiling."""

    def __init__(self, backend, steps):
        super().__init__(**backend.options)
        self.steps = steps

    def compile(self, source):
        schedule = f"""
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: {OP}) {{
            %all = transform.structured.match interface{{LinalgOp}} in %root
                : ({OP}) -> {OP}
            transform.foreach %all : {OP} {{
            ^bb0(%op: {OP}):
              {self.steps}
            }}
            transform.yield
          }}
        }}"""
        with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
            print(schedule, file=file, flush=True)
            text = run_tool(
                "subfloor-opt",
                "--convert-subfloor-to-linalg",
                f"--transform-preload-library=transform-library-paths={file.name}",
                "--transform-interpreter",
                "--mlir-print-debuginfo",
                input=source,
            ).decode()
        assert "vector.transfer_write" in text and "linalg." not in text
        return super().compile(text)


def vectorized(backend, *sizes, loop="for", masked=True):
    sizes = list(sizes)
    count = len(sizes) if loop == "for" else 1
    steps = f"""
      %tile, %loops:{count} = transform.structured.tile_using_{loop} %op
          tile_sizes {sizes} : ({OP}) -> ({ir.join([OP] * (1 + count))})
      transform.structured.vectorize %tile
          {f"vector_sizes {sizes}" if masked else ""} : {OP}"""
    return Scheduled(backend, steps)


@pytest.mark.parametrize("dtype", DIVISIBLE, ids=str)
def test_each_dtype(backend, rng, dtype):
    b = data.aimed_divisors(rng, dtype, 4)
    a = data.aimed_dividends(rng, b, 16)
    a, b = a.ravel()[:-1], np.repeat(b, a.shape[1])[:-1]
    function = ir.division(dtype, (None,), (None,))
    check(vectorized(backend, 16), [divide(function, a, b)])


@marks.one_cpu
@pytest.mark.parametrize("loop", ["for", "forall"])
def test_tails_strides_and_broadcasts(backend, rng, loop):
    function = ir.division(INT32, (None,), (None,))
    cases = []
    for length in 0, 1, 7, 8, 9, 43:
        a, b = data.random_values(rng, INT32, (2, 2 * length))
        cases += [
            divide(function, a[:length], b[:length]),
            divide(function, a[::2], b[::-2]),
            divide(function, a, np.array([-7], INT32)),
            divide(function, np.array([1000], INT32), b),
            divide(function, a, np.ones(2 * length + 3, INT32)),
        ]
    check(vectorized(backend, 8, loop=loop), cases)


@marks.one_cpu
def test_only_lanes_in_use_are_checked(backend):
    function = ir.division(INT32, (None,), (None,))
    a = np.arange(-5, 6, dtype=INT32)
    # The last zero lies past the end of the argument.
    divisors = [np.where(np.arange(12) == i, 0, 3).astype(INT32) for i in range(12)]
    check(vectorized(backend, 8), [divide(function, a, b[:11]) for b in divisors])


@marks.one_cpu
@pytest.mark.parametrize("dtype", [INT32, np.dtype(ml_dtypes.bfloat16)], ids=str)
def test_two_dimensions(backend, rng, dtype):
    cases = []
    for declared, shape in [
        ((None, None), (5, 19)),
        ((None, None), (5, 1)),
        ((None,), (19,)),
        ((None, 1), (5, 1)),
        ((), ()),
    ]:
        function = ir.division(dtype, (None, None), declared)
        a, b = (data.random_values(rng, dtype, each) for each in [(5, 19), shape])
        cases += [
            divide(function, a, b),
            divide(function, data.scatter(rng, a), data.scatter(rng, b)),
        ]
    check(vectorized(backend, 2, 8), cases)


@marks.one_cpu
@pytest.mark.parametrize(("shape", "masked"), [((4, 32), False), ((3, 21), True)])
def test_static_shapes(backend, rng, shape, masked):
    cases = []
    for dtype in INTEGERS[0], FLOAT32:
        a, b = data.random_values(rng, dtype, (2, *shape))
        cases.append(divide(ir.division(dtype, shape, shape), a, b))
    check(vectorized(backend, 2, 16, masked=masked), cases)


@marks.one_cpu
def test_both_results_and_a_scalar_divisor(backend, rng):
    vector = ir.Type((None,), INT32)
    body = f"""%b = tensor.extract %arg1[] : tensor<i32>
      %q, %r = subfloor.divmod %arg0, %b on_zero(zero) : {vector}, i32 -> {vector}
      return %q, %r : {vector}, {vector}"""
    function = ir.Function((vector, vector.with_shape(())), (vector, vector), body)
    a = data.random_values(rng, INT32, 37)
    with np.errstate(all="ignore"):
        cases = [
            Case(function, [a, np.array(b, INT32)], list(np.divmod(a, b)))
            for b in (-7, 0, 86400)
        ]
    check(vectorized(backend, 16), cases)


def generic(source, result, maps, iterators, body):
    """A function that combines the elements of its arguments by the op `body`."""
    return ir.Function(
        (source, result),
        (result,),
        f"""%r = linalg.generic {{
            indexing_maps = [{ir.join(f"affine_map<{each}>" for each in maps)}],
            iterator_types = [{ir.join(f'"{each}"' for each in iterators)}]}}
            ins(%arg0 : {source}) outs(%arg1 : {result}) {{
          ^bb0(%a: {source.element}, %old: {result.element}):
            %new = {body} %a, %old : {result.element}
            linalg.yield %new : {result.element}
          }} -> {result}
          return %r : {result}""",
    )


@marks.one_cpu
def test_bools_are_bytes(backend, rng):
    type = ir.Type((None,), BOOL)
    function = generic(type, type, ["(i) -> (i)"] * 2, ["parallel"], "arith.xori")
    a, b = rng.integers(3, size=(2, 42), dtype=np.uint8)
    cases = [
        Case(function, [x.view(BOOL), y.view(BOOL)], (x != 0) ^ (y != 0))
        for x, y in [(a, b & 1), (a[::2], b[:21] & 1)]
    ]
    check(vectorized(backend, 16), cases)


@marks.one_cpu
def test_transposition_and_reduction(backend, rng):
    matrix, vector = ir.Type((None, None), INT32), ir.Type((None,), INT32)
    a = data.random_values(rng, INT32, (5, 11))
    b = data.random_values(rng, INT32, (11, 5))

    def add(result, index, second):
        maps = ["(i, j) -> (i, j)", f"(i, j) -> ({index})"]
        return generic(matrix, result, maps, ["parallel", second], "arith.addi")

    sums = a.sum(axis=1, dtype=INT32) + b[0]
    cases = [
        Case(add(matrix, "j, i", "parallel"), [a, b], a.T + b),
        Case(add(vector, "i", "reduction"), [a, b[0]], sums),
    ]
    check(vectorized(backend, 2, 4), cases)


@marks.one_cpu
def test_matrix_product(backend, rng):
    matrix = ir.Type((None, None), INT32)
    product = f"""linalg.matmul ins(%arg0, %arg1 : {matrix}, {matrix})
        outs(%arg2 : {matrix}) -> {matrix}"""
    function = ir.one_op([matrix] * 3, matrix, product)
    a, b, c = data.random_values(rng, INT32, (3, 5, 5))
    check(vectorized(backend, 2, 2, 4), [Case(function, [a, b, c], a @ b + c)])


def read_and_write(in_bounds, mask):
    """Adds 1 to four elements from position %arg1 on."""
    type = ir.Type((None,), INT32)
    attributes = f"{{in_bounds = [{str(in_bounds).lower()}]}}"
    operand = ", %mask" if mask else ""
    file, position = ir.LOCATION.split(":", 1)
    body = f"""%word = tensor.extract %arg1[] : tensor<i32>
      %i = arith.index_cast %word : i32 to index
      %zero = arith.constant 0 : i32
      %ones = arith.constant dense<1> : vector<4xi32>
      {f"%mask = {mask} : vector<4xi1>" if mask else ""}
      %old = vector.transfer_read %arg0[%i], %zero{operand} {attributes}
          : {type}, vector<4xi32> loc("{file}":{position})
      %new = arith.addi %old, %ones : vector<4xi32>
      %r = vector.transfer_write %new, %arg0[%i]{operand} {attributes}
          : vector<4xi32>, {type}
      return %r : {type}"""
    return ir.Function((type, type.with_shape(())), (type,), body)


@marks.one_cpu
def test_bounds_of_transfers(backend):
    a = np.arange(6, dtype=INT32)
    cases = []
    for in_bounds, mask, lanes in [
        (True, None, [0, 1, 2, 3]),
        (False, None, [0, 1, 2, 3]),
        (True, "vector.constant_mask [2]", [0, 1]),
        (False, "arith.constant dense<[true, false, false, true]>", [0, 3]),
    ]:
        for start in -1, 0, 2, 3, 5, 9:
            expected = a + np.isin(a - start, lanes).astype(INT32)
            if start < 0 or (in_bounds and start + max(lanes) >= len(a)):
                expected = Failure("shape mismatch")
            function = read_and_write(in_bounds, mask)
            cases.append(Case(function, [a, np.array(start, INT32)], expected))
    check(backend, cases)


@marks.one_cpu
def test_masked_write_keeps_the_other_elements(backend):
    type = ir.Type((4,), INT32)
    body = f"""%c0 = arith.constant 0 : index
      %mask = vector.constant_mask [2] : vector<4xi1>
      %nines = arith.constant dense<9> : vector<4xi32>
      %r = vector.transfer_write %nines, %arg0[%c0], %mask : vector<4xi32>, {type}
      return %r : {type}"""
    a = np.arange(1, 5, dtype=INT32)
    function = ir.Function((type,), (type,), body)
    check(backend, [Case(function, [a], np.where(a <= 2, 9, a))])
