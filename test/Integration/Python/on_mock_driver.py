"""Run by test_cuda.py. The mock works at once, so it cannot show a race."""

import numpy as np
import pytest
import subfloor

from .reference import DIVIDE, assert_same, numpy_divide, sample

subfloor._subfloor.set_kernel_format("bitcode")


def compile(source):
    return subfloor.compile(source, "cuda", device_format="bitcode").main


def upload(array, element):
    type = f"tensor<{'?x' * array.ndim}{element}>"
    copy = compile(f"func.func @main(%a: {type}) -> {type} {{ return %a : {type} }}")
    return copy(array, out=subfloor.empty(array.shape, array.dtype, "cuda", True))


@pytest.mark.parametrize("dtype", ["bool", "uint64", "bfloat16", "complex64"])
def test_fill(dtype):
    for shape in [(), (3, 50), (2, 0)]:
        filled = subfloor.full(shape, 7, dtype, "cuda")
        assert (filled.device, filled.__dlpack_device__()) == ("cuda:0", (2, 0))
        assert_same(filled.numpy(), np.full(shape, 7, dtype))
        zeros = subfloor.empty(shape, dtype, "cuda:0")
        assert_same(zeros.numpy(), np.zeros(shape, dtype))
        assert_same(subfloor.full(shape, 7, dtype, "pinned"), np.full(shape, 7, dtype))


def test_fill_with_a_value_on_the_device():
    value = subfloor.full(1, 2.5, "float32", "cuda")
    assert subfloor.full(2, value, "float64").tolist() == [2.5, 2.5]


def test_divide(rng, capfd):
    a, b = sample(rng, (5, 70), "int32"), sample(rng, 70, "int8")
    x, y = upload(a, "i32"), upload(b, "i8")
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
    assert_same(divide(upload(a, "i32"), b).numpy(), numpy_divide(a, b))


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
        subfloor.empty(1, "int8", "cuda:1")
