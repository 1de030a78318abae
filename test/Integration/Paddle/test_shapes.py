"""Fixed shapes pass through the ops that stay, and are never wrong.

The archives hold programs from Inputs/check_shapes.py, with the shapes that Paddle
had for their feeds and fetches.
"""

import itertools
import json
import random
import re
import tarfile

import pytest
import subfloor

from .tools import INPUTS, covers, result_shapes, shape_flags, summarize, translate
from .writer import Block, Pir


def read_cases():
    for path in sorted(INPUTS.glob("shape_cases.*.tar.xz")):
        with tarfile.open(path) as archive:
            files = {item.name: archive.extractfile(item).read() for item in archive}
        for name, program in files.items():
            if name + ".shapes" in files:
                yield name, (program, *json.loads(files[name + ".shapes"]))


CASES = dict(read_cases())
# Paddle's versions disagree on some of these, or they have no rule.
MAY_BE_OPEN = ("older_pool", "without_rule")


def find_shapes(program, inputs):
    return result_shapes(subfloor.import_paddle(program, input_shapes=inputs))


@pytest.mark.parametrize("name", CASES)
def test_agreement(name):
    program, inputs, expected = CASES[name]
    found = find_shapes(program, inputs)
    if name.startswith("open"):
        assert found[-1] is None or None in found[-1]
    elif not name.startswith(MAY_BE_OPEN):
        assert found == expected
    for shapes in [found, find_shapes(program, {})]:
        for ours, paddles in zip(shapes, expected, strict=True):
            assert covers(ours, paddles)


@pytest.mark.parametrize("name", [name for name in CASES if name.endswith("-0.json")])
def test_awkward_numbers(name):
    """Any extent or attribute may be nonsense, and the result is still valid IR."""
    program, _, expected = CASES[name]
    generator = random.Random(name)
    numbers = [-(2**63), -(2**31), -7, -1, 0, 1, 2, 7, 2**31, 2**62, 2**63 - 1]

    def change(match):
        is_kept = generator.random() < 0.85
        return match[0] if is_kept else b"%d" % generator.choice(numbers)

    for _ in range(10):
        changed = re.sub(
            rb'(?:(?<=[\[,])|(?<="D":))-?\d[\d.]*(?=[,\]}])', change, program
        )
        assert len(find_shapes(changed, {})) == len(expected)


def get_losses(program, **shapes):
    summary = summarize(program, *shape_flags(shapes))
    return [line.strip() for line in summary.split("shape queries ", 1)[1].splitlines()]


def test_summary_names_where_each_shape_was_lost():
    pir = Pir()
    x, y = (pir.data(name, "float32", [-1, -1]) for name in "xy")
    unknown = pir.op("my_op", [x], "float32", [-1, -1])
    selected = pir.op("masked_select", [x, x], "float32", [-1])
    # The loss also passes through the numbers of a shape.
    count = pir.op("shape64", [selected], "int64", [1])
    tiled = pir.op("tile", [x, count], "float32", [-1, -1])
    tensors = [pir.op("relu", [t], "float32", [-1, -1]) for t in [x, y, unknown, tiled]]
    program = pir.save(*(pir.op("shape64", [t], "int64", [2]) for t in tensors))
    assert get_losses(program, x=[2, 3]) == [
        "folded: 1",
        "shape queries open, by where the shape was lost: 4",
        "2 masked_select: it depends on data",
        "1 my_op: no shape rule",
        "1 y: the shape of this input is not fixed",
    ]


def test_saved_shape_is_believed_only_if_paddle_knew_the_operands():
    for saved, expected in [
        ([2, 3], [4, 5]),
        ([-1, 3], [None, 5]),
        ([2, -1], [None] * 2),
    ]:
        pir = Pir()
        result = pir.op("my_op", [pir.data("x", "float32", saved)], "float32", [4, 5])
        assert find_shapes(pir.save(result), {"x": [2, 3]}) == [expected]


def test_old_files_record_a_false_shape_for_detections():
    desc = Block()
    boxes = desc.feed("boxes", "float32", [1, 100, 4])
    found = desc.op(
        "multiclass_nms", desc.var("found", "float32", [100, 6]), BBoxes=boxes
    )
    result = desc.op("my_op", desc.var("result", "float32", [100, 6]), X=found)
    assert find_shapes(desc.save(found, result), {}) == [[None, None]] * 2


@pytest.mark.parametrize("length", [1, 3, 20])
def test_growth_that_takes_many_iterations_to_arrive(length):
    """Each variable takes the value of the next, and only the last one grows."""
    desc = Block()
    names = [desc.fill(f"v{i}", 0, "float32", shape=[2]) for i in range(length)]
    body = Block(desc)
    for name, source in itertools.pairwise(names):
        body.op("assign", name, X=source)
    body.op("concat", names[-1], X=f"{names[-1]} {names[-1]}", axis=0)
    desc.op("while", "scope", sub_block=body)
    program = desc.save(
        names[0], desc.op("shape", desc.var("s", "int32", [1]), Input="v0")
    )
    assert find_shapes(program, {})[0] == [None]
    assert (
        get_losses(program)[-1]
        == "1 variable: it differs between iterations or branches"
    )


def test_placeholder_of_a_temporary_does_not_hide_its_shape():
    desc = Block()
    state = desc.fill("state", 0, "float32", shape=[2, 3])
    temporary = desc.fill("temporary", 0, "float32", shape=[1])
    body = Block(desc)
    body.op("relu", temporary, X=state)
    body.op("assign", state, X=temporary)
    desc.op("while", "scope", sub_block=body)
    # The loop may not run at all, so the temporary ends with either shape.
    assert find_shapes(desc.save(state, temporary), {}) == [[2, 3], None]


def test_shape_of_unknown_length_hides_the_rank():
    pir = Pir()
    operands = [pir.data("x", "float32", [2, 3]), pir.data("shape", "int64", [-1])]
    program = pir.save(pir.op("reshape", operands, "float32", [-1]))
    assert find_shapes(program, {}) == [None]
    assert find_shapes(program, {"shape": [3]}) == [[None] * 3]


def test_reshape_in_place_is_seen():
    pir = Pir()
    x = pir.op("relu", [pir.data("x", "float32", [2, 3])], "float32", [2, 3])
    pir.op("reshape_", [x, pir.ints(3, 2)], "float32", [3, 2])
    assert result_shapes(translate(pir.save(x))) == [[None, None]]
