"""The right answers. Nothing here uses Subfloor."""

import math
from dataclasses import dataclass
from fractions import Fraction

import ml_dtypes
import numpy as np

BOOL = np.dtype(bool)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype(each) for each in ("f2", ml_dtypes.bfloat16, "f4", "f8")]
COMPLEXES = [np.dtype("c8"), np.dtype("c16")]
DIVISIBLE = INTEGERS + FLOATS
# In the order of the C enumeration.
DTYPES = [BOOL, *DIVISIBLE, *COMPLEXES]
ROUNDINGS = ["floor", "trunc", "ceil"]


@dataclass(frozen=True)
class Failure:
    """A run-time error. What a backend cannot tell is None."""

    kind: str | None
    location: str | None = None


def divide_integers(a, b, rounding):
    """D7. Another rounding is one step up from the floor, unless it is exact."""
    # Far quicker than `np.divmod` where the divisor repeats.
    quotient = a // b
    remainder = (a - quotient * b) * (b != 0).astype(b.dtype)
    if rounding == "floor":
        return quotient, remainder
    steps_up = remainder != 0
    if rounding == "trunc":
        steps_up &= (a < 0) != (b < 0)
    return quotient + steps_up, remainder - steps_up * b


def divide_floats(a, b, rounding):
    """D8."""
    if rounding == "floor":
        return np.divmod(a, b)
    if rounding == "ceil":
        return [-x for x in np.divmod(-a, b)]
    return np.copysign(abs(a) // abs(b), a / b), np.fmod(a, b)


def divmod(a, b, rounding="floor", on_zero="error"):
    """A list of the quotient and the remainder, or a Failure."""
    try:
        shape = np.broadcast_shapes(a.shape, b.shape)
    except ValueError:
        return Failure("shape mismatch")
    if a.dtype in INTEGERS and on_zero == "error" and 0 not in shape and not b.all():
        return Failure("division by zero")
    divide = divide_integers if a.dtype in INTEGERS else divide_floats
    wide = np.float32 if a.dtype in FLOATS and a.itemsize == 2 else a.dtype
    with np.errstate(all="ignore"):
        results = divide(a.astype(wide), b.astype(wide), rounding)
        return [np.asarray(x).astype(a.dtype) for x in results]


def floor_divide(a, b, on_zero="error"):
    results = divmod(a, b, "floor", on_zero)
    return results if isinstance(results, Failure) else results[0]


def round_once(value, dtype):
    """The float of `dtype` nearest to a Python number. NumPy may round twice."""
    if value == 0 or (isinstance(value, float) and not math.isfinite(value)):
        return float(value)
    info = ml_dtypes.finfo(dtype)
    exact = abs(Fraction(value))
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    spacing = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    nearest = round(exact / spacing) * spacing
    magnitude = math.inf if nearest > float(info.max) else float(nearest)
    return -magnitude if value < 0 else magnitude


def full(shape, value, dtype):
    """Fills with a Python number, by the rules V1 to V5."""
    misfit = Failure("value does not fit")
    real, imag = value.real, value.imag
    if dtype == BOOL:
        element = value != 0
    elif dtype in COMPLEXES:
        element = complex(round_once(real, dtype), round_once(imag, dtype))
    elif imag != 0:
        return misfit
    elif dtype in FLOATS:
        element = round_once(real, dtype)
    elif np.iinfo(dtype).min - 1 < real < np.iinfo(dtype).max + 1:
        element = int(real)
    else:
        return misfit
    # NumPy 2.5 warns of a NaN.
    with np.errstate(invalid="ignore"):
        return np.full(shape, element, dtype)


def bits(array):
    return array.view(f"u{array.itemsize}")


def find_differences(actual, expected):
    """Where two arrays of one dtype and shape differ, NaN payloads aside."""
    if expected.dtype in COMPLEXES:
        return find_differences(actual.real, expected.real) | find_differences(
            actual.imag, expected.imag
        )
    differs = bits(actual) != bits(expected)
    if expected.dtype in FLOATS and differs.any():
        # NumPy's `isnan` is slow for the 16-bit floats.
        infinity = bits(np.array(np.inf, expected.dtype))
        smaller = np.minimum(bits(actual) << 1, bits(expected) << 1)
        differs = differs & (smaller <= infinity << 1)
    return differs
