"""Builds programs with Paddle, for check_shapes.py.

A case is a few ops with random and often awkward attributes. Paddle refuses some
of them. A network is a whole model from Paddle's library.
"""

import functools
import random

import numpy as np
import paddle
from generate import DESC, NATIVE, feed
from paddle import nn
from paddle.nn import functional
from paddle.vision import models, ops

rng = random.Random()
number = rng.randint
cases = []


case = cases.append


def program_desc_case(build):
    if NATIVE == DESC:
        case(build)


def pick(*choices):
    return rng.choice(choices)


def flip():
    return pick(False, True)


def numbers(count, low, high):
    return [number(low, high) for _ in range(count)]


def any_shape(least=1, most=4):
    return numbers(number(least, most), 1, 6)


def any_axis(rank):
    return number(-rank, rank - 1)


def any_axes(rank, least=1):
    axes = rng.sample(range(rank), number(least, rank))
    return [axis - pick(0, rank) for axis in axes]


def data(shape, dtype="float32", value=1, fixed=()):
    """An input whose extents are saved as -1 in most cases, but those in `fixed`."""
    chance = pick(0, 0.5, 1, 1)
    saved = [
        -1 if rng.random() < chance and axis not in fixed else extent
        for axis, extent in enumerate(shape)
    ]
    return feed(np.full(shape, value), dtype, saved)


def indices(shape):
    return data(shape, "int64", 0)


def weight(shape):
    return feed(np.ones(shape), "float32")


def scalar(value):
    """The number itself, or a tensor that is computed from an input's shape."""
    if flip() or not 0 < value < 100:
        return value
    return paddle.shape(data([value])).astype("int32")[0]


def ints(values):
    """The list itself, a list with tensors in it, or one tensor."""
    form = number(0, 2)
    if form == 2 and values:
        return paddle.assign(np.array(values, "int32"))
    return [scalar(value) for value in values] if form else values


def image(rank, channels, layouts=None):
    """An input with `rank` spatial axes, and its `data_format`."""
    space, letters = numbers(rank, 4, 13), ["L", "HW", "DHW"][rank - 1]
    if layouts != "first" and flip():
        return data([2, *space, channels], fixed=[rank + 1]), f"N{letters}C"
    return data([2, channels, *space], fixed=[1]), f"NC{letters}"


def any_padding(rank):
    return pick("SAME", "VALID", numbers(rank, 0, 2), numbers(2 * rank, 0, 2))


def stretchable(shape):
    """A shape that broadcasts to `shape`."""
    return [pick(1, extent, extent) for extent in shape[number(0, len(shape)) :]]


@case
def unary():
    x = data(any_shape(2))
    activations = """celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu
        log_sigmoid log_softmax mish relu relu6 selu sigmoid silu softmax softplus
        softshrink softsign swish tanhshrink thresholded_relu"""
    others = """abs acos asin assign atan ceil cos cosh erf exp expm1 floor isfinite
        isinf isnan log log10 log1p log2 logit reciprocal round rsqrt sign sin sinh
        sqrt square stanh tan tanh tril triu trunc"""
    return [
        *(getattr(functional, name)(x) for name in activations.split()),
        *(getattr(paddle, name)(x) for name in others.split()),
        paddle.clip(x, 0, 1) ** 2 * 3,
        paddle.logical_not(x.astype("bool")),
        paddle.bitwise_not(x.astype("int32")),
        paddle.roll(x, 1, pick(None, -1)).flip(0),
        paddle.cumsum(x, pick(None, 0, -1)),
        paddle.argsort(x, pick(0, -1)),
        functional.dropout(x, training=False),
    ]


