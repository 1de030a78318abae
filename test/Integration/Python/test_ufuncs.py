"""What the divisions have from NumPy's ufuncs, and the libraries that build on that."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import subfloor

from .divisions import DIVISIONS, expect
from .reference import assert_same, sample

NUMPYS = ["floor_divide", "remainder", "divmod", "fmod"]
NAT = np.iinfo(np.int64).min


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


@pytest.mark.parametrize("name", DIVISIONS)
@pytest.mark.parametrize("dtype", ["int32", "bfloat16"])
def test_where_skips_zeros(rng, name, dtype):
    divide = getattr(subfloor, name)
    a, b = sample(rng, 500, dtype), sample(rng, 500, dtype)
    b[[3, 5, 200]] = 0
    outs = tuple(np.ones_like(a) for _ in range(divide.nout))
    divide(a, b, out=outs, where=b != 0)
    expected = np.reshape(expect(name, a, b), (divide.nout, -1))
    assert_same(np.array(outs), np.where(b != 0, expected, np.ones_like(expected)))


@pytest.mark.parametrize("size", [5, 20_000])
def test_casts(rng, size):
    a, b = sample(rng, size, "int16"), sample(rng, size, "int16")
    for options in [{"dtype": "f4"}, {"signature": "ii->i"}, {"order": "F"}]:
        assert_same(subfloor.remainder(a, b, **options), np.remainder(a, b, **options))
    wide = np.empty((2, size), np.int64)
    assert subfloor.remainder(a, b, out=wide) is wide
    assert (wide == a % b).all()
    b[-1] = 0
    with pytest.raises(ZeroDivisionError, match='on_zero="zero"'):
        subfloor.remainder(a, b, dtype="i4")
    lenient = subfloor.remainder(a, b, dtype="i4", on_zero="zero")
    assert_same(lenient, expect("remainder", a.astype("i4"), b))


@pytest.mark.parametrize(
    "other", [2, 2.5, np.int8(2), np.float16(2), np.int64(2)], ids=repr
)
def test_bfloat16_promotes_as_in_a_plain_call(other):
    a = np.array([-7, 9], "bfloat16")
    for operands in [(a, other), (other, a)]:
        assert_same(subfloor.fmod(*operands, order="C"), subfloor.fmod(*operands))
        assert_same(subfloor.divmod(*operands, order="C"), subfloor.divmod(*operands))
        assert subfloor.fmod(*operands, dtype="f8").dtype == np.float64


def test_buffers_by_position():
    outs = np.zeros(2, int), np.zeros(2, int)
    subfloor.divmod([-7, 7], 2, *outs)
    assert_same(outs, np.divmod([-7, 7], 2))


@pytest.mark.parametrize("dtype", ["longdouble", "object"])
def test_dtypes_that_only_numpy_has(dtype):
    a = np.array([-7, 9], dtype)
    assert subfloor.remainder(a, 2).dtype == a.dtype
    assert subfloor.floor_divide(a, 2).tolist() == [-4, 4]
    with pytest.raises(TypeError, match="ceil_divide"):
        subfloor.ceil_divide(a, 2)


@pytest.mark.parametrize("name", ["floor_divide", "remainder", "fmod"])
def test_methods(rng, name):
    ours, numpys = getattr(subfloor, name), getattr(np, name)
    a = rng.integers(1, 4, (50, 60)) * rng.choice([-1, 1], (50, 60))
    a[0], a[:, 0] = 2**62 - 1, 2**61 - 1
    for axis in (0, 1):
        assert_same(ours.reduce(a, axis), numpys.reduce(a, axis))
        assert_same(ours.accumulate(a, axis), numpys.accumulate(a, axis))
        assert_same(ours.reduceat(a, [0, 9], axis), numpys.reduceat(a, [0, 9], axis))
    assert_same(ours.outer(a[1], a[2:4]), numpys.outer(a[1], a[2:4]))
    assert_same(ours.outer([7, 8], 3), numpys.outer([7, 8], 3))
    expected = a.copy()
    numpys.at(expected, [0, 0, 3], 7)
    ours.at(a, [0, 0, 3], 7)
    assert_same(a, expected)
    assert (ours.nin, ours.nout, ours.types) == (2, 1, numpys.types)


def test_methods_that_numpy_lacks():
    steps = [-1000, 3, 7, -2]
    assert subfloor.ceil_divide.accumulate(steps).tolist() == [-1000, -333, -47, 24]
    assert subfloor.trunc_divide.reduce(steps) == 23


@pytest.mark.parametrize("name", ["floor_divide", "ceil_divide"])
def test_zero_in_a_method(name):
    divide, a = getattr(subfloor, name), np.array([8, 2, 0, 2])
    for call in [
        lambda **options: divide.reduce(a, **options),
        lambda **options: divide.accumulate(a, **options)[-1],
        lambda **options: divide.outer(a, a, **options)[0, 2],
    ]:
        with pytest.raises(ZeroDivisionError):
            call()
        assert call(on_zero="zero") == 0
    with pytest.raises(ZeroDivisionError):
        divide.at(a, [0], 0)


@pytest.mark.parametrize(
    ("name", "divisor"),
    [
        ("floor_divide", "m8[ms]"),
        ("floor_divide", "int64"),
        ("remainder", "m8[s]"),
        ("divmod", "m8[s]"),
    ],
)
def test_timedeltas(rng, name, divisor):
    a, b = sample(rng, 300, "int64") >> 12, sample(rng, 300, "int16").astype(np.int64)
    a[::7], b[::5], b[::11] = NAT, NAT, 0
    a, b = a.view("m8[s]"), b.view(divisor)
    ours, numpys = getattr(subfloor, name), getattr(np, name)
    with np.errstate(all="ignore"):
        for right in [b, b[0], b[1], b[5]]:
            assert_same(ours(a, right, on_zero="zero"), numpys(a, right))
        assert_same(ours(a[::77], b[::77]), numpys(a[::77], b[::77]))
        with pytest.raises(ZeroDivisionError):
            ours(a, b)


def test_other_roundings_of_timedeltas():
    a, two = np.array([-7, 7, "NaT"], "m8[s]"), np.timedelta64(2, "s")
    with pytest.warns(RuntimeWarning, match="invalid value"):
        assert_same(subfloor.ceil_divide(a, two), np.array([-3, 4, 0]))
    assert_same(subfloor.trunc_divide(a[:2], two), np.array([-3, 3]))
    assert_same(subfloor.ceil_divide(a, 2), np.array([-3, 4, "NaT"], "m8[s]"))


def test_subclass():
    class Tagged(np.ndarray):
        pass

    a = np.array([-7, 9]).view(Tagged)
    assert_same(subfloor.divmod(a, 2), np.divmod(a, 2))


@pytest.mark.parametrize("name", NUMPYS)
def test_zeros_under_a_mask(name):
    ours, numpys = getattr(subfloor, name), getattr(np, name)
    a = np.ma.masked_array([-7, 8, 9, 10], [0, 1, 0, 0])
    b = np.ma.masked_array([2, 0, 0, 3], [0, 0, 1, 0])
    with np.errstate(all="ignore"):
        assert repr(ours(a, b)) == repr(numpys(a, b))
        assert repr(ours.outer(a, b[2:])) == repr(numpys.outer(a, b[2:]))
        assert repr(ours(a, b.data, on_zero="zero")) == repr(numpys(a, b.data))
        assert repr(ours(a * 1.0, b.data)) == repr(numpys(a * 1.0, b.data))
    for operands in [(a, b.data), (a.data, b), (a, 0)]:
        with pytest.raises(ZeroDivisionError):
            ours(*operands)


class Metres:
    """Like libraries of units, this knows only the ufuncs of NumPy's."""

    def __init__(self, values):
        self.values = np.asarray(values)
        self.dtype = self.values.dtype

    def __array_ufunc__(self, ufunc, method, a, b):
        if ufunc not in (np.floor_divide, np.remainder):
            return NotImplemented
        return Metres(ufunc(a.values, b))


