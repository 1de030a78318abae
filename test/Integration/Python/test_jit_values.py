"""Y3: a function under `jit` gives what it gives when NumPy runs it."""

import itertools
import platform

import numpy as np
import pytest
import subfloor

from ..conftest import LEVELS_HERE
from .reference import BFLOAT16, DIVISIBLE, FLOATS, INTEGERS, assert_same, sample

DTYPES = ["bool", *DIVISIBLE]
BINARY = [
    *(f"{{}} {x} {{}}" for x in (*"+-*/%&|^<>", "//", "<<", ">>")),
    *(f"{{}} {x}= {{}}" for x in "=!<>"),
    *(f"np.logical_{x}({{}}, {{}})" for x in ("and", "or", "xor")),
    "divmod({}, {})[0]",
    "np.divmod({}, {})[1]",
    "np.fmod({}, {})",
]
# Which of 0.0 and -0.0 NumPy takes depends on the machine. Ours is x86's.
if platform.machine() == "x86_64":
    BINARY += ["np.minimum({}, {})", "np.maximum({}, {})"]
UNARY = ["-{}", "+{}", "~{}", "abs({})", "np.logical_not({})"]
NUMBERS = [0, 1, -1, 2, 3, -7, 12, 60, 127, 255, 300, 3600, 86400, 2**31, 2**63, 2**70]
NUMBERS += [True, False, 0.1, -0.0, 2.5, -1e3]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def get_edges(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in FLOATS:
        edges = [0, 6e-8, 1e-40, 0.1, 0.9, 1, 3, 255.5, 2049, 65504, 1e30, np.inf]
        return np.array([*edges, *np.negative(edges), np.nan]).astype(dtype)
    limits = np.iinfo(dtype)
    edges = [0, 1, 2, 7, limits.bits - 1, limits.bits, limits.bits + 1, limits.max]
    return np.array([*edges, *np.invert(np.array(edges, dtype))], dtype)


def make_array(rng, shape, dtype):
    if dtype == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    edges = np.asarray(rng.choice(get_edges(dtype), shape))
    return np.where(rng.random(shape) < 0.3, edges, sample(rng, shape, dtype))


def check(function, *arguments, jitted=None):
    expected = function(*arguments)
    actual = (jitted or subfloor.jit(function))(*arguments, on_zero="zero")
    assert type(actual) is tuple and len(actual) == len(expected)
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        print("result", index)
        assert_same(ours, np.asarray(theirs)[()])


def is_defined(form, *operands):
    """Whether NumPy has this operation. If not, `jit` must refuse it likewise."""
    function = eval("lambda a, b: " + form.format("a", "b"))
    try:
        result = function(*operands)
    except TypeError:
        with pytest.raises(TypeError):
            subfloor.jit(function).mlir(*operands)
        return False
    # The divisions of ml_dtypes are not NumPy's. Ours are tested with the others.
    return result.dtype != BFLOAT16 or not any(x in form for x in ("//", "%", "mod"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_operation_on_edge_values(dtype):
    a, b = np.meshgrid(*[get_edges(dtype)] * 2)
    forms = [x.format("a", "b") for x in BINARY + UNARY if is_defined(x, a, b)]
    check(eval(f"lambda a, b: ({', '.join(forms)})"), a, b)


@pytest.mark.parametrize("dtype", DTYPES)
def test_astype(rng, dtype):
    x = make_array(rng, 500, dtype)
    # Each of these lies just above a tie, which rounding twice would go down from.
    ties = [2**8 + 1 + 2**-30, 2**11 + 1 + 2**-30, 2**60 + 2**52 + 1, 2**60 + 2**36 + 1]
    if x.itemsize == 8:
        x[:4] = np.array(ties, object).astype(dtype)
    targets = [*FLOATS, "bool"] if dtype in FLOATS else DTYPES
    check(lambda x: tuple(x.astype(target) for target in targets), x)
    if dtype in FLOATS:
        x = x[(x > -1) & (x < 128)]
        check(lambda x: tuple(np.astype(x, target) for target in INTEGERS), x)


@pytest.mark.parametrize(
    ("source", "target", "fitting", "others"),
    [
        ("float16", "uint8", [-0.9, 255.5], [-1, 256, np.nan]),
        ("float32", "int16", [-32768.9, 32767.9], [-32769, 32768]),
        ("float32", "int32", [-(2**31), 2**31 - 128], [-(2**31) - 256, 2**31]),
        ("float64", "int32", [-(2**31) - 0.9, 2**31 - 0.1], [-(2**31) - 1, np.inf]),
        ("float64", "uint32", [-0.9, 2**32 - 0.1], [2**32]),
        ("float64", "int64", [-(2**63), 2**63 - 1024], [-(2**63) - 2048, 2**63]),
        ("float64", "uint64", [2**64 - 2048], [2**64, -np.inf]),
    ],
)
def test_floats_at_the_limits_of_an_integer(source, target, fitting, others):
    convert = subfloor.jit(lambda x: x.astype(target))
    expected = np.array([int(x) for x in fitting], target)
    assert_same(convert(np.array(fitting, source)), expected)
    for value in others:
        with pytest.raises(OverflowError, match=r"astype at test_jit_values.py:\d+"):
            convert(np.array([0, value], source))


@pytest.mark.parametrize("signed", ["int8", "int64"])
def test_comparisons_of_mixed_signs(signed):
    a, b = np.meshgrid(get_edges(signed), get_edges("uint64"))
    check(lambda a, b: (a < b, a <= b, a == b, a != b, b < a, b <= a, b > a), a, b)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64"])
def test_comparisons_with_any_int(dtype):
    def compare(x, n):
        return x < n, x <= n, x == n, x != n, np.less(n, x), np.greater(n, 2**64)

    x, limits, jitted = get_edges(dtype), np.iinfo(dtype), subfloor.jit(compare)
    for n in (-(2**70), limits.min - 1, limits.min, 7, limits.max, limits.max + 1):
        check(compare, x, n, jitted=jitted)
    check(lambda x: compare(x, limits.max + 1) + compare(x, limits.min - 1), x)


def test_ints_that_do_not_fit():
    x = np.arange(3, dtype=np.uint8)
    for n in (256, -1, 2**70):
        with pytest.raises(OverflowError):
            subfloor.jit(lambda x, n=n: x + n)(x)
        with pytest.raises(OverflowError):
            subfloor.jit(lambda x, n: x // n)(x, n)
    check(lambda x, n: (x / n, x / 300), x, 2**70)


def test_numbers_keep_the_arithmetic_of_python():
    def function(x, n, flag, scale):
        quotient, rest = divmod(n * n * n, 10**25 + 7)
        n += 1
        return (
            x + rest % 100,
            x % (2**flag + flag + flag),
            x * (scale / 3),
            np.where(n > quotient, x, -n % 5),
            np.minimum(n, 3),
            np.float32(2) * n,
        )

    x, jitted = np.arange(-9, 9, dtype=np.int8), subfloor.jit(function)
    for numbers in [(10**12, True, 0.1), (-5, False, 1e300)]:
        check(function, x, *numbers, jitted=jitted)


def test_powers(rng):
    x, y = sample(rng, 50, "int16"), sample(rng, 50, "float16")
    check(lambda x, y: (x**0, x**1, x**2, x**13, y**2), x, y)


def test_operators_in_place(rng):
    def function(x, y, scalar):
        total = alias = x // 2
        total += y
        scalar = scalar * 2
        scalar += y
        return total, alias, scalar

    check(function, sample(rng, 9, "int8"), sample(rng, 9, "int32"), np.int8(3))


def make_program(rng):
    """Returns the text of a function and arguments on which NumPy can run it."""

    def choose(options):
        return options[rng.integers(len(options))]

    dtypes = [choose(INTEGERS * 2 + DTYPES) for _ in range(2)]
    shapes = [(3, 70)] * 4 + [(70,), (3, 1), ()]
    values = {
        f"a{i}": make_array(rng, choose(shapes), choose(dtypes)) for i in range(3)
    }
    values["n"] = choose(NUMBERS)
    arguments, lines = dict(values), []
    while len(lines) < 14:
        names = list(values)
        recent = choose([x for x in names if x != "n"][-4:])
        other = choose([choose(names), f"({choose(NUMBERS)})"])
        operands = choose([(recent, other), (recent, other), (other, recent)])
        text = choose(
            [
                *[choose(BINARY).format(*operands)] * 4,
                *[choose(["{} // {}", "{} % {}"]).format(*operands)] * 2,
                choose(UNARY).format(recent),
                "np.where({}, {}, {})".format(choose(names), *operands),
                f"{recent}.astype({choose(dtypes * 4 + DTYPES)!r})",
            ]
        )
        try:
            with np.errstate(invalid="raise" if "astype" in text else "ignore"):
                value = eval(text, {"np": np, **values})
        except (TypeError, OverflowError, FloatingPointError):
            continue
        is_cast_to_int = "astype" in text and value.dtype.kind in "iu"
        is_checked = is_cast_to_int and values[recent].dtype.name in FLOATS
        if is_checked and (value != np.trunc(values[recent].astype(float))).any():
            continue
        if value.dtype == BFLOAT16 and any(x in text for x in ("//", "%", "mod")):
            continue
        values[f"v{len(lines)}"] = value
        lines.append(f"v{len(lines)} = {text}")
    results = ", ".join(f"v{i}" for i in (2, 5, 7, 9, 11, 12, 13))
    header = f"def function({', '.join(arguments)}):"
    return "\n    ".join([header, *lines, f"return {results}"]), arguments.values()


def test_random_programs(rng, request):
    cpus = itertools.cycle([None, *LEVELS_HERE])
    for _ in range(request.config.getoption("programs")):
        text, arguments = make_program(rng)
        names, cpu = {"np": np}, next(cpus)
        exec(text, names)
        jitted = subfloor.jit(names["function"], cpu=cpu)
        try:
            check(names["function"], *arguments, jitted=jitted)
        except Exception as error:
            types = [getattr(x, "dtype", x) for x in arguments]
            raise AssertionError(f"on {cpu}, with {types}:\n{text}") from error
