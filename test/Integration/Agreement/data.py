"""Seeded operands, aimed at the spots where a short cut would go wrong."""

import math

import ml_dtypes
import numpy as np

from .reference import BOOL, COMPLEXES, INTEGERS, bits, round_once


def every_value(dtype):
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)


def boundary_values(dtype):
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        powers = (0, 1, 2, 3, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 62, 63, 64)
        near = {s * 2**p + d for p in powers for s in (1, -1) for d in (-1, 0, 1)}
        return np.array(sorted(x for x in near if info.min <= x <= info.max), dtype)
    info = ml_dtypes.finfo(dtype)
    tiny, normal, huge = map(
        float, (info.smallest_subnormal, info.smallest_normal, info.max)
    )
    exact = 2.0 ** (info.nmant + 1)
    values = [0, tiny, 3 * tiny, normal - tiny, normal, 0.1, 0.5, 1, 3, 7, 49]
    values += [exact / 8 - 1, exact - 1, exact + 6, 3 * exact, 1 / normal, huge / 2]
    values += [huge, math.inf, math.nan]
    return np.array([s * float(x) for x in values for s in (1, -1)]).astype(dtype)


def random_bits(rng, dtype, shape):
    words = rng.integers(2**64, size=shape, dtype=np.uint64)
    return np.asarray(words).astype(f"u{dtype.itemsize}").view(dtype)


def random_values(rng, dtype, shape):
    """Finite values of all magnitudes, none of them zero."""
    if dtype in INTEGERS:
        shift = np.asarray(rng.integers(8 * dtype.itemsize, size=shape)).astype(dtype)
        values = random_bits(rng, dtype, shape) >> shift
        return np.where(values == 0, dtype.type(3), values)
    scale = rng.choice([-1, 1], shape) * 2.0 ** rng.integers(-6, 7, shape)
    return np.asarray(rng.uniform(1, 2, shape) * scale).astype(dtype)


def aimed_divisors(rng, dtype, count):
    """No integer is zero. Special floats come last, to spare the others a
    vector's slow path."""
    values = [
        random_values(rng, dtype, count),
        random_bits(rng, dtype, count // 2),
        boundary_values(dtype),
    ]
    divisors = np.concatenate(values)
    return divisors[divisors != 0] if dtype in INTEGERS else divisors


def aimed_dividends(rng, divisors, count):
    """A row for each divisor: its multiples and their neighbours, then the
    boundary values. Quotients grow along the row, past what a float holds."""
    dtype, column = divisors.dtype, divisors[:, None]
    shape = (len(divisors), count)
    offsets = rng.integers(-1, 2, shape)
    with np.errstate(all="ignore"):
        if dtype in INTEGERS:
            shifts = np.linspace(8 * dtype.itemsize - 1, -4, count).clip(0)
            rough = random_bits(rng, dtype, shape) >> shifts.astype(dtype)
            rough[:, -8:] = [np.iinfo(dtype).min, np.iinfo(dtype).max] * 4
            near = rough // column * column + offsets.astype(dtype)
            # Halfway between multiples, a rounded estimate leaves the most.
            near[:, ::5] += column // 2
        else:
            scale = 2 ** np.linspace(0, ml_dtypes.finfo(dtype).nmant + 6, count)
            quotients = np.round(rng.uniform(-1, 1, shape) * scale)
            multiples = bits((quotients * column.astype(float)).astype(dtype))
            near = (multiples + offsets.astype(multiples.dtype)).view(dtype)
    edges = np.tile(boundary_values(dtype), (len(divisors), 1))
    return np.hstack([near, edges, random_bits(rng, dtype, (len(divisors), 8))])


def fill_values(dtype):
    """Values on each side of every limit and tie that a conversion can meet."""
    if dtype == BOOL:
        return np.array([False, True])
    if dtype in COMPLEXES:
        pairs = [(0, 0), (-0.0, -0.0), (-2.5, 0), (300, -0.0), (0, 1e-40), (1, 2)]
        pairs += [(math.nan, 0), (1, math.nan), (1e300, 0), (1 + 2**-8 + 2**-40, 0)]
        rounded = [complex(*(round_once(x, dtype) for x in pair)) for pair in pairs]
        return np.array(rounded, dtype)
    limits = [2**p for p in (7, 8, 15, 16, 31, 32, 63, 64)]
    if dtype in INTEGERS:
        values = [0, 1, -1, 2049, 2051, 65519, 65520]
        values += [s * x - d for x in limits for s in (1, -1) for d in (0, 1)]
        # Just above a tie of bfloat16 or float32, but a tie once rounded.
        values += [2**30 + 2**22 + 1, -(2**60 + 2**52 + 1), 2**63 + 2**55 + 1]
        values += [2**60 + 2**36 + 1, 2**63 + 2**39 + 1, 2**63 + 2**10 + 1]
        info = np.iinfo(dtype)
        return np.array([x for x in values if info.min <= x <= info.max], dtype)
    values = [0, -0.0, 0.1, -0.99, -1, 127.9, -128.9, -129, -32769, -(2**31) - 1]
    values += [65519.99, 65520, 3.4e38, 1e300, math.inf, -math.inf, math.nan]
    values += [1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40, 1 + 2**-8, 1 + 3 * 2**-8]
    values += [2**-25, 2**-25 + 2**-70, -(2**-130), 2**-134 + 2**-180, 5e-324]
    edges = [round_once(s * x, dtype) for x in limits for s in (1, -1)]
    edges = bits(np.array(edges, dtype))
    ordinary = bits(np.array([round_once(x, dtype) for x in values], dtype))
    # Rounding all of this NaN's payload away would leave another value.
    full_nan = ~np.zeros(1, edges.dtype)
    words = [ordinary, edges, edges[::2] - 1, edges[1::2] + 1, full_nan]
    return np.unique(np.concatenate(words)).view(dtype)


def scatter(rng, array):
    """The same values in a random layout: transposed, reversed, with gaps."""
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 2, -1, -3], array.ndim)
    shape = [array.shape[d] * abs(step) for d, step in zip(order, steps, strict=True)]
    room = np.zeros(shape, array.dtype)[(*(slice(None, None, s) for s in steps), ...)]
    view = room.transpose(np.argsort(order))
    view[...] = array
    return view
