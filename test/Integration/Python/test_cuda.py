"""CUDA against the mock driver, which works at once and so cannot show a race."""

import functools
import gc
import os
import subprocess
import sys

import numpy as np
import pytest
import subfloor
from subfloor import _libraries, _subfloor

from .divisions import DIVISIONS, expect
from .reference import DIVIDE, DIVMOD, assert_same, numpy_divide, sample

STREAM = 0x1000
CANNOT_FAIL = DIVIDE.replace("%a, %b :", "%a, %b on_zero(zero) :")


@pytest.fixture(autouse=True)
def driver(mock_driver, monkeypatch):
    """Traces the driver's calls, and checks that the test leaks no memory."""
    _subfloor.set_kernel_format("bitcode")
    monkeypatch.setenv("MOCK_CUDA", "trace")
    gc.collect()
    before = mock_driver.count_blocks()
    yield mock_driver
    gc.collect()
    assert mock_driver.count_blocks() == before


class OnStream(_libraries.Library):
    """Works on a stream of its own and does not wait, as PyTorch and CuPy do."""

    has_hidden_stream = False

    def get_queue(self, device):
        return _subfloor.Queue(device, STREAM)

    def view(self, array, queue, writable=False):
        return array


@pytest.fixture
def on_stream(monkeypatch):
    library = OnStream()
    monkeypatch.setitem(_libraries._libraries, subfloor.Array, library)
    monkeypatch.setattr(subfloor._ops, "DLPACK", library)


def compile(source):
    return subfloor.compile(source, "cuda", device_format="bitcode").main


def upload(array, out=None):
    element = {"f": "f", "V": "bf"}.get(array.dtype.kind, "i") + str(8 * array.itemsize)
    out = out or subfloor.empty(array.shape, array.dtype, "cuda", True)
    return compile_copy(f"tensor<{'?x' * array.ndim}{element}>")(array, out=out)


@functools.cache
def compile_copy(type):
    return compile(f"func.func @main(%a: {type}) -> {type} {{ return %a : {type} }}")


@pytest.mark.parametrize("name", DIVISIONS)
def test_each_division(rng, name):
    a, b = sample(rng, (5, 33), "int32"), sample(rng, 33, "int16")
    results = getattr(subfloor, name)(upload(a), upload(b))
    results = [x.numpy() for x in (results if name == "divmod" else [results])]
    assert_same(np.squeeze(results), np.array(expect(name, a, b)))


def test_column_major_fill():
    assert (
        subfloor.full((2, 3), 7, "int8", "cuda", order="F").numpy().tolist()
        == [[7] * 3] * 2
    )


@pytest.mark.parametrize("dtype", ["bool", "uint64", "bfloat16", "complex64"])
def test_fill(dtype):
    for shape in [(), (3, 50), (2, 0)]:
        filled = subfloor.full(shape, 7, dtype, "cuda")
        assert (filled.device, filled.__dlpack_device__()) == ("cuda:0", (2, 0))
        assert_same(filled.numpy(), np.full(shape, 7, dtype))
        zeros = subfloor.empty(shape, dtype, "cuda:0")
        assert_same(zeros.numpy(), np.zeros(shape, dtype))
        assert_same(subfloor.full(shape, 7, dtype, "pinned"), np.full(shape, 7, dtype))


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "complex64"])
def test_fill_needs_no_copy_and_no_wait(dtype, capfd):
    subfloor.full(70, 7, dtype, "cuda")
    trace = capfd.readouterr().err
    assert "launch" in trace and "copy" not in trace and "wait" not in trace


def test_fill_with_a_value_on_the_device():
    value = subfloor.full(1, 2.5, "float32", "cuda")
    assert subfloor.full(2, value, "float64").tolist() == [2.5, 2.5]


