"""Programs saved by Paddle give the results that Paddle gave."""

import re

import numpy as np
import pytest

from .tools import INPUTS, call, fold, optimize, shape_flags, summarize, translate

PROGRAMS = sorted(path.stem for path in INPUTS.glob("*.npz"))
NOT_RUNNABLE = ("loop", "in_place", "network")
RUNNABLE = [name for name in PROGRAMS if not name.startswith(NOT_RUNNABLE)]


def load(name):
    """The program, its inputs, and Paddle's results."""
    arrays = np.load(INPUTS / f"{name}.npz")
    inputs, outputs = ([arrays[k] for k in arrays if k[0] == c] for c in "xy")
    return (INPUTS / name).read_bytes(), inputs, outputs


def fix_shapes(inputs):
    return shape_flags({f"x{i}": array.shape for i, array in enumerate(inputs)})


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("flags", [[], ["--no-convert"]])
def test_round_trip(name, flags):
    text = translate((INPUTS / name).read_bytes(), *flags)
    printed = optimize(text, "--mlir-print-debuginfo", "--mlir-print-local-scope")
    assert printed.strip() == text.strip()


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.parametrize("is_static", [False, True])
def test_run(name, is_static, tmp_path):
    program, inputs, expected = load(name)
    assert "carried through: 0\n" in summarize(program)
    text = translate(program, *(fix_shapes(inputs) if is_static else []))
    for i, array in enumerate(inputs):
        np.save(tmp_path / f"x{i}.npy", array)
    arguments = re.findall(r'paddle.name = "(x\d+)"', text)
    call(
        "subfloor-run",
        "-",
        *(f"--input={tmp_path}/{argument}.npy" for argument in arguments),
        *(f"--output={tmp_path}/y{i}.npy" for i in range(len(expected))),
        stdin=text.encode(),
    )
    for i, paddles in enumerate(expected):
        ours = np.load(tmp_path / f"y{i}.npy")
        if ours.dtype.kind == "V":  # Paddle gives bfloat16 as uint16.
            ours = ours.view(np.uint16)
        np.testing.assert_array_equal(ours, paddles, f"result {i}", strict=True)


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
def test_fixed_shapes_pass_through_layers(suffix):
    program, inputs, expected = load("network" + suffix)
    assert fold(program) == [None] * len(expected)
    assert fold(program, *fix_shapes(inputs)) == [y.tolist() for y in expected]


@pytest.mark.parametrize("suffix", [".json", ".pdmodel"])
def test_shape_arithmetic_folds(suffix):
    program, inputs, _ = load("shape_arithmetic" + suffix)
    text = optimize(translate(program, *fix_shapes(inputs)), "--canonicalize")
    body = text.strip().splitlines()[2:-3]
    assert body and all("= arith.constant dense<" in line for line in body)


@pytest.mark.parametrize(
    ("name", "shared", "alone"),
    [
        ("remainder.json", 2, 3),
        ("remainder.pdmodel", 2, 3),
        ("remainder_axis.pdmodel", 1, 0),
    ],
)
def test_remainder_shares_the_division_beside_it(name, shared, alone):
    text = translate(load(name)[0])
    assert text.count("subfloor.divmod") == shared + alone
    assert "subfloor.floordiv" not in text


@pytest.mark.parametrize("name", ["loop.json", "loop.pdmodel"])
def test_loop_variable_is_no_constant(name):
    program, _, _ = load(name)
    assert fold(program) == [None]
    text = optimize(translate(program), "--canonicalize", "--cse")
    assert text.count("subfloor.floordiv") >= 2  # One in the loop and one after it.


def test_in_place_write_is_no_constant():
    program, _, expected = load("in_place.json")
    assert fold(program) == [None, None, None, None, expected[-1].item()]


def test_running_a_carried_op_lists_it():
    text = translate(load("network.json")[0])
    _, message = call("subfloor-run", "-", stdin=text.encode(), status=1)
    for op in ["paddle.conv2d", "paddle.pool2d", "paddle.embedding"]:
        assert op in message