@case
def normalisation():
    x, layout = image(2, 4)
    return [
        nn.BatchNorm2D(4, data_format=layout, use_global_stats=True)(x),
        nn.GroupNorm(2, 4, data_format=layout)(x),
        nn.InstanceNorm2D(4)(image(2, 4, "first")[0]),
        nn.LayerNorm(3)(data([2, 5, 3], fixed=[2])),
        nn.PReLU(4, data_format=layout)(x),
        functional.channel_shuffle(x, 2, layout),
        functional.temporal_shift(x, 2, data_format=layout),
    ]


@case
def update():
    x = data([4, 3], fixed=[1])
    y = x * 2
    return [
        paddle.static.setitem(y, (slice(1, 3), 0), pick(2.0, data([2]))),
        paddle.scatter(x, feed([0, 1], "int64"), weight([2, 3])),
        paddle.scatter_nd_add(x, feed([[0], [1]], "int64"), weight([2, 3])),
        paddle.index_add(x, feed([0, 1], "int64"), 0, weight([2, 3])),
        paddle.put_along_axis(
            weight([4, 3]), feed([[0] * 3], "int64"), weight([1, 3]), 0
        ),
    ]


def append(kind, x, outputs="Out", **items):
    """A ProgramDesc op and its first output. Operands start with a capital."""
    block = paddle.static.default_main_program().current_block()
    results = {
        name: items.pop(name, block.create_var(dtype="float32"))
        for name in outputs.split()
    }
    inputs = {key: items.pop(key) for key in list(items) if key[0].isupper()}
    inputs["Input" if "Filter" in inputs else "X"] = x
    block.append_op(type=kind, inputs=inputs, outputs=results, attrs=items)
    return results[outputs.split()[0]]


@program_desc_case
def quantisation():
    x, one = data([4, 3, number(1, 5)]), weight([1])
    plain = """fake_quantize_abs_max fake_quantize_dequantize_abs_max
        fake_channel_wise_quantize_abs_max moving_average_abs_max_scale
        fake_channel_wise_quantize_dequantize_abs_max"""
    running = """fake_quantize_moving_average_abs_max fake_quantize_range_abs_max
        fake_quantize_dequantize_moving_average_abs_max"""
    fake = functools.partial(append, x=x, outputs="Out OutScale")
    linear = {"Scale": one, "ZeroPoint": one, "quant_axis": -1, "is_test": True}
    return [
        *(
            fake(kind, OutScale=weight([4 if "channel" in kind else 1]))
            for kind in plain.split()
        ),
        *(fake(kind, InScale=one, is_test=True) for kind in running.split()),
        append("quantize_linear", x, "Y", **linear),
        append("dequantize_linear", x, "Y", **linear),
        append("fake_dequantize_max_abs", x, Scale=one, max_range=9.0),
        append("fake_channel_wise_dequantize_max_abs", x, Scales=weight([4])),
    ]


@case
def broadcast():
    shape = any_shape()
    x, y, z = (data(stretchable(shape)) for _ in range(3))
    names = """add divide equal greater_equal greater_than less_equal less_than
        logical_and logical_or logical_xor maximum minimum multiply not_equal pow
        remainder subtract"""
    return [
        *(getattr(paddle, name)(x, y) for name in names.split()),
        pick(paddle.bitwise_and, paddle.bitwise_or, paddle.bitwise_xor)(x > 0, y > 0),
        paddle.add_n([x, x]),
        paddle.where(z > 0, x, y),
        paddle.masked_fill(x, z > 0, 2.0),
    ]


@program_desc_case
def broadcast_axis():
    shape = any_shape(2)
    axis = number(0, len(shape) - 1)
    operands = [data(shape), data(shape[axis : number(axis + 1, len(shape))])]
    rng.shuffle(operands)
    return [append("elementwise_add", operands[0], Y=operands[1], axis=axis)]