def test_divide(rng, capfd):
    a, b = sample(rng, (5, 70), "int32"), sample(rng, 70, "int8")
    x, y = upload(a), upload(b)
    capfd.readouterr()
    quotient = subfloor.floor_divide(x, y)
    assert f"copy {a.nbytes} bytes" not in capfd.readouterr().err
    assert quotient.device == "cuda:0"
    assert_same(quotient.numpy(), numpy_divide(a, b))
    assert_same(subfloor.floor_divide(x, 0.1).numpy(), numpy_divide(a, 0.1))
    with pytest.raises(ZeroDivisionError):
        subfloor.floor_divide(x, 0, out=x)
    assert subfloor.floor_divide(x, -7, out=x) is x
    assert_same(x.numpy(), a // -7)


def test_program(rng):
    a, b = sample(rng, 70, "int32"), sample(rng, 70, "int32")
    divide = compile(DIVIDE)
    assert_same(divide(a, b), numpy_divide(a, b))
    assert_same(divide(upload(a), b).numpy(), numpy_divide(a, b))


def test_export_waits_only_for_another_stream(capfd):
    array = subfloor.full(3, 1, "int32", "cuda")
    for stream, waits in [(None, False), (1, False), (-1, False), (0x1000, True)]:
        capfd.readouterr()
        array.__dlpack__(stream=stream)
        assert ("cuda: wait" in capfd.readouterr().err) == waits


def test_refusals():
    array = subfloor.full(3, 1, "int32", "cuda")
    with pytest.raises(ValueError, match="on the host"):
        subfloor.floor_divide(array, np.ones(3, np.int32))
    with pytest.raises(ValueError, match="compiled for the CPU"):
        subfloor.compile(DIVIDE).main(array, array)
    with pytest.raises(TypeError, match="on a device"):
        np.asarray(array)
    with pytest.raises(MemoryError):
        subfloor.empty(2**40, "int8", "cuda")
    with pytest.raises(RuntimeError, match="GPU"):
        subfloor.empty(1, "int8", "cuda:3")


def test_without_a_gpu(driver):
    done = subprocess.run(
        [sys.executable, "-c", "import subfloor; subfloor.full(1, 0, 'int8', 'cuda')"],
        env=os.environ
        | {"LD_LIBRARY_PATH": str(driver.directory), "MOCK_CUDA": "no-device"},
        capture_output=True,
        text=True,
    )
    assert "RuntimeError: device error: no GPU" in done.stderr


@pytest.mark.parametrize("device", ["cuda:1", "cuda:2"])
def test_other_devices(rng, device):
    """One is older than the first, and the other has no memory pools."""
    a, b = sample(rng, (2, 70), "int32")
    x, y = (upload(v, subfloor.empty(70, "int32", device)) for v in (a, b))
    for quotient in [subfloor.floor_divide(x, y), compile(DIVIDE)(x, b)]:
        assert quotient.device == device
        assert_same(quotient.numpy(), numpy_divide(a, b))


def test_default_chip_suits_every_device():
    x = subfloor.full(3, 1, "int32", "cuda:1")
    with pytest.raises(RuntimeError, match="compiled for another GPU"):
        subfloor.compile(DIVIDE, "cuda", chip="sm_90").main(x, x)
    # The mock checks the chip that PTX names before it finds that it cannot run it.
    with pytest.raises(RuntimeError, match="only kernels in bitcode"):
        subfloor.compile(DIVIDE, "cuda").main(x, x)


def compile_division_by(divisor):
    return compile(f"""func.func @main(%a: tensor<?xi32>) -> tensor<?xi32> {{
      %b = subfloor.fill_constant value({divisor}) : tensor<i32>
      %q = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
      return %q : tensor<?xi32>
    }}""")


def test_modules_go_with_their_programs(rng, driver):
    a = sample(rng, 70, "int32")
    kept, twin = compile_division_by(99), compile_division_by(99)
    twin(a)
    del twin
    counts = []
    for divisor in range(100, 104):
        gc.collect()
        assert_same(compile_division_by(divisor)(a), a // divisor)
        counts.append(driver.count_modules())
    assert len(set(counts)) == 1
    assert_same(kept(a), a // 99)
    assert driver.count_modules() == counts[0]


def test_scalar_divisors_need_no_copy_and_no_wait(rng, on_stream, capfd):
    a = sample(rng, 70, "int32")
    x = upload(a)
    capfd.readouterr()
    quotients = [subfloor.floor_divide(x, b) for b in (-7, np.int32(-7))]
    trace = capfd.readouterr().err
    assert "launch" in trace and "copy" not in trace and "wait" not in trace
    for quotient in quotients:
        assert_same(quotient.numpy(), a // -7)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "bfloat16", "float32"])
def test_graph_keeps_scalars(rng, driver, on_stream, dtype):
    x = subfloor.empty(70, dtype, "cuda")
    outs = [subfloor.empty(70, dtype, "cuda") for _ in range(3)]
    scalar = np.array(9, dtype)

    def work():
        subfloor.floor_divide(x, 7, outs[0])
        subfloor.floor_divide(x, scalar, outs[1])
        subfloor.floor_divide(100, x, outs[2], "zero")

    with driver.graph(STREAM, work) as replay:
        scalar[...] = 5
        for a in sample(rng, (2, 70), dtype):
            upload(a, x)
            replay()
            assert_same(outs[0].numpy(), numpy_divide(a, 7))
            assert_same(outs[1].numpy(), numpy_divide(a, 9))
            assert_same(outs[2].numpy(), numpy_divide(100, a))


def test_graph_of_a_program_with_temporaries(rng, driver, on_stream):
    a, b = sample(rng, (2, 70), "int32")
    x, y = upload(a), upload(b)
    divide = compile(CANNOT_FAIL)
    # The result overlaps an argument, so it may go through a temporary.
    with driver.graph(STREAM, lambda: divide(x, y, out=x)) as replay:
        assert_same(x.numpy(), a)
        replay()
        replay()
        assert_same(x.numpy(), numpy_divide(numpy_divide(a, b), b))


def test_graph_of_several_launches(rng, driver, on_stream):
    """Odd rows take a launch for the whole steps, and others for the tail."""
    row = sample(rng, (1, 3), "int32")
    x, y = subfloor.empty((71, 3), "int32", "cuda"), upload(row)
    outs = tuple(subfloor.empty((71, 3), "int32", "cuda") for _ in range(2))
    divmod = compile(DIVMOD)
    with driver.graph(STREAM, lambda: divmod(x, y, out=outs)) as replay:
        for a in sample(rng, (2, 71, 3), "int32"):
            upload(a, x)
            replay()
            for actual, expected in zip(outs, np.divmod(a, row), strict=True):
                assert_same(actual.numpy(), expected)


def test_graph_keeps_small_constants(rng, driver, on_stream):
    a, b = sample(rng, (2, 41), "int8")
    type = "tensor<41xi8>"
    divide = compile(f"""func.func @main(%a: {type}) -> {type} {{
      %b = arith.constant dense<{b.tolist()}> : {type}
      %q = subfloor.floordiv %a, %b on_zero(zero) : {type}, {type} -> {type}
      return %q : {type}
    }}""")
    x, out = upload(b), upload(b)
    with driver.graph(STREAM, lambda: divide(x, out=out)) as replay:
        upload(a, x)
        replay()
        assert_same(out.numpy(), numpy_divide(a, b))


def test_graph_outlives_its_program(rng, driver, on_stream):
    a = sample(rng, 70, "int32")
    x, out = upload(a), upload(a)
    with driver.graph(STREAM, lambda: compile_division_by(11)(x, out=out)) as replay:
        gc.collect()
        compile_division_by(12)(x)
        replay()
        assert_same(out.numpy(), a // 11)


def test_graph_refusals(driver, on_stream):
    x, out = upload(np.full(70, 7, np.int32)), subfloor.empty(70, "int32", "cuda")
    old = [subfloor.empty(1, "int8", "cuda")]
    divide = compile(CANNOT_FAIL)

    def work():
        for reason, call in [
            ("can fail", lambda: subfloor.floor_divide(x, x, out)),
            ("can fail", lambda: subfloor.floor_divide(x, 0, out)),
            ("copies an array", lambda: divide(x, np.ones(70, np.int32), out=out)),
            ("allocates its result", lambda: subfloor.floor_divide(x, 2)),
            ("allocates its result", lambda: divide(x, x)),
            ("copies an array", x.numpy),
            ("waits", x.__dlpack__),
        ]:
            with pytest.raises(
                RuntimeError, match=f"cannot record a call that {reason}"
            ):
                call()
        # Neither those nor the end of an older array harm the capture.
        old.clear()
        subfloor.floor_divide(x, -2, out)

    with driver.graph(STREAM, work) as replay:
        replay()
        assert_same(out.numpy(), np.full(70, -4, np.int32))


def test_jit(rng, capfd):
    @subfloor.jit
    def function(x, row, n):
        return x // row + x % n, np.where(x > n, x, [0.5] * 70), row // 3

    x, row = sample(rng, (5, 70), "int32"), sample(rng, 70, "int8")
    results = function(upload(x), upload(row), 7)
    assert "launch" in capfd.readouterr().err
    for result, expected in zip(results, function.__wrapped__(x, row, 7), strict=True):
        assert result.device == "cuda:0"
        assert_same(result.numpy(), expected)
    assert "on_device" in function.mlir(upload(x), upload(row), 7)
    with pytest.raises(ZeroDivisionError):
        function(upload(x), upload(row), 0)
    with pytest.raises(ValueError, match="on the host"):
        function(upload(x), row, 7)


def test_jit_by_numbers_needs_no_wait(rng, on_stream, capfd):
    function = subfloor.jit(lambda x, a, b: x % (a * b) // a // 3)
    x = sample(rng, 70, "int32")
    array = upload(x)
    capfd.readouterr()
    result = function(array, 60, 24)
    trace = capfd.readouterr().err
    assert "launch" in trace and "copy" not in trace and "wait" not in trace
    assert_same(result.numpy(), x % 1440 // 60 // 3)
