"""Y3: calling a function under `jit`. test_jit_values.py has its arithmetic."""

import gc
import inspect
import math
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import subfloor
from subfloor import _jit

from .reference import assert_same, sample
from .test_environment import under
from .test_libraries import StandardLender


@subfloor.jit
def split(x, n):
    """Two results of one shape."""
    return x // n, x % n + 1


@subfloor.jit
def apart(x, y):
    return x // 3, y % 5, x < 0


def assert_all_same(actual, expected):
    assert type(actual) is tuple
    for pair in zip(actual, expected, strict=True):
        assert_same(*pair)


def check(function, *arguments, **keywords):
    expected = function.__wrapped__(*arguments, **keywords)
    assert_all_same(function(*arguments, **keywords), expected)


# ------------------------------------------------------------------------------------
# Arguments and results
# ------------------------------------------------------------------------------------


def test_it_looks_like_the_function():
    assert (split.__name__, split.__doc__) == ("split", "Two results of one shape.")
    assert list(inspect.signature(split).parameters) == ["x", "n"]
    assert repr(split) == "<subfloor.jit of split>"


def test_one_kernel_serves_every_shape_and_value(rng):
    traced = []
    function = subfloor.jit(lambda x, n: traced.append(x.dtype) or (x // n, x - n))
    x = sample(rng, (6, 4, 70), "int16")
    misses = _jit._load.cache_info().misses
    for array in (x, x.T, x[0, 0], x[::-1, :, ::3], x[:0], x[:1, :1, :1]):
        for n in (7, -100):
            assert_all_same(function(array, n), (array // n, array - n))
    assert traced == [np.int16]
    assert _jit._load.cache_info().misses == misses + 1
    assert function(x.T, 7)[0].flags.f_contiguous
    function(x.astype(np.int8), 7)
    assert traced == [np.int16, np.int8]


def test_kinds_of_argument(rng):
    x = sample(rng, 70, "int32")
    for n in (np.int8(3), np.array(3), True, 2.5, x[::-1], x.astype(">i4"), [[3], [4]]):
        check(split, x, n)
    check(split, np.int32(-7), 2)
    assert_all_same(split([-7, 9], 2), (np.array([-4, 4]), np.array([2, 2])))
    assert_all_same(split(-7, 2), (np.int64(-4), np.int64(2)))


def test_keywords_and_defaults():
    @subfloor.jit
    def function(x, a=2, *, b=3):
        return (x // a + b,)

    x = np.arange(-5, 5)
    for keywords in ({}, {"a": 4}, {"b": 5}, {"b": 5, "a": -3}):
        check(function, x, **keywords)
    assert function(x=x, a=0, on_zero="zero")[0].tolist() == [3] * 10
    with pytest.raises(TypeError, match="unexpected keyword argument 'c'"):
        function(x, c=1)


def test_each_result_has_its_own_shape(rng):
    x = sample(rng, (3, 70), "int32")
    for y in (x + 1, x[0], x[:, :1], x[:2, :5], x[:0], np.int32(9)):
        check(apart, x, y)
        check(apart, y, x)
    check(subfloor.jit(lambda a, b: (a + b, a - 1, b * a)), x[0], x[:, :1])
    with pytest.raises(ValueError, match="do not broadcast"):
        split(x, x[:2])


def test_results_that_need_no_arithmetic():
    x = np.arange(5)
    first, second, number = subfloor.jit(lambda x: (x, x, 7))(x)
    assert first.tolist() == second.tolist() == x.tolist()
    assert not np.shares_memory(first, x) and not np.shares_memory(first, second)
    assert_same(number, np.int64(7))


def test_float64_rounds_once_to_float16():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    ties = (halves + np.append(halves[1:], 65536)) / 2
    x = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    x = np.concatenate([x, -x, [5e-324, 1e300, np.inf, np.nan]])
    with np.errstate(over="ignore", under="ignore"):
        expected = x.astype(np.float16)
    assert_same(subfloor.jit(lambda x: x.astype(np.float16))(x), expected)


def test_arrays_in_the_function_are_constants():
    steps = np.array([2, 3, 5])
    function = subfloor.jit(lambda x: (x // steps, x % [4, 5, 6], steps * x))
    x = np.arange(-6, 6).reshape(4, 3)
    expected = function.__wrapped__(x)
    function(x)
    steps[0] = 9
    assert_all_same(function(x), expected)


def test_more_operands_than_a_kernel_takes():
    arrays = [np.arange(9) * i for i in range(14)]
    check(subfloor.jit(lambda *xs: tuple(x // 3 + xs[0] for x in xs)), *arrays)
    total = subfloor.jit(lambda *xs: sum(xs))
    assert_same(total(*arrays[:13]), sum(arrays[:13]))
    with pytest.raises(TypeError, match=r"depends on 14 arrays.*13 at most"):
        total(*arrays)


def test_a_long_function():
    @subfloor.jit
    def function(x, n):
        for _ in range(sys.getrecursionlimit()):
            x, n = x + x, (n + n) % 11
        return (x + n,)

    check(function, np.arange(9), 3)


# ------------------------------------------------------------------------------------
# out and on_zero
# ------------------------------------------------------------------------------------


def test_out(rng):
    x = sample(rng, 300, "int32")
    expected = split.__wrapped__(x, 7)
    out = np.empty_like(x)
    results = split(x, 7, out=(None, out))
    assert results[1] is out
    assert_all_same(results, expected)
    split(x, 7, out=(x[::-1], out))
    assert_all_same((x[::-1], out), expected)
    with pytest.raises(TypeError, match="must be a tuple"):
        split(x, 7, out=out)
    with pytest.raises(TypeError, match="out is int64"):
        split(x, 7, out=(None, out.astype(np.int64)))


def test_out_for_results_of_two_shapes():
    x = np.arange(-6, 6)
    expected = apart.__wrapped__(x, x[:4])
    read_only = np.broadcast_to(x[:4].copy(), 4)
    for wrong in (np.empty(5, int), np.empty(4), read_only):
        with pytest.raises((TypeError, ValueError), match="out "):
            apart(x, x[:4], out=(x, wrong, None))
        assert x.tolist() == list(range(-6, 6))
    results = apart(x, x[:4], out=(x, None, None))
    assert results[0] is x
    assert_all_same(results, expected)


def test_zero_divisors():
    x, zeros = np.arange(1, 5), np.array([1, 2, 0, 4])
    line = inspect.getsourcelines(split.__wrapped__)[1] + 3
    for n in (zeros, 0):
        with pytest.raises(
            ZeroDivisionError, match=f"test_jit.py:{line}; pass on_zero"
        ):
            split(x, n, out=(x, None))
        assert x.tolist() == [1, 2, 3, 4]
    assert split(x, zeros, on_zero="zero")[0].tolist() == [1, 1, 0, 1]
    assert split(x[:0], 0)[0].shape == (0,)
    with pytest.raises(ZeroDivisionError):
        subfloor.jit(lambda x: x % 0)(x)
    with pytest.raises(ValueError, match="on_zero"):
        split(x, 1, on_zero="ignore")


def test_a_file_name_stays_text():
    name = 'a"b\\c{0}\né.py'
    function = subfloor.jit(eval(compile("lambda x: 1 // x", name, "eval")))
    with pytest.raises(ZeroDivisionError) as caught:
        function(np.zeros(3, int))
    assert f"{name}:1;" in str(caught.value)


# ------------------------------------------------------------------------------------
# What the function may do
# ------------------------------------------------------------------------------------


@pytest.mark.parametrize("dtype", ["int16", "uint8", "float16", "bfloat16"])
def test_our_divisions(rng, dtype):
    @subfloor.jit
    def function(a, b):
        names = ["floor_divide", "ceil_divide", "trunc_divide", "remainder", "fmod"]
        singles = (getattr(subfloor, name)(a, b) for name in names)
        return *singles, *subfloor.divmod(100, b), subfloor.ceil_divide(a, 7)

    check(function, sample(rng, 99, dtype), sample(rng, 99, dtype))


def test_inner_calls():
    @subfloor.jit
    def function(x, y):
        quotient, rest = split(x, n=y, on_zero="zero")
        return quotient + rest, subfloor.fmod(x, y, on_zero="zero"), split(x, 5)[0]

    x = np.arange(-4, 5)
    check(function, x, x[::-1])
    assert function.mlir(x, x).count("subfloor_exec.kernel") == 1
    outer = subfloor.jit(lambda x: split(x, x)[0] + subfloor.floor_divide(x, x))
    assert outer(x, on_zero="zero").tolist() == [2] * 4 + [0] + [2] * 4
    with pytest.raises(ZeroDivisionError):
        outer(x)


def test_isinstance_sees_the_real_types():
    @subfloor.jit
    def function(x, n):
        kinds = (int, float, np.ndarray, np.generic)
        return (x + sum(2**i for i, kind in enumerate(kinds) if isinstance(n, kind)),)

    x = np.arange(3)
    for n in (1, 1.0, x, np.int8(1)):
        check(function, x, n)


def add_in_place(x, n):
    x += 1
    return x


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x, n: x if x > 0 else -x, "branch on a value"),
        (lambda x, n: x + max(n, 1), "branch on a value"),
        (lambda x, n: [x for _ in range(n)], "range"),
        (lambda x, n: x + math.sqrt(n), "conversion"),
        (lambda x, n: np.asarray(x), "asarray"),
        (lambda x, n: np.int32(x), "astype"),
        (lambda x, n: x[1:], "indexing"),
        (lambda x, n: x + len(x), "len"),
        (lambda x, n: round(x), "rounding"),
        (lambda x, n: x.sum(), r"\.sum"),
        (lambda x, n: x + n.bit_length(), r"int\.bit_length"),
        (lambda x, n: x * ([1] * n), "list"),
        (lambda x, n: x + x.shape[0], r"\.shape"),
        (lambda x, n: np.sum(x), "numpy.sum"),
        (lambda x, n: np.sin(x), "numpy.sin"),
        (lambda x, n: x @ x, "numpy.matmul"),
        (lambda x, n: np.add.reduce(x), "numpy.add.reduce"),
        (lambda x, n: np.add(x, 1, where=x > 0), "where="),
        (lambda x, n: np.add(x, 1, out=np.arange(4)), "out="),
        (lambda x, n: np.add(n, 1, out=x * 2), "out="),
        (lambda x, n: x**n, "power"),
        (lambda x, n: (x / 2) ** 3, "power"),
        (lambda x, n: x * n**-1, r"3 \*\* -1"),
        (lambda x, n: x * 1j, "complex"),
        (lambda x, n: x.astype("datetime64[s]"), "datetime64"),
        (lambda x, n: x + np.ma.array([1]), "MaskedArray"),
        (lambda x, n: [x, x], "list"),
        (lambda x, n: None, "NoneType"),
        (add_in_place, "change to an argument"),
    ],
)
def test_refusals_name_their_cause(function, named):
    with pytest.raises(TypeError, match=named):
        subfloor.jit(function)(np.arange(4), 3)


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        (np.ones(2, complex), "complex128"),
        (np.ones(2, "m8[s]"), "timedelta64"),
        (np.ma.array([1, 2], mask=[0, 1]), "MaskedArray"),
        (None, "NoneType"),
        ("text", "str"),
    ],
)
def test_refused_arguments(argument, named):
    with pytest.raises(TypeError, match=named):
        split(argument, 2)


def test_a_value_from_another_trace():
    kept = []
    subfloor.jit(lambda x: kept.append(x) or x)(np.arange(3))
    with pytest.raises(TypeError, match="outside its own call"):
        subfloor.jit(lambda x: x + kept[0])(np.arange(3))


def test_mlir():
    x = np.array([-7, 9], np.int32)
    text = subfloor.jit(lambda x, n: (x // n, x % n, x // 60)).mlir(x, n=2)
    assert text.count("subfloor_exec.divmod") == 2
    assert "arith.constant 60 : i32" in text and "reads [broadcast, scalar]" in text
    results = subfloor.compile(text).main(x, np.int32(2))
    assert_all_same(results, (x // 2, x % 2, x // 60))
    assert "reads [broadcast, divisor]" in split.mlir(x, x)


# ------------------------------------------------------------------------------------
# The surroundings
# ------------------------------------------------------------------------------------


def test_rounding_modes_change_nothing():
    function = subfloor.jit(lambda x, n: (x * 0.1, x * (n / 3), x / n))
    x = np.arange(1, 70, dtype=np.float32)
    expected = function.__wrapped__(x, 0.7)
    with under("down"):
        actual = function(x, 0.7)
    assert_all_same(actual, expected)


def test_first_calls_on_several_threads():
    function = subfloor.jit(lambda x, n: (x // n - 12345,))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: check(function, np.arange(10**5), n), range(1, 9)))


def test_an_unused_function_is_freed():
    function = subfloor.jit(lambda x: x // 3)
    function(x=np.arange(3))
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert reference() is None


def test_pickles():
    for function in (split, subfloor.jit(np.divmod, cpu="host")):
        for _ in range(2):
            check(pickle.loads(pickle.dumps(function)), np.arange(9), 4)


def test_a_function_of_a_script_reaches_another_process():
    sender = """if True:
        import sys, cloudpickle, subfloor
        @subfloor.jit
        def halve(x):
            return x // 2
        sys.stdout.buffer.write(cloudpickle.dumps(halve))"""
    data = subprocess.check_output([sys.executable, "-c", sender])
    assert pickle.loads(data)(np.array([-7, 9])).tolist() == [-4, 4]


# ------------------------------------------------------------------------------------
# Other libraries
# ------------------------------------------------------------------------------------


@pytest.fixture
def x(rng):
    return sample(rng, (6, 8), "int32")


def test_array_api(x):
    for y in (x, x[0]):
        results = apart(StandardLender(x), StandardLender(y))
        assert_all_same(tuple(z.array for z in results), apart.__wrapped__(x, y))
    (lone,) = subfloor.jit(lambda x, flag: (x * (flag + flag),))(
        StandardLender(x), True
    )
    assert_same(lone.array, x * 2)


def test_torch(x):
    torch = pytest.importorskip("torch")
    tensor, out = torch.from_numpy(x), torch.empty(x.shape, dtype=torch.int32)
    for _ in range(2):
        results = split(tensor, 7, out=(out, None))
        assert results[0] is out
        assert_all_same(tuple(y.numpy() for y in results), split.__wrapped__(x, 7))
    with pytest.raises(TypeError, match="gradients"):
        split(torch.ones(3, requires_grad=True), 2)
    with pytest.raises(TypeError, match="vmap"):
        torch.vmap(lambda row: split(row, 2))(tensor)


def test_jax(x):
    jax = pytest.importorskip("jax")
    results = split(jax.device_put(x, jax.devices("cpu")[0]), 7)
    assert all(isinstance(y, jax.Array) for y in results)
    assert_all_same(tuple(map(np.asarray, results)), split.__wrapped__(x, 7))


def test_pandas(x):
    pd = pytest.importorskip("pandas")
    a, b = (
        pd.Series(x[0], list("abcdefgh"), name="a"),
        pd.Series(x[1], list("hgfedcba")),
    )
    for function, arguments in [(split, (a, 7)), (split, (a, b)), (apart, (a, b[:3]))]:
        expected = function.__wrapped__(*arguments)
        for pair in zip(function(*arguments), expected, strict=True):
            pd.testing.assert_series_equal(*pair)
    frame = pd.DataFrame(x, columns=a.index)
    for pair in zip(split(frame, 7), split.__wrapped__(frame, 7), strict=True):
        pd.testing.assert_frame_equal(*pair)
    for unusable in (frame.astype({"a": float}), pd.Series([1, None], dtype="Int64")):
        with pytest.raises(TypeError, match="one NumPy dtype"):
            split(unusable, 7)


@pytest.mark.parametrize("is_lazy", [False, True])
def test_xarray(x, is_lazy):
    xr = pytest.importorskip("xarray")
    a, b = xr.DataArray(x, dims=("i", "j")), xr.DataArray(x[:, 0], dims="i")
    a = a.chunk(3) if is_lazy else a
    for function in (split, apart):
        for pair in zip(function(a, b), function.__wrapped__(a, b), strict=True):
            assert pair[0].chunks == pair[1].chunks
            xr.testing.assert_identical(*pair)


def test_dask(x):
    import dask.array as da

    lazy = da.from_array(x, chunks=3)
    for function, y in [(split, 7), (split, x[0]), (split, lazy), (apart, lazy[0])]:
        results = function(lazy, y)
        assert all(isinstance(z, da.Array) for z in results)
        plain = y.compute() if isinstance(y, da.Array) else y
        assert_all_same(da.compute(*results), function.__wrapped__(x, plain))
    assert not split(lazy, lazy * 0, on_zero="zero")[0].compute().any()
    # Dask tries the function on made-up values, for which this divisor is 0.
    function = subfloor.jit(lambda x: 99 // (x * x - x))
    blocks = da.map_blocks(function, da.arange(2, 9, chunks=3))
    assert_same(blocks.compute(), function.__wrapped__(np.arange(2, 9)))
    with pytest.raises(TypeError, match="pass it as an argument"):
        subfloor.jit(lambda y: y // x[0])(lazy)
    with pytest.raises(TypeError, match="out="):
        split(lazy, 7, out=(x, None))
