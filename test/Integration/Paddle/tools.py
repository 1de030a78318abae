"""Runs the tools on programs held in memory."""

import ast
import re
import subprocess
from pathlib import Path

INPUTS = Path(__file__).parent / "Inputs"


def call(*command, stdin=b"", status=0):
    """Returns the standard output and the standard error."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done.stdout.decode(), done.stderr.decode()


def translate(program, *flags):
    return call("subfloor-translate", "--import-paddle", *flags, stdin=program)[0]


def summarize(program, *flags):
    command = ["subfloor-translate", "--import-paddle", "--summary", *flags]
    return call(*command, stdin=program)[1]


def refuse(program, *flags):
    """The message of an import that fails."""
    command = ["subfloor-translate", "--import-paddle", *flags]
    output, message = call(*command, stdin=program, status=1)
    assert output == ""
    return message


def optimize(text, *flags):
    return call("subfloor-opt", *flags, stdin=text.encode())[0]


def shape_flags(shapes):
    """Takes a shape for each input's name. -1 leaves an extent open."""
    texts = {name: "x".join(map(str, shape)) for name, shape in shapes.items()}
    return [f"--input-shape={name}={text}" for name, text in texts.items() if text]


def result_shapes(text):
    """The shape of each result of `text`. An unknown extent or rank is None."""
    types = re.search(r"^    return .*? : (.*)", text, re.MULTILINE)[1]
    return [
        None
        if "*" in dims
        else [None if dim == "?" else int(dim) for dim in dims.split("x")[:-1]]
        for dims in re.findall(r"tensor<((?:[\d?*]+x)*)", types)
    ]


def covers(ours, actual):
    """Whether a shape from `result_shapes` says nothing false of `actual`."""
    return ours is None or (
        len(ours) == len(actual)
        and all(a in (None, b) for a, b in zip(ours, actual, strict=True))
    )


def fold(program, *flags):
    """For each result, its elements if it folds to a constant, else None.

    One number stands for a whole tensor of it.
    """
    text = optimize(translate(program, *flags), "--canonicalize")
    constants = dict(re.findall(r"(%\w+) = arith.constant dense<(.+?)> :", text))
    results = re.search(r"^    return (.*?) :", text, re.MULTILINE)[1].split(", ")
    return [ast.literal_eval(constants.get(result, "None")) for result in results]
