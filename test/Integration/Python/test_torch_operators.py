"""The divisions as PyTorch operators (Y2). With --backend=cuda they run on the GPU."""

import itertools
import math
import subprocess
import sys
import weakref
from functools import partial

import numpy as np
import pytest
import subfloor

from .divisions import DIVISIONS, expect
from .reference import DIVISIBLE, sample

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
every_division = pytest.mark.parametrize("name", DIVISIONS)


def divide_rounding(mode, a, b):
    return torch.div(a, b, rounding_mode=mode)


# PyTorch's own operators, for their derivatives.
PEERS = {
    "floor_divide": partial(divide_rounding, "floor"),
    "trunc_divide": partial(divide_rounding, "trunc"),
    "ceil_divide": lambda a, b: -divide_rounding("floor", -a, b),
    "remainder": torch.remainder,
    "fmod": torch.fmod,
    "divmod": lambda a, b: (divide_rounding("floor", a, b), torch.remainder(a, b)),
}


@pytest.fixture
def device(request):
    return "cuda" if "cuda" in (request.config.getoption("backend") or []) else "cpu"


@pytest.fixture
def tensor(device):
    return partial(torch.tensor, device=device)


def each(results):
    return results if isinstance(results, tuple) else (results,)


def assert_equal(actual, expected):
    torch.testing.assert_close(
        actual, expected, rtol=0, atol=0, equal_nan=True, check_device=False
    )


def assert_numpy(actual, expected):
    assert_equal(each(actual), tuple(map(torch.from_numpy, each(expected))))


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, a, b):
        return self.function(a, b)


def export(function, *arguments, **options):
    return torch.export.export(Module(function), arguments, **options)


def compile(function, *_, backend="aot_eager", **options):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=backend, **options)


# Each takes a function and arguments to trace it with, and gives a function.
TRACERS = {
    "compile": compile,
    "compile, dynamic": partial(compile, dynamic=True),
    "export": lambda *given: export(*given).module(),
    "export, strict": lambda *given: export(*given, strict=True).module(),
    "export, decomposed": lambda *given: export(*given).run_decompositions().module(),
    "make_fx": lambda f, *given: make_fx(f)(*given),
    "make_fx, symbolic": lambda f, *given: make_fx(f, tracing_mode="symbolic")(*given),
    "make_fx, early": lambda f, *given: make_fx(f, pre_dispatch=True)(*given),
    "functionalize": lambda f, *_: torch.func.functionalize(f),
}


def use_everything(a, b):
    out = torch.empty_like(a)
    return (
        subfloor.floor_divide(a, b),
        subfloor.remainder(a, a.shape[1]),
        subfloor.fmod(100, b),
        subfloor.fmod(b, [[3], [-4]]),
        subfloor.ceil_divide(a, 2.5),
        subfloor.trunc_divide(a, b * 0, on_zero="zero"),
        subfloor.remainder(a, np.int64(7)),
        subfloor.divmod(a, b, out=(None, out))[0],
        out,
    )


