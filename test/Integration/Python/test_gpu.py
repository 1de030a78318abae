"""CUDA arrays of each library, on a real GPU. The mock driver cannot show a race."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import subfloor

from .divisions import DIVISIONS, expect
from .reference import DIVIDE, DIVISIBLE, DIVMOD, assert_same, numpy_divide, sample

# Long enough for work on the wrong stream to overtake it.
BUSY_CYCLES = 100_000_000


@pytest.fixture(scope="module", autouse=True)
def gpu(request):
    if "cuda" not in (request.config.getoption("backend") or []):
        pytest.skip("needs a GPU, and --backend=cuda")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def upload(torch, array):
    data = torch.from_numpy(array.view(np.uint8)).cuda()
    return data.view(getattr(torch, array.dtype.name))


def download(torch, tensor):
    if isinstance(tensor, tuple):
        return tuple(download(torch, x) for x in tensor)
    data = tensor.contiguous().view(torch.uint8).cpu().numpy()
    return data.view(str(tensor.dtype).removeprefix("torch."))


@pytest.mark.parametrize("dtype", DIVISIBLE)
def test_torch(rng, torch, dtype):
    a, b = sample(rng, (2, 37, 80), dtype)
    x, y = upload(torch, a), upload(torch, b)
    for actual, expected in [
        (subfloor.floor_divide(x, y), numpy_divide(a, b)),
        (subfloor.floor_divide(x, y[0]), numpy_divide(a, b[0])),
        (subfloor.floor_divide(x, y[:, :1]), numpy_divide(a, b[:, :1])),
        (subfloor.floor_divide(x, y[0, 0]), numpy_divide(a, b[0, 0])),
        (subfloor.floor_divide(x.T[1:], y[:, 3]), numpy_divide(a.T[1:], b[:, 3])),
        (subfloor.floor_divide(x, 7), numpy_divide(a, 7)),
        (subfloor.floor_divide(7, y), numpy_divide(7, b)),
        (subfloor.full(3, 7, x.dtype, "cuda"), np.full(3, 7, dtype)),
        (subfloor.empty(3, x.dtype, "cuda"), np.zeros(3, dtype)),
    ]:
        assert actual.is_cuda
        assert_same(download(torch, actual), expected)


@pytest.mark.parametrize("name", DIVISIONS)
@pytest.mark.parametrize(
    ("left", "right"),
    [*((x, x) for x in DIVISIBLE), ("uint8", "int64"), ("float16", "int32")],
)
def test_each_division(rng, torch, name, left, right):
    divide = getattr(subfloor, name)
    a, b = sample(rng, (80, 37), left), sample(rng, 80, right)
    x, y = upload(torch, a), upload(torch, b)
    assert_same(download(torch, divide(x.T, y)), expect(name, a.T, b))
    assert_same(download(torch, divide(x, 7)), expect(name, a, np.array(7, left)))
    b[3] = 0
    y = upload(torch, b)
    assert_same(download(torch, divide(x.T, y, on_zero="zero")), expect(name, a.T, b))
    if a.dtype.kind in "iu":
        with pytest.raises(ZeroDivisionError):
            divide(x.T, y)


def clock(t, zone):
    t = t + zone
    return t % 86400 // 3600, t % 3600 // 60, np.where(t < 0, abs(t) * 0.1, t % 60)


def split(index, width):
    row, column = divmod(index, width)
    return row.astype(np.int16), np.minimum(column, 100), row > column


@pytest.mark.parametrize("function", [clock, split])
@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_jit(rng, torch, function, dtype):
    jitted = subfloor.jit(function)
    a, b = sample(rng, (37, 80), dtype), sample(rng, 37, dtype)
    x, y = upload(torch, a), upload(torch, b)
    assert_same(download(torch, jitted(x, 7)), function(a, 7))
    assert_same(download(torch, jitted(x, y[:, None])), function(a, b[:, None]))
    outs = jitted(x.T, 1)
    assert_same(download(torch, jitted(x.T, y, out=outs)), function(a.T, b))


def test_jit_in_a_graph(rng, torch):
    jitted = subfloor.jit(split)
    x = torch.ones(1000, dtype=torch.int32, device="cuda")
    with pytest.raises(ZeroDivisionError):
        jitted(x, x - 1)
    jitted(x, 7, on_zero="zero")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = jitted(x, 7, on_zero="zero")
    for a in sample(rng, (2, 1000), "int32"):
        x.copy_(upload(torch, a))
        graph.replay()
        assert_same(download(torch, results), split(a, 7))


def test_operators_in_the_graphs_of_inductor(rng, torch):
    def function(x, y):
        return subfloor.remainder(x + 1, 7) * 2, subfloor.floor_divide(x, y) + 1

    compiled = torch.compile(function, fullgraph=True, mode="reduce-overhead")
    # It warms up, records, and then replays.
    for a, b in sample(rng, (4, 2, 1000), "int32"):
        results = compiled(upload(torch, a), upload(torch, b))
        assert_same(download(torch, results), ((a + 1) % 7 * 2, a // b + 1))


def test_torch_after_an_error(torch):
    a = torch.tensor([-7, 9], dtype=torch.int32, device="cuda")
    with pytest.raises(ZeroDivisionError):
        subfloor.floor_divide(a, a - 9, out=a)
    assert subfloor.floor_divide(a, 2, out=a).tolist() == [-4, 4]
    with pytest.raises(ValueError, match="on the host"):
        subfloor.floor_divide(a, a.cpu())


def test_torch_streams(torch):
    source = DIVIDE.replace("%a, %b :", "%a, %b on_zero(zero) :")
    program = subfloor.compile(source, "cuda").main
    for divide in [program, lambda a, b: subfloor.floor_divide(a, b, on_zero="zero")]:
        a = torch.ones(1000, dtype=torch.int32, device="cuda")
        divide(a, a)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(BUSY_CYCLES)
            assert (divide(a * -7, a * 2) + 1).unique().tolist() == [-3]


@pytest.fixture(params=["floor_divide", "compiled"])
def divide(request):
    """Takes float32 vectors and numbers."""
    if request.param == "floor_divide":
        return subfloor.floor_divide
    source = DIVIDE.replace("i32", "f32")
    program = subfloor.compile(source, "cuda").main
    return lambda a, b: program(a, np.float32([b]))


def test_torch_owns_the_quotient(torch, divide):
    """So `record_stream` keeps it from being reused while a stream reads it."""
    a, other = torch.full((1000,), 7.0, device="cuda"), torch.cuda.Stream()
    quotient = divide(a, 2)
    other.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(other):
        torch.cuda._sleep(BUSY_CYCLES)
        late = quotient.clone()
    quotient.record_stream(other)
    del quotient
    divide(a, -1)
    torch.cuda.synchronize()
    assert late.unique().tolist() == [3]


def test_torch_results_can_be_resized(torch, divide):
    for result in [
        divide(torch.full((1000,), 7.0, device="cuda"), 2),
        subfloor.full(1000, 3, torch.float32, "cuda"),
        subfloor.full(1000, 3, torch.float32, "pinned"),
    ]:
        assert result.is_cuda or result.is_pinned()
        assert result.resize_(2000)[:1000].unique().tolist() == [3]


def test_torch_graph(rng, torch, divide):
    x = torch.ones(1000, device="cuda")
    n = torch.ones(1000, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(RuntimeError, match="cannot record a call that can fail"):
            subfloor.floor_divide(n, n)
        results = [
            divide(x, 7),
            subfloor.floor_divide(100, x),
            subfloor.floor_divide(n, -7),
            subfloor.full(1000, 5, torch.int8, "cuda"),
        ]
    for _ in range(2):
        a, b = sample(rng, 1000, "float32"), sample(rng, 1000, "int32")
        x.copy_(upload(torch, a))
        n.copy_(upload(torch, b))
        results[-1].zero_()
        graph.replay()
        expected = [a // 7, 100 // a, b // -7, np.full(1000, 5, np.int8)]
        for actual, wanted in zip(results, expected, strict=True):
            assert_same(download(torch, actual), wanted)


def test_torch_graph_of_other_layouts(rng, torch):
    """Odd rows and a transposed input each take several launches."""
    divmod = subfloor.compile(DIVMOD, "cuda").main
    x = torch.ones((101, 101), dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [*divmod(x, x[:1]), *divmod(x, x.T)]
    for a in sample(rng, (2, 101, 101), "int32"):
        x.copy_(upload(torch, a))
        graph.replay()
        expected = [*np.divmod(a, a[:1]), *np.divmod(a, a.T)]
        for actual, wanted in zip(results, expected, strict=True):
            assert_same(download(torch, actual), wanted)


def test_every_device(torch):
    for ordinal in range(torch.cuda.device_count()):
        x = torch.tensor([-7, 9], device=f"cuda:{ordinal}")
        assert subfloor.floor_divide(x, 2).tolist() == [-4, 4]


def test_module_is_unloaded_after_its_kernels(torch):
    x = torch.full((1000,), 7.0, device="cuda")
    source = DIVIDE.replace("i32", "f32").replace("subfloor.floordiv", "arith.{}")
    source = source.replace(", tensor<?xf32> -> tensor<?xf32>", "")
    results = []
    for op in ["addf", "mulf", "subf"]:
        program = subfloor.compile(source.replace("{}", op), "cuda").main
        torch.cuda._sleep(BUSY_CYCLES)
        results.append(program(x, x))
        del program
    assert [result.unique().item() for result in results] == [14, 49, 0]


def test_errors_stay_with_their_thread(torch):
    def fails(divisor):
        with torch.cuda.stream(torch.cuda.Stream()):
            b = torch.full((5000,), divisor, device="cuda")
            try:
                subfloor.floor_divide(b, b)
            except ZeroDivisionError:
                return True
        return False

    divisors = [0, 1, 2] * 200
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fails, divisors)) == [b == 0 for b in divisors]


def test_cupy(rng):
    cupy = pytest.importorskip("cupy")
    a, b = sample(rng, (2, 37, 80), "int16")
    with cupy.cuda.Stream(non_blocking=True):
        x, y = cupy.asarray(a), cupy.asarray(b)
        assert_same(subfloor.floor_divide(x, y).get(), numpy_divide(a, b))
        quotient = subfloor.floor_divide(x[::-1].T, y[:, 0])
        assert_same(quotient.get(), numpy_divide(a[::-1].T, b[:, 0]))
        assert_same(tuple(z.get() for z in subfloor.divmod(x, y)), np.divmod(a, b))
        assert_same(tuple(z.get() for z in subfloor.jit(split)(x, y)), split(a, b))
        assert subfloor.floor_divide(x, -7, out=x) is x
        assert_same(x.get(), a // -7)


def test_jax(rng):
    jax = pytest.importorskip("jax")
    a, b = sample(rng, (2, 37, 80), "float32")
    x, y = jax.device_put((a, b), jax.devices("cuda")[0])
    quotient = subfloor.floor_divide(x * 2, y)
    assert quotient.device == x.device
    assert_same(np.asarray(-quotient), -numpy_divide(a * 2, b))
