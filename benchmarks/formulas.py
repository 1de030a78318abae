"""Whole programs, each written once for every library.

A formula takes a namespace such as `numpy`, and then its operands. It mixes no
dtypes without `astype`, so that every library computes the same.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .cases import Array, Case, allocate, make_operand

Results = tuple[Any, ...]


@dataclass(frozen=True)
class Operand:
    """An array of values from `low` up to `high`, or the run-time scalar `low`."""

    dtype: str
    low: float
    high: float | None = None


@dataclass(frozen=True)
class Program:
    name: str
    formula: Callable[..., Results]
    # A case stands for its own operands.
    operands: tuple[Operand, ...] | Case
    size: int = 0

    @property
    def dtype(self) -> str:
        first = self.operands if isinstance(self.operands, Case) else self.operands[0]
        return first.dtype

    def shrink(self, size: int) -> "Program":
        return replace(self, size=size)

    def make_operands(self) -> list[Array]:
        if isinstance(self.operands, Case):
            case = self.operands.shrink(self.size)
            return [make_operand(case, name) for name in case.operands]
        rng = np.random.default_rng(0)
        arrays = []
        for operand in self.operands:
            is_scalar = operand.high is None
            array = allocate(() if is_scalar else (self.size,), operand.dtype)
            array[...] = rng.uniform(
                operand.low, operand.high or operand.low, array.shape
            )
            arrays.append(array)
        return arrays


def clock(_: Any, seconds: Any) -> Results:
    return seconds % 86400 // 3600, seconds % 3600 // 60, seconds % 60


def calendar(xp: Any, days: Any) -> Results:
    """Days since 1970 to a date. Years start in March, so a leap day comes last."""
    shifted = days + 719468
    era = shifted // 146097
    day_of_era = shifted - era * 146097
    leap_days = day_of_era // 1460 - day_of_era // 36524 + day_of_era // 146096
    year = (day_of_era - leap_days) // 365
    day_of_year = day_of_era - (365 * year + year // 4 - year // 100)
    month = (5 * day_of_year + 2) // 153
    day = day_of_year - (153 * month + 2) // 5 + 1
    is_next_year = month >= 10
    year = year + era * 400 + xp.astype(is_next_year, "int64")
    return year, xp.where(is_next_year, month - 9, month + 3), day


def coordinates(_: Any, index: Any, height: Any, width: Any) -> Results:
    row = index // width
    return row // height, row % height, index % width


def hash_bucket(xp: Any, key: Any, buckets: Any) -> Results:
    mixed = (xp.astype(key, "int64") * 1103515245 + 12345) % 2147483647
    return (xp.astype(mixed, "int32") % buckets,)


def alpha_blend(xp: Any, front: Any, back: Any, alpha: Any) -> Results:
    front, back, alpha = (xp.astype(x, "int32") for x in (front, back, alpha))
    return (xp.astype((front * alpha + back * (255 - alpha) + 127) // 255, "uint8"),)


def checksum(xp: Any, account: Any) -> Results:
    return (xp.sum(account % 97 * 100 % 97),)


def instalments(_: Any, cents: Any, basis_points: Any, months: Any) -> Results:
    total = cents + (cents * basis_points + 5000) // 10000
    return total // months, total % months


def grid_cell(_: Any, x: Any, y: Any, cell: Any) -> Results:
    return x // cell, y // cell, x % cell, y % cell


def tile_count(_: Any, extent: Any, window: Any, stride: Any, tile: Any) -> Results:
    outputs = (extent + window // 2 * 2 - window) // stride + 1
    return outputs, (outputs + tile - 1) // tile


def pitch(_: Any, note: Any, shift: Any) -> Results:
    moved = note + shift
    return moved // 12 - 1, moved % 12, moved % 12 * 7 % 12


def codon(_: Any, position: Any, start: Any) -> Results:
    offset = position - start
    return offset // 3, offset % 3, offset // 3 // 60


def list_programs() -> Iterator[Program]:
    def program(formula: Callable[..., Results], *operands: Operand) -> Program:
        return Program(formula.__name__.replace("_", " "), formula, operands)

    pixels = Operand("uint8", 0, 256)
    yield from (
        program(clock, Operand("int64", -1e9, 4e9)),
        program(calendar, Operand("int64", -1e5, 1e5)),
        program(
            coordinates,
            Operand("int64", 0, 1e10),
            Operand("int64", 1080),
            Operand("int64", 1920),
        ),
        program(hash_bucket, Operand("int32", -2e9, 2e9), Operand("int32", 10007)),
        program(alpha_blend, pixels, pixels, pixels),
        program(checksum, Operand("int64", 0, 1e18)),
        program(
            instalments,
            Operand("int64", -1e9, 1e9),
            Operand("int64", 475),
            Operand("int64", 1, 361),
        ),
        program(
            grid_cell, *[Operand("float32", -1e4, 1e4)] * 2, Operand("float32", 2.5)
        ),
        program(
            tile_count,
            Operand("int32", 8, 5000),
            Operand("int32", 1, 8),
            Operand("int32", 1, 5),
            Operand("int32", 24),
        ),
        program(pitch, Operand("int16", 0, 128), Operand("int16", -5)),
        program(codon, Operand("int32", 0, 2.4e8), Operand("int32", 0, 2.4e8)),
    )


def quotient(_: Any, a: Any, b: Any) -> Results:
    return (a // b,)


def remainder(_: Any, a: Any, b: Any) -> Results:
    return (a % b,)


def both(xp: Any, a: Any, b: Any) -> Results:
    return tuple(xp.divmod(a, b))
