"""Forms that Paddle on a CPU does not save today."""

import re

import pytest

from .tools import INPUTS, call, fold, optimize, summarize, translate
from .writer import Block, Pir


def placed(kind):
    """A PIR program and a ProgramDesc that return a fill in the same place."""
    pir, desc = Pir(), Block()
    return [
        pir.save(pir.full(3, "int64", [1], place=kind)),
        desc.save(desc.fill("a", 3, place_type=kind - 1)),
    ]


@pytest.mark.parametrize(
    ("kind", "place"), [(0, ""), (1, "place(cpu) "), (2, ""), (3, "place(cpu) ")]
)
def test_any_host_or_gpu_place_runs_on_the_cpu(kind, place):
    for program in placed(kind):
        text = translate(program)
        assert f"subfloor.fill_constant value(3) {place}: tensor<1xi64>" in text
        assert "[3]" in call("subfloor-run", "-", stdin=text.encode())[0]


def test_place_type_overrides_force_cpu():
    for place_type, is_on_cpu in [(-1, True), (1, False)]:
        desc = Block()
        fill = desc.fill("a", 3, force_cpu=True, place_type=place_type)
        assert ("place(cpu)" in translate(desc.save(fill))) == is_on_cpu


def test_xpu_stays():
    for program in placed(4):
        assert "subfloor." not in translate(program)
        assert ": the place is an XPU" in summarize(program)


@pytest.mark.parametrize(
    ("attrs", "reason"),
    [
        ({"dtype": "float8"}, "unknown dtype 32"),
        ({"dtype": "uint8"}, "does not fit"),
        ({"str_value": "12x"}, "12x"),
        ({"shape": [-1, 2]}, "an extent is negative"),
        ({"shape": [1] * 33}, "rank 33"),
    ],
)
def test_unfaithful_fill_stays(attrs, reason):
    desc = Block()
    program = desc.save(desc.fill("a", 300, **attrs))
    assert '"paddle.fill_constant"' in optimize(translate(program))
    assert re.search(f"1 fill_constant: .*{reason}", summarize(program))


def test_largest_int64():
    pir, desc = Pir(), Block()
    largest = 2**63 - 1
    assert fold(pir.save(pir.full(largest, "int64", [1]))) == [largest]
    assert fold(desc.save(desc.fill("a", 0, str_value=str(largest)))) == [largest]


def test_selected_rows_is_its_value_tensor():
    desc = Block()
    rows = desc.var("rows", "int64", [2], kind=8)
    desc.op("fill_constant", rows, shape=[2], dtype=3, value=5.0)
    assert fold(desc.save(rows)) == [5]


@pytest.mark.parametrize("order", [1, -1])
def test_full_with_tensor_in_either_order(order):
    pir = Pir()
    operands = [pir.full(2.5, "float32", [1]), pir.ints(2, 3)][::order]
    fill = pir.op("full_with_tensor", operands, "int32", [-1, -1], dtype="int32")
    assert "value(2) : tensor<2x3xi32>" in translate(pir.save(fill))


def test_empty_like():
    pir = Pir()
    x = pir.data("x", "float32", [-1, 4])
    empty = pir.op("empty_like", [x], "int32", [-1, 4], dtype="int32")
    text = translate(pir.save(empty))
    assert "subfloor.empty sizes(%dim : index) : tensor<?x4xi32>" in text


def test_shape_of_unknown_length_takes_the_saved_rank():
    pir = Pir()
    shape = pir.data("shape", "int64", [-1])
    empty = pir.op("empty", [shape], "int32", [-1, -1], dtype="int32")
    text = translate(pir.save(empty))
    assert "shape(%arg0 : tensor<?xi64>) : tensor<?x?xi32>" in text


def test_mixed_dtypes_stay():
    pir = Pir()
    operands = [pir.data("x", "int64", [2]), pir.data("y", "float32", [2])]
    program = pir.save(pir.op("floor_divide", operands, "float32", [2]))
    assert "the same element type" in summarize(program)


def test_an_index_keeps_rank_1_in_old_files():
    desc = Block()
    shape = desc.var("shape", "int32", [2])
    desc.op("shape", shape, Input=desc.feed("x", "float32", [7, -1]))
    first = desc.var("first", "int32", [1])
    desc.op("slice", first, Input=shape, starts=[0], ends=[1], decrease_axis=[0])
    both = desc.op("concat", desc.var("both", "int32", [3]), X="first shape", axis=0)
    assert fold(desc.save(both), "--input-shape=x=?x5") == [[7, 7, 5]]


