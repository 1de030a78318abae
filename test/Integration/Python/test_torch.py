"""PyTorch's tensors on the host, where PyTorch is installed."""

import gc
import signal
import subprocess
import sys
import weakref

import numpy as np
import pytest
import subfloor

from .reference import DIVIDE, DIVISIBLE, assert_same, numpy_divide, sample

# Divides `a` by 2, `n` times.
HALVE = """
func.func @main(%a: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = subfloor.fill_constant value(2) : tensor<f32>
  %r = scf.for %i = %zero to %n step %one iter_args(%x = %a) -> tensor<?xf32> {
    %q = subfloor.floordiv %x, %two : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
    scf.yield %q : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def halve():
    return subfloor.compile(HALVE).main


@pytest.fixture(params=["direct", "with a list", "compiled"])
def halve_once(request, halve):
    """Each way in which a tensor reaches the extension."""
    return {
        "direct": lambda x, out=None: subfloor.floor_divide(x, 2, out),
        "with a list": lambda x, out=None: subfloor.floor_divide(
            x, [np.float32(2)], out
        ),
        "compiled": lambda x, out=None: halve(x, np.array(1), out=out),
    }[request.param]


@pytest.fixture
def halve_unseen(halve):
    """A compiled function is no operator, so PyTorch does not see its calls."""
    return lambda x, out=None: halve(x, np.array(1), out=out)


def to_torch(torch, array):
    return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))


@pytest.mark.parametrize("dtype", DIVISIBLE)
def test_dtypes(rng, torch, dtype):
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


def test_lazy_bits(torch):
    z = torch.tensor([1 + 7j, 1 - 9j])
    negated = z.conj().imag
    assert negated.is_neg()
    assert subfloor.floor_divide(negated, 2).tolist() == [-4, 4]
    assert subfloor.full(1, z.conj()[0], "complex64").tolist() == [1 - 7j]
    with pytest.raises(TypeError, match="negated"):
        subfloor.floor_divide(negated, 2, out=negated)


def test_out_and_programs(torch):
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


def test_views_without_memory(torch):
    whole = torch.arange(100.0)
    view = whole[10:]
    subfloor.floor_divide(view, 2)
    whole.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="memory"):
        subfloor.floor_divide(view, 2)


def test_refusals(torch, halve_unseen):
    weights = torch.nn.Parameter(torch.ones(3))
    for tensor, message in [
        (weights, "no gradients"),
        (torch.ones(3, device="meta"), "memory of its own"),
        (torch.ones(3).as_subclass(type("Unit", (torch.Tensor,), {})), "not a plain"),
    ]:
        with pytest.raises(TypeError, match=message):
            halve_unseen(tensor)
    with pytest.raises(TypeError, match="dense"):
        subfloor.floor_divide(torch.ones(3).to_sparse(), 2)
    with pytest.raises(TypeError, match="not supported"):
        subfloor.floor_divide(torch.ones(3, dtype=torch.float8_e5m2), 2)
    with torch.no_grad():
        assert subfloor.floor_divide(weights, -2).tolist() == [-1, -1, -1]


def trace(torch, how, function, x):
    from torch.fx.experimental.proxy_tensor import make_fx

    class Module(torch.nn.Module):
        def forward(self, x):
            return function(x)

    if how == "make_fx":
        return make_fx(function)(x)
    if how == "pre_dispatch":
        return make_fx(function, pre_dispatch=True)(x)
    if how == "export":
        return torch.export.export(Module(), (x,), strict=False)
    if how == "jit":
        return torch.jit._trace.trace(function, x)
    if how == "vmap":
        return torch.vmap(function)(x.expand(2, -1))
    if how == "grad":
        return torch.func.grad(lambda x: function(x).sum())(x)
    if how == "jvp":
        return torch.func.jvp(function, (x,), (x,))
    return torch.func.functionalize(function)(x)


every_tracer = pytest.mark.parametrize(
    "how",
    [
        "make_fx",
        "pre_dispatch",
        "export",
        "jit",
        "vmap",
        "grad",
        "jvp",
        "functionalize",
    ],
)


@every_tracer
@pytest.mark.filterwarnings("ignore")
def test_tracers_are_refused(torch, how, halve_unseen):
    x = torch.tensor([-7.0, 9.0])
    with pytest.raises(TypeError, match="cannot run under"):
        trace(torch, how, lambda x: halve_unseen(x), x)
    assert halve_unseen(x).tolist() == [-4, 4]


@every_tracer
@pytest.mark.filterwarnings("ignore")
def test_tracers_are_refused_for_fills(torch, how):
    for function in [
        lambda x: subfloor.full(2, 7, x.dtype).add_(x),
        lambda x: subfloor.empty(2, x.dtype).add_(x),
        lambda x: x + float(subfloor.full((), x[0], "float32")),
    ]:
        with pytest.raises(TypeError, match="cannot run under"):
            trace(torch, how, function, torch.ones(2))


def test_symbolic_tracing_is_refused(torch, halve_once):
    with pytest.raises(TypeError, match="cannot run under"):
        torch.fx.symbolic_trace(lambda x: halve_once(x))


@pytest.mark.filterwarnings("ignore")
def test_torch_compile_runs_the_call_outside_its_graph(torch, halve_unseen):
    compiled = torch.compile(lambda x: halve_unseen(x * 3) + 1, backend="aot_eager")
    for values in ([-7.0, 9.0], [70.0, 81.0]):
        assert compiled(torch.tensor(values)).tolist() == [
            3 * v // 2 + 1 for v in values
        ]


def test_default_device_is_no_tracer(torch, halve_once):
    x = torch.tensor([-7.0, 9.0])
    with torch.device("meta"):
        assert halve_once(x).tolist() == [-4, 4]


@pytest.mark.filterwarnings("ignore")
def test_forward_gradients_are_refused(torch, halve_unseen):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level(), torch.no_grad():
        plain = torch.tensor([-7.0, 9.0])
        dual = forward_ad.make_dual(plain.clone(), torch.ones(2))
        for x, out in [(dual, None), (plain, dual)]:
            with pytest.raises(TypeError, match="no gradients"):
                halve_unseen(x, out)
        assert (
            halve_unseen(plain).tolist()
            == halve_unseen(dual.detach()).tolist()
            == [-4, 4]
        )


def test_rules_on_writing(torch, halve_once):
    x = torch.tensor([-7.0, 9.0])
    with torch.inference_mode():
        frozen = x.clone()
        assert halve_once(frozen, frozen).tolist() == [-4, 4]
    with pytest.raises(RuntimeError, match="inference tensor"):
        halve_once(x, frozen)
    assert halve_once(frozen).tolist() == [-2, 2]

    weights = torch.ones(2, requires_grad=True)
    with pytest.raises((TypeError, RuntimeError), match=r"no gradients|leaf"):
        halve_once(x, weights)
    saved = x.clone()
    loss = (weights * saved).sum()
    halve_once(x, saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()

    lazy = x._lazy_clone()
    assert halve_once(lazy, lazy).tolist() == [-4, 4]
    assert x.tolist() == [-7, 9]
    with pytest.raises(ValueError, match="share memory"):
        halve_once(x, x[:1].expand(2))


@pytest.mark.parametrize("size", [0, 3, 100_000, 9 << 20])
def test_results_are_ordinary(torch, halve, size):
    x = torch.full((size,), -57.0)
    for make, value in [
        (lambda: subfloor.floor_divide(x, 2), -29),
        (lambda: halve(x, 4), -4),
        (lambda: subfloor.full(size, 7, x.dtype), 7),
        (lambda: subfloor.empty(size, x.dtype), 0),
    ]:
        result = make()
        assert result.shape == x.shape and result._base is None
        assert result.untyped_storage().nbytes() == 4 * size
        assert (result.resize_(size + 100)[:size] == value).all()
        with torch.inference_mode():
            assert make().is_inference()


def test_results_that_cannot_be_allocated(torch):
    with pytest.raises(MemoryError):
        subfloor.empty(2**50, torch.int8)
    with pytest.raises(ValueError, match="negative"):
        subfloor.empty(-1, torch.int8)
    with pytest.raises(MemoryError):
        subfloor.floor_divide(torch.ones(1).expand(2**50), 2)


@pytest.mark.parametrize("count", [2**62, np.array(2**62)], ids=["number", "array"])
def test_data_that_is_replaced_during_a_call_stays_alive(torch, halve, count):
    """A signal handler stands for another thread, but is sure to run in the call."""
    data = np.ones(100_000, np.float32)
    x, alive = torch.from_numpy(data), weakref.ref(data)
    del data

    def replace(number, frame):
        x.data = torch.ones(1)
        gc.collect()
        raise InterruptedError(alive() is not None)

    previous = signal.signal(signal.SIGVTALRM, replace)
    try:
        with pytest.raises(InterruptedError, match="True"):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            halve(x, count)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    gc.collect()
    assert alive() is None


def test_without_the_exchange_api(torch):
    """As before PyTorch 2.10. The extension looks for it once in a process."""
    script = f"""if True:
        import torch
        torch.Tensor.__dlpack_c_exchange_api__ = None
        import subfloor
        halve = subfloor.compile({HALVE!r}).main
        for size in (0, 3, 100_000):
            x = torch.full((2 * size + 1,), -57.0)[1::2]
            assert subfloor.floor_divide(x, 2).tolist() == [-29] * size
            assert halve(x, 2).tolist() == [-15] * size
            assert subfloor.floor_divide(x, 8, out=x).tolist() == [-8] * size"""
    subprocess.run([sys.executable, "-c", script], check=True)
