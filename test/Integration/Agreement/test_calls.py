"""R1 to R4, and errors, as the caller of a compiled function sees them."""

import itertools

import numpy as np
import pytest

from . import ir
from .forms import BOTH_RESULTS
from .marks import in_process, one_cpu

pytestmark = [in_process, one_cpu]
VECTOR, I32 = (None,), np.dtype("i4")


def test_arguments_are_not_written(backend):
    """R1. Bufferization would gladly update the argument in place."""
    main = backend.compile("""
        func.func @main(%a: tensor<?xi32>, %x: i32) -> (tensor<?xi32>, tensor<?xi32>) {
          %c0 = arith.constant 0 : index
          %inserted = tensor.insert %x into %a[%c0] : tensor<?xi32>
          %filled = linalg.fill ins(%x : i32) outs(%a : tensor<?xi32>) -> tensor<?xi32>
          return %inserted, %filled : tensor<?xi32>, tensor<?xi32>
        }""").main
    a = np.array([1, 2, 3], I32)
    inserted, filled = main(a, 9)
    assert (inserted.tolist(), filled.tolist()) == ([9, 2, 3], [9, 9, 9])
    assert a.tolist() == [1, 2, 3]


def test_each_result_is_its_own_buffer(backend):
    """R1. Folding and CSE make all of these share, unless the pipeline objects."""
    types = ir.join(["!ints"] * 8)
    main = backend.compile(f"""
        !ints = tensor<3xi32>
        func.func @main(%a: !ints) -> ({types}) {{
          %one = subfloor.fill_constant value(1) : !ints
          %again = subfloor.fill_constant value(1) : !ints
          %dense = arith.constant dense<[4, 5, 6]> : !ints
          %p = subfloor.floordiv %a, %one : !ints, !ints -> !ints
          %q = subfloor.floordiv %dense, %a : !ints, !ints -> !ints
          return %a, %p, %one, %again, %dense, %dense, %q, %q : {types}
        }}""").main
    a = np.array([1, 2, 3], I32)
    expected = [[1, 2, 3]] * 2 + [[1, 1, 1]] * 2 + [[4, 5, 6]] * 2 + [[4, 2, 2]] * 2
    for _ in range(2):
        results = main(a)
        assert [result.tolist() for result in results] == expected
        for pair in itertools.combinations([a, *results], 2):
            assert not np.shares_memory(*pair)
        for result in results:
            result[:] = -1


@pytest.mark.parametrize("length", [100, 400_003])
def test_result_buffers(backend, rng, length):
    """R2, R4. The buffer may have any layout, and may overlap either argument."""
    divide = backend.compile(ir.module([ir.division(I32, VECTOR, VECTOR)])).f0
    original = rng.integers(1, 1000, 4 * length, I32)
    a, b = slice(length, 2 * length), slice(2 * length, 3 * length)
    apart = [slice(length), slice(4 * length, 3 * length - 1, -1)]
    overlapping = [a, b, slice(length + 1, 2 * length + 1), slice(0, None, 4)]
    for out in apart + overlapping:
        memory, expected = original.copy(), original.copy()
        expected[out] = original[a] // original[b]
        divide(memory[a], memory[b], out=memory[out])
        np.testing.assert_array_equal(memory, expected)

    original[b][-1] = 0
    for out in overlapping:
        memory = original.copy()
        with pytest.raises(ZeroDivisionError):
            divide(memory[a], memory[b], out=memory[out])
        np.testing.assert_array_equal(memory, original)


@pytest.mark.parametrize("shape", [(3, 5), (701, 523)])
def test_in_place(backend, rng, shape):
    """R4. Where a failure is known in time, the kernel writes over its input."""
    matrix = (None, None)
    functions = [ir.division(I32, matrix, ()), ir.division(I32, matrix, matrix, "zero")]
    executable = backend.compile(ir.module(functions))
    original = rng.integers(1, 1000, (shape[0], 2 * shape[1]), I32)
    square = np.s_[:3, :3] if shape[0] == 3 else np.s_[:500, :500]
    for part in [np.s_[:], np.s_[::-1, ::2], np.s_[:, 1:], square]:
        memory, expected = original.copy(), original.copy()
        x, y = memory[part], expected[part]
        with pytest.raises(ZeroDivisionError):
            executable.f0(x, 0, out=x)
        np.testing.assert_array_equal(memory, original)
        executable.f0(x, -7, out=x)
        y //= -7
        # These divisors change as the result is written.
        for divisor in [x[:1], x[::-1], x] + [x.T] * (part is square):
            with np.errstate(divide="ignore"):
                y //= divisor.copy()
            executable.f1(x, divisor, out=x)
            np.testing.assert_array_equal(memory, expected)
            x += original[part]
            y += original[part]
        y //= y[0, 0]
        executable.f0(x, x[0, 0, ...], out=x)
        np.testing.assert_array_equal(memory, expected)