@case
def creation():
    start, step = number(-3, 3), pick(1, 2, 3, -1, -2)
    return [
        paddle.arange(
            start, scalar(start + step * number(1, 4) + flip()), step, "int32"
        ),
        paddle.arange(0, pick(1, 0.9, 2.5), pick(0.1, 0.25, 0.3), "float32"),
        paddle.linspace(0, 1, number(1, 9)),
        paddle.eye(number(1, 4), pick(None, 3)),
        pick(paddle.rand, paddle.randn)(ints(any_shape())),
        paddle.randint(0, 5, ints(any_shape())),
        paddle.assign(np.ones(any_shape(), "float32")),
    ]


@case
def reshape():
    shape = any_shape()
    if not number(0, 5):
        shape[-1] = 0
    target = [pick(0, extent) for extent in shape[:1]] + rng.sample(
        [*shape[1:], 1], len(shape)
    )
    if flip():
        target[any_axis(len(target))] = -1
    return [data(shape).reshape(ints(target))]


@case
def flatten_and_transpose():
    shape = any_shape()
    x, rank = data(shape), len(shape)
    first, last = sorted(numbers(2, 0, rank - 1))
    return [
        x.flatten(first - pick(0, rank), last - pick(0, rank)),
        x.transpose(rng.sample(range(rank), rank)),
        data([]).flatten(),
    ]


@case
def squeeze():
    shape = [pick(1, 1, 3) for _ in range(number(1, 4))]
    return [paddle.squeeze(data(shape), pick(None, any_axes(len(shape))))]


@case
def unsqueeze():
    shape = any_shape(0, 3)
    axes = [any_axis(len(shape) + 1 + i) for i in range(number(1, 3))]
    return [paddle.unsqueeze(data(shape), ints(axes))]


@case
def concat_and_stack():
    shape = any_shape()
    axis, items = any_axis(len(shape)), []
    for _ in range(number(1, 3)):
        shape[axis] = number(0, 4)
        items.append(data(shape))
    return [
        paddle.concat(items, scalar(axis)),
        paddle.stack([items[-1], data(shape)], any_axis(len(shape) + 1)),
    ]


@case
def split():
    shape, sections = any_shape(), numbers(number(1, 3), 1, 4)
    axis, count = any_axis(len(shape)), len(sections)
    shape[axis] = sum(sections) * count
    sections = [section * count for section in sections]
    if flip():
        sections[any_axis(count)] = -1
    how = pick(count, [scalar(section) for section in sections])
    return paddle.split(data(shape), how, axis)


@case
def unstack_and_meshgrid():
    shape = any_shape()
    axis = number(0, len(shape) - 1)
    x = data(shape, fixed=[axis])
    return [
        *pick(paddle.unbind, paddle.unstack)(x, axis - pick(0, len(shape))),
        *paddle.meshgrid([data([extent]) for extent in any_shape(2, 3)]),
    ]


@case
def tile():
    shape = any_shape(0, 3)
    return [
        paddle.tile(data(shape), ints(any_shape())),
        paddle.repeat_interleave(data([2, *shape]), number(1, 3), pick(None, 0)),
    ]


@case
def expand():
    shape = any_shape()
    small = stretchable(shape)
    target = [*shape[:-1], pick(-1, shape[-1]) if small else shape[-1]]
    return [paddle.expand(data(small), ints(target))]


@case
def expand_as():
    shape = any_shape()
    return [paddle.expand_as(data(stretchable(shape)), data(shape))]


@case
def pad():
    rank = number(1, 3)
    x, layout = image(rank, 2)
    mode = pick("constant", "reflect", "replicate", "circular")
    return [
        functional.pad(x, ints(numbers(2 * rank, 0, 3)), mode, data_format=layout),
        functional.pad(x, numbers(2 * rank + 4, 0, 3)),
    ]


def any_bounds(shape, axes, steps):
    """The starts and the ends of a slice."""
    pairs = []
    for axis, step in zip(axes, steps, strict=True):
        extent = shape[axis]
        if NATIVE == DESC:
            # Paddle 2 can give a negative or huge extent for an empty slice.
            pair = sorted(rng.sample(range(extent + 1), 2), reverse=step < 0)
            pairs.append([i - pick(0, extent) if i < extent else i + 1 for i in pair])
        else:
            far = 2**31 - 1
            pairs.append([pick(number(-8, 8), number(-3, 3), far, -far) for _ in "se"])
    return [ints(list(bounds)) for bounds in zip(*pairs, strict=True)]


