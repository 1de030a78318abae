"""Compares the shapes that the import finds with those that Paddle has at run time.

Needs the paddlepaddle package, so `./dev paddle` runs it and CI does not. Each
program gets a fetch for every tensor of its outer block, and made-up weights.
Paddle 3 builds the programs as PIR. It can no longer build most of them as a
ProgramDesc, so Paddle 2 does that.
"""

import argparse
import io
import json
import logging
import re
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import paddle
import shape_cases
from generate import DESC, NATIVE, PIR, new_program, save
from paddle.base.proto import framework_pb2
from paddle.framework import core

sys.path.append(str(Path(__file__).parent.parent))
from tools import covers, result_shapes, shape_flags, translate

ARCHIVE = Path(__file__).parent / f"shape_cases{NATIVE}.tar.xz"
DENSE = 7
log = logging.getLogger("check_shapes")


def fetch_all_of_pir(saved):
    """Returns the program, and the op that makes each fetched tensor."""
    file = json.loads(saved)
    ops = file["program"]["regions"][0]["blocks"][0]["ops"]
    fetch = next(op for op in ops if op["#"] == "1.fetch")
    used = {value["%"] for op in ops for value in op.get("I", [])}
    # Fetching what an op overwrites would turn it into a variable.
    used -= {op["I"][0]["%"] for op in ops if op["#"].endswith("_")}
    ops[:] = [op for op in ops if op["#"] != "1.fetch"]
    fetched = [
        (op["#"], value)
        for op in ops
        if op["#"] != "p"
        for value in op["O"]
        if value["%"] in used and value["TT"]["#"] == "0.t_dtensor"
    ]
    for column, (_, value) in enumerate(fetched):
        attrs = {"name": ("0.a_str", f"y{column}"), "col": ("0.a_i32", column)}
        ops.append(
            {
                **fetch,
                "A": [{"N": n, "AT": {"#": k, "D": v}} for n, (k, v) in attrs.items()],
                "I": [{"%": value["%"]}],
                "O": [{**value, "%": 10**6 + column}],
            }
        )
    return json.dumps(file, separators=(",", ":")).encode(), [
        name for name, _ in fetched
    ]


def fetch_all_of_desc(saved):
    desc = framework_pb2.ProgramDesc.FromString(saved)
    block = desc.blocks[0]
    fetch = next(op for op in block.ops if op.type == "fetch")
    dense = {var.name for var in block.vars if var.type.type == DENSE}
    used = {name for op in block.ops for slot in op.inputs for name in slot.arguments}
    ops = [op for op in block.ops if op.type != "fetch"]
    fetched = {
        name: op.type
        for op in ops
        # A branch that is not taken leaves its variables without a value.
        if op.type not in ("conditional_block", "while")
        for slot in op.outputs
        for name in slot.arguments
        if name in dense and name in used
    }
    del block.ops[:]
    block.ops.extend(ops)
    for column, name in enumerate(fetched):
        fetch.inputs[0].arguments[0] = name
        next(attr for attr in fetch.attrs if attr.name == "col").i = column
        block.ops.append(fetch)
    return desc.SerializeToString(), list(fetched.values())


def make_up(variable, shape):
    dtype = paddle.base.data_feeder.convert_dtype(variable.dtype)
    if not dtype.startswith("float"):
        return np.ones(shape, dtype)
    values = np.random.default_rng(0).random(shape, np.float32)
    return np.asarray((values + 1) / np.prod(shape[1:]), dtype)


def load(saved, suffix):
    """Returns the program, its feeds by name, its weights and its fetches."""
    if suffix == DESC:
        program = paddle.static.Program.parse_from_string(saved)
        block = program.global_block()
        names = [op.output("Out")[0] for op in block.ops if op.type == "feed"]
        fetches = [op.input("X")[0] for op in block.ops if op.type == "fetch"]
        weights = [var for var in program.list_vars() if int(var.type) == DENSE]
        weights = [var for var in weights if var.persistable]
        return program, {name: block.var(name) for name in names}, weights, fetches
    program = paddle.static.Program()
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(saved)
        core.deserialize_pir_program(file.name, program)
    _, fetches = paddle.static.pir_io.get_pir_feed_and_fetch(program)
    results = defaultdict(list)
    for op in program.global_block().ops:
        results[op.name()] += op.results()
    feeds = {value.name: value for value in results["pd_op.data"]}
    return program, feeds, results["builtin.parameter"], fetches


def run(saved, suffix, inputs):
    """Paddle's shapes of the fetches. Each of `inputs` is an array or a shape."""
    place = paddle.CPUPlace()
    with new_program(suffix):
        program, feeds, weights, fetches = load(saved, suffix)
        for weight in weights:
            tensor = paddle.static.global_scope().var(weight.name).get_tensor()
            tensor.set(make_up(weight, [abs(extent) for extent in weight.shape]), place)
        arrays = {name: inputs[name] for name in feeds}
        for name, shape in arrays.items():
            if isinstance(shape, list):
                arrays[name] = make_up(feeds[name], shape)
        outputs = paddle.static.Executor(place).run(
            program, arrays, fetches, return_numpy=False
        )
        return [list(output.shape()) for output in outputs]