def test_library_that_knows_only_numpys_ufuncs():
    a = Metres([-7, 9])
    assert [x.values.tolist() for x in subfloor.divmod(a, 2)] == [[-4, 4], [1, 1]]
    assert subfloor.remainder(a, 0, on_zero="zero").values.tolist() == [0, 0]
    with pytest.raises(ZeroDivisionError):
        subfloor.remainder(a, 0)
    with pytest.raises(TypeError, match="NotImplemented"):
        subfloor.ceil_divide(a, 2)


@pytest.mark.parametrize("dtype", ["int64", "Int64", "int64[pyarrow]"])
def test_series(pd, dtype):
    a = pd.Series([-7, 2**60 + 1, 9], [*"xyz"], dtype, "a")
    b = pd.Series([4, 2, 0], [*"xyz"], dtype, "a")
    with pytest.raises(ZeroDivisionError):
        subfloor.remainder(a, b)
    assert subfloor.remainder(a, b, on_zero="zero").tolist() == [1, 1, 0]
    expected = [[-2, 2**59], [1, 1]]
    if dtype == "int64":
        a, b = a[:2], b[:2]
    else:
        b, expected = b.mask(b == 0), [[*values, None] for values in expected]
    for actual, values in zip(subfloor.divmod(a, b[::-1]), expected, strict=True):
        pd.testing.assert_series_equal(actual, pd.Series(values, a.index, dtype, "a"))


