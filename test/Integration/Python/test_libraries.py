"""Arrays of other libraries. PyTorch, JAX and Numba are tested where installed."""

import numpy as np
import pytest
import subfloor

from .reference import DIVIDE, assert_same, numpy_divide, sample


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices("cpu")[0]):
        yield jax


class Lender:
    """An array of a library that Subfloor does not know."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldLender(Lender):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class StandardLender(Lender):
    def __array_namespace__(self):
        return StandardLender

    @staticmethod
    def from_dlpack(source):
        return StandardLender(np.from_dlpack(source))


@pytest.mark.parametrize("lender", [Lender, OldLender])
def test_dlpack(rng, lender):
    a = sample(rng, (5, 8), "int32")[::-1, ::2].T
    quotient = subfloor.floor_divide(lender(a), 7)
    assert repr(quotient) == "subfloor.Array(shape=(4, 5), dtype=int32, device='cpu')"
    assert_same(np.from_dlpack(quotient), a // 7)
    assert_same(np.asarray(quotient), a // 7)
    assert np.shares_memory(quotient.numpy(), np.from_dlpack(quotient))
    assert_same(subfloor.floor_divide(quotient, a).numpy(), a // 7 // a)
    assert subfloor.floor_divide(lender(a[:0]), 7).numpy().shape == (0, 5)


def test_dlpack_out():
    a = np.array([-7, 9], np.int32)
    subfloor.floor_divide(a, 2, out=Lender(a))
    assert a.tolist() == [-4, 4]
    a.flags.writeable = False
    assert subfloor.floor_divide(Lender(a), 2).numpy().tolist() == [-2, 2]
    with pytest.raises(ValueError, match="read-only"):
        subfloor.floor_divide(a, 2, out=Lender(a))


def test_array_api():
    quotient = subfloor.floor_divide(StandardLender(np.array([-7, 9])), 2)
    assert_same(quotient.array, np.array([-4, 4]))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "bfloat16", "float32"])
def test_jax(rng, jax, dtype):
    a, b = sample(rng, (9, 40), dtype), sample(rng, (9, 1), dtype)
    for x, y in [(a, b), (a.T, b.T), (a[:0], b[:0])]:
        quotient = subfloor.floor_divide(x, jax.numpy.asarray(y))
        assert isinstance(quotient, jax.Array)
        assert_same(np.asarray(quotient), numpy_divide(x, y))
        assert_same(np.asarray(quotient.ravel()), numpy_divide(x, y).ravel())


def test_jax_refusals(jax):
    a = jax.numpy.array([-7, 9])
    with pytest.raises(TypeError, match="narrow"):
        subfloor.floor_divide(a, np.int64(2))
    with pytest.raises(TypeError, match="immutable"):
        subfloor.floor_divide(a, 2, out=a)
    with pytest.raises(TypeError, match="traced"):
        jax.jit(subfloor.floor_divide)(a, a)
    with jax.enable_x64():
        assert subfloor.floor_divide(a, np.int64(2)).dtype == np.int64


def test_libraries_do_not_mix(torch, jax):
    with pytest.raises(TypeError, match="different libraries"):
        subfloor.floor_divide(torch.ones(2), jax.numpy.ones(2))


def test_other_copies_of_llvm(jax):
    numba = pytest.importorskip("numba")
    pytest.importorskip("triton")
    a = np.array([-7, 9], np.int32)
    for compile in [numba.njit, jax.jit, lambda _: subfloor.compile(DIVIDE).main]:
        assert compile(lambda x, y: x // y)(a, a // 4).tolist() == [3, 4]