@pytest.mark.parametrize("length", [5, 33, 100, 1001])
def test_in_place_by_a_row_or_a_column(backend, rng, length):
    """R4. No element is divided twice where the steps of a row overlap."""
    matrix = (None, None)
    divide = backend.compile(ir.module([ir.division(I32, matrix, matrix)])).f0
    original = rng.integers(-(2**31), 2**31, (301, length + 2), I32)
    for part in [np.s_[:], np.s_[:, 1:-1], np.s_[::-1, ::-1]]:
        rows, columns = original[part].shape
        for shape in [(1, columns), (rows, 1)]:
            memory, expected = original.copy(), original.copy()
            divisor = rng.integers(2, 100, shape, I32)
            expected[part] //= divisor
            divide(memory[part], divisor, out=memory[part])
            np.testing.assert_array_equal(memory, expected)


@pytest.mark.parametrize("length", [100, 400_003])
def test_two_result_buffers(backend, rng, length):
    """R2, R4. Each may be absent, apart, one of the arguments or across them."""
    type = ir.Type(VECTOR, I32)
    function = backend.compile(ir.module([BOTH_RESULTS[0].define(type, type)])).f0
    original = rng.integers(1, 1000, 5 * length, I32)
    a, b, c, d, e = (slice(i * length, (i + 1) * length) for i in range(5))
    shifted = slice(length // 2, length // 2 + length)
    backwards = slice(2 * length - 1, length - 1, -1)
    even, odd = (slice(i, 2 * length, 2) for i in range(2))
    pairs = [(c, d), (a, b), (a, c), (b, e), (shifted, d), (a, backwards), (even, odd)]
    pairs += [(a, None), (c, None), (shifted, None)]
    for parts in pairs + [pair[::-1] for pair in pairs]:
        memory, expected = original.copy(), original.copy()
        out = tuple(part and memory[part] for part in parts)
        results = np.divmod(original[a], original[b])
        for part, result in zip(parts, results, strict=True):
            if part:
                expected[part] = result
        np.testing.assert_array_equal(function(memory[a], memory[b], out=out), results)
        assert (memory == expected).all()

        memory[:] = original
        memory[b][-1] = 0
        expected = memory[: 2 * length].copy()
        with pytest.raises(ZeroDivisionError):
            function(memory[a], memory[b], out=out)
        assert (memory[: 2 * length] == expected).all()


@pytest.mark.parametrize("length", [100, 400_003])
def test_several_kernels_in_place(backend, rng, length):
    """R4. Each result reads both arguments, and only the last can fail."""
    main = backend.compile("""
        !ints = tensor<?xi32>
        func.func @main(%a: !ints, %b: !ints, %n: i32) -> (!ints, !ints, !ints) {
          %q, %r = subfloor.divmod %a, %b on_zero(zero) broadcast(static)
              : !ints, !ints -> !ints
          %sum = arith.addi %a, %b : !ints
          %s, %t = subfloor.divmod %sum, %n rounding(ceil) : !ints, i32 -> !ints
          return %r, %s, %q : !ints, !ints, !ints
        }""").main
    original = a, b, _ = rng.integers(1, 1000, (3, length), I32)
    for order in itertools.permutations(range(3)):
        memory = original.copy()
        out = tuple(memory[i] for i in order)
        with pytest.raises(ZeroDivisionError):
            main(memory[0], memory[1], 0, out=out)
        assert (memory[:2] == original[:2]).all()
        main(memory[0], memory[1], 7, out=out)
        assert (memory[list(order)] == [a % b, -(-(a + b) // 7), a // b]).all()


def test_result_buffers_that_are_refused(backend):
    """The good buffer is an argument, and so stays as it was."""
    type = ir.Type(VECTOR, I32)
    function = backend.compile(ir.module([BOTH_RESULTS[0].define(type, type)])).f0
    a, b = np.array([7, 8], I32), np.array([2, 3], I32)
    for bad, error in [(np.zeros(3, I32), ValueError), (np.zeros(2, "f4"), TypeError)]:
        for out in [(a, bad), (bad, a)]:
            with pytest.raises(error, match="mismatch"):
                function(a, b, out=out)
            assert a.tolist() == [7, 8]


def test_accumulating_in_place(backend):
    """Trying the check out beforehand must not add anything twice."""
    main = backend.compile("""
        !ints = tensor<?xi32>
        #each = affine_map<(i) -> (i)>
        func.func @main(%sum: !ints, %x: !ints, %d: tensor<i32>) -> !ints {
          %q = subfloor.floordiv %x, %d : !ints, tensor<i32> -> !ints
          %r = linalg.generic {indexing_maps = [#each, #each],
                               iterator_types = ["parallel"]}
              ins(%q : !ints) outs(%sum : !ints) {
            ^bb0(%term: i32, %before: i32):
              %after = arith.addi %term, %before : i32
              linalg.yield %after : i32
          } -> !ints
          return %r : !ints
        }""").main
    total = np.full(3, 100, I32)
    main(total, np.array([10, 12, -1], I32), 2, out=total)
    assert total.tolist() == [105, 106, 99]


def test_overlapping_buffer_survives_a_later_failure(backend):
    """R4. The first result is complete before the second fails."""
    main = backend.compile("""
        !ints = tensor<?xi32>
        func.func @main(%a: !ints, %n: index) -> (!ints, !ints) {
          %q = subfloor.floordiv %a, %a : !ints, !ints -> !ints
          %e = subfloor.empty sizes(%n : index) : !ints
          return %q, %e : !ints, !ints
        }""").main
    a = np.array([5, 6], I32)
    with pytest.raises(ValueError, match="bad extent"):
        main(a, -1, out=(a, None))
    assert a.tolist() == [5, 6]


def test_signedness(backend):
    """R3. The folded result has lost its producer, but not its dtype."""
    main = backend.compile("""
        !bytes = tensor<1xi8>
        func.func @main(%a: !bytes, %u: tensor<1xui8>)
            -> (!bytes, !bytes, !bytes, tensor<1xui8>) {
          %folded = subfloor.fill_constant value(3) dtype(uint8) : !bytes
          %q = subfloor.floordiv %a, %folded dtype(uint8) : !bytes, !bytes -> !bytes
          %sum = arith.addi %a, %folded : !bytes
          return %folded, %q, %sum, %u : !bytes, !bytes, !bytes, tensor<1xui8>
        }""").main
    u = np.array([200], np.uint8)
    for a in (u, u.view(np.int8)):
        results = [(x.dtype.name, x.item()) for x in main(a, u)]
        assert results == [("uint8", 3), ("uint8", 66), ("int8", -53), ("uint8", 200)]
    with pytest.raises(TypeError, match="dtype mismatch"):
        main(u, u.view(np.int8))
    with pytest.raises(TypeError, match="dtype mismatch"):
        main(u.astype(np.int16), u)
    with pytest.raises(ValueError, match="shape mismatch"):
        main(u.repeat(2), u)


@pytest.mark.parametrize(
    "pipeline", ["canonicalize", "inline", "sccp,canonicalize,cse"]
)
def test_folding_keeps_signedness(backend, pipeline):
    """R3, F4. Folding removes producers, merges them, and uncovers others."""
    import subfloor

    types = ir.join(["!bytes"] * 7)
    source = f"""
        !bytes = tensor<1xi8>
        func.func private @unsigned() -> !bytes {{
          %u = subfloor.fill_constant value(200) dtype(uint8) : !bytes
          return %u : !bytes
        }}
        func.func @main(%a: !bytes) -> ({types}) {{
          %u = subfloor.fill_constant value(200) dtype(uint8) : !bytes
          %s = subfloor.fill_constant value(-56) : !bytes
          %called = func.call @unsigned() : () -> !bytes
          %one = arith.constant 1 : i8
          %q, %r = subfloor.divmod %a, %one dtype(uint8) : !bytes, i8 -> !bytes
          %live = subfloor.floordiv %u, %a dtype(uint8) : !bytes, !bytes -> !bytes
          %back = subfloor.floordiv %live, %one : !bytes, i8 -> !bytes
          %same = arith.ori %live, %live : !bytes
          return %u, %s, %called, %q, %r, %back, %same : {types}
        }}"""
    expected = [np.uint8(200), np.int8(-56), np.uint8(200), np.uint8(1), np.uint8(0)]
    expected += [np.int8(-56)] * 2
    for text in (source, subfloor.optimize(source, pipeline)):
        results = backend.compile(text).main(np.ones(1, np.int8))
        assert [(x.dtype, x[0]) for x in results] == [(x.dtype, x) for x in expected]


FAILURES = """\
// Größe: columns count bytes, so this line is no trouble.
!ints = tensor<?xi32>
func.func @"größe"(%a: !ints, %b: !ints, %v: f64, %n: index) -> (!ints, !ints) {
  %fill = subfloor.fill_constant value(%v : f64) : tensor<i32>
  %first = subfloor.floordiv %a, %b : !ints, !ints -> !ints
  %second = subfloor.floordiv %first, %fill : !ints, tensor<i32> -> !ints
  %empty = subfloor.empty sizes(%n : index) : !ints
  return %second, %empty : !ints, !ints
}
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")]
)
def test_errors_name_their_op(backend, tmp_path, encoding, newline):
    """Also where ops are fused, and however the file was saved."""
    path = tmp_path / "größe %s.mlir"
    path.write_text(FAILURES, encoding, newline=newline)
    main = backend.compile(path)["größe"]
    a = np.array([20, -20], I32)
    for b, value, size, error, message in [
        ([1, 1], 1e10, 1, OverflowError, "4:11: value does not fit"),
        ([1, 0], 1.0, 1, ZeroDivisionError, "5:12: division by zero"),
        ([1, 1, 1], 1.0, 1, ValueError, "5:12: shape mismatch"),
        ([1, 1], 0.5, 1, ZeroDivisionError, "6:13: division by zero"),
        ([1, 1], 1.0, -1, ValueError, "7:12: bad extent"),
        ([1, 1], 1.0, 2**58, MemoryError, "7:12: out of memory"),
    ]:
        with pytest.raises(error) as caught:
            main(a, np.array(b, I32), value, size)
        assert str(caught.value).startswith(f"{path}:{message}: ")
    assert [x.tolist() for x in main(a, a[:1], 3.0, 1)] == [[0, -1], [0]]