@case
def slices():
    shape = any_shape()
    axes = any_axes(len(shape))
    return [paddle.slice(data(shape), axes, *any_bounds(shape, axes, [1] * len(axes)))]


@case
def strided_slices():
    shape = any_shape()
    axes = [axis % len(shape) for axis in any_axes(len(shape))]
    steps = [pick(1, 2, 3, -1, -2) for _ in axes]
    starts, ends = any_bounds(shape, axes, steps)
    return [paddle.strided_slice(data(shape), axes, starts, ends, ints(steps))]


@case
def subscript():
    def item(extent):
        start, end = (pick(None, number(-extent, extent)) for _ in range(2))
        return pick(any_axis(extent), slice(start, end, pick(1, 1, 2, -1)), slice(None))

    shape = any_shape(2)
    items = [item(extent) for extent in shape[: number(1, len(shape))]]
    items.insert(number(0, len(items)), pick(None, ...))
    return [data(shape)[tuple(items[: len(shape)])] + 1]


@case
def gather():
    shape = any_shape()
    x, axis = data(shape), number(0, len(shape) - 1)
    depth = number(1, len(shape))
    return [
        paddle.gather(x, indices(pick([], [3], [4])), scalar(axis)),
        paddle.gather(x, data([3, 1], "int64", 0, fixed=[1])),
        paddle.index_select(x, indices([number(1, 5)]), any_axis(len(shape))),
        paddle.gather_nd(x, data([5, 2, depth], "int64", 0, fixed=[2])),
        paddle.take_along_axis(weight([3, 4]), feed([[0], [1], [2]], "int64"), 1),
        paddle.index_sample(data([3, 4]), indices([3, number(1, 5)])),
    ]


@case
def embedding():
    ids = indices(any_shape())
    return [
        functional.embedding(ids, weight([3, 5])),
        functional.one_hot(ids, scalar(7)),
    ]


@case
def top_k():
    shape = any_shape()
    axis = any_axis(len(shape))
    return list(paddle.topk(data(shape), scalar(number(1, shape[axis])), axis))


@case
def reduction():
    shape = any_shape()
    x, rank = data(shape), len(shape)

    def reduce(name, operand, axes):
        return getattr(paddle, name)(operand, axis=pick(None, axes), keepdim=flip())

    names = ["amax", "amin", "logsumexp", "max", "mean", "min", "prod", "sum"]
    return [
        *(reduce(name, x, any_axes(rank)) for name in rng.sample(names, 4)),
        reduce(pick("all", "any"), x > 0, any_axes(rank)),
        reduce(pick("argmax", "argmin"), x, any_axis(rank)),
        paddle.linalg.norm(x, 3, any_axis(rank), flip()),
        paddle.linalg.norm(data([2, 3, 4]), "fro", [0, 2], flip()),
    ]


@case
def matmul():
    batch, (rows, inner, columns) = any_shape(0, 2), numbers(3, 1, 5)
    flips = flip(), flip()
    x = [*stretchable(batch), *[rows, inner][:: -1 if flips[0] else 1]]
    y = [*stretchable(batch), *[inner, columns][:: -1 if flips[1] else 1]]
    left, right = data([2, rows, inner]), data([2, inner, columns])
    return [
        paddle.matmul(data(pick(x, x, [inner])), data(pick(y, y, [inner])), *flips),
        paddle.bmm(left, right),
        functional.linear(left, weight([inner, columns]), weight([columns])),
    ]


