"""Writes the programs in this folder, and Paddle's results for them.

Needs the paddlepaddle package; the tests do not. Each program NAME.json or
NAME.pdmodel is saved and run by Paddle on the CPU. Its inputs and
outputs go to NAME.json.npz or NAME.pdmodel.npz. check_shapes.py writes
the archives of shape cases.
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.base.proto import framework_pb2
from paddle.nn import functional

PIR, DESC = ".json", ".pdmodel"
NATIVE = DESC if paddle.__version__.startswith("2.") else PIR
INTEGERS = ["int8", "int16", "int32", "int64", "uint8"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]

Tensor = Any
Builder = Callable[[], list[Tensor]]
programs: list[tuple[Builder, str]] = []
feeds: dict[str, tuple[Tensor, np.ndarray]] = {}


def program(*suffixes: str) -> Callable[[Builder], None]:
    return lambda build: programs.extend((build, suffix) for suffix in suffixes)


def feed(value: Any, dtype: str, shape: list[int] | None = None) -> Tensor:
    array = np.asarray(value, dtype)
    name = f"x{len(feeds)}"
    tensor = paddle.static.data(name, array.shape if shape is None else shape, dtype)
    feeds[name] = tensor, array
    return tensor


def raw(kind: str, result: Any, inputs: dict[str, Any], **attrs: Any) -> Tensor:
    """Appends a ProgramDesc op in a form that the Python API no longer makes.

    `result` is a dtype, or a variable to overwrite.
    """
    block = paddle.static.default_main_program().current_block()
    out = block.create_var(dtype=result) if isinstance(result, str) else result
    block.append_op(type=kind, inputs=inputs, outputs={"Out": out}, attrs=attrs)
    return out


def code(dtype: str) -> int:
    return int(paddle.base.framework.convert_np_dtype_to_dtype_(dtype))


def raw_fill(dtype: str, inputs: dict[str, Any], **attrs: Any) -> Tensor:
    attrs = {"shape": [2], "dtype": code(dtype), **attrs}
    return raw("fill_constant", dtype, inputs, **attrs)


@program(PIR, DESC)
def fill_values() -> list[Tensor]:
    return [
        *(paddle.full([2], 7, dtype) for dtype in INTEGERS),
        *(paddle.full([2], 0.1, dtype) for dtype in FLOATS),
        paddle.full([], True, "bool"),
        paddle.full([1], 1.5, "complex64"),
        paddle.full([2, 0, 3], -2.75, "int32"),
        paddle.full([1], -2.75, "int32"),
        paddle.full([1], float("-inf"), "float32"),
        paddle.full([1], float("nan"), "float64"),
        # Paddle rounds this to float32 first, and then to even.
        paddle.full([1], 1 + 2**-11 + 2**-30, "float16"),
        paddle.full([1], -(2**63), "int64"),
        paddle.full([1], 2**53 + 1, "int64"),
        paddle.full([2], feed([2.5], "float32"), "float32"),
        paddle.full([2], feed([-2.5], "float64"), "int32"),
    ]


@program(PIR, DESC)
def fill_shapes() -> list[Tensor]:
    x = feed(np.zeros((3, 4)), "float32", [-1, 4])
    n = feed([3], "int32")
    return [
        paddle.full(feed([2, 3], "int64"), 1, "int16"),
        paddle.full([2, n, feed(1, "int32")], 2, "float64"),
        paddle.full([n], feed([4], "int64"), "int64"),
        paddle.full_like(x, 2.5),
        paddle.full_like(x, 3, "int64"),
        paddle.ones_like(n),
    ]


@program(PIR, DESC)
def empty() -> list[Tensor]:
    x = feed(np.zeros((3, 4)), "float32", [-1, 4])
    return [
        paddle.empty([2, 3], "int64"),
        paddle.empty(feed([1, 2], "int32"), "float64"),
        paddle.empty([2, feed([3], "int64")], "float32"),
        paddle.empty_like(x),
        paddle.empty_like(x, "int32"),
    ]


@program(PIR, DESC)
def divide() -> list[Tensor]:
    column, row = [[-7], [7], [0]], [2, -2, 3]
    return [
        *(
            feed(column, dtype, [-1, 1]) // feed(row, dtype, [-1])
            for dtype in ["int32", "int64"]
        ),
        feed([200, 7], "uint8") // feed([7], "uint8"),
        feed([1.0, -7.5, 6.0], "float64") // feed([0.1, 2.0, -4.0], "float64"),
        feed([-9, 9, 2**40], "int64", [-1]) // 4,
    ]


@program(PIR, DESC)
def remainder() -> list[Tensor]:
    column = feed([[-7], [7], [0]], "int32", [-1, 1])
    row = feed([2, -2, 3], "int32", [-1])
    indices = feed([-9, 161, 2**40], "int64", [-1])
    floats = feed([1.0, -7.5, 6.0], "float64")
    return [
        column % row,
        column // row,
        indices // 80,
        indices % 80,
        indices % 7,
        floats % feed([0.1, 2.0, -4.0], "float64"),
        paddle.full([1], -7, "int64") % 3,
    ]


@program(DESC)
def remainder_axis() -> list[Tensor]:
    big = feed(np.arange(-23, 25, 2).reshape(2, 3, 4), "int32", [-1, 3, 4])
    operands = {"X": big, "Y": feed([5, -7, 90], "int32", [-1])}
    kinds = ["elementwise_floordiv", "elementwise_mod"]
    return [raw(kind, "int32", operands, axis=1) for kind in kinds]


@program(PIR)
def shape_selection() -> list[Tensor]:
    x = feed(np.zeros((2, 3, 10)), "float32", [-1, 3, -1])
    shape = paddle.shape(x)
    return [
        paddle.numel(x),
        paddle.prod(shape[1:]),
        paddle.gather(shape, paddle.assign(np.array([2, 0, 2]))),
        paddle.maximum(shape, shape[1:2]),
        paddle.minimum(shape[0], shape[2]),
        shape.unsqueeze([0, 2]).squeeze(0),
        shape.unsqueeze(0).flatten(),
    ]


@program(PIR, DESC)
def shape_arithmetic() -> list[Tensor]:
    shape = paddle.shape(feed(np.zeros((2, 3, 10)), "float32", [-1, 3, -1]))
    dtype = shape.dtype
    sizes = paddle.assign(np.array([4, 1], "int32")).astype(dtype)
    return [
        paddle.full([shape[0], shape[-1] // 4], 1.5, "float32"),
        paddle.stack([shape[0] * shape[1], shape[2] * 3 + 1]),
        paddle.concat([shape[1:], sizes, shape[-9:1]]),
        paddle.scale(shape, 2, 3, bias_after_scale=False),
        paddle.scale(shape, 2.5, 0.5),
        shape.astype("int64").astype("int32"),
        shape[2:1],
    ]


@program(DESC)
def precedence() -> list[Tensor]:
    value = feed([5], "int64")
    shape = feed([1, 3], "int32")
    sizes = [feed([2], "int32"), feed(2, "int32")]
    x = feed(np.zeros((3, 4)), "float32", [-1, 4])
    return [
        raw_fill("int64", {}, value=1.0),
        raw_fill("int64", {}, value=1.0, str_value="16777217"),
        raw_fill("int64", {"ValueTensor": value}, value=1.0, str_value="2"),
        raw_fill("int32", {"ShapeTensorList": sizes}, shape=[-1, -1], value=3.0),
        raw_fill("int32", {"ShapeTensor": shape, "ShapeTensorList": sizes}, value=4.0),
        raw(
            "fill_constant_batch_size_like",
            "int32",
            {"Input": x},
            shape=[2, -1],
            input_dim_idx=0,
            output_dim_idx=1,
            dtype=code("int32"),
            value=6.0,
        ),
        raw("fill_any_like", "float32", {"X": x}, dtype=-1, value=7.0),
    ]


@program(DESC)
def divide_axis() -> list[Tensor]:
    big = feed(np.arange(-23, 25, 2).reshape(2, 3, 4), "int32", [-1, 3, 4])
    middle = feed([5, -7, 90], "int32", [-1])
    first = feed([[2, 3, 4], [-2, -3, -4]], "int32")
    return [
        raw("elementwise_floordiv", "int32", {"X": x, "Y": y}, axis=axis)
        for x, y, axis in [(big, middle, 1), (middle, big, 1), (big, first, 0)]
    ]


@program(DESC)
def overwritten() -> list[Tensor]:
    variable = paddle.full([2], 9, "int64")
    before = variable // 2
    x = feed([40, -41], "int64")
    raw("elementwise_floordiv", variable, {"X": x, "Y": variable}, axis=-1)
    return [before, variable // 2]


@program(PIR, DESC)
def loop() -> list[Tensor]:
    counter = paddle.full([1], 0, "int64")
    limit = paddle.full([1], 10, "int64")
    (counter,) = paddle.static.nn.while_loop(
        lambda i: i // 2 < limit, lambda i: [paddle.increment(i)], [counter]
    )
    return [counter // 3]


@program(PIR)
def in_place() -> list[Tensor]:
    direct = paddle.full([1], 8, "int64")
    paddle.increment(direct, 4)
    viewed = paddle.full([1], 16, "int64")
    paddle.increment(viewed.reshape([1, 1]), 4)
    nested = paddle.full([1], 32, "int64")
    branch = paddle.static.nn.cond(
        feed([True], "bool"), lambda: paddle.increment(nested, 4), lambda: nested * 2
    )
    untouched = paddle.full([1], 64, "int64")
    return [direct // 2, viewed // 2, branch, nested // 2, untouched // 2]


@program(PIR, DESC)
def network() -> list[Tensor]:
    image = feed(np.zeros((2, 3, 11, 37)), "float32", [-1, 3, -1, -1])
    weight = paddle.static.create_parameter([4, 3, 3, 3], "float32", name="权重")
    conv = functional.conv2d(image, weight, stride=2, padding=[1, 0], dilation=[1, 2])
    gate = functional.hardsigmoid(functional.adaptive_avg_pool2d(conv, 1))
    table = paddle.static.create_parameter([5, 6], "float32", name="table")
    layers = [
        functional.relu(conv) * gate + gate,
        functional.conv2d(image, weight, stride=3, padding="SAME"),
        functional.max_pool2d(conv, 3, 2, ceil_mode=True),
        functional.avg_pool2d(conv, [3, 2], padding=[1, 0]),
        conv.flatten(2).transpose([0, 2, 1]),
        conv.reshape([0, 2, -1]),
        functional.embedding(feed(np.ones((2, 7)), "int64", [-1, -1]), table),
    ]
    return [paddle.shape(layer) for layer in layers]


def remove_call_stacks(saved: bytes) -> bytes:
    """They hold the paths of the machine that saved the program."""
    desc = framework_pb2.ProgramDesc.FromString(saved)
    for op in (op for block in desc.blocks for op in block.ops):
        for attr in [attr for attr in op.attrs if attr.name == "op_callstack"]:
            op.attrs.remove(attr)
    return desc.SerializeToString()


@contextlib.contextmanager
def new_program(suffix: str) -> Iterator[None]:
    """Makes Paddle build, load and run programs in the format of `suffix`."""
    paddle.enable_static()
    feeds.clear()
    with (
        paddle.pir_utils.OldIrGuard() if suffix != NATIVE else contextlib.nullcontext(),
        paddle.utils.unique_name.guard(),
        paddle.static.scope_guard(paddle.static.Scope()),
        paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()),
    ):
        yield


def save(results: list[Tensor], suffix: str) -> tuple[bytes, dict[str, np.ndarray]]:
    """The file of the program that is being built, and the values of its feeds."""
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    tensors = [tensor for tensor, _ in feeds.values()]
    with tempfile.TemporaryDirectory() as scratch:
        paddle.static.save_inference_model(
            f"{scratch}/model", tensors, results, executor, skip_prune_program=True
        )
        saved = Path(f"{scratch}/model{suffix}").read_bytes()
    arrays = {name: array for name, (_, array) in feeds.items()}
    return remove_call_stacks(saved) if suffix == DESC else saved, arrays


def generate(build: Builder, target: Path) -> None:
    results = build()
    saved, arrays = save(results, target.suffix)
    # Not the saved program: Paddle 3.3 cannot load its own NaN and infinity.
    executor = paddle.static.Executor(paddle.CPUPlace())
    outputs = executor.run(feed=arrays, fetch_list=results)
    if target.stem == "empty":
        # Paddle leaves the contents unspecified, and Subfloor gives zeros.
        outputs = [np.zeros_like(output) for output in outputs]
    arrays |= {f"y{i}": output for i, output in enumerate(outputs)}
    target.write_bytes(saved)
    np.savez_compressed(f"{target}.npz", allow_pickle=False, **arrays)


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for build, suffix in programs:
        with new_program(suffix):
            generate(build, folder / (build.__name__ + suffix))


if __name__ == "__main__":
    main()