class RefusedError(Exception):
    """Paddle cannot build or run a program."""


def check(label, saved, suffix, inputs, counts):
    """Returns the program with all its fetches, and the shapes of its feeds and
    fetches. Counts the tensors that are right, open and wrong."""
    saved, makers = (fetch_all_of_pir if suffix == PIR else fetch_all_of_desc)(saved)
    try:
        actual = run(saved, suffix, inputs)
    except Exception as error:
        raise RefusedError(error) from error
    # Before 2.6 a scalar could have the shape [1], which the import keeps.
    parse = framework_pb2.ProgramDesc.FromString
    is_old = suffix == DESC and parse(saved).version.version < 2_006_000
    fixed = {name: list(getattr(x, "shape", x)) for name, x in inputs.items()}
    batchless = {name: [-1, *shape[1:]] for name, shape in fixed.items() if shape}
    for shapes in [fixed, batchless, {}]:
        found = result_shapes(translate(saved, *shape_flags(shapes)))
        for maker, ours, paddles in zip(makers, found, actual, strict=True):
            if is_old and ours == [1] and paddles == []:
                counts["old scalars"] += shapes is fixed
            elif not covers(ours, paddles):
                counts["wrong"] += 1
                print(f"{label}: {maker} gives {paddles}, not {ours}; inputs {shapes}")
            elif shapes is fixed and ours == paddles:
                counts["right"] += 1
            elif shapes is fixed:
                counts["open"] += 1
                log.info("%s: %s gives %s, found %s", label, maker, paddles, ours)
    return saved, fixed, actual


def check_case(label, build, counts):
    shape_cases.rng.seed(label)
    try:
        with new_program(NATIVE):
            saved, arrays = save(build(), NATIVE)
    except Exception as error:
        raise RefusedError(error) from error
    return check(label, saved, NATIVE, arrays, counts)


def check_network(name):
    make, shapes = shape_cases.networks[name]
    paddle.disable_static()
    model, specs, inputs, counts = make(), [], {}, Counter()
    model.eval()
    for index, shape in enumerate(shapes):
        saved = [-1 if isinstance(extent, str) else extent for extent in shape]
        specs.append(paddle.static.InputSpec(saved, name=f"x{index}"))
        inputs[f"x{index}"] = list(map(int, shape))
    with tempfile.TemporaryDirectory() as scratch:
        static = paddle.jit.to_static(model, specs, full_graph=True)
        paddle.jit.save(static, f"{scratch}/model")
        check(
            name, Path(f"{scratch}/model{NATIVE}").read_bytes(), NATIVE, inputs, counts
        )
    return counts


def report(label, counts):
    """Returns whether all is well."""
    keys = dict.fromkeys(["right", "open", "wrong", *counts])
    print(f"{label}:", ", ".join(f"{counts[key]} {key}" for key in keys), flush=True)
    return counts["right"] > 0 and not counts["wrong"]


def check_cases(build, seeds, files):
    """Adds each program to `files`, and Paddle's shapes beside it."""
    counts = Counter()
    for seed in seeds:
        label = f"{build.__name__}-{seed}{NATIVE}"
        try:
            files[label], *shapes = check_case(label, build, counts)
            files[label + ".shapes"] = json.dumps(shapes).encode()
        except RefusedError as error:
            log.info("%s: refused: %s", label, " ".join(str(error).split())[-300:])
            counts["refused by Paddle"] += 1
    return counts


def write_archive(files):
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", nargs="?", type=Path, help="check this file, and nothing else")
    add("inputs", nargs="*", metavar="name=1x3x48x320", help="its inputs' shapes")
    add("-k", default="", metavar="REGEX", help="choose cases and networks by name")
    add("--seed", type=int, default=0, help="the first seed")
    add("--seeds", type=int, default=20, help="how many seeds each case gets")
    add("-v", action="store_true", help="list the open shapes and the refusals")
    add("--save", action="store_true", help=f"write the cases to {ARCHIVE.name}")
    return parser.parse_args()


def main():
    args = parse_arguments()
    log.setLevel(logging.INFO if args.v else logging.WARNING)
    log.addHandler(logging.StreamHandler(sys.stdout))
    log.propagate = False
    if args.model:
        texts = dict(text.rsplit("=", 1) for text in args.inputs)
        inputs = {name: list(map(int, text.split("x"))) for name, text in texts.items()}
        suffix, counts = PIR if args.model.suffix == PIR else DESC, Counter()
        if suffix == PIR != NATIVE:
            print(f"Paddle {paddle.__version__} cannot read PIR")
            return True
        check(args.model, args.model.read_bytes(), suffix, inputs, counts)
        return report(args.model, counts)

    seeds = range(args.seed, args.seed + args.seeds)
    is_well, files, total = True, {}, Counter()
    cases = {build.__name__: build for build in shape_cases.cases}
    for name in filter(re.compile(args.k).search, [*cases, *shape_cases.networks]):
        if name in cases:
            counts = check_cases(cases[name], seeds, files)
        else:
            counts = check_network(name)
        is_well &= report(name + NATIVE, counts)
        total += counts
    if args.save:
        write_archive(files)
    return report("in all", total) and is_well


if __name__ == "__main__":
    sys.exit(not main())