def test_feeds_and_fetches_go_by_column():
    desc = Block()
    desc.feed("second", "int32", [2], column=1)
    desc.feed("first", "int64", [1], column=0)
    desc.op("fetch", "fetch", X="first", col=1)
    desc.op("fetch", "fetch", X="second", col=0)
    text = translate(desc.save())
    names = re.findall(r'paddle.name = "(\w+)"', text)
    assert names == ["first", "second", "second", "first"]
    assert "return %arg1, %arg0 : tensor<2xi32>, tensor<1xi64>" in text


def test_unknown_op_is_carried_whole():
    text = translate((INPUTS / "network.pdmodel").read_bytes())
    conv = next(line for line in text.splitlines() if "paddle.conv2d" in line)
    for part in [
        '"paddle.conv2d"(%arg2, %arg0)',
        "dilations = [1, 2]",
        'paddle.inputs = ["Filter", "Input"]',
        "(tensor<4x3x3x3xf32>, tensor<?x3x?x?xf32>) -> tensor<?x4x?x?xf32>",
        'loc("<stdin>(conv2d -> conv2d_0.tmp_0)":0:0)',
    ]:
        assert part in conv


def test_run_time_error_names_the_op_and_variable():
    desc = Block()
    out = desc.var("ratio", "int64", [1])
    desc.op("elementwise_floordiv", out, X=desc.fill("a", 1), Y=desc.fill("b", 0))
    text = translate(desc.save(out))
    _, message = call("subfloor-run", "-", stdin=text.encode(), status=1)
    assert "elementwise_floordiv -> ratio" in message.splitlines()[-1]


def test_diagnostics_name_the_file_and_the_op(tmp_path):
    desc = Block()
    out = desc.var("ratio", "int64", [1])
    desc.op("elementwise_floordiv", out, X=desc.fill("a", 1), Y=desc.fill("b", 0))
    source = tmp_path / "model.pdmodel"
    source.write_bytes(desc.save(out))
    text = translate(b"", source).encode()
    where = f"{source}(elementwise_floordiv -> ratio):0:0: "

    _, message = call("subfloor-run", "-", stdin=text, status=1)
    assert "<unknown>" not in message
    warning, *_, error = message.splitlines()
    assert warning.startswith(where + "warning: this op will fail when it runs")
    assert error.startswith(f"error: {where}division by zero")
    _, message = call("subfloor-opt", "--subfloor-to-linalg", stdin=text)
    assert message == warning + "\n"


@pytest.mark.parametrize("name", ["network.json", "network.pdmodel"])
def test_refusal_names_the_file_and_the_op(name):
    text = translate(b"", INPUTS / name)
    _, message = call("subfloor-run", "-", stdin=text.encode(), status=1)
    assert message.startswith(f"{INPUTS / name}(conv2d -> ")
    assert "):0:0: error: the program holds ops that Subfloor cannot run" in message


def halve(block, name):
    out = block.var(f"half_{name}", "int64", [1])
    return block.op("elementwise_floordiv", out, X=name, Y=block.fill("two", 2))


def test_write_that_the_parent_op_does_not_list():
    desc = Block()
    desc.fill("a", 8)
    desc.fill("b", 8)
    outer = Block(desc)
    inner = Block(outer)
    inner.op("increment", "a", X="a")
    inner.fill("b", 100)  # Another variable of the same name.
    outer.op("conditional_block", "scope", sub_block=inner)
    desc.op("while", "scope", sub_block=outer)
    assert fold(desc.save(halve(desc, "a"), halve(desc, "b"))) == [None, 4]


def test_shared_memory():
    desc = Block()
    alias = desc.op("share_data", desc.var("b", "int64", [1]), X=desc.fill("a", 8))
    desc.op("increment", alias, X=alias)
    assert fold(desc.save(halve(desc, "a"))) == [None]


def test_saved_shape_is_that_of_the_last_write():
    desc = Block()
    x = desc.op("gather", desc.var("x", "float32", [6]))
    shape = desc.op("shape", desc.var("shape", "int32", [2]), Input=x)
    desc.op("reshape2", x, X=x, shape=[6])
    assert fold(desc.save(shape)) == [None]


def test_assignment_to_a_value_that_is_read_again():
    pir = Pir()
    target = pir.full(0, "int64", [1])
    attrs = {"shape": [1], "values": [5.0], "dtype": "int64"}
    pir.op("assign_value_", [target], "int64", [1], **attrs)
    program = pir.save(target)
    assert fold(program) == [None]
    assert '"paddle.assign_value_"' in translate(program)