def test_frames(pd):
    same = pd.DataFrame({"x": [-7, 2**60 + 1], "y": [5, 6]}, [3, 4])
    mixed = same.assign(y=[0.5, 6], z=pd.array([None, 7], "Int8"))
    for frame in (same, mixed):
        row = np.arange(2, 2 + frame.shape[1])
        for b in [4, frame[::-1], row, pd.Series(row, frame.columns)[::-1]]:
            pd.testing.assert_frame_equal(subfloor.remainder(frame, b), frame % b)
        pd.testing.assert_frame_equal(subfloor.divmod(9, frame)[0], 9 // frame)


def test_times_of_pandas(pd):
    a, hour = pd.Series(pd.to_timedelta(["-90min", None])), pd.Timedelta(hours=1)
    pd.testing.assert_series_equal(subfloor.remainder(a, hour), a % hour)
    pd.testing.assert_series_equal(subfloor.divmod(a, hour)[0], a // hour)
    frame, length = a.to_frame(), hour.to_pytimedelta()
    pd.testing.assert_frame_equal(subfloor.floor_divide(frame, length), frame // length)
    index = pd.Index([-7, 9])
    pd.testing.assert_index_equal(subfloor.floor_divide(index, 2), index // 2)


def test_arrow_arrays():
    pa = pytest.importorskip("pyarrow")
    assert subfloor.floor_divide(pa.array([-7, 9]), 2).numpy().tolist() == [-4, 4]
    for a in [pa.array([1, None]), pa.chunked_array([[1], [None]])]:
        with pytest.raises(TypeError, match="ArrowExtensionArray"):
            subfloor.floor_divide(a, 2)


def test_xarray(da):
    xr = pytest.importorskip("xarray")
    a = xr.DataArray([[-7, 9], [5, 6]], {"x": [1, 2]}, ("x", "y"))
    b = xr.DataArray([2, 4], {"x": [2, 1]}, "x")
    for left, right in [(a, b), (a.chunk(), b.chunk()), (a.to_dataset(name="a"), b)]:
        quotient, remainder = subfloor.divmod(left, right)
        xr.testing.assert_identical(quotient, left // right)
        xr.testing.assert_identical(remainder, left % right)


@pytest.mark.parametrize("name", DIVISIONS)
def test_dask(rng, da, name):
    divide = getattr(subfloor, name)
    a, b = sample(rng, 100, "int32"), sample(rng, 100, "int32")
    lazy = divide(da.from_array(a, 50), da.from_array(b, 50))
    results = lazy if name == "divmod" else [lazy]
    assert all(isinstance(x, da.Array) and x.dtype == a.dtype for x in results)
    assert (np.array(da.compute(*results)) == expect(name, a, b)).all()


def test_only_zeros_that_are_data_stop_dask(da):
    a, b = da.from_array([7, 8], 1), da.from_array([2, 0], 1)
    times = a.astype("m8[s]"), b.astype("m8[s]")
    for lazy in [
        subfloor.remainder(a, b),
        subfloor.remainder(*times),
        da.map_blocks(lambda x, y: subfloor.remainder(x, y), a, b),
    ]:
        assert lazy[:1].astype(int).compute() == 1
        with pytest.raises(ZeroDivisionError):
            lazy.compute()
    assert subfloor.remainder(a, b, on_zero="zero").compute().tolist() == [1, 0]
    assert subfloor.fmod.outer(a, a).compute().tolist() == [[0, 7], [1, 0]]
    masked = da.ma.masked_equal(b, 0)
    assert subfloor.remainder(a, masked).compute().tolist() == [1, None]


def test_dask_frames(pd):
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_pandas(pd.DataFrame({"a": [-7, 9], "b": [2, 4]}), 2)
    assert subfloor.floor_divide(frame.a, frame.b).compute().tolist() == [-4, 2]


def test_dask_cluster(da):
    distributed = pytest.importorskip("distributed")
    a, b = da.from_array([7, 8, -9], 2), da.from_array([2, 0, 2], 2)
    with distributed.Client(n_workers=1, dashboard_address="127.0.0.1:0"):
        lazy = subfloor.divmod(a, b, on_zero="zero")
        assert [x.tolist() for x in da.compute(*lazy)] == [[3, 0, -5], [1, 0, 1]]
        with pytest.raises(ZeroDivisionError):
            subfloor.ceil_divide(a, b).compute()


def test_ufunc_pickles():
    class Spy:
        def __array_ufunc__(self, ufunc, *_):
            return ufunc

    ufunc = subfloor.fmod(Spy(), 1, on_zero="zero")
    assert isinstance(ufunc, np.ufunc)
    assert pickle.loads(pickle.dumps(ufunc)) is ufunc


def test_ml_dtypes_is_imported_only_for_bfloat16():
    program = """if True:
        import sys, subfloor
        subfloor.remainder(subfloor.full(99, 7.0), 2, dtype="f4")
        assert "ml_dtypes" not in sys.modules
        ones = subfloor.full(2, 1, "bfloat16")
        assert subfloor.remainder(ones, 2, dtype=ones.dtype).dtype.name == "bfloat16"
        assert subfloor.fmod.reduce(ones).dtype.name == "bfloat16"
    """
    subprocess.run([sys.executable, "-c", program], check=True)