def expect_everything(a, b):
    return (
        a // b,
        a % a.shape[1],
        np.fmod(100, b),
        np.fmod(b, [[3], [-4]]),
        -(-a // 2.5),
        np.zeros_like(a),
        a % np.int64(7),
        *np.divmod(a, b),
    )


@pytest.mark.parametrize("how", TRACERS)
def test_tracers(rng, tensor, how):
    """The values that are traced are not those that are checked."""
    first, second = [
        (sample(rng, (3, 5), "int32"), sample(rng, 5, "int8")) for _ in range(2)
    ]
    traced = TRACERS[how](use_everything, *map(tensor, first))
    for a, b in (first, second):
        assert_numpy(traced(tensor(a), tensor(b)), expect_everything(a, b))
    with pytest.raises(ZeroDivisionError):
        traced(tensor(a), tensor(b * 0))


@every_division
def test_opcheck(tensor, name):
    operator = getattr(torch.ops.subfloor, name)
    a = tensor([[-7.0, 9.0, 5.5], [3.0, -1.0, 8.0]]).T.requires_grad_()
    b = tensor([2.0, -4.0], dtype=torch.float64, requires_grad=True)
    n = tensor([-7, 0], dtype=torch.int16)
    torch.library.opcheck(operator.default, (a, b))
    torch.library.opcheck(operator.Scalar, (a, 2))
    torch.library.opcheck(operator.Scalar_Tensor, (100, n), {"on_zero": "zero"})


def test_inductor(rng, tensor):
    def function(a, b):
        quotient, remainder = subfloor.divmod(a.T, b)
        return subfloor.fmod(quotient, 5), subfloor.ceil_divide(remainder, -math.inf)

    a, b = sample(rng, (3, 5), "int32"), sample(rng, 3, "int32")
    assert_numpy(
        compile(function, backend="inductor")(tensor(a), tensor(b)),
        (np.fmod(a.T // b, 5), -(-(a.T % b) // -math.inf)),
    )


def test_compiled_code_is_guarded(tensor):
    """Another division or another number must not reuse the last graph."""
    compiled = compile(lambda divide, a, n: divide(a, n))
    a = np.array([-7, 9], np.int16)
    for name, n in itertools.product(["remainder", "fmod"], [2, 4, 5, 2.5]):
        actual = compiled(getattr(subfloor, name), tensor(a), n)
        assert_numpy(actual, getattr(np, name)(a, n))


def test_sizes_that_depend_on_data(tensor):
    def function(a):
        positive = a[a > 0]
        return subfloor.remainder(positive[:, None], a, torch.outer(positive, a))

    compiled = compile(function)
    for values in ([-7, 9, 4], [-7, -9, 4], [-7, -9, -4]):
        a = np.array(values)
        assert_numpy(compiled(tensor(a)), a[a > 0][:, None] % a)


def test_other_calls_run_outside_the_graph(tensor):
    """Dynamo must not compile our own code, with its imitation of NumPy."""
    shift = subfloor.jit(lambda x, n: np.where(x < 0, x % n, x + 0.1))

    def function(a, n):
        unsigned = subfloor.fmod(
            np.array([2**30, 7], np.uint32), [3, 0], on_zero="zero"
        )
        return shift(a + 1, n), subfloor.full(1, np.float16(2), a.dtype), unsigned

    compiled = torch.compile(function, backend="eager")
    for n in (5, 6):
        results = compiled(tensor([-8, 8], dtype=torch.int32), n)
        assert [x.tolist() for x in results] == [[-7 % n, 9.1], [2], [1, 0]]


def test_export_with_dynamic_shapes(rng, tensor):
    a, b = sample(rng, (3, 5), "int32"), sample(rng, 5, "int8")
    rows, columns = torch.export.dims("rows", "columns")
    shapes = [{0: rows, 1: columns}, {0: columns}]
    program = export(use_everything, tensor(a), tensor(b), dynamic_shapes=shapes)
    a, b = sample(rng, (7, 2), "int32"), sample(rng, 2, "int8")
    assert_numpy(program.module()(tensor(a), tensor(b)), expect_everything(a, b))


def test_export_to_a_new_process(tmp_path, tensor, device):
    """Libraries often look for PyTorch before they import it, as the script does."""

    def function(a, b):
        return subfloor.divmod(a, b, on_zero="zero"), subfloor.fmod(a, 2.5)

    path = tmp_path / "program.pt2"
    torch.export.save(export(function, tensor([1, 1]), tensor([1, 1])), path)
    script = f"""if True:
        import sys
        from importlib.util import find_spec
        import subfloor
        assert find_spec("torch") and "torch" not in sys.modules
        import torch
        assert type(torch.__loader__) is type(find_spec("json").loader)
        a, b = torch.tensor([[-7, 9], [2, 0]], device="{device}")
        (q, r), rest = torch.export.load(sys.argv[1]).module()(a, b)
        print(q.tolist(), r.tolist(), rest.tolist())"""
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed == "[-4, 0] [1, 0] [-2.0, 1.5]\n"


def test_pytorch_may_be_imported_first():
    script = (
        "import torch, subfloor; print(torch.ops.subfloor.fmod(torch.tensor(-7), 4))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "tensor(-3)\n"


def test_fake_dtypes_are_the_real_ones():
    tensors = [torch.ones(0, dtype=getattr(torch, x)) for x in ["bool", *DIVISIBLE]]
    for a, b in itertools.product(tensors, [*tensors, True, 2, 2.5]):
        meta = [x.to("meta") if torch.is_tensor(x) else x for x in (a, b)]
        assert subfloor.fmod(*meta).dtype == subfloor.fmod(a, b).dtype
        assert subfloor.fmod(*meta[::-1]).dtype == subfloor.fmod(b, a).dtype


def test_fake_strides_are_the_real_ones(rng, device):
    def make_operand(shape):
        shape = shape[rng.integers(len(shape)) * rng.integers(2) :]
        shape = [1 if rng.random() < 0.2 else int(n) for n in shape]
        strides = rng.choice([0, 1, 2, 5, 30], len(shape)).tolist()
        real = torch.ones(1000, device=device).as_strided(shape, strides)
        return real, torch.empty_strided(shape, strides, device="meta")

    for _ in range(300):
        shape = rng.integers(1, 5, rng.integers(1, 5))
        real, meta = zip(make_operand(shape), make_operand(shape), strict=True)
        for x, y in zip(subfloor.divmod(*real), subfloor.divmod(*meta), strict=True):
            assert (x.shape, x.stride()) == (y.shape, y.stride())


@every_division
@pytest.mark.parametrize("dims", [(0, 0), (1, None), (None, 0), (2, 1)])
def test_vmap(rng, tensor, name, dims):
    """Each extent is the same, so that a batch in the wrong place still broadcasts."""
    a, b = (
        sample(rng, (3,) * (rank + (dim is not None)), "int16")
        for rank, dim in zip((2, 1), dims, strict=True)
    )
    expected = [
        each(
            expect(
                name,
                a if dims[0] is None else a.take(i, dims[0]),
                b if dims[1] is None else b.take(i, dims[1]),
            )
        )
        for i in range(3)
    ]
    actual = torch.vmap(getattr(subfloor, name), dims)(tensor(a), tensor(b))
    assert_numpy(actual, tuple(map(np.stack, zip(*expected, strict=True))))


def test_vmap_nested_and_with_out(rng, tensor):
    a, b = sample(rng, (2, 4, 3, 5), "int32"), sample(rng, (2, 4, 5), "int8")
    actual = torch.vmap(torch.vmap(use_everything))(tensor(a), tensor(b))
    expected = expect_everything(a[1, 2], b[1, 2])
    assert_numpy(tuple(x[1, 2] for x in actual), expected)


def differentiate(how, function, a, b):
    def loss(a, b):
        return sum((x * x).sum() for x in each(function(a, b)))

    if how == "grad":
        return torch.func.grad(loss, (0, 1))(a, b)
    if how == "jvp":
        return torch.func.jvp(function, (a, b), (a + 1, b - 1))
    if how == "hessian":
        return torch.func.hessian(loss, (0, 1))(a, b)
    if how == "dual":
        forward_ad = torch.autograd.forward_ad
        with forward_ad.dual_level():
            results = each(function(a, forward_ad.make_dual(b, b - 1)))
            return [forward_ad.unpack_dual(x).tangent for x in results]
    a, b = a.clone().requires_grad_(), b.clone().requires_grad_()
    return torch.autograd.grad(loss(a, b), (a, b))


@every_division
@pytest.mark.parametrize("how", ["backward", "grad", "jvp", "dual", "hessian"])
def test_derivatives_are_those_of_pytorch(tensor, name, how):
    a, b = tensor([[-7.5], [9.25], [3.0]]), tensor([2.0, -4.0])
    for adapt in [
        lambda f: f,
        lambda f: lambda a, b: f(a, b.double()),
        lambda f: lambda a, b: f(a * b, 4),
    ]:
        actual = differentiate(how, adapt(getattr(subfloor, name)), a, b)
        assert_equal(actual, differentiate(how, adapt(PEERS[name]), a, b))


def test_derivatives_when_compiled(tensor):
    a, b = tensor([[-7.5], [9.25]]), tensor([2.0, -4.0])
    expected = differentiate("backward", PEERS["divmod"], a, b)
    assert_equal(differentiate("backward", compile(subfloor.divmod), a, b), expected)
    for how in ["grad", "jvp"]:
        actual = compile(differentiate)(how, subfloor.fmod, a, b)
        assert_equal(actual, differentiate(how, torch.fmod, a, b))


def test_derivative_by_the_divisor_alone(tensor):
    for a in [-7, tensor(-7), np.float32(-7)]:
        b = tensor([2.0, -4.0], requires_grad=True)
        subfloor.remainder(a, b).sum().backward()
        assert b.grad.tolist() == [4, -1]


def test_autograd_keeps_no_more_than_it_needs(tensor):
    weights = tensor([-7.0, 9.0], requires_grad=True)
    a = weights * 3
    result = subfloor.remainder(a, 4, out=a)
    result.sum().backward()
    assert (result.tolist(), weights.grad.tolist()) == ([3, 3], [3, 3])
    alive = weakref.ref(subfloor.remainder(weights, weights))
    assert alive() is None


def test_subclasses_see_the_operator(tensor):
    seen = []

    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, *arguments):
            seen.append(function)
            return super().__torch_function__(function, *arguments)

    result = subfloor.remainder(tensor([-7, 9]).as_subclass(Logged), 4)
    assert (type(result), result.tolist()) == (Logged, [1, 1])
    assert torch.ops.subfloor.remainder.Scalar in seen


def test_plain_calls_skip_the_dispatcher(monkeypatch, tensor):
    monkeypatch.setattr(subfloor._torch, "divide", None)
    weights = torch.nn.Parameter(tensor([-7.0, 9.0]))
    assert subfloor.remainder(weights.detach(), 4).tolist() == [1, 1]
    with torch.no_grad():
        assert subfloor.remainder(weights, 4).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: subfloor.fmod(x, 2, np.ones(2, "f4")), TypeError, "be a tensor"),
        (lambda x: subfloor.fmod(x, 2, x.double()), TypeError, "out is"),
        (lambda x: subfloor.fmod(x, 2, x.repeat(2, 1)), ValueError, "shape"),
        (lambda x: subfloor.fmod(x, np.ma.ones(2)), TypeError, "MaskedArray"),
        (lambda x: subfloor.fmod([[x]], 2), TypeError, "stack them"),
        (lambda x: subfloor.fmod.outer(x, x), TypeError, "would not see"),
        (lambda x: subfloor.fmod.reduce(x), TypeError, "would not see"),
        (lambda x: subfloor.fmod([1, 2], 2, where=x > 0), TypeError, "would not see"),
        (lambda x: subfloor.fmod(x, 2, on_zero="nan"), ValueError, "on_zero"),
        (lambda x: subfloor.fmod(x.cfloat(), 2), TypeError, "complex"),
        (lambda x: subfloor.fmod(x.char(), 300), OverflowError, "300"),
    ],
)
def test_refusals_under_a_tracer(tensor, call, error, message):
    with pytest.raises(error, match=message):
        make_fx(call)(tensor([-7.0, 9.0]))