@case
def einsum():
    equation = pick("bij,bjk->bik", "bij,bkj->kb", "ij,k->kji", "bqc,bchw->bqhw")
    extents = dict(zip("bijkqchw", numbers(8, 1, 4), strict=True))
    terms = equation.split("->")[0].split(",")
    return [paddle.einsum(equation, *(data([extents[c] for c in t]) for t in terms))]


@program_desc_case
def older_ops():
    shape = any_shape(4)
    x, axis = data(shape), number(1, 3)
    matrix, row = weight([int(np.prod(shape[axis:])), 3]), weight(shape[1:2])
    kernel = {"Filter": weight([shape[1], 1, 1, 1]), "groups": shape[1]}
    planes = data(shape, fixed=[1, 2, 3])
    return [
        append("mul", planes, Y=matrix, x_num_col_dims=axis),
        append("matmul", x, Y=x, **{pick("transpose_X", "transpose_Y"): True}),
        append("flatten2", x, "Out XShape", axis=axis),
        append("expand", x, expand_times=numbers(4, 1, 3)),
        append("mean", x),
        append("top_k", data(shape, fixed=[3]), "Out Indices", k=number(1, shape[3])),
        append("affine_channel", planes, Scale=row, Bias=row, data_layout="NCHW"),
        append("shuffle_channel", x, group=1),
        append("lrn", x, "Out MidOut"),
        append("norm", x, "Out Norm", axis=axis),
        append("nearest_interp", x, interp_method="nearest", scale=pick(1.5, 2.0)),
        append("bilinear_interp", x, out_h=5, out_w=7),
        append(
            "depthwise_conv2d", planes, "Output", strides=numbers(2, 1, 3), **kernel
        ),
    ]


@case
def recurrent():
    layer = pick(nn.LSTM, nn.GRU, nn.SimpleRNN)(
        3, 4, number(1, 2), pick("forward", "bidirect"), time_major=flip()
    )
    layer.eval()
    return paddle.utils.flatten(layer(data([*numbers(2, 1, 5), 3], fixed=[2])))


def any_window(rank):
    return {"stride": numbers(rank, 1, 3), "padding": any_padding(rank)}


