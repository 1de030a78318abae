"""Arrays of other libraries. PyTorch, JAX and Numba are tested where installed."""

import numpy as np
import pytest
import subfloor

from .reference import DIVIDE, DIVISIBLE, assert_same, numpy_divide, sample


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


def to_torch(torch, array):
    return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))


@pytest.mark.parametrize("dtype", DIVISIBLE)
def test_torch_dtypes(rng, torch, dtype):
    a, b = sample(rng, (9, 40), dtype), sample(rng, 9, dtype)
    x, y = to_torch(torch, a), to_torch(torch, b)
    for actual, expected in [
        (subfloor.floor_divide(x.T, y), numpy_divide(a.T, b)),
        (subfloor.floor_divide(x, 7), numpy_divide(a, 7)),
        (subfloor.full(3, 7, x.dtype), np.full(3, 7, dtype)),
        (subfloor.empty(3, x.dtype), np.zeros(3, dtype)),
    ]:
        assert actual.dtype == x.dtype
        bits = actual.contiguous().view(torch.uint8).numpy()
        assert_same(bits.view(dtype), expected)


def test_torch_lazy_bits(torch):
    z = torch.tensor([1 + 7j, 1 - 9j])
    negated = z.conj().imag
    assert negated.is_neg()
    assert subfloor.floor_divide(negated, 2).tolist() == [-4, 4]
    assert subfloor.full(1, z.conj()[0], "complex64").tolist() == [1 - 7j]
    with pytest.raises(TypeError, match="negated"):
        subfloor.floor_divide(negated, 2, out=negated)


def test_torch_out_and_programs(torch):
    a = torch.tensor([-7, 9], dtype=torch.int32)
    version = a._version
    assert subfloor.floor_divide(a, np.int32(2), out=a) is a
    assert a.tolist() == [-4, 4]
    assert a._version > version
    divide = subfloor.compile(DIVIDE).main
    assert torch.equal(divide(a, a - 1), a // (a - 1))
    nothing = torch.empty(0, dtype=torch.int32)
    assert divide(nothing, nothing, out=nothing) is nothing
    assert divide(nothing, nothing).shape == (0,)


@pytest.mark.filterwarnings("ignore")
def test_torch_traces_hold_the_result(torch):
    from torch.fx.experimental.proxy_tensor import make_fx

    def add_sevens(x):
        return x + subfloor.full(4, 7, torch.int64)

    x = torch.arange(4)
    assert make_fx(add_sevens)(x)(x).tolist() == [7, 8, 9, 10]
    if hasattr(torch.jit, "trace"):
        assert torch.jit.trace(add_sevens, x)(x).tolist() == [7, 8, 9, 10]


def test_torch_views_without_memory(torch):
    whole = torch.arange(100.0)
    view = whole[10:]
    subfloor.floor_divide(view, 2)
    whole.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="memory"):
        subfloor.floor_divide(view, 2)


def test_torch_refusals(torch):
    weights = torch.nn.Parameter(torch.ones(3))
    for tensor in [weights, torch.ones(3).to_sparse(), torch.ones(3, device="meta")]:
        with pytest.raises(TypeError):
            subfloor.floor_divide(tensor, 2)
    with pytest.raises(TypeError, match="not supported"):
        subfloor.floor_divide(torch.ones(3, dtype=torch.float8_e5m2), 2)
    with torch.no_grad():
        assert subfloor.floor_divide(weights, -2).tolist() == [-1, -1, -1]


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
