"""Every small slice that drops a dimension, read and written."""

import itertools

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import also_canonicalized, must_run, one_cpu

pytestmark = [also_canonicalized, must_run, one_cpu]
DTYPE = np.dtype("i2")
# How a size is written, and what it comes to. A size of 1 may be dropped.
SIZES = {"dropped": 1, "1": 1, "2": 2, "%one": 1, "%two": 2}
# Where %one and %two come from, and whether the whole tensor's shape is static.
FORMS = {
    "static": ("constant", True),
    "dynamic": ("argument", False),
    "dynamic sizes": ("argument", True),
    "dynamic shape": ("constant", False),
}


def define_numbers(origin):
    """Defines %one and %two. %arg1 holds 1."""
    lines = ["%one = arith.constant 1 : index"]
    if origin == "argument":
        lines = [
            "%number = tensor.extract %arg1[] : tensor<i16>",
            "%one = arith.index_cast %number : i16 to index",
        ]
    return "\n".join([*lines, "%two = arith.addi %one, %one : index"])


def slice_case(sizes, origin, is_static):
    rank = len(sizes)
    shape, strides = (4, 5, 4, 6)[:rank], (2, 1, 2, 3)[:rank]
    x = np.arange(np.prod(shape), dtype=DTYPE).reshape(shape) * 3
    window = tuple(
        slice(1, 1 + SIZES[size] * stride, stride)
        for size, stride in zip(sizes, strides, strict=True)
    )
    kept = [size for size in sizes if size != "dropped"]
    piece = x[window].reshape([SIZES[size] for size in kept])

    whole = ir.Type(shape if is_static else (None,) * rank, DTYPE)
    part = whole.with_shape(None if "%" in size else int(size) for size in kept)
    scalar = whole.with_shape(())
    offsets = ir.join(["%one", *["1"] * (rank - 1)])
    written = ir.join(sizes).replace("dropped", "1")
    text = f"[{offsets}] [{written}] {list(strides)}"
    # One slice reads an argument, whose strides are unknown, and one a result.
    body = f"""{define_numbers(origin)}
        %three = subfloor.fill_constant value(3) : {scalar}
        %q = {ir.floordiv("%arg0", "%three", whole, scalar, whole)}
        %s = tensor.extract_slice %arg0{text} : {whole} to {part}
        %t = tensor.extract_slice %q{text} : {whole} to {part}
        %u = {ir.floordiv("%s", "%three", part, scalar, part)}
        %v = tensor.insert_slice %arg2 into %q{text} : {part} into {whole}
        return %u, %t, %v : {part}, {part}, {whole}"""
    inserted = x // 3
    inserted[window] = -x[window]
    function = ir.Function((whole, scalar, part), (part, part, whole), body)
    arguments = [x, np.array(1, DTYPE), np.asarray(-piece)]
    return Case(function, arguments, [*[np.asarray(piece // 3)] * 2, inserted], text)


def enumerate_sizes(rank):
    everything = itertools.product(SIZES, repeat=rank)
    return [sizes for sizes in everything if "dropped" in sizes]


@pytest.mark.parametrize("form", FORMS)
def test_up_to_rank_three(backend, form):
    sizes = [each for rank in (1, 2, 3) for each in enumerate_sizes(rank)]
    check(backend, [slice_case(each, *FORMS[form]) for each in sizes])


# These are many, so by default only the canonicalized backend runs them.
@pytest.mark.on_request("bound", "stock", "cpu", "mock-cuda")
@pytest.mark.parametrize("form", FORMS)
def test_rank_four(backend, form):
    check(backend, [slice_case(each, *FORMS[form]) for each in enumerate_sizes(4)])