@case
def convolution():
    rank, groups = number(1, 3), pick(1, 2, 4)
    x, layout = image(rank, 4)
    kernel = weight([8, 4 // groups, *numbers(rank, 1, 3)])
    options = {"groups": groups, "dilation": numbers(rank, 1, 2), **any_window(rank)}
    return [
        getattr(functional, f"conv{rank}d")(x, kernel, data_format=layout, **options)
    ]


@case
def transposed_convolution():
    rank, groups = number(2, 3), pick(1, 2, 4)
    x, layout = image(rank, 4)
    kernel = weight([4, number(1, 2), *numbers(rank, 1, 4)])
    options = {"groups": groups, "dilation": numbers(rank, 1, 2), **any_window(rank)}
    options["output_padding"] = [number(0, s - 1) for s in options["stride"]]
    convolve = getattr(functional, f"conv{rank}d_transpose")
    return [
        convolve(x, kernel, data_format=layout, **options),
        functional.conv2d_transpose(
            data([1, 2, 5, 5], fixed=[1]),
            weight([2, 3, 3, 3]),
            stride=2,
            output_size=numbers(2, 11, 12),
        ),
    ]


@case
def pool():
    rank = number(2, 3)
    x, layout = image(rank, 2)
    slide = getattr(functional, f"{pick('max', 'avg')}_pool{rank}d")
    options = {"ceil_mode": flip(), "data_format": layout, **any_window(rank)}
    return [slide(x, numbers(rank, 1, 5), **options)]


@case
def pool_with_mask_or_adaptive():
    rank = number(2, 3)
    x, _ = image(rank, 2, "first")
    options = {"stride": number(1, 3), "padding": number(0, 1), "ceil_mode": flip()}
    return [
        *getattr(functional, f"max_pool{rank}d")(x, 3, return_mask=True, **options),
        getattr(functional, f"adaptive_max_pool{rank}d")(x, numbers(rank, 1, 4)),
        getattr(functional, f"adaptive_avg_pool{rank}d")(x, numbers(rank, 1, 4)),
    ]


@program_desc_case
def older_pool():
    x, layout = image(2, 2)
    attrs = {"ksize": numbers(2, 1, 4), "strides": numbers(2, 1, 3)}
    attrs |= {name: flip() for name in ["global_pooling", "adaptive", "ceil_mode"]}
    attrs |= {"padding_algorithm": pick("SAME", "VALID"), "data_format": layout}
    return [append("pool2d", x, pooling_type="avg", **attrs)]


@case
def interpolation():
    rank, mode = pick(
        (1, "linear"), (2, "nearest"), (2, "bilinear"), (2, "bicubic"), (3, "trilinear")
    )
    x, layout = image(rank, 2)
    scales = [pick(0.3, 0.5, 0.7, 1.1, 1.5, 2.0, 1 / 3) for _ in range(rank)]
    if flip():
        options = {"size": ints(numbers(rank, 1, 9))}
    else:
        options = {"scale_factor": pick(scales, scales[0], paddle.full([], scales[0]))}
    layout = layout.replace("L", "W")
    return [functional.interpolate(x, mode=mode, data_format=layout, **options)]


@case
def rearranged_image():
    x, layout = image(2, 8)
    first, _ = image(2, 3, "first")
    sizes, strides, pads = numbers(2, 1, 2), numbers(2, 1, 3), numbers(4, 0, 2)
    return [
        functional.pixel_shuffle(x, 2, layout),
        functional.pixel_unshuffle(
            data([2, 6, 12, 18], fixed=[1, 2, 3]), pick(2, 3), layout
        ),
        functional.unfold(first, sizes, strides, pads, numbers(2, 1, 2)),
        functional.grid_sample(first, data([2, *numbers(2, 1, 5), 2], fixed=[3])),
    ]


@case
def detection():
    count, side = number(1, 4), number(3, 6)
    x = data([1, 14, side, side], fixed=[1])
    boxes, counts = data([count, 4], fixed=[1]), feed([count], "int32")
    size = feed([[32, 32]], "int32")
    offsets = data([1, 8, side - 1, side - 1], fixed=[1])
    return [
        pick(ops.roi_align, ops.roi_pool)(x, boxes, counts, tuple(numbers(2, 1, 3))),
        *ops.yolo_box(x, size, [1, 2, 3, 4], 2, 0.5, 8),
        ops.deform_conv2d(x, offsets, weight([3, 14, 2, 2])),
    ]


@case
def anchors():
    sizes, count = [2.0, 3.0][: number(1, 2)], number(1, 4)
    ratios = [pick(0.5, 1.0, 2.0, 3.0, 1 / 3) for _ in range(number(1, 4))]
    larger = pick(None, [size * 2 for size in sizes])
    features, picture = (image(2, 3, "first")[0] for _ in range(2))
    priors, variances = data([count, 4], fixed=[1]), [0.1, 0.1, 0.2, 0.2]
    offsets = data([2, count, 4], fixed=[2])
    return [
        *ops.prior_box(features, picture, sizes, larger, ratios, flip=flip()),
        ops.box_coder(priors, variances, data([5, 4], fixed=[1])),
        ops.box_coder(priors, variances, offsets, "decode_center_size"),
    ]


@case
def computed_size():
    height, width = numbers(2, 4, 30)
    x = data([2, height, width])
    shape = paddle.shape(x)
    window = number(2, 7)
    padded = paddle.ceil(shape[1].astype("float32") / window).astype("int32") * window
    half = (shape[2].astype("float64") * pick(0.5, 0.7)).astype("int32")
    side = paddle.sqrt(shape[2].astype("float32")).floor().astype("int32")
    return [
        paddle.zeros([padded, half, side]),
        x.reshape(paddle.concat([shape[1:2], shape[:1] * shape[2:]])),
        x[:, : shape[1] - shape[1] % window, shape[2] // window :],
    ]


@case
def known_branch():
    x = data([number(1, 4), 3])
    compare = pick(
        paddle.less_than, paddle.greater_equal, paddle.equal, paddle.not_equal
    )
    rows = paddle.shape(x)[0]
    holds = compare(rows, paddle.full([], 2, rows.dtype))
    return [paddle.static.nn.cond(holds, lambda: x.tile([2, 1]), lambda: x + 1) + 1]


def repeat(step, x):
    """Applies `step` as often as an input says."""
    limit = feed([number(1, 3)], "int64")
    start = [paddle.full([1], 0, "int64"), x + 0]
    loop = paddle.static.nn.while_loop
    return loop(lambda i, _: i < limit, lambda i, y: [i + 1, step(y)], start)[1] + 1


@case
def steady_loop():
    x, matrix = data([number(1, 4), 3]), weight([3, 3])
    return [repeat(lambda y: paddle.tanh(y @ matrix) + x, x)]


# The results of the cases whose names start with "open" have no fixed shapes.


@case
def open_loop():
    x = data([2, 3])
    steps = [lambda y: paddle.concat([y, y]), lambda y: y.tile([1, 2]), paddle.t]
    return [repeat(pick(*steps), x)]


@case
def open_branch():
    x = data([2, 3])
    holds = feed([flip()], "bool")
    return [paddle.static.nn.cond(holds, lambda: x.tile([2, 1]), lambda: x + 1) + 1]


@case
def open_data():
    x = data([4, 3], value=flip())
    count = feed(number(1, 3), "int32")
    build = pick(
        lambda: paddle.nonzero(x),
        lambda: paddle.masked_select(x, x > -1),
        lambda: paddle.unique(x),
        lambda: paddle.topk(x, count)[0],
        lambda: x[:count],
        lambda: x.tile([count, 1]),
        lambda: paddle.arange(count, dtype="int32"),
        lambda: functional.interpolate(x.unsqueeze([0, 1]), size=[count, count]),
    )
    return [build()]


@case
def without_rule():
    x = data([number(2, 4), 3])
    return [
        paddle.diag(data([3]), 2),
        paddle.kron(x, x),
        paddle.diagonal(x, 1),
        paddle.diag_embed(x, 1),
        paddle.trace(x),
        paddle.cumprod(x, 0),
    ]


class Translator(nn.Layer):
    def __init__(self):
        super().__init__()
        self.transformer = nn.Transformer(16, 4, 2, 2, 32)

    def forward(self, source, target):
        length = paddle.shape(target)[1]
        mask = paddle.triu(paddle.ones([length, length]), 1)
        return self.transformer(source, target, tgt_mask=mask)


class Recurrent(nn.Layer):
    """The first layer is one op, and the second is a loop."""

    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(16, 8, 2, "bidirect")
        self.loop = nn.RNN(nn.GRUCell(16, 4))

    def forward(self, x):
        return self.loop(self.lstm(x)[0])


# For each network, what makes it and the shapes of its inputs. The extents in
# strings are saved as -1.
networks = {
    "transformer": (Translator, [["2", "7", 16], ["2", "5", 16]]),
    "rnn": (Recurrent, [["2", "7", 16]]),
}
VISION = """alexnet densenet121 googlenet inception_v3 mobilenet_v2 mobilenet_v3_small
    resnet18 shufflenet_v2_x0_25 squeezenet1_1"""
for name in VISION.split():
    # Without classes, AlexNet has no dense layers, which need a fixed size.
    make = functools.partial(getattr(models, name), num_classes=5 * (name != "alexnet"))
    # Paddle cannot export these for images of any size.
    size = {"googlenet": [224, 224], "shufflenet_v2_x0_25": [99, 131]}.get(
        name, ["99", "131"]
    )
    networks[name] = make, [["2", 3, *size]]
